//! Tasks parked in `active.md`, whose answer is one comment.

use serde_json::json;

use super::{active, parked_task, shown};
use crate::github::{self, GitHub, QUESTION};
use crate::sandbox::{Sandbox, assert_says, column};

const ANSWER: &[&str] = &["question", "answer", "cache-rework", "On disk."];

#[test]
fn the_answer_is_one_comment_and_the_task_needs_a_relaunch() {
    let (sandbox, github) = parked_task(QUESTION);
    let thread = &sandbox.json(&["question", "show", "cache-rework"])["comments"];
    assert_eq!(column(thread, "author"), json!(["octo-user", "passer-by"]));

    let receipt = sandbox.json(ANSWER);
    assert_eq!(github.new_comments(1), ["Answer: On disk."]);
    assert_says(&receipt["outcome"], "needs a relaunch");
    assert_says(&receipt["paste"], receipt["comment_url"].as_str().unwrap());
    assert_eq!(sandbox.read("project/active.md"), active(QUESTION));
    assert_eq!(shown(&sandbox, "cache-rework")["state"], "posted");

    sandbox.write(
        "project/active.md",
        "## cache-rework\n- status: library-dev\n",
    );
    assert_eq!(shown(&sandbox, "cache-rework")["state"], "resumed");
}

#[test]
fn an_answer_arrives_as_it_was_typed() {
    let (sandbox, github) = parked_task(QUESTION);
    let typed = "@file 42 \"quoted\" \\n $HOME\n\n- 日本語";
    sandbox
        .start(
            &["--json", "question", "answer", "cache-rework", "-"],
            typed,
        )
        .json();
    assert_eq!(github.new_comments(1), [format!("Answer: {typed}")]);
}

#[test]
fn a_relaunched_agent_is_handed_the_answer_once() {
    let (sandbox, _github) = parked_task(QUESTION);
    sandbox.json(ANSWER);
    assert_eq!(sandbox.json(&["question", "next"])["answer"], "On disk.");
    assert_eq!(sandbox.json(&["question", "next"])["action"], "end");
}

#[test]
fn a_dry_run_posts_nothing() {
    let (sandbox, github) = parked_task(QUESTION);
    assert_says(
        &sandbox.json(&[ANSWER, &["--dry-run"]].concat())["plan"],
        &github::issue(1),
    );
    assert_eq!(github.new_comments(1), [""; 0]);
}

#[test]
fn a_comment_whose_reply_was_lost_is_found_and_not_repeated() {
    let (sandbox, github) = parked_task(&github::issue(github::LOSES_REPLIES));
    assert_eq!(sandbox.json(ANSWER)["state"], "posted");
    assert_eq!(sandbox.error(ANSWER), "already_done");
    assert_eq!(
        github.new_comments(github::LOSES_REPLIES),
        ["Answer: On disk."]
    );
}

#[test]
fn a_retry_after_the_network_fell_mid_post_does_not_post_again() {
    let (sandbox, github) = parked_task(&github::issue(github::LOSES_REPLIES));
    github.install_after(
        &sandbox,
        r#"[ -e "$HOME/cut" ] && exit 1; [ "$4" = -X ] && : >"$HOME/cut""#,
    );
    assert_eq!(sandbox.error(ANSWER), "offline");
    github.install(&sandbox);
    assert_eq!(sandbox.json(ANSWER)["state"], "posted");
    assert_eq!(
        github.new_comments(github::LOSES_REPLIES),
        ["Answer: On disk."]
    );
}

#[test]
fn of_several_answers_at_once_only_one_is_posted() {
    let (sandbox, github) = parked_task(QUESTION);
    let senders = ["a", "b", "b"]
        .map(|text| sandbox.start(&["question", "answer", "cache-rework", text], ""));
    let successes = senders.map(|sender| sender.finish().status.success());
    assert_eq!(successes.iter().filter(|&&succeeded| succeeded).count(), 1);
    assert_eq!(github.new_comments(1).len(), 1);
}

#[test]
fn another_machine_is_shown_the_answer_that_was_given_first() {
    let ((first, github), second) = (parked_task(QUESTION), Sandbox::new());
    github.install(&second);
    second.write("project/active.md", active(QUESTION));
    first.json(ANSWER);
    let refusal = second.json_exiting(1, &["question", "answer", "cache-rework", "In memory."]);
    assert_says(&refusal["error"]["message"], "On disk.");
    assert_eq!(github.new_comments(1), ["Answer: On disk."]);
}

