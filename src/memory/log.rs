//! LOG.md: checkpoint entries, with a block from a script after nearly every turn.

use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::TimeZone;

use super::MemoryFolders;
use crate::file::pages::Pages;
use crate::text::{pattern, phrase};

/// A log grows by a block every turn, so only its end is read.
const RECENT_LINES: usize = 20_000;

pub fn recent(folders: &MemoryFolders) -> String {
    let Ok(Some(mut pages)) = Pages::open(&folders.log()) else {
        return String::new();
    };
    let lines: Vec<_> = pages.before(u64::MAX).take(RECENT_LINES).collect();
    lines
        .iter()
        .rev()
        .flat_map(|line| [line.text.as_str(), "\n"])
        .collect()
}

fn is_script_block(line: &str) -> bool {
    pattern!("^### (Auto|Watchdog|Checkpoint)-archive").is_match(line)
}

#[derive(Default)]
struct FoldedEntry {
    text: String,
    script_blocks: usize,
}

/// The entries, newest first, with the scripts' blocks reduced to a count and whatever trouble they report.
pub fn folded(log: &str) -> String {
    let mut entries = Vec::new();
    let mut entry = FoldedEntry::default();
    let mut is_in_block = false;
    for line in log.lines() {
        if line.starts_with("## ") {
            entries.push(std::mem::take(&mut entry));
        }
        if line.starts_with('#') {
            is_in_block = is_script_block(line);
            entry.script_blocks += usize::from(is_in_block);
        }
        if !is_in_block || line.contains("Vector health") {
            entry.text.extend([line, "\n"]);
        }
    }

    entries.push(entry);
    // What comes before the first entry is the file's own preamble.
    let skipped = usize::from(entries[0].script_blocks == 0);
    let shown = |FoldedEntry {
                     text,
                     script_blocks,
                 }: &FoldedEntry| match *script_blocks {
        0 => format!("{text}\n\n"),
        count => format!(
            "{text}\n*{} folded*\n\n",
            phrase::count(count, "automatic archive note")
        ),
    };
    entries[skipped..].iter().rev().map(shown).collect()
}

pub fn last_checkpoint(log: &str) -> Option<Timestamp> {
    log.lines().filter_map(checkpoint_time).max()
}

/// The script's block gives a time, and an entry's heading only a day.
fn checkpoint_time(line: &str) -> Option<Timestamp> {
    if let Some(rest) = line.strip_prefix("### Checkpoint-archive") {
        return rest.split_whitespace().last()?.parse().ok();
    }
    let heading = line
        .strip_prefix("## ")
        .filter(|heading| !heading.contains("Undid"))?;
    let day: Date = heading.get(..10)?.parse().ok()?;
    TimeZone::UTC.to_timestamp(day.into()).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_noise_is_folded_but_its_warnings_are_not() {
        let log = "# Log\n## 2026-01-01 — One\n### Decisions made\n- a\n\
                   ### Auto-archive — t\n- Archived: x\n\
                   ### Checkpoint-archive — 2026-01-02T03:04:05+00:00\n- Vector health: failed=2\n\
                   ## 2026-01-02 — Two\n";
        let shown: Vec<_> = folded(log)
            .lines()
            .filter(|line| !line.is_empty())
            .map(String::from)
            .collect();
        assert_eq!(
            shown,
            [
                "## 2026-01-02 — Two",
                "## 2026-01-01 — One",
                "### Decisions made",
                "- a",
                "- Vector health: failed=2",
                "*2 automatic archive notes folded*"
            ]
        );
        assert_eq!(
            last_checkpoint(log).unwrap().to_string(),
            "2026-01-02T03:04:05Z"
        );
    }
}
