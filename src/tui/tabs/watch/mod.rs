//! The Logs tab of `ca-tui watch`: any log, as records, in a pane for each file or for each value of a field.

mod actions;
mod draw;
mod field_picker;
mod filter_box;
mod log;
pub mod message;
mod reader;
mod rows;

use ratatui::layout::Rect;

use self::log::{Feed, WatchedLog};
use self::message::WatchMessage;
use self::reader::Reader;
use self::rows::RecordRows;
use super::tab::Tab;
use crate::file::pages;
use crate::run::LogSource;
use crate::run::record::census::Census;
use crate::run::record::{Entry, Filter, Group, OrdinaryLog};
use crate::tui::canvas::{Canvas, ClickTarget};
use crate::tui::keys::{Action, Scope};
use crate::tui::log_pages::{LogLines, LogNews, LogOwner};
use crate::tui::message::{Effect, Message};
use crate::tui::shared::Shared;
use crate::tui::watch_request::WatchRequest;
use crate::tui::widgets::log_view::LogView;
use crate::workflow::snapshot::Snapshot;

/// Records that have this field are split by it unless another is chosen, as a review's events are.
const USUAL_FIELD: &str = "dimension";

#[derive(Default)]
pub struct WatchTab {
    logs: Vec<WatchedLog>,
    by: Option<String>,
    /// Whether to split, and by what, is no longer ours to guess.
    is_split_settled: bool,
    filter: Filter,
    panes: Vec<Pane>,
    focus: usize,
    is_zoomed: bool,
    /// The selected record, opened.
    reader: Option<Reader>,
    followed: Vec<LogSource>,
    /// One log is counted at a time, however many there are.
    is_counting: bool,
}

struct Pane {
    log: usize,
    /// `None` for the whole log.
    group: Option<Group>,
    view: LogView,
}

impl WatchTab {
    pub fn new(watch: &WatchRequest) -> Self {
        let files = &watch.sorted.files;
        let log = |path: &std::path::PathBuf| {
            let spool = watch.spools.iter().find(|spool| spool.path == *path);
            WatchedLog::new(
                Census::new(path.clone(), watch.by.clone(), watch.filter.clone()),
                spool.map_or(Feed::File, |spool| Feed::Pipe(spool.pipe.clone())),
                files,
            )
        };
        Self {
            logs: files.iter().map(log).collect(),
            by: watch.by.clone(),
            is_split_settled: watch.by.is_some(),
            filter: watch.filter.clone(),
            ..Self::default()
        }
    }

    pub fn has_logs(&self) -> bool {
        !self.logs.is_empty()
    }

    pub fn receive(&mut self, message: WatchMessage, shared: &mut Shared) {
        match message {
            WatchMessage::Counted(index, census) => self.take_census(index, *census, shared),
            WatchMessage::PipeEnded(index, outcome) => {
                self.logs[index].feed = outcome.map_or_else(Feed::Failed, |()| Feed::Ended);
            }
            WatchMessage::Filter(filter) => self.set_filter(filter, shared),
            WatchMessage::Split(field) => self.split(field, shared),
            WatchMessage::Search(text) => self.search(&text, shared),
            WatchMessage::WholeLine { log, start, text } => {
                if let Some(reader) = &mut self.reader {
                    reader.take_whole_line(log, start, text, &shared.cx.zone);
                }
            }
        }
    }

    pub fn take_log(&mut self, news: LogNews, shared: &mut Shared) {
        let mut has_usual_field = false;
        if let LogLines::Tail(tail) = &news.lines {
            if !self.is_split_settled
                && let Some(last) = tail.lines.iter().rfind(|line| !line.unfinished)
            {
                self.is_split_settled = true;
                let entry = Entry::of(last);
                has_usual_field = entry
                    .record()
                    .and_then(|record| record.value(USUAL_FIELD))
                    .is_some();
            }
            for log in &mut self.logs {
                log.is_due |= log.path == news.source.path;
            }
        }
        let is_its = |pane: &&mut Pane| pane.view.source == news.source;
        if let Some(pane) = self.panes.iter_mut().find(is_its) {
            pane.view.receive(news.lines, shared);
        }
        if has_usual_field {
            self.split(Some(USUAL_FIELD.into()), shared);
        }
        self.update_reader(shared);
        self.count_from(0, shared);
    }

    fn set_filter(&mut self, filter: Filter, shared: &mut Shared) {
        if filter != self.filter {
            self.filter = filter;
            self.recount(shared);
        }
    }

    fn split(&mut self, field: Option<String>, shared: &mut Shared) {
        (self.by, self.is_split_settled) = (field, true);
        (self.focus, self.reader, self.is_zoomed) = (0, None, false);
        self.panes.clear();
        self.followed.clear();
        self.recount(shared);
    }

    fn recount(&mut self, shared: &mut Shared) {
        for log in &mut self.logs {
            log.census.recount(self.by.clone(), self.filter.clone());
            log.counts = log.census.counts();
            log.is_due = true;
        }
        self.arrange(shared);
        self.count_from(0, shared);
    }

    /// Has the next piece counted of the first log that is due, from `first` on, so that logs take turns.
    fn count_from(&mut self, first: usize, shared: &mut Shared) {
        let count = self.logs.len();
        let due = (first..first + count)
            .map(|turn| turn % count)
            .find(|&index| self.logs[index].is_due);
        let Some(index) = due.filter(|_| !self.is_counting) else {
            return;
        };
        (self.is_counting, self.logs[index].is_due) = (true, false);
        let mut census = Box::new(self.logs[index].census.clone());
        shared.work(move |_| {
            census.advance();
            Message::Watch(WatchMessage::Counted(index, census))
        });
    }

