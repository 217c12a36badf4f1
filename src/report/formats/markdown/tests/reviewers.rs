//! Reviewers that failed, were left out or gave no result, under names that are not the standard six.

use super::shapes::{ONE_LOW, audit};
use super::*;

fn with_status(report: &Report, status: UnitStatus) -> Vec<&str> {
    let mut names: Vec<_> = report
        .units_with(status)
        .map(|unit| short(&unit.name))
        .collect();
    names.sort_unstable();
    names
}

#[test]
fn those_that_failed_are_named_and_no_others() {
    for (text, failed) in [
        ("The Grok CLI was unreachable all day.", &["grok"][..]),
        ("## Reviewers\n- ❌ Ada: weekly limit reached", &["ada"]),
        ("### Grok (style) — NOT_REVIEWED", &["grok"]),
        ("## Style review\nERROR", &["style-review"]),
        ("Read by Claude, Qwen (timed out).", &["qwen"]),
        (
            "Claude, Kimi and Qwen all crashed.",
            &["claude", "kimi", "qwen"],
        ),
        ("No findings, Grok timed out.", &["grok"]),
        ("Reviewers: ada, bob (timed out)", &["bob"]),
        ("Reviewers: ada. Lintbot did not run.", &["lintbot"]),
        ("Read by team-codex (timed out).", &["team-codex"]),
        (
            "| Seat | Model | Time |\n|-|-|-|\n| Skeptic | m1 | timed out |",
            &["skeptic"],
        ),
        (
            "| Model | State | Why |\n|-|-|-|\n| Grok | failed | no key |",
            &["grok"],
        ),
        (
            "## Agents\n1. `prober` timed out.\n2. Naming: ❌ failed",
            &["naming", "prober"],
        ),
        ("**Agents used:** ada ✓, bob-two ✗ (no key)", &["bob-two"]),
        (
            "---\nfailed_reviewers:\n  - name: ada\n    why: no key\n---",
            &["ada"],
        ),
        ("---\nfailed_reviewers: [ada, bob]\n---", &["ada", "bob"]),
        (
            "---\nskipped_reviewers:\n  - ada (out of credits, again)\n---",
            &["ada"],
        ),
        (
            "Failed layers: Edge Finder (hung, twice) and naming",
            &["edge-finder", "naming"],
        ),
        (
            "**Failed reviewers:**\n- ada — slow, then silent\n- bob",
            &["ada", "bob"],
        ),
        (
            "| Reviewer | Status | Reason |\n|-|-|-|\n| ada | skipped | over quota |",
            &["ada"],
        ),
    ] {
        let report = audit(&format!("{text}\n\n# More\n\n{ONE_LOW}"));
        assert_eq!(with_status(&report, Incomplete), failed, "{text}");
    }
}

#[test]
fn those_left_out_on_purpose_are_skipped() {
    for (text, skipped) in [
        (
            "Reviewers skipped: Page Speed (no pages, no styles), naming",
            &["naming", "page-speed"][..],
        ),
        (
            "## Skipped reviewers\n- naming: nothing was renamed",
            &["naming"],
        ),
        (
            "The naming-reviewer was skipped, as nothing was renamed.",
            &["naming"],
        ),
        ("Reviewers skipped: none", &[]),
        ("Skipped: 3 slow tests", &[]),
    ] {
        let report = audit(&format!("{text}\n\n# More\n\n{ONE_LOW}"));
        assert_eq!(with_status(&report, Skipped), skipped, "{text}");
        assert!(report.trust().is_complete(), "{text}: {:?}", report.trust());
    }
}

#[test]
fn one_that_may_not_have_run_is_a_doubt_at_its_line() {
    for (text, line) in [
        (
            "| Reviewer | Findings | Time |\n|-|-|-|\n| ada | 1 | 40s |\n| bob | — | 600s (limit) |",
            4,
        ),
        (
            "| Agent | High | Low |\n|-|-|-|\n| ada | 0 | 1 |\n| naming | - | - |",
            4,
        ),
        (
            "| Pass | Found | Took |\n|-|-|-|\n| naming | — | 600s (limit) |",
            3,
        ),
        ("The second review was skipped.", 1),
        ("## Agent failures\nOne hung, was retried and succeeded.", 2),
        (
            "Reviewers: ada. Lintbot did not start, as its server was down.",
            1,
        ),
        ("Models: ada, bob (sign-in failure)", 1),
        ("Nothing from Grok this time, for lack of quota.", 1),
        ("### LOW — Slow search\nIt scans.\n\nGrok timed out.", 4),
        ("When Grok is unavailable, the shop shows an old answer.", 1),
    ] {
        let report = audit(&format!("{text}\n\n# More\n\n{ONE_LOW}"));
        let lines: Vec<_> = report.unsure.iter().map(|doubt| doubt.line).collect();
        assert_eq!(
            (report.headline().as_str(), lines),
            ("unsure", vec![Some(line)]),
            "{text}"
        );
    }
}

