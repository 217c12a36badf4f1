//! Putting our server, hooks and instructions into an agent's files, and taking them out. Nothing here touches a disk.

use std::path::Path;

use serde_json::{Map, Value, json};
use toml_edit::{DocumentMut, Item, Table, TableLike};

use super::INSTRUCTIONS;
use crate::agent::host::{SERVER, Setting};
use crate::text::markdown;

const BEGIN: &str = "<!-- ca-tui: begin -->";
const END: &str = "<!-- ca-tui: end -->";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    Add,
    Remove,
}

/// A file's new text, or what is wrong with the old.
pub type Edited = Result<String, String>;

/// It is given text whose lines end in LF.
pub fn edit(text: &str, settings: &[Setting], direction: Direction) -> Edited {
    settings
        .iter()
        .try_fold(text.to_owned(), |text, setting| match setting {
            Setting::JsonServer(server) => json_server(&text, server, direction),
            Setting::TomlServer(server) => toml_server(&text, server, direction),
            Setting::Hooks(groups) => hooks(&text, groups, direction),
            Setting::AllowRules(rules) => allow_rules(&text, rules, direction),
            Setting::Instructions => instructions(&text, direction),
        })
}

/// An object that ends up empty gives an empty file.
fn edit_json(
    text: &str,
    section: &str,
    edit: impl FnOnce(&mut Map<String, Value>) -> Option<()>,
) -> Edited {
    let before: Map<String, Value> = match text.trim() {
        "" => Map::new(),
        _ => serde_json::from_str(text).map_err(|cause| cause.to_string())?,
    };
    let mut after = before.clone();
    let fields = after
        .entry(section)
        .or_insert_with(|| json!({}))
        .as_object_mut();
    fields
        .and_then(edit)
        .ok_or(format!("`{section}` is not in the usual form"))?;
    if after[section] == json!({}) && before.get(section) != after.get(section) {
        after.shift_remove(section);
    }
    if after == before {
        Ok(text.into())
    } else if after.is_empty() {
        Ok(String::new())
    } else {
        let after = Value::from(after);
        let rewritten = super::json::rewritten(text, &after).map_err(|cause| cause.to_string())?;
        let is_right = serde_json::from_str(&rewritten).is_ok_and(|read: Value| read == after);
        is_right
            .then_some(rewritten)
            .ok_or_else(|| "it has the same key twice".into())
    }
}

/// What the person has added to our entry, such as its `env`, stays.
fn json_server(text: &str, server: &Value, direction: Direction) -> Edited {
    edit_json(text, "mcpServers", |servers| {
        if direction == Direction::Remove {
            servers.shift_remove(SERVER);
        } else {
            let entry = servers
                .entry(SERVER)
                .or_insert_with(|| json!({}))
                .as_object_mut()?;
            entry.extend(server.as_object()?.clone());
        }
        Some(())
    })
}

fn allow_rules(text: &str, rules: &[String], direction: Direction) -> Edited {
    edit_json(text, "permissions", |permissions| {
        if direction == Direction::Remove && !permissions.contains_key("allow") {
            return Some(());
        }
        let allowed = permissions
            .entry("allow")
            .or_insert_with(|| json!([]))
            .as_array_mut()?;
        let before = allowed.len();
        for rule in rules.iter().map(|rule| json!(rule)) {
            if direction == Direction::Remove {
                allowed.retain(|other| *other != rule);
            } else if !allowed.contains(&rule) {
                allowed.push(rule);
            }
        }
        if allowed.is_empty() && before > 0 {
            permissions.shift_remove("allow");
        }
        Some(())
    })
}

fn hooks(text: &str, ours: &[(&str, Value)], direction: Direction) -> Edited {
    edit_json(text, "hooks", |events| {
        for (event, group) in ours {
            let groups = events
                .entry(*event)
                .or_insert_with(|| json!([]))
                .as_array_mut()?;
            if direction == Direction::Add && groups.contains(group) {
                continue;
            }
            groups.retain_mut(remove_our_handlers);
            if direction == Direction::Add {
                groups.push(group.clone());
            } else if groups.is_empty() {
                events.shift_remove(*event);
            }
        }
        Some(())
    })
}

/// False, as `retain_mut` wants it, if the group held only ours and so should go too.
fn remove_our_handlers(group: &mut Value) -> bool {
    let Some(handlers) = group.get_mut("hooks").and_then(Value::as_array_mut) else {
        return true;
    };
    let was_empty = handlers.is_empty();
    handlers.retain(|handler| !is_our_handler(handler));
    was_empty || !handlers.is_empty()
}

fn is_our_handler(handler: &Value) -> bool {
    let words = shlex::split(handler["command"].as_str().unwrap_or_default()).unwrap_or_default();
    matches!(&words[..], [program, hook, ..] if Path::new(program).ends_with(SERVER) && hook == "hook")
}

fn toml_server(text: &str, server: &Table, direction: Direction) -> Edited {
    let mut document = text
        .parse::<DocumentMut>()
        .map_err(|cause| cause.to_string())?;
    let mut without_header = Table::new();
    without_header.set_implicit(true);
    let servers = document
        .entry("mcp_servers")
        .or_insert(without_header.into());
    let servers = servers
        .as_table_like_mut()
        .ok_or("`mcp_servers` is not a table")?;
    if direction == Direction::Remove {
        servers.remove(SERVER);
    } else {
        let entry = servers.entry(SERVER).or_insert(Table::new().into());
        merge_into(
            entry
                .as_table_like_mut()
                .ok_or("`mcp_servers.ca-tui` is not a table")?,
            server,
        );
    }
    Ok(document.to_string())
}

fn instructions(text: &str, direction: Direction) -> Edited {
    let block = format!("{BEGIN}\n{INSTRUCTIONS}{END}\n");
    // The file may also tell of our marks, in prose or in an example.
    let own = markdown::unfenced_lines(text).find(|(_, line)| line.trim_end() == BEGIN);
    let start = own.map(|(index, _)| text.split_inclusive('\n').take(index).map(str::len).sum());
    let Some((before, rest)) = start.map(|start| text.split_at(start)) else {
        return Ok(match direction {
            Direction::Add if text.is_empty() => block,
            Direction::Add => format!("{text}\n{block}"),
            Direction::Remove => text.into(),
        });
    };
    let (_, after) = rest
        .split_once(END)
        .ok_or(format!("it has {BEGIN} without {END}"))?;
    let after = after.strip_prefix('\n').unwrap_or(after);
    Ok(match direction {
        Direction::Add => format!("{before}{block}{after}"),
        Direction::Remove => format!("{}{after}", before.strip_suffix('\n').unwrap_or(before)),
    })
}

/// Sets our values. What the person or the agent has added beside them stays.
fn merge_into(table: &mut dyn TableLike, ours: &dyn TableLike) {
    for (key, item) in ours.iter() {
        let old = table.entry(key).or_insert(item.clone());
        if let (Some(old), Some(item)) = (old.as_table_like_mut(), item.as_table_like()) {
            merge_into(old, item);
        } else if !says_the_same(old, item) {
            *old = item.clone();
        }
    }
}

/// Whatever their layout.
fn says_the_same(a: &Item, b: &Item) -> bool {
    let parsed = |item: &Item| toml::from_str::<toml::Table>(&format!("value = {item}")).ok();
    parsed(a) == parsed(b)
}
