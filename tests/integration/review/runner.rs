//! `review start`, from the first call to the applied spec.

use rustix::process::Signal;
use serde_json::json;

use crate::cockpit::ENTER;
use crate::sandbox::assert_says;
use crate::scene::Life::{Gone, Running};
use crate::scene::{DIMENSIONS, Process, SPEC, SPEC_TEXT, Scene, TITLE};

#[test]
fn starting_from_the_cockpit_first_shows_the_agent_and_the_most_calls() {
    let scene = Scene::with_agent();
    let mut cockpit = scene.cockpit("No reviews yet");
    cockpit
        .press("o")
        .expect("queue.md")
        .press(ENTER)
        .expect("adversarial")
        .press_deliberately("2");
    cockpit.expect("bin/agent").expect("At most 18 calls");
    assert!(scene.workspaces("coherence").is_empty());
    cockpit
        .confirm("at standard degree")
        .expect("run cross-cutting");
    assert_eq!(scene.states(), ["done"; 3]);
}

#[test]
fn each_dimension_edits_its_own_copy_so_a_refusal_discards_its_changes() {
    let scene = Scene::with_agent();
    scene.will_replace("coherence", "Exactly once.", "At least once.");
    scene.will_replace("structure", "In memory.", "On disk.");
    scene.will_replace("robustness", "No limit.", "Ten jobs.");
    let calls = DIMENSIONS.map(|dimension| format!("{dimension}-reviewer-2"));
    calls.iter().for_each(|call| scene.mark(call, "hold"));
    scene.start(&[]);
    let agents = calls.each_ref().map(|call| scene.await_call(call));
    assert_eq!(scene.review()["stage"], "round_one_checkpoint");
    assert_eq!(
        scene.copy("structure"),
        SPEC_TEXT.replace("In memory.", "On disk.")
    );

    scene.json(&["review", "refuse", TITLE, "structure"]);
    assert_eq!(agents.map(Process::life), [Running, Gone, Running]);
    calls.iter().for_each(|call| scene.unmark(call, "hold"));
    scene.await_stage("gate");
    assert_eq!(scene.read(SPEC), SPEC_TEXT);
    scene.skip_and_apply();
    let expected = SPEC_TEXT
        .replace("Exactly once.", "At least once.")
        .replace("No limit.", "Ten jobs.");
    assert_eq!(scene.read(SPEC), expected);
}

fn with_conflict() -> Scene {
    let scene = Scene::with_agent();
    scene.will_replace("coherence", "Exactly once.", "At least once.");
    scene.will_replace("structure", "Exactly once.", "At most once.");
    scene.will_replace("crosscutting", "Nobody.", "The platform team.");
    scene.start(&[]);
    scene.await_stage("gate");
    scene
}

#[test]
fn conflicts_hold_the_gate_until_settled_and_the_pass_works_on_the_result() {
    let scene = with_conflict();
    assert_eq!(scene.error(&["review", "gate", TITLE, "--run"]), "conflict");
    let sides = json!([
        {"side": "coherence", "text": "At least once.\n"},
        {"side": "structure", "text": "At most once.\n"},
    ]);
    assert_eq!(
        scene.json(&["review", "merge", TITLE])["conflicts"][0]["sides"],
        sides
    );
    assert_eq!(
        scene.json(&["review", "merge", TITLE, "--take", "coherence"])["open"],
        0
    );
    assert_eq!(
        scene.json(&["review", "merge", TITLE, "--reset"])["open"],
        1
    );
    scene.json(&[
        "review",
        "merge",
        TITLE,
        "--hunk",
        "1",
        "--text",
        "Once, with luck.",
    ]);
    scene.json(&["review", "gate", TITLE, "--run"]);
    let prompt = scene.prompt("crosscutting-reviewer-1");
    assert!(prompt.contains("Once, with luck."));
    let (notes, material) = prompt.split_once("</context>").unwrap();
    assert!(material.contains("STR-R1-01: A gap in structure") && !notes.contains("STR-R1-01"));

    scene.await_stage("finished");
    scene.json(&["review", "apply", TITLE]);
    let expected = SPEC_TEXT.replace("Exactly once.", "Once, with luck.");
    assert_eq!(
        scene.read(SPEC),
        expected.replace("Nobody.", "The platform team.")
    );
}

#[test]
fn the_cockpit_settles_a_conflict_runs_the_pass_and_shows_the_diff_before_applying() {
    let scene = with_conflict();
    let mut cockpit = scene.cockpit("run cross-cutting");
    cockpit
        .press("c")
        .expect("Conflict at line 5")
        .press_deliberately("b")
        .confirm("Run cross-cutting");
    cockpit
        .expect("not in the spec yet")
        .press("a")
        .expect("Apply hunk 1 of 2")
        .press("A")
        .confirm("+ The platform team.")
        .expect("Wrote");
    assert!(scene.read(SPEC).contains("At least once.\nAt most once.\n"));
}

