//! Faults that other readers and writers of these files have had.

use std::fs;
use std::path::Path;

use super::details::ReportDetails;
use super::export::checkpoint;
use super::formats::markdown::parse;
use super::model::ReportKind;
use super::overrides::Overrides;
use super::unit::UnitStatus;
use super::{ReportCatalog, compare, harvest, marks};
use crate::core::Context;
use crate::testing::folder;

const ROW: &str = "[2026-02-03T04:05:06Z] | BY: dev@example.com | GATE: G-1 | REASON: urgent\n";
const DEFERRABLE: &str = "### DEFERRABLE\n\n| ID | Finding | Source | Severity |\n|-|-|-|-|\n| D-1 | Cap the page size | security | MEDIUM |\n";

fn since(log: &str, marker: &str) -> usize {
    Overrides::count(log.as_bytes(), Some(marker.as_bytes()))
        .since_checkpoint
        .unwrap()
}

#[test]
fn a_marker_that_is_not_a_count_hides_no_override() {
    for marker in [
        "1750000000",
        "2026-06-01T00:00:00Z",
        "-1",
        "4",
        "2.0",
        "1 2",
        "",
        "\u{feff}2",
    ] {
        assert_eq!(since(&ROW.repeat(3), marker), 3, "{marker}");
    }
    assert_eq!(
        ["+2", "02\n", "1_0"].map(|marker| since(&ROW.repeat(12), marker)),
        [10, 10, 2]
    );
}

#[test]
fn mode_changes_are_not_overrides_but_a_reason_may_mention_one() {
    assert_eq!(
        since(
            "t | BY: a | MODE: ops enter | NOTE: x\rt | BY: a | DEV:exit\nt | BY: a | REASON: undo DEV: enter\n  # note\n\n",
            "0"
        ),
        1
    );
}

#[test]
fn utf16_at_the_end_and_a_mark_at_the_start_count_as_upstream_counts_them_and_are_named() {
    let appended = ROW
        .replace('\n', "\r\n")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect::<Vec<_>>();
    for (log, total, cause) in [
        ([ROW.as_bytes(), &appended].concat(), 4, "NUL"),
        (format!("\u{feff}# log\n{ROW}").into(), 2, "byte-order mark"),
    ] {
        let overrides = Overrides::count(&log, None);
        assert!(
            overrides.total == Some(total) && overrides.warnings[0].contains(cause),
            "{overrides:?}"
        );
    }
}

#[test]
fn the_counter_returns_to_zero_after_a_sweep() {
    let project = folder(&[(
        ".codearbiter/overrides.log",
        &format!("{ROW}t | DEV: enter\nt | DEV: exit\n"),
    )]);
    checkpoint::mark_checkpoint(project.path()).unwrap();
    assert_eq!(Overrides::read(project.path()).since_checkpoint, Some(0));
}

#[test]
fn a_row_of_zeros_does_not_outweigh_an_error() {
    let text = "| Reviewer | CRITICAL | HIGH | MEDIUM | LOW |\n|-|-|-|-|-|\n| dependency-reviewer | 0 | 0 | 0 | 0 |\n\n\
                ### INCOMPLETE_RESULT\n\n| Finding | Source | Severity |\n|-|-|-|\n| ERRORED: no reply | dependency-reviewer | n/a |";
    let report = parse(text, ReportKind::Checkpoint);
    assert_eq!(
        (
            report.units[0].status,
            report.findings.len(),
            report.headline().as_str()
        ),
        (UnitStatus::Incomplete, 0, "incomplete")
    );
}

#[test]
fn not_errored_does_not_mean_complete() {
    let report = parse(
        "| Field | Value |\n|-|-|\n| Reviewer | coverage-auditor — DEFERRED |\n| Reviewer | security-reviewer — TIMED_OUT |",
        ReportKind::Checkpoint,
    );
    assert_eq!(report.units_with(UnitStatus::Incomplete).count(), 2);
}

#[test]
fn a_marker_never_takes_the_place_of_a_title() {
    let report = parse(
        "### NON_BLOCKING\n| Finding | Source | Severity |\n|-|-|-|\n| The guide is stale [NEEDS-TRIAGE] | drift | LOW |",
        ReportKind::Checkpoint,
    );
    assert_eq!(
        (
            report.findings[0].title.as_str(),
            report.findings[0].needs_triage
        ),
        ("The guide is stale", true)
    );
}

