//! Reading reports: one module for each format.

pub mod checkpoint;
pub mod tribunal;
