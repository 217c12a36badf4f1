//! What a lens claims to have found, and the ruling on it. The ruling follows from rules, and no model is asked.

use std::path::Path;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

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
    pub impact: String,
    /// What someone could check to see that it is mended.
    pub acceptance_criteria: Vec<String>,
    /// S is under an hour, M under a day, L more.
    #[schemars(with = "Effort")]
    pub effort: Option<Effort>,
    /// True if it is a trade-off on which the owner could reasonably decide either way.
    pub is_design_choice: bool,
    /// From 0 to 1: how likely it is to be real.
    #[schemars(with = "f64")]
    pub confidence: Option<f64>,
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
pub fn check_place(finding: &mut SweepFinding, snapshot: &Path, files: &ProjectFiles) {
    let Some(named) = finding.location.take() else {
        return;
    };
    let path = Path::new(&named.path);
    match files
        .paths()
        .get(path.strip_prefix(snapshot).unwrap_or(path))
    {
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
        assessment.confidence = assessment
            .confidence
            .filter(|share| (0.0..=1.0).contains(share));
        let number = earlier.iter().filter(|claim| claim.lens == lens).count() + 1;
        let path = finding.location.as_ref().map_or("", |place| &place.path);
        let mut key = format!("{lens}:{path}:{}", slug(&finding.title));
        if earlier.iter().any(|claim| claim.key == key) {
            key += &format!("-{number}");
        }
        Self {
            id: format!("{lens}-{number:03}"),
            lens: lens.into(),
            key,
            duplicate_of: earlier
                .iter()
                .find(|claim| claim.covers(&finding))
                .map(|claim| claim.id.clone()),
            finding,
            assessment,
            created_at: now,
            refutation: None,
        }
    }

    /// Whether `other` is surely the same defect, and no graver.
    fn covers(&self, other: &SweepFinding) -> bool {
        let own = &self.finding;
        let line = |finding: &SweepFinding| finding.location.as_ref()?.line;
        let [ours, theirs] = [own, other]
            .map(|finding| Likeness::new(&finding.title, finding.location.as_ref(), &[]));
        self.duplicate_of.is_none()
            && own.severity <= other.severity
            && line(own)
                .zip(line(other))
                .is_some_and(|(a, b)| a.abs_diff(b) <= NEARBY_LINES)
            && ours.certainly(&theirs).is_some()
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
            Decision::DecisionRequired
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
    fn a_duplicate_is_at_the_same_place_and_hides_nothing_graver() {
        let first = [claim(Severity::High, 2, None, &[])];
        let original = |severity, line| claim(severity, line, None, &first).duplicate_of;
        assert_eq!(original(Severity::Low, 4).as_deref(), Some("appsec-001"));
        assert_eq!(
            [
                original(Severity::Critical, 2),
                original(Severity::High, 40)
            ],
            [None, None]
        );
        assert_ne!(claim(Severity::High, 40, None, &first).key, first[0].key);
    }
}
