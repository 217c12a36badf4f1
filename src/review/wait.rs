//! Waiting, on behalf of the agent that launched a review, for the person's next decision about it.

use serde_json::json;

use super::history::{Decision, Observation};
use super::json::Detail;
use super::{Review, ReviewIndex, ScanDepth, Stage, actions, json as view};
use crate::core::Delivered;
use crate::core::{AgentMessage, Context, Deliver};
use crate::error::{Code, Error, Result};
use crate::file::watch::{Deadline, Watcher};
use crate::state::journal::{self, JournalEntry, Phase};

/// Returns the decisions that no wait has reported yet, so that one made between two waits is not missed.
pub fn wait(
    cx: &Context,
    wanted: &str,
    deadline: &Deadline<'_>,
    deliver: Deliver<'_>,
) -> Result<()> {
    let mut index = ReviewIndex::survey_for(cx, wanted)?;
    let mut journal = journal::open(cx);
    let anchor = index.find(wanted)?.anchor.to_string_lossy().into_owned();
    let mut watcher = Watcher::new(cx.config.ui.file_events);
    loop {
        index.recover(cx)?;
        let review = index.find(&anchor)?;
        // The board can show an action's effect before the journal has its outcome, so the journal is read last.
        let is_over =
            review.is_settled() && !review.never_decided && !actions::is_under_way(cx, review)?;
        journal.refresh()?;
        let news: Vec<_> = journal
            .records()
            .iter()
            .filter(|entry| is_news(entry, review))
            .collect();
        if !news.is_empty() || is_over {
            let message = report(ReviewIndex::survey_for(cx, &anchor)?.find(&anchor)?, &news);
            if deliver(message) == Delivered::Yes {
                for entry in news {
                    Observation::Told {
                        workspace: review.anchor.clone(),
                        entry: entry.id.clone(),
                    }
                    .record(cx)?;
                }
            }
            return Ok(());
        }

        let Some(sleep) = deadline.next_sleep() else {
            let message = format!(
                "nothing was decided about {}, which is {}",
                review.title,
                review.stage.words()
            );
            let hint =
                "Nothing is approved. Wait again, and neither ask nor start anything yourself.";
            return Err(Error::new(Code::TimedOut, message, hint));
        };

        watcher.watch([cx.state_dir.clone()]);
        watcher.wait(sleep);
        index.refresh(cx, ScanDepth::Step);
    }
}

fn is_news(entry: &JournalEntry, review: &Review) -> bool {
    let decides = |decision| !matches!(decision, Decision::Note { .. } | Decision::Consult { .. });
    entry.phase == Phase::Done
        && actions::is_about(entry, review)
        && entry.data().is_some_and(decides)
        && !review.recalls(|history| history.told.contains(&entry.id))
}

fn report(review: &Review, news: &[&JournalEntry]) -> AgentMessage {
    let mut words = String::new();
    let mut decisions = Vec::new();
    for JournalEntry {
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
    AgentMessage {
        text: words,
        data: json,
    }
}
