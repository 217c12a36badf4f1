//! The Inbox tab: everything that waits, across projects.

use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};
use unicode_width::UnicodeWidthStr;

use super::session::{LOG_PANE, SessionPane};
use super::tab::Tab;
use crate::agent::live::SessionState;
use crate::text::phrase;
use crate::tui::canvas::{Canvas, ClickTarget};
use crate::tui::dialogs::{Menu, Picker, PickerItem};
use crate::tui::input::Handled;
use crate::tui::keys::{Action, Scope};
use crate::tui::log_pages::LogNews;
use crate::tui::message::Effect;
use crate::tui::message::Message;
use crate::tui::shared::{NO_PROJECT, Shared};
use crate::tui::theme;
use crate::tui::widgets::lines;
use crate::tui::widgets::list::{Row, Selection};
use crate::tui::widgets::pager::{Pager, Parts};
use crate::tui::widgets::split::{self, Side};
use crate::workflow::inbox::Target;
use crate::workflow::inbox::{Attention, InboxGroup, InboxItem};
use crate::workflow::snapshot::Snapshot;

const ELSEWHERE: &str = "Deal with this in the agent's own window. It clears by itself.";
const OFFERS: [Action; 3] = [Action::Connect, Action::StartReview, Action::Sweep];

#[derive(Default)]
pub struct InboxTab {
    selection: Selection<String>,
    snapshot: Arc<Snapshot>,
    /// For the selected row, if that is a session.
    session: Option<SessionPane>,
}

/// A session's row changes its key with its state, or gives way to its plan, and stays selected.
fn selection_key(snapshot: &Snapshot, item: &InboxItem) -> String {
    snapshot.session_id_of(item).unwrap_or(&item.key).clone()
}

impl InboxTab {
    pub fn select(&mut self, item: &InboxItem, snapshot: &Snapshot) {
        self.selection.want(selection_key(snapshot, item));
    }

    pub fn forget_selection(&mut self) {
        self.selection = Selection::default();
    }

    pub fn has_busy_session(&self) -> bool {
        let sessions = &self.snapshot.sessions;
        sessions
            .iter()
            .any(|session| session.state == SessionState::Busy)
    }

    pub fn take_log(&mut self, news: LogNews, shared: &mut Shared) {
        if let Some(pane) = &mut self.session {
            pane.take_log(news, shared);
        }
    }

    pub fn search_session(&mut self, text: &str, shared: &mut Shared) {
        if let Some(pane) = &mut self.session {
            pane.search(text, shared);
        }
    }

    fn sync_session(&mut self, shared: &mut Shared) {
        let snapshot = self.snapshot.clone();
        let selected = self.selected().and_then(|item| snapshot.session_of(item));
        SessionPane::sync(&mut self.session, selected, shared);
    }

    fn is_session_open(&self) -> bool {
        self.session.as_ref().is_some_and(|pane| pane.is_open)
    }

    pub fn selected(&self) -> Option<&InboxItem> {
        self.snapshot.inbox.get(self.selection.index()?)
    }

    pub fn target(&self) -> Option<&Target> {
        self.selected()?.target.as_ref()
    }

    /// Returns the room for the preview. On a low screen the list gives way to an answer that is being written.
    pub fn draw_list(&mut self, canvas: &mut Canvas<'_>, area: Rect, is_answering: bool) -> Rect {
        let groups: Vec<_> = self
            .snapshot
            .inbox
            .chunk_by(|a, b| group(a) == group(b))
            .collect();
        let Some(first) = groups.first() else {
            return area;
        };
        // The first group's name is the frame's title.
        let count = self.snapshot.inbox.len() + groups.len() - 1;
        let [list, rest] = split::split(area, count);
        if is_answering && list.width == area.width && area.height < 36 {
            return area;
        }
        let place = Side::List.frame(canvas, list, !is_answering, "");
        let mut columns = Columns::new(canvas, place.area.width);
        columns.is_detail_below = count + self.snapshot.inbox.len() <= place.area.height.into();
        let mut rows = Vec::new();
        for items in &groups {
            if !rows.is_empty() {
                rows.push(Row::heading(group(&items[0]), place.area.width));
            }
            for item in *items {
                rows.push(columns.row(item, &self.snapshot));
                rows.extend(
                    columns
                        .is_detail_below
                        .then(|| Row::Plain(format!("  {}", item.detail).into())),
                );
            }
        }
        self.selection.draw_rows(canvas, place, rows);
        canvas.headnote(
            list,
            if self.selection.is_at_top() {
                group(&first[0])
            } else {
                "Inbox"
            },
        );
        canvas.footnote(list, Line::default(), self.selection.below());
        rest
    }
}

