//! Plans as rows of the Inbox.

use crate::plans::{AgentPlan, store};
use crate::review::{Need, Review};
use crate::text::phrase;
use crate::workflow::inbox::{InboxItem, ItemKind, Target, Urgency};
use crate::workflow::project::Project;

pub fn row(project: &Project, plan: &AgentPlan) -> InboxItem {
    let comments = phrase::count(plan.comments.len(), "comment");
    let (urgency, detail) = match (plan.is_held(), plan.comments.is_empty()) {
        (true, true) => (Urgency::Blocking, "a plan to approve or send back".into()),
        (true, false) => (
            Urgency::Blocking,
            format!("a plan, with {comments} to send"),
        ),
        (false, _) => (
            Urgency::Waiting,
            format!("{comments} on a plan, never sent"),
        ),
    };
    InboxItem {
        key: format!("plan {}", plan.id),
        kind: ItemKind::Plan,
        urgency,
        group: urgency.into(),
        project: crate::file::name(&plan.checkout),
        project_dir: Some(project.dir.clone()),
        title: plan.title(),
        detail,
        since: Some(plan.since),
        snoozed_until: None,
        target: Some(Target::Plan(plan.id.clone())),
    }
}

/// Whether the session's wait has a row already, as a plan.
pub fn shows_wait_of(project: &Project, session: &str) -> bool {
    let is_its = |plan: &AgentPlan| plan.is_held() && plan.session.id == session;
    project.plans.iter().any(is_its)
}

/// The result of a plan's review is sent to the agent. Applying it would change only our copy.
pub fn is_moot(review: &Review, need: &Need) -> bool {
    *need == Need::Apply && review.spec().is_some_and(|spec| store::is_copy(spec))
}
