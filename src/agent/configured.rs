//! The agent that the config names, or else the first that is installed.

use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use super::adapter::Adapter;
use super::adapters;
use crate::core::{Context, config};
use crate::error::{Code, Error, Result};
use crate::process::child;
use crate::text::{self, phrase};

#[derive(Clone)]
pub struct Agent {
    /// `None` for a command that prints its reply and nothing else.
    pub(super) adapter: Option<&'static dyn Adapter>,
    pub(super) program: PathBuf,
    pub(super) arguments: Vec<String>,
    /// The config named the program, so ca-tui cannot know what it does with its flags.
    pub(super) is_custom: bool,
    pub model: Option<String>,
    pub(super) timeout: Duration,
}

impl Agent {
    pub fn configured(cx: &Context) -> Result<Self> {
        let config = &cx.config.agent;
        let command = cx.expand_command(&config.command);
        let candidates = match (command.first(), chosen_adapter(cx)?) {
            (Some(program), adapter) => vec![(program.as_str(), adapter)],
            (None, Some(adapter)) => vec![(adapter.name(), Some(adapter))],
            (None, None) => adapters::ALL
                .iter()
                .map(|adapter| (adapter.name(), Some(*adapter)))
                .collect(),
        };
        let found = candidates
            .iter()
            .find_map(|(name, adapter)| Some((child::find_program(name)?, *adapter)));
        let Some((program, adapter)) = found else {
            let names = phrase::list(candidates.iter().map(|(name, _)| name));
            let hint = format!(
                "Install one, or set [agent] in {} and start ca-tui again.",
                cx.abbreviate(&cx.config_path)
            );
            return Err(Error::new(
                Code::NoAgent,
                format!("no agent was found: looked for {names}"),
                hint,
            ));
        };
        Ok(Self {
            adapter,
            program,
            arguments: command.iter().skip(1).cloned().collect(),
            is_custom: !command.is_empty(),
            model: config.model.clone(),
            timeout: Duration::from_secs(config.timeout_seconds),
        })
    }

    /// Its command line, and what it is kept from doing.
    pub fn describe(&self) -> String {
        let mut description = self.command_line();
        if let Some(model) = self.model.as_ref().filter(|_| self.adapter.is_some()) {
            description += &format!(", model {model}");
        }
        let limits = if self.is_custom {
            "your own command, which ca-tui cannot keep from writing"
        } else {
            "read-only"
        };
        format!("{description} ({limits})")
    }

    fn command_line(&self) -> String {
        phrase::command_line(&[&[self.program.display().to_string()], &self.arguments[..]].concat())
    }

    /// A budget that could not be measured would be a false comfort.
    pub fn require_costs_for(&self, budget: Option<f64>) -> Result<()> {
        if budget.is_none() || self.adapter.is_some_and(Adapter::reports_dollars) {
            return Ok(());
        }
        let message = format!(
            "{} reports no cost, so a budget cannot be kept",
            self.command_line()
        );
        Err(Error::new(
            Code::NotNow,
            message,
            "Leave out --budget, or use an agent that reports one.",
        ))
    }

    /// The program, set up so that the folder it runs in cannot choose what else it runs.
    pub(super) fn command(&self) -> Command {
        let mut command = Command::new(&self.program);
        command.args(&self.arguments);
        if let Ok(path) = std::env::join_paths(child::search_path()) {
            command.env("PATH", path);
        }
        crate::git::distrust_bare_folders(&mut command);
        command
    }

    /// The program's name, with its version if it will say.
    pub(super) fn name_and_version(&self) -> String {
        let printed = child::run(
            self.command().arg("--version").current_dir("/"),
            Duration::from_secs(10),
        );
        match printed.ok().filter(|finished| finished.status.success()) {
            Some(finished) => {
                format!(
                    "{} (version {})",
                    self.command_line(),
                    text::one_line(&text::shorten(&finished.text(), 80))
                )
            }
            None => self.command_line(),
        }
    }
}

fn chosen_adapter(cx: &Context) -> Result<Option<&'static dyn Adapter>> {
    let Some(kind) = &cx.config.agent.kind else {
        return Ok(None);
    };
    let Some(adapter) = adapters::named(kind.get_ref()) else {
        let known = phrase::list(adapters::ALL.iter().map(|adapter| adapter.name()));
        let what = format!(
            "`{}` is not a kind of agent; the kinds are {known}",
            kind.get_ref()
        );
        return Err(config::mistake(&cx.config_path, kind.span().start, &what));
    };
    Ok(Some(adapter))
}
