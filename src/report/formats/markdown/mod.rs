//! Reading a report in Markdown. A model wrote it and nothing checked it, so a pass needs proof.
//!
//! Each recogniser claims the blocks that it understands. Whatever is left over and could bear on the result, and
//! whatever the report says that disagrees with what was read, makes the report unsure.

mod absentees;
mod block;
mod bold;
mod clean;
mod colours;
mod comments;
mod counts;
mod entry;
mod failures;
mod findings;
mod headings;
mod incomplete;
mod inside;
mod known;
mod mention;
mod nested;
mod outline;
mod rated_heading;
mod reading;
mod remarks;
mod repeats;
mod roll_line;
mod rows;
mod subject;
mod surroundings;
mod topic;
mod units;
mod unread;
mod verdict;
mod words;

use std::path::Path;

use self::outline::Outline;
use self::reading::Reading;
use super::ReportFormat;
use crate::error::Result;
use crate::file;
use crate::report::model::{Anchors, Report, ReportKind};
use crate::text::{markdown, pattern};

pub struct MarkdownReport;

impl ReportFormat for MarkdownReport {
    fn detects(&self, path: &Path) -> bool {
        path.extension().is_some_and(|end| {
            end.eq_ignore_ascii_case("md") || end.eq_ignore_ascii_case("markdown")
        })
    }

    fn read(&self, path: &Path, kind: ReportKind) -> Result<(Report, String)> {
        let text = file::read_existing_text(path)?;
        Ok((parse(text.as_str(), kind), text.into_string()))
    }

    fn text(&self, path: &Path) -> Result<String> {
        Ok(file::read_existing_text(path)?.into_string())
    }
}

pub fn parse(text: &str, kind: ReportKind) -> Report {
    if markdown::is_too_deep(text) {
        return Report::unreadable(kind, markdown::TOO_DEEP.into());
    }
    let (anchors, body_start) = front_matter(text);
    let outline = Outline::of(text, body_start, bold::levels_in(text));
    let report = Report {
        kind,
        anchors,
        confirm_ids: confirm_ids(text),
        ..Report::default()
    };
    let mut reading = Reading::new(&outline, report);

    units::read(&mut reading);
    let mut counts = counts::in_tables(&mut reading);
    let mentions = findings::mentions(&mut reading);
    repeats::merge(&mut reading, mentions);
    // Findings are full of words such as "timed out" and "3 high", so prose is read only once they are claimed.
    failures::read(&mut reading);
    remarks::weigh_sections(&mut reading);
    counts.extend(counts::in_prose(&mut reading));

    units::reconcile(&mut reading);
    counts::reconcile(&mut reading, &counts);
    verdict::reconcile(&mut reading);
    comments::reconcile(&mut reading);
    unread::reconcile(&mut reading);
    reading.finish()
}

/// The anchors, and where the text after them starts.
pub fn front_matter(text: &str) -> (Anchors, usize) {
    let Some(block) = pattern!(
        r"\A\s*(?:#[^\n]*\n\s*)?---[ ]*\n((?:[ ]*[A-Za-z_-][A-Za-z0-9_-]*[ ]*:[^\n]*\n|[ ]+- [^: \n]*(?: [^\n]*)?\n|[ ]*\n)+)---[ ]*(?:\n|\z)"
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
    let anchors = Anchors {
        source_commit: value("source_commit")
            .filter(|word| Anchors::is_commit(word))
            .map(String::from),
        recorded_at: value("recorded_at").and_then(|time| time.parse().ok()),
        worktree_dirty: value("worktree_dirty").and_then(|flag| flag.to_lowercase().parse().ok()),
    };
    (anchors, block[0].len())
}

pub fn confirm_ids(text: &str) -> Vec<String> {
    let mut ids: Vec<_> = pattern!(&["confirm-"], "CONFIRM-[0-9]+")
        .find_iter(text)
        .map(|id| id.as_str().to_owned())
        .collect();
    ids.sort_unstable();
    ids.dedup();
    ids
}

#[cfg(test)]
mod tests;
