//! Cutting memories and transcripts into chunks, and keeping the index up with their files.

use std::collections::HashMap;
use std::path::Path;

use rusqlite::params;

use super::{Index, MEMORY, TRANSCRIPT, words};
use crate::cancel;
use crate::error::Result;
use crate::file::jsonl::JsonLines;
use crate::file::{self, Stamp};
use crate::memory::folders::INDEX;
use crate::memory::note::{self, Memory};
use crate::memory::scrub::scrub;
use crate::memory::{MemoryFolders, pointers, transcript};
use crate::text;

const CHUNK_BYTES: usize = 1_400;
/// Work is committed this often, so that an interrupted run keeps it.
const CHUNKS_PER_COMMIT: usize = 4_000;

impl Index {
    /// The memory folder's digest when it was last indexed. It is kept under a name that no file can have.
    pub(super) fn memories_digest(&self) -> Result<Option<u64>> {
        Ok(self
            .column("SELECT offset FROM sources WHERE file = '/'", [])?
            .pop()
            .map(i64::cast_unsigned))
    }

    /// Returns how many files had changed.
    pub(super) fn update_memories(&self, folders: &MemoryFolders) -> Result<usize> {
        let digest = file::digest(&folders.memories);
        if self.memories_digest()? == Some(digest) {
            return Ok(0);
        }
        let transaction = self.begin()?;
        let known = self.pairs("SELECT file, stamp FROM sources WHERE kind = 'memory'", [])?;
        let mut unseen: HashMap<String, String> = known.into_iter().collect();
        let mut changed = 0;
        for path in note::paths(folders) {
            let stamp = Stamp::key_of(&path);
            if unseen.remove(&file::name(&path)).as_ref() != Some(&stamp) {
                self.update_memory(folders, &path, &stamp)?;
                changed += 1;
            }
        }

        for deleted in unseen.keys() {
            self.forget(deleted, MEMORY)?;
            self.set_unreadable(deleted, false)?;
        }
        self.execute(
            "INSERT OR REPLACE INTO sources VALUES ('/', 'folder', '', ?, 0)",
            [digest.cast_signed()],
        )?;
        transaction.commit()?;
        Ok(changed + unseen.len())
    }

    fn set_unreadable(&self, file: &str, is_unreadable: bool) -> Result<()> {
        let statement = if is_unreadable {
            "INSERT OR IGNORE INTO sources VALUES ('/unreadable/' || ?1, 'unreadable', ?1, 0, 0)"
        } else {
            "DELETE FROM sources WHERE file = '/unreadable/' || ?"
        };
        self.execute(statement, [file]).map(drop)
    }

    /// The memories that a search cannot find, since nothing of them could be read.
    pub(super) fn unreadable(&self) -> Result<Vec<String>> {
        self.column(
            "SELECT stamp FROM sources WHERE file GLOB '/unreadable/*'",
            [],
        )
    }

    fn update_memory(&self, folders: &MemoryFolders, path: &Path, stamp: &str) -> Result<()> {
        let note = Memory::read(path);
        self.set_unreadable(&note.file, !note.is_readable && note.body.is_empty())?;
        // What is indexed may be sent to an embedder, so a link out of the memory folders is not followed.
        let texts = match folders.confined(path.into()) {
            Ok(_) if note.file == INDEX => facts_in_index(&note),
            Ok(_) if note.is_listed() => passages(&note),
            _ => Vec::new(),
        };
        // A routine hit changes the file but not its passages, which then keep their vectors.
        if texts
            != self.column::<String>(
                "SELECT text FROM chunks WHERE file = ? ORDER BY id",
                [&note.file],
            )?
        {
            self.forget(&note.file, MEMORY)?;
            for text in &texts {
                self.insert(&note.file, MEMORY, 1, text)?;
            }
        }
        self.execute(
            "INSERT OR REPLACE INTO sources VALUES (?, 'memory', ?, 0, 0)",
            [&note.file, stamp],
        )?;
        Ok(())
    }

    /// ca-tui 0.1 also indexed what an agent attaches to its prompts, which only starting again takes out.
    pub(super) fn forget_transcripts_cut_by_older_rules(&self) -> Result<()> {
        let transaction = self.begin()?;
        if self.execute(
            "INSERT OR IGNORE INTO sources VALUES ('/conversation only', 'rule', '', 0, 0)",
            [],
        )? > 0
        {
            for name in
                self.column::<String>("SELECT file FROM sources WHERE kind = 'transcript'", [])?
            {
                self.forget(&name, TRANSCRIPT)?;
            }
        }
        Ok(transaction.commit()?)
    }

    /// ca-tui 0.1 did not split Chinese or Japanese, and left out what MEMORY.md itself says.
    pub(super) fn split_words_by_newer_rules(&self) -> Result<()> {
        let transaction = self.begin()?;
        if self.execute(
            "INSERT OR IGNORE INTO sources VALUES ('/every word', 'rule', '', 0, 0)",
            [],
        )? > 0
        {
            self.execute("DELETE FROM sources WHERE file IN ('/', ?)", [INDEX])?;
            for kind in [MEMORY, TRANSCRIPT] {
                let unspaced = "SELECT id, text FROM chunks WHERE kind = ? AND text GLOB '*[\u{3040}-\u{2ffff}]*'";
                for (id, text) in self.pairs::<i64, String>(unspaced, [kind])? {
                    self.execute(&format!("DELETE FROM {kind}_words WHERE rowid = ?"), [id])?;
                    self.insert_words(kind, id, &text)?;
                }
            }
        }
        Ok(transaction.commit()?)
    }

