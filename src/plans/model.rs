//! One plan, from the hook that holds it to its answer.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::agent::host::PlanAnswer;
use crate::code::{Excerpt, Source};
use crate::core::SessionId;
use crate::process::ProcessId;
use crate::text;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PlanState {
    Waiting,
    /// The hook has yet to pass this on.
    Answered {
        answer: PlanAnswer,
        /// Those that the answer holds.
        comments: Vec<PlanComment>,
    },
    Delivered,
    /// It was answered in the agent's window, or its hook has gone.
    Lapsed,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct PlanComment {
    /// `None` for the plan as a whole.
    pub excerpt: Option<Excerpt>,
    pub text: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct AgentPlan {
    pub id: String,
    pub session: SessionId,
    pub checkout: PathBuf,
    pub text: String,
    /// The agent's own file of it.
    pub file: Option<PathBuf>,
    pub since: Timestamp,
    /// The hook that waits for the answer.
    pub holder: ProcessId,
    pub state: PlanState,
    /// Those that have not been sent, in the order of their lines.
    pub comments: Vec<PlanComment>,
}

impl AgentPlan {
    pub fn is_waiting(&self) -> bool {
        self.state == PlanState::Waiting
    }

    pub fn is_held(&self) -> bool {
        matches!(self.state, PlanState::Waiting | PlanState::Answered { .. })
    }

    /// Comments outlast the dialog that they were written for.
    pub fn needs_person(&self) -> bool {
        self.is_held() || !self.comments.is_empty()
    }

    pub fn mark_delivered(&mut self) {
        let state = std::mem::replace(&mut self.state, PlanState::Delivered);
        if let PlanState::Answered { comments, .. } = state {
            self.comments.retain(|comment| !comments.contains(comment));
        }
    }

    /// Its first line, which is usually a heading.
    pub fn title(&self) -> String {
        let words = self.text.lines().map(|line| line.trim_matches(['#', ' ']));
        let first = words.map(text::one_line).find(|line| !line.is_empty());
        let first = first.as_deref().unwrap_or("untitled");
        let bare = text::strip_prefix_ignoring_case(first, "plan: ").unwrap_or(first);
        text::shorten(bare, 80).into()
    }

    pub fn source(&self) -> Arc<Source> {
        Source::new("plan.md", self.text.as_str())
    }

    /// Whether a review's spec is the copy of this plan.
    pub fn is_copied_to(&self, spec: &Path) -> bool {
        super::store::is_copy(spec) && spec.file_stem().is_some_and(|stem| *stem == *self.id)
    }
}

impl PlanComment {
    /// "line 3", "lines 3-5" or "the whole plan".
    pub fn place(&self) -> String {
        match self.excerpt.as_ref().map(|excerpt| &excerpt.lines) {
            Some(lines) if lines.len() > 1 => format!("lines {}-{}", lines.start + 1, lines.end),
            Some(lines) => format!("line {}", lines.start + 1),
            None => "the whole plan".into(),
        }
    }

    pub fn summary(&self) -> String {
        let words = text::one_line(&self.text);
        format!("On {}: {}", self.place(), text::shorten(&words, 200))
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn version_1_opens_whole() {
        crate::testing::assert_opens_whole::<super::AgentPlan>("version-1/plan.json");
    }
}
