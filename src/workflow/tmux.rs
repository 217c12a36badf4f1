//! The tmux server that ca-tui itself runs in. Nothing is ever typed into a pane.

use std::process::Command;
use std::time::Duration;

use crate::core::Context;
use crate::error::{Code, Error, Result};
use crate::process::{self, Foreground, ProcessId, child};

const PATIENCE: Duration = Duration::from_secs(5);
/// A new window has the server's environment, and the agent must find the folders that we do.
const PASSED_ON: [&str; 5] = [
    "PATH",
    "XDG_STATE_HOME",
    "XDG_CONFIG_HOME",
    "CLAUDE_CONFIG_DIR",
    "CODEX_HOME",
];

pub fn is_inside(cx: &Context) -> bool {
    cx.variable("TMUX").is_some()
}

fn run(arguments: &[&str]) -> Result<String> {
    let failed = |why: String| {
        let hint = "Check that `tmux list-panes` works here.";
        Error::new(Code::LaunchFailed, format!("tmux {why}"), hint)
    };
    let program = child::find_program("tmux").ok_or_else(|| failed("is not on the PATH".into()))?;
    match child::run(Command::new(program).args(arguments), PATIENCE) {
        Ok(finished) if finished.status.success() => Ok(finished.text()),
        Ok(finished) => Err(failed(format!("failed: {}", finished.complaint()))),
        Err(failure) => Err(failed(failure.to_string())),
    }
}

struct Pane<'a> {
    pid: u32,
    id: &'a str,
    session: &'a str,
}

impl<'a> Pane<'a> {
    const FORMAT: &'static str = "#{pane_pid} #{pane_id} #{session_id}";

    fn parse(line: &'a str) -> Option<Self> {
        let mut words = line.split(' ');
        Some(Self {
            pid: words.next()?.parse().ok()?,
            id: words.next()?,
            session: words.next()?,
        })
    }
}

/// Shows the pane that a process runs in.
///
/// It is found by ancestry. An agent's own note of its pane does not say which server that is on.
pub fn go_to(cx: &Context, target: ProcessId) -> Result<()> {
    let refuse = |message, hint| Error::new(Code::NotNow, message, hint);
    if !is_inside(cx) {
        let hint = "Start it in the same tmux as the agent, or switch to that window yourself.";
        return Err(refuse("ca-tui is not running in tmux", hint));
    }
    let Some(own) = process::find(target.pid).filter(|found| found.id.is(target)) else {
        return Err(refuse(
            "that session has ended",
            "Its row goes in a moment.",
        ));
    };
    let listed = run(&["list-panes", "-a", "-F", Pane::FORMAT])?;
    let panes: Vec<_> = listed.lines().filter_map(Pane::parse).collect();
    let mut lineage = std::iter::successors(Some(own), |child| process::find(child.parent?));
    let pane = lineage.find_map(|process| panes.iter().find(|pane| pane.pid == process.id.pid));
    let Some(pane) = pane else {
        let hint = "Switch to its window yourself.";
        return Err(refuse("that session is in no pane of this tmux", hint));
    };
    run(&[
        "select-window",
        "-t",
        pane.id,
        ";",
        "select-pane",
        "-t",
        pane.id,
    ])?;
    let is_ours = |ours: &Pane<'_>| Some(ours.id) == cx.variable("TMUX_PANE");
    if !panes
        .iter()
        .any(|ours| is_ours(ours) && ours.session == pane.session)
    {
        run(&["switch-client", "-t", pane.id])?;
    }
    Ok(())
}

/// Given a command of several words, tmux starts it with no shell.
pub fn open_window(cx: &Context, program: &Foreground) -> Result<()> {
    // tmux expands formats in the folder, and those can run commands.
    let folder = program.cwd.to_string_lossy().replace('#', "##");
    let mut words = vec!["new-window".into(), "-c".into(), folder];
    for name in PASSED_ON {
        if let Some(value) = cx.variable(name) {
            words.extend(["-e".into(), format!("{name}={value}")]);
        }
    }
    words.push("--".into());
    words.extend(program.words());
    // A semicolon at the end of a word would begin another tmux command.
    for word in words.iter_mut().filter(|word| word.ends_with(';')) {
        word.insert(word.len() - 1, '\\');
    }
    run(&words.iter().map(String::as_str).collect::<Vec<_>>()).map(drop)
}
