//! What a heading says about everything under it.

use super::block::Block;
use super::words;
use super::{entry, rated_heading};
use crate::report::model::{Disposition, Severity};
use crate::report::unit;
use crate::text::{pattern, terms};

#[rustfmt::skip]
const RECAP: &[&str] = &[
    "summary", "overview", "tldr", "tl;dr", "recommendation", "recommendations", "recommended", "next steps",
    "action items", "actions", "roadmap", "plan", "priorities", "fix order", "conclusion", "conclusions",
    "verdict", "assessment", "outcome", "follow up", "follow ups", "at a glance", "statistics",
    "metrics", "stats", "order of work", "scorecard", "priority fixes", "quick wins",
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
/// Background too, unless the heading also speaks of findings.
#[rustfmt::skip]
const ASIDES: &[&str] = &[
    "questions", "assumptions", "residual risk", "residual risks", "commands", "test results", "test execution",
    "what was checked", "what i checked", "declined to judge",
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
        } else if is_resolved_heading(head) {
            Self::Resolved
        } else if let Some(topic) = rated_heading::topic(head, tail) {
            topic
        } else if is_put_off(head, tail) {
            Self::Disposition(Disposition::NonBlocking)
        } else if let Some(name) = unit::standard(head) {
            Self::Unit(name)
        } else {
            by_subject(head, tail)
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
    if terms::starts(text, &["nonblocking", "non blocking"])
        && terms::is(
            head_and_tail(rest).0.trim_end(),
            &[
                "",
                "concerns",
                "notes",
                "observations",
                "comments",
                "issues",
            ],
        )
    {
        return Some(Disposition::NonBlocking);
    }
    Disposition::of(text).filter(|_| is_keyword)
}

pub fn is_incomplete_heading(text: &str) -> bool {
    pattern!(&["incomplete", "fail"], r"(?i)^[^a-z]*incomplete([_ -](results?|units?|reviewers?|agents?)(?-u:\b)| *($|[^a-z ]))|^[^a-z]*((agent|reviewer) failures|failed (agents|reviewers))[^a-z]*$"
    )
    .is_match(text)
}

/// "Deferred items (not blocking)", as against one finding with that remark.
fn is_put_off(head: &str, tail: &str) -> bool {
    let is_list = terms::ends(
        head.trim_end(),
        &[
            "items",
            "findings",
            "issues",
            "observations",
            "notes",
            "follow ups",
        ],
    );
    is_list && terms::has(tail, &["not blocking", "non blocking"])
}

/// "Critical / high findings".
pub fn names_critical_and_high(heading: &str) -> bool {
    let mut named = words::severities_named(head_and_tail(unnumbered(heading)).0);
    named.sort();
    named == [Severity::Critical, Severity::High]
}

/// The severity beside a disposition, as in "Must fix (critical)".
pub fn severity_in_aside(heading: &str) -> Option<Severity> {
    rated_heading::only_severity(head_and_tail(unnumbered(heading)).1)
}

fn is_resolved_heading(head: &str) -> bool {
    let resolved = pattern!(
        words::RESOLVED_CUES,
        concat!(
            r"(?i-u)^((previous(ly)?|prior|already|recently|declared|known|issues|findings|items|risks|bugs|vulnerabilities|found|identified|and|&|critical|high|major|important|medium|minor|low|now|/) )*",
            r"(resolved|fixed|closed|addressed|remediated|accepted|dismissed|withdrawn|refuted|rejected|false[ -]positives?|won'?t[ -]fix|(should-|must-)?fixes (applied|made|verified)|(applied|verified) fixes)",
            r"( *$| (issues|findings|items|candidates|risks?|bugs|since|in|during|this|from|by|as)\b| */ *(accepted|resolved|fixed|closed|dismissed|false))",
        )
    );
    // "Accepted findings" are as often those that were upheld.
    resolved.is_match(head)
        && !is_sentence(head)
        && !terms::starts(head, &["accepted findings", "accepted issues"])
}

/// Under a list of what was fixed, it turns to what was not.
pub fn says_still_open(label: &str) -> bool {
    let open = [
        "open",
        "remaining",
        "remains",
        "outstanding",
        "unresolved",
        "unfixed",
        "not fixed",
        "not yet",
        "new",
    ];
    words::split(label).count() <= 12
        && terms::has(label, &open)
        && !entry::is_numbered(label)
        && entry::tagged(label).is_none()
        && !matches!(Topic::of(label), Topic::Resolved)
}

/// "High — none".
pub fn says_none(heading: &str) -> bool {
    rated_heading::says_it_is_empty(head_and_tail(unnumbered(heading)).1)
}

/// "Important (all resolved)", as against "Important (2 resolved)".
pub fn says_all_resolved(heading: &str) -> bool {
    let (_, tail) = head_and_tail(unnumbered(heading));
    match words::split(tail).collect::<Vec<_>>()[..] {
        [found, "found", fixed, "fixed" | "resolved"] => found == fixed,
        _ => {
            words::says_resolved(tail)
                && !is_sentence(tail)
                && !tail.contains(|c: char| c.is_ascii_digit())
        }
    }
}

/// "Worth doing — FIXED (commit a1b2c3d)".
pub fn is_marked_fixed(heading: &str) -> bool {
    let (_, tail) = head_and_tail(unnumbered(heading));
    let mark = tail.split('(').next().unwrap_or_default();
    ["FIXED", "RESOLVED"].contains(&words::unmarked(mark).trim_end()) && words::says_resolved(tail)
}

/// In "Fixed salt is used" and "Closed issues can be edited" the first word describes a thing in the code.
fn is_sentence(text: &str) -> bool {
    #[rustfmt::skip]
    let status = [
        "already", "now", "risk", "risks", "issues", "findings", "items", "candidates", "bugs",
        "inline",
    ];
    #[rustfmt::skip]
    let joining = [
        "in", "by", "during", "since", "this", "before", "after", "as", "with", "and", "or", "on", "at", "per", "from",
        "for", "via", "that",
    ];
    let clause = words::unmarked(text)
        .split(['(', ',', ';', '/', '—', ':', '&'])
        .next();
    let mut rest = words::split(clause.unwrap_or_default())
        .skip_while(|word| !words::says_resolved(word) && !terms::is(word, &["rejected"]))
        .skip(1)
        .skip_while(|word| terms::is(word, &status));
    rest.next().is_some_and(|word| !terms::is(word, &joining))
}

/// What is said of an area in which nothing was found: "Correctness: PASS" or "Till (no issues found)".
fn is_cleared(tail: &str) -> bool {
    let remark = tail.trim_matches(|c: char| !c.is_alphanumeric());
    terms::is(remark, &["pass", "passed", "ok", "approved", "clean"])
        || terms::ends(remark, &["verified correct"])
        || (terms::starts(remark, &["no"]) && words::says_none(remark))
}

pub fn is_praise(heading: &str) -> bool {
    let head = head_and_tail(unnumbered(heading)).0.trim_end();
    terms::is(
        head,
        &[
            "strengths",
            "positives",
            "positive observations",
            "positive findings",
            "what works",
        ],
    ) || terms::ends(head, &["done well", "works well", "went well"])
}

fn by_subject(head: &str, tail: &str) -> Topic {
    let is_legend = terms::is(head.trim_end(), &["legend", "key"])
        || terms::after(head, &["severity", "priority", "rating", "risk"])
            .any(|rest| terms::starts(rest.trim_start(), SCALES));
    let is_selection = terms::after(head, &["top"]).any(|rest| rest.starts_with(' '));
    let is_left_open = [head, tail].iter().any(|part| {
        terms::has(
            part,
            &["still open", "not fixed", "carried over", "carried forward"],
        )
    });
    // "Plan 2 review" is the review itself, and no plan of what to mend.
    let is_review_of_plan =
        terms::starts(head, &["plan"]) && terms::ends(head.trim_end(), &["review"]);
    if is_legend {
        Topic::Legend
    } else if is_review_of_plan {
        Topic::Unknown
    } else if is_left_open {
        Topic::Findings
    } else if terms::has(head, RECAP) || terms::ends(head, &["decision"]) || is_selection {
        Topic::Recap
    } else if terms::has(head, BACKGROUND)
        || terms::starts(head, &["no findings", "no issues"])
        || is_cleared(tail)
    {
        Topic::Background
    } else if terms::has(head, FINDINGS) || terms::is(head.trim_end(), &["open"]) {
        Topic::Findings
    } else if terms::has(head, ASIDES) {
        Topic::Background
    } else {
        Topic::Unknown
    }
}

/// Whether this is where the report turns from its opening to its findings.
pub fn opens_list(block: &Block) -> bool {
    block.level().is_some()
        && (Topic::of(&block.text).is_group() || entry::rated(&block.text).is_some())
}
