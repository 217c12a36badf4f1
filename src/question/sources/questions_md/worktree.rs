//! A checkout of `origin/main` in our state folder, which lasts for one edit.

use std::fs;
use std::path::{Path, PathBuf};

use super::MAIN;
use super::record::EDITOR;
use crate::core::Context;
use crate::core::LockKey;
use crate::error::Result;
use crate::file;
use crate::git;

pub struct Worktree<'a> {
    project: &'a Path,
    top: PathBuf,
    /// The project's own folder within it.
    pub dir: PathBuf,
}

impl<'a> Worktree<'a> {
    pub fn add(cx: &Context, project: &'a Path) -> Result<Self> {
        let top = place(cx, project);

        let worktree = Self {
            project,
            dir: top.join(git::from_top(project, "")),
            top,
        };
        remove(project, &worktree.top);
        file::create_private_parent(&worktree.top)?;
        let top = worktree.top.to_string_lossy();
        git::require(
            project,
            &[
                "worktree", "add", "--quiet", "--force", "--detach", &top, MAIN,
            ],
        )?;
        // It inherits a sparse checkout, which may leave out the scripts.
        if !worktree.dir.join(EDITOR).exists() {
            git::run(
                &worktree.top,
                &[
                    "-c",
                    "core.sparseCheckout=false",
                    "checkout",
                    "--ignore-skip-worktree-bits",
                    "HEAD",
                    "--",
                    ".",
                ],
            )?;
        }
        Ok(worktree)
    }

    /// Removes the one that a crash left, if there is one.
    pub fn clear_abandoned(cx: &Context, project: &Path) -> Result<()> {
        let top = place(cx, project);
        if top.exists()
            && let Some(_lock) = cx.lock_if_free(LockKey::Worktree { project })?
        {
            remove(project, &top);
        }
        Ok(())
    }
}

impl Drop for Worktree<'_> {
    fn drop(&mut self) {
        remove(self.project, &self.top);
    }
}

/// Always the same, so that what a crash left can be found.
fn place(cx: &Context, project: &Path) -> PathBuf {
    cx.state_for("worktrees", &project.to_string_lossy())
}

fn remove(project: &Path, top: &Path) {
    let unregister = || {
        drop(git::run(
            project,
            &["worktree", "remove", "--force", &top.to_string_lossy()],
        ))
    };
    if top.exists() {
        unregister();
    }
    // git refuses to remove a damaged one, but forgets one that is gone.
    if fs::remove_dir_all(top).is_ok() {
        unregister();
    }
}
