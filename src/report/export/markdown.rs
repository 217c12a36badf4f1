//! A report for someone else: findings to paste, or a Markdown hand-off.

use crate::core::Mark;
use crate::report::Trust;
use crate::report::details::ReportDetails;
use crate::report::model::Finding;
use crate::report::unit::UnitStatus;
use crate::text::{markdown, phrase};

fn bullet(opened: &ReportDetails, finding: &Finding) -> String {
    let place = finding
        .location
        .iter()
        .map(|location| format!(" at `{location}`"))
        .collect::<String>();
    let stale = (opened.has_changed(finding) == Some(true))
        .then(|| "its file has changed since, so revalidate it".to_owned());
    let mark = opened.mark(finding).map(|marking| {
        [marking.mark.word()]
            .into_iter()
            .chain(marking.reason.as_deref())
            .collect::<Vec<_>>()
            .join(": ")
    });
    let facts: Vec<_> = finding
        .units
        .iter()
        .cloned()
        .chain(finding.disposition.map(|d| d.word().into()))
        .chain(stale)
        .chain(mark)
        .collect();
    let facts = if facts.is_empty() {
        String::new()
    } else {
        format!(" ({})", markdown::escape(&facts.join("; ")))
    };
    format!(
        "- **{}** {}{place}{facts}\n",
        finding.severity.word().to_uppercase(),
        markdown::escape(&finding.title)
    )
}

fn revision(opened: &ReportDetails) -> &str {
    opened
        .report
        .anchors
        .source_commit
        .as_deref()
        .unwrap_or("unknown")
}

/// Findings with their places and the revision that they were true of.
pub fn for_pasting(opened: &ReportDetails, findings: &[&Finding]) -> String {
    let each = findings.iter().map(|finding| {
        format!(
            "\n{}\n{}",
            bullet(opened, finding),
            markdown::block_quote(opened.detail(finding))
        )
    });
    format!(
        "From the checkpoint report {}, at revision {}:\n{}",
        opened.entry.path.display(),
        revision(opened),
        each.collect::<String>()
    )
}

pub fn markdown(opened: &ReportDetails) -> String {
    let report = &opened.report;
    let section = |title: &str, body: String| {
        format!(
            "\n## {title}\n\n{}",
            if body.is_empty() { "None.\n" } else { &body }
        )
    };
    let line = |words: String| format!("- {}\n", markdown::escape(&words));
    let bullets = |wanted: &dyn Fn(&Finding) -> bool| {
        report
            .items()
            .filter(|finding| wanted(finding))
            .map(|finding| bullet(opened, finding))
            .collect::<String>()
    };
    let mark = |finding: &Finding| opened.mark(finding).map(|marking| marking.mark);
    let scope = phrase::list(report.units.iter().map(|unit| &unit.name));
    let facts = [
        format!("Path: {}", opened.entry.path.display()),
        format!(
            "Revision: {} ({})",
            revision(opened),
            opened.anchors()[1..].join(", ")
        ),
        format!(
            "Scope: {}",
            if scope.is_empty() {
                "not stated"
            } else {
                &scope
            }
        ),
        format!("Findings: {}", report.tally()),
    ];
    let units = report
        .units
        .iter()
        .map(|unit| format!("{}: {}", unit.name, unit.words()));
    let units = units
        .chain(
            report
                .absent_units()
                .into_iter()
                .map(|name| format!("{name}: absent")),
        )
        .chain(report.failures.iter().chain(&report.warnings).cloned())
        .chain(report.unsure.iter().map(ToString::to_string));
    let status = match report.trust() {
        Trust::Incomplete(_) => "**INCOMPLETE.** ",
        Trust::Unsure(_) => "**UNSURE.** ",
        Trust::Complete(_) => "",
    };
    let resolved: String = report
        .resolved
        .iter()
        .map(|finding| bullet(opened, finding))
        .collect();
    let fixed = bullets(&|finding| mark(finding) == Some(Mark::Fixed));
    let questions: String = report
        .confirm_ids
        .iter()
        .map(|id| format!("- [{id}] is mentioned; see open-questions.md\n"))
        .collect();
    [
        format!(
            "# Hand-off: {}\n\nThis is a diagnosis, not a certificate.\n\n{}",
            markdown::escape(opened.entry.name()),
            facts.map(line).concat()
        ),
        section(
            "Coverage",
            format!(
                "{status}{}.\n\n{}",
                markdown::escape(&report.coverage_words()),
                units.map(line).collect::<String>()
            ),
        ),
        section(
            "Confirmed findings",
            bullets(&|finding| mark(finding) == Some(Mark::Confirmed)),
        ),
        section(
            "Findings that nobody has confirmed yet",
            bullets(&|finding| mark(finding).is_none() && !finding.needs_triage),
        ),
        section(
            "Dismissed or deferred",
            bullets(&|finding| matches!(mark(finding), Some(Mark::Dismissed | Mark::Deferred))),
        ),
        if fixed.is_empty() {
            fixed
        } else {
            section("Marked as fixed", fixed)
        },
        if resolved.is_empty() {
            resolved
        } else {
            section("Resolved or accepted, as the report says", resolved)
        },
        section(
            "Open decisions",
            questions + &bullets(&|finding| finding.needs_triage && mark(finding).is_none()),
        ),
        section(
            "Next actions",
            next_actions(opened).into_iter().map(line).collect(),
        ),
    ]
    .concat()
}

fn next_actions(opened: &ReportDetails) -> Vec<String> {
    let report = &opened.report;
    let unfinished = report
        .units
        .iter()
        .filter(|unit| unit.status != UnitStatus::Complete)
        .map(|unit| unit.name.as_str());
    let unfinished = phrase::list(unfinished.chain(report.absent_units()));
    let standing = || {
        report.findings.iter().filter(|finding| {
            opened
                .mark(finding)
                .is_none_or(|marking| !marking.mark.settles())
        })
    };
    let counted = [
        (
            standing()
                .filter(|finding| opened.has_changed(finding) == Some(true))
                .count(),
            "Revalidate",
            "finding",
        ),
        (
            standing().filter(|finding| finding.blocks()).count(),
            "Resolve",
            "blocking finding",
        ),
        (report.confirm_ids.len(), "Check the answer to", "question"),
        (
            crate::report::harvest::candidates(opened).len(),
            "Consider adding a task for",
            "finding",
        ),
    ];

    let counted = counted
        .into_iter()
        .filter(|(count, ..)| *count > 0)
        .map(|(count, verb, noun)| format!("{verb} {}.", phrase::count(count, noun)));
    let reread = (!report.unsure.is_empty()).then(|| "Read the report itself.".to_owned());
    reread
        .into_iter()
        .chain((!unfinished.is_empty()).then(|| format!("Run {unfinished}.")))
        .chain(counted)
        .collect()
}