    fn take_census(&mut self, index: usize, census: Census, shared: &mut Shared) {
        self.is_counting = false;
        if census.is_of(self.by.as_deref(), &self.filter) {
            let log = &mut self.logs[index];
            log.is_due |= !census.is_complete;
            log.counts = census.counts();
            log.census = census;
            self.arrange(shared);
        }
        self.count_from(index + 1, shared);
    }

    /// Gives each log, or each of its groups, a pane. One that has a pane keeps it, with its place and the focus.
    fn arrange(&mut self, shared: &mut Shared) {
        let focused = self
            .panes
            .get(self.focus)
            .map(|pane| (pane.log, pane.group.clone()));
        let mut old = std::mem::take(&mut self.panes);
        for (index, log) in self.logs.iter().enumerate() {
            let groups = log
                .counts
                .groups
                .iter()
                .map(|(group, _)| Some(group.clone()));
            for group in groups.chain(log.counts.groups.is_empty().then_some(None)) {
                let source = self.source(log, group.as_ref());
                let known = old
                    .extract_if(.., |pane| pane.log == index && pane.group == group)
                    .next();
                let mut view = known.map(|pane| pane.view).unwrap_or_else(|| {
                    let implied = self
                        .by
                        .clone()
                        .filter(|_| matches!(group, Some(Group::Value(_))));
                    let rows = RecordRows::new(shared.cx.zone.clone(), implied);
                    LogView::with_cursor(LogOwner::Watch, source.clone(), rows)
                });
                view.set_source(source);
                self.panes.push(Pane {
                    log: index,
                    group,
                    view,
                });
            }
        }
        let had_focus = |pane: &Pane| Some((pane.log, pane.group.clone())) == focused;
        self.focus = self.panes.iter().position(had_focus).unwrap_or(0);

        let sources: Vec<_> = self
            .panes
            .iter()
            .map(|pane| pane.view.source.clone())
            .collect();
        if sources != self.followed {
            self.followed.clone_from(&sources);
            shared
                .effects
                .push(Effect::Follow(LogOwner::Watch, sources));
        }
    }

    fn source(&self, log: &WatchedLog, group: Option<&Group>) -> LogSource {
        let filter = match self.by.as_ref().zip(group) {
            Some((field, group)) => self.filter.within(field, group.clone()),
            None => self.filter.clone(),
        };
        LogSource {
            filter: filter.into(),
            ..LogSource::new(log.path.clone(), &OrdinaryLog)
        }
    }

    /// Which log, and its line.
    fn selected(&self) -> Option<(usize, &pages::Line)> {
        let pane = self.panes.get(self.focus)?;
        Some((pane.log, pane.view.selected()?))
    }

    fn is_reading(&self) -> bool {
        self.reader.as_ref().is_some_and(|reader| reader.is_focused)
    }

    fn update_reader(&mut self, shared: &mut Shared) {
        if let Some(mut reader) = self.reader.take()
            && let Some((log, line)) = self.selected()
        {
            reader.show(log, &self.logs[log].path, line, shared);
            self.reader = Some(reader);
        }
    }
}

impl Tab for WatchTab {
    /// A snapshot has nothing for this tab, but the first one sets it going.
    fn sync(&mut self, shared: &mut Shared) {
        if !self.panes.is_empty() {
            return;
        }
        for (index, log) in self.logs.iter().enumerate() {
            if let Feed::Pipe(pipe) = &log.feed {
                let (pipe, path) = (pipe.clone(), log.path.clone());
                shared.work(move |_| {
                    Message::Watch(WatchMessage::PipeEnded(index, pipe.copy_to(&path)))
                });
            }
        }
        self.arrange(shared);
    }

    fn on_tab_key(&mut self, _: bool, _: &mut Shared) {}

    fn scopes(&self, _: &Snapshot) -> Vec<Scope> {
        Scope::among([
            (Scope::Reading, self.reader.is_some()),
            (Scope::Logs, true),
            (Scope::Panes, true),
        ])
    }

    fn common_hints(&self) -> &'static [Action] {
        if self.reader.is_some() {
            &[Action::Right, Action::Copy]
        } else if self.panes.len() > 1 {
            &[Action::Right, Action::Open, Action::Search]
        } else {
            &[Action::Open, Action::Search]
        }
    }

    fn act(&mut self, action: Action, shared: &mut Shared) {
        self.perform(action, shared);
        self.update_reader(shared);
    }

    fn click(&mut self, hit: ClickTarget, shared: &mut Shared) {
        let (ClickTarget::Pane(index) | ClickTarget::Row { pane: index, .. }) = hit else {
            return;
        };
        if let Some(reader) = &mut self.reader {
            reader.is_focused = index == draw::READER_PANE;
        }
        let Some(pane) = self.panes.get_mut(index) else {
            return;
        };
        self.focus = index;
        if let ClickTarget::Row { row, .. } = hit
            && let Some(&(_, start)) = pane.view.placed().get(row)
        {
            pane.view.select(start);
        }
        self.update_reader(shared);
    }

    fn draw(&mut self, canvas: &mut Canvas<'_>, area: Rect) {
        self.draw_all(canvas, area);
    }
}
