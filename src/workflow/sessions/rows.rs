//! A session as a row of the Inbox.

use std::sync::Arc;

use super::LiveSession;
use crate::agent::live::SessionState;
use crate::file;
use crate::workflow::inbox::{InboxItem, ItemKind, Urgency};
use crate::workflow::project::Project;

fn kind(session: &LiveSession) -> ItemKind {
    match session.state {
        SessionState::Busy => ItemKind::Busy,
        SessionState::Idle => ItemKind::Idle,
        SessionState::NeedsPermission => ItemKind::Permission,
        SessionState::Asks => ItemKind::Question,
    }
}

/// It changes with the state, so that snoozing an idle session does not hide its next request.
pub fn key(session: &LiveSession) -> String {
    format!("session {} {}", session.open.id.id, kind(session).word())
}

pub fn row(session: &LiveSession, projects: &[Arc<Project>]) -> InboxItem {
    let id = &session.open.id;
    // What it waits for then has a row of its own, where it can be answered.
    let is_held = projects
        .iter()
        .flat_map(|project| &project.questions.questions)
        .any(|question| question.is_held && question.session.as_ref() == Some(id));
    let urgency = if session.state.is_waiting() && !is_held {
        Urgency::Blocking
    } else {
        Urgency::Idle
    };
    InboxItem {
        key: key(session),
        kind: kind(session),
        urgency,
        group: urgency.into(),
        project: file::name(&session.checkout),
        project_dir: Some(session.project.clone()),
        title: format!("{} {}", id.agent, session.state_word()),
        detail: Vec::from_iter(
            [&session.open.name, &session.activity]
                .into_iter()
                .flatten()
                .cloned(),
        )
        .join(" · "),
        since: session.since,
        snoozed_until: None,
        target: None,
    }
}
