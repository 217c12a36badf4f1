//! A note or an answer reaches the agents of our own runner, or the person is told beforehand that it cannot.

use serde_json::{Value, json};

use crate::sandbox::{Running, assert_says, column, wait_until};
use crate::scene::{DIMENSIONS, SPEC, SPEC_TEXT, Scene, TITLE};

const NOTE: &str = "It does happen, twice a week.";
pub const DISCUSS: [&str; 5] = ["review", "discuss", TITLE, "coherence/R1-01", NOTE];
pub const ANSWER: &str = "Yes, harmlessly.";

impl Scene {
    fn implementor_will(&self, round: u32, action: &str, edits: &Value) {
        let reply = json!({"id": "R1-01", "action": action, "rationale": "So.", "edits": edits});
        self.reply(
            &format!("coherence-implementor-{round}"),
            &json!({"replies": [reply]}),
        );
    }

    fn reviewer_will(&self, round: u32, verdict: &str) {
        let verdict = json!({"id": "R1-01", "verdict": verdict, "reason": "So."});
        self.reply(
            &format!("coherence-reviewer-{round}"),
            &json!({"findings": [], "verdicts": [verdict]}),
        );
    }

    /// The implementor fixes coherence's finding in this round, and the reviewer agrees in the next.
    pub fn will_give_in(&self, round: u32) {
        let edit = json!([{"find": "Exactly once.", "replace": "At least once."}]);
        self.implementor_will(round, "fixed", &edit);
        self.reviewer_will(round + 1, "resolved");
    }

    /// Coherence's one finding is disputed in round 1, and dropped in round 2.
    pub fn that_drops_a_finding() -> Self {
        let scene = Self::with_priced_agent();
        scene.will_replace("coherence", "", "");
        scene.implementor_will(1, "rejected", &json!([]));
        scene.reviewer_will(2, "accepted");
        scene
    }

    /// Coherence has ended in round 1 with its finding escalated. Gives the id of its question.
    pub fn with_question_at_gate() -> (Self, String) {
        let scene = Self::that_drops_a_finding();
        let reply = json!({"id": "R1-01", "action": "escalated", "rationale": "Yours."});
        scene.reply(
            "coherence-implementor-1",
            &json!({"replies": [reply], "decision_needed": "May a job run twice?"}),
        );
        scene.will_give_in(2);
        scene.run_to_gate(&[]);
        let id = scene.question_id();
        (scene, id)
    }

    fn question_id(&self) -> String {
        let listed = self.json(&["question", "list"]);
        listed["questions"][0]["id"].as_str().unwrap().into()
    }

    pub fn run_to_gate(&self, options: &[&str]) {
        self.start(options);
        self.await_quiet();
        assert_eq!(self.review()["stage"], "gate");
    }

    fn status_of_finding(&self) -> Value {
        self.dimension("coherence")["findings"]["items"][0]["meaning"].clone()
    }

    fn calls_of_coherence(&self) -> usize {
        let calls =
            |round| ["reviewer", "implementor"].map(|role| format!("coherence-{role}-{round}"));
        (1..9).flat_map(calls).map(|call| self.tries(&call)).sum()
    }

    /// The implementor had `words` in this round and gave in, and coherence made `calls` in all.
    #[track_caller]
    pub fn assert_heard(&self, words: &str, round: u32, calls: usize) {
        self.await_quiet();
        assert_eq!(self.calls_of_coherence(), calls);
        let prompt = self.prompt(&format!("coherence-implementor-{round}"));
        let (context, rest) = prompt.split_once("</context>").unwrap();
        assert_says(context, words);
        assert_says(rest, "<awaiting_your_reply>\n### R1-01");
        assert_eq!(self.status_of_finding(), "fixed");
        assert_says(self.copy("coherence"), "At least once.");
        assert_eq!(self.review()["stage"], "gate");
    }

    fn plan(&self, command: &[&str]) -> String {
        self.json(&[command, &["--dry-run"]].concat())["plan"].to_string()
    }
}

#[test]
fn a_finding_is_not_dropped_over_a_note_that_came_during_the_last_call() {
    let scene = Scene::that_drops_a_finding();
    scene.will_give_in(2);
    scene.mark("coherence-reviewer-2", "hold");
    scene.mark("coherence-implementor-2", "hold");
    scene.start(&[]);
    scene.await_call("coherence-reviewer-2");
    assert_says(scene.plan(&DISCUSS), "takes one more exchange");
    assert_eq!(scene.json(&DISCUSS)["reopened"], false);

    scene.unmark("coherence-reviewer-2", "hold");
    scene.await_call("coherence-implementor-2");
    assert_eq!(scene.status_of_finding(), "open");
    scene.unmark("coherence-implementor-2", "hold");
    scene.assert_heard(NOTE, 2, 5);
    assert_eq!(
        scene.dimension("coherence")["notes"][0]["state"],
        "delivered"
    );
}

