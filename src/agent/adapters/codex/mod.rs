//! Codex CLI: its sessions and hooks, connecting it, and its rollouts.

mod call;
mod records;
mod sessions;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;
use std::time::Duration;

use serde_json::{Map, Value, json};
use toml_edit::{InlineTable, Table};

use crate::agent::hook_event::HookEvent;
use crate::agent::host::{
    self, ALLOWED_TOOLS, Asking, Connection, Host, OwnQuestion, OwnQuestions, SERVER_ARGUMENTS,
    Setting, Transcript, TranscriptTurn, Waking,
};
use crate::agent::live::{OpenSession, SessionEvent, TranscriptLog, Wanted};
use crate::agent::session::Session;
use crate::agent::waiting::{Wait, Waiting};
use crate::core::Context;
use crate::file;
use crate::file::jsonl::JsonLines;
use crate::file::pages::Pages;
use crate::process::{self, Process, ProcessId, child, stop};
use crate::run::LogFormat;

const NAME: &str = "codex";
const ASK_TOOL: &str = "request_user_input";
const ASYNC_ASK_TOOL: &str = "request_user_input_async";
/// Codex starts an MCP server with hardly any environment, and the server must find the folders that the cockpit does.
const SERVER_VARIABLES: [&str; 4] = [
    "XDG_STATE_HOME",
    "XDG_CONFIG_HOME",
    "CODEX_HOME",
    "CLAUDE_CONFIG_DIR",
];

#[derive(Debug)]
pub struct Codex;

// Sessions

/// The background server that runs the threads of every window, and outlives them.
fn is_server(process: &Process) -> bool {
    process
        .argv
        .get(1)
        .is_some_and(|command| command == "app-server")
}

fn is_exec(process: &Process) -> bool {
    process
        .argv
        .iter()
        .skip(1)
        .any(|word| word == "exec" || word == "e")
}

/// The one that closed may have been the thread's own, and `codex queue` would then run it with no window.
fn any_window_has_closed(session: &Session) -> bool {
    session.processes.iter().any(|window| !window.is_alive())
}

/// Starts a turn in a thread. The program is the one on the PATH, or else that of a window.
fn queue(home: &Path, thread: &str, message: &str, windows: Vec<Process>) -> Result<(), String> {
    let program = child::find_program(NAME)
        .or_else(|| windows.into_iter().find_map(|window| window.exe))
        .ok_or("codex is not on the PATH")?;
    let mut command = Command::new(program);
    command.args(["queue", "--thread", thread, "--message", message]);
    command.current_dir("/").env("CODEX_HOME", home);
    match child::run(&mut command, Duration::from_secs(15)) {
        Ok(finished) if finished.status.success() => Ok(()),
        Ok(finished) => Err(format!("`codex queue` failed: {}", finished.complaint())),
        Err(failure) => Err(format!("`codex queue` {failure}")),
    }
}

