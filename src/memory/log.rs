//! LOG.md: checkpoint entries, with a block from a script after nearly every turn.

use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::TimeZone;

use super::Store;
use crate::system::page::Pages;
use crate::system::text::pattern;
use crate::system::words;

/// A log grows by a block every turn, so only its end is read.
const RECENT_LINES: usize = 20_000;

pub fn recent(store: &Store) -> String {
    let Ok(Some(mut pages)) = Pages::open(&store.log()) else { return String::new() };
    let lines: Vec<_> = pages.before(u64::MAX).take(RECENT_LINES).collect();
    lines.iter().rev().flat_map(|line| [line.text.as_str(), "\n"]).collect()
}

fn is_script_block(line: &str) -> bool {
    pattern!("^### (Auto|Watchdog|Checkpoint)-archive").is_match(line)
}

/// The entries, newest first, with the scripts' blocks reduced to a count and whatever trouble they report.
pub fn folded(log: &str) -> String {
    let mut entries = vec![(String::new(), 0)];
    let mut is_in_block = false;
    for line in log.lines() {
        entries.extend(line.starts_with("## ").then(|| (String::new(), 0)));
        is_in_block = is_script_block(line) || (is_in_block && !line.starts_with('#'));
        if let Some((text, blocks)) = entries.last_mut() {
            *blocks += usize::from(is_script_block(line));
            text.extend([line, "\n"].into_iter().filter(|_| !is_in_block || line.contains("Vector health")));
        }
    }
    let shown = |(text, blocks): &(String, usize)| {
        format!(
            "{text}\n{}\n",
            if *blocks > 0 {
                format!("*{} folded*\n", words::count(*blocks, "automatic archive note"))
            } else {
                String::new()
            }
        )
    };
    // What comes before the first entry is the file's own preamble.
    entries
        .iter()
        .enumerate()
        .rev()
        .filter(|(index, (_, blocks))| *index > 0 || *blocks > 0)
        .map(|(_, entry)| shown(entry))
        .collect()
}

pub fn last_checkpoint(log: &str) -> Option<Timestamp> {
    let time = |line: &str| match line.strip_prefix("### Checkpoint-archive") {
        Some(rest) => rest.split_whitespace().last()?.parse().ok(),
        None => TimeZone::UTC
            .to_timestamp(
                line.strip_prefix("## ")
                    .filter(|rest| !rest.contains("Undid"))?
                    .get(..10)?
                    .parse::<Date>()
                    .ok()?
                    .into(),
            )
            .ok(),
    };
    log.lines().filter_map(time).max()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_noise_is_folded_but_its_warnings_are_not() {
        let log = "# Log\n## 2026-01-01 — One\n### Decisions made\n- a\n### Auto-archive — t\n- Archived: x\n\
                   ### Checkpoint-archive — 2026-01-02T03:04:05+00:00\n- Vector health: failed=2\n## 2026-01-02 — Two\n";
        let shown: Vec<_> = folded(log).lines().filter(|line| !line.is_empty()).map(String::from).collect();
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
        assert_eq!(last_checkpoint(log).unwrap().to_string(), "2026-01-02T03:04:05Z");
    }
}
