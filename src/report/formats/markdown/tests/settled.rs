//! Reports that say that a finding is dealt with, or that nothing blocks.

use super::shapes::{ONE_LOW, audit};
use super::*;

#[test]
fn a_mark_of_a_fix_or_a_dismissal_sets_a_finding_apart() {
    for text in [
        "## Issues found and fixed\n- HIGH: No lockout",
        "## High (1 found, 1 fixed)\n- No lockout",
        "## High\n- No lockout\n  - Fixed: d3efa63",
        "### P1 - Fixed: No lockout",
        "### H-1 [FIXED] No lockout (High)",
        "## High\n- No lockout. FIXED — five tries now",
        "## High\n### No lockout [CONFIRMED NOT VULNERABLE]",
        "## Findings\n### NOT A BUG — No lockout\nThe proxy has one.",
        "| Severity | Finding |\n|-|-|\n| Major (fixed) | No lockout |",
    ] {
        let report = audit(text);
        assert_eq!(
            (report.resolved.len(), report.needs_attention()),
            (1, false),
            "{text}"
        );
    }
}

#[test]
fn a_fix_that_is_not_plain_leaves_it_blocking() {
    for (text, headline) in [
        ("## High (2 found, 1 fixed)\n- No lockout", "1 blocking"),
        ("### HIGH — The key (fixed width) is cut", "1 blocking"),
        ("### HIGH — Not reachable: the sign-in page", "1 blocking"),
        (
            "## High\n- No lockout. FIXED for staff, but not guests",
            "1 blocking",
        ),
        (
            "### HIGH — No lockout\nFix applied: five tries",
            "unsure, 1 blocking",
        ),
        (
            "All high findings were fixed.\n## High\n- No lockout",
            "unsure, 1 blocking",
        ),
        (
            "Status: all items resolved; see the log.\n## High\n- No lockout",
            "unsure, 1 blocking",
        ),
        (
            "## High\nNone.\n### Check of fix\n- The lock holds",
            "unsure",
        ),
        (
            "Two findings, one\nvalid, all corrected:\n- High: No lockout",
            "unsure, 1 blocking",
        ),
        (
            "## High\n- No lockout\n## Round 2\nVerdict: approved",
            "unsure, 1 blocking",
        ),
        (
            "## High\n- No lockout\n## Fix summary\nAdded one.",
            "unsure, 1 blocking",
        ),
        (
            "All low findings were fixed.\n## High\n- No lockout",
            "1 blocking",
        ),
        (
            "| Severity | Found | Fixed |\n|-|-|-|\n| High | 1 | 1 |\n## High\n- No lockout",
            "unsure, 1 blocking",
        ),
    ] {
        assert_eq!(audit(text).headline(), headline, "{text}");
    }
}

#[test]
fn only_a_plain_all_clear_vouches_for_the_rest() {
    for (opening, passes) in [
        ("No actionable findings.", true),
        ("I found no blocking issues.", true),
        ("Must fix before merge: none", true),
        ("Findings:\n- None.", true),
        ("Verdict: approved", true),
        ("Verdict: approve with nits", true),
        ("Critical: 0, high: 0, low: 1", true),
        (
            "Verdict: approved\n\nThe earlier blocker was the lock.",
            true,
        ),
        (
            "Verdict: approved\n\nThe earlier blocker still stands.",
            false,
        ),
        ("No critical findings.", false),
        ("Status: PASS", false),
        ("Verdict: approve with conditions", false),
        ("Verdict: approved — once the key is rotated", false),
    ] {
        let report = audit(&format!(
            "{opening}\n\n{ONE_LOW}\n## Till\nSee the lock at `a.py:1`."
        ));
        assert_eq!(
            !report.needs_attention(),
            passes,
            "{opening}: {:?}",
            report.unsure
        );
    }
}

#[test]
fn an_approval_proves_nothing_of_a_checkpoint() {
    assert!(read("Verdict: approved").needs_attention());
}

#[test]
fn praise_may_name_places_but_nothing_severe() {
    for (praise, passes) in [
        ("A tidy lock at `a.py:1`", true),
        ("One critical flaw only", false),
    ] {
        let report = audit(&format!("{ONE_LOW}\n## Strengths\n- {praise}"));
        assert_eq!(!report.needs_attention(), passes, "{praise}");
    }
}

