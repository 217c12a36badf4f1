//! A reply to an entry: perhaps a comment, and then one use of the editor script.

use super::QuestionsMdSource;
use super::entries::{QuestionEntry, Section};
use super::record;
use crate::core::{Context, Receipt};
use crate::error::{Code, Error, Result};
use crate::question::delivery::{self, Delivery, Post};
use crate::question::github::Address;
use crate::question::github::thread::Thread;
use crate::question::model::{Answer, Question, Reply};
use crate::question::source::{Listing, Replied, Source};
use crate::text;

pub struct EntryChange {
    pub verb: &'static str,
    arguments: Vec<String>,
    /// Where the entry will be afterwards.
    pub target: Section,
    pub delivery: Option<Delivery>,
    withdrawal: Option<String>,
}

impl EntryChange {
    pub fn new(cx: &Context, question: &Question, reply: Reply) -> Result<Self> {
        let plain = |verb, target, arguments| Self {
            verb,
            arguments,
            target,
            delivery: None,
            withdrawal: None,
        };
        if reply != Reply::Reopen {
            question.require_open()?;
        }
        Ok(match reply {
            Reply::Answer(answer) => Self {
                delivery: Some(Self::delivery(cx, question, &answer)?),
                ..plain("answer", Section::Answered, Vec::new())
            },
            Reply::Defer { until } => {
                let until = until.map(|until| format!("--until={until}"));
                plain("defer", Section::Deferred, Vec::from_iter(until))
            }
            Reply::Drop { why } => {
                let mut why = text::one_line(&why.unwrap_or_default());
                if why.is_empty() {
                    why = "no longer needed".into();
                }
                let arguments = vec![format!("--why={why}")];
                Self {
                    withdrawal: Some(why),
                    ..plain("drop", Section::Dropped, arguments)
                }
            }
            Reply::Reopen => plain("reopen", Section::Open, Vec::new()),
        })
    }

    /// An interrupted answer goes on from its comment.
    fn delivery(cx: &Context, question: &Question, answer: &Answer) -> Result<Delivery> {
        match (
            Delivery::of(cx, question)?.filter(|begun| !begun.is_recorded),
            &answer.reuse,
        ) {
            (Some(begun), _) if answer.is_empty() || answer.words(question)? == begun.answer => {
                Ok(begun)
            }
            (Some(begun), _) => {
                let message = format!(
                    "another answer to {} is already posted, at {}",
                    question.reference,
                    begun.comment_url.unwrap_or_default()
                );
                Err(Error::new(
                    Code::AlreadyDone,
                    message,
                    "Send with no text to finish that one.",
                ))
            }
            (None, Some(url)) => delivery::reused(cx, question, url),
            (None, None) => Ok(Delivery::new(question, answer.words(question)?)),
        }
    }

