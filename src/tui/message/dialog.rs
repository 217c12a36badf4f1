//! What a dialog is to the app. While one is open it takes all input.

use std::time::Instant;

use ratatui::layout::Rect;

use super::{Effect, Message};
use crate::core::Plan;
use crate::error::Result;
use crate::tui::canvas::Canvas;
use crate::tui::input::{Input, WholeText};
use crate::tui::keymap::Keymap;

pub trait Dialog: Send {
    fn on_open(&self) -> Option<Effect> {
        None
    }

    fn input(&mut self, input: Input, context: &mut DialogContext<'_>) -> DialogResponse;

    /// Only a dialog that asked for a draft or for the editor is given text.
    fn take_text(&mut self, _text: WholeText, _context: &mut DialogContext<'_>) -> DialogResponse {
        DialogResponse::Stay
    }

    /// The ticket of the job whose result is to take this dialog's place.
    fn ticket(&self) -> Option<u64> {
        None
    }

    fn draw(&mut self, canvas: &mut Canvas<'_>, screen: Rect);
}

pub struct DialogContext<'a> {
    pub keymap: &'a Keymap,
    pub now: Instant,
    pub effects: &'a mut Vec<Effect>,
}

pub enum DialogResponse {
    Stay,
    StayAnd(Message),
    Close,
    CloseAnd(Message),
}

pub enum DialogMessage {
    Prepared { ticket: u64, next: Result<Prepared> },
    Text(WholeText),
}

impl DialogMessage {
    pub fn text(text: WholeText) -> Message {
        Message::Dialog(Self::Text(text))
    }
}

pub enum Prepared {
    Plan(Plan),
    Dialog(Box<dyn Dialog>),
}
