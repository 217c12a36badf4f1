//! The one code view: source and changes, one file after another. Only what is on the screen is laid out.

mod cursor;
mod follow;
mod items;
mod paint;
mod search;
#[cfg(test)]
mod tests;

use std::ops::Range;

use ratatui::layout::Rect;
use ratatui::text::Line;

use self::cursor::Cursor;
use self::items::{Folding, Item, Shape, Spot};
use self::paint::Painter;
pub use self::paint::{style_of, title};
use super::lines::{self, Needle};
use super::list;
use crate::code::Listing;
use crate::tui::canvas::Canvas;
use crate::tui::keys::Action;

const SIDE_BY_SIDE_FROM: u16 = 130;
/// The widest of these that fits is shown around each change, so that spare room is filled with code.
const CONTEXTS: [usize; 9] = [3, 5, 7, 9, 11, 14, 18, 24, 34];

/// The first line on the screen: an item, and how many of its lines are above the edge.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Top {
    item: usize,
    skipped: usize,
}

#[derive(Default)]
pub struct CodeView {
    listings: Vec<Listing>,
    opened: Vec<(usize, Range<usize>)>,
    items: Vec<Item>,
    /// What the items were made for; `None` until they are first needed.
    size: Option<(u16, u16)>,
    top: Top,
    /// Where it was before the person scrolled.
    home: Top,
    /// The first item that was not wholly on the screen, when it was last drawn.
    bottom: usize,
    needle: Option<Needle>,
    last_match: Option<Spot>,
    wants_cursor: bool,
    /// `None` until it is wanted and there is a line to put it on.
    cursor: Option<Cursor>,
}

impl CodeView {
    /// Changes the listings, and keeps the place if they are the same files, unless it is now to open elsewhere.
    pub fn update(&mut self, listings: Vec<Listing>) {
        if listings == self.listings {
            return;
        }
        let titles = |all: &[Listing]| Vec::from_iter(all.iter().map(|one| one.title.clone()));
        let has_focus = listings.iter().any(|listing| listing.focus.is_some());
        let is_being_read = self.size.is_some() && (self.has_scrolled() || !has_focus);
        if is_being_read && titles(&listings) == titles(&self.listings) {
            self.follow_edits(listings);
        } else {
            *self = Self {
                listings,
                needle: self.needle.take(),
                wants_cursor: self.wants_cursor,
                ..Self::default()
            };
        }
    }

    pub fn is_empty(&self) -> bool {
        self.listings.is_empty()
    }

    fn has_scrolled(&self) -> bool {
        self.top != self.home
    }

    pub fn is_below_home(&self) -> bool {
        self.top > self.home
    }

    pub fn is_at_end(&self) -> bool {
        self.bottom >= self.items.len()
    }

    /// The listing that the top of the screen is in. A header still belongs to the one before.
    fn current(&self) -> Option<&Listing> {
        self.listings.get(match self.items.get(self.top.item) {
            Some(item) if item.shape == Shape::Header => item.listing - 1,
            Some(item) => item.listing,
            None => 0,
        })
    }

