//! The words that reports use for severities, for "none" and for "dealt with".

use crate::report::model::{Location, Severity};
use crate::text::{pattern, terms};

/// These mean a severity wherever they stand as a label.
const RATINGS: [(Severity, &[&str]); 4] = [
    (
        Severity::Critical,
        &["critical", "crit", "blocker", "showstopper", "p0"],
    ),
    (Severity::High, &["high", "major", "p1"]),
    (Severity::Medium, &["medium", "med", "moderate", "p2"]),
    (Severity::Low, &["low", "minor", "nit", "p3", "p4"]),
];
/// These do only where a severity is expected. Elsewhere "Important:" opens a remark.
const LOOSE_RATINGS: [(Severity, &[&str]); 4] = [
    (
        Severity::Critical,
        &["criticals", "blockers", "showstoppers", "fatal"],
    ),
    (
        Severity::High,
        &["important", "serious", "severe", "highs", "majors"],
    ),
    (
        Severity::Medium,
        &["warning", "warnings", "warn", "mediums"],
    ),
    (
        Severity::Low,
        &[
            "lows",
            "minors",
            "info",
            "informational",
            "nits",
            "nitpick",
            "nitpicks",
            "notable",
            "suggestion",
            "suggestions",
            "trivial",
            "cosmetic",
        ],
    ),
];
/// What may stand beside a severity without making it the title of one finding.
const NOUNS: [&str; 30] = [
    "severity",
    "priority",
    "risk",
    "risks",
    "level",
    "impact",
    "finding",
    "findings",
    "issue",
    "issues",
    "bugs",
    "problems",
    "concerns",
    "vulnerabilities",
    "items",
    "gaps",
    "defects",
    "observations",
    "security",
    "code",
    "quality",
    "open",
    "new",
    "remaining",
    "found",
    "identified",
    "and",
    "or",
    "count",
    "total",
];

/// After "none", these say that there is something after all.
#[rustfmt::skip]
const TAKING_BACK: &[&str] = &[
    "but", "however", "except", "although", "though", "apart", "aside", "besides", "other than", "must",
    "unless", "yet",
];
/// Beside "fixed", these leave a finding open.
#[rustfmt::skip]
const NOT_QUITE: &[&str] = &[
    "partial", "partially", "partly", "in part", "but", "yet", "for now", "unresolved", "reopened", "pending",
    "still", "upstream", "if", "once", "will", "to fix", "required", "valid", "reverted", "regressed",
    "not merged", "unmerged", "on a branch", "scheduled", "planned", "incorrectly", "without fix", "without a fix",
    "unverified", "by both", "by all", "by every",
];
#[rustfmt::skip]
const OBJECTIONS: &[&str] = &[
    "block", "blocks", "blocked", "blocking findings", "fail", "failed", "reject", "rejected", "no go",
    "not ready", "not approved", "do not merge", "do not ship", "request changes", "requested changes",
    "changes requested", "changes required", "needs work", "needs changes", "needs revision", "needs fixes",
];
/// What keeps a reviewer from running.
#[rustfmt::skip]
const TROUBLE: &[&str] = &[
    "quota", "usage limit", "session limit", "spend limit", "rate limited", "timed out", "unavailable",
    "not available", "unreachable", "not installed", "not logged in", "not authenticated", "out of credits",
    "exhausted", "crashed", "failed", "429", "unauthenticated", "authentication required", "limit reached",
];
#[rustfmt::skip]
const NONE_OPENINGS: &[&str] = &["there", "no", "none", "nothing", "nil", "n/a", "zero", "0", "empty", "clean"];
#[rustfmt::skip]
pub const RESOLVED_CUES: &[&str] = &[
    "fix", "resolved", "corrected", "closed", "addressed", "remediated", "mitigated", "patched", "done", "accepted",
    "dismiss", "withdrawn", "refuted", "retracted", "rejected", "false", "by design",
];
/// As a heading these may stand over anything, so they rate only in a cell or a field.
const SLIGHT: &[&str] = &[
    "note",
    "notes",
    "observation",
    "nice to have",
    "optional",
    "question",
    "style",
    "advisory",
];
pub const CROSSES: [char; 3] = ['❌', '✗', '✘'];
/// These are rated high or low too.
pub const OTHER_SCALES: &[&str] = &["confidence", "effort", "likelihood", "complexity"];

