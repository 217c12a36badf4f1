//! Where a session stands, as its transcript has told it so far.

use std::path::PathBuf;

use jiff::Timestamp;

use super::SessionState;
use super::event::{SessionEvent, Task, ToolCall, brief};
use crate::run::Usage;
use crate::text;

const LONGEST_MESSAGE: usize = 8_000;
/// More calls than this with no result means that results are not being recognised.
const MOST_OPEN_CALLS: usize = 64;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Progress {
    /// The start of the transcript was not read.
    pub is_partial: bool,
    pub has_delegated: bool,
    pub last_message: Option<String>,
    /// The latest first.
    pub edited: Vec<PathBuf>,
    pub tasks: Vec<Task>,
    pub last_activity: Option<Timestamp>,
    is_in_turn: bool,
    /// When `state` last changed.
    since: Option<Timestamp>,
    open_calls: Vec<ToolCall>,
    open_question: Option<String>,
    last_step: Option<String>,
    spending: Spending,
}

#[derive(Clone, Debug, Default, PartialEq)]
struct Spending {
    stated_tokens: Option<u64>,
    /// Of the replies before the latest.
    summed_tokens: u64,
    latest_reply: Option<(String, u64)>,
    dollars: Option<f64>,
    has_spent_since_dollars: bool,
}

impl Progress {
    pub fn take(&mut self, event: SessionEvent, at: Option<Timestamp>) {
        let before = self.state();
        self.apply(event);
        self.last_activity = at.or(self.last_activity);
        if self.state() != before || self.since.is_none() {
            self.since = at;
        }
    }

    fn apply(&mut self, event: SessionEvent) {
        match event {
            SessionEvent::TurnStarted => self.is_in_turn = true,
            SessionEvent::Prompted(words) => {
                self.open_question = None;
                self.step(&format!("you: {words}"));
            }
            SessionEvent::Said(words) => {
                self.step(&words);
                let message = text::shorten(&words, LONGEST_MESSAGE);
                self.last_message = Some(text::clean(&message).into_owned());
            }
            SessionEvent::Called(call) => {
                self.step(&call.words);
                if self.open_calls.len() == MOST_OPEN_CALLS {
                    self.open_calls.remove(0);
                }
                self.open_calls.push(ToolCall {
                    words: brief(&call.words),
                    ..call
                });
            }
            SessionEvent::Returned { call, has_failed } => {
                let ended = self
                    .open_calls
                    .extract_if(.., |open| open.id == call)
                    .next();
                if let Some(path) = ended.and_then(|call| call.edits).filter(|_| !has_failed) {
                    self.note_edit(path);
                }
            }
            SessionEvent::Trouble(words) => self.last_step = Some(brief(&words)),
            SessionEvent::Edited(path) => self.note_edit(path),
            SessionEvent::Planned(tasks) => self.tasks = tasks,
            SessionEvent::Asked(words) => self.open_question = Some(brief(&words)),
            SessionEvent::Delegated => self.has_delegated = true,
            SessionEvent::Compacted => {}
            SessionEvent::Interrupted => {
                self.last_step = Some("interrupted".into());
                self.end_turn();
            }
            SessionEvent::TurnEnded => self.end_turn(),
            SessionEvent::ReplyUsed { reply, tokens } => self.spending.add(reply, tokens),
            SessionEvent::TokensSoFar(tokens) => self.spending.stated_tokens = Some(tokens),
            SessionEvent::DollarsSoFar(dollars) => {
                self.spending.dollars = Some(dollars);
                self.spending.has_spent_since_dollars = false;
            }
        }
    }

    fn step(&mut self, words: &str) {
        self.is_in_turn = true;
        self.last_step = Some(brief(words));
    }

    fn end_turn(&mut self) {
        self.is_in_turn = false;
        self.open_calls.clear();
    }

    fn note_edit(&mut self, path: PathBuf) {
        self.edited.retain(|known| *known != path);
        self.edited.insert(0, path);
    }

    pub fn state(&self) -> SessionState {
        if self.question().is_some() {
            SessionState::Asks
        } else if self.is_in_turn {
            SessionState::Busy
        } else {
            SessionState::Idle
        }
    }

    pub fn since(&self) -> Option<Timestamp> {
        self.since
    }

    fn question(&self) -> Option<&str> {
        let call = self.open_calls.iter().find(|call| call.is_question);
        call.map(|call| &*call.words)
            .or(self.open_question.as_deref())
    }

    /// The question or the call that has yet to return.
    pub fn pending(&self) -> Option<&str> {
        self.question()
            .or_else(|| Some(&self.open_calls.first()?.words))
    }

    /// What is pending, or else the last thing that happened.
    pub fn activity(&self) -> Option<&str> {
        self.pending().or(self.last_step.as_deref())
    }

    pub fn usage(&self) -> Usage {
        let spending = &self.spending;
        let latest = spending.latest_reply.as_ref();
        let summed = latest.map(|(_, tokens)| spending.summed_tokens.saturating_add(*tokens));
        // A figure from before the session was resumed says nothing of what it has cost by now.
        let dollars = spending
            .dollars
            .filter(|_| !spending.has_spent_since_dollars);
        let misses_replies = self.has_delegated || (self.is_partial && summed.is_some());
        Usage {
            dollars,
            tokens: spending.stated_tokens.or(summed),
            is_lower_bound: misses_replies,
        }
    }
}

impl Spending {
    fn add(&mut self, reply: String, tokens: u64) {
        if let Some((earlier, used)) = &self.latest_reply
            && *earlier != reply
        {
            self.summed_tokens = self.summed_tokens.saturating_add(*used);
        }
        self.latest_reply = Some((reply, tokens));
        self.has_spent_since_dollars = true;
    }
}
