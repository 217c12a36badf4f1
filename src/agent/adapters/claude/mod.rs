//! Claude Code: its sessions and hooks, and connecting it.

mod call;
mod folders;
mod plan;
mod records;
mod sessions;

use std::path::{Path, PathBuf};

use serde_json::{Map, Value, json};

use self::folders::{folder_name, may_be_for, old_folder_name};
pub use self::folders::{former_memory_dirs, is_another_projects, memory_dir, why_not_loaded};
use self::sessions::StatusFile;
use crate::agent::hook_event::{HookEvent, HookPoint};
use crate::agent::host::{
    self, ALLOWED_TOOLS, Asking, Connection, Host, OwnQuestion, OwnQuestions, PlanAnswer,
    ProposedPlan, SERVER, SERVER_ARGUMENTS, Setting, Transcript, TranscriptTurn,
};
use crate::agent::live::{OpenSession, SessionEvent, Task, TranscriptLog, Wanted};
use crate::agent::session::Session;
use crate::agent::waiting::{Wait, Waiting};
use crate::core::Context;
use crate::file;
use crate::file::jsonl::JsonLines;
use crate::process::{self, Process, ProcessId};
use crate::run::LogFormat;
use crate::text::pattern;

const NAME: &str = "claude";
const ASK_TOOL: &str = "AskUserQuestion";
#[derive(Debug)]
pub struct Claude;

// Sessions

impl Claude {
    /// Hooks and commands are told which process that is, and MCP servers are not.
    fn own_process(&self, cx: &Context) -> Option<ProcessId> {
        if let Some(pid) = cx.variable("CLAUDE_PID") {
            return ProcessId::of(pid.parse().ok()?);
        }
        // Without this, a Claude Code further up did not start us as part of its session.
        cx.variable("CLAUDE_CODE_SESSION_ID")?;
        let home = self.home(cx);
        let found = process::ancestors().find(|process| {
            self.is_its_process(process) || StatusFile::of(&home, process.id).is_some()
        });
        found.map(|process| process.id)
    }
}

