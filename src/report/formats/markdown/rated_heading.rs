//! Headings that give a severity to everything under them.

use super::topic::Topic;
use super::words;
use crate::report::model::Severity;
use crate::text::{pattern, terms};

/// What a list of findings may be called.
#[rustfmt::skip]
const LISTS: &[&str] = &[
    "findings", "issues", "bugs", "problems", "concerns", "vulnerabilities", "gaps", "defects", "flaws",
    "weaknesses", "violations", "observations", "improvements", "suggestions", "notes", "comments", "items",
];
/// After "high" or "critical" these make a phrase that rates nothing, as in "high-level notes".
#[rustfmt::skip]
const IDIOMS: &[&str] = &[
    "level", "path", "paths", "section", "hanging", "value", "availability", "traffic", "volume", "version",
];
/// What a blocker may stand in the way of, as in "release blockers".
#[rustfmt::skip]
const STAGES: &[&str] = &["deploy", "deployment", "release", "merge", "launch", "ship", "production", "go live"];
/// These name the rank, and the severity follows: "Tier 1: critical".
const RANKS: &[&str] = &["severity", "priority", "tier"];

/// `head` and `tail` are the heading before and from its first bracket, dash or colon.
pub fn topic(head: &str, tail: &str) -> Option<Topic> {
    if let Some(severity) = in_other_words(head) {
        return Some(Topic::Severity(severity));
    }
    // "HIGH-2" is one finding's id.
    if is_idiom(head) || pattern!(&["-"], r"^[A-Z]+-[0-9]+ *$").is_match(head) {
        return None;
    }
    if let Some(severity) = of_named_list(head).or_else(|| after_the_name(head, tail)) {
        return Some(Topic::Severity(severity));
    }
    let named = words::severities_named(head);
    let worst = *named.iter().min()?;
    let is_one_word = words::split(head).count() == 1;
    let is_plural =
        head.trim_end().ends_with(['s', 'S']) || terms::ends(head.trim_end(), &["priority"]);
    // "HIGH — tokens never expire" is one finding, and "HIGH (5) — active risk" or "HIGH — fix this week" many.
    let is_remark = is_bare_aside(tail)
        || says_it_is_empty(tail)
        || ends_with_count(tail)
        || (!is_one_word && words::number(words::unmarked(tail)).is_some())
        || pattern!(
            r"(?i)^\([0-9]+[^)]*\)|^[^a-z]*(must|should|nice|consider|fix (now|before|this|soon|imm)|[0-9]+ (findings?|issues?|items?))"
        )
        .is_match(tail);
    let before_aside = words::unmarked(tail).split('(').next().unwrap_or_default();
    let restated = words::severities_named(if words::is_code(head.trim_end()) {
        before_aside
    } else {
        tail
    });
    if !is_plural && !is_remark && restated.is_empty() {
        None
    } else if named.len() > 1 && worst.is_severe() && worst != named[named.len() - 1] {
        Some(Topic::Findings)
    } else if is_one_word {
        Some(Topic::Severity(words::severity(&format!("{head}{tail}"))))
    } else {
        Some(Topic::Severity(worst))
    }
}

/// The one severity that some words name, if they say nothing else: "(critical)".
pub fn only_severity(text: &str) -> Option<Severity> {
    match words::severities_named(text)[..] {
        [severity] => Some(severity),
        _ => None,
    }
}

fn in_other_words(head: &str) -> Option<Severity> {
    let is_optional = terms::strip(head.trim_end(), &["optional"])
        .is_some_and(|rest| rest.is_empty() || terms::is(rest.trim_start(), LISTS));
    let stopped = terms::strip(head, STAGES).map(str::trim);
    if stopped.is_some_and(|rest| terms::is(rest, &["blockers"])) {
        Some(Severity::Critical)
    } else if terms::starts(head, &["should fix", "should fixes"]) {
        Some(Severity::Medium)
    } else if is_optional || terms::starts(head, &["nice to have", "nice to haves"]) {
        Some(Severity::Low)
    } else {
        None
    }
}

fn is_idiom(head: &str) -> bool {
    let mut words = words::split(head);
    let is_relative = words
        .next()
        .is_some_and(|first| !terms::is(first, &["medium", "minor"]) && !words::is_code(first));
    is_relative && words.next().is_some_and(|second| terms::is(second, IDIOMS))
}

/// "Critical performance issues" or "Major suggestions": a rating, a few words, and the name of a list.
fn of_named_list(head: &str) -> Option<Severity> {
    let all: Vec<_> = words::split(head).collect();
    let [first, between @ .., last] = &all[..] else {
        return None;
    };
    let is_plain = |word: &&str| {
        words::any_rating(word).is_none()
            && !terms::is(word, words::OTHER_SCALES)
            && !terms::is(word, &["fixed", "resolved", "in", "with", "causes"])
    };
    let is_list = between.len() <= 3 && between.iter().all(is_plain) && terms::is(last, LISTS);
    // "Important notes" are remarks, and "Major / suggestions" two ranks.
    let is_remark = words::rating(first).is_none() && terms::is(last, &["notes", "comments"]);
    let is_joined = words::any_rating(last).is_some() && head.contains(['/', '&', ',']);
    words::any_rating(first).filter(|_| is_list && !is_remark && !is_joined)
}

/// "Findings — high" or "Priority 1: critical issues".
fn after_the_name(head: &str, tail: &str) -> Option<Severity> {
    let mut named = words::split(head).filter(|word| words::number(word).is_none());
    let name = named.next().filter(|_| named.next().is_none())?;
    // "Severity: high" is a finding's own field.
    let is_rank = terms::is(name, RANKS) && head.contains(|c: char| c.is_ascii_digit());
    let rating = words::unmarked(tail).split(['(', '—', ':']).next()?;
    only_severity(rating).filter(|_| is_rank || terms::is(name, &["findings", "issues"]))
}

/// "— none" or ": no issues found". "— None of the tests run" is a finding.
pub fn says_it_is_empty(tail: &str) -> bool {
    words::split(tail).count() <= 3 && words::says_none(tail)
}

/// "— sign-in (5)".
fn ends_with_count(tail: &str) -> bool {
    let aside = tail
        .strip_suffix(')')
        .and_then(|rest| rest.rsplit_once(" ("));
    aside
        .is_some_and(|(name, count)| count.parse::<u8>().is_ok() && words::split(name).count() <= 3)
}

/// It has no words, or none outside its brackets.
fn is_bare_aside(tail: &str) -> bool {
    let after = tail.strip_prefix('(').and_then(|rest| rest.split_once(')'));
    words::unmarked(after.map_or(tail, |(_, after)| after)).is_empty()
}
