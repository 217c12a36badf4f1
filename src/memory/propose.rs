//! Turning a filled-in form into a proposal that waits in the Inbox.

use std::path::Path;

use serde::Serialize;

use super::changes;
use super::folders::{IDENTITY, INDEX, MemoryFolders};
use super::proposal::form::{MemoryEdit, NewMemory, ProposalForm, Summary, UseOutcome};
use super::proposal::{MemoryChange, Proposal, ProposalItem, base_of, id};
use super::transcript::Offsets;
use crate::core::{Context, FrontEnd, LockKey, Plan, Preview, Receipt, projects};
use crate::error::{Code, Error, Result};
use crate::file::{self, record};
use crate::text::{self, markdown, phrase};

const MAX_ITEMS: usize = 200;

#[derive(Serialize, schemars::JsonSchema)]
pub struct Proposed {
    id: String,
    state: ProposalState,
}

#[derive(Serialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
enum ProposalState {
    Waiting,
    Applied,
}

/// `covers` is given when we drafted it ourselves from the transcripts.
pub fn plan(
    cx: &Context,
    project: &Path,
    draft: ProposalForm,
    covers: Option<Offsets>,
) -> Result<Plan<Proposed>> {
    let folders = MemoryFolders::of(cx, project);
    // The same words about later transcripts are another checkpoint.
    let id = id::of(project, &draft, covers.as_ref());
    let title = Some(text::one_line(&draft.summary.title))
        .filter(|title| !title.is_empty())
        .unwrap_or_else(|| "Checkpoint".into());
    let items = items(cx, &folders, &title, draft)?;
    let preview = Preview::new("Propose a memory checkpoint").steps(
        items
            .iter()
            .map(|item| format!("{} {}", item.change.verb(), item.change.file())),
    );
    let whole = || {
        super::transcript::sessions(cx, &folders)
            .into_iter()
            .map(|(path, stamp)| (file::name(&path), stamp.len))
            .collect()
    };
    let proposal = Proposal {
        id,
        title,
        proposed_at: cx.now(),
        items,
        is_from_live_agent: cx.front_end == FrontEnd::Mcp,
        covers: covers.unwrap_or_else(whole),
    };
    Ok(preview
        .step("It waits in the Inbox. Nothing is remembered until it is applied.")
        .then(move |cx| {
            let (id, path) = (&proposal.id, Proposal::path(&folders, &proposal.id));
            let _lock = cx.lock(LockKey::Proposal { id })?;
            if super::apply::was_applied(&folders, id)? {
                return Ok(Receipt::new(format!(
                    "{id} is the same as a proposal that has been applied."
                ))
                .with(Proposed {
                    id: id.clone(),
                    state: ProposalState::Applied,
                }));
            }
            projects::remember(cx, &folders.project)?;
            if !path.exists() {
                record::save(&path, &proposal)?;
            }
            Ok(Receipt::new(format!(
                "{id} waits in the Inbox with {}. Nothing is remembered yet.",
                phrase::count(proposal.items.len(), "item")
            ))
            .with(Proposed {
                id: id.clone(),
                state: ProposalState::Waiting,
            }))
        }))
}

/// For a draft that has been paid for, where one mistaken item must not cost the rest. Also says what was left out.
pub fn usable_part(
    cx: &Context,
    folders: &MemoryFolders,
    mut draft: ProposalForm,
) -> (ProposalForm, Vec<String>) {
    let mut left_out = Vec::new();
    let mut is_usable = |part: ProposalForm| {
        items(cx, folders, "", part)
            .inspect_err(|error| left_out.push(format!("Left out: {}", error.message)))
            .is_ok()
    };
    draft.memories.retain(|used| {
        is_usable(ProposalForm {
            memories: vec![used.clone()],
            ..ProposalForm::default()
        })
    });
    draft.new_memories.retain(|new| {
        is_usable(ProposalForm {
            new_memories: vec![new.clone()],
            ..ProposalForm::default()
        })
    });
    draft.edits.retain(|edit| {
        is_usable(ProposalForm {
            edits: vec![edit.clone()],
            ..ProposalForm::default()
        })
    });
    (draft, left_out)
}

