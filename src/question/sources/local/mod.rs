//! Checkpoint and continue, for any agent: asking, waiting, and choosing what to do next.
//!
//! Each question is one file in our state folder. It moves to `closed/` when it is over, so that looking for open
//! ones, which a hook does at every prompt, stays quick.

mod address;
pub mod ask;
mod branch;
pub mod moved;
pub mod park;
pub mod remote;
pub mod source;
mod tree;

use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

pub use self::address::{Asker, caller_name, checkouts_of_caller};
pub use self::branch::{BranchJson, BranchWork};
pub use self::tree::TreeState;
use crate::agent::tracking;
use crate::core::LockKey;
use crate::core::{Context, SessionId, projects};
use crate::error::{Code, Error, Result};
use crate::file::{self, record};
use crate::process::ProcessId;
use crate::question::github::Address;
use crate::question::kind::SourceKind;
use crate::question::model::{Choice, Claim, Question, QuestionKind, QuestionState};

const LATELY_CLOSED: usize = 50;

/// What an agent asks.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Asked {
    pub task: String,
    pub kind: QuestionKind,
    pub text: String,
    pub options: Vec<Choice>,
    pub allows_several: bool,
    pub context: Option<String>,
    pub recommendation: Option<String>,
    /// Steps of the task that do not depend on the answer.
    pub meanwhile: Vec<String>,
    pub is_blocker: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct GivenAnswer {
    /// The whole answer, readable alone.
    pub words: String,
    pub options: Vec<String>,
    pub approved: Option<bool>,
    pub at: Timestamp,
    pub by: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum LocalStatus {
    Open,
    Deferred,
    Dropped,
    Collected,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LocalQuestion {
    pub id: String,
    /// The checkout that it was asked from.
    pub project: PathBuf,
    pub asked: Asked,
    pub asked_at: Timestamp,
    pub status: LocalStatus,
    pub answer: Option<GivenAnswer>,
    /// How many of the `meanwhile` steps have been handed out.
    pub steps_taken: usize,
    pub parking: Option<park::Parking>,
    /// The issue, and once it is posted the comment.
    pub thread: Option<Address>,
    /// Asked by our own review runner, which collects the answer itself.
    pub is_for_review: bool,
    /// A hook that is holding its agent until the answer comes.
    pub holder: Option<ProcessId>,
    /// The session that asked. With none, the checkout did.
    #[serde(default)]
    pub session: Option<SessionId>,
    /// A hook has said that the answer is ready.
    #[serde(default)]
    pub is_announced: bool,
    /// The sessions that have been told of it since its asker went.
    #[serde(default)]
    pub mentioned_to: Vec<String>,
    /// For a sign-off, the checkout as it was when it was asked.
    #[serde(default)]
    pub tree: Option<TreeState>,
    /// How that had changed when the answer was collected.
    #[serde(default)]
    pub tree_change: Option<String>,
    /// Who collected the answer, as `caller_name` gives it.
    #[serde(default)]
    pub collected_by: Option<String>,
}

fn root(cx: &Context) -> PathBuf {
    cx.state_dir.join("questions")
}

/// Worktrees of one repository share it.
pub fn dir(cx: &Context, project: &Path) -> PathBuf {
    projects::questions_dir(cx, &projects::main_checkout(project))
}

fn paths(dir: &Path, id: &str) -> [PathBuf; 2] {
    [dir.into(), dir.join("closed")].map(|dir: PathBuf| dir.join(id).with_extension("json"))
}

fn is_id(text: &str) -> bool {
    text.strip_prefix("q-").is_some_and(|digits| {
        !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_hexdigit())
    })
}

impl LocalQuestion {
    fn new(id: String, project: PathBuf, asked: Asked, asked_at: Timestamp) -> Self {
        Self {
            id,
            project,
            asked,
            asked_at,
            status: LocalStatus::Open,
            answer: None,
            steps_taken: 0,
            parking: None,
            thread: None,
            is_for_review: false,
            holder: None,
            session: None,
            is_announced: false,
            mentioned_to: Vec::new(),
            tree: None,
            tree_change: None,
            collected_by: None,
        }
    }

    /// Oldest first.
    pub fn open_in(cx: &Context, project: &Path) -> Vec<Self> {
        let (records, _unreadable) = Self::read_open(cx, project);
        records
    }

    /// The same, with an error for each file that cannot be read.
    pub fn read_open(cx: &Context, project: &Path) -> (Vec<Self>, Vec<Error>) {
        let (mut records, mut problems) = (Vec::new(), Vec::new());
        // Finding a project's folder opens its repository, which someone who has never been asked anything is spared.
        let paths = if root(cx).exists() {
            let dir = dir(cx, project);
            problems.extend(file::require_listable(&dir).err());
            record::records_in(&dir)
        } else {
            Vec::new()
        };
        for path in paths {
            match record::load::<Self>(&path) {
                Ok(record) => records.extend(record),
                Err(problem) => problems.push(problem),
            }
        }
        records.sort_by_key(|record| record.asked_at);
        (records, problems)
    }

    pub fn lately_closed_in(cx: &Context, project: &Path) -> Vec<Self> {
        let paths = record::few_latest_in(&dir(cx, project).join("closed"), LATELY_CLOSED);
        paths
            .iter()
            .filter_map(|path| record::load(path).ok()?)
            .collect()
    }

    pub fn load(cx: &Context, project: &Path, id: &str) -> Result<Option<Self>> {
        Self::load_from(&dir(cx, project), id)
    }

    pub fn find_anywhere(cx: &Context, id: &str) -> Result<Option<Self>> {
        file::list(&root(cx))
            .iter()
            .find_map(|dir| Self::load_from(dir, id).transpose())
            .transpose()
    }

    fn load_from(dir: &Path, id: &str) -> Result<Option<Self>> {
        if !is_id(id) {
            return Ok(None);
        }
        // It may move between the two folders while we look, so the first is tried again.
        let [open, closed] = paths(dir, id);
        [&open, &closed, &open]
            .into_iter()
            .find_map(|path| record::load(path).transpose())
            .transpose()
    }

    /// Changes a record while no one else can.
    pub fn update(
        cx: &Context,
        project: &Path,
        id: &str,
        change: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<Self> {
        let _lock = cx.lock(LockKey::LocalQuestion { id })?;
        let found = match Self::load(cx, project, id)? {
            None => Self::find_anywhere(cx, id)?,
            found => found,
        };
        let Some(mut record) = found else {
            let hint = "`ca-tui question list --all` shows them.";
            return Err(Error::new(
                Code::NotFound,
                format!("no question is called {id}"),
                hint,
            ));
        };
        change(&mut record)?;
        record.save(cx).map(|()| record)
    }

    fn save(&self, cx: &Context) -> Result<()> {
        let [open, closed] = paths(&dir(cx, &self.project), &self.id);
        record::save(&open, self)?;
        if matches!(self.status, LocalStatus::Open | LocalStatus::Deferred) {
            return file::remove(&closed);
        }
        // Its copies of uncommitted files are of no more use, and one that is left behind does no harm.
        let _ = std::fs::remove_dir_all(self.kept_dir(cx));
        file::create_private_parent(&closed)?;
        std::fs::rename(&open, &closed).map_err(|cause| Error::io("move", &open, cause))
    }

    /// A task left parked on a dropped question would wait for ever, so `active.md` follows the status.
    pub fn move_to(&mut self, cx: &Context, status: LocalStatus) -> Result<()> {
        match (std::mem::replace(&mut self.status, status), status) {
            (_, LocalStatus::Dropped) => park::restore(cx, &self.project, self),
            (LocalStatus::Dropped, _) => park::mark_again(cx, self),
            _ => Ok(()),
        }
    }

    pub fn is_waiting(&self) -> bool {
        matches!(self.status, LocalStatus::Open | LocalStatus::Deferred)
            && self.answer.is_none()
            && !self.asked.is_blocker
            && !self.is_orphaned()
    }

    pub fn is_ready(&self) -> bool {
        self.status == LocalStatus::Open && self.answer.is_some()
    }

    /// Answered, and not about to be collected by the hook or the review that holds it.
    pub fn is_for_any_agent(&self) -> bool {
        self.is_ready() && !self.is_for_review && !self.holder.is_some_and(ProcessId::is_alive)
    }

    /// Its hook has gone without an answer, so the agent has asked in its own window.
    pub fn is_orphaned(&self) -> bool {
        self.answer.is_none()
            && self
                .holder
                .is_some_and(|holder| self.status == LocalStatus::Dropped || !holder.is_alive())
    }

    fn kept_dir(&self, cx: &Context) -> PathBuf {
        cx.state_for("sign-offs", &self.id)
    }

    /// For a sign-off, its branch and diff as they were when it was asked.
    pub fn work(&self, cx: &Context) -> Option<BranchWork> {
        Some(
            self.tree
                .as_ref()?
                .work(&self.project, Some(&self.kept_dir(cx))),
        )
    }

    /// An agent is there, and has nothing else to get on with.
    pub fn is_awaited(&self, cx: &Context) -> bool {
        let is_there = self
            .session
            .as_ref()
            .is_none_or(|asker| tracking::is_alive(cx, asker));
        self.holder.is_some() || (is_there && self.parking.is_none())
    }

    /// How the checkout has changed since this sign-off was asked for. It reads the whole tree's status.
    pub fn look_at_tree(&self) -> Option<String> {
        self.tree.as_ref()?.change_in(&self.project)
    }

    /// The question, with the tree under an open sign-off as it is now.
    pub fn current_question(&self) -> Question {
        let mut question = self.question();
        if question.is_tied_to_tree {
            question.tree_change = self.look_at_tree();
        }
        question
    }

    /// Its state, and what will happen next.
    fn standing(&self) -> (QuestionState, Option<&'static str>) {
        const LAPSED: &str =
            "No answer reached the review in time. Its finding is left for you to triage.";
        const FOR_REVIEW: &str =
            "It reaches the review's agents with their next call, if there is one.";
        const KEPT: &str = "It is kept until its agent collects it, with `ca-tui question next` or at its next prompt.";
        const HELD: &str = "The agent is held until you answer, or hand it back.";
        match (self.status, &self.answer) {
            (LocalStatus::Collected, _) => (
                QuestionState::Resumed,
                Some("The agent has collected the answer."),
            ),
            (LocalStatus::Dropped, _) => {
                (QuestionState::Dropped, self.is_for_review.then_some(LAPSED))
            }
            (_, Some(_)) if self.is_for_review => (QuestionState::Answered, Some(FOR_REVIEW)),
            (_, Some(_)) => (QuestionState::Answered, Some(KEPT)),
            (LocalStatus::Deferred, None) => (QuestionState::Deferred, None),
            (LocalStatus::Open, None) => (QuestionState::Waiting, self.holder.map(|_| HELD)),
        }
    }

    pub fn question(&self) -> Question {
        let Asked {
            task,
            kind,
            text,
            options,
            allows_several,
            context,
            recommendation,
            meanwhile,
            ..
        } = self.asked.clone();
        let (state, outlook) = self.standing();
        let asker = if self.session.is_some() {
            self.asker_name()
        } else {
            "the agent".into()
        };
        let (title, rest) = text.split_once('\n').unwrap_or((&text, ""));
        let mut paragraphs = vec![rest.trim().to_owned()];
        paragraphs.extend(context);
        paragraphs.extend(recommendation.map(|words| format!("**The agent recommends:** {words}")));
        let posted = self
            .thread
            .clone()
            .filter(|thread| thread.comment.is_some());
        Question {
            id: self.id.clone(),
            project: self.project.clone(),
            source: SourceKind::Local,
            kind,
            state,
            is_certain: true,
            title: title.into(),
            text: paragraphs.join("\n\n").trim().into(),
            context: meanwhile.into_iter().map(|step| ("meanwhile".into(), step)).collect(),
            options,
            allows_several,
            asked_at: Some(self.asked_at),
            question_url: posted.as_ref().map(Address::url),
            issue_url: self.thread.as_ref().map(|thread| thread.issue().url()),
            thread: posted,
            destination: match &self.thread {
                Some(thread) => format!("{asker}, and a comment on {}", thread.short()),
                None => asker,
            },
            answer: self.answer.as_ref().map(|given| given.words.clone()),
            outlook: outlook.map(String::from),
            relaunch: self.is_for_any_agent().then(|| {
                "I answered your parked question. Run `ca-tui question next` and carry on from there.".into()
            }),
            is_held: self.holder.is_some() && state == QuestionState::Waiting,
            claim: (self.parking.is_some() && state <= QuestionState::Deferred)
                .then(|| Claim { task: task.clone(), ..Claim::default() }),
            reference: task,
            session: self.session.clone(),
            is_tied_to_tree: self.tree.is_some() && matches!(self.status, LocalStatus::Open | LocalStatus::Deferred),
            tree_change: self.tree_change.clone(),
            ..Question::default()
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn version_1_opens_whole() {
        crate::testing::assert_opens_whole::<super::LocalQuestion>("version-1/question.json");
    }
}
