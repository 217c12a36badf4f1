//! Where a question can come from, and what that means for how it is shown and answered.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// An earlier source outranks a later one for the same task. The names are stored, and printed in JSON.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    JsonSchema,
    strum::Display,
    strum::VariantArray,
)]
pub enum SourceKind {
    /// Asked through ca-tui, so its kind and its options are stated rather than guessed from words.
    #[default]
    #[serde(rename = "local")]
    #[strum(to_string = "local")]
    Local,
    /// An entry in `questions.md`. Any change to it is committed and pushed.
    #[serde(rename = "inbox")]
    #[strum(to_string = "inbox")]
    QuestionsMd,
    /// A task in `active.md`, which holds only a status and a link. The question and the answer are comments.
    #[serde(rename = "task")]
    #[strum(to_string = "task")]
    ParkedTask,
    /// A `CONFIRM-NN` entry, which reports cite.
    #[serde(rename = "confirm")]
    #[strum(to_string = "confirm")]
    Confirm,
}

impl SourceKind {
    /// Its questions can be deferred, dropped and reopened.
    pub fn can_set_aside(self) -> bool {
        matches!(self, Self::Local | Self::QuestionsMd)
    }

    /// A reply is pushed, so it takes `--push`, and dropping takes a reason.
    pub fn is_pushed(self) -> bool {
        self == Self::QuestionsMd
    }

    /// It can be seen when the agent has picked the answer up.
    pub fn shows_resumption(self) -> bool {
        self != Self::Confirm
    }
}
