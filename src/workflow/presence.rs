//! Whether anyone is at a cockpit, which a hook needs to know before it holds an agent's question.

use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::core::{Context, projects};
use crate::error::Result;
use crate::file::{self, record};
use crate::process::{self, ProcessId};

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
        let Some(process) = ProcessId::of(std::process::id()) else {
            return Ok(());
        };
        record::save_quickly(
            &Self::own_path(cx),
            &Self {
                process,
                projects: shown
                    .iter()
                    .map(|project| projects::main_checkout(project))
                    .collect(),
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
        let live = record::records_in(&Self::dir(cx))
            .into_iter()
            .filter_map(|path| {
                let presence: Self = record::load(&path).ok()??;
                if presence.process.life() == process::Life::Running {
                    Some(presence)
                } else {
                    None
                }
            });
        live.filter(|presence| {
            presence
                .projects
                .contains(&projects::main_checkout(project))
        })
        .map(|presence| presence.last_used)
        .max()
    }
}
