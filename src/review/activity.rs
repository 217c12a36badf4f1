//! Log lines retold for a person, with the producer's bookkeeping left out.

use serde_json::Value;

use super::script::log::{Ending, JsonEvent, LogLine, LogMessage};
use crate::file::pages::Line;
use crate::text::{self, phrase};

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
    let record = LogLine::parse(&line.text);
    let is_bare_event = line.text.starts_with('{');
    let (tone, text) = match record.message() {
        _ if line.cut => (
            Tone::Warning,
            format!(
                "{} (a very long line)",
                text::shorten(record.text.trim(), 120)
            ),
        ),
        _ if is_bare_event => JsonEvent::parse(&line.text)
            .map_or_else(|| unreadable(line), |event| bare_event(&event)),
        LogMessage::BrokenEvent => unreadable(line),
        LogMessage::Event(event) if is_known(&event) => return None,
        LogMessage::Event(event) => bare_event(&event),
        LogMessage::Blank | LogMessage::Rule | LogMessage::TotalRounds(_) => return None,
        LogMessage::Opened { .. } => (Tone::Milestone, "started".into()),
        LogMessage::Resumed => (Tone::Milestone, "resumed".into()),
        LogMessage::RoundStart(round) => (Tone::Milestone, format!("round {round} began")),
        LogMessage::RoundEnd(round) => (Tone::Milestone, format!("round {round} ended")),
        LogMessage::CallStart(role) => (Tone::Plain, format!("{} called", role.name())),
        LogMessage::CallEnd {
            caller,
            tokens: Some(tokens),
            ..
        } => (
            Tone::Plain,
            format!("{} done, {tokens} tokens", caller.to_lowercase()),
        ),
        LogMessage::CallEnd {
            caller, dollars, ..
        } => (
            Tone::Plain,
            format!(
                "{} done, {}",
                caller.to_lowercase(),
                phrase::dollars(dollars)
            ),
        ),
        LogMessage::Heartbeat(status) => (Tone::Plain, status.into()),
        LogMessage::Timeout(text) => (Tone::Warning, text.into()),
        LogMessage::Raised(count) => (
            Tone::Milestone,
            phrase::count(count as usize, "new finding"),
        ),
        LogMessage::Question { .. } => (Tone::Warning, "the agent asked for a decision:".into()),
        LogMessage::PromptSkipped => (
            Tone::Warning,
            "nobody could be asked, so the run went on".into(),
        ),
        LogMessage::CapReached => (
            Tone::Warning,
            "round cap reached; what is still open gets deferred".into(),
        ),
        LogMessage::AgentError(text) => (Tone::Bad, text.into()),
        LogMessage::End(Ending::Done, _) => (Tone::Good, "done".into()),
        LogMessage::End(..) => (Tone::Bad, record.text.trim_start_matches("REVIEW ").into()),
        LogMessage::Other(text) if is_bookkeeping(text) => return None,
        LogMessage::Other(text) if text.starts_with("WARNING") => (Tone::Warning, text.into()),
        LogMessage::Other(text) => (Tone::Plain, text.into()),
    };
    Some(Activity {
        stamp: record.stamp,
        tone,
        text,
    })
}

/// The plain lines around these say the same.
fn is_known(event: &JsonEvent) -> bool {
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
                text::shorten(LogLine::parse(&line.text).text, 80)
            ),
        )
    }
}

fn bare_event(event: &JsonEvent) -> (Tone, String) {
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
                format!("{round} found {}", phrase::list(counts)),
            )
        }
        "round_end" => (Tone::Milestone, format!("{round} ended")),
        "dimension_done" => (
            Tone::Good,
            format!("done, {}", phrase::dollars(event.dollars())),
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
