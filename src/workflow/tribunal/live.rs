//! A tribunal that has not ended, as the cockpit sees it.

use super::lens;
use super::saved::TribunalDir;
use crate::run::Usage;
use crate::text::phrase;
use crate::workflow::sweep::saved::LiveSweep;

#[derive(Clone, Debug, PartialEq)]
pub struct OpenTribunal {
    /// Its name among the reports.
    pub id: String,
    /// The lenses of the wave under way. `None` if the run was interrupted.
    pub live: Option<LiveSweep>,
    /// "wave 2, 4 of 9 lenses ended".
    pub progress: String,
    pub usage: Usage,
    pub findings: usize,
    /// The lenses that can still be dropped.
    pub pending: Vec<String>,
    pub is_at_checkpoint: bool,
}

impl OpenTribunal {
    pub fn find(dir: &TribunalDir) -> Option<Self> {
        let state = dir.unfinished().ok()??;
        let steering = dir.steering().unwrap_or_default();
        let waves = lens::waves(&state.lenses);
        let triaged = waves
            .iter()
            .filter(|(wave, _)| *wave <= state.triaged_wave)
            .count();
        let (wave, lenses) = state.wave().or(waves.last().cloned())?;
        let mut results = state.results.clone();
        results.retain(|result| !state.is_at_work(&result.unit));
        let live = state
            .running()
            .map(|process| LiveSweep::new(process, &dir.path, &lenses, &results));
        let mut pending = state.pending();
        pending.retain(|lens| steering.bar_to(lens).is_none());
        Some(Self {
            is_at_checkpoint: live.is_some()
                && triaged > 0
                && !pending.is_empty()
                && !steering.has_answered_checkpoint,
            progress: format!(
                "wave {wave}, {} of {} lenses ended",
                results.len(),
                state.lenses.len()
            ),
            usage: state.usage,
            findings: state
                .claims
                .iter()
                .filter(|claim| claim.duplicate_of.is_none())
                .count(),
            id: state.id,
            live,
            pending,
        })
    }

    pub fn words(&self) -> String {
        let cost = if self.usage == Usage::default() {
            String::new()
        } else {
            format!(", {}", self.usage)
        };
        format!(
            "{}, {} raised{cost}",
            self.progress,
            phrase::count(self.findings, "finding")
        )
    }
}
