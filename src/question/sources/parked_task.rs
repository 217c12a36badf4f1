//! Tasks parked in `active.md`. The answer is one comment; nothing in the repository changes, and nothing polls for it.

use std::path::{Path, PathBuf};

use super::local::remote;
use crate::core::{Context, Preview, Receipt};
use crate::error::{Code, Error, Result};
use crate::question::active_md::{self, Standing, Task};
use crate::question::delivery::{self, Delivery, Post};
use crate::question::github;
use crate::question::github::thread::Thread;
use crate::question::kind::SourceKind;
use crate::question::model::{Blocker, Question, QuestionKind, QuestionState, Reply};
use crate::question::source::{Listing, PlannedReply, Replied, Source, quoted};
use crate::text::{self, markdown};

const OUTLOOK: &str = "It needs a relaunch: nothing restarts this task until you resume it.";

pub struct ParkedTaskSource;

impl Source for ParkedTaskSource {
    fn watched(&self, _: &Context, project: &Path) -> Vec<PathBuf> {
        vec![active_md::path(project)]
    }

    fn list(&self, cx: &Context, project: &Path, listing: &mut Listing) -> Result<()> {
        let tasks = active_md::read(project)?;
        let mut deliveries = Delivery::all(cx, project, SourceKind::ParkedTask)?;
        for task in &tasks {
            match task.standing() {
                Standing::Parked | Standing::PossiblyParked if !listing.speaks_for(task) => {
                    let question = asked_by(cx, project, task);
                    let delivery = deliveries
                        .extract_if(.., |delivery| delivery.id == question.id)
                        .next();
                    listing.questions.push(
                        delivery.map_or(question.clone(), |delivery| posted(question, delivery)),
                    );
                }
                Standing::Blocked => {
                    listing.blocked.push(Blocker {
                        task: task.name.clone(),
                        reason: text::one_line(task.value("status")),
                        id: None,
                        since: None,
                        project: project.into(),
                    });
                }
                _ => {}
            }
        }

        // An answer whose task is no longer parked on that question.
        listing.questions.extend(deliveries.into_iter().map(
            |Delivery {
                 id,
                 reference,
                 title,
                 answer,
                 ..
             }| Question {
                id,
                reference,
                title,
                project: project.into(),
                source: SourceKind::ParkedTask,
                state: QuestionState::Resumed,
                is_certain: true,
                answer: Some(answer),
                outlook: Some("Its entry in active.md has moved on.".into()),
                ..Question::default()
            },
        ));
        Ok(())
    }

    fn plan(&self, cx: &Context, question: &Question, reply: Reply) -> Result<PlannedReply> {
        let Reply::Answer(answer) = reply else {
            return Err(question.cannot("defer, drop or reopen it"));
        };
        question.require_open()?;
        let address = question.thread.clone().ok_or_else(|| {
            let message = format!(
                "{} has no issue URL in `question:` or `issue:`, so there is nowhere to reply",
                question.reference
            );
            let hint = "Start an agent on the task and tell it directly. A draft is kept.";
            Error::new(Code::NotNow, message, hint)
        })?;
        github::require_trusted(cx, &address.host)?;
        let delivery = match &answer.reuse {
            Some(url) => delivery::reused(cx, question, url)?,
            None => Delivery::new(question, answer.words(question)?),
        };
        let seen = Thread::cached(cx, &address);
        let is_in_review_thread = question
            .context
            .iter()
            .any(|(_, value)| value.contains("#discussion_r"));
        let is_deleted = seen
            .as_ref()
            .zip(address.comment)
            .is_some_and(|(seen, id)| {
                seen.comments.iter().any(|comment| comment.id > id)
                    && seen.comments.iter().all(|comment| comment.id != id)
            });
        let first_step = delivery.comment_url.as_ref().map_or(
            format!("Post one comment on {}:", address.issue().url()),
            |url| format!("Take your reply at {url} as the answer:"),
        );
        let preview = Preview::new(format!("Answer {}", question.reference))
            .step(first_step)
            .step(quoted(&delivery.answer))
            .step(format!("Nothing else changes. {OUTLOOK}"))
            .warning_if(is_in_review_thread, "The task points at a comment on a line of code, which ca-tui does not show. This goes to the main conversation.")
            .warning_if(is_deleted, "The comment that the task points at is no longer there.")
            .warning_if(question.kind == QuestionKind::SignOff, "A sign-off lets the agent push and open a pull request. It does not permit a merge.");
        Ok(PlannedReply::new(preview, "answer", move |cx, question| {
            let mut delivery = delivery;
            if delivery.comment_url.is_none() {
                // A question that ca-tui parked from another checkout takes a marked answer.
                if let Some(record) = remote::adopt(cx, &question.project, &address)? {
                    return super::local::source::deliver(cx, &record.question(), &answer);
                }
                // On some issues a first line such as /stop is a command, so the answer never comes first.
                let post = Post {
                    address: &address,
                    key: &portable_key(question),
                    body: format!("Answer: {}", delivery.answer),
                    seen: seen.as_ref(),
                };
                delivery.comment_url = Some(post.deliver(cx)?.0.url());
            }

            delivery.save(cx, &question.project)?;
            let url = delivery.comment_url.unwrap_or_default();
            let receipt =
                Receipt::new(format!("Posted at {url}. {OUTLOOK}")).paste(relaunch(question, &url));
            Ok(receipt.with(Replied {
                state: QuestionState::Posted,
                comment_url: Some(url),
            }))
        }))
    }
}

