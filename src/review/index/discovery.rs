//! Finding workspaces: in each root, and in each project's folder within one.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use crate::error::Error;
use crate::file::{self, Stamp};
use crate::review::workspace_info::{self, WorkspaceInfo};

pub struct Discovery {
    roots: Vec<PathBuf>,
    /// Workspaces that were named outright.
    pinned: Vec<PathBuf>,
    /// Each of those folders, and each project's, as it was when last looked into.
    listed: Option<Vec<(PathBuf, Option<Stamp>)>>,
    /// Those that could not be listed.
    pub problems: Vec<Error>,
}

impl Discovery {
    pub fn new(roots: Vec<PathBuf>, pinned: Vec<PathBuf>) -> Self {
        Self {
            roots,
            pinned,
            listed: None,
            problems: Vec::new(),
        }
    }

    pub fn dirs(&self) -> impl Iterator<Item = &Path> {
        self.listed.iter().flatten().map(|(dir, _)| dir.as_path())
    }

    /// Has the next `refresh` list the folders whether or not they seem to have changed.
    pub fn forget(&mut self) {
        self.listed = None;
    }

    /// Every workspace, known by its name alone; or `None` if no folder has changed.
    pub fn refresh(&mut self) -> Option<Vec<WorkspaceInfo>> {
        let is_unchanged = |(dir, stamp): &(PathBuf, Option<Stamp>)| Stamp::of(dir) == *stamp;
        if self
            .listed
            .as_ref()
            .is_some_and(|listed| listed.iter().all(is_unchanged))
        {
            return None;
        }

        let mut listed = Vec::new();
        let mut found = Vec::new();
        for dir in &self.pinned {
            listed.push((dir.clone(), Stamp::of(dir)));
            if dir.exists() {
                let project = dir
                    .parent()
                    .map(file::name)
                    .filter(|name| name != "reviews");
                found.push(WorkspaceInfo {
                    project,
                    ..WorkspaceInfo::named(dir, None)
                });
            }
        }

        self.problems.clear();
        let mut list = |dir: &Path| {
            self.problems.extend(file::require_listable(dir).err());
            listed.push((dir.to_owned(), Stamp::of(dir)));
            file::list(dir).into_iter().filter(|path| !is_hidden(path))
        };
        for root in &self.roots {
            for entry in list(root) {
                if let Some(info) = workspace_at(&entry) {
                    found.push(info);
                } else if entry.is_dir() {
                    let project = Some(file::name(&entry));
                    let infos = list(&file::resolve(&entry)).filter_map(|dir| workspace_at(&dir));
                    found.extend(infos.map(|info| WorkspaceInfo {
                        project: project.clone(),
                        ..info
                    }));
                }
            }
        }

        self.listed = Some(listed);

        // One root may be within another, or be linked from it.
        let mut seen = HashSet::with_capacity(found.len());
        found.retain(|info| seen.insert(info.dir.as_os_str().to_owned()));
        Some(found)
    }
}

fn is_hidden(path: &Path) -> bool {
    path.file_name()
        .is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
}

fn workspace_at(dir: &Path) -> Option<WorkspaceInfo> {
    let info = WorkspaceInfo::named(dir, None);
    (info.created.is_some() || is_workspace(dir)).then_some(info)
}

pub fn is_workspace(dir: &Path) -> bool {
    workspace_info::split_stamp(&file::name(dir)).is_some() || dir.join(".mode").exists()
}
