//! Laying out and drawing the Logs tab.

use ratatui::layout::{Constraint, Layout, Margin, Rect};
use ratatui::style::Color;
use ratatui::text::{Line, Span};

use super::log::Feed;
use super::{Pane, WatchTab};
use crate::run::record::{Entry, Group};
use crate::text;
use crate::tui::canvas::{Canvas, ClickTarget};
use crate::tui::theme;
use crate::tui::widgets::lines;
use crate::tui::widgets::list::Place;
use crate::tui::widgets::run_pane::{self, RunPane};

/// What a click on the open record lands on.
pub const READER_PANE: usize = usize::MAX;
const READER_BESIDE_FROM: u16 = 140;
/// A border, four lines and a border.
const LOWEST: u16 = 6;
const NARROWEST: u16 = 50;

impl WatchTab {
    pub(super) fn draw_all(&mut self, canvas: &mut Canvas<'_>, area: Rect) {
        let mut area = self.draw_header(canvas, area);
        if let Some(reader) = &mut self.reader {
            let frame;
            [area, frame] = if area.width >= READER_BESIDE_FROM {
                Layout::horizontal([Constraint::Fill(3), Constraint::Fill(2)]).areas(area)
            } else {
                Layout::vertical([Constraint::Fill(2), Constraint::Fill(3)]).areas(area)
            };
            let border = if reader.is_focused {
                theme::ACCENT
            } else {
                theme::QUIET
            };
            let title = Line::styled("Record", theme::STRONG);
            let inside = canvas.frame(frame, border, title, Line::default());
            let position = reader.pager.draw(canvas, inside, border);
            canvas.footnote(frame, Line::default(), position);
            canvas.hit(frame, ClickTarget::Pane(READER_PANE));
        }
        let is_alone = self.is_zoomed || self.reader.is_some();
        let areas = lay_out(area, self.panes.len(), self.focus, is_alone);
        for (index, area) in areas.into_iter().enumerate().take(self.panes.len()) {
            if !area.is_empty() {
                self.draw_pane(canvas, index, area);
            }
        }
    }

    /// What is in force, since nothing else would show why a line is not there.
    fn draw_header(&self, canvas: &mut Canvas<'_>, area: Rect) -> Rect {
        let setting = |name, value: &str| {
            let value = Span::styled(text::one_line(value), theme::STRONG);
            Line::from(vec![Span::styled(name, theme::QUIET), value])
        };
        let mut parts = Vec::new();
        if !self.filter.is_empty() {
            parts.push(setting("filter ", self.filter.text()));
        }
        if let Some(field) = &self.by {
            parts.push(setting("by ", field));
            let lacks_it = self
                .logs
                .iter()
                .all(|log| log.census.is_complete && log.counts.values().next().is_none());
            if lacks_it && self.logs.iter().any(|log| log.counts.all.lines > 0) {
                parts.push(lines::warning("no record has that field"));
            }
        }
        if parts.is_empty() && self.panes.len() < 2 {
            return area;
        }
        let position = match self.panes.len() {
            0 | 1 => String::new(),
            count => format!("pane {} of {count}", self.focus + 1),
        };
        canvas.spread(
            area.inner(Margin::new(1, 0)),
            lines::join(parts, " · "),
            Line::styled(position, theme::QUIET),
        );
        canvas.take_lines(area, vec![Line::default()])
    }

    fn title(&self, pane: &Pane) -> String {
        let name = &self.logs[pane.log].name;
        let field = self.by.as_deref().unwrap_or_default();
        let group = match &pane.group {
            None => return name.clone(),
            Some(Group::Value(value)) if value.trim().is_empty() => "(blank)".into(),
            Some(Group::Value(value)) => text::shorten(value, 40).into_owned(),
            Some(Group::Besides(_)) => "(other values)".into(),
            Some(Group::Missing) => format!("(no {field})"),
        };
        text::one_line(&if self.logs.len() > 1 {
            format!("{name} {group}")
        } else {
            group
        })
    }

