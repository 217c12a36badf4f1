//! How an answered task can be restarted: by waking its session, or by opening an agent on it.

use std::path::PathBuf;

use crate::agent::adapters::{self, HOSTS};
use crate::agent::host::Host;
use crate::agent::live::{self, OpenSession};
use crate::agent::tracking;
use crate::core::{Context, SessionId};
use crate::error::{Code, Error, Result};
use crate::process::{Foreground, child};
use crate::question::Question;

#[derive(Debug, PartialEq, Eq)]
pub enum Route {
    Wake(OpenSession),
    /// The session goes on, with its history.
    Reopen(SessionId, Foreground),
    Begin {
        agent: Foreground,
        /// The session that asked, which cannot be reopened here.
        lost: Option<SessionId>,
    },
}

impl Route {
    pub fn find(cx: &Context, question: &Question, prompt: &str) -> Result<Self> {
        let asker = asker(question);
        let mut host = named_host(question);
        if let Some(id) = &asker
            && let Some(own) = adapters::host(&id.agent)
        {
            host = Some(own);
            let mut open = own.open_sessions(cx, &|_| true).into_iter();
            if let Some(session) = open.find(|session| session.id == *id) {
                return Ok(Self::Wake(session));
            }
            if tracking::is_alive(cx, id) || own.is_still_held(cx, &id.id) {
                let message = format!(
                    "{} may still be open, and its window cannot be found",
                    tracking::describe(id)
                );
                let hint = format!(
                    "Nothing was started. If it has just closed, try again in a minute. If not, tell it: {prompt}"
                );
                return Err(Error::new(Code::NotNow, message, hint));
            }
            if live::is_session_id(&id.id)
                && let Some(transcript) = own.transcript_of(cx, &id.id)
                && transcript.cwd.is_dir()
            {
                let agent = Foreground {
                    program: program_of(cx, own)?,
                    arguments: own.arguments_to_open(Some(&id.id), prompt),
                    cwd: transcript.cwd,
                };
                return Ok(Self::Reopen(id.clone(), agent));
            }
        }
        if !question.project.is_dir() {
            let message = format!("{} has gone", cx.abbreviate(&question.project));
            let hint = format!("Start an agent in another checkout, and tell it: {prompt}");
            return Err(Error::new(Code::NotFound, message, hint));
        }
        let host = host.map_or_else(|| usual_host(cx), Ok)?;
        let agent = Foreground {
            program: program_of(cx, host)?,
            arguments: host.arguments_to_open(None, prompt),
            cwd: question.project.clone(),
        };
        Ok(Self::Begin { agent, lost: asker })
    }

    /// A session's state moves on by itself, and that is no change of plan.
    pub fn is_same_as(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Wake(ours), Self::Wake(theirs)) => ours.id == theirs.id,
            _ => self == other,
        }
    }
}

/// A task's `session:` field is free text, and often a command. Only an agent's name and an id are taken from it.
fn session_words(question: &Question) -> impl Iterator<Item = &str> {
    let field = question.context.iter().find(|(name, _)| name == "session");
    let is_between_words = |c: char| !c.is_ascii_alphanumeric() && c != '-';
    field
        .into_iter()
        .flat_map(move |(_, value)| value.split(is_between_words))
}

fn named_host(question: &Question) -> Option<&'static dyn Host> {
    session_words(question).find_map(|word| adapters::host(&word.to_ascii_lowercase()))
}

/// The session that asked, as recorded or as its task's entry has it.
pub fn asker(question: &Question) -> Option<SessionId> {
    question.session.clone().or_else(|| {
        let id = session_words(question).find(|word| live::is_session_id(word))?;
        Some(SessionId {
            agent: named_host(question).unwrap_or(HOSTS[0]).name().into(),
            id: id.to_ascii_lowercase(),
        })
    })
}

fn usual_host(cx: &Context) -> Result<&'static dyn Host> {
    let configured = cx.config.agent.kind.as_ref();
    let installed = || {
        HOSTS
            .into_iter()
            .find(|host| child::find_program(host.name()).is_some())
    };
    configured
        .and_then(|kind| adapters::host(kind.get_ref()))
        .or_else(installed)
        .ok_or_else(|| not_installed("neither claude nor codex is"))
}

fn program_of(cx: &Context, host: &dyn Host) -> Result<PathBuf> {
    // Only the demo has no environment, and it promises to spend nothing.
    if cx.environment.is_empty() {
        let hint = "In a project of your own, this opens the agent on the task.";
        return Err(Error::new(
            Code::NoAgent,
            "the demo starts no real agent",
            hint,
        ));
    }
    child::find_program(host.name())
        .ok_or_else(|| not_installed(&format!("{} is not", host.name())))
}

fn not_installed(which: &str) -> Error {
    let hint = "Start an agent yourself. `ca-tui question show` has the line to give it.";
    Error::new(Code::NoAgent, format!("{which} on the PATH"), hint)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const ID: &str = "00000001-0000-4000-8000-00000000abcd";

    fn named_by(field: &str) -> Option<String> {
        let question = Question {
            context: vec![("session".into(), field.into())],
            ..Question::default()
        };
        asker(&question).map(|SessionId { agent, id }| format!("{agent} {id}"))
    }

    #[test]
    fn only_a_name_and_an_id_are_taken_from_a_command() {
        let field = format!("`claude --resume {ID}`; touch x");
        assert_eq!(named_by(&field), Some(format!("claude {ID}")));
        assert_eq!(
            named_by(&format!("Codex ({ID})")),
            Some(format!("codex {ID}"))
        );
        for field in ["codex", "claude --resume latest", &format!("claude --{ID}")] {
            assert_eq!(named_by(field), None, "{field}");
        }
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn whatever_surrounds_an_id_stays_behind(before in ".{0,20}", after in ".{0,20}") {
            prop_assert_eq!(named_by(&format!("codex {before} {ID} {after}")), Some(format!("codex {ID}")));
        }
    }
}
