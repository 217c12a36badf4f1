//! A sweep, a tribunal's wave or a change's review under way, with a pane for each reviewer.

use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::text::Line;

use crate::text::phrase;
use crate::tui::canvas::Canvas;
use crate::tui::log_pages::{LogNews, LogOwner};
use crate::tui::message::Effect;
use crate::tui::shared::Shared;
use crate::tui::theme;
use crate::tui::widgets::list::Place;
use crate::tui::widgets::log_view::LogView;
use crate::tui::widgets::run_pane::RunPane;
use crate::tui::widgets::split::Side;
use crate::workflow::sweep::saved::LiveSweep;

#[derive(Default)]
pub struct ReviewerPanes {
    /// One for each unit, in order.
    logs: Vec<LogView>,
}

impl ReviewerPanes {
    pub fn sync(&mut self, owner: LogOwner, live: Option<&LiveSweep>, shared: &mut Shared) {
        let units = live.iter().flat_map(|live| &live.units);
        let sources: Vec<_> = units.map(|unit| unit.log.clone()).collect();
        if !self.logs.iter().map(|log| &log.source).eq(&sources) {
            self.logs = sources
                .iter()
                .map(|source| LogView::new(owner, source.clone()))
                .collect();
            shared.effects.push(Effect::Follow(owner, sources));
        }
    }

    pub fn take_log(&mut self, news: LogNews, shared: &mut Shared) {
        if let Some(log) = self.logs.iter_mut().find(|log| log.source == news.source) {
            log.receive(news.lines, shared);
        }
    }

    /// One row in place of the panes, where they would leave no room for evidence. Returns the room below it.
    pub fn draw_summary(canvas: &mut Canvas<'_>, area: Rect, live: &LiveSweep) -> Rect {
        let each = live
            .units
            .iter()
            .map(|unit| format!("{} {}", unit.status.name, unit.status.outcome));
        canvas.take_lines(
            area,
            vec![Line::styled(
                format!(" ● {}", Vec::from_iter(each).join(" · ")),
                theme::ACCENT,
            )],
        )
    }

    /// Returns the room below the panes.
    pub fn draw(&mut self, canvas: &mut Canvas<'_>, area: Rect, live: &LiveSweep) -> Rect {
        let columns = live.units.len().clamp(
            1,
            if area.width >= 96 && live.units.len() != 4 {
                3
            } else {
                2
            },
        );
        let rows = live.units.len().div_ceil(columns);
        let height = u16::try_from(rows).unwrap_or(0) * (area.height / 7).clamp(3, 7);
        let [grid, rest] =
            Layout::vertical([Constraint::Length(height), Constraint::Fill(1)]).areas(area);
        let across = Layout::horizontal(vec![Constraint::Fill(1); columns]);
        let rows = Layout::vertical(vec![Constraint::Fill(1); rows]).split(grid);
        let cells = rows.iter().flat_map(|row| across.split(*row).to_vec());
        for ((area, unit), log) in cells.zip(&live.units).zip(&mut self.logs) {
            let place = Place {
                area,
                pane: Side::Detail as usize,
                is_focused: false,
            };
            RunPane {
                status: &unit.status,
                tally: unit
                    .opened
                    .map(|count| format!("opened {}", phrase::count(count, "file")).into())
                    .unwrap_or_default(),
                log,
            }
            .draw(canvas, place, |_, inside, _| inside.area);
        }
        rest
    }
}
