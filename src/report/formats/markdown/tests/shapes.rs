//! One example of each shape that reports take, and of each way of not being understood.

use super::*;
use crate::report::Trust;

pub fn audit(text: &str) -> Report {
    parse(text, ReportKind::Other)
}

/// Critical, high, medium and low.
pub fn counts(report: &Report) -> [usize; 4] {
    [
        Severity::Critical,
        Severity::High,
        Severity::Medium,
        Severity::Low,
    ]
    .map(|severity| report.count(severity))
}

pub const ONE_LOW: &str =
    "| Finding | Severity |\n|-|-|\n| The footer has last year's date | Low |\n";

#[test]
fn the_ordinary_shapes_are_read_with_no_doubt() {
    let shapes = [
        (
            "## 1. Critical — stock\n### 1.1 Orders oversell\nNo lock.\n### 1.2 Prices go negative\n## 2. High — sign-in\n### 2.1 No lockout",
            [2, 1, 0, 0],
        ),
        (
            "## 🔴 Critical Issues (today)\n### 1. Orders oversell\n**File:** `a.py:1`\n## 🟡 Medium Priority\n### 2. Slow search\n## Ideas\n### Wish lists\nLater.",
            [1, 0, 1, 0],
        ),
        (
            "## Critical Issues (Must Fix)\nNone identified. It is sound.\n## Major Concerns\n1. **No lockout**\n   - Location: `a.py:1`\n2. No audit log\n## Nits\n- A typo",
            [0, 2, 0, 1],
        ),
        (
            "## Critical\n\n**1. Orders oversell**\n\nNo lock.\n\n- two buyers\n- one item\n\n**2. Prices go negative**\n",
            [2, 0, 0, 0],
        ),
        (
            "## Findings\n\n**High:**\n- No lockout\n- No audit log\n\n**Low:**\n- A typo",
            [0, 2, 0, 1],
        ),
        (
            "## Findings\n### S-1 CRITICAL: Orders oversell\n### [P1] No lockout\n### Slow search (Medium)\n### HIGH-002: No audit log\n### A typo — low",
            [1, 2, 1, 1],
        ),
        (
            "## Findings\n### F-1\n- **Severity:** Important\n- **File:** a.py:1\n#### Fix\nLock.\n### F-2\n- **Severity:** Minor",
            [0, 1, 0, 1],
        ),
        (
            "### No lockout\n| Field | Value |\n|-|-|\n| Severity | High |\n| File | a.py:1 |",
            [0, 1, 0, 0],
        ),
        (
            "- [HIGH] No lockout\n- **Low**: A typo\n\n**CRITICAL:** Orders oversell",
            [1, 1, 0, 1],
        ),
        (
            "Key: P0 is critical.\n\n| Problem | Priority |\n|-|-|\n| Orders oversell | P0 |\n| No lockout | 🟠 Major |\n| Slow search | MED |",
            [1, 1, 1, 0],
        ),
        (
            "## Shop\n| # | Sev | Description |\n|-|-|-|\n| 1 | Low | A typo |\n## Till\n| # | Sev | Description |\n|-|-|-|\n| 1 | Critical | Orders oversell |",
            [1, 0, 0, 1],
        ),
        (
            "## Summary\n| Issue | Severity |\n|-|-|\n| Brute force | High |\n## Detail\n### Finding 1: No lockout\n**Severity:** HIGH\n## Next steps\n1. **HIGH:** add one",
            [0, 1, 0, 0],
        ),
        (
            "### HIGH\n| ID | Summary |\n|-|-|\n| F-1 | No lockout |\n### LOW\n| ID | Summary |\n|-|-|\n| F-2 | A typo |\n## BLOCKS\n1. **F-1** — Brute force",
            [0, 1, 0, 1],
        ),
        (
            "Found: 1 high, 0 medium.\n\n| Measure | Count |\n|-|-|\n| Total lines | 900 |\n\n## High\n- No lockout",
            [0, 1, 0, 0],
        ),
        (
            "## High\n### Backend\n- No lockout\n- No audit log\n### Shop\n- Scripts run in reviews",
            [0, 3, 0, 0],
        ),
        (
            "## Summary\n- No critical or high severity issues.\n## Medium\n- Slow search\n## Next steps\n1. Add an index",
            [0, 0, 1, 0],
        ),
        (
            "## Concerns\n- `HIGH`: No lockout\n- `[P3]` A typo",
            [0, 1, 0, 1],
        ),
        (
            "| Finding | Severity |\n|-|-|\n| Slow search | Should fix |\n| A typo | Note |",
            [0, 0, 1, 1],
        ),
        (
            "0 blocking / 0 high this round.\n\n## Checked\n- The lock at `a.py:1` holds.",
            [0; 4],
        ),
        (
            "No high issues.\n## Earlier concerns\n| Concern | Status |\n|-|-|\n| No lockout | Fixed |\n## Low\n- A typo\n## No findings in\n- the till",
            [0, 0, 0, 1],
        ),
        (
            "---\nfiles:\n  - a.py\nhigh: 1\n---\n<!-- list each finding -->\n## High\n- No lockout",
            [0, 1, 0, 0],
        ),
        ("Every file was read. No issues found.", [0; 4]),
    ];
    for (text, expected) in shapes {
        let report = audit(text);
        assert_eq!(
            (counts(&report), &report.unsure[..], report.stated_total),
            (expected, &[][..], None),
            "{text}"
        );
    }
}

