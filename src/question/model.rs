//! A question, whatever its source, and what a person can reply.

use std::path::PathBuf;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::github::Address;
use super::kind::SourceKind;
use crate::core::SessionId;
use crate::error::{Code, Error, Result};
use crate::text::{self, pattern, phrase};

#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, schemars::JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum QuestionState {
    #[default]
    Waiting,
    /// A comment is up, and that alone restarts nothing.
    Posted,
    /// The answer is where its agent will read it.
    Answered,
    Deferred,
    Resumed,
    Dropped,
}

impl QuestionState {
    pub fn word(self) -> &'static str {
        match self {
            Self::Waiting => "waiting",
            Self::Posted => "posted",
            Self::Answered => "recorded",
            Self::Deferred => "deferred",
            Self::Resumed => "resumed",
            Self::Dropped => "dropped",
        }
    }
}

#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    clap::ValueEnum,
    schemars::JsonSchema,
    strum::IntoStaticStr,
)]
#[serde(rename_all = "kebab-case")]
#[schemars(inline)]
#[strum(serialize_all = "kebab-case")]
pub enum QuestionKind {
    #[default]
    Question,
    SignOff,
}

impl QuestionKind {
    /// Other tools do not mark a sign-off, so their words have to tell.
    pub fn guessed_from(words: &str) -> Self {
        if pattern!("(?i)sign[ -]?off").is_match(words) {
            Self::SignOff
        } else {
            Self::Question
        }
    }

    pub fn word(self) -> &'static str {
        self.into()
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Choice {
    /// What is sent when it is picked.
    pub text: String,
    /// What it leads to.
    pub detail: Option<String>,
}

impl From<&str> for Choice {
    fn from(text: &str) -> Self {
        Self {
            text: text::one_line(text),
            detail: None,
        }
    }
}

/// A task in `active.md` that a question from a better source speaks for.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Claim {
    pub task: String,
    pub issue: Option<Address>,
    /// A task that points at a later comment than this answer has parked again.
    pub answered_by: Option<u64>,
    pub task_is_parked: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Question {
    pub id: String,
    pub project: PathBuf,
    pub source: SourceKind,
    pub reference: String,
    pub kind: QuestionKind,
    pub state: QuestionState,
    /// False for "possibly waiting".
    pub is_certain: bool,
    pub title: String,
    /// Markdown. For a question on GitHub it is only what the file says; the rest is in its thread.
    pub text: String,
    /// Named facts about the task, to help in reading the question cold.
    pub context: Vec<(String, String)>,
    pub options: Vec<Choice>,
    pub allows_several: bool,
    pub asked_at: Option<Timestamp>,
    pub question_url: Option<String>,
    pub issue_url: Option<String>,
    /// Where a reply would be posted.
    pub thread: Option<Address>,
    /// The file and line that it comes from.
    pub place: Option<(PathBuf, usize)>,
    /// Where an answer goes, in a few words.
    pub destination: String,
    pub answer: Option<String>,
    /// What has yet to happen before the work resumes.
    pub outlook: Option<String>,
    /// A line that restarts the task, to paste to an agent.
    pub relaunch: Option<String>,
    /// Its comment is up, but the rest of the answer's delivery is not done.
    pub is_unfinished: bool,
    /// An agent is blocked on it at this moment.
    pub is_held: bool,
    /// Its agent is still there, and has not parked the task.
    pub is_awaited: bool,
    pub claim: Option<Claim>,
    /// The session that asked, where that is known.
    pub session: Option<SessionId>,
    /// It is a sign-off that can still be answered or collected, and the tree that it is for is known.
    pub is_tied_to_tree: bool,
    /// How that tree has changed since it was asked.
    pub tree_change: Option<String>,
}

impl Question {
    pub fn needs_person(&self) -> bool {
        self.state == QuestionState::Waiting || self.is_unfinished
    }

