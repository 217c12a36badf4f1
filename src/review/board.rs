//! Every review in sight, kept current as cheaply as the files allow.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};

use super::decide;
use super::group::{self, Candidate};
use super::history::{History, Sighting};
use super::model::{Dimension, Review, Stage};
use super::producer::{self, Search};
use super::setup::{self, Setup};
use super::stage::{self, PassCosts};
use super::stream::Stream;
use super::workspace::{SILENCE, Workspace};
use crate::system::file::{self, Stamp};
use crate::system::process::{self, ProcessId};
use crate::system::{Code, Context, Error, Result};

/// How many of the newest workspaces a glance reads.
const GLANCE_WORKSPACES: usize = 8;
/// How many long-quiet workspaces each step looks at, in turn, in case one was resumed.
const DORMANT_PER_STEP: usize = 48;
/// Reading the process table is the dearest thing done here.
const SEARCH_INTERVAL: SignedDuration = SignedDuration::from_secs(1);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effort {
    /// Just enough for a first screen: the newest workspaces, the start of each log, and no search for processes.
    Glance,
    /// A bounded amount, for a caller that will come again.
    Step,
    Full,
}

impl Effort {
    fn log_budget(self) -> u64 {
        match self {
            Self::Glance => 128 << 10,
            Self::Step => 8 << 20,
            Self::Full => u64::MAX,
        }
    }
}

pub struct Board {
    roots: Vec<PathBuf>,
    /// Workspaces that were named outright.
    pinned: Vec<PathBuf>,
    streams: Vec<Stream>,
    /// Each root and project folder, as it was when last listed.
    listed: HashMap<PathBuf, Option<Stamp>>,
    workspaces: BTreeMap<PathBuf, Workspace>,
    next_dormant: usize,
    history: History,
    last_search: Option<Timestamp>,
    /// A workspace with no known process has changed since the last search.
    search_is_due: bool,
    reviews: Vec<Arc<Review>>,
    problem: Option<Error>,
}

impl Board {
    pub fn new(cx: &Context) -> Self {
        Self {
            roots: cx.review_roots.clone(),
            pinned: Vec::new(),
            streams: Vec::new(),
            listed: HashMap::new(),
            workspaces: BTreeMap::new(),
            next_dormant: 0,
            history: History::new(cx),
            last_search: None,
            search_is_due: false,
            reviews: Vec::new(),
            problem: None,
        }
    }

    /// A board of just these workspaces, logs, event files and folders of workspaces.
    pub fn of_paths(cx: &Context, paths: &[PathBuf]) -> Self {
        let mut board = Self { roots: Vec::new(), ..Self::new(cx) };
        for path in paths.iter().map(|path| file::resolve(path)) {
            let dir = path.parent().filter(|_| path.ends_with("progress.log")).unwrap_or(&path);
            if is_workspace(dir) {
                board.pinned.push(dir.into());
            } else if path.is_dir() {
                board.roots.push(path);
            } else {
                board.streams.push(Stream::new(path));
            }
        }
        board
    }

    /// Everything as it is now. Fails if what was decided before cannot be read.
    pub fn survey(cx: &Context) -> Result<Self> {
        let mut board = Self::new(cx);
        board.refresh(cx, Effort::Full);
        board.problem.take().map_or(Ok(board), Err)
    }

    /// A survey that also does the upkeep, for a caller that will show or act on what it finds.
    pub fn survey_and_keep(cx: &Context) -> Result<Self> {
        let mut board = Self::survey(cx)?;
        // Failing to remember is no reason not to show; an action will fail on the journal and say so.
        let _ = board.upkeep(cx);
        Ok(board)
    }

    /// Newest first.
    pub fn reviews(&self) -> &[Arc<Review>] {
        &self.reviews
    }

    pub fn problem(&self) -> Option<&Error> {
        self.problem.as_ref()
    }

    pub fn setups(&self) -> Vec<&Setup> {
        self.workspaces.values().map(|workspace| &*workspace.setup).collect()
    }

    pub fn is_catching_up(&self) -> bool {
        self.workspaces.values().any(Workspace::is_catching_up)
            || self.streams.iter().any(Stream::is_catching_up)
    }

