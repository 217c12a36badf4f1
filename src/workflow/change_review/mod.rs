//! Reviewing a change with the sweep's reviewers. It writes nothing in the project.

mod frozen;
mod json;
mod kept;
mod panel;
mod parts;
mod plan;
mod pull_request;
mod reviewed;
mod run;
mod saved;

pub use self::frozen::Subject;
pub use self::json::ChangeReviewJson;
pub use self::plan::{ReviewRequest, plan, plan_detached, plan_refuse};
pub use self::reviewed::ReviewedChange;
pub use self::saved::ReviewFolder;
