//! Journeys through the real binary, by command and in a pseudo-terminal.

#![expect(clippy::unwrap_used, clippy::panic, reason = "a helper that fails should fail its test")]

mod cockpit;
mod sandbox;

mod review;
mod scene;
mod terminal;
