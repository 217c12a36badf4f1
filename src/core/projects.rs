//! The projects that agents have asked from, so that a cockpit opened anywhere shows their questions.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::Context;
use super::lock_key::LockKey;
use crate::error::Result;
use crate::file::{self, record};
use crate::git;

#[derive(Default, Serialize, Deserialize)]
struct Remembered {
    projects: Vec<PathBuf>,
}

/// The nearest folder, from `dir` upwards, that looks like a project.
pub fn enclosing(dir: &Path) -> Option<PathBuf> {
    dir.ancestors()
        .find(|dir| {
            [".codearbiter", "active.md", ".git"]
                .iter()
                .any(|mark| dir.join(mark).exists())
                || is_mindstone(&dir.join("orchestrator"))
        })
        .map(file::resolve)
}

/// Many projects have an `orchestrator` of their own, some with a `memory` in it. MindStone's has its own files beside
/// that, or memories that it can read.
pub fn is_mindstone(dir: &Path) -> bool {
    let is_memory = |path: &PathBuf| {
        let has_frontmatter = || {
            file::read_text(path)
                .ok()
                .flatten()
                .is_some_and(|text| text.as_str().starts_with("---"))
        };
        path.extension().is_some_and(|extension| extension == "md") && has_frontmatter()
    };
    let memory = dir.join("memory");
    let has_own_files = || {
        ["LOG.md", "USER.md", "hooks/indexer.py"]
            .iter()
            .any(|name| dir.join(name).exists())
    };
    dir.join("IDENTITY.md").exists()
        || (memory.is_dir() && (has_own_files() || file::list(&memory).iter().any(is_memory)))
}

/// The same folder in the repository's main checkout, if `project` is in a linked worktree.
pub fn main_checkout(project: &Path) -> PathBuf {
    let Some(top) = git::top(project).filter(|top| git::is_linked_worktree(top)) else {
        return project.into();
    };

    let Some(common) = git::common_dir(top) else {
        return project.into();
    };
    let main = common
        .parent()
        .filter(|_| common.ends_with(".git"))
        .unwrap_or(&common);
    same_folder_in(main, project)
}

fn same_folder_in(other_top: &Path, project: &Path) -> PathBuf {
    other_top
        .join(git::from_top(project, ""))
        .components()
        .collect()
}

pub fn path(cx: &Context) -> PathBuf {
    cx.state_dir.join("projects.json")
}

pub fn remembered(cx: &Context) -> Vec<PathBuf> {
    let Remembered { projects } = record::load(&path(cx)).ok().flatten().unwrap_or_default();
    projects
}

/// Where the questions that were asked from a main checkout are kept.
pub fn questions_dir(cx: &Context, main_checkout: &Path) -> PathBuf {
    cx.state_for("questions", &main_checkout.to_string_lossy())
}

/// `known`, and then those remembered that still exist and are not worktrees of a known one.
pub fn with_remembered(cx: &Context, mut known: Vec<PathBuf>) -> Vec<PathBuf> {
    let projects = remembered(cx);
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
    let _lock = cx.lock(LockKey::RememberedProjects)?;
    // A damaged list is begun again: a question is worth more than the list.
    let mut remembered: Remembered = record::load(&path).ok().flatten().unwrap_or_default();
    if remembered.projects.contains(&project) {
        return Ok(());
    }
    remembered
        .projects
        .retain(|old| old.is_dir() || !record::records_in(&questions_dir(cx, old)).is_empty());
    remembered.projects.push(project);
    record::save(&path, &remembered)
}

/// The same folder in each checkout of the project's repository.
pub fn checkouts(project: &Path) -> Vec<PathBuf> {
    let mut checkouts = vec![main_checkout(project)];
    checkouts.extend(
        git::linked_worktrees(project)
            .iter()
            .map(|top| same_folder_in(top, project)),
    );
    if !checkouts.iter().any(|checkout| checkout == project) {
        checkouts.push(project.into());
    }
    checkouts
}

#[cfg(test)]
mod tests {
    #[test]
    fn an_orchestrator_of_the_projects_own_is_not_mindstone() {
        let is_mindstone = |files| super::is_mindstone(crate::testing::folder(files).path());
        assert!(
            !is_mindstone(&[("memory/__init__.py", "")])
                && !is_mindstone(&[("memory/MEMORY.md", "# Planner notes")])
        );
        assert!(
            is_mindstone(&[("memory/a.md", "---\nname: a\n---")])
                && is_mindstone(&[("IDENTITY.md", "")])
        );
    }

    #[test]
    fn version_1_opens_whole() {
        crate::testing::assert_opens_whole::<super::Remembered>("version-1/projects.json");
    }
}
