//! Processes: knowing one for certain, running one to its end, starting one that outlives us, and stopping one.

pub mod child;
pub mod detach;
pub mod stop;
mod table;

pub use self::table::{Life, Process, ProcessId, ancestors, descendants, find, start_tick, table};
