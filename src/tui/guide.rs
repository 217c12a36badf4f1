//! The demo's guide: a line that says what is on the screen, and what to try next.

use ratatui::layout::{Margin, Rect};
use ratatui::text::{Line, Span};

use super::canvas::Canvas;
use super::keys::Action;
use super::theme;
use super::widgets::lines;
use crate::review::{Review, Stage};

type Step = (&'static str, &'static [(Action, &'static str)]);

/// Takes the top of `area`, and returns the rest. The words give way to the keys on a narrow screen.
pub fn draw(canvas: &mut Canvas<'_>, area: Rect, tab: Action) -> Rect {
    let (words, keys) = step(tab, canvas.snapshot.reviews.first().map(|review| &**review));
    let hint =
        |(action, label): &(Action, &str)| Some(lines::hint(canvas.keymap.name(*action)?, label));
    let lead = Line::styled("Try", theme::WARNING.bold());
    let keys = lines::join([lead].into_iter().chain(keys.iter().filter_map(hint)), "  ");
    let row = area.inner(Margin::new(1, 0));
    let guide = lines::join(
        [Span::styled(words, theme::WARNING).into(), keys.clone()],
        "  ",
    );
    canvas.line(
        row,
        if guide.width() <= row.width.into() {
            guide
        } else {
            keys
        },
    );
    canvas.take_lines(area, vec![Line::default()])
}

fn step(tab: Action, review: Option<&Review>) -> Step {
    match tab {
        Action::ShowReview => in_review(review),
        Action::ShowReports => (
            "Each finding is followed to today's code.",
            &[
                (Action::NextFinding, "next finding"),
                (Action::MarkDismissed, "dismiss"),
                (Action::ShowQuestions, "questions"),
            ],
        ),
        Action::ShowQuestions => (
            "Agents have asked these.",
            &[
                (Action::Down, "next"),
                (Action::Answer, "answer"),
                (Action::ShowMemory, "memory"),
            ],
        ),
        Action::ShowMemory => (
            "An agent proposes what to remember.",
            &[
                (Action::AcceptItem, "accept"),
                (Action::RejectItem, "reject"),
                (Action::ShowChanges, "an agent at work"),
            ],
        ),
        Action::ShowChanges => (
            "An agent's work, live.",
            &[
                (Action::NextChange, "next change"),
                (Action::Comment, "comment"),
                (Action::SendFeedback, "tell the agent"),
            ],
        ),
        _ => (
            "Whatever waits for you is decided here.",
            &[
                (Action::Down, "next"),
                (Action::ShowReview, "the live review"),
            ],
        ),
    }
}

fn in_review(review: Option<&Review>) -> Step {
    match review.map(|review| review.stage) {
        Some(Stage::RoundOneCheckpoint) => (
            "Round 1 is in, and waits for you.",
            &[
                (Action::Down, "read each edit"),
                (Action::Discuss, "discuss"),
                (Action::AcceptAll, "accept"),
            ],
        ),
        Some(Stage::Gate) => (
            "One last pass can compare the three.",
            &[(Action::RunPass, "run it"), (Action::SkipPass, "skip it")],
        ),
        Some(Stage::Finished) => (
            "This is what came of it.",
            &[
                (Action::Apply, "apply hunk by hunk"),
                (Action::ShowReports, "reports"),
            ],
        ),
        _ => (
            "Scripted agents are reviewing a design.",
            &[
                (Action::Right, "next pane"),
                (Action::ShowReports, "reports, meanwhile"),
            ],
        ),
    }
}
