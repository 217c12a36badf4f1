//! A design finding, its life, and the debate about it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    schemars::JsonSchema,
    strum::IntoStaticStr,
)]
#[serde(rename_all = "UPPERCASE")]
#[strum(serialize_all = "lowercase")]
pub enum Priority {
    High,
    Medium,
    #[default]
    Low,
}

impl Priority {
    /// As for the script, whatever is not high or medium is low.
    pub fn parse(word: &str) -> Self {
        [Self::High, Self::Medium]
            .into_iter()
            .find(|p| word.trim().eq_ignore_ascii_case(p.word()))
            .unwrap_or_default()
    }

    pub fn word(self) -> &'static str {
        self.into()
    }
}

#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    schemars::JsonSchema,
)]
#[serde(rename_all = "UPPERCASE")]
pub enum FindingStatus {
    #[default]
    Open,
    Contested,
    Rejected,
    Addressed,
    Deferred,
    Verified,
    Accepted,
    /// The tracker holds a word that the script does not write.
    Unknown,
}

impl FindingStatus {
    pub fn parse(word: &str) -> Self {
        let word = word
            .split(|c: char| !c.is_alphabetic())
            .find(|word| !word.is_empty())
            .unwrap_or_default();
        serde_json::from_value(word.to_uppercase().into()).unwrap_or(Self::Unknown)
    }

