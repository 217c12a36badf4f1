//! A proposed checkpoint: the form an agent fills in, and the items that the person then decides one by one.

use std::path::{Path, PathBuf};

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::store::{IDENTITY, INDEX, Store};
use super::transcript::Offsets;
use super::{changes, note};
use crate::system::{
    Code, Context, Error, Plan, Preview, Receipt, Result, diff, file, markdown, projects, store, text, words,
};

const MAX_ITEMS: usize = 200;

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Draft {
    pub summary: Summary,
    /// Each existing memory that was loaded or cited.
    #[serde(default)]
    pub memories: Vec<Use>,
    #[serde(default)]
    pub new_memories: Vec<NewMemory>,
    /// Changes to existing memories, or to IDENTITY.md.
    #[serde(default)]
    pub edits: Vec<Replacement>,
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
pub struct Use {
    pub file: String,
    pub outcome: Outcome,
    /// What it changed, or why it no longer applies.
    #[serde(default)]
    pub reason: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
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
pub struct Replacement {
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

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Change {
    Use(Use),
    Create { file: String, content: String, question: String },
    Edit(Replacement),
    Log { entry: String },
}

impl Change {
    pub fn file(&self) -> &str {
        match self {
            Self::Use(Use { file, .. })
            | Self::Create { file, .. }
            | Self::Edit(Replacement { file, .. }) => file,
            Self::Log { .. } => "LOG.md",
        }
    }

    pub fn verb(&self) -> &'static str {
        match self {
            Self::Use(Use { outcome: Outcome::Helped, .. }) => "helped",
            Self::Use(Use { outcome: Outcome::Prevented, .. }) => "prevented",
            Self::Use(_) => "outdated",
            Self::Create { .. } => "new",
            Self::Edit(_) => "edit",
            Self::Log { .. } => "log",
        }
    }

    /// The part that the person may reword.
    pub fn words_mut(&mut self) -> &mut String {
        match self {
            Self::Use(Use { reason: words, .. })
            | Self::Create { content: words, .. }
            | Self::Edit(Replacement { replace: words, .. })
            | Self::Log { entry: words } => words,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Item {
    pub change: Change,
    /// `None` until the person has decided.
    pub is_accepted: Option<bool>,
    /// A fingerprint of the file's substance as it was last shown.
    pub base: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Proposal {
    pub id: String,
    pub title: String,
    pub proposed_at: Timestamp,
    pub items: Vec<Item>,
    /// The transcript bytes that it accounts for.
    pub covers: Offsets,
    /// A live agent has named these files in its own transcript just by proposing.
    pub is_from_live_agent: bool,
}

pub fn dir(cx: &Context, project: &Path) -> PathBuf {
    Store::of(cx, project).state.join("proposals")
}

pub fn pending(cx: &Context, project: &Path) -> Result<Vec<Proposal>> {
    let mut proposals: Vec<Proposal> = store::load_all(&dir(cx, project))?;
    proposals.sort_by_key(|proposal| proposal.proposed_at);
    Ok(proposals)
}

pub fn base_of(store: &Store, change: &Change) -> Option<String> {
    let text =
        changes::read(&store.writable(change.file()).ok().filter(|_| !matches!(change, Change::Log { .. }))?)
            .ok()??;
    Some(text::fingerprint(&[&note::substance(&text)]))
}

impl Proposal {
    pub fn path(store: &Store, id: &str) -> PathBuf {
        store.state.join("proposals").join(format!("{}.json", id.replace(['/', '.'], "")))
    }

    /// Changes one item. Deciding on it is deciding on the file as it now is.
    pub fn revise(
        cx: &Context,
        store: &Store,
        id: &str,
        index: usize,
        revise: impl FnOnce(&mut Item),
    ) -> Result<()> {
        let (path, _lock) = (Self::path(store, id), cx.lock(&format!("proposal {id}"))?);
        let Some(mut proposal) = store::load::<Self>(&path)? else { return Ok(()) };
        if let Some(item) = proposal.items.get_mut(index) {
            revise(item);
            item.base = base_of(store, &item.change);
        }
        store::save(&path, &proposal)
    }
}

/// `covers` is given when we drafted it ourselves from the transcripts.
pub fn plan(cx: &Context, project: &Path, draft: Draft, covers: Option<Offsets>) -> Result<Plan> {
    let store = Store::of(cx, project);
    // The same words about later transcripts are another checkpoint.
    let id =
        format!("m-{}", text::fingerprint(&[&project.to_string_lossy(), &format!("{draft:?} {covers:?}")]));
    let title = Some(text::one_line(&draft.summary.title))
        .filter(|title| !title.is_empty())
        .unwrap_or_else(|| "Checkpoint".into());
    let items = items(cx, &store, &title, draft)?;
    let preview = Preview::new("Propose a memory checkpoint")
        .steps(items.iter().map(|item| format!("{} {}", item.change.verb(), item.change.file())));
    let whole = || {
        super::transcript::sessions(&store)
            .into_iter()
            .map(|(path, stamp)| (file::name(&path), stamp.len))
            .collect()
    };
    let proposal = Proposal {
        id,
        title,
        proposed_at: cx.now(),
        items,
        is_from_live_agent: cx.front_end == "mcp",
        covers: covers.unwrap_or_else(whole),
    };
    Ok(preview.step("It waits in the Inbox. Nothing is remembered until it is applied.").then(move |cx| {
        let (id, path) = (&proposal.id, Proposal::path(&store, &proposal.id));
        let _lock = cx.lock(&format!("proposal {id}"))?;
        if super::apply::was_applied(&store, id)? {
            return Ok(Receipt::new(format!("{id} is the same as a proposal that has been applied."))
                .fact("id", id)
                .fact("state", "applied"));
        }
        projects::remember(cx, &store.project)?;
        (!path.exists()).then(|| store::save(&path, &proposal)).transpose()?;
        Ok(Receipt::new(format!(
            "{id} waits in the Inbox with {}. Nothing is remembered yet.",
            words::count(proposal.items.len(), "item")
        ))
        .fact("id", id)
        .fact("state", "waiting"))
    }))
}

/// What an item would do, as a diff or in words.
pub fn effect(cx: &Context, store: &Store, change: &Change) -> Result<String> {
    let diffs: String = changes::preview(cx, store, change)?.iter().map(changes::Write::diff).collect();
    Ok(match change {
        Change::Log { entry } => diff::unified("", entry),
        Change::Use(Use { outcome: Outcome::NoLongerRelevant, reason, .. }) => {
            format!("{reason}\nThis is noted in the log. The file stays, and fades by itself.")
        }
        Change::Use(Use { reason, .. }) if changes::has_stop_hook(store) => format!(
            "{reason}\nA hit is added only if MindStone's Stop hook has not counted this use.\n{diffs}"
        ),
        Change::Use(Use { reason, .. }) => format!("{reason}\n{diffs}"),
        _ => diffs,
    })
}

/// For a draft that has been paid for, where one mistaken item must not cost the rest. Also says what was left out.
pub fn usable_part(cx: &Context, store: &Store, mut draft: Draft) -> (Draft, Vec<String>) {
    let mut left_out = Vec::new();
    let mut is_usable = |part: Draft| {
        items(cx, store, "", part)
            .inspect_err(|error| left_out.push(format!("Left out: {}", error.message)))
            .is_ok()
    };
    draft.memories.retain(|used| is_usable(Draft { memories: vec![used.clone()], ..Draft::default() }));
    draft.new_memories.retain(|new| is_usable(Draft { new_memories: vec![new.clone()], ..Draft::default() }));
    draft.edits.retain(|edit| is_usable(Draft { edits: vec![edit.clone()], ..Draft::default() }));
    (draft, left_out)
}

fn items(cx: &Context, store: &Store, title: &str, draft: Draft) -> Result<Vec<Item>> {
    let today = cx.now().strftime("%Y-%m-%d").to_string();
    let entry = log_entry(store, &today, title, &draft);
    let mut uses = draft.memories;
    // One checkpoint counts a memory once, however often it is listed.
    uses.sort_by_key(|used| (used.file.clone(), used.outcome != Outcome::Prevented));
    uses.dedup_by(|a, b| a.file == b.file);
    let creations = draft.new_memories.into_iter().map(|new| Change::Create {
        content: content(&new, &today),
        question: text::one_line(&new.question),
        file: new.file,
    });
    let edits = draft
        .edits
        .into_iter()
        .map(|edit| Change::Edit(Replacement { replace: text::clean(&edit.replace).into(), ..edit }));
    let all: Vec<_> = creations
        .chain(edits)
        .chain(uses.into_iter().map(Change::Use))
        .chain([Change::Log { entry }])
        .collect();
    if all.len() > MAX_ITEMS {
        return Err(Error::new(
            Code::TooLarge,
            format!("a proposal can have {MAX_ITEMS} items at most"),
            "Split it.",
        ));
    }
    let item = |change: Change| {
        let is_reserved = matches!(change, Change::Create { .. })
            && [IDENTITY, INDEX].iter().any(|name| name.eq_ignore_ascii_case(change.file()));
        if is_reserved {
            return Err(Error::new(
                Code::NotNow,
                format!("{} cannot be a new memory", change.file()),
                "Propose an edit instead.",
            ));
        }
        changes::preview(cx, store, &change)?;
        Ok(Item { base: base_of(store, &change), change, is_accepted: None })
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
    let description = text::one_line(&new.description).replace('"', "'").replace('\\', "/");
    let counters = format!(
        "hits: 0\nprevented: 0\nlast_applied: null\ncreated: {today}\nhalf_life_days: 30\ncritical: false\nevergreen: false"
    );
    format!(
        "---\nname: \"{name}\"\ndescription: \"{description}\"\ntype: {kind}\n{counters}\n---\n\n{}\n",
        text::clean(&new.body).trim()
    )
}

fn log_entry(store: &Store, today: &str, title: &str, draft: &Draft) -> String {
    let Summary { decisions, patterns, mistakes, novel_situations, .. } = &draft.summary;
    let labelled = [("Pattern", patterns), ("Mistake", mistakes), ("New", novel_situations)];
    let noted =
        labelled.iter().flat_map(|(label, lines)| lines.iter().map(move |line| format!("{label}: {line}")));
    let happened = draft
        .log_entry
        .lines()
        .map(|line| line.trim_start_matches(['#', '-', '*', ' ']).to_owned())
        .filter(|line| !line.is_empty())
        .chain(noted);
    let (title, project) = (markdown::escape(title), markdown::escape(&file::name(&store.project)));
    let sections = changes::section("What happened", happened)
        + &changes::section("Decisions made", decisions.iter().cloned());
    format!("## {today} — {title}\n\n**Project(s):** {project}\n**Scope:** {title}\n{sections}")
}

#[cfg(test)]
mod tests {
    #[test]
    fn version_1_opens_whole() {
        crate::testing::assert_opens_whole::<super::Proposal>("version-1/proposal.json");
    }
}
