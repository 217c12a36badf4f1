//! Where a project's memory lives: in MindStone's `orchestrator/`, or else in Claude Code's own folder for it.

use std::path::{Path, PathBuf};

use crate::agent::adapters::claude;
use crate::core::{Context, projects};
use crate::error::{Code, Error, Result};
use crate::file;
use crate::text::{self, pattern};

pub const IDENTITY: &str = "IDENTITY.md";
pub const INDEX: &str = "MEMORY.md";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MemoryFolders {
    pub project: PathBuf,
    /// `orchestrator/`, if the project has MindStone.
    pub mindstone: Option<PathBuf>,

    pub memories: PathBuf,
    /// Our own folder for it.
    pub state: PathBuf,
}

impl MemoryFolders {
    pub fn of(cx: &Context, project: &Path) -> Self {
        let (orchestrator, claudes) = (
            project.join("orchestrator"),
            claude::memory_dir(cx, project),
        );
        // Notes in a folder that is only perhaps MindStone's are shown, unless they would hide Claude Code's.
        let is_only_one = || {
            orchestrator.join("memory").is_dir()
                && !orchestrator.join("memory/__init__.py").exists()
                && !claudes.exists()
        };
        let mindstone =
            (projects::is_mindstone(&orchestrator) || is_only_one()).then(|| orchestrator.clone());
        let memories = mindstone.as_ref().map_or(claudes, |dir| dir.join("memory"));
        Self {
            project: project.into(),
            mindstone,
            memories,
            state: cx.state_for("memory", &project.to_string_lossy()),
        }
    }

    /// Plain Claude Code loads none.
    pub fn identity(&self) -> Option<PathBuf> {
        self.mindstone.as_ref().map(|dir| dir.join(IDENTITY))
    }

    pub fn log(&self) -> PathBuf {
        self.mindstone
            .as_ref()
            .unwrap_or(&self.state)
            .join("LOG.md")
    }

    /// Empty if there is no MEMORY.md, or it cannot be read.
    pub fn index_text(&self) -> String {
        file::read_text(&self.memories.join(INDEX))
            .ok()
            .flatten()
            .unwrap_or_default()
            .into_string()
    }

    /// Our copy of the memories as the person last saw them.
    pub fn seen(&self) -> PathBuf {
        self.state.join("seen.json")
    }

    pub fn watched(&self) -> Vec<PathBuf> {
        [self.memories.clone(), self.log(), self.seen()]
            .into_iter()
            .chain(self.identity())
            .collect()
    }

    /// The path for a name out of a proposal, which can only ever be a memory or IDENTITY.md.
    pub fn writable(&self, name: &str) -> Result<PathBuf> {
        let refuse = |why: &str| {
            Error::new(
                Code::NotNow,
                format!("`{}` {why}", text::one_line(name)),
                "Nothing was changed.",
            )
        };
        match name {
            IDENTITY => self.confined(self.identity().ok_or_else(|| {
                refuse("is loaded only by MindStone, which this project does not have")
            })?),
            _ if name.len() <= 200
                && pattern!(r"^[A-Za-z0-9][A-Za-z0-9_.-]*\.md$").is_match(name) =>
            {
                self.confined(self.memories.join(name))
            }
            _ => Err(refuse("is not a plain file name ending in .md")),
        }
    }

    /// Links are followed only as far as the memory folders, since a cloned repository can hold any link at all.
    pub fn confined(&self, path: PathBuf) -> Result<PathBuf> {
        let resolved = file::resolve(&path);
        let memory_home = self
            .mindstone
            .clone()
            .unwrap_or_else(|| file::resolve(&self.memories));
        let homes = [memory_home, file::resolve(&self.state)];
        if homes.iter().any(|home| resolved.starts_with(home)) && !resolved.is_symlink() {
            return Ok(resolved);
        }
        let message = format!(
            "{} is a link that leads out of the memory folders",
            path.display()
        );
        let hint = "Nothing was changed.";
        Err(Error::new(Code::NotNow, message, hint))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::folder;

    #[test]
    fn no_name_or_link_leads_out_of_the_memory_folders() {
        let dir = folder(&[("orchestrator/memory/a.md", ""), ("README.md", "")]);
        let project = file::resolve(dir.path());
        std::os::unix::fs::symlink(
            project.join("README.md"),
            project.join("orchestrator/memory/link.md"),
        )
        .unwrap();
        let folders = MemoryFolders::of(&Context::at_home(&project), &project);
        assert!(folders.writable("a.md").is_ok());
        for name in [
            "../LOG.md",
            "/etc/x.md",
            "a/b.md",
            ".hidden.md",
            "a.py",
            "link.md",
            "a.md\n",
        ] {
            assert!(folders.writable(name).is_err(), "{name}");
        }
    }
}
