//! The ways of rating a group of findings, or one among others.

use super::shapes::{ONE_LOW, audit, counts};

#[test]
fn each_is_counted_under_its_own_rating() {
    for (text, expected) in [
        (
            "## Critical checkout issues (2)\n- Orders oversell\n- Prices go negative",
            [2, 0, 0, 0],
        ),
        (
            "## Major suggestions\n- Add a lockout\n## Optional\n- Rename the till",
            [0, 1, 0, 1],
        ),
        (
            "## Findings — high\n- No lockout\n## Tier 3: low\n- A typo",
            [0, 1, 0, 1],
        ),
        ("### R1 — High / sign-in: no lockout", [0, 1, 0, 0]),
        (
            "## Majors (open)\n1. No lockout\n2. No audit log",
            [0, 2, 0, 0],
        ),
        (
            "## Tier 2 — HIGH: sign-in\n### 2.1 No lockout",
            [0, 1, 0, 0],
        ),
        ("### Tests — HIGH (a gap)\nThe till has none.", [0, 1, 0, 0]),
        (
            "Key: 🟠 high, 🟡 low.\n\n| Severity | Issue |\n|-|-|\n| 🟠 | No lockout |\n| 🟡 | A typo |",
            [0, 1, 0, 1],
        ),
        (
            "## P1\n**P1-1. No lockout.** The form takes any number of tries from one address, so a list of common passwords gets in within the hour.\n\n**P1-2. No audit log.** None.",
            [0, 2, 0, 0],
        ),
        (
            "## Concerns\n- HIGH: No lockout\n## Summary\n### Gravest concerns\n1. Guessing passwords (HIGH)",
            [0, 1, 0, 0],
        ),
        (
            "| ID | Severity | Title |\n|-|-|-|\n| P1 | Low | Slow search |\n## Agreement\n- P1 (search): raised twice.",
            [0, 0, 0, 1],
        ),
        (
            "#### Critical — None\n#### High\n- No lockout",
            [0, 1, 0, 0],
        ),
        ("### HIGH — None of the tests run", [0, 1, 0, 0]),
        (
            "### HIGH — Sign-in (2)\n- No lockout\n- No audit log",
            [0, 2, 0, 0],
        ),
        (
            "### HIGH — Sign-in\n- H-1: No lockout\n- H-2: No audit log",
            [0, 2, 0, 0],
        ),
        (
            "### HIGH-1\n- File: a.py:1\n- Kind: sign-in\n- Why: no lockout",
            [0, 1, 0, 0],
        ),
        (
            "## High\n[HIGH-1] No lockout\nFile: a.py:1\nSeverity: high",
            [0, 1, 0, 0],
        ),
        (
            "**High:**\n1. No lockout\n\n**Low:**\n2. A typo\n3. A slow page",
            [0, 1, 0, 2],
        ),
        (
            "## High\n- No lockout\n## Fix order\n| Priority | Item | Effort |\n|-|-|-|\n| P0 | The lock | small |",
            [0, 1, 0, 0],
        ),
        (
            "| Finding | Severity |\n|-|-|\n| No lockout | High |\n| A tidy till | Positive |",
            [0, 1, 0, 0],
        ),
        ("### 1. Orders oversell (CRITICAL SECURITY)", [1, 0, 0, 0]),
        (
            "BLOCKER a.py:1 — Orders oversell\nMAJOR a.py:2 — No lockout,\nat all\nMINOR a.py:3 — A typo",
            [1, 1, 0, 1],
        ),
        (
            "| ID | Severity | Area |\n|-|-|-|\n| A-1 | high | till |\n| A-2 | low | shop |",
            [0, 1, 0, 1],
        ),
        (
            "| ID | Severity |\n|-|-|\n| A-1 | high |\n### A-1: No lockout\nSeverity: high",
            [0, 1, 0, 0],
        ),
        (
            "<details>\n<summary>Critical (1)</summary>\n\n- Orders oversell\n\n</details>",
            [1, 0, 0, 0],
        ),
        (
            "## P0 — Stops the release\n1. Orders oversell\n2. Prices go negative",
            [2, 0, 0, 0],
        ),
        (
            "## P1 — Critical (blocks merge)\n### 1. Orders oversell",
            [1, 0, 0, 0],
        ),
        (
            "- [P1] No lockout — a.py:1\n\nIn full:\n\n- [P1] No lockout — a.py:1\n  At all.",
            [0, 1, 0, 0],
        ),
        (
            "## High\n- No lockout\n## Next steps\n- Add Gemini timeout",
            [0, 1, 0, 0],
        ),
        ("## Must fix (critical)\n- Orders oversell", [1, 0, 0, 0]),
        (
            "## HIGH — raised by both\n1. No lockout\n2. No audit log",
            [0, 2, 0, 0],
        ),
        (
            "## High\n### The shop and its till\n| # | Issue |\n|-|-|\n| 1 | No lockout |\n| 2 | No audit log |",
            [0, 2, 0, 0],
        ),
        (
            "- **Critical:**\n  - Orders oversell\n    - at noon\n  - Prices go negative\n- **Low:**\n  - A typo",
            [2, 0, 0, 1],
        ),
        (
            "**Critical:**\n- Orders oversell\n\n**Important:**\n- No lockout\n\n**Strengths:**\n- Small modules",
            [1, 1, 0, 0],
        ),
        (
            "## Findings\n- Important: No lockout\n- Warning: Slow search",
            [0, 1, 1, 0],
        ),
        (
            "## Findings\n### 1. No lockout (Important)\n### [S-2] A typo - INFO",
            [0, 1, 0, 1],
        ),
        (
            "## Critical\n**1. Orders oversell** (`a.py`)\n- two buyers\n- one seat",
            [1, 0, 0, 0],
        ),
        (
            "## High\n### Gaps in the sign-in\n- S-1: No lockout\n- S-2: No audit log",
            [0, 2, 0, 0],
        ),
        ("F-1, critical: orders oversell.", [1, 0, 0, 0]),
        (
            "## Findings\n- No lockout\n  - style-reviewer: P1",
            [0, 1, 0, 0],
        ),
        (
            "| Severity | File | Evidence |\n|-|-|-|\n| High | `a.py` | Ten wrong passwords are taken |",
            [0, 1, 0, 0],
        ),
        (
            "| # | Issue | Severity |\n|-|-|-|\n| 1 | Brute force | High |\n### 1. No lockout\nSeverity: High",
            [0, 1, 0, 0],
        ),
        (
            "## High\n- No lockout\n## Open questions\n- Who owns the till?\n## Plan\n| Priority | Action |\n|-|-|\n| P0 | Add one |",
            [0, 1, 0, 0],
        ),
        (
            "Critical: 0 | High: 1 | Low: 0\n## High\n- No lockout",
            [0, 1, 0, 0],
        ),
    ] {
        let report = audit(text);
        assert_eq!(
            (counts(&report), &report.unsure[..]),
            (expected, &[][..]),
            "{text}"
        );
    }
}

