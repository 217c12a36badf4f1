//! The frame that a dialog is drawn in.

use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::Line;
use ratatui::widgets::{Clear, Widget};

use crate::tui::canvas::Canvas;
use crate::tui::widgets::lines;

const WIDEST: u16 = 96;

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
    let width = screen.width.min(WIDEST);
    let height = screen
        .height
        .min(u16::try_from(rows + 2).unwrap_or(u16::MAX));
    let area = Rect::new(
        screen.x + (screen.width - width) / 2,
        screen.y + (screen.height - height) / 2,
        width,
        height,
    );
    canvas.buffer.set_style(screen, Style::new().dim());
    Clear.render(area, canvas.buffer);
    let inside = canvas.frame(
        area,
        style,
        Line::styled(title, style.bold()),
        Line::default(),
    );
    canvas.footnote(
        area,
        lines::join(
            keys.iter().map(|(key, label)| lines::hint(key, label)),
            "   ",
        ),
        Line::default(),
    );
    inside
}
