//! Log lines retold for a person, with the producer's bookkeeping left out.

use serde_json::Value;

use super::log::{Ending, Event, Message, Record};
use crate::system::page::Line;
use crate::system::{text, words};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tone {
    Plain,
    Milestone,
    Good,
    Warning,
    Bad,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Activity<'a> {
    pub stamp: Option<&'a str>,
    pub tone: Tone,
    pub text: String,
}

/// `None` for a line that only the raw view shows.
pub fn retell(line: &Line) -> Option<Activity<'_>> {
    let record = Record::parse(&line.text);
    let is_bare_event = line.text.starts_with('{');
    let (tone, text) = match record.message() {
        _ if line.cut => (
            Tone::Warning,
            format!(
                "{} (a very long line)",
                text::shorten(record.text.trim(), 120)
            ),
        ),
        _ if is_bare_event => {
            Event::parse(&line.text).map_or_else(|| unreadable(line), |event| bare_event(&event))
        }
        Message::BrokenEvent => unreadable(line),
        Message::Event(event) if is_known(&event) => return None,
        Message::Event(event) => bare_event(&event),
        Message::Blank | Message::Rule | Message::TotalRounds(_) => return None,
        Message::Opened { .. } => (Tone::Milestone, "started".into()),
        Message::Resumed => (Tone::Milestone, "resumed".into()),
        Message::RoundStart(round) => (Tone::Milestone, format!("round {round} began")),
        Message::RoundEnd(round) => (Tone::Milestone, format!("round {round} ended")),
        Message::CallStart(role) => (Tone::Plain, format!("{} called", role.name())),
        Message::CallEnd {
            caller,
            tokens: Some(tokens),
            ..
        } => (
            Tone::Plain,
            format!("{} done, {tokens} tokens", caller.to_lowercase()),
        ),
        Message::CallEnd {
            caller, dollars, ..
        } => (
            Tone::Plain,
            format!(
                "{} done, {}",
                caller.to_lowercase(),
                words::dollars(dollars)
            ),
        ),
        Message::Heartbeat(status) => (Tone::Plain, status.into()),
        Message::Timeout(text) => (Tone::Warning, text.into()),
        Message::Raised(count) => (Tone::Milestone, words::count(count as usize, "new finding")),
        Message::Question { .. } => (Tone::Warning, "the agent asked for a decision:".into()),
        Message::PromptSkipped => (
            Tone::Warning,
            "nobody could be asked, so the run went on".into(),
        ),
        Message::CapReached => (
            Tone::Warning,
            "round cap reached; what is still open gets deferred".into(),
        ),
        Message::AgentError(text) => (Tone::Bad, text.into()),
        Message::End(Ending::Done, _) => (Tone::Good, "done".into()),
        Message::End(..) => (Tone::Bad, record.text.trim_start_matches("REVIEW ").into()),
        Message::Other(text) if is_bookkeeping(text) => return None,
        Message::Other(text) if text.starts_with("WARNING") => (Tone::Warning, text.into()),
        Message::Other(text) => (Tone::Plain, text.into()),
    };
    Some(Activity {
        stamp: record.stamp,
        tone,
        text,
    })
}

/// The plain lines around these say the same.
fn is_known(event: &Event) -> bool {
    matches!(
        event.kind(),
        "dimension_start" | "round_findings" | "round_end" | "dimension_done"
    )
}

fn is_bookkeeping(text: &str) -> bool {
    text::pattern!(
        r"(?x)^(
            Mode: | Progress\ log: | Spec: | Tracker: | Session\ window
          | Issues: | Cost: | Health:\ +no\ issues | [0-9]+\ (verified|accepted|deferred|unresolved)$
          | WARNING:\ [0-9]+\ unexpected\ change | (\?\?|[MADR]{1,2})\ +[^\ ]+$
        )"
    )
    .is_match(text)
}

fn unreadable(line: &Line) -> (Tone, String) {
    if line.unfinished {
        (Tone::Plain, "(an event is being written)".into())
    } else {
        (
            Tone::Warning,
            format!(
                "unreadable event: {}",
                text::shorten(Record::parse(&line.text).text, 80)
            ),
        )
    }
}

fn bare_event(event: &Event) -> (Tone, String) {
    let round = event
        .number("round_number")
        .map_or_else(|| "a round".into(), |round| format!("round {round}"));
    match event.kind() {
        "dimension_start" => (Tone::Milestone, "started".into()),
        "round_findings" => {
            let counts = event
                .findings()
                .map(|(priority, count)| format!("{count} {}", priority.word()));
            (
                Tone::Milestone,
                format!("{round} found {}", words::list(counts)),
            )
        }
        "round_end" => (Tone::Milestone, format!("{round} ended")),
        "dimension_done" => (
            Tone::Good,
            format!("done, {}", words::dollars(event.dollars())),
        ),
        kind => {
            let details = event
                .fields()
                .filter(|(name, _)| !["type", "event", "dimension"].contains(&name.as_str()));
            let details = details.map(|(name, value)| match value {
                Value::String(text) => format!(" {name}: {text}"),
                other => format!(" {name}: {other}"),
            });
            (
                Tone::Plain,
                text::one_line(&format!("{kind}{}", details.collect::<String>())),
            )
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn retold(text: &str) -> Option<String> {
        let line = Line {
            start: 0,
            end: 0,
            text: text.into(),
            cut: false,
            unfinished: false,
        };
        retell(&line).map(|activity| activity.text)
    }

    #[test]
    fn routine_noise_is_left_to_the_raw_view() {
        for noise in [
            "  WARNING: 2 unexpected change(s) after commit:",
            "    ?? a/b.md",
            "=====",
            "     3 verified",
        ] {
            assert_eq!(retold(&format!("[10:00:00] {noise}")), None, "{noise}");
        }
    }

    #[test]
    fn unknown_and_broken_events_mark_their_place() {
        assert_eq!(
            retold(r#"{"type": "note", "text": "a\u001b[2Jb", "n": 1}"#).unwrap(),
            "note text: ab n: 1"
        );
        assert_eq!(
            retold("[10:00:00] EVENT: {oops").unwrap(),
            "unreadable event: EVENT: {oops"
        );
    }
}
