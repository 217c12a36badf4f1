//! The selected report, perhaps beside another, and the rows that can be selected in it.

use std::cmp::Reverse;

use crate::core::Context;
use crate::report::compare::Comparison;
use crate::report::details::ReportDetails;
use crate::report::{self, Finding, ReportFile};
use crate::workflow::project::Project;

pub struct Opened {
    pub details: ReportDetails,
    pub compared: Option<Compared>,
}

pub struct Compared {
    pub other: ReportDetails,
    pub other_is_newer: bool,
    pub comparison: Comparison,
}

pub enum Listed {
    Finding(ListedFinding),
    /// By name, one whose opened files the report records.
    Reviewer(String),
}

pub struct ListedFinding {
    pub finding: Finding,
    /// In a comparison, what became of it.
    pub fate: Option<&'static str>,
    is_in_other: bool,
}

impl Listed {
    pub fn key(&self) -> String {
        match self {
            Self::Finding(listed) if listed.is_in_other => format!("other {}", listed.finding.id),
            Self::Finding(listed) => listed.finding.id.clone(),
            Self::Reviewer(name) => format!("reviewer {name}"),
        }
    }
}

/// The indices of a project's reports, newest first whatever their kind.
pub fn by_date(reports: &[ReportFile]) -> Vec<usize> {
    let mut order = Vec::from_iter(0..reports.len());
    order.sort_by_key(|&index| Reverse(reports[index].order.map(|(date, _)| date)));
    order
}

impl Opened {
    pub fn read(
        cx: &Context,
        project: &Project,
        entry: &ReportFile,
        other: Option<&ReportFile>,
    ) -> Self {
        let previous = report::predecessor(&project.reports, entry);
        let details = ReportDetails::new(cx, &project.dir, entry, previous);
        let compared = other.map(|other| {
            let other_is_newer = other.order > entry.order;
            let other = ReportDetails::new(cx, &project.dir, other, None);
            let comparison = if other_is_newer {
                Comparison::of(&details.report, &other.report)
            } else {
                Comparison::of(&other.report, &details.report)
            };
            Compared {
                other,
                other_is_newer,
                comparison,
            }
        });
        Self { details, compared }
    }

    /// The report that a row's finding is from.
    pub fn holder(&self, listed: &ListedFinding) -> &ReportDetails {
        match &self.compared {
            Some(compared) if listed.is_in_other => &compared.other,
            _ => &self.details,
        }
    }

    pub fn rows(&self) -> Vec<Listed> {
        let Some(compared) = &self.compared else {
            let report = &self.details.report;
            let mut rows = self.ranked(report.items().chain(&report.resolved), None, false);
            let names = report.units.iter().map(|unit| &unit.name);
            let recorded = names.filter(|name| self.details.files_opened_by(name).is_some());
            rows.extend(recorded.cloned().map(Listed::Reviewer));
            return rows;
        };
        let mut rows = Vec::new();
        let from_newer = [true, true, false, false];
        for ((fate, findings), is_from_newer) in
            compared.comparison.lists().into_iter().zip(from_newer)
        {
            rows.extend(self.ranked(
                findings.iter(),
                Some(fate),
                is_from_newer == compared.other_is_newer,
            ));
        }
        rows
    }

    /// Blockers come first, and what is settled comes last.
    fn ranked<'a>(
        &self,
        findings: impl Iterator<Item = &'a Finding>,
        fate: Option<&'static str>,
        is_in_other: bool,
    ) -> Vec<Listed> {
        let listed = |finding: &Finding| ListedFinding {
            finding: finding.clone(),
            fate,
            is_in_other,
        };
        let mut rows: Vec<_> = findings.map(listed).collect();
        rows.sort_by_cached_key(|row| {
            let finding = &row.finding;
            (
                self.holder(row).is_settled(finding),
                !finding.blocks(),
                finding.severity,
            )
        });
        rows.into_iter().map(Listed::Finding).collect()
    }
}
