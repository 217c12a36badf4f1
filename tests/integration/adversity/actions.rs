//! The rows of the matrix: each action's scene, its command, and the proof that it took effect exactly once.

use rustix::process::Signal;
use serde_json::json;

use super::trial::Trial;
use crate::github::{self, GitHub, QUESTION};
use crate::review::hearing::{ANSWER, DISCUSS};
use crate::review::hold::{HOLD, RELEASE};
use crate::sandbox::{assert_says, column};
use crate::scene::Life::{Gone, Running};
use crate::scene::{SPEC, SPEC_TEXT, Scene, TITLE};
use crate::{
    answering, change_review, evidence, feedback, memory, reports, setup, supervised, sweep,
    tribunal,
};

const RUN_PASS: &[&str] = &["review", "gate", TITLE, "--run"];

/// The launching agent must hear of a decision, or it would ask again.
#[track_caller]
fn assert_agent_hears_once(scene: &Scene, action: &str) {
    let told = scene.json(&["review", "wait", TITLE, "--timeout", "0"]);
    let actions = column(&told["decisions"], "action");
    assert_eq!(
        actions
            .as_array()
            .unwrap()
            .iter()
            .filter(|&told| told == action)
            .count(),
        1,
        "{actions}"
    );
}

pub fn refuse() -> Trial {
    Trial::new(
        Scene::at_checkpoint(),
        &["review", "refuse", TITLE, "structure"],
        |scene| {
            assert_eq!(
                [scene.lives("coherence"), scene.lives("structure")],
                [[Running; 2], [Gone; 2]]
            );
            assert_eq!(scene.states(), ["running", "refused", "running"]);
            assert_agent_hears_once(scene, "review refuse");
        },
    )
}

pub fn gate() -> Trial {
    Trial::new(Scene::at_gate(), RUN_PASS, |scene| {
        scene.finish(&["crosscutting"]);
        assert_eq!(scene.launches("crosscutting").len(), 1);
        assert_agent_hears_once(scene, "review gate --run");
    })
}

/// Our own runner has finished all three dimensions, one of them with an edit.
fn at_own_gate() -> Scene {
    let scene = Scene::with_agent();
    scene.will_replace("coherence", "Nobody.", "Nobody.\nYet.");
    scene.start(&[]);
    scene.await_quiet();
    scene
}

pub fn own_gate() -> Trial {
    Trial::new(at_own_gate(), RUN_PASS, |scene| {
        scene.await_quiet();
        assert_eq!(scene.dimension("crosscutting")["state"], "done");
        assert_eq!(
            (
                scene.workspaces("crosscutting").len(),
                scene.tries("crosscutting-reviewer-1")
            ),
            (1, 1)
        );
        assert_agent_hears_once(scene, "review gate --run");
    })
}

pub fn resume() -> Trial {
    let scene = Scene::at_checkpoint();
    assert_eq!(scene.review()["stage"], "round_one_checkpoint");
    for process in [scene.producer("structure"), scene.agent("structure")] {
        process.signal(Signal::KILL);
        process.await_life(Gone);
    }
    Trial::new(scene, &["review", "resume", TITLE, "structure"], |scene| {
        scene.advance("structure", 4);
        assert_eq!(scene.launches("structure").len(), 2);
        assert_agent_hears_once(scene, "review resume");
    })
}

pub fn review_apply() -> Trial {
    let scene = at_own_gate();
    scene.json(&["review", "gate", TITLE, "--skip"]);
    Trial::new(scene, &["review", "apply", TITLE], |scene| {
        assert_eq!(scene.read(SPEC), format!("{SPEC_TEXT}Yet.\n"));
        assert_agent_hears_once(scene, "review apply");
    })
}

pub fn review_revert() -> Trial {
    let scene = evidence::refused_with_an_edit();
    Trial::new(scene, &["review", "revert", TITLE, "robustness"], |scene| {
        assert_eq!(scene.read(SPEC), SPEC_TEXT);
    })
}

pub fn hold() -> Trial {
    Trial::new(Scene::ending_round_one(), &HOLD, |scene| {
        scene.end_round_one_and_await_hold();
    })
}

pub fn release() -> Trial {
    Trial::new(Scene::held_at_checkpoint(), &RELEASE, |scene| {
        scene.await_stage("gate");
        assert_eq!(scene.second_round_calls(), [1; 3]);
    })
}

pub fn late_note() -> Trial {
    let scene = Scene::that_drops_a_finding();
    scene.will_give_in(3);
    scene.run_to_gate(&[]);
    Trial::new(scene, &DISCUSS, |scene| {
        scene.assert_heard(DISCUSS[4], 3, 5);
        let notes = &scene.dimension("coherence")["notes"];
        assert_eq!(column(notes, "state"), json!(["delivered"]));
    })
}

