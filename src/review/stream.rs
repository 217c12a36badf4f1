//! A lone file given to `ca-tui watch`: plain JSONL with a lane for each `dimension`, or a log away from its workspace.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::dimension::{Dimension, DimensionState};
use super::model::Review;
use super::progress::Progress;
use super::script::json_event::JsonEvent;
use super::workspace_info::WorkspaceInfo;
use super::{stage, workspace};
use crate::file;
use crate::file::tail::{Tail, Tailed};

/// More panes than this could not be told apart on any screen.
const MAX_LANES: usize = 16;

pub struct Stream {
    tail: Tail,
    lanes: Vec<(String, Progress)>,
    /// The lines that name no dimension.
    common: Progress,
    problem: Option<String>,
}

impl Stream {
    pub fn new(path: PathBuf) -> Self {
        Self {
            tail: Tail::new(path),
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

    pub fn refresh(&mut self, budget: u64) {
        let Self {
            tail,
            lanes,
            common,
            problem,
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
