//! What ca-tui needs to know of an agent's CLI to make a call that can change nothing.

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

use crate::core::Context;
use crate::run::Usage;

pub trait Adapter: Sync {
    /// The program's name, which is also its `kind` in the config.
    fn name(&self) -> &'static str;

    /// Whether its events give dollars, which a budget needs.
    fn reports_dollars(&self) -> bool;

    /// Adds the arguments and the environment. If the call cannot be made safe, this says why and none is made.
    fn prepare(&self, command: &mut Command, call: &CallSettings<'_>) -> Result<(), String>;

    /// What one line of its output means. A line that is not understood means nothing.
    fn read(&self, line: &Value) -> Vec<AgentEvent>;
}

pub struct CallSettings<'a> {
    pub cx: &'a Context,
    /// The project that the agent is to read.
    pub cwd: &'a Path,
    /// A folder of ours that holds no settings.
    pub neutral_dir: &'a Path,
    pub schema: &'a Value,
    pub schema_path: &'a Path,
    pub model: Option<&'a str>,
    /// Dollars.
    pub budget: Option<f64>,
    /// Runs the agent's program in `cwd` with other arguments, and returns what it prints.
    pub query: ProgramQuery<'a>,
}

type ProgramQuery<'a> = &'a dyn Fn(&[String]) -> Result<Vec<u8>, String>;

#[derive(Clone, Debug, PartialEq)]
pub enum AgentEvent {
    Activity(String),
    /// A tool call reads these files. They may be relative to the project, and a shell's may be patterns.
    Reading {
        call: String,
        paths: Vec<PathBuf>,
    },
    ToolFailed {
        call: String,
    },
    /// The provider failed, and the agent will try again.
    Retry(String),
    /// The same, because the provider refused the key or the login.
    KeyRejected(String),
    /// What one turn used. More turns may follow.
    TurnUsed(Usage),
    /// What the whole call used.
    CallUsed(Usage),
    /// A later reply or failure overrules an earlier one.
    Reply(String),
    Failed(String),
    OutOfBudget,
}
