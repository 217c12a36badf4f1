//! What has changed since the person last looked. These files are outside git, so a copy of our own is all there is.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::folders::MemoryFolders;
use super::note;
use crate::error::Result;
use crate::file::{self, record};
use crate::text::diff;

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
    pub fn changes_since_seen(&self, folders: &MemoryFolders) -> Result<Vec<(String, String)>> {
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
                (
                    name.clone(),
                    diff::unified(&text(&seen, name), &text(self, name)),
                )
            })
            .collect())
    }

    pub fn mark_seen(&self, folders: &MemoryFolders) -> Result<()> {
        record::save(&folders.seen(), self)
    }
}
