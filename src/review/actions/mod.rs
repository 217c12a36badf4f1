//! Every decision about a review, as a plan and the act that follows it.

mod apply;
mod checkpoint;
mod command;
mod finding;
mod found;
mod gate;
mod hold;
mod mark;
mod reopen;
mod request;
mod revert;
mod start;
mod steer;
mod wording;

pub use self::apply::Offer;
pub use self::checkpoint::{refusal_step, refusal_warnings};
pub use self::found::FoundReview;
pub use self::mark::plan as mark;
pub use self::reopen::{after_answer, plan as reopen};
pub use self::request::{ReviewRequest, plan};
pub use self::start::{Start, start};
pub use self::steer::TimeoutAnswer;