#[test]
fn a_note_that_the_reviewer_rules_with_costs_no_extra_call() {
    let scene = Scene::that_drops_a_finding();
    scene.mark("coherence-implementor-1", "hold");
    scene.start(&[]);
    scene.await_call("coherence-implementor-1");
    scene.json(&DISCUSS);
    scene.unmark("coherence-implementor-1", "hold");
    scene.await_quiet();
    assert_says(scene.prompt("coherence-reviewer-2"), NOTE);
    assert_eq!(scene.calls_of_coherence(), 3);
}

#[test]
fn the_exchange_goes_past_the_round_cap_and_no_further() {
    let scene = Scene::that_drops_a_finding();
    scene.reviewer_will(2, "still_open");
    for round in [2, 3] {
        scene.reply(
            &format!("coherence-implementor-{round}"),
            &json!({"replies": []}),
        );
    }
    scene.will_give_in(4);
    let more = json!({"title": "One more thing", "body": "Always.", "priority": "LOW"});
    let verdict = json!({"id": "R1-01", "verdict": "resolved", "reason": "Good."});
    scene.reply(
        "coherence-reviewer-5",
        &json!({"findings": [more], "verdicts": [verdict]}),
    );
    scene.mark("coherence-implementor-3", "hold");
    scene.start(&[]);
    scene.await_call("coherence-implementor-3");
    scene.json(&DISCUSS);
    scene.unmark("coherence-implementor-3", "hold");
    scene.assert_heard(NOTE, 4, 8);
    assert_eq!(
        scene.dimension("coherence")["findings"]["by_status"],
        json!({"DEFERRED": 1, "VERIFIED": 1})
    );
}

#[test]
fn a_note_at_the_gate_reopens_its_dimension_without_bringing_back_the_checkpoint() {
    let scene = Scene::that_drops_a_finding();
    scene.will_give_in(3);
    scene.run_to_gate(&[]);
    assert_eq!(scene.status_of_finding(), "dropped");
    assert_says(scene.plan(&DISCUSS), "up to two paid calls, about $1.00");
    assert_eq!(scene.calls_of_coherence(), 3);

    scene.mark("coherence-implementor-3", "hold");
    assert_eq!(scene.json(&DISCUSS)["reopened"], true);
    assert_eq!(scene.review()["stage"], "running");
    assert_eq!(scene.error(&["review", "gate", TITLE, "--run"]), "not_now");
    scene.unmark("coherence-implementor-3", "hold");
    scene.assert_heard(NOTE, 3, 5);
    scene.skip_and_apply();
    assert_says(scene.read(SPEC), "At least once.");
}

#[test]
fn a_fix_stands_when_the_note_on_it_needs_no_change() {
    let scene = Scene::that_drops_a_finding();
    scene.will_give_in(1);
    scene.implementor_will(3, "rejected", &json!([]));
    scene.reviewer_will(4, "accepted");
    scene.run_to_gate(&[]);
    scene.json(&DISCUSS);
    scene.assert_heard(NOTE, 3, 5);
}

#[test]
fn a_light_review_debates_only_the_finding_with_the_note() {
    let scene = Scene::with_agent();
    let raised = ["Noted", "Left alone"]
        .map(|title| json!({"title": title, "body": "So.", "priority": "HIGH"}));
    scene.reply("coherence-reviewer-1", &json!({"findings": raised}));
    scene.will_give_in(2);
    scene.run_to_gate(&["--degree", "light"]);
    scene.json(&DISCUSS);
    scene.assert_heard(NOTE, 2, 3);
    let prompt = scene.prompt("coherence-implementor-2");
    assert_says(prompt, "<other_findings_so_far>\n### R1-02: Left alone");
    assert_eq!(
        scene.dimension("coherence")["findings"]["by_status"],
        json!({"OPEN": 1, "VERIFIED": 1})
    );
}

