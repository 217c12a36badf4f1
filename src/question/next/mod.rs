//! Handing answers to agents, and the policy for what an agent does while it waits.

pub mod messages;

use std::path::Path;
use std::time::{Duration, Instant};

pub use self::messages::own_message;
use self::messages::{
    DROPPED_HINT, answer_message, end_message, message_for, step_message, task_message,
};
use super::active_md::{self, Standing, Task};
use super::delivery::Delivery;
use super::json::NextStep;
use super::kind::SourceKind;
use super::listing;
use super::model::{Question, QuestionState};
use super::source::Listing;
use super::sources::local::{Asker, LocalQuestion, LocalStatus, caller_name, park, remote};
use crate::agent::session::Session;
use crate::core::Delivered;
use crate::core::LockKey;
use crate::core::{Context, Deliver};
use crate::error::{Code, Error, Result};
use crate::file::watch::{Deadline, Watcher};

/// The gap between looks at GitHub doubles from one to the other, since all the person's agents share its rate limit.
const FIRST_REMOTE_GAP: Duration = Duration::from_secs(15);
const LONGEST_REMOTE_GAP: Duration = Duration::from_secs(120);

/// Hands over a ready answer, and only then counts it as collected.
fn collect(
    cx: &Context,
    project: &Path,
    id: &str,
    deliver: Deliver<'_, NextStep>,
) -> Result<Delivered> {
    let mut delivered = Delivered::No;
    LocalQuestion::update(cx, project, id, |record| {
        if !record.is_ready() {
            return Ok(());
        }
        // Restored first, since the agent may start on the entry the moment it hears.
        park::restore(cx, project, record)?;
        if record.project != project && record.project.is_dir() {
            park::restore(cx, &record.project, record)?;
        }
        delivered = deliver(message_for(cx, project, record));
        if delivered == Delivered::Yes {
            record.tree_change = record.look_at_tree();
            record.status = LocalStatus::Collected;
            record.collected_by = Some(caller_name(cx, project));
        }
        Ok(())
    })?;
    Ok(delivered)
}

/// For an answer that has reached its agent some other way.
pub fn mark_collected(cx: &Context, project: &Path, id: &str) -> Result<()> {
    collect(cx, project, id, &mut |_| Delivered::Yes).map(drop)
}

/// Waits for the answer. Silence is never an answer: it ends in `Code::TimedOut`.
pub fn wait(
    cx: &Context,
    wanted: &str,
    deadline: &Deadline<'_>,
    deliver: Deliver<'_, NextStep>,
) -> Result<()> {
    let (mut look_remotely_at, mut gap) = (Instant::now(), FIRST_REMOTE_GAP);
    let mut trouble = None;
    let project = cx.project_or_here()?;
    note_alive(cx);
    let mut question = find_locally_or_remotely(cx, &project, wanted)?;
    let mut watcher = Watcher::new(cx.config.ui.file_events);
    watcher.watch(listing::watched(cx, &project));
    loop {
        if may_be_answered_remotely(&question) && Instant::now() >= look_remotely_at {
            trouble = check_remote(cx, &project, &mut question).err();
            look_remotely_at = Instant::now() + gap;
            gap = LONGEST_REMOTE_GAP.min(gap * 2);
        }
        let record = LocalQuestion::load(cx, &project, &question.id)?;
        question = match &record {
            Some(record) => record
                .require_available(cx, &project)
                .map(|()| record.question())?,
            None => listing::find_in(cx, &project, &question.id)?,
        };
        match question.state {
            QuestionState::Dropped => {
                let message = format!("{} was dropped without an answer", question.id);
                return Err(Error::new(Code::Dropped, message, DROPPED_HINT));
            }
            QuestionState::Waiting | QuestionState::Deferred => {}
            _ if question.is_unfinished => {}
            _ => {
                let is_ready = record.as_ref().is_some_and(LocalQuestion::is_ready);
                // Collected before, it is simply told again.
                if !is_ready || collect(cx, &project, &question.id, deliver)? == Delivered::No {
                    deliver(record.map_or_else(
                        || answer_message(&question, None),
                        |record| message_for(cx, &project, &record),
                    ));
                }
                return Ok(());
            }
        }

        // Trouble with the network passes. A dead login does not, and a wait with no end would never tell of it.
        if let Some(error) =
            trouble.take_if(|error| error.code == Code::NotLoggedIn && deadline.is_endless())
        {
            return Err(error);
        }
        let Some(sleep) = deadline.next_sleep() else {
            let hint = "Nothing is approved. Wait again, or run `ca-tui question next`.";
            let (message, hint) = match trouble {
                Some(error) => (
                    format!(
                        "{} has no answer here, and one given elsewhere would not be seen: {}",
                        question.id, error.message
                    ),
                    format!("{} {hint}", error.hint),
                ),
                None => (format!("{} has no answer yet", question.id), hint.into()),
            };
            return Err(Error::new(Code::TimedOut, message, hint));
        };
        watcher.wait(sleep);
    }
}

