//! Sessions that ca-tui was never connected to. Each agent is a process that does nothing, and the files it would keep.

mod feedback;
mod remembering;
mod resuming;
mod watching;

use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::sandbox::{Running, Sandbox, column, tool};

pub const FIRST: &str = "00000001-0000-4000-8000-000000000000";
pub const SECOND: &str = "00000002-0000-4000-8000-000000000000";
const THIRD: &str = "00000003-0000-4000-8000-000000000000";

fn idler(sandbox: &Sandbox, name: &str, cwd: &Path) -> Running {
    std::fs::create_dir_all(cwd).unwrap();
    let mut command = sandbox.program(tool("cat"));
    command.arg0(name).current_dir(cwd);
    Running::spawn(command)
}

pub struct Claude<'a> {
    sandbox: &'a Sandbox,
    status: Value,
    transcript: PathBuf,
    _process: Option<Running>,
}

impl<'a> Claude<'a> {
    pub fn start(sandbox: &'a Sandbox, id: &str, cwd: &Path) -> Self {
        let mut process = idler(sandbox, "claude", cwd);
        let pid = process.child().id();
        Self {
            _process: Some(process),
            ..Self::in_process(sandbox, id, cwd, pid)
        }
    }

    fn in_process(sandbox: &'a Sandbox, id: &str, cwd: &Path, pid: u32) -> Self {
        let folder = cwd
            .to_str()
            .unwrap()
            .replace(|c: char| !c.is_ascii_alphanumeric(), "-");
        let prompt =
            json!({"type": "user", "cwd": cwd, "message": {"role": "user", "content": "Go."}});
        let mut claude = Self {
            sandbox,
            status: json!({"pid": pid, "sessionId": id, "cwd": cwd, "entrypoint": "cli"}),
            transcript: sandbox.write(
                format!(".claude/projects/{folder}/{id}.jsonl"),
                format!("{prompt}\n"),
            ),
            _process: None,
        };
        claude.set("status", "busy");
        claude
    }

    fn set(&mut self, field: &str, value: &str) -> &mut Self {
        self.status[field] = value.into();
        let path = format!(".claude/sessions/{}.json", self.status["pid"]);
        let written = self.sandbox.write("status.new", self.status.to_string());
        std::fs::create_dir_all(self.sandbox.home.join(".claude/sessions")).unwrap();
        std::fs::rename(written, self.sandbox.home.join(path)).unwrap();
        self
    }

    fn replies(&self, block: Value) {
        let message =
            json!({"role": "assistant", "content": [block], "usage": {"output_tokens": 70}});
        let record = json!({"type": "assistant", "message": message});
        self.sandbox.append(&self.transcript, format!("{record}\n"));
    }

    pub fn says(&self, words: &str) {
        self.replies(json!({"type": "text", "text": words}));
    }

    fn runs(&self, command: &str) {
        self.replies(
            json!({"type": "tool_use", "id": "t", "name": "Bash", "input": {"command": command}}),
        );
    }

    /// What a hook of this session prints.
    fn hook(&self, event: &str, mut payload: Value) -> String {
        payload["hook_event_name"] = event.into();
        payload["session_id"] = self.status["sessionId"].clone();
        payload["cwd"] = self.status["cwd"].clone();
        payload["transcript_path"] = json!(self.transcript);
        let output = Running::spawn(self.command(&["hook"]))
            .given(&payload.to_string())
            .finish();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap()
    }

    /// ca-tui, as this session would start it.
    fn command(&self, arguments: &[&str]) -> std::process::Command {
        let mut command = self.sandbox.command(arguments);
        command.env("CLAUDE_PID", self.status["pid"].to_string());
        command.env(
            "CLAUDE_CODE_SESSION_ID",
            self.status["sessionId"].as_str().unwrap(),
        );
        command
    }
}

struct Codex<'a> {
    sandbox: &'a Sandbox,
    rollout: PathBuf,
    _window: Running,
}

impl<'a> Codex<'a> {
    fn start(sandbox: &'a Sandbox, id: &str, cwd: &Path) -> Self {
        let window = idler(sandbox, "codex", cwd);
        let opening = json!({"type": "session_meta", "payload": {"id": id, "cwd": cwd, "originator": "codex-tui"}});
        let path = format!(".codex/sessions/2026/01/02/rollout-2026-01-02T09-00-00-{id}.jsonl");
        let rollout = sandbox.write(path, format!("{opening}\n"));
        sandbox.write(format!(".codex/thread-writer-locks/{id}.lock"), "");
        Self {
            sandbox,
            rollout,
            _window: window,
        }
    }

    fn writes(&self, payload: Value) {
        let record = json!({"type": "event_msg", "payload": payload});
        self.sandbox.append(&self.rollout, format!("{record}\n"));
    }
}

/// A tmux server of the test's own.
struct Tmux<'a>(&'a Sandbox);

impl Tmux<'_> {
    fn run(&self, arguments: &[&str]) -> String {
        let mut command = self.0.program(tool("tmux"));
        command
            .arg("-S")
            .arg(self.0.home.join("tmux"))
            .args(["-f", "/dev/null"]);
        let output = command.args(arguments).output().unwrap();
        String::from_utf8(output.stdout).unwrap().trim().into()
    }

    /// Opens the cockpit in a window of that name.
    fn open_cockpit(&self) {
        let window = [
            "new-session",
            "-d",
            "-x",
            "120",
            "-y",
            "40",
            "-n",
            "cockpit",
        ];
        let project = self.0.project.to_str().unwrap();
        self.run(&[&window[..], &[crate::sandbox::BINARY, "-C", project]].concat());
    }

    fn expect(&self, text: &str) {
        crate::sandbox::wait_until(text, || {
            self.run(&["capture-pane", "-p", "-t", "cockpit"])
                .contains(text)
        });
    }

    fn press(&self, key: &str) {
        self.run(&["send-keys", "-t", "cockpit", key]);
    }
}

impl Drop for Tmux<'_> {
    fn drop(&mut self) {
        self.run(&["kill-server"]);
    }
}

pub fn listed(sandbox: &Sandbox, field: &str) -> Value {
    column(&sandbox.json(&["sessions"])["sessions"], field)
}

/// The content of every archived transcript.
pub fn archived(sandbox: &Sandbox) -> Vec<String> {
    let entries = |dir: PathBuf| std::fs::read_dir(dir).into_iter().flatten();
    entries(sandbox.home.join(".local/state/ca-tui/memory"))
        .flat_map(|project| entries(project.unwrap().path().join("transcripts")))
        .map(|copy| sandbox.read(copy.unwrap().path()))
        .collect()
}
