//! The reviewers that have yet to start, and the money that is left for them.

use std::collections::VecDeque;
use std::sync::Mutex;

use crate::mutex::locked;
use crate::run::Usage;

pub const AT_ONCE: usize = 4;

/// Has `work` do each of `pending`, a few at a time, with its share of the budget. It returns what that used.
pub fn share_out<T: Send>(
    pending: Vec<T>,
    budget: Option<f64>,
    work: impl Fn(T, Option<f64>) -> Usage + Sync,
) {
    let queue = Mutex::new(Queue::new(pending, budget, AT_ONCE));
    let next = || locked(&queue).start();
    std::thread::scope(|scope| {
        for _ in 0..AT_ONCE {
            scope.spawn(|| {
                while let Some((item, share)) = next() {
                    let usage = work(item, share);
                    locked(&queue).finish(share, usage);
                }
            });
        }
    });
}

struct Queue<T> {
    pending: VecDeque<T>,
    /// Dollars that are neither spent nor set aside for a call in flight.
    free: Option<f64>,
    free_slots: usize,
}

impl<T> Queue<T> {
    fn new(pending: Vec<T>, budget: Option<f64>, at_once: usize) -> Self {
        Self {
            pending: pending.into(),
            free: budget,
            free_slots: at_once,
        }
    }

    /// The next reviewer, with an equal part of what is free for each that can start now.
    fn start(&mut self) -> Option<(T, Option<f64>)> {
        let starting = self.free_slots.min(self.pending.len()).max(1);
        let next = self.pending.pop_front()?;
        let share = self.free.map(|free| free.max(0.0) / starting as f64);
        self.free = self.free.zip(share).map(|(free, share)| free - share);
        self.free_slots = self.free_slots.saturating_sub(1);
        Some((next, share))
    }

    fn finish(&mut self, share: Option<f64>, usage: Usage) {
        self.free_slots += 1;
        let spent = usage.dollars.unwrap_or(0.0) + usage.unpriced(share);
        self.free = self
            .free
            .zip(share)
            .map(|(free, share)| free + share - spent);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn calls_in_flight_share_the_budget_and_pass_on_what_they_leave() {
        let mut queue = Queue::new(vec!['a', 'b', 'c', 'd'], Some(8.0), 2);
        assert_eq!(
            [queue.start(), queue.start()],
            [Some(('a', Some(4.0))), Some(('b', Some(4.0)))]
        );
        queue.finish(
            Some(4.0),
            Usage {
                dollars: Some(1.0),
                ..Usage::default()
            },
        );
        assert_eq!(queue.start(), Some(('c', Some(3.0))));
        queue.finish(
            Some(4.0),
            Usage {
                is_lower_bound: true,
                ..Usage::default()
            },
        );
        assert_eq!(queue.start(), Some(('d', Some(0.0))));
    }
}
