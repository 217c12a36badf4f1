//! Every decision about a review, as a plan and the act that follows it.

mod apply;
mod checkpoint;
mod command;
mod finding;
mod gate;
mod recovery;
pub mod start;
mod steer;

use std::path::Path;
use std::sync::Arc;

pub use self::checkpoint::{refusal_step, refusal_warnings};
pub use self::recovery::{needs_settling, release_abandoned};
pub use self::start::{Start, start};
use serde::Serialize;

use super::history::TriageVerdict;
use super::{Review, ReviewIndex};
use crate::core::LockKey;
use crate::core::{Context, Plan};
use crate::error::{Code, Error, Result};
use crate::file::lock::Lock;
use crate::state::journal::JournalEntry;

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
    RunPass,
    SkipPass,
    Continue,
    Stop,
    Apply,
    Resume(String),
    Timeout {
        dimension: String,
        extend: bool,
    },
    Triage {
        dimension: String,
        finding: String,
        verdict: TriageVerdict,
    },
}

/// Describes the agent that our own runner would use, or says why there is none.
pub type FindAgent<'a> = &'a dyn Fn() -> Result<String>;

/// `wanted` is a review's id or title.
pub fn plan(
    cx: &Context,
    wanted: &str,
    request: ReviewRequest,
    agent: FindAgent<'_>,
) -> Result<Plan> {
    let index = ReviewIndex::survey_for(cx, wanted)?;
    let review = index.find(wanted)?;
    match request {
        ReviewRequest::Accept => checkpoint::accept(review),
        ReviewRequest::Refuse(names) => checkpoint::refuse(review, &names),
        ReviewRequest::RefuseAtCheckpoint(names) => {
            checkpoint::require_open(review).and_then(|()| checkpoint::refuse(review, &names))
        }
        ReviewRequest::Discuss {
            dimension,
            finding,
            text,
        } => finding::discuss(cx, review, &dimension, &finding, &text),
        ReviewRequest::Triage {
            dimension,
            finding,
            verdict,
        } => finding::triage(cx, review, &dimension, &finding, verdict),
        ReviewRequest::Continue if review.next_dimension().is_some() => {
            gate::continue_ordered(cx, review)
        }
        ReviewRequest::Continue | ReviewRequest::Stop if !review.ordered => Err(not_now(
            review,
            "is not an ordered review",
            "Use `ca-tui review gate` for its cross-cutting pass.",
        )),
        ReviewRequest::RunPass | ReviewRequest::Continue => gate::run_pass(cx, review, agent),
        ReviewRequest::Apply => apply::plan(cx, review),
        ReviewRequest::SkipPass | ReviewRequest::Stop => gate::finish(review),
        ReviewRequest::Resume(dimension) => steer::resume(cx, review, &dimension),
        ReviewRequest::Timeout { dimension, extend } => {
            steer::answer_timeout(cx, review, &dimension, extend)
        }
    }
}

/// Refuses these dimensions of the review as it was drawn, so that only processes which were shown are stopped.
pub fn refuse_as_shown(shown: &Arc<Review>, names: &[String]) -> Result<Plan> {
    checkpoint::require_open(shown)?;
    checkpoint::refuse(shown, names)
}

/// A review seen afresh while no other ca-tui can act on it.
struct LockedReview {
    index: ReviewIndex,
    review: Arc<Review>,
    _lock: Lock,
}

impl LockedReview {
    fn look_again(cx: &Context, planned: &Review) -> Result<Self> {
        // Recovery comes first, because it needs the lock too.
        ReviewIndex::survey_current(cx)?.recovered(cx);
        let lock = cx.lock(LockKey::Review { id: &planned.id })?;
        recovery::settle_all(cx, planned)?;
        let index = ReviewIndex::survey_for(cx, &planned.anchor.to_string_lossy())?;
        let review = index.find(&planned.anchor.to_string_lossy())?.clone();
        Ok(Self {
            index,
            review,
            _lock: lock,
        })
    }

    fn begin(&self, cx: &Context, action: &str, decision: &impl Serialize) -> Result<JournalEntry> {
        JournalEntry::begin(
            cx,
            &format!("review {action}"),
            &self.review.id,
            self.review.summary(),
            decision,
        )
    }
}

/// Whether some ca-tui is in the middle of an action on this review. One that crashed there is not.
pub fn is_under_way(cx: &Context, review: &Review) -> Result<bool> {
    Ok(cx
        .lock_if_free(LockKey::Review { id: &review.id })?
        .is_none())
}

/// A review's id can change, as when the clock is set back before its pass. Its workspaces stay its own.
pub fn is_about(entry: &JournalEntry, review: &Review) -> bool {
    let workspace = entry.data["workspace"].as_str().map(Path::new);
    entry.subject == review.id
        || review
            .dimensions
            .iter()
            .any(|d| Some(&*d.info.dir) == workspace)
}

fn not_now(review: &Review, why: &str, hint: &str) -> Error {
    Error::new(Code::NotNow, format!("{} {why}", review.title), hint)
}

fn changed(review: &Review) -> Error {
    let message = format!(
        "{} changed after this was planned ({})",
        review.title,
        review.summary()
    );
    Error::new(
        Code::Changed,
        message,
        "Nothing was done. Look again, and decide again.",
    )
}

/// The agent that launched the review cannot see our decisions, and would ask again.
fn line_for_launcher(review: &Review, news: &str) -> String {
    format!(
        "About the design review \"{}\": in ca-tui {news}",
        review.title
    )
}
