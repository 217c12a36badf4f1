//! The form that an agent fills in to propose a checkpoint.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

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
#[schemars(inline)]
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
#[schemars(inline)]
pub struct MemoryUse {
    pub file: String,
    pub outcome: UseOutcome,
    /// What it changed, or why it no longer applies.
    #[serde(default)]
    pub reason: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(inline)]
pub enum UseOutcome {
    Helped,
    Prevented,
    NoLongerRelevant,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(inline)]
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
#[schemars(inline)]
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
