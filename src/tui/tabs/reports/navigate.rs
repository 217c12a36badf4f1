//! The keys that move about the Reports tab, and decide nothing.

use super::ReportsTab;
use crate::tui::input::Handled;
use crate::tui::keys::Action;
use crate::tui::shared::Shared;
use crate::tui::widgets::split::Side;

impl ReportsTab {
    pub(super) fn navigate(&mut self, action: Action, shared: &mut Shared) {
        match action {
            Action::Close if self.reader.is_some() => self.reader = None,
            Action::Close => self.is_reading_page = false,
            Action::NextFinding => self.move_among_findings(Action::Down),
            Action::PreviousFinding => self.move_among_findings(Action::Up),
            _ => match self.text_being_read() {
                Some(pager) => pager.act(action),
                None => self.act_among_lists(action, shared),
            },
        }
    }

    fn act_among_lists(&mut self, action: Action, shared: &mut Shared) {
        match action {
            Action::Left | Action::Right => self.focus = self.focus.other(),
            Action::Back if !self.facets.is_empty() || self.needle.is_some() => {
                self.facets.clear();
                self.needle = None;
                self.filter();
            }
            Action::Back if self.compared_with.is_some() => self.compare_with(None, shared),
            Action::Back => self.focus = Side::List,
            Action::ScrollDown | Action::ScrollUp | Action::Unfold => self.page.act(action),
            Action::NextMatch => self.move_among_findings(Action::Down),
            Action::PreviousMatch => self.move_among_findings(Action::Up),
            _ if self.focus == Side::Detail => self.move_among_findings(action),
            _ if self.reports.act(action) == Handled::Yes => self.report_changed(shared),
            _ => {}
        }
    }

    pub(super) fn move_among_findings(&mut self, action: Action) {
        self.focus = Side::Detail;
        self.findings.act(action);
    }
}
