//! Applying a proposal, and undoing it, as one step even across a crash.
//!
//! Every write is first recorded, with the text before and after. Whoever next finds that record unfinished finishes
//! it. MindStone takes no locks, so a file may have changed meanwhile; then the change is merged rather than lost.

use std::path::PathBuf;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::changes::{self, Write};
use super::note::{self, Note};
use super::proposal::{Change, Proposal};
use super::store::{IDENTITY, Store};
use super::transcript::Offsets;
use crate::system::diff::{self, Piece};
use crate::system::edit::with_endings_of;
use crate::system::file::{self, Stamp};
use crate::system::journal::Entry;
use crate::system::lock::Lock;
use crate::system::{Code, Context, Error, Plan, Preview, Receipt, Result, fault, store, text, words};

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Transaction {
    proposal: Proposal,
    is_undo: bool,
    at: Timestamp,
    writes: Vec<Write>,
    log_entry: Option<String>,
    /// The entry, if it was appended, lies past this.
    log_len: u64,
    is_finished: bool,
}

fn history_dir(store: &Store) -> PathBuf {
    store.state.join("applied")
}

fn history(store: &Store) -> Result<Vec<Transaction>> {
    store::load_all(&history_dir(store))
}

/// The proposals that are in force, oldest first.
fn in_force(store: &Store) -> Result<Vec<Transaction>> {
    let mut applied = Vec::new();
    for transaction in history(store)? {
        applied.retain(|earlier: &Transaction| earlier.proposal.id != transaction.proposal.id);
        applied.extend((!transaction.is_undo).then_some(transaction));
    }
    Ok(applied)
}

pub fn applied(store: &Store, id: &str) -> Result<Option<Proposal>> {
    Ok(in_force(store)?.into_iter().map(|applied| applied.proposal).find(|proposal| proposal.id == id))
}

pub fn was_applied(store: &Store, id: &str) -> Result<bool> {
    Ok(applied(store, id)?.is_some())
}

/// When a checkpoint was last applied, and how much of each transcript they have accounted for.
pub fn covered(store: &Store) -> Result<(Option<Timestamp>, Offsets)> {
    let applied = in_force(store)?;
    Ok((
        applied.last().map(|last| last.proposal.proposed_at),
        applied.into_iter().flat_map(|applied| applied.proposal.covers).collect(),
    ))
}

fn unfinished(store: &Store) -> Result<Option<(Transaction, PathBuf)>> {
    let Some(path) = store::records_in(&history_dir(store)).pop() else { return Ok(None) };
    Ok(store::load::<Transaction>(&path)?.filter(|last| !last.is_finished).map(|last| (last, path)))
}

/// Finishes what a crash left half done. Everything that reads memory for a person or an agent calls this first.
pub fn recover(cx: &Context, store: &Store) -> Result<()> {
    unfinished(store)?.map_or(Ok(()), |_| lock(cx, store).map(drop))
}

fn lock(cx: &Context, store: &Store) -> Result<Lock> {
    let lock = cx.lock(&format!("memory {}", store.memories.display()))?;
    unfinished(store)?.map(|(last, path)| last.finish(store, &path)).transpose()?;
    Ok(lock)
}

/// `change` made to `current`, which may have moved on from `change.before`. `None` is a conflict.
fn rebased(change: &Write, current: Option<String>) -> Option<Option<String>> {
    match (&change.before, &change.after, current) {
        (before, after, current) if current == *before || current == *after => Some(after.clone()),
        (Some(before), None, Some(current)) if note::substance(before) == note::substance(&current) => {
            Some(None)
        }
        (None, Some(after), Some(current)) if note::substance(after) == note::substance(&current) => {
            Some(Some(current))
        }
        (Some(before), after, Some(current)) => {
            let sides = [
                after.clone().or_else(|| change.path.ends_with(super::store::INDEX).then(String::new))?,
                current,
            ];
            let agreed = |piece| if let Piece::Agreed(text) = piece { Some(text) } else { None };
            diff::merge(before, &sides.map(|side| (String::new(), side)))
                .into_iter()
                .map(agreed)
                .collect::<Option<String>>()
                .map(Some)
        }
        _ => None,
    }
}

impl Transaction {
    fn run(self, store: &Store) -> Result<()> {
        self.writes
            .iter()
            .map(|write| &write.path)
            .chain([&store.confined(store.log())?])
            .try_for_each(|path| file::require_writable(path))?;
        let path =
            history_dir(store).join(format!("{:06}.json", store::records_in(&history_dir(store)).len()));
        store::save(&path, &self)?;
        self.finish(store, &path)
    }

