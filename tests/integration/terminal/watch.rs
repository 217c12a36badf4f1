//! `ca-tui watch` on ordinary logs, folders and pipes.

use std::fs;

use crate::cockpit::{Cockpit, ENTER};
use crate::sandbox::assert_says;
use crate::scene::Scene;

const LOG: &str = "project/app.jsonl";

fn record(level: &str, service: &str, message: &str) -> String {
    let fields = format!(r#""level":"{level}","service":"{service}","msg":"{message}""#);
    format!("{{\"timestamp\":\"2026-12-03T09:15:42Z\",\"event_type\":\"step\",{fields}}}\n")
}

fn watch(scene: &Scene, arguments: &[&str]) -> Cockpit {
    Cockpit::open_with(scene, &[&["watch"], arguments].concat(), (120, 30))
}

#[test]
fn records_are_followed_in_columns_coloured_filtered_and_opened() {
    let scene = Scene::new();
    let mut cockpit = watch(&scene, &["app.jsonl"]);
    cockpit.expect("not there yet");
    scene.write(LOG, record("info", "api", "Built"));
    cockpit.expect("09:15:42 INFO  step Built  service=api");
    scene.append(LOG, record("error", "db", "Fell"));
    cockpit.expect("ERROR step Fell").expect("1 error");

    let colour = |word: &str| {
        let screen = cockpit.screen();
        let mut rows = (0..).zip(screen.lines());
        let (row, (before, _)) = rows
            .find_map(|(row, text)| Some((row, text.split_once(word)?)))
            .unwrap();
        let terminal = cockpit.terminal.lock().unwrap();
        let column = before.chars().count().try_into().unwrap();
        terminal.0.screen().cell(row, column).unwrap().fgcolor()
    };
    assert_ne!(colour("Fell"), colour("Built"));

    cockpit
        .press("Fservice=api")
        .expect("1 of 2 lines")
        .expect_gone("Fell")
        .press(ENTER)
        .expect_gone("Filter:")
        .press(ENTER)
        .expect("event_type  step");
}

#[test]
fn a_rare_line_far_back_is_found_and_a_new_value_gets_a_pane() {
    let scene = Scene::new();
    let usual = record("info", "api", "Usual").repeat(25_000);
    scene.write(LOG, record("error", "db", "Rare") + &usual);
    let arguments = ["app.jsonl", "--by", "service", "--filter", "-usual"];
    let mut cockpit = watch(&scene, &arguments);
    cockpit.expect("Rare").expect("api ● 0 of 25,000 lines");
    scene.append(LOG, record("warn", "mail", "Bounced"));
    cockpit.expect("mail ● 1 of 1 line").expect("Bounced");
}

#[test]
fn a_pipe_is_followed_while_keys_work_and_leaves_nothing_behind() {
    let mut scene = Scene::new();
    let spool = scene.home.join("tmp");
    fs::create_dir(&spool).unwrap();
    scene.set("TMPDIR", spool.to_str().unwrap());
    scene.write("project/first", record("info", "api", "Early"));
    scene.write("project/second", record("info", "api", "Late"));
    let producer = "cat first; until [ -e go ]; do sleep 0.05; done; cat second";
    let mut cockpit = Cockpit::in_shell(&scene, &format!(r#"({producer}) | "$@" watch -"#));
    cockpit
        .expect("standard input ● 1 line")
        .expect("Early")
        .press("v")
        .expect(r#""msg":"Early""#);
    scene.write("project/go", "");
    cockpit.expect("Late").expect("ended · 2 lines");
    assert_eq!(fs::read_dir(&spool).unwrap().count(), 1);
    cockpit.press("q").child.expect_exit();
    assert_eq!(fs::read_dir(&spool).unwrap().count(), 0);
}

#[test]
fn what_cannot_be_watched_is_refused_before_the_terminal_is_taken() {
    let scene = Scene::new();
    for (arguments, complaint) in [
        (&["-"][..], "nothing is piped to `-`"),
        (&["no/such.log"], "no/such.log"),
        (&["a.log", "--filter", "level>=loud"], "needs a level"),
    ] {
        let mut cockpit = watch(&scene, arguments);
        cockpit.expect(complaint).child.expect_exit();
        assert!(!cockpit.received().contains("\x1b[?1049h"));
    }
}

#[test]
fn a_folder_shows_its_logs_or_the_review_that_its_log_tells_of() {
    let scene = Scene::new();
    scene.write("project/logs/a.jsonl", record("info", "api", "First"));
    scene.write("project/logs/b.log", "Second\n");
    watch(&scene, &["logs"]).expect("First").expect("Second");
    scene.write("project/bare/progress.log", super::OPENING);
    watch(&scene, &["bare"]).expect("eviewer done");
}

#[test]
fn the_documented_events_give_findings_cost_and_rounds() {
    let page = include_str!("../../../docs/watch.md");
    let (_, rest) = page.split_once("```jsonl\n").unwrap();
    let events = Vec::from_iter(rest.split_once("```").unwrap().0.split_inclusive('\n'));
    let scene = Scene::new();
    scene.write(LOG, events[..3].concat());
    let mut cockpit = watch(&scene, &["app.jsonl"]);
    cockpit.expect("$0.50").expect("2 high and 1 low");
    scene.append(LOG, events[3..].concat());
    cockpit.expect("latency ✓").expect("done, $1.20");
    cockpit.press("1").expect("total_rounds=2");
}

#[test]
fn no_control_sequence_in_a_record_reaches_the_terminal() {
    let scene = Scene::new();
    let hostile = r"\u001b]0;pwned\u0007\u001b[3J\u009b3J\tsafe";
    let fields = ["type", "msg", "service", hostile].map(|name| format!(r#""{name}":"{hostile}""#));
    scene.write(LOG, format!("{{{}}}\n", fields.join(",")));
    let mut cockpit = watch(&scene, &["app.jsonl", "--by", "service"]);
    cockpit.expect("safe ● 1 line");
    cockpit.press(ENTER).expect("Record");
    cockpit.press("b").expect("Do not split");
    for sequence in ["\x1b]0;pwned", "\x1b[3J", "\u{9b}", "\t"] {
        assert!(!cockpit.received().contains(sequence), "{sequence:?}");
    }
}

#[test]
fn letter_keys_work_on_a_russian_layout_and_text_stays_as_typed() {
    let scene = Scene::new();
    scene.write(
        LOG,
        record("info", "api", "йод") + &record("info", "api", "qjl"),
    );
    let mut cockpit = watch(&scene, &["app.jsonl"]);
    cockpit.expect("qjl").press("Айод").expect_gone("qjl");
    cockpit.press(ENTER).expect_gone("Filter:");
    assert_says(cockpit.screen(), "filter йод");
    cockpit.press("й").child.expect_exit();
}
