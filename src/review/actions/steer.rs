//! Helping one dimension along: resuming it, or answering its soft timeout.

use std::sync::Arc;

use super::command::LaunchCommand;
use super::recovery::Launch;
use super::{LockedReview, line_for_launcher, not_now};
use crate::core::{Context, Plan, Preview, Receipt};
use crate::error::{Code, Error, Result};
use crate::file;
use crate::process;
use crate::review::history::Decision;
use crate::review::native::RunSettings;
use crate::review::script::processes::{self, Search};
use crate::review::{Dimension, DimensionState, Review};
use crate::state::launch::Slot;

fn require_resumable(review: &Review, dimension: &Dimension) -> Result<()> {
    let name = &dimension.name;
    match dimension.state {
        DimensionState::Running => Err(not_now(
            review,
            &format!("is still running {name}"),
            "There is nothing to resume.",
        )),
        DimensionState::Done => Err(not_now(
            review,
            &format!("has finished {name}"),
            "Resuming it would only spend another call.",
        )),
        _ if !dimension.info.dir.join("context.md").exists() => Err(not_now(
            review,
            &format!("has no context.md for {name}, and a resume needs one"),
            "Review again instead.",
        )),
        _ => Ok(()),
    }
}

pub fn resume(cx: &Context, review: &Arc<Review>, name: &str) -> Result<Plan> {
    let dimension = review.dimension(name)?;
    require_resumable(review, dimension)?;
    let command = LaunchCommand::resume(cx, review, dimension)?;
    let forgets = !dimension.round_one_finished()
        && dimension.counts().total > 0
        && !dimension.info.is_native;
    let preview = Preview::new(format!("Resume {} of {}", dimension.name, review.title))
        .warnings(["This spends money."])
        .warnings(forgets.then_some(
            "Resumed in round 1, the script forgets that round's findings. ca-tui will still show them.",
        ));
    let run = dimension
        .info
        .is_native
        .then(|| RunSettings::load(&dimension.info.dir))
        .transpose()?;
    let spent = run.filter(|run| {
        run.budget
            .is_some_and(|budget| dimension.is_out_of_budget() || run.spent() >= budget)
    });
    let preview = command.describe(cx, preview).warnings(
        spent
            .as_ref()
            .map(|_| "It is out of budget. Resuming lifts the budget for this dimension."),
    );
    let planned = review.clone();
    let name = dimension.name.clone();
    Ok(preview.then(move |cx| {
        let locked = LockedReview::look_again(cx, &planned)?;
        let dimension = locked.review.dimension(&name)?;
        require_resumable(&locked.review, dimension)?;
        let slot_name = dimension.info.dir.to_string_lossy().into_owned();
        let slot = claim(cx, &slot_name, dimension)?;
        let intent = Launch {
            decision: Decision::Steer {
                workspace: dimension.info.dir.clone(),
            },
            slot: slot_name,
            dimension: name,
            resumes: dimension.progress.resumes + u32::from(dimension.has_log),
        };
        let entry = locked.begin(cx, "resume", &intent)?;
        let start = || {
            if let Some(run) = spent {
                RunSettings {
                    budget: None,
                    ..run
                }
                .save(&dimension.info.dir)?;
            }
            let (run, workspace) = command.start(cx, slot, Some(dimension))?;
            Ok(resumed(
                &locked.review,
                &dimension.name,
                run.pid,
                workspace.is_some(),
            ))
        };
        entry.with_data(intent.decision).finish(cx, start())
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

fn resumed(review: &Review, name: &str, pid: u32, has_said_so: bool) -> Receipt {
    let outcome = if has_said_so {
        format!("Resumed {name} as process {pid}.")
    } else {
        format!("Started process {pid} for {name}, but it has not logged a resume yet.")
    };
    let news = format!("I resumed {name}. Do not resume it again.");
    Receipt::new(outcome)
        .paste(line_for_launcher(review, &news))
        .fact("pid", pid)
}

fn require_timeout(review: &Review, dimension: &Dimension) -> Result<()> {
    let why = format!("has no unanswered soft timeout in {}", dimension.name);
    if dimension.soft_timeout {
        Ok(())
    } else {
        Err(not_now(review, &why, "The call may have ended by itself."))
    }
}

pub fn answer_timeout(
    cx: &Context,
    review: &Arc<Review>,
    name: &str,
    extend: bool,
) -> Result<Plan> {
    let dimension = review.dimension(name)?;
    require_timeout(review, dimension)?;
    let (word, effect) = if extend {
        ("extend", "The call gets its full time again.")
    } else {
        (
            "kill",
            "That ends the agent, not the review: its output is used if it has any, \
         or else the call starts again.",
        )
    };

    let planned = review.clone();
    let name = dimension.name.clone();
    let path = dimension.info.timeout_file();
    let preview = Preview::new(format!("Ask {name} to {word} its slow call"))
        .step(format!("Write \"{word}\" to {}.", cx.abbreviate(&path)))
        .step(effect);
    Ok(preview.then(move |cx| {
        let locked = LockedReview::look_again(cx, &planned)?;
        let dimension = locked.review.dimension(&name)?;
        require_timeout(&locked.review, dimension)?;
        let entry = locked.begin(
            cx,
            &format!("timeout --{word}"),
            &Decision::Steer {
                workspace: dimension.info.dir.clone(),
            },
        )?;
        let news = format!("I answered the soft timeout of {name} with \"{word}\".");
        let receipt = Receipt::new(format!(
            "Asked {name} to {word} the call. It reads that within 30 seconds."
        ));
        entry.finish(
            cx,
            file::replace(&dimension.info.dir, &path, word.as_bytes())
                .map(|()| receipt.paste(line_for_launcher(&locked.review, &news))),
        )
    }))
}
