//! `ca-tui hook`, given the payloads that Claude Code documents.

use serde_json::{Value, json};

use crate::cockpit::{CTRL_S, Cockpit, ENTER};
use crate::sandbox::{Running, Sandbox, assert_says, column, wait_until};
use crate::supervised::{TASKS, ask, listed, with_tasks};

fn start(sandbox: &Sandbox, flags: &[&str], event: &str, mut payload: Value) -> Running {
    payload["hook_event_name"] = event.into();
    payload["session_id"] = "abc123".into();
    payload["permission_mode"] = "default".into();
    payload["cwd"] = json!(sandbox.project);
    payload["transcript_path"] = json!(sandbox.home.join("session.jsonl"));
    sandbox.start(&[&["hook"], flags].concat(), &payload.to_string())
}

/// Its reply, or null if it printed nothing.
fn reply(hook: Running) -> Value {
    let output = hook.finish();
    assert!(
        output.status.success() && output.stderr.is_empty(),
        "{output:?}"
    );
    if output.stdout.is_empty() {
        Value::Null
    } else {
        serde_json::from_slice(&output.stdout).unwrap()
    }
}

fn hook(sandbox: &Sandbox, event: &str, payload: Value) -> Value {
    reply(start(sandbox, &[], event, payload))
}

fn answered() -> Sandbox {
    let sandbox = with_tasks();
    sandbox.json(&[
        "question",
        "answer",
        &ask(&sandbox, "Where?", &["--park"]),
        "On disk.",
    ]);
    sandbox
}

fn own_questions() -> Value {
    let options = |labels: [&str; 2]| {
        labels.map(|label| json!({"label": label, "description": "As it says"}))
    };
    json!({"tool_name": "AskUserQuestion", "tool_use_id": "toolu_01", "tool_input": {"questions": [
        {"question": "Keep the cache?", "header": "Cache", "multiSelect": false,
         "options": options(["Keep", "Drop"])},
        {"question": "Which systems?", "header": "Systems", "multiSelect": true,
         "options": options(["Linux", "macOS"])},
    ]}})
}

/// A cockpit that has just been used.
fn attended(sandbox: &Sandbox) -> Cockpit {
    let mut cockpit = Cockpit::open(sandbox);
    cockpit.expect("Inbox").press("1");
    let announced = || {
        std::fs::read_dir(sandbox.home.join(".local/state/ca-tui/cockpits"))
            .into_iter()
            .flatten()
    };
    wait_until("the cockpit is known", || {
        announced().flatten().any(|entry| {
            entry
                .path()
                .extension()
                .is_some_and(|ending| ending == "json")
        })
    });
    cockpit
}

fn held(sandbox: &Sandbox) -> Running {
    let hook = start(sandbox, &[], "PreToolUse", own_questions());
    wait_until("both questions are held", || {
        listed(sandbox, "state") == json!(["waiting", "waiting"])
    });
    hook
}

#[test]
fn no_bad_input_flag_or_state_blocks_the_agent() {
    let sandbox = answered();
    let inputs = [
        "",
        "{",
        "[]",
        "null",
        r#"{"hook_event_name": 7}"#,
        r#"{"hook_event_name": "Novel"}"#,
    ];
    for input in inputs {
        assert_eq!(
            reply(sandbox.start(&["hook"], input)),
            Value::Null,
            "{input}"
        );
    }
    assert_eq!(
        sandbox.run(&["hook", "--no-such-flag"]).status.code(),
        Some(0)
    );
    assert_eq!(
        reply(start(
            &sandbox,
            &["--rewake"],
            "UserPromptSubmit",
            json!({})
        )),
        Value::Null
    );
    sandbox.configure("not toml");
    assert_eq!(
        hook(&sandbox, "UserPromptSubmit", json!({"prompt": "Go on."})),
        Value::Null
    );
}

#[test]
fn an_answer_is_handed_over_once_at_the_next_start_or_prompt() {
    let events = [
        ("SessionStart", json!({"source": "resume"})),
        ("UserPromptSubmit", json!({"prompt": "Go on."})),
    ];
    for (event, payload) in events {
        let sandbox = answered();
        let output = &hook(&sandbox, event, payload.clone())["hookSpecificOutput"];
        assert_eq!(output["hookEventName"], event);
        assert_says(&output["additionalContext"], "The user answered: On disk.");
        assert_eq!(hook(&sandbox, event, payload), Value::Null);
        assert_eq!(
            (listed(&sandbox, "state"), sandbox.read("project/active.md")),
            (json!(["resumed"]), TASKS.into())
        );
    }
}

#[test]
fn a_null_field_is_taken_as_an_absent_one() {
    let output = hook(
        &answered(),
        "Stop",
        json!({"stop_hook_active": null, "last_assistant_message": null}),
    );
    assert_says(&output["reason"], "is ready");
}

#[test]
fn an_answer_keeps_a_stopping_agent_at_work_but_never_in_a_loop() {
    let sandbox = answered();
    assert_eq!(
        hook(&sandbox, "Stop", json!({"stop_hook_active": true})),
        Value::Null
    );
    assert_eq!(
        hook(&sandbox, "Stop", json!({"stop_hook_active": false}))["decision"],
        "block"
    );
}

