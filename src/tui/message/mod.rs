//! What reaches the app, and what it asks for in return.
//!
//! Every message names its receiver, so a reply finds whoever asked for it, whichever tab is shown by then.

mod dialog;
mod effect;

use std::path::PathBuf;
use std::sync::Arc;

use serde::Serialize;

pub use self::dialog::{Dialog, DialogContext, DialogMessage, DialogResponse, Prepared};
pub use self::effect::{Effect, Job};
use super::input::Input;
use super::keys::Action;
use super::log_pages::{LogNews, LogOwner};
use super::tabs::changes::message::ChangesMessage;
use super::tabs::memory::message::MemoryMessage;
use super::tabs::plan::message::PlanMessage;
use super::tabs::questions::message::QuestionsMessage;
use super::tabs::reports::message::ReportsMessage;
use super::tabs::review::message::ReviewMessage;
use super::tabs::watch::message::WatchMessage;
use crate::core::{Context, Plan, Receipt};
use crate::error::{Error, Result};
use crate::workflow::inbox::Target;
use crate::workflow::snapshot::Snapshot;

pub enum Message {
    Input(Input),
    App(AppMessage),
    /// For the dialog that is on top.
    Dialog(DialogMessage),
    Log(LogOwner, LogNews),
    /// What to look for in the transcript that the Inbox shows.
    SearchSession(String),
    Review(ReviewMessage),
    Reports(ReportsMessage),
    Questions(QuestionsMessage),
    Plan(PlanMessage),
    Memory(MemoryMessage),
    Changes(ChangesMessage),
    Watch(WatchMessage),
}

pub enum AppMessage {
    Redraw,
    /// The code on the screen has its colours.
    Coloured,
    /// The terminal has gone.
    Hangup,
    Snapshot(Arc<Snapshot>),
    Action(Action),
    Go(Target),
    ChooseProject(PathBuf),
    Open(Box<dyn Dialog>),
    /// Work out a plan to confirm, or the next dialog.
    Prepare(Job<Result<Prepared>>),
    /// Plan and apply what the person has confirmed already.
    Perform(Job<Result<Plan>>),
    Finished(Result<Receipt>),
    /// A mark was made, or taken back.
    Marked(Result<Receipt>),
    /// Some bookkeeping went wrong.
    Failed(Error),
    Effect(Effect),
    /// The next best thing to what was asked for, with a remark that says so.
    Instead(Effect, &'static str),
}

impl From<AppMessage> for Message {
    fn from(message: AppMessage) -> Self {
        Self::App(message)
    }
}

impl Message {
    pub fn action(action: Action) -> Self {
        AppMessage::Action(action).into()
    }

    pub fn go(target: Target) -> Self {
        AppMessage::Go(target).into()
    }

    pub fn open(dialog: impl Dialog + 'static) -> Self {
        AppMessage::Open(Box::new(dialog)).into()
    }

    pub fn effect(effect: Effect) -> Self {
        AppMessage::Effect(effect).into()
    }

    pub fn prepare(job: impl FnOnce(&Context) -> Result<Prepared> + Send + 'static) -> Self {
        AppMessage::Prepare(Box::new(job)).into()
    }

    /// Plans, and asks the person to confirm.
    pub fn propose<T: Serialize + 'static>(
        planner: impl FnOnce(&Context) -> Result<Plan<T>> + Send + 'static,
    ) -> Self {
        Self::prepare(|cx| Ok(Prepared::Plan(planner(cx)?.into_any())))
    }

    pub fn perform<T: Serialize + 'static>(
        planner: impl FnOnce(&Context) -> Result<Plan<T>> + Send + 'static,
    ) -> Self {
        AppMessage::Perform(Box::new(|cx| Ok(planner(cx)?.into_any()))).into()
    }
}
