//! Connecting an agent to ca-tui, in one project, leaving the user's other settings as they were.

mod editors;
mod json;
mod original;
mod summary;

use std::path::Path;

use serde::Serialize;

pub use self::editors::Direction;
use crate::agent::host::{Connection, Host, SERVER};
use crate::core::LockKey;
use crate::core::{Context, Plan, Preview, PreviewDetail, Receipt};
use crate::error::{Code, Error, Result};
use crate::file;
use crate::file::TextFile;
use crate::process::child;
use crate::state::journal::{self, Intent};
use crate::text::{diff, phrase};

pub const INSTRUCTIONS: &str = include_str!("../../../assets/instructions.md");

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Connected {
    No,
    /// By an earlier release, or only in part.
    Outdated,
    Yes,
}

pub fn connected(project: &Path, host: &dyn Host) -> Result<Connected> {
    let connection = connection(host, &program()?);
    // A mere mention of us is not enough: there has to be something that `--remove` would take out.
    Ok(
        if changes(project, &connection, Direction::Remove)?.is_empty() {
            Connected::No
        } else if changes(project, &connection, Direction::Add)?.is_empty() {
            Connected::Yes
        } else {
            Connected::Outdated
        },
    )
}

/// The bare name goes on working for a teammate, and after an upgrade.
fn program() -> Result<String> {
    if child::find_program(SERVER).is_some() {
        Ok(SERVER.into())
    } else {
        crate::process::detach::own_program()
    }
}

fn connection(host: &dyn Host, program: &str) -> Connection {
    host.connection(
        program,
        &phrase::command_line(&[program.into(), "hook".into()]),
    )
}

#[derive(Serialize)]
pub struct SetUp {
    changed: Vec<&'static str>,
}

pub fn plan(
    project: &Path,
    host: &'static dyn Host,
    direction: Direction,
    detail: PreviewDetail,
) -> Result<Plan<SetUp>> {
    let connection = connection(host, &program()?);
    let planned = changes(project, &connection, direction)?;
    let (verb, flag) = match direction {
        Direction::Add => ("Connect", ""),
        Direction::Remove => ("Disconnect", " --remove"),
    };
    let preview = Preview::new(format!("{verb} {} in {}", host.name(), file::name(project)))
        .steps(planned.iter().map(|change| change.summary.as_str()));
    let preview = match detail {
        _ if planned.is_empty() => preview.step("Nothing would change."),
        PreviewDetail::Diffs => preview.steps(planned.iter().map(FileChange::diff)),
        PreviewDetail::Summary => preview.step(format!(
            "Your other settings stay. `ca-tui setup {}{flag} --dry-run` shows every line beforehand.",
            host.name()
        )),
    };
    let project = project.to_owned();
    Ok(preview.then(move |cx| {
        let _lock = cx.lock(LockKey::Setup { project: &project })?;
        let intent = Intent::new("setup", project.to_string_lossy(), host.name());
        journal::record(cx, intent, |_| apply(cx, &project, &connection, direction))
    }))
}

fn apply(
    cx: &Context,
    project: &Path,
    connection: &Connection,
    direction: Direction,
) -> Result<Receipt<SetUp>> {
    let mut changes = changes(project, connection, direction)?;
    for change in &mut changes {
        let path = change.file.path().to_owned();
        if direction == Direction::Add {
            original::keep(cx, &path, &change.old, &change.file.text())?;
        } else if let Some(text) = original::of(cx, &path, &change.old) {
            change.file.set_text(&text);
            change.file.save(project)?;
            continue;
        }
        change.write(project)?;
    }
    let names: Vec<_> = changes.iter().map(|change| change.name).collect();
    let outcome = if names.is_empty() {
        "Nothing needed changing.".into()
    } else {
        format!("Changed {}.", phrase::list(&names))
    };
    let next_step =
        (direction == Direction::Add && !names.is_empty()).then_some(connection.next_step);
    Ok(Receipt::new(outcome)
        .notes(next_step)
        .with(SetUp { changed: names }))
}

/// Fails before anything is written if any of the files cannot be edited.
fn changes(
    project: &Path,
    connection: &Connection,
    direction: Direction,
) -> Result<Vec<FileChange>> {
    let mut changes = Vec::new();
    for (name, settings) in &connection.files {
        let path = project.join(name);
        file::require_inside(project, &path)?;
        let mut file = TextFile::open(&path)?;
        let as_saved = file.text();
        let before = as_saved.replace("\r\n", "\n");
        let after = editors::edit(&before, settings, direction).map_err(|why| {
            let message = format!("{}: {why}", path.display());
            Error::new(
                Code::Damaged,
                message,
                "Mend it first. Nothing was changed.",
            )
        })?;
        if after != before {
            file.rewrite(&after);
            changes.push(FileChange {
                name,
                summary: summary::of_file(name, &before, settings, direction),
                old: as_saved,
                file,
            });
        }
    }
    Ok(changes)
}

struct FileChange {
    name: &'static str,
    summary: String,
    old: String,
    /// With its new text, not yet saved.
    file: TextFile,
}

impl FileChange {
    fn diff(&self) -> String {
        format!(
            "{}:\n{}",
            self.name,
            diff::unified(&self.old, &self.file.text())
        )
    }

    fn write(&self, project: &Path) -> Result<()> {
        let path = self.file.path();
        let dir = path.parent().unwrap_or(project);
        if !self.file.text().trim().is_empty() || path.is_symlink() {
            file::create_dir(dir)?;
            return self.file.save(project);
        }
        file::remove(path)?;
        // The agent's own folder goes too. That fails, rightly, if anything else is in it.
        if dir != project {
            let _ = std::fs::remove_dir(dir);
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;
    use crate::testing::folder;

    #[test]
    fn setting_up_twice_is_setting_up_once_and_removing_restores_every_byte() {
        let settings = "{\r\n\t\"z\": 1,\r\n\t\"hooks\": {\r\n\t\t\"Stop\": [\r\n\t\t\t{\r\n\
                        \t\t\t\t\"hooks\": []\r\n\t\t\t}\r\n\t\t]\r\n\t},\r\n\t\"a\": 2\r\n}\r\n";
        let own = [
            (".claude/settings.json", settings),
            (
                ".codex/config.toml",
                "# mine\nmodel = 'x'\n\n[mcp_servers.other]\ncommand = 'y'\n",
            ),
            ("CLAUDE.md", "Be brief."),
            (".mcp.json", "{\"mcpServers\": {}}"),
            ("AGENTS.md", ""),
        ];
        for host in crate::agent::adapters::HOSTS {
            let connection = connection(host, "/my tools/ca-tui");
            let dir = folder(&own);
            let project = file::resolve(dir.path());
            let home = tempfile::tempdir().unwrap();
            let cx = Context::at_home(home.path());
            for changed in [3, 0] {
                let receipt = apply(&cx, &project, &connection, Direction::Add).unwrap();
                assert_eq!(receipt.data.changed.len(), changed);
            }

            apply(&cx, &project, &connection, Direction::Remove).unwrap();
            for (name, content) in own {
                assert_eq!(fs::read_to_string(project.join(name)).unwrap(), content);
            }
            assert_eq!(file::list(&project).len(), 5);
        }
    }
}
