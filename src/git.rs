//! Reading a repository, through libgit2 or, for the formats that it cannot open, the git command.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use git2::{ObjectType, Oid, Repository, RepositoryOpenFlags, StatusOptions};
use serde::Serialize;

use crate::error::{Code, Error, Result};
use crate::file;
use crate::process::child::{self, Finished};

const TIME_LIMIT: Duration = Duration::from_secs(60);

/// Where a commit stands in relation to HEAD.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Distance {
    Behind(usize),
    NotAncestor,
    Missing,
}

/// The nearest folder, from `dir` upwards, that has a `.git`.
///
/// Git would also take a folder that is laid out as a bare repository, and obey its config. A clone can hold such a
/// folder, but never a `.git`.
pub fn top(dir: &Path) -> Option<&Path> {
    dir.ancestors().find(|dir| dir.join(".git").exists())
}

/// The path of `name` from the top of the repository that `dir` is in.
pub fn from_top(dir: &Path, name: &str) -> String {
    let prefix = top(dir)
        .and_then(|top| dir.strip_prefix(top).ok())
        .unwrap_or(Path::new(""));
    prefix.join(name).to_string_lossy().into_owned()
}

/// The id that git would give a file's content.
pub fn content_id(bytes: &[u8]) -> Option<String> {
    Oid::hash_object(ObjectType::Blob, bytes)
        .ok()
        .map(|id| id.to_string())
}

pub struct Repo {
    /// The folder it was opened from, which may be below the top.
    dir: PathBuf,
    library: Option<Repository>,
}

impl Repo {
    pub fn open(dir: &Path) -> Option<Self> {
        let flags = RepositoryOpenFlags::NO_SEARCH | RepositoryOpenFlags::NO_DOTGIT;
        let library = Repository::open_ext(top(dir)?.join(".git"), flags, [""; 0]).ok();
        Some(Self {
            dir: dir.into(),
            library,
        })
    }

    pub fn commit(&self, revision: &str) -> Option<String> {
        match &self.library {
            Some(repo) => Some(
                repo.revparse_single(revision)
                    .ok()?
                    .peel_to_commit()
                    .ok()?
                    .id()
                    .to_string(),
            ),
            None => self.line(&[
                "rev-parse",
                "--verify",
                "--quiet",
                "--end-of-options",
                &format!("{revision}^{{commit}}"),
            ]),
        }
    }

    pub fn branch(&self) -> Option<String> {
        match &self.library {
            Some(repo) => Some(String::from_utf8_lossy(repo.head().ok()?.shorthand_bytes()).into()),
            None => self.line(&["symbolic-ref", "--short", "HEAD"]),
        }
    }

    /// The folder that every worktree of the repository shares.
    pub fn common_dir(&self) -> Option<PathBuf> {
        let dir = match &self.library {
            Some(repo) => repo.commondir().into(),
            None => top(&self.dir)?.join(self.line(&["rev-parse", "--git-common-dir"])?),
        };
        Some(file::resolve(&dir))
    }

    pub fn email(&self) -> Option<String> {
        match &self.library {
            Some(repo) => repo.config().ok()?.get_string("user.email").ok(),
            None => self.line(&["config", "user.email"]),
        }
    }

    /// `None` if there is no HEAD to measure from.
    pub fn distance(&self, commit: &str) -> Option<Distance> {
        let head = self.commit("HEAD")?;
        let Some(commit) = self.commit(commit) else {
            return Some(Distance::Missing);
        };
        let (behind, astray) = match &self.library {
            Some(repo) => repo
                .graph_ahead_behind(head.parse().ok()?, commit.parse().ok()?)
                .ok()?,
            None => {
                let counts = self.line(&[
                    "rev-list",
                    "--left-right",
                    "--count",
                    &format!("{head}...{commit}"),
                ])?;
                let (behind, astray) = counts.split_once(char::is_whitespace)?;
                (behind.parse().ok()?, astray.trim().parse().ok()?)
            }
        };
        Some(if astray == 0 {
            Distance::Behind(behind)
        } else {
            Distance::NotAncestor
        })
    }

