//! Settling a refusal or a launch that has an intent in the journal and no outcome, because ca-tui died midway.
//!
//! Other decisions need none of this: they leave no process behind, and making them again is harmless.

use serde::{Deserialize, Serialize};

use super::is_about;
use crate::core::LockKey;
use crate::core::{Context, Receipt};
use crate::error::{Code, Error, Result};
use crate::process::{Life, stop};
use crate::review::history::{Decision, Refusal};
use crate::review::{Review, ReviewIndex};
use crate::state::journal::{self, JournalEntry, Phase};
use crate::state::launch::Slot;

/// The data of an intent to start a run: the decision, and how to tell afterwards whether the run began.
#[derive(Serialize, Deserialize)]
pub struct Launch {
    #[serde(flatten)]
    pub decision: Decision,
    pub slot: String,
    pub dimension: String,
    /// How many resumes that dimension's log shows once the run has begun.
    pub resumes: u32,
}

pub fn needs_settling(entry: &JournalEntry) -> bool {
    entry.phase == Phase::Intent
        && (matches!(entry.data(), Some(Decision::Refuse { .. }))
            || entry.data::<Launch>().is_some())
}

/// The review's actions that are either under way or abandoned.
fn unsettled(entries: &[JournalEntry], review: &Review) -> Vec<JournalEntry> {
    let latest = journal::latest(entries).into_iter();
    latest
        .filter(|entry| is_about(entry, review) && needs_settling(entry))
        .cloned()
        .collect()
}

/// Settles those of `unsettled` that nobody is working on, and says whether there were any.
pub fn release_abandoned(cx: &Context, unsettled: &[JournalEntry]) -> Result<bool> {
    let mut found_any = false;
    for entry in unsettled {
        // Whoever holds the lock is still at work.
        let Some(_lock) = cx.lock_if_free(LockKey::Review { id: &entry.subject })? else {
            continue;
        };
        found_any = true;
        let mut journal = journal::open(cx);
        journal.refresh()?;
        let has_outcome =
            |later: &JournalEntry| later.id == entry.id && later.phase != Phase::Intent;
        if !journal.records().iter().any(has_outcome) {
            settle(cx, entry.clone())?;
        }
    }
    Ok(found_any)
}

/// For whoever holds the review's lock, and so knows that all its unsettled actions are abandoned.
pub fn settle_all(cx: &Context, review: &Review) -> Result<()> {
    let mut journal = journal::open(cx);
    journal.refresh()?;
    unsettled(journal.records(), review)
        .into_iter()
        .try_for_each(|entry| settle(cx, entry))
}

fn settle(cx: &Context, entry: JournalEntry) -> Result<()> {
    if let Some(launch) = entry.data() {
        settle_launch(cx, entry, launch)
    } else if let Some(Decision::Refuse {
        ends_checkpoint,
        refusals,
    }) = entry.data()
    {
        settle_refusal(cx, entry, ends_checkpoint, refusals)
    } else {
        Ok(())
    }
}

/// Leaves no process suspended.
fn settle_refusal(
    cx: &Context,
    entry: JournalEntry,
    ends_checkpoint: bool,
    mut refusals: Vec<Refusal>,
) -> Result<()> {
    let roots: Vec<_> = refusals
        .iter()
        .filter_map(|refusal| refusal.process)
        .collect();
    // Merely waking a producer would orphan an agent that has ignored its SIGTERM.
    if roots.iter().any(|root| root.life() != Life::Running) {
        for &root in &roots {
            // A survivor is reported below.
            let _ = stop::stop_tree(root);
        }
    }
    let all_gone = roots.iter().all(|root| !root.is_alive());
    refusals.retain(|refusal| refusal.process.map_or(all_gone, |root| !root.is_alive()));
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
    entry.with_data(decision).record_outcome(cx, &outcome)
}

/// Starts nothing: it only finds out what happened.
fn settle_launch(cx: &Context, entry: JournalEntry, launch: Launch) -> Result<()> {
    let Launch {
        decision,
        slot,
        dimension: name,
        resumes,
    } = launch;
    // Asked before the survey, so that a run which ends in between is not missed by both.
    let is_alive = Slot::claim(cx, &slot)?.is_none();
    let index = ReviewIndex::survey(cx)?;
    let review = index
        .reviews()
        .iter()
        .find(|review| is_about(&entry, review));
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
    entry.with_data(decision).record_outcome(cx, &outcome)
}
