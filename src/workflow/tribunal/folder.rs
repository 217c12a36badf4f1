//! A run's folder in the project, in codeArbiter's layout.
//!
//! That tool rejects a run with an event that it does not know, so what we have to add goes into fields. There is no
//! `source.json`, so it takes our runs for history, and never writes in them.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::claim::{Claim, Ruling};
use super::saved::TribunalState;
use crate::core::Context;
use crate::error::Result;
use crate::file;
use crate::report::formats::tribunal::{self, RUN_LOG, TRIAGE_LOG};
use crate::text::markdown;

/// The format demands a figure, so even odds stand for none, with a field that says so.
const UNSTATED_CONFIDENCE: f64 = 0.5;

pub struct RunFolder {
    pub project: PathBuf,
    pub path: PathBuf,
}

/// A line of `run.jsonl`.
pub fn event(cx: &Context, name: &str, fields: Value) -> String {
    joined(
        json!({"schema": "run/v1", "event": name, "at": time(cx.now())}),
        fields,
    )
    .to_string()
}

/// A line of `triage.jsonl`.
pub fn ruling(cx: &Context, claim: &Claim) -> String {
    let Ruling {
        decision,
        severity,
        rationale,
    } = claim.ruling();
    let tried = claim
        .refutation
        .as_ref()
        .and_then(|tried| tried.as_ref().ok());
    let row = json!({
        "schema": "triage/v1",
        "id": claim.id,
        "decision": decision,
        "final_severity": severity,
        "final_confidence": claim.assessment.confidence.unwrap_or(UNSTATED_CONFIDENCE),
        "rationale": rationale.trim(),
        "decided_at": time(cx.now()),
    });
    let more = json!({
        "duplicate_of": claim.duplicate_of,
        "counter_argument": tried.map(|tried| &*tried.counter_argument).or(claim.needs_refuting().then_some("None was made.")),
        "verification": verification(claim),
    });
    joined(row, more).to_string()
}

fn time(at: jiff::Timestamp) -> String {
    format!("{at:.0}")
}

/// What is unknown is left out.
fn joined(mut record: Value, more: Value) -> Value {
    if let (Some(record), Value::Object(more)) = (record.as_object_mut(), more) {
        record.extend(more.into_iter().filter(|(_, value)| !value.is_null()));
    }
    record
}

fn finding(claim: &Claim) -> Value {
    let Claim {
        finding,
        assessment,
        ..
    } = claim;
    let places = finding
        .location
        .iter()
        .map(|place| json!({"path": place.path, "lines": place.line.unwrap_or(0).to_string()}));
    let record = json!({
        "schema": "finding/v1",
        "id": claim.id,
        "lens": claim.lens,
        "title": finding.title,
        "category": claim.lens,
        "severity": finding.severity,
        "confidence": assessment.confidence.unwrap_or(UNSTATED_CONFIDENCE),
        "confidence_stated": assessment.confidence.is_some(),
        "claim_type": if assessment.is_design_choice { "design-choice" } else { "fact" },
        "observed": finding.title,
        "locations": Vec::from_iter(places),
        "evidence": finding.description,
        "impact": assessment.impact,
        "recommendation": finding.remediation,
        "acceptance_criteria": assessment.acceptance_criteria,
        "requires_verification": finding.severity.is_severe(),
        "dedup_key": claim.key,
        "created_at": time(claim.created_at),
    });
    joined(record, json!({"effort": assessment.effort}))
}

fn verification(claim: &Claim) -> Option<Value> {
    let tried = claim.refutation.as_ref()?.as_ref().ok()?;
    Some(json!({
        "schema": "verification/v1",
        "id": claim.id,
        "outcome": tried.outcome,
        "evidence": tried.evidence,
        "verification_independence": "independent",
        "surviving_claim": tried.surviving_claim,
    }))
}

impl RunFolder {
    /// Writes whatever the state has and the folder lacks. The events go last, since they vouch for the rest.
    pub fn catch_up(&self, state: &TribunalState) -> Result<()> {
        for claim in &state.claims {
            let Claim { id, lens, .. } = claim;
            self.create(&format!("findings/{lens}/{id}.json"), || finding(claim))?;
            if let Some(record) = verification(claim) {
                self.create(&format!("verification/1/{id}.json"), || record)?;
            }
        }
        self.append(TRIAGE_LOG, &state.rulings)?;
        self.append(RUN_LOG, &state.events)
    }

    fn create(&self, name: &str, record: impl FnOnce() -> Value) -> Result<()> {
        if self.path.join(name).exists() {
            return Ok(());
        }
        self.write(name, &format!("{:#}\n", record()))
    }

    /// Adds those of `lines` that the log lacks. The file is replaced whole, so that a crash cannot tear a record.
    pub fn append(&self, log: &str, lines: &[String]) -> Result<()> {
        let old = file::read_exact(&self.path.join(log))?.unwrap_or_default();
        let mut known: HashSet<_> = old.lines().collect();
        let missing = Vec::from_iter(
            lines
                .iter()
                .filter(|line| known.insert(line))
                .map(String::as_str),
        );
        if missing.is_empty() {
            return Ok(());
        }
        let gap = if old.is_empty() || old.ends_with('\n') {
            ""
        } else {
            "\n"
        };
        self.write(log, &format!("{old}{gap}{}\n", missing.join("\n")))
    }

    pub fn write(&self, name: impl AsRef<Path>, text: &str) -> Result<()> {
        let path = self.path.join(name);
        file::require_inside(&self.project, &path)?;
        file::create_dir(path.parent().unwrap_or(&path))?;
        file::replace(&self.project, &path, text.as_bytes())
    }

    /// What a wave leaves to be done.
    pub fn write_plan(&self, wave: u8, claims: &[&Claim]) -> Result<()> {
        let mut text = format!("# Wave {wave}\n\n");
        for claim in claims {
            let Ruling {
                decision, severity, ..
            } = claim.ruling();
            let title = markdown::escape(&claim.finding.title);
            text += &format!(
                "- {}, {}, {}: {title}\n",
                claim.id,
                severity.word(),
                decision.words()
            );
        }
        if claims.is_empty() {
            text += "Nothing was reported. `run.jsonl` says which lenses finished.\n";
        }
        self.write(format!("plans/phase-{wave}.md"), &text)
    }

    /// Both are made from the records, as anyone who reads those would see them.
    pub fn write_report(&self, state: &TribunalState) -> Result<()> {
        self.write(
            "report.md",
            &tribunal::Run::read(&self.path)?.into_report().1,
        )?;
        let manifest = format!(
            "run_id: {}\nproducer: {}\nlenses: {}\nfindings: {}\n",
            json!(state.id),
            tribunal::PRODUCER,
            json!(state.lenses),
            state.claims.len()
        );
        self.write("manifest.yaml", &manifest)
    }
}
