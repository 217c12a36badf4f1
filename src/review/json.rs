//! Reviews as scripts and agents see them. Fields are added here, never renamed.

use std::borrow::Cow;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Serialize;

use super::dimension::{Dimension, DimensionState, NoteState};
use super::finding::{Counts, DesignFinding};
use super::history::{Consultation, TriageVerdict};
use super::model::{Estimate, Need, Review, Stage};
use super::overlap;
use super::progress::LoggedQuestion;
use super::workspace_info::Degree;
use crate::core::Mark;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Detail {
    Counts,
    EveryFinding,
}

#[derive(Serialize, JsonSchema)]
pub struct ReviewJson<'a> {
    id: &'a str,
    project: Option<&'a str>,
    title: &'a str,
    degree: Option<Degree>,
    ordered: bool,
    stage: Stage,
    /// Some dimension will start no call until the person releases it.
    held: bool,
    never_decided: bool,
    decided_elsewhere: Option<&'a str>,
    needs: &'a [Need],
    spec: Option<Cow<'a, str>>,
    #[schemars(with = "Option<String>")]
    started_at: Option<Timestamp>,
    cost_usd: Option<f64>,
    cost_is_lower_bound: bool,
    estimate: Option<&'a Estimate>,
    dimensions: Vec<DimensionJson<'a>>,
    /// Groups of `DIMENSION/FINDING`.
    #[serde(skip_serializing_if = "Option::is_none")]
    raised_independently: Option<Vec<Vec<String>>>,
}

#[derive(Serialize, JsonSchema)]
struct DimensionJson<'a> {
    dimension: &'a str,
    name: &'a str,
    workspace: Cow<'a, str>,
    state: DimensionState,
    /// It is `running`, but has come to its hold and is spending nothing.
    held: bool,
    reason: Option<&'a str>,
    pid: Option<u32>,
    process_visible: bool,
    round: u32,
    round_cap: Option<u32>,
    rounds_finished: u32,
    round_one_finished: bool,
    cost_usd: Option<f64>,
    cost_is_lower_bound: bool,
    orphan_pid: Option<u32>,
    tokens: Option<u64>,
    unpriced_calls: u32,
    #[schemars(with = "Option<String>")]
    last_activity_at: Option<Timestamp>,
    findings: DesignFindingsJson<'a>,
    round_one_findings: Counts,
    questions: &'a [LoggedQuestion],
    notes: Vec<NoteJson<'a>>,
    unreadable_lines: u32,
    problems: &'a [String],
}

#[derive(Serialize, JsonSchema)]
struct DesignFindingsJson<'a> {
    #[serde(flatten)]
    counts: Counts,
    #[serde(skip_serializing_if = "Option::is_none")]
    items: Option<Vec<DesignFindingJson<'a>>>,
}

#[derive(Serialize, JsonSchema)]
struct DesignFindingJson<'a> {
    #[serde(flatten)]
    finding: &'a DesignFinding,
    round: u32,
    meaning: &'static str,
    advice: bool,
    consultations: Vec<&'a Consultation>,
    triage: Option<TriageVerdict>,
    mark: Option<Mark>,
}

#[derive(Serialize, JsonSchema)]
struct NoteJson<'a> {
    finding: &'a str,
    text: &'a str,
    state: NoteState,
}

impl<'a> ReviewJson<'a> {
    pub fn new(review: &'a Review, detail: Detail) -> Self {
        Self {
            id: &review.id,
            project: review.project.as_deref(),
            title: &review.title,
            degree: review.degree,
            ordered: review.ordered,
            stage: review.stage,
            held: review.is_held(),
            never_decided: review.never_decided,
            decided_elsewhere: review.decided_elsewhere.as_deref(),
            needs: &review.needs,
            spec: review.spec().map(|spec| spec.to_string_lossy()),
            started_at: review.started,
            cost_usd: review.cost(),
            cost_is_lower_bound: review.cost_is_lower_bound(),
            estimate: review.estimate.as_ref(),
            dimensions: review
                .dimensions
                .iter()
                .map(|dimension| DimensionJson::new(dimension, detail))
                .collect(),
            raised_independently: (detail == Detail::EveryFinding).then(|| {
                overlap::find(review)
                    .iter()
                    .map(|group| overlap::names(group))
                    .collect()
            }),
        }
    }
}

impl<'a> DimensionJson<'a> {
    fn new(dimension: &'a Dimension, detail: Detail) -> Self {
        let progress = &dimension.progress;
        let findings = &dimension.findings.list;
        let items = findings
            .iter()
            .map(|finding| DesignFindingJson::new(dimension, finding));
        let notes = dimension.history.notes.iter().map(|note| NoteJson {
            finding: &note.finding,
            text: &note.text,
            state: dimension.note_state(note),
        });
        Self {
            dimension: &dimension.info.mode,
            name: &dimension.name,
            workspace: dimension.info.dir.to_string_lossy(),
            state: dimension.state,
            held: dimension.is_held(),
            reason: dimension.reason(),
            pid: dimension.process.map(|process| process.pid),
            process_visible: dimension.process.is_some(),
            round: progress.round,
            round_cap: dimension.round_cap(),
            rounds_finished: progress.rounds_finished,
            round_one_finished: dimension.round_one_finished(),
            cost_usd: dimension.cost(),
            cost_is_lower_bound: dimension.cost_is_lower_bound(),
            orphan_pid: dimension.orphan.map(|process| process.pid),
            tokens: dimension.usage().tokens,
            unpriced_calls: progress.unpriced_calls,
            last_activity_at: dimension.last_activity,
            findings: DesignFindingsJson {
                counts: dimension.counts(),
                items: (detail == Detail::EveryFinding).then(|| items.collect()),
            },
            round_one_findings: Counts::of(findings.iter().filter(|finding| finding.round() == 1)),
            questions: &progress.questions,
            notes: notes.collect(),
            unreadable_lines: progress.unreadable_lines,
            problems: &dimension.problems,
        }
    }
}

impl<'a> DesignFindingJson<'a> {
    fn new(dimension: &'a Dimension, finding: &'a DesignFinding) -> Self {
        let history = &dimension.history;
        Self {
            finding,
            round: finding.round(),
            meaning: finding.status.word(),
            advice: finding.is_advice(),
            consultations: history
                .consultations
                .iter()
                .filter(|asked| asked.finding == finding.id)
                .collect(),
            triage: history.verdicts.get(&finding.id).copied(),
            mark: history.marks.get(&finding.id).copied(),
        }
    }
}
