//! One changed file: its two versions, and what the list says of it.

use std::path::Path;
use std::sync::Arc;

use serde::Serialize;

use super::generated;
use super::viewed::{self, Viewed};
use crate::code::{Content, Listing, Source};
use crate::core::Context;
use crate::file::{self, Stamp};
use crate::git::{self, Difference, FileStatus, Repo};

const DELETED: &str = "deleted";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "lowercase")]
pub enum Kind {
    Text,
    Binary,
    /// Too large, or unreadable.
    Unread,
    Link,
    Submodule,
    /// Another repository, which this one does not track.
    Repository,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FileChange {
    pub(super) difference: Difference,
    /// Stands for its content now.
    pub version: String,
    pub kind: Kind,
    /// Lines added and removed, if it has lines.
    pub size: Option<(usize, usize)>,
    pub is_generated: bool,
    pub viewed: Viewed,
}

/// A file as it was put on the screen, which is what a mark or a comment is about.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reading {
    pub path: String,
    pub old: Option<String>,
    pub version: String,
    pub source: Option<Arc<Source>>,
    pub listing: Listing,
}

impl Reading {
    pub fn identity(&self) -> String {
        identity(self.old.as_deref(), &self.version)
    }
}

fn identity(old: Option<&str>, version: &str) -> String {
    format!("{} {version}", old.unwrap_or("new"))
}

struct Now {
    content: Content,
    version: String,
    kind: Kind,
}

impl FileChange {
    /// `None` if it was only touched.
    pub(super) fn measure(repo: &Repo, top: &Path, difference: Difference) -> Option<Self> {
        let now = Now::of(top, &difference);
        let is_plain =
            difference.status == FileStatus::Modified && difference.mode_change().is_none();
        if is_plain && now.kind != Kind::Submodule && difference.old.as_ref() == Some(&now.version)
        {
            return None;
        }
        let old = old_content(repo, &difference);
        // A mark that is new could be an agent's way of hiding its work, so only the commit's counts.
        let has_mark = old
            .source()
            .is_some_and(|source| generated::by_header(source));
        let is_generated = repo
            .says_generated(&difference.path)
            .unwrap_or(has_mark || generated::by_name(&difference.path));
        let kind = match (&now.content, &old) {
            (Content::Missing, Content::Withheld(_)) if !difference.is_submodule() => Kind::Binary,
            (Content::Missing, _) if difference.was_link() => Kind::Link,
            _ => now.kind,
        };
        let listing = Listing::between(&difference.path, old, now.content);
        Some(Self {
            size: listing.diff.map(|diff| diff.size()),
            version: now.version,
            viewed: Viewed::No,
            difference,
            kind,
            is_generated,
        })
    }

    pub fn path(&self) -> &str {
        &self.difference.path
    }

    /// Stands for both of its sides.
    pub fn identity(&self) -> String {
        identity(self.difference.old.as_deref(), &self.version)
    }

    /// Only if it has been renamed.
    pub fn old_path(&self) -> Option<&str> {
        Some(&*self.difference.old_path).filter(|old| *old != self.path())
    }

    pub fn status(&self) -> FileStatus {
        self.difference.status
    }

