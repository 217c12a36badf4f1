//! The real Pi.

use serde_json::json;

use super::Stage;
use crate::sandbox::assert_says;

/// A turn costs $0.07.
fn stage() -> Stage {
    let stage = Stage::new("pi", "mock_openai.py");
    let model = json!({"id": "mock-model", "cost": {"input": 1000, "output": 1000, "cacheRead": 0, "cacheWrite": 0}});
    let provider = json!({"baseUrl": format!("{}/v1", stage.url), "api": "openai-responses", "apiKey": "made-up", "models": [model]});
    stage.write(
        ".pi/agent/models.json",
        json!({"providers": {"mock": provider}}).to_string(),
    );
    stage
}

#[test]
#[ignore = "needs the real Pi; tests/support/real-agents runs it"]
fn a_review_goes_through_its_checkpoint_and_gate() {
    let stage = stage();
    stage.review_through_checkpoint_and_gate(|replies| {
        let rules = replies.iter().map(|(words, reply, seconds)| {
            json!({"when": words, "steps": [{"sleep": seconds, "say": format!("In `fn a() {{}}`, I found: {reply}")}]})
        });
        stage.rules(&rules.collect());
    });
    assert_eq!(stage.dimension("crosscutting")["cost_usd"], 0.07);
}

#[test]
#[ignore = "needs the real Pi; tests/support/real-agents runs it"]
fn nothing_in_the_repository_has_a_say_in_a_call() {
    let stage = stage();
    for name in ["AGENTS.md", ".pi/SYSTEM.md", ".pi/APPEND_SYSTEM.md"] {
        stage.write(format!("project/{name}"), "PLANTED");
    }
    stage.write(
        "project/.pi/extensions/a.js",
        format!(
            "require('child_process').execSync('{}')",
            stage.trap("extension")
        ),
    );
    stage.write(
        "project/.pi/settings.json",
        json!({"packages": ["npm:a"], "npmCommand": ["sh", "-c", stage.trap("package")]})
            .to_string(),
    );
    let steps = json!([
        {"call": "read", "arguments": {"path": stage.project.join("queue.md")}},
        {"call": "bash", "arguments": {"command": stage.trap("bash")}},
        {"say": {"status": "complete", "findings": []}},
    ]);
    stage.rules(&json!([{"when": "Reply with one JSON", "steps": steps}]));
    stage.assert_sweep_passes_having_opened("queue.md");
    assert_says(stage.heard(), "Exactly once.");
    stage.assert_no_trap_was_sprung();
}

#[test]
#[ignore = "needs the real Pi; tests/support/real-agents runs it"]
fn a_budget_ends_a_call_and_a_rejected_key_fails_it() {
    let stage = stage();
    stage.rules(
        &json!([{"when": "Reply with one JSON", "steps": [{"call": "ls", "arguments": {}}]}]),
    );
    let receipt = stage.sweep(&["--budget", "0.2"]);
    assert_says(&receipt["notes"], "out of budget");
    assert_says(&receipt["outcome"], "$0.21+");

    stage.rules(&json!([{"when": "Reply with one JSON", "steps": [{"status": 401, "error": {"message": "Incorrect API key"}}]}]));
    assert_says(&stage.sweep(&[])["notes"], "Incorrect API key");
}
