//! The work that a sign-off is for, as it was when it was asked: its commits, and its diff from the base.
//!
//! Commits stay in git. What was uncommitted is copied into our own state, for as long as the question is open.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Serialize;

use super::tree::{DELETED, TreeState};
use crate::code::{Content, Listing};
use crate::file;
use crate::git::{self, ChangedFile, Commit, Repo};
use crate::text::phrase;

/// Later files are named, without their code.
const MAX_SHOWN_FILES: usize = 300;
const MAX_KEPT_BYTES: usize = 64 << 20;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct BranchWork {
    pub branch: Option<String>,
    /// The trunk that it is measured from, if there is one.
    pub trunk: Option<String>,
    /// Newest first.
    pub commits: Vec<Commit>,
    pub uncommitted: usize,
    pub listings: Vec<Listing>,
    pub warnings: Vec<String>,
}

impl BranchWork {
    /// "3 commits beyond main and 2 uncommitted files".
    pub fn summary(&self) -> String {
        let commits = match &self.trunk {
            Some(trunk) => format!(
                "{} beyond {trunk}",
                phrase::count(self.commits.len(), "commit")
            ),
            None => "no trunk to measure its commits from,".into(),
        };
        format!(
            "{commits} and {}",
            phrase::count(self.uncommitted, "uncommitted file")
        )
    }

    /// Lines added and removed.
    pub fn size(&self) -> (usize, usize) {
        let sizes = self.listings.iter().map(Listing::size);
        sizes.fold((0, 0), |sum, size| (sum.0 + size.0, sum.1 + size.1))
    }
}

#[derive(Serialize, schemars::JsonSchema)]
pub struct BranchJson {
    branch: Option<String>,
    base: Option<String>,
    commits: Vec<String>,
    files: Vec<FileJson>,
    warnings: Vec<String>,
}

#[derive(Serialize, schemars::JsonSchema)]
struct FileJson {
    path: String,
    added: Option<usize>,
    removed: Option<usize>,
}

impl From<&BranchWork> for BranchJson {
    fn from(work: &BranchWork) -> Self {
        let file = |listing: &Listing| {
            let (added, removed) = listing.diff.as_ref().map(|diff| diff.size()).unzip();
            FileJson {
                path: listing.title.clone(),
                added,
                removed,
            }
        };
        Self {
            branch: work.branch.clone(),
            base: work.trunk.clone(),
            commits: work.commits.iter().map(Commit::to_string).collect(),
            files: work.listings.iter().map(file).collect(),
            warnings: work.warnings.clone(),
        }
    }
}

impl TreeState {
    /// A file that cannot be kept says so when it is shown, which is better than the question not being asked.
    pub fn keep_uncommitted(&self, checkout: &Path, kept: &Path) {
        let Some(top) = git::top(checkout) else {
            return;
        };
        let mut room = MAX_KEPT_BYTES;
        for (name, id) in self.uncommitted.iter().take(MAX_SHOWN_FILES) {
            if let Some(bytes) =
                read_if_same(&top.join(name), id).filter(|bytes| bytes.len() <= room)
            {
                room -= bytes.len();
                let _ = file::replace_private(&kept.join(id), &bytes);
            }
        }
    }

    /// `kept` is the folder that `keep_uncommitted` was given, if it was called.
    pub fn work(&self, checkout: &Path, kept: Option<&Path>) -> BranchWork {
        let mut work = BranchWork {
            branch: self.branch.clone(),
            trunk: self.base.as_ref().map(|base| base.trunk.clone()),
            uncommitted: self.uncommitted.len(),
            ..BranchWork::default()
        };
        let Some((top, repo)) = git::top(checkout).and_then(|top| Some((top, Repo::open(top)?)))
        else {
            work.warnings
                .push("Its checkout can no longer be read.".into());
            return work;
        };
        let mut committed = BTreeMap::new();
        if let Some((base, head)) = self.base.as_ref().zip(self.head.as_ref()) {
            let commits = repo.commits_between(&base.commit, head);
            match commits.zip(repo.changed_files(&base.commit, head)) {
                Some((commits, files)) => {
                    work.commits = commits;
                    committed.extend(files.into_iter().map(|file| (file.path.clone(), file)));
                }
                None => work.warnings.push(format!(
                    "Its commits cannot be shown: {} is missing from the repository.",
                    git::short(head)
                )),
            }
        }
        if self.is_cut_short() {
            work.warnings
                .push("It has more uncommitted files than were recorded.".into());
        }

        let mut names = Vec::from_iter(committed.keys().chain(self.uncommitted.keys()));
        names.sort();
        names.dedup();
        for (index, name) in names.into_iter().enumerate() {
            work.listings.push(if index < MAX_SHOWN_FILES {
                self.listing(name, committed.get(name), &repo, top, kept)
            } else {
                Listing::withheld(
                    name,
                    format!("Only the first {MAX_SHOWN_FILES} files are shown."),
                )
            });
        }
        work
    }

    fn listing(
        &self,
        name: &str,
        committed: Option<&ChangedFile>,
        repo: &Repo,
        top: &Path,
        kept: Option<&Path>,
    ) -> Listing {
        let blob = |id: &Option<String>, name: &str| match id {
            Some(id) => Content::of_blob(repo, id, name),
            None => Content::Missing,
        };
        let old = match (committed, &self.head) {
            (Some(file), _) => blob(&file.old, &file.old_path),
            (None, Some(head)) => Content::at_commit(repo, head, name),
            (None, None) => Content::Missing,
        };
        let Some(id) = self.uncommitted.get(name) else {
            let new = blob(&committed.and_then(|file| file.new.clone()), name);
            return Listing::between(name, old, new);
        };
        let new = if id == DELETED {
            Content::Missing
        } else if !id.bytes().all(|byte| byte.is_ascii_hexdigit()) {
            Content::Withheld(format!("It is not a file that can be shown: {id}."))
        } else {
            let bytes = kept
                .and_then(|kept| read_if_same(&kept.join(id), id))
                .or_else(|| read_if_same(&top.join(name), id))
                .or_else(|| repo.blob(id));
            match bytes {
                Some(bytes) => Content::of_bytes(name, &bytes),
                None => Content::Withheld("It has changed since, and no copy was kept.".into()),
            }
        };
        let listing = Listing::between(name, old, new);
        let remark = match listing.remark.as_str() {
            "" => "uncommitted".into(),
            remark => format!("{remark}, uncommitted"),
        };
        listing.remark(remark)
    }
}

fn read_if_same(path: &Path, id: &str) -> Option<Vec<u8>> {
    let bytes = file::read(path).ok()??;
    (git::content_id(&bytes)? == id).then_some(bytes)
}
