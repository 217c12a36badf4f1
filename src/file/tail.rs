//! Reading every line of a growing file exactly once, in bounded memory.

use std::fs::File;
use std::io;

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::Stamp;
use super::read::{open_log, read_at};
use crate::error::{Error, Result};

pub const MAX_LINE_BYTES: usize = 1 << 20;
const CHUNK_BYTES: u64 = 64 << 10;
/// How much of each end of the part already read is compared, to notice a file rewritten in place.
const WITNESS_BYTES: u64 = 256;

#[derive(Debug, PartialEq, Eq)]
pub enum Tailed<'a> {
    /// UTF-8 or what passes for it, without its line ending.
    Line(&'a [u8]),
    TooLong,
    /// The file was truncated, replaced or removed, and what follows starts from its beginning.
    Restarted,
}

/// How far a file has been read, for another process to go on from.
#[derive(Serialize, Deserialize)]
pub struct Bookmark {
    offset: u64,
    witness: Vec<u8>,
}

pub struct Tail {
    path: PathBuf,
    stamp: Option<Stamp>,
    offset: u64,
    witness: Vec<u8>,
    unfinished: Vec<u8>,
    overlong: bool,
}

impl Tail {
    pub fn new(path: PathBuf) -> Self {
        Self {
            path,
            stamp: None,
            offset: 0,
            witness: Vec::new(),
            unfinished: Vec::new(),
            overlong: false,
        }
    }

    /// `None` unless the file still begins with what had been read.
    pub fn from_bookmark(path: PathBuf, Bookmark { offset, witness }: Bookmark) -> Option<Self> {
        let (file, stamp) = open_log(&path).ok()??;
        let tail = Self {
            stamp: Some(stamp),
            offset,
            witness,
            ..Self::new(path)
        };
        tail.continues_in(&file, &stamp).then_some(tail)
    }

