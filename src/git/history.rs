//! What has happened in a repository: its commits, and the files that they changed.

use std::collections::HashMap;
use std::fmt;

use jiff::Timestamp;

use super::{Repo, from_top};

/// What a branch is likely to have begun from.
const TRUNKS: [&str; 5] = [
    "origin/HEAD",
    "origin/main",
    "origin/master",
    "main",
    "master",
];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Commit {
    pub id: String,
    pub at: Timestamp,
    pub subject: String,
}

impl fmt::Display for Commit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", short(&self.id), self.subject)
    }
}

/// Where a branch left its trunk.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Base {
    pub trunk: String,
    pub commit: String,
}

/// A file that differs between two commits. Paths are from the top of the repository.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ChangedFile {
    pub old_path: String,
    pub path: String,
    /// The ids of its contents; `None` where it is not there.
    pub old: Option<String>,
    pub new: Option<String>,
}

impl Repo {
    /// The commit that brought a file in. `path` is relative to the folder that was opened.
    pub fn commit_that_added(&self, path: &str) -> Option<Commit> {
        let path = format!(":(literal){}", from_top(&self.dir, path));
        self.log(&["--diff-filter=A", "--max-count=1", "--", &path])?
            .pop()
    }

    /// Newest first.
    pub fn commits_between(&self, base: &str, head: &str) -> Option<Vec<Commit>> {
        self.log(&["--end-of-options", &format!("{base}..{head}"), "--"])
    }

    fn log(&self, arguments: &[&str]) -> Option<Vec<Commit>> {
        let log = ["log", "--no-show-signature", "--format=%H %ct %s"];
        let commit = |line: &str| {
            let mut fields = line.splitn(3, ' ');
            Some(Commit {
                id: fields.next()?.into(),
                at: Timestamp::from_second(fields.next()?.parse().ok()?).ok()?,
                subject: fields.next().unwrap_or_default().into(),
            })
        };
        let listing = self.line(&[&log[..], arguments].concat())?;
        listing.lines().map(commit).collect()
    }

    /// The nearest point at which HEAD left a trunk. A trunk itself is measured from its remote.
    pub fn base(&self) -> Option<Base> {
        let (head, branch) = (self.commit("HEAD")?, self.branch());
        let others = TRUNKS
            .into_iter()
            .filter(|trunk| Some(*trunk) != branch.as_deref());
        let measured = others.filter_map(|trunk| {
            let tip = self.commit(trunk)?;
            Some((self.commits_only_in(&head, &tip)?.0, trunk, tip))
        });
        let (_, trunk, tip) =
            measured.min_by_key(|(ahead, trunk, _)| (*ahead, trunk.ends_with("HEAD")))?;
        Some(Base {
            trunk: trunk.into(),
            commit: self.line(&["merge-base", &head, &tip])?,
        })
    }

    /// Each file's path at HEAD, by its path at `commit`. Both are relative to the folder that was opened.
    pub fn renames_since(&self, commit: &str) -> HashMap<String, String> {
        let folder = from_top(&self.dir, "");
        let within = |path: &str| Some(path.strip_prefix(&folder)?.to_owned());
        let files = self.changed_files(commit, "HEAD").unwrap_or_default();
        let renamed = files.iter().filter(|file| file.old_path != file.path);
        renamed
            .filter_map(|file| within(&file.old_path).zip(within(&file.path)))
            .collect()
    }

    pub fn changed_files(&self, from: &str, to: &str) -> Option<Vec<ChangedFile>> {
        let raw = self.output(&["diff-tree", "-r", "-z", "-M", "--end-of-options", from, to])?;
        let raw = String::from_utf8_lossy(&raw);
        let mut fields = raw.split_terminator('\0');
        let mut files = Vec::new();
        while let Some(header) = fields.next() {
            let [_, _, old, new, status] = header.split(' ').collect::<Vec<_>>()[..] else {
                return None;
            };
            let old_path = fields.next()?;
            let path = if status.starts_with('R') {
                fields.next()?
            } else {
                old_path
            };
            let id = |id: &str| id.contains(|digit| digit != '0').then(|| id.to_owned());
            files.push(ChangedFile {
                old_path: old_path.into(),
                path: path.into(),
                old: id(old),
                new: id(new),
            });
        }
        Some(files)
    }
}

/// The first digits of a commit's id.
pub fn short(commit: &str) -> &str {
    commit.get(..7).unwrap_or(commit)
}
