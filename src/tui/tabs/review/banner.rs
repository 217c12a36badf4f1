//! Below the panes, what the review asks of the person.

use ratatui::layout::Rect;
use ratatui::text::Line;

use super::pane::priorities;
use crate::review::ReviewAction;
use crate::review::edits::ReviewEvidence;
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
    evidence: &ReviewEvidence,
) -> Rect {
    if review.watch_only {
        return area;
    }
    let (mut above, mut keys) = troubles(review, evidence);
    if matches!(review.stage, Stage::RoundOneCheckpoint | Stage::Gate) {
        for group in overlaps.iter().take(usize::from(area.height / 28)) {
            let words = format!("◆ Raised independently: {}", overlap::words(review, group));
            above.push(lines::fit(
                Line::styled(words, theme::ACCENT),
                area.width.saturating_sub(2).into(),
            ));
        }
    }
    let mut decision = match decision(review, area) {
        Some(decision) => decision,
        None if review.is_held() => Decision {
            title: "Held".into(),
            text: vec!["No further call is made.".into()],
            keys: vec![Action::Release],
        },
        None if above.is_empty() => return area,
        None => Decision {
            title: "Needs you".into(),
            text: Vec::new(),
            keys: Vec::new(),
        },
    };
    if review.has_edits_to_apply() {
        decision.keys.insert(0, Action::Apply);
    }

    keys.retain(|key| !decision.keys.contains(key));
    decision.keys.extend(keys);
    above.extend(decision.text);
    let style = if !review.needs.is_empty() {
        theme::ATTENTION
    } else if review.dimensions.iter().any(|d| d.state.is_broken()) {
        theme::WARNING
    } else {
        theme::PLAIN
    };
    canvas.bar(area, style, &decision.title, &above, &decision.keys)
}

/// What is amiss, and the keys that mend it.
fn troubles(review: &Review, evidence: &ReviewEvidence) -> (Vec<Line<'static>>, Vec<Action>) {
    let (mut text, mut keys) = (Vec::new(), Vec::new());
    let mut add = |words: String, remedies: &[Action]| {
        text.push(lines::warning(words));
        for remedy in remedies {
            if !keys.contains(remedy) {
                keys.push(*remedy);
            }
        }
    };
    for need in review
        .needs
        .iter()
        .filter(|need| need.dimension().is_some())
    {
        add(format!("{}.", need.words(review)), remedies(need));
    }
    for missed in review.missed_notes() {
        add(missed.to_string(), &[Action::Resume]);
    }
    for Dimension { name, .. } in &review.dimensions {
        if evidence.has_edits_to_reverse(name) {
            add(
                format!("{name} was refused, and its edits are still in the spec."),
                &[Action::Revert],
            );
        }
    }
    (text, keys)
}

struct Decision {
    title: String,
    /// The last line stands beside the title.
    text: Vec<Line<'static>>,
    keys: Vec<Action>,
}

/// The decision that the review has come to.
fn decision(review: &Review, area: Rect) -> Option<Decision> {
    let outcomes = |ahead: String| {
        let mut text = results(review, area);
        text.push(format!("{} {ahead}.", review.usage().sentence()).into());
        text
    };
    let (title, text, keys) = match (review.stage, &review.decided_elsewhere) {
        (Stage::RoundOneCheckpoint, Some(why)) => {
            ("Decided elsewhere", vec![why.clone().into()], Vec::new())
        }
        (Stage::RoundOneCheckpoint, None) => (
            "Round 1 checkpoint",
            vec![at_stake(review).into()],
            AT_CHECKPOINT.into(),
        ),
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
        (Stage::Finished, _) => return Some(what_is_left(review)),
        _ => return None,
    };
    Some(Decision {
        title: title.into(),
        text,
        keys,
    })
}

fn at_stake(review: &Review) -> String {
    let findings = phrase::count(review.round_one_findings(), "finding");
    if review.live().all(Dimension::is_held) {
        format!("{findings}, held.")
    } else if review.primaries().all(Dimension::is_live) {
        format!("{findings}, all still spending.")
    } else {
        let running = phrase::list(review.live().map(|dimension| &dimension.name));
        format!("{findings}. Still spending: {running}.")
    }
}

fn remedies(need: &Need) -> &'static [Action] {
    match need {
        Need::Timeout(_) => &[Action::Extend, Action::KillCall],
        Need::Failed(_) => &[Action::Resume, Action::StopDimension],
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
        .filter(|_| area.height >= 34)
        .map(row)
        .collect()
}

fn what_is_left(review: &Review) -> Decision {
    let remaining = review.untriaged().count();
    let mut text = review.usage().sentence();
    if remaining > 0 {
        text += &format!(" {} left for you.", phrase::count(remaining, "finding"));
    }
    if review.has_edits_to_apply() {
        text += " Its changes are not in the spec yet.";
    } else if review.recalls(|history| history.applied) {
        text += " What you took of it is in the spec.";
    }
    let triage = (remaining > 0).then_some(Action::Triage);
    Decision {
        title: format!("Review {}", review.standing()),
        text: vec![text.into()],
        keys: triage.into_iter().chain([Action::Export]).collect(),
    }
}
