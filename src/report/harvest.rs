//! Turning findings that can wait into rows of `open-tasks.md`.

use std::collections::HashMap;
use std::fs::OpenOptions;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Serialize;

use super::details::ReportDetails;
use super::model::{Disposition, Finding};
use super::records_dir;
use crate::core::{Plan, Preview, Receipt};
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
    /// Set only where another finding in the report has the same title.
    place: Option<String>,
}

impl HarvestItem {
    fn task(&self) -> String {
        // The origin is how duplicates are told, so a title must not be able to claim one.
        let title = self.title.replace("(from ", "(from: ");
        match &self.place {
            Some(place) => format!("{title} (in {place})"),
            None => title,
        }
    }

    fn row(&self) -> String {
        format!("- [ ] {}  (from {})", self.task(), self.origin)
    }

    fn is_on(&self, tasks: &str) -> bool {
        tasks.contains(&format!("(from {})", self.origin))
            || tasks.contains(&format!("] {}  (from ", self.task()))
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
            place: finding
                .location
                .as_ref()
                .filter(|_| titles[finding.title.as_str()] > 1)
                .map(ToString::to_string),
            origin: format!("checkpoint-{}#{kind}-{number}", opened.entry.name()),
        };
        (1..).zip(findings).map(candidate).collect::<Vec<_>>()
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
pub fn unharvested(project: &Path, mut candidates: Vec<HarvestItem>) -> Result<Vec<HarvestItem>> {
    for path in [
        tasks_path(project),
        records_dir(project).join("done-tasks.md"),
    ] {
        let tasks = file::read_text(&path)?.unwrap_or_default();
        candidates.retain(|candidate| !candidate.is_on(tasks.as_str()));
    }
    Ok(candidates)
}

#[derive(Serialize)]
pub struct Harvested {
    added: usize,
    rows: Vec<String>,
}

pub fn plan(project: &Path, chosen: Vec<HarvestItem>) -> Result<Plan<Harvested>> {
    let (project, path) = (project.to_owned(), tasks_path(project));
    let rows: Vec<_> = unharvested(&project, chosen.clone())?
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
        journal::record(cx, intent, |_| add(&project, chosen))
    }))
}

fn offered_to_copy(rows: Vec<String>) -> Receipt<Harvested> {
    let mut receipt = Receipt::new(
        "Nothing was written: this project has no open-tasks.md, and ca-tui never creates one.",
    );
    receipt.paste = (!rows.is_empty()).then(|| rows.join("\n"));
    receipt.with(Harvested { added: 0, rows })
}

fn add(project: &Path, chosen: Vec<HarvestItem>) -> Result<Receipt<Harvested>> {
    let path = tasks_path(project);
    file::require_inside(project, &path)?;
    let _lock = lock_tasks(&path)?;
    let (edit, rows) = file::again_if_changed(|| {
        let mut edit = TextFile::open(&path)?;
        let rows: Vec<_> = unharvested(project, chosen.clone())?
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
