//! A log view in which one line is selected, and whose owner says how lines look.

use ratatui::layout::Rect;
use ratatui::text::Line;

use super::{Held, LogView, MARGIN_LINES};
use crate::file::pages;
use crate::run::LogSource;
use crate::tui::canvas::Canvas;
use crate::tui::log_pages::{LogOwner, Seek, Sought};
use crate::tui::shared::Shared;
use crate::tui::widgets::lines;

pub trait Painter {
    /// The rows of each line, at least one. It is given them all at once, so that it can align them.
    fn paint(&mut self, lines: &[pages::Line], width: usize) -> Vec<Vec<Line<'static>>>;
}

impl LogView {
    pub fn with_cursor(
        owner: LogOwner,
        source: LogSource,
        painter: impl Painter + 'static,
    ) -> Self {
        Self {
            painter: Some(Box::new(painter)),
            ..Self::new(owner, source)
        }
    }

    /// While the end is followed, that is the last line.
    pub fn selected(&self) -> Option<&pages::Line> {
        let lines = self.lines();
        lines.get(index_of(lines, self.here()))
    }

    pub fn is_held(&self) -> bool {
        self.held.is_some()
    }

    /// Stops following, with the selection where it is.
    pub fn hold(&mut self) {
        if let Some(start) = self.selected().map(|line| line.start) {
            self.select(start);
        }
    }

    pub fn select(&mut self, start: u64) {
        let held = self.held.get_or_insert_with(|| Held {
            window: self.tail.clone(),
            bottom: self.tail.lines.last().map_or(0, |line| line.start),
            cursor: start,
        });
        held.cursor = start;
    }

    pub fn seek_trouble(&mut self, backwards: bool, shared: &mut Shared) {
        self.seek(Sought::Trouble, self.here(), backwards, shared);
    }

    /// Each row that was drawn last time, with the start of its line.
    pub fn placed(&self) -> &[(Rect, u64)] {
        &self.placed
    }

    fn lines(&self) -> &[pages::Line] {
        &self
            .held
            .as_ref()
            .map_or(&self.tail, |held| &held.window)
            .lines
    }

    /// Going down from the last line follows the end again.
    pub(super) fn move_cursor(&mut self, by: isize, shared: &mut Shared) {
        let window = self.held.as_ref().map_or(&self.tail, |held| &held.window);
        let Some(last) = window.lines.len().checked_sub(1) else {
            return;
        };
        let here = index_of(&window.lines, self.here());
        let has_later = self.has_lines_after(window);
        if by > 0 && here == last && !has_later {
            self.held = None;
            return;
        }
        let index = here.saturating_add_signed(by).min(last);
        let start = window.lines[index].start;
        let needs_more = if by < 0 {
            window.from > 0 && index < MARGIN_LINES
        } else {
            has_later && index + MARGIN_LINES > last
        };
        self.select(start);
        if needs_more {
            self.fetch(Seek::Around(start), shared);
        }
    }

    pub(super) fn draw_painted(&mut self, canvas: &mut Canvas<'_>, area: Rect) {
        self.placed.clear();
        let (width, height) = (usize::from(area.width), usize::from(area.height));
        let (window, bottom, cursor) = match &self.held {
            Some(held) => (&held.window, held.bottom, held.cursor),
            None => (&self.tail, u64::MAX, u64::MAX),
        };
        let Some(painter) = &mut self.painter else {
            return;
        };
        if area.is_empty() || window.lines.is_empty() {
            return;
        }

        // The view moves no further than it must to keep the cursor in sight.
        let cursor = index_of(&window.lines, cursor);
        let mut bottom = index_of(&window.lines, bottom).clamp(cursor, cursor + height - 1);
        let first = cursor.saturating_sub(height);
        let near = &window.lines[first..window.lines.len().min(cursor + height)];
        let mut painted = painter.paint(near, width);
        for (line, rows) in near.iter().zip(&mut painted) {
            let hides_match = self.needle.as_ref().is_some_and(|needle| {
                needle.is_in(&line.text) && !rows.iter().any(|row| needle.is_in(&row.to_string()))
            });
            if self.is_raw || hides_match {
                *rows = super::raw_rows(line, width, height);
            }
            rows.truncate(height);
        }
        let height_of = |from: usize, to: usize| -> usize {
            let rows = &painted[from - first..=to - first];
            rows.iter().map(Vec::len).sum()
        };
        while height_of(cursor, bottom) > height {
            bottom -= 1;
        }
        let above = height_of(first, bottom).saturating_sub(height);

        let rows = near
            .iter()
            .zip(painted)
            .flat_map(|(line, rows)| rows.into_iter().map(|row| (line.start, row)));
        for (place, (start, row)) in area.rows().zip(rows.skip(above)) {
            canvas.line(place, lines::highlight(row, self.needle.as_ref()));
            self.placed.push((place, start));
        }
        self.page = self.placed.chunk_by(|a, b| a.1 == b.1).count().max(1);
        let bottom = window.lines[bottom].start;
        if let Some(held) = &mut self.held {
            held.bottom = bottom;
        }
    }
}

/// Of the line that starts here, or else the next, or else the last.
fn index_of(lines: &[pages::Line], start: u64) -> usize {
    lines
        .partition_point(|line| line.start < start)
        .min(lines.len().saturating_sub(1))
}
