//! Compactions, and the memory checkpoint that falls behind.

use serde_json::json;

use super::{Claude, FIRST, SECOND, archived};
use crate::cockpit::{Cockpit, ENTER};
use crate::sandbox::{Running, Sandbox, assert_says, column};

fn ask(asker: &Claude<'_>, task: &str, text: &str) {
    Running::spawn(asker.command(&["--json", "question", "ask", "--task", task, text])).json();
}

#[test]
fn the_compacted_sessions_transcript_is_archived_outside_the_project() {
    let sandbox = Sandbox::new();
    let [own, _other] = [FIRST, SECOND].map(|id| Claude::start(&sandbox, id, &sandbox.project));
    assert_eq!(own.hook("PreCompact", json!({"trigger": "auto"})), "");
    assert_eq!(archived(&sandbox), [sandbox.read(&own.transcript)]);

    // The hooks of an earlier `setup` hear of a compaction only afterwards.
    own.says("More.");
    assert_eq!(own.hook("SessionStart", json!({"source": "compact"})), "");
    assert_eq!(archived(&sandbox), [sandbox.read(&own.transcript)]);
    assert_eq!(std::fs::read_dir(&sandbox.project).unwrap().count(), 0);
}

#[test]
fn afterwards_a_session_is_reminded_of_its_own_questions_and_handed_its_answers() {
    let sandbox = Sandbox::new();
    let [own, other] = [FIRST, SECOND].map(|id| Claude::start(&sandbox, id, &sandbox.project));
    ask(&own, "cache", "Where should it live?");
    ask(&own, "docs", "Which format?");
    ask(&other, "theirs", "Which colour?");
    assert_eq!(own.hook("SessionStart", json!({"source": "resume"})), "");
    assert_says(
        own.hook("SessionStart", json!({"source": "compact"})),
        "docs: Which format?",
    );

    sandbox.json(&["question", "answer", "docs", "WALRUS"]);
    let told: serde_json::Value =
        serde_json::from_str(&own.hook("SessionStart", json!({"source": "compact"}))).unwrap();
    let told = told["hookSpecificOutput"]["additionalContext"]
        .as_str()
        .unwrap();
    assert_says(told, "cache: Where should it live?");
    assert_says(told, "WALRUS");
    assert!(
        !told.contains("docs: Which") && !told.contains("colour"),
        "{told}"
    );
}

#[test]
fn sessions_that_pile_up_get_a_quiet_row_until_there_is_a_checkpoint() {
    let sandbox = Sandbox::new();
    sandbox.write("project/orchestrator/IDENTITY.md", "");
    let details = || column(&sandbox.json(&["status"])["items"], "detail");
    Claude::start(&sandbox, "elsewhere", &sandbox.home.join("project-two"));
    for id in ["a", "b", "c", "d", "e"] {
        assert_eq!(details(), json!([]));
        Claude::start(&sandbox, id, &sandbox.project);
    }
    assert_eq!(details(), json!(["5 sessions, and no checkpoint yet"]));
    assert_eq!(sandbox.json(&["status"])["waiting"], 0);

    let mut cockpit = Cockpit::open(&sandbox);
    cockpit
        .expect("memory is behind")
        .press(ENTER)
        .expect("c draft memories")
        .press("1")
        .expect("memory is behind");
    let id = crate::memory::propose(&sandbox, &json!({"summary": {"title": "Five sessions"}}));
    cockpit.expect_gone("memory is behind");
    sandbox.json(&["memory", "apply", &id]);
    assert_eq!(details(), json!([]));
}
