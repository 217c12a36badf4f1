mod groups;
mod reviewers;
mod settled;
mod shapes;
mod tampering;

use proptest::prelude::*;

use super::*;
use crate::report::Severity;
use crate::report::unit::UnitStatus::{self, Complete, Incomplete, Skipped, Unknown};
use crate::report::unit::short;
use crate::testing::seeded;

fn read(text: &str) -> Report {
    parse(text, ReportKind::Checkpoint)
}

fn statuses(report: &Report) -> Vec<(&str, UnitStatus)> {
    report
        .units
        .iter()
        .map(|unit| (short(&unit.name), unit.status))
        .collect()
}

fn titles(report: &Report) -> Vec<(Severity, &str)> {
    report
        .findings
        .iter()
        .map(|finding| (finding.severity, finding.title.as_str()))
        .collect()
}

const TEMPLATE: &str = "\
---
source_commit: 0123456789abcdef0123456789abcdef01234567
recorded_at: 2026-03-01T10:00:00.5+01:00
worktree_dirty: null
---

# Checkpoint — 2026-03-01

| Field | Value |
|---|---|
| Reviewer | security — DONE |
| Reviewer | migration-reviewer — ERRORED, out of turns |
| Batch result | one ERRORED, zero DEFERRED |

| Reviewer | CRITICAL | HIGH | MEDIUM | LOW |
|---|---|---|---|---|
| security | 0 | 1 | 1 | 0 |
| coverage-auditor | 0 | 0 | 0 | 0 |
| **Total** | **0** | **1** | **2** | **0** |

### DEFERRABLE — real

| Finding | Source | Severity |
|---|---|---|
| Input checks are incomplete | security | MEDIUM |
| S-2 — `a | b` reaches the shell | security; auth | HIGH, as reported |

## All findings

### Security

Incomplete escaping is the theme here.

#### S-2 — shell injection

- **Location:** `src/run.rs:12–14`; `src/b.rs:1`
- **Confidence:** LOW
";

#[test]
fn the_template_is_read_in_full() {
    let report = read(TEMPLATE);
    assert_eq!(
        (
            report.anchors.recorded_at.unwrap().to_string().as_str(),
            report.anchors.worktree_dirty
        ),
        ("2026-03-01T09:00:00.5Z", None)
    );
    assert_eq!(
        statuses(&report),
        [
            ("security", Complete),
            ("migration", Incomplete),
            ("coverage", Complete)
        ]
    );
    assert_eq!(
        report
            .units
            .iter()
            .map(|unit| unit.words())
            .collect::<Vec<_>>(),
        [
            "finished",
            "INCOMPLETE: ERRORED, out of turns",
            "0 reported, completion not stated"
        ]
    );
    assert_eq!(
        titles(&report),
        [
            (Severity::High, "S-2 — `a | b` reaches the shell"),
            (Severity::Medium, "Input checks are incomplete")
        ]
    );
    assert_eq!(
        (
            report.findings[0]
                .location
                .as_ref()
                .unwrap()
                .to_string()
                .as_str(),
            report.findings[0].units.len()
        ),
        ("src/run.rs:12", 2)
    );
    assert_eq!(
        (report.tally().as_str(), report.blocking()),
        ("2 findings, but the report states 3", 0)
    );
}

#[test]
fn it_reads_the_same_as_people_retype_it() {
    let original = read(TEMPLATE);
    for retyped in [
        TEMPLATE.replace('\n', "\n\n"),
        TEMPLATE.replace('—', "-"),
        TEMPLATE.replace("\n- ", "\n* "),
        TEMPLATE.replace("DEFERRABLE", "Deferrable"),
        format!("# Notes\n\n{TEMPLATE}"),
    ] {
        let report = read(&retyped);
        assert_eq!(
            (statuses(&report), report.findings.len(), &report.anchors),
            (statuses(&original), 2, &original.anchors),
            "{retyped}"
        );
    }
}

