//! Reports as scripts and agents see them. Fields are added here, never renamed.

use std::path::Path;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Serialize;

use super::agent_reading::AgentReading;
use super::catalog::ReportFile;
use super::details::ReportDetails;
use super::model::{Doubt, Finding, Report, ReportKind, ReportVerdict, Severity};
use super::overrides::Overrides;
use super::reviewed_code::CodeNow;
use super::trust::Trust;
use super::unit::Unit;
use crate::core::Mark;
use crate::git::Distance;

#[derive(Serialize, JsonSchema)]
pub struct ReportListJson {
    project: String,
    overrides: Overrides,
    reports: Vec<ReportJson>,
    tribunals: Vec<ReportJson>,
}

#[derive(Serialize, JsonSchema)]
struct ReportJson {
    file: String,
    path: String,
    kind: ReportKind,
    source_commit: Option<String>,
    #[schemars(with = "Option<String>")]
    recorded_at: Option<Timestamp>,
    worktree_dirty: Option<bool>,
    verdict: Option<ReportVerdict>,
    trust: TrustJson,
    unsure: Vec<Doubt>,
    incomplete: bool,
    doubts: Vec<String>,
    coverage: String,
    units: Vec<Unit>,
    absent_units: Vec<&'static str>,
    recognised: bool,
    findings: FindingsJson,
    blocking: Option<usize>,
    stated_total: Option<usize>,
    needs_triage: usize,
    confirm_ids: Vec<String>,
    warnings: Vec<String>,
    error: Option<String>,
}

#[derive(PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum TrustJson {
    Complete,
    Incomplete,
    Unsure,
}

#[derive(Serialize, JsonSchema)]
struct FindingsJson {
    critical: usize,
    high: usize,
    medium: usize,
    low: usize,
    unrated: usize,
    total: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    items: Option<Vec<FindingJson>>,
}

#[derive(Serialize, JsonSchema)]
struct FindingJson {
    #[serde(flatten)]
    finding: Finding,
    detail: String,
    changed_since: Option<bool>,
    code: CodeNow,
    mark: Option<Mark>,
    mark_reason: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct ReportDetailsJson {
    #[serde(flatten)]
    report: ReportJson,
    triage_items: Vec<FindingJson>,
    resolved_items: Vec<FindingJson>,
    commit_status: Option<CommitStatus>,
    commits_behind: Option<usize>,
    /// For a report that names no commit, the one that added it, from which `code` is then followed.
    inferred_commit: Option<String>,
    /// What an agent made of the report. No other field depends on it.
    agent_reading: Option<AgentReading>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum CommitStatus {
    Ancestor,
    NotAncestor,
    Missing,
}

impl ReportListJson {
    pub fn new(project: &Path, entries: &[ReportFile]) -> Self {
        let all = entries
            .iter()
            .map(|entry| ReportJson::new(entry, &entry.report()));
        let (tribunals, reports) = all.partition(|report| report.kind == ReportKind::Tribunal);
        Self {
            project: project.to_string_lossy().into_owned(),
            overrides: Overrides::read(project),
            reports,
            tribunals,
        }
    }
}

impl ReportJson {
    fn new(entry: &ReportFile, report: &Report) -> Self {
        let trust = match report.trust() {
            Trust::Complete(_) => TrustJson::Complete,
            Trust::Incomplete(_) => TrustJson::Incomplete,
            Trust::Unsure(_) => TrustJson::Unsure,
        };
        Self {
            file: entry.file.clone(),
            path: entry.path.to_string_lossy().into_owned(),
            kind: entry.kind,
            source_commit: report.anchors.source_commit.clone(),
            recorded_at: report.anchors.recorded_at,
            worktree_dirty: report.anchors.worktree_dirty,
            verdict: report.verdict,
            incomplete: trust == TrustJson::Incomplete,
            trust,
            unsure: report.unsure.clone(),
            doubts: report.failures.clone(),
            coverage: report.coverage(),
            units: report.units.clone(),
            absent_units: report.absent_units(),
            recognised: report.recognised,
            findings: FindingsJson {
                critical: report.count(Severity::Critical),
                high: report.count(Severity::High),
                medium: report.count(Severity::Medium),
                low: report.count(Severity::Low),
                unrated: report.count(Severity::Unrated),
                total: report.findings.len(),
                items: None,
            },
            blocking: report.recognised.then(|| report.blocking()),
            stated_total: report.stated_total,
            needs_triage: report.items().filter(|item| item.needs_triage).count(),
            confirm_ids: report.confirm_ids.clone(),
            warnings: report.warnings.clone(),
            error: report.error.clone(),
        }
    }
}

impl FindingJson {
    fn all(details: &ReportDetails, findings: &[Finding]) -> Vec<Self> {
        findings
            .iter()
            .map(|finding| Self::new(details, finding))
            .collect()
    }

    fn new(details: &ReportDetails, finding: &Finding) -> Self {
        let marking = details.mark(finding);
        Self {
            finding: finding.clone(),
            detail: details.detail(finding).into(),
            changed_since: details.has_changed(finding),
            code: details.code.now(finding),
            mark: marking.map(|marking| marking.mark),
            mark_reason: marking.and_then(|marking| marking.reason.clone()),
        }
    }
}

impl ReportDetailsJson {
    pub fn new(details: &ReportDetails) -> Self {
        let mut report = ReportJson::new(&details.entry, &details.report);
        report.findings.items = Some(FindingJson::all(details, &details.report.findings));
        let (commit_status, commits_behind) = match details.distance {
            Some(Distance::Behind(count)) => (Some(CommitStatus::Ancestor), Some(count)),
            Some(Distance::NotAncestor) => (Some(CommitStatus::NotAncestor), None),
            Some(Distance::Missing) => (Some(CommitStatus::Missing), None),
            None => (None, None),
        };
        Self {
            report,
            triage_items: FindingJson::all(details, &details.report.triage_items),
            resolved_items: FindingJson::all(details, &details.report.resolved),
            commit_status,
            commits_behind,
            inferred_commit: details.code.inferred.clone().map(|commit| commit.id),
            agent_reading: details.agent_reading.clone(),
        }
    }
}
