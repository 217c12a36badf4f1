//! Questions asked through ca-tui itself, by command, MCP or hook.

use std::path::{Path, PathBuf};

use super::{GivenAnswer, LocalQuestion, LocalStatus, remote};
use crate::core::{Context, Preview, Receipt};
use crate::error::{Code, Error, Result};
use crate::question::github;
use crate::question::model::{Answer, Blocker, Question, QuestionKind, QuestionState, Reply};
use crate::question::source::{Listing, PlannedReply, Replied, Source, quoted};
use crate::text;

pub struct LocalSource;

impl Source for LocalSource {
    fn watched(&self, cx: &Context, project: &Path) -> Vec<PathBuf> {
        vec![super::dir(cx, project)]
    }

    fn list(&self, cx: &Context, project: &Path, listing: &mut Listing) -> Result<()> {
        let (open, problems) = LocalQuestion::read_open(cx, project);
        listing.problems.extend(problems);
        // One that was closed between the two reads is in both.
        let mut closed = LocalQuestion::lately_closed_in(cx, project);
        closed.retain(|closed| open.iter().all(|record| record.id != closed.id));
        for record in open
            .iter()
            .chain(&closed)
            .filter(|record| !record.is_orphaned())
        {
            if !record.asked.is_blocker {
                listing.questions.push(Question {
                    is_awaited: record.is_waiting()
                        && !record.is_for_review
                        && record.is_awaited(cx),
                    ..record.current_question()
                });
            } else if record.status == LocalStatus::Open {
                let task = record.asked.task.clone();
                let reason = text::one_line(&record.asked.text);
                listing.blocked.push(Blocker {
                    task,
                    reason,
                    id: Some(record.id.clone()),
                    since: Some(record.asked_at),
                    project: project.into(),
                });
            }
        }
        Ok(())
    }

    fn refresh(&self, cx: &Context, project: &Path) -> Result<()> {
        LocalQuestion::open_in(cx, project)
            .iter()
            .try_for_each(|record| remote::look_for_answer(cx, record))
    }

    fn plan(&self, cx: &Context, question: &Question, reply: Reply) -> Result<PlannedReply> {
        let (verb, status, effect) = match reply {
            Reply::Answer(answer) => return plan_answer(cx, question, answer),
            Reply::Defer { .. } => (
                "defer",
                LocalStatus::Deferred,
                "Take it off the waiting list. Its task stays parked.",
            ),
            Reply::Drop { .. } if question.is_held => (
                "hand back",
                LocalStatus::Dropped,
                "The agent will ask in its own window instead.",
            ),
            Reply::Drop { .. } => (
                "drop",
                LocalStatus::Dropped,
                "Withdraw it. An agent that is waiting is told that nothing was approved.",
            ),
            Reply::Reopen => (
                "reopen",
                LocalStatus::Open,
                "Put it back on the waiting list.",
            ),
        };

        if question.answer.is_some() {
            question.require_open()?;
        }
        let preview = Preview::new(format!(
            "{}{} the question about {}",
            verb[..1].to_uppercase(),
            &verb[1..],
            question.reference
        ))
        .step(effect);
        let preview = preview.step_if(
            status == LocalStatus::Dropped && question.claim.is_some(),
            "Put its task's entry in active.md back as it was.",
        );
        Ok(PlannedReply::new(preview, verb, move |cx, question| {
            set_status(cx, question, status)
        }))
    }
}

fn set_status(cx: &Context, question: &Question, status: LocalStatus) -> Result<Receipt<Replied>> {
    let record = LocalQuestion::update(cx, &question.project, &question.id, |record| {
        if record.answer.is_some() {
            record.question().require_open()?;
        }
        record.move_to(cx, status)
    })?;
    let state = record.question().state;
    Ok(Receipt::new(format!("{} is now {}.", record.id, state.word())).with(state.into()))
}

fn plan_answer(cx: &Context, question: &Question, answer: Answer) -> Result<PlannedReply> {
    question.require_open()?;
    if let Some(address) = &question.thread {
        github::require_trusted(cx, &address.host)?;
    }
    let given = given(cx, question, &answer)?;
    let preview =
        Preview::new(format!("Answer {}", question.reference))
            .step(question.thread.as_ref().map_or(
                "Give the agent this answer:".into(),
                |address| {
                    format!(
                        "Post this on {}, and give it to the agent:",
                        address.issue().url()
                    )
                },
            ))
            .step(quoted(&given.words))
            .step("It is kept until the agent has collected it.")
            .warnings(question.tree_warning())
            .warning_if(
                given.approved == Some(true),
                "A sign-off does not permit a merge.",
            );
    Ok(PlannedReply::new(preview, "answer", move |cx, question| {
        deliver(cx, question, &answer)
    }))
}

fn given(cx: &Context, question: &Question, answer: &Answer) -> Result<GivenAnswer> {
    match (question.kind, answer.approval) {
        (QuestionKind::SignOff, None) => Err(Error::new(
            Code::NotNow,
            "a sign-off needs an explicit decision",
            "Approve or decline it (--approve, --decline).",
        )),
        (QuestionKind::SignOff, Some(true))
            if question.session.is_some() && question.session == cx.session =>
        {
            Err(Error::new(
                Code::NotNow,
                "the session that asked for this sign-off cannot approve it",
                "Only the user can, in the cockpit or in a terminal of their own. Nothing is approved.",
            ))
        }
        (QuestionKind::Question, Some(_)) => Err(Error::new(
            Code::NotNow,
            "that is a question, not a sign-off",
            "Answer in words, or pick an option.",
        )),
        _ => Ok(GivenAnswer {
            words: answer.words(question)?,
            options: answer.picked(question)?,
            approved: answer.approval,
            at: cx.now(),
            by: cx.user.clone(),
        }),
    }
}

/// The first answer wins, here or on the issue.
pub fn deliver(cx: &Context, question: &Question, answer: &Answer) -> Result<Receipt<Replied>> {
    let given = given(cx, question, answer)?;
    let posted = question
        .thread
        .as_ref()
        .map(|address| remote::post_answer(cx, question, address, &given))
        .transpose()?;
    let mut is_news = false;
    let record = LocalQuestion::update(cx, &question.project, &question.id, |record| {
        // Whoever polls the issue may have brought our own comment home already.
        if posted.is_none() || record.answer.is_none() {
            record.question().require_open()?;
            record.answer = Some(given);
            is_news = true;
            record.status = LocalStatus::Open;
        }
        Ok(())
    })?;

    let place = match &posted {
        Some(url) => format!("Posted at {url}. "),
        None => String::new(),
    };
    Ok(Receipt::new(format!(
        "{place}Recorded the answer for {}. It shows as resumed once the agent has collected it.",
        question.reference
    ))
    .notes(question.tree_warning())
    .notes(is_news.then(|| record.wake_asker(cx)).flatten())
    .with(Replied {
        state: QuestionState::Answered,
        comment_url: posted,
    }))
}
