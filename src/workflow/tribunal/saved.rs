//! A project's latest tribunal, in our state folder.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::claim::Claim;
use super::lens;
use crate::core::Context;
use crate::error::{Code, Error, Result};
use crate::file::record;
use crate::process::ProcessId;
use crate::report::export::checkpoint::UnitResult;
use crate::report::records_dir;
use crate::run::Usage;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TribunalState {
    pub process: Option<ProcessId>,
    /// The name of its folder in the project.
    pub id: String,
    pub stage: Stage,
    pub lenses: Vec<String>,
    /// Each with the reason.
    pub skipped: Vec<(String, String)>,
    /// How many files the snapshot has.
    pub frozen_files: usize,
    pub budget: Option<f64>,
    pub usage: Usage,
    /// Dollars that calls which were cut short may have spent beyond `usage`.
    #[serde(default)]
    pub unpriced: f64,
    /// Those whose usage is not yet counted.
    pub calls_in_flight: usize,
    /// The files that each lens is told to start from.
    pub leads: BTreeMap<String, String>,
    /// Their findings are in `claims`.
    pub results: Vec<UnitResult>,
    pub claims: Vec<Claim>,
    /// The last wave whose lenses have all ended.
    pub flushed_wave: u8,
    pub triaged_wave: u8,
    /// The lines of `run.jsonl`, and of `triage.jsonl`.
    pub events: Vec<String>,
    pub rulings: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stage {
    /// The snapshot is not yet whole.
    #[default]
    Freezing,
    Reviewing,
    /// The report is written, and the last events may not be.
    Closing,
    Ended,
}

/// What the person has decided. It is a file of its own, since the run writes the other.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Steering {
    pub has_answered_checkpoint: bool,
    pub dropped: Vec<String>,
    pub is_stopped: bool,
}

impl Steering {
    /// Why this lens is to make no more calls.
    pub fn bar_to(&self, lens: &str) -> Option<&'static str> {
        if self.dropped.iter().any(|dropped| dropped == lens) {
            Some("it was dropped")
        } else {
            self.is_stopped.then_some("the tribunal was stopped")
        }
    }
}

impl TribunalState {
    pub fn running(&self) -> Option<ProcessId> {
        self.process
            .filter(|process| self.stage != Stage::Ended && process.is_alive())
    }

    pub fn end_call(&mut self, usage: Usage, share: Option<f64>) {
        self.calls_in_flight -= 1;
        self.usage.add(usage);
        self.unpriced += usage.unpriced(share);
    }

    pub fn budget_left(&self) -> Option<f64> {
        Some(self.budget? - self.usage.dollars.unwrap_or(0.0) - self.unpriced)
    }

    pub fn result(&self, lens: &str) -> Option<&UnitResult> {
        self.results.iter().find(|result| result.unit == lens)
    }

    /// It has yet to reply, or its findings to be tried.
    pub fn is_at_work(&self, lens: &str) -> bool {
        self.result(lens).is_none()
            || self
                .claims
                .iter()
                .any(|claim| claim.lens == lens && claim.awaits_refuting())
    }

    pub fn pending(&self) -> Vec<String> {
        self.lenses
            .iter()
            .filter(|lens| self.is_at_work(lens))
            .cloned()
            .collect()
    }

    /// The wave under way, with its lenses.
    pub fn wave(&self) -> Option<(u8, Vec<String>)> {
        lens::waves(&self.lenses)
            .into_iter()
            .find(|(wave, _)| *wave > self.triaged_wave)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TribunalDir {
    pub project: PathBuf,
    pub path: PathBuf,
}

impl TribunalDir {
    pub fn of(cx: &Context, project: &Path) -> Self {
        Self {
            project: project.into(),
            path: cx.state_for("tribunals", &project.to_string_lossy()),
        }
    }

    pub(super) fn snapshot(&self) -> PathBuf {
        self.path.join("snapshot")
    }

    /// In the project.
    pub(super) fn run_folder(&self, id: &str) -> PathBuf {
        records_dir(&self.project).join("reports").join(id)
    }

    fn state_path(&self) -> PathBuf {
        self.path.join("tribunal.json")
    }

    pub(super) fn state(&self) -> Result<Option<TribunalState>> {
        record::load(&self.state_path())
    }

    pub(super) fn save(&self, state: &TribunalState) -> Result<()> {
        record::save(&self.state_path(), state)
    }

    /// The one that is running, or was interrupted.
    pub(super) fn unfinished(&self) -> Result<Option<TribunalState>> {
        Ok(self.state()?.filter(|state| state.stage != Stage::Ended))
    }

    pub(super) fn require_none_unfinished(&self) -> Result<()> {
        let Some(state) = self.unfinished()? else {
            return Ok(());
        };
        let (how, hint) = match state.running() {
            Some(_) => (
                "is under way",
                "Follow it with `ca-tui report tribunal --resume`, or end it with --stop.",
            ),
            None => (
                "was interrupted",
                "Go on with `ca-tui report tribunal --resume`, or end it with --stop.",
            ),
        };
        Err(Error::new(
            Code::NotNow,
            format!("tribunal {} {how}", state.id),
            hint,
        ))
    }

    pub(super) fn steering_path(&self) -> PathBuf {
        self.path.join("steering.json")
    }

    pub(super) fn steering(&self) -> Result<Steering> {
        Ok(record::load(&self.steering_path())?.unwrap_or_default())
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::assert_opens_whole;

    #[test]
    fn version_1_opens_whole() {
        assert_opens_whole::<super::TribunalState>("version-1/tribunal.json");
        assert_opens_whole::<super::Steering>("version-1/tribunal-steering.json");
    }
}
