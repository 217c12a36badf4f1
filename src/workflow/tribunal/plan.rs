//! Starting or resuming a tribunal: here, or in a process of its own that can be followed.

use std::fs;
use std::path::Path;
use std::thread;
use std::time::Duration;

use super::inventory::{Inventory, READINGS};
use super::lens;
use super::outcome::{self, TribunalOutcome};
use super::run;
use super::saved::{Stage, TribunalDir, TribunalState};
use crate::agent::Agent;
use crate::cancel;
use crate::core::{Context, LockKey, Plan, Preview, Receipt};
use crate::error::{Code, Error, Result};
use crate::file;
use crate::file::tail::{Tail, Tailed};
use crate::report::export::checkpoint::UnitResult;
use crate::report::records_dir;
use crate::run::usage;
use crate::state::journal::{self, Intent};
use crate::text::phrase;
use crate::workflow::sweep::saved::{TreeNow, log_path};
use crate::workflow::sweep::{self, AT_ONCE, SweepCost, SweepProgress};

const ACTION: &str = "report tribunal";
const NOUN: &str = "tribunal";
const FOLLOW_INTERVAL: Duration = Duration::from_millis(50);

#[derive(Clone, Debug, Default, PartialEq)]
pub struct TribunalRequest {
    /// With none, the inventory chooses.
    pub lenses: Vec<String>,
    /// Without one, a resumed run keeps its own.
    pub budget: Option<f64>,
    pub resumes: bool,
}

pub fn plan_here(
    cx: &Context,
    project: &Path,
    request: TribunalRequest,
    progress: SweepProgress,
) -> Result<Plan<TribunalOutcome>> {
    let dir = TribunalDir::of(cx, project);
    let (preview, request) = preview(cx, &dir, request)?;
    Ok(preview.then(move |cx| run_here(cx, &dir, &request, progress)))
}

/// In a process of its own that outlives the cockpit.
pub fn plan_detached(cx: &Context, project: &Path, request: TribunalRequest) -> Result<Plan> {
    let (preview, request) = preview(cx, &TribunalDir::of(cx, project), request)?;
    Ok(sweep::detached(project, preview, NOUN, arguments(&request)))
}

/// The same, and then waits for its end. A run that is resumed while it is alive is only followed.
pub fn plan_followed(
    cx: &Context,
    project: &Path,
    request: TribunalRequest,
    progress: SweepProgress,
) -> Result<Plan<TribunalOutcome>> {
    let dir = TribunalDir::of(cx, project);
    let (preview, request) = preview(cx, &dir, request)?;
    Ok(preview.then(move |cx| {
        let before = dir.state()?;
        let last_words = match before.as_ref().filter(|_| request.resumes) {
            Some(state) if state.stage == Stage::Ended || state.running().is_some() => {
                follow(&dir, progress, || state.running().is_some())?;
                None
            }
            _ => {
                let mut run = sweep::launch(cx, &dir.project, NOUN, arguments(&request))?.data;
                follow(&dir, progress, || run.exit_status().is_none())?;
                run.complaint()
            }
        };
        let is_ours = |state: &TribunalState| {
            request.resumes
                || before
                    .as_ref()
                    .is_none_or(|before| before.id != state.id || before.process != state.process)
        };
        match dir.state()?.filter(is_ours) {
            Some(state) if state.stage == Stage::Ended => outcome::receipt(&dir, &state),
            state => {
                let why = last_words.unwrap_or_else(|| "its process was killed".into());
                let hint = match state {
                    Some(_) => {
                        "What it has found is kept. Go on with `ca-tui report tribunal --resume`."
                    }
                    None => "Nothing was spent.",
                };
                Err(Error::new(
                    Code::LaunchFailed,
                    format!("the tribunal did not finish: {why}"),
                    hint,
                ))
            }
        }
    }))
}

