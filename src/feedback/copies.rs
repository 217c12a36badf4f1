//! Copies of files as they once were, each named by its content.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::model::Feedback;
use super::store;
use crate::code::Source;
use crate::core::Context;
use crate::error::Result;
use crate::{file, git, text};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct CopyId(String);

impl CopyId {
    fn of(text: &str) -> Self {
        Self(git::content_id(text.as_bytes()).unwrap_or_else(|| text::fingerprint(&[text])))
    }
}

pub struct Copies {
    dir: PathBuf,
}

impl Copies {
    pub fn of(cx: &Context, checkout: &Path) -> Self {
        Self {
            dir: store::dir(cx, checkout).join("copies"),
        }
    }

    pub fn keep(&self, source: &Source) -> Result<CopyId> {
        let id = CopyId::of(source.text());
        if self.read(&id, &source.name).is_none() {
            file::replace_private(&self.dir.join(&id.0), source.text().as_bytes())?;
        }
        Ok(id)
    }

    /// `None` if the copy is missing or damaged.
    pub fn read(&self, id: &CopyId, name: &str) -> Option<Arc<Source>> {
        if !id.0.bytes().all(|byte| byte.is_ascii_hexdigit()) {
            return None;
        }
        let text = String::from_utf8(file::read(&self.dir.join(&id.0)).ok()??).ok()?;
        (CopyId::of(&text) == *id).then(|| Source::new(name, text))
    }

    /// Removes the copies that none of `feedback` needs. The caller holds the lock.
    pub fn keep_only_for(&self, feedback: &[Feedback]) {
        let mut needed = HashSet::new();
        for feedback in feedback {
            let trees = feedback.before.iter().chain(&feedback.after);
            let ids = trees.flat_map(|tree| tree.copies()).chain(&feedback.shown);
            needed.extend(ids.map(|id| id.0.as_str()));
        }
        for path in file::list(&self.dir) {
            if !needed.contains(file::name(&path).as_str()) {
                // One that stays only takes room.
                let _ = file::remove(&path);
            }
        }
    }
}
