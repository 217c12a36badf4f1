//! Routes messages to dialogs and tabs.

use std::sync::Arc;
use std::time::Duration;

use crossterm::event::{
    KeyCode, KeyEvent, KeyEventKind, KeyModifiers, MouseButton, MouseEvent, MouseEventKind,
};
use ratatui::buffer::Buffer;
use ratatui::layout::{Position, Rect};

use super::canvas::{Canvas, ClickTarget};
use super::dialogs::{self, Confirm, Page};
use super::input::{Handled, Input};
use super::keymap::Keymap;
use super::keys::{Action, Scope};
use super::log_pages::LogOwner;
use super::message::{AppMessage, Dialog, DialogContext, DialogMessage, DialogResponse, Prepared};
use super::mode::Mode;
use super::shared::{Moment, Shared};
use super::tabs::Tabs;
use super::{chrome, journal};
use crate::code::syntax;
use crate::core::Context;
use crate::error::Result;
use crate::tui::message::Effect;
use crate::tui::message::Message;
use crate::workflow::inbox::InboxItem;
use crate::workflow::snapshot::Snapshot;

pub struct App {
    pub shared: Shared,
    keymap: Keymap,
    mode: Mode,
    tabs: Tabs,
    hits: Vec<(Rect, ClickTarget)>,
    /// What the last frame drew plain.
    uncoloured: Vec<syntax::Block>,
    is_colouring: bool,
}

impl App {
    pub fn new(cx: Arc<Context>, keymap: Keymap, mode: Mode, now: Moment) -> Self {
        Self {
            shared: Shared::new(cx, now),
            keymap,
            tabs: Tabs::new(&mode),
            mode,
            hits: Vec::new(),
            uncoloured: Vec::new(),
            is_colouring: false,
        }
    }

    pub fn update(&mut self, message: Message, now: Moment) -> Vec<Effect> {
        self.shared.now = now;
        self.shared.outcome.fade(now.instant);
        self.handle(message);
        while let Some(message) = self.shared.follow_ups.pop() {
            self.handle(message);
        }
        std::mem::take(&mut self.shared.effects)
    }

    /// How soon to redraw for the clocks alone. A frame each second would be most of what an idle cockpit costs.
    pub fn next_tick(&self) -> Duration {
        let clocks = Duration::from_secs(if self.tabs.shows_seconds() { 5 } else { 30 });
        let fading = self.shared.outcome.fades_in(self.shared.now.instant);
        fading.map_or(clocks, |fading| fading.min(clocks))
    }

    fn handle(&mut self, message: Message) {
        let (tabs, shared) = (&mut self.tabs, &mut self.shared);
        match message {
            Message::Input(input) => self.input(input),
            Message::App(message) => self.receive(message),
            Message::Dialog(DialogMessage::Prepared { ticket, next }) => {
                self.take_prepared(ticket, next)
            }
            Message::Dialog(DialogMessage::Text(text)) => {
                self.tell_dialog(|dialog, context| dialog.take_text(text, context))
            }
            Message::Log(LogOwner::Review, news) => tabs.review.take_log(news, shared),
            Message::Log(LogOwner::Reports, news) => tabs.reports.take_log(news, shared),
            Message::Log(LogOwner::Changes, news) => tabs.changes.take_log(news, shared),
            Message::Log(LogOwner::Watch, news) => tabs.watch.take_log(news, shared),
            Message::Log(LogOwner::Session, news) => tabs.inbox.take_log(news, shared),
            Message::SearchSession(text) => tabs.inbox.search_session(&text, shared),
            Message::Review(message) => tabs.review.receive(message, shared),
            Message::Reports(message) => tabs.reports.receive(message, shared),
            Message::Plan(message) => tabs.plan.receive(message, shared),
            Message::Questions(message) => tabs.questions.receive(message, shared),
            Message::Changes(message) => tabs.changes.receive(message, shared),
            Message::Memory(message) => tabs.memory.receive(message, shared),
            Message::Watch(message) => tabs.watch.receive(message, shared),
        }
    }

