//! How far an answer to someone else's question has got, kept so that it is never posted twice and can be finished later.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::github::thread::Thread;
use super::github::{Address, Comment, Posting, post_once};
use super::kind::SourceKind;
use super::model::Question;
use crate::core::Context;
use crate::error::{Code, Error, Result};
use crate::file::{self, record};
use crate::text;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Delivery {
    pub id: String,
    pub source: SourceKind,
    pub reference: String,
    pub title: String,
    pub answer: String,
    pub comment_url: Option<String>,
    pub login: Option<String>,
    /// The person had posted that comment themselves.
    pub is_reused: bool,
    /// Only a task that was seen parked can later be said to have resumed.
    pub task_was_parked: bool,
    /// It reached main, so an entry that is open again has been reopened and is not half answered.
    #[serde(default)]
    pub is_recorded: bool,
    /// An agent has been handed the answer.
    pub is_collected: bool,
}

#[derive(Serialize, Deserialize)]
struct Reopenings {
    count: u32,
}

pub fn dir(cx: &Context, project: &Path) -> PathBuf {
    cx.state_for("answers", &project.to_string_lossy())
}

impl Delivery {
    pub fn new(question: &Question, answer: String) -> Self {
        let Question {
            id,
            source,
            reference,
            title,
            ..
        } = question.clone();
        Self {
            id,
            source,
            reference,
            title,
            answer,
            ..Self::default()
        }
    }

    pub fn all(cx: &Context, project: &Path, source: SourceKind) -> Result<Vec<Self>> {
        let all = record::load_all::<Self>(&dir(cx, project))?;
        Ok(all
            .into_iter()
            .filter(|delivery| delivery.source == source)
            .collect())
    }

    pub fn of(cx: &Context, question: &Question) -> Result<Option<Self>> {
        record::load(&Self::path(cx, &question.project, &question.id))
    }

    pub fn save(&self, cx: &Context, project: &Path) -> Result<()> {
        record::save(&Self::path(cx, project, &self.id), self)
    }

    /// Forgets the answer, and counts that the question has been opened again.
    pub fn reopen(cx: &Context, question: &Question) -> Result<()> {
        let path = Self::path(cx, &question.project, &question.id);
        let count = Self::reopenings(cx, question)? + 1;
        record::save(&path.with_extension("reopened"), &Reopenings { count })?;
        file::remove(&path)
    }

    pub fn reopenings(cx: &Context, question: &Question) -> Result<u32> {
        let path = Self::path(cx, &question.project, &question.id).with_extension("reopened");
        Ok(record::load(&path)?.map_or(0, |Reopenings { count }| count))
    }

    fn path(cx: &Context, project: &Path, id: &str) -> PathBuf {
        dir(cx, project).join(id).with_extension("json")
    }
}

/// One comment that must be on an issue exactly once.
pub struct Post<'a> {
    pub address: &'a Address,
    /// The same for this question on every machine, and hidden in the comment.
    pub key: &'a str,
    pub body: String,
    /// The thread as it was when the person confirmed.
    pub seen: Option<&'a Thread>,
}

impl Post<'_> {
    /// Returns the comment's address and the person's login.
    pub fn deliver(&self, cx: &Context) -> Result<(Address, String)> {
        let marker = format!("<!-- ca-tui:{} -->", text::fingerprint(&[self.key]));
        let body = format!("{}\n\n{marker}", self.body);
        let Posting {
            address,
            thread,
            earlier,
        } = post_once(cx, self.address, &body, self.seen, |_, comment| {
            comment.body.trim_end().ends_with(&marker)
        })?;
        match earlier {
            Some(earlier) if text::one_line(&earlier.body) != text::one_line(&body) => {
                let words = text::one_line(&text::shorten(&earlier.body.replace(&marker, ""), 300));
                let message = format!("it was answered meanwhile, at {}: {words}", address.url());
                let hint = "Nothing more was posted. To go on with that answer, reuse it.";
                return Err(Error::new(Code::AlreadyDone, message, hint));
            }
            Some(_) => {}
            // So that our own comment is shown, and is not later taken for news.
            None => _ = Thread::fetch(cx, self.address),
        }
        Ok((address, thread.own_login))
    }
}

/// The words of a reply that the person posted themselves, from the thread as they last saw it.
pub fn reused(cx: &Context, question: &Question, url: &str) -> Result<Delivery> {
    let not_theirs = || {
        let message = format!("{url} is not a comment of yours on that question's issue");
        Error::new(
            Code::NotFound,
            message,
            "`ca-tui question show` lists the replies.",
        )
    };
    let issue = question.thread.as_ref().map(Address::issue);
    let wanted = Address::parse(url)
        .filter(|wanted| Some(wanted.issue()) == issue)
        .ok_or_else(not_theirs)?;
    let is_it = |comment: &Comment| Some(comment.id) == wanted.comment;
    let thread = match Thread::cached(cx, &wanted) {
        Some(cached) if cached.comments.iter().any(is_it) => cached,
        _ => Thread::fetch(cx, &wanted)?.0,
    };
    let comment = thread
        .comments
        .iter()
        .find(|comment| is_it(comment) && thread.is_own(comment));
    let body = &comment.ok_or_else(not_theirs)?.body;
    let words = text::typed(
        body.split("<!-- ca-tui:").next().unwrap_or_default(),
        "comment",
    )?;
    Ok(Delivery {
        comment_url: Some(wanted.url()),
        login: Some(thread.own_login),
        is_reused: true,
        ..Delivery::new(question, words)
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn version_1_opens_whole() {
        crate::testing::assert_opens_whole::<super::Delivery>("version-1/answer.json");
    }
}