#[test]
fn anchors_never_come_from_the_marker_or_the_name() {
    let project = folder(&[
        (".codearbiter/checkpoints/2026-02-03.md", DEFERRABLE),
        (".codearbiter/last-checkpoint", "1"),
    ]);
    let opened = ReportDetails::new(
        &Context::at_home(project.path()),
        project.path(),
        ReportCatalog::of(&Context::at_home(project.path()), project.path(), 0)
            .find(None)
            .unwrap(),
        None,
    );
    assert_eq!(
        opened.anchors(),
        ["commit unknown", "time unknown", "tree state unknown"]
    );
}

#[test]
fn a_harvest_takes_the_finding_column_once_and_keeps_a_row_added_meanwhile() {
    let project = folder(&[
        (".codearbiter/checkpoints/2026-02-03-2.md", DEFERRABLE),
        (".codearbiter/open-tasks.md", "## In-flight\r\n"),
    ]);
    let (cx, board) = (
        Context::at_home(project.path()),
        project.path().join(".codearbiter/open-tasks.md"),
    );
    let opened = ReportDetails::new(
        &cx,
        project.path(),
        ReportCatalog::of(&Context::at_home(project.path()), project.path(), 0)
            .find(None)
            .unwrap(),
        None,
    );
    let plans =
        [(); 2].map(|()| harvest::plan(&cx, project.path(), harvest::candidates(&opened)).unwrap());
    fs::write(&board, "## In-flight\r\n- [ ] other\r\n").unwrap();
    plans
        .into_iter()
        .for_each(|plan| drop(plan.apply(&cx).unwrap()));
    assert_eq!(
        fs::read_to_string(&board).unwrap(),
        "## In-flight\r\n- [ ] Cap the page size  (from checkpoint-2026-02-03-2#deferrable-1)\r\n- [ ] other\r\n"
    );
}

#[test]
fn two_sweeps_never_choose_one_name() {
    let project = folder(&[]);
    let publish =
        |text| checkpoint::publish(project.path(), jiff::civil::date(2026, 2, 3), text).unwrap();
    let paths = std::thread::scope(|scope| {
        ["a", "b", "c"]
            .map(|text| scope.spawn(move || publish(text)))
            .map(|sweep| sweep.join().unwrap())
    });
    assert_eq!(
        paths.map(|path| fs::read_to_string(path).unwrap()),
        ["a", "b", "c"]
    );
}

#[test]
fn only_real_unfinished_tasks_are_open_and_a_near_miss_is_pointed_out() {
    let (open, warnings) = harvest::survey(
        "- [x] old  (done 2026-02-01)\n- [ ] open\n  - Desc: more\n- [ ]\n-[ ] slip\n",
    );
    assert_eq!(
        (open, warnings),
        (
            1,
            vec!["open-tasks.md:5 is not read as a task: -[ ] slip".into()]
        )
    );
}

#[test]
fn a_lens_that_was_planned_and_never_launched_is_incomplete() {
    for plan in [
        r#""waves: 1=[appsec] 2=[fairness] scope=[src]""#,
        r#"{"order": ["appsec", "fairness"], "skipped_lenses": ["infra"], "lens_models": ["big"]}"#,
        r#"{"waves": [["appsec"], ["fairness"]], "scope": ["src"]}"#,
    ] {
        let log = format!(
            "{{\"event\":\"run-started\",\"detail\":{plan}}}\n{{\"event\":\"lens-completed\",\"lens\":\"appsec\"}}\n"
        );
        let project = folder(&[(".codearbiter/reports/2026-02-02-root/run.jsonl", &log)]);
        let catalog = ReportCatalog::of(&Context::at_home(project.path()), project.path(), 1);
        let report = catalog.entries()[0].report();
        let lenses: Vec<_> = report
            .units
            .iter()
            .map(|unit| (unit.name.as_str(), unit.status))
            .collect();
        assert_eq!(
            lenses,
            [
                ("appsec", UnitStatus::Complete),
                ("fairness", UnitStatus::Incomplete)
            ]
        );
    }
}

