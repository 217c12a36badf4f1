//! Our own log of a run: one `RunEvent` to a line, as JSON.

use std::fs::File;
use std::io;

use serde::{Deserialize, Serialize};

use super::event::{RunEvent, Tone};
use super::log::{LogEntry, LogFormat};
use crate::core::Context;
use crate::file;
use crate::file::pages::Line;

#[derive(Debug)]
pub struct EventLog;

#[derive(Serialize, Deserialize)]
struct TimedEvent<'a> {
    time: String,
    #[serde(flatten)]
    event: RunEvent<'a>,
}

pub fn append(cx: &Context, log: &File, event: RunEvent<'_>) -> io::Result<()> {
    let time = cx
        .zone
        .to_datetime(cx.now())
        .strftime("%H:%M:%S")
        .to_string();
    let line = serde_json::to_string(&TimedEvent { time, event })? + "\n";
    file::append(log, line.as_bytes())
}

impl LogFormat for EventLog {
    fn read<'a>(&self, line: &'a Line) -> Option<LogEntry<'a>> {
        match serde_json::from_str(&line.text) {
            Ok(TimedEvent { time, event }) => Some(LogEntry {
                time: Some(time.into()),
                event,
            }),
            Err(_) if line.unfinished => None,
            // Another release may have written it.
            Err(_) => Some(LogEntry {
                time: None,
                event: RunEvent::remark(Tone::Plain, &line.text),
            }),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::file::pages::Pages;

    #[test]
    fn events_come_back_and_a_strange_line_is_shown_as_it_is() {
        let home = tempfile::tempdir().unwrap();
        let path = home.path().join("log");
        let log = file::open_private(&path).unwrap();
        let event = RunEvent::Activity {
            seconds: 3,
            text: "two\nlines \"quoted\"".into(),
        };
        append(&Context::at_home(home.path()), &log, event.clone()).unwrap();
        file::append(&log, b"[09:00:00]   started\n{\"time\"").unwrap();

        let lines: Vec<_> = Pages::open(&path).unwrap().unwrap().after(0).collect();
        let events: Vec<_> = lines
            .iter()
            .filter_map(|line| Some(EventLog.read(line)?.event))
            .collect();
        assert_eq!(
            events,
            [event, RunEvent::remark(Tone::Plain, "[09:00:00]   started")]
        );
    }
}
