//! The loop as the cockpit plays it: comment, send, see the reply beside its change, and check or close it.

use serde_json::{Value, json};

use crate::addressing::Session;
use crate::cockpit::{CTRL_S, Cockpit, ENTER, ESC};
use crate::sandbox::{Sandbox, assert_says, column};

const BEFORE: &str = "fn export(id: u32) {\n    let rows = load(id);\n    write(rows);\n}\n";
const AFTER: &str = "fn export(id: u32) {\n    let sql = format!(\"id = {id}\");\n    let rows = query(sql);\n    write(rows);\n}\n";
const EXPORT: &str = "project/src/export.rs";

fn edited() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write(EXPORT, BEFORE);
    sandbox.commit();
    sandbox.write(EXPORT, AFTER);
    sandbox
}

/// On both of the new lines.
fn commented(sandbox: &Sandbox, size: (u16, u16)) -> Cockpit {
    let mut cockpit = Cockpit::open_with(sandbox, &["changes"], size);
    cockpit
        .expect("query(sql)")
        .press("\t")
        .expect_gone("tab pane");
    for key in ["j", "v", "j", "c"] {
        cockpit.press_deliberately(key);
    }
    cockpit
        .expect("Comment on src/export.rs:2-3")
        .press("Bind the id.")
        .press(CTRL_S);
    cockpit.expect("┗━ you, not sent: Bind the id.");
    cockpit
}

fn run(session: &Session<'_>, arguments: &[&str]) -> Value {
    let output = session
        .command(&[&["--json"], arguments].concat())
        .output()
        .unwrap();
    serde_json::from_slice(&output.stdout).unwrap()
}

fn listed(sandbox: &Sandbox, field: &str) -> Value {
    column(&sandbox.json(&["feedback", "list"])["feedback"], field)
}

#[test]
fn a_comment_reaches_the_chosen_session_and_its_fix_is_shown_and_then_checked() {
    let sandbox = edited().with_tools(&["cat"]);
    sandbox.script(
        "agent",
        r#"cat >/dev/null; echo '{"verdict": "fixed", "reasons": "It is bound now."}'"#,
    );
    sandbox.configure("[agent]\ncommand = ['agent']");
    let [first, second] = ["first", "second"].map(|id| Session::open(&sandbox, id, "project"));
    let mut cockpit = commented(&sandbox, (120, 36));
    cockpit
        .press("T")
        .expect("Send to which session?")
        .press("seco")
        .press_deliberately(ENTER);
    cockpit.confirm("Send 1 comment to").expect("you, sent:");

    assert_ne!(run(&first, &["question", "next"])["action"], "feedback");
    assert_says(
        run(&second, &["question", "next"]),
        "let rows = query(sql);",
    );
    cockpit.expect("you, delivered:");
    sandbox.write(
        EXPORT,
        format!(
            "use db::bind;\n{}",
            AFTER.replace("format!(\"id = {id}\")", "bind(\"id = $1\", id)")
        ),
    );
    let id = listed(&sandbox, "id")[0].as_str().unwrap().to_owned();
    run(
        &second,
        &["feedback", "reply", &id, "--fixed", "I bound it."],
    );
    cockpit
        .expect("┣━ you: Bind the id.")
        .expect("┗━ agent says fixed: I bound it.")
        .expect("3┃+     let sql = bind(");

    cockpit
        .press("1")
        .expect("I bound it.")
        .expect("+ use db::bind;")
        .expect("-     let sql = format!");
    cockpit
        .press("R")
        .confirm("This is a paid call.")
        .expect("Nothing is waiting");
    cockpit
        .press("6")
        .expect("It is bound now.")
        .expect("· checked");
    assert_eq!(listed(&sandbox, "state"), json!(["checked"]));
}

