//! A run is anything that works for a while and logs as it goes: a review's dimension, or a sweep's reviewer.
//!
//! This is all that a live pane knows of one. A new kind of run gives a `RunStatus`, and a `LogFormat` if it does not
//! write our own `EventLog`.

mod event;
pub mod event_log;
mod log;
pub mod record;
mod status;
pub mod usage;

pub use self::event::{Ending, RunEvent, Tone};
pub use self::log::{Bookmark, LogEntry, LogFormat, LogSource};
pub use self::status::{RunState, RunStatus};
pub use self::usage::Usage;
