//! The demo's review, steered by command while its cockpit is open.

use std::fs;

use serde_json::{Value, json};

use crate::cockpit::Cockpit;
use crate::sandbox::{assert_says, column, wait_until};
use crate::scene::Scene;

const TITLE: &str = "seat-holds";

#[test]
fn the_demo_waits_at_its_checkpoint_hears_the_person_and_plays_to_the_end() {
    let mut scene = Scene::new();
    let scratch = scene.home.join("tmp");
    fs::create_dir(&scratch).unwrap();
    scene.set("TMPDIR", scratch.to_str().unwrap());
    let mut cockpit = Cockpit::open_with(&scene, &["demo"], (120, 40));
    cockpit.expect("DEMO");
    let home = fs::read_dir(&scratch)
        .unwrap()
        .next()
        .unwrap()
        .unwrap()
        .path();
    scene.set("HOME", home.to_str().unwrap());
    scene.project = home.join("boxoffice");
    let review = || scene.json(&["review", "show", TITLE]);
    let await_stage = |stage: &str| wait_until(stage, || review()["stage"] == stage);
    let each = |field| column(&review()["dimensions"], field);

    let session = &scene.json(&["sessions"])["sessions"][0];
    assert_says(&session["edited"], "src/vouchers.rs");

    wait_until("it is held", || each("held") == json!([true, true, true]));
    assert_eq!(review()["stage"], "round_one_checkpoint");
    assert_eq!(column(&each("findings"), "total"), json!([4, 4, 4]));
    scene.json(&["review", "discuss", TITLE, "coherence/R1-04", "Name it."]);
    scene.json(&["review", "accept", TITLE]);
    await_stage("gate");

    scene.json(&[
        "question",
        "answer",
        "seat-holds-robustness",
        "One sweeper.",
    ]);
    scene.json(&["review", "discuss", TITLE, "structure/R1-02", "Why a view?"]);
    await_stage("gate");
    let statuses: Value = column(&each("findings"), "by_status");
    assert_eq!(
        statuses,
        json!([{"VERIFIED": 3, "ACCEPTED": 1}, {"VERIFIED": 4}, {"VERIFIED": 4}])
    );

    assert_eq!(
        scene.json(&["review", "merge", TITLE, "--take", "both"])["open"],
        0
    );
    scene.json(&["review", "gate", TITLE, "--run"]);
    await_stage("finished");
    scene.json(&["review", "apply", TITLE]);
    let spec = scene.read(scene.project.join("docs/seat-holds.md"));
    for words in ["eight minutes", "by one sweeper", "payment has begun"] {
        assert_says(&spec, words);
    }
}
