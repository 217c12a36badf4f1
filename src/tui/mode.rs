//! Which of its forms the cockpit takes.

use std::path::PathBuf;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Mode {
    Everything,
    /// Everything, labelled as scripted.
    Demo,
    /// Only the Review tab, on these paths.
    Watch(Vec<PathBuf>),
}
