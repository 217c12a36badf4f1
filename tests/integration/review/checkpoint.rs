//! The round-1 checkpoint: whom a decision stops, and whom it leaves alone.

use rustix::process::Signal;

use super::outside::command;
use crate::cockpit::{CTRL_S, ENTER, ESC};
use crate::scene::Life::{Gone, Running};
use crate::scene::{DIMENSIONS, Scene, TITLE};

#[test]
fn the_checkpoint_opens_with_the_slowest_dimension_and_accepting_signals_nothing() {
    let scene = Scene::with_script();
    let mut cockpit = scene.cockpit("No reviews yet");
    scene.launch(&DIMENSIONS.map(|dimension| command(&scene, dimension)));
    for (dimension, call) in DIMENSIONS.into_iter().zip([3, 3, 2]) {
        scene.advance(dimension, call);
    }
    cockpit.expect("A gap in robustness");
    assert_eq!(scene.error(&["review", "accept", TITLE]), "not_now");

    scene.advance("robustness", 3);
    let agents = DIMENSIONS.map(|dimension| scene.agent(dimension));
    cockpit
        .expect("accept all")
        .press("a")
        .confirm("Accept round 1")
        .expect("Accepted round 1");
    cockpit.expect_gone("accept all");
    assert_eq!(agents.map(|agent| agent.life()), [Running; 3]);
    assert_eq!(scene.review()["stage"], "running");
    assert_eq!(scene.error(&["review", "accept", TITLE]), "already_done");
    assert_eq!(scene.decisions(), ["review accept"]);
}

#[test]
fn refusing_one_stops_it_and_its_agent_and_spares_the_rest_of_their_process_group() {
    let scene = Scene::at_checkpoint();
    let launcher = scene.process_in("launcher.pid");
    assert_eq!(
        DIMENSIONS.map(|dimension| scene.agent(dimension).group()),
        [launcher.pid(); 3]
    );

    let mut cockpit = scene.cockpit("refuse some");
    cockpit
        .press("s")
        .expect("[ ]")
        .press_deliberately("2")
        .expect("2 [x]")
        .press(ENTER);
    cockpit
        .expect("Stopped structure")
        .press(".")
        .expect("already committed remain");
    assert_eq!(
        DIMENSIONS.map(|dimension| scene.lives(dimension)),
        [[Running; 2], [Gone; 2], [Running; 2]]
    );
    assert_eq!(launcher.life(), Running);
    assert_eq!(scene.states(), ["running", "refused", "running"]);
    assert!(
        scene
            .read(scene.workspace("structure").join("progress.log"))
            .contains("REVIEW PAUSED")
    );

    scene.finish(&["coherence", "robustness"]);
    cockpit.expect("run cross-cutting");
}

#[test]
fn refusing_all_leaves_only_the_launching_shell() {
    let scene = Scene::at_checkpoint();
    let mut cockpit = scene.cockpit("refuse all");
    cockpit
        .press("r")
        .confirm("Refuse coherence, structure and robustness")
        .expect("processes are gone");
    assert_eq!(
        DIMENSIONS.map(|dimension| scene.lives(dimension)),
        [[Gone; 2]; 3]
    );
    assert_eq!(scene.process_in("launcher.pid").life(), Running);
    assert_eq!(scene.states(), ["refused"; 3]);
    assert_eq!(scene.error(&["review", "gate", TITLE, "--run"]), "not_now");
}

#[test]
fn a_refusal_that_is_cancelled_or_only_rehearsed_does_nothing() {
    let scene = Scene::at_checkpoint();
    let mut cockpit = scene.cockpit("refuse all");
    cockpit
        .press("r")
        .expect("enter confirm")
        .press_deliberately(ESC)
        .expect_gone("enter confirm");
    assert_eq!(
        scene.json(&["review", "refuse", TITLE, "--all", "--dry-run"])["dry_run"],
        true
    );
    assert_eq!(
        DIMENSIONS.map(|dimension| scene.lives(dimension)),
        [[Running; 2]; 3]
    );
    assert!(scene.decisions().is_empty());
}

#[test]
fn an_agent_that_ignores_sigterm_is_killed() {
    let scene = Scene::at_checkpoint();
    scene.write("stubborn", "");
    scene.advance("coherence", 4);
    scene.json(&["review", "refuse", TITLE, "coherence"]);
    assert_eq!(scene.lives("coherence"), [Gone; 2]);
}

#[test]
fn a_process_that_cannot_be_identified_is_not_signalled() {
    let scene = Scene::with_script();
    let wrapped = command(&scene, "coherence").replace("python3", "sh");
    scene.launch(&[wrapped, command(&scene, "structure")]);
    scene.advance("coherence", 3);
    scene.advance("structure", 3);
    assert_eq!(scene.dimension("coherence")["process_visible"], false);
    assert_eq!(
        scene.error(&["review", "refuse", TITLE, "coherence"]),
        "uncertain_process"
    );

    let message = scene.json_exiting(1, &["review", "refuse", TITLE, "--all"])["error"]["message"]
        .to_string();
    assert!(
        message.contains("Stopped structure") && message.contains("coherence was not signalled")
    );
    assert_eq!(
        [scene.lives("coherence"), scene.lives("structure")],
        [[Running; 2], [Gone; 2]]
    );
}

