//! The dependency rule, as a test.

#![expect(
    clippy::unwrap_used,
    reason = "a helper that fails should fail its test"
)]

use std::fs;
use std::path::{Path, PathBuf};

use regex::Regex;

/// A module may use only those in earlier layers.
const LAYERS: &[&[&str]] = &[
    &["error", "cancel", "failpoint", "mutex"],
    &["text"],
    &["file"],
    &["process"],
    &["git"],
    &["code"],
    &["core"],
    &["state", "run"],
    &["agent"],
    &[
        "changes", "review", "report", "question", "memory", "feedback", "plans",
    ],
    &["workflow"],
    &["tui", "cli", "mcp", "hook"],
];

/// Crates that only one part of the source may name.
const CONFINED: &[(&str, &str)] = &[
    ("ratatui", "tui"),
    ("crossterm", "tui"),
    ("rmcp", "mcp"),
    ("git2", "git"),
    ("syntect", "code"),
    ("rusqlite", "memory"),
];

fn source_dir() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("src")
}

fn files_of(module: &str) -> Vec<PathBuf> {
    let dir = source_dir().join(module);
    if !dir.is_dir() {
        return vec![dir.with_extension("rs")];
    }
    ignore::Walk::new(dir)
        .map(|entry| entry.unwrap().into_path())
        .filter(|path| path.extension().is_some_and(|extension| extension == "rs"))
        .collect()
}

/// The top-level modules that `source` names.
fn modules_used(source: &str) -> Vec<&str> {
    let path = Regex::new(r"crate::(?:([a-z_]+)|\{([^}]*)\})").unwrap();
    path.captures_iter(source)
        .flat_map(|found| found.get(1).or(found.get(2)).unwrap().as_str().split(','))
        .filter_map(|used| used.trim().split("::").next())
        .collect()
}

#[test]
fn each_module_uses_only_what_is_below_it() {
    let mut faults = Vec::new();
    for (depth, layer) in LAYERS.iter().enumerate() {
        let below = LAYERS[..depth].concat();
        for module in *layer {
            for path in files_of(module) {
                let source = fs::read_to_string(&path).unwrap();
                for used in modules_used(&source) {
                    if !below.contains(&used) && used != *module && used != "testing" {
                        faults.push(format!("{} uses {used}", path.display()));
                    }
                }
                for (name, home) in CONFINED {
                    if module != home && source.contains(&format!("{name}::")) {
                        faults.push(format!("{} uses {name}", path.display()));
                    }
                }
            }
        }
    }
    assert_eq!(faults, [""; 0]);
}

#[test]
fn every_module_has_a_layer() {
    let listed = [&LAYERS.concat()[..], &["lib", "main", "fuzz", "testing"]].concat();
    for entry in fs::read_dir(source_dir()).unwrap() {
        let path = entry.unwrap().path();
        let name = path.file_stem().unwrap().to_str().unwrap();
        assert!(listed.contains(&name), "{name} is in no layer");
    }
}
