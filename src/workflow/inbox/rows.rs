//! The row that each kind of waiting thing gets.

use std::path::Path;

use jiff::tz::TimeZone;

use super::attention::Attention;
use super::item::{InboxGroup, InboxItem, ItemKind, Target, Urgency};
use crate::agent::waiting::{Wait, Waiting};
use crate::feedback::Feedback;
use crate::file;
use crate::memory::proposal::Proposal;
use crate::question::{Blocker, Question, QuestionKind};
use crate::report::{ReportFile, Trust};
use crate::review::{Dimension, Need, Review};
use crate::text::{self, phrase};
use crate::workflow::project::Project;

pub fn of_review(review: &Review, need: &Need, project: Option<&Path>) -> InboxItem {
    let dimension = need
        .dimension()
        .and_then(|name| review.dimension(name).ok());
    let (kind, urgency) = match need {
        Need::Checkpoint if review.live().all(Dimension::is_held) => {
            (ItemKind::Checkpoint, Urgency::Blocking)
        }
        Need::Checkpoint => (ItemKind::Checkpoint, Urgency::Spending),
        Need::DuplicatePass(_) => (ItemKind::Duplicate, Urgency::Spending),
        Need::Orphan(_) => (ItemKind::Orphan, Urgency::Spending),
        Need::Timeout(_) => (ItemKind::Timeout, Urgency::Spending),
        Need::Stalled(_) => (ItemKind::Stall, Urgency::Spending),
        Need::Gate | Need::NextDimension(_) => (ItemKind::Gate, Urgency::Blocking),
        Need::Failed(_) => (ItemKind::Failure, Urgency::Blocking),
        Need::Apply => (ItemKind::Result, Urgency::Waiting),
    };

    // The log goes on growing at the checkpoint, so its wait is counted from the last round-1 line.
    let since = if *need == Need::Checkpoint {
        review.checkpoint_opened_at()
    } else {
        dimension.map_or(review.last_activity(), |d| d.last_activity)
    };
    InboxItem {
        key: format!(
            "review {} {} {}",
            review.id,
            need.key(),
            dimension.map_or(0, |dimension| dimension.progress.calls_started)
        ),
        kind,
        urgency,
        group: urgency.into(),
        project: review.project.clone().unwrap_or_default(),
        project_dir: project.map(Into::into),
        title: review.title.clone(),
        detail: need.words(review),
        since,
        snoozed_until: None,
        target: Some(Target::Review {
            id: review.id.clone(),
            dimension: need.dimension().map(String::from),
        }),
    }
}

pub fn of_question(project: &Project, question: &Question) -> InboxItem {
    let prefix = if question.is_unfinished {
        "posted, not recorded: "
    } else if question.tree_change.is_some() {
        "the tree has changed since: "
    } else if question.is_certain {
        ""
    } else {
        "possibly waiting: "
    };
    InboxItem {
        key: format!("question {}", question.id),
        kind: match question.kind {
            QuestionKind::Question => ItemKind::Question,
            QuestionKind::SignOff => ItemKind::SignOff,
        },
        urgency: Urgency::Blocking,
        group: if question.is_awaited {
            InboxGroup::WaitingNow
        } else {
            InboxGroup::Parked
        },
        project: project.name.clone(),
        project_dir: Some(project.dir.clone()),
        title: question.reference.clone(),
        detail: format!("{prefix}{}", question.title),
        since: question.asked_at,
        snoozed_until: None,
        target: Some(Target::Question(question.id.clone())),
    }
}

pub fn of_blocker(project: &Project, blocker: &Blocker) -> InboxItem {
    InboxItem {
        key: format!("blocked {}", blocker.key()),
        kind: ItemKind::Blocked,
        urgency: Urgency::Blocking,
        group: InboxGroup::Parked,
        project: project.name.clone(),
        project_dir: Some(project.dir.clone()),
        title: blocker.task.clone(),
        detail: blocker.reason.clone(),
        since: blocker.since,
        snoozed_until: None,
        target: Some(Target::Question(blocker.key())),
    }
}

