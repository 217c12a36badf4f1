//! A cursor on the code's lines, for choosing some to comment on.

use std::ops::Range;

use super::items::{Item, Shape, Spot};
use super::{CodeView, Top};
use crate::code::Excerpt;
use crate::tui::keys::Action;
use crate::tui::widgets::list;

/// The lines that stay in sight beyond the cursor.
const MARGIN: usize = 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cursor {
    pub at: Spot,
    /// The other end of a range, in the same listing.
    pub anchor: Option<usize>,
}

impl Cursor {
    pub fn rows(self) -> Range<usize> {
        let anchor = self.anchor.unwrap_or(self.at.row);
        anchor.min(self.at.row)..anchor.max(self.at.row) + 1
    }
}

impl CodeView {
    /// It appears on the first changed line of the screen, or else on the first line.
    pub fn show_cursor(&mut self, is_wanted: bool) {
        self.wants_cursor = is_wanted;
        if !is_wanted {
            self.cursor = None;
        }
    }

    /// Keeps the cursor on the screen, whatever has scrolled or changed.
    pub(super) fn settle_cursor(&mut self) {
        let last = self
            .moved_down(self.top, self.page().saturating_sub(1))
            .item;
        let on_screen = self.items.iter().take(last + 1).skip(self.top.item);
        let covers = |cursor: Cursor| {
            on_screen
                .clone()
                .any(|item| item.spot().is_some() && item.covers(cursor.at))
        };
        if !self.wants_cursor || self.cursor.is_some_and(covers) {
            return;
        }
        let mut spots = on_screen.clone().filter_map(Item::spot);
        let at = match self.cursor {
            Some(cursor) => spots.clone().rfind(|spot| *spot < cursor.at),
            None => spots.clone().find(|spot| self.is_changed(*spot)),
        };
        if let Some(at) = at.or_else(|| spots.next()) {
            self.put_cursor(at);
        }
    }

    fn is_changed(&self, spot: Spot) -> bool {
        let diff = self.listings[spot.listing].diff.as_ref();
        diff.is_some_and(|diff| diff.hunk_at(spot.row).is_some())
    }

    fn put_cursor(&mut self, at: Spot) {
        let same_file = self.cursor.filter(|cursor| cursor.at.listing == at.listing);
        self.cursor = Some(Cursor {
            at,
            anchor: same_file.and_then(|cursor| cursor.anchor),
        });
    }

    /// Returns false for an action that does not move it.
    pub(super) fn move_cursor(&mut self, action: Action) -> bool {
        let Some(cursor) = self.cursor else {
            return false;
        };
        let lines: Vec<_> = (0..self.items.len())
            .filter(|&item| self.items[item].spot().is_some())
            .collect();
        let here = lines
            .iter()
            .position(|&item| self.items[item].covers(cursor.at))
            .unwrap_or(0);
        let Some(to) = list::moved(action, here, self.page()) else {
            return false;
        };
        if let Some(&item) = lines.get(to).or(lines.last()) {
            self.move_cursor_to(item);
        }
        true
    }

    fn move_cursor_to(&mut self, item: usize) {
        let Some(at) = self.items[item].spot() else {
            return;
        };
        self.put_cursor(at);
        let is_card = |item: &&Item| matches!(item.shape, Shape::Card(_));
        let cards = self.items[item + 1..].iter().take_while(is_card).count();
        let margin = MARGIN.min(self.page() / 4);
        let highest = self.moved_up(Top { item, skipped: 0 }, margin);
        let below = Top {
            item: item + cards + 1,
            skipped: 0,
        };
        let lowest = self.moved_up(below, self.page().saturating_sub(margin));
        self.top = self.top.max(lowest).min(highest);
    }

    /// To the start of the next change or card, or of the one before. Returns false if there is none.
    pub fn go_to_change(&mut self, is_forwards: bool) -> bool {
        let mut starts = Vec::new();
        for (listing, one) in self.listings.iter().enumerate() {
            let hunks = one
                .diff
                .iter()
                .flat_map(|diff| &diff.hunks)
                .map(|hunk| hunk.rows.start);
            let rows = hunks.chain(one.cards.iter().map(|card| card.rows.start));
            starts.extend(rows.filter_map(|row| self.index_of(Spot { listing, row })));
        }
        starts.retain(|&item| self.items[item].spot().is_some());
        let here = self
            .cursor
            .and_then(|cursor| self.index_of(cursor.at))
            .unwrap_or(self.top.item);
        let next = if is_forwards {
            starts.into_iter().filter(|&item| item > here).min()
        } else {
            starts.into_iter().filter(|&item| item < here).max()
        };
        let Some(at) = next.and_then(|item| self.items[item].spot()) else {
            return false;
        };
        self.wants_cursor = true;
        self.put_cursor(at);
        self.bring_into_view(at.listing, at.row..at.row + 1);
        true
    }

    /// Starts a range at the cursor, or gives up the one that was started.
    pub fn toggle_range(&mut self) {
        if let Some(cursor) = &mut self.cursor {
            cursor.anchor = cursor.anchor.xor(Some(cursor.at.row));
        }
    }

    pub fn has_range(&self) -> bool {
        self.cursor.is_some_and(|cursor| cursor.anchor.is_some())
    }

    /// The line at the cursor, or the range.
    pub fn chosen(&self) -> Option<Excerpt> {
        let cursor = self.cursor?;
        Excerpt::of_rows(
            self.listings.get(cursor.at.listing)?.diff.as_ref()?,
            cursor.rows(),
        )
    }
}
