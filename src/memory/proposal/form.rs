//! The form that an agent fills in to propose a checkpoint, and the items that it comes to.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{MemoryChange, ProposalItem, base_of};
use crate::core::Context;
use crate::error::{Code, Error, Result};
use crate::file;
use crate::memory::changes;
use crate::memory::folders::{IDENTITY, INDEX, MemoryFolders};
use crate::text::{self, markdown};

const MAX_ITEMS: usize = 200;

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ProposalForm {
    pub summary: Summary,
    /// Each existing memory that was loaded or cited.
    #[serde(default)]
    pub memories: Vec<MemoryUse>,
    #[serde(default)]
    pub new_memories: Vec<NewMemory>,
    /// Changes to existing memories, or to IDENTITY.md.
    #[serde(default)]
    pub edits: Vec<MemoryEdit>,
    /// Further words for the LOG.md entry, which is otherwise made from the rest.
    #[serde(default)]
    pub log_entry: String,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Summary {
    /// The work, in a few words.
    pub title: String,
    pub decisions: Vec<String>,
    pub patterns: Vec<String>,
    pub mistakes: Vec<String>,
    pub novel_situations: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Use")]
pub struct MemoryUse {
    pub file: String,
    pub outcome: UseOutcome,
    /// What it changed, or why it no longer applies.
    #[serde(default)]
    pub reason: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "Outcome")]
pub enum UseOutcome {
    Helped,
    Prevented,
    NoLongerRelevant,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewMemory {
    /// feedback_, project_, reference_ or design_, then the subject, then .md.
    pub file: String,
    /// One line that says when it applies.
    pub description: String,
    /// Markdown.
    pub body: String,
    /// A natural question that should bring it back. It is used to verify recall.
    #[serde(default)]
    pub question: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Replacement")]
pub struct MemoryEdit {
    /// IDENTITY.md, or a memory's file name.
    pub file: String,
    /// Text that occurs exactly once in it, or "" to add at the end.
    #[serde(default)]
    pub find: String,
    pub replace: String,
    /// For a memory, a natural question that should bring it back.
    #[serde(default)]
    pub question: String,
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

pub fn items(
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
