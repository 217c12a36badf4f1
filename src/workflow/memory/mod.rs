//! The memory cycle from end to end: draft, apply, archive, index, verify.

mod checkpoint;
mod indexing;

use std::path::Path;

pub use self::checkpoint::checkpoint;
pub use self::indexing::Indexing;
use crate::core::LockKey;
use crate::core::{Context, Plan, Preview, Receipt};
use crate::error::Result;
use crate::memory::proposal::Proposal;
use crate::memory::{MemoryFolders, apply, index};
use crate::state::journal::JournalEntry;

pub fn index(cx: &Context, project: &Path, indexing: Indexing, rebuilds: bool) -> Result<Plan> {
    let folders = MemoryFolders::of(cx, project);
    let preview = Preview::new("Archive and index")
        .steps(rebuilds.then_some("Delete ca-tui's own index first."))
        .steps(indexing.steps(cx, &folders)?);
    Ok(preview.then(move |cx| {
        let _lock = cx.lock(LockKey::MemoryIndex {
            project: &folders.project,
        })?;
        let evidence = format!("with MindStone's scripts: {}", indexing.runs_script);
        let entry = JournalEntry::begin(
            cx,
            "memory index",
            &folders.project.to_string_lossy(),
            evidence,
            (),
        )?;
        if rebuilds {
            index::discard(&folders)?;
        }
        let method = if cx.config.embedder.is_some() {
            "keyword and meaning"
        } else {
            "keyword search"
        };
        let receipt = Receipt::new(format!("The index is up to date ({method})."));
        let (receipt, trouble) = indexing.run(cx, &folders, receipt, &[]);
        entry.finish(cx, trouble.map_or(Ok(receipt), Err))
    }))
}

pub fn apply(cx: &Context, project: &Path, proposal: Proposal, indexing: Indexing) -> Result<Plan> {
    let folders = MemoryFolders::of(cx, project);
    let steps = indexing.steps(cx, &folders)?;
    let mut plan = apply::plan(cx, folders.clone(), proposal, move |cx, receipt, probes| {
        indexing.run(cx, &folders, receipt, probes).0
    })?;
    plan.preview = plan
        .preview
        .steps(steps)
        .step("Check that each new or changed memory can be recalled.");
    Ok(plan)
}

/// For a proposal that is already in force, whose first apply may have been cut short before it proved anything.
pub fn verify_again(
    cx: &Context,
    folders: MemoryFolders,
    proposal: &Proposal,
    indexing: Indexing,
) -> Result<Plan> {
    let receipt = apply::already(&proposal.id);
    let probes = apply::probes(&folders, proposal);
    let preview = Preview::new(&receipt.outcome).steps(indexing.steps(cx, &folders)?);
    Ok(preview.then(move |cx| Ok(indexing.run(cx, &folders, receipt, &probes).0)))
}
