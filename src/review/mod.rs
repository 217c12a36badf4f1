//! Design reviews: reading what `review.py` or our own runner writes, and steering them.
//!
//! `index` reads, `actions` decides, and `recovery` finishes what a crash cut short. Reading never calls the other two.

pub mod actions;
mod allowed;
mod dimension;
pub mod edits;
pub mod export;
pub mod finding;
mod group;
mod hearing;
pub mod history;
mod index;
pub mod json;
mod model;
pub mod native;
pub mod outcome;
pub mod overlap;
pub mod progress;
pub mod recovery;
pub mod script;
mod stage;
mod stream;
pub mod wait;
mod workspace;
pub mod workspace_info;

pub use self::allowed::ReviewAction;
pub use self::dimension::{Dimension, DimensionState, NoteState, Warning};
pub use self::hearing::Hearing;
pub use self::index::{OlderReview, ReviewIndex, ScanDepth, WatchedPaths};
pub use self::model::{Estimate, Need, Review, Stage};
