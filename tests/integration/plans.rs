//! A plan, held by `ca-tui hook` and answered in the cockpit.

use serde_json::{Value, json};

use crate::addressing::Session;
use crate::cockpit::{CTRL_S, Cockpit, ENTER};
use crate::sandbox::{Running, Sandbox, assert_says, column, wait_until};
use crate::scene::Scene;

pub const PLAN: &str = "# Split the cart\n\n## 1 Totals\n\nMove the totals.\nDrop the old table.\n";

fn kinds(sandbox: &Sandbox) -> Value {
    column(&sandbox.json(&["status"])["items"], "kind")
}

fn request(sandbox: &Sandbox, plan: &str) -> Value {
    let input = json!({"plan": plan, "planFilePath": sandbox.home.join("plan.md")});
    json!({"tool_name": "ExitPlanMode", "tool_input": input, "transcript_path": sandbox.home.join("session.jsonl")})
}

fn put_up(sandbox: &Sandbox, session: &Session<'_>, plan: &str) -> Running {
    let hook = session.start_hook(
        session.command(&[]),
        "PermissionRequest",
        request(sandbox, plan),
    );
    let title = plan.lines().next().unwrap().trim_start_matches("# ");
    wait_until("the plan is listed", || {
        sandbox.json(&["status"]).to_string().contains(title)
    });
    hook
}

/// Null if the hook said nothing.
fn decision(hook: Running) -> Value {
    let output = hook.finish();
    assert!(output.status.success(), "{output:?}");
    let reply: Value = serde_json::from_slice(&output.stdout).unwrap_or_default();
    reply["hookSpecificOutput"]["decision"].clone()
}

/// On the last two lines of `PLAN`.
pub fn comment(cockpit: &mut Cockpit, words: &str) {
    cockpit
        .expect("Move the totals.")
        .press(ENTER)
        .expect("esc back");
    cockpit.press("G").press("v").press("k").press("c");
    cockpit
        .expect("Comment on lines 5-6")
        .press(words)
        .expect(words);
    cockpit
        .press(CTRL_S)
        .expect("Kept your comment")
        .expect("delete comment");
}

#[test]
fn comments_go_back_to_the_session_whose_plan_it_is() {
    let sandbox = Sandbox::new();
    sandbox.commit();
    let [author, other] = ["a", "b"].map(|id| Session::open(&sandbox, id, "project"));
    let hook = put_up(&sandbox, &author, PLAN);
    let mut bystander = put_up(&sandbox, &other, "# Another idea\n");
    assert_eq!(kinds(&sandbox), json!(["plan", "plan"]));

    let mut cockpit = Cockpit::open(&sandbox);
    comment(&mut cockpit, "Keep the table.");
    cockpit
        .press("T")
        .confirm("back to Claude Code session a")
        .expect("Sent back");
    let decision = decision(hook);
    assert_eq!(decision["behavior"], "deny");
    assert_says(
        decision["message"].as_str().unwrap(),
        "On lines 5-6:\n> Move the totals.\n> Drop the old table.\nThe user says: Keep the table.",
    );
    assert_eq!(
        column(&sandbox.json(&["status"])["items"], "title"),
        json!(["Another idea"])
    );
    assert_eq!(bystander.child().try_wait().unwrap(), None);
}

#[test]
fn an_approval_is_for_the_text_that_was_shown_and_sets_no_mode() {
    let sandbox = Sandbox::new();
    sandbox.commit();
    let session = Session::open(&sandbox, "a", "project");
    let hook = put_up(&sandbox, &session, PLAN);
    let [mut first, mut second] = [(); 2].map(|()| Cockpit::open(&sandbox));
    sandbox.write("plan.md", format!("{PLAN}And deploy.\n"));
    first
        .expect("Move the totals.")
        .press("a")
        .expect("has been edited");
    sandbox.write("plan.md", PLAN);

    second
        .expect("Move the totals.")
        .press("T")
        .expect("What should change");
    second.press("No.").press(CTRL_S).expect("enter confirm");
    first
        .press("a")
        .confirm("Approve the plan")
        .expect("Approved");
    second
        .confirm("Send the plan back")
        .expect("answered already");
    let input = &request(&sandbox, PLAN)["tool_input"];
    assert_eq!(
        decision(hook),
        json!({"behavior": "allow", "updatedInput": input})
    );
    assert_eq!(kinds(&sandbox), json!([]));
}

