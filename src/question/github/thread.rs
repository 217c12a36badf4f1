//! An issue's comments, kept so that they can be shown at once and offline, and so that we know what the person saw.

use std::path::PathBuf;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::address::Address;
use super::issue::{Comment, Issue};
use crate::core::Context;
use crate::error::{Code, Error, Result};
use crate::file::record;
use crate::text;

/// With no pointer to the question, this many of the latest comments are shown.
const RECENT: usize = 6;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Thread {
    pub fetched_at: Timestamp,
    /// Empty for a token that is nobody's.
    pub own_login: String,
    pub is_locked: bool,
    /// The issue's own text comes first, with the id 0.
    pub comments: Vec<Comment>,
}

fn path(cx: &Context, address: &Address) -> PathBuf {
    cx.state_for("threads", &address.issue().url())
        .with_extension("json")
}

impl Thread {
    pub fn cached(cx: &Context, address: &Address) -> Option<Self> {
        record::load(&path(cx, address)).ok()?
    }

    /// Also returns the issue, at its present address, for posting to.
    pub fn fetch(cx: &Context, address: &Address) -> Result<(Self, Issue)> {
        let mut issue = Issue::at(cx, address)?;
        let (opening, is_locked) = issue.open()?;
        let thread = Self {
            fetched_at: cx.now(),
            own_login: issue.api.own_login_if_any()?.unwrap_or_default(),
            is_locked,
            comments: [vec![opening], issue.comments()?].concat(),
        };
        // It is only a cache.
        let _ = record::save(&path(cx, address), &thread);
        Ok((thread, issue))
    }

    /// The question and the replies after it. Ids are compared, since an edit changes a comment's time.
    pub fn since_question(&self, address: &Address) -> &[Comment] {
        let pointed = address
            .comment
            .map(|id| self.comments.partition_point(|comment| comment.id < id));
        &self.comments[pointed.unwrap_or(self.comments.len().saturating_sub(RECENT))..]
    }

    pub fn is_own(&self, comment: &Comment) -> bool {
        comment
            .author
            .as_ref()
            .is_some_and(|author| author.eq_ignore_ascii_case(&self.own_login))
    }

    /// The person's latest reply, if one came after the question.
    pub fn own_reply(&self, address: &Address, asked_at: Option<Timestamp>) -> Option<&Comment> {
        let is_later = |comment: &Comment| {
            address
                .comment
                .map_or(asked_at.is_some() && comment.created_at > asked_at, |id| {
                    comment.id > id
                })
        };
        self.comments
            .iter()
            .rfind(|comment| comment.id > 0 && self.is_own(comment) && is_later(comment))
    }

    /// Stops if the question was edited, or gained a reply, after the person last saw the thread.
    pub fn require_as_seen(&self, seen: Option<&Self>, address: &Address) -> Result<()> {
        let Some(seen) = seen else { return Ok(()) };
        // What was seen may date from an earlier question on the issue, and then this one is not itself news.
        let is_news =
            |comment: &&Comment| match seen.comments.iter().find(|old| old.id == comment.id) {
                Some(old) => old != *comment,
                None => Some(comment.id) != address.comment,
            };
        let Some(news) = self.since_question(address).iter().find(is_news) else {
            return Ok(());
        };
        let author = news.author.as_deref().unwrap_or("someone");
        let words = text::one_line(&text::shorten(&news.body, 300));
        let message = format!(
            "{} has changed since you read it; {author} wrote: {words}",
            address.short()
        );
        let hint = "Nothing was posted. Read it, and send again if your answer stands.";
        Err(Error::new(Code::Changed, message, hint))
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn version_1_opens_whole() {
        crate::testing::assert_opens_whole::<super::Thread>("version-1/thread.json");
    }
}
