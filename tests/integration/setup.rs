//! `ca-tui setup` and `ca-tui doctor`.

use std::io::Write;

use serde_json::{Value, json};

use crate::github::GitHub;
use crate::sandbox::{Running, Sandbox, assert_says, tool};
use crate::supervised::{ask, with_tasks};

pub const SETTINGS: &str = "project/.claude/settings.json";
const OWN_SETTINGS: &str = "{\n    \"model\": \"opus\",\n    \"env\": {\n        \"Z\": \"1\",\n        \"A\": \"2\"\n    }\n}\n";

pub fn with_settings() -> Sandbox {
    let sandbox = with_tasks();
    sandbox.write(SETTINGS, OWN_SETTINGS);
    sandbox.write("project/CLAUDE.md", "Be brief.\n");
    sandbox.commit();
    sandbox
}

fn check(sandbox: &Sandbox, name: &str) -> Value {
    let report = sandbox.json(&["doctor"]);
    report["checks"]
        .as_array()
        .unwrap()
        .iter()
        .find(|check| check["name"] == name)
        .unwrap()
        .clone()
}

#[test]
fn setup_is_shown_then_made_once_and_removed_without_trace() {
    for agent in ["claude", "codex"] {
        let sandbox = with_settings();
        assert_says(
            &sandbox.json(&["setup", agent, "--dry-run"])["plan"],
            "review_wait",
        );
        assert_eq!(sandbox.git(&["status", "--short"]), "");
        assert_eq!(check(&sandbox, "hooks")["ok"], false);

        assert_eq!(
            sandbox.json(&["setup", agent])["changed"]
                .as_array()
                .unwrap()
                .len(),
            3
        );
        assert_eq!(sandbox.json(&["setup", agent])["changed"], json!([]));
        assert_says(
            sandbox.read(SETTINGS),
            OWN_SETTINGS.trim_end_matches("\n}\n"),
        );
        assert_eq!(check(&sandbox, "hooks")["ok"], true);
        assert!(!sandbox.home.join(format!(".{agent}")).exists());

        sandbox.json(&["setup", agent, "--remove"]);
        assert_eq!(sandbox.git(&["status", "--short"]), "");
    }
}

#[test]
fn the_installed_hook_finds_its_project_from_the_payload() {
    let sandbox = with_settings();
    sandbox.json(&["setup", "claude"]);
    sandbox.json(&[
        "question",
        "answer",
        &ask(&sandbox, "Where?", &[]),
        "On disk.",
    ]);
    let settings: Value = serde_json::from_str(&sandbox.read(SETTINGS)).unwrap();
    let mut shell = sandbox.program(tool("sh"));
    shell.args([
        "-c",
        settings["hooks"]["SessionStart"][0]["hooks"][0]["command"]
            .as_str()
            .unwrap(),
    ]);
    shell.current_dir(&sandbox.home);
    let (mut hook, cwd) = (Running::spawn(shell), sandbox.project.join(".claude"));
    write!(
        hook.child().stdin.take().unwrap(),
        "{}",
        json!({"hook_event_name": "SessionStart", "cwd": cwd})
    )
    .unwrap();
    assert_says(hook.json(), "On disk.");
}

#[test]
fn one_damaged_file_stops_the_whole_setup() {
    let sandbox = with_settings();
    sandbox.write(SETTINGS, "{ // a comment\n}");
    sandbox.commit();
    assert_eq!(sandbox.error(&["setup", "claude"]), "damaged");
    assert_eq!(sandbox.git(&["status", "--short"]), "");
}

#[test]
fn doctor_passes_without_optional_things_and_says_how_to_get_them() {
    let sandbox = with_tasks();
    for name in ["git", "gh", "agent", "hooks"] {
        let check = check(&sandbox, name);
        assert!(
            check["ok"] == false && check["remedy"].is_string(),
            "{check}"
        );
    }
    let github = GitHub::scripted();
    github.install(&sandbox);
    assert_eq!(check(&sandbox, "gh")["ok"], true);
    github.revoke_token();
    assert_says(&check(&sandbox, "gh")["remedy"], "gh auth login");
}

#[test]
fn doctor_fails_when_state_cannot_be_kept() {
    let sandbox = with_tasks();
    sandbox.write(".local/state", "a file in the way");
    assert_eq!(sandbox.json_exiting(1, &["doctor"])["ok"], false);
}

#[test]
fn doctor_does_not_take_a_mention_of_ca_tui_for_its_hooks() {
    let sandbox = with_settings();
    sandbox.json(&["setup", "claude"]);
    sandbox.write(
        SETTINGS,
        r#"{"permissions": {"allow": ["Bash(ca-tui:*)"]}}"#,
    );
    assert_eq!(check(&sandbox, "hooks")["ok"], false);
}

#[test]
fn a_project_that_an_earlier_release_set_up_is_noticed_and_upgraded() {
    let sandbox = with_tasks();
    let hooks = json!({"Stop": [{"hooks": [{"type": "command", "command": "ca-tui hook"}]}]});
    sandbox.write(
        SETTINGS,
        json!({"permissions": {"allow": ["Bash(ls)"]}, "hooks": hooks}).to_string(),
    );
    sandbox.write(
        "project/.mcp.json",
        r#"{"mcpServers": {"ca-tui": {"command": "ca-tui", "args": ["mcp"], "env": {"A": "1"}}}}"#,
    );
    sandbox.write("project/.codex/config.toml", "[mcp_servers.ca-tui]\ncommand = 'ca-tui'\nargs = ['mcp']\n\n[mcp_servers.ca-tui.tools.status]\napproval_mode = 'approve'\n");
    assert_says(
        &check(&sandbox, "hooks")["remedy"],
        "`ca-tui setup claude` and `ca-tui setup codex` again",
    );
    for agent in ["claude", "codex"] {
        sandbox.json(&["setup", agent]);
    }
    assert_eq!(check(&sandbox, "hooks")["ok"], true);

    let read = |path| serde_json::from_str::<Value>(&sandbox.read(path)).unwrap();
    let allowed = [
        "Bash(ls)",
        "mcp__ca-tui__ask",
        "mcp__ca-tui__wait",
        "mcp__ca-tui__next",
        "mcp__ca-tui__review_wait",
        "mcp__ca-tui__feedback_list",
        "mcp__ca-tui__feedback_reply",
    ];
    assert_eq!(read(SETTINGS)["permissions"]["allow"], json!(allowed));
    assert_eq!(read(SETTINGS)["hooks"]["Stop"].as_array().unwrap().len(), 1);
    let server = &read("project/.mcp.json")["mcpServers"]["ca-tui"];
    assert_eq!(
        (&server["args"], &server["env"]),
        (&json!(["mcp", "--refuse-issue"]), &json!({"A": "1"}))
    );
    let config: toml::Table = toml::from_str(&sandbox.read("project/.codex/config.toml")).unwrap();
    assert_eq!(
        config["mcp_servers"]["ca-tui"]["tools"]
            .as_table()
            .unwrap()
            .len(),
        7
    );
}
