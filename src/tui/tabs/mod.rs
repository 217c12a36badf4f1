//! The tabs. Each keeps its own state, and reaches the rest of the cockpit through the desk.

mod inbox;
mod memory;
mod questions;
mod reports;
mod review;

use crossterm::event::KeyEvent;
use ratatui::layout::Rect;

pub use self::memory::View as MemoryView;
pub use self::reports::Facet;
use super::Mode;
use super::canvas::{Canvas, Hit};
use super::desk::Desk;
use super::dialog::{Choice, Menu, Picker};
use super::event::{Event, Target};
use super::keymap::Keymap;
use super::keys::{Action, Scope};
use super::widgets::lines;
use crate::agent::adapters::HOSTS;
use crate::workflow::world::World;
use crate::workflow::{setup, sweep};

/// The action that shows each tab, in order.
pub const TABS: [Action; 5] = [
    Action::ShowInbox,
    Action::ShowReview,
    Action::ShowReports,
    Action::ShowQuestions,
    Action::ShowMemory,
];

pub trait Tab {
    /// Catches up with a new picture of the world.
    fn sync(&mut self, desk: &mut Desk);

    /// Like `sync`, on being shown, when what no watch covers is worth reading again.
    fn enter(&mut self, desk: &mut Desk) {
        self.sync(desk);
    }

    /// The tab's own key was pressed: `is_again` if it was shown already, which asks for what matters most in it.
    fn summon(&mut self, is_again: bool, desk: &mut Desk);

    /// The scopes whose keys apply now, most particular first.
    fn scopes(&self, world: &World) -> Vec<Scope>;

    /// Which of the keys that work everywhere are worth a place in the footer.
    fn common_hints(&self) -> &'static [Action];

    /// Lets a text box have a key before the keymap does.
    fn takes_key(&mut self, _key: KeyEvent, _keymap: &Keymap, _desk: &mut Desk) -> bool {
        false
    }

    fn act(&mut self, action: Action, desk: &mut Desk);

    fn click(&mut self, hit: Hit, desk: &mut Desk);

    fn receive(&mut self, event: Event, desk: &mut Desk);

    fn draw(&mut self, canvas: &mut Canvas<'_>, area: Rect);
}

pub struct Tabs {
    pub shown: Action,
    /// The first picture of the world chooses the tab, unless the person already has.
    is_settled: bool,
    is_review_only: bool,
    /// The keys of the items that `w` has gone to since the person last chose a tab.
    visited: Vec<String>,
    inbox: inbox::InboxTab,
    review: review::ReviewTab,
    reports: reports::ReportsTab,
    questions: questions::QuestionsTab,
    memory: memory::MemoryTab,
}

impl Tabs {
    pub fn new(mode: &Mode) -> Self {
        let is_review_only = matches!(mode, Mode::Watch(_));
        Self {
            shown: if is_review_only {
                Action::ShowReview
            } else {
                Action::ShowInbox
            },
            is_settled: is_review_only,
            is_review_only,
            visited: Vec::new(),
            inbox: inbox::InboxTab::default(),
            review: review::ReviewTab::default(),
            reports: reports::ReportsTab::default(),
            questions: questions::QuestionsTab::default(),
            memory: memory::MemoryTab::default(),
        }
    }

    pub fn current(&mut self) -> &mut dyn Tab {
        match self.shown {
            Action::ShowReview => &mut self.review,
            Action::ShowReports => &mut self.reports,
            Action::ShowQuestions => &mut self.questions,
            Action::ShowMemory => &mut self.memory,
            _ => &mut self.inbox,
        }
    }

    pub fn scopes(&mut self, world: &World) -> Vec<Scope> {
        let mut scopes = self.current().scopes(world);
        if scopes != [Scope::Writing] {
            scopes.extend(
                (!self.is_review_only)
                    .then_some(Scope::Tabs)
                    .into_iter()
                    .chain([Scope::Everywhere]),
            );
        }
        scopes
    }

    /// The project of the review on the screen, which need not be the chosen one.
    pub fn reviewed_project(&self) -> Option<&str> {
        self.review
            .project()
            .filter(|_| self.shown == Action::ShowReview)
    }

    pub fn shows_seconds(&self) -> bool {
        self.shown == Action::ShowReview && self.review.is_live()
    }

    pub fn sync(&mut self, desk: &mut Desk) {
        if !self.is_settled {
            // The first glance may have missed what belongs at the top.
            self.inbox = inbox::InboxTab::default();
            if desk.world.reviews.iter().any(|review| review.is_live()) {
                self.shown = Action::ShowReview;
            }
        }
        self.is_settled |= desk.world.is_complete;
        self.current().sync(desk);
    }

