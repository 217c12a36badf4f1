//! Replying to any question. One that a review's agents asked may have to reopen their dimension.

use super::runner::files;
use crate::core::{Context, Plan};
use crate::error::Result;
use crate::question::sources::local::LocalQuestion;
use crate::question::{self, Question, Reply, SourceKind};
use crate::review::actions::{self, FoundReview};
use crate::review::{Dimension, Hearing, Review, ReviewIndex};
use crate::text;

const NOT_FOUND: &str = "The review that asked this cannot be found. \
                         If it has ended, no agent will hear the answer.";

/// The dimension that asked.
struct Asker {
    found: FoundReview,
    name: String,
}

impl Asker {
    /// Reviews of one spec that ask the same thing share a question, and the newest is the one to hear.
    fn of(cx: &Context, question: &Question) -> Result<Option<Self>> {
        let index = ReviewIndex::survey(cx)?;
        let has_asked = |dimension: &&Dimension| {
            dimension.info.label == question.reference
                && files::may_have_asked(&dimension.info, &question.id)
        };
        let mut dimensions = index.reviews().iter().flat_map(|review| &review.dimensions);
        let Some(dimension) = dimensions.find(has_asked) else {
            return Ok(None);
        };
        Ok(Some(Self {
            found: FoundReview::find(cx, &dimension.info.dir.to_string_lossy())?,
            name: dimension.name.clone(),
        }))
    }

    fn hearing(&self) -> Result<Hearing> {
        let review = &self.found.review;
        Ok(review.hearing(review.dimension(&self.name)?))
    }
}

fn review_record(cx: &Context, question: &Question) -> Result<Option<LocalQuestion>> {
    if question.source != SourceKind::Local {
        return Ok(None);
    }
    let record = LocalQuestion::load(cx, &question.project, &question.id)?;
    Ok(record.filter(|record| record.is_for_review))
}

/// For a review's question, whether an answer given now would be heard and at what price. It reads every review.
pub fn outlook(cx: &Context, question: &Question) -> Result<Option<String>> {
    if !question.is_open() || review_record(cx, question)?.is_none() {
        return Ok(None);
    }
    Ok(Some(match Asker::of(cx, question)? {
        Some(asker) => asker.hearing()?.to_string(),
        None => NOT_FOUND.into(),
    }))
}

pub fn plan(cx: &Context, question: &Question, reply: Reply) -> Result<Plan> {
    let plain = |reply| question::plan(cx, question, reply).map(Plan::into_any);
    let (Reply::Answer(answer), Some(record)) = (&reply, review_record(cx, question)?) else {
        return plain(reply);
    };
    let Some(asker) = Asker::of(cx, question)? else {
        let mut plan = plain(reply)?;
        plan.preview.warnings.push(NOT_FOUND.into());
        return Ok(plan);
    };
    let hearing = asker.hearing()?;
    // An earlier attempt recorded this very answer, and was cut short before it could reopen the dimension.
    if hearing.reopens() && record.is_ready() && answer.words(question).ok() == question.answer {
        return Ok(actions::reopen(asker.found, &asker.name)?.into_any());
    }
    let plan = plain(reply)?;
    let preview = plan.preview.clone().warning(hearing.to_string());
    Ok(preview.then(move |cx| {
        let receipt = plan.apply(cx)?;
        let Asker { found, name } = asker;
        let resume = format!("ca-tui review resume {} {name}", found.review.id);
        let is_unheard = || {
            let now = LocalQuestion::load(cx, &record.project, &record.id);
            now.is_ok_and(|now| now.is_some_and(|now| now.is_ready()))
        };
        match actions::after_answer(cx, found, &name, is_unheard) {
            Ok(news) => Ok(receipt.notes(news)),
            Err(mut error) => {
                error.message = format!(
                    "the answer is recorded, but {name} may not have been reopened to hear it: {}",
                    error.message
                );
                error.hint += &format!(" `{resume}` reopens it.");
                Err(error)
            }
        }
    }))
}

fn questions_of(cx: &Context, dimension: &Dimension) -> Vec<LocalQuestion> {
    let project = dimension.info.source_dir();
    let ids = files::questions_asked(&dimension.info);
    let load = |id: &String| LocalQuestion::load(cx, &project, id).ok()?;
    ids.iter().filter_map(load).collect()
}

pub fn has_unheard_answer(cx: &Context, dimension: &Dimension) -> bool {
    let questions = questions_of(cx, dimension);
    questions.iter().any(LocalQuestion::is_ready)
}

/// A sentence for each question of the survivors that passing the gate would leave unanswered or unheard.
pub fn left_at_gate(cx: &Context, review: &Review) -> Vec<String> {
    let mut sentences = Vec::new();
    for dimension in review.survivors().filter(|d| review.can_reopen(d)) {
        let name = &dimension.name;
        for record in questions_of(cx, dimension) {
            let title = text::shorten(&record.question().title, 200).into_owned();
            if record.is_waiting() {
                sentences.push(format!(
                    "You have not answered {name}, and past the gate no agent can hear it: \"{title}\""
                ));
            } else if record.is_ready() {
                sentences.push(format!(
                    "No agent heard your answer to \"{title}\" Resume {name} to have it heard."
                ));
            }
        }
    }
    sentences
}
