//! Keeping a picture of everything current, for as long as a cockpit is open.

use std::path::PathBuf;
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use crate::review::{Board, Effort, Review};
use crate::system::Context;
use crate::system::watch::{Doorbell, POLL};

/// A producer writes several files at once, and a flood rings without pause; both are looked at this often at most.
const SETTLE: Duration = Duration::from_millis(12);

#[derive(Clone, Debug, Default, PartialEq)]
pub struct World {
    pub reviews: Vec<Arc<Review>>,
    /// False until everything has been looked at once.
    pub is_complete: bool,
    pub problems: Vec<String>,
}

pub struct Observer {
    cx: Arc<Context>,
    board: Board,
    doorbell: Doorbell,
}

impl Observer {
    /// With `only`, just those workspaces and files are watched.
    pub fn new(cx: Arc<Context>, only: Option<&[PathBuf]>, doorbell: Doorbell) -> Self {
        let board = only.map_or_else(|| Board::new(&cx), |paths| Board::of_paths(&cx, paths));
        Self { cx, board, doorbell }
    }

    /// Publishes each new picture until `publish` returns false.
    pub fn run(mut self, mut publish: impl FnMut(Arc<World>) -> bool) {
        let mut shown = None;
        let mut effort = Effort::Glance;
        loop {
            let world = Arc::new(self.look(effort));
            if shown.replace(world.clone()).is_none_or(|shown| shown != world) && !publish(world) {
                return;
            }
            if effort == Effort::Step {
                self.doorbell.watch(self.board.watched_dirs().into_iter().chain([self.cx.state_dir.clone()]));
            }
            if effort == Effort::Step && !self.board.is_catching_up() && self.doorbell.wait(POLL) {
                thread::sleep(SETTLE);
            }
            effort = Effort::Step;
        }
    }

    fn look(&mut self, effort: Effort) -> World {
        self.board.refresh(&self.cx, effort);
        let is_complete = effort != Effort::Glance;
        let upkeep = if is_complete { self.board.upkeep(&self.cx).err() } else { None };
        let mut problems = Vec::from_iter(self.board.problem().or(upkeep.as_ref()).map(ToString::to_string));
        problems.extend(
            self.doorbell
                .failure()
                .map(|why| format!("File watching failed ({why}), so changes are polled for.")),
        );
        World { reviews: self.board.reviews().to_vec(), is_complete, problems }
    }
}
