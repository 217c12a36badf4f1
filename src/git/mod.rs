//! Reading a repository, and running git.
//!
//! Objects and refs are read with libgit2, which takes a fraction of the time of starting git, and with git for the
//! formats that libgit2 cannot open. Whatever depends on the person's config is only ever asked of git.

mod history;
pub mod patch;
mod worktree;

use std::cell::OnceCell;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use git2::{ObjectType, Oid, Repository, RepositoryOpenFlags};

pub use self::history::{Base, ChangedFile, Commit, short};
pub use self::worktree::{Difference, FileStatus};
use crate::error::{Code, Error, Result};
use crate::file;
use crate::process::child::{self, Finished};

const TIME_LIMIT: Duration = Duration::from_secs(60);

/// Where a commit stands in relation to HEAD.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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
    let prefix = top(dir).and_then(|top| dir.strip_prefix(top).ok());
    prefix
        .unwrap_or(Path::new(""))
        .join(name)
        .to_string_lossy()
        .into_owned()
}

/// The git folder of this checkout alone.
///
/// This follows git's pointer files itself, because a hook has no time to open the repository.
fn own_dir(dir: &Path) -> Option<PathBuf> {
    let top = top(dir)?;
    let dot_git = top.join(".git");
    if dot_git.is_dir() {
        return Some(dot_git);
    }
    Some(top.join(pointer_in(&dot_git)?.strip_prefix("gitdir: ")?))
}

/// The git folder that every worktree of the repository shares.
pub fn common_dir(dir: &Path) -> Option<PathBuf> {
    let own = own_dir(dir)?;
    let shared = pointer_in(&own.join("commondir")).unwrap_or_default();
    Some(file::resolve(&own.join(shared)))
}

pub fn is_linked_worktree(dir: &Path) -> bool {
    own_dir(dir).is_some_and(|own| own.join("commondir").exists())
}

/// The tops of the repository's linked worktrees.
pub fn linked_worktrees(dir: &Path) -> Vec<PathBuf> {
    let Some(common) = common_dir(dir) else {
        return Vec::new();
    };
    let mut tops = Vec::new();
    for entry in file::list(&common.join("worktrees")) {
        if let Some(dot_git) = pointer_in(&entry.join("gitdir")) {
            tops.extend(
                file::resolve(&entry.join(dot_git))
                    .parent()
                    .map(Path::to_owned),
            );
        }
    }
    tops
}

fn pointer_in(path: &Path) -> Option<String> {
    Some(file::read_exact(path).ok()??.trim().into())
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
    is_partial: OnceCell<bool>,
}

impl Repo {
    pub fn open(dir: &Path) -> Option<Self> {
        let flags = RepositoryOpenFlags::NO_SEARCH | RepositoryOpenFlags::NO_DOTGIT;
        let library = Repository::open_ext(top(dir)?.join(".git"), flags, [""; 0]).ok();
        Some(Self {
            dir: dir.into(),
            library,
            is_partial: OnceCell::new(),
        })
    }

    /// Whether git may find an object that the library did not. In a partial clone it fetches what is missing.
    fn may_git_know_more(&self) -> bool {
        self.library.as_ref().is_none_or(|repo| {
            let is_promised = |config: git2::Config| {
                config
                    .entries(Some("promisor|partialclone"))
                    .is_ok_and(|mut found| found.next().is_some())
            };
            *self
                .is_partial
                .get_or_init(|| repo.config().is_ok_and(is_promised))
        })
    }

    /// The id of the object that `name` stands for, in git's own notation.
    fn object_id(&self, name: &str) -> Option<String> {
        match self
            .library
            .as_ref()
            .and_then(|repo| repo.revparse_single(name).ok())
        {
            Some(object) => Some(object.id().to_string()),
            None if self.may_git_know_more() => {
                self.line(&["rev-parse", "--verify", "--quiet", "--end-of-options", name])
            }
            None => None,
        }
    }

    pub fn blob(&self, id: &str) -> Option<Vec<u8>> {
        match self
            .library
            .as_ref()
            .and_then(|repo| repo.find_blob(id.parse().ok()?).ok())
        {
            Some(blob) => Some(blob.content().into()),
            None if self.may_git_know_more() => self.output(&["cat-file", "blob", id]),
            None => None,
        }
    }

    pub fn branch(&self) -> Option<String> {
        match &self.library {
            Some(repo) => Some(String::from_utf8_lossy(repo.head().ok()?.shorthand_bytes()).into()),
            None => self.line(&["symbolic-ref", "--short", "HEAD"]),
        }
    }

