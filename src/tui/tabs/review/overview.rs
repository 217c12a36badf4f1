//! Above the panes, where the review stands; below them, what it asks.

use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::pane::{priorities, state_mark};
use crate::review::overlap::{self, Member};
use crate::review::{Dimension, Estimate, Need, Review, Stage, State};
use crate::system::words;
use crate::tui::canvas::Canvas;
use crate::tui::keys::Action;
use crate::tui::theme;
use crate::tui::widgets::lines;

pub fn header(canvas: &Canvas<'_>, review: &Review, width: u16) -> Vec<Line<'static>> {
    let until = if review.is_live() { Some(canvas.now) } else { review.last_activity() };
    let elapsed = review.started.zip(until).map(|(start, end)| end.duration_since(start).as_secs());
    let others = canvas
        .world
        .reviews
        .iter()
        .filter(|other| other.id != review.id && other.stage != Stage::Finished)
        .count();
    let facts = [
        Span::styled(format!(" {}", review.title), theme::STRONG),
        Span::raw(review.degree.map_or("", |degree| degree.name())),
        Span::raw(
            elapsed.filter(|seconds| (0..86_400).contains(seconds)).map(words::duration).unwrap_or_default(),
        ),
        Span::raw(words::dollars(review.cost())),
        Span::styled(
            if others > 0 { format!("{others} more under way") } else { String::new() },
            theme::ATTENTION,
        ),
    ];
    let mut facts = lines::join(facts, " · ");
    let mut strip = phases(review, if canvas.cx.config.ui.ascii { " › " } else { " ─ " });
    match usize::from(width).checked_sub(facts.width() + strip.width() + 1) {
        Some(gap @ 2..) => {
            facts.extend([Span::raw(" ".repeat(gap))].into_iter().chain(strip.spans));
            vec![facts]
        }
        _ => {
            if strip.width() >= width.into() {
                strip = phases(review, "›");
            }
            // What is furthest behind matters least.
            while strip.width() >= width.into() && strip.spans.len() > 3 {
                strip.spans.drain(..2);
            }
            strip.spans.insert(0, " ".into());
            vec![facts, strip]
        }
    }
}

#[derive(Clone, Copy)]
enum Phase {
    Done,
    Current,
    Waiting,
    Ahead,
    /// It did not happen, or did not finish; the words say which.
    Marked(&'static str),
}

fn phases(review: &Review, separator: &'static str) -> Line<'static> {
    let of_runs = |runs: Vec<&Dimension>, is_over: fn(&Dimension) -> bool| match () {
        () if runs.is_empty() => Phase::Ahead,
        () if runs.iter().any(|run| run.is_live() && !is_over(run)) => Phase::Current,
        () if runs.iter().any(|run| run.state.is_broken() && !is_over(run)) => Phase::Marked("incomplete"),
        () if runs.iter().any(|run| is_over(run)) => Phase::Done,
        () => Phase::Marked("refused"),
    };
    let is_done: fn(&Dimension) -> bool = |run| run.state == State::Done;
    let mut phases: Vec<(String, Phase)> = Vec::new();
    if review.has_checkpoint() {
        let first = of_runs(review.primaries().collect(), Dimension::round_one_finished);
        let (checkpoint, later) = match (review.stage, first) {
            (_, Phase::Current) => (Phase::Ahead, Phase::Ahead),
            (Stage::RoundOneCheckpoint, _) if review.decided_elsewhere.is_none() => {
                (Phase::Waiting, Phase::Ahead)
            }
            _ if review.recalls(|past| past.checkpoint_decided) => {
                (Phase::Done, of_runs(review.primaries().collect(), is_done))
            }
            _ => (Phase::Ahead, of_runs(review.primaries().collect(), is_done)),
        };
        let cap = review.primaries().filter_map(Dimension::round_cap).max();
        let rounds = cap.map_or_else(|| "later rounds".into(), |cap| format!("rounds 2-{cap}"));
        phases.extend([("round 1".into(), first), ("checkpoint".into(), checkpoint), (rounds, later)]);
    } else if review.ordered {
        phases.extend(review.primaries().map(|run| (run.name.clone(), of_runs(vec![run], is_done))));
        let next = if review.stage == Stage::BetweenDimensions { Phase::Waiting } else { Phase::Ahead };
        phases.extend(review.next_dimension().map(|name| (name.into(), next)));
    } else {
        phases.push(("review".into(), of_runs(review.dimensions.iter().collect(), is_done)));
    }
    if review.primaries().count() > 1 && !review.watch_only {
        let pass = of_runs(review.passes().collect(), is_done);
        let (gate, pass) = match review.stage {
            Stage::Gate => (Phase::Waiting, Phase::Ahead),
            Stage::Crosscutting => (Phase::Done, Phase::Current),
            Stage::Finished if review.passes().next().is_some() => (Phase::Done, pass),
            Stage::Finished if review.never_decided => (Phase::Marked("never decided"), Phase::Ahead),
            Stage::Finished if review.recalls(|past| past.finished) => {
                (Phase::Done, Phase::Marked("skipped"))
            }
            Stage::Finished => (Phase::Ahead, Phase::Marked("not run")),
            _ => (Phase::Ahead, Phase::Ahead),
        };
        phases.extend([("gate".into(), gate), ("cross-cutting".into(), pass)]);
    }
    let span = |(name, phase): (String, Phase)| match phase {
        Phase::Done => Span::styled(format!("{name} ✓"), theme::GOOD),
        Phase::Current => Span::styled(format!("{name} ●"), theme::ACCENT.bold()),
        Phase::Waiting => Span::styled(name.to_uppercase(), theme::ATTENTION),
        Phase::Ahead => Span::styled(name, theme::QUIET),
        Phase::Marked(how) => Span::styled(format!("{name} {how}"), theme::WARNING),
    };
    lines::join(phases.into_iter().map(span), separator)
}

/// Draws what the review asks, if anything, and returns the room above it.
pub fn banner(canvas: &mut Canvas<'_>, area: Rect, review: &Review, overlaps: &[Vec<Member>]) -> Rect {
    if review.watch_only {
        return area;
    }
    let troubles: Vec<_> = review.needs.iter().filter(|need| need.dimension().is_some()).collect();
    let mut text: Vec<Line<'_>> = troubles
        .iter()
        .map(|need| Line::styled(format!("▲ {}.", need.words(review)), theme::WARNING))
        .collect();
    let (title, mut actions) = match review.stage {
        Stage::RoundOneCheckpoint if review.decided_elsewhere.is_some() => {
            text.extend(review.decided_elsewhere.iter().map(Line::raw));
            ("Decided elsewhere", Vec::new())
        }
        Stage::RoundOneCheckpoint => {
            let running = words::list(review.live().map(|dimension| &dimension.name));
            text.insert(
                0,
                format!(
                    "{} in round 1. Still running and spending: {running}.",
                    words::count(review.round_one_findings(), "finding")
                )
                .into(),
            );
            (
                "Round 1 checkpoint",
                vec![
                    Action::AcceptAll,
                    Action::RefuseAll,
                    Action::RefuseSome,
                    Action::Discuss,
                    Action::Consult,
                ],
            )
        }
        Stage::BetweenDimensions => {
            text.splice(..0, results(review, area));
            text.push(
                format!(
                    "Spent {}. Next is {}.",
                    words::dollars(review.cost()),
                    review.next_dimension().unwrap_or_default()
                )
                .into(),
            );
            ("Continue or stop", vec![Action::Continue, Action::StopOrdered])
        }
        _ if review.can_run_pass() => {
            text.splice(..0, results(review, area));
            text.push(
                format!(
                    "Spent {}. Estimate for the pass: {}.",
                    words::dollars(review.cost()),
                    Estimate::words(review.estimate.as_ref())
                )
                .into(),
            );
            (
                if review.never_decided { "Gate, never decided" } else { "Cross-cutting gate" },
                vec![Action::RunPass, Action::SkipPass],
            )
        }
        _ if !troubles.is_empty() => ("Needs you", Vec::new()),
        Stage::Finished => return closing_note(canvas, area, review),
        _ => return area,
    };
    if matches!(review.stage, Stage::RoundOneCheckpoint | Stage::Gate) {
        let echo = |group: &Vec<Member>| {
            Line::styled(format!("◆ Raised independently: {}", overlap::words(review, group)), theme::ACCENT)
        };
        text.extend(
            overlaps
                .iter()
                .take(usize::from(area.height / 12))
                .map(|group| lines::fit(echo(group), area.width.saturating_sub(4).into())),
        );
    }
    actions.extend(review.can_apply().then_some(Action::Apply));
    for action in troubles.iter().flat_map(|need| match need {
        Need::Timeout(_) => &[Action::Extend, Action::KillCall][..],
        Need::Failed(_) => &[Action::Resume],
        _ => &[Action::StopDimension],
    }) {
        actions.extend((!actions.contains(action)).then_some(*action));
    }
    canvas.banner(
        area,
        if review.needs.is_empty() { theme::PLAIN } else { theme::ATTENTION },
        title,
        &text,
        &actions,
    )
}

/// A line for each dimension, where there is room to repeat what the panes say.
fn results(review: &Review, area: Rect) -> Vec<Line<'static>> {
    let row = |dimension: &Dimension| {
        let mark = state_mark(dimension);
        let columns = [
            lines::column(&*dimension.name, 11, theme::STRONG),
            lines::column(mark.content, 24, mark.style),
            lines::column(
                dimension.cost_words(),
                if dimension.cost().is_some() { 7 } else { 13 },
                theme::PLAIN,
            ),
        ];
        let counts = dimension.counts();
        let parts = columns.into_iter().map(Line::from).chain([
            if area.width < 76 && counts.total > 0 {
                words::count(counts.total, "finding").into()
            } else {
                priorities(dimension, &counts)
            },
            Line::styled(
                if area.width < 96 { String::new() } else { format!(" {}", counts.statuses()) },
                theme::QUIET,
            ),
        ]);
        lines::fit(lines::join(parts, " "), area.width.saturating_sub(4).into())
    };
    review.primaries().filter(|_| area.height >= 18).map(row).collect()
}

fn closing_note(canvas: &mut Canvas<'_>, area: Rect, review: &Review) -> Rect {
    let untriaged = |d: &Dimension| {
        d.findings.list.iter().filter(|f| f.remains() && !d.past.verdicts.contains_key(&f.id)).count()
    };
    let remaining: usize =
        review.dimensions.iter().filter(|d| d.state != State::Refused).map(untriaged).sum();
    let mut text = format!(
        "Spent {}. {} left for you to triage.",
        words::dollars(review.cost()),
        words::count(remaining, "finding")
    );
    if review.primaries().count() > 1 && review.survivors().count() < 2 && review.passes().next().is_none() {
        text.push_str(" With fewer than two finished dimensions there is no cross-cutting pass.");
    }
    if review.can_apply() {
        text.push_str(" Its changes have not been applied to the spec.");
    }
    let actions: Vec<_> = review
        .can_apply()
        .then_some(Action::Apply)
        .into_iter()
        .chain((remaining > 0).then_some(Action::Triage))
        .collect();
    let style =
        if review.dimensions.iter().any(|d| d.state.is_broken()) { theme::WARNING } else { theme::QUIET };
    canvas.banner(area, style, &format!("Review {}", review.standing()), &[text.into()], &actions)
}
