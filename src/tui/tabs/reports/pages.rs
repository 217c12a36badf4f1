//! The Reports tab's longer texts: a finding, the document, the comparison, the history and the overrides.

use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::{ReportReader, Subject};
use crate::report::agent_reading::{AgentReading, ReadingEntry};
use crate::report::details::ReportDetails;
use crate::report::overrides::Overrides;
use crate::report::unit::{self, STANDARD, Unit, UnitStatus};
use crate::report::{Finding, Report, ReportFile, ReportKind, Severity};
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

pub fn about(opened: &ReportDetails, finding: &Finding) -> Parts {
    let mut parts = Parts::default();
    parts.line(Line::styled(
        format!(
            "{}{}",
            finding.title,
            if finding.needs_triage {
                " [NEEDS-TRIAGE]"
            } else {
                ""
            }
        ),
        theme::STRONG,
    ));
    let facts = [finding.severity.word().to_owned()].into_iter().chain(
        finding
            .disposition
            .map(|disposition| disposition.word().into()),
    );
    let facts = facts
        .chain(finding.units.iter().cloned())
        .chain(finding.location.iter().map(ToString::to_string));
    parts.line(lines::join(facts, " · "));
    if opened.is_resolved(finding) {
        parts.line(Line::styled(
            "The report says that this is resolved or accepted.",
            theme::GOOD,
        ));
    }
    if opened.has_changed(finding) == Some(true) {
        parts.line(lines::warning(
            "Its file has changed since this report, so it needs revalidating.",
        ));
    }
    if let Some((previous, _)) = opened
        .since
        .as_ref()
        .filter(|_| opened.may_have_been_missed(finding))
    {
        parts.line(lines::warning(format!(
            "{previous} did not finish looking for this, so it may not be new."
        )));
    }
    if let Some(marking) = opened.mark(finding) {
        let reason = marking
            .reason
            .iter()
            .map(|reason| format!(": {reason}"))
            .collect::<String>();
        parts.line(Line::styled(
            format!(
                "You marked it {} in {}{reason}",
                marking.mark.word(),
                marking.report
            ),
            theme::ACCENT,
        ));
    }

    parts.blank();
    parts.markdown(opened.detail(finding));
    parts
}

pub fn finding(opened: &ReportDetails, finding: &Finding) -> ReportReader {
    let title = format!("{} · {}", opened.entry.name(), finding.id);
    ReportReader {
        subject: Subject::Finding,
        ..page(title, about(opened, finding))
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
    parts.line(lines::warning(
        "Each quote is in the report, but the agent may have misjudged it or missed others.",
    ));
    for ReadingEntry { line, words, quote } in reading.entries() {
        parts.blank();
        parts.line(words);
        parts.line(Line::styled(format!("line {line}: {quote}"), theme::QUIET));
    }
    for entry in &reading.unquoted {
        parts.blank();
        parts.line(lines::warning(format!(
            "Thrown away, since its quote is not in the report: {entry}"
        )));
    }
    page(
        format!("{} · {}", opened.entry.file, opened.report.headline()),
        parts,
    )
}

pub fn comparison(opened: &ReportDetails) -> ReportReader {
    let mut parts = Parts::default();
    let Some((previous, comparison)) = &opened.since else {
        parts.line("No report of this kind comes before this one.");
        return page(opened.entry.name(), parts);
    };
    for caveat in &comparison.caveats {
        parts.line(lines::warning(format!("Take care: {caveat}.")));
    }
    let meanings = [
        "",
        "",
        ": no longer reported, which does not show that it was fixed",
        ": its unit did not finish, or did not run",
    ];
    for ((name, findings), meaning) in comparison.lists().into_iter().zip(meanings) {
        parts.heading(format!("{} {name}{meaning}", findings.len()));
        for finding in findings {
            let place = Span::styled(
                finding
                    .location
                    .as_ref()
                    .map(ToString::to_string)
                    .unwrap_or_default(),
                theme::QUIET,
            );
            parts.line(lines::join(
                [
                    badge::of_severity(finding.severity),
                    finding.title.clone().into(),
                    place,
                ]
                .into_iter()
                .chain(
                    comparison
                        .guessed
                        .contains(&finding.id)
                        .then(|| Span::styled("(a guess)", theme::WARNING)),
                ),
                " ",
            ));
        }
    }
    page(format!("From {previous} to {}", opened.entry.name()), parts)
}

/// Units by date, beside each report's findings by severity.
pub fn history(entries: &[ReportFile]) -> ReportReader {
    let reports: Vec<(&str, &Report)> = entries
        .iter()
        .filter(|entry| entry.kind == ReportKind::Checkpoint)
        .filter_map(|entry| Some((entry.name(), &**entry.report.as_ref()?)))
        .collect();
    let mut parts = Parts::default();
    parts.heading("When each unit last said that it finished");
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

    parts.heading("Units and findings by date");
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
        "✓ finished  ~ counts only  ▲ incomplete  ○ skipped  ? unknown  - absent",
        theme::QUIET,
    ));
    page("History", parts)
}

pub fn overrides(overrides: &Overrides) -> ReportReader {
    let mut parts = Parts::default();
    for warning in &overrides.warnings {
        parts.line(lines::warning(warning));
    }
    for row in &overrides.rows {
        parts.line(row.clone());
    }
    if overrides.since_checkpoint == Some(0) {
        parts.line(
            "None was logged. That says nothing about whether the work was reviewed or approved.",
        );
    }
    page(
        format!("{} since the last checkpoint", overrides.words()),
        parts,
    )
}