fn arguments(request: &TribunalRequest) -> Vec<String> {
    let which = if request.resumes {
        "--resume".into()
    } else {
        format!("--lenses={}", request.lenses.join(","))
    };
    let mut arguments = vec![
        "report".into(),
        "tribunal".into(),
        "--foreground".into(),
        which,
    ];
    arguments.extend(request.budget.map(|budget| format!("--budget={budget}")));
    arguments
}

/// Passes on what the lenses' logs gain, for as long as the run `is_alive`.
fn follow(
    dir: &TribunalDir,
    progress: SweepProgress,
    mut is_alive: impl FnMut() -> bool,
) -> Result<()> {
    let mut logs = Vec::from_iter(
        lens::LENSES
            .iter()
            .map(|lens| (lens.name, Tail::new(log_path(&dir.path, lens.name)))),
    );
    // What they hold now is old news, or an earlier run's.
    for (_, log) in &mut logs {
        log.advance(u64::MAX, |_| {})?;
    }
    loop {
        let has_ended = !is_alive();
        for (lens, log) in &mut logs {
            log.advance(u64::MAX, |tailed| {
                if let Tailed::Line(line) = tailed
                    && let Ok(event) = serde_json::from_slice(line)
                {
                    progress(lens, &event);
                }
            })?;
        }
        if has_ended {
            return Ok(());
        }
        if cancel::is_requested() {
            let hint = "It goes on spending. Follow it again with `ca-tui report tribunal --resume`, or end it with --stop.";
            return Err(Error::new(
                Code::NotNow,
                "stopped following the tribunal",
                hint,
            ));
        }
        thread::sleep(FOLLOW_INTERVAL);
    }
}

fn run_here(
    cx: &Context,
    dir: &TribunalDir,
    request: &TribunalRequest,
    progress: SweepProgress,
) -> Result<Receipt<TribunalOutcome>> {
    let project = &dir.project;
    let Some(_lock) = cx.lock_if_free(LockKey::Tribunal { project })? else {
        return Err(Error::new(
            Code::NotNow,
            "a tribunal of this project is under way already",
            "Nothing more was started.",
        ));
    };
    let mut state = if request.resumes {
        to_resume(dir)?
    } else {
        begin(cx, dir, &request.lenses)?
    };
    if state.stage == Stage::Ended {
        return outcome::receipt(dir, &state);
    }
    state.budget = request.budget.or(state.budget);
    let evidence = format!("{} by {}", state.id, phrase::list(&state.lenses));
    journal::record(
        cx,
        Intent::new(ACTION, project.to_string_lossy(), evidence),
        |entry| {
            let state = run::carry_on(cx, dir, state, progress)?;
            let dollars = state
                .usage
                .dollars
                .filter(|_| state.results.iter().all(UnitResult::is_finished));
            entry.set_data(SweepCost {
                dollars_per_unit: dollars.map(|dollars| dollars / state.lenses.len() as f64),
            });
            outcome::receipt(dir, &state)
        },
    )
}

/// Takes the place of the run before.
fn begin(cx: &Context, dir: &TribunalDir, lenses: &[String]) -> Result<TribunalState> {
    dir.require_none_unfinished()?;
    file::create_private_parent(&dir.path)?;
    if dir.path.exists() {
        fs::remove_dir_all(&dir.path).map_err(|cause| Error::io("remove", &dir.path, cause))?;
    }
    let mut id = format!("{}-root", cx.now().strftime("%Y-%m-%d"));
    let stem = id.clone();
    for number in 2.. {
        if dir.run_folder(&id).symlink_metadata().is_err() {
            break;
        }
        id = format!("{stem}-{number}");
    }
    let (lenses, skipped) = Inventory::of(&dir.project).choose(lenses);
    Ok(TribunalState {
        id,
        lenses,
        skipped,
        ..TribunalState::default()
    })
}

fn to_resume(dir: &TribunalDir) -> Result<TribunalState> {
    let hint =
        "Only one that ca-tui began on this machine can be. `ca-tui report tribunal` starts one.";
    dir.state()?.ok_or_else(|| {
        Error::new(
            Code::NotFound,
            "this project has no tribunal to resume",
            hint,
        )
    })
}

