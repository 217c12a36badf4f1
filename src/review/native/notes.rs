//! The person's notes, listed for the runner. The agents read their words in `context.md`.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::core::{Context, LockKey};
use crate::error::Result;
use crate::file::lock::Lock;
use crate::file::{self, record};
use crate::review::history::Note;

#[derive(Default, Serialize, Deserialize)]
struct Notes {
    notes: Vec<Note>,
}

fn path(workspace: &Path) -> PathBuf {
    workspace.join(".ca-tui-notes.json")
}

/// The runner holds this while it starts a call, and while it decides to end and logs that.
///
/// So whoever holds it knows that the runner will see what has been left for it, unless the log says that it has ended.
pub fn lock(cx: &Context, workspace: &Path) -> Result<Lock> {
    cx.lock(LockKey::File(&path(&file::resolve(workspace))))
}

pub fn load(workspace: &Path) -> Result<Vec<Note>> {
    let Notes { notes } = record::load(&path(workspace))?.unwrap_or_default();
    Ok(notes)
}

/// Returns the note as it was first listed, which may have been before a crash.
pub fn add(workspace: &Path, note: Note) -> Result<Note> {
    let mut notes = load(workspace)?;
    let is_same = |old: &&Note| old.finding == note.finding && old.text == note.text;
    if let Some(old) = notes.iter().find(is_same) {
        return Ok(old.clone());
    }
    notes.push(note.clone());
    record::save(&path(workspace), &Notes { notes })?;
    Ok(note)
}

#[cfg(test)]
mod tests {
    #[test]
    fn version_1_opens_whole() {
        crate::testing::assert_opens_whole::<super::Notes>("version-1/review-notes.json");
    }
}
