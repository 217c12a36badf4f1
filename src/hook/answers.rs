//! Telling a session of the answers and the feedback that have arrived for it.

use serde_json::json;

use super::lifetime::{CHECK_INTERVAL, Lifetime};
use super::{Hook, compaction, feedback, print};
use crate::agent::hook_event::HookPoint;
use crate::core::LockKey;
use crate::error::Result;
use crate::file::watch::{POLL, Watcher};
use crate::question::next;
use crate::question::sources::local::{self, Asker, LocalQuestion};

/// Agents replace a longer text with a preview of it.
const MAX_TEXT_BYTES: usize = 9_000;

/// Hands answers over where the model will take them for the user's words, and elsewhere says that they are there.
pub fn tell(hook: &Hook) -> Result<()> {
    let has_answer = LocalQuestion::open_to_caller(&hook.cx, &hook.project)
        .iter()
        .any(|(record, _)| record.is_for_any_agent());
    // Hooks of one event run at the same time, and only one of them may tell.
    let key = LockKey::HandOver {
        questions_dir: &local::dir(&hook.cx, &hook.project),
    };
    let lock = has_answer.then(|| hook.cx.lock(key)).transpose()?;
    let mut paragraphs = compaction::reminders(hook);
    let handed = match lock {
        Some(_) => add_answers(hook, &mut paragraphs)?,
        None => Vec::new(),
    };
    let room = MAX_TEXT_BYTES.saturating_sub(paragraphs.iter().map(String::len).sum());
    // Trouble with feedback is no reason to withhold an answer.
    let news = feedback::news(hook, room).unwrap_or_default();
    paragraphs.extend(news.as_ref().map(|news| news.text.clone()));
    if paragraphs.is_empty() {
        return Ok(());
    }
    let text = paragraphs.join("\n\n");
    let reply = if hook.event.point == HookPoint::Stop {
        json!({"decision": "block", "reason": text})
    } else {
        json!({"hookSpecificOutput": {"hookEventName": hook.event.point, "additionalContext": text}})
    };
    if print(&reply).is_ok() {
        for record in handed {
            next::mark_collected(&hook.cx, &record.project, &record.id)?;
        }
        if let Some(handover) = news.and_then(|news| news.handover) {
            handover.mark_delivered(&hook.cx)?;
        }
    }
    Ok(())
}

/// Returns the answers that saying the paragraphs hands over.
fn add_answers(hook: &Hook, paragraphs: &mut Vec<String>) -> Result<Vec<LocalQuestion>> {
    let is_stop = hook.event.point == HookPoint::Stop;
    let is_trusted = hook.host.trusts_hook_at(&hook.event);
    let mut handed = Vec::new();
    for (record, asker) in LocalQuestion::open_to_caller(&hook.cx, &hook.project)
        .into_iter()
        .filter(|(record, _)| record.is_for_any_agent())
    {
        match asker {
            // An answer that could not be marked as collected would keep every stop from happening.
            Asker::Caller if is_trusted && !hook.event.stop_hook_active => {
                let words = next::own_message(&record).text;
                if paragraphs.iter().map(String::len).sum::<usize>() + words.len() < MAX_TEXT_BYTES
                {
                    paragraphs.push(words);
                    handed.push(record);
                } else {
                    paragraphs.push(record.notice());
                }
            }
            Asker::Caller if !is_stop => paragraphs.push(record.notice()),
            Asker::Caller
                if (is_trusted || !hook.event.stop_hook_active) && record.announce(&hook.cx)? =>
            {
                paragraphs.push(record.notice());
            }
            // Someone else's answer is no reason to keep an agent from stopping.
            Asker::Gone if !is_stop && is_first_mention(hook, &record)? => {
                paragraphs.push(record.mention())
            }
            _ => {}
        }
    }
    Ok(handed)
}

fn is_first_mention(hook: &Hook, record: &LocalQuestion) -> Result<bool> {
    let session = &hook.event.session_id;
    if record.mentioned_to.contains(session) {
        return Ok(false);
    }
    LocalQuestion::update(&hook.cx, &record.project, &record.id, |record| {
        record.mentioned_to.push(session.clone());
        Ok(())
    })?;
    Ok(true)
}

/// Runs in the background after the agent has stopped, while it has news coming or for as long as it `stays`.
/// Returns what to wake it with.
pub fn await_notice(hook: &Hook, stays: bool) -> Result<Option<String>> {
    let expects_feedback = || stays || feedback::is_expected(hook);
    // At any other event, waking would block something. A headless run would wait for this hook before it ended.
    if hook.event.point != HookPoint::Stop
        || hook.host.is_headless(&hook.cx)
        || (awaited(hook).is_empty() && !expects_feedback())
    {
        return Ok(None);
    }
    // The agent starts one of these at every stop, and ends none.
    let Some(_only_one) = hook.cx.lock_if_free(LockKey::Rewake {
        session: &hook.event.session_id,
    })?
    else {
        return Ok(None);
    };
    let _listening = hook.cx.lock(LockKey::Listening {
        session: &hook.event.session_id,
    })?;
    let lifetime = Lifetime::of(hook);
    let mut watcher = Watcher::new(hook.cx.config.ui.file_events);
    while !lifetime.is_over() {
        // Each time, since a folder may be made, or the session move on, while this waits.
        watcher.watch(
            local::checkouts_of_caller(&hook.cx, &hook.project)
                .iter()
                .map(|checkout| local::dir(&hook.cx, checkout))
                .chain(feedback::watched(hook)),
        );
        let awaited = awaited(hook);
        let mut notices = Vec::new();
        for record in awaited.iter().filter(|record| record.is_ready()) {
            if record.announce(&hook.cx)? {
                notices.push(record.notice());
            }
        }
        notices.extend(feedback::notice(hook).unwrap_or_default());
        if !notices.is_empty() {
            return Ok(Some(notices.join("\n\n")));
        }
        if awaited.is_empty() && !expects_feedback() {
            break;
        }
        watcher.wait(if awaited.is_empty() {
            POLL
        } else {
            CHECK_INTERVAL
        });
    }
    Ok(None)
}

/// The session's questions that it has yet to hear of an answer to.
fn awaited(hook: &Hook) -> Vec<LocalQuestion> {
    let own = LocalQuestion::open_to_caller(&hook.cx, &hook.project)
        .into_iter()
        .filter(|(_, asker)| *asker == Asker::Caller)
        .map(|(record, _)| record);
    own.filter(|record| {
        let is_unanswered = record.is_waiting() && record.holder.is_none() && !record.is_for_review;
        is_unanswered || (record.is_for_any_agent() && !record.is_announced)
    })
    .collect()
}
