//! The keys for the decisions that a review allows, and the request that each makes.

use std::sync::Arc;

use ratatui::text::Line;

use super::conflicts;
use crate::core::Preview;
use crate::review::actions::{self, FoundReview, ReviewRequest, TimeoutAnswer};
use crate::review::edits::ReviewEvidence;
use crate::review::finding::DesignFinding;
use crate::review::history::TriageVerdict;
use crate::review::{Dimension, Need, Review, ReviewAction};
use crate::tui::dialogs::{Checklist, Compose, Menu};
use crate::tui::input::Handled;
use crate::tui::keys::{Action, Scope};
use crate::tui::message::Message;
use crate::tui::message::Prepared;
use crate::tui::shared::Shared;
use crate::tui::theme;
use crate::tui::widgets::lines;
use crate::workflow::reviews;

/// The dimension that a key is about: the focused one if it fits, or else the first that needs it.
fn subject<'a>(
    review: &'a Review,
    focused: Option<&'a Dimension>,
    action: Action,
) -> Option<&'a Dimension> {
    let fits = |dimension: &&Dimension| {
        // Stopping one that has failed gives it up.
        let has_failed = review.needs.contains(&Need::Failed(dimension.name.clone()));
        (action == Action::StopDimension && has_failed)
            || review.allows(match action {
                Action::Extend | Action::KillCall => ReviewAction::AnswerTimeout(&dimension.name),
                Action::Resume => ReviewAction::Resume(&dimension.name),
                _ => ReviewAction::Stop(&dimension.name),
            })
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
        .chain(
            review
                .missed_notes()
                .into_iter()
                .map(|missed| missed.dimension),
        )
        .find(fits)
}

fn revertible<'a>(
    review: &'a Review,
    focused: Option<&'a Dimension>,
    evidence: &ReviewEvidence,
) -> Option<&'a Dimension> {
    let mut candidates = focused.into_iter().chain(&review.dimensions);
    candidates.find(|dimension| evidence.has_edits_to_reverse(&dimension.name))
}

pub fn scopes(
    review: &Review,
    dimension: Option<&Dimension>,
    finding: Option<&DesignFinding>,
    evidence: &ReviewEvidence,
) -> Vec<Scope> {
    let has_subject = |action| subject(review, dimension, action).is_some();
    let can_triage =
        dimension.is_some_and(|dimension| review.allows(ReviewAction::Triage(&dimension.name)));
    Scope::among([
        (
            Scope::Checkpoint,
            review.allows(ReviewAction::DecideCheckpoint),
        ),
        (Scope::Gate, review.allows(ReviewAction::DecideGate)),
        (
            Scope::Ordered,
            review.allows(ReviewAction::DecideNextDimension),
        ),
        (Scope::Applicable, review.has_edits_to_apply()),
        (
            Scope::Revertible,
            revertible(review, dimension, evidence).is_some(),
        ),
        (Scope::OnHold, review.allows(ReviewAction::Release)),
        (Scope::Holdable, review.allows(ReviewAction::Hold)),
        (Scope::Timeout, has_subject(Action::Extend)),
        (Scope::Finding, finding.is_some()),
        (
            Scope::Triage,
            (can_triage && finding.is_some_and(DesignFinding::remains))
                || review.untriaged().next().is_some(),
        ),
        (Scope::Resumable, has_subject(Action::Resume)),
        (Scope::Stoppable, has_subject(Action::StopDimension)),
    ])
}

fn proposal(review: &Review, request: ReviewRequest) -> Message {
    let id = review.id.clone();
    Message::propose(move |cx| reviews::plan(cx, &id, request))
}

