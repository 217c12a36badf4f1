//! Accepting round 1, and refusing dimensions by stopping them.

use serde::Serialize;

use super::found::FoundReview;
use super::wording::{changed, line_for_launcher, not_now};
use crate::core::{Context, Plan, Preview, Receipt};
use crate::error::{Code, Error, Result};
use crate::process::{ProcessId, stop};
use crate::review::ReviewAction;
use crate::review::history::{Decision, Refusal};
use crate::review::native::Hold;
use crate::review::{Dimension, DimensionState, Review, Stage};
use crate::state::journal;
use crate::state::journal::JournalEntry;
use crate::text::{self, phrase};

/// Of one dimension, in a confirmation that has to fit on a screen.
const MAX_LISTED_FINDINGS: usize = 5;
const RELEASES: &str = "Release the hold, since this decides the checkpoint.";

pub fn require_open(review: &Review) -> Result<()> {
    if review.allows(ReviewAction::DecideCheckpoint) {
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
            Stage::Running if review.is_held() => {
                "It is held. `ca-tui review hold REVIEW --release` lets it get there."
            }
            Stage::Running if review.has_checkpoint() => {
                "It opens once every dimension has finished round 1 or ended."
            }
            _ => "`ca-tui review show` says what it waits for, if anything.",
        };
        Err(not_now(review, &why, hint))
    }
}

pub fn accept(mut found: FoundReview) -> Result<Plan> {
    let review = &found.review.clone();
    require_open(review)?;
    let running = phrase::list(review.live().map(|dimension| &dimension.name));
    let record = if review.is_held() {
        "Record the decision. No process is signalled."
    } else {
        "Record the decision. No process is signalled and no workspace changes."
    };
    let preview = Preview::new(format!("Accept round 1 of {}", review.title))
        .step_if(review.is_held(), RELEASES)
        .step(format!("Let {running} run on, and go on spending."))
        .step(record);
    Ok(preview.then(move |cx| {
        let _lock = found.lock(cx)?;
        let review = &found.review;
        require_open(review)?;
        let intent = found.intent("accept", Decision::Accept { workspace: review.anchor.clone() });
        let news =
            "I accepted round 1 of every dimension. Let them run, and do not ask me about that checkpoint.";
        let receipt = Receipt::new(format!("Accepted round 1; {running} will run on."));
        journal::record(cx, intent, |_| {
            Hold::release_all(review)?;
            Ok(receipt.paste(line_for_launcher(review, news)))
        })
    }))
}

/// What refusing would do to one dimension, and what would be given up with it.
pub fn refusal_step(dimension: &Dimension) -> String {
    let name = &dimension.name;
    let act = if dimension.orphan.is_some() {
        format!("Stop the agent that {name}'s runner left behind.")
    } else if dimension.is_held() {
        format!("Stop {name}.")
    } else if dimension.process.is_some() {
        format!("Stop {name} and its agent.")
    } else if dimension.is_live() {
        return format!("Leave {name} running: {}.", why_uncertain(dimension));
    } else {
        format!("Leave {name} out of cross-cutting; it has already ended.")
    };
    format!("{act} Given up: {}.", given_up(dimension))
}

/// "4 findings (1 high, 3 low), $2.85+".
fn given_up(dimension: &Dimension) -> String {
    let counts = dimension.counts();
    let mut findings = phrase::count(counts.total, "finding");
    if counts.total > 0 {
        let each: Vec<_> = counts
            .by_priority
            .iter()
            .filter(|(_, count)| **count > 0)
            .map(|(priority, count)| format!("{count} {}", priority.word()))
            .collect();
        findings += &format!(" ({})", each.join(", "));
    }
    let mut usage = dimension.usage();
    // The call that is cut short will never be priced.
    usage.is_lower_bound |= dimension.progress.is_calling;
    format!("{findings}, {usage}")
}

/// A line for each finding that refusing the dimension would give up, the gravest first.
fn refusal_findings(dimension: &Dimension) -> Vec<String> {
    if is_unidentified(&dimension) {
        return Vec::new();
    }
    let list = &dimension.findings.list;
    let mut findings: Vec<_> = list.iter().filter(|f| !f.is_advice()).collect();
    findings.sort_by_key(|finding| finding.priority);
    let listed = findings.iter().take(MAX_LISTED_FINDINGS).map(|finding| {
        let priority = finding.priority.word().to_uppercase();
        let title = text::shorten(&finding.title, 120);
        format!("  {priority} {}: {title}", finding.id)
    });
    let more = findings.len().saturating_sub(MAX_LISTED_FINDINGS);
    let rest = (more > 0).then(|| format!("  and {more} more"));
    listed.chain(rest).collect()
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
        review.allows(ReviewAction::Stop(&d.name))
            || (review.stage == Stage::RoundOneCheckpoint && d.state == DimensionState::Done)
            || (named.contains(&&d.name) && d.state.is_broken())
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
            "Nothing was signalled. To give up a dimension that failed, name it.",
        ));
    }
    if chosen.iter().all(is_unidentified) {
        Err(uncertain(&chosen, ""))
    } else {
        Ok(chosen)
    }
}

