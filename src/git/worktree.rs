//! How a checkout's files differ from a commit. Only plumbing is run, which never writes the index.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::thread;

use serde::Serialize;

use super::{Repo, from_top, own_dir, require, top};
use crate::error::Result;
use crate::file;
use crate::text::pattern;

const LINK: &str = "120000";
const SUBMODULE: &str = "160000";

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, schemars::JsonSchema, strum::IntoStaticStr,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "lowercase")]
pub enum FileStatus {
    Added,
    Modified,
    Deleted,
    Renamed,
    Conflicted,
}

/// A file that may differ. One that was only touched is listed too, since git does not read it to find out.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Difference {
    /// From the top of the repository.
    pub path: String,
    pub old_path: String,
    /// The id of its content in the commit, if it is there.
    pub old: Option<String>,
    pub status: FileStatus,
    /// In the commit, and now. Git gives none for a file that it does not track.
    modes: Option<[String; 2]>,
}

impl Difference {
    fn untracked(path: &str) -> Self {
        Self {
            path: path.into(),
            old_path: path.into(),
            old: None,
            status: FileStatus::Added,
            modes: None,
        }
    }

    pub fn is_submodule(&self) -> bool {
        self.modes.iter().flatten().any(|mode| mode == SUBMODULE)
    }

    pub fn was_link(&self) -> bool {
        self.modes.as_ref().is_some_and(|[old, _]| old == LINK)
    }

    /// Such as "100644 to 100755".
    pub fn mode_change(&self) -> Option<String> {
        let [old, new] = self.modes.as_ref()?;
        let is_there = |mode: &str| mode != "000000";
        (old != new && is_there(old) && is_there(new)).then(|| format!("{old} to {new}"))
    }
}

impl Repo {
    /// In order of path, with new files that are not ignored. `from` is the id of a commit or a tree.
    pub fn differences(&self, from: &str) -> Result<Vec<Difference>> {
        let dir = &self.dir;
        let (tracked, others) = thread::scope(|scope| {
            let listing = [
                "ls-files",
                "-z",
                "-t",
                "--others",
                "--unmerged",
                "--exclude-standard",
            ];
            let others = scope.spawn(move || require(dir, &listing));
            let tracked = [
                "diff-index",
                "--raw",
                "-z",
                "-M",
                "--ignore-submodules=none",
                from,
                "--",
            ];
            (require(dir, &tracked), others.join())
        });
        let others = others.unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        let (tracked, others) = (tracked?, others?);
        let [listing, untracked] =
            [&tracked, &others].map(|ran| String::from_utf8_lossy(&ran.stdout));
        let mut all = merge_listings(&listing, &untracked);
        // Anything may be in a folder that git could not open, so it is listed itself.
        let unopened = pattern!(&["directory"], "could not open directory '(.+)': ");
        all.extend(
            unopened
                .captures_iter(&others.stderr)
                .map(|found| Difference::untracked(&found[1])),
        );
        all.sort_by(|a, b| a.path.cmp(&b.path));
        // Git takes a file that it may not look at for one that has gone.
        let top = top(dir).unwrap_or(dir);
        for one in all
            .iter_mut()
            .filter(|one| one.status == FileStatus::Deleted)
        {
            if file::is_forbidden(&top.join(&one.path)) {
                one.status = FileStatus::Modified;
            }
        }
        Ok(all)
    }

    /// What a repository with no commit is compared with.
    pub fn empty_tree(&self) -> Option<String> {
        self.line(&["hash-object", "-t", "tree", "/dev/null"])
    }

    pub fn merge_base(&self, commit: &str) -> Option<String> {
        self.line(&["merge-base", "HEAD", commit])
    }

