//! A reply to an inbox entry: perhaps a comment, and then one use of the editor script.

use super::entries::Section;
use super::record;
use crate::question::active;
use crate::question::delivery::{self, Delivery, Post};
use crate::question::github::Address;
use crate::question::model::{Answer, Question, Reply};
use crate::question::thread::Thread;
use crate::system::{Code, Context, Error, Receipt, Result, text};

pub struct Change {
    pub verb: &'static str,
    arguments: Vec<String>,
    /// Where the entry will be afterwards.
    target: Section,
    pub delivery: Option<Delivery>,
    withdrawal: Option<String>,
}

impl Change {
    pub fn new(cx: &Context, question: &Question, reply: Reply) -> Result<Self> {
        let plain =
            |verb, target, arguments| Self { verb, arguments, target, delivery: None, withdrawal: None };
        if reply != Reply::Reopen {
            question.require_open()?;
        }
        Ok(match reply {
            Reply::Answer(answer) => Self {
                delivery: Some(Self::delivery(cx, question, &answer)?),
                ..plain("answer", Section::Answered, Vec::new())
            },
            Reply::Defer { until } => plain(
                "defer",
                Section::Deferred,
                Vec::from_iter(until.map(|until| format!("--until={until}"))),
            ),
            Reply::Drop { why } => {
                let why = why
                    .map(|why| text::one_line(&why))
                    .filter(|why| !why.is_empty())
                    .unwrap_or_else(|| "no longer needed".into());
                Self {
                    withdrawal: Some(why.clone()),
                    ..plain("drop", Section::Dropped, vec![format!("--why={why}")])
                }
            }
            Reply::Reopen => plain("reopen", Section::Open, Vec::new()),
        })
    }

    /// An interrupted answer goes on from its comment.
    fn delivery(cx: &Context, question: &Question, answer: &Answer) -> Result<Delivery> {
        match (Delivery::of(cx, question)?.filter(|begun| !begun.is_recorded), &answer.reuse) {
            (Some(begun), _) if answer.is_empty() || answer.words(question)? == begun.answer => Ok(begun),
            (Some(begun), _) => {
                let message = format!(
                    "another answer to {} is already posted, at {}",
                    question.reference,
                    begun.comment_url.unwrap_or_default()
                );
                Err(Error::new(Code::AlreadyDone, message, "Send with no text to finish that one."))
            }
            (None, Some(url)) => delivery::reused(cx, question, url),
            (None, None) => Ok(Delivery::new(question, answer.words(question)?)),
        }
    }