pub fn act(
    action: Action,
    review: &Arc<Review>,
    dimension: Option<&Dimension>,
    finding: Option<&DesignFinding>,
    evidence: &ReviewEvidence,
    shared: &mut Shared,
) -> Handled {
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
        (Some(request), ..) => shared.send(proposal(review, request)),
        (_, Action::Revert, _) => {
            if let Some(refused) = revertible(review, dimension, evidence) {
                shared.send(proposal(
                    review,
                    ReviewRequest::Revert(refused.name.clone()),
                ));
            }
        }
        (_, Action::RefuseSome, _) => choose_refusals(review, shared),
        (_, Action::Discuss, Some((dimension, finding))) => {
            shared.open(note(review, dimension, finding))
        }
        (_, Action::Consult, Some((dimension, finding))) => {
            shared.open(question(review, dimension, finding))
        }
        (_, Action::Triage, Some((dimension, finding))) => {
            shared.open(triage_menu(review, dimension, finding))
        }
        _ => return Handled::No,
    }
    Handled::Yes
}

/// For the keys that need nothing more from the person than a confirmation.
fn request(action: Action, review: &Review, focused: Option<&Dimension>) -> Option<ReviewRequest> {
    let subject = || subject(review, focused, action).map(|dimension| dimension.name.clone());
    Some(match action {
        Action::AcceptAll => ReviewRequest::Accept,
        Action::RefuseAll => ReviewRequest::RefuseAtCheckpoint(Vec::new()),
        Action::Hold => ReviewRequest::Hold,
        Action::Release => ReviewRequest::Release,
        Action::RunPass => ReviewRequest::RunPass,
        Action::SkipPass => ReviewRequest::SkipPass,
        Action::Apply => ReviewRequest::Apply,
        Action::Continue => ReviewRequest::Continue,
        Action::StopOrdered => ReviewRequest::Stop,
        Action::Extend | Action::KillCall => ReviewRequest::Timeout {
            dimension: subject()?,
            answer: if action == Action::Extend {
                TimeoutAnswer::Extend
            } else {
                TimeoutAnswer::Kill
            },
        },
        Action::Resume => ReviewRequest::Resume(subject()?),
        Action::StopDimension => ReviewRequest::Refuse(vec![subject()?]),
        _ => return None,
    })
}

/// The list is its own confirmation, so the refusal is planned from the very review that it shows.
fn choose_refusals(review: &Review, shared: &mut Shared) {
    let (id, asked_at) = (review.id.clone(), shared.now.instant);
    shared.prepare(move |cx| {
        let found = FoundReview::find(cx, &id)?;
        let preview = Preview::new(format!(
            "Refuse which dimensions of {}?",
            found.review.title
        ))
        .steps(found.review.primaries().map(actions::refusal_step))
        .warnings(actions::refusal_warnings(&found.review));
        let list = Checklist::new(preview, asked_at, move |ticked| {
            let chosen = ticked
                .into_iter()
                .filter_map(|index| found.review.primaries().nth(index));
            let request = ReviewRequest::RefuseAtCheckpoint(
                chosen.map(|dimension| dimension.name.clone()).collect(),
            );
            Message::perform(move |cx| reviews::plan_found(cx, found, request))
        });
        Ok(Prepared::Dialog(Box::new(list)))
    });
}

fn note(review: &Review, dimension: &Dimension, finding: &DesignFinding) -> Compose {
    let (id, name, finding_id) = (
        review.id.clone(),
        dimension.name.clone(),
        finding.id.clone(),
    );
    let draft_key = format!("note {} {finding_id}", dimension.info.dir.display());
    let hearing = review.hearing(dimension);
    let foreword = if hearing.is_certain() {
        Line::styled(hearing.to_string(), theme::QUIET)
    } else {
        lines::warning(hearing)
    };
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
    .foreword(foreword)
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
        proposal(
            review,
            ReviewRequest::Triage {
                dimension: dimension.name.clone(),
                finding: finding.id.clone(),
                verdict,
            },
        )
    };
    Menu::new(format!("{} {}", finding.id, finding.title))
        .item(
            'a',
            "confirmed: tell the agents that it is right",
            verdict(TriageVerdict::Accept),
        )
        .item(
            'r',
            "dismissed: tell them that it is not",
            verdict(TriageVerdict::Reject),
        )
        .item(
            'd',
            "deferred: tell them that it can wait",
            verdict(TriageVerdict::Defer),
        )
}
