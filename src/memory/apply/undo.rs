//! Taking back the latest checkpoint, while keeping what others have changed since.

use serde::Serialize;

use super::recover;
use super::transaction::{self, Transaction};
use crate::core::{Context, Plan, Preview, PreviewDetail, Receipt};
use crate::error::{Code, Error, Result};
use crate::file;
use crate::memory::changes::{self, Write};
use crate::memory::folders::MemoryFolders;
use crate::state::journal::{self, Intent};
use crate::text::markdown;

#[derive(Serialize)]
pub struct Undone {
    id: String,
}

pub fn plan_undo(cx: &Context, folders: MemoryFolders) -> Result<Plan<Undone>> {
    let planned = reversal(cx, &folders)?;
    let title = format!("Undo \"{}\"", planned.proposal.title);
    let preview = planned
        .preview(title, PreviewDetail::Diffs)
        .step("The proposal goes back to the Inbox.");
    let id = planned.proposal.id;
    Ok(preview.then(move |cx| {
        let _lock = transaction::lock(cx, &folders)?;
        let Some(reversal) = reversal(cx, &folders)
            .ok()
            .filter(|reversal| reversal.proposal.id == id)
        else {
            let message = format!("{id} has been undone, or its files changed, meanwhile");
            return Err(Error::new(Code::Changed, message, "Look again."));
        };
        journal::record(
            cx,
            Intent::new("memory undo", &id, &reversal.proposal.title),
            |_| {
                reversal.run(&folders)?;
                let outcome = format!(
                    "Undid {id}. The log has a new entry, and the proposal is back in the Inbox."
                );
                Ok(Receipt::new(outcome).with(Undone { id }))
            },
        )
    }))
}

/// Whoever repeats an undo that was cut short wants that one finished, and not the checkpoint before it undone too.
pub fn plan_unfinished_undo(folders: &MemoryFolders) -> Result<Option<Plan<Undone>>> {
    let Some((
        Transaction {
            is_undo: true,
            proposal,
            ..
        },
        _,
    )) = transaction::unfinished(folders)?
    else {
        return Ok(None);
    };
    let folders = folders.clone();
    Ok(Some(
        Preview::new(format!("Finish undoing \"{}\"", proposal.title)).then(move |cx| {
            recover(cx, &folders)?;
            let outcome = format!(
                "Finished undoing {}, which had been cut short.",
                proposal.id
            );
            Ok(Receipt::new(outcome).with(Undone { id: proposal.id }))
        }),
    ))
}

fn reversal(cx: &Context, folders: &MemoryFolders) -> Result<Transaction> {
    let Some(last) = transaction::in_force(folders)?.pop() else {
        let hint = "Only ca-tui's own changes can be undone.";
        return Err(Error::new(
            Code::NotFound,
            "no applied checkpoint is left to undo",
            hint,
        ));
    };
    let writes = last
        .writes
        .into_iter()
        .map(reversed)
        .collect::<Result<Vec<_>>>()?;
    let bullets = writes
        .iter()
        .map(|write| format!("Reversed the change to {}.", file::name(&write.path)));
    let log_entry = format!(
        "## {} — Undid: {}\n{}",
        cx.now().strftime("%Y-%m-%d"),
        markdown::escape(&last.proposal.title),
        changes::section("What happened", bullets)
    );
    let mut reversal = Transaction::new(cx, folders, last.proposal, writes, Some(log_entry));
    reversal.is_undo = true;
    Ok(reversal)
}

fn reversed(
    Write {
        path,
        before,
        after,
    }: Write,
) -> Result<Write> {
    let backwards = Write {
        path,
        before: after,
        after: before,
    };
    backwards
        .rebased(file::read_exact(&backwards.path)?)
        .ok_or_else(|| {
            let message = format!(
                "{} has been changed since, in the same place",
                backwards.path.display()
            );
            Error::new(
                Code::Conflict,
                message,
                "Nothing was undone. Mend that file by hand.",
            )
        })
}
