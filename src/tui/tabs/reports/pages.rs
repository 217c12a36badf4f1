//! The Reports tab's longer texts: the document, the agent's reading, the history and the overrides.

use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::{ReportReader, Subject};
use crate::report::agent_reading::{AgentReading, ReadingEntry};
use crate::report::details::ReportDetails;
use crate::report::overrides::{self, Overrides};
use crate::report::unit::{self, STANDARD, Unit, UnitStatus};
use crate::report::{Report, ReportFile, ReportKind, Severity};
use crate::tui::theme;
use crate::tui::widgets::badge;
use crate::tui::widgets::lines::{self, Needle};
use crate::tui::widgets::pager::{Pager, Parts};

const HISTORY_ROWS: usize = 200;

fn page(title: impl Into<String>, parts: Parts) -> ReportReader {
    ReportReader {
        title: title.into(),
        pager: Pager::new(parts),
        subject: Subject::Several,
    }
}

/// Only a unit that says it finished gets a tick.
pub fn unit_mark(unit: Option<&Unit>) -> (&'static str, Style) {
    match unit.map(|unit| (unit.status, unit.stated)) {
        Some((UnitStatus::Complete, true)) => ("✓", theme::GOOD),
        Some((UnitStatus::Complete, false)) => ("~", theme::WARNING),
        Some((UnitStatus::Incomplete, _)) => ("▲", theme::BAD.bold()),
        Some((UnitStatus::Skipped, _)) => ("○", theme::WARNING),
        Some((UnitStatus::Unknown, _)) => ("?", theme::WARNING),
        None => ("-", theme::WARNING),
    }
}

pub fn document(opened: &ReportDetails, offset: usize, needle: Option<Needle>) -> ReportReader {
    let mut parts = Parts::default();
    parts.markdown(opened.text.as_str());
    let title = format!("{} · {}", opened.entry.file, opened.report.headline());
    ReportReader {
        title,
        pager: Pager::new(parts).at_offset(offset, needle),
        subject: Subject::Document,
    }
}

/// The document at one of its doubts, going round to the first after the last.
pub fn doubt(opened: &ReportDetails, index: usize) -> Option<ReportReader> {
    let doubts = &opened.report.unsure;
    let index = index.checked_rem(doubts.len())?;
    let doubt = &doubts[index];
    Some(ReportReader {
        title: format!("{} of {} · {doubt}", index + 1, doubts.len()),
        subject: Subject::Doubt(index),
        ..document(opened, doubt.offset, None)
    })
}

pub fn agent_reading(opened: &ReportDetails, reading: &AgentReading) -> ReportReader {
    let mut parts = Parts::default();
    parts.line(Line::styled(reading.summary(), theme::STRONG));
    parts.warning(
        "Each quote is in the report, but the agent may have misjudged it or missed others.",
    );
    for ReadingEntry { line, words, quote } in reading.entries() {
        parts.blank();
        parts.line(words);
        parts.line(Line::styled(format!("line {line}: {quote}"), theme::QUIET));
    }
    for entry in &reading.unquoted {
        parts.blank();
        parts.warning(format!(
            "Thrown away, since its quote is not in the report: {entry}"
        ));
    }
    page(
        format!("{} · {}", opened.entry.file, opened.report.headline()),
        parts,
    )
}

/// Units by date, beside each report's findings by severity.
pub fn history(entries: &[ReportFile]) -> ReportReader {
    let reports: Vec<(&str, &Report)> = entries
        .iter()
        .filter(|entry| entry.kind == ReportKind::Checkpoint)
        .filter_map(|entry| Some((entry.name(), &**entry.report.as_ref()?)))
        .collect();
    let mut parts = Parts::default();
    parts.heading("When each reviewer last said that it finished");
    for name in STANDARD {
        let last = reports
            .iter()
            .find(|(_, report)| report.unit(name).is_some_and(Unit::has_surely_finished));
        let when = last.map_or(
            Span::styled(
                if entries.iter().all(|entry| entry.report.is_some()) {
                    "never"
                } else {
                    "still reading"
                },
                theme::BAD,
            ),
            |(date, _)| (*date).to_owned().into(),
        );
        parts.line(vec![
            lines::column(unit::short(name), 15, theme::PLAIN),
            when,
        ]);
    }

    parts.heading("Reviewers and findings by date");
    let initials: String = STANDARD
        .iter()
        .map(|name| format!("{} ", &name[..3]))
        .collect();
    parts.line(Line::styled(
        format!("{:14}{initials}crit high med low", ""),
        theme::STRONG,
    ));
    for (name, report) in reports.iter().take(HISTORY_ROWS) {
        let marks = STANDARD
            .iter()
            .map(|name| unit_mark(report.unit(name)))
            .map(|(glyph, style)| Span::styled(format!(" {glyph}  "), style));
        let count = |(severity, width): (Severity, usize)| {
            Span::styled(
                format!(
                    "{:>width$}",
                    if report.unsure.is_empty() {
                        report.count(severity).to_string()
                    } else {
                        "?".into()
                    }
                ),
                badge::of_severity(severity).style,
            )
        };

        let counts = Severity::ALL.into_iter().zip([4, 5, 4, 4]).map(count);
        let bar = Severity::ALL.map(|severity| {
            Span::styled(
                "▄".repeat(report.count(severity).min(12)),
                badge::of_severity(severity).style,
            )
        });
        parts.line(
            [lines::column(*name, 14, theme::PLAIN)]
                .into_iter()
                .chain(marks)
                .chain(counts)
                .chain([" ".into()])
                .chain(bar)
                .collect::<Vec<_>>(),
        );
    }

    parts.blank();
    parts.line(Line::styled(
        "✓ finished  ~ completion not stated  ▲ incomplete  ○ skipped  ? unknown  - absent",
        theme::QUIET,
    ));
    page("History", parts)
}

pub fn overrides(overrides: &Overrides) -> ReportReader {
    let mut parts = Parts::default();
    for warning in &overrides.warnings {
        parts.warning(warning);
    }
    for row in overrides.rows.iter().rev() {
        let (time, fields) = overrides::fields(row);
        parts.heading(time.unwrap_or("no time"));
        for (name, value) in fields {
            let name = name.unwrap_or_default().to_lowercase();
            parts.item(
                Span::styled(format!("  {name:9} "), theme::QUIET),
                value.to_owned().into(),
            );
        }
    }
    if overrides.since_checkpoint == Some(0) {
        parts.line(
            "None was logged. That says nothing about whether the work was reviewed or approved.",
        );
    }
    page(format!("{} since the last sweep", overrides.words()), parts)
}
