//! What the Logs tab is sent. A log is named by its place among those that are watched.

use crate::error::Result;
use crate::run::record::Filter;
use crate::run::record::census::Census;

pub enum WatchMessage {
    Counted(usize, Box<Census>),
    PipeEnded(usize, Result<()>),
    Filter(Filter),
    Split(Option<String>),
    Search(String),
    /// All that may be read of a line that is too long for a pane.
    WholeLine {
        log: usize,
        start: u64,
        text: Result<String>,
    },
}
