//! What every tab shares: the latest snapshot, the dialogs, and the way to ask for things.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use jiff::Timestamp;
use serde::Serialize;

use super::dialogs::Pending;
use super::message::{Dialog, DialogMessage, Job};
use super::outcome::LastOutcome;
use super::sending::Ticks;
use crate::core::{Context, Plan, Receipt};
use crate::error::Result;
use crate::tui::message::Effect;
use crate::tui::message::Message;
use crate::tui::message::Prepared;
use crate::workflow::project::Project;
use crate::workflow::snapshot::Snapshot;

pub const NO_PROJECT: &str = "No project is open. Start ca-tui in one, or with -C.";

/// The wall clock is for showing, and the monotonic one for guards, which a clock that jumps must not defeat.
#[derive(Clone, Copy, Debug)]
pub struct Moment {
    pub wall: Timestamp,
    pub instant: Instant,
}

pub struct Shared {
    pub cx: Arc<Context>,
    pub snapshot: Arc<Snapshot>,
    pub now: Moment,
    /// The last one takes all keys.
    pub dialogs: Vec<Box<dyn Dialog>>,
    pub outcome: LastOutcome,
    /// A remark in the footer, until the next key.
    pub remark: Option<String>,
    pub acts_under_way: usize,
    pub effects: Vec<Effect>,
    pub follow_ups: Vec<Message>,
    pub chosen_project: Option<PathBuf>,
    /// The Inbox is shown, and another tab draws its selected row.
    pub is_previewing: bool,
    /// That row's project, which takes the chosen one's place meanwhile.
    pub previewed_project: Option<PathBuf>,
    pub ticks: Ticks,
    tickets: u64,
}

impl Shared {
    pub fn new(cx: Arc<Context>, now: Moment) -> Self {
        let snapshot = Arc::default();
        Self {
            cx,
            snapshot,
            now,
            dialogs: Vec::new(),
            outcome: LastOutcome::default(),
            is_previewing: false,
            previewed_project: None,
            remark: None,
            acts_under_way: 0,
            effects: Vec::new(),
            follow_ups: Vec::new(),
            chosen_project: None,
            ticks: Ticks::default(),
            tickets: 0,
        }
    }

    pub fn open(&mut self, dialog: impl Dialog + 'static) {
        self.open_boxed(Box::new(dialog));
    }

    pub fn open_boxed(&mut self, dialog: Box<dyn Dialog>) {
        self.effects.extend(dialog.on_open());
        self.dialogs.push(dialog);
    }

    /// The project that the tabs show.
    pub fn project(&self) -> Option<&Arc<Project>> {
        let projects = &self.snapshot.projects;
        let previewed = self
            .previewed_project
            .as_ref()
            .filter(|_| self.is_previewing);
        let wanted = previewed.or(self.chosen_project.as_ref());
        projects
            .iter()
            .find(|project| Some(&project.dir) == wanted)
            .or(projects.first())
    }

    pub fn project_or_say(&mut self) -> Option<Arc<Project>> {
        if self.project().is_none() {
            self.remark(NO_PROJECT);
        }
        self.project().cloned()
    }

    pub fn propose_in_project(&mut self, planner: fn(&Context, &Path) -> Result<Plan>) {
        if let Some(project) = self.project_or_say() {
            self.propose(move |cx| planner(cx, &project.dir));
        }
    }

    /// Has the app handle `message` as soon as it has finished with the present one.
    pub fn send(&mut self, message: Message) {
        self.follow_ups.push(message);
    }

    pub fn remark(&mut self, remark: impl Into<String>) {
        self.remark = Some(remark.into());
    }

    pub fn report(&mut self, outcome: Result<Receipt>) {
        self.outcome.show(outcome, self.now.instant);
    }

    pub fn work(&mut self, job: impl FnOnce(&Context) -> Message + Send + 'static) {
        self.effects.push(Effect::Work(Box::new(job)));
    }

    pub fn propose<T: Serialize + 'static>(
        &mut self,
        planner: impl FnOnce(&Context) -> Result<Plan<T>> + Send + 'static,
    ) {
        self.prepare(|cx| Ok(Prepared::Plan(planner(cx)?.into_any())));
    }

    pub fn prepare(&mut self, job: impl FnOnce(&Context) -> Result<Prepared> + Send + 'static) {
        let job = self.behind_pending_dialog(job);
        self.effects.push(Effect::Work(job));
    }

    /// For a job that has to see every write that was asked for before it.
    pub fn prepare_after_writes(
        &mut self,
        job: impl FnOnce(&Context) -> Result<Prepared> + Send + 'static,
    ) {
        let job = self.behind_pending_dialog(job);
        self.effects.push(Effect::Queue(job));
    }

    /// Opens a dialog at once, so that keys typed while the job runs go nowhere else.
    fn behind_pending_dialog(
        &mut self,
        job: impl FnOnce(&Context) -> Result<Prepared> + Send + 'static,
    ) -> Job<Message> {
        self.tickets += 1;
        let ticket = self.tickets;
        self.outcome.hide();
        self.open(Pending { ticket });
        Box::new(move |cx| {
            Message::Dialog(DialogMessage::Prepared {
                ticket,
                next: job(cx),
            })
        })
    }

    pub fn perform(&mut self, planner: Job<Result<Plan>>) {
        self.dialogs.clear();
        self.outcome.hide();
        self.acts_under_way += 1;
        self.effects
            .push(Effect::Act(Box::new(|cx| planner(cx)?.apply(cx))));
    }

    pub fn copy(&mut self, text: String) {
        self.effects.push(Effect::Copy(text));
    }
}
