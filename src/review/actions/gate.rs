//! What follows finished dimensions: the cross-cutting pass, an ordered review's next dimension, or nothing.

use std::path::PathBuf;
use std::sync::Arc;

use super::command::LaunchCommand;
use super::recovery::Launch;
use super::{FindAgent, LockedReview, changed, line_for_launcher, not_now, start};
use crate::core::{Context, Plan, Preview, Receipt};
use crate::error::{Code, Error, Result};
use crate::process;
use crate::review::history::Decision;
use crate::review::script::processes;
use crate::review::workspace_info::CROSSCUTTING;
use crate::review::{Estimate, Review, Stage};
use crate::state::launch::{DetachedProcess, Slot};
use crate::text::phrase;

fn already(review: &Review, what: &str) -> Error {
    let message = format!("{what} of {} has already been started", review.title);
    let hint = "Nothing more was started.";
    Error::new(Code::AlreadyDone, message, hint)
}

fn require_gate(review: &Review) -> Result<()> {
    if review.can_run_pass() {
        Ok(())
    } else if review.passes().next().is_some() || review.recalls(|history| history.pass_started) {
        Err(already(review, "the cross-cutting pass"))
    } else if review.recalls(|history| history.finished) {
        let message = format!("the gate of {} was already closed", review.title);
        let hint = "`ca-tui journal` shows when.";
        Err(Error::new(Code::AlreadyDone, message, hint))
    } else if review.stage == Stage::Finished {
        Err(not_now(
            review,
            "has fewer than two finished dimensions, so it has no gate",
            "Resume one, or review again.",
        ))
    } else {
        let why = format!("is {}, not at the gate", review.stage.words());
        Err(not_now(
            review,
            &why,
            "The gate opens when every surviving dimension is done.",
        ))
    }
}

fn require_pause(review: &Review) -> Result<()> {
    if review.next_dimension().is_none() {
        require_gate(review)
    } else if review.stage == Stage::BetweenDimensions || review.never_decided {
        Ok(())
    } else {
        Err(not_now(
            review,
            &format!("is {}, not between dimensions", review.stage.words()),
            "Nothing was done.",
        ))
    }
}

pub fn run_pass(cx: &Context, review: &Arc<Review>, agent: FindAgent<'_>) -> Result<Plan> {
    require_gate(review)?;
    let preview =
        Preview::new(format!("Run cross-cutting on {}", review.title)).warnings([format!(
            "This spends money. Estimate: {}.",
            Estimate::words(review.estimate.as_ref())
        )]);
    if !review.is_native() && LaunchCommand::script_is_known(cx, review) {
        return launch_script(cx, review, CROSSCUTTING, preview);
    }
    let agent = agent().map_err(|error| {
        if review.is_native() {
            error
        } else {
            Error::new(
                Code::NotFound,
                format!(
                    "the review script is not at its usual path, and {}",
                    error.message
                ),
                "Set `review.command`, or [agent], in the config.",
            )
        }
    })?;

    let degree = start::pass_workspace(cx, review)?.degree;
    let preview =
        preview
            .steps((!review.is_native()).then_some(
                "The review script cannot be found, so ca-tui will run the pass itself.",
            ))
            .step(format!(
                "Start a detached process that calls {agent} at most {} times.",
                start::most_calls(degree, 1)
            ))
            .step("It edits a copy of the spec, which you can apply afterwards.");
    Ok(launch(review, CROSSCUTTING, preview, start::start_pass))
}

pub fn continue_ordered(cx: &Context, review: &Arc<Review>) -> Result<Plan> {
    require_pause(review)?;
    let mode = review.next_dimension().unwrap_or(CROSSCUTTING);
    let preview = Preview::new(format!("Continue {} with {mode}", review.title))
        .warnings(["This spends money."]);
    launch_script(cx, review, mode, preview)
}

fn launch_script(
    cx: &Context,
    review: &Arc<Review>,
    mode: &'static str,
    preview: Preview,
) -> Result<Plan> {
    let command = LaunchCommand::fresh(cx, review, mode)?;
    Ok(launch(
        review,
        mode,
        command.describe(cx, preview),
        |_, _| Ok(command),
    ))
}

