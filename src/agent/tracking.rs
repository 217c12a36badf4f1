//! Asking the hosts which session is calling, whether one is still there, and what it waits for.

use std::path::Path;

use jiff::SignedDuration;
use serde_json::{Map, Value};

use super::adapters::{self, HOSTS};
use super::hook_event::HookEvent;
use super::host::Host;
use super::live::OpenSession;
use super::session::{Session, path};
use super::waiting::{self, Waiting};
use crate::core::LockKey;
use crate::core::{Context, SessionId};
use crate::error::Result;
use crate::file::{self, Stamp, record};
use crate::process::{self, ProcessId};

/// A session whose process cannot be seen counts as gone after this long without a sign of life.
const FORGOTTEN: SignedDuration = SignedDuration::from_hours(8);
/// How often such a session's record is renewed.
const RENEWAL: SignedDuration = SignedDuration::from_mins(10);

/// The session that started this process. Where one agent runs inside another, it is the inner one's.
pub fn from_environment(cx: &Context) -> Option<SessionId> {
    let mut found: Vec<_> = HOSTS
        .iter()
        .filter_map(|host| Some((*host, host.session_in_environment(cx)?)))
        .collect();
    if found.len() > 1 {
        let ancestors: Vec<_> = process::ancestors().collect();
        found.sort_by_key(|(host, _)| {
            ancestors
                .iter()
                .take_while(|process| !host.is_its_process(process))
                .count()
        });
    }
    found.into_iter().next().map(|(host, id)| SessionId {
        agent: host.name().into(),
        id,
    })
}

/// The session that made an MCP call.
pub fn from_tool_call(cx: &Context, meta: &Map<String, Value>) -> Option<SessionId> {
    let stated = HOSTS.iter().find_map(|host| {
        Some(SessionId {
            agent: host.name().into(),
            id: host.session_in_tool_call(meta)?,
        })
    });
    stated.or_else(|| from_environment(cx))
}

/// The agent that runs this hook. The hook's command is the same for all, so the event has to tell.
pub fn host_of_hook(cx: &Context, event: &HookEvent) -> &'static dyn Host {
    let by_event = HOSTS.iter().copied().find(|host| host.has_sent(event));
    let by_record = || Session::load(cx, &event.session_id)?.host();
    by_event.or_else(by_record).unwrap_or(HOSTS[0])
}

/// A session that has not called us since it was begun or resumed is looked for in its agent's own files.
pub fn is_alive(cx: &Context, id: &SessionId) -> bool {
    let known = Session::load(cx, &id.id);
    if known.as_ref().is_some_and(|session| session.is_alive(cx)) {
        return true;
    }
    let has_left = |open: &OpenSession| {
        let mut processes = known.iter().flat_map(|session| &session.processes);
        processes.any(|process| process.is(open.process))
    };
    let open = adapters::host(&id.agent).map(|host| host.open_sessions(cx, &|_| true));
    open.iter()
        .flatten()
        .any(|open| open.id == *id && !has_left(open))
}

/// The live sessions that a hook or a call has shown to work in `checkout`.
pub fn sessions_in(cx: &Context, checkout: &Path) -> Vec<Session> {
    record::records_in(&cx.state_dir.join("agents"))
        .iter()
        .filter_map(|path| record::load::<Session>(path).ok()?)
        .filter(|session| session.projects.iter().any(|known| known == checkout))
        .filter(|session| session.is_alive(cx))
        .collect()
}

/// "Claude Code session 8fb35b30-…".
pub fn describe(id: &SessionId) -> String {
    format!(
        "{} session {}",
        adapters::host(&id.agent).map_or("an agent's", Host::title),
        id.id
    )
}

fn is_older_than(cx: &Context, path: &Path, age: SignedDuration) -> bool {
    Stamp::of(path).is_none_or(|stamp| cx.now().duration_since(stamp.modified()) > age)
}

