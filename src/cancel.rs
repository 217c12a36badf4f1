//! One process-wide request to stop, which long waits and agent calls check.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

static IS_REQUESTED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

pub fn request() {
    IS_REQUESTED.store(true, Ordering::SeqCst);
}

pub fn is_requested() -> bool {
    IS_REQUESTED.load(Ordering::SeqCst)
}

/// Turns the signals that would kill us into a request, so that an agent we started is not left behind.
pub fn on_signals() {
    for signal in [SIGTERM, SIGINT, SIGHUP] {
        // This fails only for signals that cannot be caught.
        let _ = signal_hook::flag::register(signal, IS_REQUESTED.clone());
    }
}
