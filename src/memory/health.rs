//! What is amiss with a project's memory.

use std::collections::BTreeSet;

use jiff::{SignedDuration, Timestamp};
use serde::Serialize;

use super::folders::{INDEX, MemoryFolders};
use super::mindstone::indexer;
use super::note::Memory;
use super::pointers::{self, Pointer};
use super::{apply, index, log, misplaced, transcript};
use crate::core::Context;
use crate::error::Result;
use crate::file;
use crate::text::phrase;

const STALE: SignedDuration = SignedDuration::from_hours(90 * 24);

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Health {
    pub last_checkpoint: Option<Timestamp>,
    pub sessions_since_checkpoint: usize,
    pub unindexed_transcripts: Vec<String>,
    pub missing_from_index: Vec<String>,
    pub dead_pointers: Vec<String>,
    pub stale: Vec<String>,
    pub critical_without_invariant: Vec<String>,
    pub misread: Vec<String>,
    /// Paths of memories in a folder that the agent does not read.
    pub misplaced: Vec<String>,
}

/// Where MEMORY.md and its folder disagree, by file name.
pub(super) struct IndexFaults {
    pub dead: Vec<String>,
    pub missing: Vec<String>,
}

impl IndexFaults {
    pub fn of(folders: &MemoryFolders, pointers: &[Pointer], notes: &[Memory]) -> Self {
        let named: BTreeSet<_> = pointers.iter().map(|pointer| &pointer.file).collect();
        // An index may also point to the identity, or to one of the project's own documents.
        let exists = |name: &str| {
            [&folders.memories, &folders.project]
                .into_iter()
                .chain(&folders.mindstone)
                .any(|dir| dir.join(name).exists())
        };
        let files = notes.iter().map(|note| &note.file);
        Self {
            missing: files
                .filter(|file| !named.contains(file))
                .cloned()
                .collect(),
            dead: named
                .into_iter()
                .filter(|name| !exists(name))
                .cloned()
                .collect(),
        }
    }
}

/// Ours, or else the last that the log shows.
pub fn last_checkpoint(folders: &MemoryFolders) -> Result<Option<Timestamp>> {
    Ok(apply::covered(folders)?
        .0
        .max(log::last_checkpoint(&log::recent(folders))))
}

impl Health {
    pub fn of(cx: &Context, folders: &MemoryFolders, notes: &[Memory]) -> Result<Self> {
        let now = cx.now();
        let index = file::read_text(&folders.memories.join(INDEX))?.unwrap_or_default();
        let faults = IndexFaults::of(folders, &pointers::find(index.lines()), notes);
        let files = |is_so: &dyn Fn(&Memory) -> bool| {
            notes
                .iter()
                .filter(|note| is_so(note))
                .map(|note| note.file.clone())
                .collect()
        };
        let is_old = |note: &Memory| {
            note.fields
                .date("created")
                .is_some_and(|created| now.duration_since(created) > STALE)
        };
        let last_checkpoint = last_checkpoint(folders)?;
        let sessions = transcript::sessions(cx, folders);
        let is_weighed = folders.mindstone.is_some();
        let is_indexed = |path: &std::path::Path| {
            index::has_read(folders, path) || indexer::has_embedded(folders, path)
        };
        Ok(Self {
            last_checkpoint,
            sessions_since_checkpoint: sessions
                .iter()
                .filter(|(_, stamp)| Some(stamp.modified()) > last_checkpoint)
                .count(),
            unindexed_transcripts: sessions
                .iter()
                .filter(|(path, _)| !is_indexed(path))
                .map(|(path, _)| file::name(path))
                .collect(),
            missing_from_index: faults.missing,
            dead_pointers: faults.dead,
            stale: files(&|note| {
                is_weighed
                    && !note.is_pinned()
                    && note.fields.counter("hits") == 0.0
                    && is_old(note)
            }),
            critical_without_invariant: files(&|note| {
                is_weighed
                    && note.fields.is_set("critical")
                    && note
                        .fields
                        .text("invariant")
                        .is_none_or(|rule| rule.len() < 3)
            }),
            misplaced: misplaced::find(cx, folders)?
                .iter()
                .map(|path| cx.abbreviate(path))
                .collect(),
            misread: files(&|note| !note.warnings(folders).is_empty()),
        })
    }

    pub fn sessions(&self) -> String {
        format!(
            "{} since the last checkpoint",
            phrase::count(self.sessions_since_checkpoint, "session")
        )
    }

    pub fn can_be_mended(&self) -> bool {
        !self.missing_from_index.is_empty() || !self.dead_pointers.is_empty()
    }

    /// Each kind of trouble that there is, with the files that have it.
    pub fn troubles(&self) -> impl Iterator<Item = (&'static str, &[String])> {
        let all = [
            (
                "Not where Claude Code reads; `ca-tui memory move` moves them",
                &self.misplaced,
            ),
            ("Transcripts not yet indexed", &self.unindexed_transcripts),
            ("Missing from MEMORY.md", &self.missing_from_index),
            ("Dead pointers in MEMORY.md", &self.dead_pointers),
            ("Stale: over 90 days old, with no hit", &self.stale),
            (
                "Critical, without an invariant",
                &self.critical_without_invariant,
            ),
            ("Not read as their author meant", &self.misread),
        ];
        all.into_iter()
            .filter(|(_, files)| !files.is_empty())
            .map(|(trouble, files)| (trouble, files.as_slice()))
    }
}
