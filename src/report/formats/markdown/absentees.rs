//! Reviewers listed under a label that says what became of them: "Agents failed: a, b" or "skipped_reviewers: [c]".

use super::outline::Outline;
use super::reading::Reading;
use super::subject::speaks_of_reviewers;
use super::units::name_and_state;
use super::words;
use crate::report::unit::{self, UnitStatus};
use crate::text::terms;

#[rustfmt::skip]
const PARTIES: &[&str] = &[
    "agents", "agent", "subagents", "reviewers", "reviewer", "units", "unit", "lenses", "layers", "reviews",
    "models", "providers",
];
#[rustfmt::skip]
const FAILED: &[&str] = &[
    "failed", "errored", "timed out", "incomplete", "missing", "unfinished", "unavailable",
];
const SKIPPED: &[&str] = &["skipped", "not run", "not dispatched", "excluded"];

/// Returns whether the sentence is such a list.
pub fn read(reading: &mut Reading<'_>, sentence: &str, offset: usize) -> bool {
    let Some((label, value)) = sentence.split_once(':') else {
        return false;
    };
    let Some(status) = status_under(label, value) else {
        return false;
    };
    let value = value.trim_matches(['[', ']', ',', ' ']);
    let (opening, remark) = value.split_once(['(', '—']).unwrap_or((value, ""));
    let is_none = words::is_placeholder(opening) || words::says_none(opening);
    if (is_none && super::failures::is_told_in(remark)) || opening.contains(" but ") {
        reading.doubt_passage(offset, "a reviewer may not have finished", sentence);
        return true;
    }
    if is_none {
        return true;
    }

    let mut is_named = false;
    for entry in entries(value) {
        let Some(name) = name_of(entry) else { continue };
        is_named = true;
        if status == UnitStatus::Incomplete {
            reading.blame(&name, sentence);
        } else {
            reading.learn(&name, status, &format!("{}: {entry}", label.trim()));
        }
    }
    if !is_named && status == UnitStatus::Incomplete {
        reading.unnamed_failure(words::leading_number(value).unwrap_or(1), sentence);
    } else if !is_named {
        reading.unnamed_skip(words::leading_number(value).unwrap_or(1), offset, sentence);
    }
    true
}

/// The label may be a heading or a line of its own, over a list with one reviewer in each item.
pub fn read_list_under(reading: &mut Reading<'_>, outline: &Outline<'_>, index: usize) {
    let block = &outline.blocks[index];
    let label = block.text.lines().last().unwrap_or_default();
    if block.level().is_none() && !label.ends_with(':') {
        return;
    }
    let label = label.trim_end_matches(':');
    if status_under(label, "").is_none() {
        return;
    }
    for item in outline.blocks[index + 1..]
        .iter()
        .take_while(|next| next.is_item())
    {
        read(reading, &format!("{label}: {}", item.text), item.offset);
    }
}

fn status_under(label: &str, value: &str) -> Option<UnitStatus> {
    let label = words::unmarked(label).replace('_', " ");
    let after_party =
        terms::strip(&label, PARTIES).map(|rest| rest.trim_start().trim_start_matches("that "));
    let is_labelled = |states: &[&str]| match after_party {
        Some(rest) => terms::starts(rest, states),
        // A bare "Failed:" may as well be about tests.
        None => terms::strip(&label, states).is_some_and(|rest| {
            terms::starts(rest.trim_start(), PARTIES)
                || (rest.is_empty() && speaks_of_reviewers(name_and_state(value).0))
        }),
    };
    if is_labelled(FAILED) {
        Some(UnitStatus::Incomplete)
    } else if is_labelled(SKIPPED) {
        Some(UnitStatus::Skipped)
    } else {
        None
    }
}

/// Cuts a list at its commas, but not at those in a remark, which is in brackets or follows a dash or a colon.
fn entries(list: &str) -> Vec<&str> {
    let (mut entries, mut start) = (Vec::new(), 0);
    let (mut depth, mut is_in_remark) = (0_usize, false);
    for (at, c) in list.char_indices() {
        let is_and = list[at..].starts_with(" and ");
        match c {
            '(' => depth += 1,
            ')' => depth = depth.saturating_sub(1),
            _ if depth > 0 || at < start => {}
            '—' | '–' | ':' => is_in_remark = true,
            _ if c == ';' || (!is_in_remark && (c == ',' || is_and)) => {
                entries.push(list[start..at].trim());
                start = at + if is_and { " and ".len() } else { 1 };
                is_in_remark = false;
            }
            _ => {}
        }
    }
    entries.push(list[start..].trim());
    entries
}

/// A name of several words is written with a capital, unlike "see below".
fn name_of(entry: &str) -> Option<String> {
    let (opening, rest) = name_and_state(entry);
    // In YAML each entry may be a map, such as "name: ada".
    let is_key = terms::is(opening, &["name", "id", "reviewer", "agent", "model"]);
    let name = if is_key {
        name_and_state(rest.lines().next().unwrap_or_default()).0
    } else {
        opening
    };
    let name = name.trim_matches(['"', '\'']);
    unit::name_in(name)
        .or_else(|| unit::slug(name).filter(|_| name.starts_with(char::is_uppercase)))
}