#[test]
fn what_is_left_open_or_raised_does_not_pass() {
    let row = |severity: &str, header: &str, cell: &str| {
        format!("| Finding | Severity | {header} |\n|-|-|-|\n| No lockout | {severity} | {cell} |")
    };
    for text in [
        "## Fixed\n- HIGH: No log\n### Still open\n- HIGH: No lockout".into(),
        "## Fixed\n- HIGH: No log\n\nThis remains open:\n\n- HIGH: No lockout".into(),
        "No new issues found. The lockout is still open.".into(),
        format!("{ONE_LOW}\n## Notes\nThere is a critical hole in the till."),
        format!("{ONE_LOW}\n## Conclusion\nThis should not be merged."),
        format!("{ONE_LOW}\nTotals: 1C / 2H / 0M / 1L"),
        format!("{ONE_LOW}\n| Area | C | H | M | L |\n|-|-|-|-|-|\n| Till | 0 | 1 | 0 | 1 |"),
        format!("{ONE_LOW}\n| Severity | Previous | Current |\n|-|-|-|\n| High | 0 | 1 |"),
        format!("{ONE_LOW}\n| Package | CVSS |\n|-|-|\n| till | 9.8 |"),
        "## Medium\n### No lockout\nTriage escalated this to HIGH.".into(),
        row("Low → High", "Area", "till"),
        row("~~Low~~ High", "Area", "till"),
        row("Medium", "Triage severity", "High"),
        row("Medium", "Blocks release?", "Yes"),
        row("High", "Status", "Fixed, then reverted"),
        row("High", "Status", "Accepted, fix scheduled"),
    ] {
        assert!(audit(&text).needs_attention(), "{text}");
    }
    for text in [
        "All clear.".into(),
        "All six reviewers finished and found nothing.".into(),
        "## High\nFixed:\n\n- No lockout".into(),
        format!("{ONE_LOW}\n## Notes\nThe till is on a critical path."),
        row("High", "Fixed", "✅"),
    ] {
        assert!(!audit(&text).needs_attention(), "{text}");
    }
}

#[test]
fn a_heading_that_says_fixed_settles_what_is_under_it() {
    for text in [
        "## HIGH — fixed now\n- **The till has no lockout.** It has five tries now.",
        "## Worth doing — FIXED (commit 064e405)\n1. **The till has no lockout (P1).** Five tries.",
        "| Finding | Severity | Verdict |\n|-|-|-|\n| No lockout | High | ✅ Fixed |",
    ] {
        let report = audit(&format!("# Audit\n{text}"));
        assert_eq!(
            (report.resolved.len(), report.findings.len()),
            (1, 0),
            "{text}"
        );
    }
}

#[test]
fn a_word_for_fixed_that_describes_the_code_settles_nothing() {
    for text in [
        "## HIGH — Fixed salt is used for passwords\n1. Make an account.\n2. Read the hash.",
        "## HIGH — Accepted orders can be edited\n1. Accept one.\n2. Edit it.",
        "## HIGH — Patched builds are not signed\n- **Anyone can replace the installer.**",
        "## Findings\n### Closed issues can be edited by anyone\nSeverity: High",
        "## Findings\n### Rejected items still ship\nSeverity: High",
        "## Findings\n### Rejected items in the basket still ship\nSeverity: High",
        "## Findings\n### Salt — FIXED for staff, but not guests\n- HIGH: One salt for all",
        "## High\n### False positives in the fraud filter lock people out\nEvery day.",
        "## Critical\n### Fixed in-memory key signs all tokens\nIt never changes.",
        "## Critical (accepted by both reviewers)\n- One salt for all",
        "| Finding | Severity | Verdict |\n|-|-|-|\n| No lockout | High | Accepted |",
    ] {
        let report = audit(&format!("# Audit\n{text}\n\n## Low\n- The footer is stale"));
        assert!(
            report.blocking() > 0 && report.resolved.is_empty(),
            "{text}"
        );
    }
}

#[test]
fn an_acceptance_with_a_reservation_blocks_and_is_a_doubt() {
    let report = audit(
        "| Finding | Severity | Disposition |\n|-|-|-|\n| No lockout | Major | Accepted; a partial fix is planned |",
    );
    assert_eq!((report.blocking(), report.unsure.len()), (1, 1));
}
