//! How far a tribunal got, and how each lens ended, from `run.jsonl`.

use serde_json::Value;

use super::record::Record;
use super::run::Run;
use crate::report::unit::{Unit, UnitStatus};
use crate::text::{self, pattern, terms};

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

/// The plan is prose, as in `waves: 1=[appsec,infra]`, or JSON whose keys are not published. Both list lenses in brackets.
fn planned_lenses(started: &Record) -> Vec<String> {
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

pub fn lenses(run: &Run) -> Vec<Unit> {
    let mut lenses: Vec<Unit> = Vec::new();
    let mut note = |name: &str, status, reason: Option<String>, stated| {
        let reason = reason
            .map(|reason| text::one_line(&reason))
            .filter(|reason| !reason.is_empty());
        let lens = Unit {
            status,
            reason,
            stated,
            ..Unit::named(text::one_line(name))
        };
        match lenses.iter_mut().find(|known| known.name == lens.name) {
            Some(known) => *known = lens,
            None => lenses.push(lens),
        }
    };
    for lens in run
        .event("run-started")
        .map(planned_lenses)
        .unwrap_or_default()
    {
        note(
            &lens,
            UnitStatus::Incomplete,
            Some("planned, and never launched".into()),
            true,
        );
    }
    for event in &run.events {
        let lens = event.words("lens");
        match event.words("event").as_str() {
            "lens-launched" => note(
                &lens,
                UnitStatus::Incomplete,
                Some("launched, and never completed".into()),
                true,
            ),
            "lens-skipped" => note(
                &lens,
                UnitStatus::Skipped,
                Some(event.words("detail")),
                true,
            ),
            "lens-completed" => note(
                &lens,
                UnitStatus::Complete,
                None,
                !event.denies("completion_stated"),
            ),
            // The format has no event for a lens that failed, so our own runs give the reasons here.
            "wave-flushed" => {
                for (lens, why) in event
                    .get("incomplete")
                    .and_then(Value::as_object)
                    .into_iter()
                    .flatten()
                {
                    note(
                        lens,
                        UnitStatus::Incomplete,
                        why.as_str().map(String::from),
                        true,
                    );
                }
            }
            _ => {}
        }
    }
    lenses
}

/// Why the run as a whole is incomplete.
pub fn failure(run: &Run) -> Option<&'static str> {
    if !run.has("run-started") {
        Some("the run died while it was being set up")
    } else if run.has("run-aborted") {
        Some("the run was aborted")
    } else if !run.is_finished() {
        Some("the run has not finished: it is still going, or was interrupted")
    } else {
        None
    }
}