impl Host for Codex {
    fn name(&self) -> &'static str {
        NAME
    }

    fn title(&self) -> &'static str {
        "Codex"
    }

    fn home(&self, cx: &Context) -> PathBuf {
        host::home_from(cx, "CODEX_HOME", ".codex")
    }

    fn is_its_process(&self, process: &Process) -> bool {
        process.is_called(NAME)
    }

    fn session_in_environment(&self, cx: &Context) -> Option<String> {
        cx.variable("CODEX_THREAD_ID").map(String::from)
    }

    fn session_in_tool_call(&self, meta: &Map<String, Value>) -> Option<String> {
        let session = meta
            .get("x-codex-turn-metadata")
            .and_then(|turn| turn["session_id"].as_str());
        session
            .or_else(|| meta.get("threadId")?.as_str())
            .map(String::from)
    }

    /// Nothing says which window shows a thread, so every window that is open in its folder counts.
    fn session_processes(&self, _: &Context) -> Vec<ProcessId> {
        let Some(parent) = process::ancestors().find(|process| self.is_its_process(process)) else {
            return Vec::new();
        };
        if !is_server(&parent) {
            return vec![parent.id];
        }
        let here = std::env::current_dir().ok();
        process::table()
            .into_iter()
            .filter(|process| {
                self.is_its_process(process)
                    && !is_server(process)
                    && !is_exec(process)
                    && process.cwd == here
            })
            .map(|process| process.id)
            .collect()
    }

    fn server_process(&self) -> Option<ProcessId> {
        process::ancestors()
            .find(|process| self.is_its_process(process))
            .map(|server| server.id)
    }

    fn can_wake(&self, session: &Session) -> bool {
        let found = |process: &ProcessId| process::find(process.pid);
        let mut processes = session.processes.iter().filter_map(found);
        !processes.any(|process| is_exec(&process)) && !any_window_has_closed(session)
    }

    fn wake(&self, session: &Session, message: &str) -> Waking {
        let processes: Vec<_> = session
            .processes
            .iter()
            .filter_map(|process| process::find(process.pid))
            .collect();
        // `codex exec` ends with its turn. A working session is handed the answer by its Stop hook, unless that has
        // only just run.
        let is_working =
            |rollout: &PathBuf| !stop::wait_until(Duration::from_millis(300), || is_idle(rollout));
        if processes.iter().any(is_exec) || session.transcript.as_ref().is_some_and(is_working) {
            return Waking::NotNeeded;
        }
        if any_window_has_closed(session) {
            return Waking::MayBeClosed;
        }
        match queue(&session.home, &session.id.id, message, processes) {
            Ok(()) => Waking::Woken,
            Err(why) => Waking::Failed(why),
        }
    }

    fn open_sessions(&self, cx: &Context, is_wanted: Wanted<'_>) -> Vec<OpenSession> {
        sessions::open(&self.home(cx), is_wanted)
    }

    fn session_signs(&self, cx: &Context) -> Vec<PathBuf> {
        sessions::signs(&self.home(cx))
    }

    fn events(&self, record: &Value) -> Vec<SessionEvent> {
        records::events(record)
    }

    fn log_format(&self) -> &'static dyn LogFormat {
        &TranscriptLog(Codex)
    }

    fn transcript_of(&self, cx: &Context, session: &str) -> Option<Transcript> {
        let path = sessions::find_rollout(&self.home(cx), session)?;
        let cwd = started_in(&path)?;
        Some(Transcript { path, cwd })
    }

    fn is_still_held(&self, cx: &Context, session: &str) -> bool {
        sessions::is_loaded(&self.home(cx), session)
    }

    fn send_notice(&self, cx: &Context, session: &OpenSession, notice: &str) -> Result<(), String> {
        let home = self.home(cx);
        // The thread might be the one whose window has closed, and would then work unseen.
        if sessions::has_thread_with_no_window(&home, &session.cwd) {
            return Err(
                "a Codex window in its folder has just closed, and may have been its own".into(),
            );
        }
        let window = process::find(session.process.pid);
        queue(&home, &session.id.id, notice, Vec::from_iter(window))
    }

    fn arguments_to_open(&self, session: Option<&str>, prompt: &str) -> Vec<String> {
        let resume = session.into_iter().flat_map(|id| ["resume", id]);
        resume.chain([prompt]).map(String::from).collect()
    }

    fn has_sent(&self, event: &HookEvent) -> bool {
        event.turn_id.is_some()
            || event.tool_name.starts_with(ASK_TOOL)
            || event.transcript_path.as_deref().is_some_and(is_rollout)
    }

    fn trusts_hook_at(&self, _: &HookEvent) -> bool {
        true
    }

    /// No hook output answers either tool, so these are answered in Codex's window.
    fn own_questions(&self, event: &HookEvent) -> Option<OwnQuestions> {
        let manner = match event.tool_name.as_str() {
            ASK_TOOL => Asking::InWindow,
            ASYNC_ASK_TOOL => Asking::InWindowWhileWorking,
            _ => return None,
        };
        let asked = event.tool_input["questions"]
            .as_array()
            .into_iter()
            .flatten();
        let texts = asked
            .filter_map(|question| question["question"].as_str().or(question["title"].as_str()));
        let questions = texts
            .map(|text| OwnQuestion {
                text: text.into(),
                ..OwnQuestion::default()
            })
            .collect();
        Some(OwnQuestions { questions, manner })
    }

    fn is_settled(&self, waiting: &Waiting, _: Option<&Session>) -> bool {
        if waiting.wait == Wait::OpenQuestion {
            return waiting
                .is_followed_by(|record| record["payload"]["item"]["type"] == "UserMessage");
        }
        let has_ended = waiting.is_followed_by(|record| match record["payload"]["type"].as_str() {
            Some("task_complete" | "turn_aborted") => true,
            Some("function_call_output" | "custom_tool_call_output") => waiting
                .call_id
                .as_ref()
                .is_none_or(|id| record["payload"]["call_id"] == **id),
            _ => false,
        });
        // The rollout says nothing when a permission is granted, so a long command would seem to wait on.
        has_ended || is_running(waiting)
    }

    fn connection(&self, program: &str, hook_command: &str) -> Connection {
        let approved = InlineTable::from_iter([("approval_mode", "approve")]);
        let server = Table::from_iter([
            ("command", toml_edit::Value::from(program)),
            ("args", SERVER_ARGUMENTS.into_iter().collect()),
            ("tool_timeout_sec", 120.into()),
            ("env_vars", SERVER_VARIABLES.into_iter().collect()),
            (
                "tools",
                ALLOWED_TOOLS
                    .map(|tool| (tool, approved.clone()))
                    .into_iter()
                    .collect(),
            ),
        ]);
        let handlers = json!([{"type": "command", "command": hook_command}]);
        let mut hooks = Vec::from(
            [
                "SessionStart",
                "UserPromptSubmit",
                "PermissionRequest",
                "Stop",
                "PreCompact",
                "SessionEnd",
            ]
            .map(|event| (event, json!({"hooks": handlers}))),
        );
        hooks.push((
            "PreToolUse",
            json!({"matcher": format!("{ASK_TOOL}|{ASYNC_ASK_TOOL}"), "hooks": handlers}),
        ));
        Connection {
            files: vec![
                (".codex/config.toml", vec![Setting::TomlServer(server)]),
                (".codex/hooks.json", vec![Setting::Hooks(hooks)]),
                ("AGENTS.md", vec![Setting::Instructions]),
            ],
            next_step: "Restart Codex here, trust the project, and trust the new hooks in /hooks.",
        }
    }

    fn transcripts(&self, cx: &Context, checkouts: &[PathBuf]) -> Vec<Transcript> {
        // They are filed by year, month and day.
        let mut paths = vec![self.home(cx).join("sessions")];
        for _ in 0..4 {
            paths = paths.iter().flat_map(|dir| file::list(dir)).collect();
        }
        let transcripts = paths
            .into_iter()
            .filter(|path| is_rollout(path))
            .filter_map(|path| {
                let cwd = started_in(&path)?;
                Some(Transcript { path, cwd })
            });
        transcripts
            .filter(|transcript| {
                checkouts
                    .iter()
                    .any(|checkout| transcript.cwd.starts_with(checkout))
            })
            .collect()
    }

    /// The `response_item` records hold the same messages, mixed with text that Codex injects.
    fn turn(&self, record: &Value) -> Option<TranscriptTurn> {
        let payload = record
            .get("payload")
            .filter(|_| record["type"] == "event_msg")?;
        let (kind, text) = match payload["type"].as_str()? {
            "item_completed" => {
                let parts = payload["item"]["content"]
                    .as_array()?
                    .iter()
                    .filter_map(|part| part["text"].as_str());
                (
                    payload["item"]["type"].as_str()?,
                    parts.collect::<Vec<_>>().join("\n"),
                )
            }
            older => (older, payload["message"].as_str()?.into()),
        };
        let role = match kind {
            "UserMessage" | "user_message" => "user",
            "AgentMessage" | "agent_message" => "assistant",
            _ => return None,
        };
        Some(TranscriptTurn {
            role: role.into(),
            text,
        })
    }
}

