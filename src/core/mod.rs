//! What every part of ca-tui works with: its context, its config, and the shape of an action.

pub mod config;
pub mod context;
mod delivery;
mod lock_key;
mod mark;
mod plan;
pub mod projects;

pub use self::context::{Context, FrontEnd, SessionId};
pub use self::delivery::{AgentMessage, Deliver, Delivered};
pub use self::lock_key::LockKey;
pub use self::mark::Mark;
pub use self::plan::{AnyData, Plan, Preview, PreviewDetail, Receipt};
