//! The journal of decisions, newest first.

use ratatui::text::{Line, Span};

use super::dialogs::Page;
use super::message::Prepared;
use super::shared::Shared;
use super::theme;
use super::widgets::lines;
use super::widgets::pager::Parts;
use crate::core::Context;
use crate::error::Result;
use crate::state::journal::{self, Phase};
use crate::text::phrase;

const SHOWN: usize = 300;

pub fn open(shared: &mut Shared) {
    shared
        .prepare_after_writes(|cx| Ok(Prepared::Dialog(Box::new(Page::new("Journal", page(cx)?)))));
}

fn page(cx: &Context) -> Result<Parts> {
    let mut log = journal::open(cx);
    log.refresh()?;
    let entries = journal::latest(log.records());
    let mut parts = Parts::default();
    if log.damaged() > 0 {
        let lost = phrase::count(log.damaged(), "line");
        parts.warning(format!("{lost} could not be read."));
    }
    for entry in entries.iter().rev().take(SHOWN) {
        let when = cx.zone.to_datetime(entry.at).strftime("%Y-%m-%d %H:%M");
        let heading = [
            Span::styled(when.to_string(), theme::QUIET),
            Span::styled(entry.action.clone(), theme::STRONG),
            Span::styled(format!("{} ({})", entry.who, entry.via), theme::QUIET),
        ];
        parts.blank();
        parts.line(lines::join(heading, "  "));
        let style = match entry.phase {
            Phase::Done => theme::PLAIN,
            Phase::Failed => theme::BAD,
            Phase::Intent => theme::WARNING,
        };
        parts.line(Span::styled(entry.outcome_in_words(), style));
    }
    if entries.is_empty() {
        parts.line("Nothing has been decided yet.");
    } else if entries.len() > SHOWN {
        parts.blank();
        parts.line(Line::styled(
            "`ca-tui journal` has the earlier ones.",
            theme::QUIET,
        ));
    }
    Ok(parts)
}
