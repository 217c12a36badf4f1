//! What a heading says about everything under it.

use super::entry;
use super::outline::{Block, DEEPEST_HEADING};
use super::words;
use crate::report::model::{Disposition, Severity};
use crate::report::unit;
use crate::text::pattern;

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
        } else if pattern!(r"(?i)^needs[ -]triage\]?( *$| *\([0-9]+\)| items| findings)")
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
    let lead =
        pattern!(r"^[^\p{L}0-9]*([0-9]+(\.[0-9]+)*[.)]? +|[A-Z][.)] +)?[^\p{L}0-9]*").find(heading);
    &heading[lead.map_or(0, |lead| lead.end())..]
}

/// Splits "High priority (this sprint)" or "HIGH — title".
fn head_and_tail(text: &str) -> (&str, &str) {
    let gap = pattern!(r"[(\[—–:|]| -+ ").find(text);
    text.split_at(gap.map_or(text.len(), |gap| gap.start()))
}

fn disposition(text: &str) -> Option<Disposition> {
    let (word, rest) = text.split_once(' ').unwrap_or((text, ""));
    // "Blocks the release" is a sentence, and "BLOCKS" or "Blocks — must resolve" a keyword.
    let is_keyword = !word.contains(char::is_lowercase)
        || !rest.starts_with(char::is_alphabetic)
        || pattern!(r"(?i)^(findings|issues)").is_match(rest);
    if pattern!(r"(?i)^(must[ -]fix|required (changes|fixes)|blocking( issues| findings| items)?( *$| *[(:—]))").is_match(text) {
        return Some(Disposition::Blocks);
    }
    Disposition::of(text).filter(|_| is_keyword)
}

pub fn is_incomplete_heading(text: &str) -> bool {
    pattern!(
        r"(?i)^[^a-z]*incomplete([_ -](results?|units?|reviewers?|agents?)(?-u:\b)| *($|[^a-z ]))|^[^a-z]*((agent|reviewer) failures|failed (agents|reviewers))[^a-z]*$"
    )
    .is_match(text)
}

fn by_severity(head: &str, tail: &str) -> Option<Topic> {
    if pattern!(r"(?i)^should[ -]fix").is_match(head) {
        return Some(Topic::Severity(Severity::Medium));
    } else if pattern!(r"(?i)^nice[ -]to[ -]have").is_match(head) {
        return Some(Topic::Severity(Severity::Low));
    }
    let named = words::severities_named(head);
    let worst = *named.iter().min()?;
    let is_one_word = words::split(head).count() == 1;
    let is_plural = pattern!(r"(?i)(s|priority) *$").is_match(head);
    // "HIGH — tokens never expire" is one finding, and "HIGH (5) — active risk" or "HIGH — fix this week" many.
    let is_remark = pattern!(
        r"(?i)^[^\p{L}0-9]*$|^\([^)]*\)[^\p{L}0-9]*$|^\([0-9]+[^)]*\)|^[^a-z]*(must|should|nice|consider|fix (now|before|this|soon|imm)|[0-9]+ (findings?|issues?|items?))"
    );
    let restated = words::severities_named(tail);
    if !is_plural && !is_remark.is_match(tail) && restated.is_empty() {
        None
    } else if named.len() > 1 && worst.is_severe() && worst != named[named.len() - 1] {
        Some(Topic::Findings)
    } else if is_one_word {
        Some(Topic::Severity(words::severity(&format!("{head}{tail}"))))
    } else {
        Some(Topic::Severity(worst))
    }
}

fn is_resolved_heading(head: &str) -> bool {
    let resolved = pattern!(concat!(
        r"(?i-u)^((previous(ly)?|prior|already|recently|declared|known|issues|findings|items|risks|bugs|critical|high|now|/) )*",
        r"(resolved|fixed|closed|addressed|remediated|accepted|dismissed|withdrawn|refuted|rejected|false[ -]positives?|won'?t[ -]fix|fixes applied)",
        r"( *$| (issues|findings|items|risks?|bugs|since|in|during|this|from|by|as)\b| */ *(accepted|resolved|fixed|closed|dismissed|false))",
    ));
    // "Accepted findings" are as often those that were upheld.
    resolved.is_match(head) && !pattern!(r"(?i)^accepted (findings|issues)").is_match(head)
}

/// "Important (all resolved)", as against "Important (2 resolved)".
pub fn says_all_resolved(heading: &str) -> bool {
    let (_, tail) = head_and_tail(unnumbered(heading));
    words::says_resolved(tail) && !tail.contains(|c: char| c.is_ascii_digit())
}

fn by_subject(head: &str) -> Topic {
    let legend = pattern!(
        r"(?i-u)^(legend|key) *$|(severity|priority|rating|risk) (legend|key|scale|definitions?|levels|guide|rubric|criteria)"
    );
    let recap = pattern!(concat!(
        r"(?i-u)\b(summary|overview|tl;?dr|recommend(ations?|ed)|next steps|action (items|plan)|actions|roadmap|plan|priorities|fix order|",
        r"conclusions?|verdict|decision$|assessment|outcome|top [0-9a-z]+|follow-ups?|at a glance|statistics|metrics|scorecard)\b",
    ));
    let findings = pattern!(
        r"(?i-u)\b(findings|issues|problems|bugs|vulnerabilities|defects|concerns|dispositions)\b|^open *$"
    );
    let background = pattern!(concat!(
        r"(?i-u)\b(scope|method(ology)?|approach|context|background|introduction|project state|baseline|contents|references|appendix|metadata|",
        r"(files|areas) (reviewed|examined|changed)|strengths?|positives?|well|good|clean|passed|verified|verification|checklist|ideas|notes|",
        r"threat model|sign-?off|compliance|reviewers|agents|(reviewer|agent) (status|results)|limitations)\b",
    ));
    if legend.is_match(head) {
        Topic::Legend
    } else if recap.is_match(head) {
        Topic::Recap
    } else if background.is_match(head) {
        Topic::Background
    } else if findings.is_match(head) {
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
        && !pattern!(r"(?i)^(important|warning|suggestion):?$").is_match(line)
    {
        Some(DEEPEST_HEADING + 1)
    } else if entry::is_numbered(line) || entry::rated(line).is_some() {
        Some(DEEPEST_HEADING + 2)
    } else {
        None
    }
}
