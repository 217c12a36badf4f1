//! Everything that needs the person, across reviews and projects, in the order in which it should have them.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::plans;
use super::project::Project;
use crate::agent::waiting::{Wait, Waiting};
use crate::core::LockKey;
use crate::core::{Context, projects};
use crate::error::Result;
use crate::feedback::Feedback;
use crate::file::{self, record};
use crate::memory::proposal::Proposal;
use crate::question::{Blocker, Question, QuestionKind};
use crate::report::{self, ReportFile, ReportKind, Trust};
use crate::review::{Dimension, Need, Review};
use crate::text::{self, phrase};

/// A thing that the cockpit can show.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Target {
    Review {
        id: String,
        dimension: Option<String>,
    },
    Report {
        project: PathBuf,
        file: String,
        search: Option<String>,
    },
    Question(String),
    Feedback {
        project: PathBuf,
        id: String,
    },
    /// A project's memory as a whole.
    Memory(PathBuf),
    Plan(String),
    Proposal {
        project: PathBuf,
        id: String,
    },
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, schemars::JsonSchema, strum::IntoStaticStr,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum ItemKind {
    Checkpoint,
    Duplicate,
    Orphan,
    Timeout,
    Stall,
    Gate,
    Failure,
    Result,
    Question,
    SignOff,
    Plan,
    Blocked,
    Report,
    Feedback,
    Memory,
    Permission,
    Idle,
    Busy,
    Answered,
}

impl ItemKind {
    pub fn word(self) -> &'static str {
        self.into()
    }

    fn noun(self) -> &'static str {
        match self {
            Self::Memory => "memory checkpoint",
            Self::Blocked => "blocked task",
            Self::Feedback => "answered comment",
            kind => kind.word(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Urgency {
    Spending,
    Blocking,
    Waiting,
    /// Shown, but neither counted nor rung for.
    Idle,
}

/// The parts of the Inbox, in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum InboxGroup {
    Spending,
    /// An agent is there, and does nothing until it hears.
    WaitingNow,
    /// Parked or blocked.
    Parked,
    /// It holds nobody up.
    ToRead,
    Sessions,
}

impl From<Urgency> for InboxGroup {
    fn from(urgency: Urgency) -> Self {
        match urgency {
            Urgency::Spending => Self::Spending,
            Urgency::Blocking => Self::WaitingNow,
            Urgency::Waiting => Self::ToRead,
            Urgency::Idle => Self::Sessions,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, schemars::JsonSchema)]
pub struct InboxItem {
    /// The same for as long as it is the same thing.
    pub key: String,
    pub kind: ItemKind,
    pub urgency: Urgency,
    pub group: InboxGroup,
    pub project: String,
    pub title: String,
    pub detail: String,
    #[schemars(with = "Option<String>")]
    pub since: Option<Timestamp>,
    #[schemars(with = "Option<String>")]
    pub snoozed_until: Option<Timestamp>,
    /// `None` for what can be dealt with only in the agent's own window.
    #[serde(skip)]
    pub target: Option<Target>,
    /// `None` if it belongs to none of the open projects.
    #[serde(skip)]
    pub project_dir: Option<PathBuf>,
}

impl InboxItem {
    pub fn counts(&self) -> bool {
        self.urgency != Urgency::Idle && self.snoozed_until.is_none()
    }
}

/// What the person has opened or put off.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Attention {
    /// The reports that were opened while they were the latest.
    opened: BTreeMap<PathBuf, String>,
    snoozed: BTreeMap<String, Timestamp>,
}

impl Attention {
    pub fn path(cx: &Context) -> PathBuf {
        cx.state_dir.join("attention.json")
    }

    pub fn load(cx: &Context) -> Result<Self> {
        Ok(record::load(&Self::path(cx))?.unwrap_or_default())
    }

    pub fn open_report(cx: &Context, project: &Path, entry: &ReportFile) -> Result<()> {
        let (key, file) = (opened_key(project, entry).to_owned(), entry.file.clone());
        Self::change(cx, |attention| drop(attention.opened.insert(key, file)))
    }

    /// A zero length wakes it.
    pub fn snooze(cx: &Context, key: String, length: SignedDuration) -> Result<()> {
        Self::change(cx, |attention| {
            attention.snoozed.insert(key, cx.now() + length);
            attention.snoozed.retain(|_, until| *until > cx.now());
        })
    }

    fn change(cx: &Context, change: impl FnOnce(&mut Self)) -> Result<()> {
        cx.update_record(LockKey::Attention, &Self::path(cx), change)
    }
}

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
                .map(|need| of_review(review, need, project)),
        );
    }
    for project in projects {
        let waiting = project
            .questions
            .questions
            .iter()
            .filter(|question| question.needs_person());
        items.extend(waiting.map(|question| of_question(project, question)));
        items.extend(
            project
                .plans
                .iter()
                .map(|plan| plans::inbox::row(project, plan)),
        );
        let blocked = project.questions.blocked.iter();
        items.extend(blocked.map(|blocker| of_blocker(project, blocker)));
        let replied = project
            .feedback
            .iter()
            .filter(|feedback| feedback.can_recheck());
        items.extend(replied.map(|feedback| of_feedback(project, feedback)));
        let reports = report::latest(&project.reports).into_iter();
        items.extend(reports.filter_map(|entry| unopened_report(project, entry, attention)));
        items.extend(
            project
                .proposals
                .iter()
                .map(|proposal| of_proposal(project, proposal)),
        );
    }

    for session in sessions {
        let checkout = projects::main_checkout(&session.project);
        if let Some(project) = projects
            .iter()
            .find(|project| project.main_checkout == checkout)
            && !plans::inbox::shows_wait_of(project, &session.id)
        {
            items.push(of_session(project, session));
        }
    }

    // Worktrees of one repository share their local questions.
    let mut seen = HashSet::new();
    items.retain(|item| seen.insert(item.key.clone()));
    for item in &mut items {
        item.snoozed_until = attention
            .snoozed
            .get(&item.key)
            .copied()
            .filter(|until| *until > now);
    }
    let rank = |item: &InboxItem| (item.snoozed_until.is_some(), item.group, item.since);
    items.sort_by(|a, b| rank(a).cmp(&rank(b)).then_with(|| a.title.cmp(&b.title)));
    items
}

