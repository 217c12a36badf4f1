//! The formats and processes of `review.py`. Our own runner writes the same formats.

pub mod json_event;
pub mod log;
pub mod pane_log;
pub mod processes;
pub mod refused_log;
pub mod responses;
pub mod tracker;
