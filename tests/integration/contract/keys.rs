//! Ids, lock names, state paths and comment markers. Two releases that run side by side must agree on each.

use std::os::unix::fs::MetadataExt;

use serde_json::{Value, json};

use crate::answering::{inbox_entry, parked_task};
use crate::github::{QUESTION, issue};
use crate::memory::{mindstone, propose};
use crate::sandbox::{Sandbox, assert_says};
use crate::scene::{SPEC, Scene, TITLE};
use crate::supervised::{ask, listed, with_tasks};
use crate::sweep::with_agent;

/// FNV-1a, folded to 48 bits.
fn fingerprint(parts: &[&str]) -> String {
    let bytes = parts.iter().flat_map(|part| part.bytes().chain([0]));
    let hash = bytes.fold(0xCBF2_9CE4_8422_2325_u64, |hash, byte| {
        (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01B3)
    });
    format!("{:012x}", (hash ^ (hash >> 48)) & 0xFFFF_FFFF_FFFF)
}

fn state(sandbox: &Sandbox, folder: &str, name: &str) -> String {
    format!(
        "{}/.local/state/ca-tui/{folder}/{}",
        sandbox.home.display(),
        fingerprint(&[name])
    )
}

#[track_caller]
fn assert_exists(path: &str) {
    assert!(std::path::Path::new(path).exists(), "{path} is missing");
}

#[track_caller]
fn assert_locked(sandbox: &Sandbox, names: &[String]) {
    for name in names {
        assert!(
            std::path::Path::new(&state(sandbox, "locks", name)).exists(),
            "no lock was taken for: {name}"
        );
    }
}

fn project(sandbox: &Sandbox) -> &str {
    sandbox.project.to_str().unwrap()
}

#[test]
fn local_questions() {
    let sandbox = with_tasks();
    let id = ask(&sandbox, "Where?", &["--park", "--option", "A \"b\""]);
    let dir = state(&sandbox, "questions", project(&sandbox));
    assert_exists(&format!("{dir}/{id}.json"));
    assert_says(
        sandbox.read("project/active.md"),
        &format!("- question: ca-tui:{id} Where?"),
    );

    sandbox.error(&["question", "answer", &id, "--approve", "Typed."]);
    assert_exists(
        &(state(
            &sandbox,
            "drafts",
            &format!("answer {} local {id}", project(&sandbox)),
        ) + ".json"),
    );
    sandbox.json(&["question", "answer", &id, "Here."]);
    sandbox.run_with_input(
        &["hook"],
        r#"{"hook_event_name": "SessionStart", "session_id": "s"}"#,
    );
    assert_exists(&format!("{dir}/closed/{id}.json"));
    let identity = fingerprint(&[
        "cache",
        r#"(Question, false, [Choice { text: "A \"b\"", detail: None }])"#,
        "Where?",
    ]);
    let locks = [
        "projects".into(),
        format!("ask {dir} {identity}"),
        format!("record {id}"),
        format!("question {id}"),
        format!("hand over {dir}"),
        format!("{}/active.md", project(&sandbox)),
    ];
    assert_locked(&sandbox, &locks);
}

#[test]
fn other_tools_questions_and_their_comments() {
    let (sandbox, github) = parked_task(QUESTION);
    sandbox.write(
        "project/.codearbiter/open-questions.md",
        "- [CONFIRM-01] Keep exports?\n",
    );
    let key = format!("cache-rework {QUESTION}");
    let task = format!("t-{}", fingerprint(&[project(&sandbox), &key]));
    let confirm = format!(
        "c-{}",
        fingerprint(&[project(&sandbox), "CONFIRM-01", "Keep exports?"])
    );
    assert_eq!(listed(&sandbox, "id"), json!([task, confirm]));
    sandbox.json(&["question", "answer", &task, "On disk."]);
    assert_eq!(
        github.last_comment(1),
        format!(
            "Answer: On disk.\n\n<!-- ca-tui:{} -->",
            fingerprint(&[&key])
        )
    );
    assert_exists(&format!(
        "{}/{task}.json",
        state(&sandbox, "answers", project(&sandbox))
    ));
    assert_exists(&(state(&sandbox, "threads", &issue(1)) + ".json"));
    let id = ask(&sandbox, "Where?", &["--issue", &issue(1)]);
    assert_says(
        github.last_comment(1),
        &format!("<!-- ca-tui question {{\"version\":1,\"id\":\"{id}\""),
    );
    sandbox.json(&["question", "answer", &id, "Here."]);
    assert_eq!(github.last_comment(1), format!("Answer ({id}): Here."));

    let (sandbox, github) = inbox_entry(QUESTION);
    assert_eq!(
        listed(&sandbox, "id"),
        json!([format!("i-{}", fingerprint(&[project(&sandbox), "Q7"]))])
    );
    sandbox.json(&["question", "answer", "Q7", "Here.", "--push"]);
    assert_says(
        github.last_comment(1),
        &format!("<!-- ca-tui:{} -->", fingerprint(&["Q7 answer 0"])),
    );
    assert_locked(&sandbox, &[format!("worktree {}", project(&sandbox))]);
}

