//! What is recorded of a session that someone has open with an agent. `tracking` keeps it current.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::core::{Context, SessionId};
use crate::file::record;
use crate::process::ProcessId;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Session {
    pub id: SessionId,
    /// Its agent's own folder, which need not be the one that the cockpit would find.
    pub home: PathBuf,
    pub processes: Vec<ProcessId>,
    /// Known only once a hook of the session has run.
    pub transcript: Option<PathBuf>,
    /// The checkouts that it has worked in or asked from.
    pub projects: Vec<PathBuf>,
    pub has_ended: bool,
}

pub(super) fn path(cx: &Context, id: &str) -> PathBuf {
    cx.state_for("agents", id).with_extension("json")
}

impl Session {
    pub fn load(cx: &Context, id: &str) -> Option<Self> {
        record::load(&path(cx, id)).ok()?
    }

    pub fn works_in(&mut self, checkout: &Path) {
        if !self.projects.iter().any(|known| known == checkout) {
            self.projects.push(checkout.into());
        }
    }
}
