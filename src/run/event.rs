//! What can happen in a run, and how it is told to a person.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use super::usage::Usage;
use crate::text::phrase;

/// Its text is borrowed where it was read from a log, since a long one has millions of lines.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "snake_case")]
pub enum RunEvent<'a> {
    Started,
    Resumed,
    RoundStarted {
        round: u32,
    },
    RoundEnded {
        round: u32,
    },
    RoundCapReached {
        round: u32,
    },
    /// It waits before its next call, because the person asked it to.
    Held,
    Released,
    CallStarted {
        caller: Cow<'a, str>,
        is_second_try: bool,
    },
    /// What the agent is doing, so many seconds into its call.
    Activity {
        seconds: u64,
        text: Cow<'a, str>,
    },
    CallEnded {
        caller: Cow<'a, str>,
        usage: Usage,
    },
    FindingsRaised {
        count: u32,
    },
    DecisionNeeded {
        round: u32,
    },
    /// There was nobody to ask, so the run went on without the decision.
    DecisionSkipped,
    Warning {
        text: Cow<'a, str>,
    },
    /// Anything else that is worth a line in the pane.
    Remark {
        tone: Tone,
        text: Cow<'a, str>,
    },
    Ended {
        ending: Ending,
        reason: Cow<'a, str>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    Done,
    Failed,
    Crashed,
    Aborted,
    Interrupted,
    Paused,
    /// Paused by SIGTERM.
    Terminated,
    /// Paused for want of money.
    OutOfBudget,
}

impl Ending {
    pub fn word(self) -> &'static str {
        match self {
            Self::Done => "DONE",
            Self::Failed => "FAILED",
            Self::Crashed => "CRASHED",
            Self::Aborted => "ABORTED",
            Self::Interrupted => "INTERRUPTED",
            Self::Paused | Self::Terminated | Self::OutOfBudget => "PAUSED",
        }
    }

    /// "PAUSED: out of budget", or "FAILED (exit 1)".
    pub fn with_reason(self, reason: &str) -> String {
        let word = self.word();
        if reason.is_empty() {
            word.into()
        } else if reason.starts_with('(') {
            format!("{word} {reason}")
        } else {
            format!("{word}: {reason}")
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Tone {
    Plain,
    Milestone,
    Good,
    Warning,
    Bad,
}

impl<'a> RunEvent<'a> {
    pub fn remark(tone: Tone, text: impl Into<Cow<'a, str>>) -> Self {
        Self::Remark {
            tone,
            text: text.into(),
        }
    }

    pub fn tone(&self) -> Tone {
        match self {
            Self::Started
            | Self::Resumed
            | Self::RoundStarted { .. }
            | Self::RoundEnded { .. }
            | Self::Held
            | Self::Released
            | Self::FindingsRaised { .. } => Tone::Milestone,
            Self::CallStarted { .. } | Self::Activity { .. } | Self::CallEnded { .. } => {
                Tone::Plain
            }
            Self::RoundCapReached { .. }
            | Self::DecisionNeeded { .. }
            | Self::DecisionSkipped
            | Self::Warning { .. } => Tone::Warning,
            Self::Remark { tone, .. } => *tone,
            Self::Ended {
                ending: Ending::Done,
                ..
            } => Tone::Good,
            Self::Ended { .. } => Tone::Bad,
        }
    }

    pub fn describe(&self) -> String {
        match self {
            Self::Started => "started".into(),
            Self::Resumed => "resumed".into(),
            Self::RoundStarted { round } => format!("round {round} began"),
            Self::RoundEnded { round } => format!("round {round} ended"),
            Self::RoundCapReached { .. } => {
                "round cap reached; what is still open gets deferred".into()
            }
            Self::Held => "held before its next call".into(),
            Self::Released => "released".into(),
            Self::CallStarted { caller, .. } => format!("{} called", caller.to_lowercase()),
            Self::Activity { text, .. } | Self::Remark { text, .. } => text.to_string(),
            Self::CallEnded { caller, usage } => format!("{} done, {usage}", caller.to_lowercase()),
            Self::FindingsRaised { count } => phrase::count(*count as usize, "new finding"),
            Self::DecisionNeeded { .. } => "the agent asked for a decision:".into(),
            Self::DecisionSkipped => "nobody could be asked, so the run went on".into(),
            Self::Warning { text } => format!("WARNING: {text}"),
            Self::Ended {
                ending: Ending::Done,
                ..
            } => "done".into(),
            Self::Ended { ending, reason } => ending.with_reason(reason),
        }
    }
}
