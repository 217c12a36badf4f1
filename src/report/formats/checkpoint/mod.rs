//! Reading a checkpoint report. A model wrote it and nothing checked it, so shapes are recognised, not required.

mod coverage;
mod details;
mod findings;
mod outline;

use self::outline::{Block, Outline};
use crate::report::model::{Anchors, Report, ReportKind, ReportVerdict};
use crate::text::{markdown, pattern};

pub fn parse(text: &str, kind: ReportKind) -> Report {
    if markdown::is_too_deep(text) {
        return Report {
            kind,
            error: Some(markdown::TOO_DEEP.into()),
            ..Report::default()
        };
    }
    let (anchors, body_start) = front_matter(text);
    let mut outline = Outline::of(text, body_start);
    outline.admit_asides_under(findings::heads_group);
    let mut report = Report {
        kind,
        anchors,
        verdict: verdict(&outline),
        confirm_ids: confirm_ids(text),
        ..Report::default()
    };
    if outline.has_unclosed_fence {
        report
            .warnings
            .push("it has a code fence that is never closed".to_owned());
    }
    coverage::read(&outline, &mut report);
    findings::read(&outline, &mut report);
    details::attach(&outline, &mut report);
    report.finish()
}

/// The anchors, and where the text after them starts.
pub fn front_matter(text: &str) -> (Anchors, usize) {
    let Some(block) = pattern!(
        r"\A\s*(?:#[^\n]*\n\s*)?---[ ]*\n((?:[ ]*[A-Za-z_-]+[ ]*:[^\n]*\n|[ ]*\n)+)---[ ]*(?:\n|\z)"
    )
    .captures(text) else {
        return (Anchors::default(), 0);
    };
    let value = |key: &str| {
        let (_, value) = block[1]
            .lines()
            .filter_map(|line| line.split_once(':'))
            .find(|(name, _)| name.trim().eq_ignore_ascii_case(key))?;
        Some(value.trim().trim_matches(['"', '\'']))
    };
    let is_commit = |word: &&str| {
        (7..=64).contains(&word.len()) && word.bytes().all(|byte| byte.is_ascii_hexdigit())
    };
    let anchors = Anchors {
        source_commit: value("source_commit").filter(is_commit).map(String::from),
        recorded_at: value("recorded_at").and_then(|time| time.parse().ok()),
        worktree_dirty: value("worktree_dirty").and_then(|flag| flag.to_lowercase().parse().ok()),
    };
    (anchors, block[0].len())
}

fn verdict(outline: &Outline<'_>) -> Option<ReportVerdict> {
    let stated = |text: &str| {
        let found = pattern!(r"(?-u:\b)(?:[Vv]erdict|VERDICT|Batch result)(?: is)?[^A-Za-z0-9]{1,6}(PASS|BLOCKING_FINDINGS|INCOMPLETE)(?:[^A-Z_-]|$)").captures(text)?;
        [
            ReportVerdict::Pass,
            ReportVerdict::BlockingFindings,
            ReportVerdict::Incomplete,
        ]
        .into_iter()
        .find(|verdict| verdict.word() == &found[1])
    };
    let cells = outline
        .tables()
        .flat_map(|table| &table.rows)
        .filter(|row| row.cells.len() == 2);
    let prose = outline
        .blocks
        .iter()
        .take_while(|block| !findings::opens_list(block))
        .filter_map(Block::prose);
    cells
        .map(|row| row.cells.join(": "))
        .find_map(|row| stated(&row))
        .or_else(|| prose.into_iter().find_map(stated))
}

pub fn confirm_ids(text: &str) -> Vec<String> {
    let mut ids: Vec<_> = pattern!("CONFIRM-[0-9]+")
        .find_iter(text)
        .map(|id| id.as_str().to_owned())
        .collect();
    ids.sort_unstable();
    ids.dedup();
    ids
}

/// A cell or bullet that stands in for there being none. A finding may well begin "Nothing" or "None of".
fn is_placeholder(text: &str) -> bool {
    pattern!(r"(?i)^[^\p{L}0-9]*((none( [a-z]+ed| found)?|nothing|n/a|no findings?))?[^\p{L}0-9]*$|^none(\.| [(—–])").is_match(text)
}

/// The words that open an empty section.
fn says_none(text: &str) -> bool {
    pattern!(r"(?i)^[^a-z0-9]*((none|nothing|nil|n/a|zero|0|empty)([^a-z0-9]|$)|no (open |new |blocking |deferrable |incomplete )?(findings?|items?|rows?|issues?|units?)[^a-z]*$|no incomplete|(all|every)[a-z ]* (units?|reviewers?) |$)").is_match(text)
}

#[cfg(test)]
mod tests;
