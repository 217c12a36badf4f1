//! What a tribunal came to, as its own records tell it.

use std::path::PathBuf;

use serde::Serialize;

use super::saved::{TribunalDir, TribunalState};
use crate::core::Receipt;
use crate::error::Result;
use crate::report::formats::tribunal::{Record, Run};
use crate::report::unit::UnitStatus;
use crate::report::{ReportVerdict, Trust};
use crate::text::{self, phrase};

#[derive(Serialize)]
pub struct TribunalOutcome {
    path: PathBuf,
    verdict: ReportVerdict,
    cost_usd: Option<f64>,
    cost_is_lower_bound: bool,
}

pub fn receipt(dir: &TribunalDir, state: &TribunalState) -> Result<Receipt<TribunalOutcome>> {
    let TribunalState { id, usage, .. } = state;
    let path = dir.run_folder(id);
    let run = Run::read(&path)?;
    let mut findings = Vec::from_iter(&run.findings);
    findings.sort_by_key(|finding| (!finding.stands(), finding.severity()));
    let describe = |finding: &Record| {
        let [id, title] = ["id", "title"].map(|field| text::one_line(&finding.words(field)));
        format!(
            "{id} {}, {}: {title} {}",
            finding.severity().word(),
            finding.decision_words(),
            finding.places().join(" ")
        )
    };
    let findings = Vec::from_iter(findings.into_iter().map(describe));
    let (report, _) = run.into_report();
    let verdict = match report.trust() {
        Trust::Incomplete(_) | Trust::Unsure(_) => ReportVerdict::Incomplete,
        Trust::Complete(_) if report.blocking() > 0 => ReportVerdict::BlockingFindings,
        Trust::Complete(_) => ReportVerdict::Pass,
    };
    let unfinished = report
        .units_with(UnitStatus::Incomplete)
        .map(|lens| format!("{}: {}", lens.name, lens.words()));
    let doubts = report
        .unsure
        .iter()
        .map(|doubt| format!("Not a pass: {doubt}."));
    let filing = (report.to_file > 0).then(|| {
        format!(
            "{} can be filed as issues: `ca-tui report file {id} FINDING...`, or --none.",
            phrase::count(report.to_file, "finding")
        )
    });
    let outcome = TribunalOutcome {
        path: path.clone(),
        verdict,
        cost_usd: usage.dollars,
        cost_is_lower_bound: usage.is_lower_bound,
    };
    let receipt = Receipt::new(format!("{}: tribunal {id} ({usage})", verdict.word()));
    Ok(receipt
        .note(report.coverage_words())
        .notes(unfinished)
        .notes(doubts)
        .notes(findings)
        .notes(filing)
        .note(path.display().to_string())
        .with(outcome))
}
