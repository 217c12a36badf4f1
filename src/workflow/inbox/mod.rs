//! Everything that needs the person, across reviews and projects, in the order in which it should have them.

mod attention;
mod item;
mod rows;

use std::collections::HashSet;
use std::sync::Arc;

use jiff::Timestamp;
use serde::Serialize;

pub use self::attention::Attention;
pub use self::item::{InboxGroup, InboxItem, ItemKind, Target, Urgency};
use super::project::Project;
use super::{plans, tribunal};
use crate::agent::waiting::Waiting;
use crate::core::projects;
use crate::report;
use crate::review::Review;
use crate::text::phrase;

/// `sessions` are the waits that only a hook knows of, and `others` rows that were made elsewhere.
pub fn gather(
    reviews: &[Arc<Review>],
    projects: &[Arc<Project>],
    sessions: &[Waiting],
    others: Vec<InboxItem>,
    attention: &Attention,
    now: Timestamp,
) -> Vec<InboxItem> {
    let mut items = others;
    for review in reviews {
        let is_its_own = |project: &&Arc<Project>| {
            review
                .spec()
                .is_some_and(|spec| spec.starts_with(&project.dir))
        };
        let project = projects
            .iter()
            .find(is_its_own)
            .map(|project| &*project.dir);
        items.extend(
            review
                .needs
                .iter()
                .filter(|need| !plans::inbox::is_moot(review, need))
                .map(|need| rows::of_review(review, need, project)),
        );
    }
    for project in projects {
        let waiting = project
            .questions
            .questions
            .iter()
            .filter(|question| question.needs_person());
        items.extend(waiting.map(|question| rows::of_question(project, question)));
        items.extend(
            project
                .plans
                .iter()
                .map(|plan| plans::inbox::row(project, plan)),
        );
        let blocked = project.questions.blocked.iter();
        items.extend(blocked.map(|blocker| rows::of_blocker(project, blocker)));
        let replied = project
            .feedback
            .iter()
            .filter(|feedback| feedback.can_recheck() || project.stranded.contains(&feedback.id));
        items.extend(replied.map(|feedback| rows::of_feedback(project, feedback)));
        items.extend(tribunal::inbox::rows(project));
        // A tribunal that is still open is incomplete, and has its own row if it needs one.
        let open = project.tribunal.as_ref().map(|open| &open.id);
        let reports = report::latest(&project.reports)
            .into_iter()
            .filter(|entry| Some(&entry.file) != open);
        items.extend(reports.filter_map(|entry| rows::unopened_report(project, entry, attention)));
        items.extend(
            project
                .proposals
                .iter()
                .map(|proposal| rows::of_proposal(project, proposal)),
        );
    }

    for session in sessions {
        let checkout = projects::main_checkout(&session.project);
        if let Some(project) = projects
            .iter()
            .find(|project| project.main_checkout == checkout)
            && !plans::inbox::shows_wait_of(project, &session.id)
        {
            items.push(rows::of_session(project, session));
        }
    }

    // Worktrees of one repository share their local questions.
    let mut seen = HashSet::new();
    items.retain(|item| seen.insert(item.key.clone()));
    for item in &mut items {
        item.snoozed_until = attention.snoozed_until(&item.key, now);
    }
    let rank = |item: &InboxItem| (item.snoozed_until.is_some(), item.group, item.since);
    items.sort_by(|a, b| rank(a).cmp(&rank(b)).then_with(|| a.title.cmp(&b.title)));
    items
}

/// "1 checkpoint, 2 questions", most urgent first; empty if nothing waits.
pub fn summary(items: &[InboxItem]) -> String {
    let mut kinds: Vec<(ItemKind, usize)> = Vec::new();
    for item in items.iter().filter(|item| item.counts()) {
        match kinds.iter_mut().find(|(kind, _)| *kind == item.kind) {
            Some((_, count)) => *count += 1,
            None => kinds.push((item.kind, 1)),
        }
    }
    kinds
        .iter()
        .map(|(kind, count)| phrase::count(*count, kind.noun()))
        .collect::<Vec<_>>()
        .join(", ")
}

/// What `status` prints.
#[derive(Serialize, schemars::JsonSchema)]
pub struct InboxJson<'a> {
    waiting: usize,
    summary: String,
    items: &'a [InboxItem],
    problems: &'a [String],
}

impl<'a> InboxJson<'a> {
    pub fn new(items: &'a [InboxItem], problems: &'a [String]) -> Self {
        Self {
            waiting: items.iter().filter(|item| item.counts()).count(),
            summary: summary(items),
            items,
            problems,
        }
    }
}
