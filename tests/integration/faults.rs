//! Oversized input, things that are not files, and a state folder that cannot be used.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;
use std::process::Output;

use serde_json::{Value, json};

use crate::sandbox::{BINARY, Sandbox, assert_says, column, tool};

const CONFIRMS: &str = "project/.codearbiter/open-questions.md";
const REPORT: &str = "project/.codearbiter/checkpoints/2026-02-03.md";
const STATE: &str = ".local/state/ca-tui";
const ANSWER: &[&str] = &["question", "answer", "CONFIRM-1", "Thirty days."];
const WORKSPACE: &str = "reviews/project/seats-coherence-20260203-040506";

/// Each document that is read whole, and a command that reads it.
const DOCUMENTS: [(&str, &[&str]); 7] = [
    (REPORT, &["report", "list"]),
    (CONFIRMS, &["question", "list"]),
    ("project/active.md", &["question", "list"]),
    ("project/questions.md", &["question", "list"]),
    (
        "project/orchestrator/memory/design_holds.md",
        &["memory", "list"],
    ),
    (
        "reviews/project/seats-coherence-20260203-040506/tracker.md",
        &["review", "list"],
    ),
    (".config/ca-tui/config.toml", &["status"]),
];

fn project() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write(CONFIRMS, "- [CONFIRM-1] Keep exports?\n");
    sandbox.write(format!("{WORKSPACE}/progress.log"), "");
    sandbox.write(format!("{WORKSPACE}/.mode"), "coherence");
    sandbox
}

/// Runs a command with `--json`, after the shell has done `preamble`.
fn run_after(sandbox: &Sandbox, preamble: &str, arguments: &[&str]) -> Output {
    let script = format!("{preamble}; exec \"$0\" \"$@\"");
    sandbox
        .program(tool("sh"))
        .args(["-c", &script, BINARY, "--json"])
        .args(arguments)
        .output()
        .unwrap()
}

/// What a command says within 256 MiB, having ended by itself.
fn under_memory_cap(sandbox: &Sandbox, arguments: &[&str]) -> String {
    let output = run_after(sandbox, "ulimit -d 262144", arguments);
    assert!(
        matches!(output.status.code(), Some(0 | 1)),
        "{arguments:?}: {output:?}"
    );
    String::from_utf8(output.stdout).unwrap()
}

/// Puts what `make` makes in the place of each document in turn, and expects the reason to be given.
fn in_place_of_each_document(make: impl Fn(&Path), reason: &str) {
    for (document, command) in DOCUMENTS {
        let sandbox = project();
        let path = sandbox.write(document, "");
        fs::remove_file(&path).unwrap();
        make(&path);
        let said = under_memory_cap(&sandbox, command);
        assert!(said.contains(reason), "{document}: {said}");
    }
}

#[test]
fn a_document_of_a_gigabyte_is_refused_unread() {
    in_place_of_each_document(
        |path| fs::File::create(path).unwrap().set_len(1 << 30).unwrap(),
        "16 MiB",
    );
}

#[test]
fn a_fifo_hangs_nothing() {
    let make = |path: &Path| {
        assert!(
            Sandbox::new()
                .program(tool("mkfifo"))
                .arg(path)
                .status()
                .unwrap()
                .success()
        )
    };
    in_place_of_each_document(make, "not a regular file");
}

#[test]
fn a_device_hangs_nothing() {
    in_place_of_each_document(
        |path| symlink("/dev/zero", path).unwrap(),
        "not a regular file",
    );
}

#[test]
fn a_link_loop_hangs_nothing() {
    in_place_of_each_document(|path| symlink(path, path).unwrap(), "symbolic links");
}

#[test]
fn a_log_line_longer_than_memory_is_counted_as_unreadable() {
    let sandbox = project();
    let log = format!("{WORKSPACE}/progress.log");
    fs::File::create(sandbox.home.join(&log))
        .unwrap()
        .set_len(300 << 20)
        .unwrap();
    sandbox.append(log, "\n");
    let listed: Value =
        serde_json::from_str(&under_memory_cap(&sandbox, &["review", "list"])).unwrap();
    assert_eq!(
        column(&listed["reviews"][0]["dimensions"], "unreadable_lines"),
        json!([1])
    );
}

