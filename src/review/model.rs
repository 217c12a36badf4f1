//! A review as it stands at one moment.

use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::Serialize;

use super::dimension::{Dimension, DimensionState};
use super::finding::{DesignFinding, Move};
use super::history::WorkspaceHistory;
use super::workspace_info::{CROSSCUTTING, Degree};
use crate::error::{Code, Error, Result};
use crate::run::{Usage, usage};
use crate::state::journal::JournalEntry;
use crate::text::{key, phrase};

/// The order in which an ordered review runs.
const ORDERED: [&str; 3] = ["structure", "coherence", "robustness"];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Stage {
    #[default]
    Running,
    RoundOneCheckpoint,
    BetweenDimensions,
    Gate,
    Crosscutting,
    Finished,
}

impl Stage {
    pub fn words(self) -> &'static str {
        match self {
            Self::Running => "running",
            Self::RoundOneCheckpoint => "at the round-1 checkpoint",
            Self::BetweenDimensions => "between dimensions",
            Self::Gate => "at the gate",
            Self::Crosscutting => "cross-cutting",
            Self::Finished => "finished",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, schemars::JsonSchema)]
pub struct Estimate {
    pub cost_usd: f64,
    pub basis: String,
}

impl Estimate {
    pub fn words(estimate: Option<&Self>) -> String {
        estimate.map_or_else(
            || "unknown, since no comparable cost was logged".into(),
            |estimate| format!("about ${:.2}, {}", estimate.cost_usd, estimate.basis),
        )
    }
}

/// Something about a review that waits for the person.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, schemars::JsonSchema)]
#[serde(tag = "kind", content = "dimension", rename_all = "snake_case")]
pub enum Need {
    Checkpoint,
    DuplicatePass(String),
    Orphan(String),
    Timeout(String),
    Stalled(String),
    Gate,
    NextDimension(String),
    Failed(String),
    Apply,
}

impl Need {
    pub fn dimension(&self) -> Option<&str> {
        match self {
            Self::Checkpoint | Self::Gate | Self::NextDimension(_) | Self::Apply => None,
            Self::DuplicatePass(name)
            | Self::Orphan(name)
            | Self::Timeout(name)
            | Self::Stalled(name)
            | Self::Failed(name) => Some(name),
        }
    }

    /// Its part of an Inbox item's key, under which a snooze is stored.
    pub fn key(&self) -> String {
        let (kind, name) = match self {
            Self::Checkpoint => return "Checkpoint".into(),
            Self::Gate => return "Gate".into(),
            Self::Apply => return "Apply".into(),
            Self::DuplicatePass(name) => ("DuplicatePass", name),
            Self::Orphan(name) => ("Orphan", name),
            Self::Timeout(name) => ("Timeout", name),
            Self::Stalled(name) => ("Stalled", name),
            Self::NextDimension(name) => ("NextDimension", name),
            Self::Failed(name) => ("Failed", name),
        };
        format!("{kind}({})", key::quoted(name))
    }

    pub fn words(&self, review: &Review) -> String {
        match self {
            Self::Checkpoint => {
                let findings = phrase::count(review.round_one_findings(), "finding");
                let held = if review.is_held() { ", held" } else { "" };
                format!("round-1 checkpoint, {findings}{held}")
            }
            Self::Apply => "apply its changes to the spec".into(),
            Self::Gate => format!("run or skip cross-cutting{}", missed(review)),
            Self::NextDimension(next) => format!("continue with {next}, or stop{}", missed(review)),
            Self::DuplicatePass(name) => {
                format!("{name} is a duplicate cross-cutting pass, and is spending")
            }
            Self::Orphan(name) => {
                format!("{name} has lost its runner, but its agent is still running")
            }
            Self::Timeout(name) => format!("{name} has a call past its soft timeout"),
            Self::Stalled(name) => format!("{name} has been silent for over 10 minutes"),
            Self::Failed(name) => {
                format!(
                    "{name} {}",
                    review
                        .dimension(name)
                        .map(Dimension::outcome)
                        .unwrap_or_default()
                )
            }
        }
    }
}

