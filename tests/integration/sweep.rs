//! `ca-tui report sweep`, with a shell script for an agent.

use rustix::process::{Pid, Signal};
use serde_json::{Value, json};

use crate::cockpit::Cockpit;
use crate::sandbox::{Running, Sandbox, assert_says, at_each_fault_point, column, wait_until};

const SWEEP: &[&str] = &["report", "sweep"];
const MARKER: &str = "project/.codearbiter/last-checkpoint";
/// Shell for an agent that says it has started, and then works until it is stopped or its sandbox goes.
const HANG: &str = r#"echo $$ >"$HOME/hanging"; while [ -e "$HOME/hanging" ]; do sleep 1; done"#;

/// Security finds one thing and the rest nothing, after the first of the `case` arms in `quirks` that fits its unit.
pub fn with_agent(quirks: &str) -> Sandbox {
    let sandbox = Sandbox::new().with_tools(&["cat", "sleep"]);
    sandbox.configure("[agent]\ncommand = [\"agent\"]");
    script_agent(&sandbox, quirks);
    sandbox.write("project/src/search.rs", "");
    sandbox.commit();
    sandbox
}

fn script_agent(sandbox: &Sandbox, quirks: &str) {
    let finding = json!({"severity": "HIGH", "title": "Query | built\n## by hand", "location": "src/search.rs:4"});
    let script = format!(
        r#"cat >"$HOME/$CA_TUI_ROLE.prompt"; echo "$CA_TUI_ROLE" >>"$HOME/calls"
        case $CA_TUI_ROLE in {quirks} esac
        case $CA_TUI_ROLE in security*) found='{finding}' ;; esac
        printf '{{"findings": [%s]}}' "$found""#
    );
    sandbox.script("agent", &script);
}

pub fn reports(sandbox: &Sandbox) -> Value {
    sandbox.json(&["report", "list"])["reports"].clone()
}

fn incomplete_units(sandbox: &Sandbox) -> Vec<String> {
    let units = reports(sandbox)[0]["units"].as_array().unwrap().clone();
    assert_eq!(units.len(), 6);
    units
        .iter()
        .filter(|unit| unit["status"] != "complete")
        .map(|unit| unit["name"].as_str().unwrap().into())
        .collect()
}

/// A sweep in which every unit has ended but the one that hangs, and that one's process.
fn stuck(sandbox: &Sandbox) -> (Running, Pid) {
    let sweep = sandbox.start(&["--json", "report", "sweep"], "");
    let entries = |dir| {
        std::fs::read_dir(dir)
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| entry.path())
    };
    let kept = |run: std::path::PathBuf| {
        serde_json::from_str::<Value>(&sandbox.read(run.join("run.json"))).ok()
    };
    wait_until("five units have ended", || {
        let mut states = entries(sandbox.home.join(".local/state/ca-tui/sweeps"))
            .flat_map(entries)
            .filter_map(kept);
        states.any(|state| state.to_string().matches("\"ending\"").count() == 5)
            && sandbox.read("hanging").ends_with('\n')
    });
    (
        sweep,
        Pid::from_raw(sandbox.read("hanging").trim().parse().unwrap()).unwrap(),
    )
}

#[test]
fn a_sweep_writes_a_report_that_reads_back_and_the_marker_and_nothing_else() {
    let sandbox = with_agent("");
    let receipt = sandbox.json(SWEEP);
    let report = sandbox.json(&["report", "show"]);
    assert_eq!(
        (&report["path"], &report["verdict"]),
        (&receipt["path"], &receipt["verdict"])
    );
    assert_eq!(report["source_commit"], sandbox.git(&["rev-parse", "HEAD"]));
    assert_eq!(
        [&report["worktree_dirty"], &report["incomplete"]],
        [false, false]
    );
    assert_eq!(
        column(&report["findings"]["items"], "title"),
        json!(["Query | built ## by hand"])
    );
    assert_says(
        sandbox.read(receipt["path"].as_str().unwrap()),
        "built-in policy",
    );
    assert_eq!(sandbox.read(MARKER), "0\n");
    assert_eq!(
        sandbox
            .git(&["status", "--short", "--untracked-files=all"])
            .lines()
            .count(),
        2
    );
    sandbox.json_exiting(4, &["report", "check"]);
}

