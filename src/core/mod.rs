//! The machine: files, processes, time and settings. Nothing here knows what a review or a report is.

pub mod config;
pub mod context;
pub mod plan;
pub mod projects;

pub use self::context::{Context, SessionId};
pub use self::plan::{AgentMessage, Deliver, Plan, Preview, Receipt};
