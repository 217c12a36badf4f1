//! Coding agents: calling one for a reply in JSON, and knowing the sessions that people have open with them.
//!
//! All that is particular to one agent is in its file in `adapters`.

mod adapter;
pub mod adapters;
mod call;
mod configured;
pub mod hook_event;
pub mod host;
pub mod live;
pub mod prompt;
pub mod reply;
pub mod running;
pub mod session;
mod shell;
mod stream;
pub mod tracking;
pub mod waiting;

pub use self::call::{Call, CallFailure, CallNews, Caller};
pub use self::configured::Agent;
