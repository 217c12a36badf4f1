//! The section that a report keeps for results that are incomplete.

use super::block::{Block, Shape, Table, TableRow};
use super::reading::Reading;
use super::words::{self, is_placeholder};
use crate::report::unit::{self, UnitStatus, sources};
use crate::text::{pattern, terms};

pub fn section(reading: &mut Reading<'_>, blocks: &[Block]) {
    let has_rows = blocks
        .iter()
        .filter_map(Block::table)
        .any(|table| !table.rows.is_empty());
    for (position, block) in blocks.iter().enumerate() {
        if let Some(table) = block.table() {
            for listed in &table.rows {
                row(reading, table, listed);
            }
            continue;
        }
        let names = mentioned(&block.text);
        if names.is_empty() && says_all_finished(&block.text) {
            continue;
        }
        // A second try may have made the failure good.
        if names.is_empty()
            && terms::has(&block.text, &["retried", "rerun", "re run"])
            && terms::has(&block.text, &["successfully", "succeeded"])
        {
            reading
                .possible_failures
                .push((block.offset, block.text.clone()));
            continue;
        }
        let is_remark = has_rows || (names.is_empty() && blocks.len() > 1 && position == 0);
        if !(is_remark && matches!(block.shape, Shape::Paragraph)) {
            incomplete(reading, names, &block.text);
        }
    }
}

fn says_all_finished(text: &str) -> bool {
    words::says_none(text)
        || pattern!(r"(?i)^(no incomplete|no (agent|reviewer)s? fail|(all|every)[a-z ]* (units?|reviewers?) (returned|finished|completed|supplied))").is_match(text)
}

pub fn row(reading: &mut Reading<'_>, table: &Table, row: &TableRow) {
    let words = row.cell(table.column(&[
        "finding",
        "reason",
        "description",
        "detail",
        "state",
        "status",
    ]));
    let names = sources(row.cell(table.column(&["source", "unit", "reviewer"])));
    if !names.is_empty() {
        incomplete(reading, names, words);
    } else if !row
        .cells
        .iter()
        .all(|cell| is_placeholder(cell) || words::says_none(cell))
    {
        let whole = row.cells.join(" ");
        incomplete(
            reading,
            mentioned(&whole),
            if words.is_empty() { &whole } else { words },
        );
    }
}

fn incomplete(reading: &mut Reading<'_>, names: Vec<String>, words: &str) {
    if names.is_empty() {
        reading.unnamed_failure(usize::MAX, words);
    }
    for name in names {
        reading.learn(&name, UnitStatus::Incomplete, words);
    }
}

/// The units that some prose names in full, or else the one it starts with.
fn mentioned(prose: &str) -> Vec<String> {
    let full: Vec<_> = pattern!(r"(?i-u)[a-z][a-z-]*-(reviewer|auditor)")
        .find_iter(prose)
        .filter_map(|name| unit::name_in(name.as_str()))
        .collect();
    let first = || {
        prose
            .split_whitespace()
            .find(|word| !word.eq_ignore_ascii_case("the"))
            .and_then(unit::standard)
            .map(String::from)
    };
    if full.is_empty() {
        Vec::from_iter(first())
    } else {
        full
    }
}
