//! What a record of a transcript says, whichever agent wrote it.

use std::path::PathBuf;

use serde::Serialize;
use serde_json::Value;

use crate::text;

#[derive(Clone, Debug, PartialEq)]
pub enum SessionEvent {
    TurnStarted,
    Prompted(String),
    Said(String),
    Called(ToolCall),
    Returned {
        call: String,
        has_failed: bool,
    },
    /// Something went wrong that the agent may yet get over.
    Trouble(String),
    Edited(PathBuf),
    /// The whole of the agent's task list.
    Planned(Vec<Task>),
    /// A question that stays in its window until the next prompt.
    Asked(String),
    /// A subagent was started, whose edits and tokens are in a file of its own.
    Delegated,
    Compacted,
    Interrupted,
    TurnEnded,
    /// The tokens of one reply, which may be stated again with each of its parts.
    ReplyUsed {
        reply: String,
        tokens: u64,
    },
    TokensSoFar(u64),
    DollarsSoFar(f64),
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ToolCall {
    pub id: String,
    /// The tool and what it is used on.
    pub words: String,
    /// The file that it changes, if it succeeds.
    pub edits: Option<PathBuf>,
    /// It returns only once the person has answered.
    pub is_question: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Task {
    pub text: String,
    pub state: TaskState,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum TaskState {
    Pending,
    InProgress,
    /// The agent's own word, which nothing has checked.
    SaysDone,
}

impl Task {
    /// The agents agree on `status`, and each has its own name for the text.
    pub fn read(task: &Value, text_field: &str) -> Option<Self> {
        let state = match task["status"].as_str()? {
            "completed" => TaskState::SaysDone,
            "in_progress" => TaskState::InProgress,
            "deleted" => return None,
            _ => TaskState::Pending,
        };
        Some(Self {
            text: brief(task[text_field].as_str()?),
            state,
        })
    }

    pub fn read_all(tasks: &Value, text_field: &str) -> Vec<Self> {
        let tasks = tasks.as_array().into_iter().flatten();
        tasks
            .filter_map(|task| Self::read(task, text_field))
            .collect()
    }
}

/// One clean line, short enough for a row or a log.
pub(super) fn brief(words: &str) -> String {
    text::one_line(&text::shorten(words, 300))
}
