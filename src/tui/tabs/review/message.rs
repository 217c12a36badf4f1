//! What the Review tab is sent.

use crate::review::edits::ReviewEvidence;

pub enum ReviewMessage {
    Search(String),
    /// One that has not been read, by its project and title.
    ShowOlder(Option<String>, String),
    /// For the review with this id.
    Evidence(String, Box<ReviewEvidence>),
}
