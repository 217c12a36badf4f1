//! What someone meets first: connecting an agent, and choosing a spec.

use super::Rig;
use crate::core::Context;
use crate::core::config::Config;

fn with_agent(program: &str, files: &[(&str, &str)]) -> Rig {
    let mut rig = Rig::empty();
    for (name, text) in files {
        let path = rig.cx.projects[0].join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }
    let mut config = Config::default();
    config.agent.command = vec![program.into()];
    rig.cx = Context {
        config,
        ..Context::clone(&rig.cx)
    }
    .into();
    rig.restart();
    rig
}

#[test]
fn a_missing_agent_or_spec_is_said_before_anything_is_chosen() {
    for (program, name, complaint) in [
        ("/no/agent", "spec.md", "no agent was found"),
        ("/bin/sh", "main.rs", "has no Markdown file to review"),
    ] {
        let screen = with_agent(program, &[(name, "")]).press("o").screen();
        assert!(screen.contains(complaint), "{screen}");
    }
}

#[test]
fn specs_come_first_and_the_selected_one_is_shown() {
    let files = [
        ("docs/holds.md", "# Design of holds\n\nTen minutes each."),
        ("README.md", "# Box office\n\nIt sells seats."),
        ("tests/fixtures/spec.md", ""),
    ];
    let mut rig = with_agent("/bin/sh", &files);
    super::screens::assert_screen("specs", rig.press("o"));
    assert!(rig.press("down").screen().contains("It sells seats."));
}

#[test]
fn connecting_an_agent_is_told_in_words() {
    let mut rig = with_agent("/bin/sh", &[("main.rs", "")]);
    rig.size = (100, 30);
    let screen = rig.press("I 1").screen();
    for words in [
        ".mcp.json (new)",
        "Add the MCP server",
        "Add hooks",
        "--dry-run",
    ] {
        assert!(screen.contains(words), "{screen}");
    }
    assert!(!screen.contains('{'), "{screen}");
}
