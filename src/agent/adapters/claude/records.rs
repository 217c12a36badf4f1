//! What the records of Claude Code's transcript say of a session's progress.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::{ASK_TOOL, blocks, without_injected_text};
use crate::agent::live::{SessionEvent, Task, ToolCall};

const EDITING_TOOLS: [&str; 4] = ["Edit", "MultiEdit", "Write", "NotebookEdit"];
/// The first of these in a tool's input is what it is used on.
const SUBJECTS: [&str; 8] = [
    "command",
    "pattern",
    "url",
    "query",
    "subject",
    "description",
    "skill",
    "status",
];
const TOKEN_COUNTS: [&str; 4] = [
    "input_tokens",
    "cache_creation_input_tokens",
    "cache_read_input_tokens",
    "output_tokens",
];

/// Copies of prompts and tool definitions, which are most of a transcript's bytes, say what they are early on.
pub(super) fn is_bulk(record: &[u8]) -> bool {
    let start = &record[..record.len().min(128)];
    start.starts_with(br#"{"type":"api-request"#)
        || memchr::memmem::find(start, br#","attachment":{"#).is_some()
}

pub(super) fn events(record: &Value) -> Vec<SessionEvent> {
    let is_aside = ["isMeta", "isCompactSummary", "isSidechain"]
        .iter()
        .any(|mark| record[mark] == true);
    if is_aside {
        return Vec::new();
    }
    // A reply's type comes after its message, so one that was cut for its length has only a role.
    let kind = record["type"]
        .as_str()
        .or(record["message"]["role"].as_str());
    match (kind, record["subtype"].as_str()) {
        (Some("assistant"), _) => of_reply(record),
        (Some("user"), _) => of_user(&record["message"]["content"]),
        (Some("system"), Some("turn_duration")) => vec![SessionEvent::TurnEnded],
        (Some("system"), Some("compact_boundary")) => vec![SessionEvent::Compacted],
        (Some("cost-state"), _) if record["hasUnknownModelCost"] != true => {
            let dollars = record["totalCostUSD"].as_f64();
            Vec::from_iter(
                dollars
                    .filter(|&dollars| dollars > 0.0)
                    .map(SessionEvent::DollarsSoFar),
            )
        }
        _ => Vec::new(),
    }
}

fn of_reply(record: &Value) -> Vec<SessionEvent> {
    let message = &record["message"];
    let mut events = Vec::new();
    for block in blocks(&message["content"]) {
        if let Some(words) = block["text"]
            .as_str()
            .filter(|text| !text.trim().is_empty())
        {
            events.push(if record["isApiErrorMessage"] == true {
                SessionEvent::Trouble(words.into())
            } else {
                SessionEvent::Said(words.into())
            });
        } else if block["type"] == "tool_use" {
            events.push(SessionEvent::Called(call(block, record["cwd"].as_str())));
            match block["name"].as_str() {
                Some("TodoWrite") => events.push(SessionEvent::Planned(Task::read_all(
                    &block["input"]["todos"],
                    "content",
                ))),
                Some("Agent" | "Task") => events.push(SessionEvent::Delegated),
                _ => {}
            }
        }
    }
    let counts = TOKEN_COUNTS
        .iter()
        .filter_map(|field| message["usage"][field].as_u64());
    if let Some(tokens) = counts.reduce(u64::saturating_add) {
        let reply = message["id"].as_str().or(record["uuid"].as_str());
        events.push(SessionEvent::ReplyUsed {
            reply: reply.unwrap_or_default().into(),
            tokens,
        });
    }
    events
}

fn call(block: &Value, cwd: Option<&str>) -> ToolCall {
    let (tool, input) = (block["name"].as_str().unwrap_or("a tool"), &block["input"]);
    let file = input["file_path"]
        .as_str()
        .or(input["notebook_path"].as_str());
    let file = file.map(Path::new);
    let words = if tool == ASK_TOOL {
        let questions = blocks(&input["questions"]).filter_map(|asked| asked["question"].as_str());
        questions.collect::<Vec<_>>().join(" ")
    } else if tool == "ExitPlanMode" {
        "its plan is ready".into()
    } else if let Some(file) = file {
        let inside = cwd.and_then(|cwd| file.strip_prefix(cwd).ok());
        format!("{tool} {}", inside.unwrap_or(file).display())
    } else {
        let subject = SUBJECTS.iter().find_map(|field| input[field].as_str());
        format!("{tool} {}", subject.unwrap_or_default())
    };
    ToolCall {
        id: block["id"].as_str().unwrap_or_default().into(),
        words,
        edits: file
            .filter(|_| EDITING_TOOLS.contains(&tool))
            .map(PathBuf::from),
        is_question: tool == ASK_TOOL,
    }
}

fn of_user(content: &Value) -> Vec<SessionEvent> {
    let mut events = Vec::from_iter(content.as_str().and_then(prompt));
    for block in blocks(content) {
        events.extend(block["text"].as_str().and_then(prompt));
        let Some(call) = block["tool_use_id"].as_str() else {
            continue;
        };
        let has_failed = block["is_error"] == true;
        events.push(SessionEvent::Returned {
            call: call.into(),
            has_failed,
        });
        if has_failed {
            let why = block["content"].as_str().and_then(|why| why.lines().next());
            let why = why.unwrap_or("no reason given");
            let why = why.trim_start_matches("<tool_use_error>");
            let why = why.trim_end_matches("</tool_use_error>");
            events.push(SessionEvent::Trouble(format!("failed: {why}")));
        }
    }
    events
}

fn prompt(text: &str) -> Option<SessionEvent> {
    if text.starts_with("[Request interrupted by user") {
        return Some(SessionEvent::Interrupted);
    }
    // Compiling the pattern would take longer than reading the rest of what the first screen shows.
    let typed = if text.contains('<') {
        without_injected_text(text)
    } else {
        text.into()
    };
    (!typed.trim().is_empty()).then_some(SessionEvent::Prompted(typed))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::agent::adapters::claude::Claude;
    use crate::agent::host::Host;
    use crate::agent::live::{Progress, SessionState, TaskState};
    use crate::file::pages::Line;

    fn after(records: &[Value]) -> Progress {
        let mut progress = Progress::default();
        for event in records.iter().flat_map(events) {
            progress.take(event, None);
        }
        progress
    }

    fn user(content: impl Into<Value>) -> Value {
        json!({"type": "user", "message": {"role": "user", "content": content.into()}})
    }

    fn reply(id: &str, block: Value) -> Value {
        let usage = json!({"input_tokens": 2, "cache_read_input_tokens": 90, "output_tokens": 8});
        let message = json!({"id": id, "role": "assistant", "content": [block], "usage": usage});
        json!({"message": message, "type": "assistant", "cwd": "/shop"})
    }

    fn using(id: &str, tool: &str, input: Value) -> Value {
        reply(
            "m",
            json!({"type": "tool_use", "id": id, "name": tool, "input": input}),
        )
    }

    fn result(id: &str, is_error: bool) -> Value {
        user(json!([{"type": "tool_result", "tool_use_id": id, "is_error": is_error}]))
    }

    #[test]
    fn a_file_counts_as_edited_only_once_the_edit_has_succeeded() {
        let edit = |id| using(id, "Edit", json!({"file_path": format!("/shop/{id}.rs")}));
        let progress = after(&[
            edit("made"),
            edit("refused"),
            edit("asked"),
            using("read", "Read", json!({"file_path": "/shop/read.rs"})),
            result("made", false),
            result("refused", true),
            result("read", false),
        ]);
        assert_eq!(progress.edited, [Path::new("/shop/made.rs")]);
        assert_eq!(progress.activity(), Some("Edit asked.rs"));
    }

    #[test]
    fn a_reply_in_parts_is_counted_once_and_dollars_only_while_they_hold() {
        let said = |id| reply(id, json!({"type": "text", "text": "Done."}));
        let cost = json!({"type": "cost-state", "totalCostUSD": 0.5});
        let mut records = vec![said("a"), said("a"), said("b")];
        assert_eq!(after(&records).usage().to_string(), "200 tokens");
        records.push(cost);
        assert_eq!(after(&records).usage().to_string(), "$0.50");
        records.extend([said("c"), using("t", "Agent", json!({}))]);
        assert_eq!(after(&records).usage().to_string(), "400+ tokens");
    }

    #[test]
    fn only_the_conversation_moves_a_session_on() {
        let blob = json!({"type": "api-request-blob", "message": {"role": "user", "content": "CLAUDE.md"}});
        let command = user("<command-name>/clear</command-name>");
        let ended = json!({"type": "system", "subtype": "turn_duration"});
        let state = |records: &[Value]| after(records).state();
        assert_eq!(state(&[user("Go.")]), SessionState::Busy);
        assert_eq!(
            state(&[user("Go."), ended, blob, command]),
            SessionState::Idle
        );
        let stopped = user("[Request interrupted by user]");
        assert_eq!(state(&[user("Go."), stopped]), SessionState::Idle);
        let asks = using(
            "q",
            ASK_TOOL,
            json!({"questions": [{"question": "Which?"}]}),
        );
        assert_eq!(after(&[asks]).pending(), Some("Which?"));
    }

    #[test]
    fn a_to_do_list_is_the_agents_own_word() {
        let todos = json!({"todos": [{"content": "Test\u{1b}[2J it", "status": "completed"}]});
        let tasks = after(&[using("t", "TodoWrite", todos)]).tasks;
        assert_eq!(
            (&*tasks[0].text, tasks[0].state),
            ("Test it", TaskState::SaysDone)
        );
    }

    #[test]
    fn a_record_too_long_to_show_whole_still_has_its_line() {
        let input = json!({"file_path": "big.rs", "content": "x".repeat(900)});
        let line = Line {
            start: 0,
            end: 0,
            text: using("w", "Write", input).to_string()[..500].into(),
            cut: true,
            unfinished: false,
        };
        let entry = Claude.log_format().read(&line).unwrap();
        assert_eq!(entry.event.describe(), "Write big.rs");
    }
}
