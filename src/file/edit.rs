//! Changing some lines of someone else's file while every other byte stays as it was.

use std::ops::Range;
use std::path::{Path, PathBuf};

use crate::error::{Code, Error, Result};
use crate::file;
use crate::text;
use crate::text::encoding::Encoding;

pub struct Edit {
    root: PathBuf,
    path: PathBuf,
    original: Option<Vec<u8>>,
    encoding: Encoding,
    newline: &'static str,
    /// Each line's own bytes, its ending included.
    lines: Vec<Vec<u8>>,
}

impl Edit {
    /// `path` must stay within `root`. A missing file is edited as an empty one.
    pub fn open(root: &Path, path: &Path) -> Result<Self> {
        file::require_inside(root, path)?;
        let original = file::read(path)?;
        let bytes = original.as_deref().unwrap_or_default();
        let encoding = Encoding::of(bytes);
        let body = &bytes[encoding.mark_len()..];
        let newline = usual_newline(&encoding.decode(body));
        let lines = split_after(body, &encoding.encode(&newline[newline.len() - 1..]));
        Ok(Self {
            root: root.into(),
            path: path.into(),
            original,
            encoding,
            newline,
            lines,
        })
    }

    /// The content as clean text, whose lines are numbered as `splice` numbers them.
    pub fn text(&self) -> String {
        text::decode(&self.bytes())
    }

    /// One line as it is written, without its ending.
    pub fn line(&self, index: usize) -> String {
        self.lines
            .get(index)
            .map(|line| {
                self.encoding
                    .decode(line)
                    .trim_end_matches(['\r', '\n'])
                    .into()
            })
            .unwrap_or_default()
    }

    /// Rewrites just the lines that `change` alters, each keeping its own ending.
    pub fn replace_in_lines(&mut self, change: impl Fn(&str) -> String) {
        for line in &mut self.lines {
            let changed: Vec<u8> = match self.encoding {
                Encoding::Utf16 { .. } => {
                    self.encoding.encode(&change(&self.encoding.decode(line)))
                }
                // Bytes that are not UTF-8 stay as they are.
                _ => line
                    .utf8_chunks()
                    .flat_map(|chunk| [change(chunk.valid()).as_bytes(), chunk.invalid()].concat())
                    .collect(),
            };
            if self.encoding.decode(&changed) != self.encoding.decode(line) {
                *line = changed;
            }
        }
    }

    /// Adds a paragraph at the end of a `##` section, which is begun at the end of the file if it is not there.
    pub fn add_under_heading(&mut self, heading: &str, paragraph: &str) {
        let text = self.text();
        let lines: Vec<_> = text.lines().collect();
        match lines.iter().position(|line| line.trim_end() == heading) {
            Some(start) => {
                let next_section =
                    (start + 1..lines.len()).find(|&index| lines[index].starts_with("## "));
                self.insert_paragraph(next_section.unwrap_or(self.lines.len()), paragraph);
            }
            None => self.append_paragraph(&format!("{heading}\n\n{paragraph}")),
        }
    }

    /// Puts the lines of `text` in place of `range`, in the file's own encoding and line ending.
    pub fn splice(&mut self, range: Range<usize>, text: &str) {
        let end = range.end.min(self.lines.len());
        let start = range.start.min(end);
        // A last line that has no ending needs one before anything can follow it.
        if let Some(before) = self.lines[..start].last_mut()
            && !text.is_empty()
            && !self.encoding.decode(before).ends_with(['\n', '\r'])
        {
            before.extend(self.encoding.encode(self.newline));
        }
        let new = text
            .lines()
            .map(|line| self.encoding.encode(&format!("{line}{}", self.newline)));
        self.lines.splice(start..end, new);
    }

    /// Adds a paragraph before line `at`, with a blank line above it.
    fn insert_paragraph(&mut self, at: usize, text: &str) {
        let is_blank = |index: usize| {
            self.lines
                .get(index)
                .is_none_or(|l| self.encoding.decode(l).trim().is_empty())
        };
        let above = if at.checked_sub(1).is_none_or(is_blank) {
            ""
        } else {
            "\n"
        };
        let below = if is_blank(at) { "" } else { "\n" };
        self.splice(at..at, &format!("{above}{}\n{below}", text.trim_end()));
    }

    pub fn append_paragraph(&mut self, text: &str) {
        self.insert_paragraph(self.lines.len(), text);
    }