/// With the request made exact, so that the lenses that are confirmed are the ones that run.
fn preview(
    cx: &Context,
    dir: &TribunalDir,
    mut request: TribunalRequest,
) -> Result<(Preview, TribunalRequest)> {
    let project = &dir.project;
    let agent = Agent::configured(cx)?;
    file::require_inside(project, &dir.run_folder(""))?;
    let inventory = Inventory::of(project);
    let (preview, lenses, budget) = if request.resumes {
        let state = to_resume(dir)?;
        if state.stage == Stage::Ended || state.running().is_some() {
            if request.budget.is_some() {
                let message = format!(
                    "tribunal {} was not interrupted, so its budget stands",
                    state.id
                );
                return Err(Error::new(
                    Code::NotNow,
                    message,
                    "Hold another with --lenses for what it leaves unfinished.",
                ));
            }
            return Ok((
                Preview::new(format!("Show what comes of tribunal {}", state.id)),
                request,
            ));
        }
        let preview = Preview::new(format!("Resume tribunal {}", state.id))
            .step(format!(
                "Keep what has been paid for: {} ({}).",
                phrase::count(state.claims.len(), "finding"),
                state.usage
            ))
            .step("Go on with the snapshot that it began with.")
            .warning_if(
                state.calls_in_flight > 0,
                "What the calls in flight had spent is not known, and is not taken off any budget.",
            );
        let (steering, mut pending) = (dir.steering()?, state.pending());
        pending.retain(|lens| steering.bar_to(lens).is_none());
        (preview, pending, request.budget.or(state.budget))
    } else {
        dir.require_none_unfinished()?;
        let (lenses, skipped) = inventory.choose(&request.lenses);
        if lenses.is_empty() || inventory.is_empty() {
            let message = format!("{} has no file that any lens concerns", project.display());
            return Err(Error::new(
                Code::Empty,
                message,
                "If it has files, name some lenses with --lenses.",
            ));
        }
        request.lenses.clone_from(&lenses);
        (
            preview_of_start(cx, project, &inventory, &skipped),
            lenses,
            request.budget,
        )
    };
    agent.require_costs_for(budget)?;
    let waves = lens::waves(&lenses).into_iter();
    let likely = inventory.tokens(&lenses);
    let preview = preview
        .steps(waves.map(|(wave, lenses)| format!("Wave {wave}: {}.", phrase::list(lenses))))
        .step("A fresh call tries to refute each critical or high finding.")
        .step(format!("Agent: {}.", agent.describe()))
        .steps(budget.map(|budget| usage::budget_terms(budget, AT_ONCE)))
        .warning(format!(
            "This spends money: {}k to {}k tokens, if each lens reads its files about {READINGS} times over. {}",
            likely.div_ceil(2_000),
            likely.div_ceil(500),
            sweep::estimate(cx, ACTION, "earlier tribunal", lenses.len())
        ));
    Ok((preview, request))
}

fn preview_of_start(
    cx: &Context,
    project: &Path,
    inventory: &Inventory,
    skipped: &[(String, String)],
) -> Preview {
    let by_reason = skipped.chunk_by(|a, b| a.1 == b.1);
    Preview::new(format!("Hold a tribunal on {}", cx.abbreviate(project)))
        .step(format!(
            "Review a copy of its {}, and write the run in .codearbiter/reports.",
            inventory.size()
        ))
        .steps(by_reason.map(|same| {
            format!(
                "Skip {}: {}.",
                phrase::list(same.iter().map(|(lens, _)| lens)),
                same[0].1
            )
        }))
        .warnings(
            inventory
                .left_out
                .iter()
                .map(|what| format!("Left out, so the run cannot pass: {what}.")),
        )
        .warning_if(
            TreeNow::of(cx, project).anchors.worktree_dirty == Some(true),
            "The tree is dirty, so the report will describe no one commit.",
        )
        .warning_if(
            !records_dir(project).exists(),
            "This creates .codearbiter/ in the project.",
        )
}
