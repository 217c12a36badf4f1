//! A person's comments on code, and findings they have picked, on their way to an agent and back.

mod add;
mod anchor;
pub mod cards;
mod close;
mod copies;
pub mod delivery;
pub mod json;
pub mod messages;
mod model;
mod place;
mod reply;
mod send;
pub mod store;
mod tree;

pub use self::add::{NewFeedback, add};
pub use self::close::{close, record_recheck, require_person, unchanged};
pub use self::model::{Feedback, FeedbackState, PickedFinding};
pub use self::reply::{Claim, reply};
pub use self::send::Outgoing;
