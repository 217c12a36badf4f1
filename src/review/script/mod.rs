//! TODO

pub mod log;
pub mod processes;
pub mod responses;
pub mod tracker;