#[test]
fn a_unit_that_fails_or_says_nothing_or_nonsense_is_incomplete_with_the_reason() {
    let sandbox = with_agent(
        "dep*) echo out of credit >&2; exit 1 ;; mig*) exit ;; cov*) echo '{}'; exit ;;",
    );
    assert_says(
        sandbox.read(sandbox.json(SWEEP)["path"].as_str().unwrap()),
        "out of credit",
    );
    assert_eq!(
        incomplete_units(&sandbox),
        [
            "dependency-reviewer",
            "migration-reviewer",
            "coverage-auditor"
        ]
    );
    assert_eq!(sandbox.read("calls").matches("coverage").count(), 2);
    sandbox.json_exiting(5, &["report", "check"]);
}

#[test]
fn a_unit_that_runs_out_of_time_is_incomplete() {
    let sandbox = with_agent(&format!("*) {HANG} ;;"));
    sandbox.configure("[agent]\ncommand = [\"agent\"]\ntimeout_seconds = 1");
    sandbox.json(&["report", "sweep", "--units", "migration"]);
    assert_eq!(column(&reports(&sandbox), "incomplete"), json!([true]));
}

#[test]
fn a_cancelled_sweep_ends_its_agents_and_writes_what_it_has() {
    let sandbox = with_agent(&format!("mig*) {HANG} ;;"));
    let (mut sweep, agent) = stuck(&sandbox);
    rustix::process::kill_process(Pid::from_child(sweep.child()), Signal::TERM).unwrap();
    assert_says(sweep.json(), "cancelled");
    assert_eq!(incomplete_units(&sandbox), ["migration-reviewer"]);
    assert!(rustix::process::test_kill_process(agent).is_err());
}

#[test]
fn after_a_kill_what_was_paid_for_is_kept_and_what_failed_is_run_again() {
    let sandbox = with_agent(&format!("mig*) {HANG} ;; dep*) exit 1 ;;"));
    drop(stuck(&sandbox));
    script_agent(&sandbox, "");
    sandbox.write("calls", "");
    sandbox.json(SWEEP);
    let mut calls: Vec<_> = sandbox.read("calls").lines().map(String::from).collect();
    calls.sort();
    assert_eq!(calls, ["dependency-reviewer", "migration-reviewer"]);
    assert_eq!(incomplete_units(&sandbox), [""; 0]);
    assert_eq!(reports(&sandbox)[0]["findings"]["high"], 1);
}

#[test]
fn a_whole_sweep_killed_at_any_point_ends_in_one_report_and_the_marker() {
    at_each_fault_point(|point| {
        let sandbox = with_agent("");
        let died = sandbox.dies_at(point, SWEEP);
        if died {
            sandbox.json(SWEEP);
        }
        assert_eq!(
            column(&reports(&sandbox), "incomplete"),
            json!([false]),
            "point {point}"
        );
        assert_eq!(sandbox.read(MARKER), "0\n", "point {point}");
        died
    });
}

#[test]
fn two_sweeps_at_once_write_two_reports() {
    let sandbox = with_agent("");
    let paths = [(); 2]
        .map(|()| sandbox.start(&["--json", "report", "sweep"], ""))
        .map(|sweep| sweep.json()["path"].clone());
    assert_ne!(paths[0], paths[1]);
    assert_eq!(
        column(&reports(&sandbox), "incomplete"),
        json!([false, false])
    );
}

#[test]
fn chosen_units_judge_by_the_projects_records_and_leave_the_marker_alone() {
    let sandbox = with_agent("");
    sandbox.write("project/.codearbiter/tech-stack.md", "Postgres only.");
    sandbox.json(&["report", "sweep", "--units", "migration"]);
    assert_eq!(
        (sandbox.read("calls"), sandbox.read(MARKER)),
        ("migration-reviewer\n".into(), String::new())
    );
    assert_says(sandbox.read("migration-reviewer.prompt"), "Postgres only.");
    sandbox.json_exiting(5, &["report", "check"]);
    sandbox.json(&["report", "check", "--units", "migration"]);
}

#[test]
fn nothing_is_spent_by_a_dry_run_or_a_budget_that_cannot_be_kept() {
    let sandbox = with_agent("");
    sandbox.write("project/unsaved", "");
    let plan = &sandbox.json(&["report", "sweep", "--dry-run"])["plan"];
    ["dirty", "creates .codearbiter/"]
        .into_iter()
        .for_each(|warning| assert_says(plan, warning));
    sandbox.error(&["report", "sweep", "--budget", "1"]);
    assert_eq!(sandbox.read("calls"), "");
}

#[test]
fn no_write_stops_at_the_verdict() {
    let sandbox = with_agent("");
    let receipt = sandbox.json(&["report", "sweep", "--no-write"]);
    assert_eq!(receipt["path"], Value::Null);
    assert_says(&receipt["notes"], "src/search.rs:4");
    assert!(!sandbox.project.join(".codearbiter").exists());
}

