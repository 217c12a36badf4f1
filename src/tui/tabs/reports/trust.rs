//! The head of a report: how far it can be trusted, with whatever did not finish the most prominent thing there.

use ratatui::text::{Line, Span};

use super::opened::Opened;
use super::pages;
use crate::report::unit::{self, UnitStatus};
use crate::report::{Extent, Report, Trust};
use crate::text::phrase;
use crate::tui::theme;
use crate::tui::widgets::lines;
use crate::tui::widgets::prose::mark_open_items;

const SHOWN_DOUBTS: usize = 3;

/// `opened` is `None` until the repository and the report before have been looked at.
pub fn lines(
    report: &Report,
    opened: Option<&Opened>,
    width: u16,
    most: usize,
) -> Vec<Line<'static>> {
    if let Some(why) = &report.error {
        return lines::wrap(&alarm("UNREADABLE", why.clone()), width.into());
    }
    let is_low = most < 8;
    let mut text = [
        vec![headline(report)],
        failures(report),
        doubts(report),
        other_units(report, is_low),
    ]
    .concat();
    let mut circumstances = circumstances(report, opened, is_low);
    // On a low screen each is cut to one row.
    if !is_low {
        text = lines::wrap_all(&text, width);
        circumstances = lines::wrap_all(&circumstances, width);
    }
    let most = most.max(3);
    if text.len() > most {
        let hidden = text.split_off(most - 1).len();
        text.push(Line::styled(
            format!("and {hidden} more lines; the document has them"),
            theme::WARNING,
        ));
    }
    [text, circumstances].concat()
}

fn alarm(word: &str, why: String) -> Line<'static> {
    lines::join(
        [
            Span::styled(format!(" ▲ {word} "), theme::ALARM),
            Span::styled(why, theme::BAD.bold()),
        ],
        " ",
    )
}

fn headline(report: &Report) -> Line<'static> {
    match report.trust() {
        Trust::Incomplete(_) => alarm("INCOMPLETE", report.coverage_words()),
        Trust::Unsure(_) => Line::styled(
            format!("? UNSURE  {}", report.coverage_words()),
            theme::WARNING.bold(),
        ),
        Trust::Complete(Extent::Whole) => Line::styled(report.coverage_words(), theme::GOOD),
        Trust::Complete(_) => Line::styled(report.coverage_words(), theme::WARNING.bold()),
    }
}

fn doubts(report: &Report) -> Vec<Line<'static>> {
    let mut reasons: Vec<_> = report
        .unsure
        .iter()
        .take(SHOWN_DOUBTS)
        .map(ToString::to_string)
        .collect();
    if report.unsure.len() > SHOWN_DOUBTS {
        reasons.push(format!("and {} more", report.unsure.len() - SHOWN_DOUBTS));
    }
    reasons
        .iter()
        .map(|reason| Line::styled(format!("? {reason}"), theme::WARNING))
        .collect()
}

fn failures(report: &Report) -> Vec<Line<'static>> {
    let incomplete = report.units_with(UnitStatus::Incomplete);
    let reasons = incomplete.map(|unit| {
        format!(
            "{}: {}",
            unit.name,
            unit.reason.as_deref().unwrap_or("no reason is given")
        )
    });
    let line = |why| mark_open_items(Line::styled(format!("▲ {why}"), theme::BAD));
    reasons
        .chain(report.failures.iter().cloned())
        .map(line)
        .collect()
}

/// Units that ended alike share a line. On a low screen the headline speaks for those that finished.
fn other_units(report: &Report, is_low: bool) -> Vec<Line<'static>> {
    let named = report
        .units
        .iter()
        .filter(|unit| unit.status != UnitStatus::Incomplete)
        .filter(|unit| !is_low || !unit.has_surely_finished());
    let named = named.map(|unit| {
        (
            unit.name.as_str(),
            pages::unit_mark(Some(unit)),
            unit.words(),
        )
    });
    let absent = report
        .absent_units()
        .into_iter()
        .map(|name| (name, pages::unit_mark(None), "absent".into()));
    let mut groups: Vec<(_, String, Vec<&str>)> = Vec::new();
    for (name, mark, words) in named.chain(absent) {
        match groups.iter_mut().find(|(_, same, _)| *same == words) {
            Some((.., names)) => names.push(unit::short(name)),
            None => groups.push((mark, words, vec![unit::short(name)])),
        }
    }
    let line = |((glyph, style), words, names): (_, String, Vec<&str>)| {
        Line::from(vec![
            Span::styled(format!("{glyph} {}", names.join(", ")), style),
            Span::raw(format!(": {words}")),
        ])
    };
    groups.into_iter().map(line).collect()
}

fn circumstances(report: &Report, opened: Option<&Opened>, is_low: bool) -> Vec<Line<'static>> {
    let mut text = Vec::new();
    if let Some(Opened { details, compared }) = opened {
        if let Some(reading) = &details.agent_reading {
            text.push(Line::styled(reading.summary(), theme::ACCENT));
        }
        text.push(lines::join(details.anchors(), " · "));
        if let Some(compared) = compared {
            let mut names = [compared.other.entry.name(), details.entry.name()];
            if compared.other_is_newer {
                names.reverse();
            }
            let words = format!(
                "From {} to {}: {}",
                names[0],
                names[1],
                compared.comparison.words()
            );
            text.push(Line::styled(words, theme::ACCENT.bold()));
            let caveats = compared.comparison.caveats.iter();
            text.extend(caveats.map(|caveat| lines::warning(format!("Take care: {caveat}."))));
        } else if let Some((previous, comparison)) =
            details.since.as_ref().filter(|_| report.recognised)
        {
            text.push(Line::raw(format!(
                "Since {previous}: {}",
                comparison.words()
            )));
        }
    }
    if !report.confirm_ids.is_empty() && !is_low {
        text.push(mark_open_items(
            format!("Mentions {}", phrase::list(&report.confirm_ids)).into(),
        ));
    }
    text.extend(report.warnings.iter().take(3).map(lines::warning));
    text
}
