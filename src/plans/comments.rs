//! Keeping comments on a plan until it is sent back.

use super::model::{AgentPlan, PlanComment};
use crate::code::Excerpt;
use crate::core::{Plan, Preview, Receipt};
use crate::error::Result;
use crate::text::{self, phrase};

impl PlanComment {
    pub fn new(excerpt: Option<Excerpt>, text: &str) -> Result<Self> {
        let text = text::typed(text, "comment")?;
        Ok(Self { excerpt, text })
    }
}

pub fn add_comment(plan: &AgentPlan, comment: PlanComment) -> Plan {
    let outcome = format!(
        "Kept your comment on {}. It is not sent yet.",
        comment.place()
    );
    let plan = plan.clone();
    Preview::new("Keep the comment")
        .step(comment.summary())
        .then(move |cx| {
            plan.update(cx, |plan| {
                if !plan.comments.contains(&comment) {
                    plan.comments.push(comment);
                }
                let first_line = |one: &PlanComment| Some(one.excerpt.as_ref()?.lines.start);
                plan.comments.sort_by_key(first_line);
                Ok(())
            })?;
            Ok(Receipt::new(outcome))
        })
}

pub fn remove_comments(plan: &AgentPlan, comments: Vec<PlanComment>) -> Plan {
    let what = phrase::count(comments.len(), "comment");
    let plan = plan.clone();
    Preview::new(format!("Delete {what}"))
        .steps(comments.iter().map(PlanComment::summary))
        .then(move |cx| {
            plan.update(cx, |plan| {
                plan.comments.retain(|comment| !comments.contains(comment));
                Ok(())
            })?;
            Ok(Receipt::new(format!("Deleted {what}.")))
        })
}
