//! A project's reports, in their true order, each parsed once for as long as it does not change.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use jiff::civil::Date;

use super::formats::{self, ReportFormat};
use super::model::{Report, ReportKind};
use crate::core::Context;
use crate::error::{Code, Error, Result};
use crate::file::{self, Stamp};
use crate::text::pattern;

/// Reports are rarely edited once written, so beyond the newest few each refresh checks only some, in turn.
const ALWAYS_CHECKED: usize = 2;
const CHECKED_IN_TURN: usize = 8;

pub fn records_dir(project: &Path) -> PathBuf {
    project.join(".codearbiter")
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ReportFile {
    pub path: PathBuf,
    /// The name of its file or folder; in a folder from the config, its path within the project.
    pub file: String,
    pub kind: ReportKind,
    /// From the name: its date, and its number within that day.
    pub order: Option<(Date, u32)>,
    /// `None` until it has been read.
    pub report: Option<Arc<Report>>,
    pub stamp: Option<Stamp>,
}

impl ReportFile {
    /// `None` if no format knows it.
    fn new(path: PathBuf) -> Option<Self> {
        let file = file::name(&path);
        let checkpoint = checkpoint_order(&path);
        let kind = match formats::detect(&path)?.kind() {
            Some(kind) => kind,
            None if checkpoint.is_some() => ReportKind::Checkpoint,
            None => ReportKind::Other,
        };
        Some(Self {
            order: checkpoint.or_else(|| Some((date_in(&file)?, 0))),
            path,
            file,
            kind,
            report: None,
            stamp: None,
        })
    }

    pub fn at(path: PathBuf) -> Result<Self> {
        Self::new(path.clone()).ok_or_else(|| not_a_report(&path))
    }

    pub fn name(&self) -> &str {
        self.file.strip_suffix(".md").unwrap_or(&self.file)
    }

    fn format(&self) -> Result<&'static dyn ReportFormat> {
        formats::detect(&self.path).ok_or_else(|| not_a_report(&self.path))
    }

    fn current_stamp(&self) -> Option<Stamp> {
        self.format().ok()?.stamp(&self.path)
    }

    /// The report with its text. One that cannot be read says so itself.
    pub fn read(&self) -> (Report, String) {
        let read = self
            .format()
            .and_then(|format| format.read(&self.path, self.kind));
        read.unwrap_or_else(|error| (Report::unreadable(self.kind, error.message), String::new()))
    }

    /// Without parsing it, where that can be avoided.
    pub fn text(&self) -> String {
        self.format()
            .and_then(|format| format.text(&self.path))
            .unwrap_or_default()
    }

    pub fn report(&self) -> Arc<Report> {
        self.report
            .clone()
            .unwrap_or_else(|| Arc::new(self.read().0))
    }
}

/// The date and number of `checkpoints/2026-12-10.md` or `checkpoints/2026-12-10-2.md`.
fn checkpoint_order(path: &Path) -> Option<(Date, u32)> {
    if !path.parent()?.ends_with("checkpoints") {
        return None;
    }
    let (date, suffix) = path.file_stem()?.to_str()?.split_at_checked(10)?;
    let number = if suffix.is_empty() {
        1
    } else {
        suffix.strip_prefix('-')?.parse().ok()?
    };
    Some((Date::strptime("%Y-%m-%d", date).ok()?, number))
}

/// The first date anywhere in a name, with or without dashes.
fn date_in(name: &str) -> Option<Date> {
    let mut dates = pattern!(r"(20[0-9]{2})[-_.]?([0-9]{2})[-_.]?([0-9]{2})").captures_iter(name);
    dates.find_map(|date| {
        Date::new(
            date[1].parse().ok()?,
            date[2].parse().ok()?,
            date[3].parse().ok()?,
        )
        .ok()
    })
}

fn not_a_report(path: &Path) -> Error {
    Error::new(
        Code::NotFound,
        format!("{} is not a report", path.display()),
        "A report is a Markdown file, or a tribunal's folder.",
    )
}

pub struct ReportCatalog {
    project: PathBuf,
    /// Further folders of reports, from the config.
    folders: Vec<PathBuf>,
    listed: Option<Vec<Option<Stamp>>>,
    /// Checkpoints newest first, then other documents, then tribunals.
    entries: Arc<Vec<ReportFile>>,
    next_in_turn: usize,
}

