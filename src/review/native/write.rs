//! The script's own formats, written so that no agent's words can pass for structure.

use serde_json::{Value, json};

use crate::review::finding::Role;
use crate::review::finding::{DebateTurn, DesignFinding, Move, Priority};
use crate::text::{self, markdown};

fn shouted(word: impl serde::Serialize) -> String {
    json!(word).as_str().unwrap_or_default().to_uppercase()
}

pub fn tracker(label: &str, round: u32, findings: &[DesignFinding]) -> String {
    let mut tracker = format!(
        "# Design Review Tracker\n\nSpec: spec.md | Project: {label}\nCurrent round: {round}\n\n## Issues\n"
    );
    for finding in findings {
        let (id, round) = (&finding.id, finding.round());
        tracker += &format!(
            "\n### {id}: {}\n- **Raised:** Round {round}\n- **Status:** {}\n",
            finding.title,
            shouted(finding.status)
        );
        let rationale = finding
            .debate
            .iter()
            .rfind(|turn| turn.made.role() == Role::Implementor);
        let optional = [
            ("Location", finding.location.clone()),
            (
                "Priority",
                (finding.priority != Priority::Low).then(|| shouted(finding.priority)),
            ),
            (
                "Rationale",
                rationale.map(|turn| markdown::escape(&text::shorten(&turn.text, 200))),
            ),
        ];
        tracker.extend(
            optional
                .into_iter()
                .filter_map(|(name, value)| Some(format!("- **{name}:** {}\n", value?))),
        );
    }

    let open: Vec<_> = findings
        .iter()
        .filter(|finding| !finding.status.is_closed())
        .map(|finding| finding.id.as_str())
        .collect();
    format!(
        "{tracker}\n## Focus for next round\n{}\n",
        if open.is_empty() {
            "None".into()
        } else {
            open.join(", ")
        }
    )
}

fn turns(
    findings: &[DesignFinding],
    role: Role,
    round: u32,
) -> impl Iterator<Item = (&str, &DebateTurn)> {
    let all = findings.iter().flat_map(|finding| {
        finding
            .debate
            .iter()
            .map(|turn| (finding.id.as_str(), turn))
    });
    all.filter(move |(_, turn)| turn.round == round && turn.made.role() == role)
}

fn raised(
    findings: &[DesignFinding],
    role: Role,
    round: u32,
) -> impl Iterator<Item = &DesignFinding> {
    findings
        .iter()
        .filter(move |finding| role == Role::Reviewer && finding.round() == round)
}

/// `responses/{role}-{round}.jsonl`.
pub fn events(findings: &[DesignFinding], role: Role, round: u32) -> String {
    let raised = raised(findings, role, round).map(|DesignFinding { id, title, body, location, priority, .. }| {
        json!({"event": "issue_raised", "round": round, "id": id, "title": title, "body": body, "location": location,
               "priority": priority, "depends": [], "scope": null})
    });
    let turns =
        turns(findings, role, round).map(|(id, DebateTurn { made, text, .. })| match made {
            Move::Fixed => json!({
                "event": "issue_fixed",
                "round": round,
                "id": id,
                "rationale": text,
                "sectionRef": null,
                "evidence": [],
            }),
            Move::Rejected => {
                json!({"event": "issue_rejected", "round": round, "id": id, "rationale": text})
            }
            Move::Escalated => {
                json!({"event": "issue_escalated", "round": round, "id": id, "rationale": text})
            }
            verdict => json!({
                "event": "confirmation",
                "round": round,
                "id": id,
                "verdict": verdict,
                "reason": text,
            }),
        });

    let header = json!({"event": "schema_version", "version": 1});
    [header]
        .into_iter()
        .chain(raised)
        .chain(turns)
        .map(|event: Value| format!("{event}\n"))
        .collect()
}

/// `responses/{role}-{round}.md`.
pub fn prose(findings: &[DesignFinding], role: Role, round: u32) -> String {
    let turns =
        turns(findings, role, round).map(|(id, DebateTurn { made, text, .. })| match made {
            Move::Contested => format!("- {id}: still open — {}\n\n", markdown::escape(text)),
            _ if role == Role::Reviewer => {
                format!(
                    "- {id}: {} — {}\n\n",
                    shouted(made).to_lowercase(),
                    markdown::escape(text)
                )
            }
            _ => format!(
                "### {id}: {}\n\n{}\n",
                shouted(made),
                markdown::block_quote(text)
            ),
        });
    let raised = raised(findings, role, round).map(|finding| {
        let location = finding
            .location
            .as_ref()
            .map(|location| format!("LOCATION: {location}\n"))
            .unwrap_or_default();
        format!(
            "### {}: {}\n{location}PRIORITY: {}\n\n{}\n",
            finding.id,
            finding.title,
            shouted(finding.priority),
            markdown::block_quote(&finding.body)
        )
    });
    turns.chain(raised).collect()
}

/// Findings with their debates, for a prompt. `prefix` tells one dimension's ids from another's.
pub fn digest<'a>(findings: impl IntoIterator<Item = &'a DesignFinding>, prefix: &str) -> String {
    let entry = |finding: &DesignFinding| {
        let place = finding.location.as_deref().unwrap_or("no location");
        let turns = finding.debate.iter().map(|turn| {
            format!(
                "\nRound {}, the {} {}:\n{}",
                turn.round,
                turn.made.role().name(),
                turn.made.words(),
                markdown::block_quote(&turn.text)
            )
        });

        let id = &finding.id;
        let title = &finding.title;
        let label = finding.label();
        let status = finding.status.word();
        format!(
            "### {prefix}{id}: {title}\n{label} priority, {place}, {status}\n\n{}{}\n",
            markdown::block_quote(&finding.body),
            turns.collect::<String>()
        )
    };
    findings.into_iter().map(entry).collect()
}
