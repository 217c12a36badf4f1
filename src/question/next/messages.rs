//! What an agent is told to do next. It remembers nothing, so each message stands alone.

use std::path::Path;

use crate::core::{AgentMessage, Context};
use crate::error::Error;
use crate::question::active_md::Task;
use crate::question::json::{NextStep, QuestionJson, Resumption, SignOffResult};
use crate::question::model::{Question, QuestionState};
use crate::question::source::Listing;
use crate::question::sources::local::{Asker, LocalQuestion};

pub const DROPPED_HINT: &str = "Nothing is approved. Do only what does not depend on it; \
                            if the task cannot go on, say so with `ca-tui question ask --blocked`.";

pub fn answer_message(
    question: &Question,
    record: Option<&LocalQuestion>,
) -> AgentMessage<NextStep> {
    let given = record.and_then(|record| record.answer.as_ref());
    let task = &question.reference;
    let answer = question.answer.as_deref().unwrap_or_default();
    let asked = format!("{}\n{}", question.title, question.text);
    let options: String = (1..)
        .zip(&question.options)
        .map(|(number, choice)| format!("\n  {number}. {}", choice.text))
        .collect();
    let done = record.map_or(&[][..], |record| {
        record
            .asked
            .meanwhile
            .get(..record.steps_taken)
            .unwrap_or_default()
    });
    let earlier = if done.is_empty() {
        String::new()
    } else {
        format!(
            "\nSteps that were handed out meanwhile: {}",
            done.join("; ")
        )
    };
    let approved = given.and_then(|given| given.approved);
    let mut resumption = Resumption {
        answered: question.into(),
        task: task.clone(),
        question: asked.trim().into(),
        approved,
        result: approved.map(|is_approved| {
            if is_approved {
                SignOffResult::Approved
            } else {
                SignOffResult::Declined
            }
        }),
        chosen: given.map(|given| given.options.clone()),
        answered_by: given.map(|given| given.by.clone()),
        steps_handed_out: done.into(),
        tree_changed: record
            .filter(|record| record.tree.is_some())
            .map(|_| question.tree_change.is_some()),
        taken_over_from: None,
    };
    resumption.answered.state = QuestionState::Answered;
    let mut words = format!(
        "The task \"{task}\" can resume. Its {} was: {}{options}\nThe user answered: {answer}{earlier}",
        question.kind.word(),
        asked.trim()
    );
    if let Some(change) = &question.tree_change {
        words += &format!(
            "\nThat was for the tree as it was when you asked. It has changed since ({change}), and the change is not approved: ask again for it."
        );
    }
    AgentMessage {
        text: words,
        data: NextStep::Resume(Box::new(resumption)),
    }
}

/// The answer, for the session or checkout that asked.
pub fn own_message(record: &LocalQuestion) -> AgentMessage<NextStep> {
    // An answer can be asked for again long after it was collected, so the tree is looked at each time.
    let question = Question {
        tree_change: record.look_at_tree(),
        ..record.question()
    };
    answer_message(&question, Some(record))
}

/// The answer, for whoever is calling from `checkout`.
pub fn message_for(
    cx: &Context,
    checkout: &Path,
    record: &LocalQuestion,
) -> AgentMessage<NextStep> {
    let mut message = own_message(record);
    if record.asker(cx, checkout) == Asker::Gone {
        let asker = record.asker_name();
        message.text = format!(
            "You are taking this over from {asker}, which asked it in {} and has gone.\n{}",
            record.project.display(),
            message.text
        );
        if let NextStep::Resume(resumption) = &mut message.data {
            resumption.taken_over_from = Some(asker);
        }
    }
    message
}

pub fn step_message(record: &LocalQuestion) -> Option<AgentMessage<NextStep>> {
    let step = record.asked.meanwhile.get(record.steps_taken)?;
    let task = &record.asked.task;
    let title = record.question().title;
    let words = format!(
        "The task \"{task}\" still waits for an answer to: {title}\n\
         This step does not depend on it: {step}\n\
         Do only that, then run `ca-tui question next`."
    );
    let data = NextStep::Meanwhile {
        task: task.clone(),
        step: step.clone(),
        id: record.id.clone(),
        question: title,
    };
    Some(AgentMessage { text: words, data })
}

pub fn task_message(task: &Task, dropped: Option<Question>) -> AgentMessage<NextStep> {
    let entry: String = task
        .context()
        .iter()
        .map(|(key, value)| format!("- {key}: {value}\n"))
        .collect();

    let mut words = format!(
        "Work on the task \"{}\" from active.md:\n{entry}",
        task.name
    );
    if let Some(question) = &dropped {
        let kind = question.kind.word();
        words += &format!(
            "Its {kind} was dropped without an answer: {}\n{DROPPED_HINT}\n",
            question.title
        );
    }
    words += "When it is finished, set its status to done or remove it, then run `ca-tui question next`.";
    AgentMessage {
        text: words,
        data: NextStep::Task {
            task: task.name.clone(),
            entry,
            dropped: dropped.map(|question| Box::new(QuestionJson::from(&question))),
        },
    }
}

pub fn end_message(
    parked: &[&Question],
    listing: &Listing,
    problems: &[Error],
) -> AgentMessage<NextStep> {
    let problems: Vec<_> = problems
        .iter()
        .chain(&listing.problems)
        .map(|problem| problem.message.clone())
        .collect();
    let mut words =
        "Nothing can be worked on now, so end here. Nothing parked is approved.".to_owned();
    for question in parked {
        words += &format!(
            "\nParked: {} ({}): {}",
            question.reference, question.id, question.title
        );
    }
    for blocker in &listing.blocked {
        words += &format!("\nBlocked: {}: {}", blocker.task, blocker.reason);
    }
    for problem in &problems {
        words += &format!("\nCould not check: {problem}");
    }
    let data = NextStep::End {
        parked: parked.iter().copied().map(QuestionJson::from).collect(),
        blocked: listing.blocked.clone(),
        problems,
    };
    AgentMessage { text: words, data }
}
