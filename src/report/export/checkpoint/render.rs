//! A sweep's report as Markdown, in the form that codeArbiter's own tools read.

use jiff::civil::Date;

use super::{MergedFinding, SweepFinding, UnitEnding, UnitResult, merge, verdict};
use crate::report::model::{Anchors, Disposition, Severity};
use crate::text::{self, markdown};

pub const RATED: [Severity; 4] = [
    Severity::Critical,
    Severity::High,
    Severity::Medium,
    Severity::Low,
];

/// `facts` are further rows for the "Project state" table.
pub fn render(
    title: &str,
    anchors: &Anchors,
    date: Date,
    facts: &[(&str, String)],
    results: &[UnitResult],
) -> String {
    let merged = merge(results);
    [
        frontmatter(anchors),
        format!("\n# {title} — {date}\n"),
        project_state(title, date, facts, results),
        summary(results, &merged),
        dispositions(results, &merged),
        details(results, &merged),
    ]
    .concat()
}

fn frontmatter(anchors: &Anchors) -> String {
    let [commit, time, is_dirty] = [
        anchors.source_commit.clone(),
        anchors
            .recorded_at
            .map(|at| at.strftime("%Y-%m-%dT%H:%M:%SZ").to_string()),
        anchors.worktree_dirty.map(|is_dirty| is_dirty.to_string()),
    ]
    .map(|value| value.unwrap_or_else(|| "null".into()));
    format!("---\nsource_commit: {commit}\nrecorded_at: {time}\nworktree_dirty: {is_dirty}\n---\n")
}

fn project_state(
    title: &str,
    date: Date,
    facts: &[(&str, String)],
    results: &[UnitResult],
) -> String {
    let mut table = "\n## Project state\n\n| Field | Value |\n|-------|-------|\n".to_owned();
    table += &format!("| {title} date | {date} |\n");
    for (name, value) in facts {
        table += &format!("| {name} | {} |\n", markdown::escape(value));
    }
    for result in results {
        table += &format!("| Reviewer | {} — {} |\n", result.unit, result.state());
    }
    table + &format!("| Aggregated verdict | {} |\n", verdict(results).word())
}

fn summary(results: &[UnitResult], merged: &[MergedFinding<'_>]) -> String {
    let mut table = "\n## Finding summary\n\n".to_owned();
    table += "| Reviewer | CRITICAL | HIGH | MEDIUM | LOW |\n|---|---|---|---|---|\n";
    for UnitResult {
        unit,
        ending,
        findings,
        ..
    } in results
    {
        let counts = RATED.map(|severity| match ending {
            UnitEnding::Done => findings
                .iter()
                .filter(|raised| raised.severity == severity)
                .count()
                .to_string(),
            // A zero would say that it had looked.
            _ => "—".into(),
        });
        table += &format!("| {unit} | {} |\n", counts.join(" | "));
    }
    let totals = RATED.map(|severity| {
        format!(
            "**{}**",
            merged
                .iter()
                .filter(|finding| finding.lead().severity == severity)
                .count()
        )
    });
    table + &format!("| **Total** | {} |\n", totals.join(" | "))
}

fn dispositions(results: &[UnitResult], merged: &[MergedFinding<'_>]) -> String {
    let rows = |disposition| {
        merged
            .iter()
            .filter(|finding| finding.disposition() == disposition)
            .map(finding_row)
            .collect()
    };
    let incomplete = results.iter().filter_map(incomplete_row).collect();
    [
        "\n## Dispositions\n".into(),
        section(
            "BLOCKS — must resolve before this change lands",
            rows(Disposition::Blocks),
        ),
        section(
            "DEFERRABLE — real, safe to follow up",
            rows(Disposition::Deferrable),
        ),
        section(
            "NON_BLOCKING — informational",
            rows(Disposition::NonBlocking),
        ),
        section("INCOMPLETE_RESULT — batch result is incomplete", incomplete),
    ]
    .concat()
}

fn section(heading: &str, rows: String) -> String {
    if rows.is_empty() {
        return format!("\n### {heading}\n\nNone.\n");
    }
    format!(
        "\n### {heading}\n\n| Finding | Source | Severity | Location |\n|---|---|---|---|\n{rows}"
    )
}

fn finding_row(finding: &MergedFinding<'_>) -> String {
    let units: Vec<_> = finding.0.iter().map(|(unit, _)| *unit).collect();
    let severity = finding.lead().severity.word().to_uppercase();
    let place = place(finding.lead());
    format!(
        "| {} | {} | {severity} | {place} |\n",
        finding.title(),
        units.join("; ")
    )
}

fn incomplete_row(result: &UnitResult) -> Option<String> {
    let reason = markdown::escape(result.ending.reason()?);
    Some(format!(
        "| {}: {reason} | {} | n/a | n/a |\n",
        result.ending.word(),
        result.unit
    ))
}

fn place(raised: &SweepFinding) -> String {
    raised
        .location
        .as_ref()
        .map_or_else(|| "n/a".into(), |location| format!("`{location}`"))
}

const OPENED: &str = "\nIt opened:\n\n";

/// Reads back the list that `details` wrote for one unit.
pub fn files_opened<'a>(report: &'a str, unit: &str) -> Option<Vec<&'a str>> {
    let (_, section) = report.rsplit_once(&format!("\n### {unit}\n"))?;
    let (_, list) = section.split("\n#").next()?.split_once(OPENED)?;
    Some(
        list.lines()
            .map_while(|line| line.strip_prefix("    "))
            .collect(),
    )
}

fn details(results: &[UnitResult], merged: &[MergedFinding<'_>]) -> String {
    let field = |name: &str, words: &str| {
        if words.trim().is_empty() {
            String::new()
        } else {
            format!("- **{name}:** {}\n", markdown::escape(words))
        }
    };
    let mut details = "\n## All findings (full detail)\n".to_owned();
    for result in results {
        let own: Vec<_> = merged
            .iter()
            .filter(|finding| finding.0[0].0 == result.unit)
            .collect();
        details += &format!("\n### {}\n\n{}.", result.unit, result.state());
        if !result.summary.trim().is_empty() {
            details += &format!(" It said: {}", markdown::escape(&result.summary));
        }
        details += "\n";
        if let Some(opened) = result.opened.as_ref().filter(|opened| !opened.is_empty()) {
            // In a block of its own, so that no file's name can be read as a finding or a verdict.
            details += &format!(
                "{OPENED}{}",
                opened
                    .iter()
                    .map(|file| format!("    {}\n", text::one_line(file)))
                    .collect::<String>()
            );
        }
        for finding in own {
            details += &format!(
                "\n#### {} — {}\n\n- **Location:** {}\n",
                finding.lead().severity.word().to_uppercase(),
                finding.title(),
                place(finding.lead())
            );
            for (position, (unit, raised)) in finding.0.iter().enumerate() {
                let also = format!(
                    "{unit}, as {} at {}: {}",
                    raised.severity.word(),
                    place(raised),
                    raised.title
                );
                details.extend([
                    field("Also raised by", if position > 0 { &also } else { "" }),
                    field("Description", &raised.description),
                    field("Remediation", &raised.remediation),
                ]);
            }
            details += &format!("- **Disposition:** {}\n", finding.disposition().word());
        }
    }
    details
}