pub fn late_answer() -> Trial {
    let (scene, id) = Scene::with_question_at_gate();
    Trial::new(scene, &["question", "answer", &id, ANSWER], |scene| {
        scene.assert_heard(ANSWER, 2, 4);
    })
}

pub fn ask() -> Trial {
    let (sandbox, github) = (supervised::with_tasks(), GitHub::scripted());
    github.install(&sandbox);
    let command = [
        "question",
        "ask",
        "--task",
        "cache",
        "Where?",
        "--park",
        "--issue",
        &github::issue(1),
    ];
    Trial::new(sandbox, &command, move |scene| {
        assert_eq!(
            (
                supervised::listed(scene, "ref"),
                github.new_comments(1).len()
            ),
            (json!(["cache"]), 1)
        );
        scene.json(&["question", "answer", "cache", "On disk."]);
        assert_resumes_with(scene, "On disk.");
    })
}

pub fn answer_local() -> Trial {
    let sandbox = supervised::with_tasks();
    let id = supervised::ask(&sandbox, "Where?", &["--park"]);
    Trial::new(sandbox, &["question", "answer", &id, "On disk."], |scene| {
        assert_resumes_with(scene, "On disk.");
        assert_eq!(supervised::next(scene)["action"], "task");
    })
}

#[track_caller]
fn assert_resumes_with(scene: &Scene, answer: &str) {
    assert_eq!(supervised::next(scene)["answer"], answer);
    assert_eq!(scene.read(supervised::ACTIVE), supervised::TASKS);
}

pub fn answer_confirm() -> Trial {
    Trial::new(
        answering::open_confirms(),
        &["question", "answer", "CONFIRM-01", "Thirty days."],
        |scene| {
            let file = scene.read("project/.codearbiter/open-questions.md");
            assert_eq!(
                ["Thirty days", "CONFIRM-01", "CONFIRM-02"]
                    .map(|words| file.matches(words).count()),
                [1, 0, 1]
            );
        },
    )
}

pub fn answer_task() -> Trial {
    let (sandbox, github) = answering::parked_task(QUESTION);
    Trial::new(
        sandbox,
        &["question", "answer", "cache-rework", "On disk."],
        move |scene| {
            assert_eq!(github.new_comments(1), ["Answer: On disk."]);
            assert_eq!(answering::shown(scene, "cache-rework")["state"], "posted");
        },
    )
}

pub fn answer_inbox() -> Trial {
    let (sandbox, github) = answering::inbox_entry(QUESTION);
    Trial::new(
        sandbox,
        &["question", "answer", "Q7", "On disk.", "--push"],
        move |scene| {
            assert_eq!(
                github.new_comments(1),
                ["Answer (Q7, from the questions inbox): On disk."]
            );
            assert_eq!(answering::history(scene), ["questions: answer Q7", "Work"]);
            assert_eq!(scene.git(&["worktree", "list"]).lines().count(), 1);
            // If it is reopened elsewhere, it must not pass for half answered.
            scene.git(&["update-ref", "refs/remotes/origin/main", "HEAD"]);
            assert_eq!(answering::shown(scene, "Q7")["state"], "waiting");
        },
    )
}

pub fn harvest() -> Trial {
    let sandbox = reports::with_deferrable_findings();
    sandbox.write(reports::TASKS, "## In-flight\n- [ ] Mine\n");
    Trial::new(sandbox, &["report", "harvest"], |scene| {
        let board = scene.read(reports::TASKS);
        assert_eq!(
            ["Mine", "no rollback", "untested"].map(|task| board.matches(task).count()),
            [1; 3]
        );
    })
}

pub fn sweep() -> Trial {
    let command = ["report", "sweep", "--units", "security,migration"];
    let trial = Trial::new(sweep::with_agent(""), &command, |scene| {
        let (reports, receipts) = (sweep::reports(scene), scene.decisions().len());
        assert!(
            receipts > 0 && reports.as_array().unwrap().len() == receipts,
            "{reports}"
        );
        let report = scene.read(reports[0]["path"].as_str().unwrap());
        let is_complete = report.contains("built ## by hand") && !report.contains("ERRORED");
        assert!(is_complete || report.contains("No space left"), "{report}");
    });
    trial.repeatable()
}

