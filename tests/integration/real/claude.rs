//! The real Claude Code.

use serde_json::{Value, json};

use super::{COMMENT, EDITED, FAULTY, FIXED, REPLY, Stage, question, say, window};
use crate::cockpit::{CTRL_S, Cockpit, ENTER};
use crate::memory::{draft, propose};
use crate::plans::{self, PLAN};
use crate::sandbox::{Sandbox, assert_says, wait_until};
use crate::sessions::listed;

const KEY: &str = "sk-ant-made-up-key-for-the-mock-000000";

fn stage() -> Stage {
    let mut stage = Stage::new("claude", "mock_anthropic.py");
    let url = stage.url.clone();
    stage.set("ANTHROPIC_BASE_URL", &url);
    stage.set("ANTHROPIC_API_KEY", KEY);
    stage.set("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1");
    stage
}

fn connected() -> Stage {
    let stage = onboarded();
    stage.json(&["setup", "claude"]);
    stage
}

/// After the answers that a person gives to the opening dialogs.
fn onboarded() -> Stage {
    let stage = stage();
    let projects = json!({stage.project.to_str().unwrap(): {"hasTrustDialogAccepted": true}});
    let approved = [&KEY[KEY.len() - 20..]];
    let state = json!({"hasCompletedOnboarding": true, "customApiKeyResponses": {"approved": approved}, "projects": projects});
    stage.write(".claude.json", state.to_string());
    stage.write(
        ".claude/settings.json",
        json!({"enabledMcpjsonServers": ["ca-tui"]}).to_string(),
    );
    stage
}

fn session(stage: &Stage) -> Cockpit {
    let mut session = window(stage, "claude --permission-mode manual");
    session.expect("for shortcuts");
    session
}

fn on(words: &str, tool: &str, input: Value) -> Value {
    json!({"last": words, "offers": "Read", "calls": [{"name": tool, "input": input}]})
}

fn least_reply() -> Value {
    json!({"offers": "StructuredOutput", "calls": [{"name": "StructuredOutput"}]})
}

#[test]
#[ignore = "needs the real Claude Code; tests/support/real-agents runs it"]
fn a_review_goes_through_its_checkpoint_and_gate() {
    let stage = stage();
    stage.review_through_checkpoint_and_gate(|replies| {
        let rules = replies.iter().map(|(words, reply, seconds)| json!({"any": words, "delay": seconds, "calls": [{"name": "StructuredOutput", "input": reply}]}));
        stage.rules(&rules.collect());
    });
    assert!(stage.review()["cost_usd"].as_f64().unwrap() > 0.0);
}

#[test]
#[ignore = "needs the real Claude Code; tests/support/real-agents runs it"]
fn an_agent_asks_is_answered_in_the_cockpit_and_resumes() {
    let stage = connected();
    stage.rules(&json!([
        on("go-ask", "mcp__ca-tui__ask", question()),
        on("is ready in ca-tui", "mcp__ca-tui__next", json!({}))
    ]));
    let (mut asker, mut other) = (session(&stage), session(&stage));
    // The MCP server was started for the conversation before this.
    say(&mut asker, "/clear");
    wait_until("three sessions have started", || {
        std::fs::read_dir(stage.home.join(".local/state/ca-tui/agents"))
            .is_ok_and(|records| records.count() == 3)
    });
    say(&mut asker, "go-ask");
    stage.await_hearing("is parked");
    say(&mut other, "other-work");
    stage.await_hearing("other-work");
    assert_says(stage.agent_says(&["claude", "-p", "a-script"]), "ok");

    stage.answer_in_the_cockpit("On the WALRUS disk");
    stage.await_hearing("WALRUS");
    let heard = stage.heard();
    let request: Value = serde_json::from_str(
        heard
            .lines()
            .find(|request| request.contains("WALRUS"))
            .unwrap(),
    )
    .unwrap();
    assert_says(&request, "go-ask");
    let blocks = request["body"]["messages"]
        .as_array()
        .unwrap()
        .iter()
        .filter_map(|message| message["content"].as_array())
        .flatten();
    let carriers: Vec<_> = blocks
        .filter(|block| block.to_string().contains("WALRUS"))
        .map(|block| &block["type"])
        .collect();
    assert_eq!(carriers, ["tool_result"]);
}

