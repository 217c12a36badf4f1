//! A tribunal run, read from its append-only records rather than its derived report.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::{Map, Value};

use super::ReportFormat;
use crate::error::Result;
use crate::file::{self, Stamp};
use crate::report::model::{
    Anchors, Disposition, Doubt, Finding, Location, Report, ReportKind, Severity,
};
use crate::report::unit::{Unit, UnitStatus};
use crate::text::{self, markdown, pattern, terms};

/// A list in a plan that has one of these is of lenses, whatever it is called.
const LENSES: [&str; 13] = [
    "appsec",
    "architecture",
    "reliability",
    "semantic-contract",
    "secrets-supply",
    "migration",
    "test-fidelity",
    "change-closure",
    "coverage",
    "infra",
    "observability",
    "performance",
    "typesafety",
];

/// A finding with one of these decisions was ruled out, or lives on in another.
const RULED_OUT: [&str; 2] = ["duplicate", "false-positive"];

pub struct TribunalRun;

impl ReportFormat for TribunalRun {
    fn detects(&self, path: &Path) -> bool {
        path.join("run.jsonl").exists()
    }

    fn read(&self, path: &Path, _: ReportKind) -> Result<(Report, String)> {
        load(path)
    }

    fn kind(&self) -> Option<ReportKind> {
        Some(ReportKind::Tribunal)
    }

    fn stamp(&self, path: &Path) -> Option<Stamp> {
        let logs = ["run.jsonl", "triage.jsonl"].iter();
        logs.filter_map(|log| Stamp::of(&path.join(log)))
            .max_by_key(Stamp::modified)
    }
}

type TribunalRecord = Map<String, Value>;

fn words(record: &TribunalRecord, field: &str) -> String {
    let joined = |items: &[Value]| {
        items
            .iter()
            .filter_map(Value::as_str)
            .collect::<Vec<_>>()
            .join("\n\n")
    };
    let value = record.get(field).and_then(|value| {
        value
            .as_str()
            .map(String::from)
            .or_else(|| value.as_array().map(|items| joined(items)))
    });
    text::clean(&value.unwrap_or_default()).into_owned()
}

/// The run as a report, and a document made from its records.
fn load(dir: &Path) -> Result<(Report, String)> {
    let mut report = Report {
        kind: ReportKind::Tribunal,
        recognised: true,
        ..Report::default()
    };
    let events = records(&dir.join("run.jsonl"), &mut report)?;
    read_progress(&events, &mut report);
    read_source(dir, &mut report.anchors);
    let mut triage: BTreeMap<String, TribunalRecord> = BTreeMap::new();
    for row in records(&dir.join("triage.jsonl"), &mut report)? {
        // A later row may hold only the one field that it adds.
        triage.entry(words(&row, "id")).or_default().extend(row);
    }

    let mut document = format!("# Tribunal {}\n\n", markdown::escape(&file::name(dir)));
    document.extend(report.units.iter().map(|lens| {
        format!(
            "- {}: {}\n",
            markdown::escape(&lens.name),
            markdown::escape(&lens.words())
        )
    }));
    let files = file::list(&dir.join("findings"))
        .into_iter()
        .flat_map(|lens| file::list(&lens));
    for path in files.filter(|path| {
        path.extension()
            .is_some_and(|extension| extension == "json")
    }) {
        let record = file::read_text(&path)
            .ok()
            .flatten()
            .and_then(|text| serde_json::from_str::<TribunalRecord>(text.as_str()).ok());
        let Some(mut record) = record.filter(|record| record.contains_key("title")) else {
            note_damage(&mut report, format!("{} is damaged", file::name(&path)));
            continue;
        };
        record.extend(triage.remove(&words(&record, "id")).unwrap_or_default());
        let start = document.len();
        document += &passage(&record);
        let found = Finding {
            detail: Some(start..document.len()),
            ..finding(&record, start)
        };
        match words(&record, "decision").as_str() {
            decision if RULED_OUT.contains(&decision) => {}
            "accept-risk" => report.resolved.push(found),
            "verify-required" if found.severity.is_severe() => {
                let reason = format!(
                    "{} is {}, and has not been verified",
                    words(&record, "id"),
                    found.severity.word()
                );
                report.unsure.push(Doubt {
                    offset: start,
                    ..Doubt::about_whole(text::one_line(&reason))
                });
                report.findings.push(found);
            }
            _ => report.findings.push(found),
        }
    }

    report.confirm_ids = super::markdown::confirm_ids(&document);
    Ok((report.finish(), document))
}

/// What a damaged record held cannot be known.
fn note_damage(report: &mut Report, what: String) {
    report.unsure.push(Doubt::about_whole(what.clone()));
    report.warnings.push(what);
}

/// The newest runs record what they reviewed in `source.json`.
fn read_source(dir: &Path, anchors: &mut Anchors) {
    let text = file::read_text(&dir.join("source.json"))
        .ok()
        .flatten()
        .unwrap_or_default();
    let source: Value = serde_json::from_str(text.as_str()).unwrap_or_default();
    let head = source["fingerprint"]["head"].as_str();
    anchors.source_commit = head
        .filter(|head| Anchors::is_commit(head))
        .map(String::from);
    anchors.worktree_dirty = source["fingerprint"]["clean"]
        .as_bool()
        .map(|is_clean| !is_clean);
}

fn records(path: &Path, report: &mut Report) -> Result<Vec<TribunalRecord>> {
    let text = file::read_text(path)?.unwrap_or_default();
    let mut records = Vec::new();
    for (number, line) in (1..)
        .zip(text.lines())
        .filter(|(_, line)| !line.trim().is_empty())
    {
        match serde_json::from_str(line) {
            Ok(record) => records.push(record),
            Err(_) => note_damage(
                report,
                format!("{}:{number} is a torn record", file::name(path)),
            ),
        }
    }
    Ok(records)
}

