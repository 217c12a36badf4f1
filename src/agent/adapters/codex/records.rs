//! What the records of Codex's rollout say of a session's progress.

use serde_json::Value;

use super::{ASK_TOOL, Codex};
use crate::agent::host::Host;
use crate::agent::live::{SessionEvent, Task, ToolCall};
use crate::text::pattern;

pub(super) fn events(record: &Value) -> Vec<SessionEvent> {
    let payload = &record["payload"];
    if let Some(turn) = Codex.turn(record) {
        if turn.role == "user" {
            return vec![SessionEvent::Prompted(turn.text)];
        }
        let asked = questions(&payload["item"]).map(SessionEvent::Asked);
        let said = (!turn.text.trim().is_empty()).then_some(SessionEvent::Said(turn.text));
        return said.into_iter().chain(asked).collect();
    }
    match payload["type"].as_str().unwrap_or_default() {
        "task_started" => vec![SessionEvent::TurnStarted],
        "task_complete" => vec![SessionEvent::TurnEnded],
        "turn_aborted" => vec![SessionEvent::Interrupted],
        "token_count" => {
            let total = payload["info"]["total_token_usage"]["total_tokens"].as_u64();
            Vec::from_iter(total.map(SessionEvent::TokensSoFar))
        }
        "function_call" | "custom_tool_call" => of_call(payload),
        "function_call_output" | "custom_tool_call_output" => vec![SessionEvent::Returned {
            call: call_id(payload),
            has_failed: false,
        }],
        "item_completed" => of_item(&payload["item"]),
        _ if record["type"] == "compacted" => vec![SessionEvent::Compacted],
        _ => Vec::new(),
    }
}

fn call_id(payload: &Value) -> String {
    payload["call_id"].as_str().unwrap_or_default().into()
}

fn questions(asking: &Value) -> Option<String> {
    let asked = asking["questions"].as_array()?.iter();
    let texts: Vec<_> = asked
        .filter_map(|question| question["question"].as_str().or(question["title"].as_str()))
        .collect();
    (!texts.is_empty()).then(|| texts.join(" "))
}

fn of_call(payload: &Value) -> Vec<SessionEvent> {
    let tool = payload["name"].as_str().unwrap_or("a tool");
    let arguments = payload["arguments"].as_str().unwrap_or_default();
    let arguments: Value = serde_json::from_str(arguments).unwrap_or_default();
    let script = payload["input"].as_str().unwrap_or_default();
    let command = arguments["cmd"].as_str().or_else(|| command_in(script));
    let mut words = match command {
        Some(command) => command.lines().next().unwrap_or_default().into(),
        None => questions(&arguments).unwrap_or_else(|| tool.into()),
    };
    // Nothing is written when the permission is asked for, or when it is given.
    if arguments["sandbox_permissions"] == "require_escalated" {
        words += " (may need your permission)";
    }
    let mut events = vec![SessionEvent::Called(ToolCall {
        id: call_id(payload),
        words,
        edits: None,
        is_question: tool == ASK_TOOL,
    })];
    match tool {
        "update_plan" => events.push(SessionEvent::Planned(Task::read_all(
            &arguments["plan"],
            "step",
        ))),
        "spawn_agent" => events.push(SessionEvent::Delegated),
        _ => {}
    }
    events
}

/// The default model calls its tools from a script, such as `text(await tools.exec_command({cmd:'ls'}))`.
fn command_in(script: &str) -> Option<&str> {
    if !script.contains("cmd") {
        return None;
    }
    let quoted = pattern!(r#"cmd"?\s*:\s*(?:"((?:[^"\\]|\\.)*)"|'((?:[^'\\]|\\.)*)'|`([^`]*)`)"#);
    let found = quoted.captures(script)?;
    Some(found.iter().skip(1).flatten().next()?.as_str())
}

fn of_item(item: &Value) -> Vec<SessionEvent> {
    match (item["type"].as_str(), item["exit_code"].as_i64()) {
        (Some("FileChange"), _) if item["status"] == "completed" => {
            let changes = item["changes"].as_object().into_iter().flatten();
            changes
                .map(|(path, _)| SessionEvent::Edited(path.into()))
                .collect()
        }
        (Some("CommandExecution"), Some(code)) if code != 0 => {
            vec![SessionEvent::Trouble(format!("failed: exit code {code}"))]
        }
        _ => Vec::new(),
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use serde_json::json;

    use super::*;
    use crate::agent::live::{Progress, SessionState};

    fn after(payloads: &[Value]) -> Progress {
        let mut progress = Progress::default();
        for payload in payloads {
            for event in events(&json!({"type": "event_msg", "payload": payload})) {
                progress.take(event, None);
            }
        }
        progress
    }

    fn call(tool: &str, arguments: Value) -> Value {
        json!({"type": "function_call", "name": tool, "call_id": tool, "arguments": arguments.to_string()})
    }

    fn item(item: Value) -> Value {
        json!({"type": "item_completed", "item": item})
    }

    #[test]
    fn a_turn_is_followed_from_start_to_end() {
        let change = |path: &str, status| {
            item(json!({"type": "FileChange", "changes": {path: {}}, "status": status}))
        };
        let mut payloads = vec![
            json!({"type": "task_started"}),
            call(
                "update_plan",
                json!({"plan": [{"step": "Fix", "status": "in_progress"}]}),
            ),
            json!({"type": "function_call_output", "call_id": "update_plan"}),
            change("/shop/a.rs", "completed"),
            change("/shop/b.rs", "declined"),
            json!({"type": "token_count", "info": {"total_token_usage": {"total_tokens": 330}}}),
            json!({"type": "token_count", "info": null}),
            call("exec_command", json!({"cmd": "cargo test"})),
        ];
        let busy = after(&payloads);
        assert_eq!(
            (busy.state(), busy.activity()),
            (SessionState::Busy, Some("cargo test"))
        );
        assert_eq!(busy.edited, [Path::new("/shop/a.rs")]);
        assert_eq!(busy.tasks[0].text, "Fix");
        assert_eq!(busy.usage().to_string(), "330 tokens");

        payloads.push(item(
            json!({"type": "AgentMessage", "content": [{"text": "Done."}]}),
        ));
        payloads.push(json!({"type": "task_complete"}));
        let idle = after(&payloads);
        assert_eq!(
            (idle.state(), idle.activity()),
            (SessionState::Idle, Some("Done."))
        );
    }

    #[test]
    fn a_question_waits_until_it_is_answered() {
        let asks = call(ASK_TOOL, json!({"questions": [{"question": "Which?"}]}));
        let answered = json!({"type": "function_call_output", "call_id": ASK_TOOL});
        assert_eq!(
            after(std::slice::from_ref(&asks)).state(),
            SessionState::Asks
        );
        assert_eq!(after(&[asks, answered]).state(), SessionState::Busy);

        let aside =
            item(json!({"type": "AgentMessage", "content": [], "questions": [{"title": "Red?"}]}));
        let mut payloads = vec![aside, json!({"type": "task_complete"})];
        assert_eq!(after(&payloads).pending(), Some("Red?"));
        payloads.push(item(
            json!({"type": "UserMessage", "content": [{"text": "Yes"}]}),
        ));
        assert_eq!(after(&payloads).state(), SessionState::Busy);
    }

    #[test]
    fn a_command_is_found_in_a_script() {
        let script = "text(await tools.exec_command({cmd:'ls -l'}))";
        let called = json!({"type": "custom_tool_call", "name": "exec", "input": script});
        assert_eq!(after(&[called]).activity(), Some("ls -l"));
    }
}
