//! What the code view is made of, in order: rows, the folds between them, and cards.

use std::ops::Range;

use crate::code::{Diff, Listing, Row};

/// A fold takes a row itself, so it must hide more than this.
const NOT_WORTH_FOLDING: usize = 2;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Shape {
    /// The start of any listing but the first.
    Header,
    Row(usize),
    /// A row of the old version beside one of the new.
    Pair(Option<usize>, Option<usize>),
    Fold(Range<usize>),
    Card(usize),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Item {
    pub listing: usize,
    pub shape: Shape,
}

/// A row of one of the listings.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Spot {
    pub listing: usize,
    pub row: usize,
}

impl Item {
    pub fn covers(&self, spot: Spot) -> bool {
        self.listing == spot.listing
            && match &self.shape {
                Shape::Row(row) => *row == spot.row,
                Shape::Pair(left, right) => [left, right].contains(&&Some(spot.row)),
                Shape::Fold(rows) => rows.contains(&spot.row),
                Shape::Header | Shape::Card(_) => false,
            }
    }

    /// `None` unless it is code.
    pub fn spot(&self) -> Option<Spot> {
        let row = match self.shape {
            Shape::Row(row) => row,
            Shape::Pair(left, right) => right.or(left)?,
            Shape::Header | Shape::Fold(_) | Shape::Card(_) => return None,
        };
        let listing = self.listing;
        Some(Spot { listing, row })
    }
}

pub struct Folding<'a> {
    /// The rows to show around each that is kept.
    pub context: usize,
    /// The rows that the person has opened, by listing.
    pub opened: &'a [(usize, Range<usize>)],
    pub has_room_for_pairs: bool,
}

pub fn of(listings: &[Listing], folding: &Folding<'_>) -> Vec<Item> {
    let mut items = Vec::new();
    for (index, listing) in listings.iter().enumerate() {
        let mut shapes = Vec::from_iter((index > 0).then_some(Shape::Header));
        if let Some(diff) = &listing.diff {
            let is_paired = folding.has_room_for_pairs && has_two_sides(diff);
            let mut done = 0;
            for rows in shown_rows(listing, diff, index, folding) {
                shapes.extend((done < rows.start).then_some(Shape::Fold(done..rows.start)));
                done = rows.end;
                add_rows(&mut shapes, listing, diff, rows, is_paired);
            }
            shapes.extend((done < diff.rows.len()).then_some(Shape::Fold(done..diff.rows.len())));
        }
        items.extend(shapes.into_iter().map(|shape| Item {
            listing: index,
            shape,
        }));
    }
    items
}

/// Where lines were only added or only removed, half the width would be empty.
fn has_two_sides(diff: &Diff) -> bool {
    let replaces = |hunk: &crate::code::Hunk| !hunk.old.is_empty() && !hunk.new.is_empty();
    diff.hunks.iter().any(replaces)
}

/// In order, with gaps between them that are worth folding.
fn shown_rows(
    listing: &Listing,
    diff: &Diff,
    index: usize,
    folding: &Folding<'_>,
) -> Vec<Range<usize>> {
    let widened = |rows: &Range<usize>| {
        rows.start.saturating_sub(folding.context)..rows.end.saturating_add(folding.context)
    };
    let mut wanted: Vec<_> = listing.kept.iter().map(widened).collect();
    let opened = folding.opened.iter().filter(|(of, _)| *of == index);
    wanted.extend(opened.map(|(_, rows)| rows.clone()));
    wanted.sort_by_key(|rows| rows.start);

    let count = diff.rows.len();
    let mut shown: Vec<Range<usize>> = Vec::new();
    for Range { start, end } in wanted.into_iter().filter(|rows| rows.start < count) {
        let end = if end.saturating_add(NOT_WORTH_FOLDING) >= count {
            count
        } else {
            end
        };
        match shown.last_mut() {
            Some(last) if start <= last.end + NOT_WORTH_FOLDING => last.end = last.end.max(end),
            None if start <= NOT_WORTH_FOLDING => shown.push(0..end),
            _ => shown.push(start..end),
        }
    }
    shown
}

fn add_rows(
    shapes: &mut Vec<Shape>,
    listing: &Listing,
    diff: &Diff,
    rows: Range<usize>,
    is_paired: bool,
) {
    let mut row = rows.start;
    while row < rows.end {
        let mut next = row + 1;
        match diff.hunk_at(row).filter(|_| is_paired) {
            Some(hunk) => {
                next = hunk.rows.end.min(rows.end);
                let is_removed = |row: &usize| matches!(diff.rows[*row], Row::Removed { .. });
                let (left, right): (Vec<_>, Vec<_>) = (row..next).partition(is_removed);
                for index in 0..left.len().max(right.len()) {
                    let [left, right] = [&left, &right].map(|side| side.get(index).copied());
                    shapes.push(Shape::Pair(left, right));
                }
            }
            None if is_paired => shapes.push(Shape::Pair(Some(row), Some(row))),
            None => shapes.push(Shape::Row(row)),
        }
        for (index, card) in listing.cards.iter().enumerate() {
            if row < card.rows.end && card.rows.end <= next {
                shapes.push(Shape::Card(index));
            }
        }
        row = next;
    }
}
