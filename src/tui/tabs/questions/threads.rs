//! The comments on each question's issue, fetched one issue at a time while the question is on the screen.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use super::message::QuestionsMessage;
use crate::error::{Error, Result};
use crate::question::Question;
use crate::question::github::Address;
use crate::question::github::thread::Thread;
use crate::tui::message::AppMessage;
use crate::tui::message::Message;

use crate::tui::shared::Shared;

/// The quota is shared with the person's agents.
const REFETCH_AFTER: Duration = Duration::from_secs(60);

#[derive(Default)]
pub struct Fetch {
    pub thread: Option<Thread>,
    pub problem: Option<Error>,
    started: Option<Instant>,
}

#[derive(Default)]
pub struct Threads {
    /// By the issue's URL.
    fetches: HashMap<String, Fetch>,
    is_fetching: bool,
}

impl Threads {
    pub fn of(&self, question: &Question) -> Option<&Fetch> {
        self.fetches.get(&question.thread.as_ref()?.issue().url())
    }

    /// Asks for the cached copy, which is quick, and for a fresh one.
    pub fn fetch_if_due(&mut self, address: Address, shared: &mut Shared) {
        let url = address.issue().url();
        let fetch = self.fetches.entry(url.clone()).or_default();
        if self.is_fetching
            || fetch
                .started
                .is_some_and(|at| shared.now.instant - at <= REFETCH_AFTER)
        {
            return;
        }
        fetch.started = Some(shared.now.instant);
        self.is_fetching = true;

        let cached = address.clone();
        shared.work(move |cx| match Thread::cached(cx, &cached) {
            Some(thread) => Message::Questions(QuestionsMessage::CachedThread {
                url: cached.issue().url(),
                thread,
            }),
            None => AppMessage::Redraw.into(),
        });
        shared.work(move |cx| {
            let fetched = Thread::fetch(cx, &address).map(|(thread, _)| thread);
            Message::Questions(QuestionsMessage::Thread { url, fetched })
        });
    }

    pub fn take_cached(&mut self, url: String, thread: Thread) {
        self.fetches
            .entry(url)
            .or_default()
            .thread
            .get_or_insert(thread);
    }

    pub fn take_fresh(&mut self, url: String, thread: Result<Thread>) {
        self.is_fetching = false;
        let fetch = self.fetches.entry(url).or_default();
        fetch.problem = thread.map(|thread| fetch.thread = Some(thread)).err();
    }

    pub fn expire(&mut self) {
        for fetch in self.fetches.values_mut() {
            fetch.started = None;
        }
    }
}