    pub fn commit(&self, revision: &str) -> Option<String> {
        self.object_id(&format!("{revision}^{{commit}}"))
    }

    /// The id of a file's content at `revision`. `path` is relative to the folder that was opened.
    pub fn file_id(&self, revision: &str, path: &str) -> Option<String> {
        self.object_id(&format!("{revision}:{}", from_top(&self.dir, path)))
    }

    pub fn file_at(&self, revision: &str, path: &str) -> Option<Vec<u8>> {
        self.blob(&self.file_id(revision, path)?)
            .filter(|bytes| bytes.len() as u64 <= file::MAX_DOCUMENT_BYTES)
    }

    /// `None` if there is no HEAD to measure from.
    pub fn distance(&self, commit: &str) -> Option<Distance> {
        let head = self.commit("HEAD")?;
        let Some(commit) = self.commit(commit) else {
            return Some(Distance::Missing);
        };
        match self.commits_only_in(&head, &commit)? {
            (behind, 0) => Some(Distance::Behind(behind)),
            _ => Some(Distance::NotAncestor),
        }
    }

    /// How many commits each of two has in its history that the other has not.
    fn commits_only_in(&self, left: &str, right: &str) -> Option<(usize, usize)> {
        if let Some(repo) = &self.library {
            return repo
                .graph_ahead_behind(left.parse().ok()?, right.parse().ok()?)
                .ok();
        }
        let counts = self.line(&[
            "rev-list",
            "--left-right",
            "--count",
            &format!("{left}...{right}"),
        ])?;
        let (left, right) = counts.split_once('\t')?;
        Some((left.parse().ok()?, right.parse().ok()?))
    }

    /// The URL of that remote. A relative path could pass for `OWNER/NAME`, so only one with a host is given.
    pub fn origin(&self) -> Option<String> {
        self.line(&["remote", "get-url", "origin"])
            .filter(|url| url.contains(':'))
    }

    /// Whether git knows whose name to put on a commit, from any config or from the environment.
    pub fn has_identity(&self) -> bool {
        ["GIT_AUTHOR_IDENT", "GIT_COMMITTER_IDENT"]
            .iter()
            .all(|name| self.line(&["var", name]).is_some())
    }

    pub fn email(&self) -> Option<String> {
        self.line(&["config", "user.email"])
    }

    /// `path` is relative to the folder that was opened, and need not exist.
    pub fn ignores(&self, path: &str) -> bool {
        self.output(&["check-ignore", "--quiet", "--", &from_top(&self.dir, path)])
            .is_some()
    }

    /// The latest commits that changed or deleted an existing file matching `patterns`, with their tags and those files.
    pub fn edits_to(&self, patterns: &[&str]) -> Option<String> {
        let log = [
            "log",
            "--max-count=100",
            "--diff-filter=MD",
            "--name-status",
            "--no-show-signature",
            "--format=%h %as%d %s",
            "--",
        ];
        self.line(&[&log[..], patterns].concat())
    }

    /// The files that are tracked although a rule would ignore them.
    pub fn tracked_and_ignored(&self) -> Vec<PathBuf> {
        let listing = self
            .output(&[
                "ls-files",
                "-z",
                "--cached",
                "--ignored",
                "--exclude-standard",
            ])
            .unwrap_or_default();
        let top = top(&self.dir).unwrap_or(&self.dir);
        String::from_utf8_lossy(&listing)
            .split_terminator('\0')
            .map(|name| top.join(name))
            .collect()
    }

    /// Every changed or untracked file, or `None` if that cannot be told.
    pub fn dirty_paths(&self) -> Option<Vec<PathBuf>> {
        let top = top(&self.dir)?;
        let listing = self.output(&[
            "status",
            "--porcelain",
            "-z",
            "--no-renames",
            "--untracked-files=all",
        ])?;
        let listing = String::from_utf8_lossy(&listing);
        let mut names: Vec<_> = listing
            .split('\0')
            .filter_map(|entry| entry.get(3..))
            .collect();
        names.sort_unstable();
        Some(names.into_iter().map(|name| top.join(name)).collect())
    }

