//! TODO

pub mod checkpoint;
pub mod markdown;
pub mod sarif;
