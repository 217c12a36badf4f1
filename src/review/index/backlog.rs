//! The workspaces that have been found and not yet read, and which of them to read next.
//!
//! Those of one title are read together, since a review seen in part would seem to stand where it does not.

use std::cmp::Reverse;
use std::collections::HashSet;

use jiff::Timestamp;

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
/// About how many workspaces of old history are read between two looks at the present.
const BATCH: usize = 1_024;

#[derive(Default)]
pub struct Backlog {
    /// Newest first.
    infos: Vec<WorkspaceInfo>,
    /// Whatever may need the person has been taken out.
    is_only_history: bool,
}

impl Backlog {
    pub fn is_empty(&self) -> bool {
        self.infos.is_empty()
    }

    pub fn infos(&self) -> &[WorkspaceInfo] {
        &self.infos
    }

    pub fn replace(&mut self, mut infos: Vec<WorkspaceInfo>) {
        infos.sort_by_cached_key(|info| Reverse(info.created));
        *self = Self {
            infos,
            is_only_history: false,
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
            ScanDepth::Step => self
                .infos
                .iter()
                .take(BATCH)
                .map(|info| info.title.clone())
                .collect(),
            ScanDepth::Current => HashSet::new(),
        };
        self.is_only_history = true;
        let (taken, left) = self
            .infos
            .drain(..)
            .partition(|info| titles.contains(&info.title));
        self.infos = left;
        taken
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