impl Host for Claude {
    fn name(&self) -> &'static str {
        NAME
    }

    fn title(&self) -> &'static str {
        "Claude Code"
    }

    fn home(&self, cx: &Context) -> PathBuf {
        host::home_from(cx, "CLAUDE_CONFIG_DIR", ".claude")
    }

    fn is_its_process(&self, process: &Process) -> bool {
        process.is_called(NAME)
    }

    fn session_in_environment(&self, cx: &Context) -> Option<String> {
        let at_start = cx.variable("CLAUDE_CODE_SESSION_ID")?;
        // An MCP server lives on through `/clear` and `/resume`, with the first session's id in its environment.
        let status = self
            .own_process(cx)
            .and_then(|process| StatusFile::of(&self.home(cx), process));
        Some(status.map_or_else(|| at_start.into(), |status| status.session_id))
    }

    fn project_in_environment(&self, cx: &Context) -> Option<PathBuf> {
        cx.variable("CLAUDE_PROJECT_DIR").map(PathBuf::from)
    }

    fn session_processes(&self, cx: &Context) -> Vec<ProcessId> {
        Vec::from_iter(self.own_process(cx))
    }

    fn has_left(&self, session: &Session, process: ProcessId) -> bool {
        StatusFile::of(&session.home, process)
            .is_some_and(|status| status.session_id != session.id.id)
    }

    fn is_headless(&self, cx: &Context) -> bool {
        cx.variable("CLAUDE_CODE_SESSION_ATTENDED") == Some("0")
            || cx
                .variable("CLAUDE_CODE_ENTRYPOINT")
                .is_some_and(|entry| entry.starts_with("sdk"))
    }

    fn open_sessions(&self, cx: &Context, is_wanted: Wanted<'_>) -> Vec<OpenSession> {
        sessions::open(&self.home(cx), is_wanted)
    }

    fn session_signs(&self, cx: &Context) -> Vec<PathBuf> {
        let dir = sessions::dir(&self.home(cx));
        file::list(&dir).into_iter().chain([dir]).collect()
    }

    fn states_its_status(&self) -> bool {
        true
    }

    fn events(&self, record: &Value) -> Vec<SessionEvent> {
        records::events(record)
    }

    fn is_bulk(&self, record: &[u8]) -> bool {
        records::is_bulk(record)
    }

    fn log_format(&self) -> &'static dyn LogFormat {
        &TranscriptLog(Claude)
    }

    fn tasks(&self, cx: &Context, session: &str) -> Vec<Task> {
        sessions::tasks(&self.home(cx), session)
    }

    fn transcript_of(&self, cx: &Context, session: &str) -> Option<Transcript> {
        let path = sessions::find_transcript(&self.home(cx), session)?;
        Some(Transcript {
            cwd: started_in(&path)?,
            path,
        })
    }

    fn send_notice(&self, cx: &Context, session: &OpenSession, notice: &str) -> Result<(), String> {
        sessions::send(&self.home(cx), session.process, notice)
    }

    fn arguments_to_open(&self, session: Option<&str>, prompt: &str) -> Vec<String> {
        let resume = session.into_iter().flat_map(|id| ["--resume", id]);
        resume.chain([prompt]).map(String::from).collect()
    }

    fn has_sent(&self, event: &HookEvent) -> bool {
        event.tool_name == ASK_TOOL || event.point == HookPoint::Notification
    }

    /// The model is told that text from a Stop hook, and the turn that a background hook starts, approve nothing.
    fn trusts_hook_at(&self, event: &HookEvent) -> bool {
        event.point != HookPoint::Stop
            && !event.prompt.trim_start().starts_with("<task-notification>")
    }

    fn own_questions(&self, event: &HookEvent) -> Option<OwnQuestions> {
        if event.tool_name != ASK_TOOL {
            return None;
        }
        let questions = blocks(&event.tool_input["questions"])
            .filter_map(own_question)
            .collect();
        let manner = if event.point == HookPoint::PreToolUse {
            Asking::ThroughHook
        } else {
            Asking::InWindow
        };
        Some(OwnQuestions { questions, manner })
    }

    /// Allowing the question tool is how it is answered. Besides a plan, nothing else is ever allowed from a hook.
    fn answer_own_questions(
        &self,
        event: &HookEvent,
        answers: Map<String, Value>,
    ) -> Option<Value> {
        let mut input = event.tool_input.as_object()?.clone();
        input.insert("answers".into(), answers.into());
        let output = json!({"hookEventName": "PreToolUse", "permissionDecision": "allow", "updatedInput": input});
        Some(json!({"hookSpecificOutput": output}))
    }

    fn proposed_plan(&self, event: &HookEvent) -> Option<ProposedPlan> {
        plan::proposed(event)
    }

    fn answer_plan(&self, event: &HookEvent, answer: &PlanAnswer) -> Option<Value> {
        plan::reply(event, answer)
    }

    fn is_settled(&self, waiting: &Waiting, session: Option<&Session>) -> bool {
        let status = session.and_then(|session| {
            session
                .processes
                .iter()
                .find_map(|process| StatusFile::of(&session.home, *process))
        });
        if let Some(StatusFile {
            status: Some(status),
            status_updated_at,
            ..
        }) = status
        {
            if status
                == if waiting.wait == Wait::Idle {
                    "idle"
                } else {
                    "waiting"
                }
            {
                return false;
            }
            if status_updated_at >= Some(waiting.since.as_millisecond()) {
                return true;
            }
        }
        // The call itself is often written after the hook has run. Its result, or a new prompt, is a user record.
        waiting.is_followed_by(|record| record["type"] == "user")
    }

    fn connection(&self, program: &str, hook_command: &str) -> Connection {
        let server = json!({"type": "stdio", "command": program, "args": SERVER_ARGUMENTS});
        let handler = json!({"type": "command", "command": hook_command});
        let rewake = json!({"type": "command", "command": format!("{hook_command} --rewake --stay"), "asyncRewake": true, "timeout": 86_400});
        let hold = json!({"type": "command", "command": hook_command, "timeout": 3_600, "statusMessage": "Waiting in ca-tui"});
        // For a plan it waits beside the dialog, for as long as that may stay up.
        let patient = json!({"type": "command", "command": hook_command, "timeout": 86_400});
        let plain = json!({"hooks": [handler]});
        let hooks = vec![
            ("SessionStart", plain.clone()),
            ("UserPromptSubmit", plain.clone()),
            ("PermissionRequest", json!({"hooks": [patient]})),
            ("Stop", json!({"hooks": [handler, rewake]})),
            ("Notification", plain.clone()),
            ("PreToolUse", json!({"matcher": ASK_TOOL, "hooks": [hold]})),
            ("PreCompact", plain.clone()),
            ("SessionEnd", plain),
        ];
        let rules = ALLOWED_TOOLS
            .map(|tool| format!("mcp__{SERVER}__{tool}"))
            .into();
        Connection {
            files: vec![
                (".mcp.json", vec![Setting::JsonServer(server)]),
                (
                    ".claude/settings.json",
                    vec![Setting::Hooks(hooks), Setting::AllowRules(rules)],
                ),
                ("CLAUDE.md", vec![Setting::Instructions]),
            ],
            next_step: "Restart Claude Code here, and approve the ca-tui server when it asks.",
        }
    }

    fn loads_memories(&self) -> bool {
        true
    }

    fn transcripts(&self, cx: &Context, checkouts: &[PathBuf]) -> Vec<Transcript> {
        let mut transcripts = Vec::new();
        for folder in file::list(&self.home(cx).join("projects")) {
            let name = file::name(&folder);
            if !checkouts.iter().any(|checkout| may_be_for(&name, checkout)) {
                continue;
            }
            let named = checkouts.iter().find(|checkout| {
                name == folder_name(checkout) || name == old_folder_name(checkout)
            });
            // Names are shared (`a-b` and `a/b`), so the transcript's own word comes first.
            for path in file::list(&folder)
                .into_iter()
                .filter(|path| path.extension().is_some_and(|end| end == "jsonl"))
            {
                let stated = started_in(&path).filter(|cwd| cwd.is_dir() || named.is_none());
                if let Some(cwd) = stated.or_else(|| named.cloned()) {
                    transcripts.push(Transcript { path, cwd });
                }
            }
        }
        transcripts
    }

    /// Other kinds of record have a `message` too, which repeats the prompt with all that was attached to it.
    fn turn(&self, record: &Value) -> Option<TranscriptTurn> {
        let is_conversation = matches!(record["type"].as_str(), Some("user" | "assistant") | None);
        if !is_conversation || record["isMeta"] == true || record["isCompactSummary"] == true {
            return None;
        }
        let message = record.get("message").unwrap_or(record);
        let text = match &message["content"] {
            Value::String(text) => text.clone(),
            content => blocks(content)
                .filter_map(said_in)
                .collect::<Vec<_>>()
                .join("\n"),
        };
        Some(TranscriptTurn {
            role: message["role"].as_str()?.into(),
            text: without_injected_text(&text),
        })
    }
}

