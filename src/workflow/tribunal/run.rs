//! A tribunal from its snapshot, or from wherever it was interrupted, to its report.

use std::fs;
use std::sync::Mutex;

use serde_json::{Map, Value, json};

use super::claim::{self, Claim, LensFinding};
use super::folder::{self, RunFolder};
use super::inventory::Inventory;
use super::lens::{self, Lens};
use super::refute;
use super::saved::{Stage, TribunalDir, TribunalState};
use crate::agent::Agent;
use crate::cancel;
use crate::core::Context;
use crate::error::{Code, Error, Result};
use crate::file;
use crate::mutex::locked;
use crate::process::ProcessId;
use crate::report::export::checkpoint::{UnitEnding, UnitResult};
use crate::report::formats::tribunal::{self, PRODUCER};
use crate::run::Usage;
use crate::text::phrase;
use crate::workflow::sweep::saved::TreeNow;
use crate::workflow::sweep::{self, ProjectFiles, Reviewers, SweepProgress};

const LEAD_FILES: usize = 200;

/// The saved state, and the folder that follows it.
struct Records<'a> {
    cx: &'a Context,
    dir: &'a TribunalDir,
    folder: RunFolder,
    state: Mutex<TribunalState>,
}

struct Run<'a> {
    records: &'a Records<'a>,
    reviewers: Reviewers<'a>,
    files: &'a ProjectFiles,
}

/// The caller holds the tribunal's lock. A signal leaves the run to be resumed, unless the person has stopped it.
pub fn carry_on(
    cx: &Context,
    dir: &TribunalDir,
    state: TribunalState,
    progress: SweepProgress,
) -> Result<TribunalState> {
    let agent = Agent::configured(cx)?;
    let folder = RunFolder {
        project: dir.project.clone(),
        path: dir.run_folder(&state.id),
    };
    let records = Records {
        cx,
        dir,
        folder,
        state: Mutex::new(state),
    };
    let is_stopped = dir.steering()?.is_stopped;
    records.change(|state| take_over(state, is_stopped))?;
    if records.state().stage == Stage::Freezing {
        records.freeze()?;
    }
    if records.state().stage == Stage::Reviewing {
        let snapshot = file::resolve(&dir.snapshot());
        let files = ProjectFiles::of_copy(&snapshot);
        if files.paths().len() < records.state().frozen_files && !is_stopped {
            let message = format!(
                "the copy in {} has lost some of its files",
                snapshot.display()
            );
            return Err(Error::new(
                Code::Damaged,
                message,
                "End the run with `ca-tui report tribunal --stop`.",
            ));
        }
        let reviewers = Reviewers {
            cx,
            agent: &agent,
            project: &snapshot,
            files: Some(&files),
            dir: &dir.path,
            progress,
        };
        let run = Run {
            records: &records,
            reviewers,
            files: &files,
        };
        while let Some((wave, lenses)) = records.state().wave() {
            run.review(wave, &lenses)?;
            run.triage(wave, &lenses)?;
        }
        records.close()?;
    }
    records.change(|state| state.stage = Stage::Ended)?;
    // The next tribunal would replace it.
    let _ = fs::remove_dir_all(dir.snapshot());
    Ok(records.state())
}

/// What ended the last process may be what failed a call, so a failure that no record holds yet is tried again.
fn take_over(state: &mut TribunalState, is_stopped: bool) {
    state.process = ProcessId::of(std::process::id());
    state.usage.is_lower_bound |= std::mem::take(&mut state.calls_in_flight) > 0;
    if is_stopped {
        return;
    }
    let wave_of = |lens: &str| Lens::named(lens).map_or(0, |lens| lens.wave);
    state.results.retain(|result| {
        let has_claims = state.claims.iter().any(|claim| claim.lens == result.unit);
        result.is_finished() || has_claims || wave_of(&result.unit) <= state.flushed_wave
    });
    for claim in state
        .claims
        .iter_mut()
        .filter(|claim| wave_of(&claim.lens) > state.triaged_wave)
    {
        claim.refutation.take_if(|tried| tried.is_err());
    }
}