#[test]
fn the_report_says_if_the_tree_changed_meanwhile() {
    let sandbox = with_agent("mig*) echo edited >src/search.rs ;;");
    assert_says(
        sandbox.read(sandbox.json(SWEEP)["path"].as_str().unwrap()),
        "The tree changed during the sweep",
    );
}

/// A stand-in that speaks as `claude -p` does. Each reviewer makes the tool calls in `$reads`, as `quirks` sets it.
fn with_claude(quirks: &str) -> Sandbox {
    let sandbox = with_agent("");
    sandbox.configure("[agent]\nkind = \"claude\"");
    sandbox.write("project/src/other.rs", "");
    let script = format!(
        r#"cat >/dev/null
read_file() {{ echo '{{"type":"assistant","message":{{"content":[{{"type":"tool_use","id":"'$1'","name":"Read","input":{{"file_path":"'$2'"}}}}]}}}}'; }}
case $CA_TUI_ROLE in {quirks} *) read_file a "$PWD/src/search.rs" ;; esac
echo '{{"type":"result","subtype":"success","total_cost_usd":0.1,"structured_output":{{"status":"complete","findings":[]}}}}'"#
    );
    sandbox.script("claude", &script);
    sandbox
}

#[test]
fn a_reviewer_is_shown_with_the_files_that_it_opened() {
    let sandbox = with_claude("arch*) read_file a src/search.rs; read_file b src/other.rs ;;");
    sandbox.json(SWEEP);
    let mut cockpit = Cockpit::open(&sandbox);
    cockpit
        .expect("Reports")
        .press("3")
        .expect("What security opened")
        .expect("│ src/search.rs");
    assert!(!cockpit.screen().contains("src/other.rs"));
    cockpit
        .press("\t")
        .press("G")
        .expect("What architecture opened")
        .expect("│ src/other.rs");
}

#[test]
fn a_reviewer_that_opened_nothing_is_incomplete_whatever_it_says() {
    let denied = r#"echo '{"type":"user","message":{"content":[{"type":"tool_result","tool_use_id":"a","is_error":true}]}}'"#;
    let sandbox = with_claude(&format!(
        "auth*) ;; dep*) read_file a src/search.rs; {denied} ;; mig*) read_file a /etc/passwd ;;"
    ));
    let swept = sandbox.json(SWEEP);
    assert_eq!(swept["units"][0]["opened"], json!(["src/search.rs"]));
    assert_eq!(
        incomplete_units(&sandbox),
        [
            "auth-crypto-reviewer",
            "dependency-reviewer",
            "migration-reviewer"
        ]
    );
    let report = sandbox.read(swept["path"].as_str().unwrap());
    assert_says(&report, "1 of 2 files (50%): security 1, auth-crypto 0");
    assert_says(&report, "it opened no file");
}

#[test]
fn a_sweep_whose_reviewers_all_opened_files_passes() {
    let sandbox = with_claude("");
    assert_eq!(sandbox.json(SWEEP)["verdict"], "PASS");
    assert_eq!(sandbox.json(&["report", "check"])["ok"], true);
}

#[test]
fn a_reviewer_that_says_it_could_not_is_incomplete_and_a_bare_reply_is_taken_with_a_caveat() {
    let sandbox = with_agent(
        r#"auth*) echo "I could not read the repository." ;;
dep*) echo '{"status": "complete", "summary": "Unable to open any manifest.", "findings": []}'; exit ;;"#,
    );
    let swept = sandbox.json(SWEEP);
    assert_eq!(
        incomplete_units(&sandbox),
        ["auth-crypto-reviewer", "dependency-reviewer"]
    );
    assert_says(&swept["notes"][0], "completion not stated");
    assert_says(
        String::from_utf8_lossy(&sandbox.run(&["report", "show"]).stdout),
        "4 of 6 reviewers answered, completion not stated; auth-crypto and dependency did not finish",
    );
}

#[test]
fn a_sweep_that_finished_nothing_leaves_the_overrides_counted() {
    let sandbox = with_agent("*) exit 1 ;;");
    sandbox.write(
        "project/.codearbiter/overrides.log",
        "[2026-01-01] | BY: dev | GATE: H-01\n",
    );
    assert_eq!(sandbox.json(SWEEP)["verdict"], "INCOMPLETE");
    assert_eq!(
        sandbox.json(&["report", "list"])["overrides"]["since_checkpoint"],
        1
    );
}

