//! Where a pane's lines come from, and how they are read.

use std::any::Any;
use std::borrow::Cow;
use std::fmt::Debug;
use std::path::PathBuf;
use std::sync::Arc;

use jiff::Timestamp;

use super::event::RunEvent;
use super::record::Filter;
use crate::file::Stamp;
use crate::file::pages::{Line, Pages};

pub trait LogFormat: Any + Debug + Sync {
    /// `None` for bookkeeping, which only the raw view shows.
    fn read<'a>(&self, line: &'a Line) -> Option<LogEntry<'a>>;

    /// In a file that several runs share, the one that wrote this line. With none, it belongs to them all.
    fn lane(&self, _line: &str) -> Option<String> {
        None
    }

    /// When the line was written, in a log whose times are not the person's local ones.
    fn instant(&self, _line: &Line) -> Option<Timestamp> {
        None
    }

    /// Whether a pane keeps the line at all, even for its raw view.
    fn includes(&self, _line: &Line) -> bool {
        true
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct LogEntry<'a> {
    /// `HH:MM:SS`.
    pub time: Option<Cow<'a, str>>,
    pub event: RunEvent<'a>,
}

#[derive(Clone, Debug)]
pub struct LogSource {
    pub path: PathBuf,
    pub format: &'static dyn LogFormat,
    /// The run whose lines are wanted, if several share the file.
    pub lane: Option<String>,
    pub filter: Arc<Filter>,
}

impl LogSource {
    pub fn new(path: PathBuf, format: &'static dyn LogFormat) -> Self {
        Self {
            path,
            format,
            lane: None,
            filter: Arc::default(),
        }
    }

    pub fn includes(&self, line: &Line) -> bool {
        let is_in_lane = |own| self.format.lane(&line.text).is_none_or(|lane| lane == own);
        self.lane.as_deref().is_none_or(is_in_lane)
            && self.format.includes(line)
            && self.filter.includes(line)
    }
}

/// How a file is read can change, as when its dimension is refused.
impl PartialEq for LogSource {
    fn eq(&self, other: &Self) -> bool {
        let format = |source: &Self| (source.format as &dyn Any).type_id();
        self.path == other.path
            && self.lane == other.lane
            && self.filter == other.filter
            && format(self) == format(other)
    }
}

/// The last line that was read of a log. While it is still in its place, what came before need not be read again.
#[derive(Clone, Debug)]
pub struct Bookmark {
    line: Line,
    inode: u64,
}

impl Bookmark {
    pub fn new(line: Line, file: Stamp) -> Self {
        Self {
            line,
            inode: file.inode,
        }
    }

    pub fn end(&self) -> u64 {
        self.line.end
    }

    pub fn holds(&self, pages: &mut Pages, file: Stamp) -> bool {
        file.inode == self.inode && pages.after(self.line.start).next().as_ref() == Some(&self.line)
    }
}