    /// The comment that has yet to be posted. Its opening keeps an answer from being read as a command to the scheduler.
    pub fn comment<'a>(&self, question: &'a Question) -> Option<(&'a Address, String)> {
        let unposted = self
            .delivery
            .as_ref()
            .filter(|delivery| delivery.comment_url.is_none())
            .map(|delivery| ("Answer", &delivery.answer));
        let (opening, words) = unposted.or(self.withdrawal.as_ref().map(|why| ("Withdrawn", why)))?;
        Some((
            question.thread.as_ref()?,
            format!("{opening} ({}, from the questions inbox): {words}", question.reference),
        ))
    }

    /// Says whether the edit has still to be made, and fails if the entry is no longer the one that was read.
    fn is_due(&self, question: &Question) -> Result<bool> {
        let changed = |what: String| {
            Error::new(
                Code::Changed,
                format!("on main, {} {what}", question.reference),
                "Nothing more was sent. Read it again; a draft is kept.",
            )
        };
        let entry = record::entry_on_main(&question.project, &question.reference)
            .ok_or_else(|| changed("is gone".into()))?;
        let is_ours = self
            .delivery
            .as_ref()
            .is_some_and(|delivery| entry.get("answer") == Some(&text::one_line(&delivery.answer)));
        match entry.section {
            Section::Answered if is_ours => Ok(false),
            section if section == self.target && self.arguments.is_empty() && self.delivery.is_none() => {
                Ok(false)
            }
            Section::Answered if self.target != Section::Open => {
                Err(changed(format!("was answered meanwhile: {}", entry.get("answer").unwrap_or_default())))
            }
            Section::Dropped if self.target != Section::Open => Err(changed("was dropped meanwhile".into())),
            _ if entry.get("ask").unwrap_or(&entry.title) != question.title
                || entry
                    .options()
                    .iter()
                    .map(|option| text::one_line(option))
                    .ne(question.options.iter().map(|choice| choice.text.clone())) =>
            {
                Err(changed("has been reworded".into()))
            }
            _ => Ok(true),
        }
    }

    pub fn apply(mut self, cx: &Context, question: &Question, seen: Option<&Thread>) -> Result<Receipt> {
        if cx.offline {
            return Err(Error::new(
                Code::Offline,
                "this needs a fetch and a push, and ca-tui is offline",
                "Run it without --offline. A draft is kept.",
            ));
        }
        record::fetch(&question.project)?;
        let is_due = self.is_due(question)?;
        // Something else has reopened it since our last answer.
        if is_due
            && self.target != Section::Open
            && Delivery::of(cx, question)?.is_some_and(|old| old.is_recorded)
        {
            Delivery::reopen(cx, question)?;
        }
        if let Some((address, body)) = is_due.then(|| self.comment(question)).flatten() {
            // A reopened question may be answered anew, so the count of reopenings is part of the key.
            let key = format!("{} {} {}", question.reference, self.verb, Delivery::reopenings(cx, question)?);
            let (posted, login) = Post { address, key: &key, body, seen }.deliver(cx)?;
            self.delivery.iter_mut().for_each(|delivery| {
                (delivery.comment_url, delivery.login) = (Some(posted.url()), Some(login.clone()))
            });
        }
        let mut arguments =
            [vec![self.verb.into(), question.reference.clone()], self.arguments.clone()].concat();
        if let Some(delivery) = &mut self.delivery {
            delivery.task_was_parked = question
                .context
                .iter()
                .any(|(key, status)| key == "task status" && status.starts_with(active::PARKED));
            // Saved before git is touched, so that a crash leaves "posted, not recorded".
            delivery.comment_url.is_some().then(|| delivery.save(cx, &question.project)).transpose()?;
            arguments.push(format!("--text={}", delivery.answer));
            arguments.extend(delivery.comment_url.iter().map(|url| format!("--comment={url}")));
            arguments.extend([
                format!("--by={}", delivery.login.as_ref().unwrap_or(&cx.user)),
                format!("--via={}", if delivery.is_reused { "issue" } else { "chat" }),
            ]);
        }
        let url = self.delivery.as_ref().and_then(|delivery| delivery.comment_url.clone());
        let remarks =
            record::push(cx, &question.project, &arguments, || self.is_due(question)).map_err(|error| {
                match &url {
                    Some(url) => Error {
                        message: format!(
                            "posted at {url}, but not recorded, so the task is not released: {}",
                            error.message
                        ),
                        ..error
                    },
                    None => error,
                }
            })?;
        match &self.delivery {
            Some(delivery) => {
                Delivery { is_recorded: true, ..delivery.clone() }.save(cx, &question.project)?
            }
            None if self.target == Section::Open => Delivery::reopen(cx, question)?,
            None => {}
        }
        let now = crate::question::list(cx, std::slice::from_ref(&question.project))
            .questions
            .into_iter()
            .find(|now| now.id == question.id)
            .unwrap_or_default();
        let posted = url.iter().map(|url| format!("Posted at {url}. ")).collect::<String>();
        Ok(Receipt::new(format!("{posted}Recorded on main: {} {}.", self.verb, question.reference))
            .notes(now.outlook)
            .notes(remarks)
            .fact("state", now.state)
            .fact("comment_url", url))
    }
}
