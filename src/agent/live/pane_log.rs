//! A transcript as the lines of a live pane.

use std::fmt::Debug;

use jiff::Timestamp;

use super::cut;
use super::event::{SessionEvent, brief};
use crate::agent::host::Host;
use crate::file::{self, pages::Line};
use crate::run::{LogEntry, LogFormat, RunEvent, Tone};

#[derive(Debug)]
pub struct TranscriptLog<H>(pub H);

impl<H: Host + Debug + 'static> LogFormat for TranscriptLog<H> {
    fn read<'a>(&self, line: &'a Line) -> Option<LogEntry<'a>> {
        if self.0.is_bulk(line.text.as_bytes()) {
            return None;
        }
        let record = if line.cut {
            cut::parse(&line.text)?
        } else {
            serde_json::from_str(&line.text).ok()?
        };
        let events = self.0.events(&record).into_iter();
        let (tones, words): (Vec<_>, Vec<_>) = events.filter_map(describe).unzip();
        Some(LogEntry {
            time: None,
            event: RunEvent::remark(*tones.first()?, brief(&words.join(" · "))),
        })
    }

    fn instant(&self, line: &Line) -> Option<Timestamp> {
        // The same words inside a string would have their quotes escaped.
        let (_, rest) = line.text.rsplit_once(r#""timestamp":""#)?;
        rest.split_once('"')?.0.parse().ok()
    }

    /// Most of a transcript is bookkeeping, which would crowd the conversation out of the lines that a pane keeps.
    fn includes(&self, line: &Line) -> bool {
        self.read(line).is_some()
    }
}

fn describe(event: SessionEvent) -> Option<(Tone, String)> {
    Some(match event {
        SessionEvent::Prompted(words) => (Tone::Milestone, format!("you: {words}")),
        SessionEvent::Said(words) => (Tone::Plain, format!("agent: {words}")),
        SessionEvent::Called(call) if call.is_question => (Tone::Warning, call.words),
        SessionEvent::Called(call) => (Tone::Plain, call.words),
        SessionEvent::Asked(words) => (Tone::Warning, format!("asks: {words}")),
        SessionEvent::Trouble(words) => (Tone::Warning, words),
        SessionEvent::Edited(path) => (Tone::Plain, format!("edited {}", file::name(&path))),
        SessionEvent::Compacted => (Tone::Milestone, "compacted".into()),
        SessionEvent::Interrupted => (Tone::Warning, "interrupted".into()),
        SessionEvent::TurnEnded => (Tone::Milestone, "turn ended".into()),
        _ => return None,
    })
}
