//! The demo's session at work. It writes Claude Code's files as `demo/session.json` tells it, and really edits the code.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use serde::Deserialize;
use serde_json::{Value, json};

use super::changes::Edit;
use super::replies;
use super::samples::parse;
use crate::core::{Context, LockKey, SessionId};
use crate::error::{Error, Result};
use crate::file;

const SCRIPT: &str = include_str!("../../../demo/session.json");
const ID: &str = "5e55107d-0000-4000-8000-00000000de30";
const BEAT: Duration = Duration::from_secs(1);
const BEATS_TO_A_STEP: u64 = 6;

#[derive(Deserialize)]
struct Script {
    /// What it has done by the time that the demo opens.
    before: Vec<Step>,
    live: Vec<Step>,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Step {
    Prompt(String),
    Say(String),
    Read(String),
    Run(String),
    /// An edit that the demo's project has from the start.
    Edited(String),
    Edit(Edit),
    /// Each one's text and status.
    Tasks(Vec<(String, String)>),
}

/// It stops when it is dropped.
pub struct ScriptedSession(Option<(Sender<()>, JoinHandle<()>)>);

impl ScriptedSession {
    pub fn start(cx: &Context, project: &Path) -> Result<Self> {
        let Script { before, live } = parse(SCRIPT)?;
        let mut player = Player::begin(cx, project, &before)?;
        let (stop, stopped) = mpsc::channel();
        let listening = cx.lock(LockKey::Listening { session: ID })?;
        let cx = Context {
            session: Some(SessionId {
                agent: "claude".into(),
                id: ID.into(),
            }),
            ..cx.clone()
        };
        let playing = thread::spawn(move || {
            let _listening = listening;
            let (mut steps, mut has_feedback) = (live.iter(), false);
            for beat in 1.. {
                if stopped.recv_timeout(BEAT) != Err(RecvTimeoutError::Timeout) {
                    return;
                }
                // The person may have changed a file, and the rest is still worth playing.
                if has_feedback {
                    let _ = replies::answer(&cx, &player.project);
                }
                has_feedback = replies::take(&cx, &player.project).unwrap_or(false);
                if beat % BEATS_TO_A_STEP == 0
                    && let Some(step) = steps.next()
                {
                    let _ = player.play(step, Timestamp::now());
                    if steps.len() == 0 {
                        let _ = player.end_turn();
                    }
                }
            }
        });
        Ok(Self(Some((stop, playing))))
    }
}

impl Drop for ScriptedSession {
    fn drop(&mut self) {
        if let Some((stop, playing)) = self.0.take() {
            drop(stop);
            let _ = playing.join();
        }
    }
}

struct Player {
    home: PathBuf,
    project: PathBuf,
    transcript: File,
    replies: u64,
}

impl Player {
    fn begin(cx: &Context, project: &Path, before: &[Step]) -> Result<Self> {
        let home = cx.home.join(".claude");
        let mut player = Self {
            transcript: file::open_private(&home.join(format!("projects/demo/{ID}.jsonl")))?,
            home,
            project: project.into(),
            replies: 0,
        };
        let mut at = cx.now() - SignedDuration::from_secs(10 * before.len() as i64);
        player.set_status("busy", at)?;
        for step in before {
            player.play(step, at)?;
            at += SignedDuration::from_secs(10);
        }
        Ok(player)
    }

    fn set_status(&self, status: &str, at: Timestamp) -> Result<()> {
        let status = json!({
            "sessionId": ID, "cwd": self.project, "name": "voucher codes",
            "status": status, "statusUpdatedAt": at.as_millisecond(),
        });
        let path = self
            .home
            .join(format!("sessions/{}.json", std::process::id()));
        file::replace_private(&path, status.to_string().as_bytes())
    }

    fn play(&mut self, step: &Step, at: Timestamp) -> Result<()> {
        let in_project = |path: &str| json!({"file_path": self.project.join(path)});
        let (tool, input) = match step {
            Step::Prompt(words) => return self.write("user", json!({"content": words}), at),
            Step::Say(words) => return self.reply(json!({"type": "text", "text": words}), at),
            Step::Read(path) => ("Read", in_project(path)),
            Step::Run(command) => ("Bash", json!({"command": command})),
            Step::Edited(path) => ("Edit", in_project(path)),
            Step::Edit(edit) => {
                edit.make(&self.project)?;
                ("Edit", in_project(&edit.path))
            }
            Step::Tasks(tasks) => {
                let todos = tasks
                    .iter()
                    .map(|(text, status)| json!({"content": text, "status": status}));
                ("TodoWrite", json!({"todos": todos.collect::<Value>()}))
            }
        };
        let id = format!("call-{}", self.replies);
        self.reply(
            json!({"type": "tool_use", "id": id, "name": tool, "input": input}),
            at,
        )?;
        let result = json!({"type": "tool_result", "tool_use_id": id});
        self.write("user", json!({"content": [result]}), at)
    }

    fn reply(&mut self, block: Value, at: Timestamp) -> Result<()> {
        self.replies += 1;
        let usage = json!({"input_tokens": 14_000 + 613 * self.replies, "output_tokens": 240});
        let id = format!("reply-{}", self.replies);
        self.write(
            "assistant",
            json!({"id": id, "content": [block], "usage": usage}),
            at,
        )
    }

    fn write(&self, role: &str, mut message: Value, at: Timestamp) -> Result<()> {
        message["role"] = role.into();
        self.append(
            &json!({"type": role, "message": message, "cwd": self.project, "timestamp": at}),
        )
    }

    fn end_turn(&self) -> Result<()> {
        let now = Timestamp::now();
        self.append(&json!({"type": "system", "subtype": "turn_duration", "timestamp": now}))?;
        self.set_status("idle", now)
    }

    fn append(&self, record: &Value) -> Result<()> {
        file::append(&self.transcript, format!("{record}\n").as_bytes())
            .map_err(|cause| Error::io("write", "the demo's transcript".as_ref(), cause))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::agent::live::SessionState;
    use crate::workflow::sessions::SessionReader;

    #[test]
    fn every_step_fits_the_project_and_the_session_ends_idle() {
        let home = tempfile::tempdir().unwrap();
        let mut cx = Context::at_home(home.path());
        let project = cx.home.join("boxoffice");
        cx.projects = vec![project.clone()];
        crate::workflow::demo::create_samples(&cx, &project).unwrap();
        let Script { before, live } = parse(SCRIPT).unwrap();
        let mut player = Player::begin(&cx, &project, &before).unwrap();
        assert_eq!(SessionReader::survey(&cx)[0].state, SessionState::Busy);
        for step in &live {
            player.play(step, cx.now()).unwrap();
        }
        player.end_turn().unwrap();
        let session = &SessionReader::survey(&cx)[0];
        assert_eq!(session.state, SessionState::Idle);
        assert!(
            session
                .edited()
                .eq(["tests/vouchers.rs", "src/vouchers.rs"])
        );
    }
}
