//! A dimension's state and files, kept so that a kill at any point loses nothing and repeats nothing.
//!
//! Each step is first saved whole in one atomic file, together with the files and log lines that show it. Those are
//! then written out, after any question and with the log last. A resume that does not find those lines in the log
//! does that again.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;

use serde::{Deserialize, Serialize};

use super::call_log;
use super::questions;
use super::schedule::ExtraCall;
use crate::core::Context;
use crate::error::{Code, Error, Result};
use crate::failpoint;
use crate::file::{self, record};
use crate::review::finding::DesignFinding;
use crate::review::finding::{Move, Role};
use crate::review::script::log::LogMessage;
use crate::review::workspace_info::WorkspaceInfo;
use crate::text;

const STATE_FILE: &str = ".ca-tui-state.json";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Next {
    Call { role: Role, round: u32 },
    Done,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct RunnerState {
    pub next: Next,
    pub findings: Vec<DesignFinding>,
    /// The ids of the questions that were put to the person.
    pub questions: Vec<String>,
    /// A question that is still to be put, with its round.
    pub unasked: Option<(u32, String)>,
    /// The findings that were escalated with each question, by its id.
    #[serde(default)]
    pub escalations: BTreeMap<String, Vec<String>>,
    /// The notes and answers that an agent has had the chance to act on.
    #[serde(default)]
    pub heard: BTreeSet<String>,
    /// The findings that a note or an answer was about.
    #[serde(default)]
    pub discussed: BTreeSet<String>,
    #[serde(default)]
    pub extra_call: Option<ExtraCall>,
    last_step: Step,
}

impl RunnerState {
    fn load(info: &WorkspaceInfo) -> Result<Option<Self>> {
        record::load(&info.dir.join(STATE_FILE))
    }

    fn add_question(&mut self, id: String, round: u32) {
        let escalated = self.findings.iter().filter(|finding| {
            let mut turns = finding.debate.iter();
            turns.any(|turn| turn.round == round && turn.made == Move::Escalated)
        });
        let about = self.escalations.entry(id.clone()).or_default();
        about.extend(escalated.map(|finding| finding.id.clone()));
        if !self.questions.contains(&id) {
            self.questions.push(id);
        }
    }
}

/// The ids of the questions that the workspace's agents have put. A state that cannot be read has none.
pub fn questions_asked(info: &WorkspaceInfo) -> Vec<String> {
    let state = RunnerState::load(info).ok().flatten();
    state.map(|state| state.questions).unwrap_or_default()
}

/// A question is in the Inbox a moment before its id is saved here.
pub fn may_have_asked(info: &WorkspaceInfo, id: &str) -> bool {
    RunnerState::load(info).ok().flatten().is_some_and(|state| {
        state.unasked.is_some() || state.questions.iter().any(|asked| asked == id)
    })
}

#[derive(Debug, Default, Serialize, Deserialize)]
struct Step {
    files: Vec<(String, String)>,
    log: String,
    log_len_before: u64,
}

pub struct RunnerFiles<'a> {
    cx: &'a Context,
    info: &'a WorkspaceInfo,
    log: File,
    pub state: RunnerState,
}

impl<'a> RunnerFiles<'a> {
    pub fn open(cx: &'a Context, info: &'a WorkspaceInfo) -> Result<Self> {
        let fresh = || RunnerState {
            next: Next::Call {
                role: Role::Reviewer,
                round: 1,
            },
            findings: Vec::new(),
            questions: Vec::new(),
            unasked: None,
            escalations: BTreeMap::new(),
            heard: BTreeSet::new(),
            discussed: BTreeSet::new(),
            extra_call: None,
            last_step: Step::default(),
        };
        let state = RunnerState::load(info)?.unwrap_or_else(fresh);
        let mut record = Self {
            cx,
            info,
            log: file::open_private(&info.log())?,
            state,
        };
        if !record.last_step_is_logged()? {
            record.write_out()?;
        }
        Ok(record)
    }

    /// The log's length would not tell: a step that could not be written out is followed by a line that says so.
    fn last_step_is_logged(&self) -> Result<bool> {
        let Step {
            log: lines,
            log_len_before,
            ..
        } = &self.state.last_step;
        let added_len = self
            .log_len()?
            .saturating_sub(*log_len_before)
            .min(file::MAX_DOCUMENT_BYTES);
        let added = file::read_at(&self.log, *log_len_before, added_len);
        let added = added.map_err(|cause| Error::io("read", &self.info.log(), cause))?;
        Ok(String::from_utf8_lossy(&added).contains(lines))
    }

    pub fn log_len(&self) -> Result<u64> {
        self.log
            .metadata()
            .map(|metadata| metadata.len())
            .map_err(|cause| Error::io("read", &self.info.log(), cause))
    }

    /// Each message is one line.
    pub fn say(&self, messages: &[LogMessage<'_>]) -> Result<()> {
        self.append(&self.stamped(messages))
    }

    /// Saves `state` as it now is, with the files and messages that go with it.
    pub fn commit(
        &mut self,
        files: Vec<(String, String)>,
        messages: &[LogMessage<'_>],
    ) -> Result<()> {
        self.state.last_step = Step {
            files,
            log: self.stamped(messages),
            log_len_before: self.log_len()?,
        };
        self.save()?;
        failpoint::point("step saved");
        self.write_out()
    }

    fn save(&self) -> Result<()> {
        record::save(&self.info.dir.join(STATE_FILE), &self.state)
    }

    fn put_question(&mut self) -> Result<()> {
        if let Some((round, question)) = self.state.unasked.take() {
            match questions::put(self.cx, self.info, round, &question) {
                Ok(id) => self.state.add_question(id, round),
                // The saved step still holds the question, so a resume puts it once the disk has room.
                Err(error) if error.code == Code::Io => return Err(error),
                Err(error) => {
                    let why = text::one_line(&error.message);
                    let warning = self.stamped(&[call_log::warning(format!(
                        "a question could not be put: {why}"
                    ))]);
                    self.state.last_step.log.insert_str(0, &warning);
                }
            }
            self.save()?;
        }
        Ok(())
    }

    fn write_out(&mut self) -> Result<()> {
        self.put_question()?;
        for (name, content) in &self.state.last_step.files {
            file::replace(
                &self.info.dir,
                &self.info.dir.join(name),
                content.as_bytes(),
            )?;
        }
        failpoint::point("step files written");
        self.append(&self.state.last_step.log)
    }

    fn stamped(&self, messages: &[LogMessage<'_>]) -> String {
        let stamp = self
            .cx
            .zone
            .to_datetime(self.cx.now())
            .strftime("%H:%M:%S")
            .to_string();
        messages
            .iter()
            .map(|message| format!("[{stamp}] {message}\n"))
            .collect()
    }

    fn append(&self, lines: &str) -> Result<()> {
        // Opened afresh, since macOS tells watchers of a write only when the file is closed.
        file::append(&file::open_private(&self.info.log())?, lines.as_bytes())
            .map_err(|cause| Error::io("write", &self.info.log(), cause))
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn version_1_opens_whole() {
        crate::testing::assert_opens_whole::<super::RunnerState>("version-1/review-state.json");
    }

    #[test]
    fn version_1_opens_whole_in_an_extra_exchange() {
        let sample = "version-1/review-state-extra-exchange.json";
        crate::testing::assert_opens_whole::<super::RunnerState>(sample);
    }
}
