//! The files that a running Claude Code keeps beside its transcript: its status, and its task list.

use std::io::Write;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Value, json};

use super::NAME;
use super::folders::folder_name;
use crate::agent::live::{self, OpenSession, SessionState, Task, Wanted};
use crate::core::SessionId;
use crate::process::{self, ProcessId};
use crate::{file, text};

/// `sessions/PID.json`, which a running Claude Code keeps current.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct StatusFile {
    pub session_id: String,
    /// Milliseconds since the Unix epoch.
    started_at: Option<u64>,
    /// On Linux, the tick at which its process started.
    #[serde(default)]
    proc_start: Value,
    pub status: Option<String>,
    pub status_updated_at: Option<i64>,
    waiting_for: Option<String>,
    cwd: Option<PathBuf>,
    name: Option<String>,
    entrypoint: Option<String>,
    messaging_socket_path: Option<PathBuf>,
}

pub(super) fn dir(home: &Path) -> PathBuf {
    home.join("sessions")
}

impl StatusFile {
    fn read(home: &Path, pid: u32) -> Option<Self> {
        let bytes = file::read(&dir(home).join(format!("{pid}.json"))).ok()??;
        serde_json::from_slice(&bytes).ok()
    }

    pub fn of(home: &Path, process: ProcessId) -> Option<Self> {
        Self::read(home, process.pid).filter(|status| status.is_of(process))
    }

    /// A killed process leaves its file, and its id may be used again, or be one from inside a container.
    fn is_of(&self, process: ProcessId) -> bool {
        if let Some(stated) = self.proc_start.as_str()
            && let Some(tick) = process::start_tick(process.pid)
        {
            return stated == tick;
        }
        self.started_at
            .is_none_or(|at| at / 1_000 + 2 >= process.started)
    }

    fn state(&self) -> Option<SessionState> {
        let is_permission = |what: &String| what.contains("permission");
        match self.status.as_deref()? {
            "busy" => Some(SessionState::Busy),
            "idle" => Some(SessionState::Idle),
            "waiting" if self.waiting_for.as_ref().is_some_and(is_permission) => {
                Some(SessionState::NeedsPermission)
            }
            "waiting" => Some(SessionState::Asks),
            _ => None,
        }
    }

    fn is_headless(&self) -> bool {
        let entrypoint = self.entrypoint.as_deref();
        entrypoint.is_some_and(|entry| entry.starts_with("sdk"))
    }
}

pub(super) fn open(home: &Path, is_wanted: Wanted<'_>) -> Vec<OpenSession> {
    let paths = file::list(&dir(home));
    let pids = paths
        .iter()
        .filter_map(|path| file::name(path).strip_suffix(".json")?.parse().ok());
    pids.filter_map(|pid| session_of(home, pid, is_wanted))
        .collect()
}

fn session_of(home: &Path, pid: u32, is_wanted: Wanted<'_>) -> Option<OpenSession> {
    let status = StatusFile::read(home, pid)?;
    let cwd = status.cwd.clone().filter(|cwd| cwd.is_absolute())?;
    if !live::is_plain_name(&status.session_id) || !is_wanted(&cwd) {
        return None;
    }
    let process = ProcessId::of(pid).filter(|process| process.is_alive())?;
    if !status.is_of(process) {
        return None;
    }
    let id = &status.session_id;
    let usual = transcript_in(&home.join("projects").join(folder_name(&cwd)), id);
    let written = if usual.exists() {
        Some(usual.clone())
    } else {
        find_transcript(home, id)
    };
    // Our own calls are headless, and keep no transcript.
    if status.is_headless() && written.is_none() {
        return None;
    }
    Some(OpenSession {
        id: SessionId {
            agent: NAME.into(),
            id: id.clone(),
        },
        name: status.name.as_deref().map(text::one_line),
        cwd,
        process,
        transcript: written.unwrap_or(usual),
        takes_notices: status.messaging_socket_path.is_some() && !status.is_headless(),
        state: status.state(),
        since: status
            .status_updated_at
            .and_then(|at| Timestamp::from_millisecond(at).ok()),
    })
}

fn transcript_in(folder: &Path, id: &str) -> PathBuf {
    folder.join(format!("{id}.jsonl"))
}

