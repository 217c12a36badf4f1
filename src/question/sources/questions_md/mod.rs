//! `questions.md`, the scheduler's list of questions. The scheduler reads only `origin/main`, so a comment alone releases nothing.

mod change;
mod entries;
mod record;
mod worktree;

use std::path::{Path, PathBuf};

use self::change::EntryChange;
use self::entries::{QuestionEntry, Section};
use self::worktree::Worktree;
use crate::core::LockKey;
use crate::core::{Context, Preview};
use crate::error::{Code, Error, Result};
use crate::file;
use crate::git::Repo;
use crate::question::active_md::{self, Standing, Task};
use crate::question::delivery::Delivery;
use crate::question::github::thread::Thread;
use crate::question::github::{self, Address};
use crate::question::kind::SourceKind;
use crate::question::model::{Claim, Question, QuestionKind, QuestionState, Reply};
use crate::question::source::{Listing, PlannedReply, Source, quoted};
use crate::text;

const FILE: &str = "questions.md";
const MAIN: &str = "refs/remotes/origin/main";
const NOT_RELEASED: &str = "The comment is up, but the task is not released until this is recorded on main. Send again to finish.";

pub struct QuestionsMdSource;

impl Source for QuestionsMdSource {
    fn watched(&self, _: &Context, project: &Path) -> Vec<PathBuf> {
        let git = crate::git::common_dir(project);
        git.iter()
            .flat_map(|git| [MAIN, "packed-refs", "reftable"].map(|name| git.join(name)))
            .chain([project.join(FILE)])
            .collect()
    }

    fn list(&self, cx: &Context, project: &Path, listing: &mut Listing) -> Result<()> {
        let repo = Repo::open(project);
        let on_main = |name| {
            repo.as_ref()?
                .file_at(MAIN, name)
                .map(|bytes| text::DisplayText::decode(&bytes).to_string())
        };
        let (text, tasks) = match on_main(FILE) {
            Some(text) => (
                text,
                active_md::parse(&on_main("active.md").unwrap_or_default()),
            ),
            None => (
                file::read_text(&project.join(FILE))?
                    .unwrap_or_default()
                    .into_string(),
                active_md::read(project).unwrap_or_default(),
            ),
        };
        let deliveries = Delivery::all(cx, project, SourceKind::QuestionsMd)?;
        for entry in entries::parse(&text) {
            let question = asked_by(project, &entry, &tasks);
            let delivery = deliveries
                .iter()
                .find(|delivery| delivery.id == question.id);
            listing.questions.push(with_state(
                cx,
                question,
                &entry,
                task_of(&entry, &tasks),
                delivery,
            ));
        }
        Ok(())
    }

    fn refresh(&self, cx: &Context, project: &Path) -> Result<()> {
        let Some(repo) = Repo::open(project).filter(|repo| repo.commit(MAIN).is_some()) else {
            return Ok(());
        };
        let copies = [
            repo.file_at(MAIN, FILE),
            file::read(&project.join(FILE)).ok().flatten(),
        ];
        let has_inbox = copies
            .iter()
            .flatten()
            .any(|bytes| entries::is_inbox(text::DisplayText::decode(bytes).as_str()));
        // The inbox may first appear on main, in a checkout that so far has only its task list.
        if has_inbox
            || active_md::read(project)
                .unwrap_or_default()
                .iter()
                .any(|task| task.field("status").is_some())
        {
            record::fetch(project)?;
            tidy_after_crash(cx, project)?;
        }
        Ok(())
    }

    fn plan(&self, cx: &Context, question: &Question, reply: Reply) -> Result<PlannedReply> {
        tidy_after_crash(cx, &question.project)?;
        if record::entry_on_main(&question.project, &question.reference).is_none() {
            let message = format!(
                "{} is in the working {FILE} but not on origin/main, which is all that the scheduler reads",
                question.reference
            );
            let hint = match Repo::open(&question.project).and_then(|repo| repo.commit(MAIN)) {
                Some(_) => "Fetch, or push that file, first. A draft is kept.",
                None => {
                    "This repository has no origin/main, and the scheduler reads no other remote or branch. A draft is kept."
                }
            };
            return Err(Error::new(Code::NotNow, message, hint));
        }

        let change = EntryChange::new(cx, question, reply)?;
        let id = &question.reference;
        let seen = question
            .thread
            .as_ref()
            .and_then(|address| Thread::cached(cx, address));
        let mut preview = Preview::new(format!(
            "{}{} {id}",
            change.verb[..1].to_uppercase(),
            &change.verb[1..]
        ));
        if let Some((address, body)) = change.comment(question) {
            github::require_trusted(cx, &address.host)?;
            preview = preview
                .step(format!("Post one comment on {}:", address.issue().url()))
                .step(quoted(&body));
        } else if let Some(delivery) = &change.delivery {
            preview = preview
                .steps(
                    delivery
                        .comment_url
                        .iter()
                        .map(|url| format!("Use the comment at {url}:")),
                )
                .step(quoted(&delivery.answer));
        }

        let preview = preview
            .step(format!(
                "In a throwaway worktree of origin/main, run the repository's own `python3 {} {} {id}`.",
                record::EDITOR,
                change.verb
            ))
            .step(format!(
                "Commit that and push it to origin's main, then run its {}. Your checkout is not touched.",
                record::CHECKER
            ))
            .warning_if(change.target == Section::Dropped, "Dropping the question shelves its task.")
.warning_if(change.target == Section::Answered && question.kind == QuestionKind::SignOff, "A sign-off does not permit a merge.");
        Ok(PlannedReply::new(
            preview,
            change.verb,
            move |cx, question| change.apply(cx, question, seen.as_ref()),
        ))
    }
}

