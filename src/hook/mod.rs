//! `ca-tui hook`, which Claude Code and Codex run at points in a session.
//!
//! Whatever goes wrong here, the agent must carry on as if there were no hook: errors are swallowed, and the exit
//! code is 0. Only `--rewake` exits 2, which wakes the agent.

mod answers;
mod compaction;
mod feedback;
mod hold;
mod lifetime;
mod plan;

use std::io::{self, Read, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use serde_json::Value;

use crate::agent::hook_event::{HookEvent, HookPoint, NotificationKind};
use crate::agent::host::{Asking, Host, OwnQuestions};
use crate::agent::session::Session;
use crate::agent::tracking;
use crate::agent::waiting::{Wait, Waiting};
use crate::core::{Context, SessionId, projects};
use crate::error::Result;
use crate::file;
use crate::text;

const MAX_MESSAGE_BYTES: u64 = 4 << 20;
const WAKE_THE_AGENT: u8 = 2;

pub fn run(context: impl FnOnce() -> Result<Context>, rewakes: bool, stays: bool) -> ExitCode {
    std::panic::set_hook(Box::new(|_| std::process::exit(0)));
    let mut message = Vec::new();
    let _ = io::stdin()
        .take(MAX_MESSAGE_BYTES)
        .read_to_end(&mut message);
    let Some(event) = HookEvent::parse(&message) else {
        return ExitCode::SUCCESS;
    };
    let Ok(hook) = context().and_then(|cx| Hook::new(cx, event)) else {
        return ExitCode::SUCCESS;
    };
    if !rewakes {
        let _ = hook.respond();
        return ExitCode::SUCCESS;
    }
    match answers::await_notice(&hook, stays) {
        Ok(Some(notice)) if writeln!(io::stderr(), "{notice}").is_ok() => WAKE_THE_AGENT.into(),
        _ => ExitCode::SUCCESS,
    }
}

struct Hook {
    cx: Context,
    event: HookEvent,
    host: &'static dyn Host,
    /// The checkout that the session is in.
    project: PathBuf,
}

impl Hook {
    fn new(mut cx: Context, event: HookEvent) -> Result<Self> {
        let host = tracking::host_of_hook(&cx, &event);
        if !event.session_id.is_empty() {
            cx.session = Some(SessionId {
                agent: host.name().into(),
                id: event.session_id.clone(),
            });
        }
        let project = match &event.cwd {
            Some(cwd) if cwd.is_absolute() && !cx.projects_were_given => {
                projects::enclosing(cwd).unwrap_or_else(|| file::resolve(cwd))
            }
            _ => cx.project_or_here()?,
        };
        Ok(Self {
            cx,
            event,
            host,
            project,
        })
    }

    fn respond(&self) -> Result<()> {
        let (cx, id) = (&self.cx, &self.event.session_id);
        match self.event.point {
            HookPoint::SessionStart | HookPoint::UserPromptSubmit | HookPoint::Stop => {
                // An answer is still worth handing over if these cannot be written.
                let _ = Waiting::clear(cx, id, Wait::Permission);
                if self.event.point == HookPoint::SessionStart || Session::load(cx, id).is_some() {
                    let _ = self.record_session();
                }
                // The hooks of an earlier `setup` do not run before a compaction.
                if self.event.follows_compaction() {
                    let _ = compaction::archive(self);
                }
                answers::tell(self)
            }
            HookPoint::SessionEnd => {
                Waiting::clear(cx, id, Wait::Permission)?;
                Waiting::clear(cx, id, Wait::OpenQuestion)?;
                Session::end(cx, self.host)
            }
            HookPoint::PreToolUse | HookPoint::PermissionRequest => {
                match self.host.own_questions(&self.event) {
                    Some(questions) => self.asks(&questions),
                    None if self.event.point == HookPoint::PermissionRequest => {
                        self.asks_permission()
                    }
                    None => Ok(()),
                }
            }
            HookPoint::Notification => self.notified(),
            HookPoint::PreCompact => compaction::archive(self),
            HookPoint::Other => Ok(()),
        }
    }

    fn record_session(&self) -> Result<()> {
        Session::record(&self.cx, |session| {
            session.works_in(&self.project);
            session.transcript = self
                .event
                .transcript_path
                .clone()
                .or(session.transcript.take());
            // A prompt shows that its window is none of those which have closed.
            if self.event.point == HookPoint::UserPromptSubmit {
                session.processes.retain(|process| process.is_alive());
            }
        })
    }

    fn asks(&self, own: &OwnQuestions) -> Result<()> {
        let wait = match own.manner {
            Asking::ThroughHook => {
                Waiting::clear(&self.cx, &self.event.session_id, Wait::Question)?;
                return hold::questions(self, &own.questions);
            }
            Asking::InWindow => Wait::Question,
            Asking::InWindowWhileWorking => Wait::OpenQuestion,
        };
        let texts: Vec<_> = own
            .questions
            .iter()
            .map(|question| question.text.as_str())
            .collect();
        self.waits(
            wait,
            Some(text::one_line(&text::shorten(&texts.join(" "), 400))),
        )
    }

    fn asks_permission(&self) -> Result<()> {
        let waiting = Waiting::new(&self.cx, &self.project, &self.event, Wait::Permission);
        self.record_session()?;
        tracking::record_wait(&self.cx, &waiting)?;
        match self.host.proposed_plan(&self.event) {
            Some(proposed) => plan::offer(self, proposed, &waiting),
            None => Ok(()),
        }
    }

    fn notified(&self) -> Result<()> {
        let is_known = || {
            tracking::waiting_sessions(&self.cx)
                .iter()
                .any(|waiting| waiting.id == self.event.session_id && waiting.wait != Wait::Idle)
        };
        match self.event.notification_type {
            NotificationKind::IdlePrompt => self.waits(Wait::Idle, None),
            NotificationKind::Other => Ok(()),
            // This follows the request by some seconds, and says less than it did.
            NotificationKind::PermissionPrompt if is_known() => Ok(()),
            _ => self.waits(Wait::Permission, None),
        }
    }

    fn waits(&self, wait: Wait, detail: Option<String>) -> Result<()> {
        let mut waiting = Waiting::new(&self.cx, &self.project, &self.event, wait);
        waiting.detail = detail.unwrap_or(waiting.detail);
        self.record_session()?;
        tracking::record_wait(&self.cx, &waiting)
    }
}

fn print(reply: &Value) -> io::Result<()> {
    let mut stdout = io::stdout();
    writeln!(stdout, "{reply}")?;
    stdout.flush()
}
