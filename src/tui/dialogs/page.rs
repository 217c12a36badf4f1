//! Something to read, with nothing to decide.

use crossterm::event::MouseEventKind;
use ratatui::layout::Rect;
use ratatui::text::Line;

use super::popup::{key_hints, page_popup};
use crate::tui::canvas::Canvas;
use crate::tui::input::Input;
use crate::tui::keys::{Action, Scope};
use crate::tui::message::{Dialog, DialogContext, DialogResponse, Effect, Message};
use crate::tui::theme;
use crate::tui::widgets::list;
use crate::tui::widgets::pager::{Pager, Parts};

pub struct Page {
    title: &'static str,
    pager: Pager,
    to_copy: Option<String>,
}

impl Page {
    pub fn new(title: &'static str, parts: Parts) -> Self {
        Self {
            title,
            pager: Pager::new(parts),
            to_copy: None,
        }
    }

    pub fn copying(self, to_copy: Option<String>) -> Self {
        Self { to_copy, ..self }
    }
}

impl Dialog for Page {
    fn input(&mut self, input: Input, context: &mut DialogContext<'_>) -> DialogResponse {
        let action = match input {
            Input::Key(key) => context.keymap.action(&[Scope::Everywhere], key),
            Input::Mouse(mouse) if mouse.kind == MouseEventKind::ScrollDown => {
                Some(Action::ScrollDown)
            }
            Input::Mouse(mouse) if mouse.kind == MouseEventKind::ScrollUp => Some(Action::ScrollUp),
            Input::Mouse(_) | Input::Paste(_) => return DialogResponse::Stay,
        };
        match (action, &self.to_copy) {
            (Some(Action::Copy), Some(text)) => {
                DialogResponse::CloseAnd(Message::effect(Effect::Copy(text.clone())))
            }
            (Some(action), _) if list::scrolled(action, 0, 0).is_some() => {
                self.pager.act(action);
                DialogResponse::Stay
            }
            _ => DialogResponse::Close,
        }
    }

    fn draw(&mut self, canvas: &mut Canvas<'_>, screen: Rect) {
        let frame = page_popup(canvas, screen, theme::ACCENT, self.title, &mut self.pager);
        let copy = canvas
            .keymap
            .name(Action::Copy)
            .filter(|_| self.to_copy.is_some());
        let keys = copy.map(|key| (key, "copy the line")).into_iter();
        let keys = Vec::from_iter(keys.chain([("esc", "close")]));
        canvas.footnote(frame, key_hints(&keys), Line::default());
    }
}
