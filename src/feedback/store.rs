//! Where feedback is kept: a record each, in one folder for all the checkouts of a repository.

use std::path::{Path, PathBuf};

use super::model::{Feedback, FeedbackState};
use crate::core::{Context, LockKey, projects};
use crate::error::{Code, Error, Result};
use crate::file::lock::Lock;
use crate::file::record;

/// How many closed pieces the cockpit shows, and keeps the copies of.
const LATELY_CLOSED: usize = 50;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Stored {
    /// Oldest first.
    pub feedback: Vec<Feedback>,
    /// Each names a record that could not be read, and was left as it is.
    pub problems: Vec<Error>,
}

pub fn dir(cx: &Context, checkout: &Path) -> PathBuf {
    let main = projects::main_checkout(checkout);
    cx.state_for("feedback", &main.to_string_lossy())
}

/// Closed records are set apart, so that a hook never has to read them.
fn closed_dir(dir: &Path) -> PathBuf {
    dir.join("closed")
}

fn paths(cx: &Context, checkout: &Path, id: &str) -> [PathBuf; 2] {
    let dir = dir(cx, checkout);
    [closed_dir(&dir), dir].map(|dir| dir.join(id).with_extension("json"))
}

fn is_id(text: &str) -> bool {
    text.strip_prefix("f-").is_some_and(|digits| {
        !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_hexdigit())
    })
}

/// Held over every change to a repository's feedback.
pub(super) fn lock(cx: &Context, checkout: &Path) -> Result<Lock> {
    cx.lock(LockKey::Feedback {
        dir: &dir(cx, checkout),
    })
}

pub fn unclosed(cx: &Context, checkout: &Path) -> Stored {
    read(cx, checkout, 0)
}

/// All that is not closed, and what was closed lately.
pub fn current(cx: &Context, checkout: &Path) -> Stored {
    read(cx, checkout, LATELY_CLOSED)
}

pub fn all(cx: &Context, checkout: &Path) -> Stored {
    read(cx, checkout, usize::MAX)
}

fn read(cx: &Context, checkout: &Path, closed: usize) -> Stored {
    let dir = dir(cx, checkout);
    let closed_dir = closed_dir(&dir);
    let mut paths = record::records_in(&dir);
    // A crash while closing leaves a record in both folders.
    paths.retain(|path| !closed_dir.join(crate::file::name(path)).exists());
    if closed > 0 {
        paths.extend(record::few_latest_in(&closed_dir, closed));
    }
    let mut stored = Stored::default();
    stored
        .problems
        .extend(crate::file::require_listable(&dir).err());
    for path in paths {
        match load_file(&path) {
            Ok(feedback) => stored.feedback.extend(feedback),
            Err(problem) => stored.problems.push(problem),
        }
    }
    stored.feedback.sort_by_cached_key(|feedback| {
        let line = feedback.excerpt.as_ref().map(|excerpt| excerpt.lines.start);
        let place = (feedback.path.clone(), line);
        (feedback.written_at, place, feedback.id.clone())
    });
    // One that is closed during the read may be met in both.
    stored.feedback.dedup_by(|a, b| a.id == b.id);
    stored
}

/// The id inside a record says where it is saved, so it has to be the file's own.
fn load_file(path: &Path) -> Result<Option<Feedback>> {
    match record::load::<Feedback>(path)? {
        Some(feedback) if path.file_stem().is_none_or(|stem| *stem != *feedback.id) => {
            Err(Error::new(
                Code::Damaged,
                format!("{} is damaged: it holds another id", path.display()),
                "Mend it, or move it away to start afresh.",
            ))
        }
        loaded => Ok(loaded),
    }
}

pub(super) fn load(cx: &Context, checkout: &Path, id: &str) -> Result<Option<Feedback>> {
    if !is_id(id) {
        return Ok(None);
    }
    let [closed, unclosed] = paths(cx, checkout, id);
    match load_file(&closed)? {
        Some(feedback) => Ok(Some(feedback)),
        None => load_file(&unclosed),
    }
}

/// Looks in the repository of each checkout in turn.
pub fn find(cx: &Context, checkouts: &[PathBuf], id: &str) -> Result<Feedback> {
    for checkout in checkouts {
        if let Some(feedback) = load(cx, checkout, id)? {
            return Ok(feedback);
        }
    }
    Err(Error::new(
        Code::NotFound,
        format!("there is no feedback {id} here"),
        "`ca-tui feedback list` shows the ids.",
    ))
}

impl Feedback {
    pub fn reload(&self, cx: &Context) -> Result<Self> {
        find(cx, std::slice::from_ref(&self.checkout), &self.id)
    }

    /// The caller holds the lock.
    pub(super) fn save(&self, cx: &Context) -> Result<()> {
        let [closed, unclosed] = paths(cx, &self.checkout, &self.id);
        if self.state == FeedbackState::Closed {
            record::save(&closed, self)?;
            record::remove(&unclosed)
        } else {
            record::save(&unclosed, self)
        }
    }
}
