//! Holding our own runner before its next call.

use std::fs::File;
use std::time::{Duration, SystemTime};

use rustix::process::Signal;
use serde_json::json;

use crate::cockpit::Cockpit;
use crate::sandbox::{assert_says, column, wait_until};
use crate::scene::{DIMENSIONS, Scene, TITLE};

pub const HOLD: [&str; 3] = ["review", "hold", TITLE];
pub const RELEASE: [&str; 4] = ["review", "hold", TITLE, "--release"];

impl Scene {
    /// Every dimension is in the last call of round 1, which ends when the test lets it.
    pub fn ending_round_one() -> Self {
        let scene = Self::with_priced_agent();
        for (dimension, words) in DIMENSIONS
            .into_iter()
            .zip(["Exactly", "memory", "No limit"])
        {
            scene.will_replace(dimension, words, "Something else");
            scene.mark(&format!("{dimension}-implementor-1"), "hold");
        }
        scene.start(&[]);
        for dimension in DIMENSIONS {
            scene.await_call(&format!("{dimension}-implementor-1"));
        }
        scene
    }

    pub fn end_round_one_and_await_hold(&self) {
        for dimension in DIMENSIONS {
            self.unmark(&format!("{dimension}-implementor-1"), "hold");
        }
        wait_until("every dimension is held", || {
            column(&self.review()["dimensions"], "held") == json!([true, true, true])
        });
        assert_eq!(self.second_round_calls(), [0; 3]);
    }

    pub fn held_at_checkpoint() -> Self {
        let scene = Self::ending_round_one();
        scene.json(&HOLD);
        scene.end_round_one_and_await_hold();
        scene
    }

    pub fn second_round_calls(&self) -> [usize; 3] {
        DIMENSIONS.map(|dimension| self.tries(&format!("{dimension}-reviewer-2")))
    }

    fn says(&self, arguments: &[&str]) -> String {
        String::from_utf8(self.run(arguments).stdout).unwrap()
    }
}

#[test]
fn a_hold_lets_the_call_finish_and_starts_no_other_until_it_is_released() {
    let scene = Scene::ending_round_one();
    assert_eq!(scene.error(&RELEASE), "not_now");
    scene.json(&["review", "hold", TITLE, "--dry-run"]);
    assert_eq!(scene.review()["held"], false);
    assert_eq!(scene.json(&HOLD)["held"], json!(DIMENSIONS));
    assert_eq!(scene.error(&HOLD), "already_done");
    assert_says(scene.says(&["review", "list"]), "held after this call");
    scene.end_round_one_and_await_hold();
    assert_eq!(scene.review()["cost_usd"], 3.0);

    assert_eq!(scene.json(&RELEASE)["released"], json!(DIMENSIONS));
    scene.await_stage("gate");
    assert_eq!(scene.second_round_calls(), [1; 3]);
    assert_eq!(
        scene.decisions(),
        ["review start", "review hold", "review hold --release"]
    );
    assert_eq!(scene.error(&HOLD), "not_now");
}

#[test]
fn a_long_hold_is_neither_stuck_nor_lost() {
    let scene = Scene::held_at_checkpoint();
    for dimension in DIMENSIONS {
        let log = File::open(scene.workspace(dimension).join("progress.log")).unwrap();
        log.set_modified(SystemTime::now() - Duration::from_secs(3 * 86_400))
            .unwrap();
    }
    assert_eq!(scene.states(), ["running"; 3]);
    assert_eq!(
        column(&scene.json(&["status"])["items"], "detail"),
        json!(["round-1 checkpoint, 3 findings, held"])
    );
    assert_says(scene.says(&["review", "list"]), "held after round 1");
}

#[test]
fn accepting_releases_the_hold_and_a_note_written_under_it_is_heard() {
    let scene = Scene::held_at_checkpoint();
    let note = scene.json(&["review", "discuss", TITLE, "structure/R1-01", "Why so?"]);
    assert_says(&note["outcome"], "once the hold is released");
    assert_says(
        scene.says(&["review", "accept", TITLE, "--dry-run"]),
        "Release the hold",
    );
    scene.json(&["review", "accept", TITLE]);
    scene.await_stage("gate");
    assert_says(scene.prompt("structure-reviewer-2"), "Why so?");
}

#[test]
fn refusing_one_at_the_checkpoint_releases_the_others_and_leaves_an_exact_cost() {
    let scene = Scene::held_at_checkpoint();
    assert_says(
        scene.says(&["review", "refuse", TITLE, "structure", "--dry-run"]),
        "Release the hold",
    );
    scene.json(&["review", "refuse", TITLE, "structure"]);
    scene.await_stage("gate");
    assert_eq!(scene.second_round_calls(), [1, 0, 1]);
    assert_eq!(scene.review()["cost_is_lower_bound"], false);
}

#[test]
fn a_held_runner_that_is_killed_is_lost_and_resumes_still_held() {
    let scene = Scene::held_at_checkpoint();
    scene.runner("coherence").signal(Signal::KILL);
    scene.await_state("coherence", "lost");
    scene.json(&["review", "resume", TITLE, "coherence"]);
    wait_until("it is held again", || {
        scene.dimension("coherence")["held"] == true
    });
    assert_eq!(scene.second_round_calls(), [0; 3]);
    scene.json(&RELEASE);
    scene.await_stage("gate");
    assert_eq!(scene.second_round_calls(), [1; 3]);
}

#[test]
fn the_script_cannot_be_held() {
    let scene = Scene::at_checkpoint();
    let error = &scene.json_exiting(1, &HOLD)["error"];
    assert_says(&error["message"], "review.py, which cannot be held");
}

#[test]
fn quitting_names_a_review_that_is_running() {
    let scene = Scene::ending_round_one();
    assert_says(
        Cockpit::parting_words(&scene),
        &format!("Still running: the design review {TITLE}."),
    );
}
