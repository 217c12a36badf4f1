//! `ca-tui journal`.

use serde_json::json;

use super::output::{BAD, Output, PLAIN, WARNING};
use crate::review::Board;
use crate::system::journal::{self, Phase};
use crate::system::{Context, Result, words};

pub fn run(cx: &Context, out: &Output) -> Result<()> {
    // This finishes a refusal that a crash cut short, so that its outcome is here to print.
    Board::survey_current(cx)?.recovered(cx);
    let mut ledger = journal::open(cx);
    ledger.refresh()?;
    let entries = journal::latest(ledger.records());
    out.show(
        || json!({"entries": entries, "unreadable_lines": ledger.damaged()}),
        |page| {
            for entry in &entries {
                let when = cx.zone.to_datetime(entry.at).strftime("%Y-%m-%d %H:%M:%S");
                page.heading(format!("{when}  {}  {}", entry.action, entry.subject));
                page.line(format!("  by        {} ({})", entry.who, entry.via));
                page.line(format!("  evidence  {}", entry.evidence));
                let (style, prefix) = match entry.phase {
                    Phase::Done => (PLAIN, ""),
                    Phase::Failed => (BAD, "failed: "),
                    Phase::Intent => (WARNING, "unknown: it is under way, or was interrupted"),
                };
                page.styled(
                    style,
                    format!(
                        "  outcome   {prefix}{}",
                        entry.outcome.as_deref().unwrap_or_default()
                    ),
                );
            }

            if entries.is_empty() {
                page.line("Nothing has been decided yet.");
            }
            if ledger.damaged() > 0 {
                page.styled(
                    WARNING,
                    format!(
                        "{} could not be read.",
                        words::count(ledger.damaged(), "line")
                    ),
                );
            }
        },
    )
}
