//! A sweep under way, kept in our state folder so that what has been paid for survives a crash.

use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::core::Context;
use crate::core::LockKey;
use crate::error::Result;
use crate::file::{self, Stamp, record};
use crate::git::Repo;
use crate::process::ProcessId;
use crate::report::export::checkpoint::{UnitEnding, UnitResult};
use crate::report::unit;
use crate::report::{Anchors, records_dir};
use crate::run::Usage;
use crate::run::event_log::EventLog;
use crate::run::{LogSource, RunState, RunStatus};
use crate::text::{self, DisplayText, key};

const STATE_FILE: &str = "run.json";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SweepState {
    pub process: Option<ProcessId>,
    pub anchors: Anchors,
    /// A fingerprint of the tree at the start.
    pub tree: String,
    pub units: Vec<String>,
    pub results: Vec<UnitResult>,
    pub usage: Usage,
    /// Set just before it is written.
    pub report: Option<String>,
}

impl SweepState {
    fn new(cx: &Context, project: &Path, units: &[String]) -> Self {
        let TreeNow {
            anchors,
            fingerprint: tree,
        } = TreeNow::of(cx, project);
        let (results, usage) = (Vec::new(), Usage::default());
        Self {
            process: None,
            anchors,
            tree,
            units: units.into(),
            results,
            usage,
            report: None,
        }
    }
}

/// The results that a sweep begins with.
#[derive(Clone, Debug, PartialEq)]
pub enum StartFrom {
    Nothing,
    /// Those that an interrupted sweep had paid for, if there was one.
    Interrupted,
    /// The finished ones of an earlier report, with its anchors.
    Earlier(Box<SweepState>),
}

impl StartFrom {
    pub fn takes_over(&self, interrupted: &SweepState) -> bool {
        match self {
            Self::Nothing => false,
            Self::Interrupted => !interrupted.results.is_empty(),
            // Only an interrupted try at this very rerun will do.
            Self::Earlier(earlier) => {
                earlier.anchors == interrupted.anchors
                    && earlier
                        .results
                        .iter()
                        .all(|carried| interrupted.results.contains(carried))
            }
        }
    }
}

pub struct SavedSweep {
    pub dir: PathBuf,
    pub state: SweepState,
}

/// A sweep as the cockpit sees it.
#[derive(Clone, Debug, PartialEq)]
pub struct LiveSweep {
    pub process: ProcessId,
    pub dir: PathBuf,
    pub units: Vec<LiveUnit>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct LiveUnit {
    pub status: RunStatus,
    pub log: LogSource,
    /// How many files it opened, once it has ended and if its agent showed that.
    pub opened: Option<usize>,
}

pub fn sweeps_dir(cx: &Context, project: &Path) -> PathBuf {
    cx.state_for("sweeps", &project.to_string_lossy())
}

fn unfinished_path(cx: &Context, report: &Path) -> PathBuf {
    cx.state_for("unfinished-sweeps", &report.to_string_lossy())
        .with_extension("json")
}

/// Keeps the results behind an incomplete report, so that a rerun need not guess them back from its Markdown.
pub fn keep_for_rerun(cx: &Context, report: &Path, state: &SweepState) -> Result<()> {
    record::save(&unfinished_path(cx, report), state)
}

/// The finished results behind a report of ours, unless someone has edited it since.
pub fn to_carry_over(cx: &Context, report: &Path, text: &str) -> Result<Option<SweepState>> {
    let kept: Option<SweepState> = record::load(&unfinished_path(cx, report))?;
    let Some(mut state) = kept.filter(|state| {
        state
            .report
            .as_deref()
            .is_some_and(|written| DisplayText::new(written).as_str() == text)
    }) else {
        return Ok(None);
    };
    state.results.retain(UnitResult::is_finished);
    for result in &mut state.results {
        result
            .carried_from
            .get_or_insert_with(|| file::name(report));
    }
    Ok(Some(SweepState {
        usage: Usage::default(),
        report: None,
        ..state
    }))
}

pub fn log_path(dir: &Path, unit: &str) -> PathBuf {
    dir.join(unit).with_extension("log")
}

/// If this fails, the next sweep finds the run, sees that its report exists, and tries again.
pub fn discard(dir: &Path) {
    let _ = fs::remove_dir_all(dir);
}

fn live_unit(dir: &Path, results: &[UnitResult], name: &str) -> LiveUnit {
    let log = LogSource::new(log_path(dir, name), &EventLog);
    let stamp = Stamp::of(&log.path).filter(|stamp| stamp.len > 0);
    let result = results.iter().find(|result| result.unit == name);
    let (state, outcome) = match result.map(|result| &result.ending) {
        Some(_) if result.is_some_and(|result| result.carried_from.is_some()) => {
            (RunState::Done, "carried over")
        }
        Some(UnitEnding::Done) => (RunState::Done, "done"),
        Some(_) => (RunState::Broken, "incomplete"),
        None if stamp.is_some() => (RunState::Running, "running"),
        None => (RunState::Queued, "queued"),
    };
    let status = RunStatus {
        name: unit::short(name).into(),
        state,
        outcome: outcome.into(),
        usage: None,
        last_activity: stamp.map(|stamp| stamp.modified()),
    };
    let opened = result.and_then(|result| Some(result.opened.as_ref()?.len()));
    LiveUnit {
        status,
        log,
        opened,
    }
}

impl LiveSweep {
    pub fn new(process: ProcessId, dir: &Path, units: &[String], results: &[UnitResult]) -> Self {
        Self {
            process,
            dir: dir.into(),
            units: units
                .iter()
                .map(|name| live_unit(dir, results, name))
                .collect(),
        }
    }

