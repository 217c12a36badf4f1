//! Changing some of someone else's file while every other byte stays as it was.

use std::io::ErrorKind;
use std::ops::Range;
use std::path::{Path, PathBuf};

use similar::{Algorithm, DiffTag};

use super::read::read;
use super::write::replace_unchanged;
use crate::error::{Code, Error, Result};
use crate::text::{DisplayText, markdown, pattern};

const MARK: &str = "\u{feff}";

/// A file's exact text, or `None` if there is no file. One that could not be written back unchanged is refused.
pub fn read_exact(path: &Path) -> Result<Option<String>> {
    let Some(bytes) = read(path)? else {
        return Ok(None);
    };
    // UTF-16 can pass for UTF-8 with many NULs in it.
    match String::from_utf8(bytes) {
        Ok(text) if !text.contains('\0') => Ok(Some(text)),
        _ => {
            let message = format!(
                "{} is not UTF-8, so editing it would damage it",
                path.display()
            );
            Err(Error::new(
                Code::Damaged,
                message,
                "Save it as UTF-8. Nothing was changed.",
            ))
        }
    }
}

/// A file that is being edited.
pub struct TextFile {
    path: PathBuf,
    /// `None` if there was no file.
    original: Option<String>,
    /// Each with its own ending, and without the byte-order mark.
    lines: Vec<String>,
    /// The ending that most of its lines have, which new ones get too.
    newline: &'static str,
}

impl TextFile {
    /// A missing file is edited as an empty one.
    pub fn open(path: &Path) -> Result<Self> {
        let original = read_exact(path)?;
        let text = original.as_deref().unwrap_or_default();
        let lines = split_lines(text.strip_prefix(MARK).unwrap_or(text));
        Ok(Self {
            path: path.into(),
            newline: usual_newline(&lines),
            original,
            lines,
        })
    }

    pub fn open_existing(path: &Path) -> Result<Self> {
        let file = Self::open(path)?;
        if file.original.is_none() {
            return Err(Error::io("read", path, ErrorKind::NotFound));
        }
        Ok(file)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The exact text, less any byte-order mark.
    pub fn text(&self) -> String {
        self.lines.concat()
    }

    pub fn set_text(&mut self, text: &str) {
        self.lines = split_lines(text);
    }

    /// Takes text whose lines end in LF. A line that stays keeps its own ending, and a new one gets the file's.
    pub fn rewrite(&mut self, text: &str) {
        let old = Vec::from_iter(self.lines.iter().map(|line| line.replace("\r\n", "\n")));
        let new = split_lines(text);
        let mut lines = Vec::new();
        for change in similar::capture_diff_slices(Algorithm::Myers, &old, &new) {
            match change.as_tag_tuple() {
                (DiffTag::Equal, kept, _) => lines.extend_from_slice(&self.lines[kept]),
                (.., added) => lines.extend(
                    new[added]
                        .iter()
                        .map(|line| line.replace('\n', self.newline)),
                ),
            }
        }
        self.lines = lines;
    }

    /// The text for parsing, whose lines are numbered as `splice` numbers them.
    pub fn display_text(&self) -> DisplayText {
        DisplayText::new(&self.text())
    }

    /// One line as it is written, without its ending.
    pub fn line(&self, index: usize) -> &str {
        self.lines
            .get(index)
            .map_or("", |line| line.trim_end_matches(['\r', '\n']))
    }

    /// `change` is given each line with its ending.
    pub fn replace_in_lines(&mut self, change: impl Fn(&str) -> String) {
        for line in &mut self.lines {
            *line = change(line);
        }
    }

    /// Adds a paragraph at the end of a `##` section, which is begun at the end of the file if it is not there.
    pub fn add_under_heading(&mut self, heading: &str, paragraph: &str) {
        let text = self.display_text();
        let mut lines = markdown::unfenced_lines(text.as_str());
        match lines.find(|(_, line)| line.trim_end() == heading) {
            Some(_) => {
                let next_section = lines
                    .find(|(_, line)| line.starts_with("## ") || line.starts_with("# "))
                    .map(|(index, _)| index);
                self.insert_paragraph(next_section.unwrap_or(self.lines.len()), paragraph);
            }
            None => self.append_paragraph(&format!("{heading}\n\n{paragraph}")),
        }
    }

    /// Puts the lines of `text` in place of `range`, with the file's own line ending.
    pub fn splice(&mut self, range: Range<usize>, text: &str) {
        let end = range.end.min(self.lines.len());
        let start = range.start.min(end);
        // A last line that has no ending needs one before anything can follow it.
        if let Some(before) = self.lines[..start].last_mut()
            && !text.is_empty()
            && !before.ends_with(['\n', '\r'])
        {
            before.push_str(self.newline);
        }
        let new = text.lines().map(|line| format!("{line}{}", self.newline));
        self.lines.splice(start..end, new);
    }

    pub fn append_paragraph(&mut self, text: &str) {
        self.insert_paragraph(self.lines.len(), text);
    }

    /// Adds a paragraph before line `at`, set off by blank lines.
    fn insert_paragraph(&mut self, at: usize, text: &str) {
        let above = if at == 0 || self.line(at - 1).trim().is_empty() {
            ""
        } else {
            "\n"
        };
        let below = if self.line(at).trim().is_empty() {
            ""
        } else {
            "\n"
        };
        self.splice(at..at, &format!("{above}{}\n{below}", text.trim_end()));
    }

    /// Writes atomically, unless someone else has written since `open`, or a link takes the file out of `root`.
    pub fn save(&self, root: &Path) -> Result<()> {
        let has_mark = self
            .original
            .as_ref()
            .is_some_and(|text| text.starts_with(MARK));
        let mark = if has_mark { MARK } else { "" };
        replace_unchanged(
            root,
            &self.path,
            self.original.as_deref().map(str::as_bytes),
            format!("{mark}{}", self.text()).as_bytes(),
        )
    }
}

fn split_lines(text: &str) -> Vec<String> {
    let lines = pattern!(r"[^\r\n]*(?:\r\r\n|\r\n|\r|\n)|[^\r\n]+").find_iter(text);
    lines.map(|line| line.as_str().to_owned()).collect()
}

fn usual_newline(lines: &[String]) -> &'static str {
    let ended = lines
        .iter()
        .filter(|line| line.ends_with(['\r', '\n']))
        .count();
    for newline in ["\r\n", "\r"] {
        if lines.iter().filter(|line| line.ends_with(newline)).count() * 2 > ended {
            return newline;
        }
    }
    "\n"
}

