//! Changing several memory files as one step, even across a crash.
//!
//! Every write is first recorded, with the text before and after. Whoever next finds that record unfinished finishes
//! it. MindStone takes no locks, so a file may have changed meanwhile; then the change is merged rather than lost.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::memory::changes::{self, Write};
use crate::memory::proposal::Proposal;
use crate::memory::store::{INDEX, Store};
use crate::system::edit::with_endings_of;
use crate::system::file::{self, Stamp};
use crate::system::lock::Lock;
use crate::system::{Context, Error, Preview, Result, diff, fault, store, tail};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Transaction {
    pub proposal: Proposal,
    pub is_undo: bool,
    at: Timestamp,
    pub writes: Vec<Write>,
    log_entry: Option<String>,
    /// The entry, if it was appended, lies past this.
    log_len: u64,
    is_finished: bool,
}

fn history_dir(store: &Store) -> PathBuf {
    store.state.join("applied")
}

/// The proposals that were applied and not undone, oldest first.
pub fn in_force(store: &Store) -> Result<Vec<Transaction>> {
    let mut applied: Vec<Transaction> = Vec::new();
    for transaction in store::load_all::<Transaction>(&history_dir(store))? {
        applied.retain(|earlier| earlier.proposal.id != transaction.proposal.id);
        if !transaction.is_undo {
            applied.push(transaction);
        }
    }
    Ok(applied)
}

/// Only the latest can be unfinished. It comes with the path of its record.
pub fn unfinished(store: &Store) -> Result<Option<(Transaction, PathBuf)>> {
    let Some(record) = store::records_in(&history_dir(store)).pop() else {
        return Ok(None);
    };
    let latest = store::load::<Transaction>(&record)?;
    Ok(latest
        .filter(|latest| !latest.is_finished)
        .map(|latest| (latest, record)))
}

/// The files that applied proposals have made.
pub fn created_files(store: &Store) -> Result<Vec<PathBuf>> {
    let writes = in_force(store)?
        .into_iter()
        .flat_map(|transaction| transaction.writes);
    Ok(writes
        .filter(|write| write.before.is_none())
        .map(|write| write.path)
        .collect())
}

/// Has the records of a memory name its new place, and the index beside that, so that an undo still finds them.
pub fn follow_move(store: &Store, from: &Path, to: &Path) -> Result<()> {
    for record in store::records_in(&history_dir(store)) {
        let Some(mut transaction) = store::load::<Transaction>(&record)? else {
            continue;
        };
        if !transaction.writes.iter().any(|write| write.path == from) {
            continue;
        }
        for write in &mut transaction.writes {
            if write.path == from {
                write.path = to.into();
            } else if write.path == from.with_file_name(INDEX) {
                write.path = to.with_file_name(INDEX);
            }
        }
        store::save(&record, &transaction)?;
    }
    Ok(())
}

/// Keeps every other ca-tui from changing these memories, and finishes what an earlier one left half done.
pub fn lock(cx: &Context, store: &Store) -> Result<Lock> {
    let lock = cx.lock(&format!("memory {}", store.memories.display()))?;
    if let Some((transaction, record)) = unfinished(store)? {
        transaction.finish(store, &record)?;
    }
    Ok(lock)
}

impl Transaction {
    pub fn new(
        cx: &Context,
        store: &Store,
        proposal: Proposal,
        writes: Vec<Write>,
        log_entry: Option<String>,
    ) -> Self {
        let log_len = Stamp::of(&store.log()).map_or(0, |stamp| stamp.len);
        Self {
            proposal,
            is_undo: false,
            at: cx.now(),
            writes,
            log_entry,
            log_len,
            is_finished: false,
        }
    }

    pub fn preview(&self, title: String) -> Preview {
        let log = self
            .log_entry
            .as_ref()
            .map(|entry| format!("LOG.md gains:\n{}", diff::unified("", entry)));
        Preview::new(title)
            .steps(self.writes.iter().map(Write::diff))
            .steps(log)
    }

    /// The caller holds `lock`.
    pub fn run(self, store: &Store) -> Result<()> {
        for write in &self.writes {
            file::require_writable(&write.path)?;
        }
        file::require_writable(&store.confined(store.log())?)?;
        let number = store::records_in(&history_dir(store)).len();
        let record = history_dir(store).join(format!("{number:06}.json"));
        store::save(&record, &self)?;
        self.finish(store, &record).map_err(|error| Error {
            hint: format!(
                "{} It has begun, and is finished the next time that memory is read.",
                error.hint
            ),
            ..error
        })
    }

    /// Each step can be repeated.
    fn finish(mut self, store: &Store, record: &Path) -> Result<()> {
        self.writes.iter().try_for_each(make)?;
        if let Some(entry) = &self.log_entry {
            // Others append to the log too, so it is never replaced.
            let path = store.confined(store.log())?;
            append_once(&file::open_private(&path)?, self.log_len, entry)
                .map_err(|cause| Error::io("write", &path, cause))?;
            fault::point("log appended");
        }
        let pending = Proposal::path(store, &self.proposal.id);
        if self.is_undo {
            store::save(&pending, &self.proposal)?;
        } else {
            file::remove(&pending)?;
        }
        self.is_finished = true;
        store::save(record, &self)
    }
}

fn make(write: &Write) -> Result<()> {
    // A conflict here means that someone edited those very lines after a crash, and their edit stands.
    let Some(write) = write.rebased(changes::read(&write.path)?) else {
        return Ok(());
    };
    if write.before == write.after {
        return Ok(());
    }
    let Some(text) = &write.after else {
        return file::remove(&write.path);
    };
    let dir = write.path.parent().unwrap_or(&write.path);
    file::create_dir(dir)?;
    file::replace(dir, &write.path, text.as_bytes())
}

/// Adds `entry` after a blank line, unless it is already among what the log has gained past `old_len`.
fn append_once(log: &File, old_len: u64, entry: &str) -> io::Result<()> {
    // The two bytes before show how the log ends its lines.
    let start = old_len.saturating_sub(2);
    let end = tail::read_at(
        log,
        start,
        log.metadata()?.len().min(file::MAX_DOCUMENT_BYTES),
    )?;
    let end = String::from_utf8_lossy(&end);
    if !end.contains(&with_endings_of(&end, entry)) {
        let gap = match end.chars().last() {
            None => "",
            Some('\n') => "\n",
            Some(_) => "\n\n",
        };
        file::append(
            log,
            with_endings_of(&end, &format!("{gap}{entry}")).as_bytes(),
        )?;
    }
    log.sync_data()
}

#[cfg(test)]
mod tests {
    #[test]
    fn version_1_opens_whole() {
        crate::testing::assert_opens_whole::<super::Transaction>("version-1/applied-proposal.json");
    }
}
