//! Putting our server, hooks and instructions into an agent's files, and taking them out. Nothing here touches a disk.

use std::path::Path;

use serde::Serialize;
use serde_json::ser::{PrettyFormatter, Serializer};
use serde_json::{Map, Value, json};
use toml_edit::{DocumentMut, Table};

use super::{INSTRUCTIONS, SERVER};
use crate::system::config::AgentKind;
use crate::system::words;

const BEGIN: &str = "<!-- ca-tui: begin -->";
const END: &str = "<!-- ca-tui: end -->";

/// How the agent is to start ca-tui, or `None` to take ca-tui out again.
pub type Program<'a> = Option<&'a str>;
/// A file's new text, or what is wrong with the old.
pub type Edited = Result<String, String>;
/// It is given text whose lines end in LF.
pub type Editor = fn(&str, Program<'_>, AgentKind) -> Edited;

pub fn files(agent: AgentKind) -> [(&'static str, Editor); 3] {
    match agent {
        AgentKind::Claude => {
            [(".mcp.json", json_server), (".claude/settings.json", hooks), ("CLAUDE.md", instructions)]
        }
        AgentKind::Codex => {
            [(".codex/config.toml", toml_server), (".codex/hooks.json", hooks), ("AGENTS.md", instructions)]
        }
    }
}

/// Keeps the order of keys and the file's own indentation. An object that ends up empty gives an empty file.
fn edit_json(text: &str, section: &str, edit: impl FnOnce(&mut Map<String, Value>) -> Option<()>) -> Edited {
    let before: Map<String, Value> = match text.trim() {
        "" => Map::new(),
        _ => serde_json::from_str(text).map_err(|cause| cause.to_string())?,
    };
    let mut after = before.clone();
    let fields = after.entry(section).or_insert_with(|| json!({})).as_object_mut();
    fields.and_then(edit).ok_or(format!("`{section}` is not in the usual form"))?;
    if after[section] == json!({}) && before.get(section) != after.get(section) {
        after.shift_remove(section);
    }
    if after == before {
        Ok(text.into())
    } else if after.is_empty() {
        Ok(String::new())
    } else {
        laid_out_like(text, &after)
    }
}

fn laid_out_like(model: &str, object: &Map<String, Value>) -> Edited {
    let mut indents = model.lines().filter_map(|line| line.strip_suffix(line.trim_start()));
    let indent = indents.find(|indent| !indent.is_empty()).unwrap_or("  ");
    let mut bytes = Vec::new();
    let mut serializer =
        Serializer::with_formatter(&mut bytes, PrettyFormatter::with_indent(indent.as_bytes()));
    object.serialize(&mut serializer).map_err(|cause| cause.to_string())?;
    if model.is_empty() || model.ends_with('\n') {
        bytes.push(b'\n');
    }
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

fn json_server(text: &str, program: Program<'_>, _: AgentKind) -> Edited {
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

fn hooks(text: &str, program: Program<'_>, agent: AgentKind) -> Edited {
    edit_json(text, "hooks", |events| {
        for (event, group) in hook_groups(program.unwrap_or(SERVER), agent) {
            let groups = events.entry(event).or_insert_with(|| json!([])).as_array_mut()?;
            if program.is_some() && groups.contains(&group) {
                continue;
            }
            groups.retain_mut(remove_our_handlers);
            if program.is_some() {
                groups.push(group);
            } else if groups.is_empty() {
                events.shift_remove(event);
            }
        }
        Some(())
    })
}

/// Says whether the group should stay, which it does unless it held only ours.
fn remove_our_handlers(group: &mut Value) -> bool {
    let Some(handlers) = group.get_mut("hooks").and_then(Value::as_array_mut) else { return true };
    let was_empty = handlers.is_empty();
    handlers.retain(|handler| !is_our_handler(handler));
    was_empty || !handlers.is_empty()
}

fn is_our_handler(handler: &Value) -> bool {
    let words = shlex::split(handler["command"].as_str().unwrap_or_default()).unwrap_or_default();
    matches!(&words[..], [program, hook, ..] if Path::new(program).ends_with(SERVER) && hook == "hook")
}

/// Only events that each host has long had: an unknown one can stop it from starting.
fn hook_groups(program: &str, agent: AgentKind) -> Vec<(&'static str, Value)> {
    let command = words::command_line(&[program.into(), "hook".into()]);
    let handler = json!({"type": "command", "command": command});
    let plain = |event| (event, json!({"hooks": [handler]}));
    let mut groups = vec![plain("SessionStart"), plain("UserPromptSubmit"), plain("PermissionRequest")];
    if agent == AgentKind::Codex {
        groups.push(plain("Stop"));
        return groups;
    }
    let rewake = json!({
        "type": "command",
        "command": format!("{command} --rewake"),
        "asyncRewake": true,
        "timeout": 86_400,
    });
    let hold = json!({
        "type": "command",
        "command": command,
        "timeout": 3_600,
        "statusMessage": "Waiting in ca-tui",
    });
    groups.extend([
        ("Stop", json!({"hooks": [handler, rewake]})),
        plain("Notification"),
        ("PreToolUse", json!({"matcher": "AskUserQuestion", "hooks": [hold]})),
    ]);
    groups
}

fn toml_server(text: &str, program: Program<'_>, _: AgentKind) -> Edited {
    let mut document = text.parse::<DocumentMut>().map_err(|cause| cause.to_string())?;
    let mut without_header = Table::new();
    without_header.set_implicit(true);
    let servers = document.entry("mcp_servers").or_insert(without_header.into());
    let servers = servers.as_table_like_mut().ok_or("`mcp_servers` is not a table")?;
    let installed = servers.get(SERVER).and_then(|server| server.get("command")?.as_str());
    match program {
        Some(_) if installed == program => {}
        Some(program) => {
            let mut server = Table::new();
            server.extend([
                ("command", toml_edit::Value::from(program)),
                ("args", toml_edit::Value::from_iter(["mcp"])),
                ("tool_timeout_sec", 120.into()),
            ]);
            servers.insert(SERVER, server.into());
        }
        None => _ = servers.remove(SERVER),
    }
    Ok(document.to_string())
}

fn instructions(text: &str, program: Program<'_>, _: AgentKind) -> Edited {
    let block = format!("{BEGIN}\n{INSTRUCTIONS}{END}\n");
    let Some((before, rest)) = text.split_once(BEGIN) else {
        return Ok(match program {
            Some(_) if text.is_empty() => block,
            Some(_) => format!("{text}\n{block}"),
            None => text.into(),
        });
    };
    let (_, after) = rest.split_once(END).ok_or(format!("it has {BEGIN} without {END}"))?;
    let after = after.strip_prefix('\n').unwrap_or(after);
    Ok(match program {
        Some(_) => format!("{before}{block}{after}"),
        None => format!("{}{after}", before.strip_suffix('\n').unwrap_or(before)),
    })
}