    fn receive(&mut self, message: AppMessage) {
        let shared = &mut self.shared;
        match message {
            AppMessage::Redraw => {}
            AppMessage::Coloured => self.is_colouring = false,
            AppMessage::Hangup => shared.effects.push(Effect::Quit),
            AppMessage::Snapshot(snapshot) => {
                self.announce_arrivals(&snapshot);
                self.shared.snapshot = snapshot;
                self.tabs.sync(&mut self.shared);
            }
            AppMessage::Action(action) => self.act(action),
            AppMessage::Go(target) => self.tabs.go(&target, shared),
            AppMessage::ChooseProject(project) => self.tabs.choose_project(project, shared),
            AppMessage::Open(dialog) => shared.open_boxed(dialog),
            AppMessage::Prepare(job) => shared.prepare(job),
            AppMessage::Perform(planner) => shared.perform(planner),
            AppMessage::Finished(outcome) => {
                shared.acts_under_way = shared.acts_under_way.saturating_sub(1);
                if let Ok(receipt) = &outcome {
                    shared.ticks.after_action(receipt);
                }
                let program = outcome.as_ref().ok().and_then(|done| done.then_run.clone());
                shared.effects.extend(program.map(Effect::HandOver));
                self.tabs.after_action(&outcome, shared);
                shared.report(outcome);
            }
            AppMessage::Marked(outcome) => {
                self.tabs.after_marking(shared);
                shared.report(outcome);
            }
            AppMessage::Failed(error) => shared.report(Err(error)),
            AppMessage::Effect(effect) => shared.effects.push(effect),
            AppMessage::Instead(effect, remark) => {
                shared.effects.push(effect);
                shared.remark(remark);
            }
        }
    }

    fn input(&mut self, input: Input) {
        match input {
            Input::Key(key) if key.kind == KeyEventKind::Release => {}
            Input::Key(key) => self.key(key),
            _ if !self.shared.dialogs.is_empty() => {
                self.tell_dialog(|dialog, context| dialog.input(input, context))
            }
            Input::Mouse(mouse) => self.mouse(mouse),
            Input::Paste(_) => {
                if self.tabs.write(input, &self.keymap, &mut self.shared) == Handled::No {
                    self.shared.remark(
                        "That looked like a paste, and no text box is open, so it was ignored.",
                    );
                }
            }
        }
    }

    fn take_prepared(&mut self, ticket: u64, next: Result<Prepared>) {
        let shared = &mut self.shared;
        // The person may have cancelled while it was being worked out.
        if shared
            .dialogs
            .pop_if(|dialog| dialog.ticket() == Some(ticket))
            .is_none()
        {
            return;
        }
        match next {
            Ok(Prepared::Plan(plan)) => shared.open(Confirm::new(plan, shared.now.instant)),
            Ok(Prepared::Dialog(dialog)) => shared.open_boxed(dialog),
            Err(error) => shared.report(Err(error)),
        }
    }

    /// Rings once for whatever is new since the last complete snapshot. It never moves the focus.
    fn announce_arrivals(&mut self, snapshot: &Snapshot) {
        let waiting = |snapshot: &Snapshot| snapshot.waiting().count();
        let before = &self.shared.snapshot;
        let is_new = |item: &&InboxItem| {
            item.counts()
                && !before
                    .inbox
                    .iter()
                    .any(|old| old.key == item.key && old.counts())
        };
        if let Some(item) = snapshot
            .inbox
            .iter()
            .find(is_new)
            .filter(|_| before.is_complete)
        {
            self.shared.effects.push(Effect::Notify(format!(
                "{} {}: {}",
                item.project, item.title, item.detail
            )));
        }
        if snapshot.is_complete && (waiting(snapshot) != waiting(before) || !before.is_complete) {
            self.shared.effects.push(Effect::Title(waiting(snapshot)));
        }
    }

    fn key(&mut self, key: KeyEvent) {
        self.shared.remark = None;
        if key.code == KeyCode::Char('c') && key.modifiers == KeyModifiers::CONTROL {
            return self.shared.effects.push(Effect::Quit);
        }
        // Like Ctrl-C, this is the shell's key wherever it is pressed.
        if key.modifiers == KeyModifiers::CONTROL && self.keymap.binds(Action::Suspend, key) {
            return self.shared.effects.push(Effect::Suspend);
        }
        if !self.shared.dialogs.is_empty() {
            return self.tell_dialog(|dialog, context| dialog.input(Input::Key(key), context));
        }
        if self
            .tabs
            .write(Input::Key(key), &self.keymap, &mut self.shared)
            == Handled::Yes
        {
            return;
        }
        let scopes = self.scopes();
        let action = self.keymap.action(&scopes, key);
        let outcome = &mut self.shared.outcome;
        if key.code == KeyCode::Esc && outcome.shows_trouble() {
            return outcome.hide();
        } else if key.code == KeyCode::Esc {
            outcome.hide();
        } else if outcome.shows_trouble() && action != Some(Action::CopyLine) {
            outcome.hide_if_read(self.shared.now.instant);
        }
        if let Some(action) = action {
            self.act(action);
        }
    }

