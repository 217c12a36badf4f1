//! Checkpoint reports: what they say, how far they can be trusted, and what has changed since.

pub mod agent_reading;
mod catalog;
pub mod check;
pub mod compare;
pub mod details;
pub mod export;
mod finding;
pub mod formats;
pub mod harvest;
pub mod json;
pub mod marks;
mod model;
pub mod overrides;
pub mod reviewed_code;
#[cfg(test)]
mod tests;
mod trust;
pub mod unit;

pub use self::catalog::{ReportCatalog, ReportFile, latest, predecessor, records_dir};
pub use self::model::{
    Anchors, Disposition, Finding, Location, Report, ReportKind, ReportVerdict, Severity,
};
pub use self::trust::{Extent, Trust};
