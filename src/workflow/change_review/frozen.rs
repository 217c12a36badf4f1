//! A change as it was at one moment, which is what every reviewer judges while the agent goes on editing.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::pull_request;
use crate::changes::{ChangeReader, FileChange, Since};
use crate::code::{Diff, Row, Source};
use crate::core::Context;
use crate::error::{Code, Error, Result};
use crate::file;
use crate::git::patch::{self, PatchLine, PatchedFile};
use crate::git::{FileStatus, Repo};
use crate::text::phrase;

/// More than a person would want, since the file on disk may have moved on by the time that it is opened.
const CONTEXT_LINES: usize = 10;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Subject {
    Checkout(Since),
    /// What a push would send, whatever the working files now hold.
    Commits(Since),
    PullRequest(u64),
}

pub struct FrozenChange {
    /// "the uncommitted work", or "pull request 12".
    pub title: String,
    pub base: Option<String>,
    /// The commit that the checkout was at. A pull request is not in the checkout, and has none.
    pub commit: Option<String>,
    pub files: Vec<FrozenFile>,
}

pub struct FrozenFile {
    pub path: String,
    /// "modified", or "renamed, was src/old.rs".
    pub remark: String,
    /// Stands for both of its sides.
    pub identity: String,
    pub source: Option<Arc<Source>>,
    /// Its lines, or why it has none to show.
    pub patch: Result<Vec<PatchLine>, String>,
}

impl FrozenChange {
    /// With no `paths`, all of it.
    pub fn take(cx: &Context, top: &Path, subject: &Subject, paths: &[PathBuf]) -> Result<Self> {
        let mut change = match subject {
            Subject::Checkout(since) => Self::of_checkout(cx, top, since)?,
            Subject::Commits(since) => Self::of_commits(top, since)?,
            Subject::PullRequest(number) => pull_request::fetch(cx, top, *number)?,
        };
        if !paths.is_empty() {
            change.narrow_to(top, paths)?;
        }
        Ok(change)
    }

    fn of_checkout(cx: &Context, top: &Path, since: &Since) -> Result<Self> {
        let set = ChangeReader::survey(cx, top, since.clone())?;
        let freeze = |file| FrozenFile::of(cx, top, file);
        Ok(Self {
            title: match &set.base {
                Some(base) => format!("the work since {}", base.trunk),
                None => "the uncommitted work".into(),
            },
            base: set.base.as_ref().map(|base| base.trunk.clone()),
            commit: Repo::open(top).and_then(|repo| repo.commit("HEAD")),
            files: set.files.iter().map(freeze).collect(),
        })
    }

    fn of_commits(top: &Path, since: &Since) -> Result<Self> {
        let base = ChangeReader::new(top, since.clone())?.base()?;
        let Some((base, head)) = base.zip(Repo::open(top).and_then(|repo| repo.commit("HEAD")))
        else {
            return Err(Error::new(
                Code::Usage,
                "there is nothing to measure the commits from",
                "Give --base.",
            ));
        };
        let files = patch::between(top, &base.commit, &head, CONTEXT_LINES)?;
        Ok(Self {
            title: format!("the commits since {}", base.trunk),
            base: Some(base.trunk),
            commit: Some(head),
            files: files.into_iter().map(FrozenFile::from).collect(),
        })
    }

    /// A path with no change under it is an error, or a misspelt one would pass for reviewed.
    fn narrow_to(&mut self, top: &Path, paths: &[PathBuf]) -> Result<()> {
        let is_under = |file: &FrozenFile, path: &PathBuf| top.join(&file.path).starts_with(path);
        let is_idle = |path: &&PathBuf| !self.files.iter().any(|file| is_under(file, path));
        let name = |path: &PathBuf| {
            path.strip_prefix(top)
                .map_or_else(|_| file::name(path), |path| format!("./{}", path.display()))
        };
        if let Some(path) = paths.iter().find(is_idle) {
            let message = format!("nothing at {} is part of {}", name(path), self.title);
            let hint = "`ca-tui changes list` shows what has changed. Nothing was reviewed.";
            return Err(Error::new(Code::NotFound, message, hint));
        }
        self.files
            .retain(|file| paths.iter().any(|path| is_under(file, path)));
        self.title += &format!(" in {}", phrase::list(paths.iter().map(name)));
        Ok(())
    }
}

impl From<PatchedFile> for FrozenFile {
    fn from(file: PatchedFile) -> Self {
        Self {
            path: file.path,
            remark: file.remark,
            identity: file.identity,
            source: None,
            patch: file.lines.ok_or_else(|| "It is a binary file.".into()),
        }
    }
}

impl FrozenFile {
    fn of(cx: &Context, top: &Path, file: &FileChange) -> Self {
        let reading = file.read(cx, top, true);
        let status: &str = file.status().into();
        let listing = &reading.listing;
        let patch = match &listing.diff {
            Some(diff) => Ok(lines_of(diff)),
            // That it has gone is all that there is to see.
            None if file.status() == FileStatus::Deleted => Ok(Vec::new()),
            None => Err(listing.warning.clone().unwrap_or_default()),
        };
        let remark = match listing.remark.as_str() {
            "" | "new" | "deleted" => status.into(),
            more => format!("{status}, {more}"),
        };
        Self {
            identity: reading.identity(),
            path: reading.path,
            remark,
            source: reading.source,
            patch,
        }
    }

    pub fn changed_lines(&self) -> impl Iterator<Item = &str> {
        self.patch.iter().flatten().filter_map(|line| match line {
            PatchLine::Added(_, text) | PatchLine::Removed(text) => Some(text.as_str()),
            PatchLine::Same(..) | PatchLine::Gap => None,
        })
    }
}

fn lines_of(diff: &Diff) -> Vec<PatchLine> {
    let (mut lines, mut done) = (Vec::new(), 0);
    for hunk in &diff.hunks {
        let Range { start, end } = hunk.rows;
        let start = start.saturating_sub(CONTEXT_LINES).max(done);
        if start > done {
            lines.push(PatchLine::Gap);
        }
        done = (end + CONTEXT_LINES).min(diff.rows.len());
        lines.extend(diff.rows[start..done].iter().map(|&row| {
            let text = diff.text_of(row).to_owned();
            match row {
                Row::Same { new, .. } => PatchLine::Same(new + 1, text),
                Row::Added { new } => PatchLine::Added(new + 1, text),
                Row::Removed { .. } => PatchLine::Removed(text),
            }
        }));
    }
    lines
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_changed_line_is_given_once_with_its_number() {
        let old: String = (1..=100).map(|n| format!("line {n}\n")).collect();
        let new = old
            .replace("line 30\n", "thirty\n")
            .replace("line 35\n", "")
            .replace("line 90\n", "ninety\n");
        let lines = lines_of(&Diff::of_texts("a", &old, &new));
        let changes: Vec<_> = lines
            .into_iter()
            .filter(|line| !matches!(line, PatchLine::Same(..)))
            .collect();
        let removed = |n: u8| PatchLine::Removed(format!("line {n}"));
        let added = |n, text: &str| PatchLine::Added(n, text.into());
        assert_eq!(
            changes,
            [
                PatchLine::Gap,
                removed(30),
                added(30, "thirty"),
                removed(35),
                PatchLine::Gap,
                removed(90),
                added(89, "ninety")
            ]
        );
    }
}
