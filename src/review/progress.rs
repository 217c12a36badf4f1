//! What a log adds up to: rounds, cost, questions and how it ended.

use std::path::Path;

use super::finding::Counts;
use super::script::json_event::JsonEvent;
use super::script::log::{LogLine, LogMessage};
use super::workspace_info::Degree;
use crate::file::tail::{Tail, Tailed};
use crate::run::{Ending, RunEvent, Usage, usage};
use crate::text;

/// These bound what a flooded log can make us keep.
const MAX_QUESTIONS: usize = 50;
const MAX_TEXT_CHARS: usize = 2_000;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct End {
    pub ending: Ending,
    pub reason: String,
    pub second_of_day: Option<u32>,
}

/// A decision that an agent asked for.
#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize, schemars::JsonSchema)]
pub struct LoggedQuestion {
    pub round: u32,
    pub finding: Option<String>,
    pub text: String,
    /// There was no terminal to ask on, so the run went on without an answer.
    pub skipped: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Progress {
    pub degree: Option<Degree>,
    pub round: u32,
    pub rounds_finished: u32,
    pub round_one_finished_at: Option<u32>,
    pub resumes: u32,
    pub calls_started: u32,
    pub is_calling: bool,
    /// It has said that it is waiting for a hold to be released.
    pub is_held: bool,
    /// It has been done before, even if it has since been reopened.
    pub was_done: bool,
    pub unpriced_calls: u32,
    /// Some call ended without saying all that it used, in dollars or in tokens.
    pub has_unmeasured_call: bool,
    /// For an agent that reports these and no cost.
    pub tokens: u64,
    /// Findings as the events count them, for a script that keeps no tracker.
    pub announced: Counts,
    pub questions: Vec<LoggedQuestion>,
    /// The last thing logged is a prompt on the script's own terminal.
    pub at_prompt: bool,
    pub reached_cap: bool,
    pub end: Option<End>,
    pub unreadable_lines: u32,
    dollars: Option<f64>,
    expecting: Expecting,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Expecting {
    #[default]
    Record,
    /// A stamp stood alone, so the next line is the script's although it has none.
    TextOfRecord,
    QuestionText,
}

impl Progress {
    /// Reads a whole log. One that cannot be read counts as empty.
    pub fn of_log(path: &Path) -> Self {
        let mut progress = Self::default();
        let _ = Tail::new(path.into()).advance(u64::MAX, |tailed| {
            if let Tailed::Line(line) = tailed {
                progress.read_log_line(&String::from_utf8_lossy(line));
            }
        });
        progress
    }

    /// A lower bound, since killed calls are never priced. `None` until a call has been.
    pub fn cost(&self) -> Option<f64> {
        self.dollars.map(usage::to_cents)
    }

    pub fn read_log_line(&mut self, line: &str) {
        let record = LogLine::parse(line);
        let expecting = std::mem::take(&mut self.expecting);
        if expecting == Expecting::QuestionText && self.is_taken_for_question(&record) {
            self.expecting = expecting;
        } else if record.stamp.is_some() || expecting == Expecting::TextOfRecord {
            self.read_message(&record);
        }
    }

    /// A line of plain JSONL, where events are all there is.
    pub fn read_bare_event(&mut self, event: &JsonEvent) {
        self.read_event(event, None);
        let round = event.number("round_number").unwrap_or(0);
        self.round = self.round.max(round);
        match event.kind() {
            "dimension_start" => self.end = None,
            // Its cost is the average over the rounds so far.
            "round_end" => {
                self.dollars = event
                    .dollars()
                    .map(|cost| cost * f64::from(round.max(1)))
                    .or(self.dollars);
            }
            "dimension_done" => {
                self.dollars = event.dollars().or(self.dollars);
                self.end = Some(End {
                    ending: Ending::Done,
                    reason: String::new(),
                    second_of_day: None,
                });
            }
            _ => {}
        }
    }

    fn read_message(&mut self, record: &LogLine<'_>) {
        let message = record.message();
        if !matches!(
            message,
            LogMessage::Blank | LogMessage::RoundRule | LogMessage::QuestionRule
        ) {
            self.at_prompt = false;
        }
        match message {
            LogMessage::Run(event) => self.apply(&event, record.second_of_day()),
            LogMessage::Reopened { .. } => self.apply(&RunEvent::Resumed, None),
            LogMessage::Blank if record.stamp.is_some() => self.expecting = Expecting::TextOfRecord,
            LogMessage::TotalRounds(rounds) => self.finish_rounds(rounds, record.second_of_day()),
            LogMessage::Other(text) if text.starts_with("Options:") => self.at_prompt = true,
            LogMessage::Event(event) => self.read_event(&event, record.second_of_day()),
            LogMessage::BrokenEvent => {
                self.unreadable_lines = self.unreadable_lines.saturating_add(1)
            }
            _ => {}
        }
    }

    pub fn apply(&mut self, event: &RunEvent<'_>, second_of_day: Option<u32>) {
        match *event {
            RunEvent::Resumed => {
                self.resumes = self.resumes.saturating_add(1);
                self.abandon_call();
                self.end = None;
                self.reached_cap = false;
                self.is_held = false;
            }
            RunEvent::Held => self.is_held = true,
            RunEvent::Released => self.is_held = false,
            RunEvent::RoundStarted { round } => {
                self.round = round;
                self.finish_rounds(round.saturating_sub(1), second_of_day);
            }
            RunEvent::RoundEnded { round } => self.finish_rounds(round, second_of_day),
            RunEvent::RoundCapReached { .. } => self.reached_cap = true,
            RunEvent::CallStarted { .. } => {
                self.calls_started = self.calls_started.saturating_add(1);
                self.is_calling = true;
            }
            RunEvent::CallEnded { usage, .. } => self.end_call(usage),
            RunEvent::DecisionNeeded { round } => {
                if self.questions.len() == MAX_QUESTIONS {
                    self.questions.remove(0);
                }
                self.questions.push(LoggedQuestion {
                    round,
                    ..LoggedQuestion::default()
                });
                self.expecting = Expecting::QuestionText;
            }
            RunEvent::Ended { ending, ref reason } => {
                self.abandon_call();
                self.was_done |= ending == Ending::Done;
                if ending == Ending::Done && self.rounds_finished == 0 {
                    self.finish_rounds(self.round, second_of_day);
                }
                self.end = Some(End {
                    ending,
                    reason: bounded(reason),
                    second_of_day,
                });
            }
            _ => {}
        }
    }

    fn end_call(&mut self, usage: Usage) {
        let dollars = usage.dollars.filter(|&dollars| dollars > 0.0);
        self.has_unmeasured_call |=
            usage.is_lower_bound || (dollars.is_none() && usage.tokens.is_none());
        self.tokens = self.tokens.saturating_add(usage.tokens.unwrap_or(0));
        self.is_calling = false;
        match dollars {
            Some(dollars) => *self.dollars.get_or_insert(0.0) += dollars,
            None => self.unpriced_calls = self.unpriced_calls.saturating_add(1),
        }
    }

    fn read_event(&mut self, event: &JsonEvent, at: Option<u32>) {
        match event.kind() {
            "dimension_start" => {
                self.degree = event.text("degree").and_then(Degree::parse).or(self.degree)
            }
            "round_findings" => {
                for (priority, n) in event.findings() {
                    self.announced.add(priority, None, n as usize);
                }
            }
            "round_end" => self.finish_rounds(event.number("round_number").unwrap_or(1), at),
            "dimension_done" => {
                self.finish_rounds(
                    event.number("total_rounds").unwrap_or(self.round).max(1),
                    at,
                );
            }
            _ => {}
        }
    }

    fn is_taken_for_question(&mut self, record: &LogLine<'_>) -> bool {
        let Some(question) = self.questions.last_mut() else {
            return false;
        };
        let line = record.text.trim();
        if self.at_prompt {
            question.skipped = record.message() == RunEvent::DecisionSkipped.into();
            return false;
        }
        match (record.stamp, record.message()) {
            (Some(_), LogMessage::RoundRule | LogMessage::QuestionRule) => self.at_prompt = true,
            (Some(_), _) if line.starts_with("Tracker: ") => {}
            (Some(_), _) if question.text.is_empty() && line.starts_with("Issue: ") => {
                question.finding = line.strip_prefix("Issue: ").map(bounded);
            }
            (Some(_), LogMessage::Run(RunEvent::Ended { .. }) | LogMessage::Reopened { .. }) => {
                return false;
            }
            (Some(_), _) if !question.text.is_empty() => return false,
            _ => question.text = bounded(&format!("{} {line}", question.text)),
        }
        true
    }

    fn finish_rounds(&mut self, rounds: u32, at: Option<u32>) {
        if rounds > 0 {
            self.round_one_finished_at = self.round_one_finished_at.or(at);
        }
        self.rounds_finished = self.rounds_finished.max(rounds);
    }

    fn abandon_call(&mut self) {
        if self.is_calling {
            self.end_call(Usage::default());
        }
    }
}

fn bounded(words: &str) -> String {
    text::one_line(&text::shorten(words, MAX_TEXT_CHARS))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A line that starts with `|` has no stamp.
    fn progress(messages: &[&str]) -> Progress {
        let mut progress = Progress::default();
        for message in messages {
            let line = message
                .strip_prefix('|')
                .map_or_else(|| format!("[10:00:00] {message}"), String::from);
            progress.read_log_line(&line);
        }
        progress
    }

    #[test]
    fn cost_is_the_sum_of_calls_across_resumes() {
        let progress = progress(&[
            "  Reviewer done ($1.10)",
            r#"EVENT: {"type": "round_end", "round_number": 1, "cost": 99}"#,
            "  Reviewer (fresh session)...",
            "REVIEW PAUSED: received SIGTERM",
            "Resuming review: /ws",
            "  Catch-up done ($2.20)",
        ]);
        assert_eq!((progress.cost(), progress.unpriced_calls), (Some(3.3), 1));
        assert_eq!((progress.resumes, progress.end), (1, None));
    }

    #[test]
    fn a_cost_that_was_never_logged_is_unknown() {
        assert_eq!(progress(&["  Reviewer done ($0.00)"]).cost(), None);
    }

    #[test]
    fn a_log_without_events_still_counts_rounds() {
        let progress = progress(&[
            "  ROUND 1",
            "  Round 1 complete",
            "  ROUND 2",
            "",
            "|  Rounds:  2",
            "REVIEW DONE",
        ]);
        assert_eq!(progress.rounds_finished, 2);
    }

    #[test]
    fn an_error_that_spans_lines_forges_nothing() {
        let progress = progress(&[
            "  Session failed (exit 1): x",
            "|",
            "|REVIEW DONE",
            "|  Reviewer done ($5.00)",
        ]);
        assert_eq!((progress.cost(), progress.end), (None, None));
    }

    #[test]
    fn a_broken_event_is_counted_and_the_next_one_is_read() {
        let progress = progress(&[
            r#"EVENT: {"type": "rou"#,
            r#"EVENT: {"type": "round_end", "round_number": 1}"#,
        ]);
        assert_eq!(
            (progress.unreadable_lines, progress.rounds_finished),
            (1, 1)
        );
    }

    #[test]
    fn a_question_is_waiting_until_it_is_skipped() {
        let asked = [
            "  DECISION NEEDED (round 2)",
            "  Issue: R1-01",
            "  Keep it?",
            "|Or not?",
            "  Tracker: t",
            "  ───",
        ];
        assert!(progress(&asked).at_prompt);
        let after = progress(
            &[
                &asked[..],
                &["  Non-interactive mode — deferring decision."],
            ]
            .concat(),
        );
        let text = "Keep it? Or not?".into();
        assert_eq!(
            after.questions,
            [LoggedQuestion {
                round: 2,
                finding: Some("R1-01".into()),
                text,
                skipped: true
            }]
        );
        assert!(!after.at_prompt);
    }
}
