//! Every review in sight, kept current as cheaply as the files allow.
//!
//! `discovery` finds workspaces, `backlog` chooses which to read next, `locator` finds their processes, and
//! `assembly` puts them together into reviews.

mod assembly;
mod backlog;
mod depth;
mod discovery;
mod locator;
#[cfg(test)]
mod tests;
mod watched;

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use jiff::Timestamp;

use self::assembly::Assembly;
use self::backlog::Backlog;
pub use self::backlog::OlderReview;
pub use self::depth::ScanDepth;
use self::discovery::Discovery;
use self::locator::Locator;
pub use self::watched::WatchedPaths;
use super::history::{History, Observation};
use super::model::{Review, Stage};
use super::stream::Stream;
use super::workspace::Workspace;
use super::workspace_info::WorkspaceInfo;
use crate::core::Context;
use crate::error::{Code, Error, Result};
use crate::file;
use crate::state::journal::JournalEntry;

/// How many long-quiet workspaces each step looks at, in turn, in case one was resumed.
const DORMANT_PER_STEP: usize = 16;

pub struct ReviewIndex {
    discovery: Discovery,
    backlog: Backlog,
    /// Those that have been read.
    workspaces: Vec<Workspace>,
    next_dormant: usize,
    streams: Vec<Stream>,
    history: History,
    locator: Locator,
    assembly: Assembly,
    problem: Option<Error>,
}

impl ReviewIndex {
    pub fn new(cx: &Context) -> Self {
        Self {
            discovery: Discovery::new(cx.review_roots.clone(), Vec::new()),
            backlog: Backlog::default(),
            workspaces: Vec::new(),
            next_dormant: 0,
            streams: Vec::new(),
            history: History::new(cx),
            locator: Locator::default(),
            assembly: Assembly::default(),
            problem: None,
        }
    }

    /// An index of just these workspaces, logs, event files and folders of workspaces.
    pub fn of_paths(cx: &Context, paths: &[PathBuf]) -> Self {
        let watched = WatchedPaths::sort(paths);
        Self {
            discovery: Discovery::new(watched.roots, watched.workspaces),
            streams: watched.files.into_iter().map(Stream::new).collect(),
            ..Self::new(cx)
        }
    }

    /// Everything as it is now. Fails if what was decided before cannot be read.
    pub fn survey(cx: &Context) -> Result<Self> {
        Self::new(cx).read(cx, ScanDepth::Full)
    }

    /// The reviews that are under way or may need the person, however long the history behind them.
    pub fn survey_current(cx: &Context) -> Result<Self> {
        Self::new(cx).read(cx, ScanDepth::Current)
    }

    /// As much as a decision about `wanted` needs. One that is spending money does not wait for old history.
    pub fn survey_for(cx: &Context, wanted: &str) -> Result<Self> {
        let index = Self::survey_current(cx)?;
        let is_live = index.find(wanted).is_ok_and(|review| review.is_live());
        if is_live || index.backlog.is_empty() {
            Ok(index)
        } else {
            index.read(cx, ScanDepth::Full)
        }
    }

    fn read(mut self, cx: &Context, depth: ScanDepth) -> Result<Self> {
        self.look_again(cx, depth)?;
        Ok(self)
    }

    /// Catches up before a decision. It reads only what has been added to each log.
    pub fn look_again(&mut self, cx: &Context, depth: ScanDepth) -> Result<()> {
        // A folder's time is too coarse to rely on when a second run must not be started.
        self.discovery.forget();
        self.refresh(cx, depth);
        self.problem.take().map_or(Ok(()), Err)
    }

    /// The journal's refusals and launches that are under way, or were cut short.
    pub fn unsettled(&self) -> &[JournalEntry] {
        self.history.unsettled()
    }

    /// Newest first.
    pub fn reviews(&self) -> &[Arc<Review>] {
        self.assembly.reviews()
    }

    pub fn problem(&self) -> Option<&Error> {
        self.problem.as_ref()
    }

    /// What could not be read, and so may be missing from the reviews. None of it stands in the way of a decision.
    pub fn gaps(&self) -> impl Iterator<Item = Error> {
        self.discovery
            .problems
            .iter()
            .cloned()
            .chain(self.history.damage())
    }

    /// Of every workspace. One that has not been read has only what its name says.
    pub fn infos(&self) -> Vec<&WorkspaceInfo> {
        self.workspaces
            .iter()
            .map(|workspace| &*workspace.info)
            .chain(self.backlog.infos())
            .collect()
    }

    /// What a cockpit leaves unread until it is wanted.
    pub fn older(&self) -> Arc<Vec<OlderReview>> {
        self.backlog.older()
    }

