//! Whether a passage that speaks of something severe can be speaking of a finding that was read.

use std::collections::{HashMap, HashSet};

use super::reading::Reading;
use super::{clean, words};
use crate::report::model::{Finding, Severity, label_of};
use crate::text::{pattern, terms};

/// Weighing each rating in a passage is slow, so one with more is simply doubted.
pub const MAX_RATINGS: usize = 32;
#[rustfmt::skip]
const SEVERE_CUES: &[&str] = &["crit", "high", "blocker", "major", "p0", "p1", "severe", "serious"];

/// What a passage may be referring to when it speaks of something severe.
pub struct KnownFindings {
    pub blocking: HashSet<Severity>,
    any: HashSet<Severity>,
    pub paths: HashSet<String>,
    labels: HashMap<String, Severity>,
    is_said_clean: bool,
}

impl KnownFindings {
    pub fn of(reading: &Reading<'_>) -> Self {
        let report = &reading.report;
        let all: Vec<&Finding> = report.items().chain(&report.resolved).collect();
        Self {
            blocking: report
                .findings
                .iter()
                .filter(|finding| finding.blocks())
                .map(|finding| finding.severity)
                .collect(),
            labels: all
                .iter()
                .filter_map(|finding| Some((finding.label.clone()?, finding.severity)))
                .collect(),
            is_said_clean: reading.says_clean,
            any: all.iter().map(|finding| finding.severity).collect(),
            paths: all
                .iter()
                .filter_map(|finding| Some(finding.location.as_ref()?.path.clone()))
                .collect(),
        }
    }

    pub fn has_label_of(&self, text: &str) -> bool {
        label_of(text).is_some_and(|label| self.labels.contains_key(label))
    }

    pub fn lacks_what_is_said_in(&self, text: &str) -> bool {
        let severe = pattern!(
            SEVERE_CUES,
            concat!(
                r"(?-u)\b(CRITICAL|CRIT|HIGH|BLOCKER|MAJOR|P0|P1)\b|",
                r"(?i:\b(critical|high|major|severe|serious)(?:[ -](?:severity|priority)|(?: [a-z]+)? (?:finding|issue|bug|vulnerabilit|flaw|defect|problem))|",
                r#"\b(?:severity|priority|rated|is|as)[ :="']+(critical)\b|\b(?:severity|priority|rated)[ :="']+(?:is )?(high|major)\b|\b(blocker)s?\b|"#,
                r"(?:^|[>(\[,;:/] ?)(critical|high) ?(?:[<)\],;:.]|$)|[(\[](critical|high)/|\b(?:a|one|another) (critical) )",
            )
        );
        let cites_other_file =
            words::cited(text).is_some_and(|place| !self.paths.contains(&place.path));
        if severe.find_iter(text).nth(MAX_RATINGS).is_some() {
            return true;
        }
        severe.captures_iter(text).any(|found| {
            let Some(word) = found.iter().skip(1).flatten().next() else {
                return false;
            };
            let (before, after) = (&text[..word.start()], &text[word.end()..]);
            let sentence = sentence_at(text, word.start());
            let is_settled = clean::says_all_fixed(sentence)
                || (self.is_said_clean && is_of_earlier_review(before, sentence));
            let is_none = pattern!(
                r"(?i)^[a-z -]{0,20}(\([^)]*\))?[:=] *(0|none)(?-u:\b)|^ confidence|^ 0 ?[,·|]"
            )
            .is_match(after);
            let is_idiom = terms::starts(after.trim_start(), &["path", "section"])
                && !terms::has(after, &["traversal"]);
            // "P1" may be the id of a slight finding.
            let is_id = matches!(
                self.labels.get(word.as_str()),
                Some(Severity::Medium | Severity::Low)
            );
            let Some(severity) = words::any_rating(word.as_str()).filter(|_| {
                !is_none
                    && !is_id
                    && !is_idiom
                    && !words::is_denied(before)
                    && !ends_with_other_scale(before)
                    && !is_settled
            }) else {
                return false;
            };
            // In prose "blocker" or "serious" may stand for either rating.
            let is_vague = !word.as_str().eq_ignore_ascii_case(severity.word())
                || word.as_str().contains(char::is_lowercase);
            let is_blocking =
                self.blocking.contains(&severity) || (is_vague && !self.blocking.is_empty());
            let refers_back = pattern!(r"(?i-u)\b(the|all|both|[0-9]+)( [a-z]+)? $")
                .is_match(before)
                && self.any.contains(&severity);
            cites_other_file || !(is_blocking || refers_back)
        })
    }
}

/// The sentence in which `at` falls.
fn sentence_at(text: &str, at: usize) -> &str {
    let start = text[..at]
        .rfind(['.', ':', ';', '\n'])
        .map_or(0, |end| end + 1);
    let mut rest = text[start..].split_inclusive(['.', '\n']);
    rest.next().unwrap_or_default()
}

/// "The earlier blocker", with no word that it still stands.
fn is_of_earlier_review(before: &str, sentence: &str) -> bool {
    let mut recent = before.rsplit(' ').take(3);
    recent.any(|word| {
        terms::is(
            words::unmarked(word),
            &["prior", "previous", "earlier", "original"],
        )
    }) && !terms::has(
        sentence,
        &[
            "still",
            "remains",
            "remain",
            "unresolved",
            "unfixed",
            "open",
            "not fixed",
            "not addressed",
            "partially",
            "partly",
        ],
    )
}

/// "Confidence: " or "the risk is ".
fn ends_with_other_scale(before: &str) -> bool {
    let label = before.trim_end_matches([' ', ':', '=']);
    let label = label.strip_suffix(" is").unwrap_or(label);
    terms::ends(label, words::OTHER_SCALES)
        || terms::ends(label, &["quality", "risk", "risk level", "coverage"])
}
