//! Ending a process and everything it started, and nothing else.
//!
//! Signals go to single processes, never to a group: a group may hold siblings and the shell that launched them.

use std::thread;
use std::time::{Duration, Instant};

use rustix::process::Signal;

use super::{Life, ProcessId};
use crate::error::{Code, Error, Result};
use crate::failpoint;
use crate::process;
use crate::text::phrase;

const GRACE: Duration = Duration::from_secs(3);

/// Lets the process run again when dropped, whatever happened meanwhile.
struct Suspension(ProcessId);

impl Suspension {
    fn of(process: ProcessId) -> Self {
        process.signal(Signal::STOP);
        wait_until(GRACE, || process.life() != Life::Running);
        Self(process)
    }
}

impl Drop for Suspension {
    fn drop(&mut self) {
        self.0.signal(Signal::CONT);
    }
}

/// Returns the processes that were ended, once all are gone.
///
/// The caller journals `root` first, so that a crash in here cannot leave it suspended for good.
pub fn stop_tree(root: ProcessId) -> Result<Vec<ProcessId>> {
    // Suspended, it can neither replace an agent that dies nor start one that the list would miss.
    let suspension = Suspension::of(root);
    failpoint::point("suspended");
    let mut family = with_descendants(&[root]);
    // The root goes last: after a crash, its death then shows that the others were signalled too.
    family.reverse();
    send(&family, Signal::TERM);
    failpoint::point("signalled");
    drop(suspension);
    finish_off(&family)?;
    Ok(family)
}

/// Waits for processes that were asked to end, and kills those that will not.
fn finish_off(family: &[ProcessId]) -> Result<()> {
    send(family, Signal::CONT);
    let all_gone = |family: &[ProcessId]| family.iter().all(|process| !process.is_alive());
    if wait_until(GRACE, || all_gone(family)) {
        return Ok(());
    }
    let stubborn = with_descendants(family);
    send(&stubborn, Signal::KILL);
    if wait_until(GRACE, || all_gone(&stubborn)) {
        return Ok(());
    }
    let left = phrase::list(
        stubborn
            .iter()
            .filter(|process| process.is_alive())
            .map(|process| process.pid),
    );
    let message = format!("process {left} is still there after SIGTERM and SIGKILL");
    Err(Error::new(
        Code::StopFailed,
        message,
        "Look at it with `ps`; it may be waiting on a disk.",
    ))
}

fn send(processes: &[ProcessId], signal: Signal) {
    for process in processes {
        process.signal(signal);
    }
}

fn with_descendants(ancestors: &[ProcessId]) -> Vec<ProcessId> {
    let mut family = [
        ancestors,
        &process::descendants(&process::table(), ancestors),
    ]
    .concat();
    family.retain(|process| process.pid != std::process::id());
    family
}

/// Says whether `condition` came true within `limit`.
pub fn wait_until(limit: Duration, mut condition: impl FnMut() -> bool) -> bool {
    let deadline = Instant::now() + limit;
    loop {
        if condition() {
            return true;
        }
        if Instant::now() >= deadline {
            return false;
        }
        thread::sleep(Duration::from_millis(10));
    }
}

/// Ends a process that has nothing to save, and all that it started, without waiting.
pub fn kill_tree(root: ProcessId) {
    root.signal(Signal::STOP);
    send(&with_descendants(&[root]), Signal::KILL);
}

/// As `stop_tree`, for all at once, so that none goes on spending while another is slow to end.
pub fn stop_trees(roots: impl Iterator<Item = Option<ProcessId>>) -> Vec<Result<Vec<ProcessId>>> {
    thread::scope(|scope| {
        let workers: Vec<_> = roots
            .map(|root| scope.spawn(move || root.map_or(Ok(Vec::new()), stop_tree)))
            .collect();
        let joined = workers.into_iter().map(|worker| worker.join());
        joined
            .map(|outcome| outcome.unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .collect()
    })
}
