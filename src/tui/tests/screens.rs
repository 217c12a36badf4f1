//! What each screen looks like, and that each can be drawn at any size.

use super::Rig;

/// Each screen, by the keys that lead to it from the checkpoint.
const SCREENS: [(&str, &str); 20] = [
    ("checkpoint", ""),
    ("finding", "enter"),
    ("accept", "a"),
    ("refuse_some", "s 2"),
    ("note", "d h i"),
    ("help", "? z o o m"),
    ("inbox", "1"),
    ("reports", "3"),
    ("comparison", "3 c"),
    ("history", "3 M"),
    ("document", "3 tab v"),
    ("harvest", "3 H"),
    ("questions", "4"),
    ("answer", "4 enter space"),
    ("changes", "6"),
    ("branch", "6 b tab ]"),
    ("comment", "6 tab v j c h m"),
    ("card", "6 tab c h m ctrl-s"),
    ("proposal", "5"),
    ("memory", "5 G k"),
];

pub fn assert_screen(name: &str, rig: &mut Rig) {
    insta::with_settings!({filters => vec![(r"\b[0-9a-f]{7}\b", "abcdef0"), (r"\b[0-9a-f]{12}\b", "0123456789ab")], omit_expression => true, prepend_module_to_snapshot => false}, {
        insta::assert_snapshot!(name, rig.screen());
    });
}

#[test]
fn each_screen_is_as_it_should_be() {
    for (name, keys) in SCREENS {
        assert_screen(name, Rig::new().press(keys));
    }
    assert_screen("empty", Rig::empty().look());
}

#[test]
fn the_gate_fits_a_side_pane_and_a_full_window() {
    let mut rig = Rig::new();
    for (dimension, ending) in [
        ("coherence", "DONE"),
        ("structure", "PAUSED: no reply"),
        ("robustness", "DONE"),
    ] {
        rig.write(
            dimension,
            "progress.log",
            &format!("{}[09:01:55] REVIEW {ending}\n", super::ROUND_ONE),
        );
    }
    for (name, size) in [("gate_narrow", (60, 24)), ("gate_wide", (130, 28))] {
        rig.size = size;
        assert_screen(name, rig.look());
    }
}

#[test]
fn every_screen_draws_at_every_size_and_is_unharmed() {
    for (_, keys) in SCREENS {
        let mut rig = Rig::with_edits();
        let sizes = (0..=12)
            .chain([19, 20, 33, 60, 68, 96])
            .flat_map(|width| (0..=9).chain([13, 20]).map(move |height| (width, height)));
        rig.size = (80, 24);
        let before = rig.press(keys).screen();
        for size in sizes {
            rig.size = size;
            rig.screen();
        }
        rig.size = (80, 24);
        assert_eq!(rig.screen().lines().next(), before.lines().next(), "{keys}");
    }
}

#[test]
fn a_tribunal_tells_the_confirmed_from_the_unverified_and_asks_what_to_file() {
    let mut rig = Rig::new();
    let run = rig.cx.projects[0].join(".codearbiter/reports/2020-01-21-root");
    let finding = |id: &str, title: &str, line: &str| {
        let place = [serde_json::json!({"path": "src/checkout.rs", "lines": line})];
        let record = serde_json::json!({"id": id, "lens": "appsec", "title": title, "severity": "high", "locations": place, "requires_verification": true});
        (format!("findings/appsec/{id}.json"), record.to_string())
    };
    let events = r#"{"event":"run-started","producer":"ca-tui"}
{"event":"lens-completed","lens":"appsec"}
{"event":"wave-flushed","incomplete":{"infra":"it was dropped"}}
{"event":"report-written"}"#;
    for (name, text) in [
        finding("appsec-001", "The card is logged", "28"),
        finding("appsec-002", "A charge is made twice", "48"),
        (
            "triage.jsonl".into(),
            r#"{"id":"appsec-001","decision":"keep"}"#.into(),
        ),
        ("run.jsonl".into(), events.into()),
    ] {
        std::fs::create_dir_all(run.join(&name).parent().unwrap()).unwrap();
        std::fs::write(run.join(name), text).unwrap();
    }
    rig.size = (100, 30);
    assert_screen("tribunal", rig.look().press("3"));
}
