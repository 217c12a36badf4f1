//! Sending feedback to a session, and waking it.

use std::path::Path;

use serde::Serialize;

use super::recipients::{Hearing, Recipient, recipients};
use crate::agent::host::Waking;
use crate::agent::{adapters, tracking};
use crate::core::{Context, Plan, Preview, Receipt, SessionId};
use crate::error::{Code, Error, Result};
use crate::feedback::{Feedback, NewFeedback, Outgoing, messages};
use crate::text::phrase;

#[derive(Clone, Debug, Serialize)]
pub struct Sent {
    pub ids: Vec<String>,
    /// Null if it waits for the next one.
    pub session: Option<SessionId>,
}

/// All of the checkout's unsent feedback, and `extra`. `session` is an id, or the start of one.
pub fn send(
    cx: &Context,
    checkout: &Path,
    session: Option<&str>,
    extra: Vec<NewFeedback>,
) -> Result<Plan<Sent>> {
    let outgoing = Outgoing::gather(cx, checkout, extra)?;
    let recipient = choose(recipients(cx, checkout), session)?;
    let preview = preview(cx, checkout, &outgoing, recipient.as_ref());
    Ok(preview.then(move |cx| {
        let session = recipient.as_ref().map(|to| to.id.clone());
        if let Some(gone) = session.as_ref().filter(|id| !tracking::is_alive(cx, id)) {
            let message = format!("{} has gone, so nothing was sent", tracking::describe(gone));
            return Err(Error::new(Code::Changed, message, "Send again."));
        }
        let mut receipt = outgoing.send(cx, session.as_ref())?;
        if let Some(recipient) = &recipient {
            receipt = wake(cx, recipient, receipt);
        }
        for problem in &outgoing.problems {
            receipt = receipt.bad_news(format!("Not sent: {problem}"));
        }
        Ok(receipt.map(|sent| Sent {
            ids: sent.into_iter().map(|feedback| feedback.id).collect(),
            session,
        }))
    }))
}

fn choose(mut live: Vec<Recipient>, wanted: Option<&str>) -> Result<Option<Recipient>> {
    let names =
        |live: &[Recipient]| phrase::list(live.iter().map(|one| tracking::describe(&one.id)));
    let all = names(&live);
    if let Some(wanted) = wanted {
        let is_whole = live.iter().any(|one| one.id.id == wanted);
        live.retain(|one| one.id.id == wanted || (!is_whole && one.id.id.starts_with(wanted)));
        if live.is_empty() {
            let hint = if all.is_empty() {
                "None is. Leave it out, and the feedback waits for the next.".into()
            } else {
                format!("Choose from {all}.")
            };
            let message = format!("no session {wanted} is open in this checkout");
            return Err(Error::new(Code::NotFound, message, hint));
        }
    }
    if live.len() > 1 {
        let message = format!("it could go to {}", names(&live));
        return Err(Error::new(
            Code::Ambiguous,
            message,
            "Name one with --session.",
        ));
    }
    Ok(live.pop())
}

fn preview(cx: &Context, checkout: &Path, outgoing: &Outgoing, to: Option<&Recipient>) -> Preview {
    let what = phrase::count(outgoing.feedback.len(), "comment");
    let line = |feedback: &Feedback| {
        let mut line = feedback.summary();
        let written_at = feedback.excerpt.as_ref().map(|excerpt| excerpt.lines.start);
        if let Some(now) = feedback
            .lines_now(cx)
            .filter(|now| Some(now.start) != written_at)
        {
            line += &format!(" (now at line {})", now.start + 1);
        }
        if !feedback.is_unsent() {
            line += " (again, since its session has gone)";
        }
        line
    };
    let preview = Preview::new(match to {
        Some(to) => format!("Send {what} to {}", tracking::describe(&to.id)),
        None => format!("Leave {what} for the next session"),
    });
    let preview = preview.steps(outgoing.feedback.iter().map(line));
    let preview = match to.map(|to| to.hearing(cx)) {
        Some(hearing) if hearing.is_prompt() => preview.step(hearing.sentence()),
        Some(hearing) => preview.warning(hearing.sentence()),
        None => preview.warning(format!(
            "Nothing is listening: no session is open in {}. \
             The next one gets it as it starts, or when it calls `next`.",
            cx.abbreviate(checkout)
        )),
    };
    let left_behind = outgoing.problems.iter();
    preview.warnings(left_behind.map(|problem| format!("Not sent: {problem}")))
}

fn wake<T>(cx: &Context, recipient: &Recipient, receipt: Receipt<T>) -> Receipt<T> {
    let (host, hearing) = (adapters::host(&recipient.id.agent), recipient.hearing(cx));
    if let Some((host, open)) = host
        .zip(recipient.open.as_ref())
        .filter(|_| hearing == Hearing::ByNotice)
    {
        return match host.send_notice(cx, open, messages::NOTICE) {
            Ok(()) => receipt.note("It has been told."),
            Err(why) => receipt.bad_news(format!(
                "It could not be told, so tell it to run `ca-tui question next`: {why}"
            )),
        };
    }
    let tracked = host.zip(recipient.tracked.as_ref());
    match tracked.map(|(host, session)| host.wake(session, messages::NOTICE)) {
        Some(Waking::Woken) => receipt.note("It has been woken."),
        Some(Waking::MayBeClosed) => receipt.note(
            "It was not woken, since its window may be closed. If it is open, it hears with its next prompt.",
        ),
        Some(Waking::Failed(why)) => {
            receipt.bad_news(format!("It could not be woken, and hears with its next prompt: {why}"))
        }
        Some(Waking::NotNeeded) | None => receipt.note(hearing.sentence()),
    }
}
