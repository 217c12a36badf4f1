//! What a crash needs beyond being run again, which `adversity` covers.

#![cfg(debug_assertions)]

use serde_json::json;

use super::hearing::DISCUSS;
use crate::sandbox::{at_each_fault_point, column, met_its_fault};
use crate::scene::Life::{Gone, Running, Suspended};
use crate::scene::{SPEC_TEXT, Scene, TITLE};

#[test]
fn one_look_after_an_interrupted_refusal_leaves_nothing_suspended_and_no_agent_behind() {
    let refuse = ["review", "refuse", TITLE, "structure"];
    at_each_fault_point(|point| {
        let scene = Scene::at_checkpoint();
        scene.write("stubborn", "");
        scene.advance("structure", 4);
        let died = scene.dies_at(point, &refuse);
        let state = scene.dimension("structure")["state"].clone();
        assert!(
            !scene.lives("structure").contains(&Suspended),
            "point {point}"
        );
        if state == "running" {
            scene.json(&refuse);
        }
        assert_eq!(
            [scene.lives("coherence"), scene.lives("structure")],
            [[Running; 2], [Gone; 2]]
        );
        assert_eq!(scene.decisions(), ["review refuse"], "point {point}");
        died
    });
}

#[test]
fn after_an_interrupted_launch_the_journal_says_whether_the_pass_started() {
    at_each_fault_point(|point| {
        let scene = Scene::at_gate();
        let died = scene.dies_at(point, &["review", "gate", TITLE, "--run"]);
        // The pass is told to end before it exists, so that nothing depends on how far it has got.
        scene.allow("crosscutting", 4);
        scene.await_no_script();
        let has_started = !scene.launches("crosscutting").is_empty();
        let heard = scene
            .run(&["review", "wait", TITLE, "--timeout", "0"])
            .status
            .success();
        let phases = column(&scene.json(&["journal"])["entries"], "phase");
        assert_eq!(
            (heard, phases),
            (
                has_started,
                json!([if has_started { "done" } else { "failed" }])
            )
        );
        died
    });
}

#[test]
fn an_interrupted_refusal_that_decides_the_checkpoint_still_releases_the_hold() {
    let refuse = ["review", "refuse", TITLE, "structure"];
    at_each_fault_point(|point| {
        let scene = Scene::held_at_checkpoint();
        let died = scene.dies_at(point, &refuse);
        if scene.dimension("structure")["state"] == "running" {
            scene.json(&refuse);
        }
        scene.await_stage("gate");
        assert_eq!(scene.second_round_calls(), [1, 0, 1], "point {point}");
        died
    });
}

const CALLS: [&str; 3] = [
    "coherence-reviewer-1",
    "coherence-implementor-1",
    "coherence-reviewer-2",
];

/// Runs one dimension with `fault`, and resumes it. Gives how often each call was made, unless the fault never came.
fn run_and_resume(fault: &str) -> Option<[usize; 3]> {
    println!("CA_TUI_FAULT={fault}");
    let scene = Scene::with_priced_agent();
    scene.will_replace("coherence", "Nobody.", "Nobody.\nYet.");
    scene.will_ask("coherence", "Who owns it?");
    // What `start` launches takes no faults, so its run is made to fail and the test runs the next one.
    scene.mark(CALLS[0], "fail");
    scene.start(&[]);
    scene.await_quiet();
    scene.unmark(CALLS[0], "fail");
    scene.unmark(CALLS[0], "tries");
    let mut runner = scene.command(&["review", "run", "--workspace"]);
    let output = runner
        .arg(scene.workspace("coherence"))
        .env("CA_TUI_FAULT", fault)
        .output()
        .unwrap();
    if !met_its_fault(&output) {
        assert!(output.status.success(), "{output:?}");
        return None;
    }
    scene.await_quiet();
    // An agent that was started but never given its prompt costs nothing.
    let unprompted = CALLS.map(|call| {
        let prompt = scene.home.join(format!("calls/{call}.prompt"));
        usize::from(prompt.metadata().is_ok_and(|prompt| prompt.len() == 0))
    });
    scene.run(&["review", "resume", TITLE, "coherence"]);
    scene.await_quiet();

    let coherence = scene.dimension("coherence");
    assert_eq!(
        [&coherence["state"], &coherence["cost_usd"]],
        [&json!("done"), &json!(1.5)]
    );
    assert_eq!(coherence["findings"]["by_priority"], json!({"HIGH": 1}));
    assert_eq!(coherence["findings"]["by_status"], json!({"VERIFIED": 1}));
    assert_eq!(scene.copy("coherence"), format!("{SPEC_TEXT}Yet.\n"));
    let questions = scene.json(&["question", "list", "--all"]);
    assert_eq!(column(&questions["questions"], "state"), json!(["waiting"]));
    Some([0, 1, 2].map(|call| scene.tries(CALLS[call]) - unprompted[call]))
}

#[test]
fn a_killed_runner_loses_no_reply_and_repeats_no_edit_or_question() {
    at_each_fault_point(|point| {
        run_and_resume(&point.to_string())
            .inspect(|calls| assert_eq!(*calls, [1; 3]))
            .is_some()
    });
}

#[test]
fn a_write_that_fails_costs_a_runner_one_call_at_most() {
    at_each_fault_point(|write| {
        let calls = run_and_resume(&format!("full-once:{write}"));
        calls
            .inspect(|calls| assert!(calls.iter().sum::<usize>() <= 4, "{calls:?}"))
            .is_some()
    });
}

#[test]
fn a_runner_killed_in_an_extra_exchange_still_hears_the_note_once() {
    at_each_fault_point(|point| {
        let scene = Scene::that_drops_a_finding();
        scene.will_give_in(3);
        scene.run_to_gate(&[]);
        // As in `run_and_resume`, the run that is launched fails so that the test can run the next.
        scene.mark("coherence-implementor-3", "fail");
        scene.json(&DISCUSS);
        scene.await_quiet();
        scene.unmark("coherence-implementor-3", "fail");
        scene.unmark("coherence-implementor-3", "tries");
        let workspace = scene.workspace("coherence");
        let run = ["review", "run", "--workspace", workspace.to_str().unwrap()];
        let died = scene.dies_at(point, &run);
        scene.await_quiet();
        // An agent that was started but never given its prompt costs nothing.
        for call in ["coherence-implementor-3", "coherence-reviewer-4"] {
            if scene.tries(call) > 0 && scene.read(format!("calls/{call}.prompt")).is_empty() {
                scene.unmark(call, "tries");
            }
        }
        scene.run(&["review", "resume", TITLE, "coherence"]);
        scene.assert_heard(DISCUSS[4], 3, 5);
        died
    });
}
