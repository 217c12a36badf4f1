//! The cockpit. `App` decides and draws, and touches no file, process or clock; `runtime` does, on its behalf.

mod alerts;
mod app;
mod canvas;
mod chrome;
mod desk;
mod dialog;
mod event;
mod feed;
mod follower;
mod input;
mod keymap;
mod keys;
mod latest;
mod outside;
mod runtime;
mod tabs;
mod terminal;
#[cfg(test)]
mod tests;
mod theme;
pub mod widgets;

use std::path::PathBuf;

pub use keymap::check_keys;
pub use runtime::run;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Mode {
    Everything,
    /// Everything, labelled as scripted.
    Demo,
    /// Only the Review tab, on these paths.
    Watch(Vec<PathBuf>),
}
