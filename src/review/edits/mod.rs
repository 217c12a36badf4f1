//! What a review has done to its spec, and which finding each edit answers.

mod committed;
mod credit;
mod listings;
pub mod recorded;
mod reversal;
pub mod section;

use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use self::credit::Credits;
pub use self::listings::ReviewEvidence;
pub use self::reversal::Reversal;
use super::{Dimension, Review};
use crate::code::{Content, Diff};
use crate::git;

/// One change to the spec.
#[derive(Clone, Debug)]
pub struct Edit {
    pub diff: Arc<Diff>,
    /// The findings that it answers. With several, nothing tells which part answers which.
    pub findings: Vec<String>,
    /// "round 2", or "commit 8e4c537".
    pub origin: String,
}

/// An edit that was claimed and cannot be shown.
#[derive(Clone, Debug)]
pub struct Gap {
    /// None, if it is not known whose it was.
    pub findings: Vec<String>,
    pub why: String,
}

#[derive(Clone, Debug, Default)]
pub struct Edits {
    /// Oldest first.
    pub list: Vec<Edit>,
    pub gaps: Vec<Gap>,
}

impl Edits {
    pub fn of(dimension: &Dimension) -> Self {
        let Some(spec) = SpecFile::of(dimension) else {
            return Self::default();
        };
        if dimension.info.is_native {
            recorded::read(&dimension.info.dir, &spec.name)
        } else {
            committed::read([&*dimension.info], &spec)
        }
    }
}

/// The real spec, within the project that it must not lead out of.
#[derive(Clone, Debug)]
pub struct SpecFile {
    pub root: PathBuf,
    /// Its path from there.
    pub name: String,
}

impl SpecFile {
    pub fn of(dimension: &Dimension) -> Option<Self> {
        let path = dimension.info.spec.as_deref()?;
        let folder = path.parent().unwrap_or(Path::new(""));
        let root = Some(dimension.info.source_dir())
            .filter(|dir| path.starts_with(dir))
            .unwrap_or_else(|| git::top(folder).unwrap_or(folder).into());
        let name = path.strip_prefix(&root).ok()?.to_string_lossy().into();
        Some(Self { root, name })
    }

    pub fn of_review(review: &Review) -> Option<Self> {
        review.dimensions.iter().find_map(Self::of)
    }

    pub fn content(&self) -> Content {
        Content::in_project(&self.root, &self.name)
    }
}
