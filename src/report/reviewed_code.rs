//! The code that a report's findings point at, followed from the commit that was reviewed to today.

use std::cell::LazyCell;
use std::collections::HashMap;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use serde::Serialize;

use super::model::{Finding, Report, Severity};
use crate::code::follow::{CodeState, follow};
use crate::code::{Card, Content, Diff, Listing, Location, Source, Tone};
use crate::file::Stamp;
use crate::git::{self, Commit, Distance, Repo};

const LONGEST_RANGE: usize = 12;

/// Where a finding's code is today.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, schemars::JsonSchema)]
pub struct CodeNow {
    pub state: CodeState,
    pub line_now: Option<usize>,
    /// Only if the file has been renamed, or the report did not write its path from the top of the project.
    pub path_now: Option<String>,
    /// The same as `line_now`, or for a line that is gone, the one that now follows its place.
    #[serde(skip)]
    pub nearest_line: Option<usize>,
    #[serde(skip)]
    row: Option<usize>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum FileSince {
    Compared(Arc<Diff>),
    Deleted(Arc<Diff>),
    /// Today's file, and why the one that was reviewed is not known.
    OnlyToday(Arc<Diff>, String),
    Withheld(String),
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ReviewedCode {
    /// For a report that names no commit, the one that added the report.
    pub inferred: Option<Commit>,
    pub inferred_distance: Option<Distance>,
    was_dirty: bool,
    files: HashMap<String, FileSince>,
    /// By the finding's id.
    places: HashMap<String, CodeNow>,
}

impl ReviewedCode {
    pub fn of(project: &Path, report_path: &Path, report: &Report) -> Self {
        Self::with_copies(project, report_path, report, &|_| None)
    }

    /// A file of which there is a `copy` was reviewed as that, and any other as it is in the commit.
    pub fn with_copies(
        project: &Path,
        report_path: &Path,
        report: &Report,
        copy: &dyn Fn(&str) -> Option<Content>,
    ) -> Self {
        let repo = Repo::open(project);
        let named = report.anchors.source_commit.as_ref();
        let inferred = repo.as_ref().filter(|_| named.is_none()).and_then(|repo| {
            repo.commit_that_added(report_path.strip_prefix(project).ok()?.to_str()?)
        });
        let inferred_distance = repo
            .as_ref()
            .zip(inferred.as_ref())
            .and_then(|(repo, commit)| repo.distance(&commit.id));
        let commit = named.or(inferred.as_ref().map(|commit| &commit.id));
        let past = match (repo, commit) {
            (None, _) => Err("This is not a git repository.".to_owned()),
            (_, None) => Err("The report names no commit, and is not committed.".to_owned()),
            (Some(repo), Some(commit)) => match repo.commit(commit) {
                Some(commit) => Ok((repo, commit)),
                None => Err(format!(
                    "Commit {} is missing from this repository.",
                    git::short(commit)
                )),
            },
        };
        let renames = LazyCell::new(|| match &past {
            Ok((repo, commit)) => repo.renames_since(commit),
            Err(_) => HashMap::new(),
        });

        let tracked = LazyCell::new(|| {
            let repo = Repo::open(project);
            repo.map(|repo| repo.tracked_files()).unwrap_or_default()
        });
        let was_there = |path: &str| {
            let past = past.as_ref();
            past.is_ok_and(|(repo, commit)| repo.file_id(commit, path).is_some())
        };

        let was_dirty = report.anchors.worktree_dirty == Some(true);
        let (mut files, mut places) = (HashMap::new(), HashMap::new());
        for finding in report.items().chain(&report.resolved) {
            let Some(location) = &finding.location else {
                continue;
            };
            let written = location.path.as_str();
            let is_unknown =
                !project.join(written).exists() && !was_there(written) && copy(written).is_none();
            let in_full = is_unknown.then(|| location.only_match(&tracked)).flatten();
            let in_full = location.path_under(project).or(in_full);
            let path = in_full.unwrap_or(written);
            let file = files.entry(written.to_owned()).or_insert_with(|| {
                let now = match Content::in_project(project, path) {
                    // Only one that was there can have been renamed, and asking means starting git.
                    Content::Missing if was_there(path) => match renames.get(path) {
                        Some(renamed) => Content::in_project(project, renamed),
                        None => Content::Missing,
                    },
                    now => now,
                };
                match (copy(path), &past) {
                    // What was uncommitted then is known only if it has not been touched since.
                    (None, Ok(_)) if was_dirty && is_older_than(report, &project.join(path)) => {
                        FileSince::of(now.clone(), now)
                    }
                    (Some(then), _) => FileSince::of(then, now),
                    (None, Ok((repo, commit))) => {
                        FileSince::of(Content::at_commit(repo, commit, path), now)
                    }
                    (None, Err(why)) => FileSince::without_past(now, why),
                }
            });
            let mut now = file.follow(location.line);
            now.path_now = now.path_now.or(in_full.map(String::from));
            places.insert(finding.id.clone(), now);
        }
        Self {
            inferred,
            inferred_distance,
            was_dirty,
            files,
            places,
        }
    }

    pub fn now(&self, finding: &Finding) -> CodeNow {
        self.places.get(&finding.id).cloned().unwrap_or_default()
    }

    /// `None` if the finding names no file. `text` is the report's.
    pub fn listing(&self, finding: &Finding, text: &str) -> Option<Listing> {
        let location @ Location { path, line } = finding.location.as_ref()?;
        let now = self.now(finding);
        let mut listing = match self.files.get(path)? {
            FileSince::Withheld(why) => return Some(Listing::withheld(path, why)),
            FileSince::OnlyToday(diff, why) => Listing::whole(diff.clone()).warning(format!(
                "{why} This is today's file, in which the line may have moved."
            )),
            FileSince::Compared(diff) | FileSince::Deleted(diff) if self.was_dirty => {
                Listing::whole(diff.clone()).warning(
                    "The review saw uncommitted work, so its lines may differ from the commit's.",
                )
            }
            FileSince::Compared(diff) | FileSince::Deleted(diff) => Listing::whole(diff.clone()),
        };
        if let Some(line) = now.line_now.or(*line) {
            listing.title += &format!(":{line}");
        }
        listing = listing.remark(self.remark(path, *line, &now));
        Some(match (now.row, line) {
            (Some(row), _) => {
                let hunk = listing.diff.as_ref().and_then(|diff| diff.hunk_at(row));
                // A small change is brought into view whole, so that the old line is seen above the new.
                let start = hunk
                    .map(|hunk| hunk.rows.start)
                    .filter(|start| row - start < 6);
                let last = line.map(|line| line.saturating_add(location.length_in(text)) - 1);
                let rows = rows_down_to(&listing, row, last);
                listing
                    .opening_at(start.unwrap_or(row)..rows.end)
                    .card(Card {
                        rows,
                        ..card(finding, row)
                    })
            }
            (None, Some(line)) => listing.warning(format!("The file had no line {line}.")),
            (None, None) => listing,
        })
    }

    /// "moved from :42", and whether that rests on a guess.
    fn remark(&self, path: &str, line: Option<usize>, now: &CodeNow) -> String {
        let place = line.map(|line| format!(":{line}")).unwrap_or_default();
        // The same file may only have been named with more or less of its path.
        let is_other = |now: &String| !now.ends_with(path) && !path.ends_with(now);
        let is_renamed = now.path_now.as_ref().is_some_and(is_other);
        let mut words = match now.state {
            CodeState::Unknown => return "today".into(),
            state if is_renamed => {
                format!("{}, was {path}{place}", state.word())
            }
            state if now.line_now.is_some_and(|now| Some(now) != line) => {
                format!("{}, was {place}", state.word())
            }
            state => state.word().into(),
        };
        if let Some(commit) = &self.inferred {
            words += &format!(" · since {}, inferred", git::short(&commit.id));
        }
        words
    }
}

fn is_older_than(report: &Report, file: &Path) -> bool {
    let times = Stamp::of(file).zip(report.anchors.recorded_at);
    times.is_some_and(|(stamp, at)| stamp.modified().as_second() <= at.as_second())
}

/// From `row` to the reviewed version's line `last`. A card stands under them, so a long range keeps only its first.
fn rows_down_to(listing: &Listing, row: usize, last: Option<usize>) -> Range<usize> {
    let last_row = || listing.diff.as_ref()?.row_of_old(last? - 1);
    let last_row = last_row().filter(|last| (row..row + LONGEST_RANGE).contains(last));
    row..last_row.unwrap_or(row) + 1
}

impl FileSince {
    fn of(then: Content, now: Content) -> Self {
        match (then, now) {
            (_, Content::Withheld(why)) => Self::Withheld(why),
            (Content::Text(then), Content::Text(now)) => Self::Compared(Diff::new(then, now)),
            (Content::Text(then), Content::Missing) => {
                let nothing = Source::new(&then.name, "");
                Self::Deleted(Diff::new(then, nothing))
            }
            (_, now) => {
                Self::without_past(now, "The commit that was reviewed has no such text file.")
            }
        }
    }

    fn without_past(now: Content, why: &str) -> Self {
        match now {
            Content::Text(now) => Self::OnlyToday(Diff::unchanged(now), why.into()),
            Content::Missing => Self::Withheld(format!("The file is missing. {why}")),
            Content::Withheld(why) => Self::Withheld(why),
        }
    }

    /// `line` is counted from 1. With none, the finding is about the whole file.
    fn follow(&self, line: Option<usize>) -> CodeNow {
        let index = line.and_then(|line| line.checked_sub(1));
        let row_in = |diff: &Diff| diff.row_of_old(index?);
        let (state, row) = match self {
            Self::Withheld(_) => (CodeState::Unknown, None),
            Self::OnlyToday(diff, _) => (CodeState::Unknown, row_in(diff)),
            Self::Deleted(diff) => (CodeState::Gone, row_in(diff)),
            Self::Compared(diff) => return follow_in(diff, index),
        };
        CodeNow {
            state,
            row,
            ..CodeNow::default()
        }
    }
}

fn follow_in(diff: &Diff, line: Option<usize>) -> CodeNow {
    let followed = line.and_then(|line| follow(diff, line));
    let path_now = Some(diff.new.name.clone()).filter(|name| *name != diff.old.name);
    let state = match (followed, line) {
        (Some(followed), _) => followed.state,
        (None, Some(_)) => CodeState::Unknown,
        (None, None) if diff.hunks.is_empty() => CodeState::Unchanged,
        (None, None) => CodeState::Changed,
    };
    let row = followed.map(|followed| followed.row);
    CodeNow {
        state: match state {
            CodeState::Unchanged if path_now.is_some() => CodeState::Moved,
            state => state,
        },
        line_now: row.and_then(|row| Some(diff.rows[row].new_line()? + 1)),
        nearest_line: row
            .and_then(|row| Some(diff.rows[row..].iter().find_map(|row| row.new_line())? + 1)),
        path_now,
        row,
    }
}

pub fn card(finding: &Finding, row: usize) -> Card {
    Card {
        rows: row..row + 1,
        tone: match finding.severity {
            Severity::Critical | Severity::High => Tone::Grave,
            Severity::Medium => Tone::Warning,
            Severity::Low | Severity::Unrated => Tone::Plain,
        },
        label: finding.severity.word().to_uppercase(),
        text: finding.gist().into(),
    }
}
