//! The state of a checkout when a sign-off was asked for, which is what an approval covers.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::file::{self, Stamp};
use crate::git::{self, Base, Repo};
use crate::question::active_md;
use crate::text::{self, phrase};

/// Past this many uncommitted files, a change is noticed but not named.
const MAX_NAMED_FILES: usize = 1_000;
const MAX_LISTED_FILES: usize = 5;
/// What stands for the content of a file that is not there.
pub const DELETED: &str = "deleted";

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TreeState {
    pub(super) head: Option<String>,
    #[serde(default)]
    pub(super) branch: Option<String>,
    #[serde(default)]
    pub(super) base: Option<Base>,
    /// What stands for each uncommitted file's content, by its path.
    pub(super) uncommitted: BTreeMap<String, String>,
    /// The same for all of them together.
    digest: String,
}

impl TreeState {
    /// `None` outside a repository.
    pub fn of(checkout: &Path) -> Option<Self> {
        let repo = Repo::open(checkout)?;
        Some(Self {
            branch: repo.branch(),
            base: repo.base(),
            ..Self::of_files(checkout)?
        })
    }

    /// Whether the two hold the same work, wherever the trunk has got to.
    pub fn is_same_as(&self, other: &Self) -> bool {
        self.head == other.head && self.digest == other.digest
    }

    pub(super) fn is_cut_short(&self) -> bool {
        self.uncommitted.len() == MAX_NAMED_FILES
    }

    fn of_files(checkout: &Path) -> Option<Self> {
        let repo = Repo::open(checkout)?;
        let top = git::top(checkout)?;
        // A review of the work writes reports, and parking the task changes the task list.
        let reports = ["checkpoints", "last-checkpoint", "reports"]
            .map(|name| checkout.join(".codearbiter").join(name));
        let task_list = active_md::path(checkout);
        let is_work =
            |path: &PathBuf| *path != task_list && !reports.iter().any(|own| path.starts_with(own));
        let mut files = BTreeMap::new();
        for path in repo.dirty_paths()?.into_iter().filter(is_work) {
            files.insert(
                path.strip_prefix(top)
                    .unwrap_or(&path)
                    .to_string_lossy()
                    .into_owned(),
                content(&path),
            );
        }
        let parts: Vec<_> = files
            .iter()
            .flat_map(|(name, content)| [name.as_str(), content])
            .collect();
        let digest = text::fingerprint(&parts);
        Some(Self {
            head: repo.commit("HEAD"),
            branch: None,
            base: None,
            uncommitted: files.into_iter().take(MAX_NAMED_FILES).collect(),
            digest,
        })
    }

    /// How `checkout` differs from this now, such as "src/a.rs and src/b.rs changed".
    pub fn change_in(&self, checkout: &Path) -> Option<String> {
        let Some(now) = Self::of_files(checkout) else {
            return Some("the checkout can no longer be read".into());
        };
        if now.head != self.head {
            return Some(format!(
                "HEAD moved from {} to {}",
                short(self.head.as_deref()),
                short(now.head.as_deref())
            ));
        }
        if now.digest == self.digest {
            return None;
        }
        let names: BTreeSet<_> = self
            .uncommitted
            .keys()
            .chain(now.uncommitted.keys())
            .collect();
        let mut changed: Vec<_> = names
            .into_iter()
            .filter(|name| self.uncommitted.get(*name) != now.uncommitted.get(*name))
            .map(|name| text::one_line(name))
            .collect();
        if changed.is_empty() {
            changed.push("uncommitted files".into());
        } else if changed.len() > MAX_LISTED_FILES {
            let rest = changed.split_off(MAX_LISTED_FILES);
            changed.push(phrase::count(rest.len(), "more file"));
        }
        Some(format!("{} changed", phrase::list(changed)))
    }
}

fn short(commit: Option<&str>) -> &str {
    commit.map_or("no commit", git::short)
}

fn content(path: &Path) -> String {
    if let Ok(target) = path.read_link() {
        return format!("link to {}", target.display());
    }
    match file::read(path) {
        Ok(Some(bytes)) => git::content_id(&bytes).unwrap_or_default(),
        Ok(None) => DELETED.into(),
        // A very large file, or a submodule.
        Err(_) => Stamp::of(path)
            .map(|stamp| format!("{} bytes at {}", stamp.len, stamp.modified()))
            .unwrap_or_default(),
    }
}
