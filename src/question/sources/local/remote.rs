//! A question and its answer as comments on an issue, so that any checkout can pick the work up.
//!
//! Anyone may comment on an issue. Only what is marked as this question's, and is from the user's own login, counts.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::park::Parking;
use super::{Asked, Asker, GivenAnswer, LocalQuestion, LocalStatus};
use crate::core::Context;
use crate::core::LockKey;
use crate::error::{Code, Error, Result};
use crate::file::record;
use crate::question::github::thread::Thread;
use crate::question::github::{Address, Comment, post_once};
use crate::question::model::{Question, QuestionKind};
use crate::text::{self, markdown};

const MARK: &str = "<!-- ca-tui question ";

/// Hidden in the question's comment.
#[derive(Serialize, Deserialize)]
struct Portable {
    id: String,
    asked: Asked,
    parking: Option<Parking>,
}

fn answer_opening(id: &str) -> String {
    format!("Answer ({id}):")
}

fn portable(thread: &Thread, comment: &Comment) -> Option<Portable> {
    let (_, hidden) = comment
        .body
        .rsplit_once(MARK)
        .filter(|_| thread.is_own(comment))?;
    record::decode(
        hidden.trim_end().strip_suffix("-->")?.as_bytes(),
        "a comment".as_ref(),
    )
    .ok()
    .filter(|portable: &Portable| super::is_id(&portable.id))
}

pub fn post_question(cx: &Context, record: &mut LocalQuestion) -> Result<()> {
    let Some(address) = record
        .thread
        .as_ref()
        .filter(|address| address.comment.is_none())
    else {
        return Ok(());
    };
    let posting = post_once(cx, address, &body(record)?, None, |thread, comment| {
        portable(thread, comment).is_some_and(|portable| portable.id == record.id)
    })?;
    record.thread = Some(posting.address);
    Ok(())
}

fn body(record: &LocalQuestion) -> Result<String> {
    let question = record.question();
    let options: String = (1..)
        .zip(&question.options)
        .map(|(number, choice)| format!("{number}. {}\n", markdown::escape(&choice.text)))
        .collect();
    let decision = if question.kind == QuestionKind::SignOff {
        " and then `approved` or `declined`"
    } else {
        ""
    };
    let portable = Portable {
        id: record.id.clone(),
        asked: record.asked.clone(),
        parking: record.parking.clone(),
    };
    // Escaped, no text can close the HTML comment early.
    let hidden = String::from_utf8_lossy(&record::encode(&portable, "a comment".as_ref())?)
        .trim()
        .replace('>', "\\u003e")
        .replace('<', "\\u003c");
    let kind = question.kind.word();
    let task = markdown::escape(&question.reference);
    let quoted = markdown::block_quote(&format!("{}\n\n{}", question.title, question.text));
    let opening = answer_opening(&record.id);
    Ok(format!(
        "**A {kind} about {task}**\n\n{quoted}\n{options}\n\
         Answer in ca-tui, or with a comment that starts `{opening}`{decision}.\n\n{MARK}{hidden} -->"
    ))
}

/// The first comment that answers it.
fn answer_in(thread: &Thread, question: &Question) -> Option<GivenAnswer> {
    let mut own = thread
        .comments
        .iter()
        .filter(|comment| thread.is_own(comment));
    own.find_map(|comment| read_answer(thread, comment, question))
}

/// A sign-off that says neither word is not answered.
fn read_answer(thread: &Thread, comment: &Comment, question: &Question) -> Option<GivenAnswer> {
    let words = comment
        .body
        .trim()
        .strip_prefix(&answer_opening(&question.id))?
        .trim();
    let says = |word| text::strip_prefix_ignoring_case(words, word).is_some();
    let approved = match question.kind {
        QuestionKind::Question if !words.is_empty() => None,
        QuestionKind::SignOff if says("approved") => Some(true),
        QuestionKind::SignOff if says("declined") => Some(false),
        _ => return None,
    };
    let offered = question.options.iter().map(|choice| choice.text.clone());
    Some(GivenAnswer {
        words: words.into(),
        options: offered
            .filter(|option| words.lines().any(|line| line == option))
            .collect(),
        approved,
        at: comment.created_at.unwrap_or(thread.fetched_at),
        by: thread.own_login.clone(),
    })
}

