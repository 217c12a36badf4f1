//! What spans domains or calls agents.

pub mod answers;
pub mod change_review;
pub mod demo;
pub mod doctor;
pub mod feedback;
pub mod inbox;
pub mod interest;
pub mod memory;
pub mod next;
pub mod observer;
pub mod plans;
pub mod presence;
pub mod project;
pub mod read_report;
pub mod resume;
pub mod reviews;
pub mod runner;
pub mod sessions;
pub mod setup;
pub mod snapshot;
pub mod specs;
pub mod sweep;
pub mod tmux;
pub mod tribunal;
pub mod under_way;
