//! Making MEMORY.md agree with its folder: no pointer to a file that has gone, and no memory without a pointer.

use std::sync::Arc;

use serde::Serialize;

use super::apply::transaction;
use super::folders::{INDEX, MemoryFolders};
use super::health::IndexFaults;
use super::pointers::{self, Pointer};
use super::{changes, note};
use crate::code::{Diff, Listing};
use crate::core::{Context, Plan, Preview, Receipt};
use crate::error::{Code, Error, Result};
use crate::file::TextFile;
use crate::state::journal::{self, Intent};
use crate::text::{diff, phrase};

#[derive(Serialize)]
pub struct IndexMended {
    /// The files whose dead pointers were taken out.
    removed: Vec<String>,
    /// The memories that were given one.
    added: Vec<String>,
}

struct Mending {
    faults: IndexFaults,
    /// With its new text, not yet saved.
    index: TextFile,
    change: Arc<Diff>,
}

pub fn plan(cx: &Context, folders: MemoryFolders) -> Result<Plan<IndexMended>> {
    let Mending { faults, change, .. } = Mending::of(cx, &folders)?;
    let diff = diff::unified(change.old.text(), change.new.text());
    let preview = Preview::new(format!(
        "Mend {}",
        cx.abbreviate(&folders.memories.join(INDEX))
    ))
    .step_if(
        !faults.dead.is_empty(),
        format!(
            "Take out what points to a file that is gone: {}.",
            phrase::list(&faults.dead)
        ),
    )
    .step_if(
        !faults.missing.is_empty(),
        format!("Add a pointer to {}.", phrase::list(&faults.missing)),
    )
    .step("No memory is changed.")
    .change(Listing::changes(change.clone()), &diff);
    Ok(preview.then(move |cx| {
        let _lock = transaction::lock(cx, &folders)?;
        let mending = Mending::of(cx, &folders)?;
        if mending.change != change {
            let message = format!("the memories or {INDEX} have changed since that was shown");
            return Err(Error::new(
                Code::Changed,
                message,
                "Nothing was written. Try again.",
            ));
        }
        // The folder is seldom under git, so the journal is where a line that was taken out can be found again.
        let intent = Intent::new("memory mend", folders.project.to_string_lossy(), diff);
        journal::record(cx, intent, |_| mending.save(&folders))
    }))
}

impl Mending {
    fn of(cx: &Context, folders: &MemoryFolders) -> Result<Self> {
        let mut index = TextFile::open(&folders.writable(INDEX)?)?;
        let before = index.display_text();
        let count = before.lines().count();
        let pointers = pointers::find((0..count).map(|line| index.line(line)));
        let notes = note::ranked(folders, cx.now());
        let faults = IndexFaults::of(folders, &pointers, &notes);
        if faults.dead.is_empty() && faults.missing.is_empty() {
            let message = format!("{INDEX} has no dead pointer, and every memory is in it");
            return Err(Error::new(
                Code::AlreadyDone,
                message,
                "There is nothing to mend.",
            ));
        }

        // From the end, so that no change moves the lines that are still to be changed.
        for of_line in pointers.chunk_by(|a, b| a.line == b.line).rev() {
            take_out(&mut index, of_line, &faults.dead);
        }
        for note in notes
            .iter()
            .filter(|note| faults.missing.contains(&note.file))
        {
            index.splice(usize::MAX..usize::MAX, &changes::pointer(note));
        }
        let change = Diff::of_texts(INDEX, before.as_str(), index.display_text().as_str());
        Ok(Self {
            faults,
            index,
            change,
        })
    }

    fn save(self, folders: &MemoryFolders) -> Result<Receipt<IndexMended>> {
        self.index
            .save(folders.mindstone.as_ref().unwrap_or(&folders.memories))?;
        let IndexFaults { dead, missing } = self.faults;
        let done = [
            ("removed", dead.len(), "dead pointer"),
            ("added", missing.len(), "pointer"),
        ];
        let done = done
            .into_iter()
            .filter(|(_, count, _)| *count > 0)
            .map(|(verb, count, noun)| format!("{verb} {}", phrase::count(count, noun)));
        Ok(
            Receipt::new(format!("Mended {INDEX}: {}.", phrase::list(done))).with(IndexMended {
                removed: dead,
                added: missing,
            }),
        )
    }
}

/// An item that is only about a file that has gone goes too. Anywhere else the words stay, and only the link goes.
fn take_out(index: &mut TextFile, of_line: &[Pointer], gone: &[String]) {
    let dead: Vec<_> = of_line
        .iter()
        .filter(|pointer| gone.contains(&pointer.file))
        .collect();
    let Some(first) = dead.first() else {
        return;
    };
    let number = first.line;
    let indent = |line: &str| line.len() - line.trim_start().len();
    let next = index.line(number + 1);
    let goes_on = !next.trim().is_empty() && indent(next) > indent(index.line(number));
    if first.leads_item && dead.len() == of_line.len() && !goes_on {
        return index.splice(number..number + 1, "");
    }
    let mut line = index.line(number).to_owned();
    for pointer in dead.iter().rev() {
        // Left in backticks, its name would be a pointer again.
        line.replace_range(pointer.place.clone(), &pointer.label.replace('`', ""));
    }
    index.splice(number..number + 1, &line);
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;
    use crate::testing::folder;

    #[test]
    fn only_the_faults_are_changed_and_only_as_they_were_shown() {
        let index = "\u{feff}# Index\r\n- [Gone](gone.md) — old\r\n- [Kept](kept.md) · [Lost](lost.md)\r\n\
                     - `went.md` — a parent\r\n  - its child\r\n- `README.md` — of the project\r\n\tlast";
        let dir = folder(&[
            ("README.md", ""),
            ("orchestrator/memory/MEMORY.md", index),
            ("orchestrator/memory/kept.md", ""),
            (
                "orchestrator/memory/new (1).md",
                "---\ndescription: When to refund\n---\n",
            ),
        ]);
        let cx = Context::at_home(dir.path());
        let folders = MemoryFolders::of(&cx, &cx.home);
        let path = folders.memories.join(INDEX);
        let planned = || plan(&cx, folders.clone());

        let stale = planned().unwrap();
        fs::write(folders.memories.join("gone.md"), "").unwrap();
        assert_eq!(stale.apply(&cx).err().unwrap().code, Code::Changed);
        assert_eq!(fs::read_to_string(&path).unwrap(), index);

        fs::remove_file(folders.memories.join("gone.md")).unwrap();
        let receipt = planned().unwrap().apply(&cx).unwrap();
        assert_eq!(
            receipt.outcome,
            "Mended MEMORY.md: removed 3 dead pointers and added 1 pointer."
        );
        assert_eq!(
            fs::read_to_string(&path).unwrap(),
            "\u{feff}# Index\r\n- [Kept](kept.md) · Lost\r\n- went.md — a parent\r\n  - its child\r\n\
             - `README.md` — of the project\r\n\tlast\r\n- [new (1)](new%20%281%29.md) — When to refund\r\n"
        );
        assert_eq!(planned().unwrap_err().code, Code::AlreadyDone);
    }
}
