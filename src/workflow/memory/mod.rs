//! The memory cycle from end to end: draft, apply, archive, index, verify.

mod checkpoint;
mod indexing;

use std::path::Path;

pub use self::checkpoint::checkpoint;
pub use self::indexing::Indexing;
use crate::memory::proposal::Proposal;
use crate::memory::{Store, apply, index};
use crate::system::journal::Entry;
use crate::system::{Context, Plan, Preview, Receipt, Result};

pub fn index(cx: &Context, project: &Path, indexing: Indexing, rebuilds: bool) -> Result<Plan> {
    let store = Store::of(cx, project);
    let preview = Preview::new("Archive and index")
        .steps(rebuilds.then_some("Delete ca-tui's own index first."))
        .steps(indexing.steps(cx, &store)?);
    Ok(preview.then(move |cx| {
        let _lock = cx.lock(&format!("index {}", store.project.display()))?;
        let evidence = format!("with MindStone's scripts: {}", indexing.runs_script);
        let entry = Entry::begin(
            cx,
            "memory index",
            &store.project.to_string_lossy(),
            evidence,
            (),
        )?;
        if rebuilds {
            index::discard(&store)?;
        }
        let method = if cx.config.embedder.is_some() {
            "keyword and meaning"
        } else {
            "keyword search"
        };
        let receipt = Receipt::new(format!("The index is up to date ({method})."));
        let (receipt, trouble) = indexing.run(cx, &store, receipt, &[]);
        entry.finish(cx, trouble.map_or(Ok(receipt), Err))
    }))
}

pub fn apply(cx: &Context, project: &Path, proposal: Proposal, indexing: Indexing) -> Result<Plan> {
    let store = Store::of(cx, project);
    let steps = indexing.steps(cx, &store)?;
    let mut plan = apply::plan(cx, store.clone(), proposal, move |cx, receipt, probes| {
        indexing.run(cx, &store, receipt, probes).0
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
    store: Store,
    proposal: &Proposal,
    indexing: Indexing,
) -> Result<Plan> {
    let receipt = apply::already(&proposal.id);
    let probes = apply::probes(&store, proposal);
    let preview = Preview::new(&receipt.outcome).steps(indexing.steps(cx, &store)?);
    Ok(preview.then(move |cx| Ok(indexing.run(cx, &store, receipt, &probes).0)))
}
