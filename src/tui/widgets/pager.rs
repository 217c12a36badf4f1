//! A document to scroll and search.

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
    Markdown(Arc<str>),
}

/// A document under construction.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Parts(Vec<Part>);

impl Parts {
    pub fn line(&mut self, line: impl Into<Line<'static>>) {
        self.0.push(Part::Line(line.into()));
    }

    /// Plain text of any number of lines. A `Line` made from it would run them together.
    pub fn text(&mut self, text: String) {
        self.line(Span::raw(text));
    }

    pub fn blank(&mut self) {
        if !self.0.is_empty() {
            self.line(Line::default());
        }
    }

    pub fn heading(&mut self, heading: impl Into<String>) {
        self.blank();
        self.line(Line::styled(heading.into(), theme::ACCENT.bold()));
    }

    pub fn markdown(&mut self, source: impl Into<Arc<str>>) {
        self.0.push(Part::Markdown(source.into()));
    }
}

#[derive(Default)]
pub struct Pager {
    parts: Parts,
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

impl Pager {
    pub fn new(parts: Parts) -> Self {
        Self {
            parts,
            ..Self::default()
        }
    }

    /// Changes the text and keeps the place.
    pub fn update(&mut self, parts: Parts) {
        if parts != self.parts {
            self.parts = parts;
            self.width = None;
        }
    }

    pub fn at_offset(self, offset: usize, needle: Option<Needle>) -> Self {
        Self {
            wanted_offset: Some(offset),
            needle,
            ..self
        }
    }

    /// Where in its Markdown the top row came from.
    pub fn offset(&self) -> usize {
        self.rows.get(self.top).map_or(0, |(_, offset)| *offset)
    }

    /// Returns a remark for the footer if there is no match.
    pub fn search(&mut self, text: &str) -> Option<String> {
        self.needle = Needle::new(text);
        self.last_match = None;
        self.go_to_match(Action::NextMatch);
        (self.needle.is_some() && self.last_match.is_none())
            .then(|| format!("No match for \"{text}\"."))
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
            let render = |part: &Part| match part {
                Part::Line(line) => lines::wrap(line, width.into())
                    .into_iter()
                    .map(|row| (row, 0))
                    .collect(),
                Part::Markdown(source) => markdown::render(source, width.into()),
            };
            self.rows = self.parts.0.iter().flat_map(render).collect();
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
