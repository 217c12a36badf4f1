//! `codex exec`.

use std::path::Path;

use serde_json::Value;

use super::{Reading, Usage};

pub fn arguments(schema: &Path, model: Option<&str>) -> Vec<String> {
    let fixed = [
        &["exec", "--json", "--sandbox", "read-only", "--ephemeral", "--skip-git-repo-check"][..],
        // Hooks have gone by both names. A repository's own config is read only if the user has trusted it.
        &["-c", "features.hooks=false", "-c", "features.codex_hooks=false", "-c", "mcp_servers={}"],
    ];
    let mut arguments: Vec<String> = fixed.concat().into_iter().map(String::from).collect();
    arguments.extend(model.into_iter().flat_map(|model| ["--model".into(), model.into()]));
    arguments.extend(["--output-schema".into(), schema.display().to_string(), "-".into()]);
    arguments
}

pub fn activity(event: &Value) -> Option<String> {
    let item = &event["item"];
    match (event["type"].as_str()?, item["type"].as_str()?) {
        ("item.started", "command_execution") => item["command"].as_str().map(String::from),
        ("item.completed", "reasoning") => item["text"].as_str().map(String::from),
        _ => None,
    }
}

pub fn read(events: &[Value]) -> Reading {
    let mut reading = Reading { usage: Usage::default(), reply: Ok(String::new()) };
    for event in events {
        let words = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        match event["type"].as_str() {
            Some("item.completed") if event["item"]["type"] == "agent_message" => {
                reading.reply = Ok(words(&event["item"]["text"]));
            }
            Some("turn.failed") => reading.reply = Err(words(&event["error"]["message"])),
            // It also reports errors that it then recovers from; a later message overrules those.
            Some("error") => reading.reply = Err(words(&event["message"])),
            Some("turn.completed") => {
                for field in ["input_tokens", "output_tokens"] {
                    reading.usage.add(Usage { dollars: None, tokens: event["usage"][field].as_u64() });
                }
            }
            _ => {}
        }
    }
    reading
}
