//! The parts of answering a plan that need reviews or feedback.

pub mod inbox;
mod message;
mod review;
mod send;

pub use self::review::{review_of, start_review};
pub use self::send::send_back;
