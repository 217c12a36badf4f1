//! Two versions of a file, laid out as one run of rows.

use std::ops::Range;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use similar::{Algorithm, DiffTag};

use super::source::Source;
use super::words;

/// After this long the rest is taken as replaced whole, which is coarser but still right.
const PATIENCE: Duration = Duration::from_secs(2);

/// Lines are counted from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Row {
    Same { old: usize, new: usize },
    Removed { old: usize },
    Added { new: usize },
}

impl Row {
    pub fn old_line(self) -> Option<usize> {
        match self {
            Self::Same { old, .. } | Self::Removed { old } => Some(old),
            Self::Added { .. } => None,
        }
    }

    pub fn new_line(self) -> Option<usize> {
        match self {
            Self::Same { new, .. } | Self::Added { new } => Some(new),
            Self::Removed { .. } => None,
        }
    }
}

/// Lines that were removed, and then those that took their place, with no unchanged line among them.
#[derive(Debug)]
pub struct Hunk {
    pub rows: Range<usize>,
    pub old: Range<usize>,
    pub new: Range<usize>,
    /// For each row, worked out when one is first drawn.
    changed_words: OnceLock<Vec<Vec<Range<usize>>>>,
}

#[derive(Debug)]
pub struct Diff {
    pub old: Arc<Source>,
    pub new: Arc<Source>,
    pub rows: Vec<Row>,
    pub hunks: Vec<Hunk>,
}

impl Diff {
    /// Line endings are not compared, since git may convert them on checkout.
    pub fn new(old: Arc<Source>, new: Arc<Source>) -> Arc<Self> {
        let (mut rows, mut hunks) = (Vec::new(), Vec::new());
        let (mut old_done, mut new_done) = (0, 0);
        let mut keep_until = |rows: &mut Vec<Row>, old: Range<usize>, new: Range<usize>| {
            let same = (old_done..old.start).zip(new_done..new.start);
            rows.extend(same.map(|(old, new)| Row::Same { old, new }));
            (old_done, new_done) = (old.end, new.end);
        };
        for (old, new) in changed_ranges(&old, &new) {
            keep_until(&mut rows, old.clone(), new.clone());
            let first = rows.len();
            rows.extend(old.clone().map(|old| Row::Removed { old }));
            rows.extend(new.clone().map(|new| Row::Added { new }));
            hunks.push(Hunk {
                rows: first..rows.len(),
                old,
                new,
                changed_words: OnceLock::new(),
            });
        }
        let (old_end, new_end) = (old.line_count(), new.line_count());
        keep_until(&mut rows, old_end..old_end, new_end..new_end);
        Arc::new(Self {
            old,
            new,
            rows,
            hunks,
        })
    }

    pub fn of_texts(name: &str, old: &str, new: &str) -> Arc<Self> {
        Self::new(Source::new(name, old), Source::new(name, new))
    }

    pub fn unchanged(source: Arc<Source>) -> Arc<Self> {
        Self::new(source.clone(), source)
    }

    /// The version that a row's text is taken from, and its line there.
    pub fn line_of(&self, row: Row) -> (&Arc<Source>, usize) {
        match row {
            Row::Removed { old } => (&self.old, old),
            Row::Same { new, .. } | Row::Added { new } => (&self.new, new),
        }
    }

    pub fn text_of(&self, row: Row) -> &str {
        let (source, line) = self.line_of(row);
        source.line(line)
    }

    pub fn row_of_old(&self, line: usize) -> Option<usize> {
        self.rows
            .iter()
            .position(|row| row.old_line() == Some(line))
    }

    pub fn row_of_new(&self, line: usize) -> Option<usize> {
        self.rows
            .iter()
            .position(|row| row.new_line() == Some(line))
    }

    /// The rows of some lines of the newer version. For none, it is the last row removed there, or else the next.
    pub fn rows_of_new(&self, lines: Range<usize>) -> Option<Range<usize>> {
        if !lines.is_empty() {
            return Some(self.row_of_new(lines.start)?..self.row_of_new(lines.end - 1)? + 1);
        }
        let removal = self
            .hunks
            .iter()
            .find(|hunk| hunk.new.start == lines.start && !hunk.old.is_empty());
        let row = removal
            .map(|hunk| hunk.rows.start + hunk.old.len() - 1)
            .or_else(|| self.row_of_new(lines.start))?;
        Some(row..row + 1)
    }

    pub fn hunk_at(&self, row: usize) -> Option<&Hunk> {
        let index = self.hunks.partition_point(|hunk| hunk.rows.end <= row);
        self.hunks
            .get(index)
            .filter(|hunk| hunk.rows.contains(&row))
    }

