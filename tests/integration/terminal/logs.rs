//! Following logs that are rewritten, torn, hostile, or silent about changing.

use std::fs;

use super::{OPENING, file, in_round_one, log, make_workspace};
use crate::cockpit::Cockpit;
use crate::sandbox::wait_until;
use crate::scene::Scene;

#[test]
fn a_log_that_starts_again_is_marked_followed_and_not_counted_twice() {
    let scene = in_round_one();
    let mut cockpit = scene.cockpit("$3.75");
    let path = scene.home.join(log("coherence"));
    let again = |words: &str, cost: &str| {
        format!("{}[09:02:00]   {words}\n", OPENING.replace("1.25", cost))
    };

    scene.write(&path, "");
    cockpit.expect("the log was restarted");
    scene.append(&path, again("after truncation", "1.50"));
    cockpit.expect("after truncation").expect("$4.00");

    fs::rename(&path, path.with_extension("1")).unwrap();
    scene.write(&path, again("after rotation", "2.50"));
    cockpit
        .expect("after rotation")
        .expect("$5.00")
        .expect_gone("after truncation");

    let in_place = fs::OpenOptions::new().write(true).open(&path).unwrap();
    std::io::Write::write_all(
        &mut &in_place,
        again("overwritten with more", "3.50").as_bytes(),
    )
    .unwrap();
    cockpit.expect("overwritten with more").expect("$6.00");

    fs::remove_dir_all(scene.home.join(file("coherence", ""))).unwrap();
    make_workspace(&scene, "coherence");
    scene.append(&path, "[09:03:00]   in a new folder\n");
    cockpit.expect("in a new folder").expect("$3.75");
}

#[test]
fn a_torn_event_appears_once_and_bad_lines_cost_only_themselves() {
    let scene = in_round_one();
    let mut cockpit = scene.cockpit("A gap");
    let event = "[09:02:00] EVENT: {\"type\": \"tea\", \"at\": \"café\"}\n".as_bytes();
    let (first, second) = event.split_at(event.len() - 4);
    scene.append(log("coherence"), first);
    cockpit.press("z").expect("an event is being written");
    scene.append(log("coherence"), second);
    cockpit.expect("tea at: café").expect_gone("being written");

    let huge = "x".repeat(5 << 20);
    scene.append(
        log("coherence"),
        format!("[09:02:01] EVENT: {{oops\n{huge}\n[09:02:02]   no newline"),
    );
    cockpit
        .expect("no newline")
        .expect("2 unreadable lines")
        .expect("unreadable event");
    assert_eq!(cockpit.screen().matches("café").count(), 1);
}

#[test]
fn changes_are_polled_for_when_the_system_reports_none() {
    let scene = Scene::new();
    scene.configure("[ui]\nfile_events = false");
    let mut cockpit = scene.cockpit("No reviews yet");
    make_workspace(&scene, "coherence");
    cockpit.expect("A gap");
    scene.append(log("coherence"), "[09:02:00]   found by looking\n");
    cockpit.expect("found by looking");
    scene.write(
        "project/.codearbiter/checkpoints/2026-02-03.md",
        "### BLOCKS\n\n- [HIGH] The token leaks",
    );
    cockpit.press("3").expect("The token leaks");
}

#[test]
fn a_notification_carries_no_control_sequence_from_its_subject() {
    let scene = in_round_one();
    let mut cockpit = scene.cockpit("A gap");
    // What is there before the first whole picture, which sets the title, is not news.
    wait_until("it has set the title", || {
        cockpit.received().contains("\x1b]2;ca-tui")
    });
    scene.append(
        log("coherence"),
        "[09:02:00] REVIEW CRASHED: out\x07\x1b]0;pwned\x07 of\x1b[3J memory\n",
    );
    wait_until("it has notified", || {
        cockpit.received().contains("\x1b]9;ca-tui: ")
    });
    cockpit.press("1").expect("out of memory");
    assert!(!cockpit.received().contains("pwned") && !cockpit.received().contains("[3J"));
}

#[test]
fn with_the_mouse_off_the_terminal_keeps_its_own_selection() {
    for mouse in [true, false] {
        let scene = Scene::new();
        scene.configure(&format!("[ui]\nmouse = {mouse}"));
        assert_eq!(
            scene
                .cockpit("No reviews yet")
                .received()
                .contains("\x1b[?1000h"),
            mouse
        );
    }
}

#[test]
fn no_control_sequence_in_a_workspace_reaches_the_terminal() {
    let scene = in_round_one();
    let hostile = b"\x1b[5;31mred\x1b[0m\x1b[3J\x1b]0;pwned\x07\ttab\0\xff\xc2\x9b3J end";
    let finding = [
        b"\n### R1-02: ",
        &hostile[..],
        b"\n- **Raised:** Round 1\n- **Status:** OPEN\n",
    ];
    scene.append(file("coherence", "tracker.md"), finding.concat());
    let lines = [
        b"[09:02:00]   ",
        &hostile[..],
        b"\n[09:02:01]   50%\r100%\n[09:02:02] REVIEW CRASHED: ",
    ];
    scene.append(
        log("coherence"),
        [&lines.concat(), &hostile[..], b"\n"].concat(),
    );

    let mut cockpit = scene.cockpit("100%");
    cockpit
        .press("z")
        .expect_gone("structure")
        .press("v")
        .expect("REVIEW CRASHED: red");
    let shown = String::from_utf8(scene.run(&["review", "show", "queue"]).stdout).unwrap();
    assert!(shown.contains("R1-02"));
    for output in [cockpit.received(), shown.clone()] {
        for sequence in ["[5;31m", "[3J", "pwned", "\t", "\0", "\u{9b}"] {
            assert!(!output.contains(sequence), "{sequence:?} got through");
        }
    }
    assert!(!cockpit.screen().contains("[0m") && !shown.contains("[0m"));
}

#[test]
fn watch_gives_each_dimension_of_a_jsonl_file_its_pane() {
    let scene = Scene::new();
    let event =
        |dimension: &str, rest: &str| format!("{{\"dimension\": \"{dimension}\", {rest}}}\n");
    scene.write(
        "project/events.jsonl",
        event("latency", r#""type": "dimension_start""#),
    );
    let mut cockpit = Cockpit::open_with(&scene, &["watch", "events.jsonl"], (120, 30));
    cockpit.expect("latency");
    let more = [
        event(
            "privacy",
            r#""type": "round_findings", "round_number": 1, "issues": {"HIGH": 2}"#,
        ),
        "{torn\n".into(),
        event(
            "latency",
            r#""type": "dimension_done", "total_rounds": 1, "cost": 0.75"#,
        ),
    ];
    scene.append("project/events.jsonl", more.concat());
    cockpit
        .expect("privacy ●")
        .expect("latency ✓")
        .expect("done, $0.75")
        .expect("1 unreadable line");
    assert_eq!(
        cockpit
            .expect("round 1 found 2")
            .screen()
            .matches("round 1 found 2")
            .count(),
        1
    );
}
