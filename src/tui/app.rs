//! Routes events to dialogs and tabs.

use std::sync::Arc;
use std::time::Duration;

use crossterm::event::{
    KeyCode, KeyEvent, KeyEventKind, KeyModifiers, MouseButton, MouseEvent, MouseEventKind,
};
use ratatui::buffer::Buffer;
use ratatui::layout::{Position, Rect};

use super::canvas::{Canvas, Hit};
use super::desk::{Desk, Moment};
use super::dialog::{self, Reply};
use super::event::{Effect, Event};
use super::keymap::Keymap;
use super::keys::{Action, Scope};
use super::tabs::Tabs;
use super::{Mode, chrome};
use crate::system::Context;
use crate::workflow::inbox::Item;
use crate::workflow::world::World;

/// An outcome stays at least this long, so that a key already on its way does not sweep it off unread.
const READING_TIME: Duration = Duration::from_millis(1_500);

pub struct App {
    pub desk: Desk,
    keymap: Keymap,
    mode: Mode,
    tabs: Tabs,
    hits: Vec<(Rect, Hit)>,
}

impl App {
    pub fn new(cx: Arc<Context>, keymap: Keymap, mode: Mode, now: Moment) -> Self {
        Self {
            desk: Desk::new(cx, now),
            keymap,
            tabs: Tabs::new(&mode),
            mode,
            hits: Vec::new(),
        }
    }

    pub fn update(&mut self, event: Event, now: Moment) -> Vec<Effect> {
        self.desk.now = now;
        self.handle(event);
        while let Some(event) = self.desk.follow_ups.pop() {
            self.handle(event);
        }
        std::mem::take(&mut self.desk.effects)
    }

    /// How soon to redraw for the clocks alone. A frame each second would be most of what an idle cockpit costs.
    pub fn next_tick(&self) -> Duration {
        Duration::from_secs(if self.tabs.shows_seconds() { 5 } else { 30 })
    }

    fn handle(&mut self, event: Event) {
        let desk = &mut self.desk;
        match event {
            Event::Key(key) if key.kind != KeyEventKind::Release => self.key(key),
            Event::Mouse(mouse) if desk.dialogs.is_empty() => self.mouse(mouse),
            Event::Key(_) | Event::Redraw => {}
            Event::Hangup => desk.effects.push(Effect::Quit),
            Event::World(world) => {
                self.announce_arrivals(&world);
                let desk = &mut self.desk;
                desk.world = world;
                self.tabs.sync(desk);
            }
            Event::Action(action) => self.act(action),
            Event::Open(dialog) => desk.open_boxed(dialog),
            Event::Go(target) => self.tabs.go(&target, desk),
            Event::Propose(planner) => desk.propose(planner),
            Event::Perform(planner) => desk.perform(planner),
            Event::Finished(outcome) => {
                desk.acts_under_way = desk.acts_under_way.saturating_sub(1);
                desk.report(outcome.clone());
                self.tabs.receive(Event::Finished(outcome), desk);
            }
            Event::Failed(error) => desk.report(Err(error)),
            Event::Effect(effect) => desk.effects.push(effect),
            Event::Instead(effect, remark) => {
                desk.effects.push(effect);
                desk.remark(remark);
            }
            Event::Paste(_)
            | Event::Draft(_)
            | Event::Text(_)
            | Event::Mouse(_)
            | Event::Prepared { .. }
                if !desk.dialogs.is_empty() =>
            {
                self.tell_dialog(event);
            }
            Event::Paste(_) if !self.tabs.scopes(&desk.world).contains(&Scope::Writing) => {
                desk.remark(
                    "That looked like a paste, and no text box is open, so it was ignored.",
                );
            }
            event => self.tabs.receive(event, desk),
        }
    }

    /// Rings once for whatever is new since the last complete picture. It never moves the focus.
    fn announce_arrivals(&mut self, world: &World) {
        let waiting = |world: &World| world.waiting().count();
        let before = &self.desk.world;
        let is_new = |item: &&Item| {
            item.counts()
                && !before
                    .inbox
                    .iter()
                    .any(|old| old.key == item.key && old.counts())
        };
        if let Some(item) = world
            .inbox
            .iter()
            .find(is_new)
            .filter(|_| before.is_complete)
        {
            self.desk.effects.push(Effect::Notify(format!(
                "{} {}: {}",
                item.project, item.title, item.detail
            )));
        }
        if world.is_complete && (waiting(world) != waiting(before) || !before.is_complete) {
            self.desk.effects.push(Effect::Title(waiting(world)));
        }
    }