#[test]
fn a_heading_that_only_sounds_rated_rates_nothing() {
    for heading in [
        "High-level findings",
        "High confidence findings",
        "Critical path issues",
    ] {
        let report = audit(&format!("## {heading}\n- Slow search"));
        assert_eq!(
            (counts(&report), report.headline().as_str()),
            ([0; 4], "unsure"),
            "{heading}"
        );
    }
}

#[test]
fn what_may_be_miscounted_is_a_doubt() {
    for (text, reason) in [
        ("Critical: 0 | High: 2 | Low: 1", "counts 2 high"),
        ("## Older items (still open)\n- No lockout", "not read"),
        ("## From May\n- H-1: No lockout", "not read"),
        (
            "| Priority | Action |\n|-|-|\n| P0 | Add a lockout |",
            "table",
        ),
        (
            "## Findings\n### 1. No lockout\n- Codex [HIGH]: bad\n- Gemini [LOW]: fine",
            "no severity",
        ),
        (
            "| Issue | Severity |\n|-|-|\n| Slow search | Medium |\n| Brute force | High |\n### Slow search (Medium)\n### No lockout (High)",
            "may repeat",
        ),
    ] {
        let report = audit(&format!("{text}\n\n# More\n\n{ONE_LOW}"));
        let is_doubted = report
            .unsure
            .iter()
            .any(|doubt| doubt.reason.contains(reason));
        assert!(is_doubted, "{text}: {:?}", report.unsure);
    }
}

