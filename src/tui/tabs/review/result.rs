//! What came of a finished review: each dimension, each finding, and the whole change to the spec.

use ratatui::text::{Line, Span};

use super::finding;
use crate::review::Review;
use crate::review::edits::ReviewEvidence;
use crate::review::outcome::Outcome;
use crate::tui::theme;
use crate::tui::widgets::lines;
use crate::tui::widgets::pager::Parts;
use crate::tui::widgets::run_pane::state_mark;

pub fn page(review: &Review, evidence: &ReviewEvidence) -> Parts {
    let mut parts = Parts::default();
    let widest = review
        .dimensions
        .iter()
        .map(|dimension| dimension.name.len())
        .max()
        .unwrap_or(0);
    for dimension in &review.dimensions {
        let name = Span::styled(format!("{:widest$}", dimension.name), theme::STRONG);
        let cost = Span::raw(dimension.usage().to_string());
        parts.line(lines::join(
            [name, cost, state_mark(&dimension.status())],
            " ",
        ));
        for warning in dimension.warnings() {
            parts.item(Span::raw("  "), lines::warning(warning));
        }
    }
    if review.primaries().count() > 1
        && review.survivors().count() < 2
        && review.passes().next().is_none()
    {
        let why = "With fewer than two finished dimensions there is no cross-cutting pass.";
        parts.line(Line::styled(why, theme::QUIET));
    }
    for outcome in Outcome::ALL {
        let findings = review.findings_with(outcome);
        if !findings.is_empty() {
            parts.heading(format!("{} ({})", outcome.title(), findings.len()));
        }
        for (dimension, finding) in findings {
            let mut badge = finding::badge(dimension, finding);
            badge.content.to_mut().push(' ');
            let standing = match outcome {
                Outcome::Left => Some(dimension.standing_of(finding)),
                _ => dimension.own_word_on(finding),
            };
            let aside = lines::join([dimension.name.clone()].into_iter().chain(standing), ", ");
            let words = [
                lines::with_code_spans(&finding.title),
                aside.patch_style(theme::QUIET),
            ];
            parts.item(badge, lines::join(words, " · "));
        }
    }
    parts.code(evidence.result.clone());
    parts
}
