//! Feedback for a session that has no hooks.

use std::io::Read;
use std::os::unix::net::UnixListener;

use serde_json::json;

use super::{Claude, FIRST, SECOND};
use crate::feedback::{SEND, listed, with_code};
use crate::sandbox::{Running, assert_says};

#[test]
fn it_goes_to_the_chosen_session_alone_which_is_sent_only_a_notice() {
    let sandbox = with_code();
    let [other, mut chosen] =
        [FIRST, SECOND].map(|id| Claude::start(&sandbox, id, &sandbox.project));
    let path = sandbox.home.join("socket");
    chosen.set("messagingSocketPath", path.to_str().unwrap());
    let socket = UnixListener::bind(path).unwrap();
    sandbox.json(&["feedback", "add", "src/pay.rs:2", "WALRUS"]);
    assert_eq!(sandbox.error(SEND), "ambiguous");
    let to = |id, more: &[&str]| sandbox.json(&[SEND, &["--session", id], more].concat());
    assert_says(to(FIRST, &["--dry-run"]), "Nothing is listening");
    assert_says(to(SECOND, &[]), "It has been told.");

    let mut sent = String::new();
    socket
        .accept()
        .unwrap()
        .0
        .read_to_string(&mut sent)
        .unwrap();
    assert!(
        sent.contains("is ready in ca-tui") && !sent.contains("WALRUS"),
        "{sent}"
    );
    let next = |session: &Claude<'_>| {
        Running::spawn(session.command(&["--json", "question", "next"])).json()
    };
    assert_ne!(next(&other)["action"], "feedback");
    assert_says(next(&chosen), "WALRUS");
    assert_eq!(listed(&sandbox, "state"), json!(["delivered"]));
}
