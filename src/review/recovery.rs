//! Settling a refusal or a launch that has an intent in the journal and no outcome, because ca-tui died midway.
//!
//! Other decisions need none of this: they leave no process behind, and making them again is harmless.

use super::history::{self, Decision, Launch, Refusal};
use super::index::{ReviewIndex, ScanDepth};
use super::model::Review;
use super::native::Hold;
use crate::core::{Context, LockKey, Receipt};
use crate::error::{Code, Error, Result};
use crate::process::{Life, stop};
use crate::state::journal::{self, JournalEntry};
use crate::state::launch::Slot;

/// Settles whatever a crash cut short, which may end processes, and saves what the index has noticed.
pub fn recover(cx: &Context, index: &mut ReviewIndex) -> Result<()> {
    if cx.only_looks {
        return Ok(());
    }
    let mut has_settled_any = false;
    for entry in index.unsettled().to_vec() {
        // Whoever holds the lock is still at work.
        if let Some(_lock) = cx.lock_if_free(LockKey::Review { id: &entry.subject })? {
            settle_those(cx, index, |unsettled| unsettled.id == entry.id)?;
            has_settled_any = true;
        }
    }
    if has_settled_any {
        index.refresh(cx, ScanDepth::Current);
    }
    index.save_observations(cx)
}

/// For a caller that has something to show even if recovery fails. An action would then fail on the journal, and say so.
pub fn recovered(cx: &Context, mut index: ReviewIndex) -> ReviewIndex {
    let _ = recover(cx, &mut index);
    index
}

/// For whoever holds the review's lock, and so knows that all its unsettled actions are abandoned.
pub fn settle_all(cx: &Context, index: &mut ReviewIndex, review: &Review) -> Result<()> {
    settle_those(cx, index, |entry| review.is_subject_of(entry))
}

/// The journal is read afresh, since an action may have ended before its lock was taken.
fn settle_those(
    cx: &Context,
    index: &mut ReviewIndex,
    is_wanted: impl Fn(&JournalEntry) -> bool,
) -> Result<()> {
    let mut journal = journal::open(cx);
    journal.refresh()?;
    for entry in journal::latest(journal.records()) {
        if !is_wanted(entry) || !history::needs_settling(entry) {
            continue;
        }
        if let Some(launch) = entry.data() {
            settle_launch(cx, index, entry.clone(), launch)?;
        } else if let Some(Decision::Refuse {
            ends_checkpoint,
            refusals,
        }) = entry.data()
        {
            settle_refusal(cx, index, entry.clone(), ends_checkpoint, refusals)?;
        }
    }
    Ok(())
}

/// Leaves no process suspended.
fn settle_refusal(
    cx: &Context,
    index: &ReviewIndex,
    mut entry: JournalEntry,
    ends_checkpoint: bool,
    mut refusals: Vec<Refusal>,
) -> Result<()> {
    let roots: Vec<_> = refusals
        .iter()
        .filter_map(|refusal| refusal.process)
        .collect();
    // Merely waking a script would orphan an agent that has ignored its SIGTERM.
    if roots.iter().any(|root| root.life() != Life::Running) {
        for &root in &roots {
            // A survivor is reported below.
            let _ = stop::stop_tree(root);
        }
    }
    let all_gone = roots.iter().all(|root| !root.is_alive());
    refusals.retain(|refusal| refusal.process.map_or(all_gone, |root| !root.is_alive()));
    if ends_checkpoint && all_gone {
        let mut reviews = index.reviews().iter();
        if let Some(review) = reviews.find(|review| review.is_subject_of(&entry)) {
            Hold::release_all(review)?;
        }
    }
    let outcome = if all_gone {
        Ok(Receipt::new(
            "Stopped, although ca-tui was interrupted before it could say so.",
        ))
    } else {
        let message = "ca-tui was interrupted while refusing, and something is still running";
        Err(Error::new(Code::StopFailed, message, "Refuse it again."))
    };
    let decision = Decision::Refuse {
        ends_checkpoint: ends_checkpoint && all_gone,
        refusals,
    };
    entry.set_data(decision);
    entry.record_outcome(cx, &outcome)
}

/// Starts nothing: it only finds out what happened.
fn settle_launch(
    cx: &Context,
    index: &mut ReviewIndex,
    mut entry: JournalEntry,
    launch: Launch,
) -> Result<()> {
    let Launch {
        decision,
        slot,
        dimension: name,
        resumes,
    } = launch;
    // Asked before the look, so that a run which ends in between is not missed by both.
    let is_alive = Slot::claim(cx, &slot)?.is_none();
    index.look_again(cx, ScanDepth::Full)?;
    let review = index
        .reviews()
        .iter()
        .find(|review| review.is_subject_of(&entry));
    let dimension = review.and_then(|review| review.dimension(&name).ok());
    let outcome = if dimension.is_some_and(|d| d.has_log && d.progress.resumes >= resumes) {
        Ok(Receipt::new(format!(
            "Started {name}, although ca-tui was interrupted before it could say so."
        )))
    } else if is_alive {
        // It has logged nothing yet, and may still fail to start.
        return Ok(());
    } else {
        let message = format!("ca-tui was interrupted, and {name} did not start");
        Err(Error::new(Code::LaunchFailed, message, "Start it again."))
    };
    entry.set_data(decision);
    entry.record_outcome(cx, &outcome)
}
