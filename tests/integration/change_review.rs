//! `ca-tui changes review`, with a shell script for an agent.

use serde_json::{Value, json};

use crate::cockpit::{Cockpit, ENTER};
use crate::mcp::Client;
use crate::sandbox::{Sandbox, assert_says, column, files_in, wait_until};

pub const REVIEW: &[&str] = &["changes", "review"];
const PAY: &str = "project/src/pay.rs";
const BEFORE: &str = "fn pay() {\n    charge(total);\n}\n";
const AFTER: &str = "fn pay() {\n    log(card_number);\n    charge(total);\n}\n";
const TITLE: &str = "The card is logged";
/// Shell for an agent that works until it is stopped or told to go on.
const WAIT: &str = r#": >"$HOME/waiting"; while [ -e "$HOME/waiting" ]; do sleep 0.05; done"#;

/// Correctness objects whenever it is given the line that logs the card, after the first `case` arm in `quirks` that fits.
pub fn edited(quirks: &str) -> Sandbox {
    let sandbox = Sandbox::new().with_tools(&["cat", "sleep", "grep"]);
    sandbox.configure("[agent]\ncommand = [\"agent\"]");
    let finding = json!({"severity": "HIGH", "title": TITLE, "location": "src/pay.rs:2", "description": "In full."});
    let script = format!(
        r#"prompt="$HOME/$CA_TUI_ROLE.prompt"; cat >"$prompt"; cat "$prompt" >>"$prompt.all"; echo "$CA_TUI_ROLE" >>"$HOME/calls"
        case $CA_TUI_ROLE in {quirks} esac
        case $CA_TUI_ROLE in correctness*) grep -q '+ *log(card_number)' "$prompt" && found='{finding}' ;; esac
        printf '{{"status": "complete", "findings": [%s]}}' "$found""#
    );
    sandbox.script("agent", &script);
    sandbox.write(PAY, BEFORE);
    sandbox.commit();
    sandbox.write(PAY, AFTER);
    sandbox.write("project/notes.md", "First.\n");
    sandbox
}

/// Those made since this was last asked.
fn calls(sandbox: &Sandbox) -> Vec<String> {
    let mut calls = Vec::from_iter(sandbox.read("calls").lines().map(String::from));
    sandbox.write("calls", "");
    calls.sort();
    calls
}

fn with<'a>(more: &[&'a str]) -> Vec<&'a str> {
    [REVIEW, more].concat()
}

fn titles(review: &Value) -> Value {
    column(&review["findings"]["items"], "title")
}

#[test]
fn the_reviewers_are_chosen_by_the_change_and_nothing_in_the_project_is_written() {
    let sandbox = edited("");
    let plan = sandbox.json(&with(&["--dry-run"]));
    assert_says(&plan, "coverage, for source code: src/pay.rs; 1 call.");
    assert_says(
        &plan,
        "is touched: security, auth-crypto, dependency, migration and architecture.",
    );
    assert_says(&plan, "This spends money: 2 calls");
    assert_eq!(calls(&sandbox), [""; 0]);

    let before = (
        files_in(&sandbox.project),
        std::fs::read(sandbox.project.join(".git/index")).unwrap(),
    );
    let review = sandbox.json_exiting(4, REVIEW);
    assert_eq!(
        (&review["verdict"], &review["trust"]),
        (&json!("BLOCKING_FINDINGS"), &json!("complete")),
        "{review}"
    );
    assert_eq!(
        column(&review["units"], "name"),
        json!(["correctness-reviewer", "coverage-auditor"])
    );
    assert_eq!(
        (titles(&review), &review["unseen"]),
        (json!([TITLE]), &json!([]))
    );
    assert_says(
        sandbox.read("correctness-reviewer.prompt"),
        "     2 +     log(card_number);",
    );
    assert!(!sandbox.read("coverage-auditor.prompt").contains("First."));
    assert_eq!(
        (
            files_in(&sandbox.project),
            std::fs::read(sandbox.project.join(".git/index")).unwrap()
        ),
        before
    );

    let sarif = sandbox.json(&["changes", "export", "--format", "sarif"]);
    assert_eq!(sarif["runs"][0]["results"][0]["message"]["text"], TITLE);
    assert_says(
        sandbox.json(&["changes", "export", "--format", "markdown"]),
        TITLE,
    );
    assert_eq!(
        titles(&Client::connect(&sandbox).call("change_review", json!({}))),
        json!([TITLE])
    );
}

