//! What changed between two reports, finding by finding.

use serde::Serialize;

use super::model::{Finding, Location, Report, ReportKind};
use super::unit::STANDARD;
use crate::text::similarity::WordSet;

/// Pairing is quadratic; past this only unchanged findings are paired.
const MAX_PAIRS: usize = 1_000_000;

/// What identifies a finding from one report to the next.
pub struct Likeness<'a> {
    words: WordSet,
    location: Option<&'a Location>,
    units: &'a [String],
}

impl<'a> Likeness<'a> {
    pub fn new(gist: &str, location: Option<&'a Location>, units: &'a [String]) -> Self {
        Self {
            words: WordSet::of(gist),
            location,
            units,
        }
    }

    pub fn of(finding: &'a Finding) -> Self {
        Self::new(finding.gist(), finding.location.as_ref(), &finding.units)
    }

    /// A score if the two are the same finding. The closer the places, the more rewording is allowed.
    pub fn with(&self, other: &Self) -> Option<f64> {
        let share_unit = self.units.is_empty()
            || other.units.is_empty()
            || self.units.iter().any(|unit| other.units.contains(unit));
        let needed = match self.location.zip(other.location) {
            Some((a, b)) if a.path != b.path => 0.85,
            Some((a, b))
                if share_unit && a.line.zip(b.line).is_some_and(|(a, b)| a.abs_diff(b) <= 3) =>
            {
                0.2
            }
            Some(_) => 0.4,
            None if share_unit => 0.5,
            None => 0.7,
        };
        let score = self.words.likeness(&other.words);
        (score >= needed).then_some(score - needed / 4.0)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Comparison {
    pub new: Vec<Finding>,
    /// As the newer report has them.
    pub still_open: Vec<Finding>,
    /// No longer reported by a unit that finished, which does not show that it was fixed.
    pub gone: Vec<Finding>,
    /// Its unit did not finish, or did not run, in the newer report.
    pub not_rechecked: Vec<Finding>,
    /// The ids of the new findings whose unit did not finish, or did not run, in the older report.
    #[serde(skip)]
    pub perhaps_not_new: Vec<String>,
}

impl Comparison {
    pub fn of(old: &Report, new: &Report) -> Self {
        let mut old_paired = vec![false; old.findings.len()];
        let mut new_paired = vec![false; new.findings.len()];
        for (before, after) in candidates(&old.findings, &new.findings) {
            if !old_paired[before] && !new_paired[after] {
                old_paired[before] = true;
                new_paired[after] = true;
            }
        }

        let mut comparison = Self::default();
        for (finding, is_paired) in new.findings.iter().zip(new_paired) {
            if is_paired {
                comparison.still_open.push(finding.clone());
                continue;
            }
            comparison.new.push(finding.clone());
            if !was_checked(finding, old) {
                comparison.perhaps_not_new.push(finding.id.clone());
            }
        }

        for (finding, _) in old
            .findings
            .iter()
            .zip(old_paired)
            .filter(|(_, is_paired)| !is_paired)
        {
            if was_checked(finding, new) {
                comparison.gone.push(finding.clone());
            } else {
                comparison.not_rechecked.push(finding.clone());
            }
        }
        comparison
    }

    pub fn lists(&self) -> [(&'static str, &[Finding]); 4] {
        [
            ("new", &self.new),
            ("still open", &self.still_open),
            ("gone", &self.gone),
            ("not re-checked", &self.not_rechecked),
        ]
    }

    pub fn words(&self) -> String {
        self.lists()
            .map(|(name, findings)| format!("{} {name}", findings.len()))
            .join(", ")
    }
}

/// Pairs of indices that may be one finding, likeliest first.
fn candidates(old: &[Finding], new: &[Finding]) -> Vec<(usize, usize)> {
    let by_id: std::collections::HashMap<_, _> = new
        .iter()
        .enumerate()
        .map(|(index, finding)| (&finding.id, index))
        .collect();
    let unchanged = old
        .iter()
        .enumerate()
        .filter_map(|(index, finding)| Some((index, *by_id.get(&finding.id)?)));
    let mut scored = Vec::new();
    if old.len().saturating_mul(new.len()) <= MAX_PAIRS {
        let later: Vec<_> = new.iter().map(Likeness::of).collect();
        for (before, likeness) in old.iter().map(Likeness::of).enumerate() {
            scored.extend(
                later
                    .iter()
                    .enumerate()
                    .filter_map(|(after, other)| Some((likeness.with(other)?, (before, after)))),
            );
        }
    }
    scored.sort_by(|a, b| b.0.total_cmp(&a.0));
    unchanged
        .chain(scored.into_iter().map(|(_, pair)| pair))
        .collect()
}

/// A finding of no known unit could be anyone's, so then every unit must have finished.
fn was_checked(finding: &Finding, report: &Report) -> bool {
    let everyone = || {
        report.kind == ReportKind::Checkpoint
            && !report.is_incomplete()
            && STANDARD.iter().all(|unit| report.completed(unit))
    };
    report.recognised
        && if finding.units.is_empty() {
            everyone()
        } else {
            finding.units.iter().all(|unit| report.completed(unit))
        }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::report::formats::checkpoint::parse;

    fn report(migration: &str, rows: &[&str]) -> Report {
        let units =
            format!("| Unit | State |\n|-|-|\n| security | DONE |\n| migration | {migration} |");
        parse(
            &format!(
                "{units}\n\n### DEFERRABLE\n\n| Finding | Source | File |\n|-|-|-|\n{}",
                rows.join("\n")
            ),
            ReportKind::Checkpoint,
        )
    }

    #[test]
    fn a_finding_is_gone_only_if_its_unit_looked_again() {
        let old = report(
            "DONE",
            &[
                "| S-1 — The session token is written to the log | security | auth.rs:42 |",
                "| Uploads have no size limit | security | up.rs:1 |",
                "| No rollback | migration | 3.sql:1 |",
                "| Nothing tests refunds | coverage | r.rs:1 |",
            ],
        );

        let new = report(
            "ERRORED",
            &[
                "| S-9 — Logging leaks session tokens | security | auth.rs:88 |",
                "| Passwords compared in variable time | security | auth.rs:42 |",
            ],
        );
        let titles = Comparison::of(&old, &new).lists().map(|(_, findings)| {
            findings
                .iter()
                .map(|f| f.gist().to_owned())
                .collect::<Vec<_>>()
        });
        assert_eq!(
            titles,
            [
                &["Passwords compared in variable time"][..],
                &["Logging leaks session tokens"],
                &["Uploads have no size limit"],
                &["No rollback", "Nothing tests refunds"],
            ]
        );
    }
}
