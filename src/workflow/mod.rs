//! What spans domains or calls agents.

pub mod observer;
