//! What has changed since the person last looked. These files are outside git, so a copy of our own is all there is.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::changes::Write;
use super::folders::MemoryFolders;
use super::note;
use crate::code::{Diff, Listing};
use crate::error::Result;
use crate::file::{self, record};
use crate::text::DisplayText;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct SeenMemories {
    /// Without counters, which change at every turn.
    files: BTreeMap<String, String>,
}

impl SeenMemories {
    pub fn take(folders: &MemoryFolders) -> Self {
        let read = |path: std::path::PathBuf| {
            Some((
                file::name(&path),
                note::substance(file::read_text(&path).ok()??.as_str()),
            ))
        };
        Self {
            files: note::paths(folders)
                .into_iter()
                .chain(folders.identity())
                .filter_map(read)
                .collect(),
        }
    }

    /// The first look is where changes are counted from.
    pub fn changes_since_seen(&self, folders: &MemoryFolders) -> Result<Vec<Listing>> {
        let Some(seen) = record::load::<Self>(&folders.seen())? else {
            return (!self.files.is_empty())
                .then(|| self.mark_seen(folders))
                .transpose()
                .map(|_| Vec::new());
        };
        let names: BTreeSet<_> = seen
            .files
            .keys()
            .chain(self.files.keys())
            .filter(|name| seen.files.get(*name) != self.files.get(*name))
            .collect();
        let text =
            |snapshot: &Self, name: &String| snapshot.files.get(name).cloned().unwrap_or_default();
        Ok(names
            .into_iter()
            .map(|name| {
                Listing::changes(Diff::of_texts(name, &text(&seen, name), &text(self, name)))
            })
            .collect())
    }

    /// A file that had an unseen change already is left out, or that change would be hidden too.
    pub(super) fn add_writes(folders: &MemoryFolders, writes: &[Write]) -> Result<()> {
        let Some(mut seen) = record::load::<Self>(&folders.seen())? else {
            return Ok(());
        };
        let substance =
            |text: &String| note::substance(DisplayText::decode(text.as_bytes()).as_str());
        for write in writes {
            let name = file::name(&write.path);
            if seen.files.get(&name) == write.before.as_ref().map(substance).as_ref()
                && let Some(after) = &write.after
            {
                seen.files.insert(name, substance(after));
            }
        }
        seen.mark_seen(folders)
    }

    pub fn mark_seen(&self, folders: &MemoryFolders) -> Result<()> {
        record::save(&folders.seen(), self)
    }
}
