//! TODO

pub mod checkpoint;
pub mod tribunal;
