//! Starting a change's review, here or in a process of its own, and refusing its reviewers.

use std::path::{Path, PathBuf};

use rustix::process::Signal;

use super::frozen::{FrozenChange, Subject};
use super::json::ChangeReviewJson;
use super::kept::KeptCalls;
use super::panel::{self, CORRECTNESS, Seat};
use super::parts;
use super::run::{self, ACTION, Assignment, Prepared};
use super::saved::ReviewFolder;
use crate::agent::{Agent, running};
use crate::changes::{self, Since};
use crate::core::{Context, Plan, Preview, Receipt};
use crate::error::{Code, Error, Result};
use crate::process::stop;
use crate::report::unit;
use crate::run::usage;
use crate::state::journal::{self, Intent};
use crate::text::phrase;
use crate::workflow::sweep::{self, AT_ONCE, SweepProgress};

const NAMED_FILES: usize = 3;
const BYTES_A_TOKEN: usize = 4;

#[derive(Clone, Debug, PartialEq)]
pub struct ReviewRequest {
    pub subject: Subject,
    /// Absolute. With none, all of the change.
    pub paths: Vec<PathBuf>,
    pub budget: Option<f64>,
    /// Nothing is carried over from earlier reviews.
    pub is_fresh: bool,
}

/// The change is frozen now, so what is confirmed is what is reviewed.
pub fn plan(
    cx: &Context,
    dir: &Path,
    request: &ReviewRequest,
    progress: SweepProgress,
) -> Result<Plan<ChangeReviewJson>> {
    let (preview, prepared) = prepare(cx, dir, request)?;
    Ok(preview.then(move |cx| run::review(cx, prepared, progress)))
}

/// In a process of its own that outlives the cockpit.
pub fn plan_detached(cx: &Context, dir: &Path, since: Since) -> Result<Plan> {
    let mut arguments = vec!["changes".to_owned(), "review".into()];
    let base = changes::ChangeReader::new(dir, since.clone())?.base()?;
    arguments.extend(base.map(|base| format!("--base={}", base.trunk)));
    let request = ReviewRequest {
        subject: Subject::Checkout(since),
        paths: Vec::new(),
        budget: None,
        is_fresh: false,
    };
    let (preview, Prepared { folder, .. }) = prepare(cx, dir, &request)?;
    let preview = preview.step("Edits that are made before you confirm are reviewed too.");
    Ok(sweep::detached(
        &folder.checkout,
        preview,
        "review",
        arguments,
    ))
}

fn prepare(cx: &Context, dir: &Path, request: &ReviewRequest) -> Result<(Preview, Prepared)> {
    let agent = Agent::configured(cx)?;
    agent.require_costs_for(request.budget)?;
    let top = changes::top(dir)?;
    let folder = ReviewFolder::of(cx, top, &request.subject);
    folder.require_idle()?;
    let change = FrozenChange::take(cx, top, &request.subject, &request.paths)?;
    let kept = if request.is_fresh {
        KeptCalls::default()
    } else {
        folder.calls()?
    };

    let mut preview = Preview::new(format!(
        "Review {}: {}",
        change.title,
        phrase::count(change.files.len(), "file")
    ));
    let (mut assignments, mut left_out) = (Vec::new(), Vec::new());
    for seat in panel::seats(top, &change.files) {
        if seat.files.is_empty() && seat.unit != CORRECTNESS {
            left_out.push(unit::short(seat.unit));
            continue;
        }
        let mut pieces = seat
            .files
            .iter()
            .flat_map(|file| parts::pieces(file))
            .collect();
        let assignment = Assignment {
            unit: seat.unit,
            paths: seat.files.iter().map(|file| file.path.clone()).collect(),
            carried: kept.carry_over(seat.unit, &mut pieces),
            parts: parts::pack(pieces),
        };
        preview = preview.step(describe(&seat, &assignment));
        assignments.push(assignment);
    }
    let withheld = change.files.iter().filter(|file| file.patch.is_err());
    let withheld = Vec::from_iter(withheld.map(|file| file.path.as_str()));
    let preview = preview
        .step_if(
            !left_out.is_empty(),
            format!(
                "Not run, since nothing of theirs is touched: {}.",
                phrase::list(&left_out)
            ),
        )
        .step(format!("Agent: {}.", agent.describe()))
        .steps(
            request
                .budget
                .map(|budget| usage::budget_terms(budget, AT_ONCE)),
        )
        .step("Nothing in the project changes.")
        .warning_if(
            change.files.is_empty(),
            "There is no change, and that is not a pass.",
        )
        .warning_if(
            !withheld.is_empty(),
            format!(
                "No reviewer can be given {}, so the review will be incomplete.",
                some_of(&withheld)
            ),
        )
        .warnings(estimate(cx, &assignments));
    Ok((
        preview,
        Prepared {
            folder,
            change,
            assignments,
            kept,
            budget: request.budget,
        },
    ))
}