#[test]
fn applying_keeps_edits_made_meanwhile_and_asks_about_those_that_collide() {
    let scene = Scene::with_agent();
    scene.will_replace("coherence", "Exactly once.", "At least once.");
    scene.will_replace("structure", "In memory.", "On disk.");
    scene.start(&[]);
    scene.await_stage("gate");
    let edited = SPEC_TEXT
        .replace("Nobody.", "Me.")
        .replace("In memory.", "In Redis.");
    scene.write(SPEC, &edited);
    assert_eq!(scene.error(&["review", "apply", TITLE]), "not_now");
    scene.json(&["review", "gate", TITLE, "--skip"]);
    assert_eq!(scene.error(&["review", "apply", TITLE]), "conflict");
    assert_eq!(scene.read(SPEC), edited);

    scene.json(&["review", "merge", TITLE, "--take", "yours"]);
    scene.json(&["review", "apply", TITLE]);
    assert_eq!(
        scene.read(SPEC),
        edited.replace("Exactly once.", "At least once.")
    );
    assert_eq!(scene.error(&["review", "apply", TITLE]), "already_done");
}

#[test]
fn a_dimension_that_finds_nothing_ends_at_once_and_every_round_has_its_end() {
    let scene = Scene::with_agent();
    scene.will_replace("structure", "In memory.", "On disk.");
    scene.start(&["--degree", "deep"]);
    scene.await_stage("gate");
    let calls = ["reviewer-1", "implementor-1", "reviewer-2"];
    assert_eq!(
        calls.map(|call| scene.tries(&format!("coherence-{call}"))),
        [1, 0, 0]
    );
    let log = |dimension| scene.read(scene.workspace(dimension).join("progress.log"));
    assert_eq!(
        DIMENSIONS.map(|dimension| log(dimension).matches("\"round_end\"").count()),
        [1, 2, 1]
    );
    assert!(scene.review()["cost_usd"].is_null());
}

#[test]
fn an_agent_that_fails_or_says_nothing_leaves_its_dimension_failed() {
    let scene = Scene::with_agent();
    scene.mark("coherence-reviewer-1", "fail");
    scene.write("calls/structure-reviewer-1.reply", "");
    scene.start(&[]);
    scene.await_quiet();
    assert_eq!(scene.states(), ["failed", "failed", "done"]);
    assert!(
        scene.dimension("coherence")["reason"]
            .to_string()
            .contains("overloaded")
    );
    assert_eq!(
        ["coherence-reviewer-1", "structure-reviewer-1"].map(|call| scene.tries(call)),
        [1, 2]
    );

    scene.unmark("coherence-reviewer-1", "fail");
    scene.json(&["review", "resume", TITLE, "coherence"]);
    scene.await_stage("gate");
}

#[test]
fn an_agent_that_hangs_is_ended_at_its_timeout() {
    let scene = Scene::with_agent();
    scene.configure("[agent]\ncommand = ['agent']\ntimeout_seconds = 1");
    scene.mark("coherence-reviewer-1", "hold");
    scene.start(&[]);
    scene.await_quiet();
    assert!(
        scene.dimension("coherence")["reason"]
            .to_string()
            .contains("timed out")
    );
}

#[test]
fn a_spent_budget_stops_further_calls() {
    let scene = Scene::with_priced_agent();
    scene.will_replace("coherence", "Exactly once.", "At least once.");
    scene.mark("coherence-reviewer-1", "hold");
    scene.start(&["--budget", "1.25"]);
    scene.await_call("coherence-reviewer-1");
    scene.await_state("structure", "done");
    scene.await_state("robustness", "done");
    scene.unmark("coherence-reviewer-1", "hold");
    scene.await_quiet();
    assert_eq!(
        scene.dimension("coherence")["reason"],
        "out of budget: its share of $1.25 is spent"
    );
    assert_says(
        scene.read("calls/coherence-reviewer-1.tries"),
        "--max-budget-usd 0.",
    );
    assert_eq!(scene.tries("coherence-implementor-1"), 0);
    assert_eq!(scene.review()["cost_usd"], 1.5);
}

#[test]
fn a_budget_is_refused_for_an_agent_that_reports_no_cost() {
    let scene = Scene::with_agent();
    assert_eq!(
        scene.error(&["review", "start", "queue.md", "--budget", "5"]),
        "not_now"
    );
    assert!(scene.workspaces("coherence").is_empty());
}

#[test]
fn a_question_goes_to_the_inbox_and_its_answer_reaches_the_next_call() {
    let scene = Scene::with_agent();
    scene.will_replace("coherence", "Exactly once.", "At least once.");
    scene.will_ask("coherence", "May a job run twice?");
    scene.mark("coherence-implementor-1", "hold");
    scene.start(&[]);
    scene.await_call("coherence-implementor-1");
    let listed = scene.json(&["question", "list"]);
    scene.json(&[
        "question",
        "answer",
        listed["questions"][0]["id"].as_str().unwrap(),
        "Yes, harmlessly.",
    ]);
    scene.unmark("coherence-implementor-1", "hold");
    let prompt = scene.prompt("coherence-reviewer-2");
    assert!(prompt.contains("May a job run twice?") && prompt.contains("Yes, harmlessly."));
}

