//! What may be done to a review just now. The cockpit offers these, and every action checks them under its lock.

use super::dimension::{Dimension, DimensionState};
use super::model::{Review, Stage};

/// Those with a name are for the dimension of that name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ReviewAction<'a> {
    /// Accept or refuse round 1.
    DecideCheckpoint,
    /// Run or skip the cross-cutting pass.
    DecideGate,
    /// Continue or stop an ordered review.
    DecideNextDimension,
    Apply,
    /// Pause our own runner's dimensions before their next call.
    Hold,
    Release,
    Stop(&'a str),
    Resume(&'a str),
    AnswerTimeout(&'a str),
    Triage(&'a str),
}

impl Review {
    pub fn allowed_actions(&self) -> Vec<ReviewAction<'_>> {
        let mut allowed = Vec::new();
        if self.watch_only {
            return allowed;
        }
        if self.stage == Stage::RoundOneCheckpoint {
            allowed.push(ReviewAction::DecideCheckpoint);
        }
        // A pause that lapsed undecided can still be decided.
        if matches!(self.stage, Stage::Gate | Stage::BetweenDimensions) || self.never_decided {
            allowed.push(match self.next_dimension() {
                Some(_) => ReviewAction::DecideNextDimension,
                None => ReviewAction::DecideGate,
            });
        }
        if self.stage == Stage::Finished
            && self.has_copies()
            && !self.recalls(|history| history.applied)
        {
            allowed.push(ReviewAction::Apply);
        }
        if self.live().any(|d| d.info.is_native && !d.has_hold) {
            allowed.push(ReviewAction::Hold);
        }
        if self.is_held() {
            allowed.push(ReviewAction::Release);
        }
        for dimension in &self.dimensions {
            add_for_dimension(dimension, &mut allowed);
            if dimension.missed_notes().next().is_some() && self.can_reopen(dimension) {
                allowed.push(ReviewAction::Resume(&dimension.name));
            }
        }
        allowed
    }

    pub fn allows(&self, action: ReviewAction<'_>) -> bool {
        self.allowed_actions().contains(&action)
    }

    /// Applying is allowed, and would bring the spec some edits.
    pub fn has_edits_to_apply(&self) -> bool {
        self.has_edits() && self.allows(ReviewAction::Apply)
    }
}

fn add_for_dimension<'a>(dimension: &'a Dimension, allowed: &mut Vec<ReviewAction<'a>>) {
    let name = &dimension.name;
    if dimension.is_live() || dimension.orphan.is_some() {
        allowed.push(ReviewAction::Stop(name));
    }
    if dimension.soft_timeout {
        allowed.push(ReviewAction::AnswerTimeout(name));
    }
    if !dimension.is_live() {
        allowed.push(ReviewAction::Triage(name));
    }
    if !dimension.is_live() && dimension.state != DimensionState::Done {
        allowed.push(ReviewAction::Resume(name));
    }
}