#[test]
fn a_second_review_pays_only_for_what_has_changed_and_hears_dismissals() {
    let sandbox = edited("");
    sandbox.json_exiting(4, REVIEW);
    calls(&sandbox);
    let again = sandbox.json_exiting(4, REVIEW);
    assert_eq!((calls(&sandbox), titles(&again)), (vec![], json!([TITLE])));

    let finding = again["findings"]["items"][0]["id"].as_str().unwrap();
    sandbox.json(&["feedback", "add", "--finding", finding]);
    sandbox.json(&[
        "report",
        "mark",
        finding,
        "dismissed",
        "--reason",
        "It is a test card.",
    ]);
    sandbox.write("project/notes.md", "Second.\n");
    assert_eq!(titles(&sandbox.json_exiting(4, REVIEW)), json!([TITLE]));
    assert_eq!(calls(&sandbox), ["correctness-reviewer"]);
    let prompt = sandbox.read("correctness-reviewer.prompt");
    assert_says(&prompt, "It is a test card.");
    assert!(!prompt.contains("card_number"));

    sandbox.write(PAY, AFTER.replace("card_number", "last_four"));
    assert_eq!(sandbox.json(REVIEW)["verdict"], "PASS");
    calls(&sandbox);
    sandbox.json(&with(&["--fresh"]));
    assert_eq!(calls(&sandbox).len(), 2);
}

#[test]
fn every_reviewer_judges_one_snapshot_and_a_finding_follows_its_line() {
    let sandbox = edited(&format!("correctness*) {WAIT} ;;"));
    let running = sandbox.start(&["--json", "changes", "review"], "");
    wait_until("it is under way", || sandbox.home.join("waiting").exists());
    assert_eq!(sandbox.error(REVIEW), "not_now");
    assert_says(
        Cockpit::parting_words(&sandbox),
        "Still running: the review of the changes in project.",
    );
    sandbox.write(PAY, format!("// One.\n// Two.\n{AFTER}"));
    std::fs::remove_file(sandbox.home.join("waiting")).unwrap();
    let review: Value = serde_json::from_slice(&running.finish().stdout).unwrap();
    let code = &review["findings"]["items"][0]["code"];
    assert_eq!(
        (&code["state"], &code["line_now"]),
        (&json!("moved"), &json!(4))
    );
}

#[test]
fn a_large_change_is_split_and_every_line_is_given() {
    let sandbox = edited("");
    sandbox.write(
        "project/big.txt",
        String::from_iter((0..20_000).map(|n| format!("row-{n}\n"))),
    );
    sandbox.json(&with(&["big.txt"]));
    assert!(calls(&sandbox).len() > 2);
    assert_eq!(
        sandbox
            .read("correctness-reviewer.prompt.all")
            .matches("+ row-")
            .count(),
        20_000
    );
}

#[test]
fn what_was_not_seen_is_no_pass() {
    let unseen = |sandbox: &Sandbox, more: &[&str]| {
        let review = sandbox.json_exiting(5, &with(more));
        assert_eq!(review["trust"], "incomplete", "{review}");
        review["unseen"].clone()
    };
    let sandbox = edited("");
    sandbox.write("project/logo.png", b"\x89PNG\0\0");
    assert_eq!(unseen(&sandbox, &[]), json!(["logo.png"]));
    assert_eq!(sandbox.error(&with(&["nots.md"])), "not_found");
    assert_eq!(sandbox.error(&with(&["--base", "nowhere"])), "not_found");
    sandbox.commit();
    assert_eq!(unseen(&sandbox, &[]), json!([]));
    assert_eq!(unseen(&sandbox, &["--base", "HEAD~"]), json!(["logo.png"]));

    let silent = edited("correctness*) exit 0 ;;");
    assert_eq!(unseen(&silent, &[]), json!(["notes.md"]));
}