    fn tell_dialog(
        &mut self,
        tell: impl FnOnce(&mut dyn Dialog, &mut DialogContext<'_>) -> DialogResponse,
    ) {
        let shared = &mut self.shared;
        let Some(dialog) = shared.dialogs.last_mut() else {
            return;
        };
        let mut context = DialogContext {
            keymap: &self.keymap,
            now: shared.now.instant,
            effects: &mut shared.effects,
        };
        match tell(dialog.as_mut(), &mut context) {
            DialogResponse::Stay => {}
            DialogResponse::StayAnd(message) => self.handle(message),
            DialogResponse::Close => _ = shared.dialogs.pop(),
            DialogResponse::CloseAnd(message) => {
                shared.dialogs.pop();
                self.handle(message);
            }
        }
    }

    fn mouse(&mut self, mouse: MouseEvent) {
        let at = Position::new(mouse.column, mouse.row);
        let hit = self
            .hits
            .iter()
            .rev()
            .find(|(area, _)| area.contains(at))
            .map(|(_, hit)| *hit);
        let (over_row, over_text) = match (mouse.kind, hit) {
            (MouseEventKind::Down(MouseButton::Left), Some(ClickTarget::Action(action))) => {
                return self.act(action);
            }
            (MouseEventKind::Down(MouseButton::Left), Some(hit)) => {
                return self.tabs.click(hit, at, &mut self.shared);
            }
            (MouseEventKind::ScrollDown, _) => (Action::Down, Action::ScrollDown),
            (MouseEventKind::ScrollUp, _) => (Action::Up, Action::ScrollUp),
            _ => return,
        };
        let action = if matches!(hit, Some(ClickTarget::Row { .. })) {
            over_row
        } else {
            over_text
        };
        match hit {
            Some(ClickTarget::Pane(pane) | ClickTarget::Row { pane, .. }) => {
                self.tabs.wheel(pane, action, at, &mut self.shared)
            }
            _ => self.act(action),
        }
    }

    fn scopes(&mut self) -> Vec<Scope> {
        let outcome = &self.shared.outcome;
        let has_line = outcome.is_shown() && outcome.line_for_agent().is_some();
        has_line
            .then_some(Scope::Receipt)
            .into_iter()
            .chain(self.tabs.scopes(&self.shared.snapshot))
            .collect()
    }

    fn act(&mut self, action: Action) {
        let scopes = self.scopes();
        let shared = &mut self.shared;
        match action {
            // The wheel scrolls a question even while its answer is being written.
            Action::ScrollDown | Action::ScrollUp => self.tabs.act(action, shared),
            _ if !scopes.contains(&action.binding().scope) => {
                shared.remark(format!(
                    "That is not possible here. It belongs to: {}.",
                    action.binding().scope.title()
                ));
            }
            Action::Quit => shared.effects.push(Effect::Quit),
            Action::Suspend => shared.effects.push(Effect::Suspend),
            Action::Repaint => shared.effects.push(Effect::Repaint),
            Action::Help => shared.open(dialogs::help(&self.keymap, &scopes)),
            Action::CopyLine => {
                if let Some(line) = shared.outcome.line_for_agent() {
                    shared.copy(line);
                }
            }
            Action::Details => match shared.outcome.in_full() {
                Some(parts) => {
                    shared.outcome.hide();
                    shared.open(
                        Page::new("The last outcome", parts)
                            .copying(shared.outcome.line_for_agent()),
                    );
                }
                None => shared.remark("Nothing has been done yet."),
            },
            Action::Journal => journal::open(shared),
            action => self.tabs.act(action, shared),
        }
    }

    /// Returns where the terminal's cursor belongs.
    pub fn draw(&mut self, buffer: &mut Buffer) -> Option<Position> {
        let (screen, scopes) = (buffer.area, self.scopes());
        let cx = self.shared.cx.clone();
        let (snapshot, ticks) = (self.shared.snapshot.clone(), self.shared.ticks.clone());
        let mut canvas = Canvas {
            buffer,
            cx: &cx,
            snapshot: &snapshot,
            keymap: &self.keymap,
            scopes: &scopes,
            ticks: &ticks,
            now: self.shared.now.wall,
            hits: Vec::new(),
            cursor: None,
            uncoloured: Vec::new(),
        };

        let body = chrome::draw(
            &mut canvas,
            &self.shared,
            &self.mode,
            &mut self.tabs,
            &scopes,
        );
        self.tabs.draw(&mut canvas, body);
        if let Some(dialog) = self.shared.dialogs.last_mut() {
            canvas.cursor = None;
            // An error under an open dialog must stay in sight, since it says why the dialog is still there.
            let room = if self.shared.outcome.is_shown() {
                body
            } else {
                screen
            };
            dialog.draw(&mut canvas, room);
        }

        self.hits = canvas.hits;
        self.uncoloured = canvas.uncoloured;
        canvas.cursor
    }

    /// The work that the last frame asked for. One worker at a time is enough, and a held key then builds no backlog.
    pub fn after_drawing(&mut self) -> Option<Effect> {
        if self.is_colouring || self.uncoloured.is_empty() {
            return None;
        }
        self.is_colouring = true;
        let blocks = std::mem::take(&mut self.uncoloured);
        Some(Effect::Work(Box::new(move |_| {
            blocks.iter().for_each(syntax::Block::colour);
            AppMessage::Coloured.into()
        })))
    }
}
