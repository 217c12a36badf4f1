//! Agents that wait for the person in their own window.

use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::hook_event::HookEvent;
use crate::core::{Context, projects};
use crate::error::Result;
use crate::file::jsonl::JsonLines;
use crate::file::{self, Stamp, record};
use crate::text;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Wait {
    Permission,
    Question,
    /// A question that stays on screen while the agent works on.
    OpenQuestion,
    Idle,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Waiting {
    /// The session's id.
    pub id: String,
    pub project: PathBuf,
    pub wait: Wait,
    pub detail: String,
    pub since: Timestamp,
    /// The session's transcript, and how long that was.
    pub transcript: Option<(PathBuf, u64)>,
    /// The tool call that waits, where the agent says.
    #[serde(default)]
    pub call_id: Option<String>,
    /// The shell command that waits.
    #[serde(default)]
    pub command: Option<String>,
}

pub fn dir(cx: &Context) -> PathBuf {
    cx.state_dir.join("sessions")
}

/// A session waits for one thing at a time, and may have an open question besides.
fn path(cx: &Context, id: &str, wait: Wait) -> PathBuf {
    let name = if wait == Wait::OpenQuestion {
        text::fingerprint(&[id, "question"])
    } else {
        text::fingerprint(&[id])
    };
    dir(cx).join(name).with_extension("json")
}

impl Waiting {
    pub fn new(cx: &Context, project: &Path, event: &HookEvent, wait: Wait) -> Self {
        let transcript = event
            .transcript_path
            .as_ref()
            .map(|path| (path.clone(), Stamp::of(path).map_or(0, |stamp| stamp.len)));
        Self {
            id: event.session_id.clone(),
            project: project.into(),
            wait,
            detail: event.detail(),
            since: cx.now(),
            transcript,
            call_id: event.tool_use_id.clone(),
            command: event.command().map(String::from),
        }
    }

    pub(super) fn save(&self, cx: &Context) -> Result<()> {
        projects::remember(cx, &self.project)?;
        record::save(&path(cx, &self.id, self.wait), self)
    }

    pub(super) fn is_stored(&self, cx: &Context) -> bool {
        let stored = record::load::<Self>(&path(cx, &self.id, self.wait));
        stored.is_ok_and(|stored| stored.as_ref() == Some(self))
    }

    /// Removes whatever is recorded in the place of `wait`.
    pub fn clear(cx: &Context, id: &str, wait: Wait) -> Result<()> {
        file::remove(&path(cx, id, wait))
    }

    /// Whether the transcript has since gained such a record.
    pub fn is_followed_by(&self, is_wanted: impl Fn(&Value) -> bool) -> bool {
        let Some((path, len)) = &self.transcript else {
            return false;
        };
        JsonLines::open(path, *len)
            .is_ok_and(|records| records.values().any(|record| is_wanted(&record)))
    }
}

pub(super) fn stored(cx: &Context) -> impl Iterator<Item = (PathBuf, Waiting)> {
    record::records_in(&dir(cx))
        .into_iter()
        .filter_map(|path| record::load(&path).ok()?.map(|waiting| (path, waiting)))
}

#[cfg(test)]
mod tests {
    #[test]
    fn version_1_opens_whole() {
        crate::testing::assert_opens_whole::<super::Waiting>("version-1/session.json");
    }
}