/// Whether Codex has started the command that was waiting.
fn is_running(waiting: &Waiting) -> bool {
    let Some(command) = &waiting.command else {
        return false;
    };
    let table = process::table();
    let hosts: Vec<_> = table
        .iter()
        .filter(|process| process.is_called(NAME))
        .map(|process| process.id)
        .collect();
    let started = process::descendants(&table, &hosts);
    let words = shlex::split(command).unwrap_or_default();
    table
        .iter()
        .filter(|process| started.contains(&process.id))
        .any(|process| {
            let is_new = process.id.started.cast_signed() + 1 >= waiting.since.as_second();
            // A shell turns into the last command that it is given.
            let is_last_part = !process.argv.is_empty() && words.ends_with(&process.argv);
            is_new && (process.argv.contains(command) || is_last_part)
        })
}

// Rollouts

fn is_rollout(path: &Path) -> bool {
    file::name(path).starts_with("rollout-") && path.extension().is_some_and(|end| end == "jsonl")
}

/// All projects' rollouts are filed together, so each project would read every one's opening, which never changes.
fn started_in(rollout: &Path) -> Option<PathBuf> {
    static KNOWN: Mutex<BTreeMap<PathBuf, PathBuf>> = Mutex::new(BTreeMap::new());
    let known = || crate::mutex::locked(&KNOWN);
    if let Some(cwd) = known().get(rollout) {
        return Some(cwd.clone());
    }
    let opening = JsonLines::open(rollout, 0).ok()?.values().next()?;
    let cwd = PathBuf::from(opening["payload"]["cwd"].as_str()?);
    known().insert(rollout.into(), cwd.clone());
    Some(cwd)
}

