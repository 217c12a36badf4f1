//! What an agent is told to do next. It remembers nothing, so each brief stands alone.

use std::path::Path;

use serde_json::{Value, json};

use crate::core::{AgentMessage, Context};
use crate::error::Error;
use crate::question::active_md::Task;
use crate::question::model::{Question, QuestionState};
use crate::question::sources::local::{Asker, LocalQuestion};
use crate::question::{self, json as view};

pub const DROPPED_HINT: &str = "Nothing is approved. Do only what does not depend on it; \
                            if the task cannot go on, say so with `ca-tui question ask --blocked`.";

pub fn answer_message(question: &Question, record: Option<&LocalQuestion>) -> AgentMessage {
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
    let mut json = view::question(question);
    json["action"] = json!("resume");
    json["task"] = json!(task);
    json["question"] = json!(asked.trim());
    json["state"] = json!(QuestionState::Answered);
    json["approved"] = json!(approved);
    json["result"] =
        json!(approved.map(|is_approved| if is_approved { "approved" } else { "declined" }));
    json["chosen"] = json!(given.map(|given| &given.options));
    json["answered_by"] = json!(given.map(|given| &given.by));
    json["steps_handed_out"] = json!(done);
    json["tree_changed"] = json!(
        record
            .and_then(|record| record.tree.as_ref())
            .map(|_| question.tree_change.is_some())
    );
    json["taken_over_from"] = Value::Null;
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
        data: json,
    }
}

/// The answer, for the session or checkout that asked.
pub fn own_message(record: &LocalQuestion) -> AgentMessage {
    answer_message(&record.current_question(), Some(record))
}

/// The answer, for whoever is calling from `checkout`.
pub fn message_for(cx: &Context, checkout: &Path, record: &LocalQuestion) -> AgentMessage {
    let mut message = own_message(record);
    if record.asker(cx, checkout) == Asker::Gone {
        let asker = record.asker_name();
        message.text = format!(
            "You are taking this over from {asker}, which asked it in {} and has gone.\n{}",
            record.project.display(),
            message.text
        );
        message.data["taken_over_from"] = asker.into();
    }
    message
}

pub fn step_message(record: &LocalQuestion) -> Option<AgentMessage> {
    let step = record.asked.meanwhile.get(record.steps_taken)?;
    let task = &record.asked.task;
    let title = record.question().title;
    let words = format!(
        "The task \"{task}\" still waits for an answer to: {title}\n\
         This step does not depend on it: {step}\n\
         Do only that, then run `ca-tui question next`."
    );
    let json = json!({"action": "meanwhile", "task": task, "step": step, "id": record.id, "question": title});
    Some(AgentMessage {
        text: words,
        data: json,
    })
}

pub fn task_message(task: &Task, dropped: Option<Question>) -> AgentMessage {
    let entry: String = task
        .context()
        .iter()
        .map(|(key, value)| format!("- {key}: {value}\n"))
        .collect();
    let mut json = json!({"action": "task", "task": task.name, "entry": entry});
    let mut words = format!(
        "Work on the task \"{}\" from active.md:\n{entry}",
        task.name
    );
    if let Some(question) = dropped {
        let kind = question.kind.word();
        words += &format!(
            "Its {kind} was dropped without an answer: {}\n{DROPPED_HINT}\n",
            question.title
        );
        json["dropped"] = view::question(&question);
    }
    words += "When it is finished, set its status to done or remove it, then run `ca-tui question next`.";
    AgentMessage {
        text: words,
        data: json,
    }
}

pub fn end_message(
    parked: &[&Question],
    listing: &question::Listing,
    problems: &[Error],
) -> AgentMessage {
    let problems: Vec<_> = problems
        .iter()
        .chain(&listing.problems)
        .map(|problem| &problem.message)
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
    let parked: Vec<_> = parked
        .iter()
        .map(|question| view::question(question))
        .collect();
    let json = json!({"action": "end", "parked": parked, "blocked": listing.blocked, "problems": problems});
    AgentMessage {
        text: words,
        data: json,
    }
}
