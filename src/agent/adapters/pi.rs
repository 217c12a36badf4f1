//! The Pi coding agent.

use std::process::Command;

use serde_json::Value;

use crate::agent::adapter::{Adapter, AgentEvent, CallSettings};
use crate::run::Usage;

pub struct Pi;

impl Adapter for Pi {
    fn name(&self) -> &'static str {
        "pi"
    }

    fn reports_dollars(&self) -> bool {
        true
    }

    fn prepare(&self, command: &mut Command, call: &CallSettings<'_>) -> Result<(), String> {
        command.args([
            "-p",
            "--mode",
            "json",
            "--no-session",
            "--offline",
            "--tools",
            "read,grep,find,ls",
        ]);
        command.args([
            "--no-extensions",
            "--no-skills",
            "--no-prompt-templates",
            "--no-themes",
            "--no-context-files",
        ]);
        // No flag keeps out the `.pi` folder of the working directory, which can replace the system prompt, choose
        // the provider and install packages. So Pi starts elsewhere, and is told where to read.
        command.current_dir(call.neutral_dir);
        let place = format!(
            "The repository is {}, which is not your working directory. Give your tools absolute paths in it, \
             and report paths relative to it.",
            call.cwd.display()
        );
        command.arg("--append-system-prompt").arg(place);
        if let Some(model) = call.model {
            command.args(["--model", model]);
        }
        Ok(())
    }

    fn read(&self, line: &Value) -> Vec<AgentEvent> {
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        match line["type"].as_str() {
            Some("tool_execution_start") => {
                let subject = line["args"]["pattern"]
                    .as_str()
                    .or(line["args"]["path"].as_str());
                let tool = text(&line["toolName"]);
                let mut events = vec![AgentEvent::Activity(format!(
                    "{tool} {}",
                    subject.unwrap_or_default()
                ))];
                if tool == "read" {
                    events.push(AgentEvent::Reading {
                        call: text(&line["toolCallId"]),
                        paths: vec![text(&line["args"]["path"]).into()],
                    });
                }
                events
            }
            Some("tool_execution_end") if line["isError"] == true => vec![AgentEvent::ToolFailed {
                call: text(&line["toolCallId"]),
            }],
            Some("auto_retry_start") => {
                let trouble = format!(
                    "{} ({} of {})",
                    text(&line["errorMessage"]),
                    line["attempt"],
                    line["maxAttempts"]
                );
                vec![AgentEvent::Retry(trouble)]
            }
            Some("message_end") if line["message"]["role"] == "assistant" => {
                turn_end(&line["message"])
            }
            _ => Vec::new(),
        }
    }
}

fn turn_end(message: &Value) -> Vec<AgentEvent> {
    let usage = Usage {
        dollars: message["usage"]["cost"]["total"]
            .as_f64()
            .filter(|&dollars| dollars > 0.0),
        tokens: message["usage"]["totalTokens"]
            .as_u64()
            .filter(|&tokens| tokens > 0),
        is_lower_bound: false,
    };
    let mut events = vec![AgentEvent::TurnUsed(usage)];
    match message["stopReason"].as_str() {
        Some("toolUse") => {}
        // In JSON mode Pi exits 0 even so.
        Some(reason @ ("error" | "aborted")) => {
            events.push(AgentEvent::Failed(
                message["errorMessage"].as_str().unwrap_or(reason).into(),
            ));
        }
        _ => {
            let blocks = message["content"].as_array().into_iter().flatten();
            events.push(AgentEvent::Reply(
                blocks.filter_map(|block| block["text"].as_str()).collect(),
            ));
        }
    }
    events
}
