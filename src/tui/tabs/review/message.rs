//! What the Review tab is sent.

use crate::review::edits::ReviewEvidence;

pub enum ReviewMessage {
    Search(String),
    /// For the review with this id.
    Evidence(String, Box<ReviewEvidence>),
}
