//! Following a line from one version of a file to the next.

use serde::Serialize;

use super::diff::{Diff, Hunk};
use crate::text::similarity::WordSet;

/// A shorter line, such as a closing brace, is found again anywhere.
const TELLING_LENGTH: usize = 12;

#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Serialize,
    schemars::JsonSchema,
    strum::IntoStaticStr,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "lowercase")]
pub enum CodeState {
    Unchanged,
    Moved,
    Changed,
    Gone,
    #[default]
    Unknown,
}

impl CodeState {
    pub fn word(self) -> &'static str {
        self.into()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Followed {
    pub state: CodeState,
    /// The row that it has become, or its own if it is gone.
    pub row: usize,
}

/// `line` is counted from 0 in the old version. `None` if that has no such line.
pub fn follow(diff: &Diff, line: usize) -> Option<Followed> {
    let own = diff.row_of_old(line)?;
    let at = |state, row| Some(Followed { state, row });
    let Some(hunk) = diff.hunk_at(own) else {
        return match diff.rows[own].new_line() {
            Some(new) if new == line => at(CodeState::Unchanged, own),
            _ => at(CodeState::Moved, own),
        };
    };
    if let Some(row) = only_copy(diff, diff.old.line(line).trim()) {
        // Within its own hunk it stayed where it was, and its indentation changed.
        let is_in_place =
            hunk.rows.contains(&row) && diff.text_of(diff.rows[row]) != diff.old.line(line);
        return at(
            if is_in_place {
                CodeState::Changed
            } else {
                CodeState::Moved
            },
            row,
        );
    }
    match successor(diff, hunk, line) {
        Some(row) => at(CodeState::Changed, row),
        None => at(CodeState::Gone, own),
    }
}

/// The one added row that says the same, if it was not one of several that were removed.
fn only_copy(diff: &Diff, text: &str) -> Option<usize> {
    let changed = diff.hunks.iter().flat_map(|hunk| hunk.rows.clone());
    let copies = changed.filter(|&row| diff.text_of(diff.rows[row]).trim() == text);
    let (added, removed): (Vec<_>, Vec<_>) =
        copies.partition(|&row| diff.rows[row].new_line().is_some());
    match (&added[..], &removed[..]) {
        (&[row], [_]) if text.len() >= TELLING_LENGTH => Some(row),
        _ => None,
    }
}

/// The added row that is most like it, and among equals the one nearest to its place in the hunk.
fn successor(diff: &Diff, hunk: &Hunk, line: usize) -> Option<usize> {
    let words = WordSet::of(diff.old.line(line));
    let place = line - hunk.old.start;
    let scored = hunk.new.clone().enumerate().map(|(offset, new)| {
        let likeness = words.likeness(&WordSet::of(diff.new.line(new)));
        (likeness, offset.abs_diff(place), offset)
    });
    let (likeness, _, offset) = scored.max_by(|a, b| a.0.total_cmp(&b.0).then(b.1.cmp(&a.1)))?;
    // Where fewer lines came than went, some have no successor.
    if likeness == 0.0 && hunk.new.len() < hunk.old.len() {
        return None;
    }
    Some(hunk.rows.start + hunk.old.len() + offset)
}

#[cfg(test)]
mod tests {
    use super::*;

    const OLD: &str = "fn pay() {\n    log(card_number);\n    charge(total);\n}\nfn a() {}\nfn b() {}\nfn c() {}\n";

    /// What became of the second line, and its number now.
    fn fate(new: &str) -> (CodeState, Option<usize>) {
        let diff = Diff::of_texts("f.rs", OLD, new);
        let Followed { state, row } = follow(&diff, 1).unwrap();
        (state, diff.rows[row].new_line().map(|line| line + 1))
    }

    #[test]
    fn a_line_is_unchanged_moved_changed_or_gone() {
        let without = OLD.replace("    log(card_number);\n", "");
        for (new, expected) in [
            (OLD.replace('\n', "\r\n"), (CodeState::Unchanged, Some(2))),
            (format!("{OLD}more\n"), (CodeState::Unchanged, Some(2))),
            (format!("use a;\n\n{OLD}"), (CodeState::Moved, Some(4))),
            (
                format!("{without}log(card_number);\n"),
                (CodeState::Moved, Some(7)),
            ),
            (
                OLD.replace(
                    "log(card_number);",
                    "check();\n    log(last_four(card_number));",
                ),
                (CodeState::Changed, Some(3)),
            ),
            (without, (CodeState::Gone, None)),
        ] {
            assert_eq!(fate(&new), expected, "{new}");
        }
        assert_eq!(follow(&Diff::of_texts("f", OLD, OLD), 7), None);
    }
}
