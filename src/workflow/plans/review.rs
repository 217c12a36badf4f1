//! Putting a plan through the design review.

use std::sync::Arc;

use crate::core::{Context, Plan};
use crate::error::Result;
use crate::plans::AgentPlan;
use crate::review::Review;
use crate::review::actions::Start;
use crate::review::workspace_info::Degree;
use crate::workflow::reviews;

pub fn review_of<'a>(plan: &AgentPlan, reviews: &'a [Arc<Review>]) -> Option<&'a Arc<Review>> {
    let is_its = |review: &&Arc<Review>| review.spec().is_some_and(|spec| plan.is_copied_to(spec));
    reviews.iter().find(is_its)
}

pub fn start_review(cx: &Context, plan: &AgentPlan, degree: Degree) -> Result<Plan> {
    let start = Start {
        spec: plan.copy_for_review(cx)?,
        source: Some(plan.checkout.clone()),
        degree,
        title: Some(format!("plan {}", plan.title())),
        budget: None,
    };
    let mut started = reviews::start(cx, start)?;
    let preview = &mut started.preview;
    preview.title = format!(
        "Review the plan \"{}\" at {} degree",
        plan.title(),
        degree.name()
    );
    preview
        .steps
        .push("The agent goes on waiting, and hears nothing until you send the plan back.".into());
    Ok(started)
}