    /// For the border above it, once it has been drawn.
    pub fn title(&self) -> Line<'static> {
        self.current().map(paint::title).unwrap_or_default()
    }

    pub fn below(&self) -> Line<'static> {
        lines::more(self.items.len().saturating_sub(self.bottom))
    }

    /// The lines that it would take to show everything that matters, up to `most`.
    pub fn height_at(&self, width: u16, most: usize) -> usize {
        let mut height = self
            .listings
            .first()
            .map_or(0, |first| paint::warning(first, width.into()).len());
        for item in self.items_with(CONTEXTS[0], width) {
            if height >= most {
                break;
            }
            height += self.lines_of(&item, width);
        }
        height.min(most)
    }

    fn items_with(&self, context: usize, width: u16) -> Vec<Item> {
        let folding = Folding {
            context,
            opened: &self.opened,
            has_room_for_pairs: width >= SIDE_BY_SIDE_FROM,
        };
        items::of(&self.listings, &folding)
    }

    fn lines_of(&self, item: &Item, width: u16) -> usize {
        let mut painter = Painter {
            listings: &self.listings,
            width: width.into(),
            needle: None,
            cursor: None,
            unfold_key: None,
            uncoloured: &mut Vec::new(),
        };
        painter.paint(item).len()
    }

    fn lines_at(&self, index: usize) -> usize {
        let (width, _) = self.size.unwrap_or_default();
        let item = self.items.get(index);
        item.map_or(0, |item| self.lines_of(item, width))
    }

    fn make_items(&mut self) {
        let (width, height) = self.size.unwrap_or_default();
        let fits = |items: &[Item]| {
            let lines = items.iter().map(|item| self.lines_of(item, width));
            items.len() <= height.into() && lines.sum::<usize>() <= height.into()
        };
        let mut items = self.items_with(CONTEXTS[0], width);
        for &context in &CONTEXTS[1..] {
            let wider = fits(&items).then(|| self.items_with(context, width));
            match wider.filter(|wider| fits(wider)) {
                Some(wider) => items = wider,
                None => break,
            }
        }
        self.items = items;
    }

    fn index_of(&self, spot: Spot) -> Option<usize> {
        self.items.iter().position(|item| item.covers(spot))
    }

    /// The cursor, or else the first line of code on the screen, with how many lines are above it there.
    fn anchor(&self) -> Option<(Spot, usize)> {
        let first = || self.items.iter().skip(self.top.item).find_map(Item::spot);
        let spot = self.cursor.map(|cursor| cursor.at).or_else(first)?;
        let above: usize = (self.top.item..self.index_of(spot)?)
            .map(|item| self.lines_at(item))
            .sum();
        Some((spot, above.saturating_sub(self.top.skipped)))
    }

    fn return_to(&mut self, anchor: Option<(Spot, usize)>) {
        self.top = match anchor.and_then(|(spot, lines)| Some((self.index_of(spot)?, lines))) {
            Some((item, lines)) => self.moved_up(Top { item, skipped: 0 }, lines),
            None if self.top.item > 0 => self.end(self.page()),
            None => Top::default(),
        };
    }

    /// Makes the items again after `change`, with the code on the screen where it was.
    fn keeping_place(&mut self, change: impl FnOnce(&mut Self)) {
        let anchor = self.anchor();
        change(self);
        self.make_items();
        self.return_to(anchor);
    }

    /// Shows `rows` with their cards if they fit, a little below the top, and otherwise their start, or the row with the card.
    fn bring_into_view(&mut self, listing: usize, rows: Range<usize>) {
        let [first, last] = [rows.start, rows.end.saturating_sub(1).max(rows.start)]
            .map(|row| self.index_of(Spot { listing, row }));
        let Some(item) = first else { return };
        let last_row = last.unwrap_or(item);
        let mut last = last_row;
        let is_card = |item: &Item| matches!(item.shape, Shape::Card(_));
        while self.items.get(last + 1).is_some_and(is_card) {
            last += 1;
        }
        let height = self.page();
        let needed: usize = (item..=last)
            .take(height + 1)
            .map(|at| self.lines_at(at))
            .sum();
        let item = if needed > height && last > last_row {
            last_row
        } else {
            item
        };
        let lead = height.saturating_sub(needed) * 2 / 5;
        self.top = self.moved_up(Top { item, skipped: 0 }, lead);
    }

    fn page(&self) -> usize {
        self.size.map_or(0, |(_, height)| height.into())
    }

    fn moved_up(&self, mut top: Top, mut lines: usize) -> Top {
        while lines > top.skipped && top.item > 0 {
            lines -= top.skipped;
            top.item -= 1;
            top.skipped = self.lines_at(top.item);
        }
        top.skipped = top.skipped.saturating_sub(lines);
        top
    }

    fn moved_down(&self, mut top: Top, lines: usize) -> Top {
        top.skipped += lines;
        while top.item < self.items.len() && top.skipped >= self.lines_at(top.item) {
            top.skipped -= self.lines_at(top.item);
            top.item += 1;
        }
        top
    }

    /// The furthest that it can be scrolled, at which the last line is at the bottom of `height`.
    fn end(&self, height: usize) -> Top {
        let item = self.items.len();
        self.moved_up(Top { item, skipped: 0 }, height)
    }

    pub fn act(&mut self, action: Action) {
        let page = self.page();
        match action {
            _ if self.move_cursor(action) => {}
            Action::Top => self.top = Top::default(),
            Action::Bottom => self.top = self.end(1),
            Action::Unfold => self.unfold(),
            Action::NextMatch | Action::PreviousMatch => _ = self.go_to_match(action),
            _ => match list::scrolled(action, page + 3, page).map(|to| to.abs_diff(page + 3)) {
                Some(lines) if list::goes_down(action) => {
                    self.top = self.moved_down(self.top, lines)
                }
                Some(lines) => self.top = self.moved_up(self.top, lines),
                None => {}
            },
        }
    }

    /// Opens the folds that are on the screen, or with none there, closes all that were opened.
    fn unfold(&mut self) {
        let on_screen = self.items.iter().take(self.bottom).skip(self.top.item);
        let folds: Vec<_> = on_screen
            .filter_map(|item| match &item.shape {
                Shape::Fold(rows) => Some((item.listing, rows.clone())),
                _ => None,
            })
            .collect();
        self.keeping_place(|view| {
            if folds.is_empty() {
                view.opened.clear();
            }
            view.opened.extend(folds);
        });
    }

    fn fit_to(&mut self, area: Rect) {
        let size = Some((area.width, area.height));
        if self.size == size {
            return;
        }
        if self.size.is_some() && (self.has_scrolled() || self.cursor.is_some()) {
            return self.keeping_place(|view| view.size = size);
        }
        self.size = size;
        self.make_items();
        self.top = Top::default();
        let mut listings = self.listings.iter().enumerate();
        if let Some((listing, rows)) = listings.find_map(|(at, one)| Some((at, one.focus.clone()?)))
        {
            self.bring_into_view(listing, rows);
        } else if let Some(hunk) = self
            .listings
            .first()
            .and_then(|first| first.diff.as_ref()?.hunks.first())
        {
            self.bring_into_view(0, hunk.rows.clone());
        }
        self.top = self.top.min(self.end(self.page()));
        self.home = self.top;
    }

    pub fn draw(&mut self, canvas: &mut Canvas<'_>, area: Rect) {
        // The warning stays in sight for as long as its code does.
        let warning = self
            .current()
            .map(|listing| paint::warning(listing, area.width.into()));
        let mut warning = warning.unwrap_or_default();
        if !self.items.is_empty() || self.listings.iter().any(|one| one.diff.is_some()) {
            warning.truncate(usize::from(area.height / 3).max(1));
        }
        let area = canvas.take_lines(area, warning);
        self.fit_to(area);
        let height = usize::from(area.height);
        self.top = self.top.min(self.end(height));
        self.settle_cursor();

        let mut painter = Painter {
            listings: &self.listings,
            width: area.width.into(),
            needle: self.needle.as_ref(),
            cursor: self.cursor,
            unfold_key: canvas.keymap.name(Action::Unfold),
            uncoloured: &mut canvas.uncoloured,
        };
        let mut painted = Vec::new();
        self.bottom = self.top.item;
        for item in self.items.iter().skip(self.top.item) {
            painted.extend(painter.paint(item));
            if painted.len() > self.top.skipped + height {
                break;
            }
            self.bottom += 1;
        }
        canvas.lines(area, painted.into_iter().skip(self.top.skipped));
    }
}
