//! A list, and a text about whichever item is selected.

use ratatui::layout::Rect;
use ratatui::text::Line;

use super::list::{Row, Selection};
use super::pager::Pager;
use super::split::{self, Side};
use crate::tui::canvas::{Canvas, ClickTarget};
use crate::tui::keys::Action;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cursor {
    Moved,
    Stayed,
}

/// Its owner fills the pager again whenever the cursor has moved.
#[derive(Default)]
pub struct Browser {
    pub selection: Selection<String>,
    pub pager: Pager,
    pub focus: Side,
}

impl Browser {
    pub fn want(&mut self, key: String) {
        self.selection.want(key);
        self.rewind();
    }

    pub fn choose(&mut self, index: usize) {
        self.selection.choose(index);
        self.rewind();
    }

    fn rewind(&mut self) {
        self.pager = Pager::default();
        self.focus = Side::List;
    }

    pub fn act(&mut self, action: Action) -> Cursor {
        match action {
            Action::Left | Action::Right | Action::Open => self.focus = self.focus.other(),
            Action::Back => self.focus = Side::List,
            Action::Up | Action::Down | Action::Top | Action::Bottom
                if self.focus == Side::List =>
            {
                self.selection.act(action);
                self.rewind();
                return Cursor::Moved;
            }
            _ => self.pager.act(action),
        }
        Cursor::Stayed
    }

    pub fn click(&mut self, hit: ClickTarget) -> Cursor {
        self.focus = Side::of(hit).unwrap_or(self.focus);
        let ClickTarget::Row { row, .. } = hit else {
            return Cursor::Stayed;
        };
        self.choose(row);
        Cursor::Moved
    }

    pub fn draw_list(
        &mut self,
        canvas: &mut Canvas<'_>,
        area: Rect,
        title: &str,
        rows: Vec<Row<'_>>,
    ) {
        let place = Side::List.frame(canvas, area, self.focus == Side::List, title);
        self.selection.draw_rows(canvas, place, rows);
        canvas.footnote(area, Line::default(), self.selection.below());
    }

    pub fn draw_text(&mut self, canvas: &mut Canvas<'_>, area: Rect, title: &str) {
        split::text_pane(
            canvas,
            area,
            self.focus == Side::Detail,
            title,
            &mut self.pager,
        );
    }
}
