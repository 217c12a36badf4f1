//! What the Memory tab is sent.

use super::view::MemoryView;
use crate::error::Result;
use crate::memory::Recalled;

pub enum MemoryMessage {
    Loaded(Box<MemoryView>),
    Search(String),
    Recalled {
        query: String,
        found: Result<Recalled>,
    },
    /// What the person wrote in their editor for the selected item.
    Reworded(String),
}
