//! Which of its forms the cockpit takes.

use std::sync::Arc;

use super::watch_request::WatchRequest;
use crate::changes::Since;

#[derive(Clone, Debug)]
pub enum Mode {
    Everything,
    /// Everything, opened on the Changes tab.
    Changes(Since),
    /// Everything, labelled as scripted.
    Demo,
    /// Only the logs and reviews at some paths.
    Watch(Arc<WatchRequest>),
}
