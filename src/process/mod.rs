//! Processes: knowing one for certain, running one to its end, starting one that outlives us, and stopping one.

pub mod child;
pub mod detach;
mod foreground;
pub mod stop;
mod table;

pub use self::foreground::Foreground;
pub use self::table::{Life, Process, ProcessId, ancestors, descendants, find, start_tick, table};
