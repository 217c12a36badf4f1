//! What reaches the app, and what it asks the runtime for.

use std::path::PathBuf;
use std::sync::Arc;

use crossterm::event::{KeyEvent, MouseEvent};

use super::dialog::Dialog;
use super::feed::{Fetched, Window};
use super::keys::Action;
use crate::review::LogSource;
use crate::system::{Context, Plan, Receipt, Result};
use crate::workflow::observer::World;

/// Something to do away from the screen.
pub type Job<T> = Box<dyn FnOnce(&Context) -> T + Send>;
pub type Planner = Job<Result<Plan>>;

/// A thing that can be shown, from wherever one is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Target {
    Review { id: String, dimension: Option<String> },
}

pub enum Event {
    Key(KeyEvent),
    Mouse(MouseEvent),
    Paste(String),
    Redraw,
    /// The terminal has gone.
    Hangup,
    World(Arc<World>),
    /// The last lines of a followed log.
    Tail(LogSource, Window),
    Fetched(LogSource, Fetched),
    Action(Action),
    Open(Box<dyn Dialog>),
    Go(Target),
    Search(String),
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
    /// Text for the open text box, from its draft or the person's editor.
    Text(String),
    Effect(Effect),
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
    SaveDraft {
        key: String,
        text: String,
    },
    OpenEditor {
        path: PathBuf,
        line: Option<usize>,
    },
    EditText(String),
    Copy(String),
    Repaint,
    Suspend,
    Quit,
}
