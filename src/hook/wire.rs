//! The hosts' own JSON. They change often, so every field is optional and unknown ones are ignored.

use std::path::PathBuf;

use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::system::text;

pub const ASK_TOOL: &str = "AskUserQuestion";

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Payload {
    pub hook_event_name: String,
    pub session_id: String,
    pub cwd: Option<PathBuf>,
    pub transcript_path: Option<PathBuf>,
    pub notification_type: Option<String>,
    pub message: Option<String>,
    pub tool_name: Option<String>,
    pub tool_input: Value,
    pub stop_hook_active: bool,
}

#[derive(Deserialize)]
pub struct AgentQuestion {
    pub question: String,
    pub header: Option<String>,
    #[serde(default, rename = "multiSelect")]
    pub is_multiple: bool,
    #[serde(default)]
    pub options: Vec<AgentOption>,
}

#[derive(Deserialize)]
pub struct AgentOption {
    pub label: String,
    pub description: Option<String>,
}

impl Payload {
    pub fn parse(message: &str) -> Option<Self> {
        let mut fields: Map<String, Value> = serde_json::from_str(message).ok()?;
        fields.retain(|_, value| !value.is_null());
        serde_json::from_value(fields.into()).ok()
    }

    pub fn questions(&self) -> Vec<AgentQuestion> {
        Vec::deserialize(&self.tool_input["questions"]).unwrap_or_default()
    }

    /// What the agent waits for.
    pub fn detail(&self) -> String {
        let subject =
            ["command", "file_path", "url"].iter().find_map(|field| self.tool_input[field].as_str());
        let words: Vec<_> =
            self.message.as_deref().into_iter().chain(self.tool_name.as_deref()).chain(subject).collect();
        text::one_line(&text::shorten(&words.join(": "), 200))
    }

    /// Allowing the question tool is how it is answered. No other tool is ever allowed from here.
    pub fn answered(&self, answers: Map<String, Value>) -> Value {
        let mut input = self.tool_input.clone();
        input["answers"] = answers.into();
        json!({
            "hookSpecificOutput": {"hookEventName": "PreToolUse", "permissionDecision": "allow", "updatedInput": input},
        })
    }
}

pub fn context(event: &str, news: &str) -> Value {
    json!({"hookSpecificOutput": {"hookEventName": event, "additionalContext": news}})
}

/// The one form of reply to Stop that both hosts act on.
pub fn carry_on(news: &str) -> Value {
    json!({"decision": "block", "reason": news})
}