/// After a crash just past the push, the entry shows as answered, so no retry would get as far as these steps.
fn tidy_after_crash(cx: &Context, project: &Path) -> Result<()> {
    if cx.only_looks {
        return Ok(());
    }
    Worktree::clear_abandoned(cx, project)?;
    for delivery in Delivery::all(cx, project, SourceKind::QuestionsMd)?
        .into_iter()
        .filter(|delivery| !delivery.is_recorded)
    {
        let Some(_lock) = cx.lock_if_free(LockKey::Question { id: &delivery.id })? else {
            continue;
        };
        let entry = record::entry_on_main(project, &delivery.reference);
        if entry.is_some_and(|entry| entry.is_answered_with(&delivery.answer)) {
            Delivery {
                is_recorded: true,
                ..delivery
            }
            .save(cx, project)?;
        }
    }
    Ok(())
}

fn task_of<'a>(entry: &QuestionEntry, tasks: &'a [Task]) -> Option<&'a Task> {
    let issue = entry.get("issue").and_then(github::first_url);
    active_md::find(tasks, entry.task()?).or_else(|| {
        tasks
            .iter()
            .find(|task| issue.is_some() && github::first_url(task.value("issue")) == issue)
    })
}

fn asked_by(project: &Path, entry: &QuestionEntry, tasks: &[Task]) -> Question {
    let issue_url = entry.get("issue").and_then(github::first_url);
    let issue = issue_url.and_then(Address::parse);
    let task = task_of(entry, tasks);
    let pointer = task
        .and_then(Task::reply_address)
        .filter(|pointer| pointer.comment.is_some() && Some(pointer.issue()) == issue);
    let title = entry.get("ask").unwrap_or(&entry.title).to_owned();
    let answered_by = entry
        .get("answer-comment")
        .and_then(Address::parse)
        .and_then(|answer| answer.comment);
    let own = entry
        .fields
        .iter()
        .filter(|(key, _)| !["ask", "options", "answer"].contains(&key.as_str()))
        .cloned();
    Question {
        id: format!(
            "i-{}",
            text::fingerprint(&[&project.to_string_lossy(), &entry.id])
        ),
        project: project.into(),
        source: SourceKind::QuestionsMd,
        reference: entry.id.clone(),
        kind: QuestionKind::guessed_from(&title),
        is_certain: true,
        title,
        context: own
            .chain(
                task.into_iter()
                    .flat_map(Task::context)
                    .map(|(key, value)| (format!("task {key}"), value)),
            )
            .collect(),
        options: entry
            .options()
            .iter()
            .map(|option| option.as_str().into())
            .collect(),
        allows_several: true,
        asked_at: entry.asked_at(),
        question_url: pointer.as_ref().map(Address::url),
        issue_url: issue_url.map(String::from),
        place: Some((project.join(FILE), entry.line)),
        destination: issue.as_ref().map_or("a push to main".into(), |issue| {
            format!("a comment on {} and a push", issue.short())
        }),
        thread: pointer.or(issue.clone()),
        answer: entry.get("answer").map(String::from),
        claim: entry.task().map(|name| Claim {
            task: name.into(),
            issue: issue.map(|issue| issue.issue()),
            answered_by,
            task_is_parked: task
                .is_some_and(|task| task.value("status").starts_with(active_md::PARKED)),
        }),
        ..Question::default()
    }
}

fn with_state(
    cx: &Context,
    question: Question,
    entry: &QuestionEntry,
    task: Option<&Task>,
    delivery: Option<&Delivery>,
) -> Question {
    let delivery =
        delivery.filter(|delivery| !delivery.is_recorded || entry.section == Section::Answered);
    let today = cx.zone.to_datetime(cx.now()).date();
    let until = entry
        .get("until")
        .and_then(|date| date.parse::<jiff::civil::Date>().ok());
    let has_moved_on = delivery.is_some_and(|delivery| delivery.task_was_parked)
        && task.is_none_or(|task| task.standing() != Standing::Parked);
    let (state, outlook) = match entry.section {
        Section::Answered if entry.get("kind") == Some("ruling") => {
            (QuestionState::Answered, "A ruling is only recorded; it releases nothing.".into())
        }
        Section::Answered if has_moved_on => {
            (QuestionState::Resumed, "The task's entry in active.md has moved on.".into())
        }
        Section::Answered => (
            QuestionState::Answered,
            "It is on main. The task resumes when a shift picks it, once all its questions are answered."
                .into(),
        ),
        Section::Dropped => (QuestionState::Dropped, "Its task is shelved.".into()),
        _ if delivery.is_some() => (QuestionState::Posted, NOT_RELEASED.into()),
        Section::Deferred if until.is_some_and(|until| until > today) => {
            (QuestionState::Deferred, format!("Held until {}.", entry.get("until").unwrap_or_default()))
        }
        Section::Deferred => (QuestionState::Waiting, "It was deferred, and is due.".into()),
        Section::Open => (QuestionState::Waiting, String::new()),
    };

    let answer = question
        .answer
        .clone()
        .or_else(|| delivery.map(|delivery| delivery.answer.clone()));
    Question {
        state,
        outlook: Some(outlook).filter(|outlook| !outlook.is_empty()),
        is_unfinished: state == QuestionState::Posted,
        answer,
        ..question
    }
}
