//! Who an answer is for: two projects, two checkouts and two sessions.

use std::process::{Command, Output};

use serde_json::{Value, json};

use crate::sandbox::{BINARY, Running, Sandbox, assert_says, tool, wait_until};
use crate::supervised::{TASKS, ask, listed, with_tasks};

/// A stand-in for a Claude Code session, which lasts as long as its process.
pub struct Session<'a> {
    sandbox: &'a Sandbox,
    pub id: &'static str,
    folder: &'static str,
    pid: u32,
    process: Option<Running>,
}

impl<'a> Session<'a> {
    /// `folder` is in the home folder.
    pub fn open(sandbox: &'a Sandbox, id: &'static str, folder: &'static str) -> Self {
        let mut process = Running::spawn(sandbox.program(tool("cat")));
        let session = Self {
            sandbox,
            id,
            folder,
            pid: process.child().id(),
            process: Some(process),
        };
        session.hook("SessionStart");
        session
    }

    pub fn die(&mut self) {
        self.process = None;
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = self.sandbox.program(BINARY);
        command
            .current_dir(self.sandbox.home.join(self.folder))
            .args(arguments);
        command
            .env("CLAUDE_CODE_SESSION_ID", self.id)
            .env("CLAUDE_PID", self.pid.to_string());
        command
    }

    fn question(&self, arguments: &[&str]) -> Value {
        self.json(&[&["question"], arguments].concat())
    }

    /// What a command of the session prints, whether or not it succeeds.
    pub fn json(&self, arguments: &[&str]) -> Value {
        let output = self
            .command(&[&["--json"], arguments].concat())
            .output()
            .unwrap();
        serde_json::from_slice(&output.stdout).unwrap()
    }

    fn ask_to_ship(&self) -> String {
        self.question(&["ask", "--task", "ship", "--kind", "sign-off", "Ship it?"])["id"]
            .as_str()
            .unwrap()
            .into()
    }

    pub fn start_hook(&self, mut command: Command, event: &str, mut payload: Value) -> Running {
        payload["hook_event_name"] = event.into();
        payload["session_id"] = self.id.into();
        payload["cwd"] = json!(self.sandbox.home.join(self.folder));
        command
            .arg("hook")
            .args((payload["rewake"] == true).then_some("--rewake"))
            .args((payload["stay"] == true).then_some("--stay"));
        Running::spawn(command).given(&payload.to_string())
    }

    pub fn hook_with(&self, event: &str, payload: Value) -> String {
        String::from_utf8(
            self.start_hook(self.command(&[]), event, payload)
                .finish()
                .stdout,
        )
        .unwrap()
    }

    pub fn hook(&self, event: &str) -> String {
        self.hook_with(event, json!({}))
    }

    pub fn rewake(&self) -> Running {
        self.start_hook(self.command(&[]), "Stop", json!({"rewake": true}))
    }
}

fn in_repository() -> Sandbox {
    let sandbox = with_tasks().with_tools(&["git"]);
    sandbox.commit();
    sandbox
}

fn approve(sandbox: &Sandbox, id: &str) -> Value {
    sandbox.json(&["question", "answer", id, "--approve"])
}

fn is_silent_success(output: &Output) -> bool {
    output.status.success() && output.stdout.is_empty() && output.stderr.is_empty()
}

#[test]
fn while_the_asker_lives_no_other_session_gets_its_answer_by_any_path() {
    let sandbox = in_repository();
    let [asker, other] = ["a", "b"].map(|id| Session::open(&sandbox, id, "project"));
    let id = asker.ask_to_ship();
    approve(&sandbox, &id);
    for event in ["SessionStart", "UserPromptSubmit", "Stop"] {
        assert_eq!(other.hook(event), "");
    }
    assert!(is_silent_success(&other.rewake().finish()));
    assert_eq!(other.question(&["next"])["action"], "task");
    for name in ["ship", &id] {
        assert_eq!(other.question(&["wait", name])["error"]["code"], "not_now");
    }
    assert_eq!(sandbox.error(&["question", "wait", &id]), "not_now");

    let brief = asker.question(&["next"]);
    assert_eq!(
        (&brief["approved"], &brief["taken_over_from"]),
        (&json!(true), &Value::Null)
    );
    assert_eq!(other.question(&["wait", &id])["error"]["code"], "not_now");
}

#[test]
fn two_sessions_that_ask_the_same_thing_each_get_their_own_answer() {
    let sandbox = in_repository();
    let [first, second] = ["a", "b"].map(|id| Session::open(&sandbox, id, "project"));
    approve(&sandbox, &first.ask_to_ship());
    sandbox.json(&["question", "answer", &second.ask_to_ship(), "--decline"]);
    assert_eq!(second.question(&["wait", "ship"])["approved"], false);
    assert_eq!(first.question(&["wait", "ship"])["approved"], true);
}

