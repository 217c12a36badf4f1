//! What ca-tui can find on this machine, and how to mend what it cannot.

use std::process::Command;
use std::time::Duration;

use serde::Serialize;

use super::setup::{self, Connected};
use crate::agent::Agent;
use crate::agent::adapters::HOSTS;
use crate::core::Context;
use crate::core::LockKey;
use crate::error::Error;
use crate::file;
use crate::file::watch::Watcher;
use crate::memory::{MemoryFolders, misplaced};
use crate::process::child;
use crate::review::ReviewIndex;
use crate::text::phrase;

#[derive(Debug, Serialize)]
pub struct Diagnosis {
    pub name: &'static str,
    pub ok: bool,
    /// Without it, nothing can be decided.
    pub required: bool,
    pub found: String,
    pub remedy: Option<String>,
}

type Examination = Result<String, (String, String)>;

/// `keys` is the cockpit's verdict on those in the config.
pub fn examine(cx: &Context, keys: Result<(), Error>) -> Vec<Diagnosis> {
    let from_error = |error: Error| (error.message, error.hint);
    let reviews = ReviewIndex::survey(cx).map(|index| {
        format!(
            "{} in {}",
            phrase::count(index.reviews().len(), "review"),
            phrase::list(cx.review_roots.iter().map(|root| cx.abbreviate(root)))
        )
    });
    let config = if cx.config_path.exists() {
        cx.abbreviate(&cx.config_path)
    } else {
        "the defaults".into()
    };
    let outcomes = [
        ("config", true, keys.map(|()| config).map_err(from_error)),
        (
            "state",
            true,
            cx.lock(LockKey::Probe)
                .map(|_| cx.abbreviate(&cx.state_dir))
                .map_err(from_error),
        ),
        ("reviews", true, reviews.map_err(from_error)),
        ("projects", false, projects(cx)),
        (
            "git",
            false,
            program("git", "Install git to answer questions in questions.md."),
        ),
        ("gh", false, gh(cx)),
        (
            "agent",
            false,
            Agent::configured(cx)
                .map(|agent| agent.describe())
                .map_err(from_error),
        ),
        ("hooks", false, hooks(cx)),
        ("file watching", false, watching(cx)),
        ("memory", false, memory(cx)),
    ];

    let check = |(name, required, outcome): (_, _, Examination)| match outcome {
        Ok(found) => Diagnosis {
            name,
            ok: true,
            required,
            found,
            remedy: None,
        },
        Err((found, remedy)) => Diagnosis {
            name,
            ok: false,
            required,
            found,
            remedy: Some(remedy),
        },
    };
    outcomes.into_iter().map(check).collect()
}

fn projects(cx: &Context) -> Examination {
    if let Some(missing) = cx.projects.iter().find(|project| !project.is_dir()) {
        let found = format!("{} is not a folder", cx.abbreviate(missing));
        return Err((found, "Correct `projects` in the config.".into()));
    }
    if cx.projects.is_empty() {
        let remedy = "Run ca-tui inside a repository, name one with -C, or list some under `projects` in the config.";
        return Err(("none".into(), remedy.into()));
    }
    Ok(phrase::list(
        cx.projects.iter().map(|project| cx.abbreviate(project)),
    ))
}

fn program(name: &str, remedy: &str) -> Examination {
    child::find_program(name)
        .map(|path| path.display().to_string())
        .ok_or_else(|| ("not on the PATH".into(), remedy.into()))
}

fn gh(cx: &Context) -> Examination {
    let path = program(
        "gh",
        "Install the GitHub CLI and run `gh auth login` to read and answer questions on issues.",
    )?;
    if cx.offline {
        return Ok(format!("{path} (not tried, being offline)"));
    }
    match child::run(
        Command::new(&path).args(["api", "--hostname", "github.com", "user"]),
        Duration::from_secs(10),
    ) {
        Ok(finished) if finished.status.success() => Ok(format!("{path}, logged in")),
        failed => Err((
            failed.map_or_else(
                |failure| failure.to_string(),
                |finished| finished.complaint(),
            ),
            "Check the network, and run `gh auth login`.".into(),
        )),
    }
}

fn hooks(cx: &Context) -> Examination {
    let project = cx.projects.first().ok_or((
        "no project".to_owned(),
        "Run `ca-tui setup claude` or `ca-tui setup codex` in one.".to_owned(),
    ))?;
    let name = file::name(project);
    let mut connected = Vec::new();
    let mut outdated = Vec::new();
    for host in HOSTS {
        match setup::connected(project, host).map_err(|error| (error.message, error.hint))? {
            Connected::Yes => connected.push(host.name()),
            Connected::Outdated => outdated.push(host.name()),
            Connected::No => {}
        }
    }
    if !outdated.is_empty() {
        let commands = phrase::list(
            outdated
                .iter()
                .map(|agent| format!("`ca-tui setup {agent}`")),
        );
        Err((
            format!(
                "the set-up for {} in {name} is out of date or incomplete",
                phrase::list(&outdated)
            ),
            format!("Run {commands} again to upgrade it."),
        ))
    } else if connected.is_empty() {
        Err((
            format!("no agent is connected in {name}"),
            "Run `ca-tui setup claude` or `ca-tui setup codex`.".into(),
        ))
    } else {
        Ok(format!("{}, in {name}", phrase::list(connected)))
    }
}

fn memory(cx: &Context) -> Examination {
    let Some(project) = cx.projects.first() else {
        return Ok("no project".into());
    };
    let folders = MemoryFolders::of(cx, project);
    match misplaced::find(cx, &folders)
        .map_err(|error| (error.message, error.hint))?
        .len()
    {
        0 => Ok(cx.abbreviate(&folders.memories)),
        count => Err((
            format!(
                "{} where Claude Code does not read",
                phrase::count(count, "memory file")
            ),
            "Run `ca-tui memory move`.".into(),
        )),
    }
}

fn watching(cx: &Context) -> Examination {
    let mut watcher = Watcher::new(cx.config.ui.file_events);
    watcher.watch([cx.state_dir.clone()]);
    // Setting a watch rings once by itself.
    watcher.wait(Duration::ZERO);
    let probe = cx.state_dir.join(format!("probe-{}", std::process::id()));
    let rang = file::replace_private(&probe, b"")
        .and_then(|()| file::remove(&probe))
        .is_ok()
        && watcher.wait(Duration::from_secs(1));
    let remedy = "Changes still show within two seconds. Check `ui.file_events`, and on Linux the fs.inotify limits.";
    rang.then(|| "events arrive".into()).ok_or_else(|| {
        (
            watcher.failure().unwrap_or("no event arrived").into(),
            remedy.into(),
        )
    })
}
