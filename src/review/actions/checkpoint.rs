//! Accepting round 1, and refusing dimensions by stopping them.

use std::sync::Arc;

use super::{LockedReview, changed, line_for_launcher, not_now};
use crate::core::{Context, Plan, Preview, Receipt};
use crate::error::{Code, Error, Result};
use crate::process::stop;
use crate::review::history::{Decision, Refusal};
use crate::review::{Dimension, DimensionState, Review, Stage};
use crate::text::phrase;

pub fn require_open(review: &Review) -> Result<()> {
    if review.stage == Stage::RoundOneCheckpoint {
        Ok(())
    } else if review.recalls(|history| history.checkpoint_decided) {
        let message = format!(
            "the round-1 checkpoint of {} has already been decided",
            review.title
        );
        Err(Error::new(
            Code::AlreadyDone,
            message,
            "`ca-tui journal` shows how.",
        ))
    } else {
        let why = format!("is {}, not at the round-1 checkpoint", review.stage.words());
        let hint = match review.stage {
            Stage::Running if review.has_checkpoint() => {
                "It opens once every dimension has finished round 1 or ended."
            }
            _ => "`ca-tui review show` says what it waits for, if anything.",
        };
        Err(not_now(review, &why, hint))
    }
}

pub fn accept(review: &Arc<Review>) -> Result<Plan> {
    require_open(review)?;
    let running = phrase::list(review.live().map(|dimension| &dimension.name));
    let preview = Preview::new(format!("Accept round 1 of {}", review.title))
        .step(format!("Let {running} run on, and go on spending."))
        .step("Record the decision. No process is signalled and no workspace changes.");
    let planned = review.clone();
    Ok(preview.then(move |cx| {
        let locked = LockedReview::look_again(cx, &planned)?;
        let review = &locked.review;
        require_open(review)?;
        let entry = locked.begin(cx, "accept", &Decision::Accept { workspace: review.anchor.clone() })?;
        let news =
            "I accepted round 1 of every dimension. Let them run, and do not ask me about that checkpoint.";
        let receipt = Receipt::new(format!("Accepted round 1; {running} will run on."));
        entry.finish(cx, Ok(receipt.paste(line_for_launcher(review, news))))
    }))
}

/// What refusing would do to one dimension.
pub fn refusal_step(dimension: &Dimension) -> String {
    let name = &dimension.name;
    if let Some(agent) = dimension.orphan {
        return format!(
            "Stop the agent (process {}) that {name}'s runner left behind.",
            agent.pid
        );
    }
    match dimension.process {
        Some(process) => format!(
            "Stop {name} (process {}) and the agent it started.",
            process.pid
        ),
        None if dimension.is_live() => {
            format!("Leave {name} running: {}.", why_uncertain(dimension))
        }
        None => format!("Leave {name} out of cross-cutting; it has already ended."),
    }
}

pub fn refusal_warnings(review: &Review) -> Vec<String> {
    let edits = if review.is_native() {
        "A refused dimension's changes to its own copy of the spec are discarded."
    } else {
        "Spec edits that are already committed remain. Refusing undoes nothing."
    };
    vec![edits.into()]
}

fn why_uncertain(dimension: &Dimension) -> String {
    let why = dimension
        .doubt
        .as_deref()
        .unwrap_or("no review.py of yours is tied to its workspace; it may be in a container");
    format!("its process cannot be identified for certain ({why})")
}

fn uncertain(dimensions: &[&Dimension], done: &str) -> Error {
    let each: Vec<_> = dimensions
        .iter()
        .map(|d| format!("{} was not signalled: {}", d.name, why_uncertain(d)))
        .collect();
    Error::new(
        Code::UncertainProcess,
        format!("{done}{}", each.join("; ")),
        "Stop it where it was launched.",
    )
}

fn is_unidentified(dimension: &&Dimension) -> bool {
    dimension.is_live() && dimension.process.is_none()
}

