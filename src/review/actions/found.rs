//! The review that an action is about, from planning to acting. One index serves both, so no log is read twice.

use std::sync::Arc;

use serde::Serialize;

use crate::core::{Context, LockKey};
use crate::error::Result;
use crate::file::lock::Lock;
use crate::review::{Review, ReviewIndex, ScanDepth, recovery};
use crate::state::journal::Intent;

pub struct FoundReview {
    index: ReviewIndex,
    pub review: Arc<Review>,
}

impl FoundReview {
    /// `wanted` is a review's id or title.
    pub fn find(cx: &Context, wanted: &str) -> Result<Self> {
        let index = recovery::recovered(cx, ReviewIndex::survey_for(cx, wanted)?);
        let review = index.find(wanted)?.clone();
        Ok(Self { index, review })
    }

    /// Brings `review` up to date.
    pub fn look_again(&mut self, cx: &Context) -> Result<()> {
        self.index.look_again(cx, ScanDepth::Current)?;
        self.review = self
            .index
            .find(&self.review.anchor.to_string_lossy())?
            .clone();
        Ok(())
    }

    /// Keeps every other ca-tui from acting on the review, and then looks at it again.
    pub(super) fn lock(&mut self, cx: &Context) -> Result<Lock> {
        let lock = cx.lock(LockKey::Review {
            id: &self.review.id,
        })?;
        recovery::settle_all(cx, &mut self.index, &self.review)?;
        self.look_again(cx)?;
        Ok(lock)
    }

    pub(super) fn index(&self) -> &ReviewIndex {
        &self.index
    }

    pub(super) fn intent(&self, action: &str, decision: impl Serialize) -> Intent {
        Intent::new(
            format!("review {action}"),
            &self.review.id,
            self.review.summary(),
        )
        .with_data(decision)
    }
}
