//! Starting a sweep, here or in a process of its own, and cancelling one.

use std::path::Path;

use rustix::process::Signal;

use super::queue::AT_ONCE;
use super::request::SweepRequest;
use super::run::{self, SweepCost, SweepOutcome};
use super::saved::{LiveSweep, SavedSweep, StartFrom, TreeNow};
use super::unit::SweepProgress;
use crate::agent::Agent;
use crate::core::{AnyData, Context, Plan, Preview, Receipt};
use crate::error::{Code, Error, Result};
use crate::process::detach;
use crate::report::export::checkpoint::{self, UnitResult};
use crate::report::unit::{self, STANDARD};
use crate::report::{ReportFile, records_dir};
use crate::run::usage;
use crate::state::journal::{self, Intent};
use crate::state::launch::{DetachedProcess, Slot};
use crate::text::phrase;

pub fn plan(
    cx: &Context,
    project: &Path,
    request: SweepRequest,
    progress: SweepProgress,
) -> Result<Plan<SweepOutcome>> {
    let preview = preview(cx, project, &request)?;
    let project = project.to_owned();
    Ok(preview.then(move |cx| run::sweep(cx, &project, &request, progress)))
}

/// A whole sweep, in a process of its own that outlives the cockpit.
pub fn plan_detached(cx: &Context, project: &Path) -> Result<Plan> {
    let preview = preview(cx, project, &SweepRequest::default())?;
    Ok(detached(
        project,
        preview,
        "sweep",
        vec!["report".into(), "sweep".into()],
    ))
}

/// The same for the reviewers that did not finish in one report.
pub fn plan_detached_rerun(cx: &Context, project: &Path, report: &ReportFile) -> Result<Plan> {
    let preview = preview(cx, project, &SweepRequest::rerun(cx, report)?)?;
    let unfinished = format!("--unfinished={}", report.file);
    Ok(detached(
        project,
        preview,
        "sweep",
        vec!["report".into(), "sweep".into(), unfinished],
    ))
}

pub fn detached(
    project: &Path,
    preview: Preview,
    noun: &'static str,
    arguments: Vec<String>,
) -> Plan {
    let project = project.to_owned();
    preview.then(move |cx| Ok(launch(cx, &project, noun, arguments)?.with(AnyData::default())))
}

/// Runs a command of our own in the project, unless a run that goes by the same `noun` is under way there.
pub fn launch(
    cx: &Context,
    project: &Path,
    noun: &str,
    arguments: Vec<String>,
) -> Result<Receipt<DetachedProcess>> {
    let name = project.to_string_lossy().into_owned();
    let action = format!("{} (start)", arguments[..2].join(" "));
    let argv = [
        vec![detach::own_program()?, "-C".into(), name.clone()],
        arguments,
    ]
    .concat();
    let Some(slot) = Slot::claim(cx, &format!("{noun} {name}"))? else {
        let message = format!("a {noun} of this project is under way already");
        return Err(Error::new(
            Code::AlreadyDone,
            message,
            "Nothing more was started.",
        ));
    };
    journal::record(cx, Intent::new(&action, name, ""), |_| {
        let run = slot.start(cx, &argv, project)?;
        Ok(Receipt::new(format!("Started the {noun}.")).with(run))
    })
}

pub fn plan_cancel(live: &LiveSweep) -> Plan {
    let process = live.process;
    let preview = Preview::new("Cancel the sweep")
        .step(format!("Send SIGTERM to process {}, which ends its agents.", process.pid))
        .step("It still writes its report, with every reviewer that had not finished marked as incomplete.");
    preview.then(move |cx| {
        journal::record_stop(
            cx,
            Intent::new("report sweep (cancel)", process.pid.to_string(), ""),
            || {
                if process.signal(Signal::TERM) {
                    Ok(Receipt::new("Asked the sweep to stop."))
                } else {
                    Err(Error::new(
                        Code::NotNow,
                        "the sweep had already ended",
                        "Nothing was signalled.",
                    ))
                }
            },
        )
    })
}

fn preview(cx: &Context, project: &Path, request: &SweepRequest) -> Result<Preview> {
    let agent = Agent::configured(cx)?;
    agent.require_costs_for(request.budget)?;
    if request.writes {
        checkpoint::require_inside(project)?;
    }
    let kept = kept_results(cx, project, request)?;
    let paid_before = kept
        .iter()
        .filter(|result| result.carried_from.is_none())
        .count();
    let pending: Vec<_> = request
        .units
        .iter()
        .filter(|name| kept.iter().all(|result| result.unit != **name))
        .map(|name| unit::short(name))
        .collect();
    let writing = if !request.writes {
        "Stop at the verdict. Nothing in the project changes."
    } else if request.units.len() == STANDARD.len() {
        "Write a new report in .codearbiter/checkpoints, and then last-checkpoint. Nothing else changes."
    } else {
        "Write a new report of only these reviewers in .codearbiter/checkpoints. Nothing else changes."
    };
    let is_dirty = TreeNow::of(cx, project).anchors.worktree_dirty == Some(true);
    Ok(Preview::new(format!("Sweep {}", cx.abbreviate(project)))
        .step_if(
            !pending.is_empty(),
            format!("Run {}, {AT_ONCE} at a time.", phrase::list(&pending)),
        )
        .step(format!("Agent: {}.", agent.describe()))
        .steps(
            run::carried_over(&kept)
                .map(|words| format!("Carry over {words}, with that report's commit and time.")),
        )
        .step_if(
            paid_before > 0,
            format!(
                "Keep {} from an interrupted sweep, with its anchors.",
                phrase::count(paid_before, "result")
            ),
        )
        .step(format!(
            "At most {}, each tried again once if its reply is invalid.",
            phrase::count(pending.len(), "call")
        ))
        .steps(
            request
                .budget
                .map(|budget| usage::budget_terms(budget, AT_ONCE)),
        )
        .step(writing)
        .warning_if(
            is_dirty,
            "The tree is dirty, so the report will describe no one commit.",
        )
        .warning_if(
            request.writes && !records_dir(project).exists(),
            "This creates .codearbiter/ in the project.",
        )
        .warning(format!(
            "This spends money. {}",
            estimate(cx, "report sweep", "earlier sweep", pending.len())
        )))
}

/// The results that need not be paid for.
fn kept_results(cx: &Context, project: &Path, request: &SweepRequest) -> Result<Vec<UnitResult>> {
    let interrupted = SavedSweep::abandoned(cx, project, &request.units)?;
    Ok(
        match (
            interrupted.filter(|run| request.start.takes_over(&run.state)),
            &request.start,
        ) {
            (Some(run), _) => run.state.results,
            (None, StartFrom::Earlier(earlier)) => earlier.results.clone(),
            (None, _) => Vec::new(),
        },
    )
}

/// From what the journal says that a call of this `action` has cost.
pub fn estimate(cx: &Context, action: &str, noun: &str, calls: usize) -> String {
    let mut journal = journal::open(cx);
    let earlier = journal
        .refresh()
        .map_or(&[][..], |_| journal.records())
        .iter()
        .filter(|entry| entry.action == action);
    let costs: Vec<_> = earlier
        .filter_map(|entry| entry.data::<SweepCost>()?.dollars_per_unit)
        .collect();
    match costs.len() {
        0 => format!("There is no {noun} to estimate from."),
        n => format!(
            "About ${:.2}, from {}.",
            calls as f64 * costs.iter().sum::<f64>() / n as f64,
            phrase::count(n, noun)
        ),
    }
}
