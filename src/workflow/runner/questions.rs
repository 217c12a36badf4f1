//! Decisions that a review's agents need. They go to the Inbox, and the run does not wait for them.

use crate::core::Context;
use crate::error::Result;
use crate::question::next;
use crate::question::sources::local::{Asked, LocalQuestion, ask};
use crate::review::script::log::LogMessage;
use crate::review::workspace_info::WorkspaceInfo;
use crate::run::RunEvent;
use crate::text::{self, markdown};

pub fn log_messages(round: u32, question: &str) -> [LogMessage<'static>; 4] {
    [
        RunEvent::DecisionNeeded { round }.into(),
        // The leading word keeps the agent's text from passing for one of the log's own lines.
        LogMessage::Other(format!("Question: {}", text::one_line(question)).into()),
        LogMessage::QuestionRule,
        LogMessage::Other("It goes to the Inbox.".into()),
    ]
}

/// Returns its id, which is the same if it is put again after a crash.
pub fn put(cx: &Context, info: &WorkspaceInfo, round: u32, question: &str) -> Result<String> {
    let context = format!(
        "Asked in round {round} of the {} review of {}. The review goes on meanwhile. \
         Until its gate is passed, answering after the dimension has ended reopens it for one more exchange.",
        info.mode, info.title
    );
    let asked = Asked {
        task: info.label.clone(),
        text: question.into(),
        context: Some(context),
        ..Asked::default()
    };
    let request = ask::AskRequest {
        asked,
        is_for_review: true,
        ..ask::AskRequest::default()
    };
    Ok(ask::plan(cx, &info.source_dir(), request)?
        .apply(cx)?
        .data
        .id)
}

/// Every answer so far, for a prompt. Each is collected the first time that it goes into one.
pub fn answers(cx: &Context, info: &WorkspaceInfo, ids: &[String]) -> String {
    let project = info.source_dir();
    let answer = |id: &String| {
        let record = LocalQuestion::load(cx, &project, id).ok()??;
        let words = markdown::block_quote(&record.answer.as_ref()?.words);
        let _ = next::mark_collected(cx, &project, id);
        Some(format!(
            "\n## The person answered a question\n\n{}\nTheir answer:\n\n{words}",
            markdown::block_quote(&record.asked.text)
        ))
    };
    ids.iter().filter_map(answer).collect()
}