pub fn of_feedback(project: &Project, feedback: &Feedback) -> InboxItem {
    let state = feedback.state.words();
    InboxItem {
        key: format!("feedback {} {state}", feedback.id),
        kind: ItemKind::Feedback,
        urgency: Urgency::Waiting,
        group: InboxGroup::ToRead,
        project: file::name(&feedback.checkout),
        project_dir: Some(project.dir.clone()),
        title: feedback.place(),
        detail: match feedback.last_word() {
            Some(words) => format!("{state}: {}", text::one_line(words)),
            None => format!(
                "{state}, and its session has gone: {}",
                text::one_line(&feedback.text)
            ),
        },
        since: Some(feedback.written_at),
        snoozed_until: None,
        target: Some(Target::Feedback {
            project: project.dir.clone(),
            id: feedback.id.clone(),
        }),
    }
}

pub fn unopened_report(
    project: &Project,
    entry: &ReportFile,
    attention: &Attention,
) -> Option<InboxItem> {
    let report = entry
        .report
        .as_ref()
        .filter(|report| report.needs_attention() || !report.absent_units().is_empty())?;
    if attention.has_opened(&project.dir, entry) {
        return None;
    }
    let why = match report.trust() {
        Trust::Unsure(doubts) => phrase::list(doubts.first()),
        Trust::Complete(_) | Trust::Incomplete(_) => report.coverage_words(),
    };
    let headline = report.headline_with_blockers();
    // A checkout gives every file the time at which it was made.
    let by_name = entry.order.and_then(|(date, _)| {
        TimeZone::UTC
            .to_timestamp(date.tomorrow().ok()?.into())
            .ok()
    });
    let written = [by_name, entry.stamp.map(|stamp| stamp.modified())];
    Some(InboxItem {
        key: format!("report {}", entry.path.display()),
        kind: ItemKind::Report,
        urgency: Urgency::Waiting,
        group: InboxGroup::ToRead,
        project: project.name.clone(),
        project_dir: Some(project.dir.clone()),
        title: entry.name().into(),
        detail: format!("{headline}: {why}"),
        since: report
            .anchors
            .recorded_at
            .or(written.into_iter().flatten().min()),
        snoozed_until: None,
        target: Some(Target::Report {
            project: project.dir.clone(),
            file: entry.file.clone(),
            search: None,
        }),
    })
}

pub fn of_proposal(project: &Project, proposal: &Proposal) -> InboxItem {
    InboxItem {
        key: format!("proposal {}", proposal.id),
        kind: ItemKind::Memory,
        urgency: Urgency::Waiting,
        group: InboxGroup::ToRead,
        project: project.name.clone(),
        project_dir: Some(project.dir.clone()),
        title: "memory checkpoint".into(),
        detail: format!(
            "{}: {} to review",
            proposal.title,
            phrase::count(proposal.items.len(), "item")
        ),
        since: Some(proposal.proposed_at),
        snoozed_until: None,
        target: Some(Target::Proposal {
            project: project.dir.clone(),
            id: proposal.id.clone(),
        }),
    }
}

pub fn of_session(project: &Project, session: &Waiting) -> InboxItem {
    let (kind, urgency, title) = match session.wait {
        Wait::Permission => (
            ItemKind::Permission,
            Urgency::Blocking,
            "waiting for permission",
        ),
        Wait::Question | Wait::OpenQuestion => (
            ItemKind::Question,
            Urgency::Blocking,
            "answer in the agent's window",
        ),
        Wait::Idle => (ItemKind::Idle, Urgency::Idle, "idle"),
    };

    InboxItem {
        key: format!("session {} {}", session.id, kind.word()),
        kind,
        urgency,
        group: urgency.into(),
        project: file::name(&session.project),
        project_dir: Some(project.dir.clone()),
        title: title.into(),
        detail: session.detail.clone(),
        since: Some(session.since),
        snoozed_until: None,
        target: None,
    }
}
