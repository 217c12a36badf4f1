//! A report as it was read.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

pub use super::finding::{Disposition, Finding, Location, Severity, label_of};
use super::unit::{self, STANDARD, Unit, UnitStatus};
use crate::text::{self, phrase};

/// The graver comes later.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    strum::IntoStaticStr,
    schemars::JsonSchema,
)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
#[strum(serialize_all = "SCREAMING_SNAKE_CASE")]
pub enum ReportVerdict {
    Pass,
    BlockingFindings,
    Incomplete,
}

impl ReportVerdict {
    pub const ALL: [Self; 3] = [Self::Pass, Self::BlockingFindings, Self::Incomplete];

    pub fn word(self) -> &'static str {
        self.into()
    }
}

/// Unknown is `None`, never "false" and never "now".
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Anchors {
    pub source_commit: Option<String>,
    pub recorded_at: Option<Timestamp>,
    pub worktree_dirty: Option<bool>,
}

impl Anchors {
    pub fn is_commit(word: &str) -> bool {
        (7..=64).contains(&word.len()) && word.bytes().all(|byte| byte.is_ascii_hexdigit())
    }
}

#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, schemars::JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum ReportKind {
    #[default]
    Checkpoint,
    /// Any other document. The standard six units are not expected of it.
    Other,
    Tribunal,
}

/// A reason to be unsure that a report was read rightly.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, schemars::JsonSchema)]
pub struct Doubt {
    pub reason: String,
    /// `None` where it is about the report as a whole.
    pub line: Option<usize>,
    /// The same place, in bytes.
    #[serde(skip)]
    pub offset: usize,
}

impl Doubt {
    pub fn at(text: &str, offset: usize, reason: String) -> Self {
        let before = &text.as_bytes()[..offset.min(text.len())];
        let line = memchr::memchr_iter(b'\n', before).count() + 1;
        Self {
            reason,
            line: Some(line),
            offset,
        }
    }

    pub fn about_whole(reason: String) -> Self {
        Self {
            reason,
            line: None,
            offset: 0,
        }
    }
}

impl std::fmt::Display for Doubt {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        if let Some(line) = self.line {
            write!(f, "line {line}: ")?;
        }
        f.write_str(&self.reason)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Report {
    pub kind: ReportKind,
    pub anchors: Anchors,
    /// As the report states it.
    pub verdict: Option<ReportVerdict>,
    pub units: Vec<Unit>,
    /// Severe first.
    pub findings: Vec<Finding>,
    /// Listed apart as out of scope; these are not findings.
    pub triage_items: Vec<Finding>,
    /// Said to be fixed, accepted or withdrawn. They are not counted, and never block.
    pub resolved: Vec<Finding>,
    /// False when the findings could not be made out, which is not the same as there being none.
    pub recognised: bool,
    pub stated_total: Option<usize>,
    pub confirm_ids: Vec<String>,
    /// Signs of incompleteness that belong to no unit.
    pub failures: Vec<String>,
    /// In the order of the document.
    pub unsure: Vec<Doubt>,
    pub warnings: Vec<String>,
    /// How many of a tribunal's findings could be filed as issues, and have not been.
    pub to_file: usize,
    /// The person has yet to say which.
    pub awaits_filing: bool,
    /// Why it could not be read at all.
    pub error: Option<String>,
}

impl Report {
    pub fn unreadable(kind: ReportKind, why: String) -> Self {
        Self {
            kind,
            unsure: vec![Doubt::about_whole(why.clone())],
            error: Some(why),
            ..Self::default()
        }
    }

    pub fn unit(&self, name: &str) -> Option<&Unit> {
        self.units.iter().find(|unit| unit.name == name)
    }

    pub fn units_with(&self, status: UnitStatus) -> impl Iterator<Item = &Unit> {
        self.units.iter().filter(move |unit| unit.status == status)
    }

    pub fn completed(&self, name: &str) -> bool {
        self.unit(name)
            .is_some_and(|unit| unit.status == UnitStatus::Complete)
    }

    /// The standard units that a checkpoint does not so much as name.
    pub fn absent_units(&self) -> Vec<&'static str> {
        STANDARD
            .into_iter()
            .filter(|name| self.kind == ReportKind::Checkpoint && self.unit(name).is_none())
            .collect()
    }

