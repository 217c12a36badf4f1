//! Words to scroll and search.

use std::sync::Arc;

use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::lines::{self, Needle};
use super::{list, markdown};
use crate::text::pattern;
use crate::tui::canvas::Canvas;
use crate::tui::keys::Action;
use crate::tui::theme;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Part {
    Line(Line<'static>),
    Item(Span<'static>, Line<'static>),
    Markdown(Arc<str>),
}

#[derive(Default)]
pub struct Prose {
    parts: Vec<Part>,
    /// Rendered for `width`, with each row's offset in its Markdown.
    rows: Vec<(Line<'static>, usize)>,
    width: Option<u16>,
    top: usize,
    height: usize,
    /// An offset to bring to the top once there are rows.
    wanted_offset: Option<usize>,
    needle: Option<Needle>,
    last_match: Option<usize>,
}

impl Prose {
    /// Changes the text and keeps the place.
    pub fn update(&mut self, parts: Vec<Part>) {
        if parts != self.parts {
            self.parts = parts;
            self.width = None;
        }
    }

    pub fn open_at(&mut self, offset: usize, needle: Option<Needle>) {
        (self.wanted_offset, self.needle) = (Some(offset), needle);
    }

    pub fn is_empty(&self) -> bool {
        self.parts.is_empty()
    }

    pub fn is_at_start(&self) -> bool {
        self.top == 0
    }

    pub fn is_at_end(&self) -> bool {
        self.height == 0 || self.top + self.height >= self.rows.len()
    }

    /// Where in its Markdown the top row came from.
    pub fn offset(&self) -> usize {
        self.rows.get(self.top).map_or(0, |(_, offset)| *offset)
    }

    /// Returns whether it was found.
    pub fn search(&mut self, needle: Option<Needle>) -> bool {
        (self.needle, self.last_match) = (needle, None);
        self.go_to_match(Action::NextMatch);
        self.last_match.is_some()
    }

    pub fn act(&mut self, action: Action) {
        if matches!(action, Action::NextMatch | Action::PreviousMatch) {
            self.go_to_match(action);
        } else if let Some(top) = list::scrolled(action, self.top, self.height) {
            self.top = top.min(self.rows.len().saturating_sub(self.height));
        }
    }

    fn go_to_match(&mut self, direction: Action) {
        let backwards = direction == Action::PreviousMatch;
        let (Some(needle), count) = (&self.needle, self.rows.len()) else {
            return;
        };
        let from = self
            .last_match
            .unwrap_or(self.top + count.saturating_sub(1));
        let mut in_turn =
            (1..=count).map(|step| if backwards { from + count - step } else { from + step } % count);
        self.last_match = in_turn.find(|&row| needle.is_in(&self.rows[row].0.to_string()));
        if let Some(row) = self.last_match {
            self.top = row.saturating_sub(2);
        }
    }

    /// The rows that the whole text takes at this width.
    pub fn height_at(&mut self, width: u16) -> usize {
        if self.width.replace(width) != Some(width) {
            let at_start =
                |rows: Vec<Line<'static>>| rows.into_iter().map(|row| (row, 0)).collect();
            let render = |part: &Part| match part {
                Part::Line(line) => at_start(lines::wrap(line, width.into())),
                Part::Item(lead, line) => at_start(lines::hang(lead.clone(), line, width.into())),
                Part::Markdown(source) => markdown::render(source, width.into()),
            };
            self.rows = self.parts.iter().flat_map(render).collect();
        }
        self.rows.len()
    }

    /// Returns a note of the position, if there is more than fits.
    pub fn draw(&mut self, canvas: &mut Canvas<'_>, area: Rect) -> Line<'static> {
        let count = self.height_at(area.width);
        self.height = area.height.into();
        if let Some(wanted) = self.wanted_offset.take() {
            let block = self
                .rows
                .iter()
                .map(|(_, offset)| *offset)
                .filter(|&offset| offset <= wanted + 8)
                .max();
            self.top = self
                .rows
                .iter()
                .position(|(_, offset)| Some(*offset) == block)
                .filter(|_| wanted > 0)
                .unwrap_or(0);
        }

        self.top = self.top.min(count.saturating_sub(self.height));
        let visible = self
            .rows
            .iter()
            .skip(self.top)
            .take(self.height)
            .map(|(row, _)| lines::highlight(mark_open_items(row.clone()), self.needle.as_ref()));
        canvas.lines(area, visible);
        match count.saturating_sub(self.top + self.height) {
            0 if self.top == 0 => Line::default(),
            0 => Line::styled("end", theme::QUIET),
            below => lines::more(below),
        }
    }
}

/// `[CONFIRM-NN]` and `[NEEDS-TRIAGE]` wait for a person, wherever they appear.
pub fn mark_open_items(line: Line<'_>) -> Line<'_> {
    lines::emphasise(
        line,
        pattern!(r"\[?(CONFIRM-[0-9]+|NEEDS-TRIAGE)\]?"),
        theme::ATTENTION,
    )
}
