//! The code, the spec and the diff beside each decision, in the real cockpit.

use serde_json::json;

use crate::cockpit::{Cockpit, ENTER, ESC};
use crate::sandbox::{Sandbox, assert_says};
use crate::scene::{DIMENSIONS, SPEC, SPEC_TEXT, Scene, TITLE};

/// A native review at its checkpoint, in which each dimension has fixed four findings.
fn twelve_findings() -> Scene {
    let scene = Scene::with_agent();
    let rule = |dimension: &str, number: usize| format!("Rule {number} of {dimension}");
    let mut spec = String::new();
    for dimension in DIMENSIONS {
        let (mut findings, mut replies) = (Vec::new(), Vec::new());
        for number in 1..=4 {
            let rule = rule(dimension, number);
            spec += &format!("## {rule}\n\n{rule} is vague.\n{}", "\n".repeat(40));
            findings.push(json!({"title": format!("{rule} fails"), "body": "Say how.", "priority": "HIGH", "location": rule}));
            let edit = json!({"find": format!("{rule} is vague."), "replace": format!("{rule} is exact.")});
            replies.push(json!({"id": format!("R1-0{number}"), "action": "fixed", "rationale": format!("Mended {number}."), "edits": [edit]}));
        }
        scene.reply(
            &format!("{dimension}-reviewer-1"),
            &json!({"findings": findings}),
        );
        scene.reply(
            &format!("{dimension}-implementor-1"),
            &json!({"replies": replies}),
        );
        scene.mark(&format!("{dimension}-reviewer-2"), "hold");
    }
    scene.write(SPEC, spec);
    scene.start(&[]);
    scene.await_stage("round_one_checkpoint");
    scene
}

#[test]
fn the_twelve_findings_of_a_checkpoint_are_read_with_their_edits_in_twelve_keys() {
    let scene = twelve_findings();
    for size in [(160, 45), (100, 30), (60, 24)] {
        let mut cockpit = Cockpit::open_with(&scene, &[], size);
        let mut keys = ["2"].into_iter().chain(["j"; 11]);
        cockpit.expect("Round 1 checkpoint");
        for dimension in DIMENSIONS {
            for number in 1..=4 {
                cockpit.press(keys.next().unwrap());
                cockpit.expect(&format!("- Rule {number} of {dimension} is vague."));
                cockpit.expect(&format!("+ Rule {number} of {dimension} is exact."));
                assert_eq!(cockpit.screen().matches("is exact.").count(), 1);
                if size.0 > 60 {
                    cockpit.expect(&format!("Mended {number}."));
                }
            }
        }
    }
}

#[test]
fn a_dimension_shows_all_that_it_has_changed() {
    let scene = twelve_findings();
    let mut cockpit = scene.cockpit("Round 1 checkpoint");
    cockpit
        .press("\t")
        .expect("its own copy · +4 -4")
        .expect("structure/R1-01 Rule 1 of structure fails");
    cockpit
        .press(ENTER)
        .press("G")
        .expect("+ Rule 4 of structure is exact.");
}

fn finished() -> Scene {
    let scene = Scene::with_agent();
    scene.will_replace("coherence", "Exactly once.", "At least once.");
    scene.will_replace("structure", "In memory.", "On disk.");
    scene.will_replace("robustness", "No limit.", "Ten jobs.");
    scene.start(&[]);
    scene.await_stage("gate");
    scene.json(&["review", "gate", TITLE, "--skip"]);
    scene
}

#[test]
fn a_result_is_applied_hunk_by_hunk_and_each_names_its_finding() {
    let scene = finished();
    let mut cockpit = scene.cockpit("Fixed (3)");
    cockpit.expect("the whole change").press("a");
    for (hunk, key) in [(1, "y"), (2, "n"), (3, "y")] {
        let dimension = DIMENSIONS[hunk - 1];
        cockpit.expect(&format!("Apply hunk {hunk} of 3?"));
        cockpit
            .expect(&format!("┗━ {dimension}/R1-01 A gap in {dimension}"))
            .press(key);
    }
    cockpit.expect("This leaves out 1 hunk");
    assert_eq!(scene.read(SPEC), SPEC_TEXT);
    cockpit.confirm("Apply queue").expect("✓ Wrote");
    let expected = SPEC_TEXT
        .replace("Exactly once.", "At least once.")
        .replace("No limit.", "Ten jobs.");
    assert_eq!(scene.read(SPEC), expected);
}

