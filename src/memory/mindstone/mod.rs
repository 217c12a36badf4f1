//! TODO

pub mod frontmatter;
pub mod indexer;
pub mod quirks;
