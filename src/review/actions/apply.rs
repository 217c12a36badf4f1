//! Writing what our own runner made of the spec to the real one.

use std::path::PathBuf;
use std::sync::Arc;

use super::{LockedReview, changed, not_now};
use crate::core::{Context, Plan, Preview, Receipt};
use crate::error::{Code, Error, Result};
use crate::file;
use crate::file::TextFile;
use crate::git;
use crate::review::history::Decision;
use crate::review::native::merge;
use crate::review::{DimensionState, Review, Stage};
use crate::text::{diff, phrase};

pub fn plan(cx: &Context, review: &Arc<Review>) -> Result<Plan> {
    let shown = Application::of(cx, review)?;
    let changes = diff::unified(&shown.spec.text(), &shown.merged);
    let unfinished = review
        .dimensions
        .iter()
        .filter(|dimension| dimension.state != DimensionState::Done);
    let left_out = phrase::list(unfinished.map(|dimension| &dimension.name));
    let preview = Preview::new(format!(
        "Apply {} to {}",
        review.title,
        cx.abbreviate(&shown.path)
    ))
    .step(if changes.is_empty() {
        "Nothing would change."
    } else {
        "Write these changes. Your own edits are kept, and nothing is committed."
    })
    .step(changes)
    .warnings((!left_out.is_empty()).then(|| format!("The edits of {left_out} are left out.")));
    let planned = review.clone();
    Ok(preview.then(move |cx| {
        let locked = LockedReview::look_again(cx, &planned)?;
        let now = Application::of(cx, &locked.review)?;
        if now.spec.text() != shown.spec.text() || now.merged != shown.merged {
            return Err(changed(&locked.review));
        }
        let entry = locked.begin(
            cx,
            "apply",
            &Decision::Apply {
                workspace: locked.review.anchor.clone(),
            },
        )?;
        entry.finish(cx, now.write())
    }))
}

struct Application {
    /// The project that the spec must stay in.
    root: PathBuf,
    path: PathBuf,
    spec: TextFile,
    merged: String,
}

impl Application {
    fn of(cx: &Context, review: &Review) -> Result<Self> {
        require_applicable(review)?;
        let (path, spec) = merge::real_spec(review)?;
        let merged = merge::with_real_spec(cx, review, &spec.text())?.require_clean(review)?;
        let folder = path.parent().unwrap_or(&path);
        let source = review
            .dimensions
            .first()
            .map(|dimension| dimension.info.source_dir())
            .filter(|dir| path.starts_with(dir));
        let root = source.unwrap_or_else(|| git::top(folder).unwrap_or(folder).into());
        file::require_inside(&root, &path)?;
        Ok(Self {
            root,
            path,
            spec,
            merged,
        })
    }

    fn write(mut self) -> Result<Receipt> {
        let outcome = if self.merged == self.spec.text() {
            "The spec already holds everything that the review changed.".into()
        } else {
            self.spec.set_text(&self.merged);
            self.spec.save(&self.root)?;
            format!("Wrote {}. Nothing was committed.", self.path.display())
        };
        Ok(Receipt::new(outcome).fact("path", &self.path))
    }
}

fn require_applicable(review: &Review) -> Result<()> {
    if !review.has_copies() {
        let why = "was not run by ca-tui, and its script has edited the spec already";
        Err(not_now(review, why, "There is nothing to apply."))
    } else if review.recalls(|history| history.applied) {
        let message = format!("{} has already been applied", review.title);
        Err(Error::new(
            Code::AlreadyDone,
            message,
            "`ca-tui journal` shows when.",
        ))
    } else if review.stage != Stage::Finished {
        let why = format!("is {}", review.stage.words());
        Err(not_now(
            review,
            &why,
            "Its result can be applied once it has finished.",
        ))
    } else {
        Ok(())
    }
}
