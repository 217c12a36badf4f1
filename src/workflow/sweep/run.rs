//! A sweep from its first call to its report.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use serde::{Deserialize, Serialize};

use super::coverage::ProjectFiles;
use super::prompt;
use super::queue::share_out;
use super::request::SweepRequest;
use super::saved::{self, SavedSweep, TreeNow};
use super::unit::{Reviewers, SweepProgress};
use crate::agent::Agent;
use crate::core::{Context, Receipt};
use crate::error::Result;
use crate::file;
use crate::mutex::locked;
use crate::report::export::checkpoint::{self, UnitResult};
use crate::report::unit::{self, NOT_STATED, STANDARD};
use crate::report::{ReportCatalog, ReportVerdict};
use crate::run::{RunEvent, Usage};
use crate::state::journal::{self, Intent};
use crate::text::phrase;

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
pub struct SweepCost {
    pub dollars_per_unit: Option<f64>,
}

pub fn sweep(
    cx: &Context,
    project: &Path,
    request: &SweepRequest,
    progress: SweepProgress,
) -> Result<Receipt<SweepOutcome>> {
    let agent = Agent::configured(cx)?;
    let run = SavedSweep::begin(cx, project, &request.units, request.start.clone())?;
    let (dir, files) = (run.dir.clone(), ProjectFiles::of(project));
    let reviewers = Reviewers {
        cx,
        agent: &agent,
        project,
        files: Some(&files),
        dir: &dir,
        progress,
    };
    let commit = run
        .state
        .anchors
        .source_commit
        .as_deref()
        .unwrap_or("no commit");
    let evidence = format!("{} at {commit}", phrase::list(&request.units));
    let receipt = journal::record(
        cx,
        Intent::new("report sweep", project.to_string_lossy(), evidence),
        |entry| {
            let mut run = review_pending_units(&reviewers, request, run);
            let paid_for = run
                .state
                .results
                .iter()
                .filter(|result| result.carried_from.is_none())
                .count();
            entry.set_data(SweepCost {
                dollars_per_unit: run
                    .state
                    .usage
                    .dollars
                    .map(|dollars| dollars / paid_for as f64),
            });
            conclude(&reviewers, request, &mut run)
        },
    )?;
    // Only now: until there is a receipt the person will try again, and must not pay for a second sweep.
    saved::discard(&dir);
    Ok(receipt)
}

fn review_pending_units(
    reviewers: &Reviewers<'_>,
    request: &SweepRequest,
    run: SavedSweep,
) -> SavedSweep {
    let pending = request
        .units
        .iter()
        .filter(|name| run.state.results.iter().all(|result| result.unit != **name));
    let left = request
        .budget
        .map(|budget| budget - run.state.usage.dollars.unwrap_or(0.0));
    let pending = pending.collect();
    let run = Mutex::new(run);
    share_out(pending, left, |name, share| {
        let prompt = prompt::prompt_for(reviewers.cx, reviewers.project, name, "sweep", &[]);
        let (usage, result) = reviewers.review(name, prompt, share);
        // A result that cannot be kept against a crash still goes into the report.
        if let Err(error) = locked(&run).keep(usage, result) {
            reviewers.say(
                name,
                RunEvent::Warning {
                    text: error.message.into(),
                },
            );
        }
        usage
    });
    run.into_inner().unwrap_or_else(PoisonError::into_inner)
}

fn conclude(
    reviewers: &Reviewers<'_>,
    request: &SweepRequest,
    run: &mut SavedSweep,
) -> Result<Receipt<SweepOutcome>> {
    run.state
        .results
        .sort_by_key(|result| request.units.iter().position(|name| *name == result.unit));
    if !request.writes {
        return Ok(receipt(
            reviewers,
            &run.state.results,
            run.state.usage,
            None,
        ));
    }
    let path = publish(reviewers, run)?;
    let results = &run.state.results;
    if !results.iter().all(UnitResult::is_finished) {
        saved::keep_for_rerun(reviewers.cx, &path, &run.state)?;
    }
    // The count of overrides starts again only once something has been reviewed.
    let has_reviewed = results
        .iter()
        .any(|result| result.is_finished() && result.carried_from.is_none());
    if has_reviewed && request.units.len() == STANDARD.len() {
        checkpoint::mark_checkpoint(reviewers.project)?;
    }
    Ok(receipt(reviewers, results, run.state.usage, Some(path)))
}

