//! The ways in which a report says that it found nothing, or nothing that blocks.

use super::block::Block;
use super::words;
use crate::report::model::Severity;
use crate::text::terms;

#[rustfmt::skip]
const APPROVALS: &[&str] = &["approve", "approved", "pass", "passed", "lgtm", "ready to merge"];
#[rustfmt::skip]
const CONDITIONS: &[&str] = &[
    "condition", "conditions", "conditional", "conditionally", "if", "once", "after", "before", "pending",
    "provided", "subject to", "must", "but", "except", "required", "fixes", "changes",
];
/// These give the verdict on the whole, where a bare "Status" may be one section's.
#[rustfmt::skip]
const VERDICT_LABELS: &[&str] = &[
    "verdict", "final verdict", "overall verdict", "overall status", "overall assessment", "overall result",
    "audit status", "review status", "review outcome", "decision",
];
/// After "no", these cover whatever would block. "No critical issues" leaves the high ones open.
#[rustfmt::skip]
const BLOCKING: &[&str] = &["blockers", "blocking", "high", "major", "important", "p1"];
#[rustfmt::skip]
const ANY: &[&str] = &[
    "new", "open", "actionable", "significant", "material", "unresolved", "remaining", "outstanding",
];

pub fn is_said_in(text: &str) -> bool {
    let mut sentences = text.split(['.', '\n']).map(str::trim);
    sentences.any(|sentence| {
        denies_findings(sentence) || has_none_under_label(sentence) || is_all_clear(sentence)
    })
}

/// "All clear", or "all six reviewers finished and found nothing".
fn is_all_clear(sentence: &str) -> bool {
    let sentence = words::unmarked(sentence);
    let is_of_all = terms::starts(sentence, &["all"]) && terms::has(sentence, &["reviewers"]);
    terms::is(sentence, &["all clear"])
        || (is_of_all
            && terms::ends(
                sentence,
                &[
                    "found nothing",
                    "nothing to report",
                    "no findings",
                    "no issues",
                ],
            ))
}

/// "Findings:", and under it a list that is only "None".
pub fn is_said_under(label: &Block, next: &Block) -> bool {
    let label = label.prose().and_then(|text| text.lines().last());
    label.is_some_and(|label| {
        label.ends_with(':') && has_none_under_label(&format!("{label} {}", next.text))
    })
}

/// Every sentence says that nothing is left, or that all was fixed.
pub fn says_nothing_is_open(text: &str) -> bool {
    let mut sentences = text.split_inclusive(". ").map(str::trim);
    sentences.all(|sentence| words::says_none(sentence) || says_all_fixed(sentence))
}

/// "All of them have been fixed".
pub fn says_all_fixed(sentence: &str) -> bool {
    terms::starts(words::unmarked(sentence), &["all", "both", "every"])
        && !terms::has(
            sentence,
            &["not", "except", "other", "will", "should", "must"],
        )
        && terms::after(
            sentence,
            &[
                "were",
                "was",
                "are",
                "is",
                "been",
                "verified as",
                "findings",
                "issues",
                "items",
            ],
        )
        .any(words::says_resolved)
}

/// "No actionable findings" or "I found no blocking issues".
fn denies_findings(sentence: &str) -> bool {
    let sentence = words::unmarked(sentence);
    let finders = [
        "i found",
        "we found",
        "the review found",
        "this review found",
        "clean sweep:",
    ];
    let sentence = terms::strip(sentence, &finders).map_or(sentence, str::trim_start);
    let Some(rest) = terms::strip(sentence, &["no", "zero"]) else {
        return false;
    };
    let claim = rest.split([';', ':', '(', '—']).next().unwrap_or_default();
    let noun = words::split(claim).find(|word| !terms::is(word, ANY));
    let is_of_all = noun.is_some_and(|noun| terms::is(noun, &["issues", "findings", "problems"]));
    (is_of_all || terms::has(claim, BLOCKING)) && words::says_none(sentence)
}

/// "Blocking issues: none" or "Must fix before merge: none".
fn has_none_under_label(line: &str) -> bool {
    line.split_once(':').is_some_and(|(label, value)| {
        let label = words::unmarked(label);
        (terms::starts(label, &["must fix", "blocking", "blockers"])
            || terms::is(
                label.split('(').next().unwrap_or_default().trim_end(),
                &["findings", "issues", "issues found"],
            )
            || words::severities_named(label).contains(&Severity::High))
            && terms::starts(words::unmarked(value), &["none"])
            && words::says_none(value)
    })
}

/// "Verdict: approved".
pub fn approves(line: &str) -> bool {
    line.split_once(':').is_some_and(|(label, verdict)| {
        terms::is(words::unmarked(label), VERDICT_LABELS) && is_approval(verdict)
    })
}

/// An approval with conditions is none.
pub fn is_approval(verdict: &str) -> bool {
    let Some(rest) = terms::strip(words::unmarked(verdict), APPROVALS) else {
        return false;
    };
    let remark = words::unmarked(rest);
    let is_slight = terms::strip(remark, &["with minor", "with"]).is_some_and(|what| {
        terms::starts(
            what.trim_start(),
            &["nits", "notes", "comments", "suggestions", "observations"],
        )
    });
    let is_set_off = remark.is_empty() || rest.trim_start().starts_with(['.', '—', '–', '-', '(']);
    (is_set_off || is_slight) && !terms::has(remark, CONDITIONS)
}