    /// The script's own words mislead: its REJECTED is still open, and its ACCEPTED was dropped.
    pub fn word(self) -> &'static str {
        match self {
            Self::Open => "open",
            Self::Contested => "contested",
            Self::Rejected => "disputed",
            Self::Addressed => "fix claimed",
            Self::Deferred => "deferred",
            Self::Verified => "fixed",
            Self::Accepted => "dropped",
            Self::Unknown => "unknown",
        }
    }

    pub fn meaning(self) -> &'static str {
        match self {
            Self::Open => "it is raised, and not answered",
            Self::Contested => "the reviewer was not convinced",
            Self::Rejected => "the implementor disagrees, and the reviewer has not ruled",
            Self::Addressed => "the implementor changed the spec, and the reviewer has not checked",
            Self::Deferred => "it is not resolved, and is left for a person",
            Self::Verified => "the reviewer confirmed the change",
            Self::Accepted => "the reviewer accepted the rebuttal, and the spec is unchanged",
            Self::Unknown => "the tracker gives no status that is known",
        }
    }

    /// The agents have finished with it.
    pub fn is_closed(self) -> bool {
        matches!(self, Self::Verified | Self::Accepted | Self::Deferred)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Move {
    Fixed,
    Rejected,
    Escalated,
    Resolved,
    Accepted,
    Contested,
}

impl Move {
    pub fn role(self) -> Role {
        match self {
            Self::Fixed | Self::Rejected | Self::Escalated => Role::Implementor,
            Self::Resolved | Self::Accepted | Self::Contested => Role::Reviewer,
        }
    }

    pub fn words(self) -> &'static str {
        match self {
            Self::Fixed => "changed the spec",
            Self::Rejected => "disagreed",
            Self::Escalated => "left it for a person",
            Self::Resolved => "considered it resolved",
            Self::Accepted => "accepted the rebuttal",
            Self::Contested => "was not convinced",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct DebateTurn {
    pub round: u32,
    #[serde(rename = "move")]
    pub made: Move,
    pub text: String,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct DesignFinding {
    pub id: String,
    pub title: String,
    pub body: String,
    pub location: Option<String>,
    pub priority: Priority,
    pub status: FindingStatus,
    pub debate: Vec<DebateTurn>,
}

impl DesignFinding {
    /// The round that raised it.
    pub fn round(&self) -> u32 {
        self.position().0
    }

    /// Round and number, which order ids as their text does not.
    pub fn position(&self) -> (u32, u32) {
        let (round, number) = self
            .id
            .trim_start_matches('R')
            .split_once('-')
            .unwrap_or_default();
        (round.parse().unwrap_or(0), number.parse().unwrap_or(0))
    }

    /// The script mistakes the reviewer's advice on how deep to review for a finding.
    pub fn is_advice(&self) -> bool {
        self.title
            .trim_end_matches(':')
            .eq_ignore_ascii_case("Escalation Assessment")
    }

    /// Its priority, unless it is only advice.
    pub fn label(&self) -> &'static str {
        if self.is_advice() {
            "advice"
        } else {
            self.priority.word()
        }
    }

    /// Still a person's to judge once the agents have stopped.
    pub fn remains(&self) -> bool {
        !matches!(
            self.status,
            FindingStatus::Verified | FindingStatus::Accepted
        ) && !self.is_advice()
    }

    /// Adds a turn to the debate, and moves the status if the lifecycle allows that move.
    pub fn take_turn(&mut self, turn: DebateTurn) {
        use FindingStatus::{Accepted, Addressed, Contested, Deferred, Open, Rejected, Verified};
        let contested_before = self
            .debate
            .iter()
            .any(|earlier| earlier.made == Move::Contested && earlier.round > self.round());
        self.status = match (self.status, turn.made) {
            (Open | Contested, Move::Fixed) => Addressed,
            (Open, Move::Rejected) => Rejected,
            (Open | Contested, Move::Escalated) => Deferred,
            (Addressed, Move::Resolved) => Verified,
            (Rejected, Move::Accepted | Move::Resolved) => Accepted,
            (Addressed | Rejected, Move::Contested) if contested_before => Deferred,
            (Addressed | Rejected, Move::Contested) => Contested,
            (unchanged, _) => unchanged,
        };
        self.debate.push(turn);
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, schemars::JsonSchema)]
pub struct Counts {
    pub total: usize,
    pub by_priority: BTreeMap<Priority, usize>,
    pub by_status: BTreeMap<FindingStatus, usize>,
}

impl Counts {
    pub fn of<'a>(findings: impl IntoIterator<Item = &'a DesignFinding>) -> Self {
        let mut counts = Self::default();
        for finding in findings {
            counts.add(finding.priority, Some(finding.status), 1);
        }
        counts
    }

    pub fn add(&mut self, priority: Priority, status: Option<FindingStatus>, count: usize) {
        self.total += count;
        *self.by_priority.entry(priority).or_default() += count;
        if let Some(status) = status {
            *self.by_status.entry(status).or_default() += count;
        }
    }

    /// "2 open, 1 fixed".
    pub fn statuses(&self) -> String {
        self.by_status
            .iter()
            .map(|(status, n)| format!("{n} {}", status.word()))
            .collect::<Vec<_>>()
            .join(", ")
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "lowercase")]
pub enum Role {
    Reviewer,
    Implementor,
}

impl Role {
    pub fn name(self) -> &'static str {
        self.into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn after(moves: &[Move]) -> FindingStatus {
        let mut finding = DesignFinding {
            id: "R1-01".into(),
            ..DesignFinding::default()
        };
        for &made in moves.iter() {
            finding.take_turn(DebateTurn {
                round: 2,
                made,
                text: String::new(),
            });
        }
        finding.status
    }

    #[test]
    fn the_lifecycle_follows_the_producer() {
        use Move::*;
        assert_eq!(after(&[Fixed, Resolved]), FindingStatus::Verified);
        assert_eq!(after(&[Rejected, Resolved]), FindingStatus::Accepted);
        assert_eq!(after(&[Fixed, Accepted]), FindingStatus::Addressed);
        assert_eq!(
            after(&[Fixed, Contested, Rejected]),
            FindingStatus::Contested
        );
        assert_eq!(
            after(&[Fixed, Contested, Fixed, Contested]),
            FindingStatus::Deferred
        );
        assert_eq!(after(&[Escalated, Fixed]), FindingStatus::Deferred);
    }

    #[test]
    fn an_unknown_status_is_not_taken_for_a_known_one() {
        assert_eq!(
            ["verified", "`OPEN` (again)", "WONTFIX"].map(FindingStatus::parse),
            [
                FindingStatus::Verified,
                FindingStatus::Open,
                FindingStatus::Unknown
            ]
        );
    }
}