#[test]
fn a_roll_of_reviewers_that_all_ran_raises_no_doubt() {
    for text in [
        "Reviewers: ada, quiet-failure-finder. None timed out.",
        "Reviewers: ada, bob\nBuild: the last upload was cancelled by hand",
        "Reviewers failed: 0",
    ] {
        let report = audit(&format!("{text}\n\n# More\n\n{ONE_LOW}"));
        assert!(report.trust().is_complete(), "{text}: {:?}", report.trust());
    }
}

#[test]
fn a_verdict_in_unknown_words_is_no_failure() {
    for (verdict, headline) in [
        ("Ready", "1 finding"),
        ("Splendid", "unsure"),
        ("TIMED_OUT", "incomplete"),
        ("Error", "incomplete"),
    ] {
        let roll = format!("| Reviewer | Verdict |\n|-|-|\n| ada | {verdict} |");
        let report = audit(&format!("{roll}\n\n# More\n\n{ONE_LOW}"));
        assert_eq!(report.headline(), headline, "{verdict}");
    }
}

#[test]
fn a_bare_number_that_timed_out_is_of_reviewers_only_if_they_were_counted() {
    for (text, failures) in [
        ("Run by 4 reviewers; 3 finished, 1 timed out.", 1),
        ("2 reviewers ran 9 tests; 1 timed out.", 0),
    ] {
        assert_eq!(
            audit(&format!("{text}\n\n{ONE_LOW}")).failures.len(),
            failures,
            "{text}"
        );
    }
}

#[test]
fn what_is_said_of_a_reviewer_in_unknown_words_is_a_doubt() {
    let roll = "| Reviewer | Status |\n|-|-|\n| style-reviewer | DONE |\n";
    for (text, is_doubted) in [
        ("The style-reviewer wandered off.", true),
        ("We still await the style-reviewer.", true),
        ("Results from the style-reviewer went astray.", true),
        ("- [ ] style-reviewer", true),
        ("Agent mishaps: 1", true),
        ("Dispatched: 6 · Returned: 4", true),
        ("All but one of the reviewers came through.", true),
        ("This is a partial run.", true),
        ("Run status: PARTIAL", true),
        ("### style-reviewer\nTBD", true),
        ("| Agent | Completed? |\n|-|-|\n| ada | No |", true),
        ("| Agent | Exit code |\n|-|-|\n| ada | 124 |", true),
        (
            "| Agent | Status |\n|-|-|\n| ada | Completed (3 of 41 files) |",
            true,
        ),
        ("The style-reviewer timed out, and finished on retry.", true),
        (
            "The style-reviewer confirmed that failed sign-ins are slowed.",
            false,
        ),
        ("The date was raised by the style-reviewer.", false),
        ("Method: 4 parallel style-reviewer agents", false),
        ("Agents used: 2", false),
        ("### style-reviewer\nNothing to add.", false),
    ] {
        let report = audit(&format!("{roll}\n{ONE_LOW}\n## Run\n{text}"));
        let found = (
            report.needs_attention(),
            with_status(&report, Incomplete).len(),
        );
        assert_eq!(found, (is_doubted, 0), "{text}: {:?}", report.unsure);
    }
}

#[test]
fn a_command_that_did_not_run_is_a_doubt_and_no_reviewer() {
    for told in ["not available", "failed", "was skipped"] {
        let report = audit(&format!(
            "{ONE_LOW}\n## Dependency audit\n`npm audit` {told}."
        ));
        assert!(!report.trust().is_complete(), "{told}");
    }
    let report = audit(&format!(
        "{ONE_LOW}\n## Dependency audit\n`npm audit` not available."
    ));
    assert!(matches!(report.trust(), crate::report::Trust::Unsure(_)));
}

#[test]
fn a_reviewer_whose_state_is_findings_has_finished() {
    let report =
        audit("| Reviewer | Status |\n|-|-|\n| style | findings |\n| speed | findings lost |");
    assert_eq!(
        statuses(&report),
        [("style", Complete), ("speed", Incomplete)]
    );
}
