//! What set-up does to a file, in words.

use super::editors::{self, Direction};
use crate::agent::host::{ALLOWED_TOOLS, SERVER, SERVER_ARGUMENTS, Setting};
use crate::text::phrase;

/// The file's name, and a line for each of our settings that it gains or loses.
pub fn of_file(name: &str, before: &str, settings: &[Setting], direction: Direction) -> String {
    let changes = |setting: &Setting, direction| {
        editors::edit(before, std::slice::from_ref(setting), direction)
            .is_ok_and(|after| after != before)
    };
    let mut summary = name.to_owned() + if before.is_empty() { " (new)" } else { "" };
    for setting in settings
        .iter()
        .filter(|setting| changes(setting, direction))
    {
        let verb = match direction {
            Direction::Remove => "Remove",
            Direction::Add if changes(setting, Direction::Remove) => "Update",
            Direction::Add => "Add",
        };
        summary += &format!("\n  {verb} {}.", describe(setting));
    }
    summary
}

fn describe(setting: &Setting) -> String {
    let server = |program: Option<&str>| {
        let arguments = SERVER_ARGUMENTS.join(" ");
        format!(
            "the MCP server, `{} {arguments}`",
            program.unwrap_or(SERVER)
        )
    };
    let permission = format!(
        "permission to use its tools {} without asking",
        phrase::list(ALLOWED_TOOLS)
    );
    match setting {
        Setting::JsonServer(entry) => server(entry["command"].as_str()),
        Setting::TomlServer(entry) => {
            let program = entry.get("command").and_then(|program| program.as_str());
            format!("{}, with {permission}", server(program))
        }
        Setting::Hooks(groups) => {
            let events = phrase::list(groups.iter().map(|(event, _)| event));
            format!("hooks that run `{SERVER} hook` at {events}")
        }
        Setting::AllowRules(_) => permission,
        Setting::Instructions => "a short instruction on asking you through ca-tui".into(),
    }
}
