//! Reading a change again and again, a little at a time, and each file only when it has been written to.

use std::collections::{HashMap, HashSet, VecDeque};
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::viewed::{self, Viewings};
use super::{ChangeSet, FileChange, Since, generated};
use crate::core::Context;
use crate::error::{Code, Error, Result};
use crate::file::Stamp;
use crate::git::{self, Base, Difference, FileStatus, Repo};

/// A write this soon after the last may leave the stamp as it was.
const CLOCK_TICK: Duration = Duration::from_millis(50);
/// Changes in other folders are found by looking, a moment later.
const MAX_WATCHED_FOLDERS: usize = 2_000;

struct Measured {
    difference: Difference,
    /// `None` if it must be read again whatever its stamp.
    stamp: Option<Option<Stamp>>,
    /// `None` if it was only touched.
    change: Option<FileChange>,
}

pub struct ChangeReader {
    checkout: PathBuf,
    repo: Repo,
    since: Since,
    /// As of the last look, and without its files.
    heading: ChangeSet,
    measured: HashMap<String, Measured>,
    unread: VecDeque<Difference>,
}

/// The top of the repository that `dir` is in.
pub fn top(dir: &Path) -> Result<&Path> {
    git::top(dir).ok_or_else(|| no_repository(dir))
}

fn no_repository(dir: &Path) -> Error {
    let message = format!("{} is not in a git repository", dir.display());
    Error::new(
        Code::Git,
        message,
        "Run ca-tui in one, or name one with -C.",
    )
}

impl ChangeReader {
    pub fn new(dir: &Path, since: Since) -> Result<Self> {
        let checkout = top(dir)?;
        let repo = Repo::open(checkout).ok_or_else(|| no_repository(dir))?;
        Ok(Self {
            checkout: checkout.into(),
            repo,
            since,
            heading: ChangeSet::default(),
            measured: HashMap::new(),
            unread: VecDeque::new(),
        })
    }

    /// All of it at once, for a command.
    pub fn survey(cx: &Context, dir: &Path, since: Since) -> Result<ChangeSet> {
        let mut reader = Self::new(dir, since)?;
        reader.look()?;
        reader.read_for(Duration::MAX);
        Ok(reader.changes(cx))
    }

    /// Asks git which files may differ. Those that are not known already wait for `read_for`.
    pub fn look(&mut self) -> Result<()> {
        let (base, head) = (self.base()?, self.repo.commit("HEAD"));
        let mut warnings = Vec::new();
        if head.is_none() {
            warnings.push("There is no commit yet, so every file is new.".into());
        }
        if let Some(operation) = self.repo.operation() {
            warnings.push(format!(
                "A {operation} is in progress, so this includes what it brings in."
            ));
        }
        let from = base.as_ref().map(|base| base.commit.clone()).or(head);
        let from = from
            .or_else(|| self.repo.empty_tree())
            .unwrap_or("HEAD".into());
        let differences = self.repo.differences(&from)?;

        let mut known = std::mem::take(&mut self.measured);
        self.unread.clear();
        for difference in differences {
            let measured = known.remove(&difference.path);
            let is_current = measured.as_ref().is_some_and(|measured| {
                measured.difference == difference && measured.stamp == Some(self.stamp(&difference))
            });
            // What is out of date stays listed until it has been read again.
            self.measured
                .extend(measured.map(|measured| (difference.path.clone(), measured)));
            if !is_current {
                self.unread.push_back(difference);
            }
        }
        self.unread
            .make_contiguous()
            .sort_by_key(|difference| generated::by_name(&difference.path));
        self.heading = ChangeSet {
            checkout: self.checkout.clone(),
            branch: self.repo.branch(),
            base,
            warnings,
            ..ChangeSet::default()
        };
        Ok(())
    }

