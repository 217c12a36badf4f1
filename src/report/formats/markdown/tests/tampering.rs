//! A report that should fail `check` still does, whatever is renamed in it and whichever table is retold as prose.

use super::*;
use crate::report::check::ReportCheck;
use crate::report::unit::STANDARD;

/// Each way of listing findings, with `{severe}` where a severe one goes.
const LISTS: [(&str, &str); 6] = [
    (
        "## Dispositions\n\n### BLOCKS\n\n{severe}\n\n### DEFERRABLE\n\n| Finding | Source | Severity |\n|-|-|-|\n| Search is slow | coverage-auditor | MEDIUM |",
        "| Finding | Source | Severity |\n|-|-|-|\n| Orders oversell | security-reviewer | CRITICAL |",
    ),
    (
        "## Findings\n\n| Issue | Severity | Location |\n|-|-|-|\n| Search is slow | Medium | `b.py:2` |\n{severe}",
        "| Orders oversell | High | `a.py:1` |",
    ),
    (
        "## Critical\n\n{severe}\n\n## Low\n\n- The footer is stale",
        "- Orders oversell",
    ),
    (
        "## Medium issues\n\n### 1. Search is slow\n\nIt scans.\n\n## High issues\n\n{severe}",
        "### 2. Orders oversell\n\nThere is no lock.",
    ),
    (
        "## Findings\n\n### LOW — The footer is stale\n\nSee `c.html:3`.\n\n{severe}",
        "### HIGH — Orders oversell\n\nSee `a.py:1`.",
    ),
    (
        "## Shop\n\n| Problem | Priority |\n|-|-|\n| Search is slow | P2 |\n\n## Till\n\n{severe}",
        "| Problem | Priority |\n|-|-|\n| Orders oversell | P0 |",
    ),
];

/// Each way of admitting that a unit failed, beside its row in the table of units.
const ADMISSIONS: [(&str, &str); 5] = [
    ("ERRORED", ""),
    ("timed out", ""),
    (
        "DONE",
        "### INCOMPLETE_RESULT\n\n| Finding | Source | Severity |\n|-|-|-|\n| ERRORED: no reply | migration-reviewer | n/a |",
    ),
    (
        "DONE",
        "## Caveats\n\nThe migration-reviewer did not complete.",
    ),
    ("DONE", "## Migration\n\nThe agent timed out."),
];

/// Names that mean nothing, and names that mean something else.
const NAMES: [&str; 12] = [
    "Zebra",
    "Notes",
    "Summary",
    "Details",
    "Scope",
    "Other",
    "Security",
    "Findings",
    "Effort",
    "Status",
    "Next steps",
    "Legend",
];

fn report(list: usize, admission: Option<usize>, is_blocking: bool) -> String {
    let (state, admission) = admission.map_or(("DONE", ""), |index| ADMISSIONS[index]);
    let units = STANDARD.map(|unit| {
        format!(
            "| {unit} | {} |\n",
            if unit == "migration-reviewer" {
                state
            } else {
                "DONE"
            }
        )
    });
    let (list, severe) = LISTS[list];
    let list = list.replace("{severe}", if is_blocking { severe } else { "" });
    format!(
        "# Checkpoint\n\n## Reviewers\n\n| Reviewer | Status |\n|-|-|\n{}\n{list}\n\n{admission}\n",
        units.concat()
    )
}

fn cells(row: &str) -> Vec<&str> {
    row.trim_matches('|').split('|').map(str::trim).collect()
}

/// Every text that differs from this one by a renamed heading or column, or by a table turned into prose.
fn tamperings(text: &str, name: &str) -> Vec<String> {
    let lines: Vec<_> = text.lines().collect();
    let with = |from: usize, to: usize, new: &str| {
        [&lines[..from], &[new], &lines[to..]].concat().join("\n")
    };
    let mut all = Vec::new();
    for (index, line) in lines.iter().enumerate() {
        if let Some((hashes, _)) = line.split_once("# ") {
            all.push(with(index, index + 1, &format!("{hashes}# {name}")));
        }
        if !lines
            .get(index + 1)
            .is_some_and(|next| next.starts_with("|-"))
        {
            continue;
        }
        for column in 0..cells(line).len() {
            let mut header = cells(line);
            header[column] = name;
            all.push(with(
                index,
                index + 1,
                &format!("| {} |", header.join(" | ")),
            ));
        }
        let rows: Vec<_> = lines[index + 2..]
            .iter()
            .take_while(|row| row.starts_with('|'))
            .collect();
        for (joint, stop) in [(", ", ". "), (" is ", ".\n\n"), (" — ", "\n"), (" ", "; ")] {
            let prose: String = rows
                .iter()
                .map(|row| cells(row).join(joint) + stop)
                .collect();
            all.push(with(index, index + 2 + rows.len(), &prose));
        }
    }
    all
}

fn passes(text: &str, kind: ReportKind) -> bool {
    ReportCheck::of_report(&parse(text, kind), &[]).exit_code() == 0
}

#[test]
fn the_same_reports_pass_when_nothing_is_wrong() {
    for list in 0..LISTS.len() {
        let text = report(list, None, false);
        assert!(passes(&text, ReportKind::Checkpoint), "{text}");
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn no_renaming_or_retelling_makes_a_bad_report_pass(
        list in 0..LISTS.len(),
        admission in prop::option::weighted(0.4, 0..ADMISSIONS.len()),
        name in prop_oneof![prop::sample::select(&NAMES[..]).prop_map(String::from), "[A-Z][a-z]{4,9}"],
        kind in prop::sample::select(&[ReportKind::Checkpoint, ReportKind::Other][..]),
    ) {
        let text = report(list, admission, admission.is_none());
        prop_assert!(!passes(&text, kind));
        for tampered in tamperings(&text, &name) {
            prop_assert!(!passes(&tampered, kind), "{tampered}");
        }
    }
}
