//! The live pane of any run: its state and cost in the border, and its log inside.

use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::lines;
use super::list::Place;
use super::log_view::LogView;
use crate::run::{RunState, RunStatus};
use crate::text::phrase;
use crate::tui::canvas::{Canvas, ClickTarget};
use crate::tui::theme;

const NARROWEST: u16 = 32;
/// A border, one line of log, and a border.
const FOLDED: u16 = 3;

pub struct RunPane<'a> {
    pub status: &'a RunStatus,
    /// What it has found, in a few words, for when there is no room for more.
    pub tally: Line<'static>,
    pub log: &'a mut LogView,
}

impl RunPane<'_> {
    /// If there is room, `above_log` draws at the top of the inside, and returns what it leaves of it.
    pub fn draw(
        self,
        canvas: &mut Canvas<'_>,
        place: Place,
        above_log: impl FnOnce(&mut Canvas<'_>, Place, Style) -> Rect,
    ) {
        let (area, status) = (place.area, self.status);
        let title = lines::join(
            [
                Span::styled(&status.name, theme::STRONG),
                state_mark(status),
            ],
            " ",
        );
        let cost = Line::from(
            status
                .usage
                .map(|usage| usage.to_string())
                .unwrap_or_default(),
        );
        canvas.hit(area, ClickTarget::Pane(place.pane));
        if area.height < FOLDED {
            let area = Rect {
                x: area.x + 2.min(area.width),
                width: area.width.saturating_sub(4),
                ..area
            };
            return canvas.spread(area, lines::join([title, self.tally], "  "), cost);
        }

        let border = if place.is_focused {
            theme::ACCENT
        } else {
            theme::QUIET
        };
        // The cost is never what gives way.
        let title = lines::fit(
            title,
            usize::from(area.width).saturating_sub(cost.width() + 7),
        );
        let mut inside = canvas.frame(area, border, title, cost);
        let last_active = last_active(canvas, status);
        if inside.height < 2 {
            canvas.footnote(area, self.tally, last_active);
        } else {
            canvas.footnote(area, self.log.caption(), last_active);
            inside = above_log(
                canvas,
                Place {
                    area: inside,
                    ..place
                },
                border,
            );
        }
        self.log.draw(canvas, inside);
    }
}

pub fn state_mark(status: &RunStatus) -> Span<'static> {
    let (glyph, style) = match status.state {
        RunState::Queued => ('○', theme::QUIET),
        RunState::Running => ('●', theme::ACCENT),
        RunState::Held => ('‖', theme::ACCENT),
        RunState::Stuck => ('▲', theme::WARNING),
        RunState::Done => ('✓', theme::GOOD),
        RunState::Stopped => ('■', theme::PLAIN),
        RunState::Broken => ('▲', theme::BAD.bold()),
    };
    Span::styled(format!("{glyph} {}", status.outcome), style)
}

fn last_active(canvas: &Canvas<'_>, status: &RunStatus) -> Line<'static> {
    let Some(at) = status.last_activity else {
        return Line::default();
    };
    let style = if status.state == RunState::Stuck {
        theme::WARNING
    } else {
        theme::QUIET
    };
    Line::styled(format!("active {} ago", phrase::age(at, canvas.now)), style)
}

pub fn fit_side_by_side(width: u16, count: usize) -> bool {
    count <= usize::from(width / NARROWEST)
}

/// Side by side where they fit, else stacked with the most room for the focused one. A hidden pane's area is empty.
pub fn lay_out(area: Rect, count: usize, focus: usize, is_zoomed: bool) -> Vec<Rect> {
    let across = usize::from(area.width / NARROWEST);
    let evenly = |count| vec![Constraint::Fill(1); count];
    let stacked = |others| {
        let heights = (0..count).map(|index| {
            if index == focus {
                Constraint::Fill(1)
            } else {
                Constraint::Length(others)
            }
        });
        Layout::vertical(heights).split(area).to_vec()
    };
    let spare = usize::from(area.height).saturating_sub(12) / count.saturating_sub(1).max(1);
    if is_zoomed {
        stacked(0)
    } else if fit_side_by_side(area.width, count) {
        Layout::horizontal(evenly(count)).split(area).to_vec()
    } else if across >= 2 && count >= 4 && count.div_ceil(across) * 9 <= area.height.into() {
        let rows = Layout::vertical(evenly(count.div_ceil(across))).split(area);
        rows.iter()
            .flat_map(|row| {
                Layout::horizontal(evenly(count.div_ceil(rows.len())))
                    .split(*row)
                    .to_vec()
            })
            .collect()
    } else if count * 10 <= area.height.into() {
        Layout::vertical(evenly(count)).split(area).to_vec()
    } else {
        stacked(if spare >= FOLDED.into() {
            FOLDED
        } else {
            u16::from(usize::from(area.height) >= count + 4)
        })
    }
}
