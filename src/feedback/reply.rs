//! The agent's reply, which is a claim and closes nothing.

use std::path::Path;

use schemars::JsonSchema;
use serde::Deserialize;

use super::delivery::{self, Addressee};
use super::json::Progress;
use super::model::{Feedback, FeedbackState};
use super::store;
use super::tree::Tree;
use crate::core::{Context, Plan, Preview, Receipt};
use crate::error::{Code, Error, Result};
use crate::state::journal::{self, Intent};
use crate::text;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(inline)]
pub enum Claim {
    Fixed,
    Declined,
}

/// An agent never looks outside the repositories that it works in.
pub fn reply(
    cx: &Context,
    here: &Path,
    id: &str,
    claim: Claim,
    words: &str,
) -> Result<Plan<Progress>> {
    let words = text::typed(words, "reply")?;
    let state = match claim {
        Claim::Fixed => FeedbackState::SaysFixed,
        Claim::Declined => FeedbackState::Declined,
    };
    let planned = store::find(cx, &delivery::checkouts_of_caller(cx, here), id)?;
    require_repliable(cx, here, &planned)?;
    let preview = Preview::new(format!("Reply to {id}"))
        .step(planned.summary())
        .step(format!("Mark it \"{}\": {words}", state.words()));
    let here = here.to_owned();
    Ok(preview.then(move |cx| {
        let _lock = store::lock(cx, &planned.checkout)?;
        let mut feedback = planned.reload(cx)?;
        require_repliable(cx, &here, &feedback)?;
        let outcome = format!("{} is marked \"{}\".", feedback.id, state.words());
        let receipt = Receipt::new(outcome).note("It stays open until the user has checked it.");
        // A retry must not take later work for part of the fix.
        if feedback.state == state && feedback.reply.as_ref() == Some(&words) {
            return Ok(receipt.with(Progress::from(&feedback)));
        }
        let intent = Intent::new("feedback reply", &feedback.id, feedback.summary());
        journal::record(cx, intent, |_| {
            feedback.after = Some(Tree::take_after(cx, &feedback)?);
            feedback.state = state;
            feedback.reply = Some(words);
            feedback.recheck = None;
            feedback.session = cx.session.clone().or(feedback.session.take());
            feedback.save(cx)?;
            Ok(receipt.with(Progress::from(&feedback)))
        })
    }))
}

fn require_repliable(cx: &Context, here: &Path, feedback: &Feedback) -> Result<()> {
    use FeedbackState::{Declined, Delivered, SaysFixed, Sent};
    let id = &feedback.id;
    // Where no session is known, the checkout stands for the caller.
    let is_callers = feedback.addressee(cx, here) != Addressee::SomeoneElse
        || (cx.session.is_none() && feedback.checkout == here);
    let message = if !matches!(feedback.state, Sent | Delivered | SaysFixed | Declined) {
        format!("{id} is {}, and takes no reply", feedback.state.words())
    } else if !is_callers {
        format!("{id} was sent to another session or checkout")
    } else {
        return Ok(());
    };
    let hint = "The ca-tui tool `feedback_list` shows what is yours to reply to.";
    Err(Error::new(Code::NotNow, message, hint))
}
