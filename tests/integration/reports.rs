//! `ca-tui report`, on reports that something else wrote.

use serde_json::{Value, json};

use crate::sandbox::{Sandbox, assert_says, column};

const UNITS: [&str; 6] = [
    "security-reviewer",
    "auth-crypto-reviewer",
    "dependency-reviewer",
    "migration-reviewer",
    "coverage-auditor",
    "architecture-drift-reviewer",
];
const INJECTION: &str = "| HIGH | security-reviewer | src/search.rs:40 | \
                         Search query is built by string concatenation | BLOCKS |";
const REWORDED: &str = "| HIGH | security-reviewer | src/search.rs:52 | \
                        The search query is still built by concatenation | BLOCKS |";
const ROLLBACK: &str =
    "| LOW | migration-reviewer | db/007.sql:1 | Migration has no rollback | DEFERRABLE |";
const UNTESTED: &str =
    "| MEDIUM | coverage-auditor | src/refund.rs:9 | Partial refunds are untested | DEFERRABLE |";
const UNPINNED: &str =
    "| LOW | dependency-reviewer | Cargo.toml:7 | Parser crate is unpinned | DEFERRABLE |";
pub const TASKS: &str = "project/.codearbiter/open-tasks.md";

fn repository() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("project/src/search.rs", "");
    sandbox.commit();
    sandbox
}

/// Writes a report on HEAD, in which the unit named `failed` errored.
fn report(sandbox: &Sandbox, name: &str, failed: &str, findings: &[&str]) {
    let status = |unit: &str| {
        format!(
            "| {unit} | {} |\n",
            if unit == failed {
                "ERRORED"
            } else {
                "complete"
            }
        )
    };
    let text = format!(
        "---\nsource_commit: {}\n---\n\n# Checkpoint {name}\n\n\
         ## Coverage\n\n| Unit | Status |\n|---|---|\n{}\n\
         ## Findings\n\n| Severity | Reviewer | Location | Finding | Disposition |\n\
         |---|---|---|---|---|\n{}\n",
        sandbox.git(&["rev-parse", "HEAD"]),
        UNITS.map(status).concat(),
        findings.join("\n"),
    );
    sandbox.write(format!("project/.codearbiter/checkpoints/{name}.md"), text);
}

fn check(sandbox: &Sandbox, flags: &[&str]) -> Option<i32> {
    sandbox
        .run(&[&["report", "check"], flags].concat())
        .status
        .code()
}

fn findings(sandbox: &Sandbox) -> Value {
    sandbox.json(&["report", "show"])["findings"]["items"].clone()
}

#[test]
fn check_tells_clean_from_blocking_from_not_to_be_relied_on() {
    let sandbox = repository();
    assert_eq!(check(&sandbox, &[]), Some(5));
    report(&sandbox, "2026-03-01", "", &[ROLLBACK]);
    assert_eq!(check(&sandbox, &[]), Some(0));
    report(&sandbox, "2026-03-01-2", "", &[INJECTION]);
    assert_eq!(check(&sandbox, &[]), Some(4));
    report(
        &sandbox,
        "2026-03-01-10",
        "migration-reviewer",
        &[INJECTION],
    );
    assert_eq!(check(&sandbox, &[]), Some(5));
    assert_eq!(check(&sandbox, &["--units", "security"]), Some(5));
    assert_eq!(check(&sandbox, &["2026-03-01.md"]), Some(0));
    assert_eq!(
        check(&sandbox, &["2026-03-01", "--units", "security,licence"]),
        Some(5)
    );
}

const AUDIT: &str =
    "# Audit\n\n## High\n\n- Sign-in has no lockout\n\n## Fixed\n\n- CRITICAL: Orders oversell\n";

#[test]
fn an_unsure_report_fails_check_with_its_line_and_waits_in_the_inbox() {
    let sandbox = repository();
    report(&sandbox, "2026-03-01", "", &[ROLLBACK]);
    report(
        &sandbox,
        "2026-03-08",
        "",
        &[UNPINNED, "\n### BLOCKS\n\nThe signing key leaked."],
    );
    let shown = sandbox.json(&["report", "show"]);
    assert_eq!(
        (&shown["trust"], &shown["unsure"][0]["line"]),
        (&json!("unsure"), &json!(26))
    );
    assert_eq!(check(&sandbox, &[]), Some(5));
    assert_says(sandbox.json(&["status"]), "signing key");
    assert_eq!(sandbox.json(&["report", "diff"])["gone"], json!([]));
}

