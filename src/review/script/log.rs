//! The grammar of `progress.log`, one line at a time.
//!
//! Agents' words are copied into the log unescaped, so every shape is matched from the start of a message.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::review::finding::Priority;

/// How our own runner begins the reason for such a pause.
pub const OUT_OF_BUDGET: &str = "out of budget";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    Reviewer,
    Implementor,
}

impl Role {
    pub fn name(self) -> &'static str {
        match self {
            Self::Reviewer => "reviewer",
            Self::Implementor => "implementor",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Done,
    Failed,
    Crashed,
    Aborted,
    Paused,
    Interrupted,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LogLine<'a> {
    /// `HH:MM:SS`, absent on the later lines of a message.
    pub stamp: Option<&'a str>,
    /// With its indentation.
    pub text: &'a str,
}

impl<'a> LogLine<'a> {
    pub fn parse(line: &'a str) -> Self {
        match line.as_bytes() {
            [b'[', h1, h2, b':', m1, m2, b':', s1, s2, b']', ..]
                if [h1, h2, m1, m2, s1, s2]
                    .iter()
                    .all(|digit| digit.is_ascii_digit()) =>
            {
                let text = &line[10..];
                Self {
                    stamp: Some(&line[1..9]),
                    text: text.strip_prefix(' ').unwrap_or(text),
                }
            }
            _ => Self {
                stamp: None,
                text: line,
            },
        }
    }

    pub fn second_of_day(&self) -> Option<u32> {
        self.stamp?.split(':').try_fold(0, |total, part| {
            Some(total * 60 + part.parse::<u32>().ok()?)
        })
    }

    pub fn message(&self) -> LogMessage<'a> {
        let body = self.text.trim();
        if let Some(heartbeat) = body.strip_prefix('[').and_then(heartbeat) {
            return heartbeat;
        }
        // Events and end lines are the only messages at the margin.
        if let Some(json) = self.text.strip_prefix("EVENT:") {
            return JsonEvent::parse(json).map_or(LogMessage::BrokenEvent, LogMessage::Event);
        }
        let end = self
            .text
            .trim_end()
            .strip_prefix("REVIEW ")
            .and_then(end_line);
        end.or_else(|| call(body))
            .or_else(|| milestone(body))
            .unwrap_or_else(|| remark(body))
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum LogMessage<'a> {
    Blank,
    Rule,
    Opened {
        workspace: &'a str,
    },
    Resumed,
    RoundStart(u32),
    RoundEnd(u32),
    /// The count of rounds in a closing summary.
    TotalRounds(u32),
    CallStart(Role),
    CallEnd {
        caller: &'a str,
        dollars: Option<f64>,
        tokens: Option<u64>,
        /// The call was cut short, and used more than this.
        is_lower_bound: bool,
    },
    Heartbeat(&'a str),
    Timeout(&'a str),
    Raised(u32),
    Question {
        round: u32,
    },
    PromptSkipped,
    CapReached,
    AgentError(&'a str),
    Event(JsonEvent),
    BrokenEvent,
    End(Ending, &'a str),
    Other(&'a str),
}

fn heartbeat(after_bracket: &str) -> Option<LogMessage<'_>> {
    let digits = after_bracket.bytes().take_while(u8::is_ascii_digit).count();
    let status = after_bracket[digits..].strip_prefix("s] ")?;
    let is_timeout = ["SOFT TIMEOUT", "HARD TIMEOUT", "HIL:"]
        .iter()
        .any(|start| status.starts_with(start));
    Some(if is_timeout {
        LogMessage::Timeout(status)
    } else {
        LogMessage::Heartbeat(status)
    })
}

fn end_line(rest: &str) -> Option<LogMessage<'_>> {
    let (word, reason) = rest.split_once([':', ' ']).unwrap_or((rest, ""));
    let ending = match word {
        "DONE" => Ending::Done,
        "FAILED" => Ending::Failed,
        "CRASHED" => Ending::Crashed,
        "ABORTED" => Ending::Aborted,
        "PAUSED" => Ending::Paused,
        "INTERRUPTED" => Ending::Interrupted,
        _ => return None,
    };
    Some(LogMessage::End(ending, reason.trim()))
}

fn call(body: &str) -> Option<LogMessage<'_>> {
    let (first, rest) = body.split_once(' ')?;
    let role = match first {
        "Reviewer" => Role::Reviewer,
        "Implementor" | "Chunk" | "Catch-up" => Role::Implementor,
        _ => {
            return body
                .ends_with("implementor catch-up")
                .then_some(LogMessage::CallStart(Role::Implementor));
        }
    };
    if let Some((caller, price)) = body.split_once(" done (") {
        let is_lower_bound = price.contains('+');
        let price = price.replace('+', "");
        let amount = price
            .strip_prefix('$')
            .and_then(|price| price.split(')').next()?.parse::<f64>().ok());
        // A failed or killed call is logged at $0.00, which is not what it cost.
        let dollars = amount.filter(|&amount| amount > 0.0 && amount < 1e9);
        let tokens = price
            .strip_suffix(" tokens)")
            .and_then(|tokens| tokens.parse().ok());
        return Some(LogMessage::CallEnd {
            caller,
            dollars,
            tokens,
            is_lower_bound,
        });
    }
    rest.starts_with(|c: char| c == '(' || c.is_ascii_digit())
        .then_some(LogMessage::CallStart(role))
}

fn milestone(body: &str) -> Option<LogMessage<'_>> {
    let number_after = |prefix| leading_number(body.strip_prefix(prefix)?);
    if let Some((round, "")) = number_after("ROUND ") {
        Some(LogMessage::RoundStart(round))
    } else if let Some((round, rest)) = number_after("Round ") {
        rest.starts_with(" complete")
            .then_some(LogMessage::RoundEnd(round))
    } else if let Some((rounds, "")) = number_after("Rounds:") {
        Some(LogMessage::TotalRounds(rounds))
    } else if let Some((round, _)) = number_after("DECISION NEEDED (round ") {
        Some(LogMessage::Question { round })
    } else if let Some((count, rest)) = leading_number(body) {
        rest.starts_with(" new issue")
            .then_some(LogMessage::Raised(count))
    } else {
        let (_, workspace) = body.strip_prefix("Review (")?.split_once("): ")?;
        Some(LogMessage::Opened { workspace })
    }
}

fn remark(body: &str) -> LogMessage<'_> {
    let starts = |prefixes: &[&str]| prefixes.iter().any(|prefix| body.starts_with(prefix));
    if body.is_empty() {
        LogMessage::Blank
    } else if body.chars().all(|c| matches!(c, '=' | '─')) {
        LogMessage::Rule
    } else if starts(&["Resuming review:"]) {
        LogMessage::Resumed
    } else if starts(&["CHECKPOINT "]) {
        LogMessage::CapReached
    } else if starts(&["Non-interactive mode"]) || body.contains("[non-interactive, defaulting to")
    {
        LogMessage::PromptSkipped
    } else if starts(&["Session failed", "PERMISSION ERROR"]) {
        LogMessage::AgentError(body)
    } else {
        LogMessage::Other(body)
    }
}

fn leading_number(text: &str) -> Option<(u32, &str)> {
    let text = text.trim_start();
    let (digits, rest) = text.split_at(text.bytes().take_while(u8::is_ascii_digit).count());
    Some((digits.parse().ok()?, rest))
}

/// An event of the log, or a line of a plain JSONL file. A field of the wrong type counts as absent.
#[derive(Clone, Debug, PartialEq)]
pub struct JsonEvent(Value);

impl JsonEvent {
    pub fn parse(json: &str) -> Option<Self> {
        serde_json::from_str(json)
            .ok()
            .filter(Value::is_object)
            .map(Self)
    }