    /// Has the next step read the reviews with this title.
    pub fn want(&mut self, title: String) {
        self.backlog.want(title);
    }

    pub fn is_catching_up(&self) -> bool {
        self.backlog.is_due()
            || self.workspaces.iter().any(Workspace::is_catching_up)
            || self.streams.iter().any(Stream::is_catching_up)
    }

    /// The folders in which a change may matter soon.
    pub fn watched_dirs(&self) -> Vec<PathBuf> {
        let active = self.reviews().iter().filter(|review| !review.is_settled());
        let logs = active
            .flat_map(|review| &review.dimensions)
            .map(|dimension| &*dimension.log_path);
        let files = logs.chain(self.streams.iter().map(Stream::path));
        files
            .filter_map(Path::parent)
            .chain(self.discovery.dirs())
            .map(Path::to_owned)
            .collect()
    }

    /// By id, or else the newest with that `title` or `project/title`, or else by one of its workspaces.
    pub fn find(&self, wanted: &str) -> Result<&Arc<Review>> {
        let has_workspace = |review: &&Arc<Review>| {
            !wanted.is_empty()
                && review
                    .dimensions
                    .iter()
                    .any(|d| d.info.dir.ends_with(wanted))
        };
        let in_project = |review: &Review| {
            review
                .project
                .as_deref()
                .is_some_and(|project| wanted.split_once('/') == Some((project, &review.title)))
        };
        let reviews = || self.reviews().iter();
        let found = reviews()
            .find(|review| review.id == wanted)
            .or_else(|| reviews().find(|review| review.title == wanted || in_project(review)))
            .or_else(|| reviews().find(has_workspace));
        let hint = "`ca-tui review list` shows them.";
        found.ok_or_else(|| {
            Error::new(
                Code::NotFound,
                format!("no review is called {wanted}"),
                hint,
            )
        })
    }

    /// Saves the processes and the open gates that have been seen, which the workspaces do not record.
    pub fn save_observations(&mut self, cx: &Context) -> Result<()> {
        for review in self.assembly.reviews() {
            let is_open = matches!(review.stage, Stage::Gate | Stage::BetweenDimensions)
                && !review.watch_only;
            if is_open
                && self
                    .history
                    .of(&review.anchor)
                    .is_none_or(|history| !history.gate_shown)
            {
                self.history.notice(Observation::OpenGate {
                    workspace: review.anchor.clone(),
                });
            }
        }

        self.history.save(cx)
    }

    pub fn refresh(&mut self, cx: &Context, depth: ScanDepth) {
        let now = cx.now();
        self.discover();
        self.reread(depth, now);
        for stream in &mut self.streams {
            stream.refresh(depth.log_budget());
        }
        // After the logs, so that no ending is seen without the decision that caused it.
        self.recall();
        let read_before = self.workspaces.len();
        self.read_from_backlog(depth, now);
        if self.workspaces.len() > read_before {
            self.recall();
        }
        self.locator
            .locate(cx, depth, &mut self.workspaces, &mut self.history);
        self.assembly
            .update(cx, &mut self.workspaces, &self.streams, &self.history);
    }

    fn discover(&mut self) {
        let Some(mut found) = self.discovery.refresh() else {
            return;
        };
        let dirs: HashSet<_> = found.iter().map(|info| info.dir.as_os_str()).collect();
        if self
            .workspaces
            .extract_if(.., |old| !dirs.contains(old.info.dir.as_os_str()))
            .count()
            > 0
        {
            self.assembly.invalidate();
        }
        let read: HashSet<_> = self
            .workspaces
            .iter()
            .map(|old| old.info.dir.as_os_str())
            .collect();
        found.retain(|info| !read.contains(info.dir.as_os_str()));
        self.backlog.replace(found);
    }

    fn reread(&mut self, depth: ScanDepth, now: Timestamp) {
        let turn = self.next_dormant..self.next_dormant + DORMANT_PER_STEP;
        self.next_dormant = if turn.end < self.workspaces.len() {
            turn.end
        } else {
            0
        };
        for (index, workspace) in self.workspaces.iter_mut().enumerate() {
            if depth != ScanDepth::Step || !workspace.is_dormant(now) || turn.contains(&index) {
                workspace.refresh(depth.log_budget());
            }
        }
    }

    fn recall(&mut self) {
        let recalled = self.history.refresh();
        if recalled == Ok(true) {
            self.assembly.invalidate();
        }
        self.problem = recalled.err();
    }

    fn read_from_backlog(&mut self, depth: ScanDepth, now: Timestamp) {
        let infos = self
            .backlog
            .take(depth, &self.workspaces, &self.history, now);
        let read = file::read_each(&infos, |info| Workspace::read(info, depth.log_budget()));
        self.workspaces.extend(read);
    }
}
