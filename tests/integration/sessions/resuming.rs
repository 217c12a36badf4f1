//! Restarting a task whose question has been answered.

use std::io::Read;
use std::os::unix::net::UnixListener;

use serde_json::{Value, json};

use super::{Claude, Codex, FIRST, SECOND, Tmux};
use crate::answering::parked_task;
use crate::cockpit::Cockpit;
use crate::github::QUESTION;
use crate::sandbox::{Running, Sandbox, assert_says, column, wait_until};

const RESUME: &[&str] = &["question", "resume", "cache"];

/// An agent that notes where and how it was started, a word to a line.
fn install(sandbox: &Sandbox, name: &str) {
    sandbox.script(name, r#"printf '%s\n' "$PWD" "$@" >>"$HOME/started""#);
}

fn started(sandbox: &Sandbox) -> Vec<String> {
    wait_until("the agent has started", || {
        !sandbox.read("started").is_empty()
    });
    sandbox.read("started").lines().map(String::from).collect()
}

fn ask_and_answer(sandbox: &Sandbox, asker: &Claude<'_>) {
    Running::spawn(asker.command(&["--json", "question", "ask", "--task", "cache", "Where?"]))
        .json();
    assert_eq!(sandbox.error(RESUME), "not_now");
    sandbox.json(&["question", "answer", "cache", "WALRUS"]);
}

fn rows(sandbox: &Sandbox) -> Value {
    column(&sandbox.json(&["status"])["items"], "kind")
}

#[test]
fn a_live_session_is_woken_once_and_no_other_is_and_the_row_stays_until_it_collects() {
    let sandbox = Sandbox::new();
    install(&sandbox, "claude");
    let [(_other, not_asked), (asker, asked)] = [FIRST, SECOND].map(|id| {
        let mut claude = Claude::start(&sandbox, id, &sandbox.project);
        let path = sandbox.home.join(&id[..8]);
        claude.set("messagingSocketPath", path.to_str().unwrap());
        let socket = UnixListener::bind(path).unwrap();
        socket.set_nonblocking(true).unwrap();
        (claude, socket)
    });
    ask_and_answer(&sandbox, &asker);
    assert_eq!(sandbox.json(RESUME)["how"], "woken");
    assert_eq!(sandbox.error(RESUME), "already_done");

    let mut sent = String::new();
    asked.accept().unwrap().0.read_to_string(&mut sent).unwrap();
    assert_says(&sent, "is ready in ca-tui");
    assert!(!sent.contains("WALRUS"));
    assert!(asked.accept().is_err() && not_asked.accept().is_err());
    assert_eq!(sandbox.read("started"), "");
    assert_eq!(rows(&sandbox), json!(["answered", "busy", "busy"]));
    Running::spawn(asker.command(&["--json", "question", "next"])).json();
    assert_eq!(rows(&sandbox), json!(["busy", "busy"]));
}

#[test]
fn a_live_session_that_cannot_be_reached_is_not_opened_again() {
    let sandbox = Sandbox::new();
    install(&sandbox, "claude");
    let asker = Claude::start(&sandbox, FIRST, &sandbox.project);
    ask_and_answer(&sandbox, &asker);
    assert_eq!(sandbox.error(RESUME), "launch_failed");
    std::fs::remove_dir_all(sandbox.home.join(".claude/sessions")).unwrap();
    assert_eq!(sandbox.error(&[RESUME, &["--dry-run"]].concat()), "not_now");
    assert_eq!(sandbox.read("started"), "");
}

#[test]
fn a_session_that_has_gone_is_reopened_in_the_terminal_but_never_unattended() {
    let sandbox = Sandbox::new();
    install(&sandbox, "claude");
    ask_and_answer(&sandbox, &Claude::start(&sandbox, FIRST, &sandbox.project));
    assert_eq!(sandbox.error(RESUME), "not_now");

    let mut cockpit = Cockpit::open(&sandbox);
    cockpit
        .expect("not resumed yet")
        .expect("R resume")
        .press("R");
    cockpit.expect(&format!("--resume {FIRST}"));
    assert_eq!(sandbox.read("started"), "");
    cockpit
        .confirm("until it exits")
        .expect("Gave the agent the terminal");
    assert_eq!(
        started(&sandbox)[..3],
        [sandbox.project.to_str().unwrap(), "--resume", FIRST]
    );
    cockpit
        .expect("not resumed yet")
        .press("R")
        .expect("was restarted");
}

#[test]
fn a_session_with_two_answered_tasks_is_reopened_once() {
    let sandbox = Sandbox::new();
    install(&sandbox, "claude");
    let asker = Claude::start(&sandbox, FIRST, &sandbox.project);
    ask_and_answer(&sandbox, &asker);
    Running::spawn(asker.command(&["--json", "question", "ask", "--task", "logs", "Where?"]))
        .json();
    sandbox.json(&["question", "answer", "logs", "Here."]);
    drop(asker);
    let _terminal = Cockpit::open_with(&sandbox, RESUME, (120, 30));
    started(&sandbox);
    assert_eq!(
        sandbox.error(&["question", "resume", "logs", "--dry-run"]),
        "already_done"
    );
}

#[test]
fn a_session_that_was_resumed_in_a_new_process_keeps_its_answer() {
    let sandbox = Sandbox::new();
    ask_and_answer(&sandbox, &Claude::start(&sandbox, FIRST, &sandbox.project));
    let [resumed, other] = [FIRST, SECOND].map(|id| Claude::start(&sandbox, id, &sandbox.project));
    let next = |claude: &Claude<'_>| {
        Running::spawn(claude.command(&["--json", "question", "next"]))
            .json()
            .to_string()
    };
    assert!(!next(&other).contains("WALRUS"));
    assert_says(next(&resumed), "WALRUS");
}

