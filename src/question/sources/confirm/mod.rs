//! `[CONFIRM-NN]` entries in `.codearbiter/open-questions.md`.
//!
//! codeArbiter counts every occurrence of an id as an open question, struck through or not. So an answer takes the id
//! out of the file altogether, and leaves the question and the answer there in words.

mod entries;

use std::path::{Path, PathBuf};

use self::entries::{Shape, ids, parse, resolve};
use crate::core::LockKey;
use crate::core::{Context, Preview, Receipt};
use crate::error::{Code, Error, Result};
use crate::file::TextFile;
use crate::file::{self, Stamp};
use crate::git::Repo;
use crate::question::delivery::Delivery;
use crate::question::kind::SourceKind;
use crate::question::model::{Question, QuestionState, Reply};
use crate::question::source::{Listing, PlannedReply, Replied, Source, quoted};
use crate::text::{self, phrase};

pub struct ConfirmSource;

fn path(project: &Path) -> PathBuf {
    project.join(".codearbiter/open-questions.md")
}

impl Source for ConfirmSource {
    fn watched(&self, _: &Context, project: &Path) -> Vec<PathBuf> {
        vec![path(project)]
    }

    fn list(&self, cx: &Context, project: &Path, listing: &mut Listing) -> Result<()> {
        let path = path(project);
        let base = Question {
            project: project.into(),
            source: SourceKind::Confirm,
            is_certain: true,
            ..Question::default()
        };
        let open = parse(file::read_text(&path)?.unwrap_or_default().as_str())
            .into_iter()
            .map(|entry| Question {
                // Ids get reused, so the words are part of what makes it this question.
                id: format!(
                    "c-{}",
                    text::fingerprint(&[&project.to_string_lossy(), &entry.id, &entry.title])
                ),
                context: Vec::from_iter((entry.shape == Shape::Mention).then(|| {
                    (
                        "note".into(),
                        "This id is only mentioned, but codeArbiter counts that as open.".into(),
                    )
                })),
                reference: entry.id,
                title: entry.title,
                text: entry.body,
                asked_at: Stamp::of(&path).map(|stamp| stamp.modified()),
                place: Some((path.clone(), entry.lines.start + 1)),
                destination: "open-questions.md".into(),
                ..base.clone()
            });

        let open: Vec<_> = open.collect();
        let answered = Delivery::all(cx, project, SourceKind::Confirm)?
            .into_iter()
            .filter(|delivery| open.iter().all(|question| question.id != delivery.id));
        let answered: Vec<_> = answered
            .map(
                |Delivery {
                     id,
                     reference,
                     title,
                     answer,
                     ..
                 }| {
                    let outlook = Some(
                        "It is in open-questions.md, which agents consult before they decide."
                            .into(),
                    );
                    Question {
                        id,
                        reference,
                        title,
                        state: QuestionState::Answered,
                        answer: Some(answer),
                        outlook,
                        ..base.clone()
                    }
                },
            )
            .collect();

        listing.questions.extend(open.into_iter().chain(answered));
        Ok(())
    }

    fn plan(&self, cx: &Context, question: &Question, reply: Reply) -> Result<PlannedReply> {
        let Reply::Answer(answer) = reply else {
            return Err(question.cannot("defer, drop or reopen it"));
        };
        question.require_open()?;
        file::require_inside(&question.project, &path(&question.project))?;
        let words = answer.words(question)?;
        let id = question.reference.clone();
        let preview = Preview::new(format!("Answer {id}"))
            .step(format!(
                "In {}, take out every mention of {id}, and keep the question under \"Resolved\" with:",
                cx.abbreviate(&path(&question.project))
            ))
            .step(quoted(&words))
            .step("Nothing is committed, and old reports stay as they are.");
        Ok(PlannedReply::new(preview, "answer", move |cx, question| {
            let who = Repo::open(&question.project)
                .and_then(|repo| repo.email())
                .unwrap_or_else(|| cx.user.clone());
            record(cx, question, words, &who)
        }))
    }
}

fn record(
    cx: &Context,
    question: &Question,
    answer: String,
    who: &str,
) -> Result<Receipt<Replied>> {
    let id = &question.reference;
    // The question's own lock does not keep out an answer to its neighbour.
    let _lock = cx.lock(LockKey::File(&path(&question.project)))?;
    let left = file::again_if_changed(|| write_answer(cx, question, &answer, who))?;
    let left = phrase::count(left, "open question");
    let elsewhere = phrase::list(other_mentions(&question.project, id));
    let note = format!("{id} is still in {elsewhere}, until someone replaces it there.");
    let place = "under \"Resolved\" in .codearbiter/open-questions.md";
    Ok(Receipt::new(format!(
        "Recorded the answer to {id} in open-questions.md, which has {left} left."
    ))
    .notes((!elsewhere.is_empty()).then_some(note))
    .paste(format!(
        "I answered {id}. The question and the answer are {place}."
    ))
    .with(QuestionState::Answered.into()))
}

/// Returns how many questions are left.
fn write_answer(cx: &Context, question: &Question, answer: &str, who: &str) -> Result<usize> {
    let (id, file) = (&question.reference, path(&question.project));
    let mut edit = TextFile::open(&file)?;
    let entries = parse(edit.display_text().as_str());
    if let Some(entry) = entries.iter().find(|entry| entry.id == *id)
        && let Some(twin) = entry.twin
    {
        let message = format!(
            "{id} is the id of two questions in {}, on lines {} and {}",
            file.display(),
            entry.lines.start + 1,
            twin + 1
        );
        return Err(Error::new(
            Code::Ambiguous,
            message,
            "Give one of them another number. Nothing was written.",
        ));
    }
    resolve(
        &mut edit,
        id,
        answer,
        &cx.zone.to_datetime(cx.now()).date().to_string(),
        who,
    );
    let left = parse(edit.display_text().as_str());
    if let Some(entry) = left.iter().find(|entry| entry.id == *id) {
        let message = format!("{id} has a hidden character in it, in {}", file.display());
        let hint = format!(
            "Type that id afresh, near line {}. Nothing was written.",
            entry.lines.start + 1
        );
        return Err(Error::new(Code::Damaged, message, hint));
    }
    Delivery::new(question, answer.into()).save(cx, &question.project)?;
    edit.save(&question.project)?;
    Ok(left.len())
}

/// The specs, plans and decisions that still carry the marker.
fn other_mentions(project: &Path, id: &str) -> Vec<String> {
    let documents = ["specs", "plans", "decisions"]
        .into_iter()
        .flat_map(|folder| file::list(&project.join(".codearbiter").join(folder)));
    let mentions = |path: &PathBuf| {
        file::read_text(path)
            .ok()
            .flatten()
            .is_some_and(|text| ids(text.as_str()).any(|other| other == id))
    };
    documents
        .filter(mentions)
        .map(|path| file::name(&path))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_id_that_cannot_be_taken_out_is_not_reported_as_answered() {
        let project =
            crate::testing::folder(&[(".codearbiter/open-questions.md", "See CONFIRM-\u{1}7.")]);
        let cx = Context::at_home(project.path());
        let question = Question {
            project: cx.home.clone(),
            reference: "CONFIRM-7".into(),
            ..Question::default()
        };
        assert_eq!(
            record(&cx, &question, "This.".into(), "dev")
                .unwrap_err()
                .code,
            Code::Damaged
        );
        assert_eq!(
            std::fs::read_to_string(path(&cx.home)).unwrap(),
            "See CONFIRM-\u{1}7."
        );
    }
}
