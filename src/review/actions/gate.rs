//! What follows finished dimensions: the cross-cutting pass, an ordered review's next dimension, or nothing.

use std::path::PathBuf;

use serde::Serialize;

use super::command::LaunchCommand;
use super::found::FoundReview;
use super::start;
use super::wording::{changed, line_for_launcher, not_now};
use crate::core::{Context, Plan, Preview, Receipt};
use crate::error::{Code, Error, Result};
use crate::process::{self, ProcessId};
use crate::review::ReviewAction;
use crate::review::history::Decision;
use crate::review::history::Launch;
use crate::review::script::processes;
use crate::review::workspace_info::CROSSCUTTING;
use crate::review::{Estimate, Review, Stage};
use crate::state::journal;
use crate::state::launch::{DetachedProcess, Slot};
use crate::text::phrase;

/// Describes the agent that our own runner would use, or says why there is none.
pub type FindAgent<'a> = &'a dyn Fn() -> Result<String>;

#[derive(Serialize)]
pub struct RunStarted {
    pid: u32,
    workspace: Option<PathBuf>,
}

fn already(review: &Review, what: &str) -> Error {
    let message = format!("{what} of {} has already been started", review.title);
    let hint = "Nothing more was started.";
    Error::new(Code::AlreadyDone, message, hint)
}

fn require_gate(review: &Review) -> Result<()> {
    if review.allows(ReviewAction::DecideGate) {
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
    } else if review.allows(ReviewAction::DecideNextDimension) {
        Ok(())
    } else {
        Err(not_now(
            review,
            &format!("is {}, not between dimensions", review.stage.words()),
            "Nothing was done.",
        ))
    }
}

pub fn run_pass(
    cx: &Context,
    found: FoundReview,
    agent: FindAgent<'_>,
) -> Result<Plan<RunStarted>> {
    let review = &found.review.clone();
    require_gate(review)?;
    let preview =
        Preview::new(format!("Run cross-cutting on {}", review.title)).warnings([format!(
            "This spends money. Estimate: {}.",
            Estimate::words(review.estimate.as_ref())
        )]);
    if !review.is_native() && LaunchCommand::script_is_known(cx, review) {
        return launch_script(cx, found, CROSSCUTTING, preview);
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
    let preview = preview
        .step_if(
            !review.is_native(),
            "The review script cannot be found, so ca-tui will run the pass itself.",
        )
        .step(format!(
            "Start a detached process that calls {agent} at most {} times.",
            start::most_calls(degree, 1)
        ))
        .step("It edits a copy of the spec, which you can apply afterwards.");
    Ok(launch(found, CROSSCUTTING, preview, start::start_pass))
}

pub fn continue_ordered(cx: &Context, found: FoundReview) -> Result<Plan<RunStarted>> {
    let review = &found.review.clone();
    require_pause(review)?;
    let mode = review.next_dimension().unwrap_or(CROSSCUTTING);
    let preview = Preview::new(format!("Continue {} with {mode}", review.title))
        .warnings(["This spends money."]);
    launch_script(cx, found, mode, preview)
}

fn launch_script(
    cx: &Context,
    found: FoundReview,
    mode: &'static str,
    preview: Preview,
) -> Result<Plan<RunStarted>> {
    let command = LaunchCommand::fresh(cx, &found.review, mode)?;
    let preview = command.describe(cx, preview);
    Ok(launch(found, mode, preview, |_, _| Ok(command)))
}

fn launch(
    mut found: FoundReview,
    mode: &'static str,
    preview: Preview,
    prepare: impl FnOnce(&Context, &Review) -> Result<LaunchCommand> + Send + 'static,
) -> Plan<RunStarted> {
    let shown = found.review.clone();
    let preview = preview
        .step(format!("It gets the findings of {}.", survivors(&shown)))
        .warnings(missed_notes(&shown));
    preview.then(move |cx| {
        let _lock = found.lock(cx)?;
        let review = &found.review;
        require_pause(review)?;
        if survivors(review) != survivors(&shown)
            || review.next_dimension() != shown.next_dimension()
        {
            return Err(changed(review));
        }
        let slot = claim(cx, &found, mode)?;
        let action = if mode == CROSSCUTTING {
            "gate --run"
        } else {
            "next --continue"
        };
        let launch = Launch {
            decision: decision(review, mode, None),
            slot: slot_name(review, mode),
            dimension: mode.into(),
            resumes: 0,
        };
        journal::record(cx, found.intent(action, &launch), |entry| {
            entry.set_data(&launch.decision);
            let (run, workspace) = prepare(cx, review)?.start(cx, slot, None)?;
            entry.set_data(decision(review, mode, run.id));
            Ok(started(review, mode, &run, workspace))
        })
    })
}

fn decision(review: &Review, mode: &str, process: Option<ProcessId>) -> Decision {
    let workspace = review.anchor.clone();
    if mode == CROSSCUTTING {
        Decision::RunPass { workspace, process }
    } else {
        Decision::Steer { workspace }
    }
}

fn survivors(review: &Review) -> String {
    phrase::list(review.survivors().map(|survivor| &survivor.name))
}

fn missed_notes(review: &Review) -> Vec<String> {
    let missed = review.missed_notes();
    missed.iter().map(ToString::to_string).collect()
}

fn started(
    review: &Review,
    mode: &str,
    run: &DetachedProcess,
    workspace: Option<PathBuf>,
) -> Receipt<RunStarted> {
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
        .with(RunStarted {
            pid: run.pid,
            workspace,
        })
}

fn slot_name(review: &Review, mode: &str) -> String {
    format!("{} {mode}", review.anchor.display())
}

/// A run that has only just been started, by us or by the launching agent, has no workspace to show for it yet.
fn claim(cx: &Context, found: &FoundReview, mode: &str) -> Result<Slot> {
    let review = &found.review;
    let label = format!("{}-{mode}", review.title);
    let table = process::table();
    let known = found.index().infos();
    let is_starting = review
        .primaries()
        .take(1)
        .any(|d| processes::starting(&table, &label, &d.info, &known, &cx.zone).is_some());
    let slot = Slot::claim(cx, &slot_name(review, mode))?;
    slot.filter(|_| !is_starting)
        .ok_or_else(|| already(review, &format!("the {mode} run")))
}

pub fn finish(mut found: FoundReview) -> Result<Plan> {
    let review = &found.review.clone();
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
        .step("Record the review as finished. Nothing more is started or spent.")
        .warnings(missed_notes(review));
    Ok(preview.then(move |cx| {
        let _lock = found.lock(cx)?;
        let review = &found.review;
        require_pause(review)?;
        claim(cx, &found, review.next_dimension().unwrap_or(CROSSCUTTING))?;
        let intent = found.intent(
            action,
            Decision::Finish {
                workspace: review.anchor.clone(),
            },
        );
        let news = format!(
            "I {}. The review is finished; start nothing more for it.",
            outcome.to_lowercase()
        );
        let receipt = Receipt::new(format!("{outcome}; the review is finished."));
        journal::record(cx, intent, |_| {
            Ok(receipt.paste(line_for_launcher(review, &news)))
        })
    }))
}
