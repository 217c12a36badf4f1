//! What the keys do to a plan.

use super::PlanPane;
use crate::plans::{self, AgentPlan, PlanComment};
use crate::text;
use crate::tui::dialogs::Compose;
use crate::tui::message::Message;
use crate::tui::shared::Shared;
use crate::tui::tabs::review::start::degree_menu;
use crate::workflow::inbox::Target;
use crate::workflow::plans::{send_back, start_review};

impl PlanPane {
    pub(super) fn comment(&mut self, shared: &mut Shared) {
        let (Some(plan), Some(excerpt)) = (self.plan.clone(), self.code.chosen()) else {
            return;
        };
        if self.code.has_range() {
            self.code.toggle_range();
        }
        let blank = PlanComment {
            excerpt: Some(excerpt.clone()),
            text: String::new(),
        };
        let place = format!("{} of \"{}\"", blank.place(), plan.title());
        let compose = Compose::new(
            format!("Comment on {} of the plan", blank.place()),
            text::shorten(&text::one_line(&excerpt.quote.join(" ")), 200).into(),
            draft_key(&plan, "lines"),
            move |_, text| {
                Ok(plans::add_comment(
                    &plan,
                    PlanComment::new(Some(excerpt.clone()), &text)?,
                ))
            },
        );
        shared.open(compose.at(place).without_confirmation());
    }

    pub(super) fn delete_comments(&self, shared: &mut Shared) {
        let comments = self.chosen_comments();
        if let Some(plan) = self.plan.clone() {
            shared.propose(move |_| Ok(plans::remove_comments(&plan, comments)));
        }
    }

    /// With nothing to send, it asks for some words on the plan as a whole.
    pub(super) fn send_back(&self, shared: &mut Shared) {
        let Some(plan) = self.plan.clone() else {
            return;
        };
        let has_result = self.review.as_ref().is_some_and(|review| !review.is_live());
        let review = self.review.as_ref().map(|review| review.id.clone());
        if has_result || !plan.comments.is_empty() {
            return shared.propose(move |cx| send_back(cx, &plan, review.as_deref(), None));
        }
        shared.open(Compose::new(
            "Send the plan back".into(),
            format!("What should change in \"{}\"?", plan.title()),
            draft_key(&plan, "whole"),
            move |cx, text| {
                let comment = PlanComment::new(None, &text)?;
                send_back(cx, &plan, review.as_deref(), Some(comment))
            },
        ));
    }

    pub(super) fn approve(&self, shared: &mut Shared) {
        let Some(plan) = self.plan.clone() else {
            return;
        };
        let warning = self.review.as_ref().map(|review| {
            if review.is_live() {
                "Its review is still running, and goes on spending until you stop it."
            } else {
                "The agent hears nothing of the review, and its edits are not in this plan."
            }
        });
        shared.propose(move |cx| {
            let mut approval = plans::approve(&plan.reload(cx)?)?;
            approval.preview.warnings.extend(warning.map(String::from));
            Ok(approval)
        });
    }

    /// Starts its review, or goes to the one that it has.
    pub(super) fn review(&self, shared: &mut Shared) {
        if let Some(review) = &self.review {
            return shared.send(Message::go(Target::Review {
                id: review.id.clone(),
                dimension: None,
            }));
        }
        let Some(plan) = &self.plan else {
            return;
        };
        shared.open(degree_menu("the plan", |degree| {
            let plan = plan.clone();
            Message::propose(move |cx| start_review(cx, &plan, degree))
        }));
    }
}

/// A draft goes by its session, since the plan may have been replaced by the time it is taken up.
fn draft_key(plan: &AgentPlan, about: &str) -> String {
    format!("plan {} {about}", plan.session.id)
}
