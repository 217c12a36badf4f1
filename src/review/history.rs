//! What ca-tui has decided and seen about each workspace. The script records none of it.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::script::processes::Invocation;
use crate::core::{Context, Mark};
use crate::error::{Error, Result};
use crate::file::append_log::{self, AppendLog};
use crate::process::{Process, ProcessId};
use crate::state::journal::{self, JournalEntry, Phase};

/// The data of a journal entry. It names workspaces, which last, rather than a review, which is inferred.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "decision", rename_all = "snake_case")]
pub enum Decision {
    Accept {
        workspace: PathBuf,
    },
    Refuse {
        ends_checkpoint: bool,
        refusals: Vec<Refusal>,
    },
    Note {
        workspace: PathBuf,
        note: Note,
    },
    RunPass {
        workspace: PathBuf,
        process: Option<ProcessId>,
    },
    /// Skipping the pass, or stopping an ordered review early.
    Finish {
        workspace: PathBuf,
    },
    Triage {
        workspace: PathBuf,
        finding: String,
        verdict: TriageVerdict,
    },
    /// With none, the mark was taken back.
    Mark {
        workspace: PathBuf,
        finding: String,
        mark: Option<Mark>,
    },
    Consult {
        workspace: PathBuf,
        consultation: Consultation,
    },
    Apply {
        workspace: PathBuf,
    },
    /// Its effect shows in the workspace, so nothing is read back.
    Steer {
        workspace: PathBuf,
    },
}

/// The data of an intent to start a run: the decision, and how to tell afterwards whether the run began.
#[derive(Serialize, Deserialize)]
pub struct Launch {
    #[serde(flatten)]
    pub decision: Decision,
    pub slot: String,
    pub dimension: String,
    /// How many resumes that dimension's log shows once the run has begun.
    pub resumes: u32,
}