/// A session that was resumed in another folder goes on writing where it began.
pub(super) fn find_transcript(home: &Path, id: &str) -> Option<PathBuf> {
    file::list(&home.join("projects"))
        .iter()
        .map(|folder| transcript_in(folder, id))
        .find(|path| path.is_file())
}

/// The model is told that another session sent it, and that it approves nothing.
pub(super) fn send(home: &Path, process: ProcessId, words: &str) -> Result<(), String> {
    let socket = StatusFile::of(home, process).and_then(|status| status.messaging_socket_path);
    let socket = socket.ok_or("it takes no messages")?;
    let line = json!({"type": "user", "message": {"role": "user", "content": words}});
    UnixStream::connect(socket)
        .and_then(|mut stream| stream.write_all(format!("{line}\n").as_bytes()))
        .map_err(|cause| format!("its socket cannot be written to ({cause})"))
}

/// `tasks/ID/N.json`, in the order in which they were made.
pub(super) fn tasks(home: &Path, id: &str) -> Vec<Task> {
    let read = |path: PathBuf| {
        let number: u64 = file::name(&path).strip_suffix(".json")?.parse().ok()?;
        let task = serde_json::from_slice(&file::read(&path).ok()??).ok()?;
        Some((number, Task::read(&task, "subject")?))
    };
    let paths = file::list(&home.join("tasks").join(id));
    let mut numbered: Vec<_> = paths.into_iter().filter_map(read).collect();
    numbered.sort_by_key(|(number, _)| *number);
    numbered.into_iter().map(|(_, task)| task).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The sessions that are found, given this process's status file with these fields changed.
    fn found(changes: Value) -> Vec<OpenSession> {
        let mut status = json!({"sessionId": "s-1", "cwd": "/work/shop", "status": "busy"});
        let fields = status.as_object_mut().unwrap();
        fields.extend(changes.as_object().unwrap().clone());
        let own = format!("sessions/{}.json", std::process::id());
        let home = crate::testing::folder(&[
            (&own, &status.to_string()),
            ("sessions/4194305.json", &status.to_string()),
            ("sessions/1.json", "{\"sessionId\":"),
            ("projects/-elsewhere/moved.jsonl", ""),
        ]);
        open(home.path(), &|cwd| cwd.starts_with("/work"))
    }

    #[test]
    fn a_status_file_counts_only_while_the_process_that_wrote_it_lives() {
        assert_eq!(found(json!({})).len(), 1);
        assert_eq!(found(json!({"startedAt": 1_000})), []);
        if let Some(tick) = process::start_tick(std::process::id()) {
            assert_eq!(found(json!({"procStart": tick})).len(), 1);
            assert_eq!(found(json!({"procStart": "0"})), []);
        }
    }

    #[test]
    fn our_own_calls_other_folders_and_ids_that_are_paths_are_left_out() {
        assert_eq!(found(json!({"entrypoint": "sdk-cli"})), []);
        assert_eq!(found(json!({"cwd": "/play"})), []);
        assert_eq!(found(json!({"sessionId": "../../x"})), []);
        let script = found(json!({"entrypoint": "sdk-cli", "sessionId": "moved"}));
        assert!(script[0].transcript.ends_with("-elsewhere/moved.jsonl"));
    }

    #[test]
    fn a_wait_says_what_it_is_for_and_an_unknown_status_says_nothing() {
        let state = |status, what| found(json!({"status": status, "waitingFor": what}))[0].state;
        assert_eq!(
            state("waiting", "permission prompt"),
            Some(SessionState::NeedsPermission)
        );
        assert_eq!(state("waiting", "input needed"), Some(SessionState::Asks));
        assert_eq!(state("dreaming", ""), None);
    }

    #[test]
    fn tasks_are_in_the_order_of_their_numbers() {
        let task = |subject| json!({"subject": subject, "status": "pending"}).to_string();
        let home = crate::testing::folder(&[
            ("tasks/s/10.json", &task("later")),
            ("tasks/s/9.json", &task("sooner")),
            ("tasks/s/11.json", "{"),
        ]);
        let texts: Vec<_> = tasks(home.path(), "s")
            .into_iter()
            .map(|task| task.text)
            .collect();
        assert_eq!(texts, ["sooner", "later"]);
    }
}
