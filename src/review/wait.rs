//! Waiting, on behalf of the agent that launched a review, for the person's next decision about it.

use serde_json::json;

use super::history::{Decision, Sighting};
use super::json::{self as view, Detail};
use super::{Board, Effort, Review, Stage, decide};
use crate::system::journal::{self, Entry, Phase};
use crate::system::watch::{Doorbell, Patience};
use crate::system::{Brief, Code, Context, Error, Hand, Result};

/// Returns the decisions that no wait has reported yet, so that one made between two waits is not missed.
pub fn wait(cx: &Context, wanted: &str, patience: &Patience<'_>, hand: Hand<'_>) -> Result<()> {
    let mut board = Board::survey_for(cx, wanted)?;
    let mut journal = journal::open(cx);
    let anchor = board.find(wanted)?.anchor.to_string_lossy().into_owned();
    let mut doorbell = Doorbell::new(cx.config.ui.file_events);
    loop {
        board.recover(cx)?;
        let review = board.find(&anchor)?;
        // The board can show an action's effect before the journal has its outcome, so the journal is read last.
        let is_over =
            review.is_settled() && !review.never_decided && !decide::is_under_way(cx, review)?;
        journal.refresh()?;
        let news: Vec<_> = journal
            .records()
            .iter()
            .filter(|entry| is_news(entry, review))
            .collect();
        if !news.is_empty() || is_over {
            let brief = report(Board::survey_for(cx, &anchor)?.find(&anchor)?, &news);
            if hand(brief) {
                for entry in news {
                    Sighting::Told {
                        workspace: review.anchor.clone(),
                        entry: entry.id.clone(),
                    }
                    .record(cx)?;
                }
            }
            return Ok(());
        }

        let Some(sleep) = patience.next_sleep() else {
            let message = format!(
                "nothing was decided about {}, which is {}",
                review.title,
                review.stage.words()
            );
            let hint =
                "Nothing is approved. Wait again, and neither ask nor start anything yourself.";
            return Err(Error::new(Code::TimedOut, message, hint));
        };

        doorbell.watch([cx.state_dir.clone()]);
        doorbell.wait(sleep);
        board.refresh(cx, Effort::Step);
    }
}

fn is_news(entry: &Entry, review: &Review) -> bool {
    let decides = |decision| !matches!(decision, Decision::Note { .. } | Decision::Consult { .. });
    entry.phase == Phase::Done
        && decide::is_about(entry, review)
        && entry.data().is_some_and(decides)
        && !review.recalls(|past| past.told.contains(&entry.id))
}

fn report(review: &Review, news: &[&Entry]) -> Brief {
    let mut words = String::new();
    let mut decisions = Vec::new();
    for Entry {
        action,
        outcome,
        data,
        at,
        who,
        ..
    } in news
    {
        words += &format!(
            "The user decided ({action}): {}\n",
            outcome.as_deref().unwrap_or_default()
        );
        let decision = &data["decision"];
        decisions
            .push(json!({"action": action, "decision": decision, "outcome": outcome, "at": at, "by": who}));
    }

    words += &format!(
        "{} is now {}. {}.\n",
        review.title,
        review.standing(),
        review.summary()
    );
    words += "What is reported here has been done; do not ask about it or do it again. ";
    words += match review.stage {
        Stage::Finished => "There is nothing more to wait for.",
        _ => "Wait again for the next decision.",
    };
    let json = json!({
        "decision": decisions.last(),
        "decisions": decisions,
        "stage": review.stage,
        "review": view::review(review, Detail::Counts),
        "summary": words,
    });
    Brief { words, json }
}
