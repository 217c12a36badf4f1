//! How far a report can be relied on. The list, the header, the Inbox, `check`, the diff and the exports all ask here.

use super::model::{Doubt, Report, ReportKind};
use super::unit::{Unit, UnitStatus};
use crate::text::phrase;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Trust {
    /// All of it was understood, and no reviewer failed.
    Complete(Extent),
    /// Something that could bear on the result was not understood, or the report disagrees with itself.
    Unsure(Vec<Doubt>),
    /// Some reviewer did not finish, for these reasons. The report may have doubts besides.
    Incomplete(Vec<String>),
}

/// How much a report with no failure shows to have been reviewed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extent {
    /// Every reviewer that should have run says that it finished.
    Whole,
    /// None is known to be missing, but not all say that they finished.
    Unconfirmed,
    /// Some were skipped, or are absent.
    Partial,
}

impl Trust {
    pub fn of(report: &Report) -> Self {
        let failed = report.units_with(UnitStatus::Incomplete);
        let mut failures: Vec<_> = failed
            .map(|unit| format!("{} is {}", unit.name, unit.words()))
            .collect();
        failures.extend(report.failures.iter().cloned());
        if !failures.is_empty() {
            Self::Incomplete(failures)
        } else if !report.unsure.is_empty() {
            Self::Unsure(report.unsure.clone())
        } else {
            Self::Complete(Extent::of(report))
        }
    }

    pub fn is_complete(&self) -> bool {
        matches!(self, Self::Complete(_))
    }
}

impl Extent {
    fn of(report: &Report) -> Self {
        // A tribunal skips the lenses that do not apply.
        let is_tribunal = report.kind == ReportKind::Tribunal;
        let is_skipped = |unit: &Unit| unit.status == UnitStatus::Skipped;
        if !report.absent_units().is_empty()
            || (!is_tribunal && report.units.iter().any(is_skipped))
        {
            Self::Partial
        } else if !report.units.is_empty()
            && report
                .units
                .iter()
                .all(|unit| unit.has_surely_finished() || is_skipped(unit))
        {
            Self::Whole
        } else {
            Self::Unconfirmed
        }
    }
}

impl Report {
    pub fn trust(&self) -> Trust {
        Trust::of(self)
    }

    /// Whether someone should look: it cannot be relied on, or something in it blocks.
    pub fn needs_attention(&self) -> bool {
        !self.trust().is_complete() || self.blocking() > 0
    }

    /// A few words for a list. Only a whole report gets a bare count.
    pub fn headline(&self) -> String {
        let (found, blocking) = (self.findings.len(), self.blocking());
        match self.trust() {
            _ if self.error.is_some() => "unreadable".into(),
            Trust::Incomplete(_) => "incomplete".into(),
            Trust::Unsure(_) if blocking > 0 => format!("unsure, {blocking} blocking"),
            Trust::Unsure(_) => "unsure".into(),
            Trust::Complete(_) if blocking > 0 => format!("{blocking} blocking"),
            Trust::Complete(Extent::Whole) => phrase::count(found, "finding"),
            Trust::Complete(Extent::Unconfirmed) => format!("{found} found, unconfirmed"),
            Trust::Complete(Extent::Partial) => format!("{found} found, partial"),
        }
    }
}
