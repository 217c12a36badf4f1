//! A proposed checkpoint: the items that the person decides one by one.

pub mod form;
pub mod id;

use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use self::form::{MemoryEdit, MemoryUse, ProposalForm, UseOutcome};
use super::folders::MemoryFolders;
use super::transcript::Offsets;
use super::{changes, note};
use crate::core::LockKey;
use crate::core::{Context, Plan, Preview, Receipt, projects};
use crate::error::Result;
use crate::file::{self, record};
use crate::text::{self, diff, phrase};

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

/// `covers` is given when we drafted it ourselves from the transcripts.
pub fn plan(
    cx: &Context,
    project: &Path,
    draft: ProposalForm,
    covers: Option<Offsets>,
) -> Result<Plan> {
    let folders = MemoryFolders::of(cx, project);
    // The same words about later transcripts are another checkpoint.
    let id = id::of(project, &draft, covers.as_ref());
    let title = Some(text::one_line(&draft.summary.title))
        .filter(|title| !title.is_empty())
        .unwrap_or_else(|| "Checkpoint".into());
    let items = form::items(cx, &folders, &title, draft)?;
    let preview = Preview::new("Propose a memory checkpoint").steps(
        items
            .iter()
            .map(|item| format!("{} {}", item.change.verb(), item.change.file())),
    );
    let whole = || {
        super::transcript::sessions(cx, &folders)
            .into_iter()
            .map(|(path, stamp)| (file::name(&path), stamp.len))
            .collect()
    };
    let proposal = Proposal {
        id,
        title,
        proposed_at: cx.now(),
        items,
        is_from_live_agent: cx.front_end == crate::core::FrontEnd::Mcp,
        covers: covers.unwrap_or_else(whole),
    };
    Ok(preview
        .step("It waits in the Inbox. Nothing is remembered until it is applied.")
        .then(move |cx| {
            let (id, path) = (&proposal.id, Proposal::path(&folders, &proposal.id));
            let _lock = cx.lock(LockKey::Proposal { id })?;
            if super::apply::was_applied(&folders, id)? {
                return Ok(Receipt::new(format!(
                    "{id} is the same as a proposal that has been applied."
                ))
                .fact("id", id)
                .fact("state", "applied"));
            }
            projects::remember(cx, &folders.project)?;
            if !path.exists() {
                record::save(&path, &proposal)?;
            }
            Ok(Receipt::new(format!(
                "{id} waits in the Inbox with {}. Nothing is remembered yet.",
                phrase::count(proposal.items.len(), "item")
            ))
            .fact("id", id)
            .fact("state", "waiting"))
        }))
}

/// What an item would do, as a diff or in words.
pub fn effect(cx: &Context, folders: &MemoryFolders, change: &MemoryChange) -> Result<String> {
    let diffs: String = changes::preview(cx, folders, change)?
        .iter()
        .map(changes::Write::diff)
        .collect();
    Ok(match change {
        MemoryChange::Log { entry } => diff::unified("", entry),
        MemoryChange::Use(MemoryUse {
            outcome: UseOutcome::NoLongerRelevant,
            reason,
            ..
        }) => {
            format!("{reason}\nThis is noted in the log. The file stays, and fades by itself.")
        }
        MemoryChange::Use(MemoryUse { reason, .. }) if changes::has_stop_hook(folders) => format!(
            "{reason}\nA hit is added only if MindStone's Stop hook has not counted this use.\n{diffs}"
        ),
        MemoryChange::Use(MemoryUse { reason, .. }) => format!("{reason}\n{diffs}"),
        _ => diffs,
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn version_1_opens_whole() {
        crate::testing::assert_opens_whole::<super::Proposal>("version-1/proposal.json");
    }
}