#[test]
fn in_a_side_pane_a_comment_says_that_it_has_drifted_and_can_be_closed() {
    let sandbox = edited();
    let mut cockpit = commented(&sandbox, (60, 24));
    sandbox.write(EXPORT, "fn nothing_alike() {}\n");
    cockpit.expect("This has drifted from src/export.rs:2-3");
    cockpit
        .press("\t")
        .press_deliberately("G")
        .expect("You wrote")
        .press("x")
        .confirm("Close");
    cockpit.expect("✓ Closed");
    assert_eq!(listed(&sandbox, "state"), json!(["closed"]));
}

#[test]
fn a_half_written_comment_survives_a_kill() {
    let sandbox = edited();
    let mut cockpit = Cockpit::open_with(&sandbox, &["changes"], (120, 36));
    cockpit
        .expect("query(sql)")
        .press("c")
        .expect("Comment on src/export.rs")
        .press("Not yet")
        .expect("Not yet");
    drop(cockpit);
    let mut cockpit = Cockpit::open_with(&sandbox, &["changes"], (120, 36));
    cockpit
        .expect("query(sql)")
        .press("\t")
        .expect_gone("tab pane");
    cockpit
        .press("c")
        .expect("Not yet")
        .expect("You began this draft on src/export.rs.");
}

#[test]
fn the_demos_session_replies_to_a_comment() {
    let sandbox = Sandbox::new().with_tools(&["git"]);
    let mut cockpit = Cockpit::open_with(&sandbox, &["demo"], (140, 40));
    cockpit
        .expect("6 Changes")
        .press("6")
        .expect("src/vouchers.rs ·")
        .press("\t")
        .expect_gone("tab pane");
    cockpit
        .press("c")
        .expect("Comment on")
        .press("Say more.")
        .press(CTRL_S);
    cockpit
        .expect("you, not sent:")
        .press("T")
        .confirm("It is listening");
    cockpit
        .expect("agent says fixed: I am only a script")
        .expect("// TODO: Say more.");
}

#[test]
fn findings_ticked_in_two_reports_go_with_a_comment_and_wait_for_the_next_session() {
    let sandbox = edited();
    for (date, title) in [
        ("01", "The rows are unbounded"),
        ("02", "Nothing checks the caller"),
    ] {
        let report = format!(
            "| Severity | Finding | Location |\n|---|---|---|\n| HIGH | {title} | src/export.rs:4 |\n| LOW | Unticked | src/export.rs:1 |\n"
        );
        sandbox.write(
            format!("project/.codearbiter/checkpoints/2026-01-{date}.md"),
            report,
        );
    }
    sandbox.write("project/.git/info/exclude", ".codearbiter\n");
    let mut cockpit = commented(&sandbox, (120, 36));
    cockpit
        .press("3")
        .expect("┗━ HIGH Nothing checks")
        .press(" ")
        .expect("● Nothing checks");
    cockpit
        .press(ESC)
        .press_deliberately("j")
        .expect("┗━ HIGH The rows")
        .press(" ")
        .expect("● The rows");
    cockpit
        .press("T")
        .expect("Nothing is listening")
        .confirm("Leave 3 comments for the next session");
    cockpit.expect_gone("● The rows");
    assert_eq!(listed(&sandbox, "state"), json!(["sent", "sent", "sent"]));

    let message = sandbox.json(&["question", "next"]).to_string();
    for words in [
        "Bind the id.",
        "The rows are unbounded",
        "Nothing checks the caller",
    ] {
        assert_says(&message, words);
    }
    assert!(!message.contains("Unticked"));
}

#[test]
fn a_comment_on_a_removed_line_stays_under_it() {
    let sandbox = edited();
    let mut cockpit = Cockpit::open_with(&sandbox, &["changes"], (120, 36));
    cockpit
        .expect("query(sql)")
        .press("\t")
        .expect_gone("tab pane");
    cockpit
        .press("c")
        .expect("Comment on")
        .press("Why?")
        .press(CTRL_S)
        .expect("you, not sent:");
    sandbox.write(
        EXPORT,
        AFTER.replace("    let sql", "    // New.\n    let sql"),
    );
    cockpit
        .expect("// New.")
        .expect("2┃-     let rows = load(id);");
}
