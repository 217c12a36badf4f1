//! The last step before anything stops, spends, sends or writes.

use std::time::{Duration, Instant};

use crossterm::event::{KeyCode, KeyEvent, KeyEventKind, MouseEventKind};
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::popup::{inner_width, key_hints, page_popup, popup};
use crate::core::{Plan, Preview};
use crate::tui::canvas::Canvas;
use crate::tui::input::Input;
use crate::tui::keys::{Action, Scope};
use crate::tui::message::DialogContext;
use crate::tui::message::Message;
use crate::tui::message::{Dialog, DialogResponse};
use crate::tui::theme;
use crate::tui::widgets::pager::{Pager, Parts};
use crate::tui::widgets::{lines, list};

/// Keys that arrive this soon were meant for whatever was there before.
const GUARD: Duration = Duration::from_millis(200);
const NARROWEST: u16 = 20;

fn is_deliberate(key: KeyEvent, opened: Instant, now: Instant) -> bool {
    key.kind == KeyEventKind::Press && now.duration_since(opened) >= GUARD
}

/// The warnings come before any code, where they cannot be scrolled past.
fn page_of(preview: &Preview) -> Parts {
    let mut parts = Parts::default();
    parts.line(Line::styled(format!("{}?", preview.title), theme::STRONG));
    parts.blank();
    parts.steps(preview);
    if !preview.warnings.is_empty() {
        parts.blank();
    }
    for warning in &preview.warnings {
        parts.warning(warning);
    }
    for detail in &preview.details {
        parts.line(Line::styled(detail.clone(), theme::QUIET));
    }
    parts
}

/// Stands in for a dialog that is still being worked out.
pub struct Pending {
    pub ticket: u64,
}

impl Dialog for Pending {
    fn input(&mut self, input: Input, _: &mut DialogContext<'_>) -> DialogResponse {
        match input {
            Input::Key(key) if key.code == KeyCode::Esc => DialogResponse::Close,
            _ => DialogResponse::Stay,
        }
    }

    fn ticket(&self) -> Option<u64> {
        Some(self.ticket)
    }

    fn draw(&mut self, canvas: &mut Canvas<'_>, screen: Rect) {
        let inside = popup(
            canvas,
            screen,
            1,
            theme::QUIET,
            "One moment",
            &[("esc", "cancel")],
        );
        canvas.line(inside, "Looking…");
    }
}

pub struct Confirm {
    /// Taken when it is confirmed.
    plan: Option<Plan>,
    opened: Instant,
    pager: Pager,
    overflows: bool,
    /// What has not been shown cannot be confirmed.
    end_was_shown: bool,
}

impl Confirm {
    pub fn new(plan: Plan, opened: Instant) -> Self {
        Self {
            pager: Pager::new(page_of(&plan.preview)),
            plan: Some(plan),
            opened,
            overflows: false,
            end_was_shown: false,
        }
    }

    fn key(&mut self, key: KeyEvent, context: &DialogContext<'_>) -> DialogResponse {
        if !is_deliberate(key, self.opened, context.now) {
            return DialogResponse::Stay;
        }
        let reads_on = |action: &Action| match action {
            Action::Unfold => !self.pager.code.is_empty(),
            _ => self.overflows && list::scrolled(*action, 0, 0).is_some(),
        };
        let action = context.keymap.action(&[Scope::Everywhere], key);
        if let Some(action) = action.filter(reads_on) {
            self.pager.act(action);
            DialogResponse::Stay
        } else if key.code == KeyCode::Char(' ') && !self.end_was_shown {
            self.pager.act(Action::PageDown);
            DialogResponse::Stay
        } else if key.code != KeyCode::Enter {
            DialogResponse::Close
        } else if let Some(plan) = self.plan.take_if(|_| self.end_was_shown) {
            DialogResponse::CloseAnd(Message::perform(|_| Ok(plan)))
        } else {
            self.pager.act(Action::PageDown);
            DialogResponse::Stay
        }
    }
}

impl Dialog for Confirm {
    fn input(&mut self, input: Input, context: &mut DialogContext<'_>) -> DialogResponse {
        match input {
            Input::Key(key) => return self.key(key, context),
            Input::Mouse(mouse) if mouse.kind == MouseEventKind::ScrollDown => {
                self.pager.act(Action::ScrollDown)
            }
            Input::Mouse(mouse) if mouse.kind == MouseEventKind::ScrollUp => {
                self.pager.act(Action::ScrollUp)
            }
            Input::Mouse(_) | Input::Paste(_) => {}
        }
        DialogResponse::Stay
    }

