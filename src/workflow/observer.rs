//! Keeping a picture of everything current, for as long as a cockpit is open.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};
use std::thread;
use std::time::Duration;

use super::inbox::{self, Attention, Item};
use super::project::{Project, Reader};
use super::sessions::{self, Session};
use crate::question;
use crate::review::{Board, Effort, Review};
use crate::system::watch::{Doorbell, POLL};
use crate::system::{Context, Result, parallel, projects};

/// A producer writes several files at once, and a flood rings without pause; both are looked at this often at most.
const SETTLE: Duration = Duration::from_millis(12);
const FETCH_INTERVAL: Duration = Duration::from_secs(300);
/// Reports read between two pictures, while there are any left.
const REPORTS_PER_STEP: usize = 96;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct World {
    pub reviews: Vec<Arc<Review>>,
    pub projects: Vec<Arc<Project>>,
    pub inbox: Vec<Item>,
    /// False until everything has been looked at once.
    pub is_complete: bool,
    pub problems: Vec<String>,
}

impl World {
    /// One look, for a command. Only the newest report of each project is read.
    pub fn survey(cx: &Context) -> Result<Self> {
        Self::survey_with_reports(cx, 1)
    }

    pub fn survey_with_reports(cx: &Context, reports: usize) -> Result<Self> {
        let read = |dir: &PathBuf| {
            let mut reader = Reader::new(cx, dir);
            reader.refresh(cx, reports);
            reader.project
        };
        // Side by side, because a prompt may be waiting for `status --line`.
        let (board, projects) =
            parallel::both(|| Board::survey_and_keep(cx), || cx.projects.iter().map(read).collect());
        Ok(Self::of(cx, board?.reviews().to_vec(), projects))
    }

    fn of(cx: &Context, reviews: Vec<Arc<Review>>, projects: Vec<Arc<Project>>) -> Self {
        let attention = Attention::load(cx);
        let mut problems = Vec::from_iter(attention.as_ref().err().map(ToString::to_string));
        problems
            .extend(projects.iter().flat_map(|project| &project.questions.problems).map(ToString::to_string));
        let inbox = inbox::gather(
            reviews.iter().map(Arc::as_ref),
            &projects,
            &Session::waiting(cx),
            &attention.unwrap_or_default(),
            cx.now(),
        );
        Self { reviews, projects, inbox, is_complete: true, problems }
    }
}

pub struct Observer {
    cx: Arc<Context>,
    board: Board,
    /// `None` when only some reviews are being watched.
    readers: Option<Vec<Reader>>,
    doorbell: Doorbell,
    fetch_problem: Arc<Mutex<Option<String>>>,
}

impl Observer {
    /// With `only`, just those workspaces and files are watched.
    pub fn new(cx: Arc<Context>, only: Option<&[PathBuf]>, doorbell: Doorbell) -> Self {
        let board = only.map_or_else(|| Board::new(&cx), |paths| Board::of_paths(&cx, paths));
        Self { cx, board, readers: only.is_none().then(Vec::new), doorbell, fetch_problem: Arc::default() }
    }

    /// Publishes each new picture until `publish` returns false.
    pub fn run(mut self, mut publish: impl FnMut(Arc<World>) -> bool) {
        let mut shown = Arc::new(self.look(Effort::Glance));
        if !publish(shown.clone()) {
            return;
        }
        self.start_fetching();
        loop {
            let world = Arc::new(self.look(Effort::Step));
            if std::mem::replace(&mut shown, world.clone()) != world && !publish(world) {
                return;
            }
            let readers = || self.readers.iter().flatten();
            let own = [self.cx.state_dir.clone(), sessions::sessions_dir(&self.cx)];
            self.doorbell.watch_paths(
                self.board.watched_dirs().into_iter().chain(own).chain(readers().flat_map(Reader::watched)),
            );
            if !self.board.is_catching_up()
                && !readers().any(Reader::has_unread_reports)
                && self.doorbell.wait(POLL)
            {
                thread::sleep(SETTLE);
            }
        }
    }

    fn look(&mut self, effort: Effort) -> World {
        let cx = &self.cx;
        self.board.refresh(cx, effort);
        let is_complete = effort != Effort::Glance;
        if let Some(readers) = &mut self.readers {
            let wanted = current_projects(cx);
            // The first screen waits for one project only.
            for dir in wanted.iter().take(if is_complete { usize::MAX } else { 1 }) {
                readers.extend(
                    readers.iter().all(|reader| reader.project.dir != *dir).then(|| Reader::new(cx, dir)),
                );
            }
            let mut budget = if is_complete { REPORTS_PER_STEP } else { 1 };
            for reader in readers {
                reader.refresh(cx, budget);
                budget = if reader.has_unread_reports() { 1 } else { budget };
            }
        }
        let projects = self.readers.iter().flatten().map(|reader| reader.project.clone()).collect();
        let upkeep = if is_complete { self.board.upkeep(cx).err() } else { None };
        let mut world = World { is_complete, ..World::of(cx, self.board.reviews().to_vec(), projects) };
        world.problems.extend(self.board.problem().or(upkeep.as_ref()).map(ToString::to_string));
        world.problems.extend(
            self.doorbell
                .failure()
                .map(|why| format!("File watching failed ({why}), so changes are polled for.")),
        );
        world.problems.extend(self.fetch_problem.lock().unwrap_or_else(PoisonError::into_inner).clone());
        world
    }

    /// The network has a thread of its own, so that it never delays a picture.
    fn start_fetching(&self) {
        let (cx, ringer, problem) = (self.cx.clone(), self.doorbell.ringer(), self.fetch_problem.clone());
        if self.readers.is_some() && !cx.offline {
            thread::spawn(move || {
                loop {
                    let failures: Vec<_> = current_projects(&cx)
                        .iter()
                        .filter_map(|project| question::refresh_from_afar(&cx, project).err())
                        .collect();
                    *problem.lock().unwrap_or_else(PoisonError::into_inner) = failures
                        .first()
                        .map(|error| format!("Questions may be out of date: {}", error.message));
                    ringer.ring();
                    thread::sleep(FETCH_INTERVAL);
                }
            });
        }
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
