//! Sweeping a repository with the six reviewers, and writing the checkpoint report.

mod coverage;
pub mod kind;
mod plan;
mod prompt;
mod queue;
mod reply;
mod request;
mod run;
pub mod saved;
mod unit;

pub use self::coverage::ProjectFiles;
pub use self::plan::{
    detached, estimate, launch, plan, plan_cancel, plan_detached, plan_detached_rerun,
};
pub use self::prompt::prompt_for;
pub use self::queue::{AT_ONCE, share_out};
pub use self::reply::{Found, Rating};
pub use self::request::SweepRequest;
pub use self::run::SweepCost;
pub use self::unit::{Answer, Reviewers, SweepProgress, owner};
