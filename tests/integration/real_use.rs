//! What real machines and a year of use bring: other writers, moved folders, thin clones, dead logins and editors.

use serde_json::json;

use crate::cockpit::{Cockpit, ENTER};
use crate::github::{self, GitHub, QUESTION};
use crate::sandbox::{Running, Sandbox, assert_says, column, files_in, wait_until};
use crate::scene::Life::Gone;
use crate::scene::{Scene, TITLE};
use crate::{answering, supervised};

#[test]
#[cfg(debug_assertions)]
fn a_line_that_an_agent_appends_during_our_edit_stays() {
    let sandbox = supervised::with_tasks();
    let mut ask = sandbox.command(&[
        "--json", "question", "ask", "--park", "--task", "cache", "Where?",
    ]);
    ask.env("CA_TUI_FAULT", "slow:400");
    let asking = Running::spawn(ask);
    wait_until("the edit is staged", || {
        files_in(&sandbox.project)
            .keys()
            .any(|path| path.extension().is_some_and(|end| end == "tmp"))
    });
    sandbox.append(supervised::ACTIVE, "- note: the agent's\n");
    asking.json();
    for line in ["the agent's", "awaiting-input"] {
        assert_says(sandbox.read(supervised::ACTIVE), line);
    }
}

#[test]
fn parking_finds_its_own_task_and_refuses_to_guess() {
    let sandbox = Sandbox::new();
    let before = "```\n## t\n- status: doing\n```\n## t\n- status: done\n## t\n- status: doing\n";
    sandbox.write(supervised::ACTIVE, before);
    let ask = ["question", "ask", "--park", "--task", "t", "Where?"];
    sandbox.json(&ask);
    assert!(
        sandbox
            .read(supervised::ACTIVE)
            .starts_with(&before.replace(
                "done\n## t\n- status: doing\n",
                "done\n## t\n- status: awaiting-input\n"
            ))
    );
    sandbox.json(&["question", "drop", "t"]);
    assert_eq!(sandbox.read(supervised::ACTIVE), before);
    sandbox.write(supervised::ACTIVE, before.trim_end());
    sandbox.json(&ask);
    sandbox.json(&["question", "drop", "t"]);
    assert_eq!(sandbox.read(supervised::ACTIVE), before.trim_end());
    sandbox.write(supervised::ACTIVE, before.replace("done", "testing"));
    assert_eq!(sandbox.error(&ask), "ambiguous");
}

#[test]
fn the_questions_of_a_renamed_project_are_named_and_can_be_brought_along() {
    let sandbox = Sandbox::new();
    let old = sandbox
        .write("old/active.md", "")
        .parent()
        .unwrap()
        .to_owned();
    let mut ask = sandbox.program(env!("CARGO_BIN_EXE_ca-tui"));
    ask.current_dir(&old)
        .args(["--json", "question", "ask", "--task", "t", "Which cache?"]);
    Running::spawn(ask).json();
    std::fs::remove_dir_all(&old).unwrap();
    assert_says(&sandbox.json(&["status"])["problems"], "Which cache?");
    sandbox.json(&["question", "move", old.to_str().unwrap()]);
    let status = sandbox.json(&["status"]);
    assert_eq!(
        (column(&status["items"], "project"), &status["problems"]),
        (json!(["project"]), &json!([]))
    );
}

#[test]
fn a_folder_that_cannot_be_listed_and_a_damaged_journal_are_named() {
    let sandbox = Sandbox::new();
    // A loop of links stops root too, as permissions would not.
    let reports = sandbox
        .write("project/.codearbiter/x", "")
        .with_file_name("checkpoints");
    std::os::unix::fs::symlink(&reports, &reports).unwrap();
    sandbox.write(".local/state/ca-tui/journal.jsonl", "\0\0\0");
    let problems = &sandbox.json(&["status"])["problems"];
    assert_says(problems, "cannot list");
    assert_says(problems, "journal.jsonl is damaged");
    assert_eq!(sandbox.error(&["report", "list"]), "io");
}

#[test]
#[cfg(debug_assertions)]
fn a_refusal_stops_the_spending_even_if_nothing_can_be_written() {
    for fault in ["full:1", "read-only:/"] {
        let scene = Scene::at_checkpoint();
        assert_eq!(scene.review()["stage"], "round_one_checkpoint");
        let output = scene
            .command(&["review", "refuse", TITLE, "structure"])
            .env("CA_TUI_FAULT", fault)
            .output()
            .unwrap();
        assert_says(
            String::from_utf8_lossy(&output.stderr),
            "Stopped structure. That could not be journalled",
        );
        assert_eq!(scene.lives("structure"), [Gone; 2]);
    }
}

#[test]
fn a_wait_tells_of_a_dead_login() {
    let (sandbox, github) = (supervised::with_tasks(), GitHub::scripted());
    github.install(&sandbox);
    let id = supervised::ask(&sandbox, "Where?", &["--issue", &github::issue(1)]);
    github.revoke_token();
    assert_says(
        sandbox.json_exiting(3, &["question", "wait", &id, "--timeout", "0"]),
        "gh is not logged in",
    );
    assert_eq!(sandbox.error(&["question", "wait", &id]), "not_logged_in");
}

