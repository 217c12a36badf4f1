//! A list of reports, and one report, as text.

use std::path::Path;

use crate::cli::output::{BAD, Cell, GOOD, PLAIN, Page, STRONG, WARNING, cell};
use crate::code::follow::CodeState;
use crate::report::details::ReportDetails;
use crate::report::overrides::Overrides;
use crate::report::unit::UnitStatus;
use crate::report::{Extent, Finding, Report, ReportCatalog, ReportKind, Trust};
use crate::text;

fn headline(report: &Report) -> Cell {
    match report.headline() {
        words if matches!(report.trust(), Trust::Incomplete(_)) || report.error.is_some() => {
            (BAD, words.to_uppercase())
        }
        words => (
            if report.blocking() > 0 || report.trust() != Trust::Complete(Extent::Whole) {
                WARNING
            } else {
                PLAIN
            },
            words,
        ),
    }
}

pub fn list(page: &mut Page, project: &Path, catalog: &ReportCatalog) {
    page.table(
        0,
        catalog.entries().iter().map(|entry| {
            let report = entry.report();
            let coverage = report.error.clone().or_else(|| {
                (entry.kind != ReportKind::Other || !report.units.is_empty())
                    .then(|| report.coverage_words())
            });
            vec![
                (STRONG, entry.name().into()),
                headline(&report),
                cell(coverage.unwrap_or_default()),
            ]
        }),
    );
    if catalog.entries().is_empty() {
        page.line(format!("No reports in {}.", catalog.dirs()[0].display()));
    }
    let overrides = Overrides::read(project);
    page.heading(format!("{} since the last checkpoint", overrides.words()));
    for warning in &overrides.warnings {
        page.styled(WARNING, warning);
    }
}

pub fn finding_row(finding: &Finding) -> Vec<Cell> {
    let place = finding
        .location
        .as_ref()
        .map(ToString::to_string)
        .unwrap_or_default();
    vec![
        cell(&finding.id),
        (
            if finding.blocks() { BAD } else { STRONG },
            finding.severity.word().into(),
        ),
        cell(text::shorten(&finding.title, 90)),
        cell(place),
    ]
}

pub fn show(page: &mut Page, opened: &ReportDetails) {
    let report = &opened.report;
    page.table(
        0,
        [vec![
            (STRONG, opened.entry.name().into()),
            headline(report),
            cell(report.coverage_words()),
        ]],
    );
    page.line(opened.anchors().join(", "));
    for remark in report.failures.iter().chain(&report.warnings) {
        page.styled(WARNING, remark);
    }
    for doubt in &report.unsure {
        page.styled(WARNING, format!("Unsure: {doubt}"));
    }
    let units = report.units.iter().map(|unit| {
        let style = if unit.has_surely_finished() {
            GOOD
        } else if unit.status == UnitStatus::Incomplete {
            BAD
        } else {
            WARNING
        };
        vec![cell(&unit.name), (style, unit.words())]
    });

    page.table(
        2,
        units.chain(
            report
                .absent_units()
                .into_iter()
                .map(|name| vec![cell(name), (WARNING, "absent".into())]),
        ),
    );
    page.heading(report.tally());
    page.table(
        2,
        report.items().map(|finding| {
            let code = opened.code.now(finding);
            let since = match (code.state, code.line_now) {
                (CodeState::Unknown | CodeState::Unchanged, _) => None,
                (state, Some(line)) => Some(format!("{} since, now line {line}", state.word())),
                (state, None) => Some(format!("{} since", state.word())),
            };
            let flags = [
                (finding.needs_triage, "[NEEDS-TRIAGE]"),
                (since.is_some(), since.as_deref().unwrap_or_default()),
            ];
            let flags = flags
                .into_iter()
                .filter_map(|(is_so, flag)| is_so.then_some(flag))
                .chain(opened.mark(finding).map(|marking| marking.mark.word()));
            [
                finding_row(finding),
                vec![(WARNING, flags.collect::<Vec<_>>().join(", "))],
            ]
            .concat()
        }),
    );
    if let Some(reading) = &opened.agent_reading {
        page.heading(reading.summary());
        page.table(2, reading.lines().into_iter().map(|line| vec![cell(line)]));
    }
    if !report.resolved.is_empty() {
        page.heading(format!("{} resolved or accepted", report.resolved.len()));
        page.table(
            2,
            report.resolved.iter().map(|finding| {
                vec![
                    cell(&finding.id),
                    cell(finding.severity.word()),
                    cell(text::shorten(&finding.title, 90)),
                ]
            }),
        );
    }
}
