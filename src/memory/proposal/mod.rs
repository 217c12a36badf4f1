//! A proposed checkpoint: the items that the person decides one by one.

pub mod form;
pub mod id;

use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use self::form::{MemoryEdit, MemoryUse, UseOutcome};
use super::folders::MemoryFolders;
use super::note;
use super::transcript::Offsets;
use crate::core::Context;
use crate::core::LockKey;
use crate::error::{Code, Error, Result};
use crate::file::{self, record};
use crate::text;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum MemoryChange {
    Use(MemoryUse),
    Create {
        file: String,
        content: String,
        question: String,
    },
    Edit(MemoryEdit),
    Log {
        entry: String,
    },
}

impl MemoryChange {
    pub fn file(&self) -> &str {
        match self {
            Self::Use(MemoryUse { file, .. })
            | Self::Create { file, .. }
            | Self::Edit(MemoryEdit { file, .. }) => file,
            Self::Log { .. } => "LOG.md",
        }
    }

    pub fn verb(&self) -> &'static str {
        match self {
            Self::Use(MemoryUse {
                outcome: UseOutcome::Helped,
                ..
            }) => "helped",
            Self::Use(MemoryUse {
                outcome: UseOutcome::Prevented,
                ..
            }) => "prevented",
            Self::Use(_) => "outdated",
            Self::Create { .. } => "new",
            Self::Edit(_) => "edit",
            Self::Log { .. } => "log",
        }
    }

    /// The part that the person may reword.
    pub fn words_mut(&mut self) -> &mut String {
        match self {
            Self::Use(MemoryUse { reason: words, .. })
            | Self::Create { content: words, .. }
            | Self::Edit(MemoryEdit { replace: words, .. })
            | Self::Log { entry: words } => words,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ProposalItem {
    pub change: MemoryChange,
    /// `None` until the person has decided.
    pub is_accepted: Option<bool>,
    /// A fingerprint of the file's substance as it was last shown.
    pub base: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Proposal {
    pub id: String,
    pub title: String,
    pub proposed_at: Timestamp,
    pub items: Vec<ProposalItem>,
    /// The transcript bytes that it accounts for.
    pub covers: Offsets,
    /// A live agent has named these files in its own transcript just by proposing.
    pub is_from_live_agent: bool,
}

pub fn dir(cx: &Context, project: &Path) -> PathBuf {
    MemoryFolders::of(cx, project).state.join("proposals")
}

pub fn pending(cx: &Context, project: &Path) -> Result<Vec<Proposal>> {
    let mut proposals: Vec<Proposal> = record::load_all(&dir(cx, project))?;
    proposals.sort_by_key(|proposal| proposal.proposed_at);
    Ok(proposals)
}

pub fn find(cx: &Context, project: &Path, id: &str) -> Result<Proposal> {
    let found = pending(cx, project)?
        .into_iter()
        .find(|proposal| proposal.id == id);
    found.ok_or_else(|| {
        let message = format!("no proposal called {id} is waiting");
        let hint = "`ca-tui memory status` lists them.";
        Error::new(Code::NotFound, message, hint)
    })
}

pub fn base_of(folders: &MemoryFolders, change: &MemoryChange) -> Option<String> {
    let text = file::read_exact(
        &folders
            .writable(change.file())
            .ok()
            .filter(|_| !matches!(change, MemoryChange::Log { .. }))?,
    )
    .ok()??;
    Some(text::fingerprint(&[&note::substance(&text)]))
}

impl Proposal {
    pub fn path(folders: &MemoryFolders, id: &str) -> PathBuf {
        folders
            .state
            .join("proposals")
            .join(format!("{}.json", id.replace(['/', '.'], "")))
    }

    /// Changes one item. Deciding on it is deciding on the file as it now is.
    pub fn revise(
        cx: &Context,
        folders: &MemoryFolders,
        id: &str,
        index: usize,
        revise: impl FnOnce(&mut ProposalItem),
    ) -> Result<()> {
        let path = Self::path(folders, id);
        let _lock = cx.lock(LockKey::Proposal { id })?;
        let Some(mut proposal) = record::load::<Self>(&path)? else {
            return Ok(());
        };
        if let Some(item) = proposal.items.get_mut(index) {
            revise(item);
            item.base = base_of(folders, &item.change);
        }
        record::save(&path, &proposal)
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn version_1_opens_whole() {
        crate::testing::assert_opens_whole::<super::Proposal>("version-1/proposal.json");
    }
}
