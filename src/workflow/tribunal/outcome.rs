//! What a tribunal came to, as its own records tell it.

use std::path::PathBuf;

use serde::Serialize;

use super::saved::{TribunalDir, TribunalState};
use crate::core::Receipt;
use crate::error::Result;
use crate::report::formats::tribunal::Run;
use crate::report::{ReportVerdict, Trust};
use crate::text::phrase;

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
    let (report, _) = Run::read(&path)?.into_report();
    let verdict = match report.trust() {
        Trust::Incomplete(_) | Trust::Unsure(_) => ReportVerdict::Incomplete,
        Trust::Complete(_) if report.blocking() > 0 => ReportVerdict::BlockingFindings,
        Trust::Complete(_) => ReportVerdict::Pass,
    };
    let lenses = report
        .units
        .iter()
        .map(|lens| format!("{}: {}", lens.name, lens.words()));
    let findings = report.findings.iter().map(|finding| {
        let caveat = if finding.is_unverified {
            ", unverified"
        } else {
            ""
        };
        let place = String::from_iter(finding.location.iter().map(|place| format!(" {place}")));
        format!(
            "{} {}{caveat}{place} {}",
            finding.label.as_deref().unwrap_or_default(),
            finding.severity.word(),
            finding.title
        )
    });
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
        .notes(lenses)
        .notes(findings)
        .notes(filing)
        .note(path.display().to_string())
        .with(outcome))
}
