//! The memory cycle from end to end: draft, apply, archive, index, verify.

mod checkpoint;
mod indexing;
mod pile;

use std::path::Path;

pub use self::checkpoint::{CheckpointDepth, checkpoint};
pub use self::indexing::Indexing;
pub use self::pile::{Pile, PileCounter};
use crate::core::{Context, LockKey, Plan, Preview, PreviewDetail, Receipt};
use crate::error::Result;
use crate::memory::proposal::Proposal;
use crate::memory::{MemoryFolders, apply, index};
use crate::state::journal::{self, Intent};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum IndexScope {
    WhatIsNew,
    /// Our own index is deleted first.
    Everything,
}

pub fn index(cx: &Context, project: &Path, indexing: Indexing, scope: IndexScope) -> Result<Plan> {
    let folders = MemoryFolders::of(cx, project);
    let preview = Preview::new("Archive and index")
        .step_if(
            scope == IndexScope::Everything,
            "Delete ca-tui's own index first.",
        )
        .steps(indexing.steps(cx, &folders)?);
    Ok(preview.then(move |cx| {
        let _lock = cx.lock(LockKey::MemoryIndex {
            project: &folders.project,
        })?;
        let evidence = format!("with MindStone's scripts: {}", indexing.runs_script);
        journal::record(
            cx,
            Intent::new("memory index", folders.project.to_string_lossy(), evidence),
            |_| {
                if scope == IndexScope::Everything {
                    index::discard(&folders)?;
                }
                let method = if cx.config.embedder.is_some() {
                    "keyword and meaning"
                } else {
                    "keyword search"
                };
                let receipt = Receipt::new(format!("The index is up to date ({method})."));
                let receipt = indexing.run(cx, &folders, receipt, &[]);
                match receipt.data.trouble {
                    Some(error) => Err(error),
                    None => Ok(receipt.into_any()),
                }
            },
        )
    }))
}

pub fn apply(
    cx: &Context,
    project: &Path,
    proposal: Proposal,
    indexing: Indexing,
    detail: PreviewDetail,
) -> Result<Plan> {
    let folders = MemoryFolders::of(cx, project);
    let probes = apply::probes(&folders, &proposal);
    let applying = apply::plan(cx, folders.clone(), proposal, detail)?;
    let preview = applying
        .preview
        .clone()
        .steps(indexing.steps(cx, &folders)?)
        .step("Check that each new or changed memory can be recalled.");
    Ok(preview.then(move |cx| {
        let receipt = applying.apply(cx)?;
        Ok(indexing.run(cx, &folders, receipt, &probes).into_any())
    }))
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
    Ok(preview.then(move |cx| Ok(indexing.run(cx, &folders, receipt, &probes).into_any())))
}
