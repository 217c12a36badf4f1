//! A sweep under way, with a pane for each unit.

use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::text::{Line, Span};

use crate::report::export::checkpoint::UnitEnding;
use crate::report::unit;
use crate::tui::canvas::Canvas;
use crate::tui::theme;
use crate::tui::widgets::lines;
use crate::workflow::sweep::saved::LiveSweep;

/// Returns the room below the panes.
pub fn draw(canvas: &mut Canvas<'_>, area: Rect, live: &LiveSweep) -> Rect {
    let columns = if area.width >= 96 { 3 } else { 2 };
    let rows = live.state.units.len().div_ceil(columns);
    let height = u16::try_from(rows).unwrap_or(0) * (area.height / 7).clamp(3, 7);
    let [grid, rest] =
        Layout::vertical([Constraint::Length(height), Constraint::Fill(1)]).areas(area);
    let across = Layout::horizontal(vec![Constraint::Fill(1); columns]);
    let rows = Layout::vertical(vec![Constraint::Fill(1); rows]).split(grid);
    let cells = rows.iter().flat_map(|row| across.split(*row).to_vec());

    for (cell, (name, activity)) in cells.zip(live.state.units.iter().zip(&live.activity)) {
        let result = live
            .state
            .results
            .iter()
            .find(|result| result.unit == *name);
        let state = match result.map(|result| &result.ending) {
            Some(UnitEnding::Done) => Span::styled("✓ done", theme::GOOD),
            Some(_) => Span::styled("▲ incomplete", theme::BAD.bold()),
            None if activity.is_empty() => Span::styled("○ queued", theme::QUIET),
            None => Span::styled("● running", theme::ACCENT),
        };
        let title = lines::join([Span::styled(unit::short(name), theme::STRONG), state], " ");
        let inside = canvas.frame(cell, theme::QUIET, title, Line::default());
        let latest = &activity[activity.len().saturating_sub(inside.height.into())..];
        canvas.lines(inside, latest.iter().map(Line::raw));
    }
    rest
}