/// A refusal or a launch with no outcome yet. It may have left processes half stopped or half started.
pub fn needs_settling(entry: &JournalEntry) -> bool {
    entry.phase == Phase::Intent
        && (matches!(entry.data(), Some(Decision::Refuse { .. }))
            || entry.data::<Launch>().is_some())
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Refusal {
    pub workspace: PathBuf,
    /// The log's count of resumes, since a later one overtakes the refusal.
    pub resumes: u32,
    pub process: Option<ProcessId>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Note {
    pub finding: String,
    pub text: String,
    /// Only a call that starts after these can have read it.
    pub calls_before: u32,
}

/// A question that the person put to the agent about a finding.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Consultation {
    pub finding: String,
    pub question: String,
    pub answer: String,
    pub cost: String,
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum, schemars::JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum TriageVerdict {
    Accept,
    Reject,
    Defer,
}

impl TriageVerdict {
    pub fn mark(self) -> Mark {
        match self {
            Self::Accept => Mark::Confirmed,
            Self::Reject => Mark::Dismissed,
            Self::Defer => Mark::Deferred,
        }
    }

    /// As it is written for the agents.
    pub fn word(self) -> &'static str {
        match self {
            Self::Accept => "accepted",
            Self::Reject => "rejected",
            Self::Defer => "deferred",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "saw", rename_all = "snake_case")]
pub enum Observation {
    /// A process known for certain to work in the workspace.
    Process {
        workspace: PathBuf,
        process: ProcessId,
        resumes: u32,
        invocation: Option<Invocation>,
    },
    /// A gate that has been shown as open, and so never lapses.
    OpenGate { workspace: PathBuf },
    /// A journal entry that `review wait` has reported.
    Told { workspace: PathBuf, entry: String },
}

impl Observation {
    pub fn record(&self, cx: &Context) -> Result<()> {
        append_log::append(&observations_path(cx), self)
    }
}

fn observations_path(cx: &Context) -> PathBuf {
    cx.state_dir.join("sightings.jsonl")
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct WorkspaceHistory {
    pub checkpoint_decided: bool,
    pub refused_at_resume: Option<u32>,
    pub being_stopped: bool,
    pub finished: bool,
    /// A cross-cutting pass was started for the review that this workspace begins.
    pub pass_started: bool,
    pub pass_process: Option<ProcessId>,
    pub applied: bool,
    pub notes: Vec<Note>,
    pub consultations: Vec<Consultation>,
    pub verdicts: BTreeMap<String, TriageVerdict>,
    /// The person's last word on each finding, whether or not the agents were told of it as a verdict.
    pub marks: BTreeMap<String, Mark>,
    pub gate_shown: bool,
    pub told: Vec<String>,
    /// The last process seen, with the log's count of resumes while it ran.
    pub process: Option<(ProcessId, u32)>,
    pub invocation: Option<Invocation>,
}

impl WorkspaceHistory {
    /// Whether its review may need the person, or be running, however long its files have lain still.
    pub fn is_pending(&self, table: &[Process]) -> bool {
        let is_undecided = self.gate_shown && !self.finished && !self.pass_started;
        let mut processes = self
            .process
            .map(|(process, _)| process)
            .into_iter()
            .chain(self.pass_process);
        is_undecided
            || self.being_stopped
            || processes.any(|ours| table.iter().any(|live| live.id.is(ours)))
    }
}

pub struct History {
    journal: AppendLog<JournalEntry>,
    digest: PathBuf,
    is_recalled: bool,
    observations: AppendLog<Observation>,
    unsaved: Vec<Observation>,
    histories: HashMap<PathBuf, WorkspaceHistory>,
    unsettled: Vec<JournalEntry>,
}

impl History {
    pub fn new(cx: &Context) -> Self {
        let digest = cx.state_dir.join("decisions.digest");
        // Whether it can be read as one is for later, since another release may know more kinds.
        let journal = AppendLog::sifted(
            journal::path(cx),
            |entry: &JournalEntry| entry.data.get("decision").is_some(),
            &digest,
        );
        let observations = AppendLog::new(observations_path(cx));
        Self {
            journal,
            digest,
            is_recalled: false,
            observations,
            unsaved: Vec::new(),
            histories: HashMap::new(),
            unsettled: Vec::new(),
        }
    }

    pub fn of(&self, workspace: &Path) -> Option<&WorkspaceHistory> {
        self.histories.get(workspace)
    }

    pub fn unsettled(&self) -> &[JournalEntry] {
        &self.unsettled
    }

    pub fn damage(&self) -> impl Iterator<Item = Error> {
        self.journal
            .damage()
            .into_iter()
            .chain(self.observations.damage())
    }

    pub fn refresh(&mut self) -> Result<bool> {
        let changed = self.journal.refresh()? | self.observations.refresh()? | !self.is_recalled;
        if changed {
            self.is_recalled = true;
            let mut histories = HashMap::new();
            let mut unsettled = Vec::new();
            for entry in journal::latest(self.journal.records()) {
                let Some(decision) = entry.data::<Decision>() else {
                    continue;
                };
                if needs_settling(entry) {
                    unsettled.push(entry.clone());
                }
                recall_decision(&mut histories, decision, entry.phase);
            }
            for seen in self.observations.records().iter().chain(&self.unsaved) {
                recall_observation(&mut histories, seen);
            }
            self.histories = histories;
            self.unsettled = unsettled;
        }
        Ok(changed)
    }

    /// Counts at once, and lasts from the next `save`.
    pub fn notice(&mut self, observation: Observation) {
        recall_observation(&mut self.histories, &observation);
        self.unsaved.push(observation);
    }

    pub fn save(&mut self, cx: &Context) -> Result<()> {
        self.journal.keep_digest(&self.digest);
        while let Some(observation) = self.unsaved.first() {
            observation.record(cx)?;
            self.unsaved.remove(0);
        }
        Ok(())
    }
}

fn recall_decision(
    histories: &mut HashMap<PathBuf, WorkspaceHistory>,
    decision: Decision,
    phase: Phase,
) {
    match decision {
        // Even a failed refusal counts: its outcome lists those that were stopped.
        Decision::Refuse {
            ends_checkpoint,
            refusals,
        } => {
            for refusal in refusals {
                let history = histories.entry(refusal.workspace).or_default();
                history.being_stopped = phase == Phase::Intent && refusal.process.is_some();
                if phase != Phase::Intent {
                    history.refused_at_resume = Some(refusal.resumes);
                    history.checkpoint_decided |= ends_checkpoint;
                }
            }
        }
        _ if phase != Phase::Done => {}
        Decision::Accept { workspace } => {
            histories.entry(workspace).or_default().checkpoint_decided = true
        }
        Decision::Note { workspace, note } => {
            histories.entry(workspace).or_default().notes.push(note)
        }
        Decision::RunPass { workspace, process } => {
            let history = histories.entry(workspace).or_default();
            history.pass_started = true;
            history.pass_process = process;
        }
        Decision::Finish { workspace } => histories.entry(workspace).or_default().finished = true,
        Decision::Triage {
            workspace,
            finding,
            verdict,
        } => {
            let history = histories.entry(workspace).or_default();
            history.marks.insert(finding.clone(), verdict.mark());
            history.verdicts.insert(finding, verdict);
        }
        Decision::Mark {
            workspace,
            finding,
            mark,
        } => {
            let marks = &mut histories.entry(workspace).or_default().marks;
            match mark {
                Some(mark) => marks.insert(finding, mark),
                None => marks.remove(&finding),
            };
        }
        Decision::Consult {
            workspace,
            consultation,
        } => {
            histories
                .entry(workspace)
                .or_default()
                .consultations
                .push(consultation);
        }
        Decision::Apply { workspace } => histories.entry(workspace).or_default().applied = true,
        Decision::Steer { .. } => {}
    }
}

fn recall_observation(
    histories: &mut HashMap<PathBuf, WorkspaceHistory>,
    observation: &Observation,
) {
    match observation.clone() {
        Observation::Process {
            workspace,
            process,
            resumes,
            invocation,
        } => {
            let history = histories.entry(workspace).or_default();
            history.process = Some((process, resumes));
            // A resume's command line leaves out what the first one had.
            history.invocation = match (invocation, history.invocation.take()) {
                (Some(new), Some(old)) => Some(Invocation {
                    stage: new.stage.or(old.stage),
                    model: new.model.or(old.model),
                    max_rounds: new.max_rounds.or(old.max_rounds),
                    ..new
                }),
                (new, old) => new.or(old),
            };
        }
        Observation::Told { workspace, entry } => {
            histories.entry(workspace).or_default().told.push(entry)
        }
        Observation::OpenGate { workspace } => {
            histories.entry(workspace).or_default().gate_shown = true
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn version_1_opens_whole() {
        crate::testing::assert_opens_whole::<super::Observation>("version-1/sighting.json");
    }
}
