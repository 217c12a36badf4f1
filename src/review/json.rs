//! Reviews as scripts and agents see them. Fields are added here, never renamed.

use serde_json::{Value, json};

use super::finding::{Counts, DesignFinding};
use super::model::{Dimension, Review};
use super::overlap;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Detail {
    Counts,
    EveryFinding,
}

pub fn review(review: &Review, detail: Detail) -> Value {
    let mut value = json!({
        "id": review.id,
        "project": review.project,
        "title": review.title,
        "degree": review.degree,
        "ordered": review.ordered,
        "stage": review.stage,
        "never_decided": review.never_decided,
        "decided_elsewhere": review.decided_elsewhere,
        "needs": review.needs,
        "spec": review.spec().map(|spec| spec.to_string_lossy()),
        "started_at": review.started,
        "cost_usd": review.cost(), "cost_is_lower_bound": review.cost_is_lower_bound(),
        "estimate": review.estimate,
        "dimensions": review.dimensions.iter().map(|d| dimension(d, detail)).collect::<Vec<_>>(),
    });

    if detail == Detail::EveryFinding {
        let names = |group: Vec<overlap::Member>| {
            group
                .into_iter()
                .map(|(name, id)| format!("{name}/{id}"))
                .collect::<Value>()
        };
        value["raised_independently"] = overlap::find(review).into_iter().map(names).collect();
    }
    value
}

fn dimension(dimension: &Dimension, detail: Detail) -> Value {
    let questions = dimension.progress.questions.iter().map(|question| {
        json!({
            "round": question.round,
            "finding": question.finding,
            "text": question.text,
            "skipped": question.skipped,
        })
    });
    let notes = dimension.history.notes.iter();
    let notes = notes
        .map(|note| json!({"finding": note.finding, "text": note.text, "state": dimension.delivery(note)}));
    let mut value = json!({
        "dimension": dimension.info.mode,
        "name": dimension.name,
        "workspace": dimension.info.dir.to_string_lossy(),
        "state": dimension.state,
        "reason": dimension.reason(),
        "pid": dimension.process.map(|process| process.pid),
        "process_visible": dimension.process.is_some(),
        "round": dimension.progress.round,
        "round_cap": dimension.round_cap(),
        "rounds_finished": dimension.progress.rounds_finished,
        "round_one_finished": dimension.round_one_finished(),
        "cost_usd": dimension.cost(), "cost_is_lower_bound": dimension.cost_is_lower_bound(), "orphan_pid": dimension.orphan.map(|process| process.pid),
        "tokens": (dimension.progress.tokens > 0).then_some(dimension.progress.tokens),
        "unpriced_calls": dimension.progress.unpriced_calls,
        "last_activity_at": dimension.last_activity,
        "findings": dimension.counts(),
        "round_one_findings": Counts::of(dimension.findings.list.iter().filter(|finding| finding.round() == 1)),
        "questions": questions.collect::<Vec<_>>(),
        "notes": notes.collect::<Vec<_>>(),
        "unreadable_lines": dimension.progress.unreadable_lines,
        "problems": dimension.problems,
    });

    if detail == Detail::EveryFinding {
        value["findings"]["items"] = dimension
            .findings
            .list
            .iter()
            .map(|item| finding(dimension, item))
            .collect();
    }
    value
}

fn finding(dimension: &Dimension, finding: &DesignFinding) -> Value {
    let mut value = json!(finding);
    value["round"] = finding.round().into();
    value["meaning"] = finding.status.word().into();
    value["advice"] = finding.is_advice().into();
    value["consultations"] = json!(
        dimension
            .history
            .consultations
            .iter()
            .filter(|asked| asked.finding == finding.id)
            .collect::<Vec<_>>()
    );
    value["triage"] = json!(dimension.history.verdicts.get(&finding.id));
    value
}
