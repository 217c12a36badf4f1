//! Answering the questions that other tools park. These also run through the real gh: see `GitHub::new`.

mod cockpit;
mod confirm;
mod inbox;
mod task;

use serde_json::Value;

use crate::github::GitHub;
use crate::sandbox::Sandbox;

const QUESTIONS: &str = "# Questions

## Open

### Q7. cache_rework — Where should the cache live?
- task: active/cache_rework.md
- issue: ISSUE
- kind: question
- ask: Where should the cache live?
- options: (a) In memory (recommended) · (b) On disk
- asked: 2026-11-20T08:41Z

## Deferred

## Answered

## Dropped
";

const CONFIRMS: &str = "# Open questions

- [CONFIRM-01] **Keep exports?** They are large.
- [CONFIRM-02] **Which region?** It depends on CONFIRM-01.
";

fn active(pointer: &str) -> String {
    format!(
        "## cache-rework\n- status: awaiting-input — where the cache lives\n- question: {pointer}\n"
    )
}

pub fn parked_task(pointer: &str) -> (Sandbox, GitHub) {
    let (sandbox, github) = (Sandbox::new(), GitHub::new());
    github.install(&sandbox);
    sandbox.write("project/active.md", active(pointer));
    (sandbox, github)
}

/// The same task with an entry in `questions.md`, pushed to the bare repository `~/origin`.
pub fn inbox_entry(pointer: &str) -> (Sandbox, GitHub) {
    let (sandbox, github) = parked_task(pointer);
    let sandbox = sandbox.with_tools(&["git", "awk", "tr"]);
    sandbox.script("python3", r#"exec /bin/sh "$@""#);
    sandbox.write(
        "project/questions.md",
        QUESTIONS.replace("ISSUE", pointer.split('#').next().unwrap()),
    );
    sandbox.write(
        "project/active/cache_rework.md",
        "## Answers from the human\n",
    );
    sandbox.write(
        "project/scripts/questions_edit.py",
        include_str!("../scripts/questions_edit.sh"),
    );
    sandbox.write("project/scripts/lifecycle.py", "");
    sandbox.commit();
    sandbox.git(&[
        "init",
        "--quiet",
        "--bare",
        "--initial-branch=main",
        "../origin",
    ]);
    sandbox.git(&[
        "remote",
        "add",
        "origin",
        sandbox.home.join("origin").to_str().unwrap(),
    ]);
    sandbox.git(&["push", "--quiet", "origin", "main"]);
    (sandbox, github)
}

pub fn open_confirms() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("project/.codearbiter/open-questions.md", CONFIRMS);
    sandbox
}

pub fn on_main(sandbox: &Sandbox, path: &str) -> String {
    sandbox.git(&["-C", "../origin", "show", &format!("main:{path}")])
}

/// The subjects of main's commits, newest first.
pub fn history(sandbox: &Sandbox) -> Vec<String> {
    sandbox
        .git(&["-C", "../origin", "log", "--format=%s", "main"])
        .lines()
        .map(String::from)
        .collect()
}

pub fn shown(sandbox: &Sandbox, question: &str) -> Value {
    sandbox.json(&["--offline", "question", "show", question])
}

/// Sends an answer that someone else may have sent first.
fn retry(sandbox: &Sandbox, arguments: &[&str]) {
    let output = sandbox.run(&[&["--json"], arguments].concat());
    let reply: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert!(
        output.status.success() || reply["error"]["code"] == "already_done",
        "{reply}"
    );
}