fn is_idle(rollout: &Path) -> bool {
    let Ok(Some(mut pages)) = Pages::open(rollout) else {
        return true;
    };
    for line in pages.before(u64::MAX) {
        // A long line is cut, so it cannot be parsed. A quoted copy of these words would have its quotes escaped.
        let is = |kind: &str| line.text.contains(&format!(r#""type":"{kind}""#));
        if is("task_started") {
            return false;
        }
        if is("task_complete") || is("turn_aborted") {
            return true;
        }
    }
    true
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::folder;

    #[test]
    fn a_session_is_idle_between_turns() {
        let event = |kind: &str| {
            format!(
                "{}\n",
                json!({"type": "event_msg", "payload": {"type": kind}})
            )
        };
        let working = event("task_complete") + &event("task_started") + &event("token_count");
        let dir = folder(&[
            ("working", &working),
            ("idle", &(working.clone() + &event("turn_aborted"))),
        ]);
        assert!(!is_idle(&dir.path().join("working")));
        assert!(is_idle(&dir.path().join("idle")));
    }

    #[test]
    fn only_the_conversation_is_a_turn() {
        let content = json!([{"type": "text", "text": "Hello"}]);
        let said = json!({"type": "event_msg", "payload": {"type": "item_completed", "item": {"type": "UserMessage", "content": content}}});
        assert_eq!(
            Codex.turn(&said),
            Some(TranscriptTurn {
                role: "user".into(),
                text: "Hello".into()
            })
        );
        let injected = json!({"type": "response_item", "payload": {"type": "message", "role": "user", "content": content}});
        assert_eq!(Codex.turn(&injected), None);
    }

    #[test]
    fn a_thread_is_not_woken_once_any_window_that_may_be_its_own_has_closed() {
        let mut closing = Command::new("cat")
            .stdin(std::process::Stdio::piped())
            .spawn()
            .unwrap();
        let windows = [std::process::id(), closing.id()].map(|pid| ProcessId::of(pid).unwrap());
        closing.wait().unwrap();
        let session = Session {
            id: crate::core::SessionId {
                agent: NAME.into(),
                id: "t1".into(),
            },
            home: "/nowhere".into(),
            processes: windows.into(),
            transcript: None,
            projects: Vec::new(),
            has_ended: false,
        };
        assert!(any_window_has_closed(&session));
        assert!(!any_window_has_closed(&Session {
            processes: windows[..1].into(),
            ..session
        }));
    }
}
