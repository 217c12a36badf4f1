//! The workspaces that have been found and not yet read, and which of them to read next.
//!
//! Those of one title are read together, since a review seen in part would seem to stand where it does not.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::sync::{Arc, OnceLock};

use jiff::Timestamp;
use jiff::civil::DateTime;

use super::depth::ScanDepth;
use crate::file::Stamp;
use crate::process;
use crate::review::history::History;
use crate::review::script::processes;
use crate::review::stage::LAPSE;
use crate::review::workspace::Workspace;
use crate::review::workspace_info::WorkspaceInfo;

/// How many of the newest workspaces a glance reads.
const GLANCE: usize = 8;
/// About how many workspaces are read unasked. They are the past that the picker sums up, and that estimates rest on.
const RECENT: usize = 150;

/// A title under which nothing has been read, with its latest workspace's project and time.
#[derive(Debug, PartialEq, Eq)]
pub struct OlderReview {
    pub title: String,
    pub project: Option<String>,
    pub created: Option<DateTime>,
}

#[derive(Default)]
pub struct Backlog {
    /// Newest first.
    infos: Vec<WorkspaceInfo>,
    /// Whatever may need the person has been taken out.
    is_only_history: bool,
    /// Titles that the person has asked for, and that have yet to be read.
    wanted: HashSet<String>,
    has_read_recent: bool,
    older: OnceLock<Arc<Vec<OlderReview>>>,
}

impl Backlog {
    pub fn is_empty(&self) -> bool {
        self.infos.is_empty()
    }

    /// Whether another step would read more.
    pub fn is_due(&self) -> bool {
        !self.infos.is_empty() && !self.has_read_recent
    }

    pub fn want(&mut self, title: String) {
        if self.older().iter().any(|older| older.title == title) {
            self.wanted.insert(title);
        }
    }

    /// Newest first. It keeps its address for as long as it does not change.
    pub fn older(&self) -> Arc<Vec<OlderReview>> {
        let list = || {
            let mut seen = HashSet::new();
            let latest = self
                .infos
                .iter()
                .filter(|info| self.has_read_recent && seen.insert((&info.project, &info.title)));
            Arc::new(
                latest
                    .map(|info| OlderReview {
                        title: info.title.clone(),
                        project: info.project.clone(),
                        created: info.created,
                    })
                    .collect(),
            )
        };
        self.older.get_or_init(list).clone()
    }

    pub fn infos(&self) -> &[WorkspaceInfo] {
        &self.infos
    }

    pub fn replace(&mut self, mut infos: Vec<WorkspaceInfo>) {
        infos.sort_by_cached_key(|info| Reverse(info.created));
        *self = Self {
            infos,
            ..Self::default()
        };
    }

    pub fn take(
        &mut self,
        depth: ScanDepth,
        read: &[Workspace],
        history: &History,
        now: Timestamp,
    ) -> Vec<WorkspaceInfo> {
        let titles = match depth {
            ScanDepth::Glance => return self.infos.drain(..GLANCE.min(self.infos.len())).collect(),
            ScanDepth::Full => return std::mem::take(&mut self.infos),
            ScanDepth::Step | ScanDepth::Current if !self.is_only_history => {
                self.current_titles(read, history, now)
            }
            ScanDepth::Step if !self.has_read_recent => {
                self.has_read_recent = true;
                let recent = self.infos.iter().take(RECENT.saturating_sub(read.len()));
                recent.map(|info| info.title.clone()).collect()
            }
            ScanDepth::Step if !self.wanted.is_empty() => std::mem::take(&mut self.wanted),
            ScanDepth::Step | ScanDepth::Current => return Vec::new(),
        };
        self.is_only_history = true;
        self.older = OnceLock::new();
        self.infos
            .extract_if(.., |info| titles.contains(&info.title))
            .collect()
    }

    /// The titles under which something is recent, undecided or running, or has been read already.
    fn current_titles(
        &self,
        read: &[Workspace],
        history: &History,
        now: Timestamp,
    ) -> HashSet<String> {
        let is_recent = |info: &&WorkspaceInfo| {
            let stamp = Stamp::of(&info.log()).or_else(|| Stamp::of(&info.dir));
            stamp.is_some_and(|stamp| now.duration_since(stamp.modified()) <= LAPSE)
        };
        let (mut current, old): (Vec<_>, Vec<_>) = self.infos.iter().partition(is_recent);
        if !old.is_empty() {
            // A script can sit at a prompt for days without logging.
            let table = process::table();
            let running = processes::labels(&table);
            let is_pending = |info: &&WorkspaceInfo| {
                running.contains(&info.label)
                    || history
                        .of(&info.dir)
                        .is_some_and(|history| history.is_pending(&table))
            };
            current.extend(old.into_iter().filter(is_pending));
        }
        let read = read.iter().map(|workspace| &*workspace.info);
        current
            .into_iter()
            .chain(read)
            .map(|info| info.title.clone())
            .collect()
    }
}