    /// Such as "merge", if one has been begun and not finished.
    pub fn operation(&self) -> Option<&'static str> {
        let dir = own_dir(&self.dir)?;
        let markers = [
            ("rebase-merge", "rebase"),
            ("rebase-apply", "rebase"),
            ("MERGE_HEAD", "merge"),
            ("CHERRY_PICK_HEAD", "cherry-pick"),
            ("REVERT_HEAD", "revert"),
        ];
        let (_, operation) = markers
            .into_iter()
            .find(|(name, _)| dir.join(name).exists())?;
        Some(operation)
    }

    /// Whether `.gitattributes` calls it `linguist-generated`. `path` is from the top.
    pub fn says_generated(&self, path: &str) -> Option<bool> {
        let flags = git2::AttrCheckFlags::FILE_THEN_INDEX;
        let value = self
            .library
            .as_ref()?
            .get_attr(Path::new(path), "linguist-generated", flags)
            .ok()?;
        match git2::AttrValue::from_string(value) {
            git2::AttrValue::True | git2::AttrValue::String("true") => Some(true),
            git2::AttrValue::False | git2::AttrValue::String("false") => Some(false),
            _ => None,
        }
    }

    /// Those under the folder that was opened, relative to it.
    pub fn tracked_files(&self) -> Vec<String> {
        let listing = self.output(&["ls-files", "-z"]).unwrap_or_default();
        let prefix = from_top(&self.dir, "");
        String::from_utf8_lossy(&listing)
            .split_terminator('\0')
            .filter_map(|name| name.strip_prefix(&prefix).map(String::from))
            .collect()
    }

    /// Those that hold a tracked file, nearest the top first, after git's own.
    pub fn tracked_folders(&self) -> Vec<PathBuf> {
        let (Some(top), Some(listing)) = (top(&self.dir), self.output(&["ls-files", "-z"])) else {
            return Vec::new();
        };
        let listing = String::from_utf8_lossy(&listing);
        let mut folders = BTreeSet::new();
        for file in listing.split('\0') {
            let parents = Path::new(file).ancestors().skip(1);
            folders.extend(parents.map(|folder| (folder.components().count(), folder)));
        }
        let tracked = folders.into_iter().map(|(_, folder)| top.join(folder));
        own_dir(&self.dir)
            .into_iter()
            .chain([top.into()])
            .chain(tracked)
            .collect()
    }
}

fn merge_listings(tracked: &str, others: &str) -> Vec<Difference> {
    let mut all = BTreeMap::from_iter(
        parse_raw(tracked)
            .into_iter()
            .map(|one| (one.path.clone(), one)),
    );
    for entry in others.split_terminator('\0') {
        let (path, is_conflicted) = match (entry.strip_prefix("? "), entry.split_once('\t')) {
            (Some(path), _) => (path, false),
            (None, Some((_, path))) => (path, true),
            (None, None) => continue,
        };
        let known = all
            .entry(path.into())
            .or_insert_with(|| Difference::untracked(path));
        if is_conflicted {
            known.status = FileStatus::Conflicted;
        } else if known.status == FileStatus::Deleted {
            // It has left the index, and is still there.
            known.status = FileStatus::Modified;
        }
    }
    all.into_values().collect()
}

/// Reads the output of `--raw -z`.
fn parse_raw(raw: &str) -> Vec<Difference> {
    let mut fields = raw.split_terminator('\0');
    let mut next = || {
        let header: Vec<_> = fields.next()?.trim_start_matches(':').split(' ').collect();
        let [old_mode, new_mode, old, _, letter] = header[..] else {
            return None;
        };
        let status = match letter.get(..1)? {
            "A" => FileStatus::Added,
            "D" => FileStatus::Deleted,
            "R" => FileStatus::Renamed,
            "U" => FileStatus::Conflicted,
            _ => FileStatus::Modified,
        };
        let old_path = fields.next()?;
        let path = if status == FileStatus::Renamed {
            fields.next()?
        } else {
            old_path
        };
        Some(Difference {
            path: path.into(),
            old_path: old_path.into(),
            old: old.contains(|digit| digit != '0').then(|| old.into()),
            status,
            modes: Some([old_mode.into(), new_mode.into()]),
        })
    };
    std::iter::from_fn(&mut next).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded;

    #[test]
    fn both_listings_become_one_in_order_of_path() {
        let tracked = ":100644 100755 aa 00 M\0run.sh\0:100644 100644 bb bb R100\0old name\0new name\0\
                       :100644 000000 cc 00 D\0kept\0:100644 100644 dd 00 M\0both\0";
        let all = merge_listings(
            tracked,
            "? a\tb\0? kept\0M 100644 ee 2\tboth\0M 100644 ff 3\tboth\0",
        );
        let listed: Vec<(_, &str)> = all
            .iter()
            .map(|one| (&*one.path, one.status.into()))
            .collect();
        assert_eq!(
            listed,
            [
                ("a\tb", "added"),
                ("both", "conflicted"),
                ("kept", "modified"),
                ("new name", "renamed"),
                ("run.sh", "modified")
            ]
        );
        assert_eq!(all[3].old_path, "old name");
        assert_eq!(all[4].mode_change().unwrap(), "100644 to 100755");
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn any_name_comes_through_whole(name in "[^\0]{1,20}") {
            for all in [
                merge_listings(&format!(":100644 100644 aa 00 M\0{name}\0"), ""),
                merge_listings("", &format!("? {name}\0")),
                merge_listings("", &format!("M 100644 aa 1\t{name}\0")),
            ] {
                prop_assert_eq!(Vec::from_iter(all.into_iter().map(|one| one.path)), [name.clone()]);
            }
        }
    }
}
