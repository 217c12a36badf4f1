//! A scratch project with a real review running on it. Only the agent's words are scripted.

mod agent;

use std::fs;
use std::path::Path;

use tempfile::TempDir;

pub use self::agent::play as play_agent;
use super::reviews;
use crate::review::decide::Start;
use crate::review::setup::Degree;
use crate::system::config::Config;
use crate::system::{Context, Error, Result, file, launch, process, stop};

macro_rules! samples {
    ($($name:literal),* $(,)?) => { &[$(($name, include_str!(concat!("../../../demo/project/", $name)))),*] };
}

const FILES: &[(&str, &str)] = samples!["docs/seat-holds.md", "src/checkout.rs", "src/waitlist.rs"];

/// Dropping it stops everything that it started, and removes every file.
pub struct Demo {
    pub context: Context,
    _home: TempDir,
}

impl Demo {
    pub fn prepare() -> Result<Self> {
        let home = tempfile::Builder::new().prefix("ca-tui-demo-").tempdir();
        let home = home.map_err(|cause| Error::io("create", &std::env::temp_dir(), cause))?;
        let mut cx = Context { front_end: "tui", offline: true, ..Context::at_home(home.path()) };
        let project = cx.home.join("boxoffice");
        let program = toml::Value::from(launch::own_program()?);
        write(
            &cx.config_path,
            &format!("[agent]\nkind = 'claude'\ncommand = [{program}, 'scripted-agent']\n"),
        )?;
        (cx.config, cx.projects) = (Config::load(&cx.config_path)?, vec![project.clone()]);
        FILES.iter().try_for_each(|(name, content)| write(&project.join(name), content))?;

        let demo = Self { context: cx, _home: home };
        let start = Start {
            spec: project.join("docs/seat-holds.md"),
            degree: Degree::Standard,
            title: None,
            budget: None,
        };
        reviews::start(&demo.context, start)?.apply(&demo.context)?;
        Ok(demo)
    }
}

impl Drop for Demo {
    fn drop(&mut self) {
        let program = launch::own_program().ok();
        let is_our_run = |child: &process::Process| {
            child.parent == Some(std::process::id()) && child.argv.first() == program.as_ref()
        };
        process::table().into_iter().filter(is_our_run).for_each(|run| drop(stop::stop_tree(run.id)));
    }
}

fn write(path: &Path, content: &str) -> Result<()> {
    path.parent().map_or(Ok(()), file::create_dir)?;
    fs::write(path, content).map_err(|cause| Error::io("write", path, cause))
}
