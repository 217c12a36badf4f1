//! Handing answers to agents, and the policy for what an agent does while it waits.

use std::path::Path;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::{Record, Status, park, remote};
use crate::question::active::{self, Standing, Task};
use crate::question::delivery::Delivery;
use crate::question::model::{Question, State};
use crate::question::{self, json as view};
use crate::system::watch::{Doorbell, POLL};
use crate::system::{Code, Context, Error, Result};

const REMOTE_POLL: Duration = Duration::from_secs(15);
const DROPPED_HINT: &str = "Nothing is approved. Do only what does not depend on it; \
                            if the task cannot go on, say so with `ca-tui question ask --blocked`.";

/// Something for an agent that remembers nothing: the same as prose and as JSON.
#[derive(Debug)]
pub struct Brief {
    pub words: String,
    pub json: Value,
}

/// Passes a brief to the agent, and says whether it got there. An answer that did not is kept.
pub type Hand<'a> = &'a mut dyn FnMut(Brief) -> bool;

pub fn answer_brief(question: &Question, record: Option<&Record>) -> Brief {
    let given = record.and_then(|record| record.answer.as_ref());
    let (task, answer) = (&question.reference, question.answer.as_deref().unwrap_or_default());
    let asked = format!("{}\n{}", question.title, question.text);
    let options: String = (1..)
        .zip(&question.options)
        .map(|(number, choice)| format!("\n  {number}. {}", choice.text))
        .collect();
    let done =
        record.map_or(&[][..], |record| record.asked.meanwhile.get(..record.steps_taken).unwrap_or_default());
    let earlier = if done.is_empty() {
        String::new()
    } else {
        format!("\nSteps that were handed out meanwhile: {}", done.join("; "))
    };
    let mut json = view::question(question);
    let approved = given.and_then(|given| given.approved);
    let extra = json!({
        "action": "resume", "task": task, "question": asked.trim(), "state": State::Answered, "approved": approved,
        "result": approved.map(|is_approved| if is_approved { "approved" } else { "declined" }),
        "chosen": given.map(|given| &given.options), "answered_by": given.map(|given| &given.by), "steps_handed_out": done,
    });
    extra.as_object().into_iter().flatten().for_each(|(name, value)| json[name] = value.clone());
    let words = format!(
        "The task \"{task}\" can resume. Its {} was: {}{options}\nThe user answered: {answer}{earlier}",
        question.kind.word(),
        asked.trim()
    );
    Brief { words, json }
}

/// Hands over a ready answer, and only then counts it as collected. Says whether this call did that.
pub fn collect(cx: &Context, project: &Path, id: &str, hand: Hand<'_>) -> Result<bool> {
    let mut was_handed = false;
    Record::update(cx, project, id, |record| {
        if record.is_ready() {
            // Restored first, since the agent may start on the entry the moment it hears.
            park::restore(cx, project, record)?;
            was_handed = hand(answer_brief(&record.question(), Some(record)));
            record.status = if was_handed { Status::Collected } else { record.status };
        }
        Ok(())
    })?;
    Ok(was_handed)
}