    fn draw(&mut self, canvas: &mut Canvas<'_>, screen: Rect) {
        let frame = page_popup(canvas, screen, theme::ATTENTION, "Confirm", &mut self.pager);
        let is_legible = screen.height >= 4 && screen.width >= NARROWEST;
        self.overflows |= !self.pager.is_at_end();
        self.end_was_shown = is_legible && (self.end_was_shown || self.pager.is_at_end());
        let keys = match (self.end_was_shown, is_legible) {
            (true, _) => [("enter", "confirm"), ("any other key", "cancel")],
            (false, true) => [("↓", "read on before confirming"), ("esc", "cancel")],
            (false, false) => [("▲", "too small"), ("esc", "cancel")],
        };
        canvas.footnote(frame, key_hints(&keys), Line::default());
    }
}

type WithTicked = Box<dyn FnOnce(Vec<usize>) -> Message + Send>;

/// A list to tick, which is its own confirmation. Nothing starts ticked.
pub struct Checklist {
    /// Its steps are the items.
    preview: Preview,
    ticked: Vec<bool>,
    cursor: usize,
    opened: Instant,
    is_legible: bool,
    /// Taken when it is confirmed.
    then: Option<WithTicked>,
}

impl Checklist {
    pub fn new(
        preview: Preview,
        opened: Instant,
        then: impl FnOnce(Vec<usize>) -> Message + Send + 'static,
    ) -> Self {
        let ticked = vec![false; preview.steps.len()];
        Self {
            preview,
            ticked,
            cursor: 0,
            opened,
            is_legible: false,
            then: Some(Box::new(then)),
        }
    }

    fn toggle(&mut self, index: usize) -> DialogResponse {
        let Some(tick) = self.ticked.get_mut(index) else {
            return DialogResponse::Close;
        };
        *tick = !*tick;
        self.cursor = index;
        DialogResponse::Stay
    }
}

impl Dialog for Checklist {
    fn input(&mut self, input: Input, context: &mut DialogContext<'_>) -> DialogResponse {
        let Input::Key(key) = input else {
            return DialogResponse::Stay;
        };
        let moved = context
            .keymap
            .action(&[Scope::Everywhere], key)
            .and_then(|action| list::moved(action, self.cursor, 5));
        let chosen: Vec<_> = (0..self.ticked.len())
            .filter(|&index| self.ticked[index])
            .collect();
        match (key.code, moved) {
            _ if !is_deliberate(key, self.opened, context.now) => DialogResponse::Stay,
            (KeyCode::Char(' '), _) => self.toggle(self.cursor),
            (KeyCode::Char(digit @ '1'..='9'), _) => self.toggle(usize::from(digit as u8 - b'1')),
            (KeyCode::Enter, _) if chosen.is_empty() || !self.is_legible => DialogResponse::Stay,
            (KeyCode::Enter, _) => match self.then.take() {
                Some(then) => DialogResponse::CloseAnd(then(chosen)),
                None => DialogResponse::Close,
            },
            (_, Some(cursor)) => {
                self.cursor = cursor.min(self.ticked.len().saturating_sub(1));
                DialogResponse::Stay
            }
            _ => DialogResponse::Close,
        }
    }

    fn draw(&mut self, canvas: &mut Canvas<'_>, screen: Rect) {
        let width = inner_width(screen);
        let item = |(index, step): (usize, &String)| {
            let is_ticked = self.ticked[index];
            let words = Span::styled(
                step,
                if is_ticked {
                    theme::STRONG
                } else {
                    theme::PLAIN
                },
            );
            lines::hang(
                lines::tick_box(index, is_ticked, index == self.cursor),
                &words.into(),
                width.into(),
            )
        };
        let items: Vec<_> = self.preview.steps.iter().enumerate().map(item).collect();
        let mut notes = Vec::from_iter(self.preview.warnings.iter().map(lines::warning));
        if !notes.is_empty() {
            notes.insert(0, Line::default());
        }
        let notes = lines::wrap_all(&notes, width);
        let keys = [
            ("space or digit", "tick"),
            ("enter", "confirm"),
            ("esc", "cancel"),
        ];
        let rows = items.iter().map(Vec::len).sum::<usize>() + notes.len();
        let inside = popup(
            canvas,
            screen,
            rows,
            theme::ATTENTION,
            &self.preview.title,
            &keys,
        );
        let room = usize::from(inside.height).saturating_sub(notes.len());
        self.is_legible = screen.width >= NARROWEST && items.iter().all(|item| item.len() <= room);
        let through_cursor: usize = items.iter().take(self.cursor + 1).map(Vec::len).sum();
        canvas.lines(
            inside,
            items
                .into_iter()
                .flatten()
                .skip(through_cursor.saturating_sub(room))
                .take(room)
                .chain(notes),
        );
    }
}
