//! The plans that agents put up for approval, a person's comments on them, and the answer.

mod answer;
mod comments;
mod model;
pub mod store;

pub use self::answer::{approve, send_back};
pub use self::comments::{add_comment, remove_comments};
pub use self::model::{AgentPlan, PlanComment, PlanState};
