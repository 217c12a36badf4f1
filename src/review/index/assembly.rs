//! Putting workspaces together into reviews, and again only where something may have moved.

use std::collections::HashMap;
use std::sync::Arc;

use crate::agent::running;
use crate::core::Context;
use crate::process::ProcessId;
use crate::review::dimension::{Dimension, DimensionState};
use crate::review::group::{self, GroupMember};
use crate::review::history::History;
use crate::review::model::Review;
use crate::review::native;
use crate::review::stage::{self, PassCosts};
use crate::review::stream::Stream;
use crate::review::workspace::{Workspace, WorkspaceChange};

#[derive(Default)]
pub struct Assembly {
    /// Each review's workspaces, by index; `None` when they have to be grouped afresh.
    groups: Option<Vec<Vec<usize>>>,
    /// One for each group, and then one for each stream that is a review.
    reviews: Vec<Arc<Review>>,
    costs: PassCosts,
}

impl Assembly {
    pub fn reviews(&self) -> &[Arc<Review>] {
        &self.reviews
    }

    pub fn invalidate(&mut self) {
        self.groups = None;
    }

    pub fn update(
        &mut self,
        cx: &Context,
        workspaces: &mut [Workspace],
        streams: &[Stream],
        history: &History,
    ) {
        let is_reshaped = workspaces
            .iter()
            .any(|workspace| workspace.change == WorkspaceChange::Shape);
        let groups = match self.groups.take() {
            Some(groups) if !is_reshaped => {
                self.revise(cx, &groups, workspaces, history);
                groups
            }
            _ => self.start_afresh(cx, workspaces, history),
        };
        let mut lone = self.reviews.split_off(groups.len()).into_iter();
        for stream in streams.iter().filter(|stream| stream.is_review()) {
            self.reviews
                .push(shared(stream.review(cx.now()), lone.next().as_ref()));
        }
        self.groups = Some(groups);
        for workspace in workspaces {
            workspace.change = WorkspaceChange::Nothing;
        }
    }

    fn revise(
        &mut self,
        cx: &Context,
        groups: &[Vec<usize>],
        workspaces: &[Workspace],
        history: &History,
    ) {
        for (members, old) in groups.iter().zip(&mut self.reviews) {
            // An unfinished review can stall or lapse although none of its files changes.
            if !old.is_settled()
                || members
                    .iter()
                    .any(|&index| workspaces[index].change != WorkspaceChange::Nothing)
            {
                *old = shared(
                    self.costs
                        .estimated(review_of(cx, members, workspaces, history)),
                    Some(old),
                );
            }
        }
    }

    fn start_afresh(
        &mut self,
        cx: &Context,
        workspaces: &[Workspace],
        history: &History,
    ) -> Vec<Vec<usize>> {
        let candidates: Vec<_> = workspaces
            .iter()
            .map(|w| GroupMember {
                info: &w.info,
                has_log: w.has_log(),
            })
            .collect();
        let mut groups = group::group(&candidates);
        groups.reverse();
        let reviews: Vec<_> = groups
            .iter()
            .map(|members| review_of(cx, members, workspaces, history))
            .collect();
        self.costs = PassCosts::of(&reviews);

        let old: HashMap<_, _> = self
            .reviews
            .iter()
            .map(|review| (review.anchor.as_os_str(), review))
            .collect();
        let share = |review: Review| {
            let old = old.get(review.anchor.as_os_str()).copied();
            shared(self.costs.estimated(review), old)
        };
        self.reviews = reviews.into_iter().map(share).collect();
        groups
    }
}

fn review_of(
    cx: &Context,
    members: &[usize],
    workspaces: &[Workspace],
    history: &History,
) -> Review {
    let now = cx.now();
    let dimension = |&index: &usize| {
        let workspace = &workspaces[index];
        let mut dimension = workspace.dimension(
            history.of(&workspace.info.dir).cloned().unwrap_or_default(),
            now,
        );
        if dimension.info.is_native && dimension.state == DimensionState::Lost {
            dimension.orphan = running::agent_of(cx, &native::runner_name(&dimension.info.dir));
        }
        dimension
    };
    let dimensions: Vec<Dimension> = members.iter().map(dimension).collect();
    let pass_is_unseen = !dimensions
        .iter()
        .any(|d| d.info.is_crosscutting() && d.has_log);
    let pass_is_alive = pass_is_unseen
        && dimensions
            .iter()
            .filter_map(|d| d.history.pass_process)
            .any(ProcessId::is_alive);
    stage::assemble(dimensions, pass_is_alive, now, &cx.zone)
}

/// An unchanged review keeps its address, by which others can tell cheaply that it is unchanged.
fn shared(review: Review, old: Option<&Arc<Review>>) -> Arc<Review> {
    match old {
        Some(old) if **old == review => old.clone(),
        _ => Arc::new(review),
    }
}
