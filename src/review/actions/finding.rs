//! What a person writes about one finding: a note for the agents, or a final verdict.

use std::path::{Path, PathBuf};

use serde::Serialize;

use super::found::FoundReview;
use super::reopen;
use super::wording::{changed, line_for_launcher, not_now};
use crate::core::{Context, Plan, Preview, Receipt};
use crate::error::{Code, Error, Result};
use crate::file;
use crate::file::TextFile;
use crate::review::history::{Decision, Note, TriageVerdict};
use crate::review::native::notes;
use crate::review::{Dimension, Review};
use crate::review::{Hearing, NoteState, ReviewAction};
use crate::state::journal;
use crate::text::{self, markdown};

const NOTES_HEADING: &str = "## Notes from the person running this review";

#[derive(Serialize)]
pub struct NoteWritten {
    state: NoteState,
    /// Its dimension was done, and has been started again to hear it.
    reopened: bool,
}

pub fn discuss(
    cx: &Context,
    mut found: FoundReview,
    name: &str,
    id: &str,
    words: &str,
) -> Result<Plan<NoteWritten>> {
    let review = &found.review.clone();
    let dimension = review.dimension(name)?;
    let finding = dimension.finding(id)?.clone();
    let words = text::typed(words, "note")?;
    require_new(dimension, &finding.id, &words)?;
    let [context, record] = note_files(dimension);
    let shown = review.hearing(dimension);
    let preview = Preview::new(format!("Send a note on {}/{}", dimension.name, finding.id))
        .step(format!(
            "Add \"{}\"",
            text::shorten(&text::one_line(&words), 300)
        ))
        .step(format!(
            "to {}, which both agents read before each call,",
            cx.abbreviate(&context)
        ))
        .step(format!(
            "and to decisions/{}. No decision is made.",
            file::name(&record)
        ))
        .warning(shown.to_string());
    let name = dimension.name.clone();
    Ok(preview.then(move |cx| {
        let _lock = found.lock(cx)?;
        let dimension = found.review.dimension(&name)?.clone();
        require_new(&dimension, &finding.id, &words)?;
        if found.review.hearing(&dimension).is_certain() && !shown.is_certain() {
            // The confirmation said nothing of spending.
            return Err(changed(&found.review));
        }
        let note = Note {
            finding: finding.id,
            text: words,
            calls_before: dimension.progress.calls_started,
        };
        let intent = found.intent("discuss", note_decision(&dimension, &note));
        journal::record(cx, intent, |entry| {
            let note = leave_note(cx, &mut found, &dimension, note)?;
            entry.set_data(note_decision(&dimension, &note));
            let dimension = found.review.dimension(&name)?;
            let hearing = found.review.hearing(dimension);
            let mut state = dimension.note_state(&note);
            let reopened = state == NoteState::Missed && hearing.reopens();
            if reopened {
                reopen::start(cx, dimension)?;
                state = NoteState::Queued;
            }
            let about = format!("{name}/{}", note.finding);
            let news =
                format!("I added a note on {about} to its context.md. I have decided nothing yet.");
            let fate = fate(state, hearing);
            Ok(Receipt::new(format!("Note on {about} {state}. {fate}"))
                .paste(line_for_launcher(&found.review, &news))
                .with(NoteWritten { state, reopened }))
        })
    }))
}

/// Writes the note, and leaves `found` as things stood just afterwards.
fn leave_note(
    cx: &Context,
    found: &mut FoundReview,
    dimension: &Dimension,
    mut note: Note,
) -> Result<Note> {
    let workspace = &dimension.info.dir;
    let is_native = dimension.info.is_native;
    let _lock = is_native.then(|| notes::lock(cx, workspace)).transpose()?;
    write_note(dimension, &note.finding, &note.text)?;
    // Calls are counted after the write, so that one which began just before it is not taken to have read it.
    found.look_again(cx)?;
    let now = found.review.dimension(&dimension.name)?;
    note.calls_before = now.progress.calls_started;
    if is_native {
        notes::add(workspace, note)
    } else {
        Ok(note)
    }
}

fn note_decision(dimension: &Dimension, note: &Note) -> Decision {
    Decision::Note {
        workspace: dimension.info.dir.clone(),
        note: note.clone(),
    }
}

fn fate(state: NoteState, hearing: Hearing) -> String {
    match hearing {
        _ if state == NoteState::Delivered => "An earlier attempt had written it.".into(),
        Hearing::NextCall => "It reaches the agents with their next call.".into(),
        Hearing::AfterHold => "It reaches the agents once the hold is released.".into(),
        Hearing::OneMoreExchange { .. } => {
            "Its dimension is reopened for one more exchange.".into()
        }
        doubtful => doubtful.to_string(),
    }
}

fn require_new(dimension: &Dimension, id: &str, words: &str) -> Result<()> {
    let Some(note) = dimension
        .history
        .notes
        .iter()
        .find(|note| note.finding == id && note.text == words)
    else {
        return Ok(());
    };
    let message = format!(
        "that note on {}/{id} was already written, and is {}",
        dimension.name,
        dimension.note_state(note)
    );
    Err(Error::new(
        Code::AlreadyDone,
        message,
        "Write another if there is more to say.",
    ))
}

