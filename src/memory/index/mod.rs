//! Our own index of memories and transcripts: SQLite, with FTS5 for keywords and sqlite-vec for meaning.
//!
//! It holds nothing that is not in those files, so it can be deleted and made again at any time.

mod embedder;
mod search;
#[cfg(test)]
mod tests;

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use rusqlite::{Connection, OpenFlags, OptionalExtension, params};

pub use self::embedder::Embedder;
pub use self::search::{Recalled, recall, verify};
use super::note::{self, Note};
use super::scrub::scrub;
use super::store::Store;
use super::transcript::{self, Records};
use crate::system::file::{self, Stamp};
use crate::system::{Code, Context, Error, Result, cancel, words};

const VERSION: i64 = 1;
const CHUNK_BYTES: usize = 1_400;
/// Work is committed this often, so that an interrupted run keeps it.
const CHUNKS_PER_COMMIT: usize = 4_000;

/// Memories have a table of their own, so that a hundred thousand transcript chunks can neither drown nor slow them.
const SCHEMA: &str = "
    CREATE TABLE IF NOT EXISTS sources (file TEXT PRIMARY KEY, kind TEXT, stamp TEXT, offset INTEGER, lines INTEGER);
    CREATE TABLE IF NOT EXISTS chunks (id INTEGER PRIMARY KEY AUTOINCREMENT, file TEXT, kind TEXT, line INTEGER, text TEXT, embedded INTEGER DEFAULT 0);
    CREATE INDEX IF NOT EXISTS chunks_by_file ON chunks (file);
    CREATE INDEX IF NOT EXISTS chunks_to_embed ON chunks (kind) WHERE embedded = 0;
    CREATE VIRTUAL TABLE IF NOT EXISTS memory_words USING fts5 (text, content = '', contentless_delete = 1, tokenize = 'porter unicode61');
    CREATE VIRTUAL TABLE IF NOT EXISTS transcript_words USING fts5 (text, content = '', contentless_delete = 1, tokenize = 'porter unicode61');
    CREATE TABLE IF NOT EXISTS embedding (model TEXT, width INTEGER);
    PRAGMA user_version = 1;";

const MEMORY: &str = "memory";
const TRANSCRIPT: &str = "transcript";

fn path(store: &Store) -> PathBuf {
    store.state.join("index.db")
}

impl From<rusqlite::Error> for Error {
    fn from(cause: rusqlite::Error) -> Self {
        Self::new(
            Code::Index,
            format!("the memory index failed: {cause}"),
            "Run `ca-tui memory index --rebuild`.",
        )
    }
}

#[expect(unsafe_code, reason = "SQLite takes an extension only as a C function pointer")]
fn load_vector_extension() {
    static ONCE: std::sync::Once = std::sync::Once::new();
    // SAFETY: sqlite3_vec_init is an extension entry point, though its crate declares it without its arguments.
    ONCE.call_once(|| unsafe {
        let entry = std::mem::transmute::<*const (), rusqlite::auto_extension::RawAutoExtension>(
            sqlite_vec::sqlite3_vec_init as *const (),
        );
        rusqlite::ffi::sqlite3_auto_extension(Some(entry));
    });
}

pub struct Index {
    database: Connection,
    embedder: Option<Embedder>,
}

/// Whether the index has everything that was said in this transcript.
pub fn has_read(store: &Store, transcript: &Path) -> bool {
    let read = || {
        let database = Connection::open_with_flags(path(store), OpenFlags::SQLITE_OPEN_READ_ONLY).ok()?;
        let offset: i64 = database
            .query_row("SELECT offset FROM sources WHERE file = ?", [file::name(transcript)], |row| {
                row.get(0)
            })
            .ok()?;
        Some(Records::open(transcript, offset.try_into().ok()?).ok()?.next_record().is_none())
    };
    read().unwrap_or(false)
}

