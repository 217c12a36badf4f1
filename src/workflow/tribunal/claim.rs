//! What a lens claims to have found, and the ruling on it. The ruling follows from rules, and no model is asked.

use std::path::Path;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize};

use super::refute::{Outcome, Refutation};
use crate::report::compare::Likeness;
use crate::report::export::checkpoint::SweepFinding;
use crate::report::formats::tribunal::Decision;
use crate::report::{Location, Severity};
use crate::text;
use crate::workflow::sweep::{Found, ProjectFiles};

/// Two lenses seldom point at the very same line.
const NEARBY_LINES: usize = 3;
const LONGEST_SLUG: usize = 60;

/// A sweep's finding with a little more, all of which may be left out, so that a custom agent needs no change.
#[derive(Clone, Deserialize, JsonSchema)]
pub struct LensFinding {
    #[serde(flatten)]
    found: Found,
    #[serde(flatten)]
    pub assessment: Assessment,
}

impl From<LensFinding> for SweepFinding {
    fn from(finding: LensFinding) -> Self {
        finding.found.into()
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Assessment {
    /// What happens, to whom, and when, in a sentence or two.
    #[serde(deserialize_with = "or_unstated")]
    pub impact: String,
    /// What someone could check to see that it is mended.
    #[serde(deserialize_with = "or_unstated")]
    pub acceptance_criteria: Vec<String>,
    /// S is under an hour, M under a day, L more.
    #[serde(deserialize_with = "or_unstated")]
    #[schemars(with = "Effort")]
    pub effort: Option<Effort>,
    /// True if it is a trade-off on which the owner could reasonably decide either way.
    #[serde(deserialize_with = "or_unstated")]
    pub is_design_choice: bool,
    /// From 0 to 1: how likely it is to be real.
    #[serde(deserialize_with = "or_unstated")]
    #[schemars(with = "f64")]
    pub confidence: Option<f64>,
}

/// A slip in one of these is not worth the findings that came with it.
fn or_unstated<'de, D: Deserializer<'de>, T: DeserializeOwned + Default>(
    field: D,
) -> Result<T, D::Error> {
    Ok(T::deserialize(serde_json::Value::deserialize(field)?).unwrap_or_default())
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum Effort {
    S,
    M,
    L,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Claim {
    /// Such as `appsec-001`. It names files, so it is never the model's.
    pub id: String,
    pub lens: String,
    /// Stands for it in the issue tracker, from one run to the next.
    pub key: String,
    pub finding: SweepFinding,
    pub assessment: Assessment,
    pub created_at: Timestamp,
    pub duplicate_of: Option<String>,
    /// What came of the attempt to refute it, or why that failed.
    pub refutation: Option<Result<Refutation, String>>,
}

pub struct Ruling {
    pub decision: Decision,
    pub severity: Severity,
    pub rationale: String,
}

/// Keeps a finding's place only if that is a file of the snapshot.
pub fn check_place(finding: &mut SweepFinding, files: &ProjectFiles) {
    let Some(named) = finding.location.take() else {
        return;
    };
    match files.paths().get(Path::new(&named.path)) {
        Some(path) => {
            finding.location = Some(Location {
                path: path.to_string_lossy().into(),
                line: named.line,
            })
        }
        None => {
            finding.description = format!(
                "At {named}, which is no file of the project. {}",
                finding.description
            )
        }
    }
}

impl Claim {
    pub fn new(
        lens: &str,
        finding: SweepFinding,
        mut assessment: Assessment,
        earlier: &[Self],
        now: Timestamp,
    ) -> Self {
        let as_share = |figure: f64| if figure > 1.0 { figure / 100.0 } else { figure };
        assessment.confidence = assessment
            .confidence
            .map(as_share)
            .filter(|share| (0.0..=1.0).contains(share));
        let number = earlier.iter().filter(|claim| claim.lens == lens).count() + 1;
        let path = finding.location.as_ref().map_or("", |place| &place.path);
        let stem = format!("{lens}:{path}:{}", slug(&finding.title));
        let mut key = stem.clone();
        for twin in 2.. {
            if earlier.iter().all(|claim| claim.key != key) {
                break;
            }
            key = format!("{stem}-{twin}");
        }
        Self {
            id: format!("{lens}-{number:03}"),
            lens: lens.into(),
            key,
            duplicate_of: None,
            finding,
            assessment,
            created_at: now,
            refutation: None,
        }
    }

    /// Whether this stands, and another lens's `other` is surely the same defect and no graver.
    fn covers(&self, other: &Self) -> bool {
        let line = |claim: &Self| claim.finding.location.as_ref()?.line;
        let [ours, theirs] = [&self.finding, &other.finding]
            .map(|finding| Likeness::new(&finding.title, finding.location.as_ref(), &[]));
        let Ruling {
            decision, severity, ..
        } = self.ruling();
        decision == Decision::Keep
            && self.lens != other.lens
            && severity <= other.ruling().severity
            && line(self)
                .zip(line(other))
                .is_some_and(|(a, b)| a.abs_diff(b) <= NEARBY_LINES)
            && ours.certainly(&theirs).is_some()
    }

    pub fn awaits_refuting(&self) -> bool {
        self.needs_refuting() && self.refutation.is_none()
    }

    pub fn needs_refuting(&self) -> bool {
        self.finding.severity.is_severe() && self.duplicate_of.is_none()
    }

    pub fn ruling(&self) -> Ruling {
        let claimed = self.finding.severity;
        let rule = |decision, severity, rationale: String| Ruling {
            decision,
            severity,
            rationale,
        };
        let standing = if self.assessment.is_design_choice {
            Decision::ForOwner
        } else {
            Decision::Keep
        };
        let unverified = |why: &str| {
            rule(
                Decision::VerifyRequired,
                claimed,
                format!("It is unverified: {why}"),
            )
        };
        if let Some(original) = &self.duplicate_of {
            return rule(
                Decision::Duplicate,
                claimed,
                format!("The same defect as {original}."),
            );
        }
        if self.needs_refuting() {
            return match &self.refutation {
                None => unverified("no call tried to refute it"),
                Some(Err(why)) => unverified(why),
                Some(Ok(tried)) => match tried.outcome {
                    Outcome::Inconclusive => unverified(&tried.evidence),
                    Outcome::Refuted => rule(
                        Decision::FalsePositive,
                        claimed,
                        format!("A fresh call refuted it. {}", tried.evidence),
                    ),
                    Outcome::Confirmed => rule(
                        standing,
                        claimed,
                        format!(
                            "A fresh call tried to refute it, and could not. {}",
                            tried.evidence
                        ),
                    ),
                    // The milder of the two, since nothing has tried to refute a graver claim.
                    Outcome::Narrowed => rule(
                        standing,
                        claimed.max(tried.severity.unwrap_or(claimed)),
                        format!(
                            "A fresh call narrowed it: {} {}",
                            tried.surviving_claim, tried.evidence
                        ),
                    ),
                },
            };
        }
        let bar = if claimed == Severity::Medium {
            0.7
        } else {
            0.75
        };
        match self.assessment.confidence {
            Some(confidence) if confidence < bar => rule(
                Decision::Investigate,
                claimed,
                format!("The lens's confidence of {confidence} is under {bar}."),
            ),
            _ => rule(
                standing,
                claimed,
                "Not serious, so it rests on the lens's word alone.".into(),
            ),
        }
    }
}

/// Among the claims of `lenses`. Only one that stands can take another's place, or a refutation would sink both.
pub fn mark_duplicates(claims: &mut [Claim], lenses: &[String]) {
    for index in 0..claims.len() {
        let claim = &claims[index];
        if lenses.contains(&claim.lens) && claim.duplicate_of.is_none() {
            claims[index].duplicate_of = claims[..index]
                .iter()
                .find(|earlier| earlier.covers(claim))
                .map(|earlier| earlier.id.clone());
        }
    }
}

fn slug(title: &str) -> String {
    let words = title
        .split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty());
    let slug = Vec::from_iter(words).join("-").to_lowercase();
    if slug.chars().count() <= LONGEST_SLUG {
        return slug;
    }
    // Two titles may differ only at their ends.
    format!(
        "{}{}",
        String::from_iter(slug.chars().take(LONGEST_SLUG)),
        &text::fingerprint(&[&slug])[..6]
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    fn claim(severity: Severity, line: usize, confidence: Option<f64>, earlier: &[Claim]) -> Claim {
        let finding = SweepFinding {
            severity,
            title: "The card is logged".into(),
            location: Location::parse(&format!("src/pay.rs:{line}")),
            description: String::new(),
            remediation: String::new(),
            needs_triage: false,
        };
        Claim::new(
            "appsec",
            finding,
            Assessment {
                confidence,
                ..Assessment::default()
            },
            earlier,
            Timestamp::UNIX_EPOCH,
        )
    }

    #[test]
    fn a_serious_finding_stands_only_if_it_survived_and_any_other_if_the_lens_is_sure_enough() {
        let tried = |outcome, severity| {
            Some(Ok(Refutation {
                outcome,
                severity,
                evidence: String::new(),
                counter_argument: String::new(),
                surviving_claim: String::new(),
            }))
        };
        for (refutation, decision, severity) in [
            (None, Decision::VerifyRequired, Severity::High),
            (
                Some(Err("it failed".into())),
                Decision::VerifyRequired,
                Severity::High,
            ),
            (
                tried(Outcome::Inconclusive, None),
                Decision::VerifyRequired,
                Severity::High,
            ),
            (
                tried(Outcome::Refuted, None),
                Decision::FalsePositive,
                Severity::High,
            ),
            (
                tried(Outcome::Confirmed, Some(Severity::Low)),
                Decision::Keep,
                Severity::High,
            ),
            (
                tried(Outcome::Narrowed, Some(Severity::Low)),
                Decision::Keep,
                Severity::Low,
            ),
            (
                tried(Outcome::Narrowed, Some(Severity::Critical)),
                Decision::Keep,
                Severity::High,
            ),
        ] {
            let ruling = Claim {
                refutation,
                ..claim(Severity::High, 2, Some(1.0), &[])
            }
            .ruling();
            assert_eq!((ruling.decision, ruling.severity), (decision, severity));
        }
        let decision = |severity, confidence| claim(severity, 2, confidence, &[]).ruling().decision;
        assert_eq!(decision(Severity::Medium, Some(0.7)), Decision::Keep);
        assert_eq!(decision(Severity::Low, Some(0.7)), Decision::Investigate);
        assert_eq!(decision(Severity::Low, None), Decision::Keep);
    }

    #[test]
    fn a_duplicate_is_another_lenss_at_the_same_place_as_one_that_stands_and_is_as_grave() {
        let is_duplicate = |first: Claim, lens: &str, severity, line| {
            let mut claims = [
                first,
                Claim {
                    lens: lens.into(),
                    ..claim(severity, line, None, &[])
                },
            ];
            mark_duplicates(&mut claims, &[lens.into()]);
            claims[1].duplicate_of.is_some()
        };
        let kept = || claim(Severity::Medium, 2, None, &[]);
        assert!(is_duplicate(kept(), "infra", Severity::Low, 4));
        assert!(!is_duplicate(kept(), "appsec", Severity::Low, 4));
        assert!(!is_duplicate(kept(), "infra", Severity::High, 2));
        assert!(!is_duplicate(kept(), "infra", Severity::Low, 40));
        assert!(!is_duplicate(
            claim(Severity::High, 2, None, &[]),
            "infra",
            Severity::Low,
            2
        ));
        assert_ne!(claim(Severity::High, 40, None, &[kept()]).key, kept().key);
    }

    #[test]
    fn a_slip_in_an_optional_field_costs_only_that_field() {
        let reply = r#"{"title": "T", "severity": "HIGH", "effort": "small", "impact": null, "confidence": 0.4}"#;
        let finding: LensFinding = serde_json::from_str(reply).unwrap();
        assert_eq!(
            finding.assessment,
            Assessment {
                confidence: Some(0.4),
                ..Assessment::default()
            }
        );
    }
}
