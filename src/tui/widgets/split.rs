//! A list beside its detail, or above it where the screen is narrow.

use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::text::Line;

use super::list::Place;
use super::pager::Pager;
use crate::tui::canvas::{Canvas, ClickTarget};
use crate::tui::theme;

const SIDE_BY_SIDE_FROM: u16 = 96;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Side {
    #[default]
    List,
    Detail,
}

impl Side {
    pub fn of(hit: ClickTarget) -> Option<Self> {
        let (ClickTarget::Pane(pane) | ClickTarget::Row { pane, .. }) = hit else {
            return None;
        };
        Some(if pane == Self::List as usize {
            Self::List
        } else {
            Self::Detail
        })
    }

    pub fn other(self) -> Self {
        if self == Self::List {
            Self::Detail
        } else {
            Self::List
        }
    }

    /// Draws this side's frame, and returns its inside.
    pub fn frame(
        self,
        canvas: &mut Canvas<'_>,
        area: Rect,
        is_focused: bool,
        title: &str,
    ) -> Place {
        canvas.hit(area, ClickTarget::Pane(self as usize));
        let border = if is_focused {
            theme::ACCENT
        } else {
            theme::QUIET
        };
        let inside = canvas.frame(
            area,
            border,
            Line::styled(title, theme::STRONG),
            Line::default(),
        );
        Place {
            area: inside,
            pane: self as usize,
            is_focused,
        }
    }
}

pub fn split(area: Rect, rows: usize) -> [Rect; 2] {
    if area.width >= SIDE_BY_SIDE_FROM {
        let width = (area.width * 3 / 10).clamp(34, 50);
        Layout::horizontal([Constraint::Length(width), Constraint::Fill(1)]).areas(area)
    } else {
        let height = u16::try_from(rows)
            .unwrap_or(u16::MAX)
            .min(area.height / 4)
            .max(1)
            + 2;
        Layout::vertical([Constraint::Length(height), Constraint::Fill(1)]).areas(area)
    }
}

/// A pane that holds only text.
pub fn text_pane(
    canvas: &mut Canvas<'_>,
    area: Rect,
    is_focused: bool,
    title: &str,
    pager: &mut Pager,
) {
    let inside = Side::Detail.frame(canvas, area, is_focused, title).area;
    let position = pager.draw(canvas, inside);
    canvas.footnote(area, Line::default(), position);
}