    /// A file as it was at `revision`. `path` is relative to the folder that was opened.
    pub fn file_at(&self, revision: &str, path: &str) -> Option<Vec<u8>> {
        let Some(repo) = &self.library else {
            return self.output(&[
                "cat-file",
                "blob",
                &format!("{revision}:{}", from_top(&self.dir, path)),
            ]);
        };
        let tree = repo.revparse_single(revision).ok()?.peel_to_tree().ok()?;
        let id = tree
            .get_path(&self.dir.strip_prefix(repo.workdir()?).ok()?.join(path))
            .ok()?
            .id();
        let (size, _) = repo.odb().ok()?.read_header(id).ok()?;
        Some(
            repo.find_blob(id)
                .ok()
                .filter(|_| size as u64 <= file::MAX_DOCUMENT_BYTES)?
                .content()
                .into(),
        )
    }

    /// `path` is relative to the folder that was opened, and need not exist.
    pub fn ignores(&self, path: &str) -> bool {
        match &self.library {
            Some(repo) => repo
                .workdir()
                .and_then(|top| {
                    repo.is_path_ignored(self.dir.strip_prefix(top).ok()?.join(path))
                        .ok()
                })
                .unwrap_or(false),
            None => self
                .output(&["check-ignore", "--quiet", "--", &from_top(&self.dir, path)])
                .is_some(),
        }
    }

    /// Every changed or untracked file, or `None` if that cannot be told.
    pub fn dirty_paths(&self) -> Option<Vec<PathBuf>> {
        let Some(repo) = &self.library else {
            let top = PathBuf::from(self.line(&["rev-parse", "--show-toplevel"])?);
            let listing = self.output(&[
                "status",
                "--porcelain",
                "-z",
                "--no-renames",
                "--untracked-files=all",
            ])?;
            return Some(
                String::from_utf8_lossy(&listing)
                    .split('\0')
                    .filter_map(|entry| Some(top.join(entry.get(3..)?)))
                    .collect(),
            );
        };
        let statuses = repo
            .statuses(Some(
                StatusOptions::new()
                    .include_untracked(true)
                    .recurse_untracked_dirs(true),
            ))
            .ok()?;
        let top = repo.workdir()?;
        Some(
            statuses
                .iter()
                .map(|entry| top.join(&*String::from_utf8_lossy(entry.path_bytes())))
                .collect(),
        )
    }

    fn output(&self, arguments: &[&str]) -> Option<Vec<u8>> {
        run(&self.dir, arguments)
            .ok()
            .filter(|finished| finished.status.success())
            .map(|finished| finished.stdout)
    }

    fn line(&self, arguments: &[&str]) -> Option<String> {
        Some(
            String::from_utf8_lossy(&self.output(arguments)?)
                .trim()
                .into(),
        )
    }
}

/// Runs git at the top of the repository that `dir` is in. It never prompts, and takes no lock that it can do without.
pub fn run(dir: &Path, arguments: &[&str]) -> Result<Finished> {
    let failed = |why: String| {
        let message = format!("git {} {why}", arguments.first().unwrap_or(&""));
        let hint = "Check that git works here.";
        Error::new(Code::Git, message, hint)
    };
    let mut git = Command::new(
        child::find_program("git").ok_or_else(|| failed("needs git on the PATH".into()))?,
    );
    let top =
        top(dir).ok_or_else(|| failed(format!("found no repository at {}", dir.display())))?;
    git.current_dir(top);
    git.args(["--no-optional-locks", "-c", "core.fsmonitor=false"]);
    git.args([
        "-c",
        "gc.auto=0",
        "-c",
        "maintenance.auto=false",
        "-c",
        "credential.interactive=false",
    ])
    .args(arguments);
    git.envs([
        ("GIT_TERMINAL_PROMPT", "0"),
        ("GIT_ASKPASS", ""),
        ("SSH_ASKPASS_REQUIRE", "never"),
        ("GCM_INTERACTIVE", "never"),
        ("LC_ALL", "C"),
    ]);
    // Inside a git hook these would point every command at the person's own checkout.
    for inherited in ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"] {
        git.env_remove(inherited);
    }
    child::run(&mut git, TIME_LIMIT).map_err(|failure| failed(failure.words()))
}

