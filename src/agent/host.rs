//! What ca-tui needs to know of an agent that people work with: its sessions, hooks, settings and memory.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::hook_event::HookEvent;
use super::live::{OpenSession, SessionEvent, Task, Wanted};
use super::session::Session;
use super::waiting::Waiting;
use crate::core::Context;
use crate::process::{Process, ProcessId};
use crate::run::LogFormat;

/// The name under which `setup` installs the MCP server.
pub const SERVER: &str = "ca-tui";
/// The MCP tools that need no permission. They ask, wait and report, and none answers, decides or posts.
pub const ALLOWED_TOOLS: [&str; 6] = [
    "ask",
    "wait",
    "next",
    "review_wait",
    "feedback_list",
    "feedback_reply",
];
/// How the agent starts the server. It may ask with no permission prompt, so it must not be able to post.
pub const SERVER_ARGUMENTS: [&str; 2] = ["mcp", "--refuse-issue"];

pub trait Host: Sync {
    /// As in `ca-tui setup NAME`.
    fn name(&self) -> &'static str;

    /// The name that people know it by.
    fn title(&self) -> &'static str;

    /// The folder of its settings and transcripts.
    fn home(&self, cx: &Context) -> PathBuf;

    // Sessions

    fn is_its_process(&self, process: &Process) -> bool;

    /// The session that started this process.
    fn session_in_environment(&self, cx: &Context) -> Option<String>;

    /// The session that made an MCP call, from the call's `_meta`.
    fn session_in_tool_call(&self, _meta: &Map<String, Value>) -> Option<String> {
        None
    }

    /// The project of the session that started this process, where that need not be the working directory.
    fn project_in_environment(&self, _cx: &Context) -> Option<PathBuf> {
        None
    }

    /// The processes of the calling session, which lasts while any of them does.
    fn session_processes(&self, cx: &Context) -> Vec<ProcessId>;

    /// A background process that runs the calling session among others, and outlives their windows.
    fn server_process(&self) -> Option<ProcessId> {
        None
    }

    /// Whether a live process of the session has gone on to another conversation.
    fn has_left(&self, _session: &Session, _process: ProcessId) -> bool {
        false
    }

    /// Whether the calling session is a script, with no person at its window.
    fn is_headless(&self, _cx: &Context) -> bool {
        false
    }

    /// Whether `wake` would reach the session if it were idle.
    fn can_wake(&self, _session: &Session) -> bool {
        false
    }

    /// Starts a turn in an idle session.
    fn wake(&self, _session: &Session, _message: &str) -> Waking {
        Waking::NotNeeded
    }

    // Watching, with no set-up