    /// Returns how many chunks were added.
    pub(super) fn update_transcript(
        &self,
        path: &Path,
        len: u64,
        progress: &dyn Fn(&str),
    ) -> Result<usize> {
        let name = file::name(path);
        let mut added = 0;
        while !cancel::is_requested() {
            // The position is read inside the transaction, so two indexers never add the same lines.
            let transaction = self.begin()?;
            let (offset, mut line) = self.position_in(&name, len)?;
            let mut records = JsonLines::open(path, offset)?;
            let batch = self.add_turns(&name, &mut records, &mut line)?;
            let position = params![name, records.offset.cast_signed(), line];
            self.execute(
                "INSERT OR REPLACE INTO sources VALUES (?, 'transcript', '', ?, ?)",
                position,
            )?;
            transaction.commit()?;

            added += batch;
            if batch < CHUNKS_PER_COMMIT {
                break;
            }
            progress(&format!("{name}: {}%", records.offset * 100 / len.max(1)));
        }
        Ok(added)
    }

    /// The offset and the line that indexing has reached. A transcript that has shrunk is begun again.
    fn position_in(&self, name: &str, len: u64) -> Result<(u64, i64)> {
        match self
            .pairs::<i64, i64>("SELECT offset, lines FROM sources WHERE file = ?", [name])?
            .pop()
        {
            Some((offset, line)) if offset.unsigned_abs() <= len => {
                Ok((offset.unsigned_abs(), line))
            }
            _ => self.forget(name, TRANSCRIPT).map(|()| (0, 0)),
        }
    }

    /// Packs short turns together, up to the end or to one commit's worth. Returns how many chunks that made.
    fn add_turns(&self, name: &str, records: &mut JsonLines, line: &mut i64) -> Result<usize> {
        let mut chunks = 0;
        while chunks < CHUNKS_PER_COMMIT {
            let mut packed = String::new();
            let mut first_line = None;
            while packed.len() < CHUNK_BYTES
                && let Some(record) = records.next_record()
            {
                *line += 1;
                if let Some(turn) = transcript::turn(record) {
                    first_line.get_or_insert(*line);
                    packed.extend([&turn, "\n"]);
                }
            }

            let Some(first_line) = first_line else { break };
            for piece in pieces(&packed) {
                self.insert(name, TRANSCRIPT, first_line, piece)?;
                chunks += 1;
            }
            // Only the end leaves it short, and a half-written line there must not be read on from its middle.
            if packed.len() < CHUNK_BYTES {
                break;
            }
        }
        Ok(chunks)
    }

    fn insert(&self, file: &str, kind: &str, line: i64, text: &str) -> Result<()> {
        self.execute(
            "INSERT INTO chunks (file, kind, line, text) VALUES (?, ?, ?, ?)",
            params![file, kind, line, text],
        )?;
        self.insert_words(kind, self.database.last_insert_rowid(), text)
    }

    fn insert_words(&self, kind: &str, id: i64, text: &str) -> Result<()> {
        self.execute(
            &format!("INSERT INTO {kind}_words (rowid, text) VALUES (?, ?)"),
            params![id, words::spaced(text)],
        )?;
        Ok(())
    }

    fn forget(&self, file: &str, kind: &str) -> Result<()> {
        let of_file = "WHERE rowid IN (SELECT id FROM chunks WHERE file = ?)";
        self.execute(&format!("DELETE FROM {kind}_words {of_file}"), [file])?;
        if self.model()?.is_some() {
            self.execute(&format!("DELETE FROM {kind}_vectors {of_file}"), [file])?;
        }
        self.execute("DELETE FROM chunks WHERE file = ?", [file])?;
        self.execute("DELETE FROM sources WHERE file = ?", [file])?;
        Ok(())
    }
}

/// Each is headed by the memory's name and description, so that it can be found alone.
fn passages(note: &Memory) -> Vec<String> {
    let name = note.file.trim_end_matches(".md").replace('_', " ");
    let heading = scrub(&format!(
        "{name}: {}",
        text::shorten(&note.description(), 300)
    ));
    let rule = note.fields.text("invariant").unwrap_or_default();
    let body = scrub(&format!("{rule}\n{}.", note.body.trim_end_matches('.')));
    pieces(&text::clean(&body))
        .map(|piece| format!("{heading}\n{piece}"))
        .collect()
}

/// Its pointers only repeat the memories, but Claude Code also writes facts there that no other file has.
fn facts_in_index(index: &Memory) -> Vec<String> {
    let pointers = pointers::find(index.body.lines());
    let is_fact = |(number, line): &(usize, &str)| {
        !line.starts_with('#') && pointers.iter().all(|pointer| pointer.line != *number)
    };
    let facts = Vec::from_iter(
        index
            .body
            .lines()
            .enumerate()
            .filter(is_fact)
            .map(|(_, line)| line),
    )
    .join("\n");
    pieces(&text::clean(&scrub(&facts)))
        .map(String::from)
        .collect()
}

/// Cuts at spaces into pieces that an embedder will take.
fn pieces(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        text = text.trim();
        let cut = if text.len() < CHUNK_BYTES * 3 / 2 {
            text.len()
        } else {
            let most = text.floor_char_boundary(CHUNK_BYTES);
            text[..most].rfind(char::is_whitespace).unwrap_or(most)
        };
        let (piece, rest) = text.split_at(cut);
        text = rest;
        (!piece.is_empty()).then_some(piece)
    })
}
