//! Having a fresh, read-only call judge whether feedback has been dealt with.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::agent::{Agent, Call, Caller, prompt};
use crate::code::Listing;
use crate::core::{Context, LockKey, Plan, Preview, Receipt};
use crate::error::{Code, Error, Result};
use crate::feedback::json::Progress;
use crate::feedback::{self, Feedback, messages};
use crate::state::journal::{self, Intent};
use crate::text;

/// The call can read the files for the rest.
const MAX_CHANGE_CHARS: usize = 60_000;

#[derive(Deserialize, JsonSchema)]
struct Judgement {
    /// What the code does now, with the file and line that show it.
    reasons: String,
    verdict: Verdict,
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Verdict {
    Fixed,
    StillOpen,
    CannotTell,
}

pub fn recheck(cx: &Context, feedback: &Feedback) -> Result<Plan<Progress>> {
    feedback::require_person(cx, "re-check")?;
    if !feedback.can_recheck() {
        let message = format!("{} is {}", feedback.id, feedback.state.words());
        let hint = "No call was made. A re-check is for feedback that the agent has replied to.";
        return Err(Error::new(Code::NotNow, message, hint));
    }
    let agent = Agent::configured(cx)?;
    let preview = Preview::new(format!("Re-check {}", feedback.id))
        .step(feedback.summary())
        .step(format!(
            "Call {} afresh, to read the code as it is now.",
            agent.describe()
        ))
        .step("Mark it \"checked\", or \"still open\" with the reasons, ready to send again.")
        .warning("This is a paid call.");
    let feedback = feedback.clone();
    Ok(preview.then(move |cx| call(cx, &agent, &feedback)))
}

fn call(cx: &Context, agent: &Agent, feedback: &Feedback) -> Result<Receipt<Progress>> {
    let key = LockKey::Recheck { id: &feedback.id };
    let Some(_lock) = cx.lock_if_free(key)? else {
        let message = format!("{} is being re-checked already", feedback.id);
        return Err(Error::new(
            Code::NotNow,
            message,
            "No second call was made.",
        ));
    };
    feedback::unchanged(cx, feedback)?;
    let change: String = feedback.change_made(cx).iter().map(as_text).collect();
    let values = [
        ("feedback", &*messages::describe(cx, feedback)),
        ("change", &text::shorten(&change, MAX_CHANGE_CHARS)),
    ];
    let call = Call {
        role: "recheck",
        prompt: prompt::render(cx, "recheck", &values)?,
        cwd: &feedback.checkout,
        budget: None,
        environment: Vec::new(),
    };
    let intent = Intent::new("feedback recheck", &feedback.id, feedback.summary());
    journal::record(cx, intent, |_| {
        let (usage, reply) =
            Caller::new(cx, agent, &key.to_string()).call_in_full::<Judgement>(call);
        let Judgement { reasons, verdict } = reply.map_err(|failure| {
            let hint = "The feedback is as it was. Try again.";
            Error::new(Code::AgentFailed, failure.to_string(), hint)
        })?;
        let reasons = text::clean(reasons.trim());
        let (is_fixed, reasons) = match verdict {
            _ if reasons.is_empty() => (false, "It gave no reasons, so nothing is proven.".into()),
            Verdict::CannotTell => (false, format!("It could not tell. {reasons}")),
            _ => (verdict == Verdict::Fixed, reasons.into_owned()),
        };
        let now = feedback::record_recheck(cx, feedback, is_fixed, reasons.clone())?;
        Ok(
            Receipt::new(format!("{} is {}.", now.id, now.state.words()))
                .note(reasons)
                .note(format!("The call: {usage}."))
                .with(Progress::from(&now)),
        )
    })
}

fn as_text(listing: &Listing) -> String {
    let change = match &listing.diff {
        Some(diff) => text::diff::unified(diff.old.text(), diff.new.text()),
        None => listing.warning.clone().unwrap_or_default(),
    };
    format!("File {}\n{change}\n", text::one_line(&listing.title))
}
