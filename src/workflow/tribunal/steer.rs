//! The person's say in a tribunal that has begun: go on, drop some lenses, or stop with what there is.

use std::path::Path;

use rustix::process::Signal;

use super::outcome::{self, TribunalOutcome};
use super::run;
use super::saved::{Steering, TribunalDir, TribunalState};
use crate::agent::running;
use crate::core::{Context, LockKey, Plan, Preview, Receipt};
use crate::error::{Code, Error, Result};
use crate::process::stop;
use crate::state::journal::{self, Intent};
use crate::text::phrase;
use crate::workflow::sweep;

fn unfinished(dir: &TribunalDir) -> Result<TribunalState> {
    dir.unfinished()?.ok_or_else(|| {
        Error::new(
            Code::NotNow,
            "no tribunal of this project is under way",
            "Nothing was changed.",
        )
    })
}

/// Journals a decision and puts it where the run looks, unless the run that it is about has ended meanwhile.
fn decide(
    cx: &Context,
    dir: &TribunalDir,
    id: &str,
    flag: &str,
    outcome: String,
    change: impl FnOnce(&mut Steering),
) -> Result<Receipt> {
    if unfinished(dir)?.id != id {
        return Err(Error::new(
            Code::Changed,
            format!("tribunal {id} has ended"),
            "Nothing was changed.",
        ));
    }
    let intent = Intent::new(
        format!("report tribunal {flag}"),
        dir.project.to_string_lossy(),
        id,
    );
    journal::record(cx, intent, |_| {
        let path = dir.steering_path();
        cx.update_record(LockKey::File(&path), &path, |steering: &mut Steering| {
            steering.has_answered_checkpoint = true;
            change(steering);
        })?;
        Ok(Receipt::new(outcome))
    })
}

pub fn plan_go_on(cx: &Context, project: &Path) -> Result<Plan> {
    let dir = TribunalDir::of(cx, project);
    let state = unfinished(&dir)?;
    let preview = Preview::new(format!("Go on with tribunal {}", state.id))
        .step(format!(
            "Still to finish: {}.",
            phrase::list(state.pending())
        ))
        .step(format!("It has not paused ({} so far).", state.usage));
    Ok(preview.then(move |cx| {
        decide(
            cx,
            &dir,
            &state.id,
            "--continue",
            "The tribunal goes on.".into(),
            |_| {},
        )
    }))
}

pub fn plan_drop(cx: &Context, project: &Path, lenses: Vec<String>) -> Result<Plan> {
    let dir = TribunalDir::of(cx, project);
    let state = unfinished(&dir)?;
    let pending = state.pending();
    if let Some(lens) = lenses.iter().find(|lens| !pending.contains(lens)) {
        let hint = format!(
            "Still to finish: {}. Nothing was dropped.",
            phrase::list(pending)
        );
        return Err(Error::new(
            Code::NotNow,
            format!("{lens} has ended, or is no part of this tribunal"),
            hint,
        ));
    }
    let listed = phrase::list(&lenses);
    let preview = Preview::new(format!("Drop {listed}"))
        .step("End any call of theirs, and start no more. The other lenses go on.")
        .warning("The report will be incomplete.");
    Ok(preview.then(move |cx| {
        let receipt = decide(
            cx,
            &dir,
            &state.id,
            "--drop",
            format!("Dropped {listed}."),
            |steering| steering.dropped.extend(lenses.clone()),
        );
        // Even if that could not be saved: a lens whose call is ended is not called again.
        for lens in &lenses {
            if let Some(agent) = running::agent_of(cx, &sweep::owner(&dir.path, lens)) {
                stop::kill_tree(agent);
            }
        }
        receipt
    }))
}

pub fn plan_stop(cx: &Context, project: &Path) -> Result<Plan<TribunalOutcome>> {
    let dir = TribunalDir::of(cx, project);
    let state = unfinished(&dir)?;
    let preview = Preview::new(format!("Stop tribunal {}", state.id))
        .step("End its calls, and start no more.")
        .step(format!("Write the report with what there is: {} ({}).", phrase::count(state.claims.len(), "finding"), state.usage))
        .warning("The report will be incomplete, and a serious finding that no call has tried to refute stays unverified.");
    Ok(preview.then(move |cx| {
        let decided = decide(
            cx,
            &dir,
            &state.id,
            "--stop",
            "Told the tribunal to stop.".into(),
            |steering| steering.is_stopped = true,
        );
        // The spending ends even if that could not be saved. The run is then left as interrupted.
        let present = dir
            .state()
            .ok()
            .flatten()
            .filter(|present| present.id == state.id);
        let running = present.as_ref().unwrap_or(&state).running();
        let is_signalled = running.is_some_and(|process| process.signal(Signal::TERM));
        match decided {
            Err(error) if is_signalled => {
                return Err(journal::not_journalled(
                    "The tribunal was told to stop.",
                    error,
                ));
            }
            decided => decided?,
        };
        // The run writes its own report as it ends. If it was dead already, that is done here, with no call.
        let _lock = cx.lock(LockKey::Tribunal {
            project: &dir.project,
        })?;
        let state = match dir.unfinished()? {
            Some(left) if left.id == state.id => run::carry_on(cx, &dir, left, |_, _| {})?,
            _ => dir
                .state()?
                .filter(|ended| ended.id == state.id)
                .unwrap_or(state),
        };
        outcome::receipt(&dir, &state)
    }))
}