#[test]
fn a_reply_since_the_thread_was_read_stops_the_answer_and_can_stand_for_it() {
    let (sandbox, github) = parked_task(QUESTION);
    sandbox.json(&["question", "show", "cache-rework"]);
    let reply = github.say(1, "In memory, please.");
    let error = &sandbox.json_exiting(1, ANSWER)["error"];
    assert_eq!(error["code"], "changed");
    assert_says(&error["message"], "In memory, please.");

    assert_eq!(
        sandbox.json(&["question", "answer", "cache-rework", "--reuse", &reply])["comment_url"],
        reply
    );
    assert_eq!(github.new_comments(1), ["In memory, please."]);
}

#[test]
fn a_task_that_parks_again_is_a_new_question() {
    let (sandbox, github) = parked_task(QUESTION);
    sandbox.json(ANSWER);
    sandbox.write(
        "project/active.md",
        active(&github.say(1, "And how large?")),
    );
    assert_eq!(
        column(&sandbox.json(&["question", "list"])["questions"], "answer"),
        json!([null])
    );
    sandbox.json(&["question", "answer", "cache-rework", "1 GB."]);
    assert_eq!(
        github.new_comments(1),
        ["Answer: On disk.", "And how large?", "Answer: 1 GB."]
    );
}

#[track_caller]
fn assert_fails_and_keeps_the_draft(sandbox: &Sandbox, flags: &[&str], code: &str) {
    let error = &sandbox.json_exiting(1, &[ANSWER, flags].concat())["error"];
    assert_eq!(error["code"], code, "{error}");
    assert_ne!(error["hint"], "");
    let question = shown(sandbox, "cache-rework");
    assert_eq!(
        [&question["state"], &question["draft"]],
        ["waiting", "On disk."]
    );
}

#[test]
fn each_refusal_by_github_is_named() {
    let refusals = [
        (github::LOCKED, "locked"),
        (github::DELETED, "deleted"),
        (github::RATE_LIMITED, "rate_limited"),
        (github::MISSING, "not_found"),
    ];
    for (number, code) in refusals {
        let (sandbox, _github) = parked_task(&github::issue(number));
        assert_fails_and_keeps_the_draft(&sandbox, &[], code);
    }
}

#[test]
fn each_way_of_not_reaching_github_is_named() {
    type Trouble = fn(&Sandbox, &mut GitHub);
    let troubles: [(Trouble, _); 3] = [
        (
            |sandbox, _| std::fs::remove_file(sandbox.home.join("bin/gh")).unwrap(),
            "no_gh",
        ),
        (|_, github| github.revoke_token(), "not_logged_in"),
        (|_, github| github.go_down(), "offline"),
    ];
    for (trouble, code) in troubles {
        let (sandbox, mut github) = parked_task(QUESTION);
        trouble(&sandbox, &mut github);
        assert_fails_and_keeps_the_draft(&sandbox, &[], code);
    }
}

#[test]
fn gh_is_not_run_offline_or_for_an_unknown_host_or_with_nowhere_to_reply() {
    let cases = [
        (QUESTION, &["--offline"][..], "offline"),
        (
            "https://git.example.test/acme/widgets/issues/1",
            &[],
            "untrusted_host",
        ),
        ("asked in chat", &[], "not_now"),
    ];
    for (pointer, flags, code) in cases {
        let sandbox = Sandbox::new();
        sandbox.script("gh", r#"echo "$*" >>"$HOME/calls"; exit 1"#);
        sandbox.write("project/active.md", active(pointer));
        sandbox.json(&["question", "list"]);
        sandbox.json(&[&["question", "show", "cache-rework"], flags].concat());
        assert_fails_and_keeps_the_draft(&sandbox, flags, code);
        assert_eq!(sandbox.read("calls"), "");
    }
}

#[test]
fn a_kept_draft_is_forgotten_once_it_has_been_sent() {
    let (sandbox, _github) = parked_task(QUESTION);
    assert_fails_and_keeps_the_draft(&sandbox, &["--offline"], "offline");
    sandbox.json(ANSWER);
    assert_eq!(shown(&sandbox, "cache-rework")["draft"], json!(null));
}
