//! What spans domains or calls agents.

pub mod demo;
pub mod observer;
pub mod reviews;
pub mod runner;
pub mod sweep;
