//! How severe a finding is and how it is marked, looking the same in a design review and in a report.

use ratatui::text::Span;

use crate::core::Mark;
use crate::report::Severity;
use crate::review::finding::Priority;
use crate::tui::theme;

/// Four cells wide.
pub fn of_severity(severity: Severity) -> Span<'static> {
    match severity {
        Severity::Critical => Span::styled("CRIT", theme::BAD.bold()),
        Severity::High => Span::styled("HIGH", theme::BAD.bold()),
        Severity::Medium => Span::styled("MED ", theme::WARNING),
        Severity::Low => Span::styled("LOW ", theme::PLAIN),
        Severity::Unrated => Span::styled("?   ", theme::QUIET),
    }
}

pub fn of_priority(priority: Priority) -> Span<'static> {
    of_severity(match priority {
        Priority::High => Severity::High,
        Priority::Medium => Severity::Medium,
        Priority::Low => Severity::Low,
    })
}

/// The tick tells the person's word from an agent's.
pub fn of_mark(mark: Mark) -> Span<'static> {
    let style = if mark.settles() {
        theme::QUIET
    } else {
        theme::ACCENT
    };
    Span::styled(format!("✓ {}", mark.word()), style)
}
