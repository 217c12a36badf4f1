//! Around a compaction, which makes a session forget: keeping its transcript, and reminding it of what is open.

use super::Hook;
use crate::core::projects;
use crate::error::Result;
use crate::memory::{MemoryFolders, transcript};
use crate::question::sources::local::{Asker, LocalQuestion};
use crate::{feedback, text};

/// Answers share the hook's output with these, and agents cut it short.
const MOST_LISTED: usize = 10;

pub fn archive(hook: &Hook) -> Result<()> {
    let Some(live) = &hook.event.transcript_path else {
        return Ok(());
    };
    // A worktree may be removed, and its memory is the main checkout's.
    let folders = MemoryFolders::of(&hook.cx, &projects::main_checkout(&hook.project));
    transcript::archive_one(&hook.cx, &transcript::archive_dir(&folders), live).map(drop)
}

/// A paragraph for each kind of thing that the session has open; none unless it has just been compacted.
pub fn reminders(hook: &Hook) -> Vec<String> {
    if !hook.event.follows_compaction() {
        return Vec::new();
    }
    let feedback = feedback::messages::reminder(&hook.cx, &hook.project);
    open_questions(hook).into_iter().chain(feedback).collect()
}

fn open_questions(hook: &Hook) -> Option<String> {
    let own = LocalQuestion::open_to_caller(&hook.cx, &hook.project);
    let lines: Vec<_> = own
        .iter()
        .filter(|(record, asker)| {
            *asker == Asker::Caller && record.is_waiting() && !record.is_for_review
        })
        .map(|(record, _)| {
            let asked = format!("{}: {}", record.asked.task, record.asked.text);
            format!(
                "- {} {}",
                record.id,
                text::one_line(&text::shorten(&asked, 200))
            )
        })
        .collect();
    if lines.is_empty() {
        return None;
    }
    let listed = lines[..lines.len().min(MOST_LISTED)].join("\n");
    let more = match lines.len().saturating_sub(MOST_LISTED) {
        0 => String::new(),
        count => format!("\n- and {count} more, which `ca-tui question list` shows"),
    };
    Some(format!(
        "Before its context was compacted, this session asked the user these questions through ca-tui. They have no \
         answer yet, so nothing in them is approved, and there is no need to ask again. The ca-tui tool `next` says \
         what to do meanwhile.\n{listed}{more}"
    ))
}
