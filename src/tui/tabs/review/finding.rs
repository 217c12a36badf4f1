//! One finding in full, with its debate round by round.

use std::sync::Arc;

use ratatui::text::{Line, Span};

use crate::core::projects;
use crate::review::finding::{DebateTurn, DesignFinding, FindingStatus, Role};
use crate::review::history::Note;
use crate::review::{Dimension, DimensionState, NoteState};
use crate::tui::sending::Picked;
use crate::tui::theme;
use crate::tui::widgets::pager::Parts;
use crate::tui::widgets::{badge, lines};
use crate::workflow::feedback;

/// Nothing more is to be done about it.
pub fn is_settled(dimension: &Dimension, finding: &DesignFinding) -> bool {
    let mark = dimension.history.marks.get(&finding.id);
    !finding.remains() || is_given_up(dimension, finding) || mark.is_some_and(|mark| mark.settles())
}

fn is_given_up(dimension: &Dimension, finding: &DesignFinding) -> bool {
    dimension.state == DimensionState::Refused && finding.remains()
}

pub fn badge(dimension: &Dimension, finding: &DesignFinding) -> Span<'static> {
    let badge = if finding.is_advice() {
        "ADV ".into()
    } else {
        badge::of_priority(finding.priority)
    };
    if is_settled(dimension, finding) {
        badge.style(theme::QUIET)
    } else {
        badge
    }
}

/// One short word for a row, after another if the person has said something.
pub fn state(dimension: &Dimension, finding: &DesignFinding) -> Line<'static> {
    if let Some(mark) = dimension.history.marks.get(&finding.id) {
        return badge::of_mark(*mark).into();
    }
    let status = match finding.status {
        _ if is_given_up(dimension, finding) => Span::styled("given up", theme::QUIET),
        FindingStatus::Addressed => Span::raw("fixed?"),
        FindingStatus::Verified => Span::styled("fixed", theme::GOOD),
        FindingStatus::Open | FindingStatus::Accepted => {
            Span::styled(finding.status.word(), theme::QUIET)
        }
        status => Span::styled(status.word(), theme::WARNING),
    };
    let mut notes = dimension.history.notes.iter();
    let note = notes.rfind(|note| note.finding == finding.id).map(|note| {
        match dimension.note_state(note) {
            NoteState::Missed => Span::styled("▲ note missed", theme::WARNING),
            _ => Span::styled("noted", theme::ACCENT),
        }
    });
    lines::join(note.into_iter().chain([status]), ", ")
}

pub fn title(dimension: &Dimension, finding: &DesignFinding) -> Line<'static> {
    let name = format!("{}/{}", dimension.name, finding.id);
    lines::join([name, dimension.standing_of(finding)], " · ")
}

/// Who spoke, and what they did.
fn turn(parts: &mut Parts, speaker: &str, did: String) {
    parts.blank();
    parts.line(vec![
        Span::styled(speaker.to_owned(), theme::ACCENT.bold()),
        Span::styled(format!(" {did}"), theme::ACCENT),
    ]);
}

pub fn debate(dimension: &Dimension, finding: &DesignFinding) -> Parts {
    let mut parts = Parts::default();
    parts.line(lines::with_code_spans(&finding.title).patch_style(theme::STRONG));
    if finding.is_advice() {
        let why = "This is the reviewer's advice on how deep to review, not a fault. The script counts it as a finding.";
        parts.line(Line::styled(why, theme::WARNING));
    }
    parts.markdown(if finding.body.is_empty() {
        "*Its text is not in responses/.*"
    } else {
        finding.body.as_str()
    });
    let notes = dimension.history.notes.iter();
    let mut notes = notes.filter(|note| note.finding == finding.id).peekable();
    let add_note = |parts: &mut Parts, note: &Note| {
        parts.heading(format!("Your note, {}", dimension.note_state(note)));
        parts.markdown(note.text.as_str());
    };
    for DebateTurn { round, made, text } in &finding.debate {
        // A round is two calls.
        let (speaker, call) = match made.role() {
            Role::Reviewer => ("The reviewer", round.saturating_mul(2).saturating_sub(1)),
            Role::Implementor => ("The implementor", round.saturating_mul(2)),
        };
        while let Some(note) = notes.next_if(|note| note.calls_before < call) {
            add_note(&mut parts, note);
        }
        turn(
            &mut parts,
            speaker,
            format!("{} in round {round}", made.words()),
        );
        parts.markdown(text.as_str());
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

    for note in notes {
        add_note(&mut parts, note);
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

    parts.blank();
    let standing = format!("As it stands, {}.", finding.status.meaning());
    parts.line(Line::styled(standing, theme::QUIET));
    if dimension.history.verdicts.contains_key(&finding.id) {
        parts.line(Line::styled(
            "Your verdict is in decisions.md.",
            theme::QUIET,
        ));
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

pub fn tick_key(dimension: &Dimension, finding: &DesignFinding) -> String {
    format!("{} {}", dimension.info.dir.display(), finding.id)
}

/// It goes to the project that its spec is in.
pub fn picked(dimension: &Dimension, finding: &DesignFinding) -> Picked {
    let spec = dimension
        .info
        .spec
        .as_deref()
        .unwrap_or(&dimension.info.dir);
    let checkout = spec.parent().and_then(projects::enclosing);
    let (dimension, finding) = (dimension.clone(), finding.clone());
    Picked {
        key: tick_key(&dimension, &finding),
        checkout: checkout.unwrap_or_else(|| dimension.info.source_dir()),
        to_feedback: Arc::new(move || feedback::of_design_finding(&dimension, &finding)),
    }
}
