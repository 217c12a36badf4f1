//! Starting a program that outlives us.

use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::{io, thread};

use crate::core::Context;
use crate::error::{Code, Error, Result};
use crate::failpoint;
use crate::file::pages::Pages;
use crate::file::{self, lock};
use crate::process::ProcessId;
use crate::text;

/// The right to start one particular run, of which only one may be alive.
///
/// It is a lock on the file that takes the run's output. The run inherits it with that file, so it holds from
/// the moment of the start until the run's end, even if we are killed in between.
pub struct Slot {
    output: std::fs::File,
    path: PathBuf,
}

impl Slot {
    /// Gives `None` while an earlier run in this slot is alive.
    pub fn claim(cx: &Context, name: &str) -> Result<Option<Self>> {
        let path = cx.state_for("launches", name).with_extension("log");
        let output = file::open_private(&path)?;
        Ok(lock::try_lock(&output, &path)?.then_some(Self { output, path }))
    }

    /// Starts `argv` in a session of its own. With a terminal it might prompt, and with a pipe it would die with us.
    pub fn start(self, cx: &Context, argv: &[String], cwd: &Path) -> Result<DetachedProcess> {
        let (program, arguments) = argv
            .split_first()
            .map_or(("", argv), |(first, rest)| (first, rest));
        failpoint::point("about to launch");
        let spawn = || {
            self.output.set_len(0)?;
            let mut command = Command::new(program);
            command
                .args(arguments)
                .current_dir(cwd)
                .env("HOME", &cx.home)
                .env("PYTHONUNBUFFERED", "1");
            // The demo has folders of its own, which what it starts must share.
            for (name, dir) in [
                ("XDG_STATE_HOME", cx.state_dir.parent()),
                ("XDG_CONFIG_HOME", cx.config_path.ancestors().nth(2)),
            ] {
                command.envs(dir.map(|dir| (name, dir)));
            }
            command
                .env_remove(failpoint::SWITCH)
                .stdin(Stdio::null())
                .stdout(self.output.try_clone()?)
                .stderr(self.output.try_clone()?);
            crate::process::detach::in_new_session(&mut command).spawn()
        };

        let child = spawn().map_err(|cause: io::Error| {
            let message = format!("cannot start {program} in {}: {cause}", cwd.display());
            let hint = "Check that both exist.";
            Error::new(Code::LaunchFailed, message, hint)
        })?;
        failpoint::point("launched");
        Ok(DetachedProcess {
            id: ProcessId::of(child.id()),
            pid: child.id(),
            child: Some(child),
            output: self.path,
        })
    }
}

pub struct DetachedProcess {
    pub pid: u32,
    pub id: Option<ProcessId>,
    pub output: PathBuf,
    child: Option<Child>,
}

impl DetachedProcess {
    pub fn exit_status(&mut self) -> Option<ExitStatus> {
        self.child.as_mut()?.try_wait().ok()?
    }

    pub fn first_lines(&self, count: usize) -> Vec<String> {
        let Ok(Some(mut pages)) = Pages::open(&self.output) else {
            return Vec::new();
        };
        pages
            .after(0)
            .take(count)
            .filter(|line| !line.unfinished)
            .map(|line| line.text)
            .collect()
    }

    /// The error that one of our own commands ended with.
    pub fn complaint(&self) -> Option<String> {
        let mut pages = Pages::open(&self.output).ok()??;
        pages
            .before(u64::MAX)
            .find_map(|line| line.text.strip_prefix("error: ").map(text::one_line))
    }

    pub fn last_words(&self) -> Option<String> {
        let mut pages = Pages::open(&self.output).ok()??;
        pages
            .before(u64::MAX)
            .map(|line| text::one_line(&line.text))
            .find(|line| !line.is_empty())
    }
}

impl Drop for DetachedProcess {
    /// Reaps the run whenever it ends, so that a cockpit left open gathers no zombies.
    fn drop(&mut self) {
        if let Some(mut child) = self.child.take() {
            thread::spawn(move || child.wait());
        }
    }
}
