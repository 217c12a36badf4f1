//! An agent's plan. It has no tab of its own: it is the Inbox's preview, and when opened, takes the Inbox's place.

mod actions;
pub mod message;
mod view;

use std::sync::Arc;

use ratatui::layout::Rect;

use self::message::PlanMessage;
use super::tab::Tab;
use crate::plans::{AgentPlan, PlanComment};
use crate::review::Review;
use crate::tui::canvas::{Canvas, ClickTarget};
use crate::tui::dialogs::Prompt;
use crate::tui::keys::{Action, Scope};
use crate::tui::message::Message;
use crate::tui::shared::Shared;
use crate::tui::widgets::code::CodeView;
use crate::tui::widgets::lines::Needle;
use crate::workflow::plans;
use crate::workflow::snapshot::Snapshot;

#[derive(Default)]
pub struct PlanPane {
    id: String,
    plan: Option<AgentPlan>,
    review: Option<Arc<Review>>,
    code: CodeView,
    pub is_open: bool,
}

impl PlanPane {
    pub fn select(&mut self, id: &str, shared: &mut Shared) {
        if self.id != id {
            *self = Self {
                id: id.into(),
                ..Self::default()
            };
            self.code.show_cursor(true);
        }
        self.sync(shared);
    }

    pub fn open(&mut self) {
        self.is_open = self.plan.is_some();
    }

    pub fn receive(&mut self, message: PlanMessage, shared: &mut Shared) {
        let PlanMessage::Search(text) = message;
        if !self.code.search(Needle::new(&text)) && !text.is_empty() {
            shared.remark(format!("No match for \"{text}\"."));
        }
    }

    /// Those on the line at the cursor, or in the range.
    fn chosen_comments(&self) -> Vec<PlanComment> {
        let (Some(plan), Some(chosen)) = (&self.plan, self.code.chosen()) else {
            return Vec::new();
        };
        let overlaps = |comment: &&PlanComment| {
            let lines = view::lines_of(comment);
            lines.start < chosen.lines.end && chosen.lines.start < lines.end
        };
        plan.comments.iter().filter(overlaps).cloned().collect()
    }
}

impl Tab for PlanPane {
    fn sync(&mut self, shared: &mut Shared) {
        let snapshot = &shared.snapshot;
        let mut all = snapshot.projects.iter().flat_map(|project| &project.plans);
        let plan = all.find(|plan| plan.id == self.id);
        let review = plan.and_then(|plan| plans::review_of(plan, &snapshot.reviews));
        self.is_open &= plan.is_some();
        if plan != self.plan.as_ref() || review != self.review.as_ref() {
            (self.plan, self.review) = (plan.cloned(), review.cloned());
            let listing = plan.map(|plan| view::listing(plan, self.review.as_deref()));
            self.code.update(Vec::from_iter(listing));
        }
    }

    fn on_tab_key(&mut self, _: bool, _: &mut Shared) {}

    fn scopes(&self, _: &Snapshot) -> Vec<Scope> {
        let Some(plan) = &self.plan else {
            return Vec::new();
        };
        Scope::among([
            (Scope::Plan, true),
            (Scope::WaitingPlan, plan.is_waiting()),
            (Scope::PlanComment, !self.chosen_comments().is_empty()),
            (Scope::Reading, self.is_open),
        ])
    }

    fn common_hints(&self) -> &'static [Action] {
        &[Action::Search]
    }

    fn act(&mut self, action: Action, shared: &mut Shared) {
        match action {
            Action::Close | Action::Left if self.code.has_range() => self.code.toggle_range(),
            Action::Close | Action::Left => self.is_open = false,
            Action::PlanRange => self.code.toggle_range(),
            Action::CommentOnPlan => self.comment(shared),
            Action::DeletePlanComment => self.delete_comments(shared),
            Action::SendPlanBack => self.send_back(shared),
            Action::ApprovePlan => self.approve(shared),
            Action::ReviewPlan => self.review(shared),
            Action::Copy => shared.copy(self.plan.iter().map(|plan| &*plan.text).collect()),
            Action::Search => shared.open(Prompt::new(" Search the plan: ", |text| {
                Message::Plan(PlanMessage::Search(text))
            })),
            // In the preview the plain keys move in the Inbox, so these have to move the cursor.
            Action::ScrollDown => self.code.act(Action::Down),
            Action::ScrollUp => self.code.act(Action::Up),
            action => self.code.act(action),
        }
    }

    fn click(&mut self, _: ClickTarget, _: &mut Shared) {}

    fn draw(&mut self, canvas: &mut Canvas<'_>, area: Rect) {
        self.draw_plan(canvas, area);
    }
}
