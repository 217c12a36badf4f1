//! The Questions tab: read a question cold, answer it, and see how far the answer has got.

mod answer;
mod detail;

use std::collections::HashMap;
use std::time::{Duration, Instant};

use crossterm::event::KeyEvent;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use self::answer::Answering;
use super::Tab;
use crate::question::thread::Thread;
use crate::question::{self, Answer, Blocker, Question, Reply, State};
use crate::system::{Error, words};
use crate::tui::canvas::{Canvas, Hit};
use crate::tui::desk::Desk;
use crate::tui::dialog::{Compose, Prompt};
use crate::tui::event::{Effect, Event, Target};
use crate::tui::keymap::Keymap;
use crate::tui::keys::{Action, Scope};
use crate::tui::theme;
use crate::tui::widgets::list::{Place, Row, Selection};
use crate::tui::widgets::pager::Pager;
use crate::tui::widgets::split::{self, DETAIL, LIST};
use crate::workflow::world::World;

/// The quota is shared with the person's agents.
const REFETCH_AFTER: Duration = Duration::from_secs(60);
const SETTLED_SHOWN: usize = 30;

enum Listed {
    Question(Box<Question>),
    Blocker(Blocker),
}

impl Listed {
    fn key(&self) -> String {
        match self {
            Self::Question(question) => question.id.clone(),
            Self::Blocker(blocker) => {
                format!("{} {} {:?}", blocker.project.display(), blocker.task, blocker.id)
            }
        }
    }

    fn group(&self) -> &'static str {
        match self {
            Self::Question(question) if question.needs_person() => "Waiting",
            Self::Question(question) if question.state == State::Deferred => "Deferred",
            Self::Question(question) if question.state <= State::Answered => "Answered",
            Self::Question(_) => "Over",
            Self::Blocker(_) => "Blocked, nothing asked",
        }
    }
}

#[derive(Default)]
struct Fetch {
    thread: Option<Thread>,
    problem: Option<Error>,
    started: Option<Instant>,
}

#[derive(Default)]
pub struct QuestionsTab {
    listed: Vec<Listed>,
    keys: Vec<String>,
    selection: Selection<String>,
    focus: usize,
    pager: Pager,
    /// By the issue's URL.
    threads: HashMap<String, Fetch>,
    is_fetching: bool,
    answering: Option<Answering>,
}

impl QuestionsTab {
    pub fn select(&mut self, id: &str) {
        self.selection.want(id.into());
        (self.pager, self.answering) = (Pager::default(), None);
    }

    /// While an answer is being written, it is the question as it was when that began.
    fn question(&self) -> Option<&Question> {
        match (&self.answering, self.listed.get(self.selection.index()?)?) {
            (Some(answering), _) => Some(&answering.question),
            (None, Listed::Question(question)) => Some(question),
            (None, Listed::Blocker(_)) => None,
        }
    }

    fn fetch_of(&self, question: &Question) -> Option<&Fetch> {
        self.threads.get(&question.thread.as_ref()?.issue().url())
    }

    fn own_reply(&self) -> Option<String> {
        let question = self
            .question()
            .filter(|question| question.state == State::Waiting && question.source != "local")?;
        let address = question.thread.as_ref()?;
        let reply = self.fetch_of(question)?.thread.as_ref()?.own_reply(address, question.asked_at)?;
        Some(question::github::Address { comment: Some(reply.id), ..address.clone() }.url())
    }

    fn refresh_detail(&mut self, desk: &mut Desk) {
        let address =
            self.question().and_then(|question| question.thread.clone()).filter(|_| !self.is_fetching);
        if let Some(address) = address {
            let fetch = self.threads.entry(address.issue().url()).or_default();
            if fetch.started.is_none_or(|at| desk.now.instant - at > REFETCH_AFTER) {
                (fetch.started, self.is_fetching) = (Some(desk.now.instant), true);
                let (again, url) = (address.clone(), address.issue().url());
                desk.work(move |cx| {
                    Thread::cached(cx, &again)
                        .map_or(Event::Redraw, |thread| Event::Thread(again.issue().url(), Ok(thread), false))
                });
                desk.work(move |cx| {
                    Event::Thread(url, Thread::fetch(cx, &address).map(|(thread, _)| thread), true)
                });
            }
        }
        let parts = match (self.question(), self.selection.index().and_then(|index| self.listed.get(index))) {
            (Some(question), _) => detail::of_question(question, self.fetch_of(question), desk),
            (None, Some(Listed::Blocker(blocker))) => detail::of_blocker(blocker),
            _ => Default::default(),
        };
        self.pager.update(parts);
    }

