//! The projects that agents have asked from, so that a cockpit opened anywhere shows their questions.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::Context;
use crate::error::Result;
use crate::file::{self, record};
use crate::git;

const MARKS: [&str; 4] = [".codearbiter", "active.md", "orchestrator", ".git"];

#[derive(Default, Serialize, Deserialize)]
struct Remembered {
    projects: Vec<PathBuf>,
}

/// The nearest folder, from `dir` upwards, that looks like a project.
pub fn enclosing(dir: &Path) -> Option<PathBuf> {
    dir.ancestors()
        .find(|dir| MARKS.iter().any(|mark| dir.join(mark).exists()))
        .map(file::resolve)
}

/// The same folder in the repository's main checkout, if `project` is in a linked worktree.
///
/// This reads git's two pointer files itself, because a hook has no time to open the repository.
pub fn main_checkout(project: &Path) -> PathBuf {
    let linked = || {
        let top = git::top(project)?;
        let own = top.join(
            file::read_text(&top.join(".git"))
                .ok()??
                .trim()
                .strip_prefix("gitdir: ")?,
        );
        let common =
            file::resolve(&own.join(file::read_text(&own.join("commondir")).ok()??.trim()));
        let main = common
            .parent()
            .filter(|_| common.ends_with(".git"))
            .unwrap_or(&common);
        Some(
            main.join(project.strip_prefix(top).ok()?)
                .components()
                .collect(),
        )
    };
    linked().unwrap_or_else(|| project.into())
}

pub fn path(cx: &Context) -> PathBuf {
    cx.state_dir.join("projects.json")
}

/// `known`, and then those remembered that still exist and are not worktrees of a known one.
pub fn with_remembered(cx: &Context, mut known: Vec<PathBuf>) -> Vec<PathBuf> {
    let Remembered { projects } = record::load(&path(cx)).ok().flatten().unwrap_or_default();
    let mut mains: Vec<_> = known
        .iter()
        .filter(|_| !projects.is_empty())
        .map(|project| main_checkout(project))
        .collect();
    for project in projects.into_iter().filter(|project| project.is_dir()) {
        if !mains.contains(&project) {
            mains.push(project.clone());
            known.push(project);
        }
    }
    known
}

pub fn remember(cx: &Context, project: &Path) -> Result<()> {
    let (path, project) = (path(cx), main_checkout(project));
    let _lock = cx.lock("projects")?;
    // A damaged list is begun again: a question is worth more than the list.
    let mut remembered: Remembered = record::load(&path).ok().flatten().unwrap_or_default();
    if remembered.projects.contains(&project) {
        return Ok(());
    }
    remembered.projects.retain(|old| old.is_dir());
    remembered.projects.push(project);
    record::save(&path, &remembered)
}

/// The same folder in each checkout of the project's repository.
pub fn checkouts(project: &Path) -> Vec<PathBuf> {
    let main = main_checkout(project);
    let mut checkouts = vec![main.clone()];
    if let Some(top) = git::top(&main) {
        let inner = main.strip_prefix(top).unwrap_or(Path::new(""));
        for entry in file::list(&top.join(".git/worktrees")) {
            let Ok(Some(pointer)) = file::read_text(&entry.join("gitdir")) else {
                continue;
            };
            let worktree = file::resolve(&entry.join(pointer.trim()));
            checkouts.extend(
                worktree
                    .parent()
                    .map(|worktree| worktree.join(inner).components().collect()),
            );
        }
    }
    if !checkouts.iter().any(|checkout| checkout == project) {
        checkouts.push(project.into());
    }
    checkouts
}

#[cfg(test)]
mod tests {
    #[test]
    fn version_1_opens_whole() {
        crate::testing::assert_opens_whole::<super::Remembered>("version-1/projects.json");
    }
}
