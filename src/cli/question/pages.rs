//! What `ca-tui question` prints.

use serde::Serialize;

use crate::cli::output::{BAD, Cell, Output, PLAIN, Page, STRONG, WARNING, cell};
use crate::code;
use crate::core::Context;
use crate::error::{Error, Result};
use crate::file;
use crate::question::evidence;
use crate::question::github::Comment;
use crate::question::github::thread::Thread;
use crate::question::json::QuestionJson;
use crate::question::sources::local::{BranchJson, BranchWork};
use crate::question::{self, Blocker, Listing, Question, QuestionKind};
use crate::state::drafts::Draft;
use crate::text::{self, phrase};

#[derive(Serialize)]
struct QuestionListJson<'a> {
    questions: Vec<QuestionJson>,
    blocked: &'a [Blocker],
    problems: &'a [Error],
}

pub fn list(cx: &Context, out: &Output, all: bool) -> Result<()> {
    let Listing {
        questions,
        blocked,
        problems,
    } = question::list(cx, &cx.projects);
    let listed: Vec<_> = questions
        .iter()
        .filter(|question| all || question.needs_person())
        .collect();
    let as_json = || QuestionListJson {
        questions: listed.iter().copied().map(QuestionJson::from).collect(),
        blocked: &blocked,
        problems: &problems,
    };
    out.show(as_json, |page| {
        if listed.is_empty() && problems.is_empty() {
            page.line("No question is waiting.");
        }
        page.table(0, listed.iter().map(|question| row(cx, question)));
        if !blocked.is_empty() {
            page.heading("Blocked, nothing asked");
            let row = |blocker: &Blocker| {
                vec![
                    cell(&blocker.task),
                    cell(text::shorten(&blocker.reason, 100)),
                ]
            };
            page.table(2, blocked.iter().map(row));
        }
        for problem in &problems {
            page.styled(BAD, problem.to_string());
        }
    })
}

fn row(cx: &Context, question: &Question) -> Vec<Cell> {
    let state = if question.is_certain {
        question.state.word()
    } else {
        "possibly waiting"
    };
    vec![
        cell(&question.id),
        cell(if cx.projects.len() > 1 {
            file::name(&question.project)
        } else {
            String::new()
        }),
        (STRONG, question.reference.clone()),
        (
            if question.needs_person() {
                WARNING
            } else {
                PLAIN
            },
            state.into(),
        ),
        cell(
            question
                .asked_at
                .map(|at| phrase::age(at, cx.now()))
                .unwrap_or_default(),
        ),
        cell(text::shorten(&question.title, 80)),
        (
            WARNING,
            if question.tree_change.is_some() {
                "the tree has changed"
            } else {
                ""
            }
            .into(),
        ),
    ]
}

#[derive(Serialize)]
struct QuestionDetailsJson<'a> {
    #[serde(flatten)]
    question: QuestionJson,
    comments: Option<&'a [Comment]>,
    thread_error: Option<&'a Error>,
    draft: Option<String>,
    /// For a sign-off.
    work: Option<BranchJson>,
}

pub fn show(cx: &Context, out: &Output, question: &Question) -> Result<()> {
    let fetched = question
        .thread
        .as_ref()
        .map(|address| Thread::fetch(cx, address).map(|(thread, _)| thread))
        .transpose();
    let thread = fetched.clone().unwrap_or_else(|_| {
        question
            .thread
            .as_ref()
            .and_then(|address| Thread::cached(cx, address))
    });
    let comments = thread
        .as_ref()
        .zip(question.thread.as_ref())
        .map(|(thread, address)| thread.since_question(address));
    let work = evidence::work_of(cx, question);
    let as_json = || QuestionDetailsJson {
        work: work.as_ref().map(BranchJson::from),
        question: question.into(),
        comments,
        thread_error: fetched.as_ref().err(),
        draft: Draft::load(cx, &question.draft_key())
            .ok()
            .map(|draft| draft.text)
            .filter(|text| !text.is_empty()),
    };
    out.show(as_json, |page| {
        describe(page, question);
        if let Some(work) = &work {
            describe_work(page, work);
        }
        for comment in comments.unwrap_or_default() {
            page.heading(format!(
                "{} wrote (comment {}):",
                comment.author.as_deref().unwrap_or("someone"),
                comment.id
            ));
            page.line(&comment.body);
        }
        if let Err(error) = &fetched {
            page.styled(
                WARNING,
                format!("\nThe thread could not be fetched: {error}"),
            );
        }
    })
}

fn describe_work(page: &mut Page, work: &BranchWork) {
    let branch = work.branch.as_deref().unwrap_or("no branch");
    page.heading(format!("{branch}: {}", work.summary()));
    for warning in &work.warnings {
        page.styled(WARNING, warning);
    }
    for commit in &work.commits {
        page.line(format!("  {commit}"));
    }
    let row = |listing: &code::Listing| {
        let (added, removed) = listing.size();
        let size = listing
            .warning
            .clone()
            .unwrap_or(format!("+{added} -{removed}"));
        vec![cell(&listing.title), cell(size), cell(&listing.remark)]
    };
    page.table(2, work.listings.iter().map(row));
}

fn describe(page: &mut Page, question: &Question) {
    page.heading(format!(
        "{}  {}, {}",
        question.reference,
        question.kind.word(),
        question.state.word()
    ));
    page.line(format!("{}\n{}", question.title, question.text).trim_end());
    page.table(
        2,
        (1..)
            .zip(&question.options)
            .map(|(number, choice): (usize, _)| {
                vec![
                    (STRONG, number.to_string()),
                    cell(&choice.text),
                    cell(choice.detail.as_deref().unwrap_or_default()),
                ]
            }),
    );

    if question.kind == QuestionKind::SignOff {
        page.styled(WARNING, "A sign-off does not permit a merge.");
    }
    if let Some(warning) = question.tree_warning() {
        page.styled(WARNING, warning);
    }
    let facts = [
        ("answer", &question.answer),
        ("next", &question.outlook),
        ("to paste", &question.relaunch),
    ];
    let facts = facts
        .into_iter()
        .filter_map(|(name, value)| Some((name, value.as_ref()?)))
        .chain(
            question
                .context
                .iter()
                .map(|(name, value)| (name.as_str(), value)),
        );
    page.table(
        2,
        facts.map(|(name, value)| vec![(STRONG, name.into()), cell(value)]),
    );
}
