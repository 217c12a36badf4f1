//! Marking a task as parked in `active.md`, and putting its entry back. This is all that ca-tui ever writes there.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::LocalQuestion;
use crate::core::Context;
use crate::core::LockKey;
use crate::error::{Code, Error, Result};
use crate::file::{self, TextFile};
use crate::question::active_md::{self, Standing, Task};
use crate::question::github::Address;
use crate::text::{self, phrase};

const KEYS: [&str; 2] = ["status", "question"];

/// The line for each of `KEYS`, or `None` where the task has none.
type Lines = [Option<String>; 2];

/// The task's `status:` and `question:` lines as they were.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Parking {
    pub lines: Lines,
}

impl Parking {
    pub fn of(project: &Path, name: &str) -> Result<Self> {
        file::require_inside(project, &active_md::path(project))?;
        let edit = TextFile::open(&active_md::path(project))?;
        let task = to_park(&edit, name)?.ok_or_else(|| {
            let message = format!("{} has no task called {name}", edit.path().display());
            Error::new(
                Code::NotFound,
                message,
                "Add it there, or ask without --park.",
            )
        })?;
        Ok(Self {
            lines: KEYS.map(|key| {
                task.field(key)
                    .map(|field| edit.line(field.line).to_owned())
            }),
        })
    }

    /// A task that is parked already must still be restored to what it was before that.
    pub fn or_earlier(self, open: &[LocalQuestion], checkout: &Path, name: &str) -> Self {
        let of_task = open
            .iter()
            .filter(|record| record.project == checkout && record.asked.task == name);
        of_task
            .filter_map(|record| record.parking.clone())
            .next()
            .unwrap_or(self)
    }
}

fn tasks(edit: &TextFile) -> Vec<Task> {
    active_md::parse(edit.display_text().as_str())
}

fn to_park(edit: &TextFile, name: &str) -> Result<Option<Task>> {
    match active_md::best_matches(&tasks(edit), name)[..] {
        [] => Ok(None),
        [task] => Ok(Some(task.clone())),
        ref several => {
            let places = several
                .iter()
                .map(|task| format!("\"{}\" on line {}", task.heading, task.lines.start + 1));
            let message = format!(
                "{} has more than one task called {name}: {}",
                edit.path().display(),
                phrase::list(places)
            );
            Err(Error::new(
                Code::Ambiguous,
                message,
                "Give its whole heading as the task, or rename one.",
            ))
        }
    }
}

fn pointer(record: &LocalQuestion) -> String {
    // Another tool takes the first URL of a pointer as where to reply, so the question's own words must hold none.
    let first_line =
        text::shorten(&text::one_line(&record.question().title), 160).replace("://", ": //");
    record.thread.as_ref().map_or_else(
        || format!("ca-tui:{} {first_line}", record.id),
        Address::url,
    )
}

fn parked_on(record: &LocalQuestion) -> Lines {
    [
        Some(format!("- status: {}", active_md::PARKED)),
        Some(format!("- question: {}", pointer(record))),
    ]
}

pub fn mark(cx: &Context, record: &LocalQuestion) -> Result<()> {
    rewrite(cx, &record.project, &parked_on(record), |edit| {
        to_park(edit, &record.asked.task)
    })
}

/// Parks the task of a reopened question, whose entry may have changed since it was dropped.
pub fn mark_again(cx: &Context, record: &mut LocalQuestion) -> Result<()> {
    let (project, name) = (&record.project, &record.asked.task);
    let Some(now) = record
        .parking
        .as_ref()
        .and_then(|_| Parking::of(project, name).ok())
    else {
        return Ok(());
    };
    record.parking = Some(now.or_earlier(&LocalQuestion::open_in(cx, project), project, name));
    record.save(cx).and_then(|()| mark(cx, record))
}

/// Leaves the entry alone unless it is still parked on this very question.
pub fn restore(cx: &Context, project: &Path, record: &LocalQuestion) -> Result<()> {
    let Some(parking) = &record.parking else {
        return Ok(());
    };
    let other = LocalQuestion::open_in(cx, project)
        .into_iter()
        .find(|other| {
            other.id != record.id
                && other.project == project
                && other.asked.task == record.asked.task
                && other.parking.is_some()
        });
    let is_ours = |task: &Task| {
        task.goes_by(&record.asked.task)
            && task.standing() == Standing::Parked
            && task.value("question").starts_with(&pointer(record))
    };
    let lines = other.as_ref().map_or(parking.lines.clone(), parked_on);
    rewrite(cx, project, &lines, |edit| {
        Ok(tasks(edit).into_iter().find(is_ours))
    })
}

fn rewrite(
    cx: &Context,
    project: &Path,
    lines: &Lines,
    choose: impl Fn(&TextFile) -> Result<Option<Task>>,
) -> Result<()> {
    let path = active_md::path(project);
    let _lock = cx.lock(LockKey::File(&path))?;
    file::again_if_changed(|| {
        let mut edit = TextFile::open(&path)?;
        let Some(task) = choose(&edit)? else {
            return Ok(());
        };
        let is_unended = !edit.text().ends_with(['\n', '\r']);
        set_lines(&mut edit, task.lines.start, lines.clone());
        if is_unended {
            edit.set_text(edit.text().trim_end_matches(['\n', '\r']));
        }
        edit.save(project)
    })
}

/// `heading` is the line that the task begins on.
fn set_lines(edit: &mut TextFile, heading: usize, lines: Lines) {
    for (key, line) in KEYS.into_iter().zip(lines) {
        let Some(task) = tasks(edit)
            .into_iter()
            .find(|task| task.lines.start == heading)
        else {
            break;
        };
        // A new line goes after the whole of a wrapped status, and a status before everything.
        let after_status = task
            .field("status")
            .map(|status| status.line + status.value.split('\n').count());
        let at = after_status.unwrap_or(task.lines.start + 1);
        // What is restored may have come from a comment, so it has to be that one field and no more.
        let is_field = |line: &String| {
            active_md::parse(&format!("## t\n{line}"))[0]
                .field(key)
                .is_some()
                && !line.contains(['\n', '\r'])
        };
        edit.splice(
            task.field(key)
                .map_or(at..at, |field| field.line..field.line + 1),
            &line.filter(is_field).unwrap_or_default(),
        );
    }
}
