//! What becomes of a proposal: it is applied, and perhaps undone, or it is discarded.

pub(super) mod transaction;
mod undo;

use jiff::Timestamp;
use serde::Serialize;

use self::transaction::Transaction;
pub use self::undo::{plan_undo, plan_unfinished_undo};
use super::changes;
use super::folders::{IDENTITY, MemoryFolders};
use super::note::Memory;
use super::proposal::{MemoryChange, Proposal};
use super::seen::SeenMemories;
use super::transcript::Offsets;
use crate::core::{Context, Plan, Preview, PreviewDetail, Receipt};
use crate::error::Result;
use crate::file::{self, record};
use crate::state::journal::{self, Intent};
use crate::text::{self, phrase};

/// A memory, with the question that should bring it back.
pub struct Probe {
    pub file: String,
    pub question: String,
}

/// The proposal as it was applied, unless it has been undone.
pub fn applied(folders: &MemoryFolders, id: &str) -> Result<Option<Proposal>> {
    let mut proposals = transaction::in_force(folders)?
        .into_iter()
        .map(|applied| applied.proposal);
    Ok(proposals.find(|proposal| proposal.id == id))
}

/// For a proposal whose items the person has read, so that they are not listed afterwards as changes to look at.
pub fn mark_seen(folders: &MemoryFolders, id: &str) -> Result<()> {
    let mut applied = transaction::in_force(folders)?.into_iter();
    match applied.find(|applied| applied.proposal.id == id) {
        Some(applied) => SeenMemories::add_writes(folders, &applied.writes),
        None => Ok(()),
    }
}

pub fn was_applied(folders: &MemoryFolders, id: &str) -> Result<bool> {
    Ok(applied(folders, id)?.is_some())
}

/// When a checkpoint was last applied, and how much of each transcript they have accounted for.
pub fn covered(folders: &MemoryFolders) -> Result<(Option<Timestamp>, Offsets)> {
    let applied = transaction::in_force(folders)?;
    let latest = applied.last().map(|last| last.proposal.proposed_at);
    Ok((
        latest,
        applied
            .into_iter()
            .flat_map(|applied| applied.proposal.covers)
            .collect(),
    ))
}

/// Finishes what a crash left half done. Everything that reads memory for a person or an agent calls this first.
pub fn recover(cx: &Context, folders: &MemoryFolders) -> Result<()> {
    if !cx.only_looks && transaction::unfinished(folders)?.is_some() {
        transaction::lock(cx, folders)?;
    }
    Ok(())
}

#[derive(Serialize)]
pub struct Applied {
    changed: Vec<String>,
}

pub fn plan(
    cx: &Context,
    folders: MemoryFolders,
    proposal: Proposal,
    detail: PreviewDetail,
) -> Result<Plan<Applied>> {
    let accepted = changes::accepted(&proposal).count();
    let title = format!(
        "Apply {accepted} of {}",
        phrase::count(proposal.items.len(), "item")
    );
    let preview = application(cx, &folders, &proposal)?.preview(title, detail);
    Ok(preview.then(move |cx| {
        let Proposal { id, title, .. } = &proposal;
        let _lock = transaction::lock(cx, &folders)?;
        if was_applied(&folders, id)? {
            return Ok(already(id));
        }
        let application = application(cx, &folders, &proposal)?;

        let changed: Vec<_> = application
            .writes
            .iter()
            .map(|write| file::name(&write.path))
            .collect();
        let intent = Intent::new(
            "memory apply",
            id,
            format!("{title}: {}", phrase::list(&changed)),
        );
        journal::record(cx, intent, |_| {
            application.run(&folders)?;
            let items = phrase::count(accepted, "item");
            let files = phrase::count(changed.len(), "file");
            Ok(
                Receipt::new(format!("Applied {items} of {id}, changing {files}."))
                    .with(Applied { changed }),
            )
        })
    }))
}

fn application(cx: &Context, folders: &MemoryFolders, proposal: &Proposal) -> Result<Transaction> {
    let (_, covered) = covered(folders)?;
    let writes = changes::writes(cx, folders, proposal, &covered)?;
    Ok(Transaction::new(
        cx,
        folders,
        proposal.clone(),
        writes,
        changes::log_entry(proposal),
    ))
}

pub fn already(id: &str) -> Receipt<Applied> {
    Receipt::new(format!(
        "{id} has been applied already, so nothing was changed."
    ))
    .with(Applied {
        changed: Vec::new(),
    })
}

/// One for each memory that the proposal creates or edits.
pub fn probes(folders: &MemoryFolders, proposal: &Proposal) -> Vec<Probe> {
    let probe = |change: &MemoryChange| {
        let (question, note) = match change {
            MemoryChange::Create {
                file,
                content,
                question,
            } => (question, Memory::parse(file.as_ref(), content)),
            MemoryChange::Edit(edit) if edit.file != IDENTITY => (
                &edit.question,
                Memory::read(&folders.memories.join(&edit.file)),
            ),
            _ => return None,
        };
        let question = if question.trim().is_empty() {
            note.description()
        } else {
            text::one_line(question)
        };
        Some(Probe {
            file: note.file,
            question,
        })
    };
    changes::accepted(proposal)
        .filter_map(|item| probe(&item.change))
        .collect()
}

pub fn plan_discard(folders: MemoryFolders, proposal: Proposal) -> Plan {
    let preview = Preview::new(format!("Discard \"{}\"", proposal.title));
    preview
        .step("Delete the proposal. No memory changes.")
        .then(move |cx| {
            let intent =
                Intent::new("memory discard", &proposal.id, &proposal.title).with_data(&proposal);
            journal::record(cx, intent, |_| {
                record::remove(&Proposal::path(&folders, &proposal.id))?;
                Ok(Receipt::new(format!("Discarded {}.", proposal.id)))
            })
        })
}
