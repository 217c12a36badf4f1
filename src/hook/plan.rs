//! Offering a plan to the cockpit while the agent's own dialog is up. The first answer wins.

use std::time::{Duration, Instant};

use super::Hook;
use super::lifetime::{CHECK_INTERVAL, Lifetime};
use crate::agent::host::ProposedPlan;
use crate::agent::tracking;
use crate::agent::waiting::{Wait, Waiting};
use crate::error::Result;
use crate::file::watch::Watcher;
use crate::plans::{AgentPlan, PlanState, store};
use crate::process::ProcessId;

/// The agent is still catching up with its own files as the dialog opens, and may seem not to be waiting.
const OPENING: Duration = Duration::from_secs(1);

pub fn offer(hook: &Hook, proposed: ProposedPlan, waiting: &Waiting) -> Result<()> {
    let Hook { cx, project, .. } = hook;
    let (Some(session), Some(holder)) = (cx.session.clone(), ProcessId::of(std::process::id()))
    else {
        return Ok(());
    };
    // A headless run has no dialog, and would wait for this hook instead.
    if hook.host.is_headless(cx) {
        return Ok(());
    }
    let lifetime = Lifetime::of(hook);
    let plan = AgentPlan::put_up(cx, project, session, holder, proposed)?;
    let opened = Instant::now();
    let mut watcher = Watcher::new(cx.config.ui.file_events);
    watcher.watch([store::dir(cx, project)]);
    loop {
        // No hook is told of an answer in the window, and what this one printed afterwards would be ignored.
        let is_open = !lifetime.is_over() && tracking::is_still_waiting(cx, waiting);
        let now = plan.update(cx, |plan| {
            match &plan.state {
                PlanState::Answered { answer, .. } if is_open => {
                    let reply = hook.host.answer_plan(&hook.event, answer);
                    if reply.is_some_and(|reply| super::print(&reply).is_ok()) {
                        plan.mark_delivered();
                    } else {
                        plan.state = PlanState::Lapsed;
                    }
                }
                _ if !is_open && opened.elapsed() > OPENING => plan.state = PlanState::Lapsed,
                _ => {}
            }
            Ok(())
        })?;
        match now.state {
            PlanState::Delivered => return Waiting::clear(cx, &waiting.id, Wait::Permission),
            PlanState::Lapsed => return Ok(()),
            PlanState::Waiting | PlanState::Answered { .. } => _ = watcher.wait(CHECK_INTERVAL),
        }
    }
}
