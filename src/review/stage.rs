//! Where a review stands and what it needs, given its dimensions and the time.

use std::collections::HashMap;
use std::path::PathBuf;

use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};

use super::allowed::ReviewAction;
use super::dimension::{Dimension, DimensionState};
use super::model::{Estimate, Need, Review, Stage};
use super::workspace_info::{Degree, PRIMARY, STAMP_FORMAT};
use crate::run::{Ending, usage};
use crate::text::phrase;

/// After this long untouched, what nobody decided is history.
pub const LAPSE: SignedDuration = SignedDuration::from_hours(24);
const DAY_SECONDS: u32 = 86_400;

/// `dimensions` are oldest first. `pass_is_alive` speaks of a pass that we started and whose workspace is not in sight.
pub fn assemble(
    mut dimensions: Vec<Dimension>,
    pass_is_alive: bool,
    now: Timestamp,
    zone: &TimeZone,
) -> Review {
    let first = dimensions
        .first()
        .map(|dimension| dimension.info.clone())
        .unwrap_or_default();
    name_and_order(&mut dimensions);
    let stamp = first
        .created
        .map(|created| format!("-{}", created.strftime(STAMP_FORMAT)))
        .unwrap_or_default();
    let alone = if first.is_dimension {
        &first.title
    } else {
        &first.label
    };
    let folder = first
        .project
        .as_ref()
        .map(|project| format!("{project}/"))
        .unwrap_or_default();
    let mut review = Review {
        id: format!("{folder}{alone}{stamp}"),
        project: first.project.clone(),
        title: first.title.clone(),
        degree: dimensions
            .iter()
            .find_map(|dimension| dimension.info.degree.or(dimension.progress.degree)),
        ordered: dimensions.iter().any(|d| {
            d.info.is_dimension && !d.info.is_crosscutting() && !d.info.builds_on.is_empty()
        }),
        started: first.created_at(zone),
        anchor: PathBuf::from(&first.dir),
        dimensions,
        ..Review::default()
    };

    review.stage = stage(&review, pass_is_alive);
    let has_lapsed = |at: Option<Timestamp>| at.is_none_or(|at| now.duration_since(at) > LAPSE);
    if matches!(review.stage, Stage::Gate | Stage::BetweenDimensions)
        && has_lapsed(review.last_activity())
        && !review.recalls(|history| history.gate_shown)
    {
        review.stage = Stage::Finished;
        review.never_decided = true;
    }

    review.decided_elsewhere = stopped_from_outside(&review);
    review.needs = needs(&review, |dimension| !has_lapsed(dimension.last_activity));
    review
}

fn name_and_order(dimensions: &mut [Dimension]) {
    // A workspace that never got a log gives its name up to the one that replaced it.
    let rank = |d: &Dimension| {
        PRIMARY
            .iter()
            .position(|mode| *mode == d.info.mode)
            .unwrap_or(PRIMARY.len())
    };
    dimensions.sort_by_key(|dimension| (rank(dimension), !dimension.has_log));
    let mut seen: HashMap<String, u32> = HashMap::new();
    for dimension in dimensions {
        let mode = &dimension.info.mode;
        let count = seen
            .entry(mode.clone())
            .and_modify(|count| *count += 1)
            .or_insert(1);
        dimension.name = if *count == 1 {
            mode.clone()
        } else {
            format!("{mode}-{count}")
        };
    }
}

fn stage(review: &Review, pass_is_alive: bool) -> Stage {
    let live = || review.primaries().filter(|dimension| dimension.is_live());
    let pass_started =
        review.passes().next().is_some() || review.recalls(|history| history.pass_started);
    if review.passes().any(Dimension::is_live) || pass_is_alive {
        Stage::Crosscutting
    } else if live().next().is_some() {
        let is_open = review.has_checkpoint()
            && !pass_started
            // A dimension that is reopened from the gate does not bring back a checkpoint that nobody decided.
            && live().any(|dimension| !dimension.progress.was_done)
            && !review.recalls(|history| history.checkpoint_decided);
        let past_round_one =
            live().all(|dimension| dimension.round_one_finished() && !dimension.catching_up);
        if is_open && past_round_one {
            Stage::RoundOneCheckpoint
        } else {
            Stage::Running
        }
    } else if pass_started || review.recalls(|history| history.finished) {
        Stage::Finished
    } else if review.next_dimension().is_some() {
        Stage::BetweenDimensions
    } else if review.survivors().count() >= 2 {
        Stage::Gate
    } else {
        Stage::Finished
    }
}

