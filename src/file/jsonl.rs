//! Reading a JSONL file forwards from some offset, without ever holding it whole.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::Path;

use serde_json::Value;

use crate::error::{Error, Result};
use crate::file;

/// A longer record is a pasted file or an image, and is passed over.
const MAX_RECORD_BYTES: u64 = 8 << 20;

/// A half-written last line is left for next time.
pub struct JsonLines {
    reader: BufReader<File>,
    line: Vec<u8>,
    /// Just past the last line given.
    pub offset: u64,
}

impl JsonLines {
    pub fn open(path: &Path, offset: u64) -> Result<Self> {
        let (mut file, _) =
            file::open(path)?.ok_or_else(|| Error::io("read", path, io::ErrorKind::NotFound))?;
        file.seek(SeekFrom::Start(offset))
            .map_err(|cause| Error::io("read", path, cause))?;
        Ok(Self {
            reader: BufReader::with_capacity(1 << 16, file),
            line: Vec::new(),
            offset,
        })
    }

    pub fn next_record(&mut self) -> Option<&[u8]> {
        self.line.clear();
        let mut length = self
            .reader
            .by_ref()
            .take(MAX_RECORD_BYTES)
            .read_until(b'\n', &mut self.line)
            .ok()?;
        if length as u64 == MAX_RECORD_BYTES && !self.line.ends_with(b"\n") {
            length += self.reader.skip_until(b'\n').ok()?;
            self.line = b"\n".into();
        }
        if !self.line.ends_with(b"\n") {
            return None;
        }
        self.offset += length as u64;
        Some(&self.line)
    }

    /// The rest of the records, parsed. One that is not JSON is `null`.
    pub fn values(mut self) -> impl Iterator<Item = Value> {
        std::iter::from_fn(move || {
            Some(serde_json::from_slice(self.next_record()?).unwrap_or_default())
        })
    }
}
