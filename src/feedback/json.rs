//! Feedback as the commands and the MCP tools give it.

use schemars::JsonSchema;
use serde::Serialize;

use super::model::{Feedback, FeedbackState, PickedFinding, Revision};
use super::store::Stored;
use crate::core::{Context, SessionId};
use crate::error::Error;

#[derive(Debug, Serialize, JsonSchema)]
pub struct FeedbackJson {
    pub id: String,
    pub checkout: String,
    pub path: Option<String>,
    /// Counted from 1 in today's file, or if it has drifted, in the file as it was.
    pub line: Option<usize>,
    pub last_line: Option<usize>,
    pub drifted: bool,
    /// The quoted lines had been removed, and `line` is where they stood.
    pub removed: bool,
    pub quote: Vec<String>,
    pub revision: Option<Revision>,
    pub text: String,
    /// Null for the person.
    pub written_by: Option<SessionId>,
    pub finding: Option<PickedFinding>,
    pub state: FeedbackState,
    pub session: Option<SessionId>,
    pub reply: Option<String>,
    pub recheck: Option<String>,
}

impl FeedbackJson {
    pub fn new(cx: &Context, feedback: &Feedback) -> Self {
        let now = feedback.lines_now(cx);
        let feedback = feedback.clone();
        let then = feedback.excerpt.as_ref().map(|excerpt| &excerpt.lines);
        let lines = now.as_ref().or(then);
        Self {
            id: feedback.id,
            checkout: feedback.checkout.to_string_lossy().into_owned(),
            path: feedback.path,
            line: lines.map(|lines| lines.start + 1),
            last_line: lines.map(|lines| lines.end.max(lines.start + 1)),
            drifted: then.is_some() && now.is_none(),
            removed: then.is_some_and(|lines| lines.is_empty()),
            quote: feedback
                .excerpt
                .map(|excerpt| excerpt.quote)
                .unwrap_or_default(),
            revision: feedback.revision,
            text: feedback.text,
            written_by: feedback.written_by,
            finding: feedback.finding,
            state: feedback.state,
            session: feedback.session,
            reply: feedback.reply,
            recheck: feedback.recheck,
        }
    }
}

#[derive(Serialize, JsonSchema)]
pub struct FeedbackListJson {
    pub feedback: Vec<FeedbackJson>,
    pub problems: Vec<Error>,
}

impl FeedbackListJson {
    pub fn new(cx: &Context, stored: Stored) -> Self {
        let as_json = |feedback| FeedbackJson::new(cx, feedback);
        Self {
            feedback: stored.feedback.iter().map(as_json).collect(),
            problems: stored.problems,
        }
    }
}

/// What `next` tells an agent that has been sent feedback.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(tag = "action", rename_all = "snake_case")]
pub enum FeedbackStep {
    Feedback {
        feedback: Vec<FeedbackJson>,
        taken_over_from: Option<String>,
    },
}

/// Where an action has left one piece.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Progress {
    pub id: String,
    pub state: FeedbackState,
}

impl From<&Feedback> for Progress {
    fn from(feedback: &Feedback) -> Self {
        Self {
            id: feedback.id.clone(),
            state: feedback.state,
        }
    }
}
