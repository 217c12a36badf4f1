//! The keys that move about a review, and decide nothing.

use super::message::ReviewMessage;
use super::{ReviewTab, View, finding};
use crate::tui::dialogs::Prompt;
use crate::tui::keys::Action;
use crate::tui::message::{Effect, Message};
use crate::tui::shared::Shared;

impl ReviewTab {
    pub(super) fn navigate(&mut self, action: Action, shared: &mut Shared) {
        match action {
            Action::Left | Action::Right if self.view != View::Reading => self.change_pane(action),
            Action::NextFinding | Action::PreviousFinding => self.walk(action),
            Action::Open if !self.page.is_empty() && !self.is_reading() => {
                self.view = View::Reading
            }
            Action::Close => self.view = View::Panes,
            Action::ShowResult => self.view = View::Result,
            Action::Zoom if self.view == View::Zoomed => self.view = View::Panes,
            Action::Zoom => self.view = View::Zoomed,
            Action::Search => {
                let label = if self.is_reading() {
                    " Search this text: "
                } else {
                    " Search this log: "
                };
                shared.open(Prompt::new(label, |text| {
                    Message::Review(ReviewMessage::Search(text))
                }));
            }
            Action::Copy => {
                if let Some((dimension, finding)) = self.selected() {
                    shared.copy(finding::for_pasting(dimension, finding));
                }
            }
            Action::Edit => self.edit(shared),
            _ if self.is_reading() => self.page.act(action),
            _ => self.act_among_panes(action, shared),
        }
    }

    fn act_among_panes(&mut self, action: Action, shared: &mut Shared) {
        let shows_page = self.view == View::Panes && !self.page.is_empty();
        let has_findings = !self.findings_in_order().is_empty();
        let Some(pane) = self.panes.get_mut(self.focus) else {
            return;
        };
        match action {
            Action::Down if has_findings => self.walk(Action::NextFinding),
            Action::Up if has_findings => self.walk(Action::PreviousFinding),
            Action::ScrollDown | Action::ScrollUp | Action::Unfold if shows_page => {
                self.page.act(action)
            }
            Action::Back => {
                if pane.log.is_following() {
                    self.view = View::Panes;
                }
                pane.log.follow();
            }
            _ => pane.log.act(action, shared),
        }
    }

    fn change_pane(&mut self, direction: Action) {
        let count = self.panes.len().max(1);
        let step = if direction == Action::Left {
            count - 1
        } else {
            1
        };
        if self.view == View::Result {
            self.view = View::Panes;
        } else {
            self.focus = (self.focus + step) % count;
        }
        self.is_on_dimension = true;
    }

    /// Every listed finding, as its pane and its row there.
    fn findings_in_order(&self) -> Vec<(usize, usize)> {
        let mut all = Vec::new();
        for (index, pane) in self.panes.iter().enumerate() {
            all.extend((0..pane.findings.selection.keys().len()).map(|row| (index, row)));
        }
        all
    }

    /// One step through the findings of every dimension. From a dimension or the result, it lands on the cursor.
    pub(super) fn walk(&mut self, direction: Action) {
        let all = self.findings_in_order();
        let cursor = self
            .panes
            .get(self.focus)
            .and_then(|pane| pane.findings.selection.index());
        let here = (self.focus, cursor.unwrap_or(0));
        let is_on_finding = self.selected().is_some();
        let next = match direction {
            Action::PreviousFinding => all.iter().rfind(|place| **place < here),
            _ if is_on_finding => all.iter().find(|place| **place > here),
            _ => all.iter().find(|place| **place >= here),
        };
        if let Some(&(pane, row)) = next {
            let id = self.panes[pane].findings.selection.keys()[row].clone();
            self.select(pane, id);
        }
    }

    fn edit(&self, shared: &mut Shared) {
        let finding = self.selected().map(|(_, finding)| finding.clone());
        let dimension = self
            .dimension()
            .filter(|dimension| dimension.info.spec.is_some());
        let Some(dimension) = dimension.cloned() else {
            return;
        };
        let real_spec = dimension
            .info
            .spec
            .clone()
            .filter(|_| self.view == View::Result);
        shared.work(move |_| {
            let (path, line) = dimension.place_in_spec(finding.as_ref());
            Message::effect(Effect::OpenEditor {
                path: real_spec.unwrap_or(path),
                line,
            })
        });
    }
}
