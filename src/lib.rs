//! A terminal cockpit for the reviews, reports and questions that coding agents leave for you.
//!
//! The public interface is the `ca-tui` command, its JSON, its MCP tools and its config. A module uses only what
//! is to its right, and modules in one column do not use each other:
//!
//! ```text
//! tui | cli | mcp | hook  →  workflow  →  review | report | question | memory | changes | feedback | plans
//!                         →  agent  →  state | run  →  core  →  code  →  git  →  process  →  file  →  text
//! ```

mod agent;
mod cancel;
mod changes;
mod cli;
mod code;
mod core;
mod error;
mod failpoint;
mod feedback;
mod file;
#[cfg(any(test, fuzzing))]
pub mod fuzz;
mod git;
mod hook;
mod mcp;
mod memory;
mod mutex;
mod plans;
mod process;
mod question;
mod report;
mod review;
mod run;
mod state;
#[cfg(test)]
mod testing;
mod text;
mod tui;
mod workflow;

use std::process::ExitCode;

use crate::cli::{Cli, Startup};
use crate::core::context::Options;
use crate::core::{Context, FrontEnd};
use crate::error::Result;

/// Runs whatever the process's arguments ask for.
pub fn run() -> ExitCode {
    match Cli::from_arguments() {
        Ok(cli) => start(&cli).unwrap_or_else(|error| cli.fail(&error)),
        Err(code) => code,
    }
}

fn start(cli: &Cli) -> Result<ExitCode> {
    let context = |front_end| {
        Ok(Context {
            front_end,
            ..Context::from_environment(cli.options())?
        })
    };
    match cli.startup()? {
        Startup::Command(command) => return cli.run(command, tui::check_keys),
        Startup::Hook { rewakes, stays } => {
            return Ok(hook::run(|| context(FrontEnd::Hook), rewakes, stays));
        }
        Startup::Mcp { may_post } => {
            let cx = context(FrontEnd::Mcp)?;
            let here = agent::adapters::HOSTS
                .iter()
                .find_map(|host| host.project_in_environment(&cx));
            let cx = Context::from_environment(Options {
                here,
                ..cli.options()
            })?;
            mcp::run(
                Context {
                    front_end: FrontEnd::Mcp,
                    ..cx
                },
                may_post,
            )?;
        }
        Startup::Demo => {
            let demo = workflow::demo::Demo::prepare()?;
            tui::run(demo.context.clone(), tui::Mode::Demo)?;
        }
        Startup::Cockpit => tui::run(context(FrontEnd::Tui)?, tui::Mode::Everything)?,
        Startup::Changes(since) => {
            let cx = context(FrontEnd::Tui)?;
            // A mistaken folder or base is better said here than on an empty screen.
            changes::ChangeReader::new(&cx.project_or_here()?, since.clone())?.base()?;
            tui::run(cx, tui::Mode::Changes(since))?;
        }
        Startup::Watch { paths, by, filter } => {
            let watch = tui::WatchRequest::open(paths, by, filter)?;
            let cx = Context {
                review_roots: watch.sorted.roots.clone(),
                ..context(FrontEnd::Tui)?
            };
            tui::run(cx, tui::Mode::Watch(watch.into()))?;
        }
    }
    Ok(ExitCode::SUCCESS)
}
