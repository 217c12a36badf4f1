//! Putting a comment on an issue exactly once, whatever crashes or races.

use super::address::Address;
use super::api::TurnToPost;
use super::issue::Comment;
use super::thread::Thread;
use crate::core::Context;
use crate::error::Result;

pub struct Posting {
    pub address: Address,
    /// As it was before anything was posted.
    pub thread: Thread,
    /// The comment that was there already, if nothing had to be posted.
    pub earlier: Option<Comment>,
}

/// Posts `body`, unless one of the person's own comments `is_it`, or the thread has news since it was `seen`.
pub fn post_once(
    cx: &Context,
    address: &Address,
    body: &str,
    seen: Option<&Thread>,
    is_it: impl Fn(&Thread, &Comment) -> bool,
) -> Result<Posting> {
    // Any other post to the issue from this machine lands or fails before the thread is read.
    let turn = TurnToPost::take(cx, &address.issue().url())?;
    let (thread, issue) = Thread::fetch(cx, address)?;
    if thread.own_login.is_empty() {
        issue.api.own_login()?;
    }
    let is_ours = |comment: &Comment| thread.is_own(comment) && is_it(&thread, comment);
    let earlier = thread
        .comments
        .iter()
        .find(|comment| is_ours(comment))
        .cloned();
    let address = match &earlier {
        Some(comment) => Address {
            comment: Some(comment.id),
            ..issue.address
        },
        None => {
            thread.require_as_seen(seen, address)?;
            issue.post(&turn, body, is_ours)?
        }
    };
    Ok(Posting {
        address,
        thread,
        earlier,
    })
}
