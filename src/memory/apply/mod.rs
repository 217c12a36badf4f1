//! What becomes of a proposal: it is applied, and perhaps undone, or it is discarded.

pub(super) mod transaction;
mod undo;

use jiff::Timestamp;

use self::transaction::Transaction;
pub use self::undo::{plan_undo, plan_unfinished_undo};
use super::changes;
use super::note::Note;
use super::proposal::{Change, Proposal};
use super::store::{IDENTITY, Store};
use super::transcript::Offsets;
use crate::system::journal::Entry;
use crate::system::{Context, Plan, Preview, Receipt, Result, file, store, text, words};

/// A memory, with the question that should bring it back.
pub struct Probe {
    pub file: String,
    pub question: String,
}

/// The proposal as it was applied, unless it has been undone.
pub fn applied(store: &Store, id: &str) -> Result<Option<Proposal>> {
    let mut proposals = transaction::in_force(store)?
        .into_iter()
        .map(|applied| applied.proposal);
    Ok(proposals.find(|proposal| proposal.id == id))
}

pub fn was_applied(store: &Store, id: &str) -> Result<bool> {
    Ok(applied(store, id)?.is_some())
}

/// When a checkpoint was last applied, and how much of each transcript they have accounted for.
pub fn covered(store: &Store) -> Result<(Option<Timestamp>, Offsets)> {
    let applied = transaction::in_force(store)?;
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
pub fn recover(cx: &Context, store: &Store) -> Result<()> {
    if !cx.only_looks && transaction::unfinished(store)?.is_some() {
        transaction::lock(cx, store)?;
    }
    Ok(())
}

/// Applies the accepted items; `then` indexes and verifies, and adds what it found to the receipt.
pub fn plan(
    cx: &Context,
    store: Store,
    proposal: Proposal,
    then: impl FnOnce(&Context, Receipt, &[Probe]) -> Receipt + Send + 'static,
) -> Result<Plan> {
    let accepted = changes::accepted(&proposal).count();
    let title = format!(
        "Apply {accepted} of {}",
        words::count(proposal.items.len(), "item")
    );
    let preview = application(cx, &store, &proposal)?.preview(title);
    Ok(preview.then(move |cx| {
        let Proposal { id, title, .. } = &proposal;
        let lock = transaction::lock(cx, &store)?;
        if was_applied(&store, id)? {
            return Ok(already(id));
        }
        let application = application(cx, &store, &proposal)?;
        let probes = probes(&store, &proposal);
        let changed: Vec<_> = application
            .writes
            .iter()
            .map(|write| file::name(&write.path))
            .collect();
        let entry = Entry::begin(
            cx,
            "memory apply",
            id,
            format!("{title}: {}", words::list(&changed)),
            (),
        )?;
        let items = words::count(accepted, "item");
        let files = words::count(changed.len(), "file");
        let receipt = Receipt::new(format!("Applied {items} of {id}, changing {files}."))
            .fact("changed", changed);
        let receipt = entry.finish(cx, application.run(&store).map(|()| receipt))?;
        drop(lock);
        Ok(then(cx, receipt, &probes))
    }))
}

fn application(cx: &Context, store: &Store, proposal: &Proposal) -> Result<Transaction> {
    let (_, covered) = covered(store)?;
    let writes = changes::writes(cx, store, proposal, &covered)?;
    Ok(Transaction::new(
        cx,
        store,
        proposal.clone(),
        writes,
        changes::log_entry(proposal),
    ))
}

pub fn already(id: &str) -> Receipt {
    Receipt::new(format!(
        "{id} has been applied already, so nothing was changed."
    ))
    .fact("changed", [""; 0])
}

/// One for each memory that the proposal creates or edits.
pub fn probes(store: &Store, proposal: &Proposal) -> Vec<Probe> {
    let probe = |change: &Change| {
        let (question, note) = match change {
            Change::Create {
                file,
                content,
                question,
            } => (question, Note::parse(file.as_ref(), content)),
            Change::Edit(edit) if edit.file != IDENTITY => {
                (&edit.question, Note::read(&store.memories.join(&edit.file)))
            }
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

pub fn plan_discard(store: Store, proposal: Proposal) -> Plan {
    let preview = Preview::new(format!("Discard \"{}\"", proposal.title));
    preview
        .step("Delete the proposal. No memory changes.")
        .then(move |cx| {
            let entry = Entry::begin(
                cx,
                "memory discard",
                &proposal.id,
                proposal.title.clone(),
                &proposal,
            )?;
            let removed = store::remove(&Proposal::path(&store, &proposal.id));
            entry.finish(
                cx,
                removed.map(|()| Receipt::new(format!("Discarded {}.", proposal.id))),
            )
        })
}
