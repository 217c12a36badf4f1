//! A line that opens with "Reviewers:". Whatever goes wrong in it befell one of them, under whatever name.

use super::failures;
use super::reading::Reading;
use super::words::{self, CROSSES};
use crate::report::unit;
use crate::text::terms;

#[rustfmt::skip]
const LABELS: &[&str] = &["reviewer", "reviewers", "agents", "subagents", "auditors", "models", "lenses"];
/// Elsewhere these are as often said of the code.
#[rustfmt::skip]
const MISHAPS: &[&str] = &[
    "failure", "no output", "no response", "no result", "empty output", "empty response", "offline",
];
#[rustfmt::skip]
const NOT_NAMES: &[&str] = &[
    "none", "neither", "nobody", "nothing", "one", "two", "both", "all", "it", "they", "this", "that", "some",
    "tests", "build", "ci", "lint",
];

/// `None` for a sentence with no label, which goes on with the line before.
pub fn is_opened_by(sentence: &str) -> Option<bool> {
    let (label, _) = sentence.split_once(':')?;
    let is_label = words::split(label).count() <= 3 && !label.contains('`');
    is_label.then(|| label.split([' ', '_']).any(|word| terms::is(word, LABELS)))
}

pub fn read(reading: &mut Reading<'_>, sentence: &str, offset: usize) {
    // "Reviewers failed: none" has been read already.
    let list = match sentence.split_once(':') {
        Some((_, list)) if is_opened_by(sentence).is_some() => list,
        _ => sentence,
    };
    for entry in list.split([',', ';', '·', '|']) {
        let crossed = entry.split_once(CROSSES).map(|(name, _)| name.trim());
        if let Some(name) = crossed
            .or_else(|| failed_in_aside(entry))
            .or_else(|| failed_by_name(entry))
            .and_then(unit::name_in)
        {
            reading.blame(&name, entry.trim());
        } else if crossed.is_some() || failures::is_asserted_in(entry) || has_mishap(entry) {
            return reading.possible_failures.push((offset, sentence.into()));
        }
    }
}

/// The name in "ada (timed out)".
fn failed_in_aside(entry: &str) -> Option<&str> {
    let (name, aside) = entry.split_once('(')?;
    let has_failed = terms::starts(aside, &["timed out", "failed", "errored", "crashed"]);
    (has_failed && !terms::has(aside, &["retried", "retry", "rerun", "then", "once"]))
        .then_some(name)
}

/// The name in "Lintbot did not run".
fn failed_by_name(entry: &str) -> Option<&str> {
    let (name, rest) = entry.trim_start().split_once(' ')?;
    let has_failed = terms::starts(
        rest,
        &["did not run", "timed out", "failed with", "was unavailable"],
    );
    (has_failed && name.starts_with(char::is_uppercase) && !terms::is(name, NOT_NAMES))
        .then_some(name)
}

/// A reviewer may be named for the failures that it hunts.
fn has_mishap(entry: &str) -> bool {
    terms::before(entry, MISHAPS)
        .is_some_and(|before| !before.ends_with('-') && !words::is_denied(before))
        && !terms::has(entry, &["failure hunter", "failure mode", "failure modes"])
}
