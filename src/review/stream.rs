//! A lone file given to `ca-tui watch`, if it is a review's: JSONL events with a lane for each `dimension`, or a log away
//! from its workspace.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::dimension::{Dimension, DimensionState};
use super::model::Review;
use super::progress::Progress;
use super::script::json_event::JsonEvent;
use super::script::log::{LogLine, LogMessage};
use super::workspace_info::WorkspaceInfo;
use super::{stage, workspace};
use crate::error::Result;
use crate::file;
use crate::file::tail::{Tail, Tailed};
use crate::run::RunEvent;

/// More panes than this could not be told apart on any screen.
const MAX_LANES: usize = 16;
/// A review says what it is in its first few lines.
const OPENING_BYTES: u64 = 64 << 10;

pub struct Stream {
    tail: Tail,
    /// Until some line shows that it is, lines are only looked through for one that does.
    is_review: bool,
    lanes: Vec<(String, Progress)>,
    /// The lines that name no dimension.
    common: Progress,
    problem: Option<String>,
}

impl Stream {
    pub fn new(path: PathBuf) -> Self {
        Self {
            tail: Tail::new(path),
            is_review: false,
            lanes: Vec::new(),
            common: Progress::default(),
            problem: None,
        }
    }

    pub fn path(&self) -> &Path {
        self.tail.path()
    }

    pub fn is_catching_up(&self) -> bool {
        self.tail.is_behind() && self.problem.is_none()
    }

    pub fn is_review(&self) -> bool {
        self.is_review
    }

    pub fn refresh(&mut self, budget: u64) {
        if !self.is_review {
            match comes_to(is_of_review, &mut self.tail, budget) {
                Ok(true) => {
                    *self = Self {
                        is_review: true,
                        ..Self::new(self.path().into())
                    }
                }
                outcome => return self.problem = outcome.err().map(|error| error.message),
            }
        }
        let Self {
            tail,
            lanes,
            common,
            problem,
            ..
        } = self;
        let advanced = tail.advance(budget, |tailed| match tailed {
            Tailed::Restarted => {
                *lanes = Vec::new();
                *common = Progress::default();
                *problem = Some("the file was restarted".into());
            }
            Tailed::TooLong => common.unreadable_lines += 1,
            Tailed::Line(line) => read_line(&String::from_utf8_lossy(line), lanes, common),
        });
        if let Err(error) = advanced {
            self.problem = Some(error.message);
        }
    }

    pub fn review(&self, now: Timestamp) -> Review {
        let last_activity = self.tail.stamp().map(|stamp| stamp.modified());
        let is_quiet = last_activity.is_some_and(|at| now.duration_since(at) >= workspace::SILENCE);
        let title = file::name(self.path());
        let dimension = |lane: Option<&String>, progress: &Progress| {
            let mode = lane.unwrap_or(&title).clone();
            let mut progress = progress.clone();
            progress.unreadable_lines = self.common.unreadable_lines;
            Dimension {
                info: Arc::new(WorkspaceInfo {
                    dir: self.path().into(),
                    label: title.clone(),
                    title: title.clone(),
                    mode,
                    ..WorkspaceInfo::default()
                }),
                log_path: self.path().into(),
                lane: lane.cloned(),
                state: match &progress.end {
                    Some(end) => DimensionState::from(end.ending),
                    None if is_quiet => DimensionState::Lost,
                    None => DimensionState::Running,
                },
                progress,
                catching_up: self.is_catching_up(),
                has_log: last_activity.is_some(),
                last_activity,
                problems: Vec::from_iter(self.problem.clone()),
                ..Dimension::default()
            }
        };

        let mut dimensions: Vec<_> = self
            .lanes
            .iter()
            .map(|(lane, progress)| dimension(Some(lane), progress))
            .collect();
        if dimensions.is_empty() {
            dimensions.push(dimension(None, &self.common));
        }
        let review = stage::assemble(dimensions, false, now, &TimeZone::UTC);
        Review {
            id: self.path().display().to_string(),
            watch_only: true,
            needs: Vec::new(),
            ..review
        }
    }
}

/// Whether it is a log such as a workspace has, and not bare events or something else.
pub fn starts_as_review(path: &Path) -> bool {
    comes_to(
        is_logged_by_review,
        &mut Tail::new(path.into()),
        OPENING_BYTES,
    )
    .unwrap_or(false)
}

fn comes_to(is_sought: fn(&str) -> bool, tail: &mut Tail, budget: u64) -> Result<bool> {
    let mut is_found = false;
    tail.advance(budget, |tailed| {
        if let Tailed::Line(line) = tailed {
            is_found = is_found || is_sought(&String::from_utf8_lossy(line));
        }
    })?;
    Ok(is_found)
}

/// Whether only a review would have written this line.
fn is_of_review(line: &str) -> bool {
    if line.trim_start().starts_with('{') {
        // A long log of something else is not worth parsing.
        return (line.contains("\"round_") || line.contains("\"dimension_"))
            && JsonEvent::parse(line).is_some_and(|event| event.is_of_review());
    }
    is_logged_by_review(line)
}

fn is_logged_by_review(line: &str) -> bool {
    let record = LogLine::parse(line);
    if record.stamp.is_none() {
        return false;
    }
    match record.message() {
        LogMessage::Event(event) => event.is_of_review(),
        LogMessage::Opened { .. }
        | LogMessage::Reopened { .. }
        | LogMessage::Run(RunEvent::RoundStarted { .. } | RunEvent::Activity { .. }) => true,
        LogMessage::Run(RunEvent::CallEnded { usage, .. }) => usage.dollars.is_some(),
        _ => false,
    }
}

fn read_line(line: &str, lanes: &mut Vec<(String, Progress)>, common: &mut Progress) {
    if !line.trim_start().starts_with('{') {
        return common.read_log_line(line);
    }
    let Some(event) = JsonEvent::parse(line) else {
        common.unreadable_lines += 1;
        return;
    };
    let Some(lane) = event.lane() else {
        return common.read_bare_event(&event);
    };
    if lanes.len() < MAX_LANES && !lanes.iter().any(|(name, _)| *name == lane) {
        lanes.push((lane.clone(), Progress::default()));
    }
    match lanes.iter_mut().find(|(name, _)| *name == lane) {
        Some((_, progress)) => progress.read_bare_event(&event),
        None => common.unreadable_lines += 1,
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    #[test]
    fn a_file_is_a_review_from_its_first_event_and_is_then_read_from_the_start() {
        let mut file = tempfile::NamedTempFile::new().unwrap();
        let mut stream = Stream::new(file.path().into());
        for line in [
            r#"{"type": "note", "dimension": "latency"}"#,
            r#"{"event": "round_end", "winner": "blue"}"#,
            "[10:00:00] WARNING: the disk is nearly full",
        ] {
            writeln!(file, "{line}").unwrap();
            stream.refresh(u64::MAX);
            assert!(!stream.is_review(), "{line}");
        }
        writeln!(
            file,
            r#"{{"type": "dimension_start", "dimension": "cost"}}"#
        )
        .unwrap();
        stream.refresh(u64::MAX);
        assert!(stream.is_review());
        let review = stream.review(Timestamp::UNIX_EPOCH);
        let mut names: Vec<_> = review.dimensions.iter().map(|d| &d.name).collect();
        names.sort();
        assert_eq!(names, ["cost", "latency"]);
    }
}