#[test]
fn a_permission_is_shown_never_granted_and_clears_by_itself() {
    let sandbox = with_tasks();
    sandbox.write("session.jsonl", "{}\n");
    let request = json!({"tool_name": "Bash", "tool_input": {"command": "cargo publish"}});
    assert_eq!(hook(&sandbox, "PermissionRequest", request), Value::Null);
    hook(
        &sandbox,
        "Notification",
        json!({"notification_type": "permission_prompt", "message": "Claude needs your permission"}),
    );
    let status = sandbox.json(&["status"]);
    assert_eq!(status["waiting"], 1);
    sandbox.append("session.jsonl", "{\"type\": \"assistant\"}\n");
    assert_says(&sandbox.json(&["status"])["items"], "cargo publish");
    sandbox.append("session.jsonl", "{\"type\": \"user\"}\n");
    assert_eq!(sandbox.json(&["status"])["items"], json!([]));
}

#[test]
fn an_idle_agent_is_shown_but_not_counted() {
    let sandbox = with_tasks();
    hook(
        &sandbox,
        "Notification",
        json!({"notification_type": "idle_prompt", "message": "Waiting for input"}),
    );
    let status = sandbox.json(&["status"]);
    assert_eq!(
        (&status["waiting"], column(&status["items"], "urgency")),
        (&json!(0), json!(["idle"]))
    );
    hook(&sandbox, "UserPromptSubmit", json!({"prompt": "Go on."}));
    assert_eq!(sandbox.json(&["status"])["items"], json!([]));
}

#[test]
fn an_agents_own_questions_are_not_held_without_a_cockpit() {
    let sandbox = with_tasks();
    assert_eq!(hook(&sandbox, "PreToolUse", own_questions()), Value::Null);
    assert_eq!(listed(&sandbox, "id"), json!([]));
}

#[test]
fn held_questions_go_back_to_the_agent_with_their_answers() {
    let sandbox = with_tasks();
    let (mut cockpit, hook) = (attended(&sandbox), held(&sandbox));
    cockpit
        .expect("Which systems?")
        .press("4")
        .expect("an answer goes to")
        .press(ENTER)
        .expect("1 [ ] Keep");
    cockpit
        .press("\tOnly on Sundays.")
        .press(CTRL_S)
        .confirm("Answer Cache?")
        .expect("Systems · question");
    cockpit.until("the next answer", ENTER, |screen| {
        screen.contains("1 [ ] Linux")
    });
    cockpit.press("12").press(ENTER).confirm("Answer Systems?");
    let mut input = own_questions()["tool_input"].clone();
    input["answers"] =
        json!({"Keep the cache?": "Only on Sundays.", "Which systems?": "Linux, macOS"});
    let allowed = json!({"hookEventName": "PreToolUse", "permissionDecision": "allow", "updatedInput": input});
    assert_eq!(reply(hook), json!({"hookSpecificOutput": allowed}));
    assert_eq!(listed(&sandbox, "state"), json!(["resumed", "resumed"]));
}

#[test]
fn handing_one_question_back_hands_back_all() {
    let sandbox = with_tasks();
    let (_cockpit, hook) = (attended(&sandbox), held(&sandbox));
    sandbox.json(&["question", "drop", "Cache"]);
    assert_eq!(
        (reply(hook), listed(&sandbox, "id")),
        (Value::Null, json!([]))
    );
}

#[test]
fn a_cockpit_that_dies_holds_nothing() {
    let sandbox = with_tasks();
    let (cockpit, hook) = (attended(&sandbox), held(&sandbox));
    drop(cockpit);
    assert_eq!(
        (reply(hook), listed(&sandbox, "id")),
        (Value::Null, json!([]))
    );
}

#[test]
fn a_cockpit_left_untouched_holds_nothing() {
    let sandbox = with_tasks();
    sandbox.configure("[hook]\nhold_seconds = 1");
    let _cockpit = attended(&sandbox);
    assert_eq!(hook(&sandbox, "PreToolUse", own_questions()), Value::Null);
    assert_says(sandbox.json(&["journal"]), "Keep the cache?");
    assert_eq!(listed(&sandbox, "id"), json!([]));
}

#[test]
fn codexs_own_question_is_shown_to_be_answered_in_its_window_until_the_next_prompt() {
    let sandbox = with_tasks();
    let asked = json!({"tool_name": "request_user_input_async", "tool_input": {"questions": [{"title": "Which store?"}]}});
    assert_eq!(hook(&sandbox, "PreToolUse", asked), Value::Null);
    hook(&sandbox, "Stop", json!({}));
    let item = &sandbox.json(&["status"])["items"][0];
    assert_eq!(
        (&item["title"], &item["detail"]),
        (
            &json!("answer in the agent's window"),
            &json!("Which store?")
        )
    );
    assert_eq!(listed(&sandbox, "id"), json!([]));
    sandbox.append(
        "session.jsonl",
        format!(
            "{}\n",
            json!({"payload": {"item": {"type": "UserMessage"}}})
        ),
    );
    assert_eq!(sandbox.json(&["status"])["waiting"], 0);
}
