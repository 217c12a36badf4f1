//! Doing several things at once, with a worker's panic passed on to the caller.

use std::thread::{self, ScopedJoinHandle};

/// Gives each item a thread. The results are in the order of `items`.
pub fn each<T: Send, U: Send>(items: impl IntoIterator<Item = T>, work: impl Fn(T) -> U + Sync) -> Vec<U> {
    thread::scope(|scope| {
        let workers: Vec<_> = items.into_iter().map(|item| scope.spawn(|| work(item))).collect();
        workers.into_iter().map(result_of).collect()
    })
}

/// `here` runs on the calling thread.
pub fn both<A, B: Send>(here: impl FnOnce() -> A, beside: impl FnOnce() -> B + Send) -> (A, B) {
    thread::scope(|scope| {
        let worker = scope.spawn(beside);
        (here(), result_of(worker))
    })
}

fn result_of<T>(worker: ScopedJoinHandle<'_, T>) -> T {
    worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}
