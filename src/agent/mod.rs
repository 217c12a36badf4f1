//! One read-only call to an agent CLI, answered in JSON. The agent writes nothing; its caller does.

mod call;
mod claude;
mod codex;
pub mod prompt;
pub mod reply;

use std::path::PathBuf;
use std::time::Duration;

pub use call::{Call, Caller, Failure, News};
use serde::{Deserialize, Serialize};

use crate::system::config::AgentKind;
use crate::system::{Code, Context, Error, Result, child, words};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Agent {
    /// `None` for a plain command.
    kind: Option<AgentKind>,
    program: PathBuf,
    arguments: Vec<String>,
    model: Option<String>,
    timeout: Duration,
}

impl Agent {
    pub fn configured(cx: &Context) -> Result<Self> {
        let config = &cx.config.agent;
        let command = cx.expand_command(&config.command);
        let candidates = match (command.split_first(), config.kind) {
            (Some((program, _)), kind) => vec![(program.as_str(), kind)],
            (None, Some(kind)) => vec![(kind.program(), Some(kind))],
            (None, None) => {
                [AgentKind::Claude, AgentKind::Codex].map(|kind| (kind.program(), Some(kind))).into()
            }
        };
        let found = candidates.iter().find_map(|(name, kind)| Some((child::find_program(name)?, *kind)));
        let (program, kind) = found.ok_or_else(|| {
            let message = format!(
                "no agent was found: looked for {}",
                words::list(candidates.iter().map(|(name, _)| name))
            );
            let hint = format!("Install one, or set [agent] in {}.", cx.abbreviate(&cx.config_path));
            Error::new(Code::NoAgent, message, hint)
        })?;
        let arguments = command.iter().skip(1).cloned().collect();
        Ok(Self {
            kind,
            program,
            arguments,
            model: config.model.clone(),
            timeout: Duration::from_secs(config.timeout_seconds),
        })
    }

    pub fn describe(&self) -> String {
        let model = self.model.iter().filter(|_| self.kind.is_some()).map(|model| format!(", model {model}"));
        words::command_line(&[&[self.program.display().to_string()], &self.arguments[..]].concat())
            + &model.collect::<String>()
    }

    /// A budget that could not be measured would be a false comfort.
    pub fn require_costs_for(&self, budget: Option<f64>) -> Result<()> {
        if budget.is_none() || self.kind == Some(AgentKind::Claude) {
            return Ok(());
        }
        let message = format!("{} reports no cost, so a budget cannot be kept", self.describe());
        Err(Error::new(Code::NotNow, message, "Leave out --budget, or use an agent that reports one."))
    }
}

/// What a call used, as far as its agent says.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Usage {
    pub dollars: Option<f64>,
    pub tokens: Option<u64>,
}

impl Usage {
    pub fn add(&mut self, other: Self) {
        self.dollars = [self.dollars, other.dollars].into_iter().flatten().reduce(|a, b| a + b);
        self.tokens = [self.tokens, other.tokens].into_iter().flatten().reduce(u64::saturating_add);
    }

    pub fn words(&self) -> String {
        match (self.dollars, self.tokens) {
            (None, Some(tokens)) => format!("{tokens} tokens"),
            (dollars, _) => words::dollars(dollars),
        }
    }
}

/// What an agent's output amounts to.
#[derive(Debug, PartialEq)]
struct Reading {
    usage: Usage,
    /// The text of its reply, or what it said went wrong.
    reply: std::result::Result<String, String>,
}
