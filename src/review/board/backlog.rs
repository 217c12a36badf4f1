//! The workspaces that have been found and not yet read, and which of them to read next.
//!
//! Those of one title are read together, since a review seen in part would seem to stand where it does not.

use std::cmp::Reverse;
use std::collections::HashSet;

use jiff::Timestamp;

use super::Effort;
use crate::review::history::History;
use crate::review::producer;
use crate::review::setup::Setup;
use crate::review::stage::LAPSE;
use crate::review::workspace::Workspace;
use crate::system::file::Stamp;
use crate::system::process;

/// How many of the newest workspaces a glance reads.
const GLANCE: usize = 8;
/// About how many workspaces of old history are read between two looks at the present.
const BATCH: usize = 1_024;

#[derive(Default)]
pub struct Backlog {
    /// Newest first.
    setups: Vec<Setup>,
    /// Whatever may need the person has been taken out.
    is_only_history: bool,
}

impl Backlog {
    pub fn is_empty(&self) -> bool {
        self.setups.is_empty()
    }

    pub fn setups(&self) -> &[Setup] {
        &self.setups
    }

    pub fn replace(&mut self, mut setups: Vec<Setup>) {
        setups.sort_by_cached_key(|setup| Reverse(setup.created));
        *self = Self {
            setups,
            is_only_history: false,
        };
    }

    pub fn take(
        &mut self,
        effort: Effort,
        read: &[Workspace],
        history: &History,
        now: Timestamp,
    ) -> Vec<Setup> {
        let titles = match effort {
            Effort::Glance => return self.setups.drain(..GLANCE.min(self.setups.len())).collect(),
            Effort::Full => return std::mem::take(&mut self.setups),
            Effort::Step | Effort::Current if !self.is_only_history => {
                self.current_titles(read, history, now)
            }
            Effort::Step => self
                .setups
                .iter()
                .take(BATCH)
                .map(|setup| setup.title.clone())
                .collect(),
            Effort::Current => HashSet::new(),
        };
        self.is_only_history = true;
        let (taken, left) = self
            .setups
            .drain(..)
            .partition(|setup| titles.contains(&setup.title));
        self.setups = left;
        taken
    }

    /// The titles under which something is recent, undecided or running, or has been read already.
    fn current_titles(
        &self,
        read: &[Workspace],
        history: &History,
        now: Timestamp,
    ) -> HashSet<String> {
        let is_recent = |setup: &&Setup| {
            let stamp = Stamp::of(&setup.log()).or_else(|| Stamp::of(&setup.dir));
            stamp.is_some_and(|stamp| now.duration_since(stamp.modified()) <= LAPSE)
        };
        let (mut current, old): (Vec<_>, Vec<_>) = self.setups.iter().partition(is_recent);
        if !old.is_empty() {
            // A producer can sit at a prompt for days without logging.
            let table = process::table();
            let running = producer::labels(&table);
            let is_pending = |setup: &&Setup| {
                running.contains(&setup.label)
                    || history
                        .of(&setup.dir)
                        .is_some_and(|past| past.is_pending(&table))
            };
            current.extend(old.into_iter().filter(is_pending));
        }
        let read = read.iter().map(|workspace| &*workspace.setup);
        current
            .into_iter()
            .chain(read)
            .map(|setup| setup.title.clone())
            .collect()
    }
}