    /// The sessions whose processes are alive. ca-tui's own calls are not among them.
    fn open_sessions(&self, cx: &Context, is_wanted: Wanted<'_>) -> Vec<OpenSession>;

    /// The files and folders whose stamps change when `open_sessions` would.
    fn session_signs(&self, cx: &Context) -> Vec<PathBuf>;

    /// Whether `open_sessions` is quick, and gives each one's state.
    fn states_its_status(&self) -> bool {
        false
    }

    /// What one record of a transcript tells. An unknown one tells nothing.
    fn events(&self, record: &Value) -> Vec<SessionEvent>;

    /// Whether a record is plainly not worth parsing for `events`.
    fn is_bulk(&self, _record: &[u8]) -> bool {
        false
    }

    fn log_format(&self) -> &'static dyn LogFormat;

    /// A session's task list, where that is kept outside its transcript.
    fn tasks(&self, _cx: &Context, _session: &str) -> Vec<Task> {
        Vec::new()
    }

    // Resuming

    fn transcript_of(&self, cx: &Context, session: &str) -> Option<Transcript>;

    /// Whether the agent keeps a session running, although `open_sessions` knows of no window for it.
    fn is_still_held(&self, _cx: &Context, _session: &str) -> bool {
        false
    }

    /// Starts a turn in an open session, with no help from a hook. An error says why not.
    fn send_notice(&self, cx: &Context, session: &OpenSession, notice: &str) -> Result<(), String>;

    /// What opens its window on a prompt, in an earlier session or a new one.
    fn arguments_to_open(&self, session: Option<&str>, prompt: &str) -> Vec<String>;

    // Hooks

    /// Whether the event has marks that only this agent gives it.
    fn has_sent(&self, event: &HookEvent) -> bool;

    /// Whether the model is allowed to take what a hook says at this event for the user's words.
    fn trusts_hook_at(&self, event: &HookEvent) -> bool;

    /// The questions, if the event is the agent's use of its own tool for asking.
    fn own_questions(&self, event: &HookEvent) -> Option<OwnQuestions>;

    /// The hook output that answers those questions, given the answers by each question's text.
    fn answer_own_questions(
        &self,
        _event: &HookEvent,
        _answers: Map<String, Value>,
    ) -> Option<Value> {
        None
    }

    /// The plan, if the event is the agent's asking to start on one.
    fn proposed_plan(&self, _event: &HookEvent) -> Option<ProposedPlan> {
        None
    }

    /// The hook output that answers that.
    fn answer_plan(&self, _event: &HookEvent, _answer: &PlanAnswer) -> Option<Value> {
        None
    }

    /// Whether the person has dealt with it in the agent's window, which no hook reports.
    fn is_settled(&self, waiting: &Waiting, session: Option<&Session>) -> bool;

    // Set-up

    /// What `setup` puts into a project, given how the agent is to start ca-tui and its hook.
    fn connection(&self, program: &str, hook_command: &str) -> Connection;

    // Memory

    /// Whether it loads the memory folder that ca-tui writes to in a project without MindStone.
    fn loads_memories(&self) -> bool {
        false
    }

    /// The transcripts that may be of sessions in these folders or below them.
    fn transcripts(&self, cx: &Context, checkouts: &[PathBuf]) -> Vec<Transcript>;

    /// What a person or the model said in one record of its transcript.
    fn turn(&self, record: &Value) -> Option<TranscriptTurn>;
}

#[derive(Debug, PartialEq, Eq)]
pub enum Waking {
    Woken,
    /// It is at work, or its own hook will wake it.
    NotNeeded,
    /// Waking a session with no window would have it work unseen.
    MayBeClosed,
    Failed(String),
}

pub struct OwnQuestions {
    pub questions: Vec<OwnQuestion>,
    pub manner: Asking,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Asking {
    /// The agent waits, and takes answers from the hook.
    ThroughHook,
    /// The agent waits for an answer in its own window.
    InWindow,
    /// The agent works on, and the question stays in its window until the next prompt.
    InWindowWhileWorking,
}

#[derive(Debug, Default)]
pub struct OwnQuestion {
    pub text: String,
    pub header: Option<String>,
    pub allows_several: bool,
    /// Each label, with what it leads to.
    pub options: Vec<(String, Option<String>)>,
}

pub struct ProposedPlan {
    /// Markdown.
    pub text: String,
    pub file: Option<PathBuf>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PlanAnswer {
    Approve,
    /// With all that the model is told.
    SendBack(String),
}

pub struct Connection {
    /// Each file's path in the project, with what goes into it.
    pub files: Vec<(&'static str, Vec<Setting>)>,
    /// What the person has to do afterwards.
    pub next_step: &'static str,
}

pub enum Setting {
    /// An entry under `mcpServers`, in JSON.
    JsonServer(Value),
    /// An entry under `mcp_servers`, in TOML.
    TomlServer(toml_edit::Table),
    /// A group of handlers for each event, under `hooks`.
    Hooks(Vec<(&'static str, Value)>),
    /// Rules under `permissions.allow`.
    AllowRules(Vec<String>),
    Instructions,
}

pub struct Transcript {
    pub path: PathBuf,
    /// The folder that the session was started in.
    pub cwd: PathBuf,
}

#[derive(Debug, PartialEq, Eq)]
pub struct TranscriptTurn {
    pub role: String,
    pub text: String,
}

/// An agent's folder, which a variable may move.
pub fn home_from(cx: &Context, variable: &str, usual: &str) -> PathBuf {
    let given = cx
        .variable(variable)
        .map(Path::new)
        .filter(|dir| dir.is_absolute());
    given.map_or_else(|| cx.home.join(usual), Path::to_owned)
}
