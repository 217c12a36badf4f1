//! Reading a few lines from anywhere in a file of any size, in either direction.
//!
//! Nothing is remembered between calls, so a log that is truncated, rotated or flooded needs no special care.

use std::fs::File;
use std::io;
use std::path::Path;

use super::read::{open_log, read_at};
use crate::error::{Error, Result};
use crate::text;

pub const MAX_SHOWN_BYTES: u64 = 16 << 10;
const CHUNK_BYTES: u64 = 32 << 10;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Line {
    pub start: u64,
    /// Where the next line starts.
    pub end: u64,
    pub text: String,
    /// The line was longer than what is shown.
    pub cut: bool,
    /// Its newline has not been written yet.
    pub unfinished: bool,
}

pub struct Pages {
    file: File,
    len: u64,

    chunk: Vec<u8>,
    chunk_start: u64,
}

impl Pages {
    pub fn open(path: &Path) -> Result<Option<Self>> {
        let Some((file, stamp)) = open_log(path)? else {
            return Ok(None);
        };
        let len = stamp.len;
        let mut pages = Self {
            file,
            len,
            chunk: Vec::new(),
            chunk_start: 0,
        };
        pages
            .load(len.saturating_sub(1))
            .map_err(|cause| Error::io("read", path, cause))?;
        Ok(Some(pages))
    }

    pub fn len(&self) -> u64 {
        self.len
    }

    /// The lines that end at or before `offset`, last first. A read error ends them.
    pub fn before(&mut self, offset: u64) -> impl Iterator<Item = Line> {
        let mut end = offset.min(self.len);
        std::iter::from_fn(move || {
            let start = self
                .newline_before(end.checked_sub(1)?)
                .ok()?
                .map_or(0, |at| at + 1);
            self.line(start, std::mem::replace(&mut end, start)).ok()
        })
    }

    /// The lines that start at or after `offset`, which is the start of one.
    pub fn after(&mut self, offset: u64) -> impl Iterator<Item = Line> {
        let mut start = offset;
        std::iter::from_fn(move || {
            if start >= self.len {
                return None;
            }
            let end = self.newline_from(start).ok()?.map_or(self.len, |at| at + 1);
            self.line(std::mem::replace(&mut start, end), end).ok()
        })
    }

    fn newline_before(&mut self, mut end: u64) -> io::Result<Option<u64>> {
        while end > 0 {
            let at = self.load(end - 1)?;
            if let Some(found) = memchr::memrchr(b'\n', &self.chunk[..=at]) {
                return Ok(Some(self.chunk_start + found as u64));
            }
            end = self.chunk_start;
        }
        Ok(None)
    }

    fn newline_from(&mut self, mut start: u64) -> io::Result<Option<u64>> {
        while start < self.len {
            let at = self.load(start)?;
            if let Some(found) = memchr::memchr(b'\n', &self.chunk[at..]) {
                return Ok(Some(start + found as u64));
            }
            start = self.chunk_start + self.chunk.len() as u64;
        }
        Ok(None)
    }

    /// Loads the chunk that holds `offset`, and gives its index there.
    fn load(&mut self, offset: u64) -> io::Result<usize> {
        let start = offset - offset % CHUNK_BYTES;
        if start != self.chunk_start || self.chunk.is_empty() {
            self.chunk = read_at(
                &self.file,
                start,
                CHUNK_BYTES.min(self.len.saturating_sub(start)),
            )?;
            self.chunk_start = start;
        }
        let index = (offset - start) as usize;
        if index < self.chunk.len() || self.len == 0 {
            Ok(index)
        } else {
            Err(io::ErrorKind::UnexpectedEof.into())
        }
    }

    fn line(&self, start: u64, end: u64) -> io::Result<Line> {
        let len = MAX_SHOWN_BYTES.min(end - start);
        let in_chunk = start
            .checked_sub(self.chunk_start)
            .and_then(|at| self.chunk.get(at as usize..(at + len) as usize));
        let read;
        let bytes = match in_chunk {
            Some(bytes) => bytes,
            None => {
                read = read_at(&self.file, start, len)?;
                &read
            }
        };
        let cut = end - start > len;
        let body = bytes.strip_suffix(b"\n");
        let text = text::clean(&String::from_utf8_lossy(body.unwrap_or(bytes))).into_owned();
        Ok(Line {
            start,
            end,
            text,
            cut,
            unfinished: body.is_none() && !cut,
        })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded;

    fn both_ways(bytes: &[u8]) -> Vec<Line> {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, bytes).unwrap();
        let mut pages = Pages::open(file.path()).unwrap().unwrap();
        let forwards: Vec<_> = pages.after(0).collect();
        let mut backwards: Vec<_> = pages.before(u64::MAX).collect();
        backwards.reverse();
        assert_eq!(forwards, backwards);
        forwards
    }

    #[test]
    fn long_and_unfinished_lines_are_marked() {
        let lines = both_ways(format!("a\r\n{}\nhalf", "x".repeat(100_000)).as_bytes());
        let seen: Vec<_> = lines
            .iter()
            .map(|line| (line.text.len(), line.cut, line.unfinished))
            .collect();
        assert_eq!(
            seen,
            [(1, false, false), (16_384, true, false), (4, false, true)]
        );
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn both_directions_give_every_line(lengths in prop::collection::vec(0_usize..16_000, 0..9)) {
            let text: String = lengths.iter().map(|&len| "x".repeat(len) + "\n").collect();
            let read: Vec<_> = both_ways(text.as_bytes()).iter().map(|line| line.text.len()).collect();
            prop_assert_eq!(read, lengths);
        }
    }
}