#[test]
fn a_partial_and_sparse_clone_is_answered_from_under_the_name_that_git_knows() {
    let (mut sandbox, _github) = answering::inbox_entry(QUESTION);
    let origin = format!("file://{}", sandbox.home.join("origin").display());
    sandbox.git(&[
        "-C",
        "../origin",
        "config",
        "uploadpack.allowFilter",
        "true",
    ]);
    sandbox.git(&[
        "clone",
        "--quiet",
        "--filter=blob:none",
        "--sparse",
        &origin,
        "../thin",
    ]);
    sandbox.append("project/questions.md", "\n");
    sandbox.commit();
    sandbox.git(&["push", "--quiet", "origin", "main"]);
    sandbox.git(&["-C", "../thin", "fetch", "--quiet"]);
    for (name, value) in [("NAME", "Dev"), ("EMAIL", "dev@example.com")] {
        sandbox.environment.extend(
            ["AUTHOR", "COMMITTER"].map(|role| (format!("GIT_{role}_{name}"), value.into())),
        );
    }
    sandbox.json(&[
        "-C", "../thin", "question", "answer", "Q7", "On disk.", "--push",
    ]);
    assert_eq!(
        sandbox.git(&["-C", "../origin", "log", "-1", "--format=%s %ae"]),
        "questions: answer Q7 dev@example.com"
    );
}

#[test]
fn what_an_editor_saves_comes_back_if_it_fails_or_does_not_wait() {
    let mut sandbox = supervised::with_tasks();
    supervised::ask(&sandbox, "Where?", &[]);
    sandbox.environment.push(("EDITOR".into(), "edit".into()));
    sandbox.script("edit", r#"echo "Saved first." >"$1"; exit 1"#);
    let mut cockpit = Cockpit::open(&sandbox);
    cockpit
        .expect("Where?")
        .press("4")
        .expect("enter answer")
        .press(ENTER)
        .expect("editor")
        .press("\x07")
        .expect("Saved first.");
    cockpit
        .press("!")
        .expect("Saved first.!")
        .press("\x1f")
        .expect_gone("first.!");

    sandbox.script("edit", r#"printf %s "$1" >"$HOME/opened""#);
    cockpit.press("\x07");
    wait_until("the editor has been", || !sandbox.read("opened").is_empty());
    cockpit.expect("returned at once");
    drop(cockpit);
    sandbox.write(sandbox.read("opened"), "Saved later.");
    Cockpit::open(&sandbox)
        .expect("Where?")
        .press("4")
        .expect("enter answer")
        .press(ENTER)
        .expect("Saved later.");
}

#[test]
fn old_reviews_and_another_projects_old_reports_are_read_when_they_are_asked_for() {
    let sandbox = Sandbox::new();
    for day in 0..200 {
        let dir = format!(
            "reviews/project/spec{day}-structure-2020{:02}{:02}-100000",
            day / 20 + 1,
            day % 20 + 1
        );
        let log = sandbox.write(
            format!("{dir}/progress.log"),
            format!("[10:00:00] Only in log {day}.\n[10:00:01] REVIEW DONE\n"),
        );
        std::fs::File::open(log)
            .unwrap()
            .set_modified(std::time::UNIX_EPOCH)
            .unwrap();
    }
    for day in 1..4 {
        sandbox.write(
            format!("other/.codearbiter/checkpoints/2020-01-0{day}.md"),
            "Prose.",
        );
    }
    let mut cockpit = Cockpit::open_with(&sandbox, &["-C", "../other"], (140, 40));
    cockpit.expect("2 Review").press("2").expect("spec199");
    cockpit.until("the old ones are listed", "\x1b\x1bp2020-01-01", |screen| {
        screen.contains("older")
    });
    cockpit
        .press_deliberately(ENTER)
        .expect_gone("older")
        .expect("spec0");
    cockpit
        .press("P")
        .expect("Projects")
        .press("other")
        .press_deliberately(ENTER);
    cockpit.until("every report is read", "", |screen| {
        screen.matches("? unsure").count() >= 3
    });
}

#[test]
fn an_answer_may_begin_with_a_key_that_also_moves_or_picks() {
    for words in ["48 hours", "keep it"] {
        let sandbox = Sandbox::new();
        sandbox.json(&[
            "question", "ask", "--task", "t", "--option", "One", "--option", "Two", "Which?",
        ]);
        let mut cockpit = Cockpit::open(&sandbox);
        cockpit
            .expect("enter answer")
            .press(ENTER)
            .expect("Your answer");
        for key in words.chars() {
            cockpit.press(&key.to_string());
        }
        cockpit
            .press(crate::cockpit::CTRL_S)
            .confirm(words)
            .expect("✓");
        let answer = sandbox.json(&["question", "wait", "t"]).to_string();
        assert!(
            answer.contains(words) && !answer.contains("answered: One"),
            "{answer}"
        );
    }
}

#[test]
fn a_dimension_that_failed_can_be_given_up_in_the_cockpit() {
    let scene = Scene::with_agent();
    scene.mark("coherence-reviewer-1", "fail");
    scene.start(&[]);
    scene.await_quiet();
    let mut cockpit = scene.cockpit("S stop");
    cockpit
        .press("S")
        .confirm("coherence")
        .expect_gone("S stop");
    scene.await_state("coherence", "refused");
}