/// A session that has been resumed without its hooks is known to be alive only by its calls.
fn note_alive(cx: &Context) {
    if !cx.only_looks {
        let _ = Session::record(cx, |_| {});
    }
}

/// Of several questions with one name, the caller's own is meant.
fn find_locally_or_remotely(cx: &Context, project: &Path, wanted: &str) -> Result<Question> {
    let mut named = LocalQuestion::open_in(cx, project);
    named.extend(LocalQuestion::lately_closed_in(cx, project));
    named.retain(|record| {
        record.asked.task.eq_ignore_ascii_case(wanted)
            && !record.asked.is_blocker
            && !record.is_orphaned()
    });
    if let Some(nearest) = named
        .iter()
        .map(|record| record.asker(cx, project))
        .min()
        .filter(|_| named.len() > 1)
    {
        named.retain(|record| record.asker(cx, project) == nearest);
        // The latest of those that are over is the only one that could still be meant.
        if named
            .iter()
            .all(|record| matches!(record.status, LocalStatus::Collected | LocalStatus::Dropped))
        {
            named.truncate(1);
        }
        return listing::choose(named.iter().map(LocalQuestion::question).collect(), wanted);
    }
    listing::find_in(cx, project, wanted).or_else(|error| {
        catch_up(cx, project);
        listing::find_in(cx, project, wanted).map_err(|_| error)
    })
}

fn may_be_answered_remotely(question: &Question) -> bool {
    question.answer.is_none()
        && (question.thread.is_some() || question.source == SourceKind::QuestionsMd)
}

/// A parked task may turn out to be a question that ca-tui asked from another checkout, and then becomes that.
fn check_remote(cx: &Context, project: &Path, question: &mut Question) -> Result<()> {
    let refreshed = listing::refresh_from_remote(cx, project);
    if question.source == SourceKind::ParkedTask
        && !cx.offline
        && let Some(pointer) = &question.thread
        && let Some(record) = remote::adopt(cx, project, pointer)?
    {
        *question = record.question();
    }
    refreshed
}

/// Looks on GitHub for answers, and for questions that were parked from another checkout. Returns what went wrong.
fn catch_up(cx: &Context, project: &Path) -> Vec<Error> {
    let (records, mut problems) = LocalQuestion::read_open(cx, project);
    problems.extend(
        records
            .iter()
            .filter_map(|record| remote::look_for_answer(cx, record).err()),
    );
    let tasks = active_md::read(project).unwrap_or_default();
    // ca-tui parks with the bare token, which spares a request for each task that an agent parked in its own words.
    let pointers = tasks
        .iter()
        .filter(|task| {
            task.value("status").lines().next() == Some(active_md::PARKED) && !cx.offline
        })
        .filter_map(Task::reply_address);
    let unknown = pointers.filter(|pointer| {
        records
            .iter()
            .all(|record| record.thread.as_ref() != Some(pointer))
    });
    problems.extend(unknown.filter_map(|pointer| remote::adopt(cx, project, &pointer).err()));
    problems
}