fn choose<'a>(review: &'a Review, names: &[String]) -> Result<Vec<&'a Dimension>> {
    let named = names
        .iter()
        .map(|name| review.dimension(name).map(|d| &d.name))
        .collect::<Result<Vec<_>>>()?;
    let can_be_refused = |d: &Dimension| {
        d.is_live()
            || d.orphan.is_some()
            || (review.stage == Stage::RoundOneCheckpoint && d.state == DimensionState::Done)
    };
    let is_named = |d: &Dimension| names.is_empty() || named.contains(&&d.name);
    let chosen: Vec<_> = review
        .dimensions
        .iter()
        .filter(|d| is_named(d) && can_be_refused(d))
        .collect();
    if chosen.is_empty() {
        return Err(not_now(
            review,
            &format!("has nothing there to stop ({})", review.summary()),
            "Nothing was signalled.",
        ));
    }
    if chosen.iter().all(is_unidentified) {
        Err(uncertain(&chosen, ""))
    } else {
        Ok(chosen)
    }
}

pub fn refuse(review: &Arc<Review>, names: &[String]) -> Result<Plan> {
    let chosen = choose(review, names)?;
    let names: Vec<String> = chosen
        .iter()
        .map(|dimension| dimension.name.clone())
        .collect();
    let others = phrase::list(
        review
            .live()
            .map(|dimension| &dimension.name)
            .filter(|name| !names.contains(name)),
    );
    let preview = Preview::new(format!(
        "Refuse {} of {}",
        phrase::list(&names),
        review.title
    ))
    .steps(chosen.iter().map(|dimension| refusal_step(dimension)))
    .steps((!others.is_empty()).then(|| format!("Let {others} run on.")))
    .warnings(refusal_warnings(review));
    let planned = review.clone();
    Ok(preview.then(move |cx| apply_refusal(cx, &planned, &names)))
}

fn apply_refusal(cx: &Context, planned: &Review, names: &[String]) -> Result<Receipt> {
    let locked = LockedReview::look_again(cx, planned)?;
    let review = &locked.review;
    let ends_checkpoint = planned.stage == Stage::RoundOneCheckpoint;
    if ends_checkpoint {
        require_open(review)?;
    }
    let (unidentified, chosen): (Vec<_>, Vec<_>) = choose(review, names)?
        .into_iter()
        .partition(is_unidentified);
    let was_shown = |d: &&Dimension| {
        // An orphan is the agent of the runner that was shown.
        d.process.is_none()
            || planned
                .dimension(&d.name)
                .is_ok_and(|shown| shown.process == d.process)
    };
    if !chosen.iter().all(was_shown) {
        return Err(changed(review));
    }
    let decision = |dimensions: &[&Dimension]| {
        let refusal = |d: &&Dimension| Refusal {
            workspace: d.info.dir.clone(),
            resumes: d.progress.resumes,
            process: d.stoppable(),
        };
        Decision::Refuse {
            ends_checkpoint,
            refusals: dimensions.iter().map(refusal).collect(),
        }
    };
    let entry = locked.begin(cx, "refuse", &decision(&chosen))?;

    let results = stop::stop_trees(chosen.iter().map(|dimension| dimension.stoppable()));
    let mut refused = Vec::new();
    let mut processes = 0;
    let mut failure = None;
    for (&dimension, result) in chosen.iter().zip(results) {
        match result {
            Ok(family) => {
                refused.push(dimension);
                processes += family.len();
            }
            Err(error) => failure = failure.or(Some(error)),
        }
    }

    let receipt = refusal_receipt(review, &refused, processes);
    let result = match failure {
        Some(error) => Err(error),
        None if unidentified.is_empty() => Ok(receipt),
        None => Err(uncertain(
            &unidentified,
            &format!("{} But ", receipt.outcome),
        )),
    };
    entry.with_data(decision(&refused)).finish(cx, result)
}

fn refusal_receipt(review: &Review, refused: &[&Dimension], processes: usize) -> Receipt {
    let names: Vec<_> = refused.iter().map(|dimension| &dimension.name).collect();
    let listed = phrase::list(&names);
    let outcome = match processes {
        0 => format!("Refused {listed}, which had already ended."),
        1 => format!("Stopped {listed}: its process is gone."),
        2 => format!("Stopped {listed}: both processes are gone."),
        _ => format!("Stopped {listed}: all {processes} processes are gone."),
    };
    let news = format!(
        "I refused {listed}, which it has stopped. Do not resume that, wait for it \
         or give it to cross-cutting, and do not ask me about the round-1 checkpoint."
    );
    Receipt::new(outcome)
        .notes(refusal_warnings(review))
        .paste(line_for_launcher(review, &news))
        .fact("refused", names)
}
