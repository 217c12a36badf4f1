//! Writing what our own runner made of the spec to the real one.

use std::path::PathBuf;

use super::found::FoundReview;
use super::wording::{changed, not_now};
use crate::core::{Context, Plan, Preview, Receipt};
use crate::error::{Code, Error, Result};
use crate::file;
use crate::file::TextFile;
use crate::git;
use crate::review::ReviewAction;
use crate::review::history::Decision;
use crate::review::native::merge;
use crate::review::{DimensionState, Review};
use crate::state::journal;
use crate::text::{diff, phrase};
use serde::Serialize;

#[derive(Serialize)]
pub struct SpecWritten {
    path: PathBuf,
}

pub fn plan(cx: &Context, mut found: FoundReview) -> Result<Plan<SpecWritten>> {
    let review = &found.review.clone();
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
    .warning_if(
        !left_out.is_empty(),
        format!("The edits of {left_out} are left out."),
    );
    Ok(preview.then(move |cx| {
        let _lock = found.lock(cx)?;
        let now = Application::of(cx, &found.review)?;
        if now.spec.text() != shown.spec.text() || now.merged != shown.merged {
            return Err(changed(&found.review));
        }
        let decision = Decision::Apply {
            workspace: found.review.anchor.clone(),
        };
        journal::record(cx, found.intent("apply", decision), |_| now.write())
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

    fn write(mut self) -> Result<Receipt<SpecWritten>> {
        let outcome = if self.merged == self.spec.text() {
            "The spec already holds everything that the review changed.".into()
        } else {
            self.spec.set_text(&self.merged);
            self.spec.save(&self.root)?;
            format!("Wrote {}. Nothing was committed.", self.path.display())
        };
        Ok(Receipt::new(outcome).with(SpecWritten { path: self.path }))
    }
}

fn require_applicable(review: &Review) -> Result<()> {
    if review.allows(ReviewAction::Apply) {
        Ok(())
    } else if !review.has_copies() {
        let why = "was not run by ca-tui, and its script has edited the spec already";
        Err(not_now(review, why, "There is nothing to apply."))
    } else if review.recalls(|history| history.applied) {
        let message = format!("{} has already been applied", review.title);
        Err(Error::new(
            Code::AlreadyDone,
            message,
            "`ca-tui journal` shows when.",
        ))
    } else {
        let why = format!("is {}", review.stage.words());
        Err(not_now(
            review,
            &why,
            "Its result can be applied once it has finished.",
        ))
    }
}
