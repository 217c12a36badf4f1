//! Who an answer is for, and letting them know that it is there.

use std::path::Path;

use super::LocalQuestion;
use crate::agent::host::Waking;
use crate::agent::session::{self, Session};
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

impl LocalQuestion {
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
            Some(asker) if session::is_alive(cx, asker) => Asker::SomeoneElse,
            None if self.project == checkout => Asker::Caller,
            None if self.project.is_dir() => Asker::SomeoneElse,
            _ => Asker::Gone,
        }
    }

    pub fn asker_name(&self) -> String {
        match &self.session {
            Some(asker) => session::describe(asker),
            None => format!("the checkout {}", self.project.display()),
        }
    }

    pub fn require_available(&self, cx: &Context, checkout: &Path) -> Result<()> {
        if self.asker(cx, checkout) != Asker::SomeoneElse {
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
            Waking::Failed(why) => Some(format!(
                "{name} could not be woken, and gets the answer with its next prompt: {why}"
            )),
        }
    }
}
