//! What hooks and cockpits know of each other: agents that wait at a prompt, and whether anyone is at a cockpit.

use std::path::{Path, PathBuf};

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use crate::system::file::{self, Stamp};
use crate::system::process::ProcessId;
use crate::system::{Context, Result, process, projects, store, text};

/// A session that was closed at its prompt never says so.
const FORGOTTEN: SignedDuration = SignedDuration::from_hours(8);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Wait {
    Permission,
    Idle,
}

/// An agent that waits in its own window.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Session {
    pub id: String,
    pub project: PathBuf,
    pub wait: Wait,
    pub detail: String,
    pub since: Timestamp,
    /// Its transcript, and how long that was. Growth shows that the agent has moved on, which no hook reports.
    pub transcript: Option<(PathBuf, u64)>,
}

pub fn sessions_dir(cx: &Context) -> PathBuf {
    cx.state_dir.join("sessions")
}

impl Session {
    fn path(cx: &Context, id: &str) -> PathBuf {
        sessions_dir(cx).join(text::fingerprint(&[id])).with_extension("json")
    }

    pub fn save(&self, cx: &Context) -> Result<()> {
        for path in store::records_in(&sessions_dir(cx)).iter().filter(|path| is_old(cx, path)) {
            file::remove(path)?;
        }
        projects::remember(cx, &self.project)?;
        store::save(&Self::path(cx, &self.id), self)
    }

    pub fn clear(cx: &Context, id: &str) -> Result<()> {
        file::remove(&Self::path(cx, id))
    }

    pub fn waiting(cx: &Context) -> Vec<Self> {
        let has_moved_on = |session: &Self| {
            session
                .transcript
                .as_ref()
                .is_some_and(|(path, len)| Stamp::of(path).is_some_and(|now| now.len > *len))
        };
        let recent = store::records_in(&sessions_dir(cx)).into_iter().filter(|path| !is_old(cx, path));
        recent.filter_map(|path| store::load(&path).ok()?).filter(|session| !has_moved_on(session)).collect()
    }
}

fn is_old(cx: &Context, path: &Path) -> bool {
    Stamp::of(path).is_some_and(|stamp| cx.now().duration_since(stamp.modified()) > FORGOTTEN)
}

/// An open cockpit. A hook holds an agent's question only while someone is using one that shows the project.
#[derive(Debug, Serialize, Deserialize)]
pub struct Presence {
    process: ProcessId,
    projects: Vec<PathBuf>,
    last_used: Timestamp,
}

impl Presence {
    fn dir(cx: &Context) -> PathBuf {
        cx.state_dir.join("cockpits")
    }

    fn own_path(cx: &Context) -> PathBuf {
        Self::dir(cx).join(format!("{}.json", std::process::id()))
    }

    pub fn announce(cx: &Context, shown: &[PathBuf], last_used: Timestamp) -> Result<()> {
        let Some(process) = ProcessId::of(std::process::id()) else { return Ok(()) };
        store::save(
            &Self::own_path(cx),
            &Self {
                process,
                projects: shown.iter().map(|project| projects::main_checkout(project)).collect(),
                last_used,
            },
        )
    }

    pub fn withdraw(cx: &Context) {
        // If it stays, its process is seen to be gone.
        let _ = file::remove(&Self::own_path(cx));
    }

    /// When a live cockpit that shows `project` was last used.
    pub fn last_used(cx: &Context, project: &Path) -> Option<Timestamp> {
        let live = store::records_in(&Self::dir(cx)).into_iter().filter_map(|path| {
            let presence: Self = store::load(&path).ok()??;
            if presence.process.life() == process::Life::Running { Some(presence) } else { None }
        });
        live.filter(|presence| presence.projects.contains(&projects::main_checkout(project)))
            .map(|presence| presence.last_used)
            .max()
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn version_1_opens_whole() {
        crate::testing::assert_opens_whole::<super::Session>("version-1/session.json");
    }
}
