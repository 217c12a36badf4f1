//! Changing several memory files as one step, even across a crash.
//!
//! Every write is first recorded, with the text before and after. Whoever next finds that record unfinished finishes
//! it. MindStone takes no locks, so a file may have changed meanwhile; then the change is merged rather than lost.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::core::LockKey;
use crate::core::{Context, Preview, PreviewDetail};
use crate::error::{Error, Result};
use crate::failpoint;
use crate::file::lock::Lock;
use crate::file::{self, Stamp, record};
use crate::memory::changes;
use crate::memory::changes::Write;
use crate::memory::folders::{INDEX, MemoryFolders};
use crate::memory::proposal::Proposal;
use crate::text::diff;
use crate::text::diff::with_endings_of;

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

fn history_dir(folders: &MemoryFolders) -> PathBuf {
    folders.state.join("applied")
}

/// The proposals that were applied and not undone, oldest first.
pub fn in_force(folders: &MemoryFolders) -> Result<Vec<Transaction>> {
    let mut applied: Vec<Transaction> = Vec::new();
    for transaction in record::load_all::<Transaction>(&history_dir(folders))? {
        applied.retain(|earlier| earlier.proposal.id != transaction.proposal.id);
        if !transaction.is_undo {
            applied.push(transaction);
        }
    }
    Ok(applied)
}

/// Only the latest can be unfinished. It comes with the path of its record.
pub fn unfinished(folders: &MemoryFolders) -> Result<Option<(Transaction, PathBuf)>> {
    let Some(record) = record::records_in(&history_dir(folders)).pop() else {
        return Ok(None);
    };
    let latest = record::load::<Transaction>(&record)?;
    Ok(latest
        .filter(|latest| !latest.is_finished)
        .map(|latest| (latest, record)))
}

/// The files that applied proposals have made.
pub fn created_files(folders: &MemoryFolders) -> Result<Vec<PathBuf>> {
    let writes = in_force(folders)?
        .into_iter()
        .flat_map(|transaction| transaction.writes);
    Ok(writes
        .filter(|write| write.before.is_none())
        .map(|write| write.path)
        .collect())
}

/// Has the records of a memory name its new place, and the index beside that, so that an undo still finds them.
pub fn follow_move(folders: &MemoryFolders, from: &Path, to: &Path) -> Result<()> {
    for record in record::records_in(&history_dir(folders)) {
        let Some(mut transaction) = record::load::<Transaction>(&record)? else {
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
        record::save(&record, &transaction)?;
    }
    Ok(())
}

/// Keeps every other ca-tui from changing these memories, and finishes what an earlier one left half done.
pub fn lock(cx: &Context, folders: &MemoryFolders) -> Result<Lock> {
    let lock = cx.lock(LockKey::Memories {
        dir: &folders.memories,
    })?;
    if let Some((transaction, record)) = unfinished(folders)? {
        transaction.finish(folders, &record)?;
    }
    Ok(lock)
}

impl Transaction {
    pub fn new(
        cx: &Context,
        folders: &MemoryFolders,
        proposal: Proposal,
        writes: Vec<Write>,
        log_entry: Option<String>,
    ) -> Self {
        let log_len = Stamp::of(&folders.log()).map_or(0, |stamp| stamp.len);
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

    pub fn preview(&self, title: String, detail: PreviewDetail) -> Preview {
        if detail == PreviewDetail::Summary {
            return Preview::new(title)
                .steps(self.writes.iter().map(Write::summary))
                .step_if(self.log_entry.is_some(), "Add an entry to LOG.md.");
        }
        let preview = changes::with_writes(Preview::new(title), &self.writes);
        match &self.log_entry {
            Some(entry) => preview.change(
                changes::log_gain(entry),
                format!("LOG.md gains:\n{}", diff::unified("", entry)),
            ),
            None => preview,
        }
    }

    /// The caller holds `lock`.
    pub fn run(self, folders: &MemoryFolders) -> Result<()> {
        for write in &self.writes {
            file::require_writable(&write.path)?;
        }
        file::require_writable(&folders.confined(folders.log())?)?;
        let number = record::records_in(&history_dir(folders)).len();
        let record = history_dir(folders).join(format!("{number:06}.json"));
        record::save(&record, &self)?;
        self.finish(folders, &record).map_err(|error| Error {
            hint: format!(
                "{} It has begun, and is finished the next time that memory is read.",
                error.hint
            ),
            ..error
        })
    }

    /// Each step can be repeated.
    fn finish(mut self, folders: &MemoryFolders, record: &Path) -> Result<()> {
        for write in &self.writes {
            file::again_if_changed(|| make(write))?;
        }
        if let Some(entry) = &self.log_entry {
            // Others append to the log too, so it is never replaced.
            let path = folders.confined(folders.log())?;
            append_once(&file::open_private(&path)?, self.log_len, entry)
                .map_err(|cause| Error::io("write", &path, cause))?;
            failpoint::point("log appended");
        }
        let pending = Proposal::path(folders, &self.proposal.id);
        if self.is_undo {
            record::save(&pending, &self.proposal)?;
        } else {
            file::remove(&pending)?;
        }
        self.is_finished = true;
        record::save(record, &self)
    }
}

fn make(write: &Write) -> Result<()> {
    // A conflict here means that someone edited those very lines after a crash, and their edit stands.
    let Some(write) = write.rebased(file::read_exact(&write.path)?) else {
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
    file::replace_unchanged(
        dir,
        &write.path,
        write.before.as_deref().map(str::as_bytes),
        text.as_bytes(),
    )
}

/// Adds `entry` after a blank line, unless it is already among what the log has gained past `old_len`.
fn append_once(log: &File, old_len: u64, entry: &str) -> io::Result<()> {
    // The two bytes before show how the log ends its lines.
    let start = old_len.saturating_sub(2);
    let end = file::read_at(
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
    file::sync(log)
}

#[cfg(test)]
mod tests {
    #[test]
    fn version_1_opens_whole() {
        crate::testing::assert_opens_whole::<super::Transaction>("version-1/applied-proposal.json");
    }
}
