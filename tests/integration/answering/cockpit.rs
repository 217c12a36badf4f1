//! Each source answered in the cockpit.

use super::{history, inbox_entry, open_confirms, parked_task, shown};
use crate::cockpit::{CTRL_C, CTRL_S, Cockpit, ENTER};
use crate::github::{self, QUESTION};
use crate::sandbox::{Sandbox, assert_says, wait_until};

/// Opens the answer to the first question, once `text` of it is there to be read.
fn answering(sandbox: &Sandbox, text: &str) -> Cockpit {
    let mut cockpit = Cockpit::open(sandbox);
    cockpit
        .expect("Inbox")
        .press("4")
        .expect("an answer goes to")
        .expect(text)
        .press(ENTER)
        .expect("Your answer");
    cockpit
}

#[test]
fn a_task_is_read_with_its_replies_and_answered() {
    let (sandbox, github) = parked_task(QUESTION);
    let mut cockpit = answering(&sandbox, "Following.");
    cockpit
        .expect("Where should it live?")
        .press("On disk.")
        .press(CTRL_S)
        .confirm("Post one comment");
    cockpit.expect("✓ posted").expect("needs a relaunch");
    assert_eq!(github.new_comments(1), ["Answer: On disk."]);
    wait_until("the draft is gone", || {
        shown(&sandbox, "cache-rework")["draft"].is_null()
    });
}

#[test]
fn an_inbox_entry_is_answered_by_an_option_and_words_with_nothing_preselected() {
    let (sandbox, github) = inbox_entry(QUESTION);
    let mut cockpit = answering(&sandbox, "Following.");
    cockpit
        .expect("1 [ ] (a) In memory")
        .expect("2 [ ] (b) On disk")
        .press("j \tIt is large.")
        .press(CTRL_S);
    cockpit
        .confirm("scripts/questions_edit.py")
        .expect("✓ recorded")
        .expect("not resumed");
    assert_eq!(
        github.new_comments(1),
        ["Answer (Q7, from the questions inbox): (b) On disk\n\nIt is large."]
    );
    assert_eq!(history(&sandbox), ["questions: answer Q7", "Work"]);
    cockpit.expect("Recorded on main");
}

#[test]
fn a_confirm_is_answered_and_the_next_question_follows() {
    let sandbox = open_confirms();
    let mut cockpit = answering(&sandbox, "They are large.");
    cockpit
        .press("Thirty days.")
        .press(CTRL_S)
        .confirm("Answer CONFIRM-01?")
        .expect("CONFIRM-02 · question");
    let file = sandbox.read("project/.codearbiter/open-questions.md");
    assert_says(&file, "Thirty days.");
    assert!(!file.contains("CONFIRM-01"), "{file}");
}

#[test]
fn a_draft_survives_a_kill() {
    let (sandbox, github) = parked_task(QUESTION);
    let mut cockpit = answering(&sandbox, "Following.");
    cockpit.press("On disk, 日本語.");
    wait_until("the draft is saved", || {
        shown(&sandbox, "cache-rework")["draft"] == "On disk, 日本語."
    });
    let process =
        rustix::process::Pid::from_raw(cockpit.child.process_id().unwrap().cast_signed()).unwrap();
    rustix::process::kill_process(process, rustix::process::Signal::KILL).unwrap();

    answering(&sandbox, "Following.")
        .expect("On disk, 日本語.")
        .press(CTRL_S)
        .confirm("Post one")
        .expect("✓ posted");
    assert_eq!(github.new_comments(1), ["Answer: On disk, 日本語."]);
}

#[test]
fn a_refusal_is_shown_and_the_answer_stays_in_its_box() {
    let (sandbox, _github) = parked_task(&github::issue(github::LOCKED));
    let mut cockpit = answering(&sandbox, "Look-ups are slow.");
    cockpit
        .press("On disk.")
        .press(CTRL_S)
        .confirm("Post one comment")
        .expect("Unlock it");
    wait_until("the draft is saved", || {
        shown(&sandbox, "cache-rework")["draft"] == "On disk."
    });
}

#[test]
fn two_cockpits_post_once() {
    let (sandbox, github) = parked_task(QUESTION);
    let [mut first, mut second] = [(); 2].map(|()| answering(&sandbox, "Following."));
    second
        .press("In memory.")
        .press(CTRL_S)
        .expect("enter confirm");
    first
        .press("On disk.")
        .press(CTRL_S)
        .confirm("Post one comment")
        .expect("✓ posted");
    second.confirm("Post one comment").expect("already posted");
    assert_eq!(github.new_comments(1), ["Answer: On disk."]);
}

/// A post that has begun, and lands once `~/slow` is removed.
const SLOW_POST: &str = r#"case $* in *POST*) echo >>"$HOME/posting"; while [ -e "$HOME/slow" ]; do sleep 0.05; done; esac"#;

fn with_slow_posts() -> (Sandbox, github::GitHub) {
    let (sandbox, github) = parked_task(QUESTION);
    github.install_after(&sandbox, SLOW_POST);
    sandbox.write("slow", "");
    (sandbox.with_tools(&["sleep"]), github)
}

#[test]
fn quitting_waits_for_a_confirmed_send_and_says_how_it_ended() {
    let (sandbox, github) = with_slow_posts();
    let mut cockpit = answering(&sandbox, "Following.");
    cockpit
        .press("On disk.")
        .press(CTRL_S)
        .confirm("Post one comment");
    wait_until("the post has begun", || !sandbox.read("posting").is_empty());
    cockpit
        .press(CTRL_C)
        .expect("Waiting for what you confirmed");
    std::fs::remove_file(sandbox.home.join("slow")).unwrap();
    cockpit.expect("Posted at").child.expect_exit();
    assert_eq!(github.new_comments(1), ["Answer: On disk."]);
}

#[test]
fn a_retry_waits_for_a_post_that_outlived_its_ca_tui() {
    let (sandbox, github) = with_slow_posts();
    let answer = ["--json", "question", "answer", "cache-rework", "On disk."];
    let killed = sandbox.start(&answer, "");
    wait_until("the post has begun", || !sandbox.read("posting").is_empty());
    drop(killed);
    let post = std::fs::read_dir(sandbox.home.join(".local/state/ca-tui/posts"))
        .unwrap()
        .next()
        .unwrap()
        .unwrap();
    assert!(
        std::fs::File::open(post.path())
            .unwrap()
            .try_lock()
            .is_err(),
        "gh does not hold the turn"
    );
    let retry = sandbox.start(&answer, "");
    std::fs::remove_file(sandbox.home.join("slow")).unwrap();
    assert_eq!(retry.json()["state"], "posted");
    assert_eq!(
        (github.new_comments(1), sandbox.read("posting")),
        (vec!["Answer: On disk.".into()], "\n".into())
    );
}
