//! The frame that a dialog is drawn in.

use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::Line;
use ratatui::widgets::{Clear, Widget};

use crate::tui::canvas::Canvas;
use crate::tui::widgets::lines;
use crate::tui::widgets::pager::Pager;

const WIDEST: u16 = 96;
const WIDEST_WITH_CODE: u16 = 150;

pub fn inner_width(screen: Rect) -> u16 {
    screen.width.min(WIDEST).saturating_sub(4)
}

/// Clears the middle of the screen for `rows` of content, and returns as much room as there is.
pub fn popup(
    canvas: &mut Canvas<'_>,
    screen: Rect,
    rows: usize,
    style: Style,
    title: &str,
    keys: &[(&str, &str)],
) -> Rect {
    let area = centred(screen, WIDEST, rows);
    let inside = clear_and_frame(canvas, screen, area, style, title);
    canvas.footnote(area, key_hints(keys), Line::default());
    inside
}

/// A popup that holds a page, and is wider if that has code. Returns its frame, for the keys to be written on.
pub fn page_popup(
    canvas: &mut Canvas<'_>,
    screen: Rect,
    style: Style,
    title: &str,
    pager: &mut Pager,
) -> Rect {
    let widest = if pager.code.is_empty() {
        WIDEST
    } else {
        WIDEST_WITH_CODE
    };
    let rows = pager.height_at(screen.width.min(widest).saturating_sub(4));
    let area = centred(screen, widest, rows);
    let inside = clear_and_frame(canvas, screen, area, style, title);
    let position = pager.draw(canvas, inside, style);
    canvas.footnote(area, Line::default(), position);
    area
}

pub fn key_hints(keys: &[(&str, &str)]) -> Line<'static> {
    lines::join(
        keys.iter().map(|(key, label)| lines::hint(key, label)),
        "   ",
    )
}

fn centred(screen: Rect, widest: u16, rows: usize) -> Rect {
    let width = screen.width.min(widest);
    let height = screen
        .height
        .min(u16::try_from(rows + 2).unwrap_or(u16::MAX));
    Rect::new(
        screen.x + (screen.width - width) / 2,
        screen.y + (screen.height - height) / 2,
        width,
        height,
    )
}

fn clear_and_frame(
    canvas: &mut Canvas<'_>,
    screen: Rect,
    area: Rect,
    style: Style,
    title: &str,
) -> Rect {
    // Coloured code behind a dialog would be taken for part of it.
    canvas.buffer.set_style(screen, Style::reset().dim());
    Clear.render(area, canvas.buffer);
    let title = Line::styled(title, style.bold());
    canvas.frame(area, style, title, Line::default())
}
