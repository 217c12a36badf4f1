//! A fresh call that tries to refute a serious finding. It is given the claim, and not the lens's reasoning.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::claim::Claim;
use crate::agent::prompt;
use crate::report::Severity;
use crate::run::{RunEvent, Tone, Usage};
use crate::text;
use crate::workflow::sweep::{Answer, Rating, Reviewers};

const ROLE: &str = "refuter";

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::IntoStaticStr,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Outcome {
    Confirmed,
    Narrowed,
    Refuted,
    Inconclusive,
}

#[derive(Deserialize, JsonSchema)]
struct RefuterReply {
    /// The strongest case against the claim, whether or not it held.
    #[serde(default)]
    counter_argument: String,
    /// What the code does, with the files and lines that show it.
    evidence: String,
    outcome: Outcome,
    /// What is left of the claim, or "".
    #[serde(default)]
    surviving_claim: String,
    /// Of what is left.
    #[serde(default)]
    #[schemars(with = "Rating")]
    severity: Option<Rating>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Refutation {
    pub outcome: Outcome,
    pub evidence: String,
    pub counter_argument: String,
    pub surviving_claim: String,
    pub severity: Option<Severity>,
}

pub fn attempt(
    reviewers: &Reviewers<'_>,
    claim: &Claim,
    budget: Option<f64>,
) -> (Usage, Result<Refutation, String>) {
    let Claim {
        id,
        lens,
        finding,
        assessment,
        ..
    } = claim;
    let say = |tone, words: String| reviewers.say(lens, RunEvent::remark(tone, words));
    say(Tone::Plain, format!("a fresh call tries to refute {id}"));
    let place = finding
        .location
        .as_ref()
        .map(ToString::to_string)
        .unwrap_or_default();
    let slots = [
        ("title", &*finding.title),
        ("place", &place),
        ("severity", finding.severity.word()),
        ("impact", &assessment.impact),
    ];
    let prompt = prompt::render(reviewers.cx, ROLE, &slots);
    let Answer {
        usage,
        reply,
        conduct,
    } = reviewers.ask::<RefuterReply>(lens, ROLE, prompt, budget);
    // One that did not look can no more clear a finding than confirm it.
    let result = reply.and_then(|reply| match conduct.objection("") {
        Some(why) => Err(why),
        None if reply.evidence.trim().is_empty() => Err("it gave no evidence".into()),
        None => Ok(Refutation {
            outcome: reply.outcome,
            evidence: reply.evidence,
            counter_argument: reply.counter_argument,
            surviving_claim: reply.surviving_claim,
            severity: reply.severity.map(Severity::from),
        }),
    });
    match &result {
        Ok(tried) => say(
            Tone::Good,
            format!("{id}: {} ({usage})", <&str>::from(tried.outcome)),
        ),
        Err(why) => say(
            Tone::Bad,
            format!("{id} is unverified: {} ({usage})", text::one_line(why)),
        ),
    }
    (usage, result)
}