impl Records<'_> {
    fn state(&self) -> TribunalState {
        locked(&self.state).clone()
    }

    fn change(&self, change: impl FnOnce(&mut TribunalState)) -> Result<()> {
        let mut state = locked(&self.state);
        change(&mut state);
        self.dir.save(&state)?;
        self.folder.catch_up(&state)
    }

    fn event(&self, name: &str, fields: Value) -> String {
        folder::event(self.cx, name, fields)
    }

    fn freeze(&self) -> Result<()> {
        let project = &self.dir.project;
        let (before, mut inventory) = (TreeNow::of(self.cx, project), Inventory::of(project));
        let frozen_files = inventory.freeze(&self.dir.snapshot())?;
        let has_stood_still = TreeNow::of(self.cx, project).fingerprint == before.fingerprint;
        self.folder
            .write("inventory.md", &inventory.to_markdown())?;
        self.change(|state| {
            for lens in state.lenses.iter().filter_map(|name| Lens::named(name)) {
                state.leads.insert(lens.name.into(), phrase::bullets(&inventory.paths_for(lens), LEAD_FILES));
            }
            let detail = json!({
                "waves": Vec::from_iter(lens::waves(&state.lenses).into_iter().map(|(_, lenses)| lenses)),
                "commit": before.anchors.source_commit,
                "clean": before.anchors.worktree_dirty.map(|is_dirty| !is_dirty && has_stood_still),
            });
            state.events.push(self.event("run-started", json!({"producer": PRODUCER, "detail": detail, "left_out": inventory.left_out})));
            for (lens, why) in &state.skipped {
                state.events.push(self.event("lens-skipped", json!({"lens": lens, "detail": why})));
            }
            state.frozen_files = frozen_files;
            state.stage = Stage::Reviewing;
        })
    }

    fn close(&self) -> Result<()> {
        self.folder.write_report(&self.state())?;
        let has_any_to_file = tribunal::Run::read(&self.folder.path)?
            .fileable()
            .next()
            .is_some();
        self.change(|state| {
            state
                .events
                .push(self.event("report-written", json!({"cost": state.usage})));
            state
                .events
                .push(self.event("telemetry-skipped", json!({"detail": "ca-tui sends none"})));
            if !has_any_to_file {
                state.events.push(self.event(
                    "filing-skipped",
                    json!({"detail": "there is nothing to file"}),
                ));
                state.events.push(self.event("run-completed", json!({})));
            }
            state.stage = Stage::Closing;
        })
    }
}

