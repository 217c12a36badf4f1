//! What came of each finding, and of each dimension's edits.

use super::finding::{DesignFinding, FindingStatus};
use super::{Dimension, DimensionState, Review};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// Not settled by the agents.
    Left,
    /// Its dimension was stopped, so whatever was done about it was never checked or kept.
    Refused,
    Fixed,
    Dropped,
}

impl Outcome {
    pub const ALL: [Self; 4] = [Self::Left, Self::Refused, Self::Fixed, Self::Dropped];

    fn of(dimension: &Dimension, finding: &DesignFinding) -> Self {
        match finding.status {
            _ if dimension.state == DimensionState::Refused => Self::Refused,
            FindingStatus::Verified => Self::Fixed,
            FindingStatus::Accepted => Self::Dropped,
            _ => Self::Left,
        }
    }

    pub fn title(self) -> &'static str {
        match self {
            Self::Left => "Left for you",
            Self::Refused => "Given up with a refused dimension",
            Self::Fixed => "Fixed",
            Self::Dropped => "Dropped",
        }
    }
}

impl Dimension {
    /// Its edits are part of the review's result. The script's are in the real spec whatever becomes of it.
    pub fn contributes(&self) -> bool {
        !self.info.is_native || self.state == DimensionState::Done
    }
}

impl Review {
    pub fn contributors(&self) -> impl Iterator<Item = &Dimension> {
        self.dimensions.iter().filter(|one| one.contributes())
    }

    /// The most urgent first. Advice on how deep to review has no outcome.
    pub fn findings_with(&self, outcome: Outcome) -> Vec<(&Dimension, &DesignFinding)> {
        let mut found = Vec::new();
        for dimension in &self.dimensions {
            for finding in &dimension.findings.list {
                if !finding.is_advice() && Outcome::of(dimension, finding) == outcome {
                    found.push((dimension, finding));
                }
            }
        }
        found.sort_by_key(|(_, finding)| finding.priority);
        found
    }
}
