//! Comparing and merging texts line by line.

use std::ops::Range;

use similar::{Algorithm, DiffTag, TextDiff};

use super::text;

/// A unified diff without its file header, fit to show.
pub fn unified(old: &str, new: &str) -> String {
    let diff = TextDiff::from_lines(old, new)
        .unified_diff()
        .context_radius(2)
        .missing_newline_hint(false)
        .to_string();
    text::clean(&diff).into_owned()
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Piece {
    Agreed(String),
    Conflict(Conflict),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Conflict {
    /// Counted from 1 in the base.
    pub line: usize,
    pub base: String,
    /// Who wants what in its place.
    pub sides: Vec<(String, String)>,
}

struct Change<'a> {
    side: usize,
    replaced: Range<usize>,
    lines: &'a [&'a str],
}

/// Merges any number of edited copies of `base`. Changes conflict only where they overlap and differ.
pub fn merge(base: &str, sides: &[(String, String)]) -> Vec<Piece> {
    let base: Vec<_> = base.split_inclusive('\n').collect();
    let copies: Vec<Vec<_>> = sides.iter().map(|(_, text)| text.split_inclusive('\n').collect()).collect();
    let mut changes = Vec::new();
    for (side, copy) in copies.iter().enumerate() {
        let operations = similar::capture_diff_slices(Algorithm::Patience, &base, copy);
        let (mut old, mut new) = (0, 0);
        for (tag, removed, added) in operations
            .iter()
            .map(|operation| (operation.tag(), operation.old_range().len(), operation.new_range().len()))
        {
            changes.extend((tag != DiffTag::Equal).then(|| Change {
                side,
                replaced: old..old + removed,
                lines: &copy[new..new + added],
            }));
            (old, new) = (old + removed, new + added);
        }
    }
    changes.sort_by_key(|change| (change.replaced.start, change.replaced.end));

    let (mut pieces, mut done, mut rest) = (Vec::new(), 0, &changes[..]);
    while let [first, ..] = rest {
        let (start, mut end) = (first.replaced.start, first.replaced.end);
        let overlaps = |change: &&Change<'_>| {
            let is_so = change.replaced.start < end || change.replaced == first.replaced;
            end = if is_so { end.max(change.replaced.end) } else { end };
            is_so
        };
        let (cluster, later) = rest.split_at(rest.iter().take_while(overlaps).count());
        let mut wanted: Vec<(String, String)> = Vec::new();
        for (side, (name, _)) in
            sides.iter().enumerate().filter(|(side, _)| cluster.iter().any(|change| change.side == *side))
        {
            let text = applied(&base, start..end, cluster.iter().filter(|change| change.side == side));
            wanted.extend(wanted.iter().all(|(_, other)| *other != text).then(|| (name.clone(), text)));
        }
        pieces.push(Piece::Agreed(base[done..start].concat()));
        pieces.push(match &wanted[..] {
            [(_, text)] => Piece::Agreed(text.clone()),
            _ => {
                Piece::Conflict(Conflict { line: start + 1, base: base[start..end].concat(), sides: wanted })
            }
        });
        (done, rest) = (end, later);
    }
    pieces.push(Piece::Agreed(base[done..].concat()));
    pieces
}

fn applied<'a>(base: &[&str], range: Range<usize>, changes: impl Iterator<Item = &'a Change<'a>>) -> String {
    let (mut text, mut done) = (String::new(), range.start);
    for change in changes {
        text.extend(base[done..change.replaced.start].iter().chain(change.lines).copied());
        done = change.replaced.end;
    }
    text + &base[done..range.end].concat()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded;

    fn merged(base: &str, copies: &[&str]) -> String {
        let sides: Vec<_> =
            copies.iter().enumerate().map(|(n, copy)| (n.to_string(), copy.to_string())).collect();
        let shown = |piece| match piece {
            Piece::Agreed(text) => text,
            Piece::Conflict(conflict) => format!(
                "<{}>",
                conflict.sides.iter().map(|(_, text)| text.trim()).collect::<Vec<_>>().join("|")
            ),
        };
        merge(base, &sides).into_iter().map(shown).collect()
    }

    #[test]
    fn only_overlapping_differences_conflict() {
        assert_eq!(merged("a\nb\nc\n", &["A\nb\nc\n", "a\nB\nc\n", "a\nB\nc\nd\n"]), "A\nB\nc\nd\n");
        assert_eq!(merged("a\nb\nc\n", &["a\nX\nc\n", "a\nY\nc\n"]), "a\n<X|Y>c\n");
        assert_eq!(merged("a\n", &["a\nx\n", "a\ny\n"]), "a\n<x|y>");
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn one_edited_copy_merges_to_itself(base in "([abc]\n){0,9}a?", copy in "([abcd]\n){0,9}b?") {
            prop_assert_eq!(merged(&base, &[&base, &copy, &copy]), copy);
        }

        #[test]
        fn no_added_line_is_lost(base in "([abc]\n){0,7}", one in "([abx]\n){0,7}", two in "([acy]\n){0,7}") {
            let merged = merged(&base, &[&one, &two]);
            prop_assert_eq!(merged.matches(['x', 'y']).count(), one.matches('x').count() + two.matches('y').count());
        }
    }
}
