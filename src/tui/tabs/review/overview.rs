//! Above the panes, where the review stands.

use ratatui::text::{Line, Span};

use crate::review::{Dimension, DimensionState, Review, Stage};
use crate::text::phrase;
use crate::tui::canvas::Canvas;
use crate::tui::theme;
use crate::tui::widgets::lines;

pub fn header(canvas: &Canvas<'_>, review: &Review, width: u16) -> Vec<Line<'static>> {
    let until = if review.is_live() {
        Some(canvas.now)
    } else {
        review.last_activity()
    };
    let elapsed = review
        .started
        .zip(until)
        .map(|(start, end)| end.duration_since(start).as_secs());
    let others = canvas
        .snapshot
        .reviews
        .iter()
        .filter(|other| other.id != review.id && other.stage != Stage::Finished)
        .count();
    let facts = [
        Span::styled(format!(" {}", review.title), theme::STRONG),
        Span::raw(review.degree.map_or("", |degree| degree.name())),
        Span::raw(
            elapsed
                .filter(|seconds| (0..86_400).contains(seconds))
                .map(phrase::duration)
                .unwrap_or_default(),
        ),
        Span::raw(review.usage().to_string()),
        Span::styled(
            if others > 0 {
                format!("{others} more under way")
            } else {
                String::new()
            },
            theme::ATTENTION,
        ),
    ];

    let mut facts = lines::join(facts, " · ");
    let mut strip = phases(
        review,
        if canvas.cx.config.ui.ascii {
            " › "
        } else {
            " ─ "
        },
    );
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
enum Milestone {
    Done,
    Current,
    Waiting,
    Ahead,
    /// It did not happen, or did not finish; the words say which.
    Marked(&'static str),
}

impl Milestone {
    /// Of a stretch of work that each of `runs` has either got through or not.
    fn of<'a>(
        runs: impl Iterator<Item = &'a Dimension> + Clone,
        is_through: fn(&Dimension) -> bool,
    ) -> Self {
        let short_of_it = || runs.clone().filter(|run| !is_through(run));
        if runs.clone().next().is_none() {
            Self::Ahead
        } else if short_of_it().any(Dimension::is_live) {
            Self::Current
        } else if short_of_it().any(|run| run.state.is_broken()) {
            Self::Marked("incomplete")
        } else if runs.clone().any(is_through) {
            Self::Done
        } else {
            Self::Marked("refused")
        }
    }

    fn span(self, name: &str) -> Span<'static> {
        match self {
            Self::Done => Span::styled(format!("{name} ✓"), theme::GOOD),
            Self::Current => Span::styled(format!("{name} ●"), theme::ACCENT.bold()),
            Self::Waiting => Span::styled(name.to_uppercase(), theme::ATTENTION),
            Self::Ahead => Span::styled(name.to_owned(), theme::QUIET),
            Self::Marked(how) => Span::styled(format!("{name} {how}"), theme::WARNING),
        }
    }
}

fn is_done(run: &Dimension) -> bool {
    run.state == DimensionState::Done
}

fn phases(review: &Review, separator: &'static str) -> Line<'static> {
    let mut phases = if review.has_checkpoint() && !review.watch_only {
        around_checkpoint(review)
    } else if review.ordered {
        in_order(review)
    } else {
        vec![Milestone::of(review.dimensions.iter(), is_done).span("review")]
    };
    if review.primaries().count() > 1 && !review.watch_only {
        phases.extend(from_gate(review));
    }
    lines::join(phases, separator)
}

fn around_checkpoint(review: &Review) -> Vec<Span<'static>> {
    let first = Milestone::of(review.primaries(), Dimension::round_one_finished);
    let later = Milestone::of(review.primaries(), is_done);
    let (checkpoint, later) = match (review.stage, first) {
        (_, Milestone::Current) => (Milestone::Ahead, Milestone::Ahead),
        (Stage::RoundOneCheckpoint, _) if review.decided_elsewhere.is_none() => {
            (Milestone::Waiting, Milestone::Ahead)
        }
        _ if review.recalls(|history| history.checkpoint_decided) => (Milestone::Done, later),
        _ => (Milestone::Ahead, later),
    };
    let cap = review.primaries().filter_map(Dimension::round_cap).max();
    let rounds = cap.map_or_else(|| "later rounds".into(), |cap| format!("rounds 2-{cap}"));
    vec![
        first.span("round 1"),
        checkpoint.span("checkpoint"),
        later.span(&rounds),
    ]
}

fn in_order(review: &Review) -> Vec<Span<'static>> {
    let begun = review
        .primaries()
        .map(|run| Milestone::of([run].into_iter(), is_done).span(&run.name));
    let next = if review.stage == Stage::BetweenDimensions {
        Milestone::Waiting
    } else {
        Milestone::Ahead
    };
    begun
        .chain(review.next_dimension().map(|name| next.span(name)))
        .collect()
}

fn from_gate(review: &Review) -> [Span<'static>; 2] {
    let (gate, pass) = match review.stage {
        Stage::Gate => (Milestone::Waiting, Milestone::Ahead),
        Stage::Crosscutting => (Milestone::Done, Milestone::Current),
        Stage::Finished if review.passes().next().is_some() => {
            (Milestone::Done, Milestone::of(review.passes(), is_done))
        }
        Stage::Finished if review.never_decided => {
            (Milestone::Marked("never decided"), Milestone::Ahead)
        }
        Stage::Finished if review.recalls(|history| history.finished) => {
            (Milestone::Done, Milestone::Marked("skipped"))
        }
        Stage::Finished => (Milestone::Ahead, Milestone::Marked("not run")),
        _ => (Milestone::Ahead, Milestone::Ahead),
    };
    [gate.span("gate"), pass.span("cross-cutting")]
}
