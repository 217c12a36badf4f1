//! Who a sentence says has failed.

use super::reading::Reading;
use super::words;
use crate::report::unit;
use crate::text::{pattern, terms};

/// What may stand between a reviewer and what befell it.
#[rustfmt::skip]
const LINKING: &[&str] = &[
    "was", "were", "is", "are", "has", "have", "had", "been", "also", "both", "all", "itself", "then", "each",
    "run", "status", "state", "cli", "attempted", "but",
];
#[rustfmt::skip]
const REVIEWERS: &[&str] = &[
    "agent", "agents", "subagent", "subagents", "sub-agent", "sub-agents", "reviewer", "reviewers", "auditor",
    "auditors", "lens", "lenses",
];
/// These are reviewers only as the subject of a failure.
#[rustfmt::skip]
const OTHER_REVIEWERS: &[&str] = &[
    "unit", "units", "specialist", "specialists", "hunter", "hunters", "critic", "critics", "review", "reviews",
    "audit", "audits", "scan", "scans", "scanner", "scanners", "sweep", "analysis", "result",
];
/// Where several models review, each goes by its maker's name for it.
#[rustfmt::skip]
pub const MODELS: &[&str] = &[
    "Claude", "Opus", "Sonnet", "Codex", "GPT", "Gemini", "Antigravity", "Copilot", "CodeRabbit", "Greptile",
    "Grok", "Qwen", "DeepSeek", "Kimi", "GLM", "OpenCode", "Mistral", "MiniMax",
];

pub enum Subject {
    Named(Vec<String>),
    /// So many reviewers.
    Unnamed(usize),
    /// The sentence starts with the failure, or with "It".
    Unspoken,
    /// A tool, without which a review may or may not be whole.
    Command,
    SomethingElse,
}

impl Subject {
    /// Who the words before a failure end with.
    pub fn of(reading: &Reading<'_>, before: &str) -> Self {
        if ends_with_command(before) {
            return Self::Command;
        }
        let before = pattern!(r"\([^)]*\)")
            .replace_all(before, "")
            .to_lowercase();
        let all = before
            .split(|c: char| !c.is_alphanumeric() && c != '-')
            .filter(|word| word.contains(char::is_alphanumeric));
        let mut recent = all
            .rev()
            .skip_while(|word| LINKING.contains(word))
            .take(16)
            .peekable();
        let Some(last) = recent.peek().copied().filter(|word| *word != "it") else {
            return Self::Unspoken;
        };
        let is_generic = terms::is(last, REVIEWERS) || terms::is(last, OTHER_REVIEWERS);
        if is_generic {
            recent.next();
        }
        // "When Gemini is unavailable" is about a program that calls it.
        let is_supposed = terms::has(&before, &["when", "whenever"]);
        // In "Claude, Codex (timed out)" the failure is the last one's alone.
        let is_aside = before.trim_end().ends_with('(');
        let (mut names, mut is_list) = (Vec::new(), false);
        while let Some(word) = recent.peek().copied() {
            // "Coverage is incomplete" may be about the tests, so a short name needs "reviewer" after it.
            let is_short = unit::standard(word).is_some() && !unit::is_full_name(word);
            let is_name = unit::is_full_name(word)
                || reading.report.unit(word).is_some()
                || (is_short && is_generic)
                || ((terms::is(word, MODELS) || (is_aside && terms::has(word, MODELS)))
                    && !is_supposed);
            if is_name && (names.is_empty() || is_list) {
                names.extend(unit::name_in(word));
            } else if names.is_empty() || is_aside || !["and", "the"].contains(&word) {
                break;
            }
            is_list |= word == "and";
            recent.next();
        }
        if !names.is_empty() {
            Self::Named(names)
        } else if is_generic {
            // In "2 of 6 reviewers" the first number is the one.
            Self::Unnamed(recent.take(4).filter_map(words::number).last().unwrap_or(1))
        } else {
            Self::SomethingElse
        }
    }

    /// A bare number, after the reviewers have been counted: "4 reviewers, 3 finished, 1 timed out".
    pub fn counted(before: &str) -> Self {
        let all = Vec::from_iter(words::split(before));
        let is_count =
            |pair: &[&str]| words::number(pair[0]).is_some() && terms::is(pair[1], REVIEWERS);
        match all.last().copied().and_then(words::number) {
            Some(count)
                if all.windows(2).any(is_count) && !terms::has(before, &["test", "tests"]) =>
            {
                Self::Unnamed(count)
            }
            _ => Self::SomethingElse,
        }
    }

    /// Under a heading about reviewers, any name will do that is set off as one: "`verifier` hung" or "Style: hung".
    pub fn in_roll_call(before: &str) -> Self {
        let before = before.trim_end_matches(|c: char| !c.is_ascii() || c == ' ');
        let is_quoted = before.starts_with('`') && before.ends_with('`');
        let is_label = before.ends_with(':') && words::split(before).count() <= 3;
        match unit::slug(before) {
            Some(name) if is_quoted || is_label => Self::Named(vec![name]),
            _ => Self::SomethingElse,
        }
    }
}

pub fn speaks_of_reviewers(text: &str) -> bool {
    terms::has(text, REVIEWERS) || terms::has(text, MODELS)
}

/// "`npm audit`" is a command, where "`audit`" may be a reviewer's name.
fn ends_with_command(before: &str) -> bool {
    let quoted = before.trim_end().strip_suffix('`');
    quoted
        .and_then(|quoted| quoted.rsplit_once('`'))
        .is_some_and(|(_, code)| code.contains(' ') && terms::ends(code, &["audit", "scan"]))
}