    pub fn tree_warning(&self) -> Option<String> {
        self.tree_change
            .as_ref()
            .map(|change| format!("The tree has changed since this was asked: {change}."))
    }

    /// By `reference`, since a question that is asked again should find what was typed for it.
    pub fn draft_key(&self) -> String {
        let name = if self.source == SourceKind::Local {
            &self.id
        } else {
            &self.reference
        };
        format!("answer {} {} {name}", self.project.display(), self.source)
    }

    /// It can still be answered.
    pub fn is_open(&self) -> bool {
        self.needs_person() || self.state == QuestionState::Deferred
    }

    pub fn require_open(&self) -> Result<()> {
        if self.is_open() {
            return Ok(());
        }
        let answer = match &self.answer {
            Some(answer) => format!(": {}", text::shorten(&text::one_line(answer), 200)),
            None => String::new(),
        };
        let message = format!(
            "{} is already {}{answer}",
            self.reference,
            self.state.word()
        );
        let hint = "Nothing was sent.";
        Err(Error::new(Code::AlreadyDone, message, hint))
    }

    pub fn cannot(&self, what: &str) -> Error {
        let message = format!(
            "{} comes from a source ({}) that has no way to {what}",
            self.reference, self.source
        );
        Error::new(
            Code::NotNow,
            message,
            "Answer it, or snooze it in the Inbox.",
        )
    }
}

/// A task that cannot go on, although nothing was asked.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, schemars::JsonSchema)]
pub struct Blocker {
    pub task: String,
    pub reason: String,
    /// For one recorded with `question ask --blocked`, which `question drop` clears.
    pub id: Option<String>,
    #[serde(skip)]
    pub project: PathBuf,
    #[serde(skip)]
    pub since: Option<Timestamp>,
}

impl Blocker {
    /// The same for as long as it is the same blocker.
    pub fn key(&self) -> String {
        match &self.id {
            Some(id) => id.clone(),
            None => format!("{} {}", self.project.display(), self.task),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Answer {
    pub text: String,
    /// Counted from 1.
    pub options: Vec<usize>,
    pub approval: Option<bool>,
    /// The address of a reply that the person has posted already, to use instead of a new one.
    pub reuse: Option<String>,
}

impl Answer {
    pub fn is_empty(&self) -> bool {
        self.text.trim().is_empty() && self.options.is_empty() && self.approval.is_none()
    }

    pub fn picked(&self, question: &Question) -> Result<Vec<String>> {
        if self.options.len() > 1 && !question.allows_several {
            let message = format!("{} takes only one option", question.reference);
            let hint = "Pick one, and say the rest in words.";
            return Err(Error::new(Code::NotNow, message, hint));
        }
        let text = |number: &usize| {
            let choice = number
                .checked_sub(1)
                .and_then(|index| question.options.get(index));
            let hint = || {
                format!(
                    "It has {}.",
                    phrase::count(question.options.len(), "option")
                )
            };
            choice.map(|choice| choice.text.clone()).ok_or_else(|| {
                Error::new(
                    Code::NotFound,
                    format!("{} has no option {number}", question.reference),
                    hint(),
                )
            })
        };
        self.options.iter().map(text).collect()
    }

    /// The whole answer as words that can be read alone: an option goes by its text, never just its number.
    pub fn words(&self, question: &Question) -> Result<String> {
        let approval = self.approval.map(|is_approved| {
            if is_approved {
                "Approved. This does not permit a merge."
            } else {
                "Declined."
            }
        });
        let parts = [
            approval.unwrap_or_default().to_owned(),
            self.picked(question)?.join(", "),
            self.text.trim().to_owned(),
        ];
        text::typed(
            &parts
                .into_iter()
                .filter(|part| !part.is_empty())
                .collect::<Vec<_>>()
                .join("\n\n"),
            "answer",
        )
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Reply {
    Answer(Answer),
    Defer { until: Option<jiff::civil::Date> },
    Drop { why: Option<String> },
    Reopen,
}