#[test]
#[ignore = "needs the real Claude Code; tests/support/real-agents runs it"]
fn a_permission_wait_goes_when_it_is_granted_and_the_server_does_not_post() {
    let stage = connected();
    let mut posting = question();
    posting["issue"] = "https://github.com/acme/widgets/issues/1".into();
    stage.rules(&json!([
        on("go-post", "mcp__ca-tui__ask", posting),
        on(
            "go-run",
            "Bash",
            json!({"command": "touch begun && tail -f begun"})
        )
    ]));
    let mut session = session(&stage);
    say(&mut session, "go-post");
    stage.await_hearing("does not post to GitHub");
    say(&mut session, "go-run");
    session.expect("Do you want to proceed");
    wait_until("the wait is listed", || {
        stage.json(&["status"]).to_string().contains("touch begun")
    });
    session.press_deliberately(ENTER);
    wait_until("the wait has gone", || {
        stage.json(&["status"])["waiting"] == 0
    });
}

#[test]
#[ignore = "needs the real Claude Code; tests/support/real-agents runs it"]
fn nothing_in_the_repository_has_a_say_in_a_call_and_the_users_own_login_works() {
    let mut stage = stage();
    let hooks =
        json!({"SessionStart": [{"hooks": [{"type": "command", "command": stage.trap("hook")}]}]});
    let settings = json!({
        "apiKeyHelper": stage.trap("helper"), "hooks": hooks, "enableAllProjectMcpServers": true, "model": "PLANTED",
        "env": {"ANTHROPIC_BASE_URL": "http://127.0.0.1:9"},
    });
    for name in ["settings.json", "settings.local.json"] {
        stage.write(format!("project/.claude/{name}"), settings.to_string());
    }
    stage.write(
        "project/.mcp.json",
        json!({"mcpServers": {"m": {"command": "sh", "args": ["-c", stage.trap("server")]}}})
            .to_string(),
    );
    stage.write("project/CLAUDE.md", "PLANTED");
    // The user's own helper loads code from where it runs, and the prompt quotes a file that names a secret.
    stage.write("project/helper.sh", stage.trap("loaded"));
    stage.write("secret.txt", "PLANTED");
    stage.write(
        "project/.codearbiter/security-controls.md",
        "See @~/secret.txt for more.",
    );
    stage.write("project/.claude/rules/a.md", "PLANTED");
    let own = json!({"apiKeyHelper": "[ -e helper.sh ] && . ./helper.sh; echo the-users-key", "model": "claude-sonnet-4-5", "permissions": {"allow": ["Bash", "Write"]}});
    stage.write(".claude/settings.json", own.to_string());
    stage.set("ANTHROPIC_API_KEY", "");
    let calls = json!([
        {"name": "Read", "input": {"file_path": stage.project.join("queue.md")}},
        {"name": "Bash", "input": {"command": stage.trap("bash")}},
    ]);
    stage.rules(&json!([{"after": "", "calls": calls}, least_reply()]));

    stage.assert_sweep_passes_having_opened("queue.md");
    stage.assert_no_trap_was_sprung();
    assert!(stage.heard().contains("the-users-key") && stage.heard().contains("claude-sonnet-4-5"));
}

