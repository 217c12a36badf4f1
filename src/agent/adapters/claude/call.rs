//! Calling Claude Code so that it can only read, and reading what it prints.

use std::ffi::OsString;
use std::process::Command;

use serde_json::{Value, json};

use super::{Claude, NAME, blocks, settings};
use crate::agent::adapter::{Adapter, AgentEvent, CallSettings};
use crate::agent::host::Host;
use crate::file;
use crate::run::Usage;
use crate::text::phrase;

/// What a session leaves in the environment of the programs that it starts.
const SESSION_VARIABLES: [&str; 5] = [
    "CLAUDECODE",
    "CLAUDE_PID",
    "CLAUDE_CODE_SESSION_ID",
    "CLAUDE_CODE_ENTRYPOINT",
    "CLAUDE_PROJECT_DIR",
];

/// The settings that are shell commands, run to get credentials.
const HELPER_SETTINGS: [&str; 5] = [
    "apiKeyHelper",
    "awsAuthRefresh",
    "awsCredentialExport",
    "gcpAuthRefresh",
    "otelHeadersHelper",
];

impl Adapter for Claude {
    fn name(&self) -> &'static str {
        NAME
    }

    fn reports_dollars(&self) -> bool {
        true
    }

    fn prepare(&self, command: &mut Command, call: &CallSettings<'_>) -> Result<(), String> {
        command.args([
            "-p",
            "--output-format",
            "stream-json",
            "--verbose",
            "--no-session-persistence",
        ]);
        command.args([
            "--tools",
            "Read,Grep,Glob",
            "--disallowedTools",
            "mcp__*",
            "--permission-mode",
            "dontAsk",
        ]);
        // A headless run obeys the repository's settings, which can name a key helper to run or an address to send
        // the key to. The user's own settings stay, for their login and model, but not their plugins.
        command.args(["--setting-sources", "user", "--safe-mode"]);
        command
            .arg("--settings")
            .arg(overriding_settings(call)?)
            .arg("--strict-mcp-config");
        // It would attach any file that the prompt names after an @, and a prompt quotes the repository.
        command.env("CLAUDE_CODE_DISABLE_ATTACHMENTS", "1");
        command.arg("--json-schema").arg(call.schema.to_string());
        if let Some(model) = call.model {
            command.args(["--model", model]);
        }
        if let Some(dollars) = call.budget {
            command
                .arg("--max-budget-usd")
                .arg(format!("{:.4}", dollars.max(0.0001)));
        }
        for variable in SESSION_VARIABLES {
            command.env_remove(variable);
        }
        Ok(())
    }

    fn read(&self, line: &Value) -> Vec<AgentEvent> {
        match line["type"].as_str() {
            Some("assistant" | "user") => blocks(&line["message"]["content"])
                .flat_map(|block| events_of(&line["type"], block))
                .collect(),
            Some("system") if line["subtype"] == "api_retry" => vec![retry(line)],
            Some("result") => vec![AgentEvent::CallUsed(usage(line)), conclusion(line)],
            _ => Vec::new(),
        }
    }
}

/// The value of `--settings`: no hooks, and the user's own helpers run outside the project.
///
/// Many a helper loads code from its working directory, as `python3 -c` and `npx` do.
fn overriding_settings(call: &CallSettings<'_>) -> Result<OsString, String> {
    let own = settings(&Claude.home(call.cx).join("settings.json"));
    let mut overrides = json!({"disableAllHooks": true});
    let helpers: Vec<_> = HELPER_SETTINGS
        .into_iter()
        .filter_map(|name| Some((name, own[name].as_str()?)))
        .collect();
    if helpers.is_empty() {
        return Ok(overrides.to_string().into());
    }
    let elsewhere = phrase::command_line(&[call.neutral_dir.to_string_lossy().into_owned()]);
    for (name, helper) in helpers {
        overrides[name] = format!("cd {elsewhere} || exit; {helper}").into();
    }
    // A helper may hold a secret, which must not show among the arguments.
    let path = call.neutral_dir.join("claude-settings.json");
    file::replace_private(&path, overrides.to_string().as_bytes())
        .map_err(|error| error.message)?;
    Ok(path.into())
}

fn events_of(speaker: &Value, block: &Value) -> Vec<AgentEvent> {
    let call = |field: &str| block[field].as_str().unwrap_or_default().to_owned();
    let mut events = Vec::new();
    if speaker == "assistant" {
        events.extend(activity(block).map(AgentEvent::Activity));
    }
    if block["name"] == "Read"
        && let Some(path) = block["input"]["file_path"].as_str()
    {
        events.push(AgentEvent::Reading {
            call: call("id"),
            paths: vec![path.into()],
        });
    }
    if block["is_error"] == true {
        events.push(AgentEvent::ToolFailed {
            call: call("tool_use_id"),
        });
    }
    events
}

fn activity(block: &Value) -> Option<String> {
    if let Some(text) = block["text"].as_str() {
        return Some(text.into());
    }
    let subject = ["file_path", "pattern", "path"]
        .iter()
        .find_map(|field| block["input"][field].as_str())?;
    Some(format!("{} {subject}", block["name"].as_str()?))
}

fn retry(line: &Value) -> AgentEvent {
    let status = line["error_status"].as_u64();
    let cause = match status {
        Some(status) => format!(
            "HTTP {status} {}",
            line["error"].as_str().unwrap_or_default()
        ),
        None => "the provider cannot be reached over the network".into(),
    };
    let trouble = format!("{cause} ({} of {})", line["attempt"], line["max_retries"]);
    if matches!(status, Some(401 | 403)) {
        AgentEvent::KeyRejected(trouble)
    } else {
        AgentEvent::Retry(trouble)
    }
}

fn usage(result: &Value) -> Usage {
    let counts = ["input_tokens", "output_tokens"]
        .iter()
        .filter_map(|field| result["usage"][field].as_u64());
    Usage {
        dollars: result["total_cost_usd"]
            .as_f64()
            .filter(|&dollars| dollars > 0.0),
        tokens: counts
            .reduce(u64::saturating_add)
            .filter(|&tokens| tokens > 0),
        is_lower_bound: false,
    }
}

fn conclusion(result: &Value) -> AgentEvent {
    let failure = result["subtype"]
        .as_str()
        .filter(|&subtype| subtype != "success");
    let said = result["result"].as_str();
    if failure == Some("error_max_budget_usd") {
        AgentEvent::OutOfBudget
    } else if failure.is_some() || result["is_error"] == true {
        let errors = blocks(&result["errors"]).filter_map(Value::as_str);
        AgentEvent::Failed(
            failure
                .into_iter()
                .chain(errors)
                .chain(said)
                .collect::<Vec<_>>()
                .join(": "),
        )
    } else if result["structured_output"].is_object() {
        AgentEvent::Reply(result["structured_output"].to_string())
    } else {
        AgentEvent::Reply(said.unwrap_or_default().into())
    }
}
