//! Addressing a checkout's unsent feedback, all together.

use std::path::{Path, PathBuf};

use super::add::{Draft, NewFeedback};
use super::model::{Feedback, FeedbackState};
use super::store::{self, Stored};
use super::tree::Tree;
use crate::agent::tracking;
use crate::core::{Context, Receipt, SessionId};
use crate::error::{Code, Error, Result};
use crate::state::journal::{self, Intent};
use crate::text::phrase;

/// What a sending would hold.
pub struct Outgoing {
    checkout: PathBuf,
    extra: Vec<Draft>,
    pub feedback: Vec<Feedback>,
    /// The records that cannot be read, and so are left behind.
    pub problems: Vec<Error>,
}

impl Outgoing {
    /// Nothing is written, so `extra` is added only if this is sent.
    pub fn gather(cx: &Context, checkout: &Path, extra: Vec<NewFeedback>) -> Result<Self> {
        let extra = Draft::all(cx, checkout, extra)?;
        let Stored {
            mut feedback,
            problems,
        } = store::unclosed(cx, checkout);
        for draft in &extra {
            let new = draft.resolve(cx)?;
            feedback.retain(|other| other.id != new.id);
            feedback.push(new);
        }
        feedback.retain(|feedback| feedback.checkout == checkout && !feedback.is_hidden(cx));
        let is_any_out = feedback.iter().any(Feedback::awaits_reply);
        feedback.retain(|feedback| is_due(cx, feedback));
        if feedback.is_empty() {
            return Err(problems.into_iter().next().unwrap_or_else(|| {
                if is_any_out || !extra.is_empty() {
                    already_sent()
                } else {
                    let hint = "Comment on a line, or pick a finding.";
                    Error::new(Code::NotNow, "there is no feedback to send", hint)
                }
            }));
        }
        Ok(Self {
            checkout: checkout.into(),
            extra,
            feedback,
            problems,
        })
    }

    /// Sends what was gathered and nothing newer. With no session, it waits for the next one in the checkout.
    pub fn send(&self, cx: &Context, to: Option<&SessionId>) -> Result<Receipt<Vec<Feedback>>> {
        let _lock = store::lock(cx, &self.checkout)?;
        let ids = phrase::list(self.feedback.iter().map(|feedback| &feedback.id));
        let intent = Intent::new("feedback send", self.checkout.to_string_lossy(), ids);
        journal::record(cx, intent, |_| {
            for draft in &self.extra {
                draft.keep(cx)?;
            }
            let mut due = self.still_due(cx)?;
            let tree = Tree::take(cx, &self.checkout, &due)?;
            for feedback in &mut due {
                feedback.state = FeedbackState::Sent;
                feedback.session = to.cloned();
                feedback.before = Some(tree.clone());
                feedback.after = None;
                feedback.announced_to.clear();
                feedback.save(cx)?;
            }
            let what = phrase::count(due.len(), "comment");
            let outcome = match to {
                Some(session) => format!("Sent {what} to {}.", tracking::describe(session)),
                None => format!("Left {what} for the next session. Nothing is listening now."),
            };
            Ok(Receipt::new(outcome).with(due))
        })
    }

    fn still_due(&self, cx: &Context) -> Result<Vec<Feedback>> {
        let mut due = Vec::new();
        for planned in &self.feedback {
            let now = planned.reload(cx)?;
            if now.text != planned.text {
                let message = format!("{} has changed, so nothing was sent", now.id);
                return Err(Error::new(Code::Changed, message, "Send again."));
            }
            if is_due(cx, &now) {
                due.push(now);
            }
        }
        if due.is_empty() {
            return Err(already_sent());
        }
        Ok(due)
    }
}

fn is_due(cx: &Context, feedback: &Feedback) -> bool {
    feedback.is_unsent() || feedback.is_stranded(cx)
}

fn already_sent() -> Error {
    Error::new(
        Code::AlreadyDone,
        "all of that feedback has been sent",
        "`ca-tui feedback list` says how far it has got.",
    )
}
