//! What each path given to `ca-tui watch` is.

use std::path::{Path, PathBuf};

use super::discovery::is_workspace;
use crate::file;
use crate::review::stream;

const LOG_NAME: &str = "progress.log";
const LOG_EXTENSIONS: [&str; 3] = ["log", "jsonl", "ndjson"];

#[derive(Debug, Default, PartialEq, Eq)]
pub struct WatchedPaths {
    pub workspaces: Vec<PathBuf>,
    /// Folders in which workspaces are looked for.
    pub roots: Vec<PathBuf>,
    /// Logs that stand alone, which may be yet to come.
    pub files: Vec<PathBuf>,
}

impl WatchedPaths {
    pub fn sort(paths: &[PathBuf]) -> Self {
        let mut watched = Self::default();
        for path in paths.iter().map(|path| file::resolve(path)) {
            let dir = path
                .parent()
                .filter(|_| path.ends_with(LOG_NAME))
                .unwrap_or(&path);
            if is_workspace(dir) || stream::starts_as_review(&path.join(LOG_NAME)) {
                add(&mut watched.workspaces, dir.into());
            } else if path.is_dir() {
                for log in file::list(&path).iter().filter(|entry| is_log(entry)) {
                    add(&mut watched.files, file::resolve(log));
                }
                add(&mut watched.roots, path);
            } else {
                add(&mut watched.files, path);
            }
        }
        watched
    }
}

fn add(paths: &mut Vec<PathBuf>, path: PathBuf) {
    if !paths.contains(&path) {
        paths.push(path);
    }
}

fn is_log(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    LOG_EXTENSIONS.iter().any(|known| extension == *known) && path.is_file()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::folder;

    #[test]
    fn a_folder_is_what_its_files_say() {
        let dir = folder(&[
            ("bare/progress.log", "[10:00:00]   ROUND 1\n"),
            ("build/progress.log", "[10:00:00] compiling\n"),
            ("build/app.jsonl", ""),
            ("build/notes.md", ""),
        ]);
        let at = |name: &str| file::resolve(&dir.path().join(name));
        let given = ["bare", "build", "build/app.jsonl", "later.jsonl"].map(at);
        let files = ["build/app.jsonl", "build/progress.log", "later.jsonl"];
        assert_eq!(
            WatchedPaths::sort(&given),
            WatchedPaths {
                workspaces: vec![at("bare")],
                roots: vec![at("build")],
                files: files.map(at).into(),
            }
        );
    }
}