fn own_question(question: &Value) -> Option<OwnQuestion> {
    let options = blocks(&question["options"]).filter_map(|option| {
        Some((
            option["label"].as_str()?.into(),
            option["description"].as_str().map(String::from),
        ))
    });
    Some(OwnQuestion {
        text: question["question"].as_str()?.into(),
        header: question["header"].as_str().map(String::from),
        allows_several: question["multiSelect"] == true,
        options: options.collect(),
    })
}

// Transcripts

fn started_in(transcript: &Path) -> Option<PathBuf> {
    JsonLines::open(transcript, 0)
        .ok()?
        .values()
        .take(50)
        .find_map(|record| record["cwd"].as_str().map(PathBuf::from))
}

/// Tools' output is left out: it is bulky, and where secrets mostly are.
fn said_in(block: &Value) -> Option<String> {
    match block["type"].as_str()? {
        "text" => block["text"].as_str().map(String::from),
        "thinking" => Some(format!("[thinking]: {}", block["thinking"].as_str()?)),
        "tool_use" => Some(format!("[tool-call: {}]", block["name"].as_str()?)),
        _ => None,
    }
}

fn without_injected_text(text: &str) -> String {
    const TAGS: &str = "system-reminder|task-notification|command-name|command-message|local-command-[a-z]+|bash-std[a-z]+|ide_[a-z_]+";
    pattern!(&format!(
        "(?s)<(?:{TAGS})>.*?</(?:{TAGS})>|</?command-args>"
    ))
    .replace_all(text, "")
    .into_owned()
}

// Folders and memory

fn settings(path: &Path) -> Value {
    let text = file::read_text(path).ok().flatten().unwrap_or_default();
    serde_json::from_str(text.as_str()).unwrap_or_default()
}

fn blocks(content: &Value) -> impl Iterator<Item = &Value> {
    content.as_array().into_iter().flatten()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_conversation_is_a_turn() {
        let said = |kind: &str, text: &str| {
            Claude.turn(&json!({"type": kind, "message": {"role": "user", "content": [{"type": "text", "text": text}]}})).map(|turn| turn.text)
        };
        assert_eq!(said("api-request-blob", "gitStatus"), None);
        assert_eq!(
            said("user", "<system-reminder>\nrules\n</system-reminder>Hello"),
            Some("Hello".into())
        );
    }
}
