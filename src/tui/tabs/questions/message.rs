//! What the Questions tab is sent.

use crate::error::Result;
use crate::question::evidence::QuestionEvidence;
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
    Gathered(Box<Gathered>),
    Search(String),
    /// For the answer that is being written.
    Text(WholeText),
}

/// What a worker has found out about one question.
pub struct Gathered {
    pub id: String,
    pub evidence: QuestionEvidence,
    /// For a review's question, whether an answer would still be heard.
    pub outlook: Option<String>,
}