pub fn discard(store: &Store) -> Result<()> {
    ["db", "db-wal", "db-shm"]
        .into_iter()
        .try_for_each(|extension| file::remove(&path(store).with_extension(extension)))
}

impl Index {
    pub fn open(cx: &Context, store: &Store) -> Result<Self> {
        load_vector_extension();
        // Made here first, so that it is private. SQLite's locks would not survive our closing it later.
        (!path(store).is_file()).then(|| file::open_private(&path(store))).transpose()?;
        let database = Connection::open(path(store))?;
        database.busy_timeout(std::time::Duration::from_secs(30))?;
        match database.pragma_query_value(None, "user_version", |row| row.get(0))? {
            0 => database
                .execute_batch(&format!("PRAGMA journal_mode = WAL; BEGIN IMMEDIATE; {SCHEMA} COMMIT;"))?,
            VERSION => {}
            newer => {
                return Err(Error::new(
                    Code::NewerFormat,
                    format!("{} has format version {newer}", path(store).display()),
                    "Upgrade ca-tui. The file was left as it is.",
                ));
            }
        }
        database.pragma_update(None, "synchronous", "NORMAL")?;
        Ok(Self { database, embedder: cx.config.embedder.clone().map(Embedder::new) })
    }

    /// Brings everything up to date, and says what was done. Trouble with the embedder is the second part.
    pub fn update(&self, store: &Store, progress: &dyn Fn(&str)) -> Result<(String, Option<String>)> {
        let memories = self.update_memories(store)?;
        let mut chunks = 0;
        for (path, stamp) in transcript::sessions(store) {
            chunks += self.update_transcript(&path, stamp.len, progress)?;
        }
        let trouble =
            [MEMORY, TRANSCRIPT].into_iter().find_map(|kind| self.embed_pending(kind, progress).err());
        Ok((
            format!(
                "Indexed {} and {}.",
                words::count(memories, "changed memory file"),
                words::count(chunks, "new transcript chunk")
            ),
            trouble,
        ))
    }

    fn update_memories(&self, store: &Store) -> Result<usize> {
        let mut known: HashMap<String, String> = self
            .database
            .prepare("SELECT file, stamp FROM sources WHERE kind = 'memory'")?
            .query_map([], |row| Ok((row.get(0)?, row.get(1)?)))?
            .collect::<rusqlite::Result<_>>()?;
        let stamped = note::paths(store).into_iter().map(|path| (format!("{:?}", Stamp::of(&path)), path));
        let changed: Vec<_> =
            stamped.filter(|(stamp, path)| known.remove(&file::name(path)).as_ref() != Some(stamp)).collect();
        if changed.is_empty() && known.is_empty() {
            return Ok(0);
        }
        let transaction = self.begin()?;
        known.keys().try_for_each(|deleted| self.forget(deleted, MEMORY))?;
        for (stamp, path) in &changed {
            let note = Note::read(path);
            // What is indexed may be sent to an embedder, so a link out of the memory folders is not followed.
            let texts = if note.is_listed() && store.confined(path.clone()).is_ok() {
                passages(&note)
            } else {
                Vec::new()
            };
            let old = self
                .database
                .prepare_cached("SELECT text FROM chunks WHERE file = ? ORDER BY id")?
                .query_map([&note.file], |row| row.get(0))?
                .collect::<rusqlite::Result<Vec<String>>>()?;
            // A routine hit changes the file but not its passages, which then keep their vectors.
            if old != texts {
                self.forget(&note.file, MEMORY)?;
                texts.iter().try_for_each(|text| self.insert(&note.file, MEMORY, 1, text))?;
            }
            self.database.execute(
                "INSERT OR REPLACE INTO sources VALUES (?, 'memory', ?, 0, 0)",
                [&note.file, stamp],
            )?;
        }
        transaction.commit()?;
        Ok(changed.len() + known.len())
    }

