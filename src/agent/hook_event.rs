//! What an agent gives its hooks. The agents change often, so every field is optional and unknown ones are ignored.

use std::path::PathBuf;

use serde::Deserialize;
use serde_json::{Map, Value};

use crate::text;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, Deserialize)]
pub enum HookPoint {
    SessionStart,
    SessionEnd,
    UserPromptSubmit,
    PreToolUse,
    PermissionRequest,
    Notification,
    Stop,
    PreCompact,
    #[default]
    #[serde(other)]
    Other,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum NotificationKind {
    PermissionPrompt,
    ElicitationDialog,
    AgentNeedsInput,
    IdlePrompt,
    #[default]
    #[serde(other)]
    Other,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct HookEvent {
    #[serde(rename = "hook_event_name")]
    pub point: HookPoint,
    pub session_id: String,
    pub turn_id: Option<Value>,
    pub cwd: Option<PathBuf>,
    pub transcript_path: Option<PathBuf>,
    /// Why the session has started.
    pub source: Value,
    pub prompt: String,
    pub notification_type: NotificationKind,
    pub message: Option<String>,
    pub tool_name: String,
    pub tool_input: Value,
    pub tool_use_id: Option<String>,
    /// A hook has already kept this turn from ending.
    pub stop_hook_active: bool,
}

impl HookEvent {
    pub fn parse(message: &[u8]) -> Option<Self> {
        let mut fields: Map<String, Value> =
            serde_json::from_str(&text::DisplayText::decode(message).to_string()).ok()?;
        fields.retain(|_, value| !value.is_null());
        serde_json::from_value(fields.into()).ok()
    }

    pub fn follows_compaction(&self) -> bool {
        self.point == HookPoint::SessionStart && self.source == "compact"
    }

    pub fn command(&self) -> Option<&str> {
        self.tool_input["command"].as_str()
    }

    /// What the agent waits for, on one line.
    pub fn detail(&self) -> String {
        let subject = ["command", "file_path", "url"]
            .iter()
            .find_map(|field| self.tool_input[field].as_str());
        let parts = [self.message.as_deref(), Some(&self.tool_name), subject];
        let parts: Vec<_> = parts
            .into_iter()
            .flatten()
            .filter(|part| !part.is_empty())
            .collect();
        text::one_line(&text::shorten(&parts.join(": "), 200))
    }
}
