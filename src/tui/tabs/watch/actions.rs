//! What the keys of the Logs tab do.

use super::filter_box::FilterBox;
use super::message::WatchMessage;
use super::reader::{self, Reader};
use super::{WatchTab, field_picker};
use crate::file::pages::Pages;
use crate::run::record::Filter;
use crate::tui::dialogs::Prompt;
use crate::tui::keys::Action;
use crate::tui::message::{AppMessage, Effect, Message};
use crate::tui::shared::Shared;

impl WatchTab {
    pub(super) fn perform(&mut self, action: Action, shared: &mut Shared) {
        let count = self.panes.len();
        let Some(pane) = self.panes.get_mut(self.focus) else {
            return;
        };
        match (action, &mut self.reader) {
            (Action::FilterLog, _) => shared.open(FilterBox::new(self.filter.clone())),
            (Action::LeastLevel, _) => match self.filter.with_next_level() {
                Ok(filter) => self.set_filter(filter, shared),
                Err(error) => shared.report(Err(error)),
            },
            (Action::SplitLog, _) => self.choose_field(shared),
            (Action::EarlierTrouble, _) => pane.view.seek_trouble(true, shared),
            (Action::LaterTrouble, _) => pane.view.seek_trouble(false, shared),
            (Action::Search, reader) => {
                let label = if reader.as_ref().is_some_and(|reader| reader.is_focused) {
                    " Search this record: "
                } else {
                    " Search this log: "
                };
                shared.open(Prompt::new(label, |text| {
                    Message::Watch(WatchMessage::Search(text))
                }));
            }
            (Action::Copy, _) => self.copy(shared),
            (Action::Edit, _) => self.edit(shared),
            (Action::Zoom, _) => self.is_zoomed = !self.is_zoomed,

            (Action::Open, None) => {
                pane.view.hold();
                self.reader = Some(Reader::default());
            }
            (Action::Open | Action::Close, Some(_)) => self.reader = None,
            (Action::Left | Action::Right, Some(reader)) => reader.is_focused = !reader.is_focused,
            (Action::Left, None) => self.focus = (self.focus + count - 1) % count,
            (Action::Right, None) => self.focus = (self.focus + 1) % count,
            (Action::Raw | Action::Follow, _) => pane.view.act(action, shared),
            (Action::ScrollUp | Action::ScrollDown, Some(reader)) => reader.pager.act(action),
            (_, Some(reader)) if reader.is_focused => reader.pager.act(action),

            // One thing is undone at a time, the slightest first.
            (Action::Back, _) if !pane.view.is_following() => pane.view.follow(),
            (Action::Back, _) if self.is_zoomed => self.is_zoomed = false,
            (Action::Back, _) => self.set_filter(Filter::default(), shared),
            _ => pane.view.act(action, shared),
        }
    }

    pub(super) fn search(&mut self, text: &str, shared: &mut Shared) {
        match (&mut self.reader, self.panes.get_mut(self.focus)) {
            (Some(reader), _) if reader.is_focused => shared.remark = reader.pager.search(text),
            (_, Some(pane)) => pane.view.search(text, shared),
            (_, None) => {}
        }
    }

    fn choose_field(&self, shared: &mut Shared) {
        let lines = self.panes.iter().flat_map(|pane| &pane.view.tail().lines);
        match field_picker::picker(lines, self.by.is_some()) {
            Some(picker) => shared.open(picker),
            None => shared.remark("The latest lines have no fields to split by."),
        }
    }

    fn copy(&self, shared: &mut Shared) {
        let Some((log, line)) = self.selected() else {
            return;
        };
        if !line.cut {
            return shared.copy(line.text.clone());
        }
        let (path, line) = (self.logs[log].path.clone(), line.clone());
        shared.work(move |_| match reader::whole_line(&path, &line) {
            Ok(text) => Message::effect(Effect::Copy(text)),
            Err(error) => AppMessage::Failed(error).into(),
        });
    }

    fn edit(&self, shared: &mut Shared) {
        let Some((log, line)) = self.selected() else {
            return;
        };
        let (path, start) = (self.logs[log].path.clone(), line.start);
        shared.work(move |_| {
            let pages = Pages::open(&path).ok().flatten();
            let line = pages.map(|mut pages| pages.before(start).count() + 1);
            Message::effect(Effect::OpenEditor { path, line })
        });
    }
}