/// The launching chat refuses a dimension with SIGTERM, and only once the checkpoint has opened.
fn stopped_from_outside(review: &Review) -> Option<String> {
    let opened_before = |second: u32| {
        let is_earlier =
            |at: u32| (second + DAY_SECONDS).saturating_sub(at) % DAY_SECONDS < DAY_SECONDS / 2;
        review.primaries().all(|d| {
            d.progress
                .round_one_finished_at
                .map_or(!d.is_live(), is_earlier)
        })
    };
    let was_terminated = |dimension: &&Dimension| {
        dimension.state.is_broken()
            && dimension.round_one_finished()
            && dimension.progress.end.as_ref().is_some_and(|end| {
                end.ending == Ending::Terminated && end.second_of_day.is_some_and(opened_before)
            })
    };
    let stopped = phrase::list(
        review
            .primaries()
            .filter(was_terminated)
            .map(|dimension| &dimension.name),
    );
    (review.stage == Stage::RoundOneCheckpoint && !stopped.is_empty()).then(|| {
        format!("Something else stopped {stopped} after round 1, so the checkpoint looks decided elsewhere.")
    })
}

fn needs(review: &Review, is_recent: impl Fn(&Dimension) -> bool) -> Vec<Need> {
    let mut needs = Vec::from_iter(match review.stage {
        Stage::RoundOneCheckpoint if review.decided_elsewhere.is_none() => Some(Need::Checkpoint),
        Stage::Gate => Some(Need::Gate),
        Stage::BetweenDimensions => review
            .next_dimension()
            .map(|next| Need::NextDimension(next.into())),
        Stage::Finished
            if review.has_edits_to_apply() && review.dimensions.iter().any(&is_recent) =>
        {
            Some(Need::Apply)
        }
        _ => None,
    });

    let extra_passes = review
        .passes()
        .filter(|pass| pass.is_live() || pass.state == DimensionState::Done)
        .skip(1);
    needs.extend(
        extra_passes
            .filter(|pass| pass.is_live())
            .map(|pass| Need::DuplicatePass(pass.name.clone())),
    );

    let moved_on = review.decided_elsewhere.is_some() || review.recalls(|history| history.finished);
    for dimension in review
        .dimensions
        .iter()
        .filter(|dimension| !dimension.catching_up)
    {
        let name = dimension.name.clone();
        let was_replaced = name != dimension.info.mode
            || (review.passes().count() > 0 && !dimension.info.is_crosscutting());
        if dimension.orphan.is_some() {
            needs.push(Need::Orphan(name));
        } else if dimension.soft_timeout {
            needs.push(Need::Timeout(name));
        } else if dimension.is_silent {
            needs.push(Need::Stalled(name));
        } else if dimension.state.is_broken() && is_recent(dimension) && !moved_on && !was_replaced
        {
            needs.push(Need::Failed(name));
        }
    }
    needs
}

/// What finished passes cost, by degree.
#[derive(Default)]
pub struct PassCosts(HashMap<Option<Degree>, Vec<f64>>);

