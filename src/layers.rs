//! The dependency rule, as a test.

use std::path::{Path, PathBuf};

use crate::file;
use crate::text::pattern;

/// A module may use only those in earlier layers.
const LAYERS: [&[&str]; 5] = [
    &["system"],
    &["agent"],
    &["review", "report", "question", "memory"],
    &["workflow"],
    &["tui", "cli", "mcp", "hook"],
];
const CONFINED: [(&str, &str); 5] = [
    ("ratatui", "tui"),
    ("crossterm", "tui"),
    ("rmcp", "mcp"),
    ("git2", "system/git.rs"),
    ("rusqlite", "memory"),
];

fn sources(dir: &Path) -> Vec<PathBuf> {
    file::list(dir)
        .into_iter()
        .flat_map(|path| {
            if path.is_dir() {
                sources(&path)
            } else {
                vec![path]
            }
        })
        .collect()
}

#[test]
fn each_module_uses_only_what_is_below_it() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let mut faults = Vec::new();
    for (depth, module) in LAYERS
        .iter()
        .enumerate()
        .flat_map(|(depth, layer)| layer.iter().map(move |module| (depth, *module)))
    {
        let allowed = [&LAYERS[..depth].concat()[..], &[module, "testing"]].concat();
        let paths = sources(&root.join(module));
        assert!(!paths.is_empty(), "{module} has moved");
        for path in paths {
            let text = file::read_text(&path).unwrap().unwrap();
            let modules = pattern!(r"crate::([a-z_]+|\{)")
                .captures_iter(&text)
                .map(|found| found[1].to_owned())
                .filter(|used| !allowed.contains(&used.as_str()));
            let crates = CONFINED.iter().filter(|(name, home)| {
                text.contains(&format!("{name}::")) && !path.starts_with(root.join(home))
            });
            faults.extend(
                modules
                    .chain(crates.map(|(name, _)| (*name).to_owned()))
                    .map(|used| format!("{} uses {used}", path.display())),
            );
        }
    }
    assert_eq!(faults, [""; 0]);
}
