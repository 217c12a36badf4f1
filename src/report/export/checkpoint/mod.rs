//! From the units' results to a report on disk: merge, triage, verdict, and only then the writer.

mod render;

use std::iter::once;
use std::path::{Path, PathBuf};

use jiff::civil::Date;
use serde::{Deserialize, Serialize};

pub use self::render::{files_opened, render};
use crate::error::Result;
use crate::file;
use crate::report::compare::Likeness;
use crate::report::model::{Disposition, Location, ReportVerdict, Severity};
use crate::report::overrides::Overrides;
use crate::report::records_dir;
use crate::report::unit::NOT_STATED;
use crate::text::{self, markdown};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SweepFinding {
    pub severity: Severity,
    pub title: String,
    pub location: Option<Location>,
    pub description: String,
    pub remediation: String,
    pub needs_triage: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "state", content = "reason", rename_all = "snake_case")]
pub enum UnitEnding {
    Done,
    /// It stopped for a decision.
    Deferred(String),
    Errored(String),
}

impl UnitEnding {
    pub fn word(&self) -> &'static str {
        match self {
            Self::Done => "DONE",
            Self::Deferred(_) => "DEFERRED",
            Self::Errored(_) => "ERRORED",
        }
    }

    pub fn reason(&self) -> Option<&str> {
        if let Self::Deferred(reason) | Self::Errored(reason) = self {
            Some(reason)
        } else {
            None
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct UnitResult {
    pub unit: String,
    pub ending: UnitEnding,
    /// What it says it looked at.
    pub summary: String,
    pub findings: Vec<SweepFinding>,
    /// The project's files that it read. `None` if its agent's events do not show that.
    #[serde(default)]
    pub opened: Option<Vec<String>>,
    /// Its reply had no `status`.
    #[serde(default)]
    pub completion_not_stated: bool,
    /// The report from which this result was taken, in place of a new call.
    #[serde(default)]
    pub carried_from: Option<String>,
}

impl UnitResult {
    pub fn new(unit: &str, ending: UnitEnding) -> Self {
        Self {
            unit: unit.into(),
            ending,
            summary: String::new(),
            findings: Vec::new(),
            opened: None,
            completion_not_stated: false,
            carried_from: None,
        }
    }

    pub fn is_finished(&self) -> bool {
        self.ending == UnitEnding::Done
    }

    /// "DONE", with a caveat if it did not say so itself.
    pub fn state(&self) -> String {
        if self.is_finished() && self.completion_not_stated {
            format!("DONE ({NOT_STATED})")
        } else {
            self.ending.word().into()
        }
    }
}

/// One defect, with every unit's account of it. The most severe comes first.
struct MergedFinding<'a>(Vec<(&'a str, &'a SweepFinding)>);

impl MergedFinding<'_> {
    fn lead(&self) -> &SweepFinding {
        self.0[0].1
    }

    /// The title alone has to serve as a task, so it is the one cell that is never empty.
    fn title(&self) -> String {
        let marker = if self.0.iter().any(|(_, raised)| raised.needs_triage) {
            " [NEEDS-TRIAGE]"
        } else {
            ""
        };
        let title = markdown::escape(&self.lead().title);
        format!(
            "{}{marker}",
            if title.is_empty() {
                "Untitled finding"
            } else {
                &title
            }
        )
    }

    fn disposition(&self) -> Disposition {
        match self.lead().severity {
            Severity::Critical | Severity::High => Disposition::Blocks,
            Severity::Medium => Disposition::Deferrable,
            Severity::Low | Severity::Unrated => Disposition::NonBlocking,
        }
    }
}

/// Only different units' findings at one place are merged; a unit that lists two things means two.
fn merge(results: &[UnitResult]) -> Vec<MergedFinding<'_>> {
    let mut all: Vec<_> = results
        .iter()
        .flat_map(|result| {
            result
                .findings
                .iter()
                .map(|raised| (result.unit.as_str(), raised))
        })
        .collect();
    all.sort_by_key(|(_, raised)| raised.severity);
    let is_same = |a: &SweepFinding, b: &SweepFinding| {
        let is_near = |(a, b): (&Location, &Location)| {
            a.path == b.path && a.line.unwrap_or(0).abs_diff(b.line.unwrap_or(0)) <= 3
        };
        let is_alike = || {
            Likeness::new(&a.title, None, &[])
                .with(&Likeness::new(&b.title, None, &[]))
                .is_some()
        };
        a.location
            .as_ref()
            .zip(b.location.as_ref())
            .is_some_and(is_near)
            && is_alike()
    };
    let mut merged: Vec<MergedFinding<'_>> = Vec::new();
    for (unit, raised) in all {
        match merged.iter_mut().find(|group| {
            group.0.iter().all(|(other, _)| *other != unit) && is_same(group.lead(), raised)
        }) {
            Some(group) => group.0.push((unit, raised)),
            None => merged.push(MergedFinding(vec![(unit, raised)])),
        }
    }
    merged
}