    /// How many lines were added, and how many removed.
    pub fn size(&self) -> (usize, usize) {
        let added = self.hunks.iter().map(|hunk| hunk.new.len()).sum();
        let removed = self.hunks.iter().map(|hunk| hunk.old.len()).sum();
        (added, removed)
    }

    /// The bytes of a row's text that the other side of its hunk does not have.
    pub fn changed_words(&self, row: usize) -> &[Range<usize>] {
        let Some(hunk) = self.hunk_at(row) else {
            return &[];
        };
        let by_row = hunk.changed_words.get_or_init(|| {
            let old: Vec<_> = hunk.old.clone().map(|line| self.old.line(line)).collect();
            let new: Vec<_> = hunk.new.clone().map(|line| self.new.line(line)).collect();
            words::changed(&old, &new)
        });
        by_row.get(row - hunk.rows.start).map_or(&[], Vec::as_slice)
    }

    /// The old text with only some of the hunks applied, by their indices. Every other byte is kept.
    pub fn with_only(&self, taken: &[usize]) -> String {
        if (0..self.hunks.len()).all(|index| taken.contains(&index)) {
            return self.new.text().into();
        }
        let ending = if self.old.text().contains("\r\n") {
            "\r\n"
        } else {
            "\n"
        };
        let mut text = String::new();
        let mut add = |source: &Source, lines: Range<usize>| {
            for line in lines {
                if !text.is_empty() && !text.ends_with('\n') {
                    text += ending;
                }
                text += source.line_with_ending(line);
            }
        };
        let mut done = 0;
        for (index, hunk) in self.hunks.iter().enumerate() {
            if taken.contains(&index) {
                add(&self.old, done..hunk.old.start);
                add(&self.new, hunk.new.clone());
                done = hunk.old.end;
            }
        }
        add(&self.old, done..self.old.line_count());
        text
    }
}

impl PartialEq for Diff {
    fn eq(&self, other: &Self) -> bool {
        self.old == other.old && self.new == other.new
    }
}

impl Eq for Diff {}

/// Each stretch of old lines that differs, with the new lines in its place.
fn changed_ranges(old: &Source, new: &Source) -> Vec<(Range<usize>, Range<usize>)> {
    let mut ranges: Vec<(Range<usize>, Range<usize>)> = Vec::new();
    if old.text() == new.text() {
        return ranges;
    }
    let [old, new] = [old, new].map(|source| source.lines().collect::<Vec<_>>());
    let deadline = Some(Instant::now() + PATIENCE);
    // Positions are counted here, since an operation's own do not always follow on from the last one's.
    let (mut old_at, mut new_at) = (0, 0);
    for step in similar::capture_diff_slices_deadline(Algorithm::Patience, &old, &new, deadline) {
        let old_end = old_at + step.old_range().len();
        let new_end = new_at + step.new_range().len();
        match ranges.last_mut() {
            _ if step.tag() == DiffTag::Equal => {}
            Some((old, new)) if old.end == old_at && new.end == new_at => {
                (old.end, new.end) = (old_end, new_end);
            }
            _ => ranges.push((old_at..old_end, new_at..new_end)),
        }
        (old_at, new_at) = (old_end, new_end);
    }
    ranges
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded;

    #[test]
    fn some_hunks_are_taken_and_every_other_byte_stays() {
        let diff = Diff::of_texts("f", "a\r\nb\r\nc", "A\r\nb\r\nc\r\nd\r\n");
        assert_eq!(diff.size(), (2, 1));
        assert_eq!(diff.with_only(&[]), "a\r\nb\r\nc");
        assert_eq!(diff.with_only(&[0]), "A\r\nb\r\nc");
        assert_eq!(diff.with_only(&[1]), "a\r\nb\r\nc\r\nd\r\n");
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn the_rows_hold_both_versions_in_order(old in "([abc é]{0,3}\n){0,12}", new in "([abc é]{0,3}\n){0,12}") {
            let diff = Diff::of_texts("f", &old, &new);
            let side = |has: fn(Row) -> Option<usize>| -> String {
                let rows = diff.rows.iter().filter(|row| has(**row).is_some());
                rows.map(|row| format!("{}\n", diff.text_of(*row))).collect()
            };
            prop_assert_eq!((side(Row::old_line), side(Row::new_line)), (old, new));
            for (index, row) in diff.rows.iter().enumerate() {
                for words in diff.changed_words(index) {
                    prop_assert!(diff.text_of(*row).get(words.clone()).is_some());
                }
            }
        }
    }
}
