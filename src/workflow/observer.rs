//! Keeping a picture of everything current, for as long as a cockpit is open.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use super::interest::{Interest, Wanted};
use super::memory::PileCounter;
use super::project::ProjectReader;
use super::sessions::SessionReader;
use super::snapshot::Snapshot;
use crate::agent::waiting;
use crate::core::{Context, projects};
use crate::file::watch::{POLL, Watcher};
use crate::mutex::locked;
use crate::question;
use crate::review::recovery;
use crate::review::{ReviewIndex, ScanDepth};

/// A script writes several files at once, and a flood rings without pause; both are looked at this often at most.
const SETTLE: Duration = Duration::from_millis(12);
const FETCH_INTERVAL: Duration = Duration::from_secs(300);
/// Old reports read between two pictures, while there are any left.
const REPORTS_PER_STEP: usize = 96;

/// How many projects a look that no file event asked for goes to, in turn, besides those in use.
const PROJECTS_IN_TURN: usize = 8;

pub struct Observer {
    pub interest: Interest,
    next_in_turn: usize,
    cx: Arc<Context>,
    index: ReviewIndex,
    /// `None` when only some reviews are being watched.
    readers: Option<Vec<ProjectReader>>,
    sessions: SessionReader,
    pile_counter: PileCounter,
    watcher: Watcher,
    fetch_problem: Arc<Mutex<Option<String>>>,
}

impl Observer {
    /// With `only`, just those workspaces and files are watched.
    pub fn new(cx: Arc<Context>, only: Option<&[PathBuf]>, watcher: Watcher) -> Self {
        let index = only.map_or_else(
            || ReviewIndex::new(&cx),
            |paths| ReviewIndex::of_paths(&cx, paths),
        );
        Self {
            interest: Interest::new(watcher.waker()),
            next_in_turn: 0,
            cx,
            index,
            readers: only.is_none().then(Vec::new),
            sessions: SessionReader::default(),
            pile_counter: PileCounter::default(),
            watcher,
            fetch_problem: Arc::default(),
        }
    }

    /// Publishes each new picture until `publish` returns false.
    pub fn run(mut self, mut publish: impl FnMut(Arc<Snapshot>) -> bool) {
        let mut shown = Arc::new(self.glance());
        if !publish(shown.clone()) {
            return;
        }
        self.start_fetching();
        let mut was_woken = true;
        loop {
            let snapshot = self.step(shown.is_complete, was_woken);
            let has_changed = !snapshot.is_same_as(&shown);
            if has_changed {
                shown = Arc::new(snapshot);
                if !publish(shown.clone()) {
                    return;
                }
            }
            // A folder worth watching cannot come or go without one of the two.
            if has_changed || was_woken {
                self.watch();
            }
            was_woken = !self.is_catching_up() && self.watcher.wait(POLL);
            if was_woken {
                thread::sleep(SETTLE);
            }
        }
    }

    /// The first screen is a live review or else the Inbox, which waits for one project only.
    fn glance(&mut self) -> Snapshot {
        self.index.refresh(&self.cx, ScanDepth::Glance);
        if !self.index.reviews().iter().any(|review| review.is_live()) {
            self.read_projects(1, 0, true);
        }
        Snapshot {
            is_complete: false,
            ..self.snapshot()
        }
    }

    /// Old reports wait until the Inbox has been shown.
    fn step(&mut self, has_shown_inbox: bool, was_woken: bool) -> Snapshot {
        for wanted in self.interest.all() {
            if let Wanted::Reviews(title) = wanted {
                self.index.want(title);
            }
        }
        self.index.refresh(&self.cx, ScanDepth::Step);
        let may_miss_events = !self.cx.config.ui.file_events || self.watcher.failure().is_some();
        self.read_projects(
            usize::MAX,
            if has_shown_inbox { REPORTS_PER_STEP } else { 0 },
            was_woken || may_miss_events,
        );
        if has_shown_inbox {
            self.sessions.read_some_history();
        }
        let projects = self.readers.iter().flatten().map(|reader| &*reader.project);
        self.pile_counter
            .refresh(&self.cx, projects, self.watcher.waker());
        let recovery_problem = recovery::recover(&self.cx, &mut self.index)
            .err()
            .filter(|_| self.index.problem().is_none());
        let mut snapshot = self.snapshot();
        snapshot
            .problems
            .extend(recovery_problem.map(|error| error.to_string()));
        snapshot
    }

