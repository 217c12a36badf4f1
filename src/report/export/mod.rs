//! Writing reports: one module for each format.

pub mod checkpoint;
pub mod markdown;
pub mod sarif;
