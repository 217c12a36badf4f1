//! What there is to read about one thing: its words, and the code that bears on it. The two scroll as one.

use std::fmt::Display;
use std::sync::Arc;

use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::code::CodeView;
use super::lines::Needle;
use super::list;
use super::prose::{Part, Prose};
use crate::code::Listing;
use crate::core::Preview;
use crate::tui::canvas::Canvas;
use crate::tui::keys::Action;
use crate::tui::theme;

/// A page under construction.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Parts {
    words: Vec<Part>,
    listings: Vec<Listing>,
}

impl Parts {
    pub fn line(&mut self, line: impl Into<Line<'static>>) {
        self.words.push(Part::Line(line.into()));
    }

    /// Plain text of any number of lines. A `Line` made from it would run them together.
    pub fn text(&mut self, text: String) {
        self.line(Span::raw(text));
    }

    /// A line whose later rows are indented to clear `lead`.
    pub fn item(&mut self, lead: Span<'static>, line: Line<'static>) {
        self.words.push(Part::Item(lead, line));
    }

    pub fn warning(&mut self, words: impl Display) {
        let [sign, words] =
            ["▲ ".into(), words.to_string()].map(|text| Span::styled(text, theme::WARNING));
        self.item(sign, words.into());
    }

    pub fn blank(&mut self) {
        if !self.words.is_empty() {
            self.line(Line::default());
        }
    }

    pub fn heading(&mut self, heading: impl Into<String>) {
        self.blank();
        self.line(Line::styled(heading.into(), theme::ACCENT.bold()));
    }

    pub fn markdown(&mut self, source: impl Into<Arc<str>>) {
        self.words.push(Part::Markdown(source.into()));
    }

    /// A preview's steps, with each change to a file as code.
    pub fn steps(&mut self, preview: &Preview) {
        for (index, step) in preview.steps.iter().enumerate() {
            match preview.listings.get(&index) {
                Some(listing) => self.listings.push(listing.clone()),
                None => {
                    for line in step.lines() {
                        let words = line.trim_start();
                        self.item(
                            " ".repeat(line.len() - words.len()).into(),
                            words.to_owned().into(),
                        );
                    }
                }
            }
        }
    }

    /// Code comes after all the words, or beside them.
    pub fn code(&mut self, listings: impl IntoIterator<Item = Listing>) {
        self.listings.extend(listings);
    }
}

#[derive(Default)]
pub struct Pager {
    pub prose: Prose,
    pub code: CodeView,
}

impl Pager {
    pub fn new(parts: Parts) -> Self {
        let mut pager = Self::default();
        pager.update(parts);
        pager
    }

    /// Changes the page and keeps the place.
    pub fn update(&mut self, parts: Parts) {
        self.prose.update(parts.words);
        self.code.update(parts.listings);
    }

    pub fn is_empty(&self) -> bool {
        self.prose.is_empty() && self.code.is_empty()
    }

    pub fn at_offset(mut self, offset: usize, needle: Option<Needle>) -> Self {
        self.prose.open_at(offset, needle);
        self
    }

    /// Returns a remark for the footer if there is no match.
    pub fn search(&mut self, text: &str) -> Option<String> {
        let needle = Needle::new(text);
        let is_found = self.prose.search(needle.clone()) | self.code.search(needle.clone());
        (needle.is_some() && !is_found).then(|| format!("No match for \"{text}\"."))
    }

    /// Going down, the words are read to their end before the code moves. Going up undoes that.
    pub fn act(&mut self, action: Action) {
        let is_for_code = match action {
            Action::Top | Action::Bottom => {
                self.prose.act(action);
                true
            }
            Action::Unfold => true,
            Action::NextMatch | Action::PreviousMatch => self.code.has_match(),
            _ if list::goes_down(action) => self.prose.is_at_end(),
            _ => self.code.is_below_home() || self.prose.is_at_start(),
        };
        if is_for_code {
            self.code.act(action);
        } else {
            self.prose.act(action);
        }
    }

    /// As it was last drawn.
    pub fn is_at_end(&self) -> bool {
        self.prose.is_at_end() && self.code.is_at_end()
    }

    /// The rows that the whole page takes at this width, as far as any screen could show them.
    pub fn height_at(&mut self, width: u16) -> usize {
        let words = self.prose.height_at(width);
        if self.code.is_empty() {
            return words;
        }
        words + 1 + self.code.height_at(width, 500)
    }

    /// Fills the inside of a frame, words above code. Returns a note of the position, if there is more than fits.
    pub fn draw(&mut self, canvas: &mut Canvas<'_>, inside: Rect, border: Style) -> Line<'static> {
        if self.code.is_empty() {
            return self.prose.draw(canvas, inside);
        }
        let room = usize::from(inside.height.saturating_sub(1));
        let left_by_code = room - self.code.height_at(inside.width, room);
        let height = self
            .prose
            .height_at(inside.width)
            .min(left_by_code.max(room / 2));
        let height = u16::try_from(height).unwrap_or(0);
        let more_words = self.prose.draw(canvas, Rect { height, ..inside });
        let rest = Rect {
            y: inside.y + height,
            height: inside.height - height,
            ..inside
        };
        let for_code = canvas.divider(rest, border, Line::default());
        self.code.draw(canvas, for_code);
        let more_words = if self.prose.is_at_end() {
            Line::default()
        } else {
            more_words
        };
        canvas.divider_caption(rest, self.code.title(), more_words);
        self.code.below()
    }
}