    fn reply(&mut self, action: Action, desk: &mut Desk) -> Option<()> {
        let question = self.question()?.clone();
        let reply = match action {
            Action::Open if question.is_unfinished => Reply::Answer(Answer::default()),
            Action::Open if question.require_open().is_ok() => {
                self.answering = Some(Answering::begin(question, desk));
                return Some(());
            }
            Action::UseReply => Reply::Answer(Answer { reuse: Some(self.own_reply()?), ..Answer::default() }),
            Action::Defer => Reply::Defer { until: None },
            Action::Reopen => Reply::Reopen,
            Action::Drop if question.source == "inbox" => {
                let (title, about, key) = (
                    format!("Why drop {}?", question.reference),
                    question.title.clone(),
                    format!("drop {}", question.id),
                );
                desk.open(Compose::new(title, about, key, move |cx, why| {
                    question::plan(cx, &question, Reply::Drop { why: Some(why) })
                }));
                return Some(());
            }
            Action::Drop | Action::HandBack => Reply::Drop { why: None },
            _ => return None,
        };
        let planner = move |cx: &_| question::plan(cx, &question, reply);
        // Handing back stops, spends and sends nothing, and an agent is waiting on it.
        if action == Action::HandBack {
            desk.perform(Box::new(planner))
        } else {
            desk.propose(planner)
        }
        Some(())
    }

    fn row(&self, listed: &Listed, canvas: &Canvas<'_>) -> Row<'static> {
        let question = match listed {
            Listed::Question(question) => question,
            Listed::Blocker(blocker) => return Row::Item(blocker.task.clone().into(), Line::default()),
        };
        let aside = match question.state {
            State::Waiting if !question.is_certain => "possibly".into(),
            State::Waiting => question.asked_at.map(|at| words::age(at, canvas.now)).unwrap_or_default(),
            state => state.word().into(),
        };
        let words = vec![
            Span::styled(question.reference.clone(), theme::STRONG),
            Span::raw(format!(" {}", question.title)),
        ];
        Row::Item(
            words.into(),
            Line::styled(aside, if question.needs_person() { theme::ATTENTION } else { theme::QUIET }),
        )
    }
}

impl Tab for QuestionsTab {
    fn sync(&mut self, desk: &mut Desk) {
        let listings = || desk.world.projects.iter().map(|project| &project.questions);
        let mut questions: Vec<_> = listings().flat_map(|listing| &listing.questions).collect();
        questions.sort_by_key(|question| {
            (!question.needs_person(), question.state, question.asked_at, &question.reference)
        });
        let (open, over): (Vec<_>, Vec<_>) =
            questions.into_iter().partition(|question| question.state <= State::Deferred);
        let listed = |question: &Question| Listed::Question(Box::new(question.clone()));
        let blockers = listings().flat_map(|listing| &listing.blocked).cloned().map(Listed::Blocker);
        self.listed = open
            .into_iter()
            .map(listed)
            .chain(blockers)
            .chain(over.into_iter().rev().take(SETTLED_SHOWN).map(listed))
            .collect();
        self.keys = self.listed.iter().map(Listed::key).collect();
        self.selection.sync(&self.keys);
        self.refresh_detail(desk);
    }

    fn scopes(&self, _: &World) -> Vec<Scope> {
        let is = |fact: fn(&Question) -> bool| self.question().is_some_and(fact);
        let scopes = [
            (Scope::Held, is(|question| question.is_held)),
            (Scope::Replied, self.own_reply().is_some()),
            (
                Scope::Question,
                is(|question| matches!(question.source, "inbox" | "local") && !question.is_held),
            ),
            (Scope::Confirm, is(|question| question.source == "confirm")),
        ];
        if self.answering.is_some() {
            vec![Scope::Writing]
        } else {
            scopes.into_iter().filter_map(|(scope, applies)| applies.then_some(scope)).collect()
        }
    }

    fn common_hints(&self) -> &'static [Action] {
        if self.answering.is_some() || self.keys.is_empty() {
            &[]
        } else {
            &[Action::Open, Action::Right, Action::Copy]
        }
    }

    fn takes_key(&mut self, key: KeyEvent, keymap: &Keymap, desk: &mut Desk) -> bool {
        let Some(answering) = &mut self.answering else { return false };
        let paging = [Action::PageUp, Action::PageDown]
            .into_iter()
            .find(|&action| key.modifiers.is_empty() && keymap.binds(action, key));
        if !paging.is_some_and(|action| self.pager.act(action)) && !answering.key(key, keymap, desk) {
            self.answering = None;
            self.refresh_detail(desk);
        }
        true
    }

