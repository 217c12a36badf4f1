//! The report's own verdict, and whether it agrees with what was read.

use super::reading::{BlockClaim, Reading};
use super::{clean, words};
use crate::report::model::{Report, ReportKind, ReportVerdict};
use crate::text::{pattern, terms};

#[rustfmt::skip]
const UNFINISHED: &[&str] = &[
    "incomplete", "partial", "partially", "degraded", "aborted", "inconclusive",
];
#[rustfmt::skip]
const LABELS: &[&str] = &[
    "verdict", "status", "result", "outcome", "assessment", "recommendation", "decision", "gate", "overall",
];
#[rustfmt::skip]
const GATE_WORDS: &[&str] = &["BLOCKING_FINDINGS", "BLOCK", "REQUEST_CHANGES", "REQUEST CHANGES", "NO-GO"];
/// These narrow "all findings" to an earlier report's, or to some.
#[rustfmt::skip]
const ONLY_SOME: &[&str] = &[
    "previous", "previously", "prior", "earlier", "original", "last", "round", "other", "except", "but",
];

pub fn reconcile(reading: &mut Reading<'_>) {
    let formal = pattern!(
        &["verdict", "batch result"],
        r"(?-u:\b)(?:[Vv]erdict|VERDICT|Batch result)(?: is)?[^A-Za-z0-9]{1,6}(PASS|BLOCKING_FINDINGS|INCOMPLETE)(?:[^A-Z_-]|$)"
    );
    let (mut stated_at, mut all_clear, mut approved_at) = (0, None, None);
    let mut is_under_verdict = false;
    for (index, block) in reading.open_blocks() {
        for (text, offset) in block.passages() {
            let mut verdicts: Vec<_> = text.lines().filter_map(informal).collect();
            if is_under_verdict {
                verdicts.push(&text);
            }
            if verdicts.iter().any(|verdict| words::is_objection(verdict)) || has_gate_word(&text) {
                reading.objections.push(offset);
            }
            if verdicts.iter().any(|verdict| {
                terms::starts(
                    verdict.trim_start_matches(|c: char| !c.is_alphabetic()),
                    UNFINISHED,
                )
            }) {
                reading.possible_failures.push((offset, text.to_string()));
            }
            if text.lines().any(clean::approves)
                || (is_under_verdict && clean::is_approval(text.lines().next().unwrap_or_default()))
            {
                approved_at = Some(offset);
            }
            if all_clear.is_none()
                && block.prose().is_some()
                && text
                    .split(['.', ':', ';'])
                    .flat_map(|sentence| sentence.lines().chain([sentence]))
                    .any(|sentence| says_none_is_left(sentence, &reading.report))
            {
                all_clear = Some(offset);
            }
            let Some(found) = formal.captures(&text) else {
                continue;
            };
            reading.claim(index..index + 1, BlockClaim::Part);
            let verdict = ReportVerdict::ALL
                .into_iter()
                .find(|verdict| verdict.word() == &found[1]);
            // Of two verdicts, the graver stands.
            if verdict > reading.report.verdict {
                (reading.report.verdict, stated_at) = (verdict, offset);
            }
        }
        let is_account_of_fixes = block.level().is_some()
            && terms::ends(&block.text, &["fix summary", "summary of fixes"]);
        if is_account_of_fixes
            && reading.report.blocking() > 0
            && reading.report.resolved.is_empty()
        {
            reading.doubt_passage(
                block.offset,
                "its findings may have been fixed",
                &block.text,
            );
        }
        is_under_verdict = block.level().is_some()
            && (terms::has(&block.text, &["verdict", "verdicts", "gate status"])
                || terms::ends(&block.text, &["decision", "recommendation"]));
    }

    // A checkpoint has set places for its findings, so its verdict alone proves nothing.
    reading.says_clean |= approved_at.is_some() && reading.report.kind != ReportKind::Checkpoint;
    let blocking = reading.report.blocking();
    if reading.report.verdict == Some(ReportVerdict::Pass) && blocking > 0 {
        reading.doubt(
            stated_at,
            format!("its verdict is PASS, yet {blocking} of its findings would block"),
        );
    }
    // Reviewers may differ, so an approval disagrees with the findings only if it is the last word.
    let last_objection = reading.objections.iter().max().copied();
    if let Some(offset) = approved_at.filter(|_| blocking > 0 && approved_at > last_objection) {
        reading.doubt(
            offset,
            format!("it approves, yet {blocking} of its findings would block"),
        );
    }
    if let Some(offset) = all_clear.filter(|_| blocking > 0) {
        reading.doubt(
            offset,
            format!("it says that no finding is left open, yet {blocking} of them would block"),
        );
    }
    if let Some(&offset) = reading.objections.first().filter(|_| blocking == 0) {
        reading.doubt(
            offset,
            "it gives a verdict against the code, yet no finding that was read blocks",
        );
    }
}

/// "All findings were fixed" or "no open issues remain", of this report's own findings.
fn says_none_is_left(sentence: &str, report: &Report) -> bool {
    let sentence = words::unmarked(sentence);
    // "Three findings, all fixed".
    let is_all_fixed = clean::says_all_fixed(sentence)
        || terms::before(sentence, &["all"]).is_some_and(|before| {
            before.ends_with(", ") && words::says_resolved(&sentence[before.len()..])
        });
    let is_none_left = terms::starts(sentence, &["no"])
        && terms::has(sentence, &["remain", "remains", "remaining"]);
    let mut named = words::split(sentence)
        .filter_map(words::any_rating)
        .peekable();
    (is_all_fixed || is_none_left)
        && (named.peek().is_none()
            || named.any(|severity| severity.is_severe() && report.count(severity) > 0))
        && terms::has(
            sentence,
            &["finding", "findings", "issue", "issues", "items"],
        )
        && !terms::has(sentence, ONLY_SOME)
}

/// What follows "Verdict:" or "Final result is".
fn informal(line: &str) -> Option<&str> {
    let line = line.trim_start_matches(|c: char| !c.is_ascii_alphabetic());
    let qualified = terms::strip(
        line,
        &["final", "overall", "review", "run", "gate", "aggregated"],
    );
    let rest = qualified
        .and_then(|rest| terms::strip(rest.trim_start(), LABELS))
        .or_else(|| terms::strip(line, LABELS))?;
    let verdict = [" is", ":", " —"]
        .iter()
        .find_map(|gap| rest.strip_prefix(gap))?;
    Some(verdict.trim_start())
}

fn has_gate_word(text: &str) -> bool {
    let is_in_name = |c: char| c.is_ascii_alphabetic() || "_/-".contains(c);
    let mut found = GATE_WORDS.iter().flat_map(|word| text.match_indices(word));
    found.any(|(at, word)| {
        let (before, after) = (&text[..at], &text[at + word.len()..]);
        !before.ends_with(|c: char| c.is_ascii_alphanumeric() || c == '_')
            && !after.starts_with(is_in_name)
            && !words::is_denied(before)
    })
}