#[test]
fn reviews() {
    let scene = Scene::with_agent();
    scene.mark("robustness-reviewer-1", "fail");
    scene.start(&[]);
    scene.await_stage("gate");
    let id = scene.review()["id"].as_str().unwrap().to_owned();
    let keys: Vec<Value> = scene.json(&["status"])["items"]
        .as_array()
        .unwrap()
        .iter()
        .map(|item| item["key"].clone())
        .collect();
    for key in [
        format!("review {id} Gate 0"),
        format!("review {id} Failed(\"robustness\") 1"),
    ] {
        assert!(keys.contains(&json!(key)), "{key} is not in {keys:?}");
    }
    scene.json(&["review", "gate", TITLE, "--run"]);
    let workspace = scene.workspace("coherence").display().to_string();
    assert_locked(
        &scene,
        &[
            format!("start {}", scene.home.join(SPEC).display()),
            format!("runner {workspace}"),
            format!("review {id}"),
        ],
    );
    for slot in [workspace.clone(), format!("{workspace} crosscutting")] {
        assert_exists(&(state(&scene, "launches", &slot) + ".log"));
    }
}

#[test]
fn sweeps() {
    let sandbox = with_agent(
        r#"security*) cat "$HOME"/.local/state/ca-tui/sweeps/*/*/run.json >"$HOME/run.json" ;;"#,
    );
    let commit = sandbox.commit();
    let changed = sandbox.write("project/src/search.rs", "changed");
    sandbox.json(&["report", "sweep", "--units", "security"]);
    let tree = fingerprint(&[&format!(
        "Some({commit:?}) [({changed:?}, {})]",
        stamp(&changed)
    )]);
    assert_eq!(
        serde_json::from_str::<Value>(&sandbox.read("run.json")).unwrap()["tree"],
        tree
    );
    assert_exists(&state(&sandbox, "sweeps", project(&sandbox)));
    assert_locked(&sandbox, &[format!("begin sweep {}", project(&sandbox))]);
    assert_eq!(
        sandbox.json(&["report", "show"])["findings"]["items"][0]["id"],
        "d74835f5"
    );
}

fn stamp(path: &std::path::Path) -> String {
    let file = path.metadata().unwrap();
    format!(
        "Some(Stamp {{ len: {}, inode: {}, modified: SystemTime {{ tv_sec: {}, tv_nsec: {} }}, changed: ({}, {}) }})",
        file.len(),
        file.ino(),
        file.mtime(),
        file.mtime_nsec(),
        file.ctime(),
        file.ctime_nsec()
    )
}

#[test]
fn memory() {
    let sandbox = mindstone();
    let id = propose(&sandbox, &crate::memory::draft());
    let spelled_out = concat!(
        r#"Draft { summary: Summary { title: "Payment work", decisions: ["Round down"], patterns: [], mistakes: [], novel_situations: [] }, "#,
        r#"memories: [Use { file: "design_holds.md", outcome: Prevented, reason: "Kept the expiry" }], "#,
        r#"new_memories: [NewMemory { file: "feedback_refunds.md", description: "Refunds round down", body: "Use whole cents.", "#,
        r#"question: "How are refunds rounded?" }], "#,
        r#"edits: [Replacement { file: "IDENTITY.md", find: "fast", replace: "carefully", question: "" }], log_entry: "" } None"#,
    );
    assert_eq!(
        id,
        format!("m-{}", fingerprint(&[project(&sandbox), spelled_out]))
    );
    let dir = state(&sandbox, "memory", project(&sandbox));
    assert_exists(&format!("{dir}/proposals/{id}.json"));
    sandbox.json(&["memory", "apply", &id]);
    sandbox.json(&["memory", "index"]);
    assert_exists(&format!("{dir}/applied/000000.json"));
    let memories = sandbox.project.join("orchestrator/memory");
    assert_locked(
        &sandbox,
        &[
            format!("proposal {id}"),
            format!("memory {}", memories.display()),
            format!("index {}", project(&sandbox)),
        ],
    );

    let index = rusqlite::Connection::open(format!("{dir}/index.db")).unwrap();
    let stored: String = index
        .query_row(
            "SELECT stamp FROM sources WHERE file = 'design_holds.md'",
            [],
            |row| row.get(0),
        )
        .unwrap();
    assert_eq!(stored, stamp(&memories.join("design_holds.md")));
}
