//! The sessions that are open in the projects, and what each is doing.

mod json;
mod reader;
pub mod rows;

use std::path::PathBuf;
use std::sync::Arc;

use jiff::Timestamp;

pub use self::json::SessionsJson;
pub use self::reader::SessionReader;
use crate::agent::live::{OpenSession, Progress, SessionState, Task};
use crate::agent::waiting::{Wait, Waiting};
use crate::run::{LogSource, RunState, RunStatus};

#[derive(Clone, Debug, PartialEq)]
pub struct LiveSession {
    pub open: OpenSession,
    /// The open project that it belongs to.
    pub project: PathBuf,
    /// The same folder in the checkout that it works in.
    pub checkout: PathBuf,
    pub state: SessionState,
    pub since: Option<Timestamp>,
    /// What it is doing, waits for, or last said.
    pub activity: Option<String>,
    pub tasks: Vec<Task>,
    pub progress: Arc<Progress>,
    pub log: LogSource,
}

impl LiveSession {
    pub fn state_word(&self) -> &'static str {
        match self.state {
            SessionState::Busy => "busy",
            SessionState::Idle => "idle",
            SessionState::NeedsPermission => "waiting for permission",
            SessionState::Asks => "waiting for an answer",
        }
    }

    pub fn status(&self) -> RunStatus {
        let agent = &self.open.id.agent;
        RunStatus {
            name: match &self.open.name {
                Some(name) => format!("{agent} · {}", crate::text::shorten(name, 30)),
                None => agent.clone(),
            },
            state: match self.state {
                SessionState::Busy => RunState::Running,
                SessionState::Idle => RunState::Queued,
                SessionState::NeedsPermission | SessionState::Asks => RunState::Stuck,
            },
            outcome: self.state_word().into(),
            usage: Some(self.progress.usage()),
            last_activity: self.progress.last_activity,
        }
    }

    /// The latest first, and from the session's folder where they are inside it.
    pub fn edited(&self) -> impl Iterator<Item = String> {
        self.progress.edited.iter().map(|path| {
            let path = path.strip_prefix(&self.open.cwd).unwrap_or(path);
            crate::text::one_line(&path.to_string_lossy())
        })
    }
}

/// A hook knows more of a wait than the agent's files say. Returns the waits of sessions that are not among these.
pub fn take_in_waits(sessions: &mut [LiveSession], mut waits: Vec<Waiting>) -> Vec<Waiting> {
    for session in sessions {
        let own = waits.extract_if(.., |waiting| waiting.id == session.open.id.id);
        let pressing = own
            .filter(|waiting| waiting.wait != Wait::Idle)
            .min_by_key(|waiting| waiting.wait == Wait::OpenQuestion);
        if let Some(waiting) = pressing {
            session.state = if waiting.wait == Wait::Permission {
                SessionState::NeedsPermission
            } else {
                SessionState::Asks
            };
            session.since = Some(waiting.since);
            session.activity = Some(waiting.detail);
        }
    }
    waits
}
