//! What an agent is to do next: deal with its feedback, or else whatever its questions and tasks call for.

use std::path::Path;

use schemars::JsonSchema;
use serde::Serialize;

use crate::agent::session::Session;
use crate::core::{AgentMessage, Context, Deliver, Delivered};
use crate::error::Result;
use crate::feedback::delivery::{Addressee, Handover};
use crate::feedback::json::FeedbackStep;
use crate::feedback::store;
use crate::question;
use crate::question::json::NextStep;

#[derive(Debug, Serialize, JsonSchema)]
#[serde(untagged)]
pub enum Step {
    Feedback(FeedbackStep),
    Other(NextStep),
}

/// Feedback comes first because its message ends by asking for `next` again, which an answer's does not.
pub fn next(cx: &Context, here: &Path, deliver: Deliver<'_, Step>) -> Result<()> {
    if !cx.only_looks {
        // A session with no hooks can be sent feedback only once it is known to be here.
        let _ = Session::record(cx, |session| session.works_in(here));
    }
    if let Some(mut handover) = Handover::begin(cx, here, &[Addressee::Caller, Addressee::Gone])? {
        if !cx.only_looks {
            handover.prepare(cx);
        }
        let AgentMessage { text, data } = handover.message(cx);
        let data = Step::Feedback(data);
        return match deliver(AgentMessage { text, data }) {
            Delivered::Yes => handover.mark_delivered(cx),
            Delivered::No => Ok(()),
        };
    }
    question::next::next(cx, here, &mut |AgentMessage { mut text, mut data }| {
        if let NextStep::End { problems, .. } = &mut data {
            for problem in store::unclosed(cx, here).problems {
                text += &format!("\nCould not check: {}", problem.message);
                problems.push(problem.message);
            }
        }
        let data = Step::Other(data);
        deliver(AgentMessage { text, data })
    })
}
