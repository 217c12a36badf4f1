//! Journeys through the real binary, by command and in a pseudo-terminal.

#![expect(
    clippy::unwrap_used,
    clippy::panic,
    reason = "a helper that fails should fail its test"
)]

mod addressing;
mod adversity;
mod answering;
mod change_review;
mod changes;
mod clones;
mod cockpit;
mod commenting;
mod contract;
mod evidence;
mod faults;
mod feedback;
mod forbidden;
mod github;
mod hooks;
mod indexing;
mod mcp;
mod memory;
mod plans;
mod real;
mod real_use;
mod report_reading;
mod reports;
mod review;
mod sandbox;
mod scene;
mod sessions;
mod setup;
mod supervised;
mod sweep;
mod terminal;
mod tribunal;
