//! What has changed in a checkout: its uncommitted work, or its branch against the base.
//!
//! Nothing here writes into the repository, its index included.

mod file;
pub mod generated;
mod reader;
pub mod viewed;

use std::path::PathBuf;

use serde::Serialize;

pub use self::file::{FileChange, Reading};
pub use self::reader::{ChangeReader, top};
use self::viewed::Viewed;
use crate::git::{Base, FileStatus};
use crate::text::phrase;

/// What the checkout is compared with.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Since {
    #[default]
    Head,
    /// Where the branch left the nearest trunk.
    Trunk,
    /// Where it left this revision.
    Revision(String),
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ChangeSet {
    /// The top of the repository.
    pub checkout: PathBuf,
    pub branch: Option<String>,
    /// `None` for uncommitted work.
    pub base: Option<Base>,
    /// By path, with generated files last.
    pub files: Vec<FileChange>,
    /// How many more files may have changed, and are still to be read.
    pub unread: usize,
    /// What must be known about the repository's state.
    pub warnings: Vec<String>,
}

impl ChangeSet {
    /// "uncommitted · 4 files", or "since main · 9 files".
    pub fn title(&self) -> String {
        let since = self
            .base
            .as_ref()
            .map_or("uncommitted".into(), |base| format!("since {}", base.trunk));
        let more = if self.unread > 0 { " so far" } else { "" };
        format!(
            "{since} · {}{more}",
            phrase::count(self.files.len(), "file")
        )
    }

    /// Lines added and removed.
    pub fn size(&self) -> (usize, usize) {
        let sizes = self.files.iter().filter_map(|file| file.size);
        sizes.fold((0, 0), |sum, size| (sum.0 + size.0, sum.1 + size.1))
    }
}

#[derive(Serialize)]
pub struct ChangeSetJson<'a> {
    checkout: &'a PathBuf,
    branch: Option<&'a str>,
    base: Option<&'a Base>,
    files: Vec<FileJson<'a>>,
    warnings: &'a [String],
}

#[derive(Serialize)]
struct FileJson<'a> {
    path: &'a str,
    old_path: Option<&'a str>,
    status: FileStatus,
    kind: file::Kind,
    added: Option<usize>,
    removed: Option<usize>,
    viewed: bool,
    changed_since_viewed: bool,
    generated: bool,
}

impl<'a> From<&'a ChangeSet> for ChangeSetJson<'a> {
    fn from(set: &'a ChangeSet) -> Self {
        let file = |file: &'a FileChange| FileJson {
            path: file.path(),
            old_path: file.old_path(),
            status: file.status(),
            kind: file.kind,
            added: file.size.map(|(added, _)| added),
            removed: file.size.map(|(_, removed)| removed),
            viewed: file.viewed == Viewed::Yes,
            changed_since_viewed: matches!(file.viewed, Viewed::Earlier(_)),
            generated: file.is_generated,
        };
        Self {
            checkout: &set.checkout,
            branch: set.branch.as_deref(),
            base: set.base.as_ref(),
            files: set.files.iter().map(file).collect(),
            warnings: &set.warnings,
        }
    }
}
