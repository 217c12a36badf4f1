//! A selection that follows its item, not its row, as the list changes underneath.

use ratatui::layout::Rect;
use ratatui::style::Color;
use ratatui::text::Line;

use super::lines;
use crate::tui::canvas::{Canvas, ClickTarget};
use crate::tui::input::Handled;
use crate::tui::keys::Action;
use crate::tui::theme;

#[derive(Clone, Debug)]
pub struct Selection<K> {
    keys: Vec<K>,
    key: Option<K>,
    /// Where the item last was, for when it has gone.
    index: usize,
    top: usize,
    height: usize,
    rows: usize,
}

impl<K> Default for Selection<K> {
    fn default() -> Self {
        Self {
            keys: Vec::new(),
            key: None,
            index: 0,
            top: 0,
            height: 1,
            rows: 0,
        }
    }
}

pub enum Row<'a> {
    /// It cannot be selected.
    Plain(Line<'a>),
    /// Text against the left edge, and against the right.
    Item(Line<'a>, Line<'a>),
}

impl Row<'_> {
    /// A group's name, with a rule after it.
    pub fn heading(name: &str, width: u16) -> Self {
        let rule = "─".repeat(usize::from(width).saturating_sub(name.len() + 1));
        Self::Plain(Line::styled(format!("{name} {rule}"), theme::QUIET))
    }
}

impl<K: Clone + PartialEq> Selection<K> {
    pub fn key(&self) -> Option<&K> {
        self.key.as_ref()
    }

    pub fn keys(&self) -> &[K] {
        &self.keys
    }

    pub fn index(&self) -> Option<usize> {
        (self.key.is_some() && self.keys.get(self.index) == self.key.as_ref()).then_some(self.index)
    }

    /// Finds the selected item among the new `keys`, or else settles on what took its place.
    pub fn sync(&mut self, keys: impl IntoIterator<Item = K>) {
        self.keys = keys.into_iter().collect();
        self.choose(self.position().unwrap_or(self.index));
    }

    pub fn choose(&mut self, index: usize) {
        self.index = index.min(self.keys.len().saturating_sub(1));
        self.key = self.keys.get(self.index).cloned();
    }

    /// If it is not there yet, the next `sync` will look for it.
    pub fn want(&mut self, key: K) {
        self.key = Some(key);
        self.index = self.position().unwrap_or(self.index);
    }

    fn position(&self) -> Option<usize> {
        self.keys
            .iter()
            .position(|key| Some(key) == self.key.as_ref())
    }

    pub fn act(&mut self, action: Action) -> Handled {
        let Some(index) = moved(action, self.index, self.height) else {
            return Handled::No;
        };
        self.choose(index);
        Handled::Yes
    }

    /// Its first row was on the screen when it was last drawn.
    pub fn is_at_top(&self) -> bool {
        self.top == 0
    }

