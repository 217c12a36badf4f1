//! One dimension of a review as it stands at one moment.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use jiff::Timestamp;
use serde::Serialize;

use super::edits::section;
use super::finding::{Counts, DesignFinding};
use super::history::{Note, WorkspaceHistory};
use super::progress::Progress;
use super::script::pane_log::ScriptLog;
use super::script::refused_log::RefusedLog;
use super::script::responses::Findings;
use super::workspace_info::{Degree, WorkspaceInfo};
use crate::code::Content;
use crate::error::{Code, Error, Result};
use crate::file;
use crate::process::ProcessId;
use crate::run::{Ending, LogFormat, LogSource, RunState, RunStatus, Usage};
use crate::text::phrase;

#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Serialize,
    strum::IntoStaticStr,
    schemars::JsonSchema,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "lowercase")]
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
        self.into()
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
            Ending::Paused | Ending::Terminated | Ending::OutOfBudget => Self::Paused,
            Ending::Interrupted => Self::Interrupted,
        }
    }
}

/// Something that is amiss with a dimension, or that was passed over.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Warning<'a> {
    /// Why it ended without finishing.
    Broke(&'a str),
    ProcessNotVisible,
    AtPrompt,
    NoLogYet,
    SkippedQuestion(&'a str),
    UnreadableLines(u32),
    BadFile(&'a str),
}

impl fmt::Display for Warning<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Broke(why) | Self::BadFile(why) => f.write_str(why),
            Self::ProcessNotVisible => f.write_str("process not visible"),
            Self::AtPrompt => f.write_str("waiting for an answer on its own terminal"),
            Self::NoLogYet => f.write_str("no log yet"),
            Self::SkippedQuestion(text) => write!(f, "skipped question: {text}"),
            Self::UnreadableLines(count) => {
                f.write_str(&phrase::count(*count as usize, "unreadable line"))
            }
        }
    }
}

/// How far a note has got.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::Display, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum NoteState {
    Queued,
    Delivered,
    Missed,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Dimension {
    /// The mode, with a number after it if the review has that mode twice.
    pub name: String,
    pub info: Arc<WorkspaceInfo>,
    pub log_path: PathBuf,
    /// In a JSONL file that dimensions share, the name on this one's events.
    pub lane: Option<String>,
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
    /// It will start no call until it is released, although it may still be finishing one.
    pub has_hold: bool,
    pub history: WorkspaceHistory,
    pub problems: Vec<String>,
}

impl Dimension {
    pub fn is_live(&self) -> bool {
        self.state == DimensionState::Running
    }

    /// It has come to its hold, and is spending nothing.
    pub fn is_held(&self) -> bool {
        self.has_hold && self.progress.is_held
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
        let was_cut_short = !self.is_live() && self.progress.is_calling;
        self.progress.has_unmeasured_call || was_cut_short || self.state == DimensionState::Lost
    }

    pub fn usage(&self) -> Usage {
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
    }

    pub fn log(&self) -> LogSource {
        let is_refused = self.state == DimensionState::Refused || self.history.being_stopped;
        let format: &dyn LogFormat = if is_refused { &RefusedLog } else { &ScriptLog };
        LogSource {
            lane: self.lane.clone(),
            ..LogSource::new(self.log_path.clone(), format)
        }
    }

    pub fn status(&self) -> RunStatus {
        let state = match self.state {
            DimensionState::Running if self.is_held() => RunState::Held,
            DimensionState::Running if self.is_silent || self.soft_timeout => RunState::Stuck,
            DimensionState::Running => RunState::Running,
            DimensionState::Done => RunState::Done,
            DimensionState::Refused => RunState::Stopped,
            _ => RunState::Broken,
        };
        RunStatus {
            name: self.name.clone(),
            state,
            outcome: self.outcome(),
            usage: Some(self.usage()),
            last_activity: self.last_activity,
        }
    }

    pub fn is_out_of_budget(&self) -> bool {
        self.state == DimensionState::Paused
            && self
                .progress
                .end
                .as_ref()
                .is_some_and(|end| end.ending == Ending::OutOfBudget)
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
            DimensionState::Running if self.is_held() && round > rounds_finished => {
                format!("held in round {round}")
            }
            DimensionState::Running if self.is_held() && round > 0 => {
                format!("held after round {round}")
            }
            DimensionState::Running if self.is_held() => "held".into(),
            DimensionState::Running if self.has_hold => "held after this call".into(),
            DimensionState::Running if round == 0 => "running".into(),
            DimensionState::Running => {
                format!(
                    "round {round}{}",
                    self.round_cap()
                        .map_or(String::new(), |cap| format!("/{cap}"))
                )
            }
            _ if self.is_out_of_budget() => "out of budget".into(),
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

    fn process_is_hidden(&self) -> bool {
        self.is_live()
            && self.has_log
            && self.process.is_none()
            && self.lane.is_none()
            && !self.catching_up
    }

    pub fn warnings(&self) -> Vec<Warning<'_>> {
        let mut warnings = Vec::new();
        if let Some(reason) = self.reason() {
            warnings.push(Warning::Broke(reason));
        }
        if self.process_is_hidden() {
            warnings.push(Warning::ProcessNotVisible);
        }
        if self.is_live() && self.progress.at_prompt {
            warnings.push(Warning::AtPrompt);
        }
        if self.is_live() && !self.has_log {
            warnings.push(Warning::NoLogYet);
        }
        for question in self
            .progress
            .questions
            .iter()
            .filter(|question| question.skipped)
        {
            warnings.push(Warning::SkippedQuestion(&question.text));
        }
        if self.progress.unreadable_lines > 0 {
            warnings.push(Warning::UnreadableLines(self.progress.unreadable_lines));
        }
        warnings.extend(
            self.problems
                .iter()
                .map(|problem| Warning::BadFile(problem)),
        );
        warnings
    }

    /// A finding's status, with what the person has said about it.
    pub fn standing_of(&self, finding: &DesignFinding) -> String {
        match self.own_word_on(finding) {
            Some(own) => format!("{}, {own}", finding.status.word()),
            None => finding.status.word().into(),
        }
    }

    /// "you dismissed", "note queued".
    pub fn own_word_on(&self, finding: &DesignFinding) -> Option<String> {
        if let Some(mark) = self.history.marks.get(&finding.id) {
            return Some(format!("you {}", mark.word()));
        }
        let note = self
            .history
            .notes
            .iter()
            .rfind(|note| note.finding == finding.id)?;
        Some(format!("note {}", self.note_state(note)))
    }

    pub fn note_state(&self, note: &Note) -> NoteState {
        if self.progress.calls_started > note.calls_before {
            NoteState::Delivered
        } else if self.is_live() {
            NoteState::Queued
        } else {
            NoteState::Missed
        }
    }

    /// The spec, and the line of the section that a finding names.
    pub fn place_in_spec(&self, finding: Option<&DesignFinding>) -> (PathBuf, Option<usize>) {
        let spec = file::resolve(&self.info.dir.join("spec.md"));
        let content = Content::of_file(&spec, "spec.md");
        let line =
            || Some(section::find(content.source()?, finding?.location.as_deref()?)?.start + 1);
        (spec, line())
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
