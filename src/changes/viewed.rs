//! Which files the person has viewed, with a copy of each, so that a later change shows only what is new.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::file::{FileChange, Reading};
use crate::code::Content;
use crate::core::{Context, LockKey};
use crate::error::Result;
use crate::file::{self, record};
use crate::text;

const KEPT_FOR: SignedDuration = SignedDuration::from_hours(30 * 24);

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Viewed {
    #[default]
    No,
    Yes,
    /// This version was viewed, and it has changed since.
    Earlier(String),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Viewing {
    version: String,
    /// What it was being compared with. A viewing of another change says nothing about this one.
    old: Option<String>,
    at: Timestamp,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Viewings {
    /// By path. A file may have one for its uncommitted change, and one for its branch's.
    files: BTreeMap<String, Vec<Viewing>>,
}

fn dir(cx: &Context, checkout: &Path) -> PathBuf {
    cx.state_for("viewed", &checkout.to_string_lossy())
}

pub fn path(cx: &Context, checkout: &Path) -> PathBuf {
    dir(cx, checkout).join("viewed.json")
}

fn copy_path(cx: &Context, checkout: &Path, version: &str) -> PathBuf {
    dir(cx, checkout)
        .join("copies")
        .join(text::fingerprint(&[version]))
}

/// `None` if it was not text.
pub(super) fn copy(cx: &Context, checkout: &Path, version: &str, name: &str) -> Option<Content> {
    Some(Content::of_file(&copy_path(cx, checkout, version), name))
        .filter(|copy| copy.source().is_some())
}

impl Viewings {
    pub fn load(cx: &Context, checkout: &Path) -> Result<Self> {
        Ok(record::load(&path(cx, checkout))?.unwrap_or_default())
    }

    pub fn of(&self, file: &FileChange) -> Viewed {
        let mut viewings = self.files.get(file.path()).into_iter().flatten();
        match viewings.find(|viewing| viewing.old == file.difference.old) {
            Some(viewing) if viewing.version == file.version => Viewed::Yes,
            Some(viewing) => Viewed::Earlier(viewing.version.clone()),
            None => Viewed::No,
        }
    }
}

/// The mark is for the version that was on the screen, whatever the file holds by now.
pub fn set(cx: &Context, checkout: &Path, reading: &Reading, is_viewed: bool) -> Result<()> {
    let path = path(cx, checkout);
    let _lock = cx.lock(LockKey::File(&path))?;
    let Viewings { mut files } = Viewings::load(cx, checkout)?;
    let viewings = files.entry(reading.path.clone()).or_default();
    viewings.retain(|viewing| viewing.old != reading.old);
    let copy = copy_path(cx, checkout, &reading.version);
    if is_viewed {
        viewings.push(Viewing {
            version: reading.version.clone(),
            old: reading.old.clone(),
            at: cx.now(),
        });
        if let Some(source) = &reading.source {
            file::replace_private(&copy, source.text().as_bytes())?;
        }
    }
    files.retain(|_, viewings| {
        viewings.retain(|viewing| cx.now().duration_since(viewing.at) < KEPT_FOR);
        !viewings.is_empty()
    });
    let versions = files.values().flatten().map(|viewing| &viewing.version);
    let wanted: HashSet<_> = versions
        .map(|version| copy_path(cx, checkout, version))
        .collect();
    record::save(&path, &Viewings { files })?;
    let copies = file::list(&dir(cx, checkout).join("copies"));
    copies
        .iter()
        .filter(|copy| !wanted.contains(*copy))
        .try_for_each(|copy| file::remove(copy))
}

#[cfg(test)]
mod tests {
    #[test]
    fn version_1_opens_whole() {
        crate::testing::assert_opens_whole::<super::Viewings>("version-1/viewed.json");
    }
}
