//! One watched file: how far it has been counted, and where it stands.

use std::path::PathBuf;

use ratatui::text::{Line, Span};

use crate::error::Error;
use crate::file;
use crate::file::spool::Pipe;
use crate::run::record::Group;
use crate::run::record::census::{Census, Counts, Tally};
use crate::run::{RunState, RunStatus};
use crate::tui::theme;
use crate::tui::widgets::lines;

pub enum Feed {
    File,
    Pipe(Pipe),
    Ended,
    Failed(Error),
}

pub struct WatchedLog {
    pub path: PathBuf,
    pub name: String,
    pub feed: Feed,
    pub census: Census,
    pub counts: Counts,
    /// It has changed, or the filter has, since its count was last asked for.
    pub is_due: bool,
}

impl WatchedLog {
    pub fn new(census: Census, feed: Feed, others: &[PathBuf]) -> Self {
        let path = census.path.clone();
        let is_namesake = |other: &PathBuf| *other != path && other.file_name() == path.file_name();
        let name = match path.parent() {
            Some(dir) if others.iter().any(is_namesake) => {
                format!("{}/{}", file::name(dir), file::name(&path))
            }
            _ => file::name(&path),
        };
        Self {
            path,
            name,
            feed,
            census,
            counts: Counts::default(),
            is_due: false,
        }
    }

    pub fn tally(&self, group: Option<&Group>) -> Tally {
        let own = self
            .counts
            .groups
            .iter()
            .find(|(own, _)| Some(own) == group);
        own.map_or(self.counts.all, |(_, tally)| *tally)
    }

    pub fn problem(&self) -> Option<&Error> {
        match &self.feed {
            Feed::Failed(error) => Some(error),
            _ => self.census.problem.as_ref(),
        }
    }

    pub fn is_missing(&self) -> bool {
        self.census.is_complete && self.census.stamp.is_none()
    }

    pub fn status(&self, name: String, tally: Tally, is_filtered: bool) -> RunStatus {
        let size = if !self.census.is_complete {
            format!("counting, {}%", self.census.percent_counted())
        } else if is_filtered {
            format!("{} of {}", grouped(tally.shown), count(tally.lines, "line"))
        } else {
            count(tally.lines, "line")
        };
        let (state, outcome) = match self.feed {
            _ if self.problem().is_some() => (RunState::Broken, "cannot be read".into()),
            _ if self.is_missing() => (RunState::Queued, "not there yet".into()),
            Feed::Ended => (RunState::Stopped, format!("ended · {size}")),
            _ => (RunState::Running, size),
        };
        RunStatus {
            name,
            state,
            outcome,
            usage: None,
            last_activity: self.census.stamp.map(|stamp| stamp.modified()),
        }
    }

    /// A count that is still under way says so, or it would pass for the whole.
    pub fn trouble(&self, tally: Tally) -> Line<'static> {
        let kinds = [
            (tally.errors, "error", theme::BAD),
            (tally.warnings, "warning", theme::WARNING),
            (tally.broken, "unreadable line", theme::WARNING),
        ];
        let each = kinds
            .into_iter()
            .filter(|(n, ..)| *n > 0)
            .map(|(n, noun, style)| Span::styled(count(n, noun), style));
        let mut line = lines::join(each, " · ");
        if !self.census.is_complete && line.width() > 0 {
            line.push_span(Span::styled(" so far", theme::QUIET));
        }
        line
    }
}

fn count(n: usize, noun: &str) -> String {
    format!("{} {noun}{}", grouped(n), if n == 1 { "" } else { "s" })
}

/// "1,204,000".
fn grouped(n: usize) -> String {
    if n < 1_000 {
        return n.to_string();
    }
    format!("{},{:03}", grouped(n / 1_000), n % 1_000)
}
