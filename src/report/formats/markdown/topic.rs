//! What a heading says about everything under it.

use super::entry;
use super::outline::{Block, DEEPEST_HEADING};
use super::words;
use crate::report::model::{Disposition, Severity};
use crate::report::unit;
use crate::text::{pattern, terms};

#[rustfmt::skip]
const RECAP: &[&str] = &[
    "summary", "overview", "tldr", "tl;dr", "recommendation", "recommendations", "recommended", "next steps",
    "action items", "actions", "roadmap", "plan", "priorities", "fix order", "conclusion", "conclusions",
    "verdict", "assessment", "outcome", "follow up", "follow ups", "at a glance", "statistics",
    "metrics", "scorecard",
];
#[rustfmt::skip]
const FINDINGS: &[&str] = &[
    "findings", "issues", "problems", "bugs", "vulnerabilities", "defects", "concerns", "dispositions",
];
#[rustfmt::skip]
const BACKGROUND: &[&str] = &[
    "scope", "method", "methodology", "approach", "context", "background", "introduction", "project state",
    "baseline", "contents", "references", "appendix", "metadata", "files reviewed", "files examined",
    "files changed", "areas reviewed", "areas examined", "areas changed", "strength", "strengths", "positive",
    "positives", "well", "good", "clean", "passed", "verified", "verification", "checklist", "ideas", "notes",
    "threat model", "signoff", "sign off", "compliance", "reviewers", "agents", "reviewer status",
    "reviewer results", "agent status", "agent results", "limitations",
];
/// What follows "severity" in the heading of a legend.
#[rustfmt::skip]
const SCALES: &[&str] = &[
    "legend", "key", "scale", "definition", "definitions", "levels", "guide", "rubric", "criteria",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Topic {
    Disposition(Disposition),
    Severity(Severity),
    Triage,
    Resolved,
    Incomplete,
    /// Findings, with no word of how severe.
    Findings,
    /// A summary or a plan, which repeats findings that are listed elsewhere.
    Recap,
    /// What the severities mean.
    Legend,
    /// Scope, method, praise and the like.
    Background,
    Unit(&'static str),
    Unknown,
}

impl Topic {
    pub fn of(heading: &str) -> Self {
        let text = unnumbered(heading);
        let (head, tail) = head_and_tail(text);
        if let Some(disposition) = disposition(text) {
            Self::Disposition(disposition)
        } else if is_incomplete_heading(text) {
            Self::Incomplete
        } else if pattern!(
            &["triage"],
            r"(?i)^needs[ -]triage\]?( *$| *\([0-9]+\)| items| findings)"
        )
        .is_match(text)
        {
            Self::Triage
        } else if let Some(topic) = by_severity(head, tail) {
            topic
        } else if is_resolved_heading(head) {
            Self::Resolved
        } else if let Some(name) = unit::standard(head) {
            Self::Unit(name)
        } else {
            by_subject(head)
        }
    }

    /// Whether whatever is listed under it is a finding, however it is written.
    pub fn is_group(self) -> bool {
        matches!(
            self,
            Self::Disposition(_) | Self::Severity(_) | Self::Triage | Self::Resolved
        )
    }
}

/// Without a leading number or symbol.
fn unnumbered(heading: &str) -> &str {
    let text = words::unmarked(heading);
    let number = pattern!(r"^([0-9]+(\.[0-9]+)*[.)]?|[A-Z][.)]) +").find(text);
    words::unmarked(&text[number.map_or(0, |number| number.end())..])
}

/// Splits "High priority (this sprint)" or "HIGH — title".
fn head_and_tail(text: &str) -> (&str, &str) {
    let mark = text.find(['(', '[', '—', '–', ':', '|']);
    let mut hyphens = text.match_indices(" -").map(|(at, _)| at);
    let dash = hyphens.find(|at| text[at + 1..].trim_start_matches('-').starts_with(' '));
    text.split_at(mark.into_iter().chain(dash).min().unwrap_or(text.len()))
}

fn disposition(text: &str) -> Option<Disposition> {
    let (word, rest) = text.split_once(' ').unwrap_or((text, ""));
    // "Blocks the release" is a sentence, and "BLOCKS" or "Blocks — must resolve" a keyword.
    let is_keyword = !word.contains(char::is_lowercase)
        || !rest.starts_with(char::is_alphabetic)
        || terms::starts(rest, &["findings", "issues"]);
    if pattern!(&["must", "required", "blocking"], r"(?i)^(must[ -]fix|required (changes|fixes)|blocking( issues| findings| items)?( *$| *[(:—]))").is_match(text) {
        return Some(Disposition::Blocks);
    }
    Disposition::of(text).filter(|_| is_keyword)
}

pub fn is_incomplete_heading(text: &str) -> bool {
    pattern!(&["incomplete", "fail"], r"(?i)^[^a-z]*incomplete([_ -](results?|units?|reviewers?|agents?)(?-u:\b)| *($|[^a-z ]))|^[^a-z]*((agent|reviewer) failures|failed (agents|reviewers))[^a-z]*$"
    )
    .is_match(text)
}

fn by_severity(head: &str, tail: &str) -> Option<Topic> {
    if terms::starts(head, &["should fix"]) {
        return Some(Topic::Severity(Severity::Medium));
    } else if terms::starts(head, &["nice to have", "nice to haves"]) {
        return Some(Topic::Severity(Severity::Low));
    }
    let named = words::severities_named(head);
    let worst = *named.iter().min()?;
    let is_one_word = words::split(head).count() == 1;
    let is_plural =
        head.trim_end().ends_with(['s', 'S']) || terms::ends(head.trim_end(), &["priority"]);
    // "HIGH — tokens never expire" is one finding, and "HIGH (5) — active risk" or "HIGH — fix this week" many.
    let is_remark = is_bare_aside(tail)
        || pattern!(
            r"(?i)^\([0-9]+[^)]*\)|^[^a-z]*(must|should|nice|consider|fix (now|before|this|soon|imm)|[0-9]+ (findings?|issues?|items?))"
        )
        .is_match(tail);
    let restated = words::severities_named(tail);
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

/// It has no words, or none outside its brackets.
fn is_bare_aside(tail: &str) -> bool {
    let after = tail.strip_prefix('(').and_then(|rest| rest.split_once(')'));
    words::unmarked(after.map_or(tail, |(_, after)| after)).is_empty()
}

fn is_resolved_heading(head: &str) -> bool {
    let resolved = pattern!(
        words::RESOLVED_CUES,
        concat!(
            r"(?i-u)^((previous(ly)?|prior|already|recently|declared|known|issues|findings|items|risks|bugs|critical|high|now|/) )*",
            r"(resolved|fixed|closed|addressed|remediated|accepted|dismissed|withdrawn|refuted|rejected|false[ -]positives?|won'?t[ -]fix|fixes (applied|made)|applied fixes)",
            r"( *$| (issues|findings|items|candidates|risks?|bugs|since|in|during|this|from|by|as)\b| */ *(accepted|resolved|fixed|closed|dismissed|false))",
        )
    );
    // "Accepted findings" are as often those that were upheld.
    resolved.is_match(head) && !terms::starts(head, &["accepted findings", "accepted issues"])
}

/// "Important (all resolved)", as against "Important (2 resolved)".
pub fn says_all_resolved(heading: &str) -> bool {
    let (_, tail) = head_and_tail(unnumbered(heading));
    words::says_resolved(tail) && !tail.contains(|c: char| c.is_ascii_digit())
}

fn by_subject(head: &str) -> Topic {
    let is_legend = terms::is(head.trim_end(), &["legend", "key"])
        || terms::after(head, &["severity", "priority", "rating", "risk"])
            .any(|rest| terms::starts(rest.trim_start(), SCALES));
    let is_selection = terms::after(head, &["top"]).any(|rest| rest.starts_with(' '));
    if is_legend {
        Topic::Legend
    } else if terms::has(head, RECAP) || terms::ends(head, &["decision"]) || is_selection {
        Topic::Recap
    } else if terms::has(head, BACKGROUND) || terms::starts(head, &["no findings", "no issues"]) {
        Topic::Background
    } else if terms::has(head, FINDINGS) || terms::is(head.trim_end(), &["open"]) {
        Topic::Findings
    } else {
        Topic::Unknown
    }
}

/// Whether this is where the report turns from its opening to its findings.
pub fn opens_list(block: &Block) -> bool {
    block.level().is_some()
        && (Topic::of(&block.text).is_group() || entry::rated(&block.text).is_some())
}

/// A line in bold heads a group if it names a severity, and a finding if it is numbered, labelled or rated.
pub fn bold_level(line: &str) -> Option<usize> {
    if line.len() > 300 || entry::is_count(line) {
        None
    } else if matches!(Topic::of(line), Topic::Severity(_))
        && !terms::is(
            line.trim_end_matches(':'),
            &["important", "warning", "suggestion"],
        )
    {
        Some(DEEPEST_HEADING + 1)
    } else if entry::is_numbered(line) || entry::rated(line).is_some() {
        Some(DEEPEST_HEADING + 2)
    } else {
        None
    }
}
