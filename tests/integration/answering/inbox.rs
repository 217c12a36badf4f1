//! Entries of `questions.md`, whose answer is a comment and a commit on main.

use serde_json::json;

use super::{history, inbox_entry, on_main, retry, shown};
use crate::github::{self, QUESTION};
use crate::sandbox::{Sandbox, assert_says, column};

const ANSWER: &[&str] = &["question", "answer", "Q7", "--option", "2", "--push"];
const COMMENT: &str = "Answer (Q7, from the questions inbox): (b) On disk";
const RECORDED: [&str; 2] = ["questions: answer Q7", "Work"];

/// Pushes a commit from another clone.
fn push_from_elsewhere(sandbox: &Sandbox, path: &str, content: &str) {
    sandbox.git(&["clone", "--quiet", "../origin", "../other"]);
    sandbox.write(format!("other/{path}"), content);
    sandbox.git(&[
        "-C",
        "../other",
        "commit",
        "--quiet",
        "--all",
        "--message=Elsewhere",
    ]);
    sandbox.git(&["-C", "../other", "push", "--quiet"]);
}

fn worktrees(sandbox: &Sandbox) -> usize {
    sandbox.git(&["worktree", "list"]).lines().count()
}

#[test]
fn an_answer_is_posted_recorded_and_resumed_without_touching_the_checkout() {
    let (sandbox, github) = inbox_entry(QUESTION);
    sandbox.append(
        "project/active/cache_rework.md",
        "An agent's unsaved work.\n",
    );
    let checkout = || {
        [
            ["status", "--short"],
            ["rev-parse", "HEAD"],
            ["diff", "HEAD"],
        ]
        .map(|git| sandbox.git(&git))
    };
    let before = checkout();
    assert_eq!(
        column(&sandbox.json(&["question", "list"])["questions"], "ref"),
        json!(["Q7"])
    );

    let receipt = sandbox.json(ANSWER);
    assert_eq!(receipt["state"], "answered");
    assert_eq!(github.new_comments(1), [COMMENT]);
    assert_eq!(history(&sandbox), RECORDED);
    let fields = format!(
        "- answer-comment: {}\n- by: octo-user\n- via: chat",
        receipt["comment_url"].as_str().unwrap()
    );
    assert_says(on_main(&sandbox, "questions.md"), &fields);
    assert_eq!(
        on_main(&sandbox, "active/cache_rework.md"),
        "## Answers from the human\n- Q7: (b) On disk"
    );
    assert_eq!((checkout(), worktrees(&sandbox)), (before, 1));
    assert_eq!(sandbox.json(&["question", "list"])["questions"], json!([]));

    push_from_elsewhere(
        &sandbox,
        "active.md",
        "## cache-rework\n- status: library-dev\n",
    );
    sandbox.git(&["fetch", "--quiet"]);
    assert_eq!(shown(&sandbox, "Q7")["state"], "resumed");
}

#[test]
fn nothing_happens_without_the_push_flag() {
    let (sandbox, github) = inbox_entry(QUESTION);
    assert_eq!(
        sandbox.error(&["question", "answer", "Q7", "Disk."]),
        "needs_flag"
    );
    let plan = &sandbox.json(&["question", "answer", "Q7", "Disk.", "--dry-run"])["plan"];
    ["scripts/questions_edit.py", "push"]
        .into_iter()
        .for_each(|words| assert_says(plan, words));
    assert_eq!(
        (github.new_comments(1).len(), history(&sandbox).len()),
        (0, 1)
    );
    assert_eq!(shown(&sandbox, "Q7")["draft"], "Disk.");
}

#[test]
fn when_main_moves_the_edit_is_made_again_on_top_of_it() {
    let (sandbox, github) = inbox_entry(QUESTION);
    sandbox.git(&["clone", "--quiet", "../origin", "../other"]);
    sandbox.git(&[
        "-C",
        "../other",
        "commit",
        "--quiet",
        "--allow-empty",
        "--message=Elsewhere",
    ]);
    sandbox.script(
        "python3",
        r#"git -C "$HOME/other" push --quiet; exec /bin/sh "$@""#,
    );
    sandbox.json(ANSWER);
    assert_eq!(
        history(&sandbox),
        ["questions: answer Q7", "Elsewhere", "Work"]
    );
    assert_eq!(github.new_comments(1), [COMMENT]);
}

