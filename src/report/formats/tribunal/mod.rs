//! A tribunal run, read from its append-only records rather than its derived report.

mod progress;
mod record;
mod run;

use std::path::Path;

pub use self::record::{Decision, Record};
pub use self::run::Run;
use super::ReportFormat;
use crate::error::Result;
use crate::file::{self, Stamp};
use crate::report::model::{Disposition, Doubt, Finding, Report, ReportKind};
use crate::text::{self, markdown};

pub const RUN_LOG: &str = "run.jsonl";
pub const TRIAGE_LOG: &str = "triage.jsonl";
/// Our own runs give this in their first event.
pub const PRODUCER: &str = "ca-tui";

pub struct TribunalRun;

impl ReportFormat for TribunalRun {
    fn detects(&self, path: &Path) -> bool {
        let log = path.join(RUN_LOG);
        log.exists() || file::is_forbidden(&log)
    }

    fn read(&self, path: &Path, _: ReportKind) -> Result<(Report, String)> {
        Ok(Run::read(path)?.into_report())
    }

    fn kind(&self) -> Option<ReportKind> {
        Some(ReportKind::Tribunal)
    }

    fn stamp(&self, path: &Path) -> Option<Stamp> {
        let logs = [RUN_LOG, TRIAGE_LOG].iter();
        logs.filter_map(|log| Stamp::of(&path.join(log)))
            .max_by_key(Stamp::modified)
    }
}

/// The parts of the document, in order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
enum Section {
    Findings,
    Unverified,
    Decisions,
    Appendix,
}

impl Section {
    fn of(finding: &Record) -> Self {
        match finding.decision() {
            None | Some(Decision::Keep | Decision::Combine) => Self::Findings,
            Some(Decision::VerifyRequired) => Self::Unverified,
            Some(Decision::ForOwner) => Self::Decisions,
            Some(_) => Self::Appendix,
        }
    }
}

impl Run {
    /// With a document made from its records.
    pub fn into_report(mut self) -> (Report, String) {
        let mut report = Report {
            kind: ReportKind::Tribunal,
            recognised: true,
            anchors: self.anchors.clone(),
            units: progress::lenses(&self),
            failures: Vec::from_iter(progress::failure(&self).map(String::from)),
            // What a damaged record held cannot be known.
            unsure: self
                .damage
                .iter()
                .cloned()
                .chain(self.left_out())
                .map(Doubt::about_whole)
                .collect(),
            warnings: self.damage.clone(),
            to_file: if self.is_finished() {
                self.fileable().count()
            } else {
                0
            },
            awaits_filing: self.awaits_filing(),
            ..Report::default()
        };
        let mut document = format!(
            "# Tribunal {}\n\n",
            markdown::escape(&file::name(&self.dir))
        );
        document.extend(
            self.anchors
                .source_commit
                .iter()
                .map(|commit| format!("At commit {commit}.\n\n")),
        );
        for lens in &report.units {
            document += &format!(
                "- {}: {}\n",
                markdown::escape(&lens.name),
                markdown::escape(&lens.words())
            );
        }
        document.extend(
            report
                .unsure
                .iter()
                .map(|doubt| format!("\nTake care: {}.\n", markdown::escape(&doubt.reason))),
        );
        self.findings
            .sort_by_key(|finding| (Section::of(finding), finding.severity()));
        for section in self
            .findings
            .chunk_by(|a, b| Section::of(a) == Section::of(b))
        {
            document += &format!("\n## {}\n", Section::of(&section[0]));
            for record in section {
                add_finding(record, &mut report, &mut document);
            }
        }
        report.confirm_ids = super::markdown::confirm_ids(&document);
        (report.finish(), document)
    }
}

fn add_finding(record: &Record, report: &mut Report, document: &mut String) {
    let [id, lens, title] =
        ["id", "lens", "title"].map(|field| text::one_line(&record.words(field)));
    let (offset, decision) = (document.len(), record.decision());
    *document += &format!(
        "\n### {}: {}\n",
        markdown::escape(&id),
        markdown::escape(&title)
    );
    let start = document.len();
    *document += &passage(record);
    let finding = Finding {
        label: Some(id.clone()),
        units: vec![lens],
        location: record.location(),
        disposition: match decision {
            Some(Decision::Defer) => Some(Disposition::Deferrable),
            Some(Decision::AcceptRisk | Decision::VerifyRequired) => Some(Disposition::NonBlocking),
            _ => None,
        },
        is_unverified: decision == Some(Decision::VerifyRequired),
        issue: record.issue(),
        detail: Some(start..document.len()),
        ..Finding::new(&title, record.severity(), offset)
    };
    if finding.is_unverified && finding.severity.is_severe() {
        let reason = format!(
            "{id} is {}, and has not been verified",
            finding.severity.word()
        );
        report.unsure.push(Doubt {
            offset,
            ..Doubt::about_whole(reason)
        });
    }
    match decision {
        // It was ruled out, or lives on in another.
        Some(Decision::Duplicate | Decision::FalsePositive) => {}
        Some(Decision::AcceptRisk) => report.resolved.push(finding),
        _ => report.findings.push(finding),
    }
}

fn passage(record: &Record) -> String {
    let facts = [record.severity().word().into(), record.decision_words()]
        .into_iter()
        .chain(record.places());
    let mut passage = format!(
        "\n{}\n",
        markdown::escape(&Vec::from_iter(facts).join(" · "))
    );
    for (name, field) in [
        ("Evidence", "evidence"),
        ("Impact", "impact"),
        ("Recommendation", "recommendation"),
        ("Triage", "rationale"),
        ("Against it", "counter_argument"),
        ("Issue", "issue_ref"),
    ] {
        let words = record.words(field);
        if !words.is_empty() {
            passage += &format!("\n**{name}**\n\n{}", markdown::block_quote(&words));
        }
    }
    passage
}
