//! One piece of feedback, and how far it has got.

use std::path::PathBuf;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::copies::CopyId;
use super::tree::Tree;
use crate::code::Excerpt;
use crate::core::SessionId;
use crate::text;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum FeedbackState {
    #[default]
    Open,
    Sent,
    Delivered,
    SaysFixed,
    Declined,
    Checked,
    StillOpen,
    Closed,
}

impl FeedbackState {
    pub fn words(self) -> &'static str {
        match self {
            Self::Open => "not sent",
            Self::Sent => "sent",
            Self::Delivered => "delivered",
            Self::SaysFixed => "agent says fixed",
            Self::Declined => "agent declined",
            Self::Checked => "checked",
            Self::StillOpen => "still open",
            Self::Closed => "closed",
        }
    }
}

/// The finding that a piece of feedback passes on. All of it is a model's words.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct PickedFinding {
    /// The same wherever this finding is picked again.
    pub key: String,
    /// Such as "report 2026-12-08".
    pub origin: String,
    pub severity: String,
    pub title: String,
    pub detail: String,
}

/// The state of the checkout that a comment was written on.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Revision {
    pub commit: String,
    /// The file differed from that commit's.
    pub is_uncommitted: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Feedback {
    pub id: String,
    pub checkout: PathBuf,
    pub path: Option<String>,
    pub excerpt: Option<Excerpt>,
    /// For a finding that was picked without a word, its title.
    pub text: String,
    pub finding: Option<PickedFinding>,
    pub state: FeedbackState,
    pub reply: Option<String>,
    /// The reasons that the last re-check gave.
    pub recheck: Option<String>,
    pub written_at: Timestamp,
    /// An agent wrote it, so it must not pass for the person's words.
    pub written_by: Option<SessionId>,
    pub revision: Option<Revision>,
    /// Once it is sent, `None` means whichever session comes next to the checkout.
    pub session: Option<SessionId>,
    /// The file as it was shown.
    pub(super) shown: Option<CopyId>,
    /// The checkout at delivery, or until then, at sending.
    pub(super) before: Option<Tree>,
    /// The checkout at the reply.
    pub(super) after: Option<Tree>,
    /// The sessions that have been told that it is there.
    pub(super) announced_to: Vec<String>,
}

impl Feedback {
    /// What a re-check found still open goes out again with the next sending.
    pub fn is_unsent(&self) -> bool {
        matches!(self.state, FeedbackState::Open | FeedbackState::StillOpen)
    }

    pub fn awaits_reply(&self) -> bool {
        matches!(self.state, FeedbackState::Sent | FeedbackState::Delivered)
    }

    pub fn is_settled(&self) -> bool {
        matches!(self.state, FeedbackState::Checked | FeedbackState::Closed)
    }

    pub fn can_close(&self) -> bool {
        self.state != FeedbackState::Closed
    }

    pub fn can_recheck(&self) -> bool {
        use FeedbackState::{Declined, SaysFixed, StillOpen};
        matches!(self.state, SaysFixed | Declined | StillOpen)
    }

    /// What its writer said, which for a finding may be nothing.
    pub fn comment(&self) -> Option<&str> {
        match &self.finding {
            Some(finding) if finding.title == self.text => None,
            _ => Some(&self.text),
        }
    }

    /// What the agent or the re-check said to bring it to its state.
    pub fn last_word(&self) -> Option<&String> {
        match self.state {
            FeedbackState::SaysFixed | FeedbackState::Declined => self.reply.as_ref(),
            FeedbackState::Checked | FeedbackState::StillOpen => self.recheck.as_ref(),
            _ => None,
        }
    }

    /// "src/a.rs:12-14" as it was written, a path, or where its finding came from.
    pub fn place(&self) -> String {
        let place = match (&self.excerpt, &self.path, &self.finding) {
            (Some(excerpt), _, _) => excerpt.to_string(),
            (None, Some(path), _) => path.clone(),
            (None, None, Some(finding)) => finding.origin.clone(),
            (None, None, None) => "the work as a whole".into(),
        };
        text::one_line(&place)
    }

    /// Its place and the start of its text, on one line.
    pub fn summary(&self) -> String {
        let words = text::one_line(&self.text);
        format!("{}: {}", self.place(), text::shorten(&words, 100))
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn version_1_opens_whole() {
        crate::testing::assert_opens_whole::<super::Feedback>("version-1/feedback.json");
    }
}
