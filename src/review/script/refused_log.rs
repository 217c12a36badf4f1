//! The log of a dimension that the person refused.

use super::pane_log::ScriptLog;
use crate::file::pages::Line;
use crate::run::{Ending, LogEntry, LogFormat, RunEvent, Tone};

/// The process knows only that it was sent SIGTERM, and `review.py` guesses that its parent session ended.
#[derive(Debug)]
pub struct RefusedLog;

impl LogFormat for RefusedLog {
    fn read<'a>(&self, line: &'a Line) -> Option<LogEntry<'a>> {
        let mut entry = ScriptLog.read(line)?;
        if let RunEvent::Ended {
            ending: Ending::Terminated,
            ..
        } = entry.event
        {
            entry.event = RunEvent::remark(Tone::Milestone, "you refused it");
        }
        Some(entry)
    }
}
