//! The Logs tab of `ca-tui watch`.

use super::Rig;
use super::screens::assert_screen;
use crate::tui::app::App;
use crate::tui::keymap::Keymap;
use crate::tui::{Mode, WatchRequest};

const LOG: &str = r#"listening on :8080
{"ts":"2020-01-20T09:00:01Z","level":"info","type":"request","service":"api","msg":"GET /health","status":200}
{"ts":"2020-01-20T09:00:02Z","level":"debug","type":"query","service":"db","msg":"SELECT seats","rows":40}
{"ts":"2020-01-20T09:00:03Z","level":"warn","type":"query","service":"db","msg":"A slow query","ms":912}
{"ts":"2020-01-20T09:00:04Z","level":"error","type":"request","service":"api","msg":"POST /holds","status":503,"err":{"code":"BUSY","stack":"at hold\nat route"}}
{"ts":"2020-01-20T09:00:05Z","level":"info","ty
{"ts":"2020-01-20T09:00:06Z","level":"info","type":"request","service":"api","msg":"GET /seats","status":200}
"#;

const SCREENS: [(&str, &str); 6] = [
    ("watch", ""),
    ("watch_record", "k k enter"),
    ("watch_filter", "F s t a t u s > 2 0 0"),
    ("watch_mistaken_filter", "F m s > x enter"),
    ("watch_fields", "b"),
    ("watch_split", "b s e r v enter"),
];

fn watching(text: &str, by: Option<&str>) -> Rig {
    let mut rig = Rig::empty();
    let path = rig.cx.home.join("app.jsonl");
    std::fs::write(&path, text).unwrap();
    let mode = Mode::Watch(WatchRequest::open(&[path], by, None).unwrap().into());
    rig.app = App::new(rig.cx.clone(), Keymap::default(), mode, rig.moment());
    rig.look();
    rig
}

fn selected(rig: &mut Rig, keys: &str) -> String {
    rig.press(keys).press("y").copied.pop().unwrap()
}

#[test]
fn each_screen_is_as_it_should_be() {
    for (name, keys) in SCREENS {
        assert_screen(name, watching(LOG, None).press(keys));
    }
    let mut narrow = watching(LOG, None);
    narrow.size = (60, 14);
    assert_screen("watch_narrow", &mut narrow);
}

#[test]
fn every_screen_draws_at_every_size_and_is_unharmed() {
    for (name, keys) in SCREENS {
        let mut rig = watching(LOG, None);
        let before = rig.press(keys).screen();
        for width in (0..=12).chain([19, 20, 33, 60, 140]) {
            for height in (0..=9).chain([13, 20]) {
                rig.size = (width, height);
                rig.screen();
            }
        }
        rig.size = (80, 24);
        assert_eq!(rig.screen(), before, "{name}");
    }
}

#[test]
fn one_key_goes_from_trouble_to_trouble() {
    let (mut rig, lines) = (watching(LOG, None), Vec::from_iter(LOG.lines()));
    for (keys, line) in [("[", 5), ("[", 4), ("[", 3), ("]", 4), ("esc", 6)] {
        assert_eq!(selected(&mut rig, keys), lines[line], "{keys}");
    }
    assert_eq!(selected(&mut rig, "[ [ [ ["), lines[3]);
}

#[test]
fn a_filter_is_undone_by_escape_as_it_is_typed_or_afterwards() {
    let mut rig = watching(LOG, None);
    assert!(rig.press("F z z").screen().contains("No line matches."));
    assert!(rig.press("esc").screen().contains("GET /health"));
    let screen = rig.press("L L L").screen();
    assert!(screen.contains("filter level>=error") && screen.contains("1 of 7 lines"));
    assert!(rig.press("esc").screen().contains("GET /health"));
}

#[test]
fn the_editor_opens_at_the_selected_line() {
    let mut rig = watching(LOG, None);
    assert_eq!(rig.press("k k e").edited[0].1, Some(5));
}

#[test]
fn a_field_that_no_record_has_is_said_and_hides_nothing() {
    let screen = watching(LOG, Some("servce")).screen();
    assert!(screen.contains("no record has that field") && screen.contains("GET /seats"));
}

#[test]
fn a_record_too_long_for_a_pane_opens_whole() {
    let blob = "x ".repeat(10_000);
    let line = format!(r#"{{"msg":"big","blob":"{blob}","last":"the end"}}"#);
    let mut rig = watching(&format!("{line}\n"), None);
    assert!(rig.screen().contains("big  (very long)"));
    assert!(rig.press("enter tab G").screen().contains("the end"));
    assert_eq!(selected(&mut rig, ""), line);
}
