//! Where questions come from. A new source is a file here and its place in `SOURCES`.

mod confirm;
pub mod local;
pub mod parked_task;
pub mod questions_md;

use std::path::{Path, PathBuf};

use self::local::LocalQuestion;
use super::active_md;
use super::model::{Blocker, Claim, Question, QuestionState, Reply};
use crate::core::LockKey;
use crate::core::{Context, Plan, Preview, Receipt};
use crate::error::{Code, Error, Result};
use crate::state::journal::JournalEntry;
use crate::text::{self, markdown, phrase};

/// An earlier source outranks a later one for the same task.
const SOURCES: [&dyn Source; 4] = [
    &local::source::LocalSource,
    &questions_md::QuestionsMdSource,
    &parked_task::ParkedTaskSource,
    &confirm::ConfirmSource,
];

/// What the front ends need to know of a source, so that none of them names one.
#[derive(Clone, Copy, Debug, Default)]
pub struct Traits {
    /// Its questions can be deferred, dropped and reopened.
    pub can_set_aside: bool,
    /// Any change is committed and pushed, so it takes `--push`, and dropping takes a reason.
    pub is_pushed: bool,
    /// Asked through ca-tui, so its kind and its options are stated rather than guessed from words.
    pub is_our_own: bool,
    /// Its file holds a status and a pointer. The question and the answer are both comments.
    pub is_only_a_pointer: bool,
    /// It can be seen when the agent has picked the answer up.
    pub shows_resumption: bool,
    pub is_cited_in_reports: bool,
}

impl Question {
    pub fn traits(&self) -> Traits {
        source_of(self).map(Source::traits).unwrap_or_default()
    }
}

fn source_of(question: &Question) -> Option<&'static dyn Source> {
    SOURCES
        .iter()
        .copied()
        .find(|source| source.name() == question.source)
}

trait Source: Sync {
    fn name(&self) -> &'static str;

    fn traits(&self) -> Traits {
        Traits::default()
    }

    /// The files and folders whose change may change the list.
    fn watched(&self, cx: &Context, project: &Path) -> Vec<PathBuf>;

    /// Never uses the network.
    fn list(&self, cx: &Context, project: &Path, listing: &mut Listing) -> Result<()>;

    fn plan(&self, cx: &Context, question: Question, reply: Reply) -> Result<Plan>;

    /// Catches up over the network.
    fn refresh(&self, _cx: &Context, _project: &Path) -> Result<()> {
        Ok(())
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Listing {
    pub questions: Vec<Question>,
    pub blocked: Vec<Blocker>,
    /// A source that cannot be read costs only its own questions.
    pub problems: Vec<Error>,
}

impl Listing {
    /// Whether a question from a better source stands for this task.
    fn speaks_for(&self, task: &active_md::Task) -> bool {
        let address = task.reply_address();
        let is_claimed = |claim: &Claim| {
            let same_issue = claim.issue.is_some()
                && claim.issue == address.as_ref().map(super::github::Address::issue);
            let parked_again = claim
                .answered_by
                .zip(address.as_ref().and_then(|address| address.comment))
                .is_some_and(|(answer, asked)| asked > answer);
            (task.goes_by(&claim.task) || same_issue) && !parked_again
        };
        self.questions
            .iter()
            .filter_map(|question| question.claim.as_ref())
            .any(is_claimed)
    }
}

/// Waiting questions first, and the oldest of those first.
pub fn list(cx: &Context, projects: &[PathBuf]) -> Listing {
    let mut all = Listing::default();
    for project in projects {
        let mut listing = Listing::default();
        for source in SOURCES {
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
    SOURCES
        .iter()
        .flat_map(|source| source.watched(cx, project))
        .chain([super::delivery::dir(cx, project)])
        .collect()
}

pub fn refresh_from_remote(cx: &Context, project: &Path) -> Result<()> {
    let outcomes: Vec<_> = SOURCES
        .iter()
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

pub fn plan(cx: &Context, question: &Question, reply: Reply) -> Result<Plan> {
    source_of(question)
        .ok_or_else(|| question.cannot("reply"))?
        .plan(cx, question.clone(), reply)
}

/// Wraps an act in what every source needs: the lock, the second look, and the journal.
fn guarded(
    preview: Preview,
    planned: Question,
    action: &'static str,
    act: impl FnOnce(&Context, &Question) -> Result<Receipt> + Send + 'static,
) -> Plan {
    preview.then(move |cx| {
        let _lock = cx.lock(LockKey::Question { id: &planned.id })?;
        let now = list(cx, std::slice::from_ref(&planned.project))
            .questions
            .into_iter()
            .find(|question| question.id == planned.id);
        let is_same = |now: &Question| {
            (&now.title, &now.text, &now.options, &now.tree_change)
                == (
                    &planned.title,
                    &planned.text,
                    &planned.options,
                    &planned.tree_change,
                )
        };
        if let Some(now) = now.as_ref().filter(|now| now.state != planned.state) {
            now.require_open()?;
        }
        let question = now.filter(is_same).ok_or_else(|| {
            let message = format!("{} has changed, or is no longer waiting", planned.reference);
            Error::new(
                Code::Changed,
                message,
                "Nothing was sent. Read it again; a draft is kept.",
            )
        })?;
        let subject = format!(
            "{} {}",
            cx.abbreviate(&question.project),
            question.reference
        );
        let entry = JournalEntry::begin(
            cx,
            &format!("question {action}"),
            &subject,
            question.title.clone(),
            serde_json::json!({"id": question.id}),
        )?;
        entry.finish(
            cx,
            act(cx, &question).map(|receipt| receipt.fact("id", &question.id)),
        )
    })
}

/// The steps of a confirmation that show the answer itself.
fn quoted(answer: &str) -> String {
    markdown::block_quote(&text::shorten(answer, 600))
}