#[test]
fn a_report_kept_elsewhere_is_read_by_path_and_listed_from_the_config() {
    let sandbox = repository();
    sandbox.write("project/audits/shop-20260308.md", AUDIT);
    sandbox.write("project/audits/till-2026-03-01.md", "No issues found.");
    sandbox.write("project/audits/2026-03-04.md", "No issues found.");
    assert_eq!(check(&sandbox, &["audits/shop-20260308.md"]), Some(4));
    assert_eq!(check(&sandbox, &["audits/2026-03-04.md"]), Some(0));
    let shown = sandbox.json(&["report", "show", "audits/shop-20260308.md"]);
    assert_eq!(
        column(&shown["resolved_items"], "title"),
        json!(["Orders oversell"])
    );

    sandbox.write(".config/ca-tui/config.toml", "reports = [\"audits\"]");
    assert_eq!(
        column(&sandbox.json(&["report", "list"])["reports"], "file"),
        json!([
            "audits/shop-20260308.md",
            "audits/2026-03-04.md",
            "audits/till-2026-03-01.md"
        ])
    );
    report(&sandbox, "2026-03-05", "", &[ROLLBACK]);
    assert_eq!(
        [check(&sandbox, &[]), check(&sandbox, &["2026-03-05"])],
        [Some(5), Some(0)]
    );
}

#[test]
fn a_dismissal_never_hides_a_graver_finding_or_a_neighbour() {
    let sandbox = repository();
    report(&sandbox, "2026-03-01", "", &[ROLLBACK]);
    sandbox.json(&["report", "mark", "1", "dismissed"]);
    for later in [
        ROLLBACK.replace("LOW", "HIGH"),
        ROLLBACK.replace("has no rollback", "drops a table"),
    ] {
        report(&sandbox, "2026-03-08", "", &[&later]);
        assert_eq!(
            column(&findings(&sandbox), "mark"),
            json!([null]),
            "{later}"
        );
    }
}

#[test]
fn a_report_ages_with_the_commits_after_it() {
    let sandbox = repository();
    report(
        &sandbox,
        "2026-03-01",
        "",
        &[
            &INJECTION
                .replace("HIGH", "MEDIUM")
                .replace("BLOCKS", "DEFERRABLE"),
            ROLLBACK,
        ],
    );
    sandbox.write("project/src/search.rs", "// Changed.");
    sandbox.commit();
    assert_eq!(
        [
            check(&sandbox, &["--max-behind", "1"]),
            check(&sandbox, &["--max-behind", "0"])
        ],
        [Some(0), Some(5)]
    );
    assert_eq!(findings(&sandbox)[0]["changed_since"], true);
}

#[test]
fn diff_tells_what_is_gone_from_what_was_not_rechecked() {
    let sandbox = repository();
    report(&sandbox, "2026-03-01", "", &[INJECTION, ROLLBACK, UNTESTED]);
    report(
        &sandbox,
        "2026-03-08",
        "migration-reviewer",
        &[REWORDED, UNPINNED],
    );
    let diff = sandbox.json(&["report", "diff"]);
    assert_eq!(
        ["new", "still_open", "gone", "not_rechecked"].map(|list| column(&diff[list], "title")),
        [
            "Parser crate is unpinned",
            "The search query is still built by concatenation",
            "Partial refunds are untested",
            "Migration has no rollback",
        ]
        .map(|title| json!([title]))
    );
}

#[test]
fn a_mark_follows_its_finding_and_changes_nothing_in_the_project() {
    let sandbox = repository();
    report(&sandbox, "2026-03-01", "", &[INJECTION, ROLLBACK]);
    sandbox.commit();
    let id = &findings(&sandbox)[0]["id"];
    sandbox.json(&[
        "report",
        "mark",
        id.as_str().unwrap(),
        "confirmed",
        "--reason",
        "Reproduced",
    ]);
    assert_eq!(sandbox.git(&["status", "--short"]), "");

    report(&sandbox, "2026-03-08", "", &[UNPINNED, REWORDED]);
    assert_eq!(
        column(&findings(&sandbox), "mark_reason"),
        json!(["Reproduced", null])
    );
    assert_says(
        &sandbox.json(&["report", "export", "--format", "markdown"])["markdown"],
        "Reproduced",
    );
    assert_eq!(
        sandbox.error(&["report", "mark", "nonesuch", "dismissed"]),
        "not_found"
    );
}

