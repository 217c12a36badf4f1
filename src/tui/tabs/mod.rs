//! The tabs. Each keeps its own state, and reaches the rest of the cockpit through `Shared`.

pub mod changes;
mod inbox;
pub mod memory;
pub mod plan;
mod preview;
pub mod questions;
pub mod reports;
pub mod review;
mod reviewer_panes;
mod session;
mod tab;
pub mod watch;

use std::path::PathBuf;

use ratatui::layout::Rect;

use self::tab::Tab;
use super::dialogs::{Menu, Picker, PickerItem};
use super::keys::{Action, Scope};
use super::message::AppMessage;
use super::mode::Mode;
use super::shared::Shared;
use super::widgets::lines;
use crate::agent::adapters::HOSTS;
use crate::core::PreviewDetail;
use crate::core::Receipt;
use crate::error::Result;
use crate::tui::message::Message;
use crate::workflow::inbox::Target;
use crate::workflow::snapshot::Snapshot;
use crate::workflow::{setup, sweep};

/// The action that shows each tab, in order.
pub const TABS: [Action; 6] = [
    Action::ShowInbox,
    Action::ShowReview,
    Action::ShowReports,
    Action::ShowQuestions,
    Action::ShowMemory,
    Action::ShowChanges,
];

pub struct Tabs {
    pub shown: Action,
    /// The first snapshot chooses the tab, unless the person already has.
    is_settled: bool,
    is_watching: bool,
    /// The keys of the items that `w` has gone to since the person last chose a tab.
    visited: Vec<String>,
    /// The key of the Inbox row that its own tab was last sent to.
    previewed: Option<String>,
    /// Where that tab last drew it.
    preview_area: Rect,
    pub inbox: inbox::InboxTab,
    pub plan: plan::PlanPane,
    pub review: review::ReviewTab,
    pub reports: reports::ReportsTab,
    pub questions: questions::QuestionsTab,
    pub memory: memory::MemoryTab,
    pub changes: changes::ChangesTab,
    pub watch: watch::WatchTab,
}

impl Tabs {
    pub fn new(mode: &Mode) -> Self {
        let (watch, is_asked_for) = match mode {
            Mode::Watch(watch) => (watch::WatchTab::new(watch), watch.asks_for_logs()),
            _ => Default::default(),
        };
        let is_watching = matches!(mode, Mode::Watch(_));
        let since = match mode {
            Mode::Changes(since) => Some(since.clone()),
            _ => None,
        };
        Self {
            shown: if watch.has_logs() {
                Action::ShowLogs
            } else if is_watching {
                Action::ShowReview
            } else if since.is_some() {
                Action::ShowChanges
            } else {
                Action::ShowInbox
            },
            is_settled: is_asked_for || since.is_some(),
            is_watching,
            watch,
            visited: Vec::new(),
            previewed: None,
            preview_area: Rect::ZERO,
            inbox: inbox::InboxTab::default(),
            plan: plan::PlanPane::default(),
            review: review::ReviewTab::default(),
            reports: reports::ReportsTab::default(),
            questions: questions::QuestionsTab::default(),
            memory: memory::MemoryTab::default(),
            changes: changes::ChangesTab::new(since.unwrap_or_default()),
        }
    }

    pub fn current(&mut self) -> &mut dyn Tab {
        self.tab(self.shown)
    }

    fn tab(&mut self, tab: Action) -> &mut dyn Tab {
        match tab {
            Action::ShowReview => &mut self.review,
            Action::ShowReports => &mut self.reports,
            Action::ShowQuestions => &mut self.questions,
            Action::ShowMemory => &mut self.memory,
            Action::ShowChanges => &mut self.changes,
            Action::ShowLogs => &mut self.watch,
            _ if self.plan.is_open => &mut self.plan,
            _ => &mut self.inbox,
        }
    }

