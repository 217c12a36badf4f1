//! Sessions that are open now, known from their agents' own files with no set-up. Those files are only read.

mod cut;
mod event;
mod pane_log;
mod progress;
mod reader;

use std::path::{Path, PathBuf};

use jiff::Timestamp;

pub use self::event::{SessionEvent, Task, TaskState, ToolCall};
pub use self::pane_log::TranscriptLog;
pub use self::progress::Progress;
pub use self::reader::TranscriptReader;
use crate::core::SessionId;
use crate::process::ProcessId;
use crate::text::pattern;

/// Whether sessions in this folder are of interest.
pub type Wanted<'a> = &'a dyn Fn(&Path) -> bool;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SessionState {
    Busy,
    Idle,
    NeedsPermission,
    /// It has put a question in its own window.
    Asks,
}

impl SessionState {
    pub fn is_waiting(self) -> bool {
        matches!(self, Self::NeedsPermission | Self::Asks)
    }
}

/// What is known of a session without reading its transcript.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OpenSession {
    pub id: SessionId,
    /// What its agent calls it.
    pub name: Option<String>,
    pub cwd: PathBuf,
    /// The one in whose terminal it is shown.
    pub process: ProcessId,
    /// It need not exist before the first prompt.
    pub transcript: PathBuf,
    /// Where the agent states it. Otherwise the transcript tells.
    pub state: Option<SessionState>,
    pub since: Option<Timestamp>,
    /// Its agent can be told something with no help from a hook.
    pub takes_notices: bool,
}

/// Whether the text can go into a path or a command as a session's id. Both agents use UUIDs.
pub fn is_session_id(text: &str) -> bool {
    pattern!("^[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}$").is_match(text)
}

/// Whether an id from an agent's own file is safe as a file's name.
pub fn is_plain_name(id: &str) -> bool {
    !id.is_empty()
        && id
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_whole_uuid_is_a_session_id() {
        let id = "00000001-0000-4000-8000-00000000abcd";
        assert!(is_session_id(id));
        for bad in [
            "",
            "--last",
            &id[1..],
            &format!("{id}\n"),
            &format!("{id};x"),
        ] {
            assert!(!is_session_id(bad), "{bad}");
        }
    }
}