    fn finish(mut self, store: &Store, record: &std::path::Path) -> Result<()> {
        for write in &self.writes {
            let current = changes::read(&write.path)?;
            // A conflict here means that someone edited those very lines after a crash, and their edit stands.
            match rebased(write, current.clone()).filter(|wanted| *wanted != current) {
                Some(Some(text)) => write
                    .path
                    .parent()
                    .map_or(Ok(()), file::create_dir)
                    .and_then(|()| file::replace(&write.path, text.as_bytes()))?,
                Some(None) => file::remove(&write.path)?,
                None => {}
            }
        }
        self.log_entry.iter().try_for_each(|entry| self.append(store, entry))?;
        let pending = Proposal::path(store, &self.proposal.id);
        if self.is_undo { store::save(&pending, &self.proposal) } else { file::remove(&pending) }?;
        self.is_finished = true;
        store::save(record, &self)
    }

    /// Others append to the log too, so it is never replaced.
    fn append(&self, store: &Store, entry: &str) -> Result<()> {
        let path = store.confined(store.log())?;
        let log = file::open_private(&path)?;
        let append = || {
            let added = crate::system::tail::read_at(
                &log,
                self.log_len.saturating_sub(2),
                file::MAX_DOCUMENT_BYTES.min(log.metadata()?.len() + 2),
            )?;
            let added = String::from_utf8_lossy(&added);
            let gap = if added.is_empty() {
                ""
            } else if added.ends_with('\n') {
                "\n"
            } else {
                "\n\n"
            };
            if !added.contains(&with_endings_of(&added, entry)) {
                file::append(&log, with_endings_of(&added, &format!("{gap}{entry}")).as_bytes())?;
            }
            log.sync_data()
        };
        append().inspect(|()| fault::point("log appended")).map_err(|cause| Error::io("write", &path, cause))
    }
}

fn transaction(
    cx: &Context,
    store: &Store,
    proposal: Proposal,
    is_undo: bool,
    writes: Vec<Write>,
    log_entry: Option<String>,
) -> Transaction {
    let log_len = Stamp::of(&store.log()).map_or(0, |stamp| stamp.len);
    Transaction { proposal, is_undo, at: cx.now(), writes, log_entry, log_len, is_finished: false }
}

fn preview(title: String, writes: &[Write], log_entry: Option<&String>) -> Preview {
    let entry = log_entry.map(|entry| format!("LOG.md gains:\n{}", diff::unified("", entry)));
    Preview::new(title).steps(writes.iter().map(Write::diff)).steps(entry)
}

/// A memory with the question that should bring it back.
pub type Probe = (String, String);

/// Applies the accepted items; `then` indexes and verifies, and adds what it found to the receipt.
pub fn plan(
    cx: &Context,
    store: Store,
    proposal: Proposal,
    then: impl FnOnce(&Context, Receipt, &[Probe]) -> Receipt + Send + 'static,
) -> Result<Plan> {
    let (writes, entry) = changes::of_accepted(cx, &store, &proposal, &covered(&store)?.1)?;
    let accepted = proposal.items.iter().filter(|item| item.is_accepted == Some(true)).count();
    let preview = preview(
        format!("Apply {accepted} of {}", words::count(proposal.items.len(), "item")),
        &writes,
        entry.as_ref(),
    );
    Ok(preview.then(move |cx| {
        let lock = lock(cx, &store)?;
        if was_applied(&store, &proposal.id)? {
            return Ok(already(&proposal.id));
        }
        let (writes, log_entry) = changes::of_accepted(cx, &store, &proposal, &covered(&store)?.1)?;
        let (names, probes) = (
            writes.iter().map(|write| file::name(&write.path)).collect::<Vec<_>>(),
            probes(&store, &proposal),
        );
        let entry = Entry::begin(
            cx,
            "memory apply",
            &proposal.id,
            format!("{}: {}", proposal.title, words::list(&names)),
            (),
        )?;
        let receipt = Receipt::new(format!(
            "Applied {} of {}, changing {}.",
            words::count(accepted, "item"),
            proposal.id,
            words::count(names.len(), "file")
        ));
        let applied = transaction(cx, &store, proposal, false, writes, log_entry).run(&store);
        let receipt = entry.finish(cx, applied.map(|()| receipt.fact("changed", names)))?;
        drop(lock);
        Ok(then(cx, receipt, &probes))
    }))
}

pub fn already(id: &str) -> Receipt {
    Receipt::new(format!("{id} has been applied already, so nothing was changed.")).fact("changed", [""; 0])
}

