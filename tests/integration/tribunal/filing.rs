//! Filing issues. These also run through the real gh: see `GitHub::new`.

use serde_json::json;

use super::*;
use crate::github::GitHub;
use crate::sandbox::{assert_says, column};

pub fn finished(github: &GitHub) -> Scene {
    let scene = with_agent("");
    scene.git(&["remote", "add", "origin", "git@github.com:acme/widgets.git"]);
    github.install(&scene);
    scene.json(&[&HOLD[..], &["--foreground"]].concat());
    scene
}

#[test]
fn each_issue_is_posted_as_it_was_shown_and_once_even_if_the_reply_is_lost() {
    let github = GitHub::new();
    let scene = finished(&github);
    assert_says(
        scene.json(&["status"]),
        "file issues? 2 findings to choose from",
    );
    let run = name(&scene);
    let file = ["report", "file", &run, "appsec-001", "coverage-001"];
    let plan = scene.json(&[&file[..], &["--dry-run"]].concat());
    assert_eq!(
        scene.error(&[&file[..], &["--offline"]].concat()),
        "offline"
    );
    assert_eq!(github.new_issues().len(), 0);

    assert_eq!(
        column(&scene.json(&file)["issues"], "created"),
        json!([true, true])
    );
    let issues = github.new_issues();
    assert_eq!(column(&json!(issues), "title"), json!([LOGGED, UNTESTED]));
    let body = issues[0]["body"].as_str().unwrap();
    assert_says(plan["plan"]["steps"][0].as_str().unwrap(), body);
    assert!(
        body.ends_with(
            "<!-- dedup_key: appsec:src/pay.rs:the-card-is-logged · finding: appsec-001 -->"
        ),
        "{body}"
    );
    assert_eq!(
        shown(&scene)["findings"]["items"][1]["issue"],
        issues[1]["html_url"]
    );
    assert!(events(&scene).ends_with(&["issues-filed".into(), "run-completed".into()]));
    assert!(!scene.json(&["status"]).to_string().contains("file issues?"));

    assert_eq!(
        column(&scene.json(&file)["issues"], "created"),
        json!([false, false])
    );
    scene.json(&HOLD);
    let next = scene.json(&["report", "file", &name(&scene), "appsec-001"]);
    assert_eq!(
        (&next["issues"][0]["url"], github.new_issues().len()),
        (&issues[0]["html_url"], 2)
    );
}

#[test]
fn a_failure_leaves_the_question_open_and_filing_nothing_settles_it() {
    let github = GitHub::new();
    let scene = finished(&github);
    let run = name(&scene);
    github.revoke_token();
    assert_eq!(
        scene.error(&["report", "file", &run, "appsec-001"]),
        "not_logged_in"
    );
    assert_eq!(
        scene.error(&[
            "report",
            "file",
            &run,
            "appsec-001",
            "--repo",
            "elsewhere.test/a/b"
        ]),
        "untrusted_host"
    );
    assert_eq!(
        scene.error(&["report", "file", &run, "appsec-002"]),
        "not_found"
    );
    scene.json(&["report", "file", &run, "--none"]);
    assert!(events(&scene).ends_with(&["filing-skipped".into(), "run-completed".into()]));
    assert_eq!(
        scene.error(&["report", "file", &run, "--none"]),
        "already_done"
    );
}

#[test]
fn nothing_is_written_in_another_tools_run() {
    let github = GitHub::new();
    let scene = finished(&github);
    let log = format!("project/.codearbiter/reports/{}/run.jsonl", name(&scene));
    scene.write(&log, scene.read(&log).replace("\"producer\"", "\"other\""));
    scene.commit();
    for _ in 0..2 {
        scene.json(&["report", "file", &name(&scene), "appsec-001"]);
    }
    assert_eq!(
        (github.new_issues().len(), scene.git(&["status", "--short"])),
        (1, String::new())
    );
}