/// Waits for the answer. Silence is never an answer: it ends in `Code::TimedOut`.
pub fn wait(
    cx: &Context,
    wanted: &str,
    limit: Option<Duration>,
    is_abandoned: &dyn Fn() -> bool,
    hand: Hand<'_>,
) -> Result<()> {
    let (start, mut looked_afar) = (Instant::now(), None::<Instant>);
    let mut question = question::find(cx, wanted).or_else(|error| {
        cx.projects.iter().for_each(|project| drop(catch_up(cx, project)));
        question::find(cx, wanted).map_err(|_| error)
    })?;
    let project = cx
        .projects
        .iter()
        .find(|own| super::dir(cx, own) == super::dir(cx, &question.project))
        .unwrap_or(&question.project)
        .clone();
    let mut doorbell = Doorbell::new(cx.config.ui.file_events);
    doorbell.watch_paths(question::watched(cx, &project));
    loop {
        if question.source != "confirm"
            && (question.thread.is_some() || question.source == "inbox")
            && question.answer.is_none()
            && looked_afar.is_none_or(|at| at.elapsed() >= REMOTE_POLL)
        {
            // Trouble with the network is no reason to stop waiting.
            let _ = question::refresh_from_afar(cx, &project);
            let adopted = question
                .thread
                .iter()
                .filter(|_| question.source == "task")
                .find_map(|pointer| remote::adopt(cx, &project, pointer).ok()?);
            (question, looked_afar) =
                (adopted.map_or(question, |record| record.question()), Some(Instant::now()));
        }
        let record = Record::find_anywhere(cx, &question.id)?;
        question = record
            .as_ref()
            .map_or_else(|| question::find(cx, &question.id), |record| Ok(record.question()))?;
        match question.state {
            State::Dropped => {
                return Err(Error::new(
                    Code::Dropped,
                    format!("{} was dropped without an answer", question.id),
                    DROPPED_HINT,
                ));
            }
            State::Waiting | State::Deferred => {}
            _ if question.is_unfinished => {}
            // Collected before, it is simply told again.
            _ if record.as_ref().is_some_and(Record::is_ready)
                && collect(cx, &project, &question.id, hand)? =>
            {
                return Ok(());
            }
            _ => {
                hand(answer_brief(&question, record.as_ref()));
                return Ok(());
            }
        }
        let left = limit.map_or(POLL, |limit| limit.saturating_sub(start.elapsed()));
        if left.is_zero() || is_abandoned() {
            return Err(Error::new(
                Code::TimedOut,
                format!("{} has no answer yet", question.id),
                "Nothing is approved. Wait again, or run `ca-tui question next`.",
            ));
        }
        doorbell.wait(left.min(POLL));
    }
}

/// Looks on GitHub for answers, and for questions that were parked from another checkout. Returns what went wrong.
fn catch_up(cx: &Context, project: &Path) -> Vec<Error> {
    let (records, mut problems) = Record::open_in(cx, project);
    problems.extend(records.iter().filter_map(|record| remote::look_for_answer(cx, record).err()));
    let tasks = active::read(project).unwrap_or_default();
    // ca-tui parks with the bare token, which spares a request for each task that an agent parked in its own words.
    let pointers = tasks
        .iter()
        .filter(|task| task.value("status").lines().next() == Some(active::PARKED) && !cx.offline)
        .filter_map(Task::reply_address);
    let unknown =
        pointers.filter(|pointer| records.iter().all(|record| record.thread.as_ref() != Some(pointer)));
    problems.extend(unknown.filter_map(|pointer| remote::adopt(cx, project, &pointer).err()));
    problems
}

