//! What the reviewer and the implementor send back, and what it does to the findings and the spec.
//!
//! A model writes fields in the order of the schema, so the reasons come before what they decide.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::review::edits::recorded::{self, Fix, RoundEdits, SpecEdit};
use crate::review::finding::{DebateTurn, DesignFinding, FindingStatus, Move, Priority};
use crate::text;

#[derive(Deserialize, JsonSchema)]
pub struct ReviewerReply {
    /// One for each finding that awaits your verdict.
    #[serde(default)]
    verdicts: Vec<Ruling>,
    /// New findings only. An empty list is a good answer when there are none.
    findings: Vec<NewFinding>,
    /// A question that only the spec's owner can settle, or "".
    #[serde(default)]
    pub decision_needed: String,
}

#[derive(Deserialize, JsonSchema)]
struct Ruling {
    id: String,
    reason: String,
    verdict: RulingVerdict,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum RulingVerdict {
    Resolved,
    Accepted,
    StillOpen,
}

#[derive(Deserialize, JsonSchema)]
struct NewFinding {
    /// The fault itself, in under 70 characters.
    title: String,
    /// The words at fault, the case in which they go wrong, and what would settle it. Markdown.
    body: String,
    /// The section, such as "§3", or "".
    #[serde(default)]
    location: String,
    priority: Priority,
}

#[derive(Deserialize, JsonSchema)]
pub struct ImplementorReply {
    /// One for each finding that awaits your reply.
    replies: Vec<ImplementorAnswer>,
    /// A question that only the spec's owner can settle, or "".
    #[serde(default)]
    pub decision_needed: String,
}

#[derive(Deserialize, JsonSchema)]
struct ImplementorAnswer {
    id: String,
    rationale: String,
    action: ImplementorMove,
    /// The changes that make a fix. Empty for the other actions.
    #[serde(default)]
    edits: Vec<SpecEdit>,
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum ImplementorMove {
    Fixed,
    Rejected,
    Escalated,
}

pub fn awaits_implementor(finding: &DesignFinding) -> bool {
    matches!(
        finding.status,
        FindingStatus::Open | FindingStatus::Contested
    )
}

pub fn awaits_reviewer(finding: &DesignFinding) -> bool {
    matches!(
        finding.status,
        FindingStatus::Addressed | FindingStatus::Rejected
    )
}

fn turn(round: u32, made: Move, words: &str) -> DebateTurn {
    DebateTurn {
        round,
        made,
        text: text::clean(words).trim().into(),
    }
}

impl ReviewerReply {
    pub fn apply(&self, findings: &mut Vec<DesignFinding>, round: u32) {
        for Ruling {
            id,
            verdict,
            reason,
        } in &self.verdicts
        {
            let Some(finding) = findings
                .iter_mut()
                .find(|finding| finding.id == id.trim() && awaits_reviewer(finding))
            else {
                continue;
            };
            // Either word of agreement will do: which one applies follows from the implementor's move.
            let made = match (verdict, finding.status) {
                (RulingVerdict::StillOpen, _) => Move::Contested,
                (_, FindingStatus::Addressed) => Move::Resolved,
                _ => Move::Accepted,
            };
            finding.take_turn(turn(round, made, reason));
        }

        findings.extend(self.findings.iter().enumerate().map(|(index, raised)| {
            DesignFinding {
                id: format!("R{round}-{:02}", index + 1),
                title: text::one_line(&text::shorten(&raised.title, 200)),
                body: text::clean(&raised.body).trim().into(),
                location: Some(text::one_line(&text::shorten(&raised.location, 80)))
                    .filter(|location| !location.is_empty()),
                priority: raised.priority,
                ..DesignFinding::default()
            }
        }));
    }
}

impl ImplementorReply {
    /// Returns the edits that were made, and warnings. A fix counts only if all its edits apply; otherwise its finding stays open.
    pub fn apply(
        &self,
        findings: &mut [DesignFinding],
        spec: &mut String,
        round: u32,
    ) -> (RoundEdits, Vec<String>) {
        let mut warnings = Vec::new();
        let mut made_edits = RoundEdits {
            before: spec.clone(),
            fixes: Vec::new(),
        };
        for ImplementorAnswer {
            id,
            action,
            rationale,
            edits,
        } in &self.replies
        {
            let Some(finding) = findings
                .iter_mut()
                .find(|finding| finding.id == id.trim() && awaits_implementor(finding))
            else {
                continue;
            };
            let made = match action {
                ImplementorMove::Fixed => Move::Fixed,
                ImplementorMove::Rejected => Move::Rejected,
                ImplementorMove::Escalated => Move::Escalated,
            };
            if made == Move::Fixed {
                match recorded::apply_all(spec, edits) {
                    Some(new) if new == *spec => {
                        warnings.push(format!("{} no evidence provided", finding.id));
                    }
                    Some(new) => {
                        *spec = new;
                        made_edits.fixes.push(Fix {
                            finding: finding.id.clone(),
                            edits: edits.clone(),
                        });
                    }
                    None => {
                        warnings.push(format!(
                            "{} was not fixed: an edit does not match exactly one place in the spec",
                            finding.id
                        ));
                        continue;
                    }
                }
            }
            finding.take_turn(turn(round, made, rationale));
        }
        (made_edits, warnings)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn fix(spec: &str, edits: &[(&str, &str)]) -> (String, FindingStatus) {
        let edits: Vec<_> = edits
            .iter()
            .map(|(find, replace)| json!({"find": find, "replace": replace}))
            .collect();
        let reply = json!({"replies": [{"id": "R1-01", "action": "fixed", "rationale": "", "edits": edits}]});
        let mut findings = [DesignFinding {
            id: "R1-01".into(),
            ..DesignFinding::default()
        }];
        let mut spec = spec.to_owned();
        serde_json::from_value::<ImplementorReply>(reply)
            .unwrap()
            .apply(&mut findings, &mut spec, 1);
        (spec, findings[0].status)
    }

    #[test]
    fn edits_follow_the_specs_line_endings() {
        assert_eq!(
            fix("a\r\nb\r\n", &[("a\nb", "a\n\tx\nb"), ("", "end")]),
            ("a\r\n\tx\r\nb\r\nend\r\n".into(), FindingStatus::Addressed)
        );
    }

    #[test]
    fn a_fix_that_does_not_wholly_apply_changes_nothing() {
        assert_eq!(
            fix("a b b", &[("a", "A"), ("b", "B")]),
            ("a b b".into(), FindingStatus::Open)
        );
    }
}