    pub fn scopes(&mut self, snapshot: &Snapshot) -> Vec<Scope> {
        let mut scopes = self.current().scopes(snapshot);
        if let Some(tab) = self.previewing_tab() {
            scopes = preview::scopes(tab.scopes(snapshot), scopes);
        }
        if scopes != [Scope::Writing] {
            scopes.extend(Scope::among([
                (Scope::Tabs, !self.is_watching),
                (Scope::Watching, self.has_both_watched(snapshot)),
                (Scope::Everywhere, true),
            ]));
        }
        scopes
    }

    /// Whether `watch` has both logs and reviews to show.
    pub fn has_both_watched(&self, snapshot: &Snapshot) -> bool {
        self.watch.has_logs() && !snapshot.reviews.is_empty()
    }

    /// The project of the review on the screen, which need not be the chosen one.
    pub fn reviewed_project(&self) -> Option<&str> {
        self.review
            .project()
            .filter(|_| self.shown == Action::ShowReview)
    }

    pub fn shows_seconds(&self) -> bool {
        match self.shown {
            Action::ShowReview => self.review.is_live(),
            Action::ShowInbox => self.inbox.has_busy_session(),
            _ => false,
        }
    }

    pub fn sync(&mut self, shared: &mut Shared) {
        if self.is_watching {
            // A file may turn out to be a review's at any time. A pipe is read whichever tab is shown.
            if !self.is_settled && !shared.snapshot.reviews.is_empty() {
                self.shown = Action::ShowReview;
            }
            self.watch.sync(shared);
            return self.review.sync(shared);
        }
        if !self.is_settled {
            // The first glance may have missed what belongs at the top.
            self.inbox.forget_selection();
            if shared
                .snapshot
                .reviews
                .iter()
                .any(|review| review.is_live())
            {
                self.shown = Action::ShowReview;
            }
        }
        self.is_settled |= shared.snapshot.is_complete;
        // First, since a plan that has gone gives the Inbox its place back.
        self.plan.sync(shared);
        self.current().sync(shared);
        self.sync_preview(shared);
    }

    pub fn after_marking(&mut self, shared: &mut Shared) {
        if matches!(self.shown, Action::ShowReports | Action::ShowInbox) {
            self.reports.read_again(shared);
        }
    }

    pub fn after_action(&mut self, outcome: &Result<Receipt>, shared: &mut Shared) {
        self.questions.after_action(outcome, shared);
        self.review.after_action();
        // Questions moves on by itself after an answer, perhaps to another row than the Inbox will.
        if matches!(self.inbox.target(), Some(Target::Question(_))) {
            self.previewed = None;
        }
        self.sync(shared);
    }

    fn show(&mut self, tab: Action, shared: &mut Shared) {
        // Good news belongs to where it happened. A failure stays until it has been read.
        if tab != self.shown {
            shared.outcome.hide_good_news();
        }
        if tab != Action::ShowChanges {
            self.changes.leave(shared);
        }
        self.shown = tab;
        self.previewed = None;
        self.plan.is_open = false;
        shared.is_previewing = tab == Action::ShowInbox;
        self.current().enter(shared);
    }

    pub fn act(&mut self, action: Action, shared: &mut Shared) {
        self.is_settled = true;
        match action {
            tab if TABS.contains(&tab) => {
                let is_again = tab == self.shown;
                self.visited.clear();
                self.show(tab, shared);
                self.current().on_tab_key(is_again, shared);
            }
            Action::ShowLogs => self.show(action, shared),
            Action::ShowWatched => self.show(Action::ShowReview, shared),
            Action::NextWaiting => self.go_to_next_waiting(shared),
            Action::PickProject => pick_project(shared),
            Action::StartReview => review::start::choose_spec(shared),
            Action::Sweep => shared.propose_in_project(sweep::plan_detached),
            Action::Connect => connect(shared),
            action => match self.previewing_tab().filter(|_| preview::takes(action)) {
                Some(tab) => tab.act(action, shared),
                None => self.current().act(action, shared),
            },
        }
        self.sync_preview(shared);
    }