#[cfg(test)]
mod tests {
    use std::fs;

    use proptest::prelude::*;

    use super::*;
    use crate::testing::{folder, seeded};

    fn edited(before: &str, change: impl FnOnce(&mut TextFile)) -> String {
        let dir = folder(&[("file", before)]);
        let mut file = TextFile::open(&dir.path().join("file")).unwrap();
        change(&mut file);
        file.save(dir.path()).unwrap();
        fs::read_to_string(file.path()).unwrap()
    }

    #[test]
    fn new_lines_follow_the_file_and_old_bytes_stay() {
        let after = edited("\u{feff}a\t\u{a0}\r\nb\r\nc", |file| {
            file.splice(1..2, "x\ny");
            file.append_paragraph("z");
        });
        assert_eq!(after, "\u{feff}a\t\u{a0}\r\nx\r\ny\r\nc\r\n\r\nz\r\n");
    }

    #[test]
    fn a_file_that_could_not_be_written_back_is_refused_by_name() {
        let file = tempfile::NamedTempFile::new().unwrap();
        for bytes in [&b"caf\xE9\n"[..], b"\xFF\xFEa\0\n\0", b"a\0\n\0"] {
            fs::write(&file, bytes).unwrap();
            let error = TextFile::open(file.path()).err().unwrap();
            assert!(
                error
                    .message
                    .starts_with(&format!("{} is not UTF-8", file.path().display()))
            );
        }
    }

    #[test]
    fn a_rewrite_leaves_each_old_line_its_own_ending() {
        assert_eq!(
            edited("a\r\nb\nc\n", |file| file.rewrite("a\nnew\nc\n")),
            "a\r\nnew\nc\n"
        );
    }

    #[test]
    fn a_heading_in_a_fence_neither_begins_a_section_nor_ends_one() {
        let after = edited("```\n## A\n```\n## A\n~~~\n## B\n~~~\n\n## C\n", |file| {
            file.add_under_heading("## A", "new")
        });
        assert_eq!(
            after,
            "```\n## A\n```\n## A\n~~~\n## B\n~~~\n\nnew\n\n## C\n"
        );
    }

    #[test]
    fn a_write_by_someone_else_wins() {
        let dir = folder(&[("file", "")]);
        let mut file = TextFile::open(&dir.path().join("file")).unwrap();
        file.append_paragraph("ours");
        fs::write(file.path(), "theirs").unwrap();
        assert_eq!(file.save(dir.path()).unwrap_err().code, Code::Changed);
        assert_eq!(fs::read(file.path()).unwrap(), b"theirs");
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn appending_keeps_every_earlier_byte_and_lines_are_numbered_as_parsers_see_them(before in "[aé\t\r\n\u{feff}]{0,20}a") {
            let after = edited(&before, |file| {
                assert_eq!(file.lines.len(), file.display_text().lines().count());
                file.append_paragraph("new");
            });
            prop_assert!(after.starts_with(&before));
        }
    }
}