    /// How many rows were out of sight below when it was last drawn, or at its end, how many above.
    pub fn below(&self) -> Line<'static> {
        match self.rows.saturating_sub(self.top + self.height) {
            0 if self.top > 0 => Line::styled(format!("↑ {} more", self.top), theme::QUIET),
            rows => lines::more(rows),
        }
    }

    /// Draws items only, building just the rows that are visible.
    pub fn draw_items<'a>(
        &mut self,
        canvas: &mut Canvas<'_>,
        place: Place,
        item: impl Fn(usize) -> (Line<'a>, Line<'a>),
    ) {
        let count = self.keys.len();
        self.scroll_to(self.index, count, place.area.height);
        for (area, index) in place.area.rows().zip(self.top..count) {
            self.draw_item(canvas, Place { area, ..place }, index, item(index));
        }
    }

    pub fn draw_rows(&mut self, canvas: &mut Canvas<'_>, place: Place, rows: Vec<Row<'_>>) {
        let items: Vec<_> = (0..rows.len())
            .filter(|&row| matches!(rows[row], Row::Item(..)))
            .collect();
        // The first item brings its heading into view with it.
        if self.index == 0 {
            self.top = 0;
        }
        self.scroll_to(
            items.get(self.index).copied().unwrap_or(0),
            rows.len(),
            place.area.height,
        );
        for (area, (position, row)) in place
            .area
            .rows()
            .zip(rows.into_iter().enumerate().skip(self.top))
        {
            match (row, items.binary_search(&position)) {
                (Row::Item(left, right), Ok(index)) => {
                    self.draw_item(canvas, Place { area, ..place }, index, (left, right));
                }
                (Row::Plain(line) | Row::Item(line, _), _) => canvas.line(area, line),
            }
        }
    }

    /// Draws items of several rows each, which the caller has found room for.
    pub fn draw_tall_items(
        &mut self,
        canvas: &mut Canvas<'_>,
        place: Place,
        items: Vec<(Vec<Line<'_>>, Line<'_>)>,
    ) {
        (self.top, self.rows, self.height) = (0, items.len(), items.len().max(1));
        let mut areas = place.area.rows();
        for (index, (rows, mut aside)) in items.into_iter().enumerate() {
            for ((position, row), area) in rows.into_iter().enumerate().zip(&mut areas) {
                let place = Place { area, ..place };
                self.draw_row(canvas, place, index, (row, std::mem::take(&mut aside)));
                if position == 0 {
                    self.draw_pointer(canvas, place, index);
                }
            }
        }
    }

    fn scroll_to(&mut self, row: usize, count: usize, height: u16) {
        self.rows = count;
        self.height = usize::from(height).max(1);
        self.top = self
            .top
            .clamp((row + 1).saturating_sub(self.height), row)
            .min(count.saturating_sub(self.height));
    }

    fn draw_item(
        &self,
        canvas: &mut Canvas<'_>,
        place: Place,
        index: usize,
        sides: (Line<'_>, Line<'_>),
    ) {
        self.draw_row(canvas, place, index, sides);
        self.draw_pointer(canvas, place, index);
    }

    fn draw_row(
        &self,
        canvas: &mut Canvas<'_>,
        place: Place,
        index: usize,
        (left, right): (Line<'_>, Line<'_>),
    ) {
        let Place {
            area,
            pane,
            is_focused,
        } = place;
        canvas.spread(area, left, right);
        canvas.hit(area, ClickTarget::Row { pane, row: index });
        if index == self.index && is_focused {
            canvas
                .buffer
                .set_style(area, theme::SELECTED.fg(Color::Reset).not_dim());
        }
    }

    fn draw_pointer(
        &self,
        canvas: &mut Canvas<'_>,
        Place {
            area, is_focused, ..
        }: Place,
        index: usize,
    ) {
        if index == self.index && area.x > 0 {
            canvas.line(
                Rect {
                    x: area.x - 1,
                    width: 1,
                    ..area
                },
                Line::styled("›", if is_focused { theme::KEY } else { theme::QUIET }),
            );
        }
    }
}

#[derive(Clone, Copy)]
pub struct Place {
    pub area: Rect,
    pub pane: usize,
    pub is_focused: bool,
}

/// Where a movement leads from `position`, which the caller bounds from above.
pub fn moved(action: Action, position: usize, page: usize) -> Option<usize> {
    let page = page.saturating_sub(1).max(1);
    Some(match action {
        Action::Down => position.saturating_add(1),
        Action::Up => position.saturating_sub(1),
        Action::PageDown => position.saturating_add(page),
        Action::PageUp => position.saturating_sub(page),
        Action::Top => 0,
        Action::Bottom => usize::MAX,
        _ => return None,
    })
}

pub fn goes_down(action: Action) -> bool {
    matches!(
        action,
        Action::Down | Action::ScrollDown | Action::PageDown | Action::Bottom
    )
}

/// Like `moved`, for text, which the wheel also scrolls.
pub fn scrolled(action: Action, position: usize, page: usize) -> Option<usize> {
    match action {
        Action::ScrollDown => Some(position.saturating_add(3)),
        Action::ScrollUp => Some(position.saturating_sub(3)),
        _ => moved(action, position, page),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_new_row_above_does_not_move_the_selection() {
        let mut selection = Selection::default();
        selection.sync(["a", "b"]);
        selection.choose(1);
        selection.sync(["new", "a", "b"]);
        assert_eq!((selection.key(), selection.index()), (Some(&"b"), Some(2)));
        selection.sync(["new", "a"]);
        assert_eq!(selection.key(), Some(&"a"));
    }
}