    fn act(&mut self, action: Action, desk: &mut Desk) {
        let question = self.question().cloned().unwrap_or_default();
        match action {
            _ if self.reply(action, desk).is_some() => {}
            Action::Left | Action::Right => self.focus = if self.focus == LIST { DETAIL } else { LIST },
            Action::Back => self.focus = LIST,
            Action::Search => desk.open(Prompt::search()),
            Action::Copy => desk
                .copy(question.relaunch.unwrap_or_else(|| format!("{}\n{}", question.title, question.text))),
            Action::Edit => desk
                .effects
                .extend(question.place.map(|(path, line)| Effect::OpenEditor { path, line: Some(line) })),
            Action::LinkedReport => match detail::mentioning(&question, &desk.world).first() {
                Some(file) => desk.send(Event::Go(Target::Report {
                    project: question.project,
                    file: file.clone(),
                    search: Some(question.reference),
                })),
                None => desk.remark("No report mentions it."),
            },
            Action::Up | Action::Down | Action::Top | Action::Bottom if self.focus == LIST => {
                self.selection.act(action, &self.keys);
                self.pager = Pager::default();
                self.refresh_detail(desk);
            }
            _ => drop(self.pager.act(action)),
        }
    }

    fn click(&mut self, hit: Hit, desk: &mut Desk) {
        match hit {
            _ if self.answering.is_some() => {}
            Hit::Row { row, .. } => {
                self.selection.choose(row, &self.keys);
                (self.pager, self.focus) = (Pager::default(), LIST);
                self.refresh_detail(desk);
            }
            Hit::Pane(pane) => self.focus = pane,
            Hit::Action(_) => {}
        }
    }

    fn receive(&mut self, event: Event, desk: &mut Desk) {
        match (event, &mut self.answering) {
            (Event::Thread(url, thread, is_fresh), _) => {
                let fetch = self.threads.entry(url).or_default();
                self.is_fetching &= !is_fresh;
                match thread {
                    Ok(thread) if is_fresh || fetch.thread.is_none() => {
                        (fetch.thread, fetch.problem) =
                            (Some(thread), fetch.problem.take().filter(|_| !is_fresh))
                    }
                    Ok(_) => {}
                    Err(problem) => fetch.problem = Some(problem),
                }
            }
            (Event::Finished(outcome), Some(answering)) => {
                let sent = answering.question.id.clone();
                // Sent or not, the thread may have changed.
                self.threads.values_mut().for_each(|fetch| fetch.started = None);
                if outcome.is_ok_and(|receipt| receipt.facts.get("id").is_some_and(|id| *id == sent)) {
                    let is_next = |listed: &Listed| matches!(listed, Listed::Question(question) if question.needs_person() && question.id != sent);
                    self.listed
                        .iter()
                        .position(is_next)
                        .into_iter()
                        .for_each(|next| self.selection.choose(next, &self.keys));
                    (self.pager, self.answering) = (Pager::default(), None);
                }
            }
            (Event::Search(text), _) => self.pager.search_or_say(&text, desk),
            (event @ (Event::Paste(_) | Event::Text(_)), Some(answering)) => answering.insert(event, desk),
            _ => return,
        }
        self.refresh_detail(desk);
    }

    fn draw(&mut self, canvas: &mut Canvas<'_>, area: Rect) {
        if self.listed.is_empty() && self.answering.is_none() {
            let places =
                words::list(canvas.world.projects.iter().map(|project| canvas.cx.abbreviate(&project.dir)));
            let looked = format!(
                "Watching for agents that ask, and active.md, questions.md and open-questions.md in {places}."
            );
            return canvas.empty(
                area,
                "No questions",
                &[if places.is_empty() { "No project is open.".into() } else { looked }],
                &[Action::Connect],
            );
        }
        let mut rows = Vec::new();
        for group in self.listed.chunk_by(|a, b| a.group() == b.group()) {
            rows.push(Row::Heading(Line::styled(group[0].group(), theme::QUIET)));
            rows.extend(group.iter().map(|listed| self.row(listed, canvas)));
        }
        let [list, mut detail] = split::split(area, rows.len());
        if self.answering.is_some() && list.width == area.width {
            detail = area;
        } else {
            let is_focused = self.focus == LIST && self.answering.is_none();
            let inside = split::pane(canvas, list, LIST, is_focused, "Questions");
            self.selection.draw_rows(canvas, Place { area: inside, pane: LIST, is_focused }, rows);
        }
        let title = self.question().map_or("blocked".into(), |question| detail::title(question, canvas));
        let above = self.answering.as_ref().map_or(detail, |answering| answering.draw(canvas, detail));
        split::text_pane(canvas, above, self.focus == DETAIL, title, &mut self.pager);
    }
}