fn launch(
    review: &Arc<Review>,
    mode: &'static str,
    preview: Preview,
    prepare: impl FnOnce(&Context, &Review) -> Result<LaunchCommand> + Send + 'static,
) -> Plan {
    let planned = review.clone();
    preview
        .step(format!("It gets the findings of {}.", survivors(review)))
        .then(move |cx| {
            let locked = LockedReview::look_again(cx, &planned)?;
            let review = &locked.review;
            require_pause(review)?;
            if survivors(review) != survivors(&planned)
                || review.next_dimension() != planned.next_dimension()
            {
                return Err(changed(review));
            }
            let slot = claim(cx, &locked, mode)?;
            let decision = |process| match (mode, review.anchor.clone()) {
                (CROSSCUTTING, workspace) => Decision::RunPass { workspace, process },
                (_, workspace) => Decision::Steer { workspace },
            };
            let action = if mode == CROSSCUTTING {
                "gate --run"
            } else {
                "next --continue"
            };
            let intent = Launch {
                decision: decision(None),
                slot: slot_name(review, mode),
                dimension: mode.into(),
                resumes: 0,
            };
            let entry = locked.begin(cx, action, &intent)?;
            match prepare(cx, review).and_then(|command| command.start(cx, slot, None)) {
                Ok((run, workspace)) => entry
                    .with_data(decision(run.id))
                    .finish(cx, Ok(started(review, mode, &run, workspace))),
                Err(error) => entry.with_data(decision(None)).finish(cx, Err(error)),
            }
        })
}

fn survivors(review: &Review) -> String {
    phrase::list(review.survivors().map(|survivor| &survivor.name))
}

fn started(
    review: &Review,
    mode: &str,
    run: &DetachedProcess,
    workspace: Option<PathBuf>,
) -> Receipt {
    let place = match &workspace {
        Some(workspace) => format!("in {}", workspace.display()),
        None => format!(
            "but it has named no workspace yet; its output is in {}",
            run.output.display()
        ),
    };
    Receipt::new(format!("Started {mode} as process {}, {place}.", run.pid))
        .paste(line_for_launcher(
            review,
            &format!("I started {mode} myself, {place}. Do not start another."),
        ))
        .fact("pid", run.pid)
        .fact("workspace", workspace)
}

fn slot_name(review: &Review, mode: &str) -> String {
    format!("{} {mode}", review.anchor.display())
}

/// A run that has only just been started, by us or by the launching agent, has no workspace to show for it yet.
fn claim(cx: &Context, locked: &LockedReview, mode: &str) -> Result<Slot> {
    let review = &locked.review;
    let label = format!("{}-{mode}", review.title);
    let table = process::table();
    let known = locked.index.infos();
    let is_starting = review
        .primaries()
        .take(1)
        .any(|d| processes::starting(&table, &label, &d.info, &known, &cx.zone).is_some());
    let slot = Slot::claim(cx, &slot_name(review, mode))?;
    slot.filter(|_| !is_starting)
        .ok_or_else(|| already(review, &format!("the {mode} run")))
}

pub fn finish(review: &Arc<Review>) -> Result<Plan> {
    require_pause(review)?;
    let (action, title, outcome) = match review.next_dimension() {
        Some(next) => (
            "next --stop",
            format!("Stop {} before {next}", review.title),
            format!("Stopped before {next}"),
        ),
        None => (
            "gate --skip",
            format!("Skip cross-cutting on {}", review.title),
            "Skipped cross-cutting".into(),
        ),
    };
    let preview = Preview::new(title)
        .step("Record the review as finished. Nothing more is started or spent.");
    let planned = review.clone();
    Ok(preview.then(move |cx| {
        let locked = LockedReview::look_again(cx, &planned)?;
        let review = &locked.review;
        require_pause(review)?;
        claim(cx, &locked, review.next_dimension().unwrap_or(CROSSCUTTING))?;
        let entry = locked.begin(
            cx,
            action,
            &Decision::Finish {
                workspace: review.anchor.clone(),
            },
        )?;
        let news = format!(
            "I {}. The review is finished; start nothing more for it.",
            outcome.to_lowercase()
        );
        let receipt = Receipt::new(format!("{outcome}; the review is finished."));
        entry.finish(cx, Ok(receipt.paste(line_for_launcher(review, &news))))
    }))
}