    fn update_transcript(&self, path: &Path, len: u64, progress: &dyn Fn(&str)) -> Result<usize> {
        let (name, mut added) = (file::name(path), 0);
        while !cancel::is_requested() {
            // The position is read inside the transaction, so two indexers never add the same lines.
            let transaction = self.begin()?;
            let position = self
                .database
                .query_row("SELECT offset, lines FROM sources WHERE file = ?", [&name], |row| {
                    Ok((row.get::<_, i64>(0)?, row.get(1)?))
                })
                .optional()?;
            let (offset, mut line) = position
                .filter(|(offset, _)| offset.unsigned_abs() <= len)
                .map_or_else(|| self.forget(&name, TRANSCRIPT).map(|()| (0, 0_i64)), Ok)?;
            let (mut records, mut batch) = (Records::open(path, offset.unsigned_abs())?, 0);
            let (mut packed, mut first_line) = (String::new(), 0);
            loop {
                let turn = records.next_record().map(transcript::turn);
                line += i64::from(turn.is_some());
                first_line = if packed.is_empty() { line } else { first_line };
                packed.extend(turn.iter().flatten().flat_map(|turn| [turn, "\n"]));
                if packed.len() >= CHUNK_BYTES || turn.is_none() {
                    for piece in pieces(&std::mem::take(&mut packed)) {
                        self.insert(&name, TRANSCRIPT, first_line, piece)?;
                        batch += 1;
                    }
                }
                if turn.is_none() || (batch >= CHUNKS_PER_COMMIT && packed.is_empty()) {
                    break;
                }
            }
            self.database.execute(
                "INSERT OR REPLACE INTO sources VALUES (?, 'transcript', '', ?, ?)",
                params![name, records.offset.cast_signed(), line],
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

    fn begin(&self) -> Result<rusqlite::Transaction<'_>> {
        Ok(rusqlite::Transaction::new_unchecked(&self.database, rusqlite::TransactionBehavior::Immediate)?)
    }

    fn insert(&self, file: &str, kind: &str, line: i64, text: &str) -> Result<()> {
        let id = self
            .database
            .prepare_cached("INSERT INTO chunks (file, kind, line, text) VALUES (?, ?, ?, ?)")?
            .insert(params![file, kind, line, text])?;
        self.database
            .prepare_cached(&format!("INSERT INTO {kind}_words (rowid, text) VALUES (?, ?)"))?
            .execute(params![id, text])?;
        Ok(())
    }

    fn forget(&self, file: &str, kind: &str) -> Result<()> {
        let vectors = self.model()?.map(|_| format!("{kind}_vectors"));
        for table in [format!("{kind}_words")].into_iter().chain(vectors) {
            self.database
                .prepare_cached(&format!(
                    "DELETE FROM {table} WHERE rowid IN (SELECT id FROM chunks WHERE file = ?)"
                ))?
                .execute([file])?;
        }
        ["chunks", "sources"].into_iter().try_for_each(|table| {
            Ok(self
                .database
                .prepare_cached(&format!("DELETE FROM {table} WHERE file = ?"))?
                .execute([file])
                .map(drop)?)
        })
    }

    /// The model that made the stored vectors, and their width.
    fn model(&self) -> Result<Option<(String, usize)>> {
        let stored = self
            .database
            .prepare_cached("SELECT model, width FROM embedding")?
            .query_row([], |row| Ok((row.get(0)?, row.get::<_, u32>(1)? as usize)));
        Ok(stored.optional()?)
    }

    /// Vectors of different models cannot be compared, so a new model starts them all again.
    fn adopt_model(&self, model: &str, width: usize) -> Result<()> {
        if self.model()? != Some((model.into(), width)) {
            let table = |kind| {
                format!(
                    "DROP TABLE IF EXISTS {kind}_vectors; CREATE VIRTUAL TABLE {kind}_vectors USING vec0 (vector float[{width}] distance_metric=cosine);"
                )
            };
            self.database.execute_batch(&format!(
                "{} {} UPDATE chunks SET embedded = 0; DELETE FROM embedding;",
                table(MEMORY),
                table(TRANSCRIPT)
            ))?;
            self.database.execute("INSERT INTO embedding VALUES (?, ?)", params![model, width as i64])?;
        }
        Ok(())
    }

    /// What fails stays pending, and is tried again next time.
    fn embed_pending(&self, kind: &str, progress: &dyn Fn(&str)) -> std::result::Result<(), String> {
        let Some(embedder) = &self.embedder else { return Ok(()) };
        let is_other_model =
            || self.model().is_ok_and(|stored| stored.is_some_and(|(model, _)| model != embedder.model()));
        for done in (0..).map(|batches| batches * embedder::BATCH).take_while(|_| !cancel::is_requested()) {
            let select = format!(
                "SELECT id, text FROM chunks WHERE kind = ? {} LIMIT {}",
                if is_other_model() { "" } else { "AND embedded = 0" },
                embedder::BATCH
            );
            let pending = || {
                Ok(self
                    .database
                    .prepare(&select)?
                    .query_map([kind], |row| Ok((row.get(0)?, row.get(1)?)))?
                    .collect::<rusqlite::Result<Vec<(i64, String)>>>()?)
            };
            let pending = pending().map_err(|error: Error| error.message)?;
            if pending.is_empty() {
                break;
            }
            progress(&format!("embedding {kind} chunks: {done} done"));
            let vectors =
                embedder.embed(&pending.iter().map(|(_, text)| text.as_str()).collect::<Vec<_>>())?;
            if let Some((_, width)) = self
                .model()
                .ok()
                .flatten()
                .filter(|(model, width)| model == embedder.model() && *width != vectors[0].len())
            {
                return Err(format!(
                    "{} now gives {} numbers, and the index holds {width}; run `ca-tui memory index --rebuild`",
                    embedder.model(),
                    vectors[0].len()
                ));
            }
            self.store_vectors(kind, embedder.model(), &pending, &vectors).map_err(|error| error.message)?;
        }
        Ok(())
    }

    fn store_vectors(
        &self,
        kind: &str,
        model: &str,
        chunks: &[(i64, String)],
        vectors: &[Vec<f32>],
    ) -> Result<()> {
        let transaction = self.begin()?;
        self.adopt_model(model, vectors[0].len())?;
        for ((id, _), vector) in chunks.iter().zip(vectors) {
            if self.database.execute("UPDATE chunks SET embedded = 1 WHERE id = ? AND embedded = 0", [id])?
                == 1
            {
                self.database.execute(
                    &format!("INSERT INTO {kind}_vectors (rowid, vector) VALUES (?, ?)"),
                    params![id, packed(vector)],
                )?;
            }
        }
        Ok(transaction.commit()?)
    }
}

fn packed(vector: &[f32]) -> Vec<u8> {
    vector.iter().flat_map(|number| number.to_le_bytes()).collect()
}

/// Each is headed by the memory's name and description, so that it can be found alone.
fn passages(note: &Note) -> Vec<String> {
    let heading = scrub(&format!(
        "{}: {}",
        note.file.trim_end_matches(".md").replace('_', " "),
        crate::system::text::shorten(&note.description(), 300)
    ));
    let body = scrub(&format!(
        "{}\n{}.",
        note.fields.text("invariant").unwrap_or_default(),
        note.body.trim_end_matches('.')
    ));
    pieces(&crate::system::text::clean(&body)).map(|piece| format!("{heading}\n{piece}")).collect()
}

/// Cuts at spaces into pieces that an embedder will take.
fn pieces(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        text = text.trim();
        let most = text.floor_char_boundary(CHUNK_BYTES);
        let cut = if text.len() < CHUNK_BYTES * 3 / 2 {
            text.len()
        } else {
            text[..most].rfind(char::is_whitespace).unwrap_or(most)
        };
        let (piece, rest) = text.split_at(cut);
        text = rest;
        (!piece.is_empty()).then_some(piece)
    })
}
