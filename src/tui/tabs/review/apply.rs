//! Applying a review hunk by hunk. Nothing is written until the choices have been confirmed together.

use crossterm::event::{KeyCode, KeyEventKind};
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use crate::core::Context;
use crate::error::Result;
use crate::review::actions::{FoundReview, Offer};
use crate::tui::canvas::Canvas;
use crate::tui::input::Input;
use crate::tui::keys::Scope;
use crate::tui::message::{Dialog, DialogContext, DialogResponse, Message, Prepared};
use crate::tui::widgets::lines;
use crate::tui::widgets::pager::{Pager, Parts};
use crate::tui::{dialogs, theme};

pub fn choose_hunks(cx: &Context, review: &str) -> Result<Prepared> {
    let offer = Offer::of(cx, FoundReview::find(cx, review)?)?;
    if offer.diff.hunks.is_empty() {
        return Ok(Prepared::Plan(offer.take_all().into_any()));
    }
    Ok(Prepared::Dialog(Box::new(HunkChoice {
        pager: Pager::new(page(&offer, &[])),
        offer: Some(offer),
        choices: Vec::new(),
    })))
}

struct HunkChoice {
    /// Taken once every hunk has been decided.
    offer: Option<Offer>,
    /// Whether to take each hunk so far. The next one is on the screen.
    choices: Vec<bool>,
    pager: Pager,
}

fn page(offer: &Offer, choices: &[bool]) -> Parts {
    let hunk = choices.len();
    let glyph = |index: usize| match choices.get(index) {
        Some(true) => Span::styled("✓", theme::GOOD),
        Some(false) => Span::styled("✗", theme::BAD),
        None if index == hunk => Span::styled("●", theme::KEY),
        None => Span::styled("○", theme::QUIET),
    };
    let mut parts = Parts::default();
    parts.line(lines::join((0..offer.diff.hunks.len()).map(glyph), " "));
    parts.code([offer.listing(hunk)]);
    parts
}

impl Dialog for HunkChoice {
    fn input(&mut self, input: Input, context: &mut DialogContext<'_>) -> DialogResponse {
        let (Input::Key(key), Some(offer)) = (input, &self.offer) else {
            return DialogResponse::Stay;
        };
        let (count, read) = (offer.diff.hunks.len(), self.choices.len() + 1);
        match key.code {
            _ if key.kind != KeyEventKind::Press => return DialogResponse::Stay,
            KeyCode::Esc => return DialogResponse::Close,
            KeyCode::Char('y') => self.choices.push(true),
            KeyCode::Char('n') => self.choices.push(false),
            KeyCode::Char('A') => self.choices.resize(count, true),
            KeyCode::Backspace | KeyCode::Left => _ = self.choices.pop(),
            _ => {
                if let Some(action) = context.keymap.action(&[Scope::Everywhere], key) {
                    self.pager.act(action);
                }
                return DialogResponse::Stay;
            }
        }
        if self.choices.len() < count {
            self.pager = Pager::new(page(offer, &self.choices));
            return DialogResponse::Stay;
        }
        let taken = Vec::from_iter((0..count).filter(|&hunk| self.choices[hunk]));
        match self.offer.take() {
            Some(offer) => {
                DialogResponse::CloseAnd(Message::propose(move |_| Ok(offer.take(&taken, read))))
            }
            None => DialogResponse::Close,
        }
    }

    fn draw(&mut self, canvas: &mut Canvas<'_>, screen: Rect) {
        let count = self
            .offer
            .as_ref()
            .map_or(0, |offer| offer.diff.hunks.len());
        let title = format!("Apply hunk {} of {count}?", self.choices.len() + 1);
        let frame = dialogs::page_popup(canvas, screen, theme::ATTENTION, &title, &mut self.pager);
        let keys = [
            ("y", "take"),
            ("n", "leave"),
            ("A", "take the rest"),
            ("←", "back"),
            ("esc", "cancel"),
        ];
        canvas.footnote(frame, dialogs::key_hints(&keys), Line::default());
    }
}