    pub fn base(&self) -> Result<Option<Base>> {
        let missing = |message: String| {
            Error::new(
                Code::NotFound,
                message,
                "Name a branch or a commit that shares history with HEAD, with --base.",
            )
        };
        Ok(Some(match &self.since {
            Since::Head => return Ok(None),
            Since::Trunk => self.repo.base().ok_or_else(|| {
                missing("there is no main or master to compare this branch with".into())
            })?,
            Since::Revision(name) => {
                let tip = self
                    .repo
                    .commit(name)
                    .ok_or_else(|| missing(format!("there is no commit called {name}")))?;
                let commit = self
                    .repo
                    .merge_base(&tip)
                    .ok_or_else(|| missing(format!("HEAD did not come from {name}")))?;
                Base {
                    trunk: name.clone(),
                    commit,
                }
            }
        }))
    }

    fn stamp(&self, difference: &Difference) -> Option<Stamp> {
        let metadata = fs::symlink_metadata(self.checkout.join(&difference.path)).ok()?;
        Some(Stamp::from(&metadata))
    }

    pub fn has_unread(&self) -> bool {
        !self.unread.is_empty()
    }

    /// Reads files until `time` is up, and at least one that has changed.
    pub fn read_for(&mut self, time: Duration) {
        let start = Instant::now();
        while let Some(difference) = self.unread.pop_front() {
            let stamp = self.stamp(&difference);
            let is_fresh = stamp.is_some_and(|stamp| {
                stamp
                    .modified()
                    .duration_until(jiff::Timestamp::now())
                    .unsigned_abs()
                    < CLOCK_TICK
            });
            let change = FileChange::measure(&self.repo, &self.checkout, difference.clone());
            let is_enough = change.is_some() && start.elapsed() >= time;
            let stamp = (!is_fresh && !difference.is_submodule()).then_some(stamp);
            self.measured.insert(
                difference.path.clone(),
                Measured {
                    difference,
                    stamp,
                    change,
                },
            );
            if is_enough {
                return;
            }
        }
    }

    pub fn changes(&self, cx: &Context) -> ChangeSet {
        let mut set = self.heading.clone();
        set.files = self
            .measured
            .values()
            .filter_map(|measured| measured.change.clone())
            .collect();
        set.files
            .sort_by(|a, b| (a.is_generated, a.path()).cmp(&(b.is_generated, b.path())));
        pair_renames(&mut set.files);
        let is_unlisted = |difference: &&Difference| !self.measured.contains_key(&difference.path);
        set.unread = self.unread.iter().filter(is_unlisted).count();
        match Viewings::load(cx, &self.checkout) {
            Ok(viewings) => set
                .files
                .iter_mut()
                .for_each(|file| file.viewed = viewings.of(file)),
            Err(error) => set
                .warnings
                .push(format!("What you viewed is not known: {error}")),
        }
        set
    }

    /// It runs git, so the caller keeps the answer.
    pub fn tracked_folders(&self) -> Vec<PathBuf> {
        let mut folders = self.repo.tracked_folders();
        folders.truncate(MAX_WATCHED_FOLDERS);
        folders
    }

    /// The changed files, which may be in folders that git does not track, and the record of what was viewed.
    pub fn watched_files(&self, cx: &Context) -> impl Iterator<Item = PathBuf> {
        let files = self
            .measured
            .keys()
            .take(MAX_WATCHED_FOLDERS)
            .map(|path| self.checkout.join(path));
        files.chain([viewed::path(cx, &self.checkout)])
    }
}

/// Git sees a rename only once it is staged. A file that was moved and not edited is found here by its content.
fn pair_renames(files: &mut Vec<FileChange>) {
    let deleted = files
        .iter()
        .filter(|file| file.status() == FileStatus::Deleted);
    let mut by_content: HashMap<_, _> = deleted
        .filter_map(|file| Some((file.difference.old.clone()?, file.path().to_owned())))
        .collect();
    let mut moved = HashSet::new();
    for file in files
        .iter_mut()
        .filter(|file| file.status() == FileStatus::Added && file.size != Some((0, 0)))
    {
        if let Some((id, old_path)) = by_content.remove_entry(&file.version) {
            moved.insert(old_path.clone());
            file.size = file.size.and(Some((0, 0)));
            let difference = &mut file.difference;
            (difference.status, difference.old, difference.old_path) =
                (FileStatus::Renamed, Some(id), old_path);
        }
    }
    files.retain(|file| !moved.contains(file.path()));
}
