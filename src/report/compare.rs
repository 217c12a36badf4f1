//! What changed between two reports, finding by finding.

use serde::Serialize;

use super::model::{Finding, Location, Report, ReportKind};
use super::unit::STANDARD;
use crate::text::pattern;
use crate::text::similarity::WordSet;

/// Pairing is quadratic; past this only unchanged findings are paired.
const MAX_PAIRS: usize = 1_000_000;
/// Titles this alike, in one file, are one finding beyond much doubt.
const CERTAIN: f64 = 0.75;
/// So many lines apart, two places may still be one.
pub const NEARBY: usize = 20;

/// What identifies a finding from one report to the next.
pub struct Likeness<'a> {
    words: WordSet,
    /// Its words that are plainly from the code, such as `GET` or `parse_body`.
    names: WordSet,
    location: Option<&'a Location>,
    units: &'a [String],
}

impl<'a> Likeness<'a> {
    pub fn new(gist: &str, location: Option<&'a Location>, units: &'a [String]) -> Self {
        let is_name =
            |word: &&str| word.contains(['_', '`']) || word.chars().skip(1).any(char::is_uppercase);
        Self {
            words: WordSet::of(gist),
            names: WordSet::of(&Vec::from_iter(gist.split(' ').filter(is_name)).join(" ")),
            location,
            units,
        }
    }

    pub fn of(finding: &'a Finding) -> Self {
        Self::new(finding.gist(), finding.location.as_ref(), &finding.units)
    }

    /// How alike the titles are, if the two are certainly the same finding. One word may be all that tells two
    /// findings apart, so titles that differ must be near each other, and name the same things.
    pub fn certainly(&self, other: &Self) -> Option<f64> {
        let places = self.location.zip(other.location);
        let is_same_place =
            places.map_or_else(|| self.shares_unit_with(other), |(a, b)| a.path == b.path);
        let is_same_subject = match self.distance_to(other) {
            _ if self.words == other.words => true,
            Some(lines) => lines <= NEARBY && self.names.is_nested_with(&other.names),
            None => self.words.is_nested_with(&other.words),
        };
        let score = self.words.likeness(&other.words);
        (is_same_place && is_same_subject && score >= CERTAIN).then_some(score)
    }

    /// In lines.
    pub fn distance_to(&self, other: &Self) -> Option<usize> {
        Some(self.location?.line?.abs_diff(other.location?.line?))
    }

    fn shares_unit_with(&self, other: &Self) -> bool {
        self.units.is_empty()
            || other.units.is_empty()
            || self.units.iter().any(|unit| other.units.contains(unit))
    }

