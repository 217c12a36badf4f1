//! `ca-tui hook`, which Claude Code and Codex run at points in a session.
//!
//! Whatever goes wrong here, the agent must carry on as if there were no hook: errors are swallowed, and the exit
//! code is 0. Only `--rewake` exits 2, which wakes the agent.

mod hold;
mod wire;

use std::io::{self, Read, Write};
use std::path::Path;
use std::process::ExitCode;

use self::wire::Payload;
use crate::question::local::{self, Record, next};
use crate::system::file::Stamp;
use crate::system::lock::Lock;
use crate::system::watch::{Doorbell, POLL};
use crate::system::{Context, Result, file, projects, text};
use crate::workflow::sessions::{Session, Wait};

const MAX_MESSAGE_BYTES: u64 = 4 << 20;
/// Hosts replace a longer text with a preview of it.
const MAX_CONTEXT_CHARS: usize = 9_000;

pub fn run(context: impl FnOnce() -> Result<Context>, rewakes: bool) -> ExitCode {
    std::panic::set_hook(Box::new(|_| std::process::exit(0)));
    let mut message = Vec::new();
    let payload = io::stdin()
        .take(MAX_MESSAGE_BYTES)
        .read_to_end(&mut message)
        .ok()
        .and_then(|_| Payload::parse(&text::decode(&message)));
    let woke = payload
        .is_some_and(|payload| context().and_then(|cx| respond(&cx, &payload, rewakes)).unwrap_or(false));
    ExitCode::from(if woke { 2 } else { 0 })
}

/// Says whether the agent should be woken.
fn respond(cx: &Context, payload: &Payload, rewakes: bool) -> Result<bool> {
    let from_payload = || {
        payload
            .cwd
            .as_deref()
            .filter(|cwd| cwd.is_absolute())
            .map(|cwd| projects::enclosing(cwd).unwrap_or_else(|| file::resolve(cwd)))
    };
    let project =
        from_payload().filter(|_| !cx.projects_were_given).map_or_else(|| cx.project_or_here(), Ok)?;
    let event = payload.hook_event_name.as_str();
    if rewakes {
        // At any other event, 2 would block something rather than wake anyone.
        return if event == "Stop" { rewake(cx, &project, payload) } else { Ok(false) };
    }
    match (event, payload.notification_type.as_deref()) {
        ("PermissionRequest", _) if payload.tool_name.as_deref() != Some(wire::ASK_TOOL) => {
            waiting(cx, &project, payload, Wait::Permission)?;
        }
        // This follows the request by some seconds, and says less than it did.
        ("Notification", Some("permission_prompt")) if awaits_permission(cx, payload) => {}
        ("Notification", Some("permission_prompt" | "elicitation_dialog" | "agent_needs_input")) => {
            waiting(cx, &project, payload, Wait::Permission)?;
        }
        ("Notification", Some("idle_prompt")) => waiting(cx, &project, payload, Wait::Idle)?,
        ("Notification" | "PermissionRequest", _) => {}
        _ => Session::clear(cx, &payload.session_id)?,
    }

    match event {
        "PreToolUse" if payload.tool_name.as_deref() == Some(wire::ASK_TOOL) => {
            hold::questions(cx, &project, payload)?;
        }
        "SessionStart" | "UserPromptSubmit" => {
            hand_over(cx, &project, |news| print(&wire::context(event, news)))?;
        }
        "Stop" if !payload.stop_hook_active => {
            hand_over(cx, &project, |news| print(&wire::carry_on(news)))?;
        }
        _ => {}
    }
    Ok(false)
}

fn print(reply: &serde_json::Value) -> bool {
    let mut stdout = io::stdout();
    writeln!(stdout, "{reply}").and_then(|()| stdout.flush()).is_ok()
}

fn awaits_permission(cx: &Context, payload: &Payload) -> bool {
    Session::waiting(cx)
        .iter()
        .any(|session| session.id == payload.session_id && session.wait == Wait::Permission)
}

fn waiting(cx: &Context, project: &Path, payload: &Payload, wait: Wait) -> Result<()> {
    let transcript = payload
        .transcript_path
        .clone()
        .and_then(|path| Some((Stamp::of(&path)?.len, path)))
        .map(|(len, path)| (path, len));
    Session {
        id: payload.session_id.clone(),
        project: project.into(),
        wait,
        detail: payload.detail(),
        since: cx.now(),
        transcript,
    }
    .save(cx)
}

/// Passes on the answers that have arrived, and counts them as collected once `send` has succeeded.
fn hand_over(cx: &Context, project: &Path, send: impl FnOnce(&str) -> bool) -> Result<bool> {
    let ready = || {
        Record::open_in(cx, project)
            .0
            .into_iter()
            .filter(|record| record.is_for_any_agent())
            .collect::<Vec<_>>()
    };
    if ready().is_empty() {
        return Ok(false);
    }
    // Hooks of one event run at the same time, and only one of them may tell.
    let _lock = cx.lock(&format!("hand over {}", local::dir(cx, project).display()))?;
    let (mut news, mut told) = (String::new(), Vec::new());
    for record in ready() {
        let words = next::answer_brief(&record.question(), Some(&record)).words;
        if news.len() + words.len() < MAX_CONTEXT_CHARS {
            news += &format!("{words}\n\n");
            told.push(record.id);
        } else {
            news += &format!("The user also answered {}; `ca-tui question wait {0}` prints it.\n", record.id);
        }
    }

    let was_sent = !news.is_empty() && send(news.trim_end());
    for id in told.iter().filter(|_| was_sent) {
        // The agent has been told, so a failure here must not keep it asleep; the answer is merely offered again.
        let _ = next::collect(cx, project, id, &mut |_| true);
    }
    Ok(was_sent)
}

/// Runs in the background after the agent has stopped, for as long as one of its questions is open.
fn rewake(cx: &Context, project: &Path, payload: &Payload) -> Result<bool> {
    let is_pending = || {
        Record::open_in(cx, project).0.iter().any(|record| {
            (record.is_waiting() && record.holder.is_none() && !record.is_for_review)
                || record.is_for_any_agent()
        })
    };
    if !is_pending() {
        return Ok(false);
    }
    // The host starts one of these at every stop, and ends none.
    let Some(_only_one) = Lock::if_free(&cx.lock_path(&format!("rewake {}", payload.session_id)))? else {
        return Ok(false);
    };
    let host = rustix::process::getppid();
    let mut doorbell = Doorbell::new(cx.config.ui.file_events);
    doorbell.watch([local::dir(cx, project)]);
    while is_pending() && rustix::process::getppid() == host {
        if hand_over(cx, project, |news| writeln!(io::stderr(), "{news}").is_ok())? {
            return Ok(true);
        }
        doorbell.wait(POLL);
    }
    Ok(false)
}