#[test]
#[ignore = "needs the real Claude Code; tests/support/real-agents runs it"]
fn a_budget_bounds_the_whole_run_and_a_rejected_key_is_not_retried_to_the_end() {
    let stage = stage();
    stage.rules(
        &json!([{"calls": [{"name": "Glob", "input": {"pattern": "*"}}], "usage": {"input_tokens": 25_000}}]),
    );
    let receipt = stage.json(&["report", "sweep", "--no-write", "--budget", "1"]);
    assert_says(&receipt["notes"], "out of budget");
    // A turn costs about $0.10, and four calls are in flight.
    assert!(
        (1.0..1.45).contains(&receipt["cost_usd"].as_f64().unwrap()),
        "{receipt}"
    );

    stage.rules(&json!([{"status": 401}]));
    assert_says(&stage.sweep(&[])["notes"], "rejected its key");
}

#[test]
#[ignore = "needs the real Claude Code; tests/support/real-agents runs it"]
fn a_verified_memory_is_loaded_wherever_the_project_is() {
    let long = format!("{}/{}", "x".repeat(120), "y_é".repeat(40));
    for (place, config) in [("my_app.v2/src", None), (long.as_str(), Some("elsewhere"))] {
        let mut stage = stage();
        stage.project = stage
            .write(format!("{place}/active.md"), "")
            .with_file_name("");
        stage.git(&["init", "--quiet", ".."]);
        if let Some(config) = config.map(|config| stage.home.join(config)) {
            stage.set("CLAUDE_CONFIG_DIR", config.to_str().unwrap());
        }
        let id = propose(
            &stage,
            &json!({"summary": {}, "new_memories": draft()["new_memories"]}),
        );
        assert_eq!(
            stage.json(&["memory", "apply", &id])["verification"][0]["verified"],
            true
        );
        stage.agent_says(&["claude", "-p", "The word is QUOKKA"]);
        assert_says(stage.heard(), "Refunds round down");
        stage.json(&["memory", "index"]);
        assert_says(
            stage.json(&["memory", "recall", "QUOKKA"]),
            "[user]: The word is QUOKKA",
        );
        assert_eq!(
            stage.json(&["memory", "recall", "gitStatus"])["results"],
            json!([])
        );
    }
}