/// It follows from the units' endings and the severities, so no model is asked.
pub fn verdict(results: &[UnitResult]) -> ReportVerdict {
    if results
        .iter()
        .any(|result| result.ending != UnitEnding::Done)
    {
        ReportVerdict::Incomplete
    } else if merge(results)
        .iter()
        .any(|finding| finding.disposition() == Disposition::Blocks)
    {
        ReportVerdict::BlockingFindings
    } else {
        ReportVerdict::Pass
    }
}

/// Fails, before anything is spent, if a link would take a sweep's writes out of the project.
pub fn require_inside(project: &Path) -> Result<()> {
    ["checkpoints", "last-checkpoint"]
        .iter()
        .try_for_each(|name| file::require_inside(project, &records_dir(project).join(name)))
}

/// Takes the day's first free name, and never replaces a file, whoever else is writing.
pub fn publish(project: &Path, date: Date, report: &str) -> Result<PathBuf> {
    let dir = records_dir(project).join("checkpoints");
    file::require_inside(project, &dir)?;
    file::create_dir(&dir)?;
    let later_names = (2..).map(|number| format!("{date}-{number}.md"));
    file::create_new(
        &dir,
        once(format!("{date}.md")).chain(later_names),
        text::clean(report).as_bytes(),
    )
}