#[test]
fn a_command_applies_chosen_hunks_and_exports_them_all() {
    let scene = finished();
    let preview = scene.json(&["--dry-run", "review", "apply", TITLE]);
    assert_says(preview, "Hunk 2: structure/R1-01 A gap in structure");
    assert_eq!(
        scene.error(&["review", "apply", TITLE, "--hunk", "4"]),
        "not_found"
    );
    scene.json(&["review", "apply", TITLE, "--hunk", "2"]);
    assert_eq!(
        scene.read(SPEC),
        SPEC_TEXT.replace("In memory.", "On disk.")
    );
    let export = scene.json(&["review", "export", TITLE]);
    for words in [
        "## Fixed (3)",
        "> It cannot hold.",
        "-No limit.\n+Ten jobs.",
    ] {
        assert_says(export["markdown"].as_str().unwrap(), words);
    }
}

/// A review by `review.py` whose robustness has committed an edit, and has then been refused.
pub fn refused_with_an_edit() -> Scene {
    let scene = Scene::at_checkpoint();
    scene.commit();
    scene.write(SPEC, SPEC_TEXT.replace("No limit.", "Ten jobs."));
    let fixed =
        json!({"event": "issue_fixed", "id": "R1-01", "evidence": [{"commit": scene.commit()}]});
    let replies = scene
        .workspace("robustness")
        .join("responses/implementor-1.jsonl");
    scene.write(replies, format!("{fixed}\n"));
    scene.json(&["review", "refuse", TITLE, "robustness"]);
    scene
}

#[test]
fn a_refused_dimensions_edits_are_shown_and_reversed_without_the_persons_own() {
    let scene = refused_with_an_edit();
    let head = scene.git(&["rev-parse", "HEAD"]);
    scene.append(SPEC, "My own line.\n");
    let mut cockpit = scene.cockpit("its edits are still in the spec");
    cockpit
        .press("V")
        .expect("- Ten jobs.")
        .confirm("Take the edits of robustness out");
    cockpit.expect_gone("its edits are still in the spec");
    assert_eq!(scene.read(SPEC), format!("{SPEC_TEXT}My own line.\n"));
    assert_eq!(scene.git(&["rev-parse", "HEAD"]), head);
    assert_eq!(
        scene.error(&["review", "revert", TITLE, "robustness"]),
        "already_done"
    );
}

const PAY: &str =
    "fn pay() {\n    log(card_number);\n    charge(total_in_cents);\n    send(the_receipt);\n}\n";

#[test]
fn a_reports_finding_is_followed_from_the_commit_that_added_the_report() {
    let sandbox = Sandbox::new();
    sandbox.write("project/src/pay.rs", PAY);
    let report = "# Checkpoint\n\n| Severity | Finding | Location |\n|---|---|---|\n\
                  | CRITICAL | The card is logged | src/pay.rs:2 |\n| HIGH | No limit on a charge | src/pay.rs:3 |\n\
                  | LOW | The receipt is late | src/pay.rs:4 |\n| LOW | A key is kept | ../secret.rs:1 |\n";
    sandbox.write("project/.codearbiter/checkpoints/2026-01-01.md", report);
    sandbox.write("secret.rs", "private words");
    sandbox.commit();
    let now =
        "use a;\nfn pay() {\n    log(card_number);\n    charge(limited(total_in_cents));\n}\n";
    sandbox.write("project/src/pay.rs", now);

    let shown = sandbox.json(&["report", "show"]);
    assert_eq!(shown["source_commit"], json!(null));
    let code = |index: usize| shown["findings"]["items"][index]["code"]["state"].clone();
    assert_eq!(
        [0, 1, 2, 3].map(code),
        ["moved", "changed", "gone", "unknown"]
    );

    let mut cockpit = Cockpit::open(&sandbox);
    cockpit
        .expect("Reports")
        .press("3")
        .expect("src/pay.rs:3 · moved, was :2")
        .expect("inferred");
    cockpit.expect("┗━ CRITICAL The card is logged");
    cockpit
        .press("]")
        .expect("src/pay.rs:4 · changed")
        .expect("+     charge(limited(total_in_cents));");
    cockpit.press("]").press("]").expect("leaves the project");
    assert!(!cockpit.received().contains("private words"));
}