    /// Writes atomically, unless someone else has written since `open`.
    pub fn save(self) -> Result<()> {
        if file::read(&self.path)? != self.original {
            let message = format!("{} changed while it was being edited", self.path.display());
            return Err(Error::new(
                Code::Changed,
                message,
                "Nothing was written. Try again.",
            ));
        }
        file::replace(&self.root, &self.path, &self.bytes())
    }

    fn bytes(&self) -> Vec<u8> {
        let mark = self
            .original
            .iter()
            .flat_map(|bytes| &bytes[..self.encoding.mark_len()]);
        mark.chain(self.lines.iter().flatten()).copied().collect()
    }
}

fn usual_newline(text: &str) -> &'static str {
    match text.matches('\n').count() {
        0 if text.contains('\r') => "\r",
        lines if text.matches("\r\n").count() * 2 > lines => "\r\n",
        _ => "\n",
    }
}

/// Splits after each `ending`, which is one code unit.
fn split_after(bytes: &[u8], ending: &[u8]) -> Vec<Vec<u8>> {
    let mut lines = vec![Vec::new()];
    for unit in bytes.chunks(ending.len()) {
        if let Some(line) = lines.last_mut() {
            line.extend(unit);
        }
        if unit == ending {
            lines.push(Vec::new());
        }
    }
    lines.pop_if(|line| line.is_empty());
    lines
}

/// Gives `text` the line endings that `document` has.
pub fn with_endings_of(document: &str, text: &str) -> String {
    let plain = text.replace("\r\n", "\n");
    if document.contains("\r\n") {
        plain.replace('\n', "\r\n")
    } else {
        plain
    }
}

/// Replaces the one occurrence of `find`, or adds at the end if that is empty. `None` unless it occurs exactly once.
pub fn replace_once(document: &str, find: &str, replacement: &str) -> Option<String> {
    let is_text = |c: &char| !c.is_control() || matches!(c, '\n' | '\t');
    let replacement = with_endings_of(
        document,
        &replacement.chars().filter(is_text).collect::<String>(),
    );
    if find.is_empty() {
        let newline = with_endings_of(document, "\n");
        let ended = |text: &str| {
            if text.is_empty() || text.ends_with('\n') {
                text.to_owned()
            } else {
                format!("{text}{newline}")
            }
        };
        return Some(ended(document) + &ended(&replacement));
    }
    let spellings = [with_endings_of(document, find), find.into()];
    let find = spellings
        .iter()
        .find(|find| document.matches(*find).count() == 1)?;
    Some(document.replacen(find, &replacement, 1))
}

#[cfg(test)]
mod tests {
    use std::fs;

    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded;

    fn edited(before: &[u8], change: impl FnOnce(&mut Edit)) -> Vec<u8> {
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, before).unwrap();
        let mut edit = Edit::open(&std::env::temp_dir(), file.path()).unwrap();
        change(&mut edit);
        edit.bytes()
    }

    #[test]
    fn new_lines_follow_the_file_and_old_bytes_stay() {
        let after = edited(b"\xEF\xBB\xBFa\xFF\r\nb\r\nc", |edit| {
            edit.splice(1..2, "x\ny");
            edit.append_paragraph("z");
        });
        assert_eq!(after, b"\xEF\xBB\xBFa\xFF\r\nx\r\ny\r\nc\r\n\r\nz\r\n");
    }

    #[test]
    fn utf16_stays_utf16() {
        let utf16 = Encoding::Utf16 {
            big_endian: false,
            mark: true,
        };
        let after = edited(&utf16.encode("\u{feff}\u{0a0a}\nb\n"), |edit| {
            edit.splice(1..2, "é")
        });
        assert_eq!(after, utf16.encode("\u{feff}\u{0a0a}\né\n"));
    }

    #[test]
    fn a_write_by_someone_else_wins() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let mut edit = Edit::open(&std::env::temp_dir(), file.path()).unwrap();
        edit.append_paragraph("ours");
        fs::write(&file, "theirs").unwrap();
        assert_eq!(edit.save().unwrap_err().code, Code::Changed);
        assert_eq!(fs::read(&file).unwrap(), b"theirs");
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn appending_keeps_every_earlier_byte(before: Vec<u8>) {
            prop_assert!(edited(&before, |edit| edit.append_paragraph("new")).starts_with(&before));
        }
    }
}
