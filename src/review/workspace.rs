//! One workspace on disk, read again only where it has changed.

use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};

use super::dimension::{Dimension, DimensionState};
use super::history::WorkspaceHistory;
use super::native::Hold;
use super::progress::Progress;
use super::script::responses::{self, Findings};
use super::workspace_info::WorkspaceInfo;
use crate::file::tail::{Tail, Tailed};
use crate::file::{self, Stamp};
use crate::process::ProcessId;

/// A script logs something at least this often.
pub const SILENCE: SignedDuration = SignedDuration::from_mins(10);
/// Set-up creates the log well within this.
const SETUP_TIME: SignedDuration = SignedDuration::from_mins(1);

/// How much has changed in a workspace since its review was last assembled.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum WorkspaceChange {
    Nothing,
    /// Something that concerns only its own review.
    Contents,
    /// Something that bears on other reviews: what it is grouped by, or whether its cost is final.
    Shape,
}

pub struct Workspace {
    pub info: Arc<WorkspaceInfo>,
    pub progress: Progress,
    pub process: Option<ProcessId>,
    /// The recorded process, once it has been seen to be gone.
    pub exited: Option<ProcessId>,
    pub doubt: Option<String>,
    pub change: WorkspaceChange,
    log: Tail,
    log_problem: Option<String>,
    log_restarted: bool,
    folder: Option<Stamp>,
    findings: Arc<Findings>,
    findings_stamps: Option<[Option<Stamp>; 2]>,
    soft_timeout: bool,
    hold: Option<Hold>,
    spec_dangles: bool,
}

impl Workspace {
    /// `named` is what the folder's name says.
    pub fn read(named: &WorkspaceInfo, log_budget: u64) -> Self {
        let mut workspace = Self {
            info: Arc::new(named.clone()),
            progress: Progress::default(),
            process: None,
            exited: None,
            doubt: None,
            change: WorkspaceChange::Shape,
            log: Tail::new(named.log()),
            log_problem: None,
            log_restarted: false,
            folder: None,
            findings: Arc::default(),
            findings_stamps: None,
            soft_timeout: false,
            hold: None,
            spec_dangles: false,
        };
        workspace.refresh(log_budget);
        workspace
    }

    pub fn has_log(&self) -> bool {
        self.log.stamp().is_some()
    }

    pub fn is_catching_up(&self) -> bool {
        self.log.is_behind() && self.log_problem.is_none()
    }

    /// It has not ended, and no process is known to work in it.
    pub fn is_unplaced(&self) -> bool {
        self.progress.end.is_none() && self.process.is_none()
    }

    /// Only a resume would change it.
    pub fn is_dormant(&self, now: Timestamp) -> bool {
        self.quiet_for(now) > SILENCE && self.process.is_none() && !self.is_catching_up()
    }

    fn last_activity(&self) -> Option<Timestamp> {
        self.log
            .stamp()
            .or(self.folder)
            .map(|stamp| stamp.modified())
    }

    fn quiet_for(&self, now: Timestamp) -> SignedDuration {
        self.last_activity()
            .map_or(SignedDuration::MAX, |at| now.duration_since(at))
    }

    pub fn note(&mut self, change: WorkspaceChange) {
        self.change = self.change.max(change);
    }

    pub fn refresh(&mut self, log_budget: u64) {
        let had_log = self.has_log();
        let had_ended = self.progress.end.is_some();
        // The log comes first: whatever a line announces as written is then on disk for the reads below.
        self.refresh_log(log_budget);
        if self.has_log() != had_log || self.progress.end.is_some() != had_ended {
            self.note(WorkspaceChange::Shape);
        }
        let folder = Stamp::of(&self.info.dir);
        // Until there is a log, set-up may still be filling the dot files.
        if folder != self.folder || !had_log {
            self.refresh_setup(folder);
        }
        self.refresh_findings();
        self.refresh_hold();
        let soft_timeout = self.progress.end.is_none() && awaits_timeout_answer(&self.info);
        if soft_timeout != self.soft_timeout {
            self.soft_timeout = soft_timeout;
            self.note(WorkspaceChange::Contents);
        }
    }

    fn refresh_hold(&mut self) {
        let can_be_held = self.info.is_native && self.progress.end.is_none();
        let hold = can_be_held.then(|| Hold::of(&self.info.dir)).flatten();
        if hold != self.hold {
            self.hold = hold;
            self.note(WorkspaceChange::Contents);
        }
    }

