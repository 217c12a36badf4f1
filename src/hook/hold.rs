//! Holding an agent's own multiple-choice questions while someone at a cockpit answers them.

use std::time::{Duration, Instant};

use jiff::SignedDuration;

use super::Hook;
use super::lifetime::{CHECK_INTERVAL, Lifetime};
use crate::agent::host::OwnQuestion;
use crate::cancel;
use crate::error::Result;
use crate::file::watch::Watcher;
use crate::process::ProcessId;
use crate::question::sources::local::{self, Asked, LocalQuestion, LocalStatus, ask};
use crate::question::{Choice, next};
use crate::text;
use crate::workflow::presence::Presence;

/// A cockpit unused for longer than this has been forgotten.
const RECENTLY: SignedDuration = SignedDuration::from_mins(3);
const MAX_QUESTIONS: usize = 4;

/// Printing nothing leaves the agent to show its own dialog.
pub fn questions(hook: &Hook, questions: &[OwnQuestion]) -> Result<()> {
    let Hook {
        cx,
        project,
        host,
        event,
    } = hook;
    let is_attended =
        Presence::last_used(cx, project).is_some_and(|at| cx.now().duration_since(at) < RECENTLY);
    if !is_attended || host.is_headless(cx) || !(1..=MAX_QUESTIONS).contains(&questions.len()) {
        return Ok(());
    }
    cancel::on_signals();
    let mut ids = Vec::new();
    for question in questions {
        let request = ask::AskRequest {
            asked: asked(question),
            holder: ProcessId::of(std::process::id()),
            ..ask::AskRequest::default()
        };
        ids.push(ask::plan(cx, project, request)?.apply(cx)?.data.id);
    }
    if let Some(records) = await_answers(hook, &ids)? {
        let answers = questions
            .iter()
            .zip(records)
            .filter_map(|(question, record)| {
                Some((question.text.clone(), record.answer?.words.into()))
            });
        if host
            .answer_own_questions(event, answers.collect())
            .is_some_and(|reply| super::print(&reply).is_ok())
        {
            return ids
                .iter()
                .try_for_each(|id| next::mark_collected(cx, project, id));
        }
    }

    // What was answered already is kept, and reaches the agent with its next prompt.
    let withdraw = |record: &mut LocalQuestion| {
        if record.answer.is_none() {
            record.status = LocalStatus::Dropped;
        }
        Ok(())
    };
    ids.iter()
        .try_for_each(|id| LocalQuestion::update(cx, project, id, withdraw).map(drop))
}

fn asked(question: &OwnQuestion) -> Asked {
    let options = question.options.iter().map(|(label, detail)| Choice {
        detail: detail.as_deref().map(text::one_line),
        ..label.as_str().into()
    });
    Asked {
        task: question
            .header
            .clone()
            .filter(|header| !header.trim().is_empty())
            .unwrap_or_else(|| "agent".into()),
        text: question.text.clone(),
        options: options.collect(),
        allows_several: question.allows_several,
        ..Asked::default()
    }
}

/// `None` when the questions are handed back: by a key, by neglect, or because the cockpit or the session closed.
fn await_answers(hook: &Hook, ids: &[String]) -> Result<Option<Vec<LocalQuestion>>> {
    let Hook { cx, project, .. } = hook;
    let lifetime = Lifetime::of(hook);
    let limit = Duration::from_secs(cx.config.hook.hold_seconds);
    let mut watcher = Watcher::new(cx.config.ui.file_events);
    watcher.watch([local::dir(cx, project)]);
    let mut last_used = Presence::last_used(cx, project);
    let mut touched = Instant::now();
    loop {
        let records = ids
            .iter()
            .filter_map(|id| LocalQuestion::load(cx, project, id).transpose())
            .collect::<Result<Vec<_>>>()?;
        if records.len() == ids.len() && records.iter().all(LocalQuestion::is_ready) {
            return Ok(Some(records));
        }
        let used = Presence::last_used(cx, project);
        if std::mem::replace(&mut last_used, used) != used {
            touched = Instant::now();
        }
        if used.is_none()
            || touched.elapsed() > limit
            || cancel::is_requested()
            || lifetime.is_over()
            || records
                .iter()
                .any(|record| record.status != LocalStatus::Open)
        {
            return Ok(None);
        }
        watcher.wait(CHECK_INTERVAL);
    }
}
