//! One row of the Inbox, and where it leads.

use std::path::PathBuf;

use jiff::Timestamp;
use serde::Serialize;

/// A thing that the cockpit can show.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Target {
    Review {
        id: String,
        dimension: Option<String>,
    },
    Report {
        project: PathBuf,
        file: String,
        search: Option<String>,
    },
    Question(String),
    Feedback {
        project: PathBuf,
        id: String,
    },
    /// A project's memory as a whole.
    Memory(PathBuf),
    Plan(String),
    Proposal {
        project: PathBuf,
        id: String,
    },
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, schemars::JsonSchema, strum::IntoStaticStr,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum ItemKind {
    Checkpoint,
    Duplicate,
    Orphan,
    Timeout,
    Stall,
    Gate,
    Failure,
    Result,
    Question,
    SignOff,
    Plan,
    Blocked,
    Report,
    Feedback,
    Memory,
    Permission,
    Idle,
    Busy,
    Answered,
    Filing,
}

impl ItemKind {
    pub fn word(self) -> &'static str {
        self.into()
    }

    pub(super) fn noun(self) -> &'static str {
        match self {
            Self::Memory => "memory checkpoint",
            Self::Blocked => "blocked task",
            Self::Feedback => "answered comment",
            Self::Filing => "filing question",
            kind => kind.word(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Urgency {
    Spending,
    Blocking,
    Waiting,
    /// Shown, but neither counted nor rung for.
    Idle,
}

/// The parts of the Inbox, in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum InboxGroup {
    Spending,
    /// An agent is there, and does nothing until it hears.
    WaitingNow,
    /// Parked or blocked.
    Parked,
    /// It holds nobody up.
    ToRead,
    Sessions,
}

impl From<Urgency> for InboxGroup {
    fn from(urgency: Urgency) -> Self {
        match urgency {
            Urgency::Spending => Self::Spending,
            Urgency::Blocking => Self::WaitingNow,
            Urgency::Waiting => Self::ToRead,
            Urgency::Idle => Self::Sessions,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, schemars::JsonSchema)]
pub struct InboxItem {
    /// The same for as long as it is the same thing.
    pub key: String,
    pub kind: ItemKind,
    pub urgency: Urgency,
    pub group: InboxGroup,
    pub project: String,
    pub title: String,
    pub detail: String,
    #[schemars(with = "Option<String>")]
    pub since: Option<Timestamp>,
    #[schemars(with = "Option<String>")]
    pub snoozed_until: Option<Timestamp>,
    /// `None` for what can be dealt with only in the agent's own window.
    #[serde(skip)]
    pub target: Option<Target>,
    /// `None` if it belongs to none of the open projects.
    #[serde(skip)]
    pub project_dir: Option<PathBuf>,
}

impl InboxItem {
    pub fn counts(&self) -> bool {
        self.urgency != Urgency::Idle && self.snoozed_until.is_none()
    }
}
