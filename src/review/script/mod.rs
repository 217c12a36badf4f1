//! The formats and processes of `review.py`. Our own runner writes the same formats.

pub mod log;
pub mod processes;
pub mod responses;
pub mod tracker;
