//! The two smallest dialogs: a line to type, and a few things to choose from by key.

use crossterm::event::{KeyCode, KeyModifiers};
use ratatui::layout::{Position, Rect};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Clear, Widget};
use unicode_segmentation::UnicodeSegmentation;

use super::popup::popup;
use crate::text;
use crate::tui::canvas::Canvas;
use crate::tui::input::Handled;
use crate::tui::input::Input;
use crate::tui::keymap::as_latin;
use crate::tui::message::DialogContext;
use crate::tui::message::Message;
use crate::tui::message::{Dialog, DialogResponse};
use crate::tui::theme;
use crate::tui::widgets::lines;

/// A search or a filter, edited at its end only.
#[derive(Default)]
pub struct Query(pub String);

impl Query {
    pub fn edit(&mut self, input: &Input) -> Handled {
        let Self(query) = self;
        match input {
            Input::Paste(pasted) => query.push_str(&text::shorten(&text::one_line(pasted), 200)),
            Input::Key(key) => match (key.code, key.modifiers - KeyModifiers::SHIFT) {
                (KeyCode::Char(c), KeyModifiers::NONE) => query.push(c),
                (KeyCode::Backspace, _) => {
                    query.truncate(
                        query
                            .grapheme_indices(true)
                            .next_back()
                            .map_or(0, |(at, _)| at),
                    );
                }
                (KeyCode::Char('w'), KeyModifiers::CONTROL) => {
                    query.truncate(query.trim_end().rfind(' ').map_or(0, |at| at + 1));
                }
                (KeyCode::Char('u'), KeyModifiers::CONTROL) => query.clear(),
                _ => return Handled::No,
            },
            _ => return Handled::No,
        }
        Handled::Yes
    }

    pub fn draw(&self, canvas: &mut Canvas<'_>, area: Rect, label: &str) {
        let line = Line::from(vec![Span::styled(label, theme::KEY), Span::raw(&self.0)]);
        if let Some(last) = area.width.checked_sub(1).filter(|_| area.height > 0) {
            canvas.cursor = Some(Position::new(
                area.x + u16::try_from(line.width()).unwrap_or(last).min(last),
                area.y,
            ));
        }
        canvas.line(area, line);
    }
}

pub struct Prompt {
    label: &'static str,
    query: Query,
    then: fn(String) -> Message,
}

impl Prompt {
    pub fn new(label: &'static str, then: fn(String) -> Message) -> Self {
        Self {
            label,
            query: Query::default(),
            then,
        }
    }
}

impl Dialog for Prompt {
    fn input(&mut self, input: Input, _: &mut DialogContext<'_>) -> DialogResponse {
        match input {
            _ if self.query.edit(&input) == Handled::Yes => DialogResponse::Stay,
            Input::Key(key) if key.code == KeyCode::Enter => {
                DialogResponse::CloseAnd((self.then)(std::mem::take(&mut self.query.0)))
            }
            Input::Key(key) if key.code == KeyCode::Esc => DialogResponse::Close,
            _ => DialogResponse::Stay,
        }
    }

    fn draw(&mut self, canvas: &mut Canvas<'_>, _: Rect) {
        if let Some(footer) = canvas.buffer.area.rows().next_back() {
            Clear.render(footer, canvas.buffer);
            self.query.draw(canvas, footer, self.label);
        }
    }
}

pub struct Menu {
    title: String,
    items: Vec<(char, String, Message)>,
}

impl Menu {
    pub fn new(title: impl Into<String>) -> Self {
        Self {
            title: title.into(),
            items: Vec::new(),
        }
    }

    pub fn item(mut self, key: char, label: impl Into<String>, message: Message) -> Self {
        self.items.push((key, label.into(), message));
        self
    }
}

impl Dialog for Menu {
    fn input(&mut self, input: Input, _: &mut DialogContext<'_>) -> DialogResponse {
        let Input::Key(key) = input else {
            return DialogResponse::Stay;
        };
        let chosen = self
            .items
            .drain(..)
            .find(|(letter, ..)| as_latin(key).code == KeyCode::Char(*letter));
        chosen.map_or(DialogResponse::Close, |(.., message)| {
            DialogResponse::CloseAnd(message)
        })
    }

    fn draw(&mut self, canvas: &mut Canvas<'_>, screen: Rect) {
        let inside = popup(
            canvas,
            screen,
            self.items.len(),
            theme::ACCENT,
            &self.title,
            &[("esc", "cancel")],
        );
        canvas.lines(
            inside,
            self.items
                .iter()
                .map(|(key, label, _)| lines::hint(&format!("{key} "), label)),
        );
    }
}