pub fn probes(store: &Store, proposal: &Proposal) -> Vec<Probe> {
    let probe = |change: &Change| {
        let (question, note) = match change {
            Change::Create { file, content, question } => (question, Note::parse(file.as_ref(), content)),
            Change::Edit(edit) if edit.file != IDENTITY => {
                (&edit.question, Note::read(&store.memories.join(&edit.file)))
            }
            _ => return None,
        };
        Some((
            note.file.clone(),
            if question.trim().is_empty() { note.description() } else { text::one_line(question) },
        ))
    };
    proposal
        .items
        .iter()
        .filter(|item| item.is_accepted == Some(true))
        .filter_map(|item| probe(&item.change))
        .collect()
}

fn reversal(cx: &Context, store: &Store) -> Result<Transaction> {
    let last = in_force(store)?.pop().ok_or_else(|| {
        Error::new(
            Code::NotFound,
            "no applied checkpoint is left to undo",
            "Only ca-tui's own changes can be undone.",
        )
    })?;
    let reverse = |write: &Write| {
        let (path, current) = (write.path.clone(), changes::read(&write.path)?);
        let conflict = || {
            Error::new(
                Code::Conflict,
                format!("{} has been changed since, in the same place", path.display()),
                "Nothing was undone. Mend that file by hand.",
            )
        };
        let after = rebased(
            &Write { path: path.clone(), before: write.after.clone(), after: write.before.clone() },
            current.clone(),
        )
        .ok_or_else(conflict)?;
        Ok(Write { path, before: current, after })
    };
    let writes = last.writes.iter().map(reverse).collect::<Result<Vec<_>>>()?;
    let undone = changes::section(
        "What happened",
        writes.iter().map(|write| format!("Reversed the change to {}.", file::name(&write.path))),
    );
    let entry = format!(
        "## {} — Undid: {}\n{undone}",
        cx.now().strftime("%Y-%m-%d"),
        text::escape_markdown(&last.proposal.title)
    );
    Ok(transaction(cx, store, last.proposal, true, writes, Some(entry)))
}

/// Whoever repeats an undo that was cut short wants that one finished, and not the checkpoint before it undone too.
pub fn plan_unfinished_undo(store: &Store) -> Result<Option<Plan>> {
    let plan = |(Transaction { proposal, .. }, _)| {
        let store = store.clone();
        Preview::new(format!("Finish undoing \"{}\"", proposal.title)).then(move |cx| {
            recover(cx, &store)?;
            Ok(Receipt::new(format!("Finished undoing {}, which had been cut short.", proposal.id))
                .fact("id", proposal.id))
        })
    };
    Ok(unfinished(store)?.filter(|(last, _)| last.is_undo).map(plan))
}

pub fn plan_undo(cx: &Context, store: Store) -> Result<Plan> {
    let planned = reversal(cx, &store)?;
    let preview =
        preview(format!("Undo \"{}\"", planned.proposal.title), &planned.writes, planned.log_entry.as_ref())
            .step("The proposal goes back to the Inbox.");
    Ok(preview.then(move |cx| {
        let (_lock, id) = (lock(cx, &store)?, planned.proposal.id);
        let reversal = reversal(cx, &store).ok().filter(|reversal| reversal.proposal.id == id);
        let reversal = reversal.ok_or_else(|| {
            Error::new(
                Code::Changed,
                format!("{id} has been undone, or its files changed, meanwhile"),
                "Look again.",
            )
        })?;
        let entry = Entry::begin(cx, "memory undo", &id, reversal.proposal.title.clone(), ())?;
        entry.finish(
            cx,
            reversal.run(&store).map(|()| {
                Receipt::new(format!(
                    "Undid {id}. The log has a new entry, and the proposal is back in the Inbox."
                ))
                .fact("id", &id)
            }),
        )
    }))
}

pub fn plan_discard(store: Store, proposal: Proposal) -> Plan {
    Preview::new(format!("Discard \"{}\"", proposal.title))
        .step("Delete the proposal. No memory changes.")
        .then(move |cx| {
            let entry = Entry::begin(cx, "memory discard", &proposal.id, proposal.title.clone(), &proposal)?;
            entry.finish(
                cx,
                store::remove(&Proposal::path(&store, &proposal.id))
                    .map(|()| Receipt::new(format!("Discarded {}.", proposal.id))),
            )
        })
}

#[cfg(test)]
mod tests {
    #[test]
    fn version_1_opens_whole() {
        crate::testing::assert_opens_whole::<super::Transaction>("version-1/applied-proposal.json");
    }
}
