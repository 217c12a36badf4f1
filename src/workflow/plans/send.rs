//! Sending a plan back, with the person's comments and the result of its review.

use std::sync::Arc;

use super::message;
use crate::agent::tracking;
use crate::core::{Context, Plan, Preview};
use crate::error::{Code, Error, Result};
use crate::feedback::NewFeedback;
use crate::feedback::messages::quoted;
use crate::plans::{self, AgentPlan, PlanComment};
use crate::review::actions::{FoundReview, ReviewRequest};
use crate::review::{Review, ReviewAction};
use crate::workflow::{feedback, reviews};

/// `review` is the id of the plan's review, and `extra` a comment that has not been kept.
pub fn send_back(
    cx: &Context,
    plan: &AgentPlan,
    review: Option<&str>,
    extra: Option<PlanComment>,
) -> Result<Plan> {
    let mut plan = plan.reload(cx)?;
    plan.comments.extend(extra);
    if !plan.is_held() {
        return as_feedback(cx, plan);
    }
    let found = review.map(|id| FoundReview::find(cx, id)).transpose()?;
    let (running, ended): (Option<_>, Option<Arc<Review>>) = match found {
        Some(found) if found.review.is_live() => (Some(found.review), None),
        found => (None, found.map(|found| found.review)),
    };
    if plan.comments.is_empty() && ended.is_none() {
        return Err(nothing_to_send());
    }
    let is_at_gate = |review: &Arc<Review>| review.allows(ReviewAction::DecideGate);
    let at_gate = ended.clone().filter(is_at_gate);
    let preview = Preview::new(format!("Send the plan back to {}", tracking::describe(&plan.session)))
        .steps(plan.comments.iter().map(PlanComment::summary))
        .steps(ended.as_ref().map(|review| format!("The review's result: {}.", message::tally(review))))
        .step_if(at_gate.is_some(), "The review then ends, without cross-cutting.")
        .step("Its dialog closes, and it stays in plan mode to revise the plan.")
        .warnings(ended.as_deref().and_then(message::shortfall))
        .warning_if(
            running.is_some(),
            "The review is still running. Nothing of it is sent, and it goes on spending until you stop it.",
        );
    let words = message::sending_back(cx, &plan.comments, ended.as_deref());
    Ok(preview.then(move |cx| {
        let receipt = plans::send_back(cx, &plan, words)?;
        let skip =
            |review: Arc<Review>| reviews::plan(cx, &review.id, ReviewRequest::SkipPass)?.apply(cx);
        Ok(match at_gate.map(skip) {
            Some(Err(error)) => receipt.bad_news(format!("The review was not ended: {error}")),
            _ => receipt,
        })
    }))
}

/// Once the dialog has gone, comments can still reach the session as feedback.
fn as_feedback(cx: &Context, plan: AgentPlan) -> Result<Plan> {
    if plan.comments.is_empty() {
        return Err(nothing_to_send());
    }
    let new = |comment: &PlanComment| {
        let quote = comment.excerpt.iter();
        let quote: String = quote
            .map(|lines| format!("\n{}", quoted(&lines.quote.join("\n"))))
            .collect();
        NewFeedback {
            text: format!(
                "{}\nThat is about {} of your plan.{quote}",
                comment.text,
                comment.place()
            ),
            ..NewFeedback::default()
        }
    };
    let session = tracking::is_alive(cx, &plan.session).then_some(&*plan.session.id);
    let extra = plan.comments.iter().map(new).collect();
    let sending = feedback::send(cx, &plan.checkout, session, extra)?;
    let removal = plans::remove_comments(&plan, plan.comments.clone());
    // Comments that stay are recognised as sent when they are sent again.
    Ok(sending.afterwards(|cx| _ = removal.apply(cx)).into_any())
}

fn nothing_to_send() -> Error {
    let hint = "Comment on the plan first, or let its review finish.";
    Error::new(Code::Empty, "there is nothing to send back", hint)
}
