//! Helping one dimension along: resuming it, or answering its soft timeout.

use serde::Serialize;

use super::command::LaunchCommand;
use super::found::FoundReview;
use super::wording::{line_for_launcher, not_now};
use crate::core::{Context, Plan, Preview, Receipt};
use crate::error::{Code, Error, Result};
use crate::file;
use crate::process;
use crate::review::ReviewAction;
use crate::review::history::Decision;
use crate::review::history::Launch;
use crate::review::native::{Hold, RunSettings};
use crate::review::script::processes::{self, Search};
use crate::review::{Dimension, Review};
use crate::state::journal;
use crate::state::launch::Slot;

#[derive(Serialize)]
pub struct DimensionResumed {
    pub pid: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TimeoutAnswer {
    Extend,
    Kill,
}

fn require_resumable(review: &Review, dimension: &Dimension) -> Result<()> {
    let name = &dimension.name;
    let (why, hint) = if review.allows(ReviewAction::Resume(name)) {
        if dimension.info.dir.join("context.md").exists() {
            return Ok(());
        }
        (
            format!("has no context.md for {name}, and a resume needs one"),
            "Review again instead.",
        )
    } else if dimension.is_live() {
        (
            format!("is still running {name}"),
            "There is nothing to resume.",
        )
    } else {
        (
            format!("has finished {name}"),
            "Resuming it would only spend another call.",
        )
    };
    Err(not_now(review, &why, hint))
}

pub fn resume(cx: &Context, mut found: FoundReview, name: &str) -> Result<Plan<DimensionResumed>> {
    let review = &found.review;
    let dimension = review.dimension(name)?;
    require_resumable(review, dimension)?;
    let command = LaunchCommand::resume(cx, review, dimension)?;
    let forgets = !dimension.round_one_finished()
        && dimension.counts().total > 0
        && !dimension.info.is_native;
    let unlimited = without_spent_budget(review, dimension)?;
    let preview = Preview::new(format!("Resume {} of {}", dimension.name, review.title))
        .step_if(Hold::of(&dimension.info.dir).is_some(), "It is on hold, so it will wait to be released.")
        .warning("This spends money.")
        .warning_if(forgets, "Resumed in round 1, the script forgets that round's findings. ca-tui will still show them.")
        .warning_if(unlimited.is_some(), "It is out of budget. Resuming lifts the budget for this dimension.");
    let name = dimension.name.clone();
    Ok(command.describe(cx, preview).then(move |cx| {
        let _lock = found.lock(cx)?;
        let dimension = found.review.dimension(&name)?;
        require_resumable(&found.review, dimension)?;
        let workspace = &dimension.info.dir;
        let launch = Launch {
            decision: Decision::Steer { workspace: workspace.clone() },
            slot: workspace.to_string_lossy().into_owned(),
            dimension: name,
            resumes: dimension.progress.resumes + u32::from(dimension.has_log),
        };
        let slot = claim(cx, &launch.slot, dimension)?;
        journal::record(cx, found.intent("resume", &launch), |entry| {
            entry.set_data(&launch.decision);
            if let Some(settings) = &unlimited {
                settings.save(workspace)?;
            }
            let (run, logged_in) = command.start(cx, slot, Some(dimension))?;
            let receipt = resumed(&found.review, &dimension.name, run.pid, logged_in.is_some());
            Ok(match unlimited {
                Some(_) => receipt.bad_news("Its budget was spent, so it now runs with none. Refusing it stops the spending."),
                None => receipt,
            })
        })
    }))
}

/// The settings to resume with, if the budget would stop the dimension again at once.
pub fn without_spent_budget(review: &Review, dimension: &Dimension) -> Result<Option<RunSettings>> {
    if !dimension.info.is_native {
        return Ok(None);
    }
    let settings = RunSettings::load(&dimension.info.dir)?;
    let spent = review.cost().unwrap_or(0.0);
    let is_spent = settings
        .budget
        .is_some_and(|budget| dimension.is_out_of_budget() || spent >= budget);
    Ok(is_spent.then_some(RunSettings {
        budget: None,
        ..settings
    }))
}

/// The script has no lock of its own, and one that is just resuming has not logged that yet.
fn claim(cx: &Context, slot_name: &str, dimension: &Dimension) -> Result<Slot> {
    let is_free =
        processes::search(&process::table(), &dimension.info, &[], &cx.zone) == Search::Absent;
    Slot::claim(cx, slot_name)?
        .filter(|_| is_free)
        .ok_or_else(|| {
            let message = format!("a process is already working on {}", dimension.name);
            Error::new(Code::AlreadyDone, message, "Nothing more was started.")
        })
}

fn resumed(review: &Review, name: &str, pid: u32, has_said_so: bool) -> Receipt<DimensionResumed> {
    let outcome = if has_said_so {
        format!("Resumed {name} as process {pid}.")
    } else {
        format!("Started process {pid} for {name}, but it has not logged a resume yet.")
    };
    let news = format!("I resumed {name}. Do not resume it again.");
    Receipt::new(outcome)
        .paste(line_for_launcher(review, &news))
        .with(DimensionResumed { pid })
}

fn require_timeout(review: &Review, dimension: &Dimension) -> Result<()> {
    let why = format!("has no unanswered soft timeout in {}", dimension.name);
    if review.allows(ReviewAction::AnswerTimeout(&dimension.name)) {
        Ok(())
    } else {
        Err(not_now(review, &why, "The call may have ended by itself."))
    }
}

pub fn answer_timeout(
    cx: &Context,
    mut found: FoundReview,
    name: &str,
    answer: TimeoutAnswer,
) -> Result<Plan> {
    let review = &found.review.clone();
    let dimension = review.dimension(name)?;
    require_timeout(review, dimension)?;
    let (word, effect) = if answer == TimeoutAnswer::Extend {
        ("extend", "The call gets its full time again.")
    } else {
        (
            "kill",
            "That ends the agent, not the review: its output is used if it has any, \
         or else the call starts again.",
        )
    };

    let name = dimension.name.clone();
    let path = dimension.info.timeout_file();
    let preview = Preview::new(format!("Ask {name} to {word} its slow call"))
        .step(format!("Write \"{word}\" to {}.", cx.abbreviate(&path)))
        .step(effect);
    Ok(preview.then(move |cx| {
        let _lock = found.lock(cx)?;
        let dimension = found.review.dimension(&name)?;
        require_timeout(&found.review, dimension)?;
        let intent = found.intent(
            &format!("timeout --{word}"),
            Decision::Steer {
                workspace: dimension.info.dir.clone(),
            },
        );
        let news = format!("I answered the soft timeout of {name} with \"{word}\".");
        let receipt = Receipt::new(format!(
            "Asked {name} to {word} the call. It reads that within 30 seconds."
        ));
        journal::record(cx, intent, |_| {
            file::replace(&dimension.info.dir, &path, word.as_bytes())?;
            Ok(receipt.paste(line_for_launcher(&found.review, &news)))
        })
    }))
}