    fn output(&self, arguments: &[&str]) -> Option<Vec<u8>> {
        let finished = run(&self.dir, arguments).ok()?;
        finished.status.success().then_some(finished.stdout)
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
    let Some(program) = child::find_program("git") else {
        return Err(cannot_run(arguments, "needs git on the PATH"));
    };
    let Some(top) = top(dir) else {
        return Err(cannot_run(
            arguments,
            &format!("found no repository at {}", dir.display()),
        ));
    };
    let mut git = Command::new(program);
    git.current_dir(top).arg("--no-optional-locks");
    for setting in [
        "core.fsmonitor=false",
        "gc.auto=0",
        "maintenance.auto=false",
        "credential.interactive=false",
    ] {
        git.args(["-c", setting]);
    }
    git.args(arguments).envs([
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
    // A prompt for a signing key's passphrase would draw over the cockpit.
    git.env_remove("GPG_TTY");
    child::run(&mut git, TIME_LIMIT).map_err(|failure| cannot_run(arguments, &failure.to_string()))
}

fn cannot_run(arguments: &[&str], why: &str) -> Error {
    Error::new(
        Code::Git,
        format!("git {} {why}", arguments.first().unwrap_or(&"")),
        "Check that git works here.",
    )
}

/// Like `run`, but a failure is an error.
pub fn require(dir: &Path, arguments: &[&str]) -> Result<Finished> {
    let finished = run(dir, arguments)?;
    if finished.status.success() {
        return Ok(finished);
    }
    let message = format!(
        "git {} failed: {}",
        arguments.first().unwrap_or(&""),
        finished.complaint()
    );
    Err(Error::new(Code::Git, message, "Mend that, then try again."))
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

/// Makes a repository of what is in `dir`, or adds a commit to it, for the demo and tests.
pub fn commit_everything_at(dir: &Path, message: &str, at: jiff::Timestamp) -> Result<String> {
    let id = init_and_commit(dir, message, at).map_err(|cause| cannot("commit", dir, &cause))?;
    Ok(id.to_string())
}

#[cfg(test)]
pub fn commit_everything(dir: &Path, message: &str) -> Result<String> {
    commit_everything_at(dir, message, jiff::Timestamp::now())
}

/// Does what `git switch --create` does, for the demo.
pub fn start_branch(dir: &Path, name: &str) -> Result<()> {
    let start = || {
        let repo = Repository::open(dir)?;
        repo.branch(name, &repo.head()?.peel_to_commit()?, false)?;
        repo.set_head(&format!("refs/heads/{name}"))
    };
    start().map_err(|cause| cannot("branch", dir, &cause))
}

fn cannot(what: &str, dir: &Path, cause: &git2::Error) -> Error {
    let message = format!("cannot {what} in {}: {cause}", dir.display());
    Error::new(Code::Git, message, "Check the folder.")
}

fn init_and_commit(
    dir: &Path,
    message: &str,
    at: jiff::Timestamp,
) -> std::result::Result<Oid, git2::Error> {
    let repo = Repository::init_opts(dir, git2::RepositoryInitOptions::new().initial_head("main"))?;
    let mut index = repo.index()?;
    index.add_all(["*"], git2::IndexAddOption::DEFAULT, None)?;
    index.write()?;
    let tree = repo.find_tree(index.write_tree()?)?;
    let time = git2::Time::new(at.as_second(), 0);
    let author = git2::Signature::new("ca-tui demo", "demo@example.com", &time)?;
    let parent = repo.head().and_then(|head| head.peel_to_commit()).ok();
    repo.commit(
        Some("HEAD"),
        &author,
        &author,
        message,
        &tree,
        &Vec::from_iter(&parent),
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::folder;

    #[test]
    fn a_repository_reads_the_same_whether_or_not_the_library_can_open_it() {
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
                    is_partial: OnceCell::new(),
                },
            ]
        };
        for repo in both() {
            assert_eq!(repo.distance(&first), Some(Distance::Behind(1)));
            assert_eq!(repo.distance(&"f".repeat(40)), Some(Distance::Missing));
            assert_eq!(repo.file_at(&first, "a"), Some(b"one".into()));
            assert_eq!(repo.file_at(&first, "b"), None);
            assert_eq!(repo.branch(), Some("main".into()));
            assert_eq!(repo.dirty_paths(), Some(vec![top.join("new")]));
        }
        assert_eq!(common_dir(&top.join("sub")), Some(top.join(".git")));

        std::fs::write(top.join(".git/refs/heads/main"), first).unwrap();
        assert_eq!(
            both().map(|repo| repo.distance(&second)),
            [Some(Distance::NotAncestor); 2]
        );
    }
}
