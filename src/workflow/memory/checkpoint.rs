//! Having the agent draft a proposal from what has been said since the last checkpoint.

use std::path::Path;

use super::indexing::{Indexed, Indexing};
use crate::agent::{Agent, Call, Caller, prompt};
use crate::core::LockKey;
use crate::core::{Context, Plan, Preview, Receipt};
use crate::error::{Code, Error, Result};
use crate::file;
use crate::memory::proposal;
use crate::memory::proposal::form::ProposalForm;
use crate::memory::propose;
use crate::memory::propose::Proposed;
use crate::memory::transcript::{self, Offsets};
use crate::memory::{MemoryFolders, apply, health, note, scrub};
use crate::state::journal::{self, Intent};
use crate::text::{self, phrase};

/// How much of the latest conversation the agent is given.
const TRANSCRIPT_BYTES: usize = 300 << 10;
const LISTED_MEMORIES: usize = 300;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum CheckpointDepth {
    /// Only new memories and the log entry.
    Quick,
    Full,
}

struct MemoryCheckpoint {
    folders: MemoryFolders,
    agent: Agent,
    depth: CheckpointDepth,
    indexing: Indexing,
}

pub fn checkpoint(
    cx: &Context,
    project: &Path,
    depth: CheckpointDepth,
    indexing: Indexing,
) -> Result<Plan<Indexed<Proposed>>> {
    let folders = MemoryFolders::of(cx, project);
    let agent = Agent::configured(cx)?;
    let title = if depth == CheckpointDepth::Quick {
        "Draft a quick memory checkpoint"
    } else {
        "Draft a memory checkpoint"
    };
    let callee = agent.describe();
    let preview = Preview::new(title)
        .step(format!(
            "Call {callee} once, with the scrubbed transcripts since the last checkpoint."
        ))
        .step("Its proposal waits in the Inbox. Nothing is remembered until you apply it.")
        .steps(indexing.steps(cx, &folders)?)
        .warnings(["This is a paid call."]);
    let checkpoint = MemoryCheckpoint {
        folders,
        agent,
        depth,
        indexing,
    };
    checkpoint.news(cx)?;
    Ok(preview.then(move |cx| checkpoint.run(cx)))
}

impl MemoryCheckpoint {
    fn run(&self, cx: &Context) -> Result<Receipt<Indexed<Proposed>>> {
        let _lock = cx.lock(LockKey::MemoryCheckpoint {
            project: &self.folders.project,
        })?;
        let (said, covers) = self.news(cx)?;
        let project = self.folders.project.to_string_lossy();
        let evidence = phrase::count(covers.len(), "session");
        journal::record(
            cx,
            Intent::new("memory checkpoint", project, evidence),
            |_| self.propose(cx, &said, covers),
        )
    }

    fn owner(&self) -> String {
        format!("checkpoint {}", self.folders.project.display())
    }

    /// What has been said, and how far into each transcript that goes. Fails if no call is worth paying for.
    fn news(&self, cx: &Context) -> Result<(String, Offsets)> {
        let folders = &self.folders;
        let (_, covered) = apply::covered(folders)?;
        let (said, covers) = transcript::since(
            cx,
            folders,
            &covered,
            health::last_checkpoint(folders)?,
            TRANSCRIPT_BYTES,
        )?;
        if said.is_empty() {
            let place = cx.abbreviate(&folders.project);
            let message = format!("nothing has been said in {place} since the last checkpoint");
            return Err(Error::new(
                Code::Empty,
                message,
                "Only this project's own transcripts are used.",
            ));
        }
        let pending = proposal::pending(cx, &folders.project)?;
        if let Some(waiting) = pending.iter().find(|waiting| waiting.covers == covers) {
            let message = format!("{} already covers these transcripts", waiting.id);
            return Err(Error::new(
                Code::AlreadyDone,
                message,
                "Apply or discard it first.",
            ));
        }
        Ok((said, covers))
    }

    fn propose(
        &self,
        cx: &Context,
        said: &str,
        covers: Offsets,
    ) -> Result<Receipt<Indexed<Proposed>>> {
        let (folders, prompt) = (&self.folders, self.prompt(cx, said)?);
        let call = Call {
            role: "memory",
            prompt,
            cwd: &folders.project,
            budget: None,
            environment: Vec::new(),
        };
        let (usage, reply) =
            Caller::new(cx, &self.agent, &self.owner()).call_in_full::<ProposalForm>(call);
        let hint = "Nothing was proposed. Try again.";
        let mut draft =
            reply.map_err(|failure| Error::new(Code::AgentFailed, failure.to_string(), hint))?;
        if self.depth == CheckpointDepth::Quick {
            draft.memories.clear();
            draft.edits.clear();
        }
        let (draft, left_out) = propose::usable_part(cx, folders, draft);
        let receipt = propose::plan(cx, &folders.project, draft, Some(covers))?.apply(cx)?;
        let receipt = receipt
            .notes([format!("The call: {}.", usage)])
            .notes(left_out);
        Ok(self.indexing.run(cx, folders, receipt, &[]))
    }

    fn prompt(&self, cx: &Context, said: &str) -> Result<String> {
        let scope = if self.depth == CheckpointDepth::Quick {
            "This is a quick checkpoint: give the summary and new memories only."
        } else {
            "This is a full checkpoint."
        };
        let memories: String = note::ranked(&self.folders, cx.now())
            .iter()
            .take(LISTED_MEMORIES)
            .map(|note| {
                format!(
                    "- {}: {}\n",
                    note.file,
                    text::shorten(&note.description(), 200)
                )
            })
            .collect();
        let identity = self.identity().unwrap_or_default();
        let values = [
            ("scope", scope),
            ("folder", &self.folders.memories.to_string_lossy()),
            ("memories", &scrub(&memories)),
            ("identity", &scrub(&identity)),
            ("transcripts", said),
        ];
        prompt::render(cx, "memory", &values)
    }

    fn identity(&self) -> Option<String> {
        let path = self.folders.confined(self.folders.identity()?).ok()?;
        Some(file::read_text(&path).ok()??.into_string())
    }
}