/// Like `run`, but a failure is an error.
pub fn require(dir: &Path, arguments: &[&str]) -> Result<Finished> {
    let finished = run(dir, arguments)?;
    let message = || {
        format!(
            "git {} failed: {}",
            arguments.first().unwrap_or(&""),
            finished.complaint()
        )
    };
    if finished.status.success() {
        Ok(finished)
    } else {
        Err(Error::new(
            Code::Git,
            message(),
            "Mend that, then try again.",
        ))
    }
}

/// Makes a repository of what is in `dir`, or adds a commit to it, for the demo and tests.
pub fn commit_everything(dir: &Path, message: &str) -> Result<String> {
    let commit = || {
        let repo =
            Repository::init_opts(dir, git2::RepositoryInitOptions::new().initial_head("main"))?;
        let mut index = repo.index()?;
        index.add_all(["*"], git2::IndexAddOption::DEFAULT, None)?;
        index.write()?;
        let tree = repo.find_tree(index.write_tree()?)?;
        let author = git2::Signature::now("ca-tui demo", "demo@example.com")?;
        let parent = repo.head().and_then(|head| head.peel_to_commit()).ok();
        repo.commit(
            Some("HEAD"),
            &author,
            &author,
            message,
            &tree,
            &Vec::from_iter(&parent),
        )
        .map(|id| id.to_string())
    };
    commit().map_err(|cause: git2::Error| {
        Error::new(
            Code::Git,
            format!("cannot commit in {}: {cause}", dir.display()),
            "Check the folder.",
        )
    })
}

/// Has any git that `command` starts pass over a folder that is laid out as a bare repository. See `top`.
pub fn distrust_bare_folders(command: &mut Command) {
    let count: usize = std::env::var("GIT_CONFIG_COUNT")
        .ok()
        .and_then(|count| count.parse().ok())
        .unwrap_or(0);
    command.env("GIT_CONFIG_COUNT", (count + 1).to_string());
    command.env(format!("GIT_CONFIG_KEY_{count}"), "safe.bareRepository");
    command.env(format!("GIT_CONFIG_VALUE_{count}"), "explicit");
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::folder;

    #[test]
    fn the_library_and_the_command_agree() {
        let dir = folder(&[("sub/a", "one")]);
        let top = file::resolve(dir.path());
        let first = commit_everything(&top, "first").unwrap();
        std::fs::write(top.join("sub/a"), "two").unwrap();
        let second = commit_everything(&top, "second").unwrap();
        std::fs::write(top.join("new"), "").unwrap();
        let both = || {
            [
                Repo::open(&top.join("sub")).unwrap(),
                Repo {
                    dir: top.join("sub"),
                    library: None,
                },
            ]
        };
        for repo in both() {
            assert_eq!(
                (repo.distance(&first), repo.distance(&"f".repeat(40))),
                (Some(Distance::Behind(1)), Some(Distance::Missing))
            );
            assert_eq!(
                (repo.file_at(&first, "a"), repo.file_at(&first, "b")),
                (Some(b"one".into()), None)
            );
            assert_eq!(
                (repo.branch(), repo.dirty_paths(), repo.common_dir()),
                (
                    Some("main".into()),
                    Some(vec![top.join("new")]),
                    Some(top.join(".git"))
                )
            );
        }

        std::fs::write(top.join(".git/refs/heads/main"), first).unwrap();
        assert_eq!(
            both().map(|repo| repo.distance(&second)),
            [Some(Distance::NotAncestor); 2]
        );
    }
}
