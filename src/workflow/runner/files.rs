//! A dimension's state and files, kept so that a kill at any point loses nothing and repeats nothing.
//!
//! Each step is first saved whole in one atomic file, together with the files and log lines that show it. Those are
//! then written out, after any question and with the log last. A resume that does not find those lines in the log
//! does that again.

use std::fs::File;

use serde::{Deserialize, Serialize};

use super::call_log;
use super::questions;
use crate::core::Context;
use crate::error::{Code, Error, Result};
use crate::failpoint;
use crate::file::{self, record};
use crate::review::finding::DesignFinding;
use crate::review::finding::Role;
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
    last_step: Step,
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
            last_step: Step::default(),
        };
        let state = record::load(&info.dir.join(STATE_FILE))?.unwrap_or_else(fresh);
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

    fn settle_questions(&mut self) -> Result<()> {
        if let Some((round, question)) = self.state.unasked.take() {
            match questions::put(self.cx, self.info, round, &question) {
                Ok(id) if self.state.questions.contains(&id) => {}
                Ok(id) => self.state.questions.push(id),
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
        if self.state.next == Next::Done {
            questions::withdraw(self.cx, self.info, &self.state.questions)?;
        }
        Ok(())
    }

    fn write_out(&mut self) -> Result<()> {
        self.settle_questions()?;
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
        file::append(&self.log, lines.as_bytes())
            .map_err(|cause| Error::io("write", &self.info.log(), cause))
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn version_1_opens_whole() {
        crate::testing::assert_opens_whole::<super::RunnerState>("version-1/review-state.json");
    }
}
