//! Finding a row again after its file has been edited, so that what is being read stays where it is.

use std::sync::Arc;

use super::CodeView;
use super::cursor::Cursor;
use super::items::Spot;
use crate::code::{Diff, Listing};

impl CodeView {
    pub(super) fn follow_edits(&mut self, listings: Vec<Listing>) {
        let anchor = self.anchor();
        let before = std::mem::replace(&mut self.listings, listings);
        let pairs = before.iter().zip(&self.listings);
        let edits: Vec<_> = pairs
            .map(|(before, after)| Edited::between(before, after))
            .collect();
        let row = |listing: usize, row| {
            edits[listing]
                .as_ref()
                .map_or(row, |edited| edited.row(row))
        };
        let spot = |spot: Spot| Spot {
            row: row(spot.listing, spot.row),
            ..spot
        };
        for (listing, rows) in &mut self.opened {
            *rows = row(*listing, rows.start)..row(*listing, rows.end) + 1;
        }
        self.last_match = self.last_match.map(spot);
        self.cursor = self.cursor.map(|Cursor { at, anchor }| Cursor {
            at: spot(at),
            anchor: anchor.map(|anchor| row(at.listing, anchor)),
        });
        let anchor = anchor.map(|(at, lines)| (spot(at), lines));
        self.make_items();
        self.return_to(anchor);
    }
}

struct Edited<'a> {
    before: &'a Diff,
    after: &'a Diff,
    /// From the one's newer version to the other's.
    edit: Arc<Diff>,
}

impl<'a> Edited<'a> {
    fn between(before: &'a Listing, after: &'a Listing) -> Option<Self> {
        let (before, after) = (before.diff.as_ref()?, after.diff.as_ref()?);
        let edit = Diff::new(before.new.clone(), after.new.clone());
        Some(Self {
            before,
            after,
            edit,
        })
    }

    /// A line that has gone gives its place to the next.
    fn row(&self, row: usize) -> usize {
        let last = self.after.rows.len().saturating_sub(1);
        self.find(row).unwrap_or(last)
    }

    fn find(&self, row: usize) -> Option<usize> {
        let rows = self.before.rows.get(row..)?;
        let first = rows.first()?;
        if first.new_line().is_none() && self.before.old == self.after.old {
            return self.after.row_of_old(first.old_line()?);
        }
        let line = rows.iter().find_map(|row| row.new_line())?;
        let in_edit = &self.edit.rows[self.edit.row_of_old(line)?..];
        self.after
            .row_of_new(in_edit.iter().find_map(|row| row.new_line())?)
    }
}