/// "; 1 note missed", or nothing.
fn missed(review: &Review) -> String {
    match review.missed_notes().len() {
        0 => String::new(),
        count => format!("; {} missed", phrase::count(count, "note")),
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Review {
    pub id: String,
    pub project: Option<String>,
    pub title: String,
    pub degree: Option<Degree>,
    pub ordered: bool,
    /// A plain event file or a lone log, with no workspace to act on.
    pub watch_only: bool,
    pub started: Option<Timestamp>,
    /// The oldest workspace, under which decisions about the whole review are recorded.
    pub anchor: PathBuf,
    pub dimensions: Vec<Dimension>,
    pub stage: Stage,
    /// The gate lapsed long ago without ca-tui having shown it.
    pub never_decided: bool,
    /// Why the checkpoint looks to have been answered outside ca-tui.
    pub decided_elsewhere: Option<String>,
    pub needs: Vec<Need>,
    pub estimate: Option<Estimate>,
}

impl Review {
    pub fn primaries(&self) -> impl Iterator<Item = &Dimension> + Clone {
        self.dimensions
            .iter()
            .filter(|dimension| !dimension.info.is_crosscutting())
    }

    /// The cross-cutting passes that got going.
    pub fn passes(&self) -> impl Iterator<Item = &Dimension> + Clone {
        self.dimensions
            .iter()
            .filter(|d| d.info.is_crosscutting() && (d.has_log || d.process.is_some()))
    }

    pub fn survivors(&self) -> impl Iterator<Item = &Dimension> + Clone {
        self.primaries()
            .filter(|dimension| dimension.state == DimensionState::Done)
    }

    pub fn live(&self) -> impl Iterator<Item = &Dimension> + Clone {
        self.dimensions
            .iter()
            .filter(|dimension| dimension.is_live())
    }

    pub fn is_live(&self) -> bool {
        self.live().next().is_some()
    }

    /// Some dimension will start no call until it is released.
    pub fn is_held(&self) -> bool {
        self.live().any(|dimension| dimension.has_hold)
    }

    /// Only a change to its files can move it now.
    pub fn is_settled(&self) -> bool {
        self.stage == Stage::Finished && self.needs.is_empty()
    }

    pub fn is_native(&self) -> bool {
        self.primaries().any(|dimension| dimension.info.is_native)
    }

    /// Some dimension, if only the pass, was run by ca-tui and so edited a copy of the spec.
    pub fn has_copies(&self) -> bool {
        self.dimensions
            .iter()
            .any(|dimension| dimension.info.is_native)
    }

    /// Our own runner changed its copies of the spec.
    pub fn has_edits(&self) -> bool {
        let finished = self
            .dimensions
            .iter()
            .filter(|d| d.info.is_native && d.state == DimensionState::Done);
        finished
            .flat_map(|dimension| &dimension.findings.list)
            .flat_map(|finding| &finding.debate)
            .any(|turn| turn.made == Move::Fixed)
    }

    pub fn has_checkpoint(&self) -> bool {
        self.primaries().count() > 1 && !self.ordered && self.degree != Some(Degree::Light)
    }

    /// Whether `fact` holds for the history of any dimension.
    pub fn recalls(&self, fact: impl Fn(&WorkspaceHistory) -> bool) -> bool {
        self.dimensions
            .iter()
            .any(|dimension| fact(&dimension.history))
    }

    /// What an ordered review has still to run before its gate.
    pub fn next_dimension(&self) -> Option<&'static str> {
        let has_run = |mode: &&str| {
            self.primaries()
                .any(|dimension| dimension.info.mode == *mode)
        };
        ORDERED
            .into_iter()
            .find(|mode| self.ordered && !has_run(mode))
    }

    pub fn spec(&self) -> Option<&PathBuf> {
        self.dimensions
            .iter()
            .find_map(|dimension| dimension.info.spec.as_ref())
    }

    pub fn cost(&self) -> Option<f64> {
        let total = self
            .dimensions
            .iter()
            .filter_map(Dimension::cost)
            .reduce(|a, b| a + b);
        total.map(usage::to_cents)
    }

    pub fn cost_is_lower_bound(&self) -> bool {
        self.dimensions.iter().any(Dimension::cost_is_lower_bound)
    }

    pub fn usage(&self) -> Usage {
        Usage {
            dollars: self.cost(),
            tokens: None,
            is_lower_bound: self.cost_is_lower_bound(),
        }
    }

    /// A review's id can change, as when the clock is set back before its pass. Its workspaces stay its own.
    pub fn is_subject_of(&self, entry: &JournalEntry) -> bool {
        let workspace = entry.data["workspace"].as_str().map(Path::new);
        entry.subject == self.id
            || self
                .dimensions
                .iter()
                .any(|d| Some(&*d.info.dir) == workspace)
    }

    pub fn last_activity(&self) -> Option<Timestamp> {
        self.dimensions
            .iter()
            .filter_map(|dimension| dimension.last_activity)
            .max()
    }

    /// When the last dimension finished round 1, from the log's clock and the time that the review began.
    pub fn checkpoint_opened_at(&self) -> Option<Timestamp> {
        let began = self
            .primaries()
            .filter_map(|dimension| dimension.info.created)
            .min()?
            .time();
        let began = began
            .duration_since(jiff::civil::Time::midnight())
            .as_secs();
        let after = self
            .primaries()
            .filter_map(|d| d.progress.round_one_finished_at)
            .map(|at| (i64::from(at) - began).rem_euclid(86_400))
            .max()?;
        self.started?
            .checked_add(jiff::SignedDuration::from_secs(after))
            .ok()
    }

    /// What is left for the person to judge, each with the index of its dimension.
    pub fn untriaged(&self) -> impl Iterator<Item = (usize, &DesignFinding)> {
        let ended =
            self.dimensions.iter().enumerate().filter(|(_, d)| {
                !matches!(d.state, DimensionState::Running | DimensionState::Refused)
            });
        ended.flat_map(|(index, dimension)| {
            let is_left = |finding: &&DesignFinding| {
                finding.remains() && !dimension.history.marks.contains_key(&finding.id)
            };
            dimension
                .findings
                .list
                .iter()
                .filter(is_left)
                .map(move |finding| (index, finding))
        })
    }

    pub fn round_one_findings(&self) -> usize {
        let in_round_one = |d: &Dimension| {
            d.findings
                .list
                .iter()
                .filter(|finding| finding.round() == 1)
                .count()
        };
        self.primaries().map(in_round_one).sum()
    }

    /// The stage, with how it came about.
    pub fn standing(&self) -> &'static str {
        match self.stage {
            Stage::Finished if self.never_decided => "finished, never decided",
            Stage::Finished if self.dimensions.iter().any(Dimension::is_out_of_budget) => {
                "out of budget"
            }
            Stage::Finished if self.dimensions.iter().any(|d| d.state.is_broken()) => {
                "ended incomplete"
            }
            Stage::Finished
                if self
                    .dimensions
                    .iter()
                    .all(|d| d.state == DimensionState::Refused) =>
            {
                "refused"
            }
            Stage::Running | Stage::Crosscutting
                if self.live().all(Dimension::is_held) && self.is_held() =>
            {
                "held"
            }
            stage => stage.words(),
        }
    }

    /// One line on every dimension, as the evidence for a decision.
    pub fn summary(&self) -> String {
        let line = |d: &Dimension| {
            format!(
                "{}: {}, {}, {}",
                d.name,
                d.outcome(),
                phrase::count(d.counts().total, "finding"),
                d.usage()
            )
        };
        self.dimensions
            .iter()
            .map(line)
            .collect::<Vec<_>>()
            .join("; ")
    }

    pub fn dimension(&self, name: &str) -> Result<&Dimension> {
        let wanted = name.to_lowercase().replace("cross-cutting", CROSSCUTTING);
        self.dimensions
            .iter()
            .find(|dimension| dimension.name.to_lowercase() == wanted)
            .ok_or_else(|| {
                let names = phrase::list(self.dimensions.iter().map(|dimension| &dimension.name));
                let message = format!("{} has no dimension {name}", self.title);
                let hint = format!("It has {names}.");
                Error::new(Code::NotFound, message, hint)
            })
    }
}