#[test]
fn in_tmux_it_gets_a_window_and_a_folders_name_stays_text() {
    let sandbox = Sandbox::new().with_tools(&["tmux"]);
    install(&sandbox, "claude");
    let folder = sandbox.project.join("#{pid};");
    ask_and_answer(&sandbox, &Claude::start(&sandbox, FIRST, &folder));
    let tmux = Tmux(&sandbox);
    tmux.open_cockpit();
    tmux.expect("R resume");
    tmux.press("R");
    tmux.expect("tmux window");
    // A confirmation ignores a key that comes too soon.
    wait_until("it is confirmed", || {
        tmux.press("Enter");
        !sandbox.read("started").is_empty()
    });
    assert_eq!(
        started(&sandbox)[..3],
        [folder.to_str().unwrap(), "--resume", FIRST]
    );
}

#[test]
fn a_tasks_session_field_gives_an_id_and_never_a_command() {
    let (sandbox, _github) = parked_task(QUESTION);
    install(&sandbox, "codex");
    sandbox.append(
        "project/active.md",
        format!("- session: codex resume {FIRST} --yolo; touch x\n"),
    );
    sandbox.json(&["question", "answer", "cache-rework", "On disk."]);
    let dry_run = ["question", "resume", "cache-rework", "--dry-run"];
    assert_says(sandbox.json(&dry_run), "without its history");

    let window = Codex::start(&sandbox, FIRST, &sandbox.project);
    assert_says(sandbox.json(&dry_run), "Wake Codex session");
    drop(window);
    let mut terminal = Cockpit::in_shell(&sandbox, r#"exec "$@" question resume cache-rework"#);
    terminal.expect("Reopen Codex session").child.expect_exit();
    let words = started(&sandbox);
    assert_eq!(words[1..3], ["resume", FIRST]);
    assert_eq!(
        words[3..],
        [
            sandbox.json(&["question", "show", "cache-rework"])["relaunch"]
                .as_str()
                .unwrap()
        ]
    );
}