    /// `None` in the middle of a line.
    pub fn bookmark(&self) -> Option<Bookmark> {
        (self.unfinished.is_empty() && !self.overlong).then(|| Bookmark {
            offset: self.offset,
            witness: self.witness.clone(),
        })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn stamp(&self) -> Option<Stamp> {
        self.stamp
    }

    /// Whether the last `advance` ran out of budget.
    pub fn is_behind(&self) -> bool {
        self.stamp.is_some_and(|stamp| self.offset < stamp.len)
    }

    /// The last line, if it has no newline yet.
    pub fn unfinished(&self) -> &[u8] {
        &self.unfinished
    }

    /// Whether the file so far has several lines that end in CR, and none that ends in LF.
    pub fn has_bare_returns(&self) -> bool {
        self.unfinished.len() as u64 == self.offset
            && self.unfinished.trim_ascii_end().contains(&b'\r')
    }

    /// Reads about `budget` more bytes, and says whether the file had changed.
    pub fn advance(&mut self, budget: u64, mut sink: impl FnMut(Tailed<'_>)) -> Result<bool> {
        let is_hidden = || self.stamp.is_none() && super::is_forbidden(&self.path);
        if !self.is_behind() && Stamp::of(&self.path) == self.stamp && !is_hidden() {
            return Ok(false);
        }
        let opened = open_log(&self.path)?;
        if self.offset > 0
            && !opened
                .as_ref()
                .is_some_and(|(file, stamp)| self.continues_in(file, stamp))
        {
            *self = Self::new(std::mem::take(&mut self.path));
            sink(Tailed::Restarted);
        }
        self.stamp = opened.as_ref().map(|(_, stamp)| *stamp);
        if let Some((file, stamp)) = opened {
            let end = stamp.len.min(self.offset.saturating_add(budget));
            self.read_to(&file, end, &mut sink)
                .map_err(|cause| Error::io("read", &self.path, cause))?;
        }
        Ok(true)
    }

    fn continues_in(&self, file: &File, stamp: &Stamp) -> bool {
        self.stamp.is_some_and(|old| old.inode == stamp.inode)
            && self.witness_of(file) == self.witness
    }

    fn witness_of(&self, file: &File) -> Vec<u8> {
        let len = self.offset.min(WITNESS_BYTES);
        [0, self.offset - len]
            .iter()
            .flat_map(|&at| read_at(file, at, len).unwrap_or_default())
            .collect()
    }

    fn read_to(
        &mut self,
        file: &File,
        end: u64,
        sink: &mut impl FnMut(Tailed<'_>),
    ) -> io::Result<()> {
        while self.offset < end {
            let chunk = read_at(file, self.offset, CHUNK_BYTES.min(end - self.offset))?;
            if chunk.is_empty() {
                break;
            }
            let is_first = self.offset == 0;
            self.offset += chunk.len() as u64;
            let unmarked = chunk
                .strip_prefix("\u{feff}".as_bytes())
                .filter(|_| is_first);
            self.split(unmarked.unwrap_or(&chunk), sink);
        }
        self.witness = self.witness_of(file);
        Ok(())
    }

    fn split(&mut self, chunk: &[u8], sink: &mut impl FnMut(Tailed<'_>)) {
        let mut start = 0;
        for end in memchr::memchr_iter(b'\n', chunk) {
            let mut line = &chunk[start..end];
            start = end + 1;
            if !self.unfinished.is_empty() {
                self.hold(line);
                line = &self.unfinished;
            }
            let line = line.strip_suffix(b"\r").unwrap_or(line);
            sink(if self.overlong {
                Tailed::TooLong
            } else {
                Tailed::Line(line)
            });
            self.unfinished = Vec::new();
            self.overlong = false;
        }
        self.hold(&chunk[start..]);
    }

    fn hold(&mut self, bytes: &[u8]) {
        self.overlong |= self.unfinished.len() + bytes.len() > MAX_LINE_BYTES;
        if self.overlong {
            self.unfinished = Vec::new();
        } else {
            self.unfinished.extend(bytes);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::io::Write;

    use proptest::prelude::*;

    use super::*;
    use crate::testing::{folder, seeded};

    #[test]
    fn lines_that_end_in_a_return_alone_are_noticed() {
        for (text, noticed) in [("a\rb\r", true), ("a\r", false), ("a\r\nb\rc", false)] {
            let dir = folder(&[("log", text)]);
            let mut tail = Tail::new(dir.path().join("log"));
            tail.advance(u64::MAX, |_| {}).unwrap();
            assert_eq!(tail.has_bare_returns(), noticed, "{text:?}");
        }
    }

    fn news(tail: &mut Tail) -> Vec<String> {
        let mut seen = Vec::new();
        tail.advance(u64::MAX, |tailed| match tailed {
            Tailed::Line(line) => seen.push(String::from_utf8_lossy(line).into()),
            other => seen.push(format!("{other:?}")),
        })
        .unwrap();
        seen
    }

    #[test]
    fn every_way_of_rewriting_a_log_restarts_it() {
        let dir = tempfile::tempdir().unwrap();
        let path = dir.path().join("log");
        let mut tail = Tail::new(path.clone());
        fs::write(&path, "one\ntwo\n").unwrap();
        assert_eq!(news(&mut tail), ["one", "two"]);
        fs::write(&path, "3\n").unwrap();
        assert_eq!(news(&mut tail), ["Restarted", "3"]);
        fs::write(&path, "longer than before\n").unwrap();
        assert_eq!(news(&mut tail), ["Restarted", "longer than before"]);
        fs::rename(&path, dir.path().join("log.1")).unwrap();
        fs::write(&path, "longer than before\nand more\n").unwrap();
        assert_eq!(
            news(&mut tail),
            ["Restarted", "longer than before", "and more"]
        );
        fs::remove_file(&path).unwrap();
        assert_eq!(news(&mut tail), ["Restarted"]);
        assert!(news(&mut tail).is_empty());
    }

    #[test]
    fn a_huge_line_costs_only_itself() {
        let mut file = tempfile::NamedTempFile::new().unwrap();
        write!(file, "before\n{}\nafter\n", "x".repeat(5 << 20)).unwrap();
        assert_eq!(
            news(&mut Tail::new(file.path().into())),
            ["before", "TooLong", "after"]
        );
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn lines_arrive_once_however_the_writes_are_torn(
            lines in prop::collection::vec("[a-zé日]{0,12}", 0..12),
            size in 1_usize..9,
        ) {
            let mut file = tempfile::NamedTempFile::new().unwrap();
            let mut tail = Tail::new(file.path().into());
            let mut seen = Vec::new();
            for piece in lines.iter().map(|line| format!("{line}\r\n")).collect::<String>().as_bytes().chunks(size) {
                file.write_all(piece).unwrap();
                seen.extend(news(&mut tail));
            }
            prop_assert_eq!(seen, lines);
        }
    }

    #[test]
    fn a_byte_order_mark_is_passed_over_and_utf16_is_refused_by_name() {
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, "\u{feff}one\n").unwrap();
        assert_eq!(news(&mut Tail::new(file.path().into())), ["one"]);
        fs::write(&file, b"\xFF\xFEa\0\n\0").unwrap();
        let error = Tail::new(file.path().into())
            .advance(u64::MAX, |_| {})
            .unwrap_err();
        assert!(error.message.contains("is UTF-16"));
    }
}
