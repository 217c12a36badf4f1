//! The cockpit. `App` decides and draws, and touches no file, process or clock; `runtime` does, on its behalf.

mod app;
mod canvas;
mod chrome;
pub mod dialogs;
mod event;
mod keymap;
mod keys;
mod latest;
pub mod log_pages;
mod runtime;
mod shared;
mod tabs;
#[cfg(test)]
mod tests;
mod theme;
pub mod widgets;

use std::path::PathBuf;

pub use self::keymap::check_keys;
pub use self::runtime::run;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Mode {
    Everything,
    /// Everything, labelled as scripted.
    Demo,
    /// Only the Review tab, on these paths.
    Watch(Vec<PathBuf>),
}