/// From its first letter or digit on.
pub fn unmarked(text: &str) -> &str {
    text.trim_start_matches(|c: char| !c.is_alphanumeric())
}

pub fn split(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty())
}

fn is_among(word: &str, words: &[&str]) -> bool {
    words.iter().any(|known| known.eq_ignore_ascii_case(word))
}

fn look_up(word: &str, table: &[(Severity, &[&str])]) -> Option<Severity> {
    table
        .iter()
        .find(|(_, words)| is_among(word, words))
        .map(|(severity, _)| *severity)
}

pub fn rating(word: &str) -> Option<Severity> {
    look_up(word, &RATINGS)
}

pub fn any_rating(word: &str) -> Option<Severity> {
    rating(word).or_else(|| look_up(word, &LOOSE_RATINGS))
}

/// Scales of P-numbers start at 0 or at 1, so a word beside one says more than the number.
pub fn is_code(word: &str) -> bool {
    word.ends_with(|c: char| c.is_ascii_digit())
}

/// The severity in a cell or a field: "HIGH, as reported", "🔴 Critical", "P2 (high)", "Medium-High".
pub fn severity(text: &str) -> Severity {
    let first = first_severity(text);
    raised_to(text).map_or(first, |raised| raised.min(first))
}

/// The rating that takes the place of another: "Low → High", "~~Low~~ High" or "upgraded to HIGH".
pub fn raised_to(text: &str) -> Option<Severity> {
    let raising = pattern!(
        &["→", "->", "~~", "upgraded", "raised", "escalated"],
        r"(?i)(?:→|->|[a-z0-9]~~|(?:upgraded|raised|escalated)(?: this| it)? to) *([a-z0-9]+)"
    );
    raising
        .captures_iter(text)
        .filter_map(|found| rating(&found[1]))
        .last()
}

fn first_severity(text: &str) -> Severity {
    let mut words = split(text);
    let Some((first, rated)) = words
        .next()
        .and_then(|word| Some((word, any_rating(word)?)))
    else {
        return severity_in_other_words(unmarked(text));
    };
    match words
        .next()
        .and_then(|word| Some((word, any_rating(word)?)))
    {
        Some((_, second)) if is_code(first) => second,
        Some((word, second)) if !is_code(word) && !text.contains(['→', '>', '(']) => {
            rated.min(second)
        }
        _ => rated,
    }
}

fn severity_in_other_words(text: &str) -> Severity {
    if terms::starts(text, &["should fix"]) {
        Severity::Medium
    } else if terms::is(text, SLIGHT) {
        Severity::Low
    } else {
        Severity::Unrated
    }
}

/// The severities in a phrase that says nothing else, such as "High-priority issues". Otherwise none.
pub fn severities_named(phrase: &str) -> Vec<Severity> {
    let (mut named, mut coded) = (Vec::new(), Vec::new());
    for word in split(phrase) {
        match any_rating(word) {
            Some(severity) if is_code(word) => coded.push(severity),
            Some(severity) => named.push(severity),
            None if is_among(word, &NOUNS) || word.bytes().all(|byte| byte.is_ascii_digit()) => {}
            None => return Vec::new(),
        }
    }
    named.dedup();
    if named.is_empty() { coded } else { named }
}

/// The severity that a column or a row counts.
pub fn severity_counted(label: &str) -> Option<Severity> {
    severities_named(label.split(['(', '—']).next()?)
        .first()
        .copied()
}

pub fn leading_number(text: &str) -> Option<usize> {
    text.split(|c: char| !c.is_ascii_digit())
        .next()?
        .parse()
        .ok()
}

/// In figures, or a small one in letters.
pub fn number(word: &str) -> Option<usize> {
    let names = [
        "zero", "one", "two", "three", "four", "five", "six", "seven", "eight",
    ];
    names
        .iter()
        .position(|name| name.eq_ignore_ascii_case(word))
        .or_else(|| word.parse().ok())
}

pub fn is_total(name: &str) -> bool {
    terms::has(name, &["total", "totals"])
        || terms::is(name, &["distinct findings", "unique findings"])
}