pub fn change_review() -> Trial {
    let command = ["changes", "review", "notes.md"];
    let trial = Trial::new(change_review::edited(""), &command, |scene| {
        let exported = scene.json(&["changes", "export", "--format", "sarif"]);
        assert_eq!(
            exported["runs"][0]["invocations"][0]["executionSuccessful"],
            true
        );
    });
    trial.repeatable()
}

pub fn tribunal() -> Trial {
    let command = [&tribunal::RESUME[..], &["--foreground"]].concat();
    Trial::new(tribunal::interrupted(), &command, |scene| {
        let (report, events) = (tribunal::shown(scene), tribunal::events(scene));
        let count = |name: &str| events.iter().filter(|event| *event == name).count();
        assert_eq!(
            ["run-started", "wave-triaged", "report-written"].map(count),
            [1; 3],
            "{events:?}"
        );
        let labels = column(&report["findings"]["items"], "label");
        let is_complete = report["trust"] == "complete" && labels == json!(["appsec-001"]);
        let document = scene.read(format!("{}/report.md", report["path"].as_str().unwrap()));
        assert!(
            is_complete || document.contains("No space left"),
            "{document}"
        );
        // Three calls, and the one that may have been in flight.
        assert!(
            scene.read("calls").lines().count() <= 4,
            "{}",
            scene.read("calls")
        );
    })
}

pub fn filing() -> Trial {
    let github = GitHub::scripted();
    let scene = tribunal::filing::finished(&github);
    let run = tribunal::name(&scene);
    Trial::new(
        scene,
        &["report", "file", &run, "appsec-001", "coverage-001"],
        move |scene| {
            let filed = column(&tribunal::shown(scene)["findings"]["items"], "issue");
            assert_eq!(filed, column(&json!(github.new_issues()), "html_url"));
            assert_eq!(
                tribunal::events(scene)
                    .iter()
                    .filter(|event| *event == "run-completed")
                    .count(),
                1
            );
        },
    )
}

pub fn memory_apply() -> Trial {
    let sandbox = memory::mindstone();
    let (before, id) = (
        memory::files(&sandbox),
        memory::propose(&sandbox, &memory::draft()),
    );
    Trial::new(sandbox, &["memory", "apply", &id], move |scene| {
        memory::assert_applied_once(scene);
        scene.json(&["memory", "undo"]);
        assert_eq!(memory::files(scene), before);
    })
}

pub fn memory_mend() -> Trial {
    Trial::new(memory::with_faulty_index(), &["memory", "mend"], |scene| {
        memory::assert_mended(scene)
    })
}

pub fn setup() -> Trial {
    Trial::new(setup::with_settings(), &["setup", "claude"], |scene| {
        assert_eq!(scene.read(setup::SETTINGS).matches("--rewake").count(), 1);
        assert_eq!(
            scene
                .read("project/CLAUDE.md")
                .matches("ca-tui: begin")
                .count(),
            1
        );
        assert_says(scene.read("project/.mcp.json"), "ca-tui");
    })
}

pub fn setup_remove() -> Trial {
    let sandbox = setup::with_settings();
    sandbox.json(&["setup", "claude"]);
    Trial::new(sandbox, &["setup", "claude", "--remove"], |scene| {
        assert_eq!(scene.git(&["status", "--short"]), "");
    })
}

pub fn feedback_add() -> Trial {
    Trial::new(feedback::with_code(), feedback::ADD, |scene| {
        assert_eq!(feedback::listed(scene, "state"), json!(["open"]));
        feedback::fix(scene);
        assert_eq!(feedback::listed(scene, "drifted"), json!([false]));
    })
}

pub fn feedback_send() -> Trial {
    let sandbox = feedback::with_code();
    let id = feedback::add(&sandbox);
    Trial::new(sandbox, feedback::SEND, move |scene| {
        let next = || scene.json(&["question", "next"]);
        assert_eq!(column(&next()["feedback"], "id"), json!([id]));
        assert_eq!(next()["action"], "end");
    })
}

pub fn feedback_reply() -> Trial {
    let sandbox = feedback::with_code();
    let id = feedback::delivered(&sandbox);
    feedback::fix(&sandbox);
    let command = ["feedback", "reply", &id, "--fixed", "Masked."];
    Trial::new(sandbox, &command, |scene| {
        assert_eq!(feedback::listed(scene, "state"), json!(["says_fixed"]));
        assert_eq!(feedback::listed(scene, "reply"), json!(["Masked."]));
    })
}

pub fn feedback_close() -> Trial {
    let sandbox = feedback::with_code();
    let id = feedback::delivered(&sandbox);
    Trial::new(sandbox, &["feedback", "close", &id], |scene| {
        assert_eq!(feedback::listed(scene, "state"), json!(["closed"]));
    })
}
