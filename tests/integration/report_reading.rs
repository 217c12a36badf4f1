//! `ca-tui report read`, with a shell script for an agent.

use serde_json::{Value, json};

use crate::cockpit::Cockpit;
use crate::sandbox::{Sandbox, assert_says, column};

const READ: &[&str] = &["report", "read"];
const REPORT: &str = "project/.codearbiter/checkpoints/2026-03-01.md";
const UNSURE: &str = "# Checkpoint\n\n## BLOCKS\n\nThe signing key has\nleaked into the logs.\n";

fn with_reply(reply: &Value) -> Sandbox {
    let sandbox = Sandbox::new().with_tools(&["cat"]);
    sandbox.configure("[agent]\ncommand = [\"agent\"]");
    sandbox.write("reply", reply.to_string());
    sandbox.script(
        "agent",
        r#"cat >"$HOME/prompt"; echo called >>"$HOME/calls"; cat "$HOME/reply""#,
    );
    sandbox.write(REPORT, UNSURE);
    sandbox
}

fn one_true_and_one_invented() -> Value {
    json!({"findings": [
        {"quote": "signing key has leaked into the logs", "title": "Leaked key", "severity": "critical"},
        {"quote": "The admin password is empty.", "title": "No password", "severity": "high"},
    ]})
}

#[test]
fn a_reading_holds_only_what_is_quoted_and_is_paid_for_once_for_each_content() {
    let sandbox = with_reply(&one_true_and_one_invented());
    sandbox.json(&["report", "read", "--dry-run"]);
    assert_eq!(sandbox.read("calls"), "");

    let reading = sandbox.json(READ);
    assert_eq!(column(&reading["findings"], "line"), json!([5]));
    assert_says(&reading["unquoted"], "No password");
    assert_says(sandbox.read("prompt"), UNSURE);

    let copy = sandbox.write("elsewhere/copy.md", UNSURE);
    sandbox.json(&["report", "read", copy.to_str().unwrap()]);
    assert_eq!(sandbox.read("calls"), "called\n");
    let kept = || sandbox.json(&["report", "show"])["agent_reading"].clone();
    assert_eq!(kept()["findings"], reading["findings"]);

    sandbox.append(REPORT, "\nIt was rotated.\n");
    assert_eq!(kept(), Value::Null);
}

#[test]
fn a_reading_with_no_true_quote_is_not_kept() {
    let roll = "| style-reviewer | DONE |";
    let sandbox = with_reply(
        &json!({"findings": [], "reviewers": [{"quote": roll, "name": "migration-reviewer", "state": "failed"}]}),
    );
    sandbox.append(REPORT, format!("\n| Reviewer | Status |\n|-|-|\n{roll}\n"));
    for _ in 0..2 {
        assert_eq!(sandbox.error(READ), "agent_failed");
    }
    assert_eq!(sandbox.read("calls"), "called\ncalled\n");
}

#[test]
fn a_clean_reading_changes_neither_trust_nor_check() {
    let sandbox = with_reply(&json!({"findings": []}));
    let judged = || {
        let check = sandbox.json_exiting(5, &["report", "check"]);
        (check, sandbox.json(&["report", "list"]))
    };
    let before = judged();
    sandbox.json(READ);
    assert_eq!(judged(), before);
}

#[test]
fn nothing_is_paid_for_a_report_that_was_understood_and_nothing_is_kept_from_a_failed_call() {
    let sandbox = with_reply(&json!("no object"));
    assert_eq!(sandbox.error(READ), "agent_failed");
    assert_eq!(
        sandbox.json(&["report", "show"])["agent_reading"],
        Value::Null
    );

    sandbox.write("calls", "");
    sandbox.write(
        REPORT,
        "## Findings\n\n| Severity | Finding |\n|---|---|\n| HIGH | No lockout |\n",
    );
    assert_eq!(sandbox.error(READ), "not_now");
    assert_eq!(sandbox.read("calls"), "");
}

#[test]
fn the_cockpit_asks_before_paying_and_then_shows_the_reading_as_the_agents() {
    let sandbox = with_reply(&one_true_and_one_invented());
    let mut cockpit = Cockpit::open(&sandbox);
    cockpit.expect("Inbox").press("3").expect("agent's reading");
    cockpit.press("A").confirm("This is a paid call.");
    cockpit.expect("│ The agent's reading");
    cockpit
        .expect("UNSURE")
        .press("A")
        .expect("line 5: signing key has leaked");
    assert_eq!(sandbox.read("calls"), "called\n");
}
