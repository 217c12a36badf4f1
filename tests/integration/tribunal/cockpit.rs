//! A tribunal in the cockpit.

use super::*;
use crate::cockpit::{Cockpit, ENTER};
use crate::github::GitHub;
use crate::sandbox::assert_says;

#[test]
fn it_is_started_from_reports_and_its_checkpoint_and_filing_are_decided_in_the_inbox() {
    let (scene, github) = (
        with_agent(&format!("coverage|performance) {WAIT} ;;")),
        GitHub::scripted(),
    );
    scene.git(&["remote", "add", "origin", "https://github.com/acme/widgets"]);
    github.install(&scene);
    let mut cockpit = Cockpit::open_with(&scene, &["--offline"], (140, 44));
    cockpit
        .expect("3 Reports")
        .press("3")
        .expect("t tribunal")
        .press("t")
        .confirm("This spends money");
    cockpit
        .expect("coverage ● running")
        .expect("still spending")
        .expect(&format!("┗━ HIGH {LOGGED}"));

    cockpit
        .press("1")
        .expect("Spending money")
        .expect("s drop some")
        .press("s")
        .expect("Drop which lenses?");
    cockpit
        .press_deliberately("1")
        .press(ENTER)
        .confirm("Drop coverage");
    cockpit.expect("Dropped coverage.");
    scene.write("go", "");
    cockpit
        .expect("file issues? 1 finding")
        .press("q")
        .child
        .expect_exit();

    let mut cockpit = Cockpit::open_with(&scene, &[], (140, 44));
    cockpit.until("the question is selected", "j", |screen| {
        screen.contains("i file issues")
    });
    cockpit
        .press("i")
        .expect("File which findings?")
        .press_deliberately("1")
        .press(ENTER);
    cockpit
        .expect("dedup_key")
        .confirm("File 1 issue in acme/widgets")
        .expect("Filed 1 new issue");
    cockpit.press("3").expect("filed");
    assert_eq!(github.new_issues().len(), 1);
}

#[test]
fn an_interrupted_one_is_resumed_with_one_key() {
    let scene = interrupted();
    let mut cockpit = Cockpit::open_with(&scene, &[], (140, 44));
    cockpit
        .expect("interrupted in wave 1")
        .press("3")
        .expect("Tribunal interrupted")
        .press("R")
        .confirm("Resume tribunal");
    cockpit
        .expect("File issues?")
        .press("x")
        .confirm("File nothing")
        .expect("Nothing was filed.")
        .expect_gone("File issues?");
}

#[test]
fn the_demo_holds_one() {
    let sandbox = Sandbox::new().with_tools(&["git"]);
    let mut cockpit = Cockpit::open_with(&sandbox, &["demo"], (140, 44));
    cockpit
        .expect("3 Reports")
        .press("3")
        .expect("2 blocking")
        .press("t")
        .confirm("Hold a tribunal");
    cockpit
        .expect("a go on")
        .press("a")
        .confirm("Go on with tribunal");
    cockpit
        .expect("File issues?")
        .press("[")
        .expect("┗━ CRITICAL A charge that timed out is made again");
}

#[test]
fn quitting_names_a_tribunal_that_is_running() {
    let scene = with_agent(&format!("coverage) {WAIT} ;;"));
    let following = Sandbox::start(&scene, &HOLD, "");
    await_waiting(&scene, "coverage");
    assert_says(
        Cockpit::parting_words(&scene),
        "Still running: the tribunal on project.",
    );
    scene.write("go", "");
    following.finish();
}
