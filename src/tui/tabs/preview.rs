//! The Inbox's preview. A row's own tab draws it and takes the keys that decide it, so both places are the same.

use ratatui::layout::{Position, Rect};

use super::tab::Tab;
use super::{Tabs, tab_of};
use crate::tui::canvas::{Canvas, ClickTarget};
use crate::tui::input::{Handled, Input};
use crate::tui::keymap::Keymap;
use crate::tui::keys::{Action, Scope};
use crate::tui::shared::Shared;
use crate::workflow::inbox::Target;

/// Snoozing keeps its key, and otherwise the row's own decisions come first.
pub fn scopes(of_tab: Vec<Scope>, of_inbox: Vec<Scope>) -> Vec<Scope> {
    if of_tab == [Scope::Writing] {
        return of_tab;
    }
    let (first, last): (Vec<_>, Vec<_>) = of_inbox
        .into_iter()
        .partition(|scope| *scope == Scope::Inbox);
    let decisions = of_tab.into_iter().filter(|scope| scope.works_in_preview());
    first.into_iter().chain(decisions).chain(last).collect()
}

pub fn takes(action: Action) -> bool {
    action.binding().scope.works_in_preview()
        || matches!(
            action,
            Action::ScrollDown | Action::ScrollUp | Action::Unfold | Action::Edit
        )
}

impl Tabs {
    pub(super) fn previewing_tab(&mut self) -> Option<&mut dyn Tab> {
        if self.shown != Action::ShowInbox || self.plan.is_open {
            return None;
        }
        if self.is_answering_in_place() {
            return Some(&mut self.questions);
        }
        self.inbox.target()?;
        Some(self.tab_of_row())
    }

    fn tab_of_row(&mut self) -> &mut dyn Tab {
        match self.inbox.target() {
            Some(Target::Plan(_)) => &mut self.plan,
            target => self.tab(tab_of(target)),
        }
    }

    /// The answer stays open even if its row has left the Inbox.
    fn is_answering_in_place(&self) -> bool {
        self.previewed.is_some() && self.questions.is_answering()
    }

    pub(super) fn sync_preview(&mut self, shared: &mut Shared) {
        if self.plan.is_open {
            // The list goes on following the snapshot, but has no say in which plan is shown.
            self.previewed = None;
            return self.inbox.sync(shared);
        }
        shared.is_previewing = self.shown == Action::ShowInbox;
        let item = self
            .inbox
            .selected()
            .filter(|_| shared.is_previewing)
            .cloned();
        let is_answering = self.is_answering_in_place();
        let arrival =
            item.filter(|item| !is_answering && Some(&item.key) != self.previewed.as_ref());
        if let Some(item) = &arrival {
            shared.previewed_project = item.project_dir.clone();
        }
        if let Some(tab) = self.previewing_tab() {
            tab.sync(shared);
        }
        if let Some(item) = arrival {
            self.previewed = Some(item.key);
            if let Some(target) = &item.target {
                self.select(target, shared);
            }
        }
    }

    /// Whichever draws at that place on the screen.
    fn tab_at(&mut self, at: Position) -> &mut dyn Tab {
        if self.shown == Action::ShowInbox && self.preview_area.contains(at) {
            return self.tab_of_row();
        }
        self.current()
    }

    pub fn click(&mut self, hit: ClickTarget, at: Position, shared: &mut Shared) {
        self.tab_at(at).click(hit, shared);
        self.sync_preview(shared);
    }

    pub fn wheel(&mut self, pane: usize, action: Action, at: Position, shared: &mut Shared) {
        self.tab_at(at).wheel(pane, action, shared);
        self.sync_preview(shared);
    }

    pub fn write(&mut self, input: Input, keymap: &Keymap, shared: &mut Shared) -> Handled {
        let Some(tab) = self.previewing_tab() else {
            return self.current().write(input, keymap, shared);
        };
        let handled = tab.write(input, keymap, shared);
        if handled == Handled::Yes {
            self.sync_preview(shared);
        }
        handled
    }

    pub fn draw(&mut self, canvas: &mut Canvas<'_>, area: Rect) {
        if self.previewing_tab().is_none() {
            self.preview_area = Rect::ZERO;
            return self.current().draw(canvas, area);
        }
        let rest = self
            .inbox
            .draw_list(canvas, area, self.is_answering_in_place());
        self.preview_area = rest;
        if let Some(tab) = self.previewing_tab() {
            tab.draw_preview(canvas, rest);
        }
    }
}
