//! What the app asks the runtime to do for it.

use std::path::PathBuf;

use super::{AppMessage, Message};
use crate::core::{Context, Receipt};
use crate::error::Result;
use crate::process::Foreground;
use crate::run::LogSource;
use crate::state::drafts::Draft;
use crate::tui::input::WholeText;
use crate::tui::log_pages::LogOwner;
use crate::tui::tabs::changes::message::Followed;
use crate::workflow::interest::Wanted;

/// Something to do away from the screen.
pub type Job<T> = Box<dyn FnOnce(&Context) -> T + Send>;

pub enum Effect {
    /// Runs on a thread of its own, and is abandoned on quitting.
    Work(Job<Message>),
    /// Runs after everything that was queued before it. Quitting waits for the queue.
    Queue(Job<Message>),
    /// A confirmed action, on a thread of its own. Quitting waits for it.
    Act(Job<Result<Receipt>>),
    /// Follow these logs, in place of those that the same owner asked for before.
    Follow(LogOwner, Vec<LogSource>),
    /// Follow this checkout, or none.
    FollowChanges(Option<Followed>),
    LoadDraft {
        key: String,
        reply: fn(WholeText) -> Message,
    },
    SaveDraft(Draft),
    OpenEditor {
        path: PathBuf,
        line: Option<usize>,
    },
    /// Have the observer read some history.
    Want(Wanted),
    /// Text that no draft holds.
    EditText {
        text: String,
        reply: fn(WholeText) -> Message,
    },
    EditDraft {
        draft: Draft,
        reply: fn(WholeText) -> Message,
    },
    /// Give a program the terminal until it ends.
    HandOver(Foreground),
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
    pub fn write(job: impl FnOnce(&Context) -> Result<()> + Send + 'static) -> Self {
        Self::Queue(Box::new(|cx| match job(cx) {
            Ok(()) => AppMessage::Redraw.into(),
            Err(error) => AppMessage::Failed(error).into(),
        }))
    }
}
