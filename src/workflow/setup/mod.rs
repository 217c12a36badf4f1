//! Connecting an agent to ca-tui, in one project, leaving the user's other settings as they were.

mod editors;

use std::path::{Path, PathBuf};

use self::editors::{Editor, Program, files};
use crate::review::native::Spec;
use crate::system::config::AgentKind;
use crate::system::edit::with_endings_of;
use crate::system::journal::Entry;
use crate::system::{Code, Error, Plan, Preview, Receipt, Result, child, diff, file, launch, words};

pub const INSTRUCTIONS: &str = include_str!("../../../assets/instructions.md");
const SERVER: &str = "ca-tui";

/// The files that lack what `setup` would add.
pub fn missing(project: &Path, agent: AgentKind) -> Vec<&'static str> {
    // A mere mention of us is not enough: there has to be something that `--remove` would take out.
    let lacks = |(name, edit): &(&str, Editor)| {
        let text = file::read_text(&project.join(name)).ok().flatten().unwrap_or_default();
        let text = text.replace("\r\n", "\n");
        !edit(&text, None, agent).is_ok_and(|without| without != text)
    };
    files(agent).into_iter().filter(lacks).map(|(name, _)| name).collect()
}

pub fn plan(project: &Path, agent: AgentKind, removes: bool) -> Result<Plan> {
    // The bare name goes on working for a teammate, and after an upgrade.
    let program = if child::find_program(SERVER).is_some() { SERVER.into() } else { launch::own_program()? };
    let program = (!removes).then_some(program);
    let planned = changes(project, agent, program.as_deref())?;
    let verb = if removes { "Disconnect" } else { "Connect" };
    let preview = Preview::new(format!("{verb} {} in {}", agent.program(), file::name(project)))
        .steps(planned.iter().map(Change::diff))
        .steps(planned.is_empty().then_some("Nothing would change."));
    let project = project.to_owned();
    Ok(preview.then(move |cx| {
        let _lock = cx.lock(&format!("setup {}", project.display()))?;
        let entry = Entry::begin(cx, "setup", &project.to_string_lossy(), agent.program().into(), ())?;
        entry.finish(cx, apply(&project, agent, program.as_deref()))
    }))
}

fn apply(project: &Path, agent: AgentKind, program: Program<'_>) -> Result<Receipt> {
    let changes = changes(project, agent, program)?;
    changes.iter().try_for_each(Change::write)?;
    let names: Vec<_> = changes.iter().map(|change| change.name).collect();
    let outcome = if names.is_empty() {
        "Nothing needed changing.".into()
    } else {
        format!("Changed {}.", words::list(&names))
    };
    let next_step = program.filter(|_| !names.is_empty()).map(|_| match agent {
        AgentKind::Claude => "Restart Claude Code here, and approve the ca-tui server when it asks.",
        AgentKind::Codex => "Restart Codex here, trust the project, and trust the new hooks in /hooks.",
    });
    Ok(Receipt::new(outcome).notes(next_step).fact("changed", names))
}

/// Fails before anything is written if any of the files cannot be edited.
fn changes(project: &Path, agent: AgentKind, program: Program<'_>) -> Result<Vec<Change>> {
    let mut changes = Vec::new();
    for (name, edit) in files(agent) {
        let path = project.join(name);
        if !file::resolve(&path).starts_with(project) || (path.is_symlink() && !path.exists()) {
            let message = format!("{} is a link that leads out of the project", path.display());
            return Err(Error::new(Code::Io, message, "Nothing was changed."));
        }
        let old = if path.exists() { Some(Spec::read(&path)?) } else { None };
        let as_saved = old.as_ref().map_or("", |old| &old.text);
        let before = as_saved.replace("\r\n", "\n");
        let after = edit(&before, program, agent).map_err(|why| {
            let message = format!("{}: {why}", path.display());
            Error::new(Code::Damaged, message, "Mend it first. Nothing was changed.")
        })?;
        if after != before {
            changes.push(Change { name, new: with_endings_of(as_saved, &after), path, old });
        }
    }
    Ok(changes)
}

struct Change {
    name: &'static str,
    path: PathBuf,
    old: Option<Spec>,
    new: String,
}

impl Change {
    fn diff(&self) -> String {
        let old = self.old.as_ref().map_or("", |old| &old.text);
        format!("{}:\n{}", self.name, diff::unified(old, &self.new))
    }

    fn write(&self) -> Result<()> {
        let Some(dir) = self.path.parent() else { return Ok(()) };
        if self.new.trim().is_empty() && !self.path.is_symlink() {
            file::remove(&self.path)?;
            // The agent's own folder goes too. That fails, rightly, if anything else is in it.
            if self.name.contains('/') {
                let _ = std::fs::remove_dir(dir);
            }
            return Ok(());
        }
        file::create_dir(dir)?;
        match &self.old {
            Some(old) => file::replace(&self.path, &old.encode(&self.new)),
            None => file::replace(&self.path, self.new.as_bytes()),
        }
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
            (".codex/config.toml", "# mine\nmodel = 'x'\n\n[mcp_servers.other]\ncommand = 'y'\n"),
            ("CLAUDE.md", "Be brief."),
        ];
        for agent in [AgentKind::Claude, AgentKind::Codex] {
            let dir = folder(&own);
            let project = file::resolve(dir.path());
            for changed in [3, 0] {
                let receipt = apply(&project, agent, Some("/my tools/ca-tui")).unwrap();
                assert_eq!(receipt.facts["changed"].as_array().unwrap().len(), changed);
            }
            assert_eq!(missing(&project, agent), [""; 0]);

            apply(&project, agent, None).unwrap();
            for (name, content) in own {
                assert_eq!(fs::read_to_string(project.join(name)).unwrap(), content);
            }
            assert_eq!(file::list(&project).len(), 3);
        }
    }
}