impl ReportCatalog {
    /// Nothing is listed until it is refreshed.
    pub fn new(cx: &Context, project: &Path) -> Self {
        Self {
            project: project.into(),
            folders: cx
                .config
                .reports
                .iter()
                .map(|folder| project.join(folder))
                .collect(),
            listed: None,
            entries: Arc::default(),
            next_in_turn: 0,
        }
    }

    /// Listed, with the newest `parsed` reports read.
    pub fn of(cx: &Context, project: &Path, parsed: usize) -> Self {
        let mut catalog = Self::new(cx, project);
        catalog.refresh(parsed);
        catalog
    }

    pub fn entries(&self) -> &Arc<Vec<ReportFile>> {
        &self.entries
    }

    /// The checkpoints, the tribunals, and then any others.
    pub fn dirs(&self) -> Vec<PathBuf> {
        let own = ["checkpoints", "reports"].map(|name| records_dir(&self.project).join(name));
        own.into_iter()
            .chain(self.folders.iter().cloned())
            .collect()
    }

    /// Or the list would be short without saying so.
    pub fn require_whole(&self) -> Result<()> {
        self.dirs()
            .iter()
            .try_for_each(|dir| file::require_listable(dir))
    }

    pub fn has_unread(&self) -> bool {
        self.entries.iter().any(|entry| entry.report.is_none())
    }

    /// Reads at most `budget` reports, newest first.
    fn refresh(&mut self, budget: usize) {
        self.list();
        self.read(Vec::from_iter(0..self.entries.len().min(budget)));
    }

    /// Keeps up with the latest reports and the tribunals, which the Inbox tells of, and reads at most `budget` others.
    pub fn refresh_current(&mut self, budget: usize) {
        self.list();
        let turn = self.next_in_turn..self.next_in_turn + CHECKED_IN_TURN;
        self.next_in_turn = if turn.end < self.entries.len() {
            turn.end
        } else {
            0
        };
        let latest = latest(&self.entries);
        let (mut due, mut left) = (Vec::new(), budget);
        for (index, entry) in self.entries.iter().enumerate() {
            let is_current = entry.kind == ReportKind::Tribunal
                || latest.iter().any(|own| std::ptr::eq(*own, entry));
            let is_checked = is_current
                || (entry.report.is_some() && (index < ALWAYS_CHECKED || turn.contains(&index)));
            if is_checked && (entry.report.is_none() || entry.current_stamp() != entry.stamp) {
                due.push(index);
            } else if entry.report.is_none() && left > 0 {
                due.push(index);
                left -= 1;
            }
        }
        self.read(due);
    }

    fn read(&mut self, due: Vec<usize>) {
        let read = file::read_each(&due, |&index| {
            let entry = &self.entries[index];
            (index, entry.current_stamp(), entry.read().0)
        });
        for (index, stamp, report) in read {
            let entry = &mut Arc::make_mut(&mut self.entries)[index];
            entry.stamp = stamp;
            entry.report = Some(Arc::new(report));
        }
    }

    fn list(&mut self) {
        let records = records_dir(&self.project);
        let checkpoints = records.join("checkpoints");
        // Beside the tribunals' folders are documents that are no reports.
        let mut runs = file::list(&records.join("reports"));
        runs.retain(|path| formats::detect(path).is_some_and(|format| format.kind().is_some()));
        let watched = [&checkpoints].into_iter().chain(&self.folders).chain(&runs);
        let stamps: Vec<_> = watched.map(|dir| Stamp::of(dir)).collect();
        if self.listed.replace(stamps.clone()) == Some(stamps) {
            return;
        }

        let mut known: HashMap<_, _> = self
            .entries
            .iter()
            .map(|entry| (entry.path.clone(), entry.clone()))
            .collect();
        let mut entry_at = |path: PathBuf| known.remove(&path).or_else(|| ReportFile::new(path));
        let mut entries: Vec<_> = file::list(&checkpoints)
            .into_iter()
            .chain(runs)
            .filter_map(&mut entry_at)
            .collect();
        let mut seen: HashSet<_> = entries.iter().map(|entry| entry.path.clone()).collect();
        for path in self.folders.iter().flat_map(|folder| file::list(folder)) {
            if let Some(mut entry) = entry_at(path).filter(|entry| seen.insert(entry.path.clone()))
            {
                entry.file = entry
                    .path
                    .strip_prefix(&self.project)
                    .unwrap_or(&entry.path)
                    .to_string_lossy()
                    .into();
                entries.push(entry);
            }
        }
        entries.sort_by(|a, b| {
            (a.kind, Reverse(a.order), &b.file).cmp(&(b.kind, Reverse(b.order), &a.file))
        });
        self.entries = Arc::new(entries);
    }

