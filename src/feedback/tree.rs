//! A checkout at one moment, kept so that what an agent then changed can be shown.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::copies::{Copies, CopyId};
use super::model::Feedback;
use crate::code::{Content, Listing};
use crate::core::Context;
use crate::error::Result;
use crate::file::Stamp;
use crate::git::{self, Repo};
use crate::text;

/// A hook waits while these are copied.
const MAX_COPIES: usize = 200;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tree {
    commit: Option<String>,
    /// The files that the commit does not speak for.
    files: BTreeMap<String, Version>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Version {
    Kept(CopyId),
    Missing,
    /// The stamp still tells whether it has changed.
    NotKept {
        why: String,
        stamp: String,
    },
}

impl Tree {
    pub fn take(cx: &Context, checkout: &Path, feedback: &[Feedback]) -> Result<Self> {
        let commented = feedback.iter().filter_map(|one| one.path.as_deref());
        Self::take_with(cx, checkout, commented.collect())
    }

    /// It covers each file that the tree before did, or one that git does not know would seem to be deleted.
    pub fn take_after(cx: &Context, feedback: &Feedback) -> Result<Self> {
        let earlier = feedback.before.iter().flat_map(|tree| &tree.files);
        let kept = earlier.filter(|(_, version)| !matches!(version, Version::NotKept { .. }));
        let names = kept.map(|(name, _)| name.as_str());
        Self::take_with(cx, &feedback.checkout, names.collect())
    }

    /// `named` come first, and are kept whatever git knows of them.
    fn take_with(cx: &Context, checkout: &Path, named: Vec<&str>) -> Result<Self> {
        let repo = Repo::open(checkout);
        let dirty = repo.as_ref().and_then(Repo::dirty_paths);
        let dirty = dirty.iter().flatten();
        let dirty = dirty.filter_map(|path| path.strip_prefix(checkout).ok()?.to_str());

        let copies = Copies::of(cx, checkout);
        let mut files = BTreeMap::new();
        for name in named.into_iter().chain(dirty) {
            if files.contains_key(name) {
                continue;
            }
            let content = if files.len() < MAX_COPIES {
                Content::in_project(checkout, name)
            } else {
                Content::Withheld(format!(
                    "Over {MAX_COPIES} files were uncommitted, and no copy of this one was kept."
                ))
            };
            let version = match content {
                Content::Text(source) => Version::Kept(copies.keep(&source)?),
                Content::Missing => Version::Missing,
                Content::Withheld(why) => Version::NotKept {
                    why,
                    stamp: text::fingerprint(&[&Stamp::key_of(&checkout.join(name))]),
                },
            };
            files.insert(name.to_owned(), version);
        }
        let commit = repo.and_then(|repo| repo.commit("HEAD"));
        Ok(Self { commit, files })
    }

    pub fn copies(&self) -> impl Iterator<Item = &CopyId> {
        self.files.values().filter_map(|version| match version {
            Version::Kept(id) => Some(id),
            Version::Missing | Version::NotKept { .. } => None,
        })
    }

    fn content(&self, name: &str, repo: Option<&Repo>, copies: &Copies) -> Content {
        match (self.files.get(name), repo, &self.commit) {
            (Some(Version::Kept(id)), _, _) => match copies.read(id, name) {
                Some(source) => Content::Text(source),
                None => Content::Withheld("The copy that was kept is missing or damaged.".into()),
            },
            (Some(Version::NotKept { why, .. }), _, _) => Content::Withheld(why.clone()),
            (None, Some(repo), Some(commit)) => Content::at_commit(repo, commit, name),
            _ => Content::Missing,
        }
    }
}

impl Feedback {
    /// All that changed in the checkout between delivery and the reply, with the commented file first.
    pub fn change_made(&self, cx: &Context) -> Vec<Listing> {
        let (Some(before), Some(after)) = (&self.before, &self.after) else {
            return Vec::new();
        };
        let repo = Repo::open(&self.checkout);
        let copies = Copies::of(cx, &self.checkout);
        let mut listings = Vec::new();
        let committed = self.committed(repo.as_ref(), before, after);
        if committed.is_none() {
            let why =
                "The commits from then cannot be compared, so what they changed is not shown.";
            listings.push(Listing::withheld("commits", why));
        }
        let mut names: BTreeSet<_> = committed.iter().flatten().collect();
        names.extend(before.files.keys().chain(after.files.keys()));
        for name in names {
            let version = before.files.get(name);
            if version.is_some() && version == after.files.get(name) {
                continue;
            }
            let [old, new] = [before, after].map(|tree| tree.content(name, repo.as_ref(), &copies));
            if old != new || matches!(new, Content::Withheld(_)) {
                listings.push(Listing::between(name, old, new));
            }
        }
        listings.sort_by_key(|listing| Some(&listing.title) != self.path.as_ref());
        listings
    }

    /// The files that commits changed between the two.
    fn committed(&self, repo: Option<&Repo>, before: &Tree, after: &Tree) -> Option<Vec<String>> {
        if before.commit == after.commit {
            return Some(Vec::new());
        }
        let changed = repo?.changed_files(before.commit.as_ref()?, after.commit.as_ref()?)?;
        let folder = git::from_top(&self.checkout, "");
        let paths = changed.iter().flat_map(|file| [&file.old_path, &file.path]);
        let inside = paths.filter_map(|path| Path::new(path).strip_prefix(&folder).ok()?.to_str());
        Some(inside.map(String::from).collect())
    }
}