#[test]
fn an_answer_in_the_window_wins_and_the_comments_can_still_go_as_feedback() {
    let sandbox = Sandbox::new();
    sandbox.commit();
    let session = Session::open(&sandbox, "a", "project");
    let hook = put_up(&sandbox, &session, PLAN);
    let mut cockpit = Cockpit::open(&sandbox);
    comment(&mut cockpit, "Keep the table.");
    cockpit.press("a").expect("enter confirm");
    sandbox.append("session.jsonl", "{\"type\": \"user\"}\n");
    cockpit
        .confirm("Approve the plan")
        .expect("answered already");
    assert_eq!(decision(hook), Value::Null);

    cockpit.expect("no longer waits for this").press("T");
    cockpit
        .confirm("Send 1 comment")
        .expect("Nothing is waiting");
    let told = session.hook("UserPromptSubmit");
    assert_says(
        told,
        "Keep the table.\\nThat is about lines 5-6 of your plan.\\n> Move the totals.",
    );
}

#[test]
fn a_plan_leaves_with_its_hook_its_session_or_the_next_request() {
    let sandbox = Sandbox::new();
    sandbox.commit();
    let mut session = Session::open(&sandbox, "a", "project");
    drop(put_up(&sandbox, &session, PLAN));
    assert_eq!(kinds(&sandbox), json!(["permission"]));

    let hook = put_up(&sandbox, &session, PLAN);
    let command = json!({"tool_name": "Bash", "tool_input": {"command": "ls", "plan": PLAN}});
    assert_eq!(session.hook_with("PermissionRequest", command), "");
    assert_eq!(decision(hook), Value::Null);
    assert_eq!(kinds(&sandbox), json!(["permission"]));

    let mut headless = session.command(&[]);
    headless.env("CLAUDE_CODE_ENTRYPOINT", "sdk-cli");
    let unheld = session.start_hook(headless, "PermissionRequest", request(&sandbox, PLAN));
    assert_eq!(decision(unheld), Value::Null);

    let hook = put_up(&sandbox, &session, PLAN);
    session.die();
    assert_eq!(decision(hook), Value::Null);
    assert_eq!(kinds(&sandbox), json!([]));
}

#[test]
fn the_result_of_its_design_review_is_sent_back_with_what_did_not_finish() {
    let scene = Scene::with_agent();
    scene.commit();
    scene.will_replace(
        "coherence",
        "Drop the old table.",
        "Keep the old table for a week.",
    );
    scene.mark("robustness-reviewer-1", "fail");
    let session = Session::open(&scene, "a", "project");
    let hook = put_up(&scene, &session, PLAN);
    let mut cockpit = Cockpit::open(&scene);
    cockpit
        .expect("Move the totals.")
        .press(ENTER)
        .expect("esc back");
    cockpit
        .press("r")
        .expect("adversarial")
        .press_deliberately("2");
    cockpit.expect("in ~/project").confirm("Review the plan");
    cockpit
        .expect("Its review is at the gate")
        .expect("A gap in coherence");
    cockpit
        .press("T")
        .expect("robustness (failed)")
        .confirm("Send the plan back")
        .expect("Sent back");

    let message = decision(hook)["message"].as_str().unwrap().to_owned();
    for words in [
        "> A gap in coherence",
        "> +Keep the old table for a week.",
        "robustness (failed) did not finish",
    ] {
        assert_says(&message, words);
    }
    assert_eq!(
        scene.json(&["review", "list"])["reviews"][0]["stage"],
        "finished"
    );
    assert!(!kinds(&scene).to_string().contains("result"));
    assert_eq!(scene.git(&["status", "--porcelain"]), "");
}
