//! Sweeping a repository with the six reviewers, and writing the checkpoint report.

mod queue;
pub mod saved;
mod unit;

use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use rustix::process::Signal;

use self::queue::Queue;
use self::saved::{LiveSweep, SavedSweep, TreeNow};
use self::unit::SweepProgress;
use crate::agent::Agent;
use crate::core::{Context, Plan, Preview, Receipt};
use crate::error::{Code, Error, Result};
use crate::file;
use crate::report::ReportVerdict;
use crate::report::export::checkpoint::{self, UnitEnding, UnitResult};
use crate::report::unit::STANDARD;
use crate::report::{ReportCatalog, records_dir};
use crate::run::RunEvent;
use crate::run::{Usage, usage};
use crate::state::journal::{self, Intent};
use crate::state::launch::Slot;
use crate::text::phrase;
use serde::{Deserialize, Serialize};

const AT_ONCE: usize = 4;

#[derive(Clone, Debug, PartialEq)]
pub struct SweepRequest {
    /// Full names, in the standard order.
    pub units: Vec<String>,
    pub budget: Option<f64>,
    pub writes: bool,
    /// Discards what an interrupted sweep had paid for.
    pub is_fresh: bool,
}

impl Default for SweepRequest {
    fn default() -> Self {
        Self {
            units: STANDARD.map(String::from).into(),
            budget: None,
            writes: true,
            is_fresh: false,
        }
    }
}

#[derive(Serialize)]
pub struct SweepOutcome {
    path: Option<PathBuf>,
    verdict: ReportVerdict,
    cost_usd: Option<f64>,
    cost_is_lower_bound: bool,
    units: Vec<UnitResult>,
}

/// What the journal keeps for later estimates.
#[derive(Serialize, Deserialize)]
struct SweepCost {
    dollars_per_unit: Option<f64>,
}

pub fn plan(
    cx: &Context,
    project: &Path,
    request: SweepRequest,
    progress: SweepProgress,
) -> Result<Plan<SweepOutcome>> {
    let (project, preview) = (project.to_owned(), preview(cx, project, &request)?);
    Ok(preview.then(move |cx| sweep(cx, &project, &request, progress)))
}

/// The same, in a process of its own that outlives the cockpit.
pub fn plan_detached(cx: &Context, project: &Path) -> Result<Plan> {
    let (project, preview) = (
        project.to_owned(),
        preview(cx, project, &SweepRequest::default())?,
    );
    Ok(preview.then(move |cx| {
        let slot = Slot::claim(cx, &format!("sweep {}", project.display()))?;
        let slot = slot.ok_or_else(|| {
            Error::new(
                Code::AlreadyDone,
                "this project is being swept already",
                "Nothing more was started.",
            )
        })?;
        let argv = [
            &crate::process::detach::own_program()?,
            "-C",
            &project.to_string_lossy(),
            "report",
            "sweep",
        ]
        .map(String::from);
        journal::record(
            cx,
            Intent::new("report sweep (start)", project.to_string_lossy(), ""),
            |_| {
                let run = slot.start(cx, &argv, &project)?;
                Ok(Receipt::new(format!(
                    "Started the sweep as process {}.",
                    run.pid
                )))
            },
        )
    }))
}