/// An answered task; else a step that needs no answer; else another task; else a clean end. `takes` is false for a dry run.
pub fn next(cx: &Context, project: &Path, takes: bool, hand: Hand<'_>) -> Result<()> {
    let problems = if takes { catch_up(cx, project) } else { Vec::new() };
    let (records, _) = Record::open_in(cx, project);
    for record in records.iter().filter(|record| record.is_for_any_agent()) {
        if if takes {
            collect(cx, project, &record.id, hand)?
        } else {
            hand(answer_brief(&record.question(), Some(record)))
        } {
            return Ok(());
        }
    }
    let listing = question::list(cx, &[project.into()]);
    for question in listing
        .questions
        .iter()
        .filter(|question| question.source == "task" && question.state == State::Posted)
    {
        let _lock = cx.lock(&format!("question {}", question.id))?;
        if let Some(delivery) = Delivery::of(cx, question)?.filter(|delivery| !delivery.is_collected) {
            let was_handed = hand(answer_brief(question, None));
            return if was_handed && takes {
                Delivery { is_collected: true, ..delivery }.save(cx, project)
            } else {
                Ok(())
            };
        }
    }
    for record in records
        .iter()
        .filter(|record| record.is_waiting() && record.steps_taken < record.asked.meanwhile.len())
    {
        let mut was_offered = false;
        Record::update(cx, project, &record.id, |record| {
            let brief = step_brief(record);
            was_offered = brief.is_some();
            record.steps_taken += usize::from(brief.is_some_and(&mut *hand) && takes);
            Ok(())
        })?;
        if was_offered {
            return Ok(());
        }
    }
    let parked: Vec<_> = listing
        .questions
        .iter()
        .filter(|question| question.needs_person() || question.state == State::Deferred)
        .collect();
    let is_held = |task: &Task| {
        let names = parked
            .iter()
            .map(|question| question.claim.as_ref().map_or(&question.reference, |claim| &claim.task));
        names.chain(listing.blocked.iter().map(|blocker| &blocker.task)).any(|name| task.goes_by(name))
    };
    let workable = active::read(project)?
        .into_iter()
        .find(|task| task.standing() == Standing::Workable && !is_held(task));
    hand(match workable {
        Some(task) => task_brief(&task, dropped_question(cx, project, &task)),
        None => end_brief(&parked, &listing, &problems),
    });
    Ok(())
}

fn step_brief(record: &Record) -> Option<Brief> {
    let (task, step, title) =
        (&record.asked.task, record.asked.meanwhile.get(record.steps_taken)?, record.question().title);
    let words = format!(
        "The task \"{task}\" still waits for an answer to: {title}\nThis step does not depend on it: {step}\nDo only that, then run `ca-tui question next`."
    );
    Some(Brief {
        words,
        json: json!({"action": "meanwhile", "task": task, "step": step, "id": record.id, "question": title}),
    })
}

/// The task's last question, if that was dropped. An agent with no memory would otherwise ask again, or go ahead.
fn dropped_question(cx: &Context, project: &Path, task: &Task) -> Option<Question> {
    let is_for_task = |record: &Record| {
        task.goes_by(&record.asked.task) && !record.asked.is_blocker && record.holder.is_none()
    };
    let last = Record::lately_closed_in(cx, project).into_iter().find(is_for_task)?;
    (last.status == Status::Dropped).then(|| last.question())
}

fn task_brief(task: &Task, dropped: Option<Question>) -> Brief {
    let entry: String = task.context().iter().map(|(key, value)| format!("- {key}: {value}\n")).collect();
    let mut json = json!({"action": "task", "task": task.name, "entry": entry});
    let mut words = format!("Work on the task \"{}\" from active.md:\n{entry}", task.name);
    if let Some(question) = dropped {
        let kind = question.kind.word();
        words += &format!("Its {kind} was dropped without an answer: {}\n{DROPPED_HINT}\n", question.title);
        json["dropped"] = view::question(&question);
    }
    words += "When it is finished, set its status to done or remove it, then run `ca-tui question next`.";
    Brief { words, json }
}

fn end_brief(parked: &[&Question], listing: &question::Listing, problems: &[Error]) -> Brief {
    let problems: Vec<_> = problems.iter().chain(&listing.problems).map(|problem| &problem.message).collect();
    let lines = parked
        .iter()
        .map(|question| format!("\nParked: {} ({}): {}", question.reference, question.id, question.title));
    let lines = lines.chain(
        listing.blocked.iter().map(|blocker| format!("\nBlocked: {}: {}", blocker.task, blocker.reason)),
    );
    let lines: String =
        lines.chain(problems.iter().map(|problem| format!("\nCould not check: {problem}"))).collect();
    let parked: Vec<_> = parked.iter().map(|question| view::question(question)).collect();
    Brief {
        words: format!("Nothing can be worked on now, so end here. Nothing parked is approved.{lines}"),
        json: json!({"action": "end", "parked": parked, "blocked": listing.blocked, "problems": problems}),
    }
}
