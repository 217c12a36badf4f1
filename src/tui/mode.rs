//! Which of its forms the cockpit takes.

use std::sync::Arc;

use super::watch_request::WatchRequest;

#[derive(Clone, Debug)]
pub enum Mode {
    Everything,
    /// Everything, labelled as scripted.
    Demo,
    /// Only the logs and reviews at some paths.
    Watch(Arc<WatchRequest>),
}