    /// What it is, where that is not a text file.
    pub fn kind_word(&self) -> Option<&'static str> {
        (self.kind != Kind::Text).then(|| self.kind.into())
    }

    /// Unless `is_whole`, a file that has changed since it was viewed shows only what is new.
    pub fn read(&self, cx: &Context, top: &Path, is_whole: bool) -> Reading {
        let path = self.path();
        let now = Now::of(top, &self.difference);
        let source = now.content.source().cloned();
        let seen = match &self.viewed {
            Viewed::Earlier(version) if !is_whole => viewed::copy(cx, top, version, path),
            _ => None,
        };
        let listing = match (seen, Repo::open(top)) {
            (Some(seen), _) => {
                Listing::between(path, seen, now.content).remark("since you viewed it")
            }
            (None, Some(repo)) => self.describe(Listing::between(
                path,
                old_content(&repo, &self.difference),
                now.content,
            )),
            (None, None) => Listing::withheld(path, "The repository can no longer be read."),
        };
        Reading {
            path: path.into(),
            old: self.difference.old.clone(),
            version: now.version,
            source,
            listing,
        }
    }

    fn describe(&self, mut listing: Listing) -> Listing {
        let mut remarks = vec![std::mem::take(&mut listing.remark)];
        if let Some(modes) = self.difference.mode_change() {
            remarks = vec![format!("mode {modes}")];
        }
        if self.kind == Kind::Link {
            remarks.push("a link, shown as where it points".into());
        }
        if self.is_generated {
            listing.kept.clear();
            remarks.push("generated".into());
        }
        if self.status() == FileStatus::Conflicted {
            listing = listing.warning("It has a conflict that is not yet resolved.");
        }
        remarks.retain(|remark| !remark.is_empty());
        listing.remark(remarks.join(", "))
    }
}

fn old_content(repo: &Repo, difference: &Difference) -> Content {
    match &difference.old {
        Some(_) if difference.is_submodule() => Content::Missing,
        Some(id) => Content::of_blob(repo, id, &difference.old_path),
        None => Content::Missing,
    }
}

impl Now {
    /// A link is never followed.
    fn of(top: &Path, difference: &Difference) -> Self {
        let (name, path) = (&difference.path, top.join(&difference.path));
        let withheld = |kind, why: &str| Self {
            content: Content::Withheld(why.into()),
            version: Stamp::key_of(&path),
            kind,
        };
        if difference.is_submodule() {
            return Self::of_submodule(&path, difference);
        } else if difference.status == FileStatus::Deleted {
            return Self::deleted();
        } else if name.ends_with('/') && file::require_listable(&path).is_err() {
            return withheld(Kind::Unread, "It is a folder that cannot be listed.");
        } else if name.ends_with('/') {
            return withheld(
                Kind::Repository,
                "It is a repository of its own, and not a submodule.",
            );
        } else if let Ok(target) = path.read_link() {
            return Self {
                kind: Kind::Link,
                ..Self::of_bytes(name, target.as_os_str().as_encoded_bytes())
            };
        }
        match file::read(&path) {
            Ok(Some(bytes)) => Self::of_bytes(name, &bytes),
            Ok(None) if name.contains(char::REPLACEMENT_CHARACTER) => {
                withheld(Kind::Unread, "Its name is not UTF-8.")
            }
            Ok(None) => Self::deleted(),
            Err(error) => Self {
                content: Content::unreadable(&error),
                ..withheld(Kind::Unread, "")
            },
        }
    }

    fn deleted() -> Self {
        Self {
            content: Content::Missing,
            version: DELETED.into(),
            kind: Kind::Text,
        }
    }

    fn of_bytes(name: &str, bytes: &[u8]) -> Self {
        let content = Content::of_bytes(name, bytes);
        Self {
            kind: if content.source().is_some() {
                Kind::Text
            } else {
                Kind::Binary
            },
            version: git::content_id(bytes).unwrap_or_default(),
            content,
        }
    }

    fn of_submodule(path: &Path, difference: &Difference) -> Self {
        let inner = Repo::open(path).filter(|_| path.join(".git").exists());
        let head = inner.and_then(|inner| inner.commit("HEAD"));
        let news = match (
            difference.old.as_deref().map(git::short),
            head.as_deref().map(git::short),
        ) {
            (Some(old), Some(new)) if old == new => "with uncommitted work of its own".into(),
            (Some(old), Some(new)) => format!("moved from {old} to {new}"),
            (None, Some(new)) => format!("added at {new}"),
            (_, None) => "removed, or not checked out".into(),
        };
        Self {
            content: Content::Withheld(format!(
                "It is a submodule, {news}. Open it with -C to see inside."
            )),
            version: head.unwrap_or(DELETED.into()),
            kind: Kind::Submodule,
        }
    }
}
