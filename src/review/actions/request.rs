//! What a front end can ask to have done to a review.

use super::found::FoundReview;
use super::gate::{self, FindAgent};
use super::steer::{self, TimeoutAnswer};
use super::wording::not_now;
use super::{apply, checkpoint, finding, hold, reopen};
use crate::core::{Context, Plan};
use crate::error::Result;
use crate::review::history::TriageVerdict;
use crate::review::{Review, ReviewAction};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ReviewRequest {
    Accept,
    /// These dimensions, or every one if none is named.
    Refuse(Vec<String>),
    /// Refusing as the answer to the checkpoint, which must then still be open.
    RefuseAtCheckpoint(Vec<String>),
    Discuss {
        dimension: String,
        finding: String,
        text: String,
    },
    Hold,
    Release,
    RunPass,
    SkipPass,
    Continue,
    Stop,
    Apply,
    /// Only these hunks, counted from 1.
    ApplyHunks(Vec<usize>),
    /// Take this refused dimension's edits out of the spec.
    Revert(String),
    Resume(String),
    Timeout {
        dimension: String,
        answer: TimeoutAnswer,
    },
    Triage {
        dimension: String,
        finding: String,
        verdict: TriageVerdict,
    },
}

pub fn plan(
    cx: &Context,
    found: FoundReview,
    request: ReviewRequest,
    agent: FindAgent<'_>,
) -> Result<Plan> {
    let review = &found.review;
    Ok(match request {
        ReviewRequest::Accept => checkpoint::accept(found)?,
        ReviewRequest::Refuse(names) => checkpoint::refuse(found, &names)?.into_any(),
        ReviewRequest::RefuseAtCheckpoint(names) => {
            checkpoint::require_open(review)?;
            checkpoint::refuse(found, &names)?.into_any()
        }
        ReviewRequest::Discuss {
            dimension,
            finding,
            text,
        } => finding::discuss(cx, found, &dimension, &finding, &text)?.into_any(),
        ReviewRequest::Hold => hold::hold(found)?.into_any(),
        ReviewRequest::Release => hold::release(found)?.into_any(),
        ReviewRequest::Triage {
            dimension,
            finding,
            verdict,
        } => finding::triage(cx, found, &dimension, &finding, verdict)?,
        ReviewRequest::Continue if review.next_dimension().is_some() => {
            gate::continue_ordered(cx, found)?.into_any()
        }
        ReviewRequest::Continue | ReviewRequest::Stop if !review.ordered => {
            let hint = "Use `ca-tui review gate` for its cross-cutting pass.";
            return Err(not_now(review, "is not an ordered review", hint));
        }
        ReviewRequest::RunPass | ReviewRequest::Continue => {
            gate::run_pass(cx, found, agent)?.into_any()
        }
        ReviewRequest::SkipPass | ReviewRequest::Stop => gate::finish(found)?,

        ReviewRequest::Resume(name) if is_done_with_missed_note(review, &name) => {
            reopen::plan(found, &name)?.into_any()
        }
        ReviewRequest::Apply => apply::Offer::of(cx, found)?.take_all().into_any(),
        ReviewRequest::Resume(dimension) => steer::resume(cx, found, &dimension)?.into_any(),
        ReviewRequest::ApplyHunks(hunks) => apply::Offer::of(cx, found)?
            .take_numbered(&hunks)?
            .into_any(),
        ReviewRequest::Revert(dimension) => super::revert::plan(found, &dimension)?.into_any(),
        ReviewRequest::Timeout { dimension, answer } => {
            steer::answer_timeout(cx, found, &dimension, answer)?
        }
    })
}

fn is_done_with_missed_note(review: &Review, name: &str) -> bool {
    review.dimension(name).is_ok_and(|dimension| {
        review.can_reopen(dimension) && review.allows(ReviewAction::Resume(&dimension.name))
    })
}