    fn key(&mut self, key: KeyEvent) {
        self.desk.remark = None;
        if key.code == KeyCode::Char('c') && key.modifiers == KeyModifiers::CONTROL {
            return self.desk.effects.push(Effect::Quit);
        }
        // Like Ctrl-C, this is the shell's key wherever it is pressed.
        if key.modifiers == KeyModifiers::CONTROL && self.keymap.binds(Action::Suspend, key) {
            return self.desk.effects.push(Effect::Suspend);
        }
        if !self.desk.dialogs.is_empty() {
            return self.tell_dialog(Event::Key(key));
        }
        if self
            .tabs
            .current()
            .takes_key(key, &self.keymap, &mut self.desk)
        {
            return;
        }
        let scopes = self.scopes();
        let action = self.keymap.action(&scopes, key);
        let has_been_read =
            |(_, since): &mut (_, _)| self.desk.now.instant.duration_since(*since) >= READING_TIME;
        if key.code == KeyCode::Esc && self.desk.outcome.take().is_some() {
            return;
        } else if action != Some(Action::CopyLine) {
            self.desk.outcome.take_if(has_been_read);
        }
        if let Some(action) = action {
            self.act(action);
        }
    }

    fn tell_dialog(&mut self, event: Event) {
        let Some(mut dialog) = self.desk.dialogs.pop() else {
            return;
        };
        let (stays, next) = match dialog.update(event, &self.keymap, &mut self.desk) {
            Reply::Stay => (true, None),
            Reply::StayAnd(event) => (true, Some(event)),
            Reply::Close => (false, None),
            Reply::CloseAnd(event) => (false, Some(event)),
        };
        if stays {
            self.desk.dialogs.push(dialog);
        }
        if let Some(event) = next {
            self.handle(event);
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
            (MouseEventKind::Down(MouseButton::Left), Some(Hit::Action(action))) => {
                return self.act(action);
            }
            (MouseEventKind::Down(MouseButton::Left), Some(hit)) => {
                return self.tabs.current().click(hit, &mut self.desk);
            }
            (MouseEventKind::ScrollDown, _) => (Action::Down, Action::ScrollDown),
            (MouseEventKind::ScrollUp, _) => (Action::Up, Action::ScrollUp),
            _ => return,
        };
        if let Some(Hit::Pane(pane) | Hit::Row { pane, .. }) = hit {
            self.tabs.current().click(Hit::Pane(pane), &mut self.desk);
        }
        self.act(if matches!(hit, Some(Hit::Row { .. })) {
            over_row
        } else {
            over_text
        });
    }

    fn scopes(&mut self) -> Vec<Scope> {
        let has_line =
            matches!(&self.desk.outcome, Some((Ok(receipt), _)) if receipt.paste.is_some());
        has_line
            .then_some(Scope::Receipt)
            .into_iter()
            .chain(self.tabs.scopes(&self.desk.world))
            .collect()
    }

    fn act(&mut self, action: Action) {
        let scopes = self.scopes();
        let desk = &mut self.desk;
        match action {
            // The wheel scrolls a question even while its answer is being written.
            Action::ScrollDown | Action::ScrollUp => self.tabs.act(action, desk),
            _ if !scopes.contains(&action.binding().scope) => {
                desk.remark(format!(
                    "That is not possible here. It belongs to: {}.",
                    action.binding().scope.title()
                ));
            }
            Action::Quit => desk.effects.push(Effect::Quit),
            Action::Suspend => desk.effects.push(Effect::Suspend),
            Action::Repaint => desk.effects.push(Effect::Repaint),
            Action::Help => desk.open(dialog::help(&self.keymap, &scopes)),
            Action::CopyLine => {
                if let Some(line) = desk
                    .outcome
                    .as_ref()
                    .and_then(|(outcome, _)| outcome.as_ref().ok()?.paste.clone())
                {
                    desk.copy(line);
                }
            }
            action => self.tabs.act(action, desk),
        }
    }

    /// Returns where the terminal's cursor belongs.
    pub fn draw(&mut self, buffer: &mut Buffer) -> Option<Position> {
        let (screen, scopes) = (buffer.area, self.scopes());
        let cx = self.desk.cx.clone();
        let world = self.desk.world.clone();
        let mut canvas = Canvas {
            buffer,
            cx: &cx,
            world: &world,
            keymap: &self.keymap,
            now: self.desk.now.wall,
            hits: Vec::new(),
            cursor: None,
        };

        let body = chrome::draw(&mut canvas, &self.desk, &self.mode, &mut self.tabs, &scopes);
        self.tabs.current().draw(&mut canvas, body);
        if let Some(dialog) = self.desk.dialogs.last_mut() {
            canvas.cursor = None;
            // An error under an open dialog must stay in sight, since it says why the dialog is still there.
            let room = if self.desk.outcome.is_some() {
                body
            } else {
                screen
            };
            dialog.draw(&mut canvas, room);
        }

        self.hits = canvas.hits;
        canvas.cursor
    }
}
