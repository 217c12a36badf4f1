//! A list beside its detail, or above it where the screen is narrow.

use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::text::Line;

use super::pager::Pager;
use crate::tui::canvas::{Canvas, Hit};
use crate::tui::theme;

const SIDE_BY_SIDE_FROM: u16 = 96;
pub const LIST: usize = 0;
pub const DETAIL: usize = 1;

pub fn split(area: Rect, rows: usize) -> [Rect; 2] {
    if area.width >= SIDE_BY_SIDE_FROM {
        Layout::horizontal([Constraint::Length((area.width * 3 / 10).clamp(34, 50)), Constraint::Fill(1)])
            .areas(area)
    } else {
        let height = u16::try_from(rows).unwrap_or(u16::MAX).min(area.height / 5).max(1) + 2;
        Layout::vertical([Constraint::Length(height), Constraint::Fill(1)]).areas(area)
    }
}

/// Draws a pane's frame, and returns its inside.
pub fn pane(
    canvas: &mut Canvas<'_>,
    area: Rect,
    pane: usize,
    is_focused: bool,
    title: impl Into<String>,
) -> Rect {
    canvas.hit(area, Hit::Pane(pane));
    canvas.frame(
        area,
        if is_focused { theme::ACCENT } else { theme::QUIET },
        Line::styled(title.into(), theme::STRONG),
        Line::default(),
    )
}

/// A pane that holds only text.
pub fn text_pane(
    canvas: &mut Canvas<'_>,
    area: Rect,
    is_focused: bool,
    title: impl Into<String>,
    pager: &mut Pager,
) {
    let inside = pane(canvas, area, DETAIL, is_focused, title);
    let position = pager.draw(canvas, inside);
    canvas.footnote(area, Line::default(), position);
}
