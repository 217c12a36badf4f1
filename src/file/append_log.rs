//! An append-only file of versioned records, shared by every running ca-tui.

use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::record;
use super::tail::{Tail, Tailed};
use crate::error::{Code, Error, Result};
use crate::failpoint;
use crate::file;

pub struct AppendLog<T> {
    tail: Tail,
    records: Vec<T>,
    damaged: usize,
    newer: Option<Error>,
}

impl<T: DeserializeOwned> AppendLog<T> {
    pub fn new(path: PathBuf) -> Self {
        Self {
            tail: Tail::new(path),
            records: Vec::new(),
            damaged: 0,
            newer: None,
        }
    }

    /// Reads what has been added, and says whether anything was.
    pub fn refresh(&mut self) -> Result<bool> {
        let path = self.tail.path().to_owned();
        let changed = self.tail.advance(u64::MAX, |tailed| match tailed {
            Tailed::Restarted => {
                self.records = Vec::new();
                self.damaged = 0;
                self.newer = None;
            }
            Tailed::TooLong => self.damaged += 1,
            Tailed::Line([]) => {}
            Tailed::Line(line) => match record::decode(line, &path) {
                Ok(record) => self.records.push(record),
                Err(error) if error.code == Code::NewerFormat => self.newer = Some(error),
                Err(_) => self.damaged += 1,
            },
        })?;
        self.newer.clone().map_or(Ok(changed), Err)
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
        failpoint::write_all(&file, &line)?;
        file.unlock()?;
        file.sync_data()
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
}