#[test]
fn a_pull_request_is_fetched_once_and_nothing_else_is_reviewed_in_its_place() {
    let sandbox = edited("");
    let from_pr = with(&["--pr", "7"]);
    for broken in ["echo 'no such pull request' >&2; exit 1", "echo '<html>'"] {
        sandbox.script("gh", broken);
        assert_eq!(sandbox.error(&from_pr), "github");
    }
    assert_eq!(calls(&sandbox), [""; 0]);

    sandbox.write("pr.diff", sandbox.git(&["diff"]) + "\n");
    sandbox.write(PAY, BEFORE);
    sandbox.script("gh", r#"echo "$*" >>"$HOME/gh"; cat "$HOME/pr.diff""#);
    let review = sandbox.json_exiting(4, &from_pr);
    assert_eq!(column(&review["files"], "path"), json!(["src/pay.rs"]));
    assert_eq!(sandbox.read("gh"), "pr diff 7 --color never\n");
    assert_eq!(
        sandbox.error(&["changes", "export", "--format", "sarif"]),
        "not_found"
    );
}

#[test]
fn in_the_cockpit_a_reviewer_is_refused_and_a_finding_is_a_card_that_can_be_sent() {
    let sandbox = edited(&format!("coverage*) {WAIT} ;;"));
    let mut cockpit = Cockpit::open_with(&sandbox, &["changes"], (140, 40));
    cockpit
        .expect("r review")
        .press("r")
        .confirm("This spends money");
    cockpit
        .expect("Reviewing the uncommitted work")
        .expect("DONE: 1 finding");
    wait_until("coverage is at work", || {
        sandbox.home.join("waiting").exists()
    });
    cockpit
        .press("S")
        .expect("Refuse which reviewer?")
        .press("cov")
        .press_deliberately(ENTER)
        .confirm("Refuse coverage");
    cockpit
        .expect("▲ coverage incomplete")
        .press("j")
        .expect(&format!("┗━ HIGH {TITLE}"));

    sandbox.write(PAY, format!("// One.\n{AFTER}"));
    cockpit
        .expect("▲ 1 file unreviewed")
        .expect("3┃+     log(card_number);");
    cockpit
        .press("j")
        .expect("In full.")
        .press("-")
        .expect("dismissed")
        .press("U")
        .expect("Took back");
    cockpit
        .press("T")
        .confirm("Leave 1 comment for the next session")
        .expect("sent");
    let sent = &sandbox.json(&["feedback", "list"])["feedback"][0];
    assert_eq!((&sent["line"], &sent["state"]), (&json!(3), &json!("sent")));
}

#[test]
fn the_demo_reviews_its_change() {
    let sandbox = Sandbox::new().with_tools(&["git"]);
    let mut cockpit = Cockpit::open_with(&sandbox, &["demo"], (140, 40));
    cockpit
        .expect("6 Changes")
        .press("6")
        .expect("r review")
        .press("r")
        .confirm("Review the uncommitted work");
    cockpit.expect("┗━ HIGH An empty code is sent to the gateway");
}

#[test]
fn after_a_crash_what_had_finished_is_not_paid_for_again() {
    let sandbox = edited(&format!(
        "coverage*) [ -e \"$HOME/again\" ] || {{ {WAIT}; }} ;;"
    ));
    let mut running = sandbox.start(REVIEW, "");
    let mut cockpit = Cockpit::open_with(&sandbox, &["changes"], (140, 40));
    cockpit
        .expect("correctness ✓ done")
        .expect("coverage ● running");
    running.child().kill().unwrap();
    running.finish();
    cockpit.expect("The review was interrupted.");
    assert_eq!(
        sandbox.error(&["changes", "export", "--format", "sarif"]),
        "not_now"
    );

    sandbox.write("again", "");
    calls(&sandbox);
    assert_eq!(titles(&sandbox.json_exiting(4, REVIEW)), json!([TITLE]));
    assert!(!calls(&sandbox).contains(&"correctness-reviewer".into()));
}

#[test]
fn what_a_push_would_send_is_reviewed_whatever_the_working_files_hold() {
    let sandbox = edited("");
    sandbox.write("project/an empty caf\u{e9}", "");
    sandbox.commit();
    sandbox.write(PAY, BEFORE);
    assert_eq!(sandbox.json(&with(&["--base", "HEAD~"]))["verdict"], "PASS");
    let review = sandbox.json_exiting(4, &with(&["--base", "HEAD~", "--committed"]));
    assert_eq!(
        column(&review["files"], "path"),
        json!(["an empty caf\u{e9}", "notes.md", "src/pay.rs"])
    );
    assert_eq!(review["findings"]["items"][0]["code"]["state"], "gone");
    sandbox.json_exiting(2, &with(&["--committed"]));
}

#[test]
fn a_branchs_review_outlasts_another_and_says_what_has_changed_since() {
    let sandbox = edited("");
    let base = sandbox.git(&["rev-parse", "HEAD"]);
    sandbox.commit();
    assert_eq!(
        sandbox.json_exiting(4, &with(&["--base", &base]))["unreviewed_now"],
        json!([])
    );
    sandbox.write("project/notes.md", "Second.\n");
    let kept = Client::connect(&sandbox).call("change_review", json!({}));
    assert_eq!(kept["unreviewed_now"], json!(["notes.md"]));

    sandbox.json(REVIEW);
    let export = |more: &[&str]| {
        sandbox.json(&[&["changes", "export", "--format", "markdown"], more].concat())
    };
    assert_says(export(&[]), "This is of the uncommitted work.");
    for words in [TITLE, r"as they are now:**\n\n- notes.md"] {
        assert_says(export(&["--base", &base]), words);
    }
}

#[test]
fn a_place_that_is_given_from_the_root_is_made_the_projects() {
    let reply = r#"printf '{"findings": [{"severity": "LOW", "title": "", "location": "%s/src/pay.rs:2"}]}' "$PWD"; exit"#;
    let sandbox = edited(&format!("correctness*) {reply} ;;"));
    let finding = &sandbox.json(REVIEW)["findings"]["items"][0];
    assert_eq!(
        json!([finding["title"], finding["location"]]),
        json!(["Untitled finding", {"path": "src/pay.rs", "line": 2}])
    );
}