fn describe(seat: &Seat<'_>, assignment: &Assignment) -> String {
    let calls = phrase::count(assignment.parts.len(), "call");
    let calls = match (assignment.parts.is_empty(), assignment.carried.is_empty()) {
        (true, false) => "no call, since it has seen this already".into(),
        (false, false) => format!("{calls}, for what it has not seen"),
        (_, true) => calls,
    };
    let paths = Vec::from_iter(assignment.paths.iter().map(String::as_str));
    format!(
        "{}, for {}: {}; {calls}.",
        unit::short(seat.unit),
        seat.concern,
        some_of(&paths)
    )
}

/// "a, b, c and 2 more".
pub fn some_of(paths: &[&str]) -> String {
    match paths.split_at_checked(NAMED_FILES) {
        _ if paths.is_empty() => "no file".into(),
        Some((named, rest)) if !rest.is_empty() => {
            format!("{} and {} more", named.join(", "), rest.len())
        }
        _ => phrase::list(paths),
    }
}

fn estimate(cx: &Context, assignments: &[Assignment]) -> Option<String> {
    let parts = Vec::from_iter(assignments.iter().flat_map(|assignment| &assignment.parts));
    let bytes: usize = parts
        .iter()
        .copied()
        .flatten()
        .map(|piece| piece.text.len())
        .sum();
    (!parts.is_empty()).then(|| {
        format!(
            "This spends money: {}, given about {} tokens of the change in all. {}",
            phrase::count(parts.len(), "call"),
            (bytes / BYTES_A_TOKEN).next_multiple_of(100),
            sweep::estimate(cx, ACTION, "earlier review", parts.len())
        )
    })
}

/// With no `names`, every reviewer that has not ended.
pub fn plan_refuse(folder: &ReviewFolder, names: &[String]) -> Result<Plan> {
    let state = folder.state()?.filter(|state| state.running().is_some());
    let state = state.ok_or_else(|| {
        Error::new(
            Code::NotNow,
            "no change is being reviewed",
            "Nothing was stopped.",
        )
    })?;
    let process = state.process;
    let mut units = state.units;
    units.retain(|unit| state.results.iter().all(|result| result.unit != *unit));
    let is_named = |unit: &String, name: &String| name == unit || name == unit::short(unit);
    if let Some(name) = names
        .iter()
        .find(|name| !units.iter().any(|unit| is_named(unit, name)))
    {
        let hint = format!(
            "These are: {}.",
            phrase::list(units.iter().map(|unit| unit::short(unit)))
        );
        return Err(Error::new(
            Code::NotFound,
            format!("no reviewer called {name} is at work"),
            hint,
        ));
    }
    units.retain(|unit| names.is_empty() || names.iter().any(|name| is_named(unit, name)));
    let listed = phrase::list(units.iter().map(|unit| unit::short(unit)));
    let preview = Preview::new(format!("Refuse {listed}"))
        .step("End each one's call, and start no more. What it has finished is kept.")
        .warning("The review will be incomplete.");
    let folder = folder.clone();
    Ok(preview.then(move |cx| {
        let intent = Intent::new("changes refuse", folder.checkout.to_string_lossy(), &listed);
        journal::record_stop(cx, intent, || {
            for unit in &units {
                // With no mark to read, the review would start this reviewer's next call.
                if folder.refuse(unit).is_err() && process.is_some_and(|process| process.signal(Signal::TERM)) {
                    return Ok(Receipt::new(format!("The refusal of {listed} could not be saved, so the whole review was stopped.")));
                }
                if let Some(agent) = running::agent_of(cx, &sweep::owner(&folder.dir, unit)) {
                    stop::kill_tree(agent);
                }
            }
            Ok(Receipt::new(format!("Refused {listed}.")))
        })
    }))
}
