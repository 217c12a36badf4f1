//! Questions as scripts and agents see them. Fields are added here, never renamed.

use std::collections::BTreeMap;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Serialize;

use super::kind::SourceKind;
use super::model::{Blocker, Question, QuestionKind, QuestionState};
use crate::core::SessionId;

#[derive(Debug, Serialize, JsonSchema)]
pub struct QuestionJson {
    id: String,
    source: SourceKind,
    #[serde(rename = "ref")]
    reference: String,
    pub state: QuestionState,
    certain: bool,
    kind: QuestionKind,
    project: String,
    title: String,
    text: String,
    context: BTreeMap<String, String>,
    options: Vec<String>,
    #[schemars(with = "Option<String>")]
    asked_at: Option<Timestamp>,
    question_url: Option<String>,
    issue_url: Option<String>,
    answer: Option<String>,
    outlook: Option<String>,
    relaunch: Option<String>,
    session: Option<SessionId>,
    tree_change: Option<String>,
}

impl From<&Question> for QuestionJson {
    fn from(question: &Question) -> Self {
        let question = question.clone();
        Self {
            id: question.id,
            source: question.source,
            reference: question.reference,
            state: question.state,
            certain: question.is_certain,
            kind: question.kind,
            project: question.project.to_string_lossy().into_owned(),
            title: question.title,
            text: question.text,
            // Reversed, so that the first of two with one name wins.
            context: question.context.into_iter().rev().collect(),
            options: question
                .options
                .into_iter()
                .map(|choice| choice.text)
                .collect(),
            asked_at: question.asked_at,
            question_url: question.question_url,
            issue_url: question.issue_url,
            answer: question.answer,
            outlook: question.outlook,
            relaunch: question.relaunch,
            session: question.session,
            tree_change: question.tree_change,
        }
    }
}

/// What `wait` and `next` tell an agent to do.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(tag = "action", rename_all = "snake_case")]
pub enum NextStep {
    Resume(Box<Resumption>),
    Meanwhile {
        task: String,
        step: String,
        id: String,
        question: String,
    },
    Task {
        task: String,
        entry: String,
        #[serde(skip_serializing_if = "Option::is_none")]
        dropped: Option<Box<QuestionJson>>,
    },
    End {
        parked: Vec<QuestionJson>,
        blocked: Vec<Blocker>,
        problems: Vec<String>,
    },
}

/// An answered question. What only a question asked through ca-tui can tell is null for the others.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Resumption {
    #[serde(flatten)]
    pub answered: QuestionJson,
    pub task: String,
    pub question: String,
    pub approved: Option<bool>,
    pub result: Option<SignOffResult>,
    pub chosen: Option<Vec<String>>,
    pub answered_by: Option<String>,
    pub steps_handed_out: Vec<String>,
    pub tree_changed: Option<bool>,
    pub taken_over_from: Option<String>,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum SignOffResult {
    Approved,
    Declined,
}
