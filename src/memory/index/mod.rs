//! Our own index of memories and transcripts: SQLite, with FTS5 for keywords and sqlite-vec for meaning.
//!
//! It holds nothing that is not in those files, so it can be deleted and made again at any time.

mod embedder;
mod ingest;
mod search;
#[cfg(test)]
mod tests;
mod vectors;
mod words;

use std::path::{Path, PathBuf};

use rusqlite::types::FromSql;
use rusqlite::{Connection, OpenFlags, Params, Transaction, TransactionBehavior};

pub use self::embedder::Embedder;
pub use self::search::{Recalled, recall, verify};
use super::folders::MemoryFolders;
use super::transcript;
use crate::core::Context;
use crate::error::{Code, Error, Result};
use crate::file;
use crate::file::jsonl::JsonLines;
use crate::text::phrase;

const VERSION: i64 = 1;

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

fn path(folders: &MemoryFolders) -> PathBuf {
    folders.state.join("index.db")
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

pub struct Index {
    database: Connection,
    embedder: Option<Embedder>,
}

/// Whether the index has everything that was said in this transcript.
pub fn has_read(folders: &MemoryFolders, transcript: &Path) -> bool {
    let read = || {
        let database =
            Connection::open_with_flags(path(folders), OpenFlags::SQLITE_OPEN_READ_ONLY).ok()?;
        let offset: i64 = database
            .query_row(
                "SELECT offset FROM sources WHERE file = ?",
                [file::name(transcript)],
                |row| row.get(0),
            )
            .ok()?;
        Some(
            JsonLines::open(transcript, offset.try_into().ok()?)
                .ok()?
                .next_record()
                .is_none(),
        )
    };
    read().unwrap_or(false)
}

pub fn discard(folders: &MemoryFolders) -> Result<()> {
    ["db", "db-wal", "db-shm"]
        .into_iter()
        .try_for_each(|extension| file::remove(&path(folders).with_extension(extension)))
}

impl Index {
    pub fn open(cx: &Context, folders: &MemoryFolders) -> Result<Self> {
        vectors::load_extension();
        // Made here first, so that it is private. SQLite's locks would not survive our closing it later.
        if !path(folders).is_file() {
            file::open_private(&path(folders))?;
        }
        let database = Connection::open(path(folders))?;
        database.busy_timeout(std::time::Duration::from_secs(30))?;
        match database.pragma_query_value(None, "user_version", |row| row.get(0))? {
            0 => database.execute_batch(&format!(
                "PRAGMA journal_mode = WAL; BEGIN IMMEDIATE; {SCHEMA} COMMIT;"
            ))?,
            VERSION => {}
            newer => {
                let message = format!("{} has format version {newer}", path(folders).display());
                let hint = "Upgrade ca-tui. The file was left as it is.";
                return Err(Error::new(Code::NewerFormat, message, hint));
            }
        }

        database.pragma_update(None, "synchronous", "NORMAL")?;
        Ok(Self {
            database,
            embedder: cx.config.embedder.clone().map(Embedder::new),
        })
    }

    /// Brings everything up to date, and says what was done. Trouble with the embedder is the second part.
    pub fn update(
        &self,
        cx: &Context,
        folders: &MemoryFolders,
        progress: &dyn Fn(&str),
    ) -> Result<(String, Option<String>)> {
        self.split_words_by_newer_rules()?;
        let memories = self.update_memories(folders)?;
        self.forget_transcripts_cut_by_older_rules()?;
        let mut chunks = 0;
        for (path, stamp) in transcript::sessions(cx, folders) {
            chunks += self.update_transcript(&path, stamp.len, progress)?;
        }
        let trouble = [MEMORY, TRANSCRIPT]
            .into_iter()
            .find_map(|kind| self.embed_pending(kind, progress).err());
        let trouble = trouble.map(|error| error.message);
        let memories = phrase::count(memories, "changed memory file");
        let chunks = phrase::count(chunks, "new transcript chunk");
        let mut done = format!("Indexed {memories} and {chunks}.");
        if self.embedder.is_some()
            && let refused @ 1.. = self.refused_chunks()?
        {
            done += &format!(
                " The embedder refused {}, which only keywords will find.",
                phrase::count(refused, "chunk")
            );
        }
        Ok((done, trouble))
    }

    fn begin(&self) -> Result<Transaction<'_>> {
        Ok(Transaction::new_unchecked(
            &self.database,
            TransactionBehavior::Immediate,
        )?)
    }

    fn execute(&self, statement: &str, parameters: impl Params) -> Result<usize> {
        Ok(self
            .database
            .prepare_cached(statement)?
            .execute(parameters)?)
    }

    /// The first column of each row.
    fn column<T: FromSql>(&self, query: &str, parameters: impl Params) -> Result<Vec<T>> {
        let mut statement = self.database.prepare_cached(query)?;
        let rows = statement.query_map(parameters, |row| row.get(0))?;
        Ok(rows.collect::<rusqlite::Result<_>>()?)
    }

    /// The first two columns of each row.
    fn pairs<A: FromSql, B: FromSql>(
        &self,
        query: &str,
        parameters: impl Params,
    ) -> Result<Vec<(A, B)>> {
        let mut statement = self.database.prepare_cached(query)?;
        let rows = statement.query_map(parameters, |row| Ok((row.get(0)?, row.get(1)?)))?;
        Ok(rows.collect::<rusqlite::Result<_>>()?)
    }
}