#[test]
fn a_refused_push_leaves_it_posted_and_it_can_be_finished_later() {
    let (sandbox, github) = inbox_entry(QUESTION);
    let hook = sandbox.home.join("origin/hooks/pre-receive");
    std::fs::create_dir_all(hook.parent().unwrap()).unwrap();
    std::fs::rename(
        sandbox.script("refuse", "echo main is protected >&2; exit 1"),
        &hook,
    )
    .unwrap();
    let error = &sandbox.json_exiting(1, ANSWER)["error"];
    assert_eq!(error["code"], "push_rejected");
    assert_says(&error["message"], "not released");
    assert_says(&error["message"], "main is protected");
    assert_eq!(shown(&sandbox, "Q7")["state"], "posted");
    assert_eq!(
        sandbox.error(&["question", "answer", "Q7", "Something else.", "--push"]),
        "already_done"
    );

    std::fs::remove_file(hook).unwrap();
    assert_eq!(
        sandbox.json(&["question", "answer", "Q7", "--push"])["state"],
        "answered"
    );
    assert_eq!(github.new_comments(1), [COMMENT]);
    assert_eq!(history(&sandbox), RECORDED);
}

#[test]
fn an_editor_that_refuses_is_quoted_and_nothing_is_pushed() {
    let (sandbox, _github) = inbox_entry(QUESTION);
    push_from_elsewhere(
        &sandbox,
        "scripts/questions_edit.py",
        "echo adds a finding >&2; exit 1",
    );
    assert_says(
        &sandbox.json_exiting(1, ANSWER)["error"]["message"],
        "adds a finding",
    );
    assert_eq!((history(&sandbox).len(), worktrees(&sandbox)), (2, 1));
}

#[test]
fn an_entry_that_changed_on_main_is_not_answered() {
    for (old, new) in [
        ("(b) On disk", "(b) In Redis"),
        ("## Open", "## Answered"),
        ("## Open", "## Dropped"),
    ] {
        let (sandbox, github) = inbox_entry(QUESTION);
        push_from_elsewhere(
            &sandbox,
            "questions.md",
            &sandbox.read("project/questions.md").replace(old, new),
        );
        assert_eq!(sandbox.error(ANSWER), "changed", "{new}");
        assert_eq!(
            (github.new_comments(1).len(), history(&sandbox).len()),
            (0, 2)
        );
    }
}

#[test]
fn nothing_is_recorded_if_the_comment_cannot_be_posted() {
    let (sandbox, _github) = inbox_entry(&github::issue(github::LOCKED));
    assert_eq!(sandbox.error(ANSWER), "locked");
    assert_eq!(history(&sandbox), ["Work"]);
}

#[test]
fn two_answers_at_once_and_a_lost_reply_make_one_comment_and_one_commit() {
    let (sandbox, github) = inbox_entry(&github::issue(github::LOSES_REPLIES));
    std::thread::scope(|scope| drop([(); 2].map(|()| scope.spawn(|| retry(&sandbox, ANSWER)))));
    assert_eq!(github.new_comments(github::LOSES_REPLIES), [COMMENT]);
    assert_eq!(history(&sandbox), RECORDED);
}

#[test]
fn an_entry_is_deferred_dropped_reopened_and_answered() {
    let (sandbox, github) = inbox_entry(QUESTION);
    let state = |words: &[&str]| {
        sandbox.json(&[&["question"], words, &["Q7", "--push"]].concat())["state"].clone()
    };
    assert_eq!(state(&["defer", "--until", "2999-01-01"]), "deferred");
    assert_eq!(state(&["drop", "--why", "Superseded."]), "dropped");
    assert_eq!(state(&["reopen"]), "waiting");
    assert_eq!(state(&["answer", "--option", "2"]), "answered");
    assert_eq!(
        github.new_comments(1),
        [
            "Withdrawn (Q7, from the questions inbox): Superseded.",
            COMMENT
        ]
    );
}

#[test]
fn an_entry_that_was_reopened_elsewhere_takes_a_new_answer() {
    let (sandbox, github) = inbox_entry(QUESTION);
    sandbox.json(ANSWER);
    push_from_elsewhere(
        &sandbox,
        "questions.md",
        &sandbox.read("project/questions.md"),
    );
    sandbox.git(&["fetch", "--quiet"]);
    assert_eq!(shown(&sandbox, "Q7")["state"], "waiting");
    sandbox.json(&["question", "answer", "Q7", "In Redis.", "--push"]);
    assert_eq!(
        github.new_comments(1),
        [COMMENT, "Answer (Q7, from the questions inbox): In Redis."]
    );
}
