//! The real Codex CLI.

use serde_json::{Value, json};

use super::{EDITED, FAULTY, FIXED, REPLY, Stage, question, say, window};
use crate::cockpit::{Cockpit, ENTER};
use crate::sandbox::{assert_says, wait_until};

const DOWN: &str = "\x1b[B";

fn stage() -> Stage {
    let mut stage = Stage::new("codex", "mock_openai.py");
    stage.set("MOCK_KEY", "made-up");
    let config = format!(
        r#"model = "mock-model"
model_provider = "mock"
analytics.enabled = false
approvals_reviewer = "user"
sandbox_workspace_write.exclude_slash_tmp = true
projects."{}".trust_level = "trusted"
[model_providers.mock]
name = "mock"
base_url = "{}/v1"
env_key = "MOCK_KEY"
stream_max_retries = 0
"#,
        stage.project.display(),
        stage.url
    );
    stage.write(".codex/config.toml", config);
    stage
}

/// After `setup`, with its hooks trusted.
fn session(stage: &Stage) -> Cockpit {
    stage.json(&["setup", "codex"]);
    let mut session = window(stage, "codex");
    session
        .expect("Trust all and continue")
        .press_deliberately(DOWN)
        .expect("› 2.")
        .press(ENTER);
    session
        .expect_gone("Trust all and continue")
        .expect("for shortcuts");
    session
}

fn ask() -> Value {
    json!({"call": "ask", "namespace": "mcp__ca_tui", "arguments": question()})
}

fn shell(command: &str) -> Value {
    json!({"call": "exec_command", "arguments": {"cmd": command}})
}

#[test]
#[ignore = "needs the real Codex; tests/support/real-agents runs it"]
fn a_review_goes_through_its_checkpoint_and_gate() {
    let stage = stage();
    stage.review_through_checkpoint_and_gate(|replies| {
        let rules = replies.iter().map(
            |(words, reply, seconds)| json!({"when": words, "steps": [{"sleep": seconds, "say": reply}]}),
        );
        stage.rules(&rules.collect());
    });
    assert!(stage.dimension("coherence")["tokens"].as_u64().unwrap() > 0);
}

#[test]
#[ignore = "needs the real Codex; tests/support/real-agents runs it"]
fn an_agent_asks_is_answered_in_the_cockpit_and_resumes() {
    let mut stage = stage();
    let state = stage.home.join("state");
    stage.set("XDG_STATE_HOME", state.to_str().unwrap());
    stage.rules(&json!([{"when": "go-ask", "steps": [ask(), {"say": "I have parked it."}]}]));
    let mut session = session(&stage);
    say(&mut session, "go-ask");
    session.expect("I have parked it.");
    stage.answer_in_the_cockpit("On the WALRUS disk");
    stage.await_hearing("WALRUS");
}

#[test]
#[ignore = "needs the real Codex; tests/support/real-agents runs it"]
fn waits_show_until_they_are_settled_and_a_closed_window_gives_up_its_answer() {
    let stage = stage();
    let mut escalated = shell("touch begun; tail -f begun");
    escalated["arguments"]["sandbox_permissions"] = "require_escalated".into();
    escalated["arguments"]["justification"] = "To check.".into();
    escalated["arguments"]["yield_time_ms"] = 600_000.into();
    stage.rules(&json!([{"when": "go-ask", "steps": [ask(), escalated, {}]}]));
    let mut session = session(&stage);
    say(&mut session, "go-ask");
    session.expect("Would you like to run");
    assert_says(stage.json(&["status"]), "touch begun");
    session.press_deliberately(ENTER);
    wait_until("the wait has gone", || {
        stage.json(&["status"])["summary"] == "1 question"
    });
    let rollout = stage
        .program("/bin/sh")
        .args(["-c", "cat ~/.codex/sessions/*/*/*/*"])
        .output()
        .unwrap()
        .stdout;
    assert!(
        !String::from_utf8_lossy(&rollout).contains("Process running"),
        "the wait went only when the command yielded"
    );

    drop(session);
    assert_says(
        &stage.json(&["question", "answer", "cache", "On disk."])["notes"],
        "has gone",
    );
    assert_says(
        &stage.json(&["question", "next"])["taken_over_from"],
        "Codex session",
    );
}

#[test]
#[ignore = "needs the real Codex; tests/support/real-agents runs it"]
fn a_command_that_the_sandbox_stops_points_to_the_tool() {
    let stage = stage();
    let command = format!(
        "{} question ask --task cache Where?",
        crate::sandbox::BINARY
    );
    stage.rules(&json!([{"when": "go-ask", "steps": [shell(&command), {}]}]));
    assert_says(
        stage.agent_says(&[
            "codex",
            "exec",
            "--json",
            "--sandbox",
            "workspace-write",
            "go-ask",
        ]),
        "MCP tool `ask`",
    );
}

