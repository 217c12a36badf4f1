//! One dimension of a review as it stands at one moment.

use std::path::PathBuf;
use std::sync::Arc;

use jiff::Timestamp;
use serde::Serialize;

use super::finding::{Counts, DesignFinding};
use super::history::{Note, WorkspaceHistory};
use super::progress::Progress;
use super::script::log::{Ending, OUT_OF_BUDGET};
use super::script::responses::Findings;
use super::workspace_info::{Degree, WorkspaceInfo};
use crate::agent::Usage;
use crate::error::{Code, Error, Result};
use crate::file;
use crate::process::ProcessId;
use crate::text::{pattern, phrase};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum DimensionState {
    #[default]
    Running,
    Done,
    Refused,
    Failed,
    Crashed,
    Paused,
    Aborted,
    Interrupted,
    Lost,
}

impl DimensionState {
    pub fn word(self) -> &'static str {
        match self {
            Self::Running => "running",
            Self::Done => "done",
            Self::Refused => "refused",
            Self::Failed => "failed",
            Self::Crashed => "crashed",
            Self::Paused => "paused",
            Self::Aborted => "aborted",
            Self::Interrupted => "interrupted",
            Self::Lost => "lost",
        }
    }

    /// It ended without finishing, and not because the person refused it.
    pub fn is_broken(self) -> bool {
        !matches!(self, Self::Running | Self::Done | Self::Refused)
    }
}

impl From<Ending> for DimensionState {
    fn from(ending: Ending) -> Self {
        match ending {
            Ending::Done => Self::Done,
            Ending::Failed => Self::Failed,
            Ending::Crashed => Self::Crashed,
            Ending::Aborted => Self::Aborted,
            Ending::Paused => Self::Paused,
            Ending::Interrupted => Self::Interrupted,
        }
    }
}

/// Where a pane's lines come from.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct LogSource {
    pub path: PathBuf,
    /// In a JSONL file that dimensions share, the one whose events these are.
    pub lane: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Dimension {
    /// The mode, with a number after it if the review has that mode twice.
    pub name: String,
    pub info: Arc<WorkspaceInfo>,
    pub log: LogSource,
    pub state: DimensionState,
    pub process: Option<ProcessId>,
    /// An agent that runs on, and spends, although the runner that called it has died.
    pub orphan: Option<ProcessId>,
    /// Why a process that may be this one's cannot be signalled.
    pub doubt: Option<String>,
    pub progress: Progress,
    /// The log has not been read to its end, so `progress` is not the whole story.
    pub catching_up: bool,
    pub findings: Arc<Findings>,
    pub has_log: bool,
    pub last_activity: Option<Timestamp>,
    pub is_silent: bool,
    pub soft_timeout: bool,
    pub history: WorkspaceHistory,
    pub problems: Vec<String>,
}

impl Dimension {
    pub fn is_live(&self) -> bool {
        self.state == DimensionState::Running
    }

    pub fn round_one_finished(&self) -> bool {
        self.progress.rounds_finished > 0
    }

    pub fn cost(&self) -> Option<f64> {
        self.progress.cost().filter(|_| !self.catching_up)
    }

    /// Whether some call's cost is missing from `cost`.
    pub fn cost_is_lower_bound(&self) -> bool {
        self.progress.unpriced_calls > 0 || self.has_unmeasured_call() || self.catching_up
    }

    fn has_unmeasured_call(&self) -> bool {
        let was_cut_short = !self.is_live() && self.progress.calling.is_some();
        self.progress.has_unmeasured_call || was_cut_short || self.state == DimensionState::Lost
    }

    /// "$2.85", with a plus if some call was never priced.
    pub fn cost_words(&self) -> String {
        let dollars = self.cost();
        let is_lower_bound = if dollars.is_some() {
            self.cost_is_lower_bound()
        } else {
            self.has_unmeasured_call()
        };
        Usage {
            dollars,
            tokens: Some(self.progress.tokens).filter(|&tokens| tokens > 0),
            is_lower_bound,
        }
        .words()
    }

    pub fn is_out_of_budget(&self) -> bool {
        self.state == DimensionState::Paused
            && self
                .progress
                .end
                .as_ref()
                .is_some_and(|end| end.reason.starts_with(OUT_OF_BUDGET))
    }

    /// What a refusal would stop.
    pub fn stoppable(&self) -> Option<ProcessId> {
        self.process.or(self.orphan)
    }

    pub fn counts(&self) -> Counts {
        if self.findings.list.is_empty() {
            self.progress.announced.clone()
        } else {
            Counts::of(&self.findings.list)
        }
    }

    pub fn round_cap(&self) -> Option<u32> {
        let given = self
            .history
            .invocation
            .as_ref()
            .and_then(|invocation| invocation.max_rounds);
        let by_degree = self
            .progress
            .degree
            .or(self.info.degree)
            .map(Degree::round_cap);
        given
            .or(by_degree)
            .filter(|&cap| cap >= self.progress.round)
    }