#[test]
fn an_answer_whose_asker_has_gone_is_mentioned_by_a_hook_and_taken_over_by_a_tool() {
    for ends_in_good_order in [true, false] {
        let sandbox = in_repository();
        let [mut asker, heir] = ["a", "b"].map(|id| Session::open(&sandbox, id, "project"));
        let id = asker.ask_to_ship();
        if ends_in_good_order {
            asker.hook("SessionEnd");
        } else {
            asker.die();
        }
        assert_says(&approve(&sandbox, &id)["notes"], "nothing is listening");
        assert_eq!(heir.hook("Stop"), "");
        let mention = heir.hook("UserPromptSubmit");
        assert!(
            mention.contains(&id) && !mention.contains("Approved"),
            "{mention}"
        );
        assert_eq!(heir.hook("UserPromptSubmit"), "");
        assert_eq!(listed(&sandbox, "state"), json!(["answered"]));
        assert_eq!(
            heir.question(&["next"])["taken_over_from"],
            "Claude Code session a"
        );
    }
}

#[test]
fn a_name_means_the_callers_own_project_and_an_agent_looks_no_further() {
    let sandbox = in_repository();
    sandbox.write("api/active.md", "");
    let (web, api) = (
        Session::open(&sandbox, "a", "project"),
        Session::open(&sandbox, "b", "api"),
    );
    let id = web.ask_to_ship();
    for name in ["ship", &id] {
        assert_eq!(api.question(&["wait", name])["error"]["code"], "not_found");
    }
    api.ask_to_ship();
    let person = sandbox
        .program(BINARY)
        .args(["question", "answer", "ship", "--approve"])
        .output()
        .unwrap();
    assert!(person.status.success(), "{person:?}");
    assert_eq!(
        api.question(&["wait", "ship", "--timeout", "0"])["error"]["code"],
        "timed_out"
    );
    assert_eq!(web.question(&["wait", "ship"])["approved"], true);
}

#[test]
fn a_session_hears_its_answer_after_it_has_changed_folder() {
    let sandbox = in_repository();
    sandbox.write("api/active.md", "");
    let mut session = Session::open(&sandbox, "a", "project");
    approve(&sandbox, &session.ask_to_ship());
    session.folder = "api";
    assert_says(session.hook("UserPromptSubmit"), "Approved");
}

#[test]
fn with_no_session_known_the_answer_is_the_checkouts_until_that_is_removed() {
    let sandbox = in_repository();
    sandbox.git(&["worktree", "add", "--quiet", "../second"]);

    let asked = sandbox
        .program(BINARY)
        .args([
            "-C",
            "../second",
            "question",
            "ask",
            "--task",
            "cache",
            "--park",
            "Where?",
        ])
        .output()
        .unwrap();
    assert!(asked.status.success(), "{asked:?}");
    sandbox.json(&["question", "answer", "cache", "On disk."]);
    let other = Session::open(&sandbox, "b", "project");
    assert_eq!(
        (
            other.hook("UserPromptSubmit"),
            &other.question(&["next"])["task"]
        ),
        (String::new(), &json!("docs"))
    );
    assert_says(sandbox.read("second/active.md"), "awaiting-input");

    sandbox.git(&["worktree", "remove", "--force", "../second"]);
    let brief = other.question(&["next"]);
    assert_eq!(brief["answer"], "On disk.");
    assert_says(&brief["taken_over_from"], "second");
    assert_eq!(sandbox.read("project/active.md"), TASKS);
}

#[test]
fn the_session_that_asked_cannot_approve() {
    let sandbox = in_repository();
    let session = Session::open(&sandbox, "a", "project");
    let id = session.ask_to_ship();
    assert_says(
        &session.question(&["answer", &id, "--approve"])["error"]["message"],
        "cannot approve",
    );
    assert_eq!(listed(&sandbox, "state"), json!(["waiting"]));
}

#[test]
fn a_tree_that_changes_under_a_sign_off_is_told_to_the_person_and_the_agent() {
    let sandbox = in_repository();
    sandbox.write("project/a.rs", "one");
    let id = ask(&sandbox, "Ship?", &["--kind", "sign-off", "--park"]);
    sandbox.write("project/a.rs", "one");
    sandbox.write("project/.codearbiter/checkpoints/2026-01-01.md", "None.");
    assert_eq!(listed(&sandbox, "tree_change"), json!([null]));
    assert_eq!(
        ask(&sandbox, "Ship?", &["--kind", "sign-off", "--park"]),
        id
    );

    sandbox.write("project/a.rs", "two");
    assert_says(sandbox.json(&["status"]), "the tree has changed");
    assert_says(
        &sandbox.json(&["question", "answer", &id, "--approve", "--dry-run"])["plan"]["warnings"],
        "a.rs changed",
    );
    let again = ask(&sandbox, "Ship?", &["--kind", "sign-off", "--park"]);
    assert_eq!(listed(&sandbox, "state"), json!(["waiting", "dropped"]));

    approve(&sandbox, &again);
    sandbox.commit();
    let brief = sandbox.json(&["question", "next"]);
    assert_eq!(
        (&brief["approved"], &brief["tree_changed"]),
        (&json!(true), &json!(true))
    );
    assert_says(
        &sandbox.json(&["question", "show", &again])["tree_change"],
        "HEAD moved",
    );
}

