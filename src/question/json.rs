//! Questions as scripts and agents see them. Fields are added here, never renamed.

use serde_json::{Map, Value, json};

use super::model::Question;

pub fn question(question: &Question) -> Value {
    json!({
        "id": question.id,
        "source": question.source,
        "ref": question.reference,
        "state": question.state,
        "certain": question.is_certain,
        "kind": question.kind,
        "project": question.project.to_string_lossy(),
        "title": question.title,
        "text": question.text,
        "context": question.context.iter().rev().map(|(name, value)| (name.clone(), json!(value))).collect::<Map<_, _>>(),
        "options": question.options.iter().map(|choice| &choice.text).collect::<Vec<_>>(),
        "asked_at": question.asked_at,
        "question_url": question.question_url,
        "issue_url": question.issue_url,
        "answer": question.answer,
        "outlook": question.outlook,
        "relaunch": question.relaunch, "session": question.session, "tree_change": question.tree_change,
    })
}
