//! Merging several edited copies of a text, line by line.

use std::ops::Range;

use similar::{Algorithm, DiffTag};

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

struct LineChange<'a> {
    side: usize,
    replaced: Range<usize>,
    lines: &'a [&'a str],
}

/// Merges any number of edited copies of `base`. Changes conflict only where they overlap and differ.
pub fn merge(base: &str, sides: &[(String, String)]) -> Vec<Piece> {
    let base: Vec<_> = base.split_inclusive('\n').collect();
    let copies: Vec<Vec<_>> = sides
        .iter()
        .map(|(_, text)| text.split_inclusive('\n').collect())
        .collect();
    let mut changes: Vec<_> = copies
        .iter()
        .enumerate()
        .flat_map(|(side, copy)| changes(side, &base, copy))
        .collect();
    changes.sort_by_key(|change| (change.replaced.start, change.replaced.end));

    let mut pieces = Vec::new();
    let mut done = 0;
    let mut rest = &changes[..];
    while let Some((range, cluster)) = take_cluster(&mut rest) {
        let mut wanted: Vec<(String, String)> = Vec::new();
        for (side, (name, _)) in sides.iter().enumerate() {
            let own = || cluster.iter().filter(|change| change.side == side);
            let text = applied(&base, range.clone(), own());
            if own().next().is_some() && wanted.iter().all(|(_, other)| *other != text) {
                wanted.push((name.clone(), text));
            }
        }
        pieces.push(Piece::Agreed(base[done..range.start].concat()));
        done = range.end;
        pieces.push(match &wanted[..] {
            [(_, text)] => Piece::Agreed(text.clone()),
            _ => Piece::Conflict(Conflict {
                line: range.start + 1,
                base: base[range].concat(),
                sides: wanted,
            }),
        });
    }

    pieces.push(Piece::Agreed(base[done..].concat()));
    pieces
}

fn changes<'a>(side: usize, base: &[&str], copy: &'a [&'a str]) -> Vec<LineChange<'a>> {
    let mut changes = Vec::new();
    // Positions are counted here, since an operation's own do not always follow on from the last one's.
    let (mut old, mut new) = (0, 0);
    for operation in similar::capture_diff_slices(Algorithm::Patience, base, copy) {
        let removed = operation.old_range().len();
        let added = operation.new_range().len();
        if operation.tag() != DiffTag::Equal {
            changes.push(LineChange {
                side,
                replaced: old..old + removed,
                lines: &copy[new..new + added],
            });
        }
        old += removed;
        new += added;
    }
    changes
}

/// Takes the first change with all that overlap it, and gives the lines of the base that they cover.
fn take_cluster<'a>(
    changes: &mut &'a [LineChange<'a>],
) -> Option<(Range<usize>, &'a [LineChange<'a>])> {
    let first = changes.first()?.replaced.clone();
    let mut range = first.clone();
    let mut count = 0;
    while let Some(next) = changes
        .get(count)
        .filter(|next| next.replaced.start < range.end || next.replaced == first)
    {
        range.end = range.end.max(next.replaced.end);
        count += 1;
    }
    Some((range, changes.split_off(..count)?))
}

fn applied<'a>(
    base: &[&str],
    range: Range<usize>,
    changes: impl Iterator<Item = &'a LineChange<'a>>,
) -> String {
    let (mut text, mut done) = (String::new(), range.start);
    for change in changes {
        text.extend(
            base[done..change.replaced.start]
                .iter()
                .chain(change.lines)
                .copied(),
        );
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
        let sides: Vec<_> = copies
            .iter()
            .enumerate()
            .map(|(n, copy)| (n.to_string(), copy.to_string()))
            .collect();
        let shown = |piece| match piece {
            Piece::Agreed(text) => text,
            Piece::Conflict(conflict) => format!(
                "<{}>",
                conflict
                    .sides
                    .iter()
                    .map(|(_, text)| text.trim())
                    .collect::<Vec<_>>()
                    .join("|")
            ),
        };
        merge(base, &sides).into_iter().map(shown).collect()
    }

    #[test]
    fn only_overlapping_differences_conflict() {
        assert_eq!(
            merged("a\nb\nc\n", &["A\nb\nc\n", "a\nB\nc\n", "a\nB\nc\nd\n"]),
            "A\nB\nc\nd\n"
        );
        assert_eq!(
            merged("a\nb\nc\n", &["a\nX\nc\n", "a\nY\nc\n"]),
            "a\n<X|Y>c\n"
        );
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
