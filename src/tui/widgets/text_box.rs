//! Text being written, saved as a draft at every change.

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use ratatui::layout::{Position, Rect};
use ratatui::style::Style;
use ratatui::widgets::Widget;
use ratatui_textarea::{TextArea, WrapMode};

use crate::state::drafts::Draft;
use crate::text;
use crate::tui::canvas::Canvas;
use crate::tui::message::Effect;
use crate::tui::message::Message;

use crate::tui::input::{Input, WholeText};
use crate::tui::keymap::Keymap;
use crate::tui::keys::{Action, Scope};

const UNDO_STEPS: usize = 1_000;

pub struct TextBox {
    area: TextArea<'static>,
    /// As it was last saved.
    draft: Draft,
    /// Addresses a draft, or what the editor wrote, to the box's owner.
    reply: fn(WholeText) -> Message,
}

/// What a key asked of the box's owner.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Typed {
    Text,
    Send,
    Leave,
}

impl TextBox {
    pub fn new(draft_key: String, reply: fn(WholeText) -> Message) -> Self {
        let mut area = TextArea::default();
        area.set_wrap_mode(WrapMode::WordOrGlyph);
        area.set_cursor_line_style(Style::new());
        // The terminal's own cursor is used, since input methods draw beside that one.
        area.set_cursor_style(Style::new());
        area.set_max_histories(UNDO_STEPS);
        Self {
            area,
            draft: Draft::blank(draft_key),
            reply,
        }
    }

    pub fn load_draft(&self) -> Effect {
        Effect::LoadDraft {
            key: self.draft.key.clone(),
            reply: self.reply,
        }
    }

    pub fn draft_key(&self) -> &str {
        &self.draft.key
    }

    /// Keeps the options that go with the text in its draft.
    pub fn keep_picked(&mut self, picked: Vec<String>, effects: &mut Vec<Effect>) {
        self.draft.picked = picked;
        effects.push(Effect::SaveDraft(self.draft.clone()));
    }

    pub fn text(&self) -> String {
        self.area.lines().join("\n")
    }

    pub fn input(&mut self, input: Input, keymap: &Keymap, effects: &mut Vec<Effect>) -> Typed {
        match input {
            Input::Key(key) => return self.key(key, keymap, effects),
            Input::Paste(pasted) => self.insert(&pasted),
            Input::Mouse(_) => {}
        }
        self.save(effects);
        Typed::Text
    }

    fn key(&mut self, key: KeyEvent, keymap: &Keymap, effects: &mut Vec<Effect>) -> Typed {
        match keymap.action(&[Scope::Writing], key) {
            Some(Action::Send) => return Typed::Send,
            Some(Action::Keep) => return Typed::Leave,
            Some(Action::WriteInEditor) => effects.push(Effect::EditDraft {
                draft: self.draft.clone(),
                reply: self.reply,
            }),
            Some(Action::Undo) => _ = self.area.undo(),
            Some(Action::Redo) => _ = self.area.redo(),
            _ => self.type_key(key),
        }
        self.save(effects);
        Typed::Text
    }

    pub fn take(&mut self, whole: WholeText, effects: &mut Vec<Effect>) {
        match whole {
            WholeText::FromEditor(text) => self.replace(&text),
            WholeText::Draft(draft) => {
                self.replace(&draft.text);
                self.draft = draft;
            }
        }
        self.save(effects);
    }

    fn replace(&mut self, whole: &str) {
        if whole != self.text() {
            self.area.select_all();
            self.area.cut();
            self.insert(whole);
            // This starts the history afresh. Undoing only the insertion would leave nothing, and delete the draft.
            self.area.set_max_histories(UNDO_STEPS);
        }
    }

    fn save(&mut self, effects: &mut Vec<Effect>) {
        let text = self.text();
        if text != self.draft.text {
            self.draft.text = text;
            effects.push(Effect::SaveDraft(self.draft.clone()));
        }
    }

    fn type_key(&mut self, key: KeyEvent) {
        match (key.code, key.modifiers) {
            // This is how a line feed arrives, and the text area would take it as "delete to the start".
            (KeyCode::Char('j'), KeyModifiers::CONTROL) => self.area.insert_newline(),
            _ => _ = self.area.input(key),
        }
    }

    fn insert(&mut self, words: &str) {
        self.area.insert_str(text::clean_keeping_tabs(
            &words.replace("\r\n", "\n").replace('\r', "\n"),
        ));
    }

    pub fn draw(&self, canvas: &mut Canvas<'_>, area: Rect, is_focused: bool) {
        if area.width < 2 || area.height == 0 {
            return;
        }
        // The last column is kept for the cursor after a full row.
        self.area.render(
            Rect {
                width: area.width - 1,
                ..area
            },
            canvas.buffer,
        );
        if is_focused {
            let cursor = self.area.screen_cursor();
            let (top, left) = self.area.scroll_offset();
            let within = |cells: usize, scrolled: u16, size: u16| {
                u16::try_from(cells)
                    .unwrap_or(u16::MAX)
                    .saturating_sub(scrolled)
                    .min(size - 1)
            };
            canvas.cursor = Some(Position::new(
                area.x + within(cursor.col, left, area.width),
                area.y + within(cursor.row, top, area.height),
            ));
        }
    }
}
