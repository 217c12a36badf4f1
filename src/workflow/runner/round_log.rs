//! What the log says between calls: a round's end, an extra exchange, and the run's end.

use serde_json::{Value, json};

use super::files::{Next, RunnerState};
use super::schedule::{ExtraCall, Scheduled};
use crate::review::finding::{FindingStatus, Role};
use crate::review::script::json_event::JsonEvent;
use crate::review::script::log::LogMessage;
use crate::run::{Ending, RunEvent, usage};

pub fn event(mode: &str, kind: &str, fields: Value) -> LogMessage<'static> {
    let mut event = json!({"type": kind, "dimension": mode});
    for (name, value) in fields.as_object().into_iter().flatten() {
        event[name] = value.clone();
    }
    LogMessage::Event(JsonEvent(event))
}

pub fn round_started(round: u32) -> [LogMessage<'static>; 3] {
    [
        LogMessage::RoundRule,
        RunEvent::RoundStarted { round }.into(),
        LogMessage::RoundRule,
    ]
}

pub fn reopened(ids: &[String]) -> Vec<LogMessage<'static>> {
    let line = |id| LogMessage::Other(format!("{id} is open again, for what you wrote").into());
    ids.iter().map(line).collect()
}

/// What follows a call in `round`, once `state` has the next one.
pub fn after_call(
    mode: &str,
    state: &RunnerState,
    round: u32,
    scheduled: &Scheduled,
    cost: Option<f64>,
) -> Vec<LogMessage<'static>> {
    let mut messages = Vec::new();
    if !matches!(state.next, Next::Call { round: next, .. } if next == round) {
        let average = cost.map(|cost| usage::to_cents(cost / f64::from(round)));
        let fields = json!({"round_number": round, "cost": average});
        messages.push(RunEvent::RoundEnded { round }.into());
        messages.push(event(mode, "round_end", fields));
    }
    if scheduled.is_capped {
        messages.push(RunEvent::RoundCapReached { round }.into());
    }
    if state.next == Next::Done {
        messages.extend(done(mode, state, round, cost));
    } else {
        messages.extend(going_on(state, round, scheduled));
    }
    messages
}

/// Why the run goes on after `round`, if that is the person's doing.
pub fn going_on(
    state: &RunnerState,
    round: u32,
    scheduled: &Scheduled,
) -> Vec<LogMessage<'static>> {
    let mut messages = Vec::new();
    if state.extra_call == Some(ExtraCall::First) {
        let words = "one more exchange, so that you are heard";
        messages.push(LogMessage::Other(words.into()));
    }
    messages.extend(reopened(&scheduled.reopened));
    // Otherwise the reviewer's call announces the round.
    let implementor_opens = Next::Call {
        role: Role::Implementor,
        round: round + 1,
    };
    if state.next == implementor_opens {
        messages.extend(round_started(round + 1));
    }
    messages
}

fn done(
    mode: &str,
    state: &RunnerState,
    round: u32,
    cost: Option<f64>,
) -> [LogMessage<'static>; 2] {
    let statuses = || state.findings.iter().map(|finding| finding.status);
    let count = |wanted| statuses().filter(|&status| status == wanted).count();
    let totals = json!({
        "total_rounds": round,
        "cost": cost,
        "issues": state.findings.len(),
        "verified": count(FindingStatus::Verified),
        "accepted": count(FindingStatus::Accepted),
        "deferred": count(FindingStatus::Deferred),
        "unresolved": statuses().filter(|status| !status.is_closed()).count(),
    });
    let end = RunEvent::Ended {
        ending: Ending::Done,
        reason: "".into(),
    };
    [event(mode, "dimension_done", totals), end.into()]
}