    /// The first project, and any whose reports are wanted, gets to read `old_reports` more of them.
    fn read_projects(&mut self, count: usize, old_reports: usize, looks_at_all: bool) {
        let Some(readers) = &mut self.readers else {
            return;
        };
        let known = readers.len();
        if looks_at_all || self.next_in_turn == 0 {
            let open: HashSet<_> = readers
                .iter()
                .map(|reader| reader.project.dir.clone())
                .collect();
            let new = current_projects(&self.cx)
                .into_iter()
                .take(count)
                .filter(|dir| !open.contains(dir));
            readers.extend(new.map(|dir| ProjectReader::new(&self.cx, &dir)));
        }
        let turn = self.next_in_turn..self.next_in_turn + PROJECTS_IN_TURN;
        self.next_in_turn = if turn.end < readers.len() {
            turn.end
        } else {
            0
        };
        let wanted = self.interest.all();
        for (index, reader) in readers.iter_mut().enumerate() {
            let is_shown = index == 0
                || (!wanted.is_empty()
                    && wanted.contains(&Wanted::Reports(reader.project.dir.clone())));
            reader.keeps_history = is_shown;
            if is_shown
                || looks_at_all
                || index >= known
                || turn.contains(&index)
                || reader.is_restless()
            {
                reader.refresh(&self.cx, if is_shown { old_reports } else { 0 });
            }
        }
        let dirs: Vec<_> = self
            .readers()
            .map(|reader| reader.project.dir.clone())
            .collect();
        self.sessions.refresh(&self.cx, &dirs);
    }

    fn snapshot(&self) -> Snapshot {
        let projects = self
            .readers()
            .map(|reader| reader.project.clone())
            .collect();
        let mut snapshot = Snapshot::of(
            &self.cx,
            self.index.reviews().to_vec(),
            projects,
            self.sessions.sessions(),
            &self.pile_counter.piles,
        );
        snapshot.older_reviews = self.index.older();
        snapshot
            .problems
            .extend(self.index.problem().map(ToString::to_string));
        snapshot
            .problems
            .extend(self.index.gaps().map(|gap| gap.to_string()));
        if let Some(why) = self.watcher.failure() {
            snapshot.problems.push(format!(
                "File watching failed ({why}), so changes are polled for."
            ));
        }
        snapshot
            .problems
            .extend(locked(&self.fetch_problem).clone());
        snapshot
    }

    fn readers(&self) -> impl Iterator<Item = &ProjectReader> {
        self.readers.iter().flatten()
    }

    fn is_catching_up(&self) -> bool {
        self.index.is_catching_up()
            || self.sessions.has_unread_history()
            || self.readers().any(ProjectReader::has_unread_reports)
    }

    fn watch(&mut self) {
        let mut paths = self.index.watched_dirs();
        paths.extend([self.cx.state_dir.clone(), waiting::dir(&self.cx)]);
        paths.extend(self.readers().flat_map(ProjectReader::watched));
        paths.extend(self.sessions.watched());
        self.watcher.watch(paths);
    }

    /// The network has a thread of its own, so that it never delays a picture.
    fn start_fetching(&self) {
        if self.readers.is_none() || self.cx.offline {
            return;
        }
        let cx = self.cx.clone();
        let waker = self.watcher.waker();
        let problem = self.fetch_problem.clone();
        thread::spawn(move || {
            loop {
                let mut failure = None;
                for project in current_projects(&cx) {
                    failure = failure.or(question::refresh_from_remote(&cx, &project).err());
                }
                let words =
                    failure.map(|error| format!("Questions may be out of date: {}", error.message));
                *locked(&problem) = words;
                waker.wake();
                thread::sleep(FETCH_INTERVAL);
            }
        });
    }
}

/// An agent may ask from a new project while the cockpit is open.
fn current_projects(cx: &Context) -> Vec<PathBuf> {
    if cx.projects_were_given {
        cx.projects.clone()
    } else {
        projects::with_remembered(cx, cx.projects.clone())
    }
}
