//! Whether a report is good enough for CI to pass.

use serde::Serialize;

use super::details::ReportDetails;
use super::model::ReportVerdict;
use super::unit::{Unit, UnitStatus};
use crate::git::Distance;

#[derive(Debug, Default, PartialEq, Eq, Serialize)]
pub struct ReportCheck {
    /// Why the report cannot be relied on.
    pub untrusted: Vec<String>,
    pub blocking: Vec<String>,
}

impl ReportCheck {
    pub fn of(opened: &ReportDetails, required: &[String], max_behind: Option<usize>) -> Self {
        let report = &opened.report;
        let mut untrusted = Vec::from_iter(report.error.clone());
        if !report.recognised && report.error.is_none() {
            untrusted.push(report.tally());
        }
        untrusted.extend(report.doubts.iter().cloned());
        let fails = |unit: &&Unit| {
            unit.status == UnitStatus::Incomplete
                || (unit.status != UnitStatus::Complete && required.contains(&unit.name))
        };
        untrusted.extend(
            report
                .units
                .iter()
                .filter(fails)
                .map(|unit| format!("{} is {}", unit.name, unit.words())),
        );
        untrusted.extend(
            required
                .iter()
                .filter(|name| report.unit(name).is_none())
                .map(|name| format!("{name} is absent")),
        );
        untrusted.extend(max_behind.and_then(|most| {
            match opened.distance {
                Some(Distance::Behind(count)) => (count > most)
                    .then(|| format!("it is {count} behind HEAD, and {most} is the most allowed")),
                _ => Some(format!(
                    "how far it is behind HEAD cannot be told ({})",
                    opened.anchors().join(", ")
                )),
            }
        }));

        let mut blocking: Vec<_> = report
            .findings
            .iter()
            .filter(|finding| finding.blocks())
            .map(|finding| finding.title.clone())
            .collect();
        if blocking.is_empty() && report.verdict == Some(ReportVerdict::BlockingFindings) {
            blocking.push("its verdict is BLOCKING_FINDINGS".into());
        }
        Self {
            untrusted,
            blocking,
        }
    }

    pub fn exit_code(&self) -> u8 {
        match (&self.untrusted[..], &self.blocking[..]) {
            ([], []) => 0,
            ([], _) => 4,
            _ => 5,
        }
    }
}