    pub fn find(cx: &Context, project: &Path) -> Option<Self> {
        SavedSweep::all(cx, project)
            .flatten()
            .find_map(|SavedSweep { dir, state }| {
                let process = state.process.filter(|process| process.is_alive())?;
                Some(Self::new(process, &dir, &state.units, &state.results))
            })
    }
}

impl SavedSweep {
    fn all(cx: &Context, project: &Path) -> impl Iterator<Item = Result<Self>> {
        let load = |dir: PathBuf| {
            record::load(&dir.join(STATE_FILE))
                .map(|state| state.map(|state| Self { dir, state }))
                .transpose()
        };
        file::list(&sweeps_dir(cx, project))
            .into_iter()
            .filter_map(load)
    }

    /// An interrupted sweep of the same units.
    pub fn abandoned(cx: &Context, project: &Path, units: &[String]) -> Result<Option<Self>> {
        let is_it = |run: &Self| {
            run.state.units == units && run.state.process.is_none_or(|process| !process.is_alive())
        };
        let mut found = Self::all(cx, project)
            .collect::<Result<Vec<_>>>()?
            .into_iter()
            .find(is_it);
        // What ended the sweep may be what failed a unit, and a failure is nothing to keep.
        if let Some(run) = found.as_mut().filter(|run| run.state.report.is_none()) {
            run.state
                .results
                .retain(|result| !matches!(result.ending, UnitEnding::Errored(_)));
        }
        Ok(found)
    }

    /// Takes over an abandoned run if there is one. The anchors are taken before anything is spent.
    pub fn begin(cx: &Context, project: &Path, units: &[String], start: StartFrom) -> Result<Self> {
        let _lock = cx.lock(LockKey::SweepStart { project })?;
        let (dir, kept) = match Self::abandoned(cx, project, units)? {
            Some(Self { dir, state }) if start.takes_over(&state) => (dir, Some(state)),
            Some(Self { dir, .. }) => (dir, None),
            None => {
                let name = format!("{}-{}", cx.now().as_second(), std::process::id());
                (sweeps_dir(cx, project).join(name), None)
            }
        };
        let mut state = match (kept, start) {
            (Some(state), _) => state,
            (None, StartFrom::Earlier(state)) => *state,
            (None, _) => SweepState::new(cx, project, units),
        };
        state.process = ProcessId::of(std::process::id());
        let run = Self { dir, state };
        run.save()?;
        Ok(run)
    }

    pub fn keep(&mut self, usage: Usage, result: UnitResult) -> Result<()> {
        self.state.usage.add(usage);
        self.state.results.push(result);
        self.save()
    }

    pub fn save(&self) -> Result<()> {
        record::save(&self.dir.join(STATE_FILE), &self.state)
    }
}

pub struct TreeNow {
    pub anchors: Anchors,
    /// It changes when any file does.
    pub fingerprint: String,
}

impl TreeNow {
    pub fn of(cx: &Context, project: &Path) -> Self {
        let repo = Repo::open(project);
        let source_commit = repo.as_ref().and_then(|repo| repo.commit("HEAD"));
        let dirty_paths = repo.as_ref().and_then(Repo::dirty_paths);
        // Another sweep's report is no change to the code.
        let changed = dirty_paths
            .iter()
            .flatten()
            .filter(|path| !path.starts_with(records_dir(project)));
        let stamps: Vec<_> = changed
            .map(|path| {
                format!(
                    "({}, {})",
                    key::quoted(&path.to_string_lossy()),
                    Stamp::key_of(path)
                )
            })
            .collect();
        let tree = text::fingerprint(&[&format!(
            "{} {}",
            key::optional(source_commit.as_deref()),
            key::list(stamps)
        )]);
        let worktree_dirty = dirty_paths.map(|dirty_paths| !dirty_paths.is_empty());
        Self {
            anchors: Anchors {
                source_commit,
                recorded_at: Some(cx.now()),
                worktree_dirty,
            },
            fingerprint: tree,
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn version_1_opens_whole() {
        crate::testing::assert_opens_whole::<super::SweepState>("version-1/sweep.json");
    }
}
