//! `ca-tui report tribunal`, with a shell script for an agent.

mod cockpit;
pub mod filing;
mod running;

use serde_json::{Value, json};

use crate::sandbox::{Sandbox, wait_until};
use crate::scene::Scene;

const HOLD: [&str; 4] = [
    "report",
    "tribunal",
    "--lenses",
    "appsec,reliability,coverage,performance",
];
pub const RESUME: [&str; 3] = ["report", "tribunal", "--resume"];
const PAY: &str = "project/src/pay.rs";
const CODE: &str = "fn pay() {\n    log(card_number);\n    charge(total);\n}\n";
const LOGGED: &str = "The card is logged";
const IMAGINED: &str = "An empty order is charged";
const UNTESTED: &str = "No test makes the gateway lose the reply";
/// Shell for an agent that works until it is stopped or told to go on.
const WAIT: &str =
    r#": >"$HOME/$CA_TUI_ROLE.waits"; while [ ! -e "$HOME/go" ]; do sleep 0.05; done"#;

/// appsec raises two serious findings, of which one is refuted, and coverage a mild one. The first `case` arm in `quirks`
/// that fits runs before that.
pub fn with_agent(quirks: &str) -> Scene {
    let sandbox = Sandbox::new().with_tools(&["cat", "sleep", "git", "grep"]);
    sandbox.configure("[agent]\ncommand = [\"agent\"]");
    let serious = |title, line| json!({"severity": "HIGH", "title": title, "location": format!("src/pay.rs:{line}"), "description": "My reasoning.", "confidence": 0.9});
    let (logged, imagined) = (serious(LOGGED, 2), serious(IMAGINED, 3));
    let untested = json!({"severity": "MEDIUM", "title": UNTESTED, "location": "src/pay.rs:3"});
    let script = format!(
        r#"prompt="$HOME/$CA_TUI_ROLE.prompt"; cat >"$prompt"; echo "$CA_TUI_ROLE" >>"$HOME/calls"
        case $CA_TUI_ROLE in {quirks} esac
        case $CA_TUI_ROLE in
        refuter) grep -q '{IMAGINED}' "$prompt" && outcome=refuted || outcome=confirmed
            echo "{{\"evidence\": \"I looked.\", \"counter_argument\": \"A guard.\", \"outcome\": \"$outcome\"}}"; exit ;;
        appsec) found='{logged}, {imagined}' ;;
        coverage) found='{untested}' ;;
        esac
        printf '{{"status": "complete", "findings": [%s]}}' "$found""#
    );
    sandbox.script("agent", &script);
    sandbox.write(PAY, CODE);
    sandbox.commit();
    sandbox.into()
}

/// The name of the newest run.
pub fn name(scene: &Scene) -> String {
    shown(scene)["file"].as_str().unwrap().into()
}

pub fn shown(scene: &Scene) -> Value {
    scene.json(&["report", "show"])
}

pub fn log(scene: &Scene, file: &str) -> Vec<Value> {
    let text = scene.read(format!(
        "project/.codearbiter/reports/{}/{file}",
        name(scene)
    ));
    assert!(text.ends_with('\n'), "{text}");
    text.lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

pub fn events(scene: &Scene) -> Vec<String> {
    log(scene, "run.jsonl")
        .iter()
        .map(|event| event["event"].as_str().unwrap().into())
        .collect()
}

fn calls(scene: &Scene) -> String {
    let mut calls = Vec::from_iter(scene.read("calls").lines().map(String::from));
    calls.sort();
    calls.join(" ")
}

fn await_waiting(scene: &Scene, role: &str) {
    wait_until(&format!("{role} is at work"), || {
        scene.home.join(format!("{role}.waits")).exists()
    });
}

fn lens(scene: &Scene, name: &str) -> Value {
    let report = shown(scene);
    let lens = report["units"]
        .as_array()
        .unwrap()
        .iter()
        .find(|lens| lens["name"] == name)
        .unwrap();
    json!([lens["status"], lens["reason"]])
}

/// Killed as soon as there is something to resume.
pub fn interrupted() -> Scene {
    let command = ["report", "tribunal", "--lenses", "appsec", "--foreground"];
    let scene = with_agent("");
    let has_begun = |point| {
        scene.dies_at(point, &command)
            && scene
                .run(&[&RESUME[..], &["--dry-run"]].concat())
                .status
                .success()
    };
    assert!((1..10).any(has_begun));
    scene
}