pub fn plan_cancel(live: &LiveSweep) -> Plan {
    let process = live.process;
    let preview = Preview::new("Cancel the sweep")
        .step(format!("Send SIGTERM to process {}, which ends its agents.", process.pid))
        .step("It still writes its report, with every unit that had not finished marked as incomplete.");
    preview.then(move |cx| {
        journal::record(
            cx,
            Intent::new("report sweep (cancel)", process.pid.to_string(), ""),
            |_| {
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
    let abandoned =
        SavedSweep::abandoned(cx, project, &request.units)?.filter(|_| !request.is_fresh);
    let kept = abandoned.map_or(0, |run| run.state.results.len());
    let writing = match (request.writes, request.units.len() == STANDARD.len()) {
        (false, _) => "Stop at the verdict. Nothing in the project changes.",
        (true, true) => {
            "Write a new report in .codearbiter/checkpoints, and then last-checkpoint. Nothing else changes."
        }
        (true, false) => "Write a new report in .codearbiter/checkpoints. Nothing else changes.",
    };
    Ok(Preview::new(format!("Sweep {}", cx.abbreviate(project)))
        .step(format!(
            "Run {}, {AT_ONCE} at a time.",
            phrase::list(
                request
                    .units
                    .iter()
                    .map(|name| crate::report::unit::short(name))
            )
        ))
        .step(format!("Agent: {}.", agent.describe()))
        .steps((kept > 0).then(|| {
            format!(
                "Keep {} from an interrupted sweep, with its anchors.",
                phrase::count(kept, "result")
            )
        }))
        .step(format!(
            "At most {}, each tried again once if its reply is invalid.",
            phrase::count(request.units.len() - kept, "call")
        ))
        .steps(
            request
                .budget
                .map(|budget| usage::budget_terms(budget, AT_ONCE)),
        )
        .step(writing)
        .warning_if(
            TreeNow::of(cx, project).anchors.worktree_dirty == Some(true),
            "The tree is dirty, so the report will describe no one commit.",
        )
        .warning_if(
            request.writes && !records_dir(project).exists(),
            "This creates .codearbiter/ in the project.",
        )
        .warnings([format!(
            "This spends money. {}",
            estimate(cx, request.units.len() - kept)
        )]))
}

fn estimate(cx: &Context, calls: usize) -> String {
    let mut journal = journal::open(cx);
    let earlier = journal
        .refresh()
        .map_or(&[][..], |_| journal.records())
        .iter()
        .filter(|entry| entry.action == "report sweep");
    let costs: Vec<_> = earlier
        .filter_map(|entry| entry.data::<SweepCost>()?.dollars_per_unit)
        .collect();
    match costs.len() {
        0 => "There is no earlier sweep to estimate from.".into(),
        n => format!(
            "About ${:.2}, from {}.",
            calls as f64 * costs.iter().sum::<f64>() / n as f64,
            phrase::count(n, "earlier sweep")
        ),
    }
}

fn sweep(
    cx: &Context,
    project: &Path,
    request: &SweepRequest,
    progress: SweepProgress,
) -> Result<Receipt<SweepOutcome>> {
    let agent = Agent::configured(cx)?;
    let run = SavedSweep::begin(cx, project, &request.units, request.is_fresh)?;
    let evidence = format!(
        "{} at {}",
        phrase::list(&request.units),
        run.state
            .anchors
            .source_commit
            .as_deref()
            .unwrap_or("no commit")
    );
    let dir = run.dir.clone();
    let receipt = journal::record(
        cx,
        Intent::new("report sweep", project.to_string_lossy(), evidence),
        |entry| {
            let mut run = review_pending_units(cx, &agent, project, request, run, progress);
            let dollars_per_unit = run
                .state
                .usage
                .dollars
                .map(|dollars| dollars / request.units.len() as f64);
            entry.set_data(SweepCost { dollars_per_unit });
            conclude(cx, project, request, &mut run)
        },
    )?;
    // Only now: until there is a receipt the person will try again, and must not pay for a second sweep.
    saved::discard(&dir);
    Ok(receipt)
}

fn review_pending_units(
    cx: &Context,
    agent: &Agent,
    project: &Path,
    request: &SweepRequest,
    run: SavedSweep,
    progress: SweepProgress,
) -> SavedSweep {
    let has_result = |name: &String| run.state.results.iter().any(|result| result.unit == *name);
    let pending: Vec<_> = request
        .units
        .iter()
        .filter(|name| !has_result(name))
        .collect();
    let dir = run.dir.clone();
    let left = request
        .budget
        .map(|budget| budget - run.state.usage.dollars.unwrap_or(0.0));
    let queue = Mutex::new(Queue::new(pending, left, AT_ONCE));
    let run = Mutex::new(run);
    let locked_queue = || queue.lock().unwrap_or_else(PoisonError::into_inner);
    let next_unit = || locked_queue().start();
    let locked_run = || run.lock().unwrap_or_else(PoisonError::into_inner);
    let work = || {
        while let Some((name, share)) = next_unit() {
            let (usage, result) = unit::review(cx, agent, project, &dir, name, share, progress);
            locked_queue().finish(share, usage);
            // A result that cannot be kept against a crash still goes into the report.
            if let Err(error) = locked_run().keep(usage, result) {
                progress(
                    name,
                    &RunEvent::Warning {
                        text: error.message.into(),
                    },
                );
            }
        }
    };
    std::thread::scope(|scope| {
        for _ in 0..AT_ONCE {
            scope.spawn(work);
        }
    });
    run.into_inner().unwrap_or_else(PoisonError::into_inner)
}

fn conclude(
    cx: &Context,
    project: &Path,
    request: &SweepRequest,
    run: &mut SavedSweep,
) -> Result<Receipt<SweepOutcome>> {
    run.state
        .results
        .sort_by_key(|result| request.units.iter().position(|name| *name == result.unit));
    let path = if request.writes {
        Some(publish(cx, project, run)?)
    } else {
        None
    };
    if request.writes && request.units.len() == STANDARD.len() {
        checkpoint::mark_checkpoint(project)?;
    }
    Ok(receipt(&run.state.results, run.state.usage, path))
}

fn publish(cx: &Context, project: &Path, run: &mut SavedSweep) -> Result<PathBuf> {
    let date = cx.zone.to_datetime(cx.now()).date();
    // After a crash between the write and the tidying, the report is there already.
    if let Some(text) = &run.state.report {
        let is_it = |path: &PathBuf| {
            file::read_existing_text(path).is_ok_and(|found| found.as_str() == text)
        };
        if let Some(path) = ReportCatalog::of(project, 0)
            .entries()
            .iter()
            .map(|entry| entry.path.clone())
            .find(is_it)
        {
            return Ok(path);
        }
    }

    let mut facts = unit::facts(project, &run.state.results);
    facts.push(("Cost", run.state.usage.to_string()));
    if TreeNow::of(cx, project).fingerprint != run.state.tree {
        facts.push((
            "Warning",
            "The tree changed during the sweep, so the units may not have seen the same code."
                .into(),
        ));
    }

    let text = checkpoint::render(&run.state.anchors, date, &facts, &run.state.results);
    run.state.report = Some(text.clone());
    run.save()?;
    checkpoint::publish(project, date, &text)
}

fn receipt(results: &[UnitResult], usage: Usage, path: Option<PathBuf>) -> Receipt<SweepOutcome> {
    let verdict = checkpoint::verdict(results);
    let note = |result: &UnitResult| match &result.ending {
        UnitEnding::Done => format!(
            "{}: {}",
            result.unit,
            phrase::count(result.findings.len(), "finding")
        ),
        ending => format!(
            "{}: {}, {}",
            result.unit,
            ending.word(),
            ending.reason().unwrap_or_default()
        ),
    };
    // With no report to hold them, the findings are all that the money bought.
    let unwritten = results
        .iter()
        .flat_map(|result| &result.findings)
        .filter(|_| path.is_none());
    let unwritten = unwritten.map(|raised| {
        format!(
            "{} {} {}",
            raised.severity.word(),
            raised.title,
            raised
                .location
                .as_ref()
                .map(ToString::to_string)
                .unwrap_or_default()
        )
    });
    let place = path.as_ref().map_or("Nothing was written.".into(), |path| {
        path.display().to_string()
    });
    Receipt::new(format!("{} ({})", verdict.word(), usage))
        .notes(results.iter().map(note).chain(unwritten).chain([place]))
        .with(SweepOutcome {
            path,
            verdict,
            cost_usd: usage.dollars,
            cost_is_lower_bound: usage.is_lower_bound,
            units: results.into(),
        })
}
