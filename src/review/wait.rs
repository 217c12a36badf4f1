//! Waiting, on behalf of the agent that launched a review, for the person's next decision about it.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Serialize;

use super::history::{Decision, Observation};
use super::index::{ReviewIndex, ScanDepth};
use super::json::{Detail, ReviewJson};
use super::model::{Review, Stage};
use super::recovery;
use crate::core::{AgentMessage, Context, Delivered, LockKey};
use crate::error::{Code, Error, Result};
use crate::file::watch::{Deadline, Watcher};
use crate::state::journal::{self, JournalEntry, Phase};

#[derive(Serialize, JsonSchema)]
pub struct ReviewNews<'a> {
    /// The last of `decisions`.
    decision: Option<DecisionJson<'a>>,
    decisions: Vec<DecisionJson<'a>>,
    stage: Stage,
    review: ReviewJson<'a>,
    summary: String,
}

#[derive(Clone, Copy, Serialize, JsonSchema)]
struct DecisionJson<'a> {
    action: &'a str,
    decision: Option<&'a str>,
    outcome: Option<&'a str>,
    #[schemars(with = "String")]
    at: Timestamp,
    by: &'a str,
}

/// Delivers the decisions that no wait has reported yet, so that one made between two waits is not missed.
pub fn wait(
    cx: &Context,
    wanted: &str,
    deadline: &Deadline<'_>,
    deliver: impl FnOnce(AgentMessage<ReviewNews<'_>>) -> Delivered,
) -> Result<()> {
    let mut index = ReviewIndex::survey_for(cx, wanted)?;
    let mut journal = journal::open(cx);
    let anchor = index.find(wanted)?.anchor.clone();
    let name = anchor.to_string_lossy();
    let mut watcher = Watcher::new(cx.config.ui.file_events);
    loop {
        recovery::recover(cx, &mut index)?;
        let review = index.find(&name)?;
        // The index can show an action's effect before the journal has its outcome, so the journal is read last.
        let is_over =
            review.is_settled() && !review.never_decided && !is_being_acted_on(cx, review)?;
        journal.refresh()?;
        let news: Vec<_> = journal
            .records()
            .iter()
            .filter(|entry| is_news(entry, review))
            .collect();
        if !news.is_empty() || is_over {
            index.look_again(cx, ScanDepth::Current)?;
            if deliver(message(index.find(&name)?, &news)) == Delivered::Yes {
                for entry in news {
                    Observation::Told {
                        workspace: anchor.clone(),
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

fn is_being_acted_on(cx: &Context, review: &Review) -> Result<bool> {
    Ok(cx
        .lock_if_free(LockKey::Review { id: &review.id })?
        .is_none())
}

fn is_news(entry: &JournalEntry, review: &Review) -> bool {
    entry.phase == Phase::Done
        && review.is_subject_of(entry)
        && !matches!(
            entry.data(),
            None | Some(Decision::Note { .. } | Decision::Consult { .. })
        )
        && !review.recalls(|history| history.told.contains(&entry.id))
}

fn message<'a>(review: &'a Review, news: &[&'a JournalEntry]) -> AgentMessage<ReviewNews<'a>> {
    let mut text = String::new();
    let mut decisions = Vec::new();
    for entry in news {
        let outcome = entry.outcome.as_deref();
        text += &format!(
            "The user decided ({}): {}\n",
            entry.action,
            outcome.unwrap_or_default()
        );
        decisions.push(DecisionJson {
            action: &entry.action,
            decision: entry.data["decision"].as_str(),
            outcome,
            at: entry.at,
            by: &entry.who,
        });
    }
    text += &format!(
        "{} is now {}. {}.\n",
        review.title,
        review.standing(),
        review.summary()
    );
    text += "What is reported here has been done; do not ask about it or do it again. ";
    text += match review.stage {
        Stage::Finished => "There is nothing more to wait for.",
        _ => "Wait again for the next decision.",
    };
    let data = ReviewNews {
        decision: decisions.last().copied(),
        decisions,
        stage: review.stage,
        review: ReviewJson::new(review, Detail::Counts),
        summary: text.clone(),
    };
    AgentMessage { text, data }
}
