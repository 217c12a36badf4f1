//! Some lines that a person has pointed at.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::diff::Diff;
use super::source::Source;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Excerpt {
    pub path: String,
    /// Counted from 0 in the newer version. For lines that were removed it is empty, and says where they stood.
    pub lines: Range<usize>,
    pub quote: Vec<String>,
}

impl Excerpt {
    /// `None` unless the file has all of those lines.
    pub fn of_lines(source: &Source, lines: Range<usize>) -> Option<Self> {
        (!lines.is_empty() && lines.end <= source.line_count()).then(|| Self {
            path: source.name.clone(),
            quote: lines.clone().map(|line| source.line(line).into()).collect(),
            lines,
        })
    }

    /// Removed rows count only if there are no others.
    pub fn of_rows(diff: &Diff, rows: Range<usize>) -> Option<Self> {
        let chosen = diff
            .rows
            .get(rows.clone())
            .filter(|rows| !rows.is_empty())?;
        let mut kept = chosen.iter().filter_map(|row| row.new_line());
        if let Some(first) = kept.next() {
            return Self::of_lines(&diff.new, first..kept.next_back().unwrap_or(first) + 1);
        }
        let place = diff.hunk_at(rows.start)?.new.start;
        Some(Self {
            path: diff.new.name.clone(),
            lines: place..place,
            quote: chosen.iter().map(|row| diff.text_of(*row).into()).collect(),
        })
    }

    pub fn was_removed(&self) -> bool {
        self.lines.is_empty()
    }
}

/// "src/a.rs:12" or "src/a.rs:12-14".
impl std::fmt::Display for Excerpt {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}:{}", self.path, self.lines.start + 1)?;
        if self.lines.len() > 1 {
            write!(f, "-{}", self.lines.end)?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rows_are_quoted_as_they_are_now_unless_all_were_removed() {
        let diff = Diff::of_texts("f", "a\nb\nc\nd\n", "a\nB\nc\n");
        let quoted = |rows| {
            Excerpt::of_rows(&diff, rows)
                .map(|excerpt| (excerpt.to_string(), excerpt.quote.concat()))
        };
        assert_eq!(quoted(1..4), Some(("f:2-3".into(), "Bc".into())));
        assert_eq!(quoted(1..2), Some(("f:2".into(), "b".into())));
        assert_eq!(quoted(4..5), Some(("f:4".into(), "d".into())));
        assert_eq!(quoted(5..6), None);
    }
}