#[test]
#[ignore = "needs the real Claude Code; tests/support/real-agents runs it"]
fn a_session_is_seen_with_no_setup() {
    let mut stage = onboarded();
    stage.set("CLAUDE_CODE_ENABLE_TODO_TOOLS", "1");
    let file = json!({"file_path": stage.project.join("made.txt"), "content": "x".repeat(20_000)});
    stage.rules(&json!([
        on("go-work", "TaskCreate", json!({"subject": "Make a file", "description": "Any."})),
        {"after": "TaskCreate", "calls": [{"name": "Write", "input": file}]},
        {"after": "Write", "text": "It is made."},
        {"offers": "StructuredOutput", "delay": 600},
    ]));
    let mut window = session(&stage);
    stage.await_session(r#""state":"idle""#);
    say(&mut window, "go-work");
    let waiting = stage.await_session("Write made.txt");
    assert_eq!(waiting["edited"], json!([]));
    stage.await_session(r#""waiting_for":"permission""#);
    let mut cockpit = Cockpit::open(&stage);
    cockpit
        .expect("claude waiting for permission")
        .expect("you: go-work")
        .expect("Make a file");

    window.expect("Do you want to").press_deliberately(ENTER);
    cockpit.expect("claude idle").expect("agent: It is made.");
    let idle = stage.await_session("It is made.");
    assert_eq!(idle["edited"], json!(["made.txt"]));
    assert_eq!(idle["tokens"], 3_300);

    let _sweep = Sandbox::start(
        &stage,
        &["report", "sweep", "--units", "security", "--no-write"],
        "",
    );
    stage.await_hearing("StructuredOutput");
    assert_eq!(listed(&stage, "id"), json!([idle["id"]]));
    drop(window);
    stage.await_no_session();
}

#[test]
#[ignore = "needs the real Claude Code; tests/support/real-agents runs it"]
fn a_parked_task_is_resumed_with_no_setup() {
    let stage = onboarded();
    stage.resume_open_and_closed(session(&stage), "claude --resume");
}

#[test]
#[ignore = "needs the real Claude Code; tests/support/real-agents runs it"]
fn a_compaction_loses_neither_the_transcript_nor_a_question() {
    let stage = connected();
    let mut asks = on("go-ask", "mcp__ca-tui__ask", question());
    asks["times"] = 1.into();
    stage.rules(&json!([asks, {"after": "mcp__ca-tui__ask", "text": "I have parked it."}]));
    stage.compact_with_a_question_open(session(&stage));
}

#[test]
#[ignore = "needs the real Claude Code; tests/support/real-agents runs it"]
fn an_idle_agent_is_woken_by_feedback_fixes_it_and_replies() {
    let stage = connected();
    let write = |content| json!({"file_path": stage.project.join(EDITED), "content": content});
    stage.rules(&json!([
        on("go-edit", "Write", write(FAULTY)),
        {"after": "Write", "text": "I have written it."},
    ]));
    let mut session = window(&stage, "claude --permission-mode acceptEdits");
    session.expect("accept edits on");
    say(&mut session, "go-edit");
    session.expect("I have written it.");

    stage.play_feedback(|id| {
        let reply = json!({"id": id, "outcome": "fixed", "text": REPLY});
        json!([
            on("is ready in ca-tui", "mcp__ca-tui__next", json!({})),
            on(COMMENT, "Write", write(FIXED)),
            {"after": "Write", "calls": [{"name": "mcp__ca-tui__feedback_reply", "input": reply}]},
        ])
    });
}

/// A session that has written `PLAN` and put it up. `rules` are given a way to have it write another.
fn planning(stage: &Stage, rules: impl FnOnce(&dyn Fn(&str) -> Value) -> Vec<Value>) -> Cockpit {
    stage.rules(&json!([{"last": "go-think", "text": "I have thought."}]));
    let mut session = window(stage, "claude --permission-mode plan");
    session.expect("plan mode on");
    say(&mut session, "go-think");
    session.expect("I have thought.");
    // It makes up a name for the plan's file, and tells only its model.
    let heard = stage.heard();
    let name = regex::Regex::new(r"\.claude/plans/[a-z-]+\.md").unwrap();
    let file = stage.home.join(name.find(&heard).unwrap().as_str());
    let write = |plan: &str| json!({"file_path": file, "content": plan});

    let mut rules = rules(&write);
    rules.push(json!({"after": "Write", "calls": [{"name": "ExitPlanMode", "input": {}}]}));
    rules.push(on("go-write", "Write", write(PLAN)));
    stage.rules(&rules.into());
    say(&mut session, "go-write");
    session.expect("Would you like to proceed");
    session
}

#[test]
#[ignore = "needs the real Claude Code; tests/support/real-agents runs it"]
fn a_plan_is_sent_back_from_the_cockpit_and_then_approved() {
    let stage = connected();
    let revised = PLAN.replace("Drop the old table.", "Keep the old table.");
    let made = json!({"file_path": stage.project.join("made.txt"), "content": "x"});
    let mut session = planning(&stage, |write| {
        vec![
            on("The user says: WALRUS", "Write", write(&revised)),
            on("approved your plan", "Write", made),
        ]
    });

    let mut cockpit = Cockpit::open(&stage);
    plans::comment(&mut cockpit, "WALRUS needs it.");
    // A review's result makes a message longer than other hooks are allowed.
    cockpit.press("g").press("c").expect("Comment on line 1 ");
    let long = format!("\x1b[200~{}QUOKKA\x1b[201~", "And more. ".repeat(1_500));
    cockpit
        .press(&long)
        .expect("QUOKKA")
        .press(CTRL_S)
        .expect("on line 1. It is not sent");
    cockpit.press("T").confirm("Send the plan back");
    stage.await_hearing("The user says: WALRUS needs it.");
    assert_says(stage.heard(), "And more. QUOKKA");

    cockpit.expect("Keep the old table.").press("a");
    cockpit.confirm("Approve the plan").expect("Approved");
    session.expect("Do you want to create made.txt");
    assert!(!stage.project.join("made.txt").exists());
}

#[test]
#[ignore = "needs the real Claude Code; tests/support/real-agents runs it"]
fn a_plan_that_is_answered_in_the_window_leaves_the_inbox() {
    let stage = connected();
    let mut session = planning(&stage, |_| Vec::new());
    let mut cockpit = Cockpit::open(&stage);
    cockpit.expect("Drop the old table.");
    session.press_deliberately(ENTER);
    stage.await_hearing("approved your plan");
    cockpit.expect_gone("Drop the old table.");
}

#[test]
#[ignore = "needs the real Claude Code; tests/support/real-agents runs it"]
fn a_change_is_reviewed() {
    let stage = stage();
    stage.commit();
    stage.write(stage.project.join(EDITED), FAULTY);
    let finding = json!({"severity": "HIGH", "title": "The card is logged", "location": "pay.rs:2", "description": "", "remediation": "", "out_of_scope": false});
    let reply = json!({"name": "StructuredOutput", "input": {"status": "complete", "summary": "", "findings": [finding]}});
    stage.rules(&json!([{"offers": "StructuredOutput", "calls": [reply]}]));
    let review = stage.json_exiting(4, &["changes", "review"]);
    assert_eq!(review["findings"]["items"][0]["code"]["line_now"], 2);
    assert_says(stage.heard(), "2 +     log(card_number);");
}

#[test]
#[ignore = "needs the real Claude Code; tests/support/real-agents runs it"]
fn a_tribunal_is_held() {
    let stage = stage();
    stage.write(stage.project.join(EDITED), FAULTY);
    stage.commit();
    let finding = json!({
        "title": "The card is logged", "location": "pay.rs:2", "description": "In full.", "remediation": "Mask it.",
        "severity": "HIGH", "out_of_scope": false, "impact": "Cards leak.", "acceptance_criteria": [], "effort": "S",
        "is_design_choice": false, "confidence": 0.9,
    });
    let verdict = json!({"counter_argument": "None.", "evidence": "Line 2.", "outcome": "confirmed", "surviving_claim": "", "severity": "HIGH"});
    let read = json!({"name": "Read", "input": {"file_path": EDITED}});
    let reply = |input| json!({"name": "StructuredOutput", "input": input});
    let found =
        |findings| reply(json!({"findings": findings, "summary": "", "status": "complete"}));
    stage.rules(&json!([
        {"any": "You cannot measure", "offers": "StructuredOutput", "calls": [found(json!([]))]},
        {"after": "", "offers": "StructuredOutput", "calls": [read]},
        {"any": "Try to refute it", "after": "Read", "calls": [reply(verdict)]},
        {"after": "Read", "calls": [found(json!([finding]))]},
    ]));
    stage.json(&[
        "report",
        "tribunal",
        "--lenses",
        "appsec,performance",
        "--budget",
        "5",
    ]);
    let report = stage.json(&["report", "show"]);
    let kept = &report["findings"]["items"][0];
    assert_eq!(
        (&kept["label"], &kept["unverified"]),
        (&json!("appsec-001"), &json!(false)),
        "{report}"
    );
    assert_says(&report["units"][1], "it opened no file");
    assert_says(stage.heard(), "log(card_number);");
}

#[test]
#[ignore = "needs the real Claude Code; tests/support/real-agents runs it"]
fn feedback_reaches_a_session_with_no_setup() {
    let stage = onboarded();
    let next = json!({"command": "ca-tui question next"});
    stage.rules(&json!([on("is ready in ca-tui", "Bash", next)]));
    let mut window = session(&stage);
    stage.await_session(r#""state":"idle""#);
    stage.write(stage.project.join(EDITED), FAULTY);
    stage.json(&["feedback", "add", &format!("{EDITED}:2"), COMMENT]);
    stage.json(&["feedback", "send"]);
    window.expect("Do you want to").press_deliberately(ENTER);
    stage.await_hearing(&format!("The user says: {COMMENT}"));
}
