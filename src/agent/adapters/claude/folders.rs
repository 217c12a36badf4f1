//! Where Claude Code keeps a project's transcripts and memories, and which memories it loads.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::{Claude, settings};
use crate::agent::host::Host;
use crate::core::{Context, projects};
use crate::{file, git};

const MAX_FOLDER_NAME: usize = 200;
/// Only so much of MEMORY.md is loaded.
const LOADED_INDEX_LINES: usize = 200;
const LOADED_INDEX_BYTES: usize = 25_000;

/// The name under `projects` for a working directory.
pub(super) fn folder_name(dir: &Path) -> String {
    let units: Vec<u16> = dir.to_string_lossy().encode_utf16().collect();
    let name: String = units
        .iter()
        .map(|&unit| {
            u8::try_from(unit)
                .ok()
                .filter(u8::is_ascii_alphanumeric)
                .map_or('-', char::from)
        })
        .collect();
    if name.len() <= MAX_FOLDER_NAME {
        return name;
    }
    let hash = units.iter().fold(0_i32, |hash, &unit| {
        hash.wrapping_mul(31).wrapping_add(unit.into())
    });
    format!(
        "{}-{}",
        &name[..MAX_FOLDER_NAME],
        base_36(hash.unsigned_abs())
    )
}

fn base_36(number: u32) -> String {
    let higher = if number >= 36 {
        base_36(number / 36)
    } else {
        String::new()
    };
    higher
        .chars()
        .chain(char::from_digit(number % 36, 36))
        .collect()
}

/// Early versions replaced only the slashes.
pub(super) fn old_folder_name(dir: &Path) -> String {
    dir.to_string_lossy().replace('/', "-")
}

/// Whether a folder of this name could be for `checkout` or a folder below it.
pub(super) fn may_be_for(name: &str, checkout: &Path) -> bool {
    let own = folder_name(checkout);
    name.starts_with(&own[..own.len().min(MAX_FOLDER_NAME)]) || name == old_folder_name(checkout)
}

/// Where Claude Code keeps a project's memories. A subfolder or a worktree has those of the main checkout.
pub fn memory_dir(cx: &Context, project: &Path) -> PathBuf {
    let home = Claude.home(cx);
    if let Some(chosen) = settings(&home.join("settings.json"))["autoMemoryDirectory"].as_str() {
        return cx.expand(Path::new(chosen));
    }
    let root = projects::main_checkout(git::top(project).unwrap_or(project));
    home.join("projects")
        .join(folder_name(&root))
        .join("memory")
}

/// The folders that ca-tui 0.1 took for the project's, whether or not Claude Code did.
pub fn former_memory_dirs(cx: &Context, project: &Path) -> [PathBuf; 2] {
    let every_character = project
        .to_string_lossy()
        .replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    [old_folder_name(project), every_character]
        .map(|name| cx.home.join(".claude/projects").join(name).join("memory"))
}

/// Whether some folder other than `project` gives this memory folder's name, as `shop-api` and `shop/api` both do.
pub fn is_another_projects(memory_dir: &Path, project: &Path) -> bool {
    let name = file::name(memory_dir.parent().unwrap_or(memory_dir));
    let mut candidates = file::list(Path::new("/"));
    while let Some(dir) = candidates.pop() {
        let own = folder_name(&dir);
        if own == name && dir.is_dir() && file::resolve(&dir) != project {
            return true;
        }
        if name.starts_with(&format!("{own}-")) {
            candidates.extend(file::list(&dir));
        }
    }
    false
}

