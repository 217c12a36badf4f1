//! An append-only file of versioned records, shared by every running ca-tui.

use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::record;
use super::tail::{Bookmark, Tail, Tailed};
use crate::error::{Code, Error, Result};
use crate::file;
use crate::text::phrase;

/// A digest is written again once this many records have been read past it.
const DIGEST_AFTER: usize = 500;

pub struct AppendLog<T> {
    tail: Tail,
    records: Vec<T>,
    damaged: usize,
    newer: Option<Error>,
    is_wanted: fn(&T) -> bool,
    /// The lines read since the digest, or since the start.
    undigested: usize,
}

/// The wanted records up to some point, which spares reading a long log for a few of them. It can be deleted.
#[derive(Serialize, Deserialize)]
struct Digest<R> {
    bookmark: Bookmark,
    records: R,
    damaged: usize,
}

impl<T: Serialize + DeserializeOwned> AppendLog<T> {
    pub fn new(path: PathBuf) -> Self {
        Self {
            tail: Tail::new(path),
            records: Vec::new(),
            damaged: 0,
            newer: None,
            is_wanted: |_| true,
            undigested: 0,
        }
    }

    /// Holds only some of the records, and begins from their `digest` if that still fits the log.
    pub fn sifted(path: PathBuf, is_wanted: fn(&T) -> bool, digest: &Path) -> Self {
        let mut log = Self {
            is_wanted,
            ..Self::new(path.clone())
        };
        if let Ok(Some(Digest {
            bookmark,
            records,
            damaged,
        })) = record::load(digest)
            && let Some(tail) = Tail::from_bookmark(path, bookmark)
        {
            (log.tail, log.records, log.damaged) = (tail, records, damaged);
        }
        log
    }

    /// Saves a digest for `sifted`, if enough has been read to repay that.
    pub fn keep_digest(&mut self, digest: &Path) {
        if self.undigested >= DIGEST_AFTER
            && self.newer.is_none()
            && let Some(bookmark) = self.tail.bookmark()
        {
            self.undigested = 0;
            // Without it the next reading is only slower.
            let _ = record::save_quickly(
                digest,
                &Digest {
                    bookmark,
                    records: &self.records,
                    damaged: self.damaged,
                },
            );
        }
    }

    /// Reads what has been added, and says whether that changed the records.
    pub fn refresh(&mut self) -> Result<bool> {
        let path = self.tail.path().to_owned();
        let mut has_changed = false;
        self.tail.advance(u64::MAX, |tailed| {
            self.undigested += 1;
            match tailed {
                Tailed::Restarted => {
                    (self.records, self.damaged, self.newer) = (Vec::new(), 0, None);
                    has_changed = true;
                }
                Tailed::TooLong => self.damaged += 1,
                Tailed::Line([]) => {}
                Tailed::Line(line) => match record::decode(line, &path) {
                    Ok(record) if (self.is_wanted)(&record) => {
                        self.records.push(record);
                        has_changed = true;
                    }
                    Ok(_) => {}
                    Err(error) if error.code == Code::NewerFormat => self.newer = Some(error),
                    Err(_) => self.damaged += 1,
                },
            }
        })?;
        self.newer.clone().map_or(Ok(has_changed), Err)
    }

    /// Names the log if some of it could not be read. A last line with no end counts, unless it may be a record on its way.
    pub fn damage(&self) -> Option<Error> {
        let last = self.tail.unfinished();
        let lines = self.damaged + usize::from(!last.is_empty() && !last.starts_with(b"{"));
        (lines > 0).then(|| {
            let message = format!("{} is damaged: {} cannot be read", self.tail.path().display(), phrase::count(lines, "line"));
            Error::new(Code::Damaged, message, "What was decided there may be asked again. Mend or delete what is not a whole JSON object.")
        })
    }

    pub fn records(&self) -> &[T] {
        &self.records
    }

    /// How many lines could not be read, as after a crash in the middle of a write.
    pub fn damaged(&self) -> usize {
        self.damaged
    }
}

/// Adds a record, and returns once it is on the disk.
pub fn append<T: Serialize>(path: &Path, record: &T) -> Result<()> {
    let mut line = record::encode(record, path)?;
    let file = file::open_private(path)?;
    let mut write = || {
        file.lock()?;
        let mut last = [b'\n'];
        if let Some(offset) = file.metadata()?.len().checked_sub(1) {
            file.read_exact_at(&mut last, offset)?;
        }
        // A torn record must not swallow this one.
        if last != [b'\n'] {
            line.insert(0, b'\n');
        }
        file::append(&file, &line)?;
        file.unlock()?;
        file::sync(&file)
    };
    write().map_err(|cause| Error::io("write", path, cause))
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    #[test]
    fn a_torn_record_costs_only_itself() {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, "{\"version\":1,\"n\":1}\n{\"version\":1,\"n").unwrap();
        append(file.path(), &json!({"n": 3})).unwrap();
        let mut log = AppendLog::<Value>::new(file.path().into());
        log.refresh().unwrap();
        assert_eq!(
            log.records()
                .iter()
                .map(|record| &record["n"])
                .collect::<Vec<_>>(),
            [1, 3]
        );
        assert_eq!(log.damaged(), 1);
    }

    #[test]
    fn a_digest_stands_for_the_log_until_that_is_rewritten() {
        let dir = tempfile::tempdir().unwrap();
        let (path, digest) = (dir.path().join("log"), dir.path().join("digest"));
        let line = |n: usize| format!("{{\"version\":1,\"n\":{n}}}\n");
        let read = || {
            let mut log = AppendLog::<serde_json::Value>::sifted(
                path.clone(),
                |record| record["n"] == 7,
                &digest,
            );
            log.refresh().unwrap();
            let found = (log.records().len(), log.undigested, log.damage().is_some());
            log.keep_digest(&digest);
            found
        };
        let lines = String::from_iter((0..600).map(line));
        std::fs::write(&path, &lines).unwrap();
        assert_eq!([read(), read()], [(1, 600, false), (1, 0, false)]);
        std::fs::write(&path, lines + &line(7)).unwrap();
        assert_eq!(read(), (2, 1, false));
        std::fs::write(&path, "\0\0\0").unwrap();
        assert_eq!(read(), (0, 0, true));
    }
}