impl Session {
    pub fn host(&self) -> Option<&'static dyn Host> {
        adapters::host(&self.id.agent)
    }

    pub fn is_alive(&self, cx: &Context) -> bool {
        if self.has_ended {
            false
        } else if self.processes.is_empty() {
            !is_older_than(cx, &path(cx, &self.id.id), FORGOTTEN)
        } else {
            self.processes.iter().any(|process| self.lives_in(*process))
        }
    }

    fn lives_in(&self, process: ProcessId) -> bool {
        process.is_alive() && !self.host().is_some_and(|host| host.has_left(self, process))
    }

    /// Records that the calling session is alive, along with whatever `note` adds. It writes only what is news.
    pub fn record(cx: &Context, note: impl Fn(&mut Self)) -> Result<()> {
        let Some(id) = &cx.session else { return Ok(()) };
        let Some(host) = adapters::host(&id.agent) else {
            return Ok(());
        };
        let path = path(cx, &id.id);
        if let Some(known) = Self::load(cx, &id.id) {
            let mut noted = known.clone();
            note(&mut noted);
            let is_fresh = !known.processes.is_empty() || !is_older_than(cx, &path, RENEWAL);
            if noted == known && is_fresh && known.is_alive(cx) {
                return Ok(());
            }
        }
        let _lock = cx.lock(LockKey::Sessions)?;
        let mut session = Self::load(cx, &id.id).unwrap_or_else(|| Self::new(cx, id, host));
        if session.processes.is_empty() || !session.is_alive(cx) {
            let found = host.session_processes(cx);
            match host.server_process().filter(|_| found.is_empty()) {
                // The server finishes the turn of a window that was closed, which brings nobody back.
                Some(_) if !session.processes.is_empty() => {}
                Some(server) => session.processes = vec![server],
                None => session.processes = found,
            }
        }
        session.has_ended = false;
        note(&mut session);
        forget_the_dead(cx);
        record::save(&path, &session)
    }

    /// Records that the calling session has ended, unless it is also open in another process.
    pub fn end(cx: &Context, host: &dyn Host) -> Result<()> {
        let Some(id) = &cx.session else { return Ok(()) };
        let _lock = cx.lock(LockKey::Sessions)?;
        let Some(mut session) = Self::load(cx, &id.id) else {
            return Ok(());
        };
        let ending = host.session_processes(cx);
        session.has_ended = ending.is_empty()
            || session
                .processes
                .iter()
                .all(|known| !known.is_alive() || ending.iter().any(|process| process.is(*known)));
        record::save(&path(cx, &id.id), &session)
    }

    fn new(cx: &Context, id: &SessionId, host: &dyn Host) -> Self {
        Self {
            id: id.clone(),
            home: host.home(cx),
            processes: Vec::new(),
            transcript: None,
            projects: Vec::new(),
            has_ended: false,
        }
    }
}

/// A session with no record counts as gone, so the record of one that has long been gone says nothing.
fn forget_the_dead(cx: &Context) {
    for path in record::records_in(&cx.state_dir.join("agents")) {
        if is_older_than(cx, &path, FORGOTTEN)
            && let Ok(Some(session)) = record::load::<Session>(&path)
            && !session.is_alive(cx)
        {
            let _ = file::remove(&path);
        }
    }
}

/// The sessions that wait for the person now.
pub fn waiting_sessions(cx: &Context) -> Vec<Waiting> {
    waiting::stored(cx)
        .map(|(_, waiting)| waiting)
        .filter(|waiting| still_waits(cx, waiting))
        .collect()
}

/// Whether the session waits for this very thing, and has not gone on to another.
pub fn is_still_waiting(cx: &Context, waiting: &Waiting) -> bool {
    waiting.is_stored(cx) && still_waits(cx, waiting)
}

/// Also removes the records of waits that are over.
pub fn record_wait(cx: &Context, new: &Waiting) -> Result<()> {
    for (path, old) in waiting::stored(cx) {
        if !still_waits(cx, &old) {
            file::remove(&path)?;
        }
    }
    new.save(cx)
}

fn still_waits(cx: &Context, waiting: &Waiting) -> bool {
    let session = Session::load(cx, &waiting.id);
    let is_alive = match &session {
        Some(session) => session.is_alive(cx),
        None => cx.now().duration_since(waiting.since) < FORGOTTEN,
    };
    let host = session.as_ref().and_then(Session::host).unwrap_or(HOSTS[0]);
    is_alive && !host.is_settled(waiting, session.as_ref())
}