/// A cell or bullet that stands in for there being none. A finding may well begin "Nothing" or "None of".
pub fn is_placeholder(text: &str) -> bool {
    let bare = text.trim_matches(|c: char| !c.is_alphanumeric());
    let after_none = terms::strip(text, &["none"]).unwrap_or_default();
    bare.is_empty()
        || terms::is(
            bare,
            &[
                "none",
                "none found",
                "nothing",
                "n/a",
                "no finding",
                "no findings",
            ],
        )
        || terms::strip(bare, &["none"])
            .and_then(|rest| rest.strip_prefix(' '))
            .is_some_and(is_participle)
        || [".", " (", " —", " –"]
            .iter()
            .any(|gap| after_none.starts_with(gap))
}

pub fn is_participle(word: &str) -> bool {
    word.bytes().all(|byte| byte.is_ascii_alphabetic()) && word.to_ascii_lowercase().ends_with("ed")
}

/// The first sentence is one of the ways of saying "none", and nothing after it takes that back.
pub fn says_none(text: &str) -> bool {
    let text = unmarked(text);
    if !terms::starts(text, NONE_OPENINGS) {
        return false;
    }
    let none = pattern!(concat!(
        r"(?i-u)^(there (are|were) )?(none|nothing|nil|n/a|zero|0|empty|clean|",
        r"(no|zero|0)( (open|new|other|blocking|deferrable|critical|high|medium|low|major|minor|important|security|severity|priority|or|and|actionable|significant|material|unresolved|confirmed|remaining|outstanding|correctness|p[0-3])|[-/](severity|priority|high|major|medium|p[0-3])|,)*",
        r" (findings?|items?|rows?|issues?|units?|problems?|blockers?|bugs?|concerns?|vulnerabilit(y|ies)))",
        r"( (was|were))?( (found|[a-z]+ed|remain(s|ing)?|outstanding|open|to report))?",
        r"( (in|at|by|during|for|across) (this|the|any|all)( [a-z]+){1,2}| this [a-z]+)?$",
    ));
    let end = pattern!(r"[.!;:(—–\n]| - ")
        .find(text)
        .map_or(text.len(), |end| end.start());
    let (first, rest) = text.split_at(end);
    none.is_match(first.trim_end_matches(|c: char| !c.is_alphanumeric()))
        && !terms::has(rest, TAKING_BACK)
        && cited(rest).is_none()
}

/// A status that says the finding was fixed, accepted or withdrawn.
pub fn says_resolved(status: &str) -> bool {
    let resolved = pattern!(
        RESOLVED_CUES,
        concat!(
            r"(?i)^[^a-z0-9]*(all |already |now |risk |verified )?(fixed|resolved|corrected|closed|addressed|remediated|mitigated|patched|done|accepted[ -]risk|",
            r"accepted|dismissed|withdrawn|refuted|retracted|false[ -]positive|won.?t[ -]?fix|by design)($|[^a-z-])",
        )
    );
    resolved.is_match(status)
        && !terms::has(status, NOT_QUITE)
        && !status.contains('?')
        // "Fixed in 3.0.7" is about a dependency's release, which the project may not have.
        && !pattern!(r"(?i-u)\bin (version )?v?[0-9]+\.[0-9]").is_match(status)
}

/// A verdict against the code.
pub fn is_objection(verdict: &str) -> bool {
    terms::starts(&unmarked(verdict).replace('_', " "), OBJECTIONS)
}

pub fn tells_of_trouble(text: &str) -> bool {
    terms::has(text, TROUBLE)
}

/// Whether these words, which come before some term, deny it or only suppose it.
pub fn is_denied(before: &str) -> bool {
    let clause = before
        .rsplit(['.', ';', ':', '(', '—', '\n'])
        .next()
        .unwrap_or_default();
    let denials = [
        "no", "not", "none", "zero", "0", "neither", "nor", "nothing", "without", "if", "unless",
        "any",
    ];
    let recent: Vec<_> = split(clause).collect();
    let recent = recent.iter().rev().take(5);
    recent
        .take_while(|word| !is_among(word, &["but", "and", "one", "1", "because", "since", "as"]))
        .any(|word| is_among(word, &denials))
}

/// The first `path:line` in some text.
pub fn cited(text: &str) -> Option<Location> {
    let words = text.split(|c: char| c.is_whitespace() || "`;".contains(c));
    words
        .filter(|word| word.contains(':'))
        .filter_map(Location::parse)
        .find(|location| location.line.is_some())
}
