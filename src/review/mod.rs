//! Dimensional design reviews: reading what their producers write, and steering them.

pub mod actions;
pub mod activity;
mod dimension;
pub mod finding;
mod group;
pub mod history;
mod index;
pub mod json;
mod model;
pub mod native;
pub mod overlap;
pub mod progress;
pub mod script;
mod stage;
mod stream;
mod wait;
mod workspace;
pub mod workspace_info;

pub use self::index::{ReviewIndex, ScanDepth};
pub use self::model::{Dimension, DimensionState, Estimate, LogSource, Need, Review, Stage};
pub use self::wait::wait;
