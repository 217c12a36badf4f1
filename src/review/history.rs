//! What ca-tui has decided and seen about each workspace. The producer records none of it.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::producer::Invocation;
use crate::system::journal::{self, Entry, Phase};
use crate::system::ledger::{self, Ledger};
use crate::system::process::{Process, ProcessId};
use crate::system::{Context, Result};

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
        verdict: Verdict,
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
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Consultation {
    pub finding: String,
    pub question: String,
    pub answer: String,
    pub cost: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Accept,
    Reject,
    Defer,
}

impl Verdict {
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
pub enum Sighting {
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

impl Sighting {
    pub fn record(&self, cx: &Context) -> Result<()> {
        ledger::append(&sightings_path(cx), self)
    }
}

fn sightings_path(cx: &Context) -> PathBuf {
    cx.state_dir.join("sightings.jsonl")
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Past {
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
    pub verdicts: BTreeMap<String, Verdict>,
    pub gate_shown: bool,
    pub told: Vec<String>,
    /// The last process seen, with the log's count of resumes while it ran.
    pub process: Option<(ProcessId, u32)>,
    pub invocation: Option<Invocation>,
}

impl Past {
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
    journal: Ledger<Entry>,
    sightings: Ledger<Sighting>,
    unsaved: Vec<Sighting>,
    pasts: HashMap<PathBuf, Past>,
    unsettled: Vec<Entry>,
}

impl History {
    pub fn new(cx: &Context) -> Self {
        let journal = journal::open(cx);
        let sightings = Ledger::new(sightings_path(cx));
        Self {
            journal,
            sightings,
            unsaved: Vec::new(),
            pasts: HashMap::new(),
            unsettled: Vec::new(),
        }
    }

    pub fn of(&self, workspace: &Path) -> Option<&Past> {
        self.pasts.get(workspace)
    }

    pub fn unsettled(&self) -> &[Entry] {
        &self.unsettled
    }

    pub fn refresh(&mut self) -> Result<bool> {
        let changed = self.journal.refresh()? | self.sightings.refresh()?;
        if changed {
            let mut pasts = HashMap::new();
            let mut unsettled = Vec::new();
            for entry in journal::latest(self.journal.records()) {
                let Some(decision) = entry.data::<Decision>() else {
                    continue;
                };
                if super::decide::needs_settling(entry) {
                    unsettled.push(entry.clone());
                }
                recall_decision(&mut pasts, decision, entry.phase);
            }
            for seen in self.sightings.records().iter().chain(&self.unsaved) {
                recall_sighting(&mut pasts, seen);
            }
            self.pasts = pasts;
            self.unsettled = unsettled;
        }
        Ok(changed)
    }

    /// Counts at once, and lasts from the next `save`.
    pub fn notice(&mut self, sighting: Sighting) {
        recall_sighting(&mut self.pasts, &sighting);
        self.unsaved.push(sighting);
    }

    pub fn save(&mut self, cx: &Context) -> Result<()> {
        while let Some(sighting) = self.unsaved.first() {
            sighting.record(cx)?;
            self.unsaved.remove(0);
        }
        Ok(())
    }
}

fn recall_decision(pasts: &mut HashMap<PathBuf, Past>, decision: Decision, phase: Phase) {
    match decision {
        // Even a failed refusal counts: its outcome lists those that were stopped.
        Decision::Refuse {
            ends_checkpoint,
            refusals,
        } => {
            for refusal in refusals {
                let past = pasts.entry(refusal.workspace).or_default();
                past.being_stopped = phase == Phase::Intent && refusal.process.is_some();
                if phase != Phase::Intent {
                    past.refused_at_resume = Some(refusal.resumes);
                    past.checkpoint_decided |= ends_checkpoint;
                }
            }
        }
        _ if phase != Phase::Done => {}
        Decision::Accept { workspace } => {
            pasts.entry(workspace).or_default().checkpoint_decided = true
        }
        Decision::Note { workspace, note } => pasts.entry(workspace).or_default().notes.push(note),
        Decision::RunPass { workspace, process } => {
            let past = pasts.entry(workspace).or_default();
            past.pass_started = true;
            past.pass_process = process;
        }
        Decision::Finish { workspace } => pasts.entry(workspace).or_default().finished = true,
        Decision::Triage {
            workspace,
            finding,
            verdict,
        } => {
            pasts
                .entry(workspace)
                .or_default()
                .verdicts
                .insert(finding, verdict);
        }
        Decision::Consult {
            workspace,
            consultation,
        } => {
            pasts
                .entry(workspace)
                .or_default()
                .consultations
                .push(consultation);
        }
        Decision::Apply { workspace } => pasts.entry(workspace).or_default().applied = true,
        Decision::Steer { .. } => {}
    }
}

fn recall_sighting(pasts: &mut HashMap<PathBuf, Past>, sighting: &Sighting) {
    match sighting.clone() {
        Sighting::Process {
            workspace,
            process,
            resumes,
            invocation,
        } => {
            let past = pasts.entry(workspace).or_default();
            past.process = Some((process, resumes));
            // A resume's command line leaves out what the first one had.
            past.invocation = match (invocation, past.invocation.take()) {
                (Some(new), Some(old)) => Some(Invocation {
                    stage: new.stage.or(old.stage),
                    model: new.model.or(old.model),
                    ..new
                }),
                (new, old) => new.or(old),
            };
        }
        Sighting::Told { workspace, entry } => pasts.entry(workspace).or_default().told.push(entry),
        Sighting::OpenGate { workspace } => pasts.entry(workspace).or_default().gate_shown = true,
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn version_1_opens_whole() {
        crate::testing::assert_opens_whole::<super::Sighting>("version-1/sighting.json");
    }
}
