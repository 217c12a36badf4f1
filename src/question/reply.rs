//! Replying to a question, with what every source needs: the lock, the second look, and the journal.

use serde::Serialize;

use super::kind::SourceKind;
use super::model::{Question, Reply};
use super::source::{PlannedReply, Replied};
use super::sources::local::LocalQuestion;
use super::{listing, sources};
use crate::core::{Context, LockKey, Plan};
use crate::error::{Code, Error, Result};
use crate::state::journal::{self, Intent};

#[derive(Debug, Serialize)]
pub struct ReplySent {
    #[serde(flatten)]
    replied: Replied,
    id: String,
}

#[derive(Serialize)]
struct JournalData<'a> {
    id: &'a str,
}

pub fn plan(cx: &Context, shown: &Question, reply: Reply) -> Result<Plan<ReplySent>> {
    let is_answer = matches!(reply, Reply::Answer(_));
    let mut shown = shown.clone();
    // The confirmation must tell of the tree as it is now, and what the cockpit shows may be some seconds old.
    if shown.is_tied_to_tree
        && let Some(record) = LocalQuestion::load(cx, &shown.project, &shown.id)?
    {
        shown.tree_change = record.look_at_tree();
    }
    let PlannedReply {
        preview,
        verb,
        send,
    } = sources::of(shown.source).plan(cx, &shown, reply)?;
    Ok(preview.then(move |cx| {
        let _lock = cx.lock(LockKey::Question { id: &shown.id })?;
        // A local record is checked as it is changed, and a blocker or an old one is in no listing.
        let sets_local_aside = shown.source == SourceKind::Local && !is_answer;
        let question = if sets_local_aside {
            shown
        } else {
            look_again(cx, &shown)?
        };
        let action = format!("question {verb}");
        let intent = if sets_local_aside {
            Intent::new(action, &question.reference, &question.title)
        } else {
            let subject = format!(
                "{} {}",
                cx.abbreviate(&question.project),
                question.reference
            );
            Intent::new(action, subject, &question.title)
                .with_data(JournalData { id: &question.id })
        };
        let mut receipt = match journal::record(cx, intent, |_| send(cx, &question)) {
            Ok(receipt) => receipt,
            Err(error) if is_answer => return Err(mentioning_the_draft(error)),
            Err(error) => return Err(error),
        };
        receipt.subject = Some(question.id.clone());
        Ok(receipt.map(|replied| ReplySent {
            replied,
            id: question.id,
        }))
    }))
}

/// The question as it is now, if it still says what the person read.
fn look_again(cx: &Context, shown: &Question) -> Result<Question> {
    let listed = listing::list(cx, std::slice::from_ref(&shown.project)).questions;
    if let Some(now) = listed.into_iter().find(|question| question.id == shown.id) {
        if now.state != shown.state {
            now.require_open()?;
        }
        if now.title == shown.title
            && now.text == shown.text
            && now.options == shown.options
            && now.tree_change == shown.tree_change
        {
            return Ok(now);
        }
    }
    let message = format!("{} has changed, or is no longer waiting", shown.reference);
    Err(Error::new(
        Code::Changed,
        message,
        "Nothing was sent. Read it again; a draft is kept.",
    ))
}

/// When GitHub is the trouble, the person's first worry is the words that they typed.
fn mentioning_the_draft(mut error: Error) -> Error {
    use Code::{Deleted, Github, Locked, NoGh, NotFound, NotLoggedIn, Offline, RateLimited};
    if matches!(
        error.code,
        Offline | NoGh | NotLoggedIn | RateLimited | Locked | Deleted | NotFound | Github
    ) {
        error.hint += " A draft is kept.";
    }
    error
}
