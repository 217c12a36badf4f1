//! Who feedback is for, and handing it over once.

use std::path::{Path, PathBuf};

use super::json::{FeedbackJson, FeedbackStep};
use super::model::{Feedback, FeedbackState};
use super::tree::Tree;
use super::{messages, store};
use crate::agent::session::Session;
use crate::agent::tracking;
use crate::core::{AgentMessage, Context};
use crate::error::Result;
use crate::file::lock::Lock;

/// Whose feedback is, from the point of view of the session or checkout that is calling.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Addressee {
    Caller,
    /// A session in the caller's checkout that has gone. The caller may take it over.
    Gone,
    SomeoneElse,
}

impl Feedback {
    pub fn addressee(&self, cx: &Context, here: &Path) -> Addressee {
        match &self.session {
            Some(_) if self.session == cx.session => Addressee::Caller,
            Some(session) if tracking::is_alive(cx, session) => Addressee::SomeoneElse,
            _ if self.checkout != here => Addressee::SomeoneElse,
            Some(_) => Addressee::Gone,
            None => Addressee::Caller,
        }
    }

    /// What the person has not sent is not for an agent to read, or to send.
    pub fn is_hidden(&self, cx: &Context) -> bool {
        cx.session.is_some() && self.state == FeedbackState::Open && self.written_by.is_none()
    }

    /// Its session has gone without replying.
    pub fn is_stranded(&self, cx: &Context) -> bool {
        let has_gone = |session| !tracking::is_alive(cx, session);
        self.awaits_reply() && self.session.as_ref().is_some_and(has_gone)
    }
}

/// `here`, and a checkout of each other repository that the calling session has worked in.
pub fn checkouts_of_caller(cx: &Context, here: &Path) -> Vec<PathBuf> {
    let session = cx.session.as_ref().and_then(|id| Session::load(cx, &id.id));
    let mut checkouts = vec![here.to_owned()];
    for other in session.into_iter().flat_map(|session| session.projects) {
        let is_known = |known: &PathBuf| store::dir(cx, known) == store::dir(cx, &other);
        if !checkouts.iter().any(is_known) {
            checkouts.push(other);
        }
    }
    checkouts
}

/// The feedback that has been sent, is not settled, and is for one of `addressees`.
pub fn sent_to(cx: &Context, here: &Path, addressees: &[Addressee]) -> store::Stored {
    let mut found = store::Stored::default();
    for checkout in checkouts_of_caller(cx, here) {
        let stored = store::unclosed(cx, &checkout);
        found.feedback.extend(stored.feedback);
        found.problems.extend(stored.problems);
    }
    found.feedback.retain(|feedback| {
        feedback.state != FeedbackState::Open
            && !feedback.is_settled()
            && addressees.contains(&feedback.addressee(cx, here))
    });
    found
}

/// Undelivered feedback from one checkout. Nobody else can take it while this is held.
pub struct Handover {
    here: PathBuf,
    feedback: Vec<Feedback>,
    _lock: Option<Lock>,
}

impl Handover {
    /// `None`, and nothing is written, if nothing waits for any of `addressees`.
    pub fn begin(cx: &Context, here: &Path, addressees: &[Addressee]) -> Result<Option<Self>> {
        let undelivered = || {
            let mut feedback = sent_to(cx, here, addressees).feedback;
            feedback.retain(|feedback| feedback.state == FeedbackState::Sent);
            feedback
        };
        let Some(Feedback { checkout, .. }) = undelivered().into_iter().next() else {
            return Ok(None);
        };
        let lock = (!cx.only_looks).then(|| store::lock(cx, &checkout));
        let lock = lock.transpose()?;
        let mut feedback = undelivered();
        feedback.retain(|feedback| feedback.checkout == checkout);
        Ok((!feedback.is_empty()).then(|| Self {
            here: here.into(),
            feedback,
            _lock: lock,
        }))
    }

    pub fn message(&self, cx: &Context) -> AgentMessage<FeedbackStep> {
        let is_taken_over = |one: &&Feedback| one.addressee(cx, &self.here) == Addressee::Gone;
        let gone = self.feedback.iter().find(is_taken_over);
        let taken_over_from = gone.and_then(|one| one.session.as_ref().map(tracking::describe));
        let as_delivered = |feedback| FeedbackJson {
            state: FeedbackState::Delivered,
            ..FeedbackJson::new(cx, feedback)
        };
        AgentMessage {
            text: messages::handover(cx, &self.feedback, taken_over_from.as_deref()),
            data: FeedbackStep::Feedback {
                feedback: self.feedback.iter().map(as_delivered).collect(),
                taken_over_from,
            },
        }
    }

    /// Notes the checkout as it is, before the agent can hear and start on it.
    pub fn prepare(&mut self, cx: &Context) {
        // Failing that, the one from when it was sent will do.
        if let Ok(tree) = Tree::take(cx, &self.feedback[0].checkout, &self.feedback) {
            for feedback in &mut self.feedback {
                feedback.before = Some(tree.clone());
            }
        }
    }

    pub fn mark_delivered(mut self, cx: &Context) -> Result<()> {
        for feedback in &mut self.feedback {
            feedback.state = FeedbackState::Delivered;
            feedback.session.clone_from(&cx.session);
            feedback.save(cx)?;
        }
        Ok(())
    }

    /// True only once for each session, so that an agent which ignores a notice is not woken for ever.
    pub fn announce(&mut self, cx: &Context) -> Result<bool> {
        let caller = cx.session.as_ref().map(|session| session.id.clone());
        let caller = caller.unwrap_or_default();
        let mut is_news = false;
        for feedback in &mut self.feedback {
            if !feedback.announced_to.contains(&caller) {
                feedback.announced_to.push(caller.clone());
                feedback.save(cx)?;
                is_news = true;
            }
        }
        Ok(is_news)
    }
}
