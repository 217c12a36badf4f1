//! The last word on feedback, which is never the agent's.

use super::copies::Copies;
use super::json::Progress;
use super::model::{Feedback, FeedbackState};
use super::store;
use crate::core::{Context, Plan, Preview, Receipt};
use crate::error::{Code, Error, Result};
use crate::state::journal::{self, Intent};

/// Any session is refused, since the one that did the work has another id once it is cleared.
pub fn require_person(cx: &Context, verb: &str) -> Result<()> {
    if cx.session.is_none() {
        return Ok(());
    }
    Err(Error::new(
        Code::NotNow,
        format!("an agent's session cannot {verb} feedback"),
        "Reply to it instead. The user does the rest, in the cockpit or in a shell of their own.",
    ))
}

pub fn close(cx: &Context, feedback: &Feedback) -> Result<Plan<Progress>> {
    require_person(cx, "close")?;
    require_unclosed(feedback)?;
    let preview = Preview::new(format!("Close {}", feedback.id))
        .step(feedback.summary())
        .warnings(match feedback.state {
            FeedbackState::Open | FeedbackState::Sent => {
                Some("No agent has had it, and none will.")
            }
            FeedbackState::Delivered => Some("The agent has not replied, and is not told."),
            FeedbackState::StillOpen => Some("A re-check found it still open."),
            _ => None,
        });
    let planned = feedback.clone();
    Ok(preview.then(move |cx| {
        let _lock = store::lock(cx, &planned.checkout)?;
        require_unclosed(&planned.reload(cx)?)?;
        let mut feedback = unchanged(cx, &planned)?;
        let intent = Intent::new("feedback close", &feedback.id, feedback.state.words());
        journal::record(cx, intent, |_| {
            feedback.state = FeedbackState::Closed;
            feedback.save(cx)?;
            let current = store::current(cx, &feedback.checkout);
            // A damaged record may yet be mended, and need its copies.
            if current.problems.is_empty() {
                Copies::of(cx, &feedback.checkout).keep_only_for(&current.feedback);
            }
            Ok(Receipt::new(format!("Closed {}.", feedback.id)).with(Progress::from(&feedback)))
        })
    }))
}

/// Keeps the verdict of a re-check of `checked`, unless that has moved on meanwhile.
pub fn record_recheck(
    cx: &Context,
    checked: &Feedback,
    is_fixed: bool,
    reasons: String,
) -> Result<Feedback> {
    let _lock = store::lock(cx, &checked.checkout)?;
    let mut feedback = unchanged(cx, checked)?;
    feedback.state = if is_fixed {
        FeedbackState::Checked
    } else {
        FeedbackState::StillOpen
    };
    feedback.recheck = Some(reasons);
    feedback.save(cx)?;
    Ok(feedback)
}

fn require_unclosed(feedback: &Feedback) -> Result<()> {
    if feedback.can_close() {
        return Ok(());
    }
    let message = format!("{} is closed already", feedback.id);
    Err(Error::new(Code::AlreadyDone, message, "Nothing was done."))
}

/// The record as it is now, if the person would see no difference.
pub fn unchanged(cx: &Context, seen: &Feedback) -> Result<Feedback> {
    let now = seen.reload(cx)?;
    let shown = |one: &Feedback| {
        (
            one.state,
            one.text.clone(),
            one.reply.clone(),
            one.recheck.clone(),
        )
    };
    if shown(&now) == shown(seen) {
        return Ok(now);
    }
    let message = format!(
        "{} has changed, and is now \"{}\"",
        now.id,
        now.state.words()
    );
    Err(Error::new(Code::Changed, message, "Look at it again."))
}
