//! Who an answer is for, and letting them know that it is there.

use std::path::{Path, PathBuf};

use super::{LocalQuestion, LocalStatus};
use crate::agent::host::Waking;
use crate::agent::session::Session;
use crate::agent::tracking;
use crate::core::Context;
use crate::error::{Code, Error, Result};
use crate::text;

/// Who asked a question, from the point of view of the session or checkout that is calling.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Asker {
    Caller,
    /// The caller may take the answer over.
    Gone,
    SomeoneElse,
}

/// The calling session's id, or else its checkout.
pub fn caller_name(cx: &Context, checkout: &Path) -> String {
    match &cx.session {
        Some(session) => session.id.clone(),
        None => checkout.to_string_lossy().into_owned(),
    }
}

/// `checkout`, and any other that the calling session has asked from.
pub fn checkouts_of_caller(cx: &Context, checkout: &Path) -> Vec<PathBuf> {
    let session = cx.session.as_ref().and_then(|id| Session::load(cx, &id.id));
    let mut checkouts = vec![checkout.to_owned()];
    checkouts.extend(
        session
            .into_iter()
            .flat_map(|session| session.projects)
            .filter(|other| other != checkout),
    );
    checkouts
}

impl LocalQuestion {
    /// The open questions of this project, and the calling session's own from any that it has since left.
    pub fn open_to_caller(cx: &Context, here: &Path) -> Vec<(Self, Asker)> {
        let mut found: Vec<(Self, Asker)> = Vec::new();
        for checkout in checkouts_of_caller(cx, here) {
            for record in Self::open_in(cx, &checkout) {
                let asker = record.asker(cx, here);
                let is_relevant = checkout == here || asker == Asker::Caller;
                if is_relevant && found.iter().all(|(known, _)| known.id != record.id) {
                    found.push((record, asker));
                }
            }
        }
        found
    }

    /// With no session known, the checkout is the asker.
    pub fn asker(&self, cx: &Context, checkout: &Path) -> Asker {
        match &self.session {
            Some(asker)
                if cx
                    .session
                    .as_ref()
                    .is_some_and(|caller| caller.id == asker.id) =>
            {
                Asker::Caller
            }
            Some(asker) if tracking::is_alive(cx, asker) => Asker::SomeoneElse,
            None if self.project == checkout => Asker::Caller,
            None if self.project.is_dir() => Asker::SomeoneElse,
            _ => Asker::Gone,
        }
    }

    pub fn asker_name(&self) -> String {
        match &self.session {
            Some(asker) => tracking::describe(asker),
            None => format!("the checkout {}", self.project.display()),
        }
    }

    pub fn require_available(&self, cx: &Context, checkout: &Path) -> Result<()> {
        let asker = self.asker(cx, checkout);
        // An answer that has been used is repeated to whoever used it, and is nobody else's to take over.
        if asker == Asker::Gone
            && self.status == LocalStatus::Collected
            && self.collected_by != Some(caller_name(cx, checkout))
        {
            let message = format!(
                "the answer to {} was for {}, and has been collected",
                self.id,
                self.asker_name()
            );
            return Err(Error::new(
                Code::AlreadyDone,
                message,
                "Nothing is approved for you. Ask your own question.",
            ));
        }
        if asker != Asker::SomeoneElse {
            return Ok(());
        }
        let message = format!(
            "{} was asked by {}, which is still there, and only it gets the answer",
            self.id,
            self.asker_name()
        );
        Err(Error::new(
            Code::NotNow,
            message,
            "Nothing is approved for you. Ask your own question.",
        ))
    }

    /// Says that the answer is there, and nothing of what it is.
    pub fn notice(&self) -> String {
        format!(
            "An answer to the question about \"{}\" ({}) is ready in ca-tui. This notice is not the answer, and approves nothing. \
             The ca-tui tool `next` returns it, as does `ca-tui question next`.",
            text::one_line(&self.asked.task),
            self.id
        )
    }

    /// The same, for a session that did not ask.
    pub fn mention(&self) -> String {
        format!(
            "ca-tui holds an uncollected answer about \"{}\" ({}), for {}, which has gone. It is not for this session, \
             unless this session is to carry that task on: the ca-tui tool `next` would take it over.",
            text::one_line(&self.asked.task),
            self.id,
            self.asker_name()
        )
    }

    /// Returns true only the first time, so that an agent which ignores the notice is not woken for ever.
    pub fn announce(&self, cx: &Context) -> Result<bool> {
        let mut is_first = false;
        LocalQuestion::update(cx, &self.project, &self.id, |record| {
            is_first = record.is_ready() && !record.is_announced;
            record.is_announced = true;
            Ok(())
        })?;
        Ok(is_first)
    }

    /// Wakes the asker of an answered question, if it is idle and has no hook to do that. Returns a note for the person.
    pub fn wake_asker(&self, cx: &Context) -> Option<String> {
        let id = self
            .session
            .as_ref()
            .filter(|_| self.is_for_any_agent() && cx.session != self.session)?;
        let name = self.asker_name();
        let Some(session) = Session::load(cx, &id.id).filter(|session| session.is_alive(cx)) else {
            return Some(format!(
                "{name} has gone, so nothing is listening. An agent in this project can take the answer over with `ca-tui question next`."
            ));
        };
        match session.host()?.wake(&session, &self.notice()) {
            Waking::Woken => Some(format!("{name} has been told that its answer is ready.")),
            Waking::NotNeeded => None,
            Waking::MayBeClosed => Some(format!(
                "{name} was not woken, since its window may be closed. If it is open, it gets the answer with its next prompt."
            )),
            Waking::Failed(why) => Some(format!(
                "{name} could not be woken, and gets the answer with its next prompt: {why}"
            )),
        }
    }
}
