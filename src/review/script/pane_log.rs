//! `progress.log`, or plain JSONL events, as a pane shows it: without the script's bookkeeping.

use serde_json::Value;

use super::json_event::JsonEvent;
use super::log::{LogLine, LogMessage};
use crate::file::pages::Line;
use crate::run::{LogEntry, LogFormat, RunEvent, Tone};
use crate::text::{self, phrase};

#[derive(Debug)]
pub struct ScriptLog;

impl LogFormat for ScriptLog {
    fn read<'a>(&self, line: &'a Line) -> Option<LogEntry<'a>> {
        let record = LogLine::parse(&line.text);
        let event = if line.cut {
            let start = text::shorten(record.text.trim(), 120);
            RunEvent::remark(Tone::Warning, format!("{start} (a very long line)"))
        } else if line.text.starts_with('{') {
            JsonEvent::parse(&line.text).map_or_else(|| unreadable(line), |event| of_json(&event))
        } else {
            of_message(record.message(), line)?
        };
        Some(LogEntry {
            time: record.stamp.map(Into::into),
            event,
        })
    }

    fn lane(&self, line: &str) -> Option<String> {
        JsonEvent::parse(line)?.lane()
    }
}

fn of_message<'a>(message: LogMessage<'a>, line: &Line) -> Option<RunEvent<'a>> {
    match message {
        LogMessage::Run(RunEvent::Warning { text }) | LogMessage::Other(text)
            if is_bookkeeping(&text) =>
        {
            None
        }
        LogMessage::Run(event) => Some(event),
        LogMessage::Opened { .. } => Some(RunEvent::Started),
        LogMessage::Reopened { .. } => Some(RunEvent::Resumed),
        LogMessage::BrokenEvent => Some(unreadable(line)),
        LogMessage::Event(event) if is_said_in_words_too(&event) => None,
        LogMessage::Event(event) => Some(of_json(&event)),
        LogMessage::Other(text) if text.starts_with("WARNING") => {
            Some(RunEvent::remark(Tone::Warning, text))
        }
        LogMessage::Other(text) => Some(RunEvent::remark(Tone::Plain, text)),
        LogMessage::Mode(_)
        | LogMessage::Blank
        | LogMessage::RoundRule
        | LogMessage::QuestionRule
        | LogMessage::TotalRounds(_) => None,
    }
}

fn is_said_in_words_too(event: &JsonEvent) -> bool {
    matches!(
        event.kind(),
        "dimension_start" | "round_findings" | "round_end" | "dimension_done"
    )
}

fn is_bookkeeping(text: &str) -> bool {
    text::pattern!(
        r"(?x)^(
            Progress\ log: | Spec: | Tracker: | Session\ window
          | Issues: | Cost: | Health:\ +no\ issues | [0-9]+\ (verified|accepted|deferred|unresolved)$
          | [0-9]+\ unexpected\ change | (\?\?|[MADR]{1,2})\ +[^\ ]+$
        )"
    )
    .is_match(text)
}

fn unreadable(line: &Line) -> RunEvent<'static> {
    if line.unfinished {
        return RunEvent::remark(Tone::Plain, "(an event is being written)");
    }
    let start = text::shorten(LogLine::parse(&line.text).text, 80);
    RunEvent::remark(Tone::Warning, format!("unreadable event: {start}"))
}

fn of_json(event: &JsonEvent) -> RunEvent<'static> {
    let round = match event.number("round_number") {
        Some(round) => format!("round {round}"),
        None => "a round".into(),
    };
    match event.kind() {
        "dimension_start" => RunEvent::Started,
        "round_findings" => {
            let counts = event
                .findings()
                .map(|(priority, count)| format!("{count} {}", priority.word()));
            RunEvent::remark(
                Tone::Milestone,
                format!("{round} found {}", phrase::list(counts)),
            )
        }
        "round_end" => RunEvent::remark(Tone::Milestone, format!("{round} ended")),
        "dimension_done" => RunEvent::remark(
            Tone::Good,
            format!("done, {}", phrase::dollars(event.dollars())),
        ),
        _ => RunEvent::remark(Tone::Plain, every_field(event)),
    }
}

fn every_field(event: &JsonEvent) -> String {
    let mut words = event.kind().to_owned();
    for (name, value) in event.fields() {
        match (name.as_str(), value) {
            ("type" | "event" | "dimension", _) => {}
            (_, Value::String(text)) => words += &format!(" {name}: {text}"),
            (_, other) => words += &format!(" {name}: {other}"),
        }
    }
    text::one_line(&words)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shown(text: &str) -> Option<String> {
        let line = Line {
            start: 0,
            end: 0,
            text: text.into(),
            cut: false,
            unfinished: false,
        };
        ScriptLog.read(&line).map(|entry| entry.event.describe())
    }

    #[test]
    fn routine_noise_is_left_to_the_raw_view() {
        for noise in [
            "  WARNING: 2 unexpected change(s) after commit:",
            "    ?? a/b.md",
            "=====",
            "     3 verified",
        ] {
            assert_eq!(shown(&format!("[10:00:00] {noise}")), None, "{noise}");
        }
    }

    #[test]
    fn unknown_and_broken_events_mark_their_place() {
        assert_eq!(
            shown(r#"{"type": "note", "text": "a\u001b[2Jb", "n": 1}"#).unwrap(),
            "note text: ab n: 1"
        );
        assert_eq!(
            shown("[10:00:00] EVENT: {oops").unwrap(),
            "unreadable event: EVENT: {oops"
        );
    }
}
