//! Everything at one moment: the reviews, the projects, and what waits among them.

use std::path::PathBuf;
use std::sync::Arc;

use rayon::prelude::*;

use super::inbox::{self, Attention, InboxItem, Target};
use super::memory::Pile;
use super::project::{Project, ProjectReader};
use super::sessions::{self, LiveSession, SessionReader};
use super::{plans, resume};
use crate::agent::tracking;
use crate::core::Context;
use crate::error::Result;
use crate::question::Question;
use crate::question::sources::local::moved;
use crate::review::recovery;
use crate::review::{OlderReview, Review, ReviewIndex};
use crate::state::drafts::Drafts;

#[derive(Clone, Debug, Default)]
pub struct Snapshot {
    pub reviews: Vec<Arc<Review>>,
    /// Those that have not been read, by name.
    pub older_reviews: Arc<Vec<OlderReview>>,
    pub projects: Vec<Arc<Project>>,
    pub sessions: Vec<LiveSession>,
    pub inbox: Vec<InboxItem>,
    pub drafts: Drafts,
    /// False until all that may need the person has been looked at. Old history may be still to come.
    pub is_complete: bool,
    pub problems: Vec<String>,
}

impl Snapshot {
    /// One look, for a command: the current reviews and reports, and at most `reports` older ones of each project.
    pub fn survey(cx: &Context, reports: usize) -> Result<Self> {
        let piles = cx.projects.par_iter().filter_map(|dir| Pile::of(cx, dir));
        Self::survey_with(
            cx,
            reports,
            SessionReader::survey,
            &piles.collect::<Vec<_>>(),
        )
    }

    /// Only what is counted, for a prompt that is waiting.
    pub fn survey_quickly(cx: &Context) -> Result<Self> {
        Self::survey_with(cx, 0, SessionReader::survey_stated, &[])
    }

    fn survey_with(
        cx: &Context,
        reports: usize,
        find_sessions: fn(&Context) -> Vec<LiveSession>,
        piles: &[Pile],
    ) -> Result<Self> {
        let read = |dir: &PathBuf| {
            let mut reader = ProjectReader::new(cx, dir);
            reader.refresh(cx, reports);
            reader.project
        };
        // Side by side, because a prompt may be waiting for `status --line`.
        let ((index, sessions), projects) = rayon::join(
            || rayon::join(|| ReviewIndex::survey_current(cx), || find_sessions(cx)),
            || cx.projects.par_iter().map(read).collect(),
        );
        let index = recovery::recovered(cx, index?);
        let mut snapshot = Self::of(cx, index.reviews().to_vec(), projects, sessions, piles);
        snapshot
            .problems
            .extend(index.gaps().map(|gap| gap.to_string()));
        Ok(snapshot)
    }

    pub fn of(
        cx: &Context,
        reviews: Vec<Arc<Review>>,
        projects: Vec<Arc<Project>>,
        mut sessions: Vec<LiveSession>,
        piles: &[Pile],
    ) -> Self {
        let mut problems = Vec::new();
        let attention = Attention::load(cx).unwrap_or_else(|error| {
            problems.push(error.to_string());
            Attention::default()
        });
        problems.extend(
            projects
                .iter()
                .flat_map(|project| {
                    project
                        .questions
                        .problems
                        .iter()
                        .chain(&project.folder_problems)
                        .chain(&project.feedback_problems)
                        .chain(&project.plan_problems)
                })
                .map(ToString::to_string),
        );
        problems.extend(moved::problems(cx).iter().map(ToString::to_string));
        let waits = sessions::take_in_waits(&mut sessions, tracking::waiting_sessions(cx));
        let has_plan_up = |id: &str| {
            projects
                .iter()
                .any(|project| plans::inbox::shows_wait_of(project, id))
        };
        let rows = sessions
            .iter()
            .filter(|session| !has_plan_up(&session.open.id.id))
            .map(|session| sessions::rows::row(session, &projects));
        let answered = projects.iter().flat_map(|project| resume::rows(project));
        let piled = piles.iter().filter_map(|pile| pile.row(&projects));
        let inbox = inbox::gather(
            &reviews,
            &projects,
            &waits,
            rows.chain(answered).chain(piled).collect(),
            &attention,
            cx.now(),
        );
        Self {
            reviews,
            older_reviews: Arc::default(),
            projects,
            sessions,
            inbox,
            drafts: Drafts::list(cx),
            is_complete: true,
            problems,
        }
    }

    /// What waits, and has not been snoozed.
    pub fn waiting(&self) -> impl Iterator<Item = &InboxItem> {
        self.inbox.iter().filter(|item| item.counts())
    }

    pub fn session_of(&self, item: &InboxItem) -> Option<&LiveSession> {
        self.sessions
            .iter()
            .find(|session| sessions::rows::key(session) == item.key)
    }

    /// The id of the session that a row stands for, by itself or by the plan that it waits on.
    pub fn session_id_of(&self, item: &InboxItem) -> Option<&String> {
        let Some(Target::Plan(id)) = &item.target else {
            return self.session_of(item).map(|session| &session.open.id.id);
        };
        let mut plans = self.projects.iter().flat_map(|project| &project.plans);
        plans
            .find(|plan| plan.id == *id && plan.is_held())
            .map(|plan| &plan.session.id)
    }

    pub fn questions(&self) -> impl Iterator<Item = &Question> {
        self.projects
            .iter()
            .flat_map(|project| &project.questions.questions)
    }

    /// The open questions that have a half-written answer, the latest first.
    pub fn half_answered(&self) -> Vec<&Question> {
        let open = self.questions().filter(|question| question.is_open());
        let mut ranked: Vec<_> = open
            .filter_map(|open| Some((self.drafts.rank(&open.draft_key())?, open)))
            .collect();
        ranked.sort_by_key(|(rank, _)| *rank);
        ranked.into_iter().map(|(_, question)| question).collect()
    }

    /// Reviews and projects are compared by address, which they keep for as long as they do not change.
    pub fn is_same_as(&self, other: &Self) -> bool {
        fn are_same<T>(ours: &[Arc<T>], theirs: &[Arc<T>]) -> bool {
            ours.iter()
                .map(Arc::as_ptr)
                .eq(theirs.iter().map(Arc::as_ptr))
        }
        are_same(&self.reviews, &other.reviews)
            && are_same(&self.projects, &other.projects)
            && Arc::ptr_eq(&self.older_reviews, &other.older_reviews)
            && self.sessions == other.sessions
            && self.inbox == other.inbox
            && self.drafts == other.drafts
            && self.is_complete == other.is_complete
            && self.problems == other.problems
    }
}