#[derive(Serialize)]
pub struct Refused {
    refused: Vec<String>,
}

pub fn refuse(found: FoundReview, names: &[String]) -> Result<Plan<Refused>> {
    let review = &found.review.clone();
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
    .steps(chosen.iter().flat_map(|dimension| {
        std::iter::once(refusal_step(dimension)).chain(refusal_findings(dimension))
    }))
    .steps(fate_of_others(review, &others))
    .details(processes(&chosen))
    .warnings(refusal_warnings(review));
    let shown = Vec::from_iter(chosen.iter().filter_map(|dimension| dimension.stoppable()));
    Ok(preview.then(move |cx| {
        apply_refusal(cx, found, &names).map_err(|error| stop_regardless(&shown, &names, error))
    }))
}

/// A state folder that is full or read-only is no reason to go on spending.
fn stop_regardless(processes: &[ProcessId], names: &[String], error: Error) -> Error {
    if error.code != Code::Io || !processes.iter().any(|process| process.is_alive()) {
        return error;
    }
    let stopped = stop::stop_trees(processes.iter().copied().map(Some));
    if let Some(failure) = stopped.into_iter().find_map(Result::err) {
        return failure;
    }
    let hint = format!(
        "{} Then refuse it again, or it will show as interrupted.",
        error.hint
    );
    journal::not_journalled(
        &format!("Stopped {}.", phrase::list(names)),
        Error { hint, ..error },
    )
}

fn fate_of_others(review: &Review, others: &str) -> Vec<String> {
    if others.is_empty() {
        Vec::new()
    } else if !review.is_held() {
        vec![format!("Let {others} run on.")]
    } else if review.stage == Stage::RoundOneCheckpoint {
        vec![RELEASES.into(), format!("Let {others} run on.")]
    } else {
        vec![format!("Keep the hold on {others}.")]
    }
}

/// For whoever wants to check what will be signalled.
fn processes(chosen: &[&Dimension]) -> Option<String> {
    let each: Vec<_> = chosen
        .iter()
        .filter_map(|d| Some(format!("process {} for {}", d.stoppable()?.pid, d.name)))
        .collect();
    (!each.is_empty()).then(|| format!("Signals go to {}.", phrase::list(each)))
}

fn apply_refusal(
    cx: &Context,
    mut found: FoundReview,
    names: &[String],
) -> Result<Receipt<Refused>> {
    let shown = found.review.clone();
    let _lock = found.lock(cx)?;
    let review = &found.review;
    let ends_checkpoint = shown.stage == Stage::RoundOneCheckpoint;
    if ends_checkpoint {
        require_open(review)?;
    }
    let (unidentified, chosen): (Vec<_>, Vec<_>) = choose(review, names)?
        .into_iter()
        .partition(is_unidentified);
    if !chosen.iter().all(|dimension| was_shown(dimension, &shown)) {
        return Err(changed(review));
    }
    let intent = found.intent("refuse", decision(&chosen, ends_checkpoint));
    journal::record(cx, intent, |entry| {
        let receipt = stop_all(review, &chosen, ends_checkpoint, entry)?;
        if ends_checkpoint {
            Hold::release_all(review)?;
        }
        if unidentified.is_empty() {
            Ok(receipt)
        } else {
            Err(uncertain(
                &unidentified,
                &format!("{} But ", receipt.outcome),
            ))
        }
    })
}

/// A dimension with no process has at most an orphan, which is the agent of the runner that was shown.
fn was_shown(dimension: &Dimension, shown: &Review) -> bool {
    dimension.process.is_none()
        || shown
            .dimension(&dimension.name)
            .is_ok_and(|shown| shown.process == dimension.process)
}

fn decision(dimensions: &[&Dimension], ends_checkpoint: bool) -> Decision {
    let refusals = dimensions.iter().map(|dimension| Refusal {
        workspace: dimension.info.dir.clone(),
        resumes: dimension.progress.resumes,
        process: dimension.stoppable(),
    });
    Decision::Refuse {
        ends_checkpoint,
        refusals: refusals.collect(),
    }
}

/// Leaves in `entry` only those that did stop.
fn stop_all(
    review: &Review,
    chosen: &[&Dimension],
    ends_checkpoint: bool,
    entry: &mut JournalEntry,
) -> Result<Receipt<Refused>> {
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
    entry.set_data(decision(&refused, ends_checkpoint));
    match failure {
        Some(error) => Err(error),
        None => Ok(refusal_receipt(review, &refused, processes)),
    }
}

fn refusal_receipt(review: &Review, refused: &[&Dimension], processes: usize) -> Receipt<Refused> {
    let names: Vec<_> = refused
        .iter()
        .map(|dimension| dimension.name.clone())
        .collect();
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
        .with(Refused { refused: names })
}