fn items(
    cx: &Context,
    folders: &MemoryFolders,
    title: &str,
    draft: ProposalForm,
) -> Result<Vec<ProposalItem>> {
    let today = cx.now().strftime("%Y-%m-%d").to_string();
    let entry = log_entry(folders, &today, title, &draft);
    let mut uses = draft.memories;
    // One checkpoint counts a memory once, however often it is listed.
    uses.sort_by_key(|used| (used.file.clone(), used.outcome != UseOutcome::Prevented));
    uses.dedup_by(|a, b| a.file == b.file);
    let creations = draft
        .new_memories
        .into_iter()
        .map(|new| MemoryChange::Create {
            content: content(&new, &today),
            question: text::one_line(&new.question),
            file: new.file,
        });
    let edits = draft.edits.into_iter().map(|edit| {
        MemoryChange::Edit(MemoryEdit {
            replace: text::clean_keeping_tabs(&edit.replace),
            ..edit
        })
    });
    let all: Vec<_> = creations
        .chain(edits)
        .chain(uses.into_iter().map(MemoryChange::Use))
        .chain([MemoryChange::Log { entry }])
        .collect();
    if all.len() > MAX_ITEMS {
        let message = format!("a proposal can have {MAX_ITEMS} items at most");
        let hint = "Split it.";
        return Err(Error::new(Code::TooLarge, message, hint));
    }
    let item = |change: MemoryChange| {
        let is_reserved = matches!(change, MemoryChange::Create { .. })
            && [IDENTITY, INDEX]
                .iter()
                .any(|name| name.eq_ignore_ascii_case(change.file()));
        if is_reserved {
            let message = format!("{} cannot be a new memory", change.file());
            let hint = "Propose an edit instead.";
            return Err(Error::new(Code::NotNow, message, hint));
        }
        changes::preview(cx, folders, &change)?;
        Ok(ProposalItem {
            base: base_of(folders, &change),
            change,
            is_accepted: None,
        })
    };
    all.into_iter().map(item).collect()
}

/// Valid YAML as well as readable by MindStone: Claude Code wipes frontmatter that is not.
fn content(new: &NewMemory, today: &str) -> String {
    let name = new.file.trim_end_matches(".md");
    let kind = ["feedback", "reference", "design"]
        .into_iter()
        .find(|kind| name.starts_with(kind))
        .unwrap_or("project");
    // MindStone does not unescape, so the two characters that would need it are replaced.
    let description = text::one_line(&new.description)
        .replace('"', "'")
        .replace('\\', "/");
    let counters = format!(
        "hits: 0\nprevented: 0\nlast_applied: null\ncreated: {today}\nhalf_life_days: 30\ncritical: false\nevergreen: false"
    );
    format!(
        "---\nname: \"{name}\"\ndescription: \"{description}\"\ntype: {kind}\n{counters}\n---\n\n{}\n",
        text::clean_keeping_tabs(&new.body).trim()
    )
}

fn log_entry(folders: &MemoryFolders, today: &str, title: &str, draft: &ProposalForm) -> String {
    let Summary {
        decisions,
        patterns,
        mistakes,
        novel_situations,
        ..
    } = &draft.summary;
    let labelled = [
        ("Pattern", patterns),
        ("Mistake", mistakes),
        ("New", novel_situations),
    ];
    let noted = labelled
        .iter()
        .flat_map(|(label, lines)| lines.iter().map(move |line| format!("{label}: {line}")));
    let happened = draft
        .log_entry
        .lines()
        .map(|line| line.trim_start_matches(['#', '-', '*', ' ']).to_owned())
        .filter(|line| !line.is_empty())
        .chain(noted);
    let title = markdown::escape(title);
    let project = markdown::escape(&file::name(&folders.project));
    let sections = changes::section("What happened", happened)
        + &changes::section("Decisions made", decisions.iter().cloned());
    format!("## {today} — {title}\n\n**Project(s):** {project}\n**Scope:** {title}\n{sections}")
}
