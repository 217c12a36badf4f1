//! Telling a file that a tool wrote, which nobody reads line by line.

use crate::code::Source;

const LOCK_FILES: [&str; 7] = [
    "package-lock.json",
    "npm-shrinkwrap.json",
    "packages.lock.json",
    "pnpm-lock.yaml",
    "go.sum",
    "Package.resolved",
    ".terraform.lock.hcl",
];
const LOCK_ENDINGS: [&str; 3] = [".lock", ".lockb", ".lockfile"];
const ENDINGS: [&str; 7] = [
    ".min.js", ".min.css", ".js.map", ".css.map", ".pb.go", "_pb2.py", ".g.dart",
];
/// Tools put their mark in a comment at the very top.
const HEADER_LINES: usize = 5;

pub fn by_name(path: &str) -> bool {
    is_lock_file(path) || is_report(path) || ENDINGS.iter().any(|ending| path.ends_with(ending))
}

/// What a sweep or a tribunal has left is not the agent's work.
fn is_report(path: &str) -> bool {
    let rest = path
        .split_once(".codearbiter/")
        .map_or("", |(_, rest)| rest);
    ["checkpoints/", "reports/", "last-checkpoint"]
        .iter()
        .any(|own| rest.starts_with(own))
}

pub fn is_lock_file(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path);
    LOCK_FILES.contains(&name) || LOCK_ENDINGS.iter().any(|ending| name.ends_with(ending))
}

pub fn by_header(source: &Source) -> bool {
    source.lines().take(HEADER_LINES).any(|line| {
        let line = line.to_lowercase();
        line.contains("@generated") || (line.contains("generated") && line.contains("do not edit"))
    })
}
