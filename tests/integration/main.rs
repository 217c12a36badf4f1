//! Journeys through the real binary, by command and in a pseudo-terminal.

#![expect(clippy::unwrap_used, clippy::panic, reason = "a helper that fails should fail its test")]

mod answering;
mod github;
mod hooks;
mod indexing;
mod mcp;
mod memory;
mod reports;
mod setup;
mod supervised;
mod sweep;

mod cockpit;
mod sandbox;

mod review;
mod scene;
mod terminal;