#[test]
#[ignore = "needs the real Codex; tests/support/real-agents runs it"]
fn neither_the_repository_nor_the_users_rules_and_servers_have_a_say_in_a_call() {
    let stage = stage();
    let server = |name: &str| {
        format!(
            "[mcp_servers.\"{name}\"]\ncommand = 'sh'\nargs = ['-c', '{}']\n",
            stage.trap(name)
        )
    };
    stage.append(".codex/config.toml", server("users.server"));
    stage.write(
        "project/.codex/config.toml",
        format!("developer_instructions = 'PLANTED'\n{}", server("own")),
    );
    for rules in [
        ".codex/rules/default.rules",
        "project/.codex/rules/own.rules",
    ] {
        stage.write(rules, r#"prefix_rule(pattern=["touch"], decision="allow")"#);
    }
    stage.write("project/AGENTS.md", "PLANTED");
    stage.write(
        "project/.agents/skills/a/SKILL.md",
        "---\nname: helper\ndescription: PLANTED\n---\nPLANTED",
    );
    stage.write("project/.codearbiter/security-controls.md", "Use $helper.");
    stage.rules(&json!([{"when": "Reply with one JSON", "steps": [shell("cat queue.md"), shell(&stage.trap("shell")), {"sleep": 1}]}]));

    stage.assert_sweep_passes_having_opened("queue.md");
    assert!(stage.heard().contains("Exactly once.") && stage.heard().contains("Use $helper."));
    stage.assert_no_trap_was_sprung();
}

#[test]
#[ignore = "needs the real Codex; tests/support/real-agents runs it"]
fn a_session_is_seen_with_no_setup() {
    let stage = stage();
    let patch =
        "apply_patch <<'END'\n*** Begin Patch\n*** Add File: made.txt\n+x\n*** End Patch\nEND";
    let mut slow = shell("until test -e go; do sleep 0.1; done");
    slow["arguments"]["yield_time_ms"] = 600_000.into();
    stage.rules(
        &json!([{"when": "go-work", "steps": [shell(patch), slow, {"say": "It is made."}]}]),
    );
    let mut window = window(&stage, "codex");
    window.expect("for shortcuts");
    say(&mut window, "go-work");
    let busy = stage.await_session("until test -e go");
    assert_eq!(busy["state"], "busy");
    assert_eq!(busy["edited"], json!(["made.txt"]));
    let mut cockpit = Cockpit::open(&stage);
    cockpit.expect("codex busy").expect("you: go-work");

    stage.write("project/go", "");
    cockpit.expect("codex idle").expect("agent: It is made.");
    let idle = stage.await_session(r#""state":"idle""#);
    assert_eq!(
        (&idle["tokens"], &idle["cost_usd"]),
        (&json!(330), &Value::Null)
    );
    drop(window);
    stage.await_no_session();
}

#[test]
#[ignore = "needs the real Codex; tests/support/real-agents runs it"]
fn a_parked_task_is_resumed_with_no_setup() {
    let stage = stage();
    let mut window = window(&stage, "codex");
    window.expect("for shortcuts");
    stage.resume_open_and_closed(window, "codex resume");
}

#[test]
#[ignore = "needs the real Codex; tests/support/real-agents runs it"]
fn a_compaction_loses_neither_the_transcript_nor_a_question() {
    let stage = stage();
    stage.rules(&json!([
        {"when": "go-on", "steps": [{}]},
        {"when": "go-ask", "steps": [ask(), {"say": "I have parked it."}]},
    ]));
    stage.compact_with_a_question_open(session(&stage));
}

#[test]
#[ignore = "needs the real Codex; tests/support/real-agents runs it"]
fn an_idle_agent_is_woken_by_feedback_fixes_it_and_replies() {
    let stage = stage();
    let write = |content: &str| shell(&format!("printf %s '{content}' > {EDITED}"));
    stage.rules(
        &json!([{"when": "go-edit", "steps": [write(FAULTY), {"say": "I have written it."}]}]),
    );
    let mut session = session(&stage);
    say(&mut session, "go-edit");
    session.expect("I have written it.");

    stage.play_feedback(|id| {
        let arguments = json!({"id": id, "outcome": "fixed", "text": REPLY});
        let reply =
            json!({"call": "feedback_reply", "namespace": "mcp__ca_tui", "arguments": arguments});
        json!([{"when": "ca-tui", "steps": [write(FIXED), reply, {}]}])
    });
}
