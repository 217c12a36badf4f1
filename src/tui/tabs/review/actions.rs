//! Sending each key of the Review tab on: to a mark, to a decision, or else to moving about.

use std::sync::Arc;

use super::{ReviewTab, decisions, finding};
use crate::core::Mark;
use crate::review::{Review, actions, export};
use crate::tui::input::Handled;
use crate::tui::keys::Action;
use crate::tui::marking::{self, MarkPlans};
use crate::tui::message::{Effect, Message};
use crate::tui::sending;
use crate::tui::shared::Shared;

impl ReviewTab {
    /// Moves to the first finding that is left to triage, unless the selected one can be.
    fn select_for_triage(&mut self, review: &Review) {
        let can_be = self
            .selected()
            .is_some_and(|(dimension, finding)| !dimension.is_live() && finding.remains());
        if let Some((index, finding)) = review.untriaged().next().filter(|_| !can_be) {
            self.select(index, finding.id.clone());
        }
    }

    fn mark(&mut self, review: &Review, mark: Mark, shared: &mut Shared) {
        let Some((dimension, finding)) = self.selected() else {
            return;
        };
        let earlier = dimension.history.marks.get(&finding.id).copied();
        let [mark, undo] =
            [Some(mark), earlier].map(|mark| actions::mark(review, dimension, finding, mark));
        let place = (self.focus, finding.id.clone());
        self.marks
            .mark(place, shared, |_| Ok(MarkPlans { mark, undo }));
        self.walk(Action::NextFinding);
    }

    fn pick(&mut self, action: Action, shared: &mut Shared) {
        let Some(picked) = self
            .selected()
            .map(|(dimension, finding)| finding::picked(dimension, finding))
        else {
            return;
        };
        if action == Action::Tick {
            shared.ticks.toggle(picked);
            self.walk(Action::NextFinding);
        } else {
            sending::send(picked.checkout.clone(), Some(picked), shared);
        }
    }

    pub(super) fn act_on(&mut self, review: &Arc<Review>, action: Action, shared: &mut Shared) {
        if let Some(mark) = marking::mark_of(action) {
            return self.mark(review, mark, shared);
        }
        match action {
            Action::UndoMark => {
                if let Some((dimension, id)) = self.marks.undo(shared) {
                    self.select(dimension, id);
                }
                return;
            }
            Action::Export => {
                let review = review.clone();
                return shared
                    .work(move |cx| Message::effect(Effect::Copy(export::markdown(cx, &review))));
            }
            Action::Tick | Action::SendFeedback => return self.pick(action, shared),
            Action::Triage => self.select_for_triage(review),
            Action::Discuss | Action::Consult => self.is_on_dimension = false,
            _ => {}
        }
        let finding = self.selected().map(|(_, finding)| finding);
        if decisions::act(
            action,
            review,
            self.dimension(),
            finding,
            &self.evidence,
            shared,
        ) == Handled::No
        {
            self.navigate(action, shared);
        }
    }
}