#[test]
fn text_that_the_model_is_told_to_distrust_carries_no_answer_and_wakes_it_once() {
    let sandbox = in_repository();
    let session = Session::open(&sandbox, "a", "project");
    let id = session.ask_to_ship();
    let sleeper = session.rewake();
    approve(&sandbox, &id);
    let output = sleeper.finish();
    let notice = String::from_utf8(output.stderr).unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert!(
        notice.contains(&id) && !notice.contains("Approved"),
        "{notice}"
    );

    let woken = session.hook_with(
        "UserPromptSubmit",
        json!({"prompt": format!("<task-notification>\n{notice}")}),
    );
    assert!(!woken.contains("Approved"), "{woken}");
    assert_eq!(session.hook("Stop"), "");
    assert!(is_silent_success(&session.rewake().finish()));
    assert_eq!(listed(&sandbox, "state"), json!(["answered"]));
    assert_eq!(session.question(&["next"])["approved"], true);
}

#[test]
fn no_hook_holds_up_a_headless_run_or_outlives_its_session() {
    let sandbox = in_repository();
    let mut session = Session::open(&sandbox, "a", "project");
    session.ask_to_ship();
    let mut headless = session.command(&[]);
    headless.env("CLAUDE_CODE_ENTRYPOINT", "sdk-cli");
    assert!(is_silent_success(
        &session
            .start_hook(headless, "Stop", json!({"rewake": true}))
            .finish()
    ));

    session.hook_with(
        "PermissionRequest",
        json!({"tool_name": "Bash", "tool_input": {"command": "cargo publish"}}),
    );
    assert_says(sandbox.json(&["status"]), "cargo publish");
    let locks = || {
        std::fs::read_dir(sandbox.home.join(".local/state/ca-tui/locks"))
            .unwrap()
            .count()
    };
    let before = locks();
    let sleeper = session.rewake();
    wait_until("the hook is waiting", || locks() > before);
    session.die();
    assert!(is_silent_success(&sleeper.finish()));
    assert_eq!(sandbox.json(&["status"])["summary"], "1 sign-off");
}

#[test]
fn an_idle_codex_is_woken_with_a_notice_and_a_working_one_is_left_to_its_hook() {
    for (last_event, is_woken) in [("task_complete", true), ("task_started", false)] {
        let mut sandbox = with_tasks();
        sandbox.script("codex", r#"echo "$*" >>"$HOME/codex-calls""#);
        let rollout = sandbox.write(
            "rollout-1.jsonl",
            format!(
                "{}\n",
                json!({"type": "event_msg", "payload": {"type": last_event}})
            ),
        );
        let hook = |sandbox: &Sandbox, event: &str| {
            let payload =
                json!({"hook_event_name": event, "session_id": "t1", "transcript_path": rollout});
            String::from_utf8(
                sandbox
                    .run_with_input(&["hook"], &payload.to_string())
                    .stdout,
            )
            .unwrap()
        };
        hook(&sandbox, "SessionStart");
        sandbox
            .environment
            .push(("CODEX_THREAD_ID".into(), "t1".into()));
        let id = ask(&sandbox, "Where?", &[]);
        sandbox.environment.pop();
        sandbox.json(&["question", "answer", &id, "On disk."]);
        let calls = sandbox.read("codex-calls");
        assert_eq!(
            calls.starts_with("queue --thread t1 --message An answer"),
            is_woken,
            "{calls}"
        );
        assert!(!calls.contains("On disk."));
        assert_says(hook(&sandbox, "Stop"), "On disk.");
    }
}

#[test]
fn an_approval_that_has_been_used_covers_no_later_change_and_no_other_session() {
    let sandbox = in_repository();
    let mut asker = Session::open(&sandbox, "a", "project");
    let other = Session::open(&sandbox, "b", "project");
    approve(&sandbox, &asker.ask_to_ship());
    assert_eq!(asker.question(&["next"])["tree_changed"], false);

    sandbox.write("project/later.rs", "");
    assert_eq!(asker.question(&["wait", "ship"])["tree_changed"], true);
    asker.die();
    assert_eq!(
        other.question(&["wait", "ship"])["error"]["code"],
        "already_done"
    );
}

#[test]
fn next_gives_a_session_its_own_answer_from_a_folder_that_it_has_left() {
    let sandbox = in_repository();
    sandbox.write("api/active.md", "");
    let mut session = Session::open(&sandbox, "a", "api");
    approve(&sandbox, &session.ask_to_ship());
    session.folder = "project";
    assert_ne!(
        Session::open(&sandbox, "b", "project").question(&["next"])["action"],
        "resume"
    );
    assert_eq!(session.question(&["next"])["approved"], true);
}
