//! Where a pane's lines come from, and how they are read.

use std::any::Any;
use std::borrow::Cow;
use std::fmt::Debug;
use std::path::PathBuf;

use super::event::RunEvent;
use crate::file::pages::Line;

pub trait LogFormat: Any + Debug + Sync {
    /// `None` for bookkeeping, which only the raw view shows.
    fn read<'a>(&self, line: &'a Line) -> Option<LogEntry<'a>>;

    /// In a file that several runs share, the one that wrote this line. With none, it belongs to them all.
    fn lane(&self, _line: &str) -> Option<String> {
        None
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
}

impl LogSource {
    pub fn new(path: PathBuf, format: &'static dyn LogFormat) -> Self {
        Self {
            path,
            format,
            lane: None,
        }
    }

    pub fn includes(&self, line: &str) -> bool {
        match &self.lane {
            Some(own) => self.format.lane(line).is_none_or(|lane| lane == *own),
            None => true,
        }
    }
}

/// How a file is read can change, as when its dimension is refused.
impl PartialEq for LogSource {
    fn eq(&self, other: &Self) -> bool {
        let format = |source: &Self| (source.format as &dyn Any).type_id();
        self.path == other.path && self.lane == other.lane && format(self) == format(other)
    }
}
