//! What reaches the app, and what it asks the runtime for.

use std::path::PathBuf;
use std::sync::Arc;

use crossterm::event::{KeyEvent, MouseEvent};

use super::dialogs::Dialog;
use super::keys::Action;
use super::log_pages::{Fetched, Window};
use super::tabs::{Facet, MemoryView};
use crate::core::{Context, Plan, Receipt};
use crate::error::Result;
use crate::memory::Recalled;
use crate::question::github::thread::Thread;
use crate::report::details::ReportDetails;
use crate::review::LogSource;
use crate::state::drafts::Draft;
pub use crate::workflow::inbox::Target;
use crate::workflow::snapshot::Snapshot;

/// Something to do away from the screen.
pub type Job<T> = Box<dyn FnOnce(&Context) -> T + Send>;
pub type Planner = Job<Result<Plan>>;

pub enum Event {
    Key(KeyEvent),
    Mouse(MouseEvent),
    Paste(String),
    Redraw,
    /// The terminal has gone.
    Hangup,
    World(Arc<Snapshot>),
    /// The last lines of a followed log.
    Tail(LogSource, Window),
    Fetched(LogSource, Fetched),
    Action(Action),
    Open(Box<dyn Dialog>),
    Go(Target),
    Project(PathBuf),
    Search(String),
    SearchAll(String),
    Facet(Facet),
    Opened(Box<ReportDetails>),
    /// With its issue's URL.
    Thread(String, Result<Thread>),
    CachedThread(String, Thread),
    Memory(Box<MemoryView>),
    /// With its query.
    Recalled(Result<Recalled>, String),
    /// Some bookkeeping went wrong.
    Failed(crate::error::Error),
    /// Plan this and ask the person to confirm.
    Propose(Planner),
    /// Plan and apply this, which the person has confirmed already.
    Perform(Planner),
    /// What should take the place of the waiting dialog that holds this ticket.
    Prepared {
        ticket: u64,
        next: Result<Prepared>,
    },
    Finished(Result<Receipt>),
    Draft(Draft),
    /// What the person wrote in their editor.
    Text(String),
    Effect(Effect),
    /// The next best thing to what was asked for, with a remark that says so.
    Instead(Effect, &'static str),
}

pub enum Prepared {
    Plan(Plan),
    Dialog(Box<dyn Dialog>),
}

pub enum Effect {
    Work(Job<Event>),
    /// Like `Work`, but quitting waits for it.
    Act(Job<Result<Receipt>>),
    Follow(Vec<LogSource>),
    LoadDraft(String),
    SaveDraft(Draft),
    OpenEditor {
        path: PathBuf,
        line: Option<usize>,
    },
    EditText(String),
    Copy(String),
    Notify(String),
    /// How many things wait.
    Title(usize),
    Repaint,
    Suspend,
    Quit,
}

impl Effect {
    /// Our own bookkeeping, which needs no confirmation and is heard of only if it fails.
    pub fn quietly(job: impl FnOnce(&Context) -> Result<()> + Send + 'static) -> Self {
        Self::Work(Box::new(|cx| {
            job(cx).map_or_else(Event::Failed, |()| Event::Redraw)
        }))
    }
}
