//! Doing as MindStone does: how it reads frontmatter, and its own index.

pub mod frontmatter;
pub mod indexer;
pub mod quirks;
