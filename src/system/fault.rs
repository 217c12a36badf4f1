//! Places where a test can have the process die, to show that a crash there loses nothing and repeats nothing.

/// `CA_TUI_FAULT=N` kills a debug build at the Nth point it reaches; `CA_TUI_FAULT=panic:NAME` panics at that one.
pub const SWITCH: &str = "CA_TUI_FAULT";

/// Does nothing in a release build.
pub fn point(name: &str) {
    use std::sync::atomic::{AtomicU32, Ordering};
    static REACHED: AtomicU32 = AtomicU32::new(0);
    let Some(wanted) = cfg!(debug_assertions).then(|| std::env::var(SWITCH).ok()).flatten() else { return };
    assert!(wanted.strip_prefix("panic:") != Some(name), "a fault was injected at \"{name}\"");
    if wanted.parse() == Ok(REACHED.fetch_add(1, Ordering::SeqCst) + 1) {
        let _ = rustix::process::kill_process(rustix::process::getpid(), rustix::process::Signal::KILL);
    }
}