fn note_files(dimension: &Dimension) -> [PathBuf; 2] {
    let record = format!("decisions/human-round-{}.md", note_round(dimension));
    ["context.md", &record].map(|name| dimension.info.dir.join(name))
}

/// At the checkpoint a note is about round 1, although round 2 has begun.
fn note_round(dimension: &Dimension) -> u32 {
    dimension.progress.rounds_finished.max(1)
}

fn write_note(dimension: &Dimension, id: &str, words: &str) -> Result<()> {
    let [context, record] = note_files(dimension);
    let note = format!("### {id}\n\n{}", markdown::block_quote(words));
    let workspace = &dimension.info.dir;
    add_under_heading(
        workspace,
        TextFile::open(&context)?,
        None,
        NOTES_HEADING,
        &note,
    )?;
    file::require_inside(workspace, &record)?;
    let record = TextFile::open(&record)?;
    file::create_dir(&workspace.join("decisions"))?;
    add_under_heading(
        workspace,
        record,
        Some(&format!(
            "# Human Decisions — Round {}",
            note_round(dimension)
        )),
        "## Comments",
        &note,
    )
}

/// Does nothing if the entry is there already, as it may be after a crash.
fn add_under_heading(
    workspace: &Path,
    mut edit: TextFile,
    title: Option<&str>,
    heading: &str,
    entry: &str,
) -> Result<()> {
    let content = edit.display_text();
    let content = content.as_str();
    if format!("{content}\n").contains(&format!("{entry}\n")) {
        return Ok(());
    }
    if let Some(title) = title.filter(|_| content.is_empty()) {
        edit.append_paragraph(title);
    }
    edit.add_under_heading(heading, entry);
    edit.save(workspace)
}

pub fn triage(
    cx: &Context,
    mut found: FoundReview,
    name: &str,
    id: &str,
    verdict: TriageVerdict,
) -> Result<Plan> {
    let review = &found.review.clone();
    let dimension = review.dimension(name)?;
    let finding = dimension.finding(id)?.clone();
    require_untriaged(review, dimension, &finding.id, verdict)?;
    let path = dimension.info.dir.join("decisions.md");
    let outcome = format!("{}/{} as {}", dimension.name, finding.id, verdict.word());
    let preview = Preview::new(format!("Record {outcome}"))
        .step(format!(
            "Add your verdict on \"{}\" to {}.",
            finding.title,
            cx.abbreviate(&path)
        ))
        .step("The spec and the tracker do not change.");
    let name = dimension.name.clone();
    Ok(preview.then(move |cx| {
        let _lock = found.lock(cx)?;
        let dimension = found.review.dimension(&name)?;
        require_untriaged(&found.review, dimension, &finding.id, verdict)?;
        let decision = Decision::Triage {
            workspace: dimension.info.dir.clone(),
            finding: finding.id.clone(),
            verdict,
        };
        journal::record(cx, found.intent("triage", decision), |_| {
            write_verdict(
                &dimension.info.dir,
                &path,
                &finding.id,
                &finding.title,
                verdict,
            )?;
            let news = format!("I recorded {outcome}. It is in that workspace's decisions.md.");
            Ok(Receipt::new(format!("Recorded {outcome}."))
                .paste(line_for_launcher(&found.review, &news)))
        })
    }))
}

fn require_untriaged(
    review: &Review,
    dimension: &Dimension,
    id: &str,
    verdict: TriageVerdict,
) -> Result<()> {
    if !review.allows(ReviewAction::Triage(&dimension.name)) {
        let why = format!("is still running {}", dimension.name);
        Err(not_now(
            review,
            &why,
            "Findings are triaged at the end. Until then, discuss them.",
        ))
    } else if dimension.history.verdicts.get(id) == Some(&verdict) {
        let message = format!(
            "{}/{id} is already recorded as {}",
            dimension.name,
            verdict.word()
        );
        Err(Error::new(
            Code::AlreadyDone,
            message,
            "Give another verdict to change it.",
        ))
    } else {
        Ok(())
    }
}

/// One line for each finding, replaced if the person changes their mind.
fn write_verdict(
    workspace: &Path,
    path: &Path,
    id: &str,
    title: &str,
    verdict: TriageVerdict,
) -> Result<()> {
    let mut edit = TextFile::open(path)?;
    let start = format!("- **{}** ", markdown::escape(id));
    let line = format!("{start}{}: {}", verdict.word(), markdown::escape(title));
    let content = edit.display_text();
    let content = content.as_str();
    let is_ours = |old: &str| {
        old.strip_prefix(&start).is_some_and(|rest| {
            ["accepted: ", "rejected: ", "deferred: "]
                .iter()
                .any(|v| rest.starts_with(v))
        })
    };
    match content.lines().position(is_ours) {
        Some(index) => edit.splice(index..index + 1, &line),
        None if content.trim().is_empty() => {
            edit.append_paragraph(&format!("# Decisions\n\n{line}"))
        }
        None if content
            .lines()
            .last()
            .is_some_and(|last| last.starts_with("- ")) =>
        {
            edit.splice(usize::MAX..usize::MAX, &line);
        }
        None => edit.append_paragraph(&line),
    }
    edit.save(workspace)
}
