//! Decisions that a review's agents need. They go to the Inbox, and the run does not wait for them.

use crate::question::local::{Asked, Record, Status, ask, next};
use crate::review::setup::Setup;
use crate::system::{Code, Context, Error, Result, markdown, text};

/// The log's messages about a question.
pub fn messages(round: u32, question: &str) -> [String; 4] {
    // The leading word keeps the agent's text from passing for one of the log's own lines.
    [
        format!("DECISION NEEDED (round {round})"),
        format!("Question: {}", text::one_line(question)),
        "─".repeat(50),
        "It goes to the Inbox.".into(),
    ]
    .map(|message| format!("  {message}"))
}

/// Returns its id, which is the same if it is put again after a crash.
pub fn put(cx: &Context, setup: &Setup, round: u32, question: &str) -> Result<String> {
    let context = format!(
        "Asked in round {round} of the {} review of {}. The review goes on meanwhile.",
        setup.mode, setup.title
    );
    let asked = Asked {
        task: setup.label.clone(),
        text: question.into(),
        context: Some(context),
        ..Asked::default()
    };
    let request = ask::Request {
        asked,
        is_for_review: true,
        ..ask::Request::default()
    };
    let receipt = ask::plan(cx, &setup.source_dir(), request)?.apply(cx)?;
    Ok(receipt.facts["id"].as_str().unwrap_or_default().into())
}

/// Every answer so far, for a prompt. Each is collected the first time that it goes into one.
pub fn answers(cx: &Context, setup: &Setup, ids: &[String]) -> String {
    let project = setup.source_dir();
    let answer = |id: &String| {
        let record = Record::load(cx, &project, id).ok()??;
        let words = markdown::block_quote(&record.answer.as_ref()?.words);
        let _ = next::collect(cx, &project, id, &mut |_| true);
        Some(format!(
            "\n## The person answered a question\n\n{}\nTheir answer:\n\n{words}",
            markdown::block_quote(&record.asked.text)
        ))
    };
    ids.iter().filter_map(answer).collect()
}

/// With no call left to hear an answer, a question would only mislead. It stays in the log, and on its finding.
pub fn withdraw(cx: &Context, setup: &Setup, ids: &[String]) -> Result<()> {
    for id in ids {
        let withdrawn = Record::update(cx, &setup.source_dir(), id, |record| {
            if record.is_waiting() {
                record.status = Status::Dropped;
            }
            Ok(())
        });
        // One that is missing or damaged misleads nobody.
        if let Err(error @ Error { code: Code::Io, .. }) = withdrawn {
            return Err(error);
        }
    }
    Ok(())
}
