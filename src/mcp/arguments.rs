//! The tools' arguments. Their doc comments are what a client's model reads.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::feedback::Claim;
use crate::question::QuestionKind;
use crate::question::sources::local::{Asked, ask};

#[derive(Deserialize, JsonSchema)]
pub struct Ask {
    /// The task that has to wait.
    task: String,
    /// The whole question, for someone who has not followed the work. Its first line is the summary.
    #[serde(alias = "question")]
    text: String,
    /// The choices, each with what it leads to.
    #[serde(default)]
    options: Vec<String>,
    /// Whether more than one option may be picked.
    #[serde(default)]
    multiple: bool,
    /// The work so far, and the evidence.
    context: Option<String>,
    /// What you would choose, and why.
    recommendation: Option<String>,
    #[serde(default)]
    kind: QuestionKind,
    /// Steps of this task that do not depend on the answer.
    #[serde(default)]
    meanwhile: Vec<String>,
    /// Also mark the task as parked in active.md, for work that may resume on another machine.
    #[serde(default)]
    park: bool,
    /// The URL of an issue on which to post the question too.
    issue: Option<String>,
    /// Record a hard blocker, which is shown to the user but asks nothing.
    #[serde(default)]
    blocked: bool,
}

impl From<Ask> for ask::AskRequest {
    fn from(ask: Ask) -> Self {
        let Ask {
            task,
            text,
            options,
            multiple,
            context,
            recommendation,
            kind,
            meanwhile,
            park,
            issue,
            blocked,
        } = ask;

        let options = options
            .iter()
            .map(|option| option.as_str().into())
            .collect();
        let asked = Asked {
            task,
            kind,
            text,
            options,
            allows_several: multiple,
            context,
            recommendation,
            meanwhile,
            is_blocker: blocked,
        };
        Self {
            asked,
            parks: park,
            issue,
            ..Self::default()
        }
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct WaitForAnswer {
    /// The id that `ask` returned.
    #[serde(alias = "question")]
    pub id: String,
    /// At most 45.
    #[serde(alias = "timeout")]
    pub timeout_seconds: Option<f64>,
}

#[derive(Deserialize, JsonSchema)]
pub struct FeedbackReply {
    /// The feedback's id.
    pub id: String,
    pub outcome: Claim,
    /// What you changed, or why you did not.
    pub text: String,
}

#[derive(Deserialize, JsonSchema)]
pub struct WaitForDecision {
    /// A review's id or title.
    pub review: String,
    /// At most 45.
    #[serde(alias = "timeout")]
    pub timeout_seconds: Option<f64>,
}

#[derive(Deserialize, JsonSchema)]
pub struct WhichReview {
    /// A review's id or title. Leave it out for the list.
    pub review: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
pub struct WhichChange {
    /// Leave it out for the checkout's own work.
    pub pull_request: Option<u64>,
}

#[derive(Deserialize, JsonSchema)]
pub struct WhichReport {
    /// A report's file name. Leave it out for the list.
    pub name: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
pub struct Recall {
    /// A question or some keywords.
    pub query: String,
    /// How many results; 8 by default.
    pub limit: Option<usize>,
}
