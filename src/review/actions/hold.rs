//! Pausing our own runner's dimensions before their next call, and letting them go on.

use serde::Serialize;

use super::found::FoundReview;
use super::wording::{line_for_launcher, not_now};
use crate::core::{Plan, Preview, Receipt};
use crate::error::{Code, Error, Result};
use crate::review::history::Decision;
use crate::review::native::Hold;
use crate::review::{Dimension, Review, ReviewAction, Stage};
use crate::state::journal;
use crate::text::phrase;

#[derive(Serialize)]
pub struct Held {
    held: Vec<String>,
}

#[derive(Serialize)]
pub struct Released {
    released: Vec<String>,
}

fn holdable(review: &Review) -> impl Iterator<Item = &Dimension> {
    review.live().filter(|dimension| dimension.info.is_native)
}

fn names<'a>(dimensions: impl Iterator<Item = &'a Dimension>) -> Vec<String> {
    dimensions.map(|dimension| dimension.name.clone()).collect()
}

fn require_holdable(review: &Review) -> Result<()> {
    if review.allows(ReviewAction::Hold) {
        Ok(())
    } else if review.is_held() {
        let message = format!("{} is already held", review.title);
        let hint = format!(
            "`ca-tui review hold {} --release` lets it go on.",
            review.id
        );
        Err(Error::new(Code::AlreadyDone, message, hint))
    } else if review.is_live() {
        let why = "is run by review.py, which cannot be held";
        let hint = "Refuse a dimension to stop its spending; it can be resumed.";
        Err(not_now(review, why, hint))
    } else {
        let why = format!("is {}, with nothing running", review.stage.words());
        Err(not_now(review, &why, "There is nothing to hold."))
    }
}

pub fn hold(mut found: FoundReview) -> Result<Plan<Held>> {
    let review = &found.review;
    require_holdable(review)?;
    let is_before_checkpoint = review.stage == Stage::Running
        && review.has_checkpoint()
        && holdable(review).any(|dimension| !dimension.round_one_finished());
    let until = if review.stage == Stage::RoundOneCheckpoint {
        "Nothing more is spent until you release the hold, or decide the checkpoint."
    } else {
        "Nothing more is spent until you release the hold."
    };
    let preview = Preview::new(format!("Hold {}", review.title))
        .step(format!(
            "Pause {} before the next call. A call under way is finished, and paid for.",
            phrase::list(names(holdable(review)))
        ))
        .step(until)
        .step_if(
            is_before_checkpoint,
            "The checkpoint cannot open while a dimension is held in round 1.",
        );
    Ok(preview.then(move |cx| {
        let _lock = found.lock(cx)?;
        let review = &found.review;
        require_holdable(review)?;
        journal::record(cx, found.intent("hold", decision(review)), |_| {
            for dimension in holdable(review) {
                Hold::default().place(&dimension.info.dir)?;
            }
            let held = names(holdable(review));
            let outcome = format!("Holding {} before the next call.", phrase::list(&held));
            let news = "I put it on hold. It is not stuck; do not resume or restart it.";
            Ok(Receipt::new(outcome)
                .paste(line_for_launcher(review, news))
                .with(Held { held }))
        })
    }))
}

fn require_held(review: &Review) -> Result<()> {
    if review.allows(ReviewAction::Release) {
        Ok(())
    } else {
        Err(not_now(review, "is not held", "Nothing was changed."))
    }
}

pub fn release(mut found: FoundReview) -> Result<Plan<Released>> {
    let review = &found.review;
    require_held(review)?;
    let held = |review: &Review| names(review.live().filter(|dimension| dimension.has_hold));
    let preview = Preview::new(format!("Release {}", review.title))
        .step(format!("Let {} run on.", phrase::list(held(review))))
        .step_if(
            review.stage == Stage::RoundOneCheckpoint,
            "The checkpoint is not decided by this.",
        )
        .warning("This spends money.");
    Ok(preview.then(move |cx| {
        let _lock = found.lock(cx)?;
        let review = &found.review;
        require_held(review)?;
        let intent = found.intent("hold --release", decision(review));
        journal::record(cx, intent, |_| {
            Hold::release_all(review)?;
            let released = held(review);
            let outcome = format!("Released {}.", phrase::list(&released));
            Ok(Receipt::new(outcome)
                .paste(line_for_launcher(review, "I released its hold."))
                .with(Released { released }))
        })
    }))
}

fn decision(review: &Review) -> Decision {
    Decision::Steer {
        workspace: review.anchor.clone(),
    }
}