#[test]
fn bottomless_nesting_is_refused() {
    let sandbox = project();
    sandbox.write(
        REPORT,
        format!("### BLOCKS\n\n{} deep\n", ">".repeat(200_000)),
    );
    assert_says(
        under_memory_cap(&sandbox, &["report", "show", "2026-02-03"]),
        "limit of 128",
    );
    let proposal = sandbox.write(
        "proposal.json",
        format!("{{\"summary\": {}", "[".repeat(200_000)),
    );
    assert_says(
        under_memory_cap(&sandbox, &["memory", "propose", proposal.to_str().unwrap()]),
        "\"error\"",
    );
}

#[test]
fn an_overlong_answer_is_refused_with_the_limit() {
    let sandbox = project();
    let answer = "x".repeat(60_001);
    assert_says(
        under_memory_cap(&sandbox, &["question", "answer", "CONFIRM-1", &answer]),
        "60",
    );
    assert_says(sandbox.read(CONFIRMS), "[CONFIRM-1]");
}

#[track_caller]
fn assert_refused_and_then_answered_once(sandbox: &Sandbox, refused: &Output, mend: impl FnOnce()) {
    assert_eq!(refused.status.code(), Some(1), "{refused:?}");
    assert_says(String::from_utf8_lossy(&refused.stdout), ".local/state");
    assert_eq!(sandbox.read(CONFIRMS), "- [CONFIRM-1] Keep exports?\n");
    mend();
    sandbox.json(ANSWER);
    assert_eq!(sandbox.read(CONFIRMS).matches("Thirty days").count(), 1);
}

#[test]
fn when_nothing_can_be_written_nothing_is_done() {
    let sandbox = project();
    let refused = run_after(&sandbox, "trap '' XFSZ; ulimit -f 0", ANSWER);
    assert_refused_and_then_answered_once(&sandbox, &refused, || {});
}

#[test]
fn without_a_state_folder_things_can_be_read_but_not_decided() {
    let sandbox = project();
    let obstacle = sandbox.write(STATE, "");
    assert_eq!(
        column(&sandbox.json(&["question", "list"])["questions"], "ref"),
        json!(["CONFIRM-1"])
    );
    let refused = run_after(&sandbox, ":", ANSWER);
    assert_refused_and_then_answered_once(&sandbox, &refused, || {
        fs::remove_file(obstacle).unwrap()
    });
}

#[test]
fn a_damaged_record_is_named_and_hides_no_other() {
    let sandbox = project();
    let ask = |task| {
        sandbox.json(&["question", "ask", "--task", task, "Which?"])["id"]
            .as_str()
            .unwrap()
            .to_owned()
    };
    let (damaged, sound) = (ask("export"), ask("import"));
    let questions = fs::read_dir(sandbox.home.join(STATE).join("questions"))
        .unwrap()
        .next()
        .unwrap()
        .unwrap();
    sandbox.write(
        questions.path().join(format!("{damaged}.json")),
        "{\"version\": 1, \"as",
    );
    sandbox.append(format!("{STATE}/journal.jsonl"), "{\"version\": 1, \"to");

    let listed = sandbox.json(&["question", "list"]);
    assert_says(&listed["problems"], &format!("{damaged}.json is damaged"));
    sandbox.json(&["question", "answer", &sound, "CSV"]);
    assert_says(sandbox.json(&["journal"]), "question answer");
}

#[test]
fn state_is_private_to_its_user() {
    fn assert_private(path: &Path) {
        assert_eq!(
            fs::metadata(path).unwrap().permissions().mode() & 0o077,
            0,
            "{}",
            path.display()
        );
        fs::read_dir(path)
            .into_iter()
            .flatten()
            .for_each(|entry| assert_private(&entry.unwrap().path()));
    }
    let sandbox = project();
    for command in [ANSWER, &["question", "ask", "--task", "export", "Which?"]] {
        assert!(run_after(&sandbox, "umask 0", command).status.success());
    }
    assert_private(&sandbox.home.join(STATE));
}
