//! How much of the repository a sweep's reviewers opened.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use ignore::WalkBuilder;
use ignore::overrides::OverrideBuilder;

use crate::file;
use crate::report::export::checkpoint::UnitResult;
use crate::report::{records_dir, unit};
use crate::text::phrase;

/// The files that there are to review, by their paths from the top: neither ignored, nor records of earlier reviews.
pub struct ProjectFiles {
    project: PathBuf,
    paths: BTreeSet<PathBuf>,
}

impl ProjectFiles {
    pub fn of(project: &Path) -> Self {
        let records = records_dir(project);
        let mut walk = WalkBuilder::new(project);
        walk.hidden(false)
            .filter_entry(move |entry| entry.file_name() != ".git" && entry.path() != records);
        Self::found_by(&walk, project)
    }

    /// A copy holds only what counts, and the folders around it may have rules for ignoring that are not meant for it.
    pub fn of_copy(copy: &Path) -> Self {
        Self::found_by(WalkBuilder::new(copy).standard_filters(false), copy)
    }

    fn found_by(walk: &WalkBuilder, project: &Path) -> Self {
        let files = walk
            .build()
            .flatten()
            .filter(|entry| entry.file_type().is_some_and(|kind| kind.is_file()));
        let paths =
            files.filter_map(|entry| Some(entry.path().strip_prefix(project).ok()?.to_owned()));
        Self {
            project: project.into(),
            paths: paths.collect(),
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