    fn show(&mut self, tab: Action, desk: &mut Desk) {
        // Good news belongs to where it happened. A failure stays until it has been read.
        if tab != self.shown {
            desk.outcome.take_if(|(outcome, _)| outcome.is_ok());
        }
        self.shown = tab;
        self.current().enter(desk);
    }

    pub fn act(&mut self, action: Action, desk: &mut Desk) {
        self.is_settled = true;
        match action {
            tab if TABS.contains(&tab) => {
                let is_again = tab == self.shown;
                self.visited.clear();
                self.show(tab, desk);
                self.current().summon(is_again, desk);
            }
            Action::NextWaiting => self.go_to_next_waiting(desk),
            Action::PickProject => pick_project(desk),
            Action::StartReview => review::start::choose_spec(desk),
            Action::Sweep => desk.propose_in_project(sweep::plan_detached),
            Action::Connect => connect(desk),
            action => self.current().act(action, desk),
        }
    }

    /// The most urgent thing that this round has not been to.
    fn go_to_next_waiting(&mut self, desk: &mut Desk) {
        let world = desk.world.clone();
        if world.waiting().all(|item| self.visited.contains(&item.key)) {
            self.visited.clear();
        }
        let Some(item) = world
            .waiting()
            .find(|item| !self.visited.contains(&item.key))
        else {
            return desk.remark("Nothing is waiting for you.");
        };
        self.visited.push(item.key.clone());
        match &item.target {
            Some(target) => self.go(target, desk),
            None => {
                self.inbox.select(&item.key);
                self.show(Action::ShowInbox, desk);
            }
        }
    }

    pub fn go(&mut self, target: &Target, desk: &mut Desk) {
        if let Target::Report { project, .. } | Target::Proposal { project, .. } = target {
            desk.chosen_project = Some(project.clone());
        }
        desk.outcome.take_if(|(outcome, _)| outcome.is_ok());
        self.show(tab_of(Some(target)), desk);
        match target {
            Target::Review { id, dimension } => self.review.show(id, dimension.as_deref(), desk),
            Target::Report { file, search, .. } => self.reports.select(file, search.clone(), desk),
            Target::Question(id) => self.questions.select(id, desk),
            Target::Proposal { id, .. } => self.memory.select_proposal(id),
        }
    }

    /// A reply goes to the tab that asked, whichever is shown by now.
    pub fn receive(&mut self, event: Event, desk: &mut Desk) {
        match event {
            Event::Tail(..) | Event::Fetched(..) => self.review.receive(event, desk),
            Event::Opened(_) => self.reports.receive(event, desk),
            Event::Thread(..) | Event::CachedThread(..) | Event::Finished(_) => {
                self.questions.receive(event, desk);
            }
            Event::Memory(_) | Event::Recalled(..) => self.memory.receive(event, desk),
            Event::Project(project) => {
                desk.chosen_project = Some(project);
                // Only these two tabs show one project.
                self.show(
                    if self.shown == Action::ShowMemory {
                        self.shown
                    } else {
                        Action::ShowReports
                    },
                    desk,
                );
            }
            _ => self.current().receive(event, desk),
        }
    }
}

fn tab_of(target: Option<&Target>) -> Action {
    match target {
        Some(Target::Review { .. }) => Action::ShowReview,
        Some(Target::Report { .. }) => Action::ShowReports,
        Some(Target::Question(_)) => Action::ShowQuestions,
        Some(Target::Proposal { .. }) => Action::ShowMemory,
        None => Action::ShowInbox,
    }
}

fn pick_project(desk: &mut Desk) {
    if desk.project_or_say().is_none() {
        return;
    }
    let choices = desk.world.projects.iter().map(|project| Choice {
        text: desk.cx.abbreviate(&project.dir).into(),
        aside: lines::join(
            [
                if desk.project() == Some(project) {
                    "chosen".into()
                } else {
                    String::new()
                },
                project.branch.clone().unwrap_or_default(),
            ],
            " · ",
        ),
        event: Event::Project(project.dir.clone()),
    });
    let picker = Picker::new("Projects", choices);
    desk.open(picker);
}

fn connect(desk: &mut Desk) {
    let Some(project) = desk.project_or_say() else {
        return;
    };
    let mut menu = Menu::new("Connect which agent?");
    for (key, host) in ('1'..='9').zip(HOSTS) {
        let dir = project.dir.clone();
        menu = menu.item(
            key,
            host.title(),
            Event::Propose(Box::new(move |_| setup::plan(&dir, host, false))),
        );
    }
    desk.open(menu);
}
