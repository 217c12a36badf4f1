//! Questions that were asked from a folder which has since been renamed or removed.

use std::path::Path;

use super::{LocalQuestion, dir, paths};
use crate::core::{Context, LockKey, Plan, Preview, Receipt, projects};
use crate::error::{Code, Error, Result};
use crate::file;
use crate::state::journal::{self, Intent};
use crate::text::phrase;

/// One for each such folder. No list of a project would show them.
pub fn problems(cx: &Context) -> Vec<Error> {
    let gone = projects::remembered(cx)
        .into_iter()
        .filter(|project| !project.exists());
    let describe = |project: std::path::PathBuf| {
        let stranded = LocalQuestion::open_in(cx, &project);
        let (first, count) = (
            stranded.first()?,
            phrase::count(stranded.len(), "open question"),
        );
        let message = format!(
            "{} is no longer there, and has {count}: {}",
            project.display(),
            first.question().title
        );
        let hint = format!(
            "If it has moved, run `ca-tui question move` on the old path from the new folder. If not, `ca-tui question drop {}`.",
            first.id
        );
        Some(Error::new(Code::NotFound, message, hint))
    };
    gone.filter_map(describe).collect()
}

pub fn plan(cx: &Context, old: &Path, project: &Path) -> Result<Plan> {
    let (old, project) = (file::resolve(old), project.to_owned());
    let stranded = LocalQuestion::open_in(cx, &old);
    if old.exists() || stranded.is_empty() {
        let message = format!("{} is still there, or has no open question", old.display());
        return Err(Error::new(
            Code::NotNow,
            message,
            "`ca-tui status` names the folders that have gone.",
        ));
    }
    let count = phrase::count(stranded.len(), "question");
    let preview = Preview::new(format!(
        "Move {count} from {} to {}",
        old.display(),
        project.display()
    ))
    .steps(stranded.iter().map(|record| record.question().title));
    Ok(preview.then(move |cx| {
        journal::record(
            cx,
            Intent::new(
                "question move",
                project.to_string_lossy(),
                old.to_string_lossy(),
            ),
            |_| {
                projects::remember(cx, &project)?;
                for LocalQuestion { id, .. } in &stranded {
                    let _lock = cx.lock(LockKey::LocalQuestion { id })?;
                    let Some(mut record) = LocalQuestion::load(cx, &old, id)? else {
                        continue;
                    };
                    record.project.clone_from(&project);
                    record.save(cx)?;
                    paths(&dir(cx, &old), id)
                        .iter()
                        .try_for_each(|path| file::remove(path))?;
                }
                Ok(Receipt::new(format!("Moved {count}.")))
            },
        )
    }))
}
