//! Finding, for each row of a disposition table, the passage further down that describes it.

use super::findings::{described, rated};
use super::outline::{Block, Outline};
use crate::report::model::{Finding, Report, label_of};
use crate::report::unit;
use crate::text::similarity::WordSet;

/// Matching compares each row with each passage, so an absurd number of either is left unmatched.
const MAX_PAIRS: usize = 1_000_000;
const MAX_FUZZY_PAIRS: usize = 10_000;

pub fn attach(outline: &Outline<'_>, report: &mut Report) {
    let Some(last_row) = report
        .findings
        .iter()
        .filter(|finding| finding.detail.is_none())
        .map(|finding| finding.offset)
        .max()
    else {
        return;
    };
    let is_passage = |&(index, block): &(usize, &Block)| match block.level() {
        _ if block.offset <= last_row => false,
        Some(level) => {
            level >= 3
                && unit::standard(&block.text).is_none()
                && outline
                    .blocks
                    .get(index + 1)
                    .is_none_or(|next| next.level() <= Some(level))
        }
        None => label_of(&block.text).is_some() || rated(&block.text).is_some(),
    };

    let mut passages: Vec<_> = outline
        .blocks
        .iter()
        .enumerate()
        .filter(is_passage)
        .map(|(index, _)| described(outline, index))
        .collect();
    if passages.len().saturating_mul(report.findings.len()) > MAX_PAIRS {
        return;
    }
    // The surest signs go first, so that a vague match cannot take another row's passage.
    let signs: [fn(&Finding, &Finding) -> bool; 4] = [
        |row, passage| {
            (&row.title, &row.location, row.needs_triage)
                == (&passage.title, &passage.location, passage.needs_triage)
        },
        |row, passage| row.label.is_some() && row.label == passage.label,
        |row, passage| row.gist() == passage.gist(),
        |row, passage| row.location.is_some() && row.location == passage.location,
    ];

    for is_same in signs {
        for row in report
            .findings
            .iter_mut()
            .filter(|row| row.detail.is_none())
        {
            if let Some(index) = passages.iter().position(|passage| is_same(row, passage)) {
                adopt(row, passages.remove(index));
            }
        }
    }

    let mut left: Vec<_> = report
        .findings
        .iter_mut()
        .filter(|row| row.detail.is_none())
        .collect();
    if left.is_empty() || left.len() * passages.len() > MAX_FUZZY_PAIRS {
        return;
    }
    let mut passages: Vec<_> = passages
        .into_iter()
        .map(|passage| (WordSet::of(passage.gist()), passage))
        .collect();
    for row in &mut left {
        let words = WordSet::of(row.gist());
        let scores = passages
            .iter()
            .map(|(other, _)| words.likeness(other))
            .enumerate();
        if let Some((index, _)) = scores
            .filter(|(_, score)| *score >= 0.5)
            .max_by(|a, b| a.1.total_cmp(&b.1))
        {
            adopt(row, passages.remove(index).1);
        }
    }
}

fn adopt(row: &mut Finding, passage: Finding) {
    row.detail = passage.detail;
    row.location = row.location.take().or(passage.location);
    row.needs_triage |= passage.needs_triage;
}