#[test]
fn between_calls_a_producer_is_known_by_its_title_and_not_confused_with_its_own_fork() {
    let scene = Scene::with_script();
    scene.launch(&[command(&scene, "coherence") + " --linger"]);
    let fork = scene.process_in(scene.workspace("coherence").join("fork.pid"));
    assert_eq!(
        scene.dimension("coherence")["pid"],
        scene.producer("coherence").0
    );
    scene.json(&["review", "refuse", TITLE, "coherence"]);
    assert_eq!([scene.producer("coherence").life(), fork.life()], [Gone; 2]);
}

#[test]
fn the_first_screen_does_not_take_a_process_seen_earlier_for_lost() {
    let scene = Scene::at_checkpoint();
    assert_eq!(scene.states(), ["running"; 3]);
    assert!(!scene.cockpit("accept all").received().contains("lost"));
}

#[test]
fn a_refusal_made_elsewhere_is_noticed_and_not_asked_again() {
    let scene = Scene::at_checkpoint();
    let mut cockpit = scene.cockpit("accept all");
    scene.producer("structure").signal(Signal::TERM);
    cockpit
        .expect("Decided elsewhere")
        .expect_gone("accept all");
    assert_eq!(scene.review()["needs"], serde_json::json!([]));
}

#[test]
fn a_refusal_shows_what_is_given_up_and_afterwards_says_that_it_was_one() {
    let scene = Scene::at_checkpoint();
    let refuse = ["review", "refuse", TITLE, "structure"];
    let plan = scene.json(&[&refuse[..], &["--dry-run"]].concat());
    let steps = plan["plan"]["steps"].as_array().unwrap();
    assert_eq!(
        steps[..2],
        [
            "Stop structure and its agent. Given up: 1 finding (1 high), $3.00+.",
            "  HIGH R1-01: A gap in structure",
        ]
    );
    assert!(!plan["plan"]["steps"].to_string().contains("process"));
    let pid = &scene.dimension("structure")["pid"];
    assert_eq!(
        plan["plan"]["details"][0],
        format!("Signals go to process {pid} for structure.")
    );
    let mut cockpit = scene.cockpit("A gap in structure");
    scene.json(&refuse);
    cockpit.expect("you refused it").expect_gone("PAUSED");

    scene.finish(&["coherence", "robustness"]);
    cockpit.expect("$15.00+");
    assert_eq!(scene.review()["cost_is_lower_bound"], true);
}

#[test]
fn a_note_is_queued_until_the_next_call_reads_it() {
    let scene = Scene::at_checkpoint();
    let mut cockpit = scene.cockpit("accept all");
    cockpit
        .press("d")
        .expect("Note on coherence/R1-01")
        .press("Retries are fine")
        .expect("Retries are fine");
    cockpit
        .press(CTRL_S)
        .confirm("Send a note")
        .expect("note queued")
        .expect("accept all");
    let workspace = scene.workspace("coherence");
    assert!(
        scene
            .read(workspace.join("decisions/human-round-1.md"))
            .contains("### R1-01\n\n> Retries are fine")
    );
    assert!(!scene.read(workspace.join("heard-3")).contains("Retries"));

    assert!(scene.advance("coherence", 4).contains("Retries are fine"));
    assert!(!scene.advance("structure", 4).contains("Retries"));
    cockpit.expect("note delivered");
    assert_eq!(scene.review()["stage"], "round_one_checkpoint");
}

#[test]
fn a_note_written_during_the_last_call_is_missed() {
    let scene = Scene::at_checkpoint();
    scene.advance("coherence", 4);
    let discuss = ["review", "discuss", TITLE, "coherence/R1-01", "Too late"];
    assert_eq!(scene.json(&discuss)["state"], "queued");
    assert_eq!(scene.error(&discuss), "already_done");
    scene.finish(&["coherence"]);
    assert_eq!(scene.dimension("coherence")["notes"][0]["state"], "missed");
    scene.cockpit("note missed");
}

/// Linux adds what a child has read to its parent's count.
#[cfg(target_os = "linux")]
#[test]
fn a_decision_reads_each_log_once() {
    let scene = Scene::at_checkpoint();
    let filler = "[10:00:00]     [30s] reviewer: Reading the same file again\n".repeat(100_000);
    scene.append(scene.workspace("structure").join("progress.log"), &filler);
    for decision in [&["accept", TITLE][..], &["refuse", TITLE, "--all"]] {
        let mut shell = scene.program(crate::sandbox::tool("sh"));
        shell.args([
            "-c",
            r#""$@" >&2 && read -r count </proc/$$/io && echo "$count""#,
            "sh",
        ]);
        let output = shell
            .args([crate::sandbox::BINARY, "review"])
            .args(decision)
            .output()
            .unwrap();
        assert!(output.status.success(), "{output:?}");
        let read: usize = String::from_utf8_lossy(&output.stdout)
            .trim_start_matches("rchar:")
            .trim()
            .parse()
            .unwrap();
        assert!(
            (filler.len()..filler.len() * 2).contains(&read),
            "{decision:?} read {read} bytes"
        );
    }
}