fn group(item: &InboxItem) -> &'static str {
    match item.group {
        _ if item.snoozed_until.is_some() => "Snoozed",
        InboxGroup::Spending => "Spending money",
        InboxGroup::WaitingNow => "Waiting for you now",
        InboxGroup::Parked => "Parked or blocked",
        InboxGroup::ToRead => "When you have a moment",
        InboxGroup::Sessions => "Sessions",
    }
}

fn snooze_menu(item: &InboxItem) -> Menu {
    let snooze = |minutes| {
        let key = item.key.clone();
        Message::effect(Effect::write(move |cx| {
            Attention::snooze(cx, key, SignedDuration::from_mins(minutes))
        }))
    };
    let menu = Menu::new(format!("Snooze {}", item.title))
        .item('1', "for 15 minutes", snooze(15))
        .item('2', "for an hour", snooze(60))
        .item('3', "for a day", snooze(24 * 60));
    if item.snoozed_until.is_some() {
        menu.item('0', "wake it now", snooze(0))
    } else {
        menu
    }
}

impl Tab for InboxTab {
    fn sync(&mut self, shared: &mut Shared) {
        self.snapshot = shared.snapshot.clone();
        let items = self.snapshot.inbox.iter();
        self.selection
            .sync(items.map(|item| selection_key(&self.snapshot, item)));
        self.sync_session(shared);
    }

    fn on_tab_key(&mut self, is_again: bool, shared: &mut Shared) {
        if is_again {
            if let Some(pane) = &mut self.session {
                pane.is_open = false;
            }
            self.selection.choose(0);
            self.sync_session(shared);
        }
    }

    fn scopes(&self, snapshot: &Snapshot) -> Vec<Scope> {
        let mut scopes = self
            .session
            .as_ref()
            .map_or(Vec::new(), SessionPane::scopes);
        if !self.is_session_open() {
            scopes.extend(Scope::among([
                (Scope::Inbox, !snapshot.inbox.is_empty()),
                (Scope::Sweeping, !snapshot.projects.is_empty()),
            ]));
        }
        scopes
    }

    fn common_hints(&self) -> &'static [Action] {
        if self.selection.key().is_none() {
            &[]
        } else if self.is_session_open() {
            &[Action::GoToPane, Action::Search]
        } else if self.session.is_some() {
            &[Action::GoToPane, Action::Open, Action::NextWaiting]
        } else {
            &[Action::Open, Action::NextWaiting]
        }
    }

    fn act(&mut self, action: Action, shared: &mut Shared) {
        if let Some(pane) = &mut self.session
            && pane.act(action, shared) == Handled::Yes
        {
            return;
        }
        let snapshot = self.snapshot.clone();
        let Some(item) = self.selected() else {
            return;
        };
        match (action, &item.target) {
            (Action::Open | Action::Right, Some(target)) => {
                shared.send(Message::go(target.clone()))
            }
            (Action::Open, None) => {
                shared.remark(ELSEWHERE);
            }
            (Action::Snooze, _) => shared.open(snooze_menu(item)),
            (Action::Copy, _) => {
                shared.copy(format!("{} {}: {}", item.project, item.title, item.detail))
            }
            (Action::Search, _) => {
                let choice = |item: &InboxItem| {
                    Some(PickerItem {
                        text: format!("{}: {}", item.title, item.detail).into(),
                        aside: item.project.clone().into(),
                        message: Message::go(item.target.clone()?),
                    })
                };
                shared.open(Picker::new(
                    "Waiting",
                    snapshot.inbox.iter().filter_map(choice),
                ));
            }
            _ => _ = self.selection.act(action),
        }
        self.sync_session(shared);
    }

    fn click(&mut self, hit: ClickTarget, shared: &mut Shared) {
        match hit {
            ClickTarget::Row { row, .. } if self.selection.index() == Some(row) => {
                self.act(Action::Open, shared)
            }
            ClickTarget::Row { row, .. } => self.selection.choose(row),
            ClickTarget::Pane(pane) if pane != Side::List as usize => {
                if let Some(session) = &mut self.session {
                    session.is_log_focused = pane == LOG_PANE;
                }
            }
            _ => {}
        }
        self.sync_session(shared);
    }

    /// For a row that has no tab of its own.
    fn draw(&mut self, canvas: &mut Canvas<'_>, area: Rect) {
        let Some(item) = self.selected().cloned() else {
            return draw_empty(canvas, area);
        };
        let rest = if self.is_session_open() {
            area
        } else {
            self.draw_list(canvas, area, false)
        };
        if let Some(pane) = &mut self.session {
            return pane.draw(canvas, rest);
        }
        let mut parts = Parts::default();
        parts.text(item.detail);
        parts.blank();
        parts.line(Line::styled(ELSEWHERE, theme::QUIET));
        let title = lines::join([item.project, item.title], " · ");
        split::text_pane(canvas, rest, false, title, &mut Pager::new(parts));
    }
}

