//! A dimension's state and files, kept so that a kill at any point loses nothing and repeats nothing.
//!
//! Each step is first saved whole in one atomic file, together with the files and log lines that show it. Those are
//! then written out, the log last. A resume that finds the log no longer than it was writes them out again.

use std::fs::File;
use std::io::Write;

use serde::{Deserialize, Serialize};

use crate::review::finding::Finding;
use crate::review::log::Role;
use crate::review::setup::Setup;
use crate::system::{Context, Error, Result, fault, file, store};

const STATE_FILE: &str = ".ca-tui-state.json";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Next {
    Call { role: Role, round: u32 },
    Done,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct State {
    pub next: Next,
    pub findings: Vec<Finding>,
    /// The ids of the questions that were put to the person.
    pub questions: Vec<String>,
    last_step: Step,
}

#[derive(Debug, Default, Serialize, Deserialize)]
struct Step {
    files: Vec<(String, String)>,
    log: String,
    log_len_before: u64,
}

pub struct Record<'a> {
    cx: &'a Context,
    setup: &'a Setup,
    log: File,
    pub state: State,
}

impl<'a> Record<'a> {
    pub fn open(cx: &'a Context, setup: &'a Setup) -> Result<Self> {
        let fresh = || State {
            next: Next::Call { role: Role::Reviewer, round: 1 },
            findings: Vec::new(),
            questions: Vec::new(),
            last_step: Step::default(),
        };
        let state = store::load(&setup.dir.join(STATE_FILE))?.unwrap_or_else(fresh);
        let record = Self { cx, setup, log: file::open_private(&setup.log())?, state };
        if record.log_len()? <= record.state.last_step.log_len_before {
            record.write_out()?;
        }
        Ok(record)
    }

    pub fn log_len(&self) -> Result<u64> {
        self.log
            .metadata()
            .map(|metadata| metadata.len())
            .map_err(|cause| Error::io("read", &self.setup.log(), cause))
    }

    /// Each message is one line.
    pub fn say(&self, messages: &[String]) -> Result<()> {
        self.append(&self.stamped(messages))
    }

    /// Saves `state` as it now is, with the files and messages that go with it.
    pub fn commit(&mut self, files: Vec<(String, String)>, messages: &[String]) -> Result<()> {
        self.state.last_step = Step { files, log: self.stamped(messages), log_len_before: self.log_len()? };
        store::save(&self.setup.dir.join(STATE_FILE), &self.state)?;
        fault::point("step saved");
        self.write_out()
    }

    fn write_out(&self) -> Result<()> {
        for (name, content) in &self.state.last_step.files {
            file::replace(&self.setup.dir.join(name), content.as_bytes())?;
        }
        fault::point("step files written");
        self.append(&self.state.last_step.log)
    }

    fn stamped(&self, messages: &[String]) -> String {
        let stamp = self.cx.zone.to_datetime(self.cx.now()).strftime("%H:%M:%S").to_string();
        messages.iter().map(|message| format!("[{stamp}] {message}\n")).collect()
    }

    fn append(&self, lines: &str) -> Result<()> {
        (&self.log).write_all(lines.as_bytes()).map_err(|cause| Error::io("write", &self.setup.log(), cause))
    }
}
