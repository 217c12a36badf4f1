//! How much of the repository a sweep's reviewers opened.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use ignore::WalkBuilder;
use ignore::overrides::OverrideBuilder;

use crate::file;
use crate::git::Repo;
use crate::report::export::checkpoint::UnitResult;
use crate::report::{records_dir, unit};
use crate::text::phrase;

/// The files that there are to review, by their paths from the top: neither ignored, nor records of earlier reviews.
pub struct ProjectFiles {
    project: PathBuf,
    paths: BTreeSet<PathBuf>,
    /// A sentence for each folder that could not be listed.
    pub unreadable: Vec<String>,
}

impl ProjectFiles {
    pub fn of(project: &Path) -> Self {
        let records = records_dir(project);
        let mut walk = WalkBuilder::new(project);
        let skipped = records.clone();
        // Git alone has a say in what is ignored, and none over a file that it tracks.
        walk.hidden(false)
            .ignore(false)
            .filter_entry(move |entry| entry.file_name() != ".git" && entry.path() != skipped);
        let mut files = Self::found_by(&walk, project);
        let tracked = Repo::open(project)
            .map(|repo| repo.tracked_and_ignored())
            .unwrap_or_default();
        let is_plain = |path: &&PathBuf| {
            !path.starts_with(&records) && path.is_file() && file::resolve(path) == **path
        };
        files.paths.extend(
            tracked
                .iter()
                .filter(is_plain)
                .filter_map(|path| Some(path.strip_prefix(project).ok()?.to_owned())),
        );
        files
    }

    /// A copy holds only what counts, and the folders around it may have rules for ignoring that are not meant for it.
    pub fn of_copy(copy: &Path) -> Self {
        Self::found_by(WalkBuilder::new(copy).standard_filters(false), copy)
    }

    fn found_by(walk: &WalkBuilder, project: &Path) -> Self {
        let (mut paths, mut unreadable) = (BTreeSet::new(), Vec::new());
        for entry in walk.build().flatten() {
            let Ok(path) = entry.path().strip_prefix(project) else {
                continue;
            };
            match entry.file_type() {
                Some(kind) if kind.is_file() => _ = paths.insert(path.to_owned()),
                Some(kind) if kind.is_dir() && file::require_listable(entry.path()).is_err() => {
                    unreadable.push(format!("{}/ cannot be listed", path.display()))
                }
                _ => {}
            }
        }
        Self {
            project: project.into(),
            paths,
            unreadable,
        }
    }

    pub fn paths(&self) -> &BTreeSet<PathBuf> {
        &self.paths
    }

    /// Those of them that an agent named, as paths or as a shell's patterns.
    pub fn among(&self, named: &[PathBuf]) -> Vec<String> {
        let mut found = BTreeSet::new();
        for name in named {
            let resolved = file::resolve(&self.project.join(name));
            let Ok(path) = resolved.strip_prefix(&self.project) else {
                continue;
            };
            match self.paths.get(path) {
                Some(path) => _ = found.insert(path),
                None => found.extend(self.matching(&path.to_string_lossy())),
            }
        }
        found
            .iter()
            .map(|path| path.to_string_lossy().into_owned())
            .collect()
    }

    fn matching(&self, pattern: &str) -> Vec<&PathBuf> {
        if !pattern.contains(['*', '?', '{']) {
            return Vec::new();
        }
        let Ok(glob) = OverrideBuilder::new("")
            .add(&format!("/{pattern}"))
            .and_then(|builder| builder.build())
        else {
            return Vec::new();
        };
        self.paths
            .iter()
            .filter(|path| glob.matched(path, false).is_whitelist())
            .collect()
    }

    /// "12 of 40 files (30%)". It is rounded down, so only all of them is 100%.
    pub fn share(&self, opened: usize) -> String {
        let total = self.paths.len().max(opened);
        let percent = match (opened * 100).checked_div(total) {
            Some(0) if opened > 0 => "under 1".into(),
            percent => percent.unwrap_or(0).to_string(),
        };
        format!("{opened} of {} ({percent}%)", phrase::count(total, "file"))
    }

    /// For the report: what all of them opened together, and then each.
    pub fn summary(&self, results: &[UnitResult]) -> String {
        let mut together = BTreeSet::new();
        let mut each = Vec::new();
        for result in results {
            if let Some(opened) = &result.opened {
                together.extend(opened);
                each.push(format!("{} {}", unit::short(&result.unit), opened.len()));
            }
        }
        if each.is_empty() {
            return "Not recorded, since this agent's output does not show it".into();
        }
        format!("{}: {}", self.share(together.len()), each.join(", "))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::folder;

    #[test]
    fn only_the_projects_own_files_count_and_each_once() {
        let names = [
            "src/a.rs",
            "src/b.rs",
            "src/deep/c.rs",
            ".env",
            ".git/HEAD",
            ".codearbiter/x.md",
            "built/d.rs",
        ];
        let mut contents = Vec::from(names.map(|name| (name, "")));
        contents.push((".gitignore", "built/"));
        let dir = folder(&contents);
        let project = file::resolve(dir.path());
        let files = ProjectFiles::of(&project);

        let mut named = Vec::from(
            [
                "src/*.rs",
                "./src/../.env",
                "1,20p",
                "src",
                "/etc/passwd",
                ".codearbiter/x.md",
                "built/d.rs",
            ]
            .map(PathBuf::from),
        );
        named.push(project.join("src/a.rs"));
        assert_eq!(files.among(&named), [".env", "src/a.rs", "src/b.rs"]);
        assert_eq!(files.share(3), "3 of 5 files (60%)");
    }
}
