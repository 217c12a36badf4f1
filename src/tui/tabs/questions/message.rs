//! What the Questions tab is sent.

use crate::error::Result;
use crate::question::github::thread::Thread;
use crate::tui::input::WholeText;

pub enum QuestionsMessage {
    /// The thread of the issue at this URL.
    Thread {
        url: String,
        fetched: Result<Thread>,
    },
    CachedThread {
        url: String,
        thread: Thread,
    },
    Search(String),
    /// For the answer that is being written.
    Text(WholeText),
}
