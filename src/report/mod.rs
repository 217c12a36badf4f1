//! Checkpoint reports: what they say, how far they can be trusted, and what has changed since.

pub mod check;
pub mod compare;
pub mod export;
mod finding;
pub mod harvest;
pub mod json;
pub mod marks;
mod model;
pub mod opened;
pub mod overrides;
mod parse;
#[cfg(test)]
mod pitfalls;
pub mod sarif;
mod shelf;
mod tribunal;
pub mod unit;
pub mod write;

pub use model::{Anchors, Disposition, Finding, Kind, Location, Report, Severity};
pub use shelf::{Entry, Shelf, predecessor, records_dir};
