//! Seeing what each session is doing.

use serde_json::json;

use super::{Claude, Codex, FIRST, SECOND, THIRD, Tmux, listed};
use crate::cockpit::Cockpit;
use crate::sandbox::{Sandbox, assert_says, column, tool, wait_until};

#[test]
fn a_project_has_the_sessions_of_its_folders_and_worktrees_and_no_others() {
    let sandbox = Sandbox::new();
    sandbox.commit();
    sandbox.git(&["worktree", "add", "--quiet", "../side"]);
    sandbox.write("project/vendor/.git/HEAD", "");
    let start = |id, folder| Claude::start(&sandbox, id, &sandbox.home.join(folder));
    let _others = [
        start("nested", "project/vendor"),
        start("other", "project-two"),
    ];
    let _below = start(FIRST, "project/src");
    let _side = start(SECOND, "side");
    assert_eq!(listed(&sandbox, "id"), json!([FIRST, SECOND]));
    assert_eq!(
        listed(&sandbox, "project"),
        json!([sandbox.project, sandbox.project])
    );
    let rows = &sandbox.json(&["status"])["items"];
    assert_eq!(column(rows, "project"), json!(["project", "side"]));

    let both = sandbox.json(&["sessions", "-C", "../project-two"]);
    assert_eq!(
        column(&both["sessions"], "id"),
        json!([FIRST, SECOND, "other"])
    );
}

#[test]
fn what_a_dead_session_leaves_is_not_a_session() {
    let sandbox = Sandbox::new();
    let claude = Claude::start(&sandbox, FIRST, &sandbox.project);
    let codex = Codex::start(&sandbox, SECOND, &sandbox.project);
    codex.writes(json!({"type": "task_started"}));
    assert_eq!(listed(&sandbox, "agent"), json!(["claude", "codex"]));
    let mut cockpit = Cockpit::open(&sandbox);
    cockpit.expect("claude busy").expect("codex busy");
    drop((claude, codex));
    assert_eq!(listed(&sandbox, "id"), json!([]));
    cockpit.expect("Nothing is waiting for you");
}

#[test]
fn a_wait_is_one_row_with_or_without_hooks() {
    let sandbox = Sandbox::new();
    let mut claude = Claude::start(&sandbox, FIRST, &sandbox.project);
    let line = || String::from_utf8(sandbox.run(&["status", "--line"]).stdout).unwrap();
    let details = || column(&sandbox.json(&["status"])["items"], "detail");
    claude.runs("rm -r target");
    assert_eq!(line(), "\n");

    claude
        .set("waitingFor", "permission prompt")
        .set("status", "waiting");
    assert_eq!(line(), "1 permission\n");
    assert_eq!(details(), json!(["Bash rm -r target"]));

    let request = json!({"tool_name": "Bash", "tool_input": {"command": "rm -r target"}});
    claude.hook("PermissionRequest", request);
    assert_eq!(line(), "1 permission\n");
    assert_eq!(details(), json!(["Bash: rm -r target"]));
    assert_eq!(listed(&sandbox, "waiting_for"), json!(["permission"]));
}

#[test]
fn the_cockpit_follows_sessions_as_they_come_and_work() {
    let sandbox = Sandbox::new();
    let mut cockpit = Cockpit::open(&sandbox);
    cockpit.expect("Nothing is waiting for you");
    let claude = Claude::start(&sandbox, FIRST, &sandbox.project);
    cockpit.expect("claude busy").expect("you: Go.");
    sandbox.append(
        &claude.transcript,
        "{\"type\":\"novel\"}\n{\"type\":\"assis\n",
    );
    claude.says("Past \u{1b}]0;a title\u{7}the torn line.");
    cockpit
        .expect("agent: Past the torn line.")
        .expect("70 tokens");
    assert!(!cockpit.received().contains("a title"));

    let codex = Codex::start(&sandbox, THIRD, &sandbox.project);
    codex.writes(json!({"type": "agent_message", "message": "From the other one."}));
    cockpit
        .expect("codex busy")
        .press("j")
        .expect("agent: From the other one.");
    codex.writes(json!({"type": "task_complete"}));
    cockpit.expect("codex idle").expect("turn ended");
}

#[test]
fn a_long_transcript_is_read_from_its_end_and_says_so() {
    let sandbox = Sandbox::new();
    let claude = Claude::start(&sandbox, FIRST, &sandbox.project);
    let file = std::fs::File::options()
        .append(true)
        .open(&claude.transcript);
    file.unwrap().set_len(20 << 30).unwrap();
    sandbox.append(&claude.transcript, "\n");
    claude.says("At the end.");
    let session = &sandbox.json(&["sessions"])["sessions"][0];
    assert_eq!(session["last_message"], "At the end.");
    assert_eq!(
        [&session["partial"], &session["tokens_is_lower_bound"]],
        [true; 2]
    );
    assert_says(session, r#""cost_usd":null"#);
}

#[test]
fn one_key_goes_to_the_pane_of_the_selected_session() {
    let sandbox = Sandbox::new().with_tools(&["tmux"]);
    let tmux = Tmux(&sandbox);
    tmux.open_cockpit();
    let cat = tool("cat");
    let _sessions = [FIRST, SECOND].map(|id| {
        let window = ["new-window", "-d", "-P", "-F", "#{pane_pid}", "-n", id];
        let pid = tmux.run(&[&window[..], &[cat.to_str().unwrap(), "-"]].concat());
        let claude = Claude::in_process(&sandbox, id, &sandbox.project, pid.parse().unwrap());
        claude.says(id);
        tmux.expect(id);
        claude
    });
    tmux.press("G");
    tmux.expect(&format!("agent: {SECOND}"));
    tmux.press("t");
    wait_until("its window is shown", || {
        tmux.run(&["display-message", "-p", "#{window_name}"]) == SECOND
    });
}
