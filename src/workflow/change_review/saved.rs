//! The latest review of a checkout's uncommitted work, of its branch, or of a pull request, in our state folder.

use std::cmp;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::frozen::Subject;
use super::kept::KeptCalls;
use crate::changes::Since;
use crate::core::{Context, LockKey};
use crate::error::{Code, Error, Result};
use crate::file::{self, Stamp, record};
use crate::process::ProcessId;
use crate::report::export::checkpoint::UnitResult;
use crate::run::Usage;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ReviewState {
    pub process: Option<ProcessId>,
    pub title: String,
    /// What the change was measured from, if that was a branch.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub base: Option<String>,
    pub units: Vec<String>,
    pub results: Vec<UnitResult>,
    pub files: Vec<ReviewedFile>,
    pub usage: Usage,
    /// The report's file in the same folder, once the review has ended.
    pub report: Option<String>,
    /// The changed files that have findings, as they were reviewed.
    pub sources: BTreeMap<String, String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ReviewedFile {
    pub path: String,
    /// Stands for the file's change as it was reviewed.
    pub identity: String,
    /// The reviewers that were given all of it, and finished.
    pub seen_by: Vec<String>,
    /// Why it could be given to none.
    pub withheld: Option<String>,
}

impl ReviewState {
    pub fn running(&self) -> Option<ProcessId> {
        self.process
            .filter(|process| self.report.is_none() && process.is_alive())
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ReviewFolder {
    /// The top of the repository.
    pub checkout: PathBuf,
    pub dir: PathBuf,
}

impl ReviewFolder {
    pub fn of(cx: &Context, top: &Path, subject: &Subject) -> Self {
        let name = match subject {
            Subject::Checkout(Since::Head) => "checkout".into(),
            Subject::Checkout(_) | Subject::Commits(_) => "branch".into(),
            Subject::PullRequest(number) => format!("pull-{number}"),
        };
        Self {
            checkout: top.into(),
            dir: cx
                .state_for("change-reviews", &top.to_string_lossy())
                .join(name),
        }
    }

    /// Of the uncommitted work's and the branch's, one that is running, or else the later.
    pub fn latest(cx: &Context, top: &Path) -> Self {
        let [uncommitted, branch] =
            [Since::Head, Since::Trunk].map(|since| Self::of(cx, top, &Subject::Checkout(since)));
        cmp::max_by_key(branch, uncommitted, |folder| {
            let written = Stamp::of(&folder.state_path()).map(|stamp| stamp.modified());
            (folder.is_running(), written)
        })
    }

    pub fn state_path(&self) -> PathBuf {
        self.dir.join("review.json")
    }

    pub(super) fn state(&self) -> Result<Option<ReviewState>> {
        record::load(&self.state_path())
    }

    pub(super) fn save(&self, state: &ReviewState) -> Result<()> {
        record::save(&self.state_path(), state)
    }

    fn calls_path(&self) -> PathBuf {
        self.dir.join("calls.json")
    }

    pub(super) fn calls(&self) -> Result<KeptCalls> {
        Ok(record::load(&self.calls_path())?.unwrap_or_default())
    }

    pub(super) fn save_calls(&self, calls: &KeptCalls) -> Result<()> {
        record::save(&self.calls_path(), calls)
    }

    pub fn is_running(&self) -> bool {
        self.require_idle().is_err()
    }

    /// A damaged record is no reason to refuse, since the next review replaces it.
    pub(super) fn require_idle(&self) -> Result<()> {
        let Some(state) = self
            .state()
            .ok()
            .flatten()
            .filter(|state| state.running().is_some())
        else {
            return Ok(());
        };
        let message = format!("{} is being reviewed already", state.title);
        Err(Error::new(
            Code::NotNow,
            message,
            "Wait for that, or stop it with `ca-tui changes refuse`.",
        ))
    }

    /// Takes the place of the review before, all but its paid calls.
    pub(super) fn begin(&self, cx: &Context, state: &ReviewState) -> Result<()> {
        let _lock = cx.lock(LockKey::File(&self.state_path()))?;
        self.require_idle()?;
        self.save(state)?;
        let is_left_over = |path: &PathBuf| ![self.state_path(), self.calls_path()].contains(path);
        file::list(&self.dir)
            .into_iter()
            .filter(is_left_over)
            .try_for_each(|path| file::remove(&path))
    }

    fn refusal_path(&self, unit: &str) -> PathBuf {
        self.dir.join(unit).with_extension("refused")
    }

    pub(super) fn refuse(&self, unit: &str) -> Result<()> {
        file::replace_private(&self.refusal_path(unit), b"")
    }

    pub(super) fn is_refused(&self, unit: &str) -> bool {
        self.refusal_path(unit).exists()
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn version_1_opens_whole() {
        crate::testing::assert_opens_whole::<super::ReviewState>("version-1/change-review.json");
    }
}
