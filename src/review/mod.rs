//! Dimensional design reviews: reading what their producers write, and steering them.

pub mod activity;
mod board;
pub mod decide;
mod dimension;
pub mod finding;
mod group;
pub mod history;
pub mod json;
pub mod log;
mod model;
pub mod native;
pub mod overlap;
pub mod producer;
pub mod progress;
mod responses;
pub mod setup;
mod stage;
mod stream;
pub mod tracker;
mod wait;
mod workspace;

pub use board::{Board, Effort};
pub use model::{Dimension, Estimate, LogSource, Need, Review, Stage, State};
pub use wait::wait;
