//! A project's reports, in their true order, each parsed once for as long as it does not change.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use jiff::civil::Date;
use rayon::prelude::*;

use super::formats::{checkpoint, tribunal};
use super::model::{Report, ReportKind};
use crate::error::{Code, Error, Result};
use crate::file::{self, Stamp};

/// Reports are rarely edited once written, so beyond the newest few each refresh checks only some, in turn.
const ALWAYS_CHECKED: usize = 2;
const CHECKED_IN_TURN: usize = 8;

pub fn records_dir(project: &Path) -> PathBuf {
    project.join(".codearbiter")
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ReportFile {
    pub path: PathBuf,
    /// The file's name, or a tribunal's folder's.
    pub file: String,
    pub kind: ReportKind,
    /// From the name: its date, and its number within that day.
    pub order: Option<(Date, u32)>,
    /// `None` until it has been read.
    pub report: Option<Arc<Report>>,
    pub stamp: Option<Stamp>,
}

impl ReportFile {
    fn new(path: PathBuf, is_tribunal: bool) -> Self {
        let file = file::name(&path);
        let stem = file
            .strip_suffix(".md")
            .or_else(|| file.strip_suffix(".MD"))
            .unwrap_or(&file);
        let (date, suffix) = stem.split_at_checked(10).unwrap_or_default();
        let number = if suffix.is_empty() {
            Some(1)
        } else {
            suffix
                .strip_prefix('-')
                .and_then(|number| number.parse().ok())
        };
        let dated = Date::strptime("%Y-%m-%d", date).ok();
        let kind = match dated.zip(number) {
            _ if is_tribunal => ReportKind::Tribunal,
            Some(_) => ReportKind::Checkpoint,
            None => ReportKind::Other,
        };
        let compact = || Date::strptime("%Y%m%d", stem.get(..8)?).ok();
        Self {
            order: dated
                .or_else(compact)
                .map(|date| (date, number.unwrap_or(0))),
            path,
            file,
            kind,
            report: None,
            stamp: None,
        }
    }

    pub fn name(&self) -> &str {
        self.file.strip_suffix(".md").unwrap_or(&self.file)
    }

    fn current_stamp(&self) -> Option<Stamp> {
        match self.kind {
            ReportKind::Tribunal => ["run.jsonl", "triage.jsonl"]
                .iter()
                .filter_map(|log| Stamp::of(&self.path.join(log)))
                .max_by_key(Stamp::modified),
            _ => Stamp::of(&self.path),
        }
    }

    /// The report with its text. One that cannot be read says so itself.
    pub fn read(&self) -> (Report, String) {
        let read = match self.kind {
            ReportKind::Tribunal => tribunal::load(&self.path),
            kind => file::read_existing_text(&self.path)
                .map(|text| (checkpoint::parse(text.as_str(), kind), text.into_string())),
        };
        read.unwrap_or_else(|error| {
            (
                Report {
                    kind: self.kind,
                    error: Some(error.message),
                    ..Report::default()
                },
                String::new(),
            )
        })
    }

    /// Without parsing it, where that can be avoided.
    pub fn text(&self) -> String {
        if self.kind == ReportKind::Tribunal {
            self.read().1
        } else {
            file::read_existing_text(&self.path)
                .unwrap_or_default()
                .into_string()
        }
    }

    pub fn report(&self) -> Arc<Report> {
        self.report
            .clone()
            .unwrap_or_else(|| Arc::new(self.read().0))
    }
}

pub struct ReportCatalog {
    project: PathBuf,
    listed: Option<Vec<Option<Stamp>>>,
    /// Checkpoints newest first, then other documents, then tribunals.
    entries: Arc<Vec<ReportFile>>,
    next_in_turn: usize,
}

impl ReportCatalog {
    pub fn new(project: &Path) -> Self {
        Self {
            project: project.into(),
            listed: None,
            entries: Arc::default(),
            next_in_turn: 0,
        }
    }

    /// Listed, with the newest `parsed` reports read.
    pub fn of(project: &Path, parsed: usize) -> Self {
        let mut catalog = Self::new(project);
        catalog.refresh(parsed);
        catalog
    }

    pub fn entries(&self) -> &Arc<Vec<ReportFile>> {
        &self.entries
    }

    pub fn dirs(&self) -> [PathBuf; 2] {
        ["checkpoints", "reports"].map(|name| records_dir(&self.project).join(name))
    }

    pub fn has_unread(&self) -> bool {
        self.entries.iter().any(|entry| entry.report.is_none())
    }

    /// Reads at most `budget` reports, newest first.
    pub fn refresh(&mut self, budget: usize) {
        self.list();
        let turn = self.next_in_turn..self.next_in_turn + CHECKED_IN_TURN;
        self.next_in_turn = if turn.end < self.entries.len() {
            turn.end
        } else {
            0
        };
        let is_due = |(index, entry): &(usize, &ReportFile)| {
            let is_checked = *index < ALWAYS_CHECKED
                || turn.contains(index)
                || entry.kind == ReportKind::Tribunal;
            entry.report.is_none() || (is_checked && entry.current_stamp() != entry.stamp)
        };
        let due: Vec<_> = self
            .entries
            .iter()
            .enumerate()
            .filter(is_due)
            .take(budget)
            .collect();
        let read = due
            .par_iter()
            .with_min_len(file::WORTH_A_THREAD)
            .map(|(index, entry)| (*index, entry.current_stamp(), entry.read().0))
            .collect::<Vec<_>>();
        for (index, stamp, report) in read {
            let entry = &mut Arc::make_mut(&mut self.entries)[index];
            entry.stamp = stamp;
            entry.report = Some(Arc::new(report));
        }
    }

    fn list(&mut self) {
        let [checkpoints, tribunals] = self.dirs();
        let runs: Vec<_> = file::list(&tribunals)
            .into_iter()
            .filter(|dir| dir.join("run.jsonl").exists())
            .collect();
        let stamps = [&checkpoints]
            .into_iter()
            .chain(&runs)
            .map(|dir| Stamp::of(dir))
            .collect::<Vec<_>>();
        if self.listed.replace(stamps.clone()) == Some(stamps) {
            return;
        }
        let mut known: HashMap<_, _> = self
            .entries
            .iter()
            .map(|entry| (entry.path.clone(), entry.clone()))
            .collect();
        let is_document = |path: &PathBuf| {
            path.extension()
                .is_some_and(|extension| extension.eq_ignore_ascii_case("md"))
        };
        let documents = file::list(&checkpoints)
            .into_iter()
            .filter(is_document)
            .map(|path| (path, false));
        let paths = documents.chain(runs.into_iter().map(|dir| (dir, true)));
        let mut entries: Vec<_> = paths
            .map(|(path, is_tribunal)| {
                known
                    .remove(&path)
                    .unwrap_or_else(|| ReportFile::new(path, is_tribunal))
            })
            .collect();
        entries.sort_by(|a, b| {
            (a.kind, Reverse(a.order), &b.file).cmp(&(b.kind, Reverse(b.order), &a.file))
        });
        self.entries = Arc::new(entries);
    }

    /// By name, with or without `.md`; by default the newest checkpoint.
    pub fn find(&self, name: Option<&str>) -> Result<&ReportFile> {
        let is_wanted = |entry: &&ReportFile| {
            name.map_or(entry.kind == ReportKind::Checkpoint, |name| {
                entry.name() == name || entry.file == file::name(Path::new(name))
            })
        };
        self.entries.iter().find(is_wanted).ok_or_else(|| {
            let [dir, _] = self.dirs();
            let (what, hint) = match name {
                Some(name) => (
                    format!("report called {name}"),
                    "`ca-tui report list` shows them.",
                ),
                None => ("report".into(), "Make one with `ca-tui report sweep`."),
            };
            Error::new(
                Code::NotFound,
                format!("there is no {what} in {}", dir.display()),
                hint,
            )
        })
    }
}

/// The checkpoint before `entry`, or for a tribunal the run before.
pub fn predecessor<'a>(entries: &'a [ReportFile], entry: &ReportFile) -> Option<&'a ReportFile> {
    let mut older = entries
        .iter()
        .skip_while(|other| other.path != entry.path)
        .skip(1);
    older
        .next()
        .filter(|other| other.kind == entry.kind && entry.kind != ReportKind::Other)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::folder;

    #[test]
    fn reports_are_in_true_order_and_a_bad_one_marks_only_itself() {
        let names = [
            "2026-12-10.md",
            "2026-12-10-10.md",
            "2026-12-11-baseline.md",
            "2026-12-10-2.md",
            "2026-12-09.md/x",
            "notes.txt",
        ];
        let paths = names.map(|name| format!(".codearbiter/checkpoints/{name}"));
        let project = folder(
            &paths
                .each_ref()
                .map(|path| (path.as_str(), "### BLOCKS\nNone.")),
        );
        let catalog = ReportCatalog::of(project.path(), usize::MAX);
        let listed: Vec<_> = catalog
            .entries()
            .iter()
            .map(|entry| (entry.name(), entry.report().error.is_some()))
            .collect();
        assert_eq!(
            listed,
            [
                ("2026-12-10-10", false),
                ("2026-12-10-2", false),
                ("2026-12-10", false),
                ("2026-12-09", true),
                ("2026-12-11-baseline", false)
            ]
        );
    }
}