fn store_remote_answer(cx: &Context, question: &Question, given: GivenAnswer) -> Result<()> {
    let mut is_news = false;
    let record = LocalQuestion::update(cx, &question.project, &question.id, |record| {
        is_news = record.is_waiting();
        if is_news {
            record.answer = Some(given);
            record.status = LocalStatus::Open;
        }
        Ok(())
    })?;
    if is_news {
        record.wake_asker(cx);
    }
    Ok(())
}

/// Returns the comment's URL.
pub fn post_answer(
    cx: &Context,
    question: &Question,
    address: &Address,
    given: &GivenAnswer,
) -> Result<String> {
    let body = format!("{} {}", answer_opening(&question.id), given.words);
    let posting = post_once(cx, address, &body, None, |thread, comment| {
        read_answer(thread, comment, question).is_some()
    })?;
    let earlier = posting
        .earlier
        .and_then(|comment| read_answer(&posting.thread, &comment, question));
    if let Some(earlier) = earlier.filter(|earlier| earlier.words != given.words) {
        let words = text::one_line(&text::shorten(&earlier.words, 300));
        store_remote_answer(cx, question, earlier)?;
        let message = format!("it was answered on the issue meanwhile: {words}");
        return Err(Error::new(
            Code::AlreadyDone,
            message,
            "The first answer stands.",
        ));
    }
    Ok(posting.address.url())
}

pub fn look_for_answer(cx: &Context, record: &LocalQuestion) -> Result<()> {
    let question = record.question();
    let Some(address) = question
        .thread
        .as_ref()
        .filter(|_| record.is_waiting() && !cx.offline)
    else {
        return Ok(());
    };
    let (thread, _) = Thread::fetch(cx, address)?;
    if let Some(given) = answer_in(&thread, &question) {
        store_remote_answer(cx, &question, given)?;
    }
    Ok(())
}

/// Takes on a question that ca-tui parked from another checkout, if that is what `pointer` leads to.
pub fn adopt(cx: &Context, project: &Path, pointer: &Address) -> Result<Option<LocalQuestion>> {
    if pointer.comment.is_none() {
        return Ok(None);
    }
    let (thread, _) = Thread::fetch(cx, pointer)?;
    let Some(comment) = thread
        .comments
        .iter()
        .find(|comment| Some(comment.id) == pointer.comment)
    else {
        return Ok(None);
    };
    let Some(Portable { id, asked, parking }) = portable(&thread, comment) else {
        return Ok(None);
    };
    let _lock = cx.lock(LockKey::LocalQuestion { id: &id })?;
    let asked_at = comment.created_at.unwrap_or(thread.fetched_at);
    // On this machine it may be known who asked, and then a clone has no more claim than a worktree.
    let known = LocalQuestion::load(cx, project, &id)?;
    let is_taken = match &known {
        Some(known) => known.asker(cx, project) == Asker::SomeoneElse,
        None => LocalQuestion::find_anywhere(cx, &id)?.is_some_and(|other| {
            other.session.is_some() && other.asker(cx, project) == Asker::SomeoneElse
        }),
    };
    if is_taken {
        return Ok(known.or(LocalQuestion::find_anywhere(cx, &id)?));
    }
    let fresh = LocalQuestion {
        parking,
        thread: Some(pointer.clone()),
        ..LocalQuestion::new(id, project.into(), asked, asked_at)
    };
    let mut record = known.unwrap_or(fresh);
    // This checkout's entry is still parked, so its agent has yet to be given the answer.
    if record.status == LocalStatus::Collected {
        record.status = LocalStatus::Open;
    }
    if record.answer.is_none() {
        record.answer = answer_in(&thread, &record.question());
    }
    record.save(cx).map(|()| Some(record))
}
