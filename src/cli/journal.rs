//! `ca-tui journal`.

use serde::Serialize;

use super::output::{BAD, Output, PLAIN, WARNING};
use crate::core::Context;
use crate::error::Result;
use crate::review::{ReviewIndex, recovery};
use crate::state::journal::{self, JournalEntry, Phase};
use crate::text::phrase;

#[derive(Serialize)]
struct JournalJson<'a> {
    entries: &'a [&'a JournalEntry],
    unreadable_lines: usize,
}

pub fn run(cx: &Context, out: &Output) -> Result<()> {
    // This finishes a refusal that a crash cut short, so that its outcome is here to print.
    recovery::recovered(cx, ReviewIndex::survey_current(cx)?);
    let mut log = journal::open(cx);
    log.refresh()?;
    let entries = journal::latest(log.records());
    out.show(
        || JournalJson {
            entries: &entries,
            unreadable_lines: log.damaged(),
        },
        |page| {
            for entry in &entries {
                let when = cx.zone.to_datetime(entry.at).strftime("%Y-%m-%d %H:%M:%S");
                page.heading(format!("{when}  {}  {}", entry.action, entry.subject));
                page.line(format!("  by        {} ({})", entry.who, entry.via));
                page.line(format!("  evidence  {}", entry.evidence));
                let style = match entry.phase {
                    Phase::Done => PLAIN,
                    Phase::Failed => BAD,
                    Phase::Intent => WARNING,
                };
                page.styled(style, format!("  outcome   {}", entry.outcome_in_words()));
            }

            if entries.is_empty() {
                page.line("Nothing has been decided yet.");
            }
            if log.damaged() > 0 {
                page.styled(
                    WARNING,
                    format!(
                        "{} could not be read.",
                        phrase::count(log.damaged(), "line")
                    ),
                );
            }
        },
    )
}
