//! What a person writes about one finding: a note for the agents, or a final verdict.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{LockedReview, line_for_launcher, not_now};
use crate::core::{Context, Plan, Preview, Receipt};
use crate::error::{Code, Error, Result};
use crate::file;
use crate::file::TextFile;
use crate::review::history::{Decision, Note, TriageVerdict};
use crate::review::progress::Progress;
use crate::review::{Dimension, DimensionState, Review};
use crate::text::{self, markdown};

const NOTES_HEADING: &str = "## Notes from the person running this review";

pub fn discuss(
    cx: &Context,
    review: &Arc<Review>,
    name: &str,
    id: &str,
    words: &str,
) -> Result<Plan> {
    let dimension = review.dimension(name)?;
    let finding = dimension.finding(id)?.clone();
    let words = text::typed(words, "note")?;
    require_new(dimension, &finding.id, &words)?;
    let [context, record] = note_files(dimension);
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
        .warnings((!dimension.is_live()).then_some(
            "This dimension has ended, so no agent will read the note unless it runs again.",
        ));
    let planned = review.clone();
    let name = dimension.name.clone();
    Ok(preview.then(move |cx| {
        let locked = LockedReview::look_again(cx, &planned)?;
        let dimension = locked.review.dimension(&name)?;
        require_new(dimension, &finding.id, &words)?;
        let workspace = &dimension.info.dir;
        let decision = |calls_before| {
            let note = Note {
                finding: finding.id.clone(),
                text: words.clone(),
                calls_before,
            };
            Decision::Note {
                workspace: workspace.clone(),
                note,
            }
        };
        let entry = locked.begin(cx, "discuss", &decision(dimension.progress.calls_started))?;
        let written = write_note(dimension, &finding.id, &words);
        // Counted after the write, so that a call which began just before it is not taken to have read it.
        let after = Progress::of_log(&dimension.info.log());
        let (state, fate) = match dimension.state {
            DimensionState::Running => ("queued", "It reaches the agents with their next call."),
            DimensionState::Done => ("missed", "The dimension is done, so no agent will read it."),
            _ => (
                "missed",
                "The dimension has ended; resume it for the agents to read it.",
            ),
        };
        let news = format!(
            "I added a note on {name}/{} to its context.md. I have decided nothing yet.",
            finding.id
        );
        let receipt = Receipt::new(format!("Note on {name}/{} {state}. {fate}", finding.id))
            .fact("state", state);
        let receipt = receipt.paste(line_for_launcher(&locked.review, &news));
        entry
            .with_data(decision(after.calls_started))
            .finish(cx, written.map(|()| receipt))
    }))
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
        dimension.delivery(note)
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
    review: &Arc<Review>,
    name: &str,
    id: &str,
    verdict: TriageVerdict,
) -> Result<Plan> {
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
    let planned = review.clone();
    let name = dimension.name.clone();
    Ok(preview.then(move |cx| {
        let locked = LockedReview::look_again(cx, &planned)?;
        let dimension = locked.review.dimension(&name)?;
        require_untriaged(&locked.review, dimension, &finding.id, verdict)?;
        let decision = Decision::Triage {
            workspace: dimension.info.dir.clone(),
            finding: finding.id.clone(),
            verdict,
        };
        let entry = locked.begin(cx, "triage", &decision)?;
        let written = write_verdict(
            &dimension.info.dir,
            &path,
            &finding.id,
            &finding.title,
            verdict,
        );
        let news = format!("I recorded {outcome}. It is in that workspace's decisions.md.");
        entry.finish(
            cx,
            written.map(|()| {
                Receipt::new(format!("Recorded {outcome}."))
                    .paste(line_for_launcher(&locked.review, &news))
            }),
        )
    }))
}

fn require_untriaged(
    review: &Review,
    dimension: &Dimension,
    id: &str,
    verdict: TriageVerdict,
) -> Result<()> {
    if dimension.is_live() {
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
