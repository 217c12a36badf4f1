//! Where a run stands, as the border of its pane tells it.

use jiff::Timestamp;

use super::usage::Usage;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RunState {
    Queued,
    Running,
    /// Waiting, at the person's request, before its next call.
    Held,
    /// Running, but silent for too long or past a timeout.
    Stuck,
    Done,
    /// The person ended it.
    Stopped,
    Broken,
}

#[derive(Clone, Debug, PartialEq)]
pub struct RunStatus {
    pub name: String,
    pub state: RunState,
    /// The state in a few words, such as "round 2/3".
    pub outcome: String,
    pub usage: Option<Usage>,
    pub last_activity: Option<Timestamp>,
}
