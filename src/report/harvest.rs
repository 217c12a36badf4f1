//! Turning findings that can wait into rows of `open-tasks.md`.

use std::cell::LazyCell;
use std::collections::HashMap;
use std::fs::OpenOptions;
use std::io::Write;
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::time::Duration;

use regex::Captures;
use serde::Serialize;

use super::catalog::{ReportCatalog, ReportFile};
use super::compare::NEARBY;
use super::details::ReportDetails;
use super::model::{Disposition, Finding, Location};
use super::records_dir;
use crate::core::{Context, Mark, Plan, Preview, Receipt};
use crate::error::{Code, Error, Result};
use crate::file;
use crate::file::TextFile;
use crate::file::lock::Lock;
use crate::state::journal::{self, Intent};
use crate::text::{markdown, pattern, phrase};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct HarvestItem {
    pub id: String,
    pub title: String,
    origin: String,
    location: Option<Location>,
    /// Another finding has the same title, so its row names its place.
    has_namesake: bool,
}

impl HarvestItem {
    /// The origin is how duplicates are told, so a title must not be able to claim one.
    fn task(&self) -> String {
        self.title.replace("(from ", "(from: ")
    }

    fn row(&self) -> String {
        let place = self.location.as_ref().filter(|_| self.has_namesake);
        let place = place
            .map(|place| format!(" (in {place})"))
            .unwrap_or_default();
        format!("- [ ] {}{place}  (from {})", self.task(), self.origin)
    }

    /// For each row with its title, whether that may be this finding.
    fn namesakes_in(&self, tasks: &str, catalog: &impl Deref<Target = ReportCatalog>) -> Vec<bool> {
        let lead = format!("] {}", self.task());
        let rest_of_row = pattern!(r"^(?: \(in (.+)\))?  \(from (?:checkpoint-([^#]+)#)?");
        let rows = tasks
            .lines()
            .filter_map(|row| rest_of_row.captures(row.split_once(&lead)?.1));
        let may_be_it = |row: Captures<'_>| {
            let Some(own) = &self.location else {
                return true;
            };
            if let Some(place) = row.get(1).and_then(|place| Location::parse(place.as_str())) {
                let lines = place.line.zip(own.line);
                return place.path == own.path
                    && lines.is_none_or(|(a, b)| a.abs_diff(b) <= NEARBY);
            }
            // A row with no place has it in the report that it came from.
            let origin = row
                .get(2)
                .and_then(|name| catalog.find(Some(name.as_str())).ok());
            let report = origin.map(ReportFile::report);
            let found = report
                .as_ref()
                .and_then(|report| report.items().find(|item| item.title == self.title));
            found
                .and_then(|item| item.location.as_ref())
                .is_none_or(|place| place.path == own.path)
        };
        rows.map(may_be_it).collect()
    }
}

fn tasks_path(project: &Path) -> PathBuf {
    records_dir(project).join("open-tasks.md")
}

/// Numbered in the order of the document, as codeArbiter's own harvest numbers them.
pub fn candidates(opened: &ReportDetails) -> Vec<HarvestItem> {
    let mut items: Vec<_> = opened.report.items().collect();
    items.sort_by_key(|finding| finding.offset);
    let mut titles = HashMap::<&str, usize>::new();
    for finding in &items {
        *titles.entry(&finding.title).or_default() += 1;
    }
    let (deferrable, others): (Vec<_>, Vec<_>) = items
        .into_iter()
        .partition(|finding| finding.disposition == Some(Disposition::Deferrable));
    let numbered = |findings: Vec<&Finding>, kind| {
        let candidate = |(number, finding): (usize, &Finding)| HarvestItem {
            id: finding.id.clone(),
            title: finding.title.clone(),
            location: finding.location.clone(),
            has_namesake: titles[finding.title.as_str()] > 1,
            origin: format!("checkpoint-{}#{kind}-{number}", opened.entry.name()),
        };
        let is_wanted = |(_, finding): &(usize, &Finding)| {
            opened
                .mark(finding)
                .is_none_or(|marking| marking.mark != Mark::Dismissed)
        };
        (1..)
            .zip(findings)
            .filter(is_wanted)
            .map(candidate)
            .collect::<Vec<_>>()
    };
    [
        numbered(deferrable, "deferrable"),
        numbered(
            others
                .into_iter()
                .filter(|finding| finding.needs_triage)
                .collect(),
            "needs-triage",
        ),
    ]
    .concat()
}

/// Leaves out what is in open-tasks.md already, or has been done and archived.
pub fn unharvested(
    cx: &Context,
    project: &Path,
    mut candidates: Vec<HarvestItem>,
) -> Result<Vec<HarvestItem>> {
    let catalog = LazyCell::new(|| ReportCatalog::of(cx, project, 0));
    for path in [
        tasks_path(project),
        records_dir(project).join("done-tasks.md"),
    ] {
        let tasks = file::read_text(&path)?.unwrap_or_default();
        let tasks = tasks.as_str();
        candidates.retain_mut(|candidate| {
            let namesakes = candidate.namesakes_in(tasks, &catalog);
            candidate.has_namesake |= !namesakes.is_empty();
            !tasks.contains(&format!("(from {})", candidate.origin)) && !namesakes.contains(&true)
        });
    }
    Ok(candidates)
}