impl Run<'_> {
    /// Runs `work` for some lenses at a time. After a failure to keep a result no more is spent, since that could not be kept either.
    fn share_out(
        &self,
        lenses: Vec<String>,
        work: impl Fn(&str, Option<f64>) -> Result<Usage> + Sync,
    ) -> Result<()> {
        let state = self.records.state();
        let failure = Mutex::new(None);
        sweep::share_out(lenses, state.budget_left(), |lens, share| {
            if locked(&failure).is_some() {
                return Usage::default();
            }
            work(&lens, share).unwrap_or_else(|error| {
                locked(&failure).get_or_insert(error);
                Usage::default()
            })
        });
        if let Some(error) = locked(&failure).take() {
            return Err(error);
        }
        if cancel::is_requested() && !self.records.dir.steering()?.is_stopped {
            let hint = "What it has found is kept. Go on with `ca-tui report tribunal --resume`.";
            return Err(Error::new(
                Code::NotNow,
                format!("tribunal {} was interrupted", state.id),
                hint,
            ));
        }
        Ok(())
    }

    fn bar_to(&self, lens: &str) -> Result<Option<String>> {
        Ok(self.records.dir.steering()?.bar_to(lens).map(String::from))
    }

    fn review(&self, wave: u8, lenses: &[String]) -> Result<()> {
        let state = self.records.state();
        if state.flushed_wave >= wave {
            return Ok(());
        }
        let pending = lenses.iter().filter(|lens| state.result(lens).is_none());
        self.share_out(pending.cloned().collect(), |lens, budget| {
            self.look_through(lens, wave, budget)
        })?;
        self.records.change(|state| {
            let reason =
                |lens: &String| Some((lens.clone(), state.result(lens)?.ending.reason()?.into()));
            let incomplete = Map::from_iter(lenses.iter().filter_map(reason));
            state.events.push(self.records.event(
                "wave-flushed",
                json!({"wave": wave, "incomplete": incomplete}),
            ));
            state.flushed_wave = wave;
        })
    }

    fn look_through(&self, lens: &str, wave: u8, budget: Option<f64>) -> Result<Usage> {
        let Records { cx, dir, .. } = *self.records;
        if let Some(why) = self.bar_to(lens)? {
            self.records.change(|state| {
                state.events.push(self.records.event(
                    "lens-skipped",
                    json!({"wave": wave, "lens": lens, "detail": why}),
                ));
                state
                    .results
                    .push(UnitResult::new(lens, UnitEnding::Errored(why)));
            })?;
            return Ok(Usage::default());
        }
        let mut leads = String::new();
        self.records.change(|state| {
            state.events.push(
                self.records
                    .event("lens-launched", json!({"wave": wave, "lens": lens})),
            );
            state.calls_in_flight += 1;
            leads = state.leads.get(lens).cloned().unwrap_or_default();
        })?;
        let prompt = sweep::prompt_for(cx, &dir.project, lens, "lens", &[("files", &leads)]);
        let (usage, mut result, found) = self
            .reviewers
            .review_for::<LensFinding>(lens, prompt, budget);
        if !result.is_finished()
            && let Some(why) = self.bar_to(lens)?
        {
            result.ending = UnitEnding::Errored(why);
        }
        self.records.change(|state| {
            state.end_call(usage, budget);
            if result.is_finished() {
                let fields = json!({
                    "wave": wave,
                    "lens": lens,
                    "findings": found.len(),
                    "model": self.reviewers.agent.model,
                    "surface_seen": result.opened.as_ref().map(Vec::len),
                    "tokens": usage.tokens,
                    "completion_stated": !result.completion_not_stated,
                });
                state
                    .events
                    .push(self.records.event("lens-completed", fields));
            }
            // In order of place, so that two of one title get the same keys in another run.
            let mut found = Vec::from_iter(result.findings.drain(..).zip(found));
            found.sort_by_key(|(finding, _)| {
                finding
                    .location
                    .clone()
                    .map(|place| (place.path, place.line))
            });
            for (mut finding, LensFinding { assessment, .. }) in found {
                claim::check_place(&mut finding, self.files);
                state.claims.push(Claim::new(
                    lens,
                    finding,
                    assessment,
                    &state.claims,
                    cx.now(),
                ));
            }
            state.results.push(result);
        })?;
        Ok(usage)
    }

    fn triage(&self, wave: u8, lenses: &[String]) -> Result<()> {
        // Before, to spare a call for what is known already, and after, for what this wave has shown.
        let mark_duplicates =
            || claim::mark_duplicates(&mut locked(&self.records.state).claims, lenses);
        mark_duplicates();
        let claims = self.records.state().claims;
        let is_due = |claim: &Claim, lens: &str| claim.lens == lens && claim.awaits_refuting();
        let with_work = lenses
            .iter()
            .filter(|lens| claims.iter().any(|claim| is_due(claim, lens)));
        self.share_out(with_work.cloned().collect(), |lens, budget| {
            let mut usage = Usage::default();
            for (index, claim) in claims
                .iter()
                .enumerate()
                .filter(|(_, claim)| is_due(claim, lens))
            {
                let spent = usage.dollars.unwrap_or(0.0) + usage.unpriced(budget);
                let left = budget.map(|budget| budget - spent);
                usage.add(self.try_to_refute(index, claim, left)?);
            }
            Ok(usage)
        })?;

        mark_duplicates();
        let claims = self.records.state().claims;
        let of_wave = Vec::from_iter(claims.iter().filter(|claim| lenses.contains(&claim.lens)));
        self.records.folder.write_plan(wave, &of_wave)?;
        self.records.change(|state| {
            state.rulings.extend(
                of_wave
                    .iter()
                    .map(|claim| folder::ruling(self.records.cx, claim)),
            );
            state
                .events
                .push(self.records.event("wave-triaged", json!({"wave": wave})));
            state.triaged_wave = wave;
        })
    }

    fn try_to_refute(&self, index: usize, claim: &Claim, budget: Option<f64>) -> Result<Usage> {
        if let Some(why) = self.bar_to(&claim.lens)? {
            self.records
                .change(|state| state.claims[index].refutation = Some(Err(why)))?;
            return Ok(Usage::default());
        }
        self.records.change(|state| state.calls_in_flight += 1)?;
        let (usage, tried) = refute::attempt(&self.reviewers, claim, budget);
        self.records.change(|state| {
            state.end_call(usage, budget);
            state.claims[index].refutation = Some(tried);
        })?;
        Ok(usage)
    }
}
