//! What `sessions` prints.

use jiff::Timestamp;
use serde::Serialize;

use super::LiveSession;
use crate::agent::live::{SessionState, Task};

#[derive(Serialize)]
pub struct SessionsJson<'a> {
    sessions: Vec<SessionJson<'a>>,
}

#[derive(Serialize)]
struct SessionJson<'a> {
    id: &'a str,
    agent: &'a str,
    name: Option<&'a str>,
    project: String,
    cwd: String,
    pid: u32,
    state: &'static str,
    waiting_for: Option<&'static str>,
    since: Option<Timestamp>,
    activity: Option<&'a str>,
    tokens: Option<u64>,
    tokens_is_lower_bound: bool,
    cost_usd: Option<f64>,
    last_message: Option<&'a str>,
    edited: Vec<String>,
    tasks: &'a [Task],
    transcript: String,
    /// Only the end of the transcript was read, so `edited` may lack earlier files.
    partial: bool,
}

impl<'a> SessionsJson<'a> {
    pub fn new(sessions: &'a [LiveSession]) -> Self {
        Self {
            sessions: sessions.iter().map(SessionJson::new).collect(),
        }
    }
}

impl<'a> SessionJson<'a> {
    fn new(session: &'a LiveSession) -> Self {
        let (open, usage) = (&session.open, session.progress.usage());
        let (state, waiting_for) = match session.state {
            SessionState::Busy => ("busy", None),
            SessionState::Idle => ("idle", None),
            SessionState::NeedsPermission => ("waiting", Some("permission")),
            SessionState::Asks => ("waiting", Some("answer")),
        };
        Self {
            id: &open.id.id,
            agent: &open.id.agent,
            name: open.name.as_deref(),
            project: session.project.to_string_lossy().into_owned(),
            cwd: open.cwd.to_string_lossy().into_owned(),
            pid: open.process.pid,
            state,
            waiting_for,
            since: session.since,
            activity: session.activity.as_deref(),
            tokens: usage.tokens,
            tokens_is_lower_bound: usage.is_lower_bound,
            cost_usd: usage.dollars,
            last_message: session.progress.last_message.as_deref(),
            edited: session.edited().collect(),
            tasks: &session.tasks,
            transcript: open.transcript.to_string_lossy().into_owned(),
            partial: session.progress.is_partial,
        }
    }
}
