//! One workspace on disk, read again only where it has changed.

use std::path::Path;
use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};

use super::history::Past;
use super::model::{Dimension, LogSource, State};
use super::progress::Progress;
use super::responses::{self, Findings};
use super::setup::Setup;
use crate::system::file::{self, Stamp};
use crate::system::process::ProcessId;
use crate::system::tail::{Tail, Tailed};

/// A producer logs something at least this often.
pub const SILENCE: SignedDuration = SignedDuration::from_mins(10);
/// Set-up creates the log well within this.
const SETUP_TIME: SignedDuration = SignedDuration::from_mins(1);

pub struct Workspace {
    pub setup: Arc<Setup>,
    pub progress: Progress,
    pub process: Option<ProcessId>,
    pub doubt: Option<String>,
    log: Tail,
    log_problem: Option<String>,
    log_restarted: bool,
    folder: Option<Stamp>,
    findings: Arc<Findings>,
    findings_stamps: Option<[Option<Stamp>; 2]>,
    soft_timeout: bool,
    spec_dangles: bool,
}

impl Workspace {
    pub fn new(dir: &Path, project: Option<String>) -> Self {
        let setup = Arc::new(Setup { project, ..Setup::named(dir, None) });
        Self {
            log: Tail::new(setup.log()),
            setup,
            progress: Progress::default(),
            process: None,
            doubt: None,
            log_problem: None,
            log_restarted: false,
            folder: None,
            findings: Arc::default(),
            findings_stamps: None,
            soft_timeout: false,
            spec_dangles: false,
        }
    }

    pub fn has_log(&self) -> bool {
        self.log.stamp().is_some()
    }

    pub fn is_catching_up(&self) -> bool {
        self.log.is_behind() && self.log_problem.is_none()
    }

    pub fn last_activity(&self) -> Option<Timestamp> {
        self.log.stamp().or(self.folder).map(|stamp| stamp.modified())
    }

    /// Says whether anything had changed.
    pub fn refresh(&mut self, log_budget: u64) -> bool {
        // The log comes first: whatever a line announces as written is then on disk for the reads below.
        let had_log = self.has_log();
        let mut changed = self.refresh_log(log_budget);
        let dir = &self.setup.dir.clone();
        let folder = Stamp::of(dir);
        // Until there is a log, set-up may still be filling the dot files.
        if folder != self.folder || !had_log {
            let setup = Setup::read(dir, self.setup.project.clone());
            changed |= folder != self.folder || setup != *self.setup;
            let spec = dir.join("spec.md");
            (self.setup, self.folder, self.spec_dangles) =
                (Arc::new(setup), folder, spec.is_symlink() && !spec.exists());
        }
        let stamps = Some([self.setup.tracker(), dir.join("responses")].map(|path| Stamp::of(&path)));
        if stamps != self.findings_stamps {
            (self.findings, self.findings_stamps) = (Arc::new(responses::load(dir)), stamps);
            changed = true;
        }
        let soft_timeout = self.progress.end.is_none() && awaits_timeout_answer(&self.setup);
        changed | (std::mem::replace(&mut self.soft_timeout, soft_timeout) != soft_timeout)
    }

    fn refresh_log(&mut self, budget: u64) -> bool {
        let advanced = self.log.advance(budget, |tailed| match tailed {
            Tailed::Line(line) => self.progress.read_log_line(&String::from_utf8_lossy(line)),
            Tailed::TooLong => self.progress.unreadable_lines += 1,
            Tailed::Restarted => (self.progress, self.log_restarted) = (Progress::default(), true),
        });
        let problem = advanced.as_ref().err().map(|error| error.message.clone());
        advanced.unwrap_or(false) | (std::mem::replace(&mut self.log_problem, problem.clone()) != problem)
    }

    pub fn dimension(&self, past: Past, now: Timestamp) -> Dimension {
        let mut progress = self.progress.clone();
        // A file saved without its last newline has still ended.
        if let Ok(last) = std::str::from_utf8(self.log.unfinished())
            && last.trim_end().ends_with("] REVIEW DONE")
        {
            progress.read_log_line(last);
        }
        let quiet_for = self.last_activity().map_or(SignedDuration::MAX, |at| now.duration_since(at));
        let state = self.state(&progress, &past, quiet_for);
        let is_running = state == State::Running;
        Dimension {
            name: self.setup.mode.clone(),
            setup: self.setup.clone(),
            log: LogSource { path: self.log.path().into(), lane: None },
            state,
            process: self.process.filter(|_| is_running),
            doubt: self.doubt.clone(),
            progress,
            catching_up: self.is_catching_up(),
            findings: self.findings.clone(),
            has_log: self.has_log(),
            last_activity: self.last_activity(),
            is_silent: is_running && quiet_for >= SILENCE,
            soft_timeout: is_running && self.soft_timeout,
            past,
            problems: self.problems(),
        }
    }

    fn state(&self, progress: &Progress, past: &Past, quiet_for: SignedDuration) -> State {
        let seen_to_exit = past.process.is_some_and(|(_, resumes)| resumes >= progress.resumes);
        match progress.end.as_ref().map(|end| end.ending) {
            _ if past.being_stopped => State::Running,
            _ if past.refused_at_resume == Some(progress.resumes) => State::Refused,
            Some(ending) => ending.into(),
            None if self.process.is_some() || self.doubt.is_some() => State::Running,
            None if quiet_for >= if self.has_log() { SILENCE } else { SETUP_TIME } => State::Lost,
            None if seen_to_exit && !self.is_catching_up() => State::Lost,
            // It may be in a container.
            None => State::Running,
        }
    }

    fn problems(&self) -> Vec<String> {
        let flagged = [
            (self.log_restarted, "the log was restarted"),
            (self.log.has_bare_returns(), "the log's lines end in a carriage return alone; save it with LF"),
            (self.spec_dangles, "spec.md is a dangling link"),
        ];
        let flagged = flagged.into_iter().filter(|(is_so, _)| *is_so).map(|(_, problem)| problem.to_owned());
        self.log_problem.iter().chain(&self.findings.problems).cloned().chain(flagged).collect()
    }
}

/// The producer has written its timeout file and nobody has replied in it.
pub fn awaits_timeout_answer(setup: &Setup) -> bool {
    file::read_text(&setup.timeout_file()).ok().flatten().is_some_and(|text| text.starts_with("timeout:"))
}