#[test]
fn an_incomplete_unit_is_found_wherever_it_is_admitted() {
    let counts = "| Reviewer | CRITICAL | HIGH |\n|-|-|-|\n| migration | 0 | 0 |\n\n";
    for admission in [
        "### INCOMPLETE_RESULT\n\n- migration-reviewer: no answer",
        "### INCOMPLETE_RESULT\n\nThe migration-reviewer never returned.",
        "| Unit | Terminal |\n|-|-|\n| migration | CANCELLED |",
        "| Finding | Source | Disposition |\n|-|-|-|\n| timed out | migration | INCOMPLETE_RESULT |",
        "### Migration\n\nNo result was received.",
        "### Migration — DEFERRED",
        "Migration-reviewer timed out (twice).",
        "```\nan open fence\n\n### Migration\n\n**ERRORED.**",
    ] {
        assert_eq!(
            statuses(&read(&format!("{counts}{admission}"))),
            [("migration", Incomplete)],
            "{admission}"
        );
    }
}

#[test]
fn incompleteness_that_names_no_unit_is_still_not_clean() {
    for text in [
        "The verdict is **INCOMPLETE**.",
        "| Disposition | Count |\n|-|-|\n| INCOMPLETE_RESULT | 1 |",
        "### INCOMPLETE_RESULT\n\nEvidence was lost.",
    ] {
        assert_eq!(read(text).headline(), "incomplete", "{text}");
    }
}

#[test]
fn free_form_reports_give_their_findings_and_units() {
    let report = read(
        "Fleet: security, coverage. Migration-reviewer skipped (no database). Gates: security PASS.\n\n\
         ## Blocks the release\n\n### HIGH — Keys in logs\n\n`src/log.rs:4`.\n\n- LOW detail of the above\n\n\
         ## MEDIUM (1) — soon\n\n### 1. No limit\n\n**File:line** `api.ts:9`\n\n\
         ## NEEDS-TRIAGE (1)\n\n### 1. Docs\n\n## Accepted\n\n- CRITICAL must be fixed first\n- LOW `a.sh:2` — piped installer\n- High availability is fine",
    );
    assert_eq!(
        statuses(&report),
        [
            ("security", Complete),
            ("coverage", Unknown),
            ("migration", Skipped)
        ]
    );
    assert_eq!(
        titles(&report),
        [
            (Severity::High, "Keys in logs"),
            (Severity::Medium, "No limit")
        ]
    );
    assert_eq!(
        (
            report.triage_items.len(),
            report
                .findings
                .iter()
                .filter_map(|f| f.location.as_ref()?.line)
                .sum::<usize>()
        ),
        (1, 13)
    );
    assert!(
        report
            .resolved
            .iter()
            .any(|item| item.title == "`a.sh:2` — piped installer")
    );
}

#[test]
fn what_cannot_be_made_out_is_never_zero_findings() {
    for text in [
        "",
        "# Notes\n\nAll sorts of trouble.",
        "### BLOCKS\n\nThe token leaks, see below.",
        "### BLOCKS\n\n> The token leaks.",
        "### BLOCKS\n\n```\nThe token leaks.\n```\n\n### DEFERRABLE\n\nNone.",
        "| Severity | Count |\n|-|-|\n| Total | 4 |\n\n### BLOCKS\n\nNone.",
    ] {
        assert!(
            read(text)
                .tally()
                .starts_with("findings could not be recognised"),
            "{text}"
        );
    }
    assert_eq!(
        read("### BLOCKS\n\n- None\n\n### DEFERRABLE\n\nNone.").tally(),
        "0 findings"
    );
}

#[test]
fn a_failure_that_is_only_quoted_still_counts() {
    let report =
        read("## Incomplete results\n\n> security-reviewer timed out\n\n### BLOCKS\n\nNone.");
    assert_eq!(statuses(&report), [("security", Incomplete)]);
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn any_mangling_is_survived_and_spans_stay_in_the_text(cuts in prop::collection::vec((0..TEMPLATE.len(), 0_usize..30, "[|#`é(—:\n -]{0,4}"), 0..8)) {
        let mut text: Vec<char> = TEMPLATE.chars().collect();
        for (at, length, insert) in cuts {
            text.splice(at.min(text.len())..(at + length).min(text.len()), insert.chars());
        }
        let text: String = text.into_iter().collect();
        prop_assert!(read(&text).items().all(|finding| finding.detail.clone().is_none_or(|span| text.get(span).is_some())));
    }
}