    fn refresh_log(&mut self, budget: u64) {
        let advanced = self.log.advance(budget, |tailed| match tailed {
            Tailed::Line(line) => self.progress.read_log_line(&String::from_utf8_lossy(line)),
            Tailed::TooLong => self.progress.unreadable_lines += 1,
            Tailed::Restarted => {
                self.progress = Progress::default();
                self.log_restarted = true;
            }
        });
        let has_advanced = advanced == Ok(true);
        let problem = advanced.err().map(|error| error.message);
        if has_advanced || problem != self.log_problem {
            self.log_problem = problem;
            self.note(WorkspaceChange::Contents);
        }
    }

    fn refresh_setup(&mut self, folder: Option<Stamp>) {
        let info = WorkspaceInfo::read(&self.info.dir, self.info.project.clone());
        if info != *self.info {
            self.info = Arc::new(info);
            self.note(WorkspaceChange::Shape);
        }
        if folder != self.folder {
            let spec = self.info.dir.join("spec.md");
            self.spec_dangles = spec.is_symlink() && !spec.exists();
            self.folder = folder;
            self.note(WorkspaceChange::Contents);
        }
    }

    fn refresh_findings(&mut self) {
        let stamps =
            [self.info.tracker(), self.info.dir.join("responses")].map(|path| Stamp::of(&path));
        if self.findings_stamps.replace(stamps) != Some(stamps) {
            self.findings = Arc::new(responses::load(&self.info.dir));
            self.note(WorkspaceChange::Contents);
        }
    }

    pub fn dimension(&self, history: WorkspaceHistory, now: Timestamp) -> Dimension {
        let mut progress = self.progress.clone();
        // A file saved without its last newline has still ended.
        if let Ok(last) = std::str::from_utf8(self.log.unfinished())
            && last.trim_end().ends_with("] REVIEW DONE")
        {
            progress.read_log_line(last);
        }
        // A held runner has nothing to log.
        let quiet_for = if progress.is_held {
            SignedDuration::ZERO
        } else {
            self.quiet_for(now)
        };
        let has_hold = self
            .hold
            .is_some_and(|hold| hold.applies(progress.rounds_finished));
        let state = self.state(&progress, &history, quiet_for);
        let is_running = state == DimensionState::Running;
        Dimension {
            name: self.info.mode.clone(),
            info: self.info.clone(),
            log_path: self.log.path().into(),
            lane: None,
            state,
            process: self.process.filter(|_| is_running),
            orphan: None,
            doubt: self.doubt.clone(),
            progress,
            catching_up: self.is_catching_up(),
            findings: self.findings.clone(),
            has_log: self.has_log(),
            last_activity: self.last_activity(),
            is_silent: is_running && quiet_for >= SILENCE,
            soft_timeout: is_running && self.soft_timeout,
            has_hold: is_running && has_hold,
            history,
            problems: self.problems(),
        }
    }

    fn state(
        &self,
        progress: &Progress,
        history: &WorkspaceHistory,
        quiet_for: SignedDuration,
    ) -> DimensionState {
        let seen_to_exit = history
            .process
            .is_some_and(|(_, resumes)| resumes >= progress.resumes);
        match progress.end.as_ref().map(|end| end.ending) {
            _ if history.being_stopped => DimensionState::Running,
            _ if history.refused_at_resume == Some(progress.resumes) => DimensionState::Refused,
            Some(ending) => ending.into(),
            None if self.process.is_some() || self.doubt.is_some() => DimensionState::Running,
            None if quiet_for >= if self.has_log() { SILENCE } else { SETUP_TIME } => {
                DimensionState::Lost
            }
            None if seen_to_exit && !self.is_catching_up() => DimensionState::Lost,
            // It may be in a container.
            None => DimensionState::Running,
        }
    }

    fn problems(&self) -> Vec<String> {
        let mut problems = Vec::from_iter(self.log_problem.clone());
        problems.extend_from_slice(&self.findings.problems);
        if self.log_restarted {
            problems.push("the log was restarted".into());
        }
        if self.log.has_bare_returns() {
            problems.push("the log's lines end in a carriage return alone; save it with LF".into());
        }
        if self.spec_dangles {
            problems.push("spec.md is a dangling link".into());
        }
        problems
    }
}

/// The script has written its timeout file and nobody has replied in it.
pub fn awaits_timeout_answer(info: &WorkspaceInfo) -> bool {
    file::read_text(&info.timeout_file())
        .ok()
        .flatten()
        .is_some_and(|text| text.as_str().starts_with("timeout:"))
}