    /// Why a pane has no lines.
    fn emptiness(&self, pane: &Pane) -> &'static str {
        let log = &self.logs[pane.log];
        let tail = pane.view.tail();
        if !tail.lines.is_empty() || log.problem().is_some() {
            ""
        } else if log.is_missing() {
            "It will be followed once it appears."
        } else if tail.is_searching || !log.census.is_complete {
            "Looking…"
        } else if log.counts.all.lines > 0 {
            "No line matches."
        } else if matches!(log.feed, Feed::Ended) {
            "It ended without a line."
        } else {
            "Nothing has been written yet."
        }
    }

    fn draw_pane(&mut self, canvas: &mut Canvas<'_>, index: usize, area: Rect) {
        let pane = &self.panes[index];
        let (log, emptiness) = (&self.logs[pane.log], self.emptiness(pane));
        let tally = log.tally(pane.group.as_ref());
        let mut status = log.status(self.title(pane), tally, !self.filter.is_empty());
        let entry = pane.view.selected().map(Entry::of);
        let time = entry.and_then(|entry| entry.record()?.time());
        let date = time.and_then(|time| time.date(&canvas.cx.zone));
        let date = date.map(|date| date.to_string()).unwrap_or_default();
        // The file's time says nothing of one value's lines.
        status.last_activity.take_if(|_| pane.group.is_some());
        let is_focused = index == self.focus && !self.is_reading();

        let view = &mut self.panes[index].view;
        view.note = lines::join(
            [log.trouble(tally), Line::styled(date, theme::QUIET)],
            " · ",
        );
        let pane = RunPane {
            status: &status,
            tally: log.trouble(tally),
            log: view,
        };
        let place = Place {
            area,
            pane: index,
            is_focused,
        };
        pane.draw(canvas, place, |canvas, inside, _| {
            let remark = match log.problem() {
                Some(problem) => lines::warning(problem),
                None if emptiness.is_empty() => return inside.area,
                None => Line::styled(emptiness, theme::QUIET),
            };
            canvas.take_lines(inside.area, lines::wrap_all(&[remark], inside.area.width))
        });
        // A pane of one row has drawn no lines.
        if area.height > 2 {
            self.draw_cursor(canvas, index, is_focused);
        }
    }

    /// The last line is marked but not lit while it is followed, or its colour would never be seen.
    fn draw_cursor(&self, canvas: &mut Canvas<'_>, pane: usize, is_focused: bool) {
        let view = &self.panes[pane].view;
        let selected = view.selected().map(|line| line.start);
        let mut has_pointer = pane == self.focus;
        for (row, &(area, start)) in view.placed().iter().enumerate() {
            canvas.hit(area, ClickTarget::Row { pane, row });
            if Some(start) != selected {
                continue;
            }
            if is_focused && view.is_held() {
                let lit = theme::SELECTED.fg(Color::Reset).not_dim();
                canvas.buffer.set_style(area, lit);
            }
            if std::mem::take(&mut has_pointer) {
                let margin = Rect::new(area.x.saturating_sub(1), area.y, 1, 1);
                canvas.line(margin, Line::styled("›", theme::KEY));
            }
        }
    }
}

/// Records are wide, so panes are stacked, in as few columns as leave each of them some lines.
fn lay_out(area: Rect, count: usize, focus: usize, is_alone: bool) -> Vec<Rect> {
    let down = usize::from(area.height / LOWEST).max(1);
    let across = count.div_ceil(down).max(1);
    if is_alone || across > usize::from(area.width / NARROWEST).max(1) {
        // Told that it is narrow, it folds the others rather than setting them side by side.
        let narrow = Rect {
            width: area.width.min(1),
            ..area
        };
        let stacked = run_pane::lay_out(narrow, count, focus, is_alone);
        let widen = |pane| Rect {
            width: area.width,
            ..pane
        };
        return stacked.into_iter().map(widen).collect();
    }
    let evenly = |count| vec![Constraint::Fill(1); count];
    let mut panes = Vec::new();
    for (done, column) in Layout::horizontal(evenly(across))
        .split(area)
        .iter()
        .enumerate()
    {
        let share = (count - panes.len()).div_ceil(across - done);
        panes.extend(Layout::vertical(evenly(share)).split(*column).iter());
    }
    panes
}