fn publish(reviewers: &Reviewers<'_>, run: &mut SavedSweep) -> Result<PathBuf> {
    let Reviewers {
        cx, project, files, ..
    } = *reviewers;
    // After a crash between the write and the tidying, the report is there already.
    if let Some(path) = run
        .state
        .report
        .as_ref()
        .and_then(|text| already_published(cx, project, text))
    {
        return Ok(path);
    }
    let results = &run.state.results;
    let mut facts = prompt::facts(project, results);
    facts.push(("Cost", run.state.usage.to_string()));
    facts.extend(files.map(|files| ("Files opened", files.summary(results))));
    facts.extend(carried_over(results).map(|words| ("Carried over", words)));
    if TreeNow::of(cx, project).fingerprint != run.state.tree {
        facts.push((
            "Warning",
            "The tree changed during the sweep, so the reviewers may not have seen the same code."
                .into(),
        ));
    }
    let date = cx.zone.to_datetime(cx.now()).date();
    let text = checkpoint::render("Checkpoint", &run.state.anchors, date, &facts, results);
    run.state.report = Some(text.clone());
    run.save()?;
    checkpoint::publish(project, date, &text)
}

fn already_published(cx: &Context, project: &Path, text: &str) -> Option<PathBuf> {
    let catalog = ReportCatalog::of(cx, project, 0);
    let mut paths = catalog.entries().iter().map(|entry| entry.path.clone());
    paths.find(|path| file::read_existing_text(path).is_ok_and(|found| found.as_str() == text))
}

/// "security and coverage from 2026-01-05.md".
pub fn carried_over(results: &[UnitResult]) -> Option<String> {
    let mut by_report: Vec<(&str, Vec<&str>)> = Vec::new();
    for result in results {
        let Some(report) = &result.carried_from else {
            continue;
        };
        match by_report.iter_mut().find(|(known, _)| known == report) {
            Some((_, units)) => units.push(unit::short(&result.unit)),
            None => by_report.push((report, vec![unit::short(&result.unit)])),
        }
    }
    let each: Vec<_> = by_report
        .iter()
        .map(|(report, units)| format!("{} from {report}", phrase::list(units)))
        .collect();
    (!each.is_empty()).then(|| each.join("; "))
}

fn receipt(
    reviewers: &Reviewers<'_>,
    results: &[UnitResult],
    usage: Usage,
    path: Option<PathBuf>,
) -> Receipt<SweepOutcome> {
    let verdict = checkpoint::verdict(results);
    let mut receipt = Receipt::new(format!("{} ({usage})", verdict.word()));
    for result in results {
        let (name, outcome) = (&result.unit, reviewers.outcome(result));
        receipt = receipt.note(if !result.is_finished() {
            format!("{name}: {}, {outcome}", result.ending.word())
        } else if result.completion_not_stated {
            format!("{name}: {outcome}, {NOT_STATED}")
        } else {
            format!("{name}: {outcome}")
        });
    }
    receipt = receipt.notes(carried_over(results).map(|words| format!("Carried over: {words}.")));
    receipt = match &path {
        Some(path) => receipt.note(path.display().to_string()),
        // With no report to hold them, the findings are all that the money bought.
        None => receipt
            .notes(every_finding(results))
            .note("Nothing was written."),
    };
    receipt.with(SweepOutcome {
        path,
        verdict,
        cost_usd: usage.dollars,
        cost_is_lower_bound: usage.is_lower_bound,
        units: results.into(),
    })
}

fn every_finding(results: &[UnitResult]) -> impl Iterator<Item = String> {
    results
        .iter()
        .flat_map(|result| &result.findings)
        .map(|finding| {
            let place = finding
                .location
                .as_ref()
                .map(ToString::to_string)
                .unwrap_or_default();
            format!("{} {} {place}", finding.severity.word(), finding.title)
        })
}