#[test]
fn a_resume_after_sigkill_ends_the_orphaned_agent_and_repeats_only_its_call() {
    let scene = Scene::with_priced_agent();
    scene.will_replace("coherence", "Exactly once.", "At least once.");
    scene.mark("coherence-implementor-1", "hold");
    scene.start(&[]);
    let orphan = scene.await_call("coherence-implementor-1");
    assert_eq!(
        scene.error(&["review", "start", "queue.md"]),
        "already_done"
    );
    scene.runner("coherence").signal(Signal::KILL);
    scene.await_state("coherence", "lost");
    assert_eq!(orphan.life(), Running);

    scene.json(&["review", "resume", TITLE, "coherence"]);
    orphan.await_life(Gone);
    scene.unmark("coherence-implementor-1", "hold");
    scene.await_state("coherence", "done");
    let coherence = scene.dimension("coherence");
    assert_eq!(coherence["findings"]["by_priority"], json!({"HIGH": 1}));
    assert_eq!(
        [&coherence["cost_usd"], &coherence["unpriced_calls"]],
        [&json!(1.5), &json!(1)]
    );
    assert_eq!(
        ["coherence-reviewer-1", "coherence-implementor-1"].map(|call| scene.tries(call)),
        [1, 2]
    );
}

#[test]
fn sigterm_pauses_the_runner_and_takes_its_agent_along() {
    let scene = Scene::with_agent();
    scene.mark("coherence-reviewer-1", "hold");
    scene.start(&[]);
    scene.await_call("coherence-reviewer-1");
    scene.runner("coherence").signal(Signal::TERM);
    scene.await_quiet();
    assert_eq!(scene.states(), ["paused", "done", "done"]);
}

#[test]
fn asking_the_agent_puts_its_reply_beside_the_finding_and_decides_nothing() {
    let scene = Scene::with_priced_agent();
    scene.will_replace("coherence", "Exactly once.", "At least once.");
    scene.mark("coherence-reviewer-2", "hold");
    scene.reply("-consultant-", &json!({"answer": "Only if workers crash."}));
    scene.start(&[]);
    scene.await_stage("round_one_checkpoint");
    let ask = ["review", "ask", TITLE, "coherence/R1-01", "Does it matter?"];
    assert_eq!(scene.json(&ask)["cost_usd"], 0.5);
    let prompt = scene.prompt("-consultant-");
    assert!(prompt.contains("Does it matter?") && prompt.contains("A gap in coherence"));
    assert_eq!(scene.error(&ask), "already_done");
    scene
        .cockpit("accept all")
        .press(ENTER)
        .expect("Only if workers crash.");
}

#[test]
fn a_tab_that_settles_a_conflict_reaches_the_spec() {
    let scene = with_conflict();
    scene.run_with_input(
        &["review", "merge", TITLE, "--hunk", "1", "--text", "-"],
        "all:\n\tmake\n",
    );
    scene.skip_and_apply();
    assert_says(scene.read(SPEC), "all:\n\tmake\n");
}

#[test]
fn an_agent_whose_runner_died_is_shown_and_can_be_refused() {
    let scene = Scene::with_agent();
    scene.mark("coherence-reviewer-1", "hold");
    scene.start(&[]);
    let agent = scene.await_call("coherence-reviewer-1");
    scene.await_state("structure", "done");
    scene.await_state("robustness", "done");
    scene.runner("coherence").signal(Signal::KILL);
    scene.await_state("coherence", "lost");
    assert_eq!(scene.json(&["status"])["items"][0]["kind"], "orphan");
    assert_eq!(
        scene.error(&["review", "refuse", TITLE, "structure"]),
        "not_now"
    );
    assert_eq!(agent.life(), Running);
    scene.json(&["review", "refuse", TITLE, "--all"]);
    assert_eq!(
        (agent.life(), &scene.dimension("coherence")["state"]),
        (Gone, &json!("refused"))
    );
}

#[test]
fn an_agent_whose_runner_died_still_meets_its_timeout() {
    let scene = Scene::with_agent();
    scene.configure("[agent]\ncommand = ['agent']\ntimeout_seconds = 8");
    scene.mark("coherence-reviewer-1", "hold");
    scene.start(&[]);
    let agent = scene.await_call("coherence-reviewer-1");
    scene.await_state("structure", "done");
    scene.await_state("robustness", "done");
    scene.runner("coherence").signal(Signal::KILL);
    agent.await_life(Gone);
    assert_eq!(scene.dimension("coherence")["state"], "lost");
}

#[test]
fn a_custom_command_is_not_called_read_only() {
    let scene = Scene::with_agent();
    for command in [&["review", "start", "queue.md"][..], &["report", "sweep"]] {
        let plan = scene.json(&[command, &["--dry-run"]].concat()).to_string();
        assert!(
            plan.contains("cannot keep from writing") && !plan.contains("read-only"),
            "{plan}"
        );
    }
}