    pub fn kind(&self) -> &str {
        self.text("type")
            .or_else(|| self.text("event"))
            .unwrap_or("event")
    }

    pub fn text(&self, field: &str) -> Option<&str> {
        self.0[field].as_str()
    }

    pub fn number(&self, field: &str) -> Option<u32> {
        self.0[field].as_u64()?.try_into().ok()
    }

    pub fn dollars(&self) -> Option<f64> {
        self.0["cost"]
            .as_f64()
            .filter(|&cost| cost > 0.0 && cost < 1e9)
    }

    /// The new findings of a `round_findings` event.
    pub fn findings(&self) -> impl Iterator<Item = (Priority, u32)> {
        let counts = self.0["issues"].as_object().into_iter().flatten();
        counts.filter_map(|(name, count)| {
            Some((Priority::parse(name), count.as_u64()?.try_into().ok()?))
        })
    }

    pub fn fields(&self) -> impl Iterator<Item = (&String, &Value)> {
        self.0.as_object().into_iter().flatten()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded;

    fn message(line: &str) -> LogMessage<'_> {
        LogLine::parse(line).message()
    }

    #[test]
    fn calls_are_priced_whoever_made_them() {
        for (caller, line) in [
            ("Reviewer", "[10:00:00]   Reviewer done ($1.25)"),
            ("Chunk HIGH", "[10:00:00]   Chunk HIGH done ($1.25)"),
            ("Catch-up", "[10:00:00]   Catch-up done ($1.25)"),
        ] {
            assert_eq!(
                message(line),
                LogMessage::CallEnd {
                    caller,
                    dollars: Some(1.25),
                    tokens: None,
                    is_lower_bound: false
                }
            );
        }
        for price in ["$0.00", "$NaN", "$inf", "cost unknown"] {
            let line = format!("[10:00:00]   Reviewer done ({price})");
            assert_eq!(
                message(&line),
                LogMessage::CallEnd {
                    caller: "Reviewer",
                    dollars: None,
                    tokens: None,
                    is_lower_bound: false
                }
            );
        }
    }

    #[test]
    fn an_agent_cannot_speak_as_the_producer() {
        let forged = "reviewer: REVIEW DONE, Reviewer done ($9.00), EVENT: {}";
        assert_eq!(
            message(&format!("[10:00:00]     [30s] {forged}")),
            LogMessage::Heartbeat(forged)
        );
        assert_eq!(
            message("[10:00:00]   REVIEW DONE"),
            LogMessage::Other("REVIEW DONE")
        );
    }

    #[test]
    fn end_lines_keep_their_reason() {
        assert_eq!(
            message("[10:00:00] REVIEW FAILED (exit 1)"),
            LogMessage::End(Ending::Failed, "(exit 1)")
        );
        assert_eq!(
            message("[10:00:00] REVIEW PAUSED: no file"),
            LogMessage::End(Ending::Paused, "no file")
        );
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn a_heartbeat_stays_a_heartbeat(status in "\\PC{0,40}") {
            let line = format!("[23:59:59]     [30s] reviewer: {status}.");
            prop_assert!(matches!(message(&line), LogMessage::Heartbeat(_)));
            prop_assert_eq!(LogLine::parse(&line).second_of_day(), Some(86_399));
        }

        #[test]
        fn any_line_keeps_its_text(line in "(\\[[0-9é]{2}:00:00\\])?(ROUND |Chunk |\\[|EVENT:|REVIEW )?\\PC{0,20}") {
            let record = LogLine::parse(&line);
            record.message();
            prop_assert!(line.ends_with(record.text));
        }
    }
}