#[test]
fn one_key_reruns_only_what_did_not_finish_and_the_new_report_says_what_it_carried_over() {
    let sandbox = with_agent("mig*) exit 1 ;;");
    sandbox.json(SWEEP);
    let first = reports(&sandbox)[0].clone();
    script_agent(&sandbox, "");
    sandbox.write("calls", "");
    sandbox.commit();

    let mut cockpit = crate::cockpit::Cockpit::open(&sandbox);
    cockpit
        .expect("Inbox")
        .press("3")
        .expect("rerun unfinished")
        .press("R")
        .expect("Run migration,")
        .confirm("Carry over security");
    wait_until("the rerun has written its report", || {
        reports(&sandbox).as_array().unwrap().len() == 2
    });
    let second = reports(&sandbox)[0].clone();
    assert_eq!(sandbox.read("calls"), "migration-reviewer\n");
    assert_eq!(incomplete_units(&sandbox), [""; 0]);
    assert_eq!(
        (&second["findings"]["high"], &second["source_commit"]),
        (&json!(1), &first["source_commit"])
    );
    assert_says(
        sandbox.read(second["path"].as_str().unwrap()),
        &format!("architecture from {}", first["file"].as_str().unwrap()),
    );
    assert_eq!(
        sandbox.error(&["report", "sweep", "--unfinished"]),
        "not_now"
    );
}

#[test]
fn nothing_is_carried_over_from_a_report_that_has_been_edited() {
    let sandbox = with_agent("mig*) exit 1 ;;");
    sandbox.append(
        sandbox.json(SWEEP)["path"].as_str().unwrap(),
        "\nChecked by hand.\n",
    );
    script_agent(&sandbox, "");
    let rerun = sandbox.json(&["report", "sweep", "--unfinished"]);
    assert_eq!(
        column(&rerun["units"], "unit"),
        json!(["migration-reviewer"])
    );
    assert_eq!(sandbox.json_exiting(5, &["report", "check"])["ok"], false);
}

#[test]
fn the_next_sweep_hears_of_dismissals_and_the_migration_reviewer_of_edited_migrations() {
    let sandbox = with_agent("");
    for schema in ["CREATE TABLE a", "CREATE TABLE b"] {
        sandbox.write("project/db/Migrations/001.rb", schema);
        sandbox.commit();
    }
    sandbox.json(SWEEP);
    sandbox.json(&[
        "report",
        "mark",
        "1",
        "dismissed",
        "--reason",
        "Only admins reach it",
    ]);
    // A copy of the prompt from before there was a place for them.
    sandbox.write(".config/ca-tui/prompts/sweep.md", "{{focus}}");
    sandbox.json(SWEEP);
    assert_says(
        sandbox.read("security-reviewer.prompt"),
        "(src/search.rs:4). Reason: Only admins reach it",
    );
    assert_says(
        sandbox.read("migration-reviewer.prompt"),
        "db/Migrations/001.rb",
    );
    assert!(!sandbox.read("security-reviewer.prompt").contains("001.rb"));
}

#[test]
fn a_sweep_by_some_reviewers_is_in_the_inbox_and_keeps_the_spaces_of_a_path() {
    let reply = r#"echo '{"findings": [{"severity": "LOW", "title": "Stale", "location": "My Docs/read me.py:5"}]}'; exit"#;
    let sandbox = with_agent(&format!("mig*) {reply} ;;"));
    sandbox.json(&["report", "sweep", "--units", "migration"]);
    let finding = &sandbox.json(&["report", "show"])["findings"]["items"][0];
    assert_eq!(finding["location"]["path"], "My Docs/read me.py");
    assert_says(&sandbox.json(&["status"])["items"], "partial");
}

#[test]
fn a_finding_in_uncommitted_work_is_not_followed_from_the_commit() {
    let sandbox = with_agent("");
    sandbox.write("project/src/search.rs", "a\nb\nc\ncheck_owner\nquery\n");
    sandbox.commit();
    sandbox.write("project/src/search.rs", "a\nb\nc\nquery\n");
    sandbox.json(SWEEP);
    let code = &sandbox.json(&["report", "show"])["findings"]["items"][0]["code"];
    assert_eq!(
        json!([code["state"], code["line_now"]]),
        json!(["unchanged", 4])
    );
}

#[test]
fn quitting_names_a_sweep_only_while_it_runs() {
    let sandbox = with_agent(&format!("mig*) {HANG} ;;"));
    let (sweep, _) = stuck(&sandbox);
    assert_says(
        Cockpit::parting_words(&sandbox),
        "Still running: the sweep of project. Start ca-tui again to follow or stop it.",
    );
    std::fs::remove_file(sandbox.home.join("hanging")).unwrap();
    sweep.finish();
    assert_eq!(Cockpit::parting_words(&sandbox).trim(), "");
}
