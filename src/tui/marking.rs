//! Marking a finding with one key. A mark is private and another key takes it back, so nothing is confirmed.

use std::sync::mpsc::{self, Receiver};

use super::keys::Action;
use super::message::{AppMessage, Effect};
use super::shared::Shared;
use crate::core::{Context, Mark, Plan};
use crate::error::Result;
use crate::report::details::ReportDetails;
use crate::report::{Finding, marks};

pub fn mark_of(action: Action) -> Option<Mark> {
    Some(match action {
        Action::MarkConfirmed => Mark::Confirmed,
        Action::MarkDismissed => Mark::Dismissed,
        Action::MarkDeferred => Mark::Deferred,
        Action::MarkFixed => Mark::Fixed,
        _ => return None,
    })
}

pub struct MarkPlans {
    pub mark: Plan,
    pub undo: Plan,
}

impl MarkPlans {
    pub fn of_report_finding(
        details: &ReportDetails,
        finding: &Finding,
        mark: Mark,
    ) -> impl FnOnce(&Context) -> Result<Self> + Send + use<> {
        let (project, finding) = (details.project.clone(), finding.clone());
        let mark = marks::plan(&project, details.entry.name(), &finding, mark, None);
        move |cx| {
            Ok(Self {
                mark,
                undo: marks::restoring(cx, &project, &finding)?,
            })
        }
    }
}

/// The marks that can be taken back, oldest first, each with where its finding is.
///
/// Marking and undoing share the write queue, so an undo that is asked for at once still finds its plan.
pub struct MarkHistory<Place>(Vec<(Place, Receiver<Plan>)>);

impl<Place> Default for MarkHistory<Place> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<Place> MarkHistory<Place> {
    pub fn can_undo(&self) -> bool {
        !self.0.is_empty()
    }

    pub fn mark(
        &mut self,
        place: Place,
        shared: &mut Shared,
        planner: impl FnOnce(&Context) -> Result<MarkPlans> + Send + 'static,
    ) {
        let (keep, kept) = mpsc::channel();
        self.0.push((place, kept));
        shared.effects.push(Effect::Queue(Box::new(move |cx| {
            let outcome = planner(cx).and_then(|MarkPlans { mark, undo }| {
                let receipt = mark.apply(cx)?;
                // Nobody is left to undo it if the cockpit has closed.
                let _ = keep.send(undo);
                Ok(receipt)
            });
            AppMessage::Marked(outcome).into()
        })));
    }

    pub fn undo(&mut self, shared: &mut Shared) -> Option<Place> {
        let (place, kept) = self.0.pop()?;
        shared
            .effects
            .push(Effect::Queue(Box::new(move |cx| match kept.try_recv() {
                Ok(undo) => AppMessage::Marked(undo.apply(cx)).into(),
                // The mark failed, and said so.
                Err(_) => AppMessage::Redraw.into(),
            })));
        Some(place)
    }
}
