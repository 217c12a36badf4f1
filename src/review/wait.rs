//! Waiting, on behalf of the agent that launched a review, for the person's next decision about it.

use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::history::{Decision, Sighting};
use super::json::{self as view, Detail};
use super::{Board, Effort, Review, Stage, decide};
use crate::system::journal::{self, Entry, Phase};
use crate::system::watch::{Doorbell, POLL};
use crate::system::{Code, Context, Error, Result};

/// Returns the decisions that no wait has reported yet, so that one made between two waits is not missed.
/// `hand` passes them on as JSON and as prose, and says whether they got there.
pub fn wait(
    cx: &Context,
    wanted: &str,
    limit: Option<Duration>,
    is_abandoned: &dyn Fn() -> bool,
    hand: &mut dyn FnMut(Value, String) -> bool,
) -> Result<()> {
    let (start, mut board, mut journal) = (Instant::now(), Board::survey(cx)?, journal::open(cx));
    let anchor = board.find(wanted)?.anchor.clone();
    let mut doorbell = Doorbell::new(cx.config.ui.file_events);
    loop {
        board.upkeep(cx)?;
        let review = board.find(&anchor.to_string_lossy())?;
        // The board can show an action's effect before the journal has its outcome.
        let is_over = review.stage == Stage::Finished
            && !review.never_decided
            && review.needs.is_empty()
            && !decide::is_under_way(cx, review)?;
        journal.refresh()?;
        let is_news = |entry: &&Entry| {
            let is_decision = matches!(entry.data(), Some(decision) if !matches!(decision, Decision::Note { .. } | Decision::Consult { .. }));
            entry.subject == review.id
                && entry.phase == Phase::Done
                && is_decision
                && !review.recalls(|past| past.told.contains(&entry.id))
        };
        let news: Vec<_> = journal.records().iter().filter(is_news).collect();
        if !news.is_empty() || is_over {
            let (json, words) = report(Board::survey(cx)?.find(&anchor.to_string_lossy())?, &news);
            let told = news
                .iter()
                .map(|entry| Sighting::Told { workspace: anchor.clone(), entry: entry.id.clone() });
            return if hand(json, words) {
                told.into_iter().try_for_each(|told| told.record(cx))
            } else {
                Ok(())
            };
        }
        let left = limit.map_or(POLL, |limit| limit.saturating_sub(start.elapsed()));
        if left.is_zero() || is_abandoned() {
            let message =
                format!("nothing was decided about {}, which is {}", review.title, review.stage.words());
            return Err(Error::new(
                Code::TimedOut,
                message,
                "Nothing is approved. Wait again, and neither ask nor start anything yourself.",
            ));
        }
        doorbell.watch([cx.state_dir.clone()]);
        doorbell.wait(left.min(POLL));
        board.refresh(cx, Effort::Step);
    }
}

fn report(review: &Review, news: &[&Entry]) -> (Value, String) {
    let decision = |entry: &&Entry| json!({"action": entry.action, "decision": entry.data["decision"], "outcome": entry.outcome, "at": entry.at, "by": entry.who});
    let told: String = news
        .iter()
        .map(|entry| {
            format!("The user decided ({}): {}\n", entry.action, entry.outcome.as_deref().unwrap_or_default())
        })
        .collect();
    let ending = if review.stage == Stage::Finished {
        "There is nothing more to wait for."
    } else {
        "Wait again for the next decision."
    };
    let words = format!(
        "{told}{} is now {}. {}.\nWhat is reported here has been done; do not ask about it or do it again. {ending}",
        review.title,
        review.standing(),
        review.summary()
    );
    let decisions: Vec<_> = news.iter().map(decision).collect();
    (
        json!({"decision": decisions.last(), "decisions": decisions, "stage": review.stage, "review": view::review(review, Detail::Counts), "summary": words}),
        words,
    )
}