    /// "round 2/3", "done in 2 rounds", "refused after round 1".
    pub fn outcome(&self) -> String {
        let Progress {
            round,
            rounds_finished,
            reached_cap,
            ..
        } = self.progress;
        match self.state {
            _ if self.catching_up => "reading the log".into(),
            DimensionState::Running if self.history.being_stopped => "stopping".into(),
            DimensionState::Running if !self.has_log => "waiting for its log".into(),
            DimensionState::Running if round == 0 => "running".into(),
            DimensionState::Running => {
                format!(
                    "round {round}{}",
                    self.round_cap()
                        .map_or(String::new(), |cap| format!("/{cap}"))
                )
            }
            _ if self.is_out_of_budget() => OUT_OF_BUDGET.into(),
            DimensionState::Done if reached_cap => format!("done at the cap of {rounds_finished}"),
            DimensionState::Done => format!(
                "done in {}",
                phrase::count(rounds_finished as usize, "round")
            ),
            state if rounds_finished > 0 => {
                format!("{} after round {rounds_finished}", state.word())
            }
            state if round > 0 => format!("{} in round 1", state.word()),
            state => format!("{} at the start", state.word()),
        }
    }

    /// Why it ended without finishing.
    pub fn reason(&self) -> Option<&str> {
        match &self.progress.end {
            _ if !self.state.is_broken() => None,
            _ if self.orphan.is_some() => Some("its runner died, and its agent is still running"),
            Some(end) => Some(end.reason.as_str()).filter(|reason| !reason.is_empty()),
            None if self.has_log => Some("its process is gone and the log has no end line"),
            None => Some("its set-up never got as far as a log"),
        }
    }

    /// Whatever is amiss or was passed over.
    pub fn remarks(&self) -> Vec<String> {
        let Progress {
            at_prompt,
            unreadable_lines,
            questions,
            ..
        } = &self.progress;
        let is_unseen = self.is_live() && self.has_log && self.process.is_none();
        let flags = [
            (
                is_unseen && self.log.lane.is_none() && !self.catching_up,
                "process not visible",
            ),
            (
                self.is_live() && *at_prompt,
                "waiting for an answer on its own terminal",
            ),
            (self.is_live() && !self.has_log, "no log yet"),
        ];
        let flags = flags
            .into_iter()
            .filter(|(is_so, _)| *is_so)
            .map(|(_, remark)| remark);
        let mut remarks: Vec<String> = self
            .reason()
            .into_iter()
            .chain(flags)
            .map(String::from)
            .collect();
        remarks.extend(
            questions
                .iter()
                .filter(|q| q.skipped)
                .map(|q| format!("skipped question: {}", q.text)),
        );
        if *unreadable_lines > 0 {
            remarks.push(phrase::count(*unreadable_lines as usize, "unreadable line"));
        }
        remarks.extend(self.problems.iter().cloned());
        remarks
    }

    /// A finding's status, with what the person has said about it.
    pub fn standing_of(&self, finding: &DesignFinding) -> String {
        match self.say_on(finding) {
            Some(verdict) if self.history.verdicts.contains_key(&finding.id) => verdict,
            Some(note) => format!("{}, {note}", finding.status.word()),
            None => finding.status.word().into(),
        }
    }

    /// "you rejected", "note queued".
    pub fn say_on(&self, finding: &DesignFinding) -> Option<String> {
        if let Some(verdict) = self.history.verdicts.get(&finding.id) {
            return Some(format!("you {}", verdict.word()));
        }
        let note = self
            .history
            .notes
            .iter()
            .rfind(|note| note.finding == finding.id)?;
        Some(format!("note {}", self.delivery(note)))
    }

    pub fn delivery(&self, note: &Note) -> &'static str {
        match self.state {
            _ if self.progress.calls_started > note.calls_before => "delivered",
            DimensionState::Running => "queued",
            _ => "missed",
        }
    }

    /// The spec, and the line of the section that a finding names.
    pub fn place_in_spec(&self, finding: Option<&DesignFinding>) -> (PathBuf, Option<usize>) {
        let spec = file::resolve(&self.info.dir.join("spec.md"));
        let line = || {
            let section = pattern!(r"[0-9]+(\.[0-9]+)*")
                .find(finding?.location.as_deref()?)?
                .as_str();
            let is_heading = |line: &str| {
                pattern!(r"^#+ +§?([0-9]+(\.[0-9]+)*)")
                    .captures(line)
                    .is_some_and(|found| &found[1] == section)
            };
            Some(file::read_text(&spec).ok()??.lines().position(is_heading)? + 1)
        };
        (spec.clone(), line())
    }

    pub fn finding(&self, id: &str) -> Result<&DesignFinding> {
        self.findings
            .list
            .iter()
            .find(|finding| finding.id.eq_ignore_ascii_case(id))
            .ok_or_else(|| {
                let message = format!("{} has no finding {id}", self.name);
                let hint = "`ca-tui review show` lists them.";
                Error::new(Code::NotFound, message, hint)
            })
    }
}
