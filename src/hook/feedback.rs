//! Telling a session of the feedback that has been sent to it.

use std::path::PathBuf;

use super::Hook;
use crate::agent::hook_event::HookPoint;
use crate::error::Result;
use crate::feedback::delivery::{self, Addressee, Handover};
use crate::feedback::messages::{MENTION, NOTICE};
use crate::feedback::{FeedbackState, store};

pub struct News {
    pub text: String,
    /// To be marked as delivered once the text is printed, if that is the feedback itself.
    pub handover: Option<Handover>,
}

/// The feedback where the model will take it for the user's words and it fits in `room`, and elsewhere a notice.
pub fn news(hook: &Hook, room: usize) -> Result<Option<News>> {
    let Hook { cx, project, .. } = hook;
    let is_stop = hook.event.point == HookPoint::Stop;
    let notice = |text: &str| News {
        text: text.into(),
        handover: None,
    };
    let Some(mut handover) = Handover::begin(cx, project, &[Addressee::Caller])? else {
        // Someone else's feedback is no reason to keep an agent from stopping.
        if !is_stop
            && let Some(mut stranded) = Handover::begin(cx, project, &[Addressee::Gone])?
            && stranded.announce(cx)?
        {
            return Ok(Some(notice(MENTION)));
        }
        return Ok(None);
    };
    let is_trusted = hook.host.trusts_hook_at(&hook.event);
    // Feedback that could not be marked as delivered would keep every stop from happening.
    if is_trusted && !hook.event.stop_hook_active {
        let text = handover.message(cx).text;
        if text.len() < room {
            handover.prepare(cx);
            let handover = Some(handover);
            return Ok(Some(News { text, handover }));
        }
    }
    let may_block = is_trusted || !hook.event.stop_hook_active;
    let is_due = !is_stop || (may_block && handover.announce(cx)?);
    Ok(is_due.then(|| notice(NOTICE)))
}

/// What to wake the session with, the first time that there is feedback for it.
pub fn notice(hook: &Hook) -> Result<Option<String>> {
    let Some(mut handover) = Handover::begin(&hook.cx, &hook.project, &[Addressee::Caller])? else {
        return Ok(None);
    };
    Ok(handover.announce(&hook.cx)?.then(|| NOTICE.into()))
}

/// Whether the person has written feedback here that they may be about to send.
pub fn is_expected(hook: &Hook) -> bool {
    let stored = store::unclosed(&hook.cx, &hook.project).feedback;
    stored.iter().any(|feedback| {
        let is_on_its_way = feedback.state == FeedbackState::Sent
            && feedback.addressee(&hook.cx, &hook.project) == Addressee::Caller;
        is_on_its_way || (feedback.is_unsent() && feedback.checkout == hook.project)
    })
}

pub fn watched(hook: &Hook) -> Vec<PathBuf> {
    let checkouts = delivery::checkouts_of_caller(&hook.cx, &hook.project);
    let dir = |checkout: &PathBuf| store::dir(&hook.cx, checkout);
    checkouts.iter().map(dir).collect()
}