    /// The folders in which a change may matter soon.
    pub fn watched_dirs(&self) -> Vec<PathBuf> {
        let active =
            self.reviews.iter().filter(|review| review.stage != Stage::Finished || !review.needs.is_empty());
        let workspaces = active.flat_map(|review| &review.dimensions).filter_map(|d| d.log.path.parent());
        let files = self.streams.iter().filter_map(|stream| stream.path().parent());
        workspaces.chain(files).map(Path::to_owned).chain(self.listed.keys().cloned()).collect()
    }

    /// By id, or the newest with that title.
    pub fn find(&self, wanted: &str) -> Result<&Arc<Review>> {
        let find = |is_it: &dyn Fn(&Review) -> bool| self.reviews.iter().find(|review| is_it(review));
        find(&|review| review.id == wanted)
            .or_else(|| find(&|review| review.title == wanted))
            .or_else(|| {
                find(&|review| {
                    review.dimensions.iter().any(|d| d.setup.dir.ends_with(wanted) && !wanted.is_empty())
                })
            })
            .ok_or_else(|| {
                Error::new(
                    Code::NotFound,
                    format!("no review is called {wanted}"),
                    "`ca-tui review list` shows them.",
                )
            })
    }

    /// Writes what was noticed to our own state, and releases any process that a crashed refusal left suspended.
    pub fn upkeep(&mut self, cx: &Context) -> Result<()> {
        for review in &self.reviews {
            let is_open =
                matches!(review.stage, Stage::Gate | Stage::BetweenDimensions) && !review.watch_only;
            if is_open && self.history.of(&review.anchor).is_none_or(|past| !past.gate_shown) {
                self.history.notice(Sighting::OpenGate { workspace: review.anchor.clone() });
            }
        }
        if decide::release_abandoned(cx, self.history.unfinished_refusals())? {
            self.refresh(cx, Effort::Full);
        }
        self.history.save(cx)
    }

    pub fn refresh(&mut self, cx: &Context, effort: Effort) {
        let now = cx.now();
        let mut changed = self.discover();
        changed |= self.read_workspaces(effort, now);
        self.streams.iter_mut().for_each(|stream| changed |= stream.refresh(effort.log_budget()));
        let recalled = self.history.refresh();
        self.problem = recalled.as_ref().err().cloned();
        changed |= recalled.unwrap_or(false);
        changed |= self.locate_processes(cx, effort, now);
        // Time alone can move a review that has not finished.
        if changed
            || self.reviews.iter().any(|review| review.stage != Stage::Finished || !review.needs.is_empty())
        {
            self.assemble(cx, now);
        }
    }

    fn discover(&mut self) -> bool {
        if !self.workspaces.is_empty() && self.listed.iter().all(|(dir, stamp)| Stamp::of(dir) == *stamp) {
            return false;
        }
        let mut listed = HashMap::new();
        let mut list = |dir: &Path| {
            listed.insert(dir.to_owned(), Stamp::of(dir));
            file::list(dir).into_iter().filter(|path| !file::name(path).starts_with('.'))
        };
        let project_of = |dir: &Path| dir.parent().map(file::name).filter(|name| name != "reviews");
        let mut found: BTreeMap<_, _> =
            self.pinned.iter().map(|dir| (dir.clone(), project_of(dir))).collect();
        for entry in self.roots.iter().flat_map(|root| list(root)).collect::<Vec<_>>() {
            if is_workspace(&entry) {
                found.insert(entry, None);
            } else if entry.is_dir() {
                let project = Some(file::name(&entry));
                found.extend(
                    list(&file::resolve(&entry))
                        .filter(|dir| is_workspace(dir))
                        .map(|dir| (dir, project.clone())),
                );
            }
        }
        self.listed = listed;
        let before = self.workspaces.len();
        self.workspaces.retain(|dir, _| found.contains_key(dir));
        let changed = before != self.workspaces.len();
        for (dir, project) in found {
            self.workspaces.entry(dir).or_insert_with_key(|dir| Workspace::new(dir, project));
        }
        changed
    }

    fn read_workspaces(&mut self, effort: Effort, now: Timestamp) -> bool {
        let mut workspaces: Vec<_> = self.workspaces.values_mut().collect();
        if effort == Effort::Glance {
            workspaces.sort_unstable_by_key(|workspace| std::cmp::Reverse(workspace.setup.created));
            workspaces.truncate(GLANCE_WORKSPACES);
        }
        let (count, first) = (workspaces.len().max(1), self.next_dormant);
        self.next_dormant = (first + DORMANT_PER_STEP) % count;
        let mut changed = false;
        for (index, workspace) in workspaces.into_iter().enumerate() {
            let is_quiet = workspace.last_activity().is_some_and(|at| now.duration_since(at) > SILENCE);
            let is_dormant = is_quiet && workspace.process.is_none() && !workspace.is_catching_up();
            let has_turn = (index + count - first % count) % count < DORMANT_PER_STEP;
            if (effort != Effort::Step || !is_dormant || has_turn) && workspace.refresh(effort.log_budget()) {
                changed = true;
                self.search_is_due |= workspace.progress.end.is_none() && workspace.process.is_none();
            }
        }
        changed
    }

