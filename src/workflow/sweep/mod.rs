//! Sweeping a repository with the six reviewers, and writing the checkpoint report.

mod coverage;
mod plan;
mod prompt;
mod queue;
mod reply;
mod request;
mod run;
pub mod saved;
mod unit;

pub use self::plan::{plan, plan_cancel, plan_detached, plan_detached_rerun};
pub use self::request::SweepRequest;
