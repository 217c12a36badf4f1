//! Below the panes, what the review asks of the person.

use ratatui::layout::Rect;
use ratatui::text::Line;

use super::pane::priorities;
use crate::review::ReviewAction;
use crate::review::overlap::{self, Member};
use crate::review::{Dimension, Estimate, Need, Review, Stage};
use crate::text::phrase;
use crate::tui::canvas::Canvas;
use crate::tui::keys::Action;
use crate::tui::theme;
use crate::tui::widgets::lines;
use crate::tui::widgets::run_pane::state_mark;

const AT_CHECKPOINT: [Action; 4] = [
    Action::AcceptAll,
    Action::RefuseAll,
    Action::RefuseSome,
    Action::Discuss,
];

/// Draws what the review asks, if anything, and returns the room above it.
pub fn draw(
    canvas: &mut Canvas<'_>,
    area: Rect,
    review: &Review,
    overlaps: &[Vec<Member>],
) -> Rect {
    let troubles: Vec<_> = review
        .needs
        .iter()
        .filter(|need| need.dimension().is_some())
        .collect();
    let (title, mut text, mut actions) = match decision(review, area) {
        _ if review.watch_only => return area,
        Some(decision) => decision,
        None if !troubles.is_empty() => ("Needs you", Vec::new(), Vec::new()),
        None if review.stage == Stage::Finished => return closing_note(canvas, area, review),
        None => return area,
    };
    if review.has_edits_to_apply() {
        actions.push(Action::Apply);
    }
    for need in troubles {
        text.push(lines::warning(format!("{}.", need.words(review))));
        for remedy in remedies(need) {
            if !actions.contains(remedy) {
                actions.push(*remedy);
            }
        }
    }

    if matches!(review.stage, Stage::RoundOneCheckpoint | Stage::Gate) {
        for group in overlaps.iter().take(usize::from(area.height / 12)) {
            let words = format!("◆ Raised independently: {}", overlap::words(review, group));
            text.push(lines::fit(
                Line::styled(words, theme::ACCENT),
                area.width.saturating_sub(4).into(),
            ));
        }
    }

    let style = if review.needs.is_empty() {
        theme::PLAIN
    } else {
        theme::ATTENTION
    };
    canvas.banner(area, style, title, &text, &actions)
}

/// The title, the evidence and the keys of the decision that the review has come to.
fn decision(
    review: &Review,
    area: Rect,
) -> Option<(&'static str, Vec<Line<'static>>, Vec<Action>)> {
    let outcomes = |ahead: String| {
        let mut text = results(review, area);
        text.push(format!("Spent {}. {ahead}.", review.usage()).into());
        text
    };
    Some(match (review.stage, &review.decided_elsewhere) {
        (Stage::RoundOneCheckpoint, Some(why)) => {
            ("Decided elsewhere", vec![why.clone().into()], Vec::new())
        }
        (Stage::RoundOneCheckpoint, None) => {
            let findings = phrase::count(review.round_one_findings(), "finding");
            let text = if review.primaries().all(Dimension::is_live) {
                format!("{findings} in round 1. All are running and spending.")
            } else {
                let running = phrase::list(review.live().map(|dimension| &dimension.name));
                format!("{findings} in round 1. Still running and spending: {running}.")
            };
            (
                "Round 1 checkpoint",
                vec![text.into()],
                AT_CHECKPOINT.into(),
            )
        }
        (Stage::BetweenDimensions, _) => {
            let text = outcomes(format!(
                "Next is {}",
                review.next_dimension().unwrap_or_default()
            ));
            (
                "Continue or stop",
                text,
                vec![Action::Continue, Action::StopOrdered],
            )
        }
        _ if review.allows(ReviewAction::DecideGate) => {
            let title = if review.never_decided {
                "Gate, never decided"
            } else {
                "Cross-cutting gate"
            };
            let text = outcomes(format!(
                "Estimate for the pass: {}",
                Estimate::words(review.estimate.as_ref())
            ));
            (title, text, vec![Action::RunPass, Action::SkipPass])
        }
        _ => return None,
    })
}

fn remedies(need: &Need) -> &'static [Action] {
    match need {
        Need::Timeout(_) => &[Action::Extend, Action::KillCall],
        Need::Failed(_) => &[Action::Resume],
        _ => &[Action::StopDimension],
    }
}

/// A line for each dimension, where there is room to repeat what the panes say.
fn results(review: &Review, area: Rect) -> Vec<Line<'static>> {
    let row = |dimension: &Dimension| {
        let mark = state_mark(&dimension.status());
        let columns = [
            lines::column(&*dimension.name, 11, theme::STRONG),
            lines::column(mark.content, 24, mark.style),
            lines::column(
                dimension.usage().to_string(),
                if dimension.cost().is_some() { 7 } else { 13 },
                theme::PLAIN,
            ),
        ];

        let counts = dimension.counts();
        let parts = columns.into_iter().map(Line::from).chain([
            if area.width < 76 && counts.total > 0 {
                phrase::count(counts.total, "finding").into()
            } else {
                priorities(dimension, &counts)
            },
            Line::styled(
                if area.width < 96 {
                    String::new()
                } else {
                    format!(" {}", counts.statuses())
                },
                theme::QUIET,
            ),
        ]);
        lines::fit(lines::join(parts, " "), area.width.saturating_sub(4).into())
    };
    review
        .primaries()
        .filter(|_| area.height >= 18)
        .map(row)
        .collect()
}

fn closing_note(canvas: &mut Canvas<'_>, area: Rect, review: &Review) -> Rect {
    let remaining = review.untriaged().count();
    let mut text = format!(
        "Spent {}. {} left for you to triage.",
        review.usage(),
        phrase::count(remaining, "finding")
    );
    if review.primaries().count() > 1
        && review.survivors().count() < 2
        && review.passes().next().is_none()
    {
        text.push_str(" With fewer than two finished dimensions there is no cross-cutting pass.");
    }
    if review.has_edits_to_apply() {
        text.push_str(" Its changes have not been applied to the spec.");
    }
    let actions: Vec<_> = review
        .has_edits_to_apply()
        .then_some(Action::Apply)
        .into_iter()
        .chain((remaining > 0).then_some(Action::Triage))
        .collect();
    let style = if review.dimensions.iter().any(|d| d.state.is_broken()) {
        theme::WARNING
    } else {
        theme::QUIET
    };
    canvas.banner(
        area,
        style,
        &format!("Review {}", review.standing()),
        &[text.into()],
        &actions,
    )
}