impl PassCosts {
    pub fn of<'a>(reviews: impl IntoIterator<Item = &'a Review>) -> Self {
        let mut costs = Self::default();
        for review in reviews {
            let finished = review
                .passes()
                .filter(|pass| pass.state == DimensionState::Done);
            costs
                .0
                .entry(review.degree)
                .or_default()
                .extend(finished.filter_map(Dimension::cost));
        }
        costs
    }

    /// Adds an estimate to a review whose pass can be run.
    pub fn estimated(&self, review: Review) -> Review {
        let estimate = if review.allows(ReviewAction::DecideGate) {
            self.estimate(&review)
        } else {
            None
        };
        Review { estimate, ..review }
    }

    fn estimate(&self, review: &Review) -> Option<Estimate> {
        let mean = |costs: &[f64], noun, source| {
            let cost_usd = usage::to_cents(costs.iter().sum::<f64>() / costs.len() as f64);
            let basis = format!("the mean of {} {source}", phrase::count(costs.len(), noun));
            (!costs.is_empty()).then_some(Estimate { cost_usd, basis })
        };
        let earlier = self.0.get(&review.degree).map_or(&[][..], Vec::as_slice);
        let own: Vec<_> = review.survivors().filter_map(Dimension::cost).collect();
        mean(earlier, "earlier cross-cutting run", "at this degree")
            .or_else(|| mean(&own, "finished dimension", "of this review"))
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;
    use std::sync::Arc;

    use super::*;
    use crate::review::DimensionState::{self, Done, Failed, Paused, Refused, Running};
    use crate::review::workspace_info::WorkspaceInfo;

    const NOW: Timestamp = Timestamp::UNIX_EPOCH;

    fn dimension(mode: &str, state: DimensionState, rounds: u32) -> Dimension {
        let info = Arc::new(WorkspaceInfo::named(
            Path::new(&format!("/r/q-{mode}-20260101-100000")),
            None,
        ));
        let mut dimension = Dimension {
            info,
            state,
            has_log: true,
            last_activity: Some(NOW),
            ..Dimension::default()
        };
        for round in 1..=rounds {
            dimension
                .progress
                .read_log_line(&format!("[10:05:00]   Round {round} complete"))
        }
        dimension
    }

    fn three(states: [(DimensionState, u32); 3]) -> Vec<Dimension> {
        PRIMARY
            .iter()
            .zip(states)
            .map(|(mode, (state, rounds))| dimension(mode, state, rounds))
            .collect()
    }

    fn review(dimensions: Vec<Dimension>) -> Review {
        assemble(dimensions, false, NOW, &TimeZone::UTC)
    }

    #[test]
    fn the_stage_follows_the_dimensions() {
        for (states, stage) in [
            ([(Running, 1), (Running, 0), (Done, 2)], Stage::Running),
            (
                [(Running, 1), (Failed, 0), (Done, 2)],
                Stage::RoundOneCheckpoint,
            ),
            ([(Done, 2), (Refused, 1), (Done, 2)], Stage::Gate),
            ([(Done, 2), (Refused, 1), (Paused, 1)], Stage::Finished),
        ] {
            assert_eq!(review(three(states)).stage, stage, "{states:?}");
        }
        assert_eq!(
            review(vec![dimension("coherence", Running, 1)]).stage,
            Stage::Running
        );
    }

    #[test]
    fn a_gate_lapses_only_if_it_was_never_shown() {
        let mut dimensions = three([(Done, 2); 3]);
        let next_week = NOW + LAPSE * 7;
        let lapsed = assemble(dimensions.clone(), false, next_week, &TimeZone::UTC);
        assert_eq!(
            (
                lapsed.stage,
                lapsed.never_decided,
                lapsed.allows(ReviewAction::DecideGate)
            ),
            (Stage::Finished, true, true)
        );
        dimensions[0].history.gate_shown = true;
        assert_eq!(
            assemble(dimensions, false, next_week, &TimeZone::UTC).stage,
            Stage::Gate
        );
    }

    #[test]
    fn only_a_stop_after_the_checkpoint_opened_is_taken_for_a_decision() {
        let stopped_at = |time: &str| {
            let mut dimensions = three([(Running, 1), (Paused, 1), (Running, 1)]);
            dimensions[1]
                .progress
                .read_log_line(&format!("[{time}] REVIEW PAUSED: received SIGTERM"));
            review(dimensions).needs
        };
        assert_eq!(stopped_at("10:06:00"), []);
        assert_eq!(
            stopped_at("10:04:00"),
            [Need::Checkpoint, Need::Failed("structure".into())]
        );
    }

    #[test]
    fn a_second_pass_is_flagged() {
        let passes = vec![dimension("crosscutting", Running, 0); 2];
        let review = review([three([(Done, 2); 3]), passes].concat());
        assert_eq!(
            (review.stage, review.needs),
            (
                Stage::Crosscutting,
                vec![Need::DuplicatePass("crosscutting-2".into())]
            )
        );
    }

    #[test]
    fn an_ordered_review_asks_between_dimensions() {
        let mut second = dimension("coherence", Done, 2);
        Arc::make_mut(&mut second.info).builds_on = vec!["earlier".into()];
        assert_eq!(
            review(vec![dimension("structure", Done, 2), second]).needs,
            [Need::NextDimension("robustness".into())]
        );
    }
}
