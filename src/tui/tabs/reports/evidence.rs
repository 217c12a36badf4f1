//! What is shown beside the selected row: a finding's words and code, or the files that a reviewer opened.

use ratatui::text::{Line, Span};

use super::opened::{Listed, Opened};
use crate::report::details::ReportDetails;
use crate::report::{Finding, unit};
use crate::text::{pattern, phrase};
use crate::tui::theme;
use crate::tui::widgets::lines;
use crate::tui::widgets::pager::Parts;

/// With no row to select, it is the report itself.
pub fn page(opened: &Opened, row: Option<&Listed>) -> Parts {
    let mut parts = Parts::default();
    match row {
        Some(Listed::Finding(listed)) => {
            let details = opened.holder(listed);
            return of_finding(
                details,
                &listed.finding,
                since_then(opened, details, &listed.finding),
            );
        }
        Some(Listed::Reviewer(name)) => {
            for file in opened.details.files_opened_by(name).unwrap_or_default() {
                parts.text(file.into());
            }
        }
        None => parts.markdown(opened.details.text.as_str()),
    }
    parts
}

pub fn title(opened: &Opened, row: Option<&Listed>) -> Line<'static> {
    match row {
        Some(Listed::Finding(listed)) => {
            let Finding {
                units,
                disposition,
                id,
                ..
            } = &listed.finding;
            let reviewers = match &units[..] {
                [] => "Finding".into(),
                units => phrase::list(units.iter().map(|name| unit::short(name))),
            };
            let disposition = disposition.map(|disposition| disposition.word().to_owned());
            let report = opened
                .compared
                .as_ref()
                .map(|_| opened.holder(listed).entry.name().to_owned());
            let facts = report.into_iter().chain([reviewers]).chain(disposition);
            lines::join(
                facts
                    .map(Span::raw)
                    .chain([Span::styled(id.clone(), theme::QUIET)]),
                " · ",
            )
        }
        Some(Listed::Reviewer(name)) => format!("What {} opened", unit::short(name)).into(),
        None => opened.details.entry.file.clone().into(),
    }
}

pub fn of_finding(
    details: &ReportDetails,
    finding: &Finding,
    remarks: Vec<Line<'static>>,
) -> Parts {
    let mut parts = Parts::default();
    let listing = details.code.listing(finding, &details.text);
    // Otherwise the card under its line has the title.
    if listing
        .as_ref()
        .is_none_or(|listing| listing.cards.is_empty())
    {
        parts.line(lines::with_code_spans(&finding.title).patch_style(theme::STRONG));
    }
    for remark in remarks.into_iter().chain(standing(details, finding)) {
        parts.line(remark);
    }
    let detail = without_known_facts(details.detail(finding), finding);
    if !detail.is_empty() {
        parts.blank();
        parts.markdown(detail);
    }
    if listing.is_none() {
        parts.blank();
        parts.line(Line::styled(
            "It names no file, so there is no code to show.",
            theme::QUIET,
        ));
    }
    parts.code(listing);
    parts
}

/// Drops each line that gives only the place, the severity or the disposition, which are on the screen already.
fn without_known_facts(detail: &str, finding: &Finding) -> String {
    let known = [
        finding.location.as_ref().map(ToString::to_string),
        finding
            .disposition
            .map(|disposition| disposition.word().into()),
        Some(finding.severity.word().into()),
    ];
    let is_known = |line: &&str| {
        let field = pattern!(r"^[-* ]*[A-Za-z]+[:*]{1,3} +`?([^`]+)`?$").captures(line.trim_end());
        field.is_some_and(|field| {
            known
                .iter()
                .flatten()
                .any(|fact| fact.eq_ignore_ascii_case(&field[1]))
        })
    };
    let lines: Vec<_> = detail.lines().filter(|line| !is_known(line)).collect();
    lines.join("\n").trim().into()
}

/// What the report before says of it.
fn since_then(opened: &Opened, details: &ReportDetails, finding: &Finding) -> Vec<Line<'static>> {
    let mut remarks = Vec::new();
    if let Some(comparison) = opened
        .compared
        .as_ref()
        .map(|compared| &compared.comparison)
    {
        if comparison.guessed.contains(&finding.id) {
            remarks.push(lines::warning(
                "That both reports mean the same finding is a guess.",
            ));
        }
        if comparison.gone.contains(finding) {
            remarks.push(lines::warning(
                "It is no longer reported, which does not show that it was fixed.",
            ));
        } else if comparison.not_rechecked.contains(finding) {
            remarks.push(lines::warning(
                "Its reviewer did not finish the later report, or did not run.",
            ));
        }
    } else if let Some((previous, _)) = details
        .since
        .as_ref()
        .filter(|_| details.may_have_been_missed(finding))
    {
        remarks.push(lines::warning(format!(
            "{previous} did not finish looking for this, so it may not be new."
        )));
    }
    remarks
}

fn standing(details: &ReportDetails, finding: &Finding) -> Vec<Line<'static>> {
    let mut remarks = Vec::new();
    if details.is_resolved(finding) {
        remarks.push(Line::styled(
            "The report says that this is resolved or accepted.",
            theme::GOOD,
        ));
    }
    if let Some(marking) = details.mark(finding) {
        let reason = marking
            .reason
            .as_ref()
            .map(|reason| format!(": {reason}"))
            .unwrap_or_default();
        let words = format!(
            "You marked it {} in {}{reason}",
            marking.mark.word(),
            marking.report
        );
        remarks.push(Line::styled(words, theme::ACCENT));
    }
    remarks
}