    /// The comment that has yet to be posted. Its opening keeps an answer from being read as a command to the scheduler.
    pub fn comment<'a>(&self, question: &'a Question) -> Option<(&'a Address, String)> {
        let (opening, words) = match (&self.delivery, &self.withdrawal) {
            (
                Some(Delivery {
                    comment_url: None,
                    answer,
                    ..
                }),
                _,
            ) => ("Answer", answer),
            (_, Some(why)) => ("Withdrawn", why),
            _ => return None,
        };
        let body = format!(
            "{opening} ({}, from the questions inbox): {words}",
            question.reference
        );
        Some((question.thread.as_ref()?, body))
    }

    /// Fails if the entry is no longer the one that was read.
    fn is_due(&self, question: &Question) -> Result<bool> {
        let changed = |what: &str| {
            let message = format!("on main, {} {what}", question.reference);
            Err(Error::new(
                Code::Changed,
                message,
                "Nothing more was sent. Read it again; a draft is kept.",
            ))
        };
        let Some(entry) = record::entry_on_main(&question.project, &question.reference) else {
            return changed("is gone");
        };
        let is_made = match &self.delivery {
            Some(delivery) => entry.is_answered_with(&delivery.answer),
            None => entry.section == self.target && self.arguments.is_empty(),
        };
        let reopens = self.target == Section::Open;
        match entry.section {
            _ if is_made => Ok(false),
            Section::Answered if !reopens => changed(&format!(
                "was answered meanwhile: {}",
                entry.get("answer").unwrap_or_default()
            )),
            Section::Dropped if !reopens => changed("was dropped meanwhile"),
            _ if is_reworded(&entry, question) => changed("has been reworded"),
            _ => Ok(true),
        }
    }

    pub fn apply(
        mut self,
        cx: &Context,
        question: &Question,
        seen: Option<&Thread>,
    ) -> Result<Receipt<Replied>> {
        if cx.offline {
            let message = "this needs a fetch and a push, and ca-tui is offline";
            return Err(Error::new(
                Code::Offline,
                message,
                "Run it without --offline.",
            ));
        }
        let project = &question.project;
        record::fetch(project)?;
        if self.is_due(question)? {
            self.post(cx, question, seen)?;
        }
        if let Some(delivery) = &mut self.delivery {
            delivery.task_was_parked = question
                .claim
                .as_ref()
                .is_some_and(|claim| claim.task_is_parked);
            // Saved before git is touched, so that a crash leaves "posted, not recorded".
            if delivery.comment_url.is_some() {
                delivery.save(cx, project)?;
            }
        }

        let arguments = self.editor_arguments(cx, question);
        let pushed = record::push(cx, project, &arguments, || self.is_due(question));
        let remarks = pushed.map_err(|error| self.unrecorded(error))?;
        if let Some(delivery) = &mut self.delivery {
            delivery.is_recorded = true;
            delivery.save(cx, project)?;
        } else if self.target == Section::Open {
            Delivery::reopen(cx, question)?;
        }
        Ok(self.receipt(cx, question).notes(remarks))
    }

    fn post(&mut self, cx: &Context, question: &Question, seen: Option<&Thread>) -> Result<()> {
        // Something else has reopened it since our last answer.
        if self.target != Section::Open
            && Delivery::of(cx, question)?.is_some_and(|old| old.is_recorded)
        {
            Delivery::reopen(cx, question)?;
        }
        let Some((address, body)) = self.comment(question) else {
            return Ok(());
        };
        // A reopened question may be answered anew, so the count of reopenings is part of the key.
        let key = format!(
            "{} {} {}",
            question.reference,
            self.verb,
            Delivery::reopenings(cx, question)?
        );
        let (posted, login) = Post {
            address,
            key: &key,
            body,
            seen,
        }
        .deliver(cx)?;
        if let Some(delivery) = &mut self.delivery {
            delivery.comment_url = Some(posted.url());
            delivery.login = Some(login);
        }
        Ok(())
    }

    fn editor_arguments(&self, cx: &Context, question: &Question) -> Vec<String> {
        let mut arguments = vec![self.verb.into(), question.reference.clone()];
        arguments.extend_from_slice(&self.arguments);
        if let Some(delivery) = &self.delivery {
            arguments.push(format!("--text={}", delivery.answer));
            arguments.extend(self.comment_url().map(|url| format!("--comment={url}")));
            arguments.push(format!(
                "--by={}",
                delivery.login.as_ref().unwrap_or(&cx.user)
            ));
            arguments.push(format!(
                "--via={}",
                if delivery.is_reused { "issue" } else { "chat" }
            ));
        }
        arguments
    }

    fn comment_url(&self) -> Option<&String> {
        self.delivery.as_ref()?.comment_url.as_ref()
    }

    /// Says how far it got before the push failed.
    fn unrecorded(&self, error: Error) -> Error {
        let Some(url) = self.comment_url() else {
            return error;
        };
        let message = format!(
            "posted at {url}, but not recorded, so the task is not released: {}",
            error.message
        );
        Error { message, ..error }
    }

    fn receipt(&self, cx: &Context, question: &Question) -> Receipt<Replied> {
        let mut listing = Listing::default();
        // The push has happened, and the receipt must say so whatever else fails.
        let _ = QuestionsMdSource.list(cx, &question.project, &mut listing);
        let now = listing
            .questions
            .into_iter()
            .find(|now| now.id == question.id)
            .unwrap_or_default();
        let posted = self
            .comment_url()
            .map(|url| format!("Posted at {url}. "))
            .unwrap_or_default();
        Receipt::new(format!(
            "{posted}Recorded on main: {} {}.",
            self.verb, question.reference
        ))
        .notes(now.outlook)
        .with(Replied {
            state: now.state,
            comment_url: self.comment_url().cloned(),
        })
    }
}

fn is_reworded(entry: &QuestionEntry, question: &Question) -> bool {
    let options: Vec<_> = entry
        .options()
        .iter()
        .map(|option| text::one_line(option))
        .collect();
    let options_read = question.options.iter().map(|choice| &choice.text);
    entry.get("ask").unwrap_or(&entry.title) != question.title || !options_read.eq(&options)
}
