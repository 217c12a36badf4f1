//! TODO

pub mod drafts;
pub mod journal;
pub mod launch;