/// Why a session in `project` would not be given this memory's line of the index, if it would not.
pub fn why_not_loaded(cx: &Context, project: &Path, index: &str, memory: &str) -> Option<String> {
    // The first of these that has a setting decides it.
    let files = [
        project.join(".claude/settings.local.json"),
        project.join(".claude/settings.json"),
        Claude.home(cx).join("settings.json"),
    ];
    let setting = |name: &str| {
        files
            .iter()
            .find_map(|path| Some((settings(path).get(name)?.clone(), cx.abbreviate(path))))
    };
    const SWITCH: &str = "CLAUDE_CODE_DISABLE_AUTO_MEMORY";
    let in_settings = files
        .iter()
        .find_map(|path| settings(path)["env"][SWITCH].as_str().map(String::from));
    if in_settings
        .as_deref()
        .or(cx.variable(SWITCH))
        .is_some_and(|value| !["", "0", "false"].contains(&value))
    {
        return Some(format!("{SWITCH} turns Claude Code's memory off"));
    }
    if let Some((Value::Bool(false), file)) = setting("autoMemoryEnabled") {
        return Some(format!("{file} turns Claude Code's memory off"));
    }
    // A repository must not choose where ca-tui writes.
    if let Some((Value::String(dir), file)) = setting("autoMemoryDirectory")
        && cx.expand(Path::new(&dir)) != memory_dir(cx, project)
    {
        return Some(format!("{file} has Claude Code read {dir} instead"));
    }
    let names_it = |line: &str| {
        line.split(|c: char| "()[]`/ ".contains(c))
            .any(|word| word.trim() == memory)
    };
    let Some(position) = index.lines().position(names_it) else {
        return Some("MEMORY.md does not point to it, and Claude Code loads only that file".into());
    };
    let bytes: usize = index
        .split_inclusive('\n')
        .take(position + 1)
        .map(str::len)
        .sum();
    (position >= LOADED_INDEX_LINES || bytes > LOADED_INDEX_BYTES).then(|| {
        format!(
            "it is on line {} of MEMORY.md, of which Claude Code loads {LOADED_INDEX_LINES} lines or 25 kB",
            position + 1
        )
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn folders_are_named_as_claude_code_names_them() {
        assert_eq!(
            folder_name("/home/dev/my_app.v2/café/a😀b".as_ref()),
            "-home-dev-my-app-v2-caf--a--b"
        );
        let long = folder_name(
            format!("/tmp/bx/c/home/e1/{}/{}", "x".repeat(120), "y_é".repeat(40)).as_ref(),
        );
        assert_eq!(&long[MAX_FOLDER_NAME - 4..], "y--y-kw1zlu");
    }

    #[test]
    fn a_memory_is_loaded_only_through_the_top_of_the_index_and_the_settings() {
        let home = crate::testing::folder(&[
            (
                "off/.claude/settings.json",
                r#"{"autoMemoryEnabled": false}"#,
            ),
            (
                "moved/.claude/settings.json",
                r#"{"autoMemoryDirectory": "~/.ssh"}"#,
            ),
        ]);
        let cx = Context::at_home(home.path());
        let why =
            |project: &str, index: &str| why_not_loaded(&cx, &cx.home.join(project), index, "a.md");
        let pointer = "- [a](a.md) — A\n";
        assert_eq!(why("on", &("x\n".repeat(199) + pointer)), None);
        assert!(
            why("on", &("x\n".repeat(200) + pointer))
                .unwrap()
                .contains("line 201")
        );
        assert!(
            why("on", &("x".repeat(25_000) + "\n" + pointer))
                .unwrap()
                .contains("line 2")
        );
        assert!(
            why("on", "- [data](data.md)")
                .unwrap()
                .contains("does not point")
        );
        assert!(why("off", pointer).unwrap().contains("off"));
        assert!(why("moved", pointer).unwrap().contains("~/.ssh"));
        assert!(memory_dir(&cx, &cx.home.join("moved")).starts_with(cx.home.join(".claude")));
    }

    #[test]
    fn a_folder_name_that_two_projects_give_is_not_taken_for_ones_own() {
        let dir = tempfile::tempdir().unwrap();
        let project = file::resolve(dir.path()).join("shop/api");
        let memories = Path::new("/projects")
            .join(folder_name(&project))
            .join("memory");
        file::create_dir(&project).unwrap();
        assert!(!is_another_projects(&memories, &project));
        file::create_dir(&dir.path().join("shop-api")).unwrap();
        assert!(is_another_projects(&memories, &project));
    }
}
