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

/// The answers that the runner has read, each with its question's id, and worded for a prompt.
///
/// What counts as heard and what goes into a prompt both come from here. So an answer whose record is damaged in
/// between is not taken for heard without having been.
#[derive(Default)]
pub struct Answers(Vec<(String, String)>);

impl Answers {
    /// A record that is missing or damaged adds nothing.
    pub fn read_new(&mut self, cx: &Context, info: &WorkspaceInfo, ids: &[String]) {
        let project = info.source_dir();
        for id in ids {
            if self.ids().all(|known| known != id)
                && let Ok(Some(record)) = LocalQuestion::load(cx, &project, id)
                && let Some(answer) = &record.answer
            {
                let section = format!(
                    "\n## The person answered a question\n\n{}\nTheir answer:\n\n{}",
                    markdown::block_quote(&record.asked.text),
                    markdown::block_quote(&answer.words)
                );
                self.0.push((id.clone(), section));
            }
        }
    }

    pub fn ids(&self) -> impl Iterator<Item = &String> {
        self.0.iter().map(|(id, _)| id)
    }

    /// Each is collected the first time that it goes into a prompt.
    pub fn for_prompt(&self, cx: &Context, info: &WorkspaceInfo) -> String {
        for id in self.ids() {
            let _ = next::mark_collected(cx, &info.source_dir(), id);
        }
        self.0.iter().map(|(_, section)| section.as_str()).collect()
    }
}