#[test]
fn both_exports_say_that_a_run_was_incomplete() {
    let sandbox = repository();
    report(&sandbox, "2026-03-01", "migration-reviewer", &[INJECTION]);
    let run = &sandbox.json(&["report", "export", "--format", "sarif"])["runs"][0];
    assert_eq!(run["invocations"][0]["executionSuccessful"], false);
    let place = &run["results"][0]["locations"][0]["physicalLocation"];
    assert_eq!(
        (
            &place["artifactLocation"]["uri"],
            &place["region"]["startLine"]
        ),
        (&json!("src/search.rs"), &json!(40))
    );
    let hand_off = sandbox.json(&["report", "export", "--format", "markdown"])["markdown"]
        .to_string()
        .to_lowercase();
    ["incomplete", "migration-reviewer", "src/search.rs:40"]
        .into_iter()
        .for_each(|words| assert_says(&hand_off, words));
}

pub fn with_deferrable_findings() -> Sandbox {
    let sandbox = repository();
    report(&sandbox, "2026-03-01", "", &[INJECTION, ROLLBACK, UNTESTED]);
    sandbox
}

#[test]
fn harvest_offers_rows_but_never_creates_the_board() {
    let sandbox = with_deferrable_findings();
    assert_says(
        &sandbox.json(&["report", "harvest"])["paste"],
        "- [ ] Migration has no rollback",
    );
    assert!(!sandbox.home.join(TASKS).exists());
}

#[test]
fn harvests_at_once_or_from_a_later_report_add_each_finding_once() {
    let sandbox = with_deferrable_findings();
    sandbox.write(TASKS, "# Tasks\n\n## In-flight\n- [ ] Mine\n");
    let harvests = [(); 4].map(|()| sandbox.start(&["--json", "report", "harvest"], ""));
    assert_eq!(
        harvests
            .map(|harvest| harvest.json()["added"].as_u64().unwrap())
            .iter()
            .sum::<u64>(),
        2
    );
    report(&sandbox, "2026-03-08", "", &[UNPINNED, ROLLBACK]);
    assert_eq!(sandbox.json(&["report", "harvest"])["added"], 1);
    assert_eq!(sandbox.read(TASKS).matches("- [ ]").count(), 4);
}

#[test]
fn harvest_takes_only_what_was_chosen_and_refuses_what_cannot_wait() {
    let sandbox = with_deferrable_findings();
    sandbox.write(TASKS, "## In-flight\n");
    let ids = column(&findings(&sandbox), "id");
    assert_eq!(
        sandbox.error(&["report", "harvest", "--only", ids[0].as_str().unwrap()]),
        "not_now"
    );
    sandbox.json(&["report", "harvest", "--only", ids[1].as_str().unwrap()]);
    assert_eq!(
        sandbox.read(TASKS),
        "## In-flight\n- [ ] Partial refunds are untested  (from checkpoint-2026-03-01#deferrable-2)\n"
    );
}

#[test]
fn outside_a_project_no_command_acts_on_one_that_an_agent_once_asked_from() {
    let sandbox = Sandbox::new();
    sandbox.write("project/active.md", "");
    sandbox.json(&["question", "ask", "--task", "export", "Which?"]);
    let elsewhere = sandbox.write("elsewhere/notes.txt", "");
    let run = |arguments: &[&str]| {
        let mut command = sandbox.program(crate::sandbox::BINARY);
        command
            .current_dir(elsewhere.parent().unwrap())
            .args(arguments)
            .output()
            .unwrap()
    };
    assert_says(
        String::from_utf8_lossy(&run(&["question", "list"]).stdout),
        "export",
    );
    assert_says(
        String::from_utf8_lossy(&run(&["report", "sweep"]).stderr),
        "there is no project here",
    );
    sandbox.write("elsewhere/audit.md", AUDIT);
    assert_eq!(run(&["report", "check", "audit.md"]).status.code(), Some(4));
}
