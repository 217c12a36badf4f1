//! Writing what our own runner made of the spec to the real one, whole or hunk by hunk.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Serialize;

use super::found::FoundReview;
use super::wording::{changed, not_now};
use crate::code::{Card, Diff, Listing};
use crate::core::{Context, Plan, Preview, Receipt};
use crate::error::{Code, Error, Result};
use crate::file::TextFile;
use crate::review::edits::{Credits, SpecFile};
use crate::review::history::Decision;
use crate::review::native::merge;
use crate::review::{DimensionState, Review, ReviewAction};
use crate::state::journal;
use crate::text::{diff, phrase};

#[derive(Serialize)]
pub struct SpecWritten {
    path: PathBuf,
}

impl SpecWritten {
    pub(super) fn at(path: &Path) -> Self {
        Self { path: path.into() }
    }
}

/// What applying would do to the real spec as it is now, for the person to choose from.
pub struct Offer {
    found: FoundReview,
    place: SpecFile,
    pub diff: Arc<Diff>,
    credits: Credits,
}

impl Offer {
    pub fn of(cx: &Context, found: FoundReview) -> Result<Self> {
        let (place, _, diff) = change_to_spec(cx, &found.review)?;
        Ok(Self {
            credits: Credits::of(&found.review),
            found,
            place,
            diff,
        })
    }

    /// The findings behind a hunk.
    fn cards(&self, hunk: usize) -> Vec<Card> {
        self.credits.cards(&self.diff, &self.diff.hunks[hunk])
    }

    /// One hunk alone, among the lines that the spec has now.
    pub fn listing(&self, hunk: usize) -> Listing {
        let diff = Diff::of_texts(
            &self.place.name,
            self.diff.old.text(),
            &self.diff.with_only(&[hunk]),
        );
        let rows = diff.hunks.first().zip(diff.hunks.last());
        let rows = rows.map_or(0..0, |(first, last)| first.rows.start..last.rows.end);
        let card = |card| Card {
            rows: rows.clone(),
            ..card
        };
        self.cards(hunk)
            .into_iter()
            .map(card)
            .fold(Listing::changes(diff), Listing::card)
    }

    pub fn take_all(self) -> Plan<SpecWritten> {
        let all = Vec::from_iter(0..self.diff.hunks.len());
        self.take(&all, 0)
    }

    /// Hunks are numbered from 1, as `--dry-run` shows them.
    pub fn take_numbered(self, numbers: &[usize]) -> Result<Plan<SpecWritten>> {
        let count = self.diff.hunks.len();
        if let Some(number) = numbers.iter().find(|number| !(1..=count).contains(number)) {
            let message = format!(
                "there is no hunk {number} among {}",
                phrase::count(count, "hunk")
            );
            return Err(Error::new(
                Code::NotFound,
                message,
                "--dry-run numbers them.",
            ));
        }
        Ok(self.take(&Vec::from_iter(numbers.iter().map(|number| number - 1)), 0))
    }

    /// `taken` holds indices of hunks. The first `read` hunks have just been shown, so the preview only names them.
    pub fn take(self, taken: &[usize], read: usize) -> Plan<SpecWritten> {
        let new_text = self.diff.with_only(taken);
        let preview = self.preview(taken, read);
        let Self {
            mut found, diff, ..
        } = self;
        preview.then(move |cx| {
            let _lock = found.lock(cx)?;
            let (place, mut spec, now) = change_to_spec(cx, &found.review)?;
            if now != diff {
                return Err(changed(&found.review));
            }
            let decision = Decision::Apply {
                workspace: found.review.anchor.clone(),
            };
            journal::record(cx, found.intent("apply", decision), |_| {
                let outcome = if new_text != spec.text() {
                    spec.set_text(&new_text);
                    spec.save(&place.root)?;
                    format!("Wrote {}. Nothing was committed.", spec.path().display())
                } else if diff.hunks.is_empty() {
                    "The spec already holds everything that the review changed.".into()
                } else {
                    "The spec was left as it is.".into()
                };
                Ok(Receipt::new(outcome).with(SpecWritten::at(spec.path())))
            })
        })
    }

    fn preview(&self, taken: &[usize], read: usize) -> Preview {
        let review = &self.found.review;
        let old_text = self.diff.old.text();
        let hunks = 0..self.diff.hunks.len();
        let (taken, left): (Vec<_>, Vec<_>) = hunks.partition(|hunk| taken.contains(hunk));
        let mut preview = Preview::new(format!("Apply {} to {}", review.title, self.place.name));
        preview = preview.step(if taken.is_empty() {
            "Nothing would change."
        } else {
            "Write these changes. Your own edits are kept, and nothing is committed."
        });
        if read > 0 {
            preview = preview.steps(
                taken
                    .iter()
                    .map(|&hunk| format!("  {}", self.heading(hunk))),
            );
        }
        let shown = Vec::from_iter(taken.into_iter().filter(|&hunk| hunk >= read));
        if !shown.is_empty() {
            let change = Diff::of_texts(&self.place.name, old_text, &self.diff.with_only(&shown));
            let remark = if read > 0 {
                "the hunks that you have not seen"
            } else {
                ""
            };
            preview = preview.change(
                self.credits
                    .name_hunks(Listing::changes(change).remark(remark)),
                self.as_text(&shown),
            );
        }
        let unfinished = review
            .dimensions
            .iter()
            .filter(|one| one.state != DimensionState::Done);
        let unfinished = phrase::list(unfinished.map(|dimension| &dimension.name));
        preview
            .warning_if(
                !left.is_empty(),
                format!(
                    "This leaves out {}, and a review is applied once. Its export still has them.",
                    phrase::count(left.len(), "hunk")
                ),
            )
            .warning_if(
                !unfinished.is_empty(),
                format!("The edits of {unfinished} are left out."),
            )
    }

    fn heading(&self, hunk: usize) -> String {
        let reasons = self
            .cards(hunk)
            .into_iter()
            .map(|card| format!("{} {}", card.label, card.text));
        format!(
            "Hunk {}: {}",
            hunk + 1,
            Vec::from_iter(reasons).join("; ").trim()
        )
    }

    fn as_text(&self, hunks: &[usize]) -> String {
        let mut text = String::new();
        for &hunk in hunks {
            text += &format!("{}\n", self.heading(hunk));
            text += &diff::unified(self.diff.old.text(), &self.diff.with_only(&[hunk]));
        }
        text
    }
}

fn change_to_spec(cx: &Context, review: &Review) -> Result<(SpecFile, TextFile, Arc<Diff>)> {
    require_applicable(review)?;
    let (place, spec) = merge::real_spec(review)?;
    let merged = merge::with_real_spec(cx, review, &spec.text())?.require_clean(review)?;
    let diff = Diff::of_texts(&place.name, &spec.text(), &merged);
    Ok((place, spec, diff))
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
