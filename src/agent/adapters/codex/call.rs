//! Calling Codex so that it can only read, and reading what it prints.

use std::path::Path;
use std::process::Command;

use serde::Deserialize;
use serde_json::Value;
use toml_edit::{Array, InlineTable};

use super::{Codex, NAME};
use crate::agent::adapter::{Adapter, AgentEvent, CallSettings};
use crate::agent::shell;
use crate::file;
use crate::run::Usage;

/// Each of these would get past the read-only sandbox, or bring in someone else's instructions.
const LOCKED_SETTINGS: [&str; 13] = [
    "approval_policy=never",
    "project_doc_max_bytes=0",
    "skills.include_instructions=false",
    "notify=[]",
    "web_search=disabled",
    "agents.enabled=false",
    "features.multi_agent=false",
    "features.hooks=false",
    "features.apps=false",
    "features.plugins=false",
    "features.browser_use=false",
    "features.computer_use=false",
    "features.image_generation=false",
];
const MAX_SKILL_DEPTH: usize = 6;

impl Adapter for Codex {
    fn name(&self) -> &'static str {
        NAME
    }

    fn reports_dollars(&self) -> bool {
        false
    }

    fn prepare(&self, command: &mut Command, call: &CallSettings<'_>) -> Result<(), String> {
        let mut settings: Vec<String> = LOCKED_SETTINGS.map(String::from).into();
        settings.push(distrust(call.cwd));
        settings.extend(without_skills(call.cwd));
        settings.extend(without_servers(call, &settings)?);
        command.args([
            "exec",
            "--json",
            "--sandbox",
            "read-only",
            "--ephemeral",
            "--skip-git-repo-check",
        ]);
        // A command that a rule allows runs outside the sandbox.
        command.arg("--ignore-rules").args(as_flags(&settings));
        if let Some(model) = call.model {
            command.args(["--model", model]);
        }
        command
            .arg("--output-schema")
            .arg(call.schema_path)
            .arg("-");
        command.env_remove("CODEX_THREAD_ID");
        Ok(())
    }

    fn read(&self, line: &Value) -> Vec<AgentEvent> {
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        let item = &line["item"];
        match (
            line["type"].as_str().unwrap_or_default(),
            item["type"].as_str(),
        ) {
            ("item.started", Some("command_execution")) => {
                vec![AgentEvent::Activity(text(&item["command"]))]
            }
            ("item.completed", Some("command_execution")) if item["exit_code"] == 0 => {
                vec![AgentEvent::Reading {
                    call: text(&item["id"]),
                    paths: shell::files_printed(&text(&item["command"])),
                }]
            }
            ("item.completed", Some("reasoning")) => {
                vec![AgentEvent::Activity(text(&item["text"]))]
            }
            ("item.completed", Some("agent_message")) => {
                vec![AgentEvent::Reply(text(&item["text"]))]
            }
            ("turn.failed", _) => vec![AgentEvent::Failed(text(&line["error"]["message"]))],
            ("error", _) => error(text(&line["message"])),
            ("turn.completed", _) => {
                let counts = ["input_tokens", "output_tokens"]
                    .iter()
                    .filter_map(|field| line["usage"][field].as_u64());
                vec![AgentEvent::TurnUsed(Usage {
                    tokens: counts.reduce(u64::saturating_add),
                    ..Usage::default()
                })]
            }
            _ => Vec::new(),
        }
    }
}

/// Codex also reports errors that it then recovers from, and a later reply overrules those.
fn error(message: String) -> Vec<AgentEvent> {
    if message.starts_with("Reconnecting") {
        vec![
            AgentEvent::Retry(message.clone()),
            AgentEvent::Failed(message),
        ]
    } else {
        vec![AgentEvent::Failed(message)]
    }
}

fn as_flags(settings: &[String]) -> impl Iterator<Item = String> {
    settings
        .iter()
        .flat_map(|setting| ["-c".to_owned(), setting.clone()])
}

/// A trusted project brings its own servers and instructions. Trust may come from any folder above `cwd`.
fn distrust(cwd: &Path) -> String {
    let untrusted = InlineTable::from_iter([("trust_level", "untrusted")]);
    let folders = cwd
        .ancestors()
        .map(|dir| (dir.to_string_lossy().into_owned(), untrusted.clone()));
    format!("projects={}", InlineTable::from_iter(folders))
}

/// Even an untrusted project's skill is loaded when the prompt names it, as a spec could.
fn without_skills(cwd: &Path) -> Option<String> {
    let mut skills = Array::new();
    let mut folders: Vec<_> = cwd
        .ancestors()
        .map(|dir| (dir.join(".agents/skills"), 0))
        .collect();
    let mut seen = std::collections::HashSet::new();
    while let Some((folder, depth)) = folders.pop() {
        if depth > MAX_SKILL_DEPTH || !folder.is_dir() || !seen.insert(file::resolve(&folder)) {
            continue;
        }
        let skill = folder.join("SKILL.md");
        if skill.exists() {
            let path = toml_edit::Value::from(&*file::resolve(&skill).to_string_lossy());
            skills.push(InlineTable::from_iter([
                ("path", path),
                ("enabled", false.into()),
            ]));
        }
        folders.extend(
            file::list(&folder)
                .into_iter()
                .map(|inner| (inner, depth + 1)),
        );
    }
    (!skills.is_empty()).then(|| format!("skills.config={skills}"))
}

/// No setting turns off all of the user's servers, so each is named. Listing them starts none.
fn without_servers(call: &CallSettings<'_>, settings: &[String]) -> Result<Option<String>, String> {
    #[derive(Deserialize)]
    struct ListedServer {
        name: String,
    }
    let arguments: Vec<_> = ["mcp", "list", "--json"]
        .map(String::from)
        .into_iter()
        .chain(as_flags(settings))
        .collect();
    let servers: Vec<ListedServer> = serde_json::from_slice(&(call.query)(&arguments)?).map_err(|cause| {
        format!("`codex mcp list --json` gave no list of servers, so they cannot be kept out of the call ({cause})")
    })?;
    let disabled = InlineTable::from_iter([("enabled", false)]);
    let table = InlineTable::from_iter(
        servers
            .into_iter()
            .map(|server| (server.name, disabled.clone())),
    );
    Ok((!table.is_empty()).then(|| format!("mcp_servers={table}")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_folder_name_can_break_out_of_a_setting() {
        let setting: toml::Table =
            toml::from_str(&distrust("/a \"b\"={x=1}/c.d".as_ref())).unwrap();
        let folders: Vec<_> = setting["projects"]
            .as_table()
            .unwrap()
            .keys()
            .cloned()
            .collect();
        assert_eq!(folders.len(), 3);
        assert!(folders.contains(&"/a \"b\"={x=1}/c.d".to_owned()));
    }
}
