//! A proposed checkpoint: the items that the person decides one by one.

use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::draft::{self, Draft, Outcome, Replacement, Use};
use super::id;
use super::store::Store;
use super::transcript::Offsets;
use super::{changes, note};
use crate::system::{
    Context, Plan, Preview, Receipt, Result, diff, file, projects, store, text, words,
};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Change {
    Use(Use),
    Create {
        file: String,
        content: String,
        question: String,
    },
    Edit(Replacement),
    Log {
        entry: String,
    },
}

impl Change {
    pub fn file(&self) -> &str {
        match self {
            Self::Use(Use { file, .. })
            | Self::Create { file, .. }
            | Self::Edit(Replacement { file, .. }) => file,
            Self::Log { .. } => "LOG.md",
        }
    }

    pub fn verb(&self) -> &'static str {
        match self {
            Self::Use(Use {
                outcome: Outcome::Helped,
                ..
            }) => "helped",
            Self::Use(Use {
                outcome: Outcome::Prevented,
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
            Self::Use(Use { reason: words, .. })
            | Self::Create { content: words, .. }
            | Self::Edit(Replacement { replace: words, .. })
            | Self::Log { entry: words } => words,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Item {
    pub change: Change,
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
    pub items: Vec<Item>,
    /// The transcript bytes that it accounts for.
    pub covers: Offsets,
    /// A live agent has named these files in its own transcript just by proposing.
    pub is_from_live_agent: bool,
}

pub fn dir(cx: &Context, project: &Path) -> PathBuf {
    Store::of(cx, project).state.join("proposals")
}

pub fn pending(cx: &Context, project: &Path) -> Result<Vec<Proposal>> {
    let mut proposals: Vec<Proposal> = store::load_all(&dir(cx, project))?;
    proposals.sort_by_key(|proposal| proposal.proposed_at);
    Ok(proposals)
}

pub fn base_of(store: &Store, change: &Change) -> Option<String> {
    let text = changes::read(
        &store
            .writable(change.file())
            .ok()
            .filter(|_| !matches!(change, Change::Log { .. }))?,
    )
    .ok()??;
    Some(text::fingerprint(&[&note::substance(&text)]))
}

impl Proposal {
    pub fn path(store: &Store, id: &str) -> PathBuf {
        store
            .state
            .join("proposals")
            .join(format!("{}.json", id.replace(['/', '.'], "")))
    }

    /// Changes one item. Deciding on it is deciding on the file as it now is.
    pub fn revise(
        cx: &Context,
        store: &Store,
        id: &str,
        index: usize,
        revise: impl FnOnce(&mut Item),
    ) -> Result<()> {
        let path = Self::path(store, id);
        let _lock = cx.lock(&format!("proposal {id}"))?;
        let Some(mut proposal) = store::load::<Self>(&path)? else {
            return Ok(());
        };
        if let Some(item) = proposal.items.get_mut(index) {
            revise(item);
            item.base = base_of(store, &item.change);
        }
        store::save(&path, &proposal)
    }
}

/// `covers` is given when we drafted it ourselves from the transcripts.
pub fn plan(cx: &Context, project: &Path, draft: Draft, covers: Option<Offsets>) -> Result<Plan> {
    let store = Store::of(cx, project);
    // The same words about later transcripts are another checkpoint.
    let id = id::of(project, &draft, covers.as_ref());
    let title = Some(text::one_line(&draft.summary.title))
        .filter(|title| !title.is_empty())
        .unwrap_or_else(|| "Checkpoint".into());
    let items = draft::items(cx, &store, &title, draft)?;
    let preview = Preview::new("Propose a memory checkpoint").steps(
        items
            .iter()
            .map(|item| format!("{} {}", item.change.verb(), item.change.file())),
    );
    let whole = || {
        super::transcript::sessions(cx, &store)
            .into_iter()
            .map(|(path, stamp)| (file::name(&path), stamp.len))
            .collect()
    };
    let proposal = Proposal {
        id,
        title,
        proposed_at: cx.now(),
        items,
        is_from_live_agent: cx.front_end == "mcp",
        covers: covers.unwrap_or_else(whole),
    };
    Ok(preview
        .step("It waits in the Inbox. Nothing is remembered until it is applied.")
        .then(move |cx| {
            let (id, path) = (&proposal.id, Proposal::path(&store, &proposal.id));
            let _lock = cx.lock(&format!("proposal {id}"))?;
            if super::apply::was_applied(&store, id)? {
                return Ok(Receipt::new(format!(
                    "{id} is the same as a proposal that has been applied."
                ))
                .fact("id", id)
                .fact("state", "applied"));
            }
            projects::remember(cx, &store.project)?;
            if !path.exists() {
                store::save(&path, &proposal)?;
            }
            Ok(Receipt::new(format!(
                "{id} waits in the Inbox with {}. Nothing is remembered yet.",
                words::count(proposal.items.len(), "item")
            ))
            .fact("id", id)
            .fact("state", "waiting"))
        }))
}

/// What an item would do, as a diff or in words.
pub fn effect(cx: &Context, store: &Store, change: &Change) -> Result<String> {
    let diffs: String = changes::preview(cx, store, change)?
        .iter()
        .map(changes::Write::diff)
        .collect();
    Ok(match change {
        Change::Log { entry } => diff::unified("", entry),
        Change::Use(Use {
            outcome: Outcome::NoLongerRelevant,
            reason,
            ..
        }) => {
            format!("{reason}\nThis is noted in the log. The file stays, and fades by itself.")
        }
        Change::Use(Use { reason, .. }) if changes::has_stop_hook(store) => format!(
            "{reason}\nA hit is added only if MindStone's Stop hook has not counted this use.\n{diffs}"
        ),
        Change::Use(Use { reason, .. }) => format!("{reason}\n{diffs}"),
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