#[test]
fn what_is_resolved_or_accepted_is_kept_apart_and_never_blocks() {
    for resolved in [
        "## Resolved since May\n| Issue | Severity |\n|-|-|\n| No lockout | High |",
        "- [x] [HIGH] No lockout",
        "## Accepted risks\n- HIGH: No lockout",
        "## High (all fixed)\n- No lockout",
        "### HIGH — No lockout\n**Status:** ✅ Fixed in a1b2c3d",
        "### HIGH — No lockout (fixed)",
        "| Issue | Severity | Status |\n|-|-|-|\n| No lockout | High | Won't fix |",
    ] {
        let report = audit(&format!("{ONE_LOW}\n{resolved}"));
        assert_eq!(
            (
                counts(&report),
                report.resolved.len(),
                report.needs_attention()
            ),
            ([0, 0, 0, 1], 1, false),
            "{resolved}"
        );
    }
}

#[test]
fn what_only_sounds_resolved_still_blocks() {
    for open in [
        "### HIGH — No lockout\n**Status:** Not fixed",
        "### HIGH — No lockout\n**Status:** Fixed, but only for staff",
        "### HIGH — Old parser\n**Status:** Fixed in 3.0.7",
        "### HIGH — Fixed-size buffer overflows",
        "## Resolved\n| Issue | Severity | Status |\n|-|-|-|\n| No lockout | High | Reopened |",
        "## Resolved\n- H-1: HIGH — Weak hash\n## Open\n### H-1: No lockout\nSeverity: High",
    ] {
        assert_eq!(audit(open).blocking(), 1, "{open}");
    }
}

#[test]
fn a_failure_is_found_however_it_is_told() {
    for (told, named) in [
        (
            "## Caveats\n- The dependency-reviewer did not complete: it hung.",
            &["dependency"][..],
        ),
        (
            "**Agents finished:** 4 of 6\n**Agents failed:** migration-reviewer, style-agent",
            &["migration", "style-agent"],
        ),
        (
            "> The security and migration reviewers both timed out.",
            &["migration", "security"],
        ),
        ("### Security\nThe agent ran out of context.", &["security"]),
        (
            "| Who | How |\n|-|-|\n| security-reviewer | ran |\n| coverage-auditor | failed (timeout) |",
            &["coverage"],
        ),
        (
            "| Agent | Status |\n|-|-|\n| Code Quality | ❌ |",
            &["code-quality"],
        ),
        ("**2 of 6 reviewers did not finish**", &[]),
        ("Only 4/6 agents returned.", &[]),
        ("## Agent failures\n- style-reviewer: no output", &["style"]),
        ("Two of the five review agents never came back.", &[]),
        ("Failed agents: 1", &[]),
    ] {
        let report = audit(&format!("{ONE_LOW}\n{told}"));
        let failed = report.units_with(Incomplete).map(|unit| short(&unit.name));
        assert_eq!(
            (
                matches!(report.trust(), Trust::Incomplete(_)),
                &failed.collect::<Vec<_>>()[..]
            ),
            (true, named),
            "{told}"
        );
    }
}