    /// Those that a sweep of ours could run again.
    pub fn unfinished_standard_units(&self) -> Vec<&'static str> {
        let is_unfinished = |name: &&str| {
            self.unit(name)
                .is_some_and(|unit| unit.status == UnitStatus::Incomplete)
        };
        STANDARD.into_iter().filter(is_unfinished).collect()
    }

    pub fn count(&self, severity: Severity) -> usize {
        self.findings
            .iter()
            .filter(|finding| finding.severity == severity)
            .count()
    }

    pub fn blocking(&self) -> usize {
        self.findings
            .iter()
            .filter(|finding| finding.blocks())
            .count()
    }

    /// Like `headline`, which leaves them out of a report that is not whole.
    pub fn headline_with_blockers(&self) -> String {
        let headline = self.headline();
        match self.blocking() {
            count if count > 0 && !headline.contains("blocking") => {
                format!("{headline}, {count} blocking")
            }
            _ => headline,
        }
    }

    pub fn items(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().chain(&self.triage_items)
    }

    /// "5 of 6 reviewers finished; migration did not".
    pub fn coverage_words(&self) -> String {
        self.coverage_by("reviewer")
    }

    /// For JSON, where scripts may compare it with "6 of 6 units finished".
    pub fn coverage(&self) -> String {
        self.coverage_by("unit")
    }

    fn coverage_by(&self, noun: &str) -> String {
        if self.units.is_empty() && self.kind != ReportKind::Checkpoint {
            return "no reviewer is named".into();
        }
        let finished = self
            .units
            .iter()
            .filter(|unit| unit.has_surely_finished())
            .count();
        let unstated = self.units_with(UnitStatus::Complete).count() - finished;
        let all = phrase::count(self.units.len() + self.absent_units().len(), noun);
        // "0 of 6 finished" would read as six failures.
        let is_only_unstated = finished == 0 && unstated > 0;
        let (opening, did_not) = if is_only_unstated {
            (
                format!("{unstated} of {all} answered, {}", unit::NOT_STATED),
                "did not finish",
            )
        } else {
            (format!("{finished} of {all} finished"), "did not")
        };
        let mut parts = vec![opening];
        let incomplete = phrase::list(
            self.units_with(UnitStatus::Incomplete)
                .map(|unit| unit::short(&unit.name)),
        );
        if !incomplete.is_empty() {
            parts.push(format!("{incomplete} {did_not}"));
        }
        if finished > 0 && unstated > 0 {
            parts.push(format!("{} for {unstated}", unit::NOT_STATED));
        }
        let others = [
            (self.units_with(UnitStatus::Skipped).count(), "skipped"),
            (self.units_with(UnitStatus::Unknown).count(), "unknown"),
            (self.absent_units().len(), "absent"),
        ];
        parts.extend(
            others
                .iter()
                .filter(|(count, _)| *count > 0)
                .map(|(count, how)| format!("{count} {how}")),
        );
        parts.join("; ")
    }

    /// The count of findings, and the report's own figure too if that differs.
    pub fn tally(&self) -> String {
        let stated = self
            .stated_total
            .filter(|&stated| stated != self.findings.len() || !self.recognised);
        let listed = if self.recognised {
            phrase::count(self.findings.len(), "finding")
        } else {
            "findings could not be recognised".into()
        };
        stated.map_or(listed.clone(), |stated| {
            format!("{listed}, but the report states {stated}")
        })
    }

    /// Puts findings in order, gives them ids, and notices what nothing else accounts for.
    pub fn finish(mut self) -> Self {
        self.findings.sort_by_key(|finding| finding.severity);
        let mut taken = std::collections::HashMap::<String, usize>::new();
        for finding in self
            .findings
            .iter_mut()
            .chain(&mut self.triage_items)
            .chain(&mut self.resolved)
        {
            let path = finding
                .location
                .as_ref()
                .map_or("", |location| &location.path);
            let id = text::fingerprint(&[finding.gist(), path])[..8].to_owned();
            let twins = taken
                .entry(id.clone())
                .and_modify(|twins| *twins += 1)
                .or_insert(1);
            finding.id = if *twins == 1 {
                id
            } else {
                format!("{id}-{twins}")
            };
        }
        let has_failure =
            !self.failures.is_empty() || self.units_with(UnitStatus::Incomplete).next().is_some();
        if self.verdict == Some(ReportVerdict::Incomplete) && !has_failure {
            self.failures.push(
                "its verdict is INCOMPLETE, though it does not say which reviewer failed".into(),
            );
        }
        if !self.recognised && self.unsure.is_empty() {
            self.unsure.push(Doubt::about_whole(
                "no findings could be made out, and it does not say that there are none".into(),
            ));
        }
        self
    }
}
