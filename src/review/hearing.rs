//! Whether a dimension's agents can still hear the person, and the notes that they never heard.

use std::fmt;

use super::dimension::{Dimension, DimensionState, NoteState};
use super::history::Note;
use super::model::Review;
use super::native::RunSettings;
use crate::text;

/// What would become of a note or an answer that was written now. It displays as a sentence or two.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Hearing {
    /// Our own runner, which does not end before it has.
    NextCall,
    AfterHold,
    /// It is done, and would be reopened.
    OneMoreExchange {
        estimate: Option<f64>,
    },
    /// It is done, and reopening it would go over the budget.
    OutOfBudget,
    /// It ended unfinished, or was refused.
    OnResume,
    IfScriptGoesOn,
    ScriptInLastRound,
    ScriptIsDone,
    PastTheGate,
    OnlyWatched,
}

impl Hearing {
    /// It will be heard with nothing more to do, at the price of one more exchange if need be.
    pub fn is_certain(self) -> bool {
        matches!(
            self,
            Self::NextCall | Self::AfterHold | Self::OneMoreExchange { .. }
        )
    }

    pub fn reopens(self) -> bool {
        matches!(self, Self::OneMoreExchange { .. })
    }
}

impl fmt::Display for Hearing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const IF_NEED_BE: &str = "If the dimension would end first, it takes one more exchange: \
                                  up to two paid calls, within any budget.";
        const REOPENED: &str = "This dimension is done, so it is reopened for one more exchange: \
                                up to two paid calls";
        match self {
            Self::NextCall => write!(f, "The agents hear it with their next call. {IF_NEED_BE}"),
            Self::AfterHold => write!(
                f,
                "The agents hear it once the hold is released. {IF_NEED_BE}"
            ),
            Self::OneMoreExchange { estimate: None } => write!(f, "{REOPENED}."),
            Self::OneMoreExchange {
                estimate: Some(dollars),
            } => write!(f, "{REOPENED}, about ${dollars:.2} by its calls so far."),
            Self::OutOfBudget => f.write_str(
                "This dimension is done and the budget is spent, so no agent will hear it \
                 unless you resume the dimension, which lifts its budget.",
            ),
            Self::OnResume => f.write_str(
                "This dimension has ended, so no agent will hear it unless you resume the dimension.",
            ),
            Self::IfScriptGoesOn => f.write_str(
                "The agents hear it with their next call, but review.py may end without one. \
                 A missed note is raised at the gate.",
            ),
            Self::ScriptInLastRound => f.write_str(
                "review.py is in its last round, so this call may be its last. \
                 A missed note is raised at the gate.",
            ),
            Self::ScriptIsDone => {
                f.write_str("review.py has finished this dimension, so no agent will hear it.")
            }
            Self::PastTheGate => f.write_str(
                "This dimension is done and the review is past its gate, so no agent will hear it.",
            ),
            Self::OnlyWatched => f.write_str("This is only a log, so no agent will hear it."),
        }
    }
}

/// A note that its dimension ended without hearing.
#[derive(Clone, Copy, Debug)]
pub struct MissedNote<'a> {
    pub dimension: &'a Dimension,
    pub note: &'a Note,
}

impl fmt::Display for MissedNote<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "No agent heard your note on {}/{}: \"{}\"",
            self.dimension.name,
            self.note.finding,
            text::shorten(&text::one_line(&self.note.text), 200)
        )
    }
}

impl Dimension {
    pub fn missed_notes(&self) -> impl Iterator<Item = &Note> {
        let notes = self.history.notes.iter();
        notes.filter(|note| self.note_state(note) == NoteState::Missed)
    }

    /// What two more calls would cost, going by those that were priced.
    pub fn exchange_estimate(&self) -> Option<f64> {
        let progress = &self.progress;
        let priced = progress
            .calls_started
            .saturating_sub(progress.unpriced_calls);
        Some(2.0 * self.cost()? / f64::from(priced.max(1)))
    }
}

impl Review {
    /// For a dimension that is done, this reads one small file.
    pub fn hearing(&self, dimension: &Dimension) -> Hearing {
        let is_native = dimension.info.is_native;
        match dimension.state {
            _ if self.watch_only => Hearing::OnlyWatched,
            DimensionState::Running if dimension.has_hold => Hearing::AfterHold,
            DimensionState::Running if is_native => Hearing::NextCall,
            DimensionState::Running if dimension.round_cap() == Some(dimension.progress.round) => {
                Hearing::ScriptInLastRound
            }
            DimensionState::Running => Hearing::IfScriptGoesOn,
            DimensionState::Done if !is_native => Hearing::ScriptIsDone,
            DimensionState::Done if !self.can_reopen(dimension) => Hearing::PastTheGate,
            DimensionState::Done if self.has_spent_budget_of(dimension) => Hearing::OutOfBudget,
            DimensionState::Done => Hearing::OneMoreExchange {
                estimate: dimension.exchange_estimate(),
            },
            _ => Hearing::OnResume,
        }
    }

    /// Our own runner finished it, and nothing has been built on its copy of the spec yet.
    pub fn can_reopen(&self, dimension: &Dimension) -> bool {
        let has_moved_on = self.passes().next().is_some()
            || self.recalls(|history| history.pass_started || history.finished || history.applied);
        dimension.info.is_native && dimension.state == DimensionState::Done && !has_moved_on
    }

    fn has_spent_budget_of(&self, dimension: &Dimension) -> bool {
        let budget = RunSettings::load(&dimension.info.dir).map(|settings| settings.budget);
        budget.is_ok_and(|budget| budget.is_some_and(|budget| self.cost() >= Some(budget)))
    }

    /// A refused dimension's notes were given up with the rest of it.
    pub fn missed_notes(&self) -> Vec<MissedNote<'_>> {
        let mut missed = Vec::new();
        for dimension in &self.dimensions {
            if dimension.state != DimensionState::Refused {
                let notes = dimension.missed_notes();
                missed.extend(notes.map(|note| MissedNote { dimension, note }));
            }
        }
        missed
    }
}