fn of_review(review: &Review, need: &Need, project: Option<&Path>) -> InboxItem {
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

fn of_question(project: &Project, question: &Question) -> InboxItem {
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

fn of_blocker(project: &Project, blocker: &Blocker) -> InboxItem {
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

fn of_feedback(project: &Project, feedback: &Feedback) -> InboxItem {
    InboxItem {
        key: format!("feedback {} {}", feedback.id, feedback.state.words()),
        kind: ItemKind::Feedback,
        urgency: Urgency::Waiting,
        group: InboxGroup::ToRead,
        project: project.name.clone(),
        project_dir: Some(project.dir.clone()),
        title: feedback.place(),
        detail: format!(
            "{}: {}",
            feedback.state.words(),
            text::one_line(&feedback.text)
        ),
        since: Some(feedback.written_at),
        snoozed_until: None,
        target: Some(Target::Feedback {
            project: project.dir.clone(),
            id: feedback.id.clone(),
        }),
    }
}

fn unopened_report(
    project: &Project,
    entry: &ReportFile,
    attention: &Attention,
) -> Option<InboxItem> {
    let report = entry
        .report
        .as_ref()
        .filter(|report| report.needs_attention())?;
    if attention.opened.get(opened_key(&project.dir, entry)) == Some(&entry.file) {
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

/// Only the newest checkpoint is remembered for a project. Any other report is remembered by itself.
fn opened_key<'a>(project: &'a Path, entry: &'a ReportFile) -> &'a Path {
    if entry.kind == ReportKind::Checkpoint {
        project
    } else {
        &entry.path
    }
}

fn of_proposal(project: &Project, proposal: &Proposal) -> InboxItem {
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

fn of_session(project: &Project, session: &Waiting) -> InboxItem {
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

#[cfg(test)]
mod tests {
    #[test]
    fn version_1_opens_whole() {
        crate::testing::assert_opens_whole::<super::Attention>("version-1/attention.json");
    }
}