    /// The most urgent thing that this round has not been to.
    fn go_to_next_waiting(&mut self, shared: &mut Shared) {
        let snapshot = shared.snapshot.clone();
        if snapshot
            .waiting()
            .all(|item| self.visited.contains(&item.key))
        {
            self.visited.clear();
        }
        let Some(item) = snapshot
            .waiting()
            .find(|item| !self.visited.contains(&item.key))
        else {
            return shared.remark("Nothing is waiting for you.");
        };
        self.visited.push(item.key.clone());
        match &item.target {
            Some(target) => self.go(target, shared),
            None => {
                self.inbox.select(item, &snapshot);
                self.show(Action::ShowInbox, shared);
            }
        }
    }

    pub fn go(&mut self, target: &Target, shared: &mut Shared) {
        shared.outcome.hide_good_news();
        choose_project_of(target, shared);
        self.show(tab_of(Some(target)), shared);
        self.select(target, shared);
        if let Target::Plan(_) = target {
            let mut rows = shared.snapshot.inbox.iter();
            if let Some(row) = rows.find(|row| row.target.as_ref() == Some(target)) {
                self.inbox.select(row, &shared.snapshot);
            }
            self.plan.open();
        }
    }

    fn select(&mut self, target: &Target, shared: &mut Shared) {
        match target {
            Target::Review { id, dimension } => self.review.show(id, dimension.as_deref(), shared),
            Target::Report { file, search, .. } => {
                self.reports.select(file, search.clone(), shared)
            }
            Target::Question(id) => self.questions.select(id, shared),
            Target::Feedback { id, .. } => self.changes.select_feedback(id, shared),
            Target::Memory(_) => self.memory.on_tab_key(true, shared),
            Target::Plan(id) => self.plan.select(id, shared),
            Target::Proposal { id, .. } => self.memory.select_proposal(id),
        }
    }

    pub fn choose_project(&mut self, project: PathBuf, shared: &mut Shared) {
        shared.chosen_project = Some(project);
        // Only these tabs show one project.
        let tab = if matches!(self.shown, Action::ShowMemory | Action::ShowChanges) {
            self.shown
        } else {
            Action::ShowReports
        };
        self.show(tab, shared);
    }
}

fn choose_project_of(target: &Target, shared: &mut Shared) {
    if let Target::Report { project, .. }
    | Target::Proposal { project, .. }
    | Target::Feedback { project, .. }
    | Target::Memory(project) = target
    {
        shared.chosen_project = Some(project.clone());
    }
}

fn tab_of(target: Option<&Target>) -> Action {
    match target {
        Some(Target::Review { .. }) => Action::ShowReview,
        Some(Target::Report { .. }) => Action::ShowReports,
        Some(Target::Question(_)) => Action::ShowQuestions,
        Some(Target::Feedback { .. }) => Action::ShowChanges,
        Some(Target::Proposal { .. } | Target::Memory(_)) => Action::ShowMemory,
        Some(Target::Plan(_)) | None => Action::ShowInbox,
    }
}

fn pick_project(shared: &mut Shared) {
    if shared.project_or_say().is_none() {
        return;
    }
    let choices = shared.snapshot.projects.iter().map(|project| PickerItem {
        text: shared.cx.abbreviate(&project.dir).into(),
        aside: lines::join(
            [
                if shared.project() == Some(project) {
                    "chosen".into()
                } else {
                    String::new()
                },
                project.branch.clone().unwrap_or_default(),
            ],
            " · ",
        ),
        message: AppMessage::ChooseProject(project.dir.clone()).into(),
    });
    let picker = Picker::new("Projects", choices);
    shared.open(picker);
}

fn connect(shared: &mut Shared) {
    let Some(project) = shared.project_or_say() else {
        return;
    };
    let mut menu = Menu::new("Connect which agent?");
    for (key, host) in ('1'..='9').zip(HOSTS) {
        let dir = project.dir.clone();
        menu = menu.item(
            key,
            host.title(),
            Message::propose(move |_| {
                setup::plan(&dir, host, setup::Direction::Add, PreviewDetail::Summary)
            }),
        );
    }
    shared.open(menu);
}
