//! Reports as scripts and agents see them. Fields are added here, never renamed.

use std::path::Path;

use serde_json::{Value, json};

use super::catalog::ReportFile;
use super::details::ReportDetails;
use super::model::{Report, ReportKind, Severity};
use super::overrides::Overrides;
use crate::git::Distance;

pub fn list(project: &Path, entries: &[ReportFile]) -> Value {
    let of_kind = |is_tribunal| {
        entries
            .iter()
            .filter(|entry| (entry.kind == ReportKind::Tribunal) == is_tribunal)
            .map(|entry| summary(entry, &entry.report()))
            .collect::<Value>()
    };
    json!({
        "project": project.to_string_lossy(),
        "overrides": Overrides::read(project),
        "reports": of_kind(false),
        "tribunals": of_kind(true),
    })
}

fn summary(entry: &ReportFile, report: &Report) -> Value {
    let mut findings = json!({});
    for severity in Severity::ALL {
        findings[severity.word()] = report.count(severity).into();
    }
    findings["total"] = report.findings.len().into();
    json!({
        "file": entry.file,
        "path": entry.path.to_string_lossy(),
        "kind": entry.kind,
        "source_commit": report.anchors.source_commit,
        "recorded_at": report.anchors.recorded_at,
        "worktree_dirty": report.anchors.worktree_dirty,
        "verdict": report.verdict,
        "incomplete": report.has_incomplete_unit(),
        "doubts": report.doubts,
        "coverage": report.coverage(),
        "units": report.units,
        "absent_units": report.absent_units(),
        "recognised": report.recognised,
        "findings": findings,
        "blocking": report.recognised.then(|| report.blocking()),
        "stated_total": report.stated_total,
        "needs_triage": report.items().filter(|item| item.needs_triage).count(),
        "confirm_ids": report.confirm_ids,
        "warnings": report.warnings,
        "error": report.error,
    })
}

pub fn show(opened: &ReportDetails) -> Value {
    let item = |finding| {
        let mut item = json!(finding);
        item["detail"] = opened.detail(finding).into();
        item["changed_since"] = json!(opened.has_changed(finding));
        item["mark"] = json!(opened.mark(finding).map(|marking| marking.mark));
        item["mark_reason"] = json!(opened.mark(finding).map(|marking| &marking.reason));
        item
    };
    let mut value = summary(&opened.entry, &opened.report);
    value["findings"]["items"] = opened.report.findings.iter().map(item).collect();
    value["triage_items"] = opened.report.triage_items.iter().map(item).collect();
    (value["commit_status"], value["commits_behind"]) = match opened.distance {
        Some(Distance::Behind(count)) => ("ancestor".into(), count.into()),
        other => (json!(other), Value::Null),
    };
    value
}
