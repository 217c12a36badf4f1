//! A report as SARIF 2.1.0, for code scanning.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use crate::core::Mark;
use crate::report::details::ReportDetails;
use crate::report::unit::UnitStatus;
use crate::report::{Finding, Location, Report, Severity};

pub fn of(opened: &ReportDetails) -> Value {
    let report = &opened.report;
    let mut rules: Vec<_> = report.findings.iter().map(rule).collect();
    rules.sort_unstable();
    rules.dedup();
    let rules: Value = rules
        .iter()
        .map(|id| json!({"id": id, "shortDescription": {"text": format!("Review finding: {id}")}}))
        .collect();
    let mut run = json!({
        "tool": {"driver": {"name": "ca-tui", "version": env!("CARGO_PKG_VERSION"), "rules": rules}},
        "invocations": [{
            "executionSuccessful": report.trust().is_complete(),
            "toolExecutionNotifications": notices(report),
        }],
        "properties": {"report": opened.entry.file, "anchors": report.anchors},
    });
    // An empty list would mean "looked, and found nothing".
    if report.recognised {
        run["results"] = report
            .findings
            .iter()
            .map(|finding| result(opened, finding))
            .collect();
    }
    json!({"version": "2.1.0", "$schema": "https://json.schemastore.org/sarif-2.1.0.json", "runs": [run]})
}

/// Everything that keeps the report from being whole.
fn notices(report: &Report) -> Vec<Value> {
    let notice = |level, id, text: String| json!({"level": level, "descriptor": {"id": id}, "message": {"text": text}});
    let mut notices = Vec::new();
    for unit in report
        .units
        .iter()
        .filter(|unit| !unit.has_surely_finished())
    {
        let words = format!("{}: {}", unit.name, unit.words());
        let mut about_unit = match unit.status {
            UnitStatus::Incomplete => notice("error", "unit-incomplete", words),
            _ => notice("warning", "unit-not-confirmed", words),
        };
        about_unit["properties"] = json!({"unit": unit.name});
        notices.push(about_unit);
    }

    for name in report.absent_units() {
        notices.push(notice(
            "warning",
            "unit-absent",
            format!("{name} did not run"),
        ));
    }
    for failure in &report.failures {
        notices.push(notice("error", "report-incomplete", failure.clone()));
    }
    for doubt in &report.unsure {
        notices.push(notice("error", "report-unsure", doubt.to_string()));
    }
    if !report.recognised {
        notices.push(notice("error", "report-incomplete", report.tally()));
    }
    notices
}

fn rule(finding: &Finding) -> &str {
    finding.units.first().map_or("finding", String::as_str)
}

fn result(opened: &ReportDetails, finding: &Finding) -> Value {
    let level = match finding.severity {
        Severity::Critical | Severity::High => "error",
        Severity::Medium | Severity::Unrated => "warning",
        Severity::Low => "note",
    };
    let mut result = json!({
        "ruleId": rule(finding),
        "level": level,
        "message": {"text": finding.title},
        // Code scanning follows an alert across uploads by the second alone.
        "partialFingerprints": {"caFinding/v1": finding.id, "primaryLocationLineHash": format!("{}:1", finding.id)},
        "properties": {
            "severity": finding.severity,
            "disposition": finding.disposition,
            "changedSince": opened.has_changed(finding),
        },
    });

    // Code scanning refuses a whole file if one result has no place.
    let location = finding
        .location
        .clone()
        .filter(Location::is_within_project)
        .unwrap_or_else(|| place_in_report(opened, finding));
    result["locations"] = json!([{"physicalLocation": place(&location)}]);
    if opened.since.is_some() {
        result["baselineState"] = if opened.is_new(finding) {
            "new"
        } else {
            "unchanged"
        }
        .into();
    }
    if let Some(marking) = opened
        .mark(finding)
        .filter(|marking| marking.mark == Mark::Dismissed)
    {
        let why = marking.reason.as_deref().unwrap_or("dismissed");
        result["suppressions"] =
            json!([{"kind": "external", "status": "accepted", "justification": why}]);
    }
    result
}

fn place_in_report(opened: &ReportDetails, finding: &Finding) -> Location {
    let (path, line) = opened.place_in_report(finding.offset);
    let path = path.strip_prefix(&opened.project).map_or_else(
        |_| opened.entry.file.clone(),
        |path| path.to_string_lossy().into(),
    );
    Location { path, line }
}

fn place(location: &Location) -> Value {
    const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC
        .remove(b'/')
        .remove(b'.')
        .remove(b'_')
        .remove(b'-');
    let uri = utf8_percent_encode(&location.path, ESCAPED).to_string();
    let mut place = json!({"artifactLocation": {"uri": uri}});
    if let Some(line) = location.line {
        place["region"] = json!({"startLine": line});
    }
    place
}
