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

pub use self::plan::{detached, estimate, plan, plan_cancel, plan_detached, plan_detached_rerun};
pub use self::prompt::prompt_for;
pub use self::queue::{AT_ONCE, locked, share_out};
pub use self::request::SweepRequest;
pub use self::run::SweepCost;
pub use self::unit::{Reviewers, SweepProgress, owner};