#[test]
fn an_interrupted_tribunal_is_shown_as_far_as_it_got() {
    let project = folder(&[
        (
            ".codearbiter/reports/2026-02-02-root/run.jsonl",
            "{\"event\":\"run-started\"}\n{\"event\":\"lens-launched\",\"lens\":\"infra\"}\n{\"eve",
        ),
        (
            ".codearbiter/reports/2026-02-02-root/findings/infra/infra-001.json",
            r#"{"id":"infra-001","title":"Root shell","severity":"low"}"#,
        ),
        (
            ".codearbiter/reports/2026-02-02-root/findings/infra/infra-002.json",
            "",
        ),
        (
            ".codearbiter/reports/2026-02-02-root/triage.jsonl",
            "{\"id\":\"infra-001\",\"final_severity\":\"high\"}\n{\"id\":\"infra-001\",\"issue_ref\":\"1\"}\n",
        ),
    ]);
    let report = ReportCatalog::of(&Context::at_home(project.path()), project.path(), 1).entries()
        [0]
    .report();
    assert_eq!(
        (
            report.units[0].status,
            report.failures.len(),
            report.warnings.len()
        ),
        (UnitStatus::Incomplete, 1, 2)
    );
    assert_eq!(
        (report.findings.len(), report.count(super::Severity::High)),
        (1, 1)
    );
}

#[test]
fn a_tribunal_shows_its_commit_and_an_unverified_finding_neither_blocks_nor_passes() {
    let run = ".codearbiter/reports/2026-02-02-root";
    let files = [
        (
            "source.json",
            r#"{"fingerprint":{"head":"0123abc","clean":false}}"#,
        ),
        (
            "run.jsonl",
            "{\"event\":\"run-started\"}\n{\"event\":\"run-completed\"}\n",
        ),
        (
            "findings/infra/infra-001.json",
            r#"{"id":"infra-001","title":"Root shell","severity":"high"}"#,
        ),
        (
            "triage.jsonl",
            r#"{"id":"infra-001","decision":"verify-required"}"#,
        ),
    ]
    .map(|(name, text)| (format!("{run}/{name}"), text));
    let project = folder(&files.each_ref().map(|(path, text)| (path.as_str(), *text)));
    let catalog = ReportCatalog::of(&Context::at_home(project.path()), project.path(), 1);
    let report = catalog.find(None).unwrap().report();
    assert_eq!(
        (
            report.anchors.source_commit.as_deref(),
            report.anchors.worktree_dirty
        ),
        (Some("0123abc"), Some(true))
    );
    assert_eq!(
        (report.blocking(), report.headline().as_str()),
        (0, "unsure")
    );
}

#[test]
fn a_location_survives_brackets_dollars_and_spaces() {
    for place in [
        "app/(shop)/[id]/page.tsx:4",
        "(shop)/page.tsx:4",
        "routes/$user.tsx:4",
        "My Docs/plan one.md:4",
    ] {
        let location = super::Location::first_in(&format!("`{place}`"));
        assert_eq!(location.unwrap().to_string(), place);
    }
}

#[test]
fn namesakes_in_two_places_are_harvested_as_two_tasks() {
    let text =
        "### DEFERRABLE\n| Finding | File |\n|-|-|\n| No test | a.rs:1 |\n| No test | b.rs:1 |";
    let project = folder(&[
        (".codearbiter/checkpoints/2026-02-03.md", text),
        (
            ".codearbiter/open-tasks.md",
            "- [ ] No test (in a.rs:1)  (from checkpoint-2026-02-01#deferrable-1)\n",
        ),
    ]);
    let cx = Context::at_home(project.path());
    let catalog = ReportCatalog::of(&cx, project.path(), 0);
    let opened = ReportDetails::new(&cx, project.path(), catalog.find(None).unwrap(), None);
    let left = harvest::unharvested(&cx, project.path(), harvest::candidates(&opened)).unwrap();
    assert_eq!(
        left.iter().map(|item| &item.id).collect::<Vec<_>>(),
        [&opened.report.findings[1].id]
    );
}

