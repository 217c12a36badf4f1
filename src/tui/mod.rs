//! The cockpit. `App` decides and draws, and touches no file, process or clock; `runtime` does, on its behalf.

mod app;
mod canvas;
mod chrome;
mod dialogs;
mod guide;
mod input;
mod journal;
mod keymap;
mod keys;
mod latest;
pub mod log_pages;
mod marking;
mod message;
mod mode;
mod outcome;
mod runtime;
mod sending;
mod shared;
mod tabs;
#[cfg(test)]
mod tests;
mod theme;
mod watch_request;
pub mod widgets;

pub use self::keymap::check_keys;
pub use self::mode::Mode;
pub use self::runtime::run;
pub use self::watch_request::WatchRequest;
