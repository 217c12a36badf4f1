//! One version of a file, by line.

use std::fmt;
use std::sync::Arc;

use super::syntax::ColourCache;

/// The text is exact, control characters included, so whoever draws it must make those harmless.
///
/// Lines end where git and editors end them, at a line feed, so that line numbers agree with theirs.
pub struct Source {
    /// Its path, which also tells its language.
    pub name: String,
    text: String,
    /// Where each line starts, and then where the last one ends.
    bounds: Vec<usize>,
    pub(super) colours: ColourCache,
}

impl Source {
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Arc<Self> {
        let text = text.into();
        let mut bounds = vec![0];
        bounds.extend(memchr::memchr_iter(b'\n', text.as_bytes()).map(|at| at + 1));
        if bounds.last() != Some(&text.len()) {
            bounds.push(text.len());
        }
        Arc::new(Self {
            name: name.into(),
            colours: ColourCache::for_lines(bounds.len() - 1),
            text,
            bounds,
        })
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn line_count(&self) -> usize {
        self.bounds.len() - 1
    }

    /// Counted from 0, without its ending.
    pub fn line(&self, index: usize) -> &str {
        self.line_with_ending(index).trim_end_matches(['\n', '\r'])
    }

    pub fn line_with_ending(&self, index: usize) -> &str {
        match self.bounds.get(index..index + 2) {
            Some(&[start, end]) => &self.text[start..end],
            _ => "",
        }
    }

    /// The line that a byte of the text is in.
    pub fn line_at(&self, offset: usize) -> usize {
        self.bounds.partition_point(|&start| start <= offset) - 1
    }

    pub fn lines(&self) -> impl Iterator<Item = &str> {
        (0..self.line_count()).map(|index| self.line(index))
    }
}

impl PartialEq for Source {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name && self.text == other.text
    }
}

impl Eq for Source {}

impl fmt::Debug for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({} lines)", self.name, self.line_count())
    }
}
