//! Reading any part of a log for a pane, on request.

use super::widgets::lines::Needle;
use crate::file::pages::{Line, Pages};
use crate::run::LogSource;
use crate::run::record::{Entry, Level};

const PAGE_LINES: usize = 500;

/// Consecutive lines of one log.
#[derive(Clone, Debug, Default)]
pub struct Window {
    pub lines: Vec<Line>,
    /// The length of the file when they were read.
    pub len: u64,
    /// Where looking for them stopped. Above 0, there may be earlier ones.
    pub from: u64,
    /// Earlier ones are still being looked for.
    pub is_searching: bool,
}

#[derive(Clone, Debug)]
pub enum Sought {
    Text(Needle),
    /// A warning, or anything graver.
    Trouble,
}

impl Sought {
    fn is_in(&self, line: &Line) -> bool {
        match self {
            Self::Text(needle) => needle.is_in(&line.text),
            Self::Trouble => Entry::of(line).level(line) >= Some(Level::Warn),
        }
    }
}

#[derive(Clone, Debug)]
pub enum Seek {
    Start,
    /// The lines on both sides of the one that starts here.
    Around(u64),
    Match {
        sought: Sought,
        from: u64,
        backwards: bool,
    },
}

pub struct Fetched {
    pub seek: Seek,
    /// `None` if there was no match.
    pub found: Option<(u64, Window)>,
}

pub fn fetch(source: &LogSource, seek: Seek) -> Fetched {
    let read = || {
        let mut pages = Pages::open(&source.path).ok()??;
        let is_ours = |line: &Line| source.includes(line);
        let centre = match &seek {
            Seek::Start => 0,
            Seek::Around(start) => *start,
            Seek::Match {
                sought,
                from,
                backwards,
            } => {
                let is_match = |line: &Line| sought.is_in(line) && is_ours(line);
                if *backwards {
                    pages.before(*from).find(is_match)?.start
                } else {
                    pages.after(*from).skip(1).find(is_match)?.start
                }
            }
        };
        let mut lines: Vec<_> = pages
            .before(centre)
            .filter(is_ours)
            .take(PAGE_LINES)
            .collect();
        let from = lines.get(PAGE_LINES - 1).map_or(0, |line| line.start);
        lines.reverse();
        lines.extend(pages.after(centre).filter(is_ours).take(PAGE_LINES));
        Some((
            centre,
            Window {
                lines,
                len: pages.len(),
                from,
                is_searching: false,
            },
        ))
    };
    Fetched {
        found: read(),
        seek,
    }
}

/// The tab whose panes a log is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LogOwner {
    Review,
    Reports,
    Watch,
    Session,
    Changes,
}

pub struct LogNews {
    pub source: LogSource,
    pub lines: LogLines,
}

pub enum LogLines {
    /// The end of a log that is being followed.
    Tail(Window),
    Fetched(Fetched),
}