#[test]
fn a_failure_that_is_denied_or_is_the_codes_own_is_none() {
    for text in [
        "**Agents completed:** 5/5\n**Agents failed:** none",
        "No reviewer timed out, and none ERRORED.",
        "Two tests failed before the review. Coverage is incomplete for the till.",
        "### LOW — The upload agent timed out without a message",
        "No critical or high issues were found.",
    ] {
        let report = audit(&format!("{ONE_LOW}\n{text}"));
        assert!(report.trust().is_complete(), "{text}: {:?}", report.trust());
    }
}

#[test]
fn what_is_not_understood_or_does_not_add_up_is_unsure_at_its_line() {
    for (text, line, reason) in [
        (
            "### BLOCKS\nNo lockout on the staff page.",
            2,
            "was not read",
        ),
        (
            "### BLOCKS\nNone, except the leaked key.",
            2,
            "was not read",
        ),
        (
            "## Urgent\n- No lockout\n## Low\n- A typo",
            2,
            "was not read",
        ),
        (
            "There is a critical flaw in the till.",
            1,
            "something severe",
        ),
        ("```\nseverity: CRITICAL\n```", 1, "something severe"),
        ("| Area | Grade |\n|-|-|\n| Till | High |", 3, "table"),
        (
            "| Finding | Severity |\n|-|-|\n| No lockout | Spicy |",
            3,
            "no severity",
        ),
        (
            "| Severity | Count |\n|-|-|\n| High | 2 |",
            3,
            "counts 2 high, and 0",
        ),
        ("Total findings: 4", 1, "counts 4 in all"),
        ("## Medium (2)\n- Slow search", 1, "counts otherwise"),
        ("Verdict: PASS\n## High\n- No lockout", 1, "PASS"),
        ("**Verdict:** Request changes", 1, "against the code"),
        (
            "| Issue | Severity | Status |\n|-|-|-|\n| No lockout | High | Accepted |\n| Slow | Low | Rejected |",
            3,
            "upheld",
        ),
        ("- speed: ❌ failed", 1, "may not have finished"),
        ("**Low:** A typo\n**High:** No lockout", 1, "inside another"),
        (
            "<!-- CRITICAL: the key is in the log -->",
            1,
            "hidden comment",
        ),
        (
            "### LOW — A typo\nSee it. <!-- really a critical bug -->",
            2,
            "hidden comment",
        ),
        (
            "## Critical\n- Orders oversell\n\n<!--\n- **Critical**: no sign-in\n-->",
            4,
            "hidden comment",
        ),
        (
            "<!-- style-reviewer timed out -->",
            1,
            "may not have finished",
        ),
        ("One pass timed out.", 1, "may not have finished"),
    ] {
        let Trust::Unsure(doubts) = audit(&format!("{text}\n\n# More\n\n{ONE_LOW}")).trust() else {
            panic!("not unsure: {text}");
        };
        assert!(
            doubts[0].line == Some(line) && doubts[0].reason.contains(reason),
            "{text}: {doubts:?}"
        );
    }
}

