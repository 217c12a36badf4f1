//! Listing the questions of every source, and finding one by its name.

use std::path::{Path, PathBuf};

use strum::VariantArray;

use super::kind::SourceKind;
use super::model::{Question, QuestionState};
use super::source::{Listing, Source};
use super::sources::{self, local::LocalQuestion};
use crate::core::Context;
use crate::error::{Code, Error, Result};
use crate::text::phrase;

fn every_source() -> impl Iterator<Item = &'static dyn Source> {
    SourceKind::VARIANTS.iter().copied().map(sources::of)
}

/// Waiting questions first, and the oldest of those first.
pub fn list(cx: &Context, projects: &[PathBuf]) -> Listing {
    let mut all = Listing::default();
    for project in projects {
        let mut listing = Listing::default();
        for source in every_source() {
            let problem = source.list(cx, project, &mut listing).err();
            listing.problems.extend(problem);
        }
        // Worktrees of one repository share their local questions.
        listing
            .questions
            .retain(|question| all.questions.iter().all(|known| known.id != question.id));
        all.questions.extend(listing.questions);
        all.blocked.extend(listing.blocked);
        all.problems.extend(listing.problems);
    }
    all.questions
        .sort_by_key(|question| (!question.needs_person(), question.state, question.asked_at));
    all
}

pub fn watched(cx: &Context, project: &Path) -> Vec<PathBuf> {
    every_source()
        .flat_map(|source| source.watched(cx, project))
        .chain([super::delivery::dir(cx, project)])
        .collect()
}

pub fn refresh_from_remote(cx: &Context, project: &Path) -> Result<()> {
    let outcomes: Vec<_> = every_source()
        .filter(|_| !cx.offline)
        .map(|source| source.refresh(cx, project))
        .collect();
    outcomes.into_iter().collect()
}

/// For the person: in the project that they are in, or else in any that is open.
pub fn find(cx: &Context, wanted: &str) -> Result<Question> {
    let own = cx
        .here
        .as_ref()
        .map(|here| find_among(cx, std::slice::from_ref(here), wanted));
    match own {
        Some(Err(Error {
            code: Code::NotFound,
            ..
        }))
        | None => {}
        Some(Err(error)) if error.code != Code::Ambiguous => {
            return find_among(cx, &cx.projects, wanted).map_err(|_| error);
        }
        Some(found) => return found,
    }
    find_among(cx, &cx.projects, wanted).or_else(|error| {
        LocalQuestion::find_anywhere(cx, wanted)?
            .map(|record| record.current_question())
            .ok_or(error)
    })
}

/// For an agent, which must never be given another project's question.
pub fn find_in(cx: &Context, project: &Path, wanted: &str) -> Result<Question> {
    find_among(cx, &[project.into()], wanted).map_err(|error| match error.code {
        Code::NotFound => Error {
            message: format!("{} in {}", error.message, cx.abbreviate(project)),
            ..error
        },
        _ => error,
    })
}

/// By id, or by a `ref` that only one question has.
fn find_among(cx: &Context, projects: &[PathBuf], wanted: &str) -> Result<Question> {
    let Listing {
        mut questions,
        problems,
        ..
    } = list(cx, projects);
    questions.retain(|question| {
        question.id == wanted || question.reference.eq_ignore_ascii_case(wanted)
    });
    if questions.is_empty() {
        // Blockers, and questions that were closed long ago, are not listed.
        for project in projects {
            if let Some(record) = LocalQuestion::load(cx, project, wanted)? {
                return Ok(record.current_question());
            }
        }
        if let Some(problem) = problems.into_iter().next() {
            return Err(problem);
        }
    }
    choose(questions, wanted)
}

/// The one that `wanted` means. An open question is preferred to those that are over.
pub fn choose(mut questions: Vec<Question>, wanted: &str) -> Result<Question> {
    if questions.iter().any(Question::is_open) {
        questions.retain(Question::is_open);
    } else if questions
        .iter()
        .any(|question| question.state <= QuestionState::Answered)
    {
        questions.retain(|question| question.state <= QuestionState::Answered);
    }
    match &questions[..] {
        [question] => Ok(question.clone()),
        [] => Err(Error::new(
            Code::NotFound,
            format!("no question is called {wanted}"),
            "`ca-tui question list --all` shows them.",
        )),
        several => {
            let hint = format!(
                "Use one of their ids: {}.",
                phrase::list(several.iter().map(|question| &question.id))
            );
            Err(Error::new(
                Code::Ambiguous,
                format!("{} questions are called {wanted}", several.len()),
                hint,
            ))
        }
    }
}
