//! One finding in full, with its debate round by round.

use ratatui::text::{Line, Span};

use crate::review::Dimension;
use crate::review::finding::DesignFinding;
use crate::tui::theme;
use crate::tui::widgets::pager::Parts;
use crate::tui::widgets::{badge, lines};

pub fn badge(finding: &DesignFinding) -> Span<'static> {
    if finding.is_advice() {
        Span::styled("ADV ", theme::QUIET)
    } else {
        badge::of_priority(finding.priority)
    }
}

pub fn document(dimension: &Dimension, finding: &DesignFinding) -> Parts {
    let mut parts = Parts::default();
    parts.line(Line::styled(finding.title.clone(), theme::STRONG));
    let priority = Span::styled(finding.label(), badge(finding).style);
    let status = format!("{}: {}", finding.status.word(), finding.status.meaning());
    parts.line(lines::join(
        [
            priority,
            finding.location.clone().unwrap_or_default().into(),
            status.into(),
        ],
        " · ",
    ));
    if finding.is_advice() {
        let why = "This is the reviewer's advice on how deep to review, not a fault. The script counts it as a finding.";
        parts.line(Line::styled(why, theme::WARNING));
    }
    parts.heading(format!("Round {}: the reviewer raised it", finding.round()));
    parts.markdown(if finding.body.is_empty() {
        "*Its text is not in responses/.*"
    } else {
        finding.body.as_str()
    });
    for turn in &finding.debate {
        parts.heading(format!(
            "Round {}: the {} {}",
            turn.round,
            turn.made.role().name(),
            turn.made.words()
        ));
        parts.markdown(turn.text.as_str());
    }
    for question in dimension
        .progress
        .questions
        .iter()
        .filter(|question| question.finding.as_ref() == Some(&finding.id))
    {
        parts.heading(format!(
            "Round {}: a decision was asked for{}",
            question.round,
            if question.skipped {
                ", and skipped"
            } else {
                ""
            }
        ));
        parts.text(question.text.clone());
    }

    for note in dimension
        .history
        .notes
        .iter()
        .filter(|note| note.finding == finding.id)
    {
        parts.heading(format!("Your note, {}", dimension.note_state(note)));
        parts.markdown(note.text.as_str());
    }
    for asked in dimension
        .history
        .consultations
        .iter()
        .filter(|asked| asked.finding == finding.id)
    {
        parts.heading("You asked the agent");
        parts.markdown(asked.question.as_str());
        parts.heading(format!("It replied ({})", asked.cost));
        parts.markdown(asked.answer.as_str());
    }

    if let Some(verdict) = dimension.history.verdicts.get(&finding.id) {
        parts.heading(format!("You {} it", verdict.word()));
    }
    parts
}

pub fn for_pasting(dimension: &Dimension, finding: &DesignFinding) -> String {
    let spec = dimension
        .info
        .spec
        .iter()
        .map(|spec| spec.display().to_string());
    let place = spec
        .chain(finding.location.clone())
        .collect::<Vec<_>>()
        .join(" ");
    let label = finding.label();
    let status = finding.status.word();
    format!(
        "{}/{} ({label}, {status}) {}\n{place}\n\n{}\n",
        dimension.name, finding.id, finding.title, finding.body
    )
}