/// The plan is prose, as in `waves: 1=[appsec,infra]`, or JSON whose keys are not published. Both list lenses in brackets.
fn planned_lenses(started: &TribunalRecord) -> Vec<String> {
    let plan = match started.get("detail") {
        Some(Value::String(detail)) => detail.clone(),
        Some(detail) => detail.to_string(),
        None => return Vec::new(),
    };
    let (mut lenses, mut label, mut end) = (Vec::new(), "", 0);
    for list in pattern!(r"\[[^\[\]{}]*\]").find_iter(&plan) {
        // The lists in `waves: 1=[a] 2=[b]` share one label.
        let mut between = plan[end..list.start()].rsplit(|c: char| !c.is_alphabetic() && c != '_');
        label = between.find(|word| !word.is_empty()).unwrap_or(label);
        end = list.end();
        let names = list.as_str().split(',');
        let names: Vec<_> = names
            .map(|name| name.trim_matches(['[', ']', '"', '\'', ' ']))
            .filter(|name| name.starts_with(char::is_alphabetic))
            .collect();
        if is_planned(label, &names) {
            lenses.extend(names.into_iter().map(text::one_line));
        }
    }
    lenses
}

/// Other lists in a plan may hold folders, models, or the lenses that were left out.
fn is_planned(label: &str, names: &[&str]) -> bool {
    let label = label.replace('_', " ");
    let is_of_lenses = terms::ends(label.trim_end(), &["wave", "waves", "lens", "lenses"])
        || names.iter().any(|name| LENSES.contains(name));
    is_of_lenses && !terms::has(&label, &["skipped", "dropped", "excluded"])
}

fn read_progress(events: &[TribunalRecord], report: &mut Report) {
    let find = |kind: &str| events.iter().find(|event| words(event, "event") == kind);
    for lens in find("run-started").map(planned_lenses).unwrap_or_default() {
        if report.unit(&lens).is_none() {
            let mut unit = Unit::named(lens);
            unit.learn(UnitStatus::Incomplete, Some("planned, and never launched"));
            report.units.push(unit);
        }
    }
    for event in events {
        let (status, reason) = match words(event, "event").as_str() {
            "lens-launched" => (
                UnitStatus::Incomplete,
                Some("launched, and never completed".into()),
            ),
            "lens-skipped" => (
                UnitStatus::Skipped,
                Some(text::one_line(&words(event, "detail"))).filter(|detail| !detail.is_empty()),
            ),
            "lens-completed" => (UnitStatus::Complete, None),
            _ => continue,
        };
        let lens = Unit {
            status,
            reason,
            stated: true,
            ..Unit::named(text::one_line(&words(event, "lens")))
        };
        match report
            .units
            .iter_mut()
            .find(|known| known.name == lens.name)
        {
            Some(known) => *known = lens,
            None => report.units.push(lens),
        }
    }

    report.anchors = Anchors {
        recorded_at: find("run-started").and_then(|event| words(event, "at").parse().ok()),
        ..Anchors::default()
    };
    let doubt = match (
        find("run-started"),
        find("run-aborted"),
        find("report-written").or(find("run-completed")),
    ) {
        (None, ..) => "the run died while it was being set up",
        (_, Some(_), _) => "the run was aborted",
        (_, _, None) => "the run has not finished: it is still going, or was interrupted",
        _ => return,
    };
    report.failures.push(doubt.into());
}

fn severity(record: &TribunalRecord) -> Severity {
    Severity::of(&words(
        record,
        if record.get("final_severity").is_some_and(Value::is_string) {
            "final_severity"
        } else {
            "severity"
        },
    ))
}

fn finding(record: &TribunalRecord, offset: usize) -> Finding {
    let place = record
        .get("locations")
        .and_then(|locations| locations[0].as_object());
    let decision = words(record, "decision");
    Finding {
        label: Some(text::one_line(&words(record, "id"))),
        units: vec![text::one_line(&words(record, "lens"))],
        location: place.and_then(|place| {
            Location::parse(&format!(
                "{}:{}",
                words(place, "path"),
                words(place, "lines")
            ))
        }),
        disposition: [
            ("defer", Disposition::Deferrable),
            ("accept-risk", Disposition::NonBlocking),
            ("verify-required", Disposition::NonBlocking),
        ]
        .iter()
        .find(|(word, _)| *word == decision)
        .map(|(_, d)| *d),
        ..Finding::new(&words(record, "title"), severity(record), offset)
    }
}

fn passage(record: &TribunalRecord) -> String {
    let [id, title, decision] =
        ["id", "title", "decision"].map(|field| markdown::escape(&words(record, field)));
    let decision = if decision.is_empty() {
        "not triaged, so its severity is provisional"
    } else {
        &decision
    };
    let fields = [
        ("Evidence", "evidence"),
        ("Impact", "impact"),
        ("Recommendation", "recommendation"),
        ("Triage", "rationale"),
        ("Issue", "issue_ref"),
    ];
    let quoted = fields
        .iter()
        .map(|(name, field)| (name, words(record, field)))
        .filter(|(_, text)| !text.is_empty());
    let quoted: String = quoted
        .map(|(name, words)| format!("\n**{name}**\n\n{}", markdown::block_quote(&words)))
        .collect();
    format!(
        "\n## {id}: {title}\n\n{}; {decision}\n{quoted}",
        severity(record).word()
    )
}