/// An answered task; else a step that needs no answer; else another task; else a clean end.
pub fn next(cx: &Context, project: &Path, deliver: Deliver<'_, NextStep>) -> Result<()> {
    let mut problems = Vec::new();
    if !cx.only_looks {
        note_alive(cx);
        problems = catch_up(cx, project);
    }
    let mut found = LocalQuestion::open_to_caller(cx, project);
    found.sort_by_key(|(_, asker)| *asker);
    let available = found.partition_point(|(_, asker)| *asker != Asker::SomeoneElse);
    let mut records: Vec<_> = found.into_iter().map(|(record, _)| record).collect();
    let others = records.split_off(available);
    if offer_own_answer(cx, project, &records, deliver)? == Offer::Made {
        return Ok(());
    }
    let listing = listing::list(cx, &[project.into()]);
    if offer_posted_answer(cx, &listing, deliver)? == Offer::Made
        || offer_step(cx, project, &records, deliver)? == Offer::Made
    {
        return Ok(());
    }
    let parked: Vec<_> = listing
        .questions
        .iter()
        .filter(|question| question.is_open())
        .collect();
    let is_held = |task: &Task| {
        let names = parked.iter().map(|question| {
            question
                .claim
                .as_ref()
                .map_or(&question.reference, |claim| &claim.task)
        });
        let answered_for_others = others.iter().map(|record| &record.asked.task);
        names
            .chain(answered_for_others)
            .chain(listing.blocked.iter().map(|blocker| &blocker.task))
            .any(|name| task.goes_by(name))
    };
    let workable = active_md::read(project)?
        .into_iter()
        .find(|task| task.standing() == Standing::Workable && !is_held(task));
    deliver(match workable {
        Some(task) => task_message(&task, dropped_question(cx, project, &task)),
        None => end_message(&parked, &listing, &problems),
    });
    Ok(())
}

#[derive(PartialEq)]
enum Offer {
    Made,
    NothingToOffer,
}

/// The answer to a question that was asked through ca-tui.
fn offer_own_answer(
    cx: &Context,
    project: &Path,
    records: &[LocalQuestion],
    deliver: Deliver<'_, NextStep>,
) -> Result<Offer> {
    for record in records.iter().filter(|record| record.is_for_any_agent()) {
        let delivered = if cx.only_looks {
            deliver(message_for(cx, project, record));
            Delivered::Yes
        } else {
            collect(cx, project, &record.id, deliver)?
        };
        if delivered == Delivered::Yes {
            return Ok(Offer::Made);
        }
    }
    Ok(Offer::NothingToOffer)
}

/// The answer to a task that an agent parked in its own words.
fn offer_posted_answer(
    cx: &Context,
    listing: &Listing,
    deliver: Deliver<'_, NextStep>,
) -> Result<Offer> {
    let is_posted = |question: &&Question| {
        question.source == SourceKind::ParkedTask && question.state == QuestionState::Posted
    };
    for question in listing.questions.iter().filter(is_posted) {
        let _lock = cx.lock(LockKey::Question { id: &question.id })?;
        if let Some(delivery) =
            Delivery::of(cx, question)?.filter(|delivery| !delivery.is_collected)
        {
            if deliver(answer_message(question, None)) == Delivered::Yes {
                Delivery {
                    is_collected: true,
                    ..delivery
                }
                .save(cx, &question.project)?;
            }
            return Ok(Offer::Made);
        }
    }
    Ok(Offer::NothingToOffer)
}

/// A step of a parked task that does not depend on the answer.
fn offer_step(
    cx: &Context,
    project: &Path,
    records: &[LocalQuestion],
    deliver: Deliver<'_, NextStep>,
) -> Result<Offer> {
    let has_steps = |record: &&LocalQuestion| {
        record.is_waiting() && record.steps_taken < record.asked.meanwhile.len()
    };
    for record in records.iter().filter(has_steps) {
        let mut was_offered = false;
        LocalQuestion::update(cx, project, &record.id, |record| {
            // Another agent may have taken the last one since the record was read.
            let Some(message) = step_message(record) else {
                return Ok(());
            };
            was_offered = true;
            if deliver(message) == Delivered::Yes {
                record.steps_taken += 1;
            }
            Ok(())
        })?;
        if was_offered {
            return Ok(Offer::Made);
        }
    }
    Ok(Offer::NothingToOffer)
}

/// The task's last question, if that was dropped. An agent with no memory would otherwise ask again, or go ahead.
fn dropped_question(cx: &Context, project: &Path, task: &Task) -> Option<Question> {
    let is_for_task = |record: &LocalQuestion| {
        task.goes_by(&record.asked.task) && !record.asked.is_blocker && record.holder.is_none()
    };
    let last = LocalQuestion::lately_closed_in(cx, project)
        .into_iter()
        .find(is_for_task)?;
    (last.status == LocalStatus::Dropped).then(|| last.question())
}
