//! Counting a log from its start, a piece at a time: its lines, its trouble, and the values of a field.

use std::path::PathBuf;

use super::{Entry, Filter, Group, Level};
use crate::error::{Error, Result};
use crate::file::Stamp;
use crate::file::pages::{Line, Pages};
use crate::run::Bookmark;

/// More panes than this could not be told apart on any screen.
pub const MAX_VALUES: usize = 16;
/// Little enough that a new filter is soon taken up.
const STEP_BYTES: u64 = 1 << 20;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    pub lines: usize,
    /// Those that pass the filter. The counts below are of these.
    pub shown: usize,
    pub errors: usize,
    pub warnings: usize,
    pub broken: usize,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    pub all: Tally,
    /// Values in the order in which they first appear, and then the lines without one.
    pub groups: Vec<(Group, Tally)>,
}

#[derive(Clone, Debug)]
pub struct Census {
    pub path: PathBuf,
    field: Option<String>,
    filter: Filter,
    /// Of the lines up to the bookmark.
    counts: Counts,
    bookmark: Option<Bookmark>,
    unfinished: Option<Line>,
    /// `None` if there is no such file, or it has not been looked for.
    pub stamp: Option<Stamp>,
    pub is_complete: bool,
    pub problem: Option<Error>,
}

impl Census {
    pub fn new(path: PathBuf, field: Option<String>, filter: Filter) -> Self {
        Self {
            path,
            field,
            filter,
            counts: Counts::default(),
            bookmark: None,
            unfinished: None,
            stamp: None,
            is_complete: false,
            problem: None,
        }
    }

    pub fn is_of(&self, field: Option<&str>, filter: &Filter) -> bool {
        self.field.as_deref() == field && self.filter == *filter
    }

    /// Starts again. The groups of the same field stay, so that no pane comes and goes as a filter is typed.
    pub fn recount(&mut self, field: Option<String>, filter: Filter) {
        if field != self.field {
            self.counts.groups.clear();
        }
        (self.field, self.filter) = (field, filter);
        self.rewind();
    }

    fn rewind(&mut self) {
        self.counts.all = Tally::default();
        for (_, tally) in &mut self.counts.groups {
            *tally = Tally::default();
        }
        (self.bookmark, self.unfinished, self.is_complete) = (None, None, false);
    }

    pub fn counts(&self) -> Counts {
        let mut counts = self.counts.clone();
        if let Some(line) = &self.unfinished {
            counts.add(line, self.field.as_deref(), &self.filter);
        }
        counts
    }

    pub fn percent_counted(&self) -> u64 {
        let counted = self.bookmark.as_ref().map_or(0, Bookmark::end);
        counted * 100 / self.stamp.map_or(0, |stamp| stamp.len).max(counted).max(1)
    }

    /// Counts the next piece.
    pub fn advance(&mut self) {
        self.stamp = Stamp::of(&self.path);
        self.problem = self.read().err();
        self.is_complete |= self.problem.is_some();
    }

    fn read(&mut self) -> Result<()> {
        let (Some(mut pages), Some(stamp)) = (Pages::open(&self.path)?, self.stamp) else {
            self.rewind();
            self.is_complete = true;
            return Ok(());
        };
        let is_continued = |bookmark: &Bookmark| bookmark.holds(&mut pages, stamp);
        if !self.bookmark.as_ref().is_some_and(is_continued) {
            self.rewind();
        }
        let start = self.bookmark.as_ref().map_or(0, Bookmark::end);
        (self.unfinished, self.is_complete) = (None, true);
        for line in pages.after(start) {
            if line.start - start >= STEP_BYTES {
                self.is_complete = false;
                break;
            }
            if line.unfinished {
                self.unfinished = Some(line);
            } else {
                self.counts.add(&line, self.field.as_deref(), &self.filter);
                self.bookmark = Some(Bookmark::new(line, stamp));
            }
        }
        Ok(())
    }
}

impl Counts {
    fn add(&mut self, line: &Line, field: Option<&str>, filter: &Filter) {
        let entry = Entry::of(line);
        let is_shown = filter.passes(line, || &entry);
        let level = entry.level(line);
        let count = |tally: &mut Tally| {
            tally.lines += 1;
            tally.shown += usize::from(is_shown);
            match level {
                _ if !is_shown => {}
                _ if entry == Entry::Broken => tally.broken += 1,
                Some(Level::Error | Level::Fatal) => tally.errors += 1,
                Some(Level::Warn) => tally.warnings += 1,
                _ => {}
            }
        };
        count(&mut self.all);
        if let Some(field) = field.filter(|_| entry != Entry::Unfinished) {
            let value = entry.record().and_then(|record| record.value(field));
            count(self.tally_of(value.as_deref()));
        }
    }

    fn tally_of(&mut self, value: Option<&str>) -> &mut Tally {
        let known = self
            .groups
            .iter()
            .position(|(group, _)| group.has_value(value));
        let index = known.unwrap_or_else(|| self.open_group(value));
        &mut self.groups[index].1
    }

    fn open_group(&mut self, value: Option<&str>) -> usize {
        let values: Vec<_> = self.values().map(String::from).collect();
        let (index, group) = match value {
            None => (self.groups.len(), Group::Missing),
            Some(value) if values.len() < MAX_VALUES => (values.len(), Group::Value(value.into())),
            Some(_) => (values.len(), Group::Besides(values)),
        };
        self.groups.insert(index, (group, Tally::default()));
        index
    }

    pub fn values(&self) -> impl Iterator<Item = &str> {
        self.groups.iter().filter_map(|(group, _)| match group {
            Group::Value(value) => Some(value.as_str()),
            _ => None,
        })
    }
}
