//! Answering a plan through the hook that holds it. Only the cockpit does this.

use std::time::Duration;

use super::model::{AgentPlan, PlanState};
use crate::agent::host::PlanAnswer;
use crate::agent::tracking;
use crate::core::{Context, Plan, Preview, Receipt};
use crate::error::{Code, Error, Result};
use crate::file;
use crate::process::stop;
use crate::state::journal::{self, Intent};
use crate::text;

/// A live hook takes its answer within a moment.
const HOOK_PATIENCE: Duration = Duration::from_secs(10);

pub fn approve(plan: &AgentPlan) -> Result<Plan> {
    require_waiting(plan)?;
    require_unedited(plan)?;
    let agent = tracking::describe(&plan.session);
    let preview = Preview::new(format!("Approve the plan \"{}\"", plan.title()))
        .step(format!(
            "Close the dialog of {agent}, which then starts on the plan."
        ))
        .step(
            "No permission is granted and no mode is chosen, so it asks as it did before planning.",
        )
        .warning_if(
            !plan.comments.is_empty(),
            "An approval carries no comments. Yours stay in the Inbox, to send as feedback.",
        );
    let plan = plan.clone();
    Ok(preview.then(move |cx| {
        require_unedited(&plan)?;
        let intent = Intent::new("plan approve", &plan.id, evidence(&plan));
        journal::record(cx, intent, |_| {
            deliver(cx, &plan, PlanAnswer::Approve)?;
            Ok(Receipt::new(format!("Approved. {agent} has been told.")))
        })
    }))
}

/// `message` holds the plan's comments, which then count as sent.
pub fn send_back(cx: &Context, plan: &AgentPlan, message: String) -> Result<Receipt> {
    let intent = Intent::new("plan send back", &plan.id, evidence(plan));
    journal::record(cx, intent, |_| {
        deliver(cx, plan, PlanAnswer::SendBack(message))?;
        let agent = tracking::describe(&plan.session);
        Ok(Receipt::new(format!("Sent back. {agent} has been told.")))
    })
}

fn evidence(plan: &AgentPlan) -> String {
    format!("{} ({})", plan.title(), text::fingerprint(&[&plan.text]))
}

/// Succeeds only once the hook has passed the answer on.
fn deliver(cx: &Context, plan: &AgentPlan, answer: PlanAnswer) -> Result<()> {
    let comments = match answer {
        PlanAnswer::Approve => Vec::new(),
        PlanAnswer::SendBack(_) => plan.comments.clone(),
    };
    plan.update(cx, |now| {
        require_waiting(now)?;
        now.state = PlanState::Answered { answer, comments };
        Ok(())
    })?;
    stop::wait_until(HOOK_PATIENCE, || {
        plan.reload(cx).is_ok_and(|now| !now.is_held())
    });
    // Left in place, an answer that was reported as failed could still take effect.
    let now = plan.update(cx, |now| {
        if now.is_held() {
            now.state = PlanState::Waiting;
        }
        Ok(())
    })?;
    match now.state {
        PlanState::Delivered => Ok(()),
        PlanState::Lapsed => Err(too_late()),
        PlanState::Waiting | PlanState::Answered { .. } => Err(Error::new(
            Code::Busy,
            "the agent's hook did not take the answer",
            "Nothing was decided. Try again, or answer in the agent's window.",
        )),
    }
}

fn require_waiting(plan: &AgentPlan) -> Result<()> {
    if plan.is_waiting() {
        Ok(())
    } else {
        Err(too_late())
    }
}

fn too_late() -> Error {
    Error::new(
        Code::AlreadyDone,
        "that plan has been answered already, or its session no longer waits for ca-tui",
        "Look at the agent's window. Any comments of yours are still in the Inbox.",
    )
}

/// An approval names the text that was shown, and would undo an edit made from the agent's own dialog.
fn require_unedited(plan: &AgentPlan) -> Result<()> {
    let on_disk = plan
        .file
        .as_ref()
        .and_then(|path| file::read_text(path).ok()?);
    if on_disk.is_none_or(|now| text::one_line(now.as_str()) == text::one_line(&plan.text)) {
        return Ok(());
    }
    Err(Error::new(
        Code::Changed,
        "the plan's file has been edited since it was put up",
        "Nothing was approved. Read it and approve it in the agent's window.",
    ))
}
