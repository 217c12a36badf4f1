//! Whether a report is good enough for CI to pass.

use serde::Serialize;

use super::catalog::ReportFile;
use super::details::ReportDetails;
use super::model::{Report, ReportKind, ReportVerdict};
use super::trust::Trust;
use super::unit::{STANDARD, Unit, UnitStatus};
use crate::git::Distance;

#[derive(Debug, Default, PartialEq, Eq, Serialize)]
pub struct ReportCheck {
    /// Why the report cannot be relied on.
    pub untrusted: Vec<String>,
    pub blocking: Vec<String>,
}

impl ReportCheck {
    pub fn of(opened: &ReportDetails, required: &[String], max_behind: Option<usize>) -> Self {
        let mut check = Self::of_report(&opened.report, required);
        check.untrusted.extend(max_behind.and_then(|most| {
            match opened.distance {
                Some(Distance::Behind(count)) => (count > most)
                    .then(|| format!("it is {count} behind HEAD, and {most} is the most allowed")),
                _ => Some(format!(
                    "how far it is behind HEAD cannot be told ({})",
                    opened.anchors().join(", ")
                )),
            }
        }));

        check
    }

    /// By what the report says alone. With no `required` units, a checkpoint must have the standard six.
    pub fn of_report(report: &Report, required: &[String]) -> Self {
        let mut untrusted = match report.trust() {
            Trust::Incomplete(failures) => failures,
            Trust::Unsure(_) | Trust::Complete(_) => Vec::new(),
        };
        untrusted.extend(report.unsure.iter().map(ToString::to_string));

        let mut required: Vec<_> = required.iter().map(String::as_str).collect();
        if required.is_empty() && report.kind == ReportKind::Checkpoint {
            required = STANDARD.into();
        }
        for name in required {
            match report.unit(name) {
                None => untrusted.push(format!("{name} is absent")),
                Some(unit) if matches!(unit.status, UnitStatus::Unknown | UnitStatus::Skipped) => {
                    untrusted.push(format!("{name} is {}", unit.words()))
                }
                Some(_) => {}
            }
        }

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

    /// Where no report was named, one that passes must not hide a newer one that would not.
    pub fn mind_newer(&mut self, newer: &[&ReportFile]) {
        for entry in newer {
            let report = entry.report();
            if report.needs_attention() {
                self.untrusted.push(format!(
                    "{} is newer ({}); check it by name",
                    entry.file,
                    report.headline()
                ));
            }
        }
    }

    /// A tribunal of a few lenses must not pass for having left out one whose last word was a finding that blocks.
    pub fn mind_skipped_lenses(&mut self, all: &[ReportFile]) {
        let mut runs = all
            .iter()
            .take_while(|entry| entry.kind == ReportKind::Tribunal);
        let Some(newest) = runs.next().map(ReportFile::report) else {
            return;
        };
        let mut skipped = Vec::from_iter(newest.units_with(UnitStatus::Skipped));
        for entry in runs {
            let report = entry.report();
            let blocking = report.findings.iter().filter(|finding| finding.blocks());
            let raisers = Vec::from_iter(blocking.flat_map(|finding| &finding.units));
            for Unit { name, .. } in skipped.iter().filter(|lens| raisers.contains(&&lens.name)) {
                let file = &entry.file;
                self.untrusted.push(format!(
                    "it skips {name}, which has a blocking finding in {file}"
                ));
            }
            let has_run = |name| {
                report
                    .unit(name)
                    .is_some_and(|lens| lens.status != UnitStatus::Skipped)
            };
            skipped.retain(|lens| !has_run(&lens.name));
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
