//! What the Review tab is sent.

pub enum ReviewMessage {
    Search(String),
}