    fn locate_processes(&mut self, cx: &Context, effort: Effort, now: Timestamp) -> bool {
        let mut changed = false;
        let mut unplaced = Vec::new();
        for (dir, workspace) in &mut self.workspaces {
            let is_unended = workspace.progress.end.is_none();
            let recorded = self.history.of(dir).and_then(|past| past.process).map(|(process, _)| process);
            let process = recorded.filter(|process| is_unended && process.is_alive());
            if std::mem::replace(&mut workspace.process, process) != process {
                // It may have written its end line, and exited, since the log was read.
                workspace.refresh(effort.log_budget());
                changed = true;
            }
            self.search_is_due |= workspace.doubt.is_some();
            if is_unended && process.is_none() {
                unplaced.push(workspace.setup.clone());
            } else {
                workspace.doubt = None;
            }
        }
        let searched_lately =
            self.last_search.is_some_and(|at| now.duration_since(at).abs() < SEARCH_INTERVAL);
        let may_search = match effort {
            Effort::Glance => false,
            Effort::Step => self.search_is_due && !searched_lately,
            Effort::Full => true,
        };
        if unplaced.is_empty() || !may_search {
            return changed;
        }
        (self.last_search, self.search_is_due) = (Some(now), false);
        let (table, setups) = (process::table(), self.setups());
        let results: Vec<_> =
            unplaced.iter().map(|setup| producer::search(&table, setup, &setups, &cx.zone)).collect();
        for (setup, result) in unplaced.iter().zip(results) {
            let Some(workspace) = self.workspaces.get_mut(&setup.dir) else { continue };
            workspace.doubt = None;
            match result {
                Search::Found(process, invocation) => {
                    workspace.process = Some(process);
                    let (workspace, resumes) = (setup.dir.clone(), workspace.progress.resumes);
                    self.history.notice(Sighting::Process {
                        workspace,
                        process,
                        resumes,
                        invocation: Some(invocation),
                    });
                }
                Search::Uncertain(why) => workspace.doubt = Some(why),
                Search::Absent => {}
            }
        }
        true
    }

    fn assemble(&mut self, cx: &Context, now: Timestamp) {
        let read: Vec<_> =
            self.workspaces.values().filter(|workspace| workspace.last_activity().is_some()).collect();
        let candidates: Vec<_> =
            read.iter().map(|w| Candidate { setup: &w.setup, has_log: w.has_log() }).collect();
        let dimension = |&index: &usize| {
            let workspace = read[index];
            workspace.dimension(self.history.of(&workspace.setup.dir).cloned().unwrap_or_default(), now)
        };
        let review = |members: Vec<usize>| {
            let dimensions: Vec<Dimension> = members.iter().map(dimension).collect();
            let pass_is_unseen = !dimensions.iter().any(|d| d.setup.is_crosscutting() && d.has_log);
            let pass_is_alive = pass_is_unseen
                && dimensions.iter().filter_map(|d| d.past.pass_process).any(ProcessId::is_alive);
            stage::assemble(dimensions, pass_is_alive, now, &cx.zone)
        };
        let mut reviews: Vec<_> = group::group(&candidates).into_iter().rev().map(review).collect();
        reviews.extend(self.streams.iter().map(|stream| stream.review(now)));

        let costs = PassCosts::of(&reviews);
        let unchanged: HashMap<_, _> = self.reviews.iter().map(|review| (&review.anchor, review)).collect();
        let share = |mut review: Review| {
            review.estimate = review.can_run_pass().then(|| costs.estimate(&review)).flatten();
            unchanged
                .get(&review.anchor)
                .filter(|old| ****old == review)
                .map_or_else(|| Arc::new(review), |old| Arc::clone(old))
        };
        self.reviews = reviews.into_iter().map(share).collect();
    }
}

fn is_workspace(dir: &Path) -> bool {
    setup::split_stamp(&file::name(dir)).is_some() || dir.join(".mode").exists()
}