fn draw_empty(canvas: &mut Canvas<'_>, area: Rect) {
    let (snapshot, cx) = (canvas.snapshot, canvas.cx);
    let dirs = snapshot
        .projects
        .iter()
        .map(|project| &project.dir)
        .chain(&cx.review_roots);
    let watching = format!(
        "Watching {}.",
        phrase::list(dirs.map(|dir| cx.abbreviate(dir)))
    );
    if !snapshot.is_complete {
        canvas.empty(area, "Looking…", &[], &[]);
    } else if snapshot.projects.is_empty() {
        canvas.empty(
            area,
            "Nothing is waiting for you",
            &[watching, NO_PROJECT.into()],
            &[],
        );
    } else {
        canvas.empty(area, "Nothing is waiting for you", &[watching], &OFFERS);
    }
}

/// What every row shares. A width of 0 leaves that column out.
struct Columns {
    kind: usize,
    project: usize,
    /// `None` where there is no room to align what follows it.
    title: Option<usize>,
    /// A narrow list with rows to spare gives each detail one of its own.
    is_detail_below: bool,
    half_answered: Vec<Target>,
    now: Timestamp,
}

impl Columns {
    fn new(canvas: &Canvas<'_>, width: u16) -> Self {
        let snapshot = canvas.snapshot;
        let widest = |words: fn(&InboxItem) -> &str, most: u16| {
            snapshot
                .inbox
                .iter()
                .map(|item| words(item).width())
                .max()
                .unwrap_or(0)
                .min(most.into())
        };
        let is_narrow = width < 70;
        let has_one_project = snapshot
            .inbox
            .windows(2)
            .all(|pair| pair[0].project == pair[1].project);
        Self {
            kind: if is_narrow {
                0
            } else {
                widest(|item| item.kind.word(), width)
            },
            project: if is_narrow && has_one_project {
                0
            } else {
                widest(|item| &item.project, width / 6)
            },
            title: (!is_narrow).then(|| widest(|item| &item.title, width / 3)),
            is_detail_below: false,
            half_answered: snapshot
                .half_answered()
                .iter()
                .map(|asked| Target::Question(asked.id.clone()))
                .collect(),
            now: canvas.now,
        }
    }

    fn row<'a>(&self, item: &'a InboxItem, snapshot: &Snapshot) -> Row<'a> {
        let columns = [
            lines::column(item.kind.word(), self.kind, theme::ACCENT),
            lines::column(&*item.project, self.project, theme::QUIET),
            lines::column(
                &*item.title,
                self.title.unwrap_or(item.title.width()),
                theme::STRONG,
            ),
            Span::raw(if self.is_detail_below {
                ""
            } else {
                &item.detail
            }),
        ];
        let has_draft = item
            .target
            .as_ref()
            .is_some_and(|target| self.half_answered.contains(target));
        let usage = snapshot
            .session_of(item)
            .map(|session| session.progress.usage())
            .filter(|usage| self.title.is_some() && usage.tokens.is_some());
        let asides = [
            Span::styled(
                usage.map(|usage| format!("{usage} ")).unwrap_or_default(),
                theme::QUIET,
            ),
            Span::styled(if has_draft { "draft" } else { "" }, theme::ATTENTION),
            Span::styled(
                item.since
                    .map(|since| phrase::age(since, self.now))
                    .unwrap_or_default(),
                theme::QUIET,
            ),
        ];
        Row::Item(lines::join(columns, "  "), lines::join(asides, " "))
    }
}
