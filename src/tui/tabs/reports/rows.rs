//! The rows of the Reports tab's two lists, each as its left side and its right.

use ratatui::text::{Line, Span};

use super::opened::{Listed, Opened};
use super::pages;
use crate::code::Location;
use crate::code::follow::CodeState;
use crate::report::Finding;
use crate::report::details::ReportDetails;
use crate::report::reviewed_code::CodeNow;
use crate::report::{Extent, Report, ReportFile, ReportKind, Trust, unit};
use crate::text::phrase;
use crate::tui::sending::{self, Ticks};
use crate::tui::theme;
use crate::tui::widgets::prose::mark_open_items;
use crate::tui::widgets::{badge, lines};

const WIDE_ENOUGH_FOR_PLACES: u16 = 84;

/// `is_wide` leaves room to say that a report blocks as well as that it is not whole.
pub fn of_report(entry: &ReportFile, is_wide: bool) -> (Line<'static>, Line<'static>) {
    let status = match &entry.report {
        None => Line::styled("…", theme::QUIET),
        Some(report) => standing(report, is_wide),
    };
    let kind = if entry.kind == ReportKind::Tribunal {
        "tribunal "
    } else {
        ""
    };
    (format!("{kind}{}", entry.name()).into(), status)
}

fn standing(report: &Report, is_wide: bool) -> Line<'static> {
    let headline = if is_wide {
        report.headline_with_blockers()
    } else {
        report.headline()
    };
    let style = if report.blocking() > 0 {
        theme::BAD
    } else {
        theme::WARNING
    };
    match report.trust() {
        Trust::Unsure(_) if report.error.is_none() => Line::styled(format!("? {headline}"), style),
        Trust::Unsure(_) | Trust::Incomplete(_) => {
            Line::styled(format!("▲ {headline}"), theme::BAD.bold())
        }
        Trust::Complete(Extent::Whole) if report.blocking() == 0 => Line::raw(headline),
        Trust::Complete(_) => Line::styled(headline, style),
    }
}

pub fn of_listed(
    opened: &Opened,
    row: &Listed,
    ticks: &Ticks,
    width: u16,
) -> (Line<'static>, Line<'static>) {
    match row {
        Listed::Finding(listed) => of_finding(
            opened.holder(listed),
            &listed.finding,
            listed.fate,
            ticks,
            width,
        ),
        Listed::Reviewer(name) => {
            let details = &opened.details;
            let (glyph, style) = pages::unit_mark(details.report.unit(name));
            let count = details.files_opened_by(name).map_or(0, |files| files.len());
            let words = vec![
                lines::column(glyph, 5, style),
                Span::raw(unit::short(name).to_owned()),
                Span::styled(
                    format!(" opened {}", phrase::count(count, "file")),
                    theme::QUIET,
                ),
            ];
            (words.into(), Line::default())
        }
    }
}

/// `fate` is what a comparison says became of it.
pub fn of_finding(
    details: &ReportDetails,
    finding: &Finding,
    fate: Option<&'static str>,
    ticks: &Ticks,
    width: u16,
) -> (Line<'static>, Line<'static>) {
    let is_ticked = ticks.has(&sending::tick_key(details, finding));
    (
        words(details, finding, fate, is_ticked),
        aside(details, finding, fate.is_some(), width),
    )
}

fn words(
    details: &ReportDetails,
    finding: &Finding,
    fate: Option<&'static str>,
    is_ticked: bool,
) -> Line<'static> {
    let is_settled = details.is_settled(finding);
    let mut words = vec![badge::of_severity(finding.severity)];
    if finding.blocks() && !details.is_resolved(finding) {
        words.push(Span::styled("blocks", theme::BAD));
    }
    if finding.is_unverified {
        words.push(Span::styled("unverified", theme::WARNING));
    }
    if let Some(fate) = fate {
        words.insert(0, lines::column(fate, 14, theme::ACCENT));
    }
    if is_ticked {
        words.push(Span::styled("●", theme::KEY));
    }
    if finding.needs_triage {
        words.push("[NEEDS-TRIAGE]".into());
    }
    let words = words
        .into_iter()
        .map(Line::from)
        .chain([lines::with_code_spans(&finding.title)]);
    let line = lines::join(words, " ");
    if is_settled {
        Line::styled(line.to_string(), theme::QUIET)
    } else {
        mark_open_items(line)
    }
}

fn aside(
    details: &ReportDetails,
    finding: &Finding,
    is_compared: bool,
    width: u16,
) -> Line<'static> {
    let mut asides = Vec::from_iter(
        details
            .mark(finding)
            .map(|marking| badge::of_mark(marking.mark)),
    );
    if !is_compared && details.is_new(finding) {
        let word = if details.may_have_been_missed(finding) {
            "new?"
        } else {
            "new"
        };
        asides.push(Span::styled(word, theme::ACCENT));
    }
    if finding.issue.is_some() {
        asides.push(Span::styled("filed", theme::QUIET));
    }
    if details.is_resolved(finding) {
        asides.push(Span::styled("resolved", theme::QUIET));
    }
    let CodeNow {
        state, line_now, ..
    } = details.code.now(finding);
    let style = match state {
        CodeState::Changed | CodeState::Gone => theme::WARNING,
        _ => theme::QUIET,
    };
    let word = match state {
        CodeState::Unknown => "",
        // In a comparison, "gone" alone is said of the finding.
        CodeState::Gone => "code gone",
        state => state.word(),
    };
    if width >= WIDE_ENOUGH_FOR_PLACES {
        let today = |place: &Location| {
            Location {
                path: place.path.clone(),
                line: line_now.or(place.line),
            }
            .to_string()
        };
        let place = finding.location.as_ref().map(today).unwrap_or_default();
        let file = place.rsplit('/').next().unwrap_or_default();
        asides.push(lines::column(file, usize::from(width / 6), theme::QUIET));
        asides.push(lines::column(word, 9, style));
    } else if state != CodeState::Unchanged {
        asides.push(Span::styled(word, style));
    }
    lines::join(asides, "  ")
}
