//! Connecting an agent to ca-tui, in one project, leaving the user's other settings as they were.

use std::path::{Path, PathBuf};

use serde::Serialize;
use serde_json::{Map, Value, json};

use crate::review::native::Spec;
use crate::system::config::AgentKind;
use crate::system::edit::with_endings_of;
use crate::system::journal::Entry;
use crate::system::{Code, Error, Plan, Preview, Receipt, Result, child, diff, file, launch, words};

pub const INSTRUCTIONS: &str = include_str!("../../assets/instructions.md");
const SERVER: &str = "ca-tui";
const BEGIN: &str = "<!-- ca-tui: begin -->";
const END: &str = "<!-- ca-tui: end -->";

/// What we add, or `None` to take it out again.
type Program<'a> = Option<&'a str>;
type Editor = fn(&str, Program<'_>, AgentKind) -> std::result::Result<String, String>;

fn files(agent: AgentKind) -> [(&'static str, Editor); 3] {
    match agent {
        AgentKind::Claude => {
            [(".mcp.json", json_server), (".claude/settings.json", hooks), ("CLAUDE.md", instructions)]
        }
        AgentKind::Codex => {
            [(".codex/config.toml", toml_server), (".codex/hooks.json", hooks), ("AGENTS.md", instructions)]
        }
    }
}

/// The files that lack what `setup` would add.
pub fn missing(project: &Path, agent: AgentKind) -> Vec<&'static str> {
    // A mere mention of us is not enough: there has to be something that `--remove` would take out.
    let lacks = |(name, edit): &(&str, Editor)| {
        let text =
            file::read_text(&project.join(name)).ok().flatten().unwrap_or_default().replace("\r\n", "\n");
        !edit(&text, None, agent).is_ok_and(|without| without != text)
    };
    files(agent).into_iter().filter(lacks).map(|(name, _)| name).collect()
}

struct Change {
    path: PathBuf,
    old: Option<Spec>,
    new: String,
}

fn changes(project: &Path, agent: AgentKind, removes: bool) -> Result<Vec<Change>> {
    // The bare name goes on working for a teammate, and after an upgrade.
    let program = if child::find_program(SERVER).is_some() { SERVER.into() } else { launch::own_program()? };
    let mut changes = Vec::new();
    for (name, edit) in files(agent) {
        let path = project.join(name);
        if !file::resolve(&path).starts_with(project) || (path.is_symlink() && !path.exists()) {
            return Err(Error::new(
                Code::Io,
                format!("{} is a link that leads out of the project", path.display()),
                "Nothing was changed.",
            ));
        }
        let old = path.exists().then(|| Spec::read(&path)).transpose()?;
        let before = old.as_ref().map_or("", |old| &old.text);
        let new = edit(&before.replace("\r\n", "\n"), (!removes).then_some(&program), agent);
        let new = new.map_err(|why| {
            Error::new(
                Code::Damaged,
                format!("{}: {why}", path.display()),
                "Mend it first. Nothing was changed.",
            )
        })?;
        if new != before.replace("\r\n", "\n") {
            changes.push(Change { new: with_endings_of(before, &new), path, old });
        }
    }
    Ok(changes)
}

pub fn plan(project: &Path, agent: AgentKind, removes: bool) -> Result<Plan> {
    let name =
        |change: &Change| change.path.strip_prefix(project).unwrap_or(&change.path).display().to_string();
    let planned = changes(project, agent, removes)?;
    let steps = planned.iter().map(|change| {
        format!(
            "{}:\n{}",
            name(change),
            diff::unified(change.old.as_ref().map_or("", |old| &old.text), &change.new)
        )
    });
    let title = format!(
        "{} {} in {}",
        if removes { "Disconnect" } else { "Connect" },
        agent.program(),
        file::name(project)
    );
    let preview =
        Preview::new(title).steps(steps).steps(planned.is_empty().then_some("Nothing would change."));
    let (project, names) = (project.to_owned(), planned.iter().map(name).collect::<Vec<_>>());
    Ok(preview.then(move |cx| {
        let _lock = cx.lock(&format!("setup {}", project.display()))?;
        let entry = Entry::begin(cx, "setup", &project.to_string_lossy(), agent.program().into(), ())?;
        let outcome = if names.is_empty() {
            "Nothing needed changing.".into()
        } else {
            format!("Changed {}.", words::list(&names))
        };
        let next = match agent {
            AgentKind::Claude => "Restart Claude Code here, and approve the ca-tui server when it asks.",
            AgentKind::Codex => "Restart Codex here, trust the project, and trust the new hooks in /hooks.",
        };
        let written =
            changes(&project, agent, removes).and_then(|changes| changes.iter().try_for_each(write));
        entry.finish(
            cx,
            written.map(|()| Receipt::new(outcome).notes((!removes).then_some(next)).fact("changed", names)),
        )
    }))
}

fn write(change: &Change) -> Result<()> {
    let Some(dir) = change.path.parent() else { return Ok(()) };
    if change.new.trim().is_empty() && !change.path.is_symlink() {
        // The agent's folder goes too, if nothing else is in it.
        return file::remove(&change.path)
            .inspect(|()| drop(file::name(dir).starts_with('.').then(|| std::fs::remove_dir(dir))));
    }
    file::create_dir(dir)?;
    file::replace(
        &change.path,
        &change.old.as_ref().map_or_else(|| change.new.clone().into(), |old| old.encode(&change.new)),
    )
}

/// Keeps the order of keys and the file's own indentation. An object that ends up empty gives an empty file.
fn edit_json(
    text: &str,
    section: &str,
    edit: impl FnOnce(&mut Map<String, Value>) -> Option<()>,
) -> std::result::Result<String, String> {
    let before: Map<String, Value> = if text.trim().is_empty() {
        Map::new()
    } else {
        serde_json::from_str(text).map_err(|cause| cause.to_string())?
    };
    let mut after = before.clone();
    after
        .entry(section)
        .or_insert_with(|| json!({}))
        .as_object_mut()
        .and_then(edit)
        .ok_or(format!("`{section}` is not in the usual form"))?;
    if after[section] == json!({}) && before.get(section) != after.get(section) {
        after.shift_remove(section);
    }
    if after == before || after.is_empty() {
        return Ok(if after == before { text.into() } else { String::new() });
    }
    let indent = text
        .lines()
        .find_map(|line| line.strip_suffix(line.trim_start()).filter(|indent| !indent.is_empty()))
        .unwrap_or("  ");
    let mut bytes = Vec::new();
    let formatter = serde_json::ser::PrettyFormatter::with_indent(indent.as_bytes());
    after
        .serialize(&mut serde_json::Serializer::with_formatter(&mut bytes, formatter))
        .map_err(|cause| cause.to_string())?;
    Ok(String::from_utf8_lossy(&bytes).into_owned()
        + if text.is_empty() || text.ends_with('\n') { "\n" } else { "" })
}

fn json_server(text: &str, program: Program<'_>, _: AgentKind) -> std::result::Result<String, String> {
    edit_json(text, "mcpServers", |servers| {
        match program {
            Some(program) => {
                servers.insert(SERVER.into(), json!({"type": "stdio", "command": program, "args": ["mcp"]}))
            }
            None => servers.shift_remove(SERVER),
        };
        Some(())
    })
}

fn hooks(text: &str, program: Program<'_>, agent: AgentKind) -> std::result::Result<String, String> {
    let is_ours = |handler: &Value| {
        let words = shlex::split(handler["command"].as_str().unwrap_or_default()).unwrap_or_default();
        matches!(&words[..], [program, hook, ..] if Path::new(program).ends_with(SERVER) && hook == "hook")
    };
    edit_json(text, "hooks", |events| {
        for (event, group) in hook_groups(program.unwrap_or(SERVER), agent) {
            let groups = events.entry(event).or_insert_with(|| json!([])).as_array_mut()?;
            if program.is_some() && groups.contains(&group) {
                continue;
            }
            groups.retain_mut(|old| {
                old.get_mut("hooks").and_then(Value::as_array_mut).is_none_or(|handlers| {
                    handlers.extract_if(.., |h| is_ours(h)).count() == 0 || !handlers.is_empty()
                })
            });
            groups.extend(program.map(|_| group));
            if groups.is_empty() {
                events.shift_remove(event);
            }
        }
        Some(())
    })
}

/// Only events that each host has long had: an unknown one can stop it from starting.
fn hook_groups(program: &str, agent: AgentKind) -> Vec<(&'static str, Value)> {
    let command = words::command_line(&[program.into(), "hook".into()]);
    let plain = || json!({"hooks": [{"type": "command", "command": command}]});
    let mut groups = vec![
        ("SessionStart", plain()),
        ("UserPromptSubmit", plain()),
        ("PermissionRequest", plain()),
        ("Stop", plain()),
    ];
    if agent == AgentKind::Claude {
        let rewake = json!({"type": "command", "command": format!("{command} --rewake"), "asyncRewake": true, "timeout": 86_400});
        groups[3].1["hooks"].as_array_mut().into_iter().for_each(|handlers| handlers.push(rewake.clone()));
        let hold = json!({"type": "command", "command": command, "timeout": 3_600, "statusMessage": "Waiting in ca-tui"});
        groups.extend([
            ("Notification", plain()),
            ("PreToolUse", json!({"matcher": "AskUserQuestion", "hooks": [hold]})),
        ]);
    }
    groups
}

fn toml_server(text: &str, program: Program<'_>, _: AgentKind) -> std::result::Result<String, String> {
    let mut document: toml_edit::DocumentMut =
        text.parse().map_err(|cause: toml_edit::TomlError| cause.to_string())?;
    let implicit = || {
        let mut table = toml_edit::Table::new();
        table.set_implicit(true);
        table.into()
    };
    let servers = document
        .entry("mcp_servers")
        .or_insert_with(implicit)
        .as_table_like_mut()
        .ok_or("`mcp_servers` is not a table")?;
    match program {
        Some(program)
            if servers.get(SERVER).and_then(|server| server.get("command")?.as_str()) == Some(program) => {}
        Some(program) => {
            let mut server = toml_edit::Table::new();
            server.extend([
                ("command", toml_edit::Value::from(program)),
                ("args", toml_edit::Value::from_iter(["mcp"])),
                ("tool_timeout_sec", 120.into()),
            ]);
            servers.insert(SERVER, server.into());
        }
        None => drop(servers.remove(SERVER)),
    }
    Ok(document.to_string())
}

fn instructions(text: &str, program: Program<'_>, _: AgentKind) -> std::result::Result<String, String> {
    let block = program.map(|_| format!("{BEGIN}\n{INSTRUCTIONS}{END}\n"));
    Ok(match (text.split_once(BEGIN).map(|(before, rest)| (before, rest.split_once(END))), block) {
        (Some((_, None)), _) => return Err(format!("it has {BEGIN} without {END}")),
        (Some((before, Some((_, after)))), Some(block)) => {
            format!("{before}{block}{}", after.strip_prefix('\n').unwrap_or(after))
        }
        (Some((before, Some((_, after)))), None) => format!(
            "{}{}",
            before.strip_suffix('\n').unwrap_or(before),
            after.strip_prefix('\n').unwrap_or(after)
        ),
        (None, Some(block)) => format!("{text}{}{block}", if text.is_empty() { "" } else { "\n" }),
        (None, None) => text.into(),
    })
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;
    use crate::system::Context;
    use crate::testing::folder;

    #[test]
    fn setting_up_twice_is_setting_up_once_and_removing_restores_every_byte() {
        let own = [
            (
                ".claude/settings.json",
                "{\r\n\t\"z\": 1,\r\n\t\"hooks\": {\r\n\t\t\"Stop\": [\r\n\t\t\t{\r\n\t\t\t\t\"hooks\": []\r\n\t\t\t}\r\n\t\t]\r\n\t},\r\n\t\"a\": 2\r\n}\r\n",
            ),
            (".codex/config.toml", "# mine\nmodel = 'x'\n\n[mcp_servers.other]\ncommand = 'y'\n"),
            ("CLAUDE.md", "Be brief."),
        ];
        for agent in [AgentKind::Claude, AgentKind::Codex] {
            let (home, dir) = (folder(&[]), folder(&own));
            let (cx, project) = (Context::at_home(home.path()), file::resolve(dir.path()));
            let changed = |program: Program<'_>| {
                let edit = |(name, edit): (&str, Editor)| {
                    let (path, before) =
                        (project.join(name), fs::read_to_string(project.join(name)).unwrap_or_default());
                    let new = with_endings_of(
                        &before,
                        &edit(&before.replace("\r\n", "\n"), program, agent).unwrap(),
                    );
                    (new != before).then(|| write(&Change { path, old: None, new }).unwrap())
                };
                files(agent).into_iter().filter_map(edit).count()
            };
            assert_eq!(
                [
                    changed(Some("/my tools/ca-tui")),
                    changed(Some("/my tools/ca-tui")),
                    missing(&project, agent).len()
                ],
                [3, 0, 0]
            );
            plan(&project, agent, true).unwrap().apply(&cx).unwrap();
            own.iter().for_each(|(name, content)| {
                assert_eq!(fs::read_to_string(project.join(name)).unwrap(), *content)
            });
            assert_eq!(file::list(&project).len(), 3);
        }
    }
}