    /// By name, with or without `.md`; by default the first, which is the newest checkpoint if there is one.
    pub fn find(&self, name: Option<&str>) -> Result<&ReportFile> {
        let found = match name {
            None => self.require_whole().map(|()| self.entries.first())?,
            Some(name) => {
                let by_file_name = || {
                    self.entries.iter().find(|entry| {
                        entry.path.file_name() == Path::new(name).file_name()
                            || entry.path.file_stem().is_some_and(|stem| stem == name)
                    })
                };
                self.entries
                    .iter()
                    .find(|entry| entry.name() == name || entry.file == name)
                    .or_else(by_file_name)
            }
        };
        found.ok_or_else(|| {
            let (what, hint) = match name {
                Some(name) => (
                    format!("report called {name}"),
                    "`ca-tui report list` shows them.",
                ),
                None => ("report".into(), "Make one with `ca-tui report sweep`."),
            };
            Error::new(
                Code::NotFound,
                format!("there is no {what} in {}", self.dirs()[0].display()),
                hint,
            )
        })
    }

    /// As `find`, but a person may also give the path of any report, from here or from the project.
    pub fn find_or_open(&self, name: Option<&str>) -> Result<ReportFile> {
        let listed = self.find(name).cloned();
        let Some(name) = name.filter(|name| name.contains('/') || listed.is_err()) else {
            return listed;
        };
        let Some(path) = [PathBuf::from(name), self.project.join(name)]
            .into_iter()
            .find_map(|path| path.canonicalize().ok())
        else {
            // A mistyped path must not be taken for a listed report with the same file name.
            return listed.and_then(|entry| {
                let is_meant = entry.name() == name || entry.path.ends_with(name);
                if is_meant {
                    Ok(entry)
                } else {
                    Err(not_a_report(Path::new(name)))
                }
            });
        };
        match listed {
            Ok(entry) if file::resolve(&entry.path) == path => Ok(entry),
            _ => ReportFile::at(path),
        }
    }
}

/// The report that is taken by default, and after it the documents whose names have a later date.
pub fn latest(entries: &[ReportFile]) -> Vec<&ReportFile> {
    let Some(first) = entries.first() else {
        return Vec::new();
    };
    let date = |entry: &ReportFile| entry.order.map(|(date, _)| date);
    // On the day itself, `2026-12-08-release.md` is later than the bare date that it adds to.
    let is_later = |entry: &&ReportFile| {
        date(entry) > date(first)
            || (date(entry) == date(first) && entry.file.starts_with(first.name()))
    };
    let others = entries[1..]
        .iter()
        .filter(|entry| entry.kind == ReportKind::Other);
    [first].into_iter().chain(others.filter(is_later)).collect()
}

/// The report of the same kind before `entry`. Other documents follow one another only if their names differ by the date alone.
pub fn predecessor<'a>(entries: &'a [ReportFile], entry: &ReportFile) -> Option<&'a ReportFile> {
    let mut older = entries
        .iter()
        .skip_while(|other| other.path != entry.path)
        .skip(1);
    let undated = |entry: &ReportFile| entry.file.replace(|c: char| c.is_ascii_digit(), "");
    older.find(|other| {
        other.kind == entry.kind
            && (entry.kind != ReportKind::Other
                || (other.order.is_some() && undated(other) == undated(entry)))
    })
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
        let catalog = ReportCatalog::of(
            &Context::at_home(project.path()),
            project.path(),
            usize::MAX,
        );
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