fn opened(cx: &Context, project: &Path, name: &str) -> ReportDetails {
    let catalog = ReportCatalog::of(cx, project, 0);
    ReportDetails::new(cx, project, catalog.find(Some(name)).unwrap(), None)
}

fn deferring(rows: &[(&str, &str)]) -> String {
    let rows = rows
        .iter()
        .map(|(title, place)| format!("| {title} | {place} |\n"));
    format!(
        "### DEFERRABLE\n| Finding | File |\n|-|-|\n{}",
        rows.collect::<String>()
    )
}

#[test]
fn a_mark_and_the_diff_stay_with_their_place_among_findings_that_are_alike() {
    let (unchecked, get, post) = (
        "No check",
        "The token is not checked in the GET handler",
        "The token is not checked in the POST handler",
    );
    let project = folder(&[
        (
            ".codearbiter/checkpoints/2026-02-01.md",
            &deferring(&[(unchecked, "a.rs:90"), (get, "b.rs:9")]),
        ),
        (
            ".codearbiter/checkpoints/2026-02-02.md",
            &deferring(&[
                (unchecked, "a.rs:10"),
                (unchecked, "a.rs:92"),
                (post, "b.rs:20"),
            ]),
        ),
    ]);
    let (project, cx) = (project.path(), Context::at_home(project.path()));
    let first = opened(&cx, project, "2026-02-01");
    for finding in &first.report.findings {
        marks::plan(
            project,
            "2026-02-01",
            finding,
            crate::core::Mark::Dismissed,
            None,
        )
        .apply(&cx)
        .unwrap();
    }
    let second = opened(&cx, project, "2026-02-02");
    let marked = second
        .report
        .findings
        .iter()
        .map(|finding| second.mark(finding).is_some());
    assert_eq!(Vec::from_iter(marked), [false, true, false]);
    let comparison = compare::Comparison::of(&first.report, &second.report);
    assert_eq!(comparison.new, second.report.findings[..1]);
    assert_eq!(comparison.guessed, [second.report.findings[2].id.clone()]);
    assert_eq!(harvest::candidates(&second).len(), 2);
}

#[test]
fn a_namesake_in_another_file_of_a_later_report_is_another_task() {
    let project = folder(&[
        (
            ".codearbiter/checkpoints/2026-02-01.md",
            &deferring(&[("No test", "a.rs:1"), ("No limit", "a.rs:5")]),
        ),
        (
            ".codearbiter/checkpoints/2026-02-02.md",
            &deferring(&[("No test", "api/__init__.py:1"), ("No limit", "a.rs:7")]),
        ),
        (".codearbiter/open-tasks.md", ""),
    ]);
    let (project, cx) = (project.path(), Context::at_home(project.path()));
    for name in ["2026-02-01", "2026-02-02"] {
        let candidates = harvest::candidates(&opened(&cx, project, name));
        harvest::plan(&cx, project, candidates)
            .unwrap()
            .apply(&cx)
            .unwrap();
    }
    let tasks = fs::read_to_string(project.join(".codearbiter/open-tasks.md")).unwrap();
    assert_eq!(tasks.matches("- [ ]").count(), 3, "{tasks}");
    assert!(tasks.contains("No test (in api/__init__.py:1)"), "{tasks}");
}

#[test]
fn a_released_mark_stays_on_a_finding_whose_place_is_now_read_better() {
    let report = "| Finding | Severity | File |\n|-|-|-|\n| No check | HIGH | `My Docs/a b.py:3` |";
    let project = folder(&[(".codearbiter/checkpoints/2026-02-01.md", report)]);
    let (project, cx) = (project.path(), Context::at_home(project.path()));
    let marking = serde_json::json!({
        "mark": "dismissed", "reason": null, "report": "2026-02-01", "id": "0a1b2c3d", "gist": "No check",
        "location": {"path": "b.py", "line": 3}, "units": [],
    });
    crate::file::record::save(
        &marks::path(&cx, project),
        &serde_json::json!({"marks": [marking]}),
    )
    .unwrap();
    let details = opened(&cx, project, "2026-02-01");
    assert!(details.mark(&details.report.findings[0]).is_some());
}