#[test]
fn an_unknown_section_is_harmless_only_after_every_severe_rank() {
    let (critical, high, other) = (
        "## Critical\nNone.\n",
        "## High\nNone.\n",
        "## Commits\n- Two are untidy\n",
    );
    for (sections, passes) in [
        ([critical, high, other], true),
        ([other, critical, high], false),
        ([critical, other, ""], false),
        (
            [critical, high, "## Commits\n- One has a critical flaw"],
            false,
        ),
    ] {
        let text = sections.concat();
        assert_eq!(!audit(&text).needs_attention(), passes, "{text}");
        assert!(!super::read(&text).unsure.is_empty(), "{text}");
    }
}

#[test]
fn less_usual_groups_and_entries_are_read_with_no_doubt() {
    for (text, wanted) in [
        (
            "## High — Logic\n- [x] **1. The till never locks**\n- [ ] **2. Prices can go negative**\n- [ ] **3. Orders are sold twice**",
            [0, 2, 0, 0],
        ),
        (
            "## HIGH — Prices go negative\n- **What the code does:** subtracts\n- **What it should do**: refuse",
            [0, 1, 0, 0],
        ),
        (
            "## Release blockers (must fix)\n**B1 (old) — TLS is off** `db.rs:5`\nAlways.\n\n**B2 — Two configs clash**\nAt boot.",
            [2, 0, 0, 0],
        ),
        (
            "## Plan 1 review\n### Concerns\n- HIGH: No lockout\n## Plan 2 review\n### Concerns\n- HIGH: Prices go negative",
            [0, 2, 0, 0],
        ),
        (
            "## High\n- Location-based access is skipped\n- Fixed-size buffer overflows",
            [0, 2, 0, 0],
        ),
        (
            "## Critical issues found: 2\n1. No lockout\n2. Prices go negative",
            [2, 0, 0, 0],
        ),
        (
            "**ID**: T-1\n**Title**: No lockout\n**Severity**: High\n\n**Title**: A typo\n**Severity**: Low",
            [0, 1, 0, 1],
        ),
        (
            "Counts: CRITICAL 0 · HIGH 1 · LOW 0.\n## High\n- No lockout",
            [0, 1, 0, 0],
        ),
    ] {
        let report = audit(&format!("# Audit\n{text}"));
        assert_eq!(
            (counts(&report), &report.unsure[..]),
            (wanted, &[][..]),
            "{text}"
        );
    }
}

#[test]
fn a_finding_under_critical_or_high_blocks_and_is_a_doubt() {
    let report = audit("## Critical / high findings\n### C7-01: No lockout\nFile: `a.rs:1`");
    assert_eq!(counts(&report), [0, 1, 0, 0]);
    assert!(
        report
            .unsure
            .iter()
            .any(|doubt| doubt.reason.contains("may be critical"))
    );
}

#[test]
fn counts_with_no_colons_are_checked() {
    let report = audit("Counts: CRITICAL 0, HIGH 2.\n## High\n- No lockout");
    assert_eq!(
        report.unsure[0].reason,
        "it counts 2 high, and 1 could be read"
    );
}

#[test]
fn a_heading_that_may_stand_over_more_than_was_read_is_a_doubt() {
    for (text, reason) in [
        ("## Critical issues found: 2", "counts otherwise"),
        (
            "## Issues\n### Testing — HIGH\n- The till has no tests\n- The fixtures are stale",
            "may list several",
        ),
    ] {
        let report = audit(&format!("{text}\n## Low\n- The footer is stale"));
        assert!(report.unsure[0].reason.contains(reason), "{text}");
    }
}