#[derive(Serialize)]
pub struct Harvested {
    added: usize,
    rows: Vec<String>,
}

pub fn plan(cx: &Context, project: &Path, chosen: Vec<HarvestItem>) -> Result<Plan<Harvested>> {
    let (project, path) = (project.to_owned(), tasks_path(project));
    let rows: Vec<_> = unharvested(cx, &project, chosen.clone())?
        .iter()
        .map(HarvestItem::row)
        .collect();
    let destination = if path.exists() {
        format!("Add under \"In-flight\" in {}:", path.display())
    } else {
        "There is no open-tasks.md, so these are only offered to copy:".into()
    };
    let preview = Preview::new(format!(
        "Add {} to the tasks",
        phrase::count(rows.len(), "finding")
    ))
    .step(destination)
    .steps(rows.iter().map(|row| format!("+{row}")));
    Ok(preview.then(move |cx| {
        // A project without the file keeps its tasks elsewhere, and codeArbiter refuses to work with both.
        if !path.exists() {
            return Ok(offered_to_copy(rows));
        }
        let intent = Intent::new("report harvest", path.to_string_lossy(), rows.join(" "));
        journal::record(cx, intent, |_| add(cx, &project, chosen))
    }))
}

fn offered_to_copy(rows: Vec<String>) -> Receipt<Harvested> {
    let mut receipt = Receipt::new(
        "Nothing was written: this project has no open-tasks.md, and ca-tui never creates one.",
    );
    receipt.paste = (!rows.is_empty()).then(|| rows.join("\n"));
    receipt.with(Harvested { added: 0, rows })
}

fn add(cx: &Context, project: &Path, chosen: Vec<HarvestItem>) -> Result<Receipt<Harvested>> {
    let path = tasks_path(project);
    file::require_inside(project, &path)?;
    let _lock = lock_tasks(&path)?;
    let (edit, rows) = file::again_if_changed(|| {
        let mut edit = TextFile::open(&path)?;
        let rows: Vec<_> = unharvested(cx, project, chosen.clone())?
            .iter()
            .map(HarvestItem::row)
            .collect();
        let text = edit.display_text();
        match markdown::unfenced_lines(text.as_str())
            .find(|(_, line)| line.trim_end().eq_ignore_ascii_case("## In-flight"))
        {
            _ if rows.is_empty() => return Ok((edit, rows)),
            Some((heading, _)) => edit.splice(heading + 1..heading + 1, &rows.join("\n")),
            None => edit.append_paragraph(&format!("## In-flight\n{}", rows.join("\n"))),
        }
        edit.save(project).map(|()| (edit, rows))
    })?;
    let (open, near_misses) = survey(edit.display_text().as_str());
    let added = if rows.is_empty() {
        "Nothing was new".into()
    } else {
        format!("Added {}", phrase::count(rows.len(), "task"))
    };
    Ok(
        Receipt::new(format!("{added}; open-tasks.md has {open} open."))
            .notes(near_misses)
            .with(Harvested {
                added: rows.len(),
                rows,
            }),
    )
}

/// codeArbiter's own lock. It gives up after 0.2 s, so this is held for the edit and nothing else.
fn lock_tasks(tasks: &Path) -> Result<Lock> {
    let path = tasks.with_extension("md.lock");
    if path.is_symlink() || tasks.is_symlink() || (path.exists() && !path.is_file()) {
        let message = format!("{} or its lock is not a plain file", tasks.display());
        let hint = "Nothing was written.";
        return Err(Error::new(Code::Io, message, hint));
    }
    let open = || {
        let mut file = OpenOptions::new().append(true).create(true).open(&path)?;
        file.write_all(if file.metadata()?.len() == 0 {
            b"\0"
        } else {
            b""
        })
        .map(|()| file)
    };
    Lock::wait_for(
        open().map_err(|cause| Error::io("lock", &path, cause))?,
        &path,
        Duration::from_secs(5),
    )
}

/// How many tasks are open, and a warning for each row that was meant as one and is not.
pub fn survey(tasks: &str) -> (usize, Vec<String>) {
    let is_open = |line: &&str| {
        line.strip_prefix("- ")
            .is_some_and(|task| !pattern!(r"^(\[[xX]\]|(\[.\])?\s*$)").is_match(task))
    };
    let near_misses = (1..)
        .zip(tasks.lines())
        .filter(|(_, line)| pattern!(r"^(-\[|\* ?\[)[ ~xX]?\]").is_match(line))
        .map(|(number, line)| format!("open-tasks.md:{number} is not read as a task: {line}"));
    (tasks.lines().filter(is_open).count(), near_misses.collect())
}