    /// A score if the two may be the same finding. The closer the places, the more rewording is allowed.
    pub fn with(&self, other: &Self) -> Option<f64> {
        let share_unit = self.shares_unit_with(other);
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
    /// The ids of those still open that were paired on a likeness alone.
    pub guessed: Vec<String>,
    /// Why the comparison itself may be wrong.
    pub caveats: Vec<String>,
    /// The ids of the new findings whose unit did not finish, or did not run, in the older report.
    #[serde(skip)]
    pub perhaps_not_new: Vec<String>,
}

impl Comparison {
    pub fn of(old: &Report, new: &Report) -> Self {
        let mut comparison = Self {
            caveats: caveats(old, new),
            ..Self::default()
        };
        let mut old_paired = vec![false; old.findings.len()];
        let mut new_paired = vec![false; new.findings.len()];
        for (before, after) in candidates(&old.findings, &new.findings) {
            if !old_paired[before] && !new_paired[after] {
                old_paired[before] = true;
                new_paired[after] = true;
                let (before, after) = (&old.findings[before], &new.findings[after]);
                if before.id != after.id
                    && Likeness::of(before)
                        .certainly(&Likeness::of(after))
                        .is_none()
                {
                    comparison.guessed.push(after.id.clone());
                }
            }
        }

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
        let mut parts = self
            .lists()
            .map(|(name, findings)| format!("{} {name}", findings.len()));
        if !self.guessed.is_empty() {
            parts[1] += &format!(" ({} by a guess)", self.guessed.len());
        }
        parts.join(", ")
    }
}

fn caveats(old: &Report, new: &Report) -> Vec<String> {
    let mut caveats = Vec::new();
    if !old.unsure.is_empty() {
        caveats.push(
            "the older report is unsure, so what is new may have been in a part that was not read"
                .into(),
        );
    }
    if !new.unsure.is_empty() {
        caveats.push("the newer report is unsure, so nothing is called gone".into());
    }
    if is_past_limit(&old.findings, &new.findings) {
        caveats.push("there are too many findings to pair those that were reworded".into());
    }
    caveats
}

fn is_past_limit(old: &[Finding], new: &[Finding]) -> bool {
    old.len().saturating_mul(new.len()) > MAX_PAIRS
}

/// A title's words without its counts, asides and endings, which is what most often changes between reports.
fn essence(finding: &Finding) -> WordSet {
    let bare = pattern!(r"\([^)]*\)|[0-9]+").replace_all(finding.gist(), " ");
    let words = bare.split(|c: char| !c.is_alphabetic());
    WordSet::of(&String::from_iter(
        words.flat_map(|word| word.chars().take(6).chain([' '])),
    ))
}

/// A finding that a report describes in fuller or fewer words than before. It ranks below every other match.
fn retold(before: &Finding, after: &Finding, essences: (&WordSet, &WordSet)) -> Option<f64> {
    let is_same_file = before
        .location
        .as_ref()
        .zip(after.location.as_ref())
        .is_none_or(|(a, b)| a.path == b.path);
    if !is_same_file || before.severity != after.severity || before.units != after.units {
        return None;
    }
    let score = essences.0.likeness(essences.1);
    (score >= 0.4).then_some(score - 1.0)
}

fn is_same_path(a: &Finding, b: &Finding) -> bool {
    let [a, b] = [a, b].map(|finding| finding.location.as_ref().map(|place| &place.path));
    a == b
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
        .filter_map(|(index, finding)| Some((index, *by_id.get(&finding.id)?)))
        // Namesakes in one file are numbered in order, so one more above them changes their ids.
        .filter(|&(before, after)| {
            old[before].location == new[after].location || is_past_limit(old, new)
        });
    let mut scored = Vec::new();
    if !is_past_limit(old, new) {
        let later: Vec<_> = new
            .iter()
            .map(|finding| (finding, Likeness::of(finding), essence(finding)))
            .collect();
        for (old_index, before) in old.iter().enumerate() {
            let (likeness, words) = (Likeness::of(before), essence(before));
            for (new_index, (after, other, other_words)) in later.iter().enumerate() {
                // A guess must not pass off something graver as already known.
                let score = if after.severity.is_severe() && after.severity < before.severity {
                    likeness.certainly(other)
                } else {
                    likeness
                        .with(other)
                        .or_else(|| retold(before, after, (&words, other_words)))
                };
                // The same words in the same file outrank any likeness.
                let score = if before.gist() == after.gist() && is_same_path(before, after) {
                    Some(2.0)
                } else {
                    score
                };
                let distance = likeness.distance_to(other);
                scored.extend(score.map(|score| (score, distance, (old_index, new_index))));
            }
        }
    }
    scored.sort_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
    unchanged
        .chain(scored.into_iter().map(|(.., pair)| pair))
        .collect()
}

/// A finding of no known unit could be anyone's, so then every unit must have finished.
fn was_checked(finding: &Finding, report: &Report) -> bool {
    if !report.unsure.is_empty() {
        return false;
    }
    let is_complete = report.trust().is_complete();
    match report.kind {
        ReportKind::Other if report.units.is_empty() => is_complete,
        _ if !finding.units.is_empty() => finding.units.iter().all(|unit| report.completed(unit)),
        ReportKind::Checkpoint => is_complete && STANDARD.iter().all(|unit| report.completed(unit)),
        _ => is_complete && report.units.iter().all(|unit| report.completed(&unit.name)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::report::formats::markdown::parse;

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
    fn a_loose_pairing_is_called_a_guess() {
        let old = report(
            "DONE",
            &["| Payout is not transactional (money may be lost) | security | |"],
        );
        let new = report(
            "DONE",
            &["| Payouts run without a transaction | security | |"],
        );
        assert_eq!(
            Comparison::of(&old, &new).words(),
            "0 new, 1 still open (1 by a guess), 0 gone, 0 not re-checked"
        );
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