#[cfg(debug_assertions)]
#[test]
fn a_note_that_comes_between_the_decision_to_end_and_the_end_line_is_heard() {
    let scene = Scene::that_drops_a_finding();
    scene.will_give_in(3);
    // What `start` launches takes no faults, so its run is made to fail and the test runs the next one.
    scene.mark("coherence-reviewer-2", "fail");
    scene.start(&[]);
    scene.await_quiet();
    scene.unmark("coherence-reviewer-2", "fail");
    scene.unmark("coherence-reviewer-2", "tries");
    let workspace = scene.workspace("coherence");
    let mut runner = scene.command(&["review", "run", "--workspace"]);
    runner.arg(&workspace).env("CA_TUI_FAULT", "slow:1000");
    let runner = Running::spawn(runner);
    wait_until("the runner has decided to end", || {
        let state = scene.read(workspace.join(".ca-tui-state.json"));
        state.contains(r#""next":"done""#)
    });
    assert_eq!(scene.json(&DISCUSS)["reopened"], true);
    assert!(runner.finish().status.success());
    scene.assert_heard(NOTE, 3, 5);
}

#[test]
fn a_spent_budget_keeps_a_note_unheard_until_the_person_lifts_it() {
    let scene = Scene::that_drops_a_finding();
    scene.will_give_in(3);
    scene.mark("coherence-reviewer-1", "hold");
    scene.start(&["--budget", "2.5"]);
    scene.await_call("coherence-reviewer-1");
    scene.await_state("structure", "done");
    scene.await_state("robustness", "done");
    scene.unmark("coherence-reviewer-1", "hold");
    scene.await_quiet();
    assert_says(scene.plan(&DISCUSS), "the budget is spent");
    assert_eq!(scene.json(&DISCUSS)["state"], "missed");
    assert_eq!(scene.states(), ["done"; 3]);
    assert_says(scene.plan(&["review", "gate", TITLE, "--skip"]), NOTE);

    let resume = ["review", "resume", TITLE, "coherence"];
    assert_says(scene.plan(&resume), "lifts it");
    scene.json(&resume);
    scene.assert_heard(NOTE, 3, 5);
    assert_eq!(scene.error(&resume), "not_now");
}

#[test]
fn past_the_gate_the_person_is_told_first_that_nobody_will_hear() {
    let (scene, id) = Scene::with_question_at_gate();
    let skip = ["review", "gate", TITLE, "--skip"];
    assert_says(scene.plan(&skip), "You have not answered coherence");
    scene.json(&skip);
    let answer = ["question", "answer", &id, ANSWER];
    assert_says(
        scene.json(&["question", "show", &id]),
        "no agent will hear it",
    );
    for command in [&DISCUSS[..], &answer] {
        assert_says(scene.plan(command), "no agent will hear it");
        assert_says(scene.json(command), "no agent will hear it");
    }
    scene.await_quiet();
    assert_eq!(scene.calls_of_coherence(), 2);
    assert_eq!(scene.copy("coherence"), SPEC_TEXT);
}

#[test]
fn a_question_outlives_its_dimension_and_its_answer_is_heard_once() {
    let (scene, id) = Scene::with_question_at_gate();
    let kinds = column(&scene.json(&["status"])["items"], "kind");
    assert_says(kinds, "question");
    let answer = ["question", "answer", &id, ANSWER];
    assert_says(scene.plan(&answer), "reopened for one more exchange");
    scene.json(&answer);
    scene.assert_heard(ANSWER, 2, 4);
    let questions = scene.json(&["question", "list", "--all"]);
    assert_eq!(column(&questions["questions"], "state"), json!(["resumed"]));
    assert_eq!(scene.error(&answer), "already_done");
}

#[test]
fn an_answer_during_the_last_call_goes_to_the_reviewer_who_asked() {
    let scene = Scene::that_drops_a_finding();
    scene.will_ask("coherence", "May a job run twice?");
    scene.mark("coherence-reviewer-2", "hold");
    scene.start(&[]);
    scene.await_call("coherence-reviewer-2");
    scene.json(&["question", "answer", &scene.question_id(), ANSWER]);
    scene.unmark("coherence-reviewer-2", "hold");
    scene.await_quiet();
    assert_eq!(scene.calls_of_coherence(), 4);
    assert_says(scene.prompt("coherence-reviewer-3"), ANSWER);
    assert_eq!(scene.states(), ["done"; 3]);
}

#[test]
fn the_script_promises_nothing_and_its_missed_note_is_raised_at_the_gate() {
    let scene = Scene::at_checkpoint();
    scene.advance("coherence", 4);
    assert_says(scene.plan(&DISCUSS), "review.py may end without one");
    scene.json(&DISCUSS);
    scene.finish(&DIMENSIONS);
    for choice in ["--run", "--skip"] {
        assert_says(
            scene.plan(&["review", "gate", TITLE, choice]),
            "No agent heard your note on coherence/R1-01",
        );
    }
    assert_eq!(
        scene.json(&["status"])["items"][0]["detail"],
        "run or skip cross-cutting; 1 note missed"
    );
    let another = ["review", "discuss", TITLE, "coherence/R1-01", "And this."];
    assert_says(scene.plan(&another), "review.py has finished");
}
