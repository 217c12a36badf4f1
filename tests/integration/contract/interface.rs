//! The commands, the MCP tools and the config.

use serde_json::json;

use crate::mcp::Client;
use crate::sandbox::Sandbox;

fn printed(sandbox: &Sandbox, arguments: &[&str]) -> String {
    String::from_utf8(sandbox.run(arguments).stdout).unwrap()
}

/// The help of a command, and of every command below it.
fn help(sandbox: &Sandbox, path: &[&str]) -> String {
    let own = printed(sandbox, &[path, &["-h"]].concat());
    let listed = own
        .split_once("Commands:\n")
        .map_or("", |(_, rest)| rest.split("\n\n").next().unwrap());
    let names = listed
        .lines()
        .filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
    let below: String = names
        .filter(|name| !["", "help"].contains(name))
        .map(|name| help(sandbox, &[path, &[name]].concat()))
        .collect();
    // The global options are the same everywhere.
    let shown = if path.is_empty() {
        &own
    } else {
        own.split("Global options:").next().unwrap()
    };
    format!("$ ca-tui {} -h\n{shown}{below}", path.join(" "))
}

#[test]
fn commands() {
    insta::assert_snapshot!(help(&Sandbox::new(), &[]));
}

#[test]
fn config() {
    insta::assert_snapshot!(printed(&Sandbox::new(), &["config"]));
}

#[test]
fn mcp_tools() {
    let sandbox = Sandbox::new();
    let mut tools =
        Client::connect(&sandbox).request("tools/list", json!({}))["result"]["tools"].clone();
    // What the tools return is pinned with the commands' output, and held to these schemas in `mcp`.
    for tool in tools.as_array_mut().unwrap() {
        tool.as_object_mut().unwrap().shift_remove("outputSchema");
    }
    insta::assert_snapshot!(format!("{tools:#}"));
}
