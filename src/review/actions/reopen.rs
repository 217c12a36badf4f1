//! Starting a dimension that is done again, so that its agents hear a note or an answer. The runner finds which.

use std::time::Duration;

use super::command::LaunchCommand;
use super::found::FoundReview;
use super::steer::{DimensionResumed, without_spent_budget};
use super::wording::{changed, not_now};
use crate::core::{Context, Plan, Preview, Receipt};
use crate::error::{Code, Error, Result};
use crate::process::stop;
use crate::review::history::{Decision, Launch};
use crate::review::native::{Hold, RunSettings, notes};
use crate::review::progress::Progress;
use crate::review::{Dimension, Hearing, Review};
use crate::state::journal;
use crate::state::launch::Slot;

/// A runner exits well within this of its last line.
const EXIT_TIME_LIMIT: Duration = Duration::from_secs(10);

fn require_reopenable(review: &Review, dimension: &Dimension) -> Result<()> {
    if review.can_reopen(dimension) {
        return Ok(());
    }
    let why = format!("cannot reopen {} ({})", dimension.name, dimension.outcome());
    let hint = "Only a dimension that ca-tui has finished can be, until the gate is passed.";
    Err(not_now(review, &why, hint))
}

pub fn plan(mut found: FoundReview, name: &str) -> Result<Plan<DimensionResumed>> {
    let review = &found.review;
    let shown = review.dimension(name)?.clone();
    require_reopenable(review, &shown)?;
    let unlimited = without_spent_budget(review, &shown)?;
    let estimate = shown.exchange_estimate();
    let preview = Preview::new(format!("Reopen {} of {}", shown.name, review.title))
        .step("Have its agents hear the notes and answers that they have not heard.")
        .warning(Hearing::OneMoreExchange { estimate }.to_string())
        .warning_if(
            unlimited.is_some(),
            "The budget is spent. Reopening lifts it for this dimension.",
        );
    Ok(preview.then(move |cx| {
        let _lock = found.lock(cx)?;
        let dimension = found.review.dimension(&shown.name)?;
        require_reopenable(&found.review, dimension)?;
        if dimension.progress.resumes != shown.progress.resumes {
            return Err(changed(&found.review));
        }
        start_and_journal(cx, &found, dimension, unlimited)
    }))
}

/// For when an answer to the dimension's question has just been recorded. Says what becomes of it, unless it has been heard.
pub fn after_answer(
    cx: &Context,
    mut found: FoundReview,
    name: &str,
    is_unheard: impl Fn() -> bool,
) -> Result<Option<String>> {
    let shown = found.review.hearing(found.review.dimension(name)?);
    let _lock = found.lock(cx)?;
    // A runner that has decided to end without the answer has logged that once this is free.
    drop(notes::lock(cx, &found.review.dimension(name)?.info.dir)?);
    found.look_again(cx)?;
    let dimension = found.review.dimension(name)?;
    let hearing = found.review.hearing(dimension);
    if !is_unheard() {
        Ok(None)
    } else if !hearing.reopens() {
        Ok(Some(hearing.to_string()))
    } else if shown.is_certain() {
        Ok(Some(
            start_and_journal(cx, &found, dimension, None)?.outcome,
        ))
    } else {
        // The confirmation said nothing of spending.
        Err(changed(&found.review))
    }
}

fn start_and_journal(
    cx: &Context,
    found: &FoundReview,
    dimension: &Dimension,
    unlimited: Option<RunSettings>,
) -> Result<Receipt<DimensionResumed>> {
    let workspace = &dimension.info.dir;
    let launch = Launch {
        decision: Decision::Steer {
            workspace: workspace.clone(),
        },
        slot: workspace.to_string_lossy().into_owned(),
        dimension: dimension.name.clone(),
        resumes: dimension.progress.resumes + 1,
    };
    journal::record(cx, found.intent("resume", &launch), |entry| {
        entry.set_data(&launch.decision);
        if let Some(settings) = &unlimited {
            settings.save(workspace)?;
        }
        let Some(pid) = start(cx, dimension)? else {
            let message = format!("{} has already been reopened", dimension.name);
            let hint = "Nothing more was started.";
            return Err(Error::new(Code::AlreadyDone, message, hint));
        };
        let outcome = format!("Reopened {} for one more exchange.", dimension.name);
        Ok(Receipt::new(outcome).with(DimensionResumed { pid }))
    })
}

/// For whoever holds the review's lock. Gives the new runner, or `None` if an interrupted attempt had started one.
pub fn start(cx: &Context, dimension: &Dimension) -> Result<Option<u32>> {
    let workspace = &dimension.info.dir;
    // An earlier release kept its notes only in the journal.
    for note in dimension.missed_notes() {
        notes::add(workspace, note.clone())?;
    }
    let is_reopened = || Progress::of_log(&dimension.log_path).resumes > dimension.progress.resumes;
    let mut slot = Ok(None);
    stop::wait_until(EXIT_TIME_LIMIT, || {
        slot = Slot::claim(cx, &workspace.to_string_lossy());
        !matches!(slot, Ok(None)) || is_reopened()
    });
    match slot? {
        Some(slot) => {
            // It ended before this could take effect, and the person has now asked for more.
            Hold::release(workspace)?;
            let (run, _) = LaunchCommand::own(workspace)?.start(cx, slot, Some(dimension))?;
            Ok(Some(run.pid))
        }
        None if is_reopened() => Ok(None),
        None => {
            let message = format!("the last runner of {} has not exited", dimension.name);
            Err(Error::new(Code::Busy, message, "Try again."))
        }
    }
}
