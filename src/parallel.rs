//! Doing several things at once, with a worker's panic passed on to the caller.

use std::thread::{self, ScopedJoinHandle};

/// In files to read.
const WORTH_A_THREAD: usize = 16;

/// Gives each item a thread. The results are in the order of `items`.
pub fn each<T: Send, U: Send>(
    items: impl IntoIterator<Item = T>,
    work: impl Fn(T) -> U + Sync,
) -> Vec<U> {
    thread::scope(|scope| {
        let workers: Vec<_> = items
            .into_iter()
            .map(|item| scope.spawn(|| work(item)))
            .collect();
        workers.into_iter().map(result_of).collect()
    })
}

/// Shares the items out among the processors, if there are enough to repay a thread. The order is kept.
pub fn map<T: Sync, U: Send>(items: &[T], work: impl Fn(&T) -> U + Sync) -> Vec<U> {
    if items.len() < WORTH_A_THREAD {
        return items.iter().map(work).collect();
    }
    let share = items
        .len()
        .div_ceil(thread::available_parallelism().map_or(1, usize::from));
    let shares = each(items.chunks(share), |share| {
        share.iter().map(&work).collect::<Vec<_>>()
    });
    shares.into_iter().flatten().collect()
}

/// `here` runs on the calling thread.
pub fn both<A, B: Send>(here: impl FnOnce() -> A, beside: impl FnOnce() -> B + Send) -> (A, B) {
    thread::scope(|scope| {
        let worker = scope.spawn(beside);
        (here(), result_of(worker))
    })
}

fn result_of<T>(worker: ScopedJoinHandle<'_, T>) -> T {
    worker
        .join()
        .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}