#[test]
fn a_sign_off_shows_its_branch_as_it_was_when_asked_and_is_answered_in_the_inbox() {
    let sandbox = Sandbox::new();
    sandbox.write("project/src/pay.rs", PAY);
    sandbox.commit();
    sandbox.git(&["switch", "--quiet", "--create", "cards"]);
    sandbox.write(
        "project/src/pay.rs",
        PAY.replace("card_number", "last_four"),
    );
    sandbox.commit();
    sandbox.write("project/notes.md", "as asked\n");
    sandbox.json(&[
        "question",
        "ask",
        "--task",
        "ship",
        "--kind",
        "sign-off",
        "May I push?",
    ]);
    sandbox.write("project/notes.md", "written later\n");

    let work = &sandbox.json(&["question", "show", "ship"])["work"];
    assert_eq!(
        (&work["branch"], &work["files"][1]["path"]),
        (&json!("cards"), &json!("src/pay.rs"))
    );
    let mut cockpit = Cockpit::open(&sandbox);
    for words in [
        "cards · 1 commit beyond main",
        "+ as asked",
        "+     log(last_four);",
        "changed since",
    ] {
        cockpit.expect(words);
    }
    assert!(!cockpit.screen().contains("written later"));
    cockpit
        .press(ENTER)
        .expect("Approve")
        .press("1")
        .confirm("ship")
        .expect("not resumed yet");
    assert_eq!(
        sandbox.json(&["question", "show", "ship"])["state"],
        "answered"
    );
}

#[test]
fn a_question_shows_the_lines_that_it_names_in_its_own_project() {
    let sandbox = Sandbox::new();
    let other = sandbox.home.join("other");
    for (project, code) in [
        ("project", "const LIMIT: u8 = 1;\n"),
        ("other", "const LIMIT: u8 = 2;\n"),
    ] {
        let file = sandbox.write(format!("{project}/limit.rs"), code);
        let mut ask = sandbox.program(crate::sandbox::BINARY);
        ask.arg("-C").arg(file.parent().unwrap());
        ask.args(["question", "ask", "--task", project, "Is limit.rs:1 right?"]);
        assert!(ask.output().unwrap().status.success());
    }
    let mut cockpit = Cockpit::open_with(&sandbox, &["-C", other.to_str().unwrap()], (120, 40));
    cockpit
        .expect("project · project · question")
        .expect("u8 = 1;");
    cockpit
        .press("j")
        .expect("other · other · question")
        .expect("u8 = 2;");
    cockpit
        .press(ENTER)
        .expect("Your answer")
        .press(ESC)
        .expect("enter answer");
}

#[test]
fn a_file_named_without_its_folder_is_found_if_there_is_one_and_a_range_is_marked_whole() {
    let sandbox = Sandbox::new();
    for name in ["src/pay.rs", "src/mod.rs", "tests/mod.rs"] {
        sandbox.write(format!("project/{name}"), PAY);
    }
    let report = "# Checkpoint\n\n| Severity | Finding | Location |\n|---|---|---|\n\
                  | HIGH | The card is logged | pay.rs:2-3 |\n| LOW | Untidy | mod.rs:1 |\n";
    sandbox.write("project/.codearbiter/checkpoints/2026-01-01.md", report);
    sandbox.commit();
    let shown = sandbox.json(&["report", "show"]);
    let code = [0, 1].map(|index| &shown["findings"]["items"][index]["code"]);
    assert_eq!(
        code.map(|code| json!([code["state"], code["path_now"]])),
        [json!(["unchanged", "src/pay.rs"]), json!(["unknown", null])]
    );

    sandbox.json(&["question", "ask", "--task", "pay", "Keep pay.rs:3-4?"]);
    let mut cockpit = Cockpit::open(&sandbox);
    cockpit
        .expect("The question names these lines.")
        .expect("4┃");
    cockpit
        .press("3")
        .expect("src/pay.rs:2 · unchanged")
        .expect("2┃")
        .expect("3┃");
}

#[test]
fn a_result_with_a_conflict_shows_every_side() {
    let scene = Scene::with_agent();
    scene.will_replace("coherence", "Exactly once.", "At least once.");
    scene.will_replace("structure", "Exactly once.", "At most once.");
    scene.start(&[]);
    scene.await_stage("gate");
    scene.json(&["review", "gate", TITLE, "--skip"]);
    let mut cockpit = scene.cockpit("The edits conflict at line");
    cockpit.expect("+ At least once.").expect("+ At most once.");
    assert_says(scene.json(&["review", "export", TITLE]), "+At most once.");
}