/// Stores the filtered total, which is what codeArbiter's counter subtracts.
pub fn mark_checkpoint(project: &Path) -> Result<()> {
    Overrides::read(project).total.map_or(Ok(()), |total| {
        file::replace(
            project,
            &records_dir(project).join("last-checkpoint"),
            format!("{total}\n").as_bytes(),
        )
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::render::RATED;
    use super::*;
    use crate::report::formats::markdown::parse;
    use crate::report::model::{Anchors, ReportKind};
    use crate::report::unit::{STANDARD, UnitStatus};
    use crate::testing::seeded;

    fn model_text() -> impl Strategy<Value = String> {
        "([a-z]{1,6}|None| |\\||\n|\n### BLOCKS\n|`|`a_b`|\\*|_|\\\\|<b>|&#10;|\
         \\[CONFIRM-02\\]|\\(x\\)|ERRORED|```|#|é){0,8}"
    }

    fn raised() -> impl Strategy<Value = SweepFinding> {
        let location =
            prop::option::of(
                ("[a-z]{4}", 1_usize..900).prop_map(|(name, line)| Location {
                    path: format!("src/{name}.rs"),
                    line: Some(line),
                }),
            );
        (
            prop::sample::select(&RATED[..]),
            model_text(),
            location,
            model_text(),
            any::<bool>(),
        )
            .prop_map(
                |(severity, title, location, words, needs_triage)| SweepFinding {
                    severity,
                    title: format!("{title}."),
                    location,
                    description: words.clone(),
                    remediation: words,
                    needs_triage,
                },
            )
    }

    fn results() -> impl Strategy<Value = Vec<UnitResult>> {
        let ending = prop_oneof![
            4 => Just(UnitEnding::Done),
            1 => model_text().prop_map(UnitEnding::Errored),
            1 => model_text().prop_map(UnitEnding::Deferred),
        ];
        prop::collection::vec(
            (ending, model_text(), prop::collection::vec(raised(), 0..3)),
            1..=6,
        )
        .prop_map(|each| {
            each.into_iter()
                .zip(STANDARD)
                .map(|((ending, summary, findings), unit)| UnitResult {
                    unit: unit.into(),
                    ending,
                    summary,
                    findings,
                    opened: Some(vec!["src/CRITICAL failed.rs".into()]),
                    completion_not_stated: false,
                    carried_from: None,
                })
                .collect()
        })
    }

    fn assert_reads_back(results: &[UnitResult], worktree_dirty: Option<bool>) {
        let source_commit = Some("a".repeat(40));
        let recorded_at = Some(jiff::Timestamp::UNIX_EPOCH);
        let anchors = Anchors {
            source_commit,
            recorded_at,
            worktree_dirty,
        };
        let written = render(
            "Checkpoint",
            &anchors,
            Date::constant(2026, 1, 2),
            &[],
            results,
        );
        let read = parse(&written, ReportKind::Checkpoint);
        assert_eq!(
            (&read.anchors, read.verdict, read.recognised),
            (&anchors, Some(verdict(results)), true)
        );

        assert_eq!(read.unsure, []);
        assert_eq!(read.units.len(), results.len());
        for (unit, result) in read.units.iter().zip(results) {
            let status = if result.ending == UnitEnding::Done {
                UnitStatus::Complete
            } else {
                UnitStatus::Incomplete
            };
            assert_eq!((&unit.name, unit.status), (&result.unit, status));
        }
        let merged = merge(results);
        assert_eq!(
            (read.findings.len(), read.stated_total),
            (merged.len(), Some(merged.len()))
        );
        for (finding, merged) in read.findings.iter().zip(&merged) {
            let lead = merged.lead();
            assert_eq!(finding.title, text::one_line(&lead.title));
            assert_eq!(
                (finding.severity, &finding.location),
                (lead.severity, &lead.location)
            );
            assert_eq!(finding.needs_triage, lead.needs_triage);
            assert_eq!(finding.disposition, Some(merged.disposition()));
        }
        // codeArbiter's harvest cuts a cell at any pipe, escaped or not.
        assert!(!written.contains("\\|"));
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn any_verdict_that_is_written_reads_back_the_same(results in results(), is_dirty: Option<bool>) {
            assert_reads_back(&results, is_dirty);
        }
    }

    #[test]
    fn two_units_accounts_of_one_defect_become_one_finding_at_the_higher_severity() {
        let result = |unit: &str, severity, title: &str| {
            let raised = SweepFinding {
                severity,
                title: title.into(),
                location: Location::parse("a.rs:4"),
                description: format!("by {unit}"),
                remediation: String::new(),
                needs_triage: false,
            };
            UnitResult {
                unit: unit.into(),
                ending: UnitEnding::Done,
                summary: String::new(),
                opened: None,
                completion_not_stated: false,
                carried_from: None,
                findings: vec![raised],
            }
        };

        let results = [
            result(STANDARD[0], Severity::Medium, "Token is logged"),
            result(STANDARD[1], Severity::High, "Logging of the token"),
        ];
        let written = render(
            "Checkpoint",
            &Anchors::default(),
            Date::constant(2026, 1, 2),
            &[],
            &results,
        );
        let [finding] = &parse(&written, ReportKind::Checkpoint).findings[..] else {
            panic!("{written}")
        };
        assert_eq!((finding.severity, finding.units.len()), (Severity::High, 2));
        assert!(
            written.contains("by security-reviewer") && written.contains("by auth-crypto-reviewer")
        );
    }
}
