//! ca-tui is killed at each of its fault points in turn, and then run again.

#![cfg(debug_assertions)]

use std::os::unix::process::ExitStatusExt;

use serde_json::json;

use crate::scene::Life::{Gone, Running, Suspended};
use crate::scene::{SPEC, SPEC_TEXT, Scene, TITLE};

/// Kills a command at its first point, then in a fresh scene at its second, until it gets through them all.
fn crash_everywhere(prepare: impl Fn() -> (Scene, Vec<String>), check: impl Fn(&Scene)) {
    for point in 1.. {
        let (scene, arguments) = prepare();
        let output =
            scene.command(&[]).args(arguments).env("CA_TUI_FAULT", point.to_string()).output().unwrap();
        if output.status.signal().is_none() {
            assert!(output.status.success() && point > 2, "at point {point}: {output:?}");
            return;
        }
        println!("killed at point {point}");
        check(&scene);
    }
}

fn words(words: &[&str]) -> Vec<String> {
    words.iter().map(|&word| word.into()).collect()
}

#[test]
fn an_interrupted_refusal_leaves_nothing_suspended_and_no_agent_behind() {
    let refuse = ["review", "refuse", TITLE, "structure"];
    let prepare = || {
        let scene = Scene::at_checkpoint();
        scene.write("stubborn", "");
        scene.advance("structure", 4);
        (scene, words(&refuse))
    };
    crash_everywhere(prepare, |scene| {
        let state = scene.dimension("structure")["state"].clone();
        assert!(!scene.lives("structure").contains(&Suspended));
        if state == "running" {
            scene.json(&refuse);
        }
        assert_eq!([scene.lives("coherence"), scene.lives("structure")], [[Running; 2], [Gone; 2]]);
        assert_eq!(scene.states(), ["running", "refused", "running"]);
        assert_eq!(scene.decisions(), ["review refuse"]);
    });
}

#[test]
fn an_interrupted_gate_starts_one_pass() {
    let run = ["review", "gate", TITLE, "--run"];
    crash_everywhere(
        || (Scene::at_gate(), words(&run)),
        |scene| {
            scene.run(&run);
            scene.finish(&["crosscutting"]);
            assert_eq!(scene.error(&run), "already_done");
            assert_eq!(scene.launches("crosscutting").len(), 1);
            // The second has no decision left to report, and must still not wait for the dead ca-tui.
            for _ in 0..2 {
                assert_eq!(scene.json(&["review", "wait", TITLE, "--timeout", "0"])["stage"], "finished");
            }
        },
    );
}

#[test]
fn an_interrupted_gate_of_our_own_starts_one_pass() {
    let run = ["review", "gate", TITLE, "--run"];
    let prepare = || {
        let scene = Scene::with_agent();
        scene.start(&[]);
        scene.await_quiet();
        (scene, words(&run))
    };
    crash_everywhere(prepare, |scene| {
        scene.run(&run);
        scene.await_state("crosscutting", "done");
        assert_eq!(scene.workspaces("crosscutting").len(), 1);
        assert_eq!(scene.tries("crosscutting-reviewer-1"), 1);
    });
}

#[test]
fn an_interrupted_apply_changes_the_spec_once() {
    let apply = ["review", "apply", TITLE];
    let prepare = || {
        let scene = Scene::with_agent();
        scene.will_replace("coherence", "Nobody.", "Nobody.\nYet.");
        scene.start(&[]);
        scene.await_quiet();
        scene.json(&["review", "gate", TITLE, "--skip"]);
        (scene, words(&apply))
    };
    crash_everywhere(prepare, |scene| {
        scene.json(&apply);
        assert_eq!(scene.read(SPEC), format!("{SPEC_TEXT}Yet.\n"));
    });
}

#[test]
fn an_interrupted_runner_loses_no_reply_and_repeats_no_edit_or_question() {
    const CALLS: [&str; 3] = ["coherence-reviewer-1", "coherence-implementor-1", "coherence-reviewer-2"];
    let prepare = || {
        let scene = Scene::with_priced_agent();
        scene.will_replace("coherence", "Nobody.", "Nobody.\nYet.");
        scene.will_ask("coherence", "Who owns it?");
        // What `start` launches takes no faults, so its run is made to fail and the test runs the next one.
        scene.mark(CALLS[0], "fail");
        scene.start(&[]);
        scene.await_quiet();
        scene.unmark(CALLS[0], "fail");
        let workspace = scene.workspace("coherence");
        (scene, words(&["review", "run", "--workspace", workspace.to_str().unwrap()]))
    };
    crash_everywhere(prepare, |scene| {
        scene.await_quiet();
        // An agent that was started but never given its prompt costs nothing.
        let unprompted = CALLS.map(|call| {
            let prompt = scene.home.join(format!("calls/{call}.prompt"));
            usize::from(prompt.metadata().is_ok_and(|prompt| prompt.len() == 0))
        });
        scene.run(&["review", "resume", TITLE, "coherence"]);
        scene.await_quiet();
        let coherence = scene.dimension("coherence");
        assert_eq!([&coherence["state"], &coherence["cost_usd"]], [&json!("done"), &json!(1.5)]);
        assert_eq!(coherence["findings"]["by_priority"], json!({"HIGH": 1}));
        assert_eq!(coherence["findings"]["by_status"], json!({"VERIFIED": 1}));
        assert_eq!(scene.copy("coherence"), format!("{SPEC_TEXT}Yet.\n"));
        assert_eq!([0, 1, 2].map(|call| scene.tries(CALLS[call]) - unprompted[call]), [2, 1, 1]);
        let questions = scene.json(&["question", "list", "--all"]);
        let states: Vec<_> = questions["questions"].as_array().unwrap().iter().map(|q| &q["state"]).collect();
        assert_eq!(states, ["dropped"]);
    });
}
