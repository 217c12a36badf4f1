//! Resuming, timeouts, triage, and telling the launching agent what was decided.

use std::process::Stdio;

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::scene::Life::Gone;
use crate::scene::{DIMENSIONS, SPEC, SPEC_TEXT, Scene, TITLE};

#[test]
fn a_killed_dimension_is_lost_and_resumes_once_with_its_type() {
    let scene = Scene::at_checkpoint();
    scene.json(&["review", "accept", TITLE]);
    let mut cockpit = scene.cockpit("A gap in structure");
    for process in [scene.producer("structure"), scene.agent("structure")] {
        process.signal(Signal::KILL);
        process.await_life(Gone);
    }
    cockpit.expect("structure lost after round 1");
    cockpit
        .press("R")
        .confirm("Resume structure")
        .expect("Resumed structure");
    let workspace = scene.workspace("structure");
    let resumed = format!(
        "--workspace {} --type structure --degree standard",
        workspace.display()
    );
    assert!(scene.launches("structure")[1].starts_with(&resumed));
    assert_eq!(
        scene.error(&["review", "resume", TITLE, "structure"]),
        "not_now"
    );

    scene.advance("structure", 4);
    scene.finish(&["structure"]);
    let structure = scene.dimension("structure");
    assert_eq!(
        [&structure["state"], &structure["cost_usd"]],
        [&json!("done"), &json!(6.0)]
    );
    assert_eq!(scene.launches("structure").len(), 2);
}

#[test]
fn a_refused_dimension_can_be_resumed_and_refused_again() {
    let scene = Scene::at_checkpoint();
    scene.json(&["review", "refuse", TITLE, "coherence"]);
    scene.json(&["review", "resume", TITLE, "coherence"]);
    scene.advance("coherence", 4);
    assert_eq!(scene.states(), ["running"; 3]);
    scene.json(&["review", "refuse", TITLE, "coherence"]);
    assert_eq!(scene.lives("coherence"), [Gone; 2]);
    assert_eq!(scene.states(), ["refused", "running", "running"]);
}

#[test]
fn a_soft_timeout_is_answered_with_one_word_and_only_while_it_is_asked() {
    let scene = Scene::at_checkpoint();
    let file = scene.workspace("robustness").join(".hil-timeout");
    let kill = ["review", "timeout", TITLE, "robustness", "--kill"];
    assert_eq!(scene.error(&kill), "not_now");
    assert!(!file.exists());

    let mut cockpit = scene.cockpit("accept all");
    scene.write(&file, "timeout:600\nfile_seen:False\nfile_size:0\n");
    cockpit
        .expect("past its soft timeout")
        .press("E")
        .confirm("to extend")
        .expect("Asked robustness");
    assert_eq!(scene.read(&file), "extend");
    scene.write(&file, "timeout:600\nfile_seen:True\nfile_size:12\n");
    scene.json(&kill);
    assert_eq!(scene.read(&file), "kill");
}

#[test]
fn triage_writes_one_line_for_a_finding_and_nothing_else() {
    let scene = Scene::at_checkpoint();
    let reject = ["review", "triage", TITLE, "coherence/R1-01", "reject"];
    assert_eq!(scene.error(&reject), "not_now");
    scene.finish(&DIMENSIONS);
    scene.json(&["review", "gate", TITLE, "--skip"]);
    let tracker = scene.read(scene.tracker("coherence"));

    let mut cockpit = scene.cockpit("3 findings left");
    cockpit
        .press("t")
        .expect("it can wait")
        .press_deliberately("d")
        .confirm("as deferred");
    cockpit.expect("2 findings left");
    scene.json(&reject);
    let decisions = scene.read(scene.workspace("coherence").join("decisions.md"));
    assert_eq!(
        decisions,
        "# Decisions\n\n- **R1-01** rejected: A gap in coherence\n"
    );
    assert_eq!(
        [scene.read(scene.tracker("coherence")), scene.read(SPEC)],
        [tracker, SPEC_TEXT.into()]
    );
}

#[test]
fn waiting_reports_each_decision_once_and_approves_nothing_by_timing_out() {
    let scene = Scene::at_checkpoint();
    let glance = ["review", "wait", TITLE, "--timeout", "0"];
    assert_eq!(scene.json_exiting(3, &glance)["error"]["code"], "timed_out");

    let waiting = scene
        .command(&["--json", "review", "wait", TITLE])
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    scene.json(&["review", "refuse", TITLE, "structure"]);
    let told: Value = serde_json::from_slice(&waiting.wait_with_output().unwrap().stdout).unwrap();
    assert_eq!(told["decision"]["decision"], "refuse");
    assert_eq!(told["review"]["dimensions"][1]["state"], "refused");
    scene.json_exiting(3, &glance);

    scene.finish(&["coherence", "robustness"]);
    scene.json(&["review", "gate", TITLE, "--skip"]);
    assert_eq!(
        scene.json(&glance)["decision"]["action"],
        "review gate --skip"
    );
    let last = scene.json(&glance);
    assert_eq!(
        [&last["decision"], &last["stage"]],
        [&Value::Null, &json!("finished")]
    );
}

#[test]
fn a_resume_keeps_the_cap_and_the_switches_that_were_seen() {
    let scene = Scene::with_script();
    scene.launch(&[super::outside::command(&scene, "structure") + " --max-rounds 2 --chunked"]);
    scene.advance("structure", 1);
    scene.json(&["review", "refuse", TITLE, "structure"]);
    let plan = scene.json(&["review", "resume", TITLE, "structure", "--dry-run"]);
    crate::sandbox::assert_says(plan, "--max-rounds 2 --chunked");
}