#[test]
fn trouble_told_without_the_usual_words_is_never_passed() {
    for trouble in [
        "Code runs through the upload handler; this must be fixed before release.",
        "Do not merge until the key is rotated.",
        "```json\n{\"findings\": [{\"severity\": \"critical\", \"title\": \"No sign-in\"}]}\n```",
        "Codex was unavailable, so only one model looked.",
        "**Overall risk: HIGH**",
        "🔴 The query is built by hand",
        "Three of the five planned passes were run.",
        "I only had time for the first three files.",
        "- ✅ style\n- ❌ performance",
        "API Error: 529 overloaded_error",
        "## Resolved\n- **HIGH** No lockout (fix reverted)",
        "## Problèmes\n- **LOW**: a typo\n- **Critique** : injection SQL",
        "| Severity | Finding | Status |\n|-|-|-|\n| High | No lockout | Won't fix yet |",
    ] {
        let report = audit(&format!("{ONE_LOW}\n{trouble}\n"));
        assert!(report.needs_attention(), "{trouble}");
    }
    let harmless = audit(&format!(
        "{ONE_LOW}\nNothing must be fixed before release.\n"
    ));
    assert!(!harmless.needs_attention());
}

#[test]
fn no_limit_is_passed_in_silence() {
    let reviewers: String = (0..201)
        .map(|number| format!("| r{number}-agent | DONE |\n"))
        .collect();
    let report = audit(&format!("| Agent | State |\n|-|-|\n{reviewers}\n{ONE_LOW}"));
    assert!(report.unsure[0].reason.contains("limit of 200"));

    let report = audit(&"A critical flaw.\n\n".repeat(150));
    assert!(
        report
            .unsure
            .last()
            .unwrap()
            .reason
            .starts_with("50 more passages")
    );
}

#[test]
fn a_qualified_severity_column_rates_if_it_is_the_only_one() {
    let one = audit("| Finding | Final severity |\n|-|-|\n| Orders oversell | High |");
    assert_eq!((counts(&one), one.unsure.len()), ([0, 1, 0, 0], 0));
    let two = audit(
        "| Finding | Ada's severity | Bob's severity |\n|-|-|-|\n| Orders oversell | Low | High |",
    );
    assert_eq!(two.headline(), "unsure");
}

#[test]
fn a_range_of_ratings_or_a_review_in_a_code_block_is_a_doubt() {
    for (text, headline) in [
        ("- Orders may oversell (P1/P2)", "unsure"),
        ("- Orders may oversell (Medium/High)", "unsure"),
        ("- Orders may oversell (High/Medium)", "unsure"),
        ("- Orders oversell (P1/High)", "1 blocking"),
        (
            "- HIGH: Orders oversell\n\n```\n### HIGH — Prices go negative\n```",
            "unsure, 1 blocking",
        ),
    ] {
        let report = audit(&format!("{text}\n\n# More\n\n{ONE_LOW}"));
        assert_eq!(report.headline(), headline, "{text}");
    }
}

#[test]
fn what_is_said_to_be_fixed_does_not_block_in_silence() {
    let table = "| Finding | Severity |\n|-|-|\n| Orders oversell | High |";
    for (opening, headline) in [
        ("## Applied fixes", "0 found, unconfirmed"),
        (
            "All of the findings were fixed today.",
            "unsure, 1 blocking",
        ),
        ("No open issues remain.", "unsure, 1 blocking"),
        ("All earlier findings were fixed.", "1 blocking"),
    ] {
        let report = audit(&format!("{opening}\n\n{table}"));
        assert_eq!(report.headline(), headline, "{opening}");
    }
}

#[test]
fn rows_with_ids_under_a_severity_are_findings_whatever_their_headers() {
    let report = audit(
        "## Critical\n| ID | Area | Risk |\n|-|-|-|\n| C1 | Stock | Two orders take the last seat |\n| C2 | Till | Low balances are never checked |",
    );
    assert_eq!(
        titles(&report),
        [
            (Severity::Critical, "Two orders take the last seat"),
            (Severity::Critical, "Low balances are never checked")
        ]
    );
}
