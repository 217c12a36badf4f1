//! The gate, and the pauses of an ordered review: a paid run starts once, or not at all.

use std::process::Stdio;

use serde_json::json;

use super::outside::command;
use crate::scene::Life::{Gone, Running};
use crate::scene::{DIMENSIONS, SPEC, Scene, TITLE};

const RUN: [&str; 4] = ["review", "gate", TITLE, "--run"];

#[test]
fn running_starts_the_same_script_detached_with_the_survivors_trackers() {
    let scene = Scene::at_checkpoint();
    scene.json(&["review", "refuse", TITLE, "structure"]);
    scene.finish(&["coherence", "robustness"]);
    let mut cockpit = scene.cockpit("run cross-cutting");
    cockpit.expect("Estimate for the pass: about $6.00");
    cockpit
        .press("c")
        .confirm("--arch-files")
        .expect("Started crosscutting");
    let expected = format!(
        "--spec {} --title queue-crosscutting --type crosscutting --degree standard --stage released \
         --source-dirs . --arch-files {} {}",
        scene.home.join(SPEC).display(),
        scene.tracker("coherence"),
        scene.tracker("robustness"),
    );
    assert_eq!(scene.launches("crosscutting"), [expected]);

    cockpit.hang_up().expect_exit();
    scene.advance("crosscutting", 2);
    assert_eq!(scene.review()["stage"], "crosscutting");
    scene.finish(&["crosscutting"]);
    assert_eq!(scene.review()["stage"], "finished");
    assert_eq!(scene.error(&RUN), "already_done");
}

#[test]
fn skipping_finishes_the_review_and_starts_nothing() {
    let scene = Scene::at_gate();
    let mut cockpit = scene.cockpit("run cross-cutting");
    cockpit
        .press("x")
        .confirm("Skip cross-cutting")
        .expect("cross-cutting skipped");
    assert_eq!(scene.review()["stage"], "finished");
    assert_eq!(scene.error(&RUN), "already_done");
    assert!(scene.launches("crosscutting").is_empty());
}

#[test]
fn simultaneous_runs_start_one_pass() {
    let scene = Scene::at_gate();
    let start = || {
        scene
            .command(&RUN)
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap()
    };
    let mut codes = [start(), start(), start()].map(|mut run| run.wait().unwrap().code());
    codes.sort();
    assert_eq!(codes, [Some(0), Some(1), Some(1)]);
    assert_eq!(scene.launches("crosscutting").len(), 1);
    assert_eq!(scene.decisions(), ["review gate --run"]);
}

#[test]
fn a_pass_started_elsewhere_while_the_confirmation_is_open_is_not_started_again() {
    let scene = Scene::at_gate();
    let mut cockpit = scene.cockpit("run cross-cutting");
    cockpit.press("c").expect("enter confirm");
    scene.launch(&[pass_command(&scene)]);
    scene.advance("crosscutting", 1);
    cockpit
        .confirm("Run cross-cutting")
        .expect("has already been started");
    assert_eq!(scene.launches("crosscutting").len(), 1);
}

#[test]
fn a_duplicate_pass_is_flagged_and_can_be_stopped() {
    let scene = Scene::at_gate();
    scene.json(&RUN);
    scene.advance("crosscutting", 1);
    scene.launch(&[pass_command(&scene)]);
    let mut cockpit = scene.cockpit("crosscutting-2 is a duplicate");
    let second = scene.workspaces("crosscutting").remove(1);
    let duplicate = ["producer.pid", "agent.pid"].map(|file| scene.process_in(second.join(file)));
    cockpit
        .press("S")
        .confirm("Refuse crosscutting-2")
        .expect("Stopped crosscutting-2");
    assert_eq!(duplicate.map(|process| process.life()), [Gone; 2]);
    assert_eq!(scene.lives("crosscutting"), [Running; 2]);
    assert_eq!(scene.review()["needs"], json!([]));
}

#[test]
fn a_script_that_fails_at_once_says_why_and_leaves_the_gate_open() {
    let scene = Scene::at_gate();
    let script = scene.read("skill/review.py");
    scene.write("skill/review.py", "echo 'no module named yaml' >&2; exit 1");
    assert!(
        scene.json_exiting(1, &RUN)["error"]["message"]
            .to_string()
            .contains("no module named yaml")
    );
    assert_eq!(scene.review()["stage"], "gate");
    scene.write("skill/review.py", script);
    scene.json(&RUN);
    assert_eq!(scene.launches("crosscutting").len(), 1);
}

#[test]
fn our_own_runner_serves_the_gate_when_the_script_is_gone() {
    let scene = Scene::at_gate();
    std::fs::remove_file(scene.home.join("skill/review.py")).unwrap();
    assert_eq!(scene.error(&RUN), "not_found");

    let scene = scene.and_agent();
    scene.will_replace("crosscutting", "Nobody.", "The platform team.");
    scene.json(&RUN);
    assert!(
        scene
            .prompt("crosscutting-reviewer-1")
            .contains("ROB-R1-01: A gap in robustness")
    );
    scene.await_stage("finished");
    scene.json(&["review", "apply", TITLE]);
    assert!(scene.read(SPEC).ends_with("The platform team.\n"));
}

#[test]
fn an_ordered_review_continues_with_the_earlier_trackers() {
    let scene = between_dimensions();
    let mut cockpit = scene.cockpit("Next is robustness");
    cockpit
        .press("c")
        .confirm("Continue queue with robustness")
        .expect("Started robustness");
    let trackers = format!(
        "--arch-files {} {}",
        scene.tracker("coherence"),
        scene.tracker("structure")
    );
    assert!(scene.launches("robustness")[0].ends_with(&trackers));
    assert_eq!(
        scene.error(&["review", "next", TITLE, "--continue"]),
        "not_now"
    );
    scene.finish(&["robustness"]);
    cockpit.expect("run cross-cutting");
}

#[test]
fn an_ordered_review_can_be_stopped_between_dimensions() {
    let scene = between_dimensions();
    scene.json(&["review", "next", TITLE, "--stop"]);
    assert_eq!(scene.review()["stage"], "finished");
    assert_eq!(
        scene.error(&["review", "next", TITLE, "--continue"]),
        "not_now"
    );
    assert!(scene.launches("robustness").is_empty());
}

fn pass_command(scene: &Scene) -> String {
    let trackers = DIMENSIONS
        .map(|dimension| scene.tracker(dimension))
        .join(" ");
    format!("{} --arch-files {trackers}", command(scene, "crosscutting"))
}

fn between_dimensions() -> Scene {
    let scene = Scene::with_script();
    scene.launch(&[command(&scene, "structure")]);
    scene.finish(&["structure"]);
    scene.launch(&[format!(
        "{} --arch-files {}",
        command(&scene, "coherence"),
        scene.tracker("structure")
    )]);
    scene.advance("coherence", 3);
    assert_eq!(scene.review()["stage"], "running");
    scene.finish(&["coherence"]);
    assert_eq!(scene.review()["stage"], "between_dimensions");
    scene
}
