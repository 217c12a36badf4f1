//! Drawing a plan, with its comments and its review's findings under their lines.

use std::ops::Range;

use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::text::Line;

use super::PlanPane;
use crate::agent::adapters;
use crate::agent::host::Host;
use crate::code::{Card, Diff, Listing, Source, Tone};
use crate::plans::{AgentPlan, PlanComment};
use crate::review::Review;
use crate::review::edits::section;
use crate::review::finding::{DesignFinding, Priority};
use crate::review::outcome::Outcome;
use crate::tui::canvas::Canvas;
use crate::tui::keys::Action;
use crate::tui::theme;
use crate::tui::widgets::lines;
use crate::tui::widgets::split::Side;

const KEYS: [Action; 6] = [
    Action::CommentOnPlan,
    Action::PlanRange,
    Action::SendPlanBack,
    Action::ApprovePlan,
    Action::ReviewPlan,
    Action::DeletePlanComment,
];
/// What is about no lines in particular stands under the first.
const TOP: Range<usize> = 0..1;

pub fn lines_of(comment: &PlanComment) -> Range<usize> {
    let excerpt = comment.excerpt.as_ref();
    excerpt.map_or(TOP, |excerpt| excerpt.lines.clone())
}

pub fn listing(plan: &AgentPlan, review: Option<&Review>) -> Listing {
    let source = plan.source();
    let mut cards = Vec::new();
    if let Some(review) = review {
        for outcome in [Outcome::Left, Outcome::Fixed] {
            let findings = review.findings_with(outcome).into_iter();
            cards.extend(findings.map(|(_, finding)| card(&source, finding)));
        }
    }
    cards.extend(plan.comments.iter().map(|comment| Card {
        rows: lines_of(comment),
        tone: Tone::Plain,
        label: "you".into(),
        text: comment.text.clone(),
    }));
    let whole = Listing::whole(Diff::unchanged(source));
    cards.into_iter().fold(whole, Listing::card)
}

fn card(plan: &Source, finding: &DesignFinding) -> Card {
    let place = finding.location.as_ref();
    Card {
        rows: place
            .and_then(|place| section::find(plan, place))
            .unwrap_or(TOP),
        tone: match finding.priority {
            Priority::High => Tone::Grave,
            Priority::Medium => Tone::Warning,
            Priority::Low => Tone::Plain,
        },
        label: finding.label().to_uppercase(),
        text: format!(
            "{} ({} in the review)",
            finding.title,
            finding.status.word()
        ),
    }
}

impl PlanPane {
    pub(super) fn draw_plan(&mut self, canvas: &mut Canvas<'_>, area: Rect) {
        let Some(plan) = &self.plan else {
            return;
        };
        let title = format!("Plan: {}", plan.title());
        let inside = Side::Detail.frame(canvas, area, self.is_open, title).area;
        let mut standing = lines::wrap_all(&standing(plan, self.review.as_deref()), inside.width);
        standing.truncate(usize::from(inside.height / 3));
        let rest = canvas.take_lines(inside, standing);
        let offered = KEYS.into_iter();
        let keys: Vec<_> = offered
            .filter(|key| canvas.keymap.is_in_force(canvas.scopes, *key))
            .collect();
        // Room for them all, so that the plan does not jump as the cursor passes a comment.
        let rows = canvas.hint_rows(&KEYS, rest.width).min(rest.height / 3);
        let [code, hints] =
            Layout::vertical([Constraint::Fill(1), Constraint::Length(rows)]).areas(rest);
        self.code.draw(canvas, code);
        canvas.hints(hints, &keys);
        let [down, up] = if self.is_open {
            [Action::Down, Action::Up]
        } else {
            [Action::ScrollDown, Action::ScrollUp]
        }
        .map(|action| canvas.keymap.name(action).unwrap_or_default());
        let cursor = lines::hint(&format!("{down} {up}"), "choose a line");
        canvas.footnote(area, cursor, self.code.below());
    }
}

fn standing(plan: &AgentPlan, review: Option<&Review>) -> Vec<Line<'static>> {
    let agent = adapters::host(&plan.session.agent).map_or("The agent", Host::title);
    let mut standing = vec![if plan.is_held() {
        let words = format!("{agent} waits here and in its own window. The first answer wins.");
        Line::styled(words, theme::QUIET)
    } else {
        lines::warning(format!(
            "{agent} no longer waits for this. Your comments can go as feedback."
        ))
    }];
    standing.extend(review.map(|review| {
        let words = format!("Its review is {} · {}", review.standing(), review.usage());
        Line::styled(words, theme::ACCENT)
    }));
    standing
}
