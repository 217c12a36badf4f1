//! Parking a question.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::Serialize;

use super::tree::TreeState;
use super::{Asked, Asker, LocalQuestion, LocalStatus, park, remote};
use crate::agent::session::Session;
use crate::core::LockKey;
use crate::core::{Context, Plan, Preview, Receipt, projects};
use crate::error::{Code, Error, Result};
use crate::process::ProcessId;
use crate::question::github::{self, Address};
use crate::question::model::{QuestionKind, QuestionState};
use crate::state::journal::{self, Intent};
use crate::text::{self, key};

const MAX_OPTIONS: usize = 9;

#[derive(Clone, Debug, Default)]
pub struct AskRequest {
    pub asked: Asked,
    /// Also mark the task in `active.md`.
    pub parks: bool,
    pub issue: Option<String>,
    pub is_for_review: bool,
    pub holder: Option<ProcessId>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct AskOutcome {
    pub id: String,
    state: QuestionState,
    question_url: Option<String>,
}

pub fn plan(cx: &Context, project: &Path, mut request: AskRequest) -> Result<Plan<AskOutcome>> {
    tidy(&mut request.asked)?;
    let issue = request
        .issue
        .as_deref()
        .map(|url| trusted_issue(cx, url))
        .transpose()?;
    if request.asked.is_blocker && (request.parks || issue.is_some()) {
        let message = "a blocker is not a question, so it is neither parked nor posted";
        return Err(Error::new(
            Code::Usage,
            message,
            "Leave out --park and --issue.",
        ));
    }
    let parking = request
        .parks
        .then(|| park::Parking::of(project, &request.asked.task))
        .transpose()?;
    let what = if request.asked.is_blocker {
        "blocker"
    } else {
        request.asked.kind.word()
    };
    let preview = Preview::new(format!("Record a {what} for {}", request.asked.task))
        .step("Store it in ca-tui's state folder, where the cockpit will show it.")
        .steps(issue.iter().map(|issue| {
            format!(
                "Post it, with the task's present status, as a comment on {}.",
                issue.url()
            )
        }))
        .step_if(
            parking.is_some(),
            "Set the task's `status:` and `question:` in active.md.",
        );
    let project = project.to_owned();
    Ok(preview.then(move |cx| {
        let record = store(cx, project, request, issue, parking)?;
        let intent = Intent::new("question ask", &record.asked.task, record.question().title)
            .with_data(BTreeMap::from([("id", &record.id)]));
        journal::record(cx, intent, |_| Ok(receipt(&publish(cx, &record)?)))
    }))
}

fn trusted_issue(cx: &Context, url: &str) -> Result<Address> {
    let Some(address) = Address::parse(url) else {
        let message = format!("{url} is not the address of an issue");
        return Err(Error::new(
            Code::Usage,
            message,
            "Give https://HOST/OWNER/REPO/issues/N.",
        ));
    };
    github::require_trusted(cx, &address.host)?;
    Ok(address.issue())
}

fn tidy(asked: &mut Asked) -> Result<()> {
    asked.task = text::shorten(
        &text::one_line(&text::typed(&asked.task, "task's name")?),
        200,
    )
    .into();
    asked.text = text::typed(&asked.text, "question")?;
    for optional in [&mut asked.context, &mut asked.recommendation] {
        *optional = match optional.take() {
            Some(words) if !words.trim().is_empty() => Some(text::typed(&words, "context")?),
            _ => None,
        };
    }
    for words in asked
        .meanwhile
        .iter_mut()
        .chain(asked.options.iter_mut().map(|choice| &mut choice.text))
    {
        *words = text::one_line(&text::typed(words, "option or step")?);
    }
    if asked.options.len() > MAX_OPTIONS {
        let message = format!("a question can have {MAX_OPTIONS} options at most");
        let hint = "Offer the best few.";
        return Err(Error::new(Code::TooLarge, message, hint));
    }
    Ok(())
}

/// What makes two questions the same. It names a lock, which other releases take too.
fn identity(asked: &Asked) -> String {
    let kind = if asked.kind == QuestionKind::SignOff {
        "SignOff"
    } else {
        "Question"
    };
    let options = asked.options.iter().map(|choice| {
        format!(
            "Choice {{ text: {}, detail: {} }}",
            key::quoted(&choice.text),
            key::optional(choice.detail.as_deref())
        )
    });
    text::fingerprint(&[
        &asked.task,
        &format!("({kind}, {}, {})", asked.is_blocker, key::list(options)),
        &asked.text,
    ])
}

/// The same question from the same asker is one record until its answer is collected. Anything else is new, and inherits no answer.
fn store(
    cx: &Context,
    project: PathBuf,
    request: AskRequest,
    issue: Option<Address>,
    parking: Option<park::Parking>,
) -> Result<LocalQuestion> {
    let AskRequest {
        asked,
        is_for_review,
        holder,
        ..
    } = request;
    let _lock = cx.lock(LockKey::Ask {
        questions_dir: &super::dir(cx, &project),
        identity: &identity(&asked),
    })?;
    projects::remember(cx, &project)?;
    let (open, unreadable) = LocalQuestion::read_open(cx, &project);
    // It may be this very question, already posted, or hold the only copy of the task's status before parking.
    if let Some(problem) = unreadable
        .into_iter()
        .next()
        .filter(|_| issue.is_some() || parking.is_some())
    {
        return Err(problem);
    }
    let parking = parking.map(|parking| parking.or_earlier(&open, &project, &asked.task));
    let tree = (asked.kind == QuestionKind::SignOff)
        .then(|| TreeState::of(&project))
        .flatten();
    let session = cx.session.clone().filter(|_| !is_for_review);
    if session.is_some() {
        Session::record(cx, |session| session.works_in(&project))?;
    }
    let repeats = open.iter().filter(|record| {
        identity(&record.asked) == identity(&asked)
            && record.holder == holder
            && record.project == project
            && record.asker(cx, &project) != Asker::SomeoneElse
    });
    let mut outdated = Vec::new();
    for same in repeats {
        let is_current = |old: &TreeState| tree.as_ref().is_some_and(|now| now.is_same_as(old));
        if !same.tree.as_ref().is_none_or(is_current) {
            outdated.push(same);
            continue;
        }
        return LocalQuestion::update(cx, &project, &same.id, |same| {
            same.thread = same.thread.take().or(issue);
            same.parking = same.parking.take().or(parking);
            // An answer stays its asker's, so that whoever takes it over is told.
            if same.answer.is_none() {
                same.session = session;
            }
            Ok(())
        });
    }
    let unique = format!("{} {}", jiff::Timestamp::now(), std::process::id());
    let id = format!("q-{}", text::fingerprint(&[&identity(&asked), &unique]));
    let record = LocalQuestion {
        parking,
        thread: issue,
        is_for_review,
        holder,
        session,
        tree,
        ..LocalQuestion::new(id, project, asked, cx.now())
    };
    record.save(cx)?;
    if let Some(tree) = &record.tree {
        tree.keep_uncommitted(&record.project, &record.kept_dir(cx));
    }
    // A sign-off for a tree that is gone would only be approved by mistake.
    for old in outdated.into_iter().filter(|old| old.answer.is_none()) {
        LocalQuestion::update(cx, &old.project, &old.id, |old| {
            if old.answer.is_none() {
                old.move_to(cx, LocalStatus::Dropped)
            } else {
                Ok(())
            }
        })?;
    }
    Ok(record)
}

/// Does what asking again after a crash or a failure has still to do.
fn publish(cx: &Context, record: &LocalQuestion) -> Result<LocalQuestion> {
    let record = match &record.thread {
        Some(issue) if issue.comment.is_none() => {
            LocalQuestion::update(cx, &record.project, &record.id, |record| {
                remote::post_question(cx, record)
            })?
        }
        _ => record.clone(),
    };
    if record.parking.is_some() {
        park::mark(cx, &record)?;
    }
    Ok(record)
}

fn receipt(record: &LocalQuestion) -> Receipt<AskOutcome> {
    let (id, question) = (&record.id, record.question());
    let outcome = match &record.answer {
        _ if record.asked.is_blocker => format!(
            "{id}: {} is recorded as blocked. `ca-tui question drop {id}` clears that.",
            record.asked.task
        ),
        Some(_) => {
            format!(
                "{id} has been answered already. Collect the answer with `ca-tui question wait {id}`."
            )
        }
        None => format!(
            "{id}: {} is parked, and nothing is approved. Run `ca-tui question next` to carry on.",
            record.asked.task
        ),
    };
    Receipt::new(outcome).with(AskOutcome {
        id: id.clone(),
        state: question.state,
        question_url: question.question_url,
    })
}