/// What makes it this question. Without a comment to point at, only the status tells one parking from the next.
fn portable_key(question: &Question) -> String {
    let pointed = question
        .thread
        .as_ref()
        .filter(|thread| thread.comment.is_some())
        .map(github::Address::url);
    format!(
        "{} {}",
        question.reference,
        pointed.unwrap_or_else(|| question.text.clone())
    )
}

fn asked_by(cx: &Context, project: &Path, task: &Task) -> Question {
    let status = text::one_line(
        task.parking_field()
            .map_or(task.value("status"), |field| &field.value),
    );
    let text = format!(
        "{}\n\n{}",
        markdown::escape(&status),
        markdown::escape(task.pointer())
    );
    let gist = text::strip_prefix_ignoring_case(&status, active_md::PARKED)
        .unwrap_or(&status)
        .trim_start_matches([' ', '—', '–', '-', ':', ';', ',']);
    let thread = task.reply_address();
    let asked = thread.as_ref().and_then(|address| {
        Thread::cached(cx, address)?
            .comments
            .into_iter()
            .find(|comment| Some(comment.id) == address.comment)
    });
    let question = Question {
        project: project.into(),
        source: SourceKind::ParkedTask,
        reference: task.name.clone(),
        kind: QuestionKind::guessed_from(&text),
        is_certain: task.standing() == Standing::Parked,
        title: if gist.is_empty() {
            "Waiting for your input"
        } else {
            gist
        }
        .into(),
        context: task.context(),
        asked_at: asked.and_then(|comment| comment.created_at),
        question_url: github::first_url(task.pointer()).map(String::from),
        issue_url: github::first_url(task.value("issue")).map(String::from),
        place: Some((active_md::path(project), task.lines.start + 1)),
        destination: thread
            .as_ref()
            .map_or("nowhere to reply: it names no issue".into(), |thread| {
                format!("a comment on {}", thread.short())
            }),
        thread,
        text,
        ..Question::default()
    };

    Question {
        id: format!(
            "t-{}",
            text::fingerprint(&[&project.to_string_lossy(), &portable_key(&question)])
        ),
        ..question
    }
}

fn posted(question: Question, delivery: Delivery) -> Question {
    let relaunch = delivery.comment_url.map(|url| relaunch(&question, &url));
    Question {
        state: QuestionState::Posted,
        answer: Some(delivery.answer),
        outlook: Some(OUTLOOK.into()),
        relaunch,
        ..question
    }
}

fn relaunch(question: &Question, url: &str) -> String {
    let prompt = question
        .context
        .iter()
        .find(|(key, _)| key == "prompt")
        .map(|(_, prompt)| format!(" ({prompt})"))
        .unwrap_or_default();
    format!(
        "Resume the task {}{prompt} in active.md. I answered its question at {url}",
        question.reference
    )
}
