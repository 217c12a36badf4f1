//! Which decisions a review allows just now, and the request that each key makes.

use std::sync::Arc;

use super::conflicts;
use crate::core::Preview;
use crate::review::actions::{self, ReviewRequest};
use crate::review::finding::DesignFinding;
use crate::review::history::TriageVerdict;
use crate::review::{Dimension, DimensionState, Need, Review, Stage};
use crate::tui::dialogs::{Checklist, Compose, Menu};
use crate::tui::event::{Event, Planner};
use crate::tui::keys::{Action, Scope};
use crate::tui::shared::Shared;
use crate::workflow::reviews;

/// The dimension that a key is about: the focused one if it fits, or else the first that needs it.
fn subject<'a>(
    review: &'a Review,
    focused: Option<&'a Dimension>,
    action: Action,
) -> Option<&'a Dimension> {
    let fits = |dimension: &&Dimension| match action {
        Action::Extend | Action::KillCall => dimension.soft_timeout,
        Action::Resume => !matches!(
            dimension.state,
            DimensionState::Running | DimensionState::Done
        ),
        _ => dimension.is_live() || dimension.orphan.is_some(),
    };
    let needy = || {
        review
            .needs
            .iter()
            .filter_map(Need::dimension)
            .filter_map(|name| review.dimension(name).ok())
    };
    let is_duplicate = |dimension: &&Dimension| {
        review
            .needs
            .contains(&Need::DuplicatePass(dimension.name.clone()))
    };
    let duplicate = needy()
        .find(is_duplicate)
        .filter(|_| action == Action::StopDimension);
    duplicate
        .into_iter()
        .chain(focused)
        .chain(needy())
        .find(fits)
}

pub fn scopes(
    review: &Review,
    dimension: Option<&Dimension>,
    finding: Option<&DesignFinding>,
) -> Vec<Scope> {
    let has_subject = |action| subject(review, dimension, action).is_some();
    let is_live = dimension.is_some_and(Dimension::is_live);
    Scope::among([
        (Scope::Checkpoint, review.stage == Stage::RoundOneCheckpoint),
        (Scope::Gate, review.can_run_pass()),
        (
            Scope::Ordered,
            review.next_dimension().is_some()
                && (review.stage == Stage::BetweenDimensions || review.never_decided),
        ),
        (Scope::Applicable, review.can_apply()),
        (Scope::Timeout, has_subject(Action::Extend)),
        (Scope::Finding, finding.is_some()),
        (
            Scope::Triage,
            (!is_live && finding.is_some_and(DesignFinding::remains))
                || review.untriaged().next().is_some(),
        ),
        (Scope::Resumable, has_subject(Action::Resume)),
        (Scope::Stoppable, has_subject(Action::StopDimension)),
    ])
}

pub fn planner(review_id: &str, request: ReviewRequest) -> Planner {
    let id = review_id.to_owned();
    Box::new(move |cx| reviews::plan(cx, &id, request))
}

/// Says whether the action was a decision.
pub fn act(
    action: Action,
    review: &Arc<Review>,
    dimension: Option<&Dimension>,
    finding: Option<&DesignFinding>,
    shared: &mut Shared,
) -> bool {
    match (
        request(action, review, dimension),
        action,
        dimension.zip(finding),
    ) {
        (Some(request @ (ReviewRequest::RunPass | ReviewRequest::Apply)), ..)
            if review.has_copies() =>
        {
            conflicts::settle_then(review, request, shared);
        }
        (Some(request), ..) => shared.propose(planner(&review.id, request)),
        (_, Action::RefuseSome, _) => shared.open(refusal_list(review, shared)),
        (_, Action::Discuss, Some((dimension, finding))) => {
            shared.open(note(review, dimension, finding))
        }
        (_, Action::Consult, Some((dimension, finding))) => {
            shared.open(question(review, dimension, finding))
        }
        (_, Action::Triage, Some((dimension, finding))) => {
            shared.open(triage_menu(review, dimension, finding))
        }
        _ => return false,
    }
    true
}

/// For the keys that need nothing more from the person than a confirmation.
fn request(action: Action, review: &Review, focused: Option<&Dimension>) -> Option<ReviewRequest> {
    let subject = || subject(review, focused, action).map(|dimension| dimension.name.clone());
    Some(match action {
        Action::AcceptAll => ReviewRequest::Accept,
        Action::RefuseAll => ReviewRequest::RefuseAtCheckpoint(Vec::new()),
        Action::RunPass => ReviewRequest::RunPass,
        Action::SkipPass => ReviewRequest::SkipPass,
        Action::Apply => ReviewRequest::Apply,
        Action::Continue => ReviewRequest::Continue,
        Action::StopOrdered => ReviewRequest::Stop,
        Action::Extend | Action::KillCall => ReviewRequest::Timeout {
            dimension: subject()?,
            extend: action == Action::Extend,
        },
        Action::Resume => ReviewRequest::Resume(subject()?),
        Action::StopDimension => ReviewRequest::Refuse(vec![subject()?]),
        _ => return None,
    })
}

fn refusal_list(review: &Arc<Review>, shared: &Shared) -> Checklist {
    let preview = Preview::new(format!("Refuse which dimensions of {}?", review.title))
        .steps(review.primaries().map(actions::refusal_step))
        .warnings(actions::refusal_warnings(review));
    let shown = review.clone();
    Checklist::new(preview, shared.now.instant, move |ticked| {
        let chosen = shown
            .primaries()
            .enumerate()
            .filter(|(index, _)| ticked.contains(index));
        let names: Vec<_> = chosen
            .map(|(_, dimension)| dimension.name.clone())
            .collect();
        let shown = shown.clone();
        Event::Perform(Box::new(move |_| actions::refuse_as_shown(&shown, &names)))
    })
}

fn note(review: &Review, dimension: &Dimension, finding: &DesignFinding) -> Compose {
    let (id, name, finding_id) = (
        review.id.clone(),
        dimension.name.clone(),
        finding.id.clone(),
    );
    let draft_key = format!("note {} {finding_id}", dimension.info.dir.display());
    Compose::new(
        format!("Note on {name}/{finding_id}"),
        finding.title.clone(),
        draft_key,
        move |cx, text| {
            reviews::plan(
                cx,
                &id,
                ReviewRequest::Discuss {
                    dimension: name.clone(),
                    finding: finding_id.clone(),
                    text,
                },
            )
        },
    )
}

fn question(review: &Review, dimension: &Dimension, finding: &DesignFinding) -> Compose {
    let (id, name, finding_id) = (
        review.id.clone(),
        dimension.name.clone(),
        finding.id.clone(),
    );
    let draft_key = format!("consult {} {finding_id}", dimension.info.dir.display());
    Compose::new(
        format!("Ask the agent about {name}/{finding_id} (a paid call)"),
        finding.title.clone(),
        draft_key,
        move |cx, text| reviews::consult(cx, &id, &name, &finding_id, &text),
    )
}

fn triage_menu(review: &Review, dimension: &Dimension, finding: &DesignFinding) -> Menu {
    let verdict = |verdict| {
        Event::Propose(planner(
            &review.id,
            ReviewRequest::Triage {
                dimension: dimension.name.clone(),
                finding: finding.id.clone(),
                verdict,
            },
        ))
    };
    Menu::new(format!("{} {}", finding.id, finding.title))
        .item(
            'a',
            "accept: the finding is right",
            verdict(TriageVerdict::Accept),
        )
        .item('r', "reject: it is not", verdict(TriageVerdict::Reject))
        .item('d', "defer: decide later", verdict(TriageVerdict::Defer))
}
