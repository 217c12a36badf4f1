//! A scratch project with a real review running on it. Only the agent's words are scripted.
//!
//! The review is held at its checkpoint, so that there is time to look around.

mod agent;
mod changes;
mod replies;
mod samples;
mod session;

use tempfile::TempDir;

pub use self::agent::play as play_agent;

#[cfg(test)]
pub use self::samples::create as create_samples;
use self::session::ScriptedSession;
use super::reviews;
use crate::core::Context;
use crate::core::config::Config;
use crate::error::{Error, Result};
use crate::git;
use crate::process::{self, stop};
use crate::review::actions::{FoundReview, Start};
use crate::review::native::Hold;
use crate::review::workspace_info::Degree;

/// Dropping it stops everything that it started, and removes every file.
pub struct Demo {
    pub context: Context,
    _session: ScriptedSession,
    _home: TempDir,
}

impl Demo {
    pub fn prepare() -> Result<Self> {
        let home = tempfile::Builder::new().prefix("ca-tui-demo-").tempdir();
        let home = home.map_err(|cause| Error::io("create", &std::env::temp_dir(), cause))?;
        let mut cx = Context {
            front_end: crate::core::FrontEnd::Tui,
            offline: true,
            ..Context::at_home(home.path())
        };
        let project = cx.home.join("boxoffice");
        let program = toml::Value::from(crate::process::detach::own_program()?);
        samples::write(
            &cx.config_path,
            &format!("[agent]\nkind = 'claude'\ncommand = [{program}, 'scripted-agent']\n"),
        )?;
        cx.config = Config::load(&cx.config_path)?;
        cx.projects = vec![project.clone()];
        cx.projects_were_given = true;
        samples::create(&cx, &project)?;
        // So that a tribunal's issues can be previewed. The demo is offline, and without git it does without.
        let _ = git::run(
            &project,
            &[
                "remote",
                "add",
                "origin",
                "https://github.com/example/boxoffice",
            ],
        );

        let demo = Self {
            _session: ScriptedSession::start(&cx, &project)?,
            context: cx,
            _home: home,
        };
        let start = Start {
            spec: project.join("docs/seat-holds.md"),
            source: None,
            degree: Degree::Standard,
            title: None,
            budget: None,
        };
        reviews::start(&demo.context, start)?.apply(&demo.context)?;
        // Round 1 takes some seconds, so this is in place before anything comes to it.
        for dimension in &FoundReview::find(&demo.context, "seat-holds")?
            .review
            .dimensions
        {
            Hold { after_rounds: 1 }.place(&dimension.info.dir)?;
        }
        Ok(demo)
    }
}

impl Drop for Demo {
    fn drop(&mut self) {
        let program = crate::process::detach::own_program().ok();
        let is_our_run = |child: &process::Process| {
            child.parent == Some(std::process::id()) && child.argv.first() == program.as_ref()
        };
        for run in process::table().into_iter().filter(is_our_run) {
            drop(stop::stop_tree(run.id));
        }
    }
}
