//! A question set out so that it can be read cold.

use ratatui::text::{Line, Span};

use super::message::Gathered;
use super::threads::Fetch;
use crate::agent::tracking;
use crate::file;
use crate::git;
use crate::question::SourceKind;
use crate::question::sources::local::BranchWork;
use crate::question::{Blocker, Question, QuestionKind, QuestionState};
use crate::text::{pattern, phrase};
use crate::tui::canvas::Canvas;
use crate::tui::shared::Shared;
use crate::tui::theme;
use crate::tui::widgets::code;
use crate::tui::widgets::lines;
use crate::tui::widgets::pager::Parts;
use crate::workflow::resume;
use crate::workflow::snapshot::Snapshot;

pub fn title(question: &Question, canvas: &Canvas<'_>) -> String {
    let waited = question
        .asked_at
        .filter(|_| question.state == QuestionState::Waiting)
        .map(|at| format!(" {}", phrase::age(at, canvas.now)));
    let lead = match question.state {
        _ if !question.is_certain => "possibly ",
        QuestionState::Waiting if question.is_awaited => "the agent is ",
        _ => "",
    };
    let state = format!(
        "{lead}{}{}",
        question.state.word(),
        waited.unwrap_or_default()
    );
    let project = (canvas.snapshot.projects.len() > 1).then(|| file::name(&question.project));
    project
        .into_iter()
        .chain([
            question.reference.clone(),
            question.kind.word().into(),
            state,
        ])
        .collect::<Vec<_>>()
        .join(" · ")
}

/// The reports that mention a CONFIRM, newest first.
pub fn mentioning(question: &Question, snapshot: &Snapshot) -> Vec<String> {
    let entries = snapshot
        .projects
        .iter()
        .filter(|project| project.dir == question.project)
        .flat_map(|project| project.reports.iter());
    entries
        .filter(|entry| {
            entry
                .report
                .as_ref()
                .is_some_and(|report| report.confirm_ids.contains(&question.reference))
        })
        .map(|entry| entry.file.clone())
        .collect()
}

pub struct About<'a> {
    pub question: &'a Question,
    pub fetch: Option<&'a Fetch>,
    /// `None` until it has been read.
    pub gathered: Option<&'a Gathered>,
}

impl About<'_> {
    pub fn page(&self, shared: &Shared) -> Parts {
        let question = self.question;
        let mut parts = Parts::default();
        parts.line(Line::styled(question.title.clone(), theme::STRONG));
        let work = self
            .gathered
            .and_then(|gathered| gathered.evidence.work.as_ref());
        if let Some(work) = work {
            branch(work, &mut parts);
        }
        if let Some(warning) = question.tree_warning() {
            parts.warning(warning);
        }
        if !question.is_certain {
            parts.warning(
                "Its status does not begin with awaiting-input, so it may not be waiting.",
            );
        }
        progress(question, &mut parts);
        // A status and a pointer are among the context already.
        if !question.text.is_empty() && question.source != SourceKind::ParkedTask {
            parts.blank();
            parts.markdown(question.text.as_str());
        }
        if !question.options.is_empty() {
            parts.blank();
        }
        // They are numbered in the answer box, where a digit picks one.
        for choice in &question.options {
            let detail = Span::styled(choice.detail.clone().unwrap_or_default(), theme::QUIET);
            parts.item(
                Span::styled("○ ", theme::ACCENT),
                lines::join([choice.text.clone().into(), detail], ": "),
            );
        }
        if let Some(work) = work {
            contents(work, &mut parts);
        }
        if let Some(gathered) = self.gathered {
            parts.code(gathered.evidence.named_files.clone());
            if let Some(outlook) = &gathered.outlook {
                parts.blank();
                parts.line(Line::styled(outlook.clone(), theme::ACCENT));
            }
        }
        if question.kind == QuestionKind::SignOff {
            parts.blank();
            parts.warning("This is a sign-off. Approving it does not permit a merge.");
        }

        thread(question, self.fetch, &mut parts, shared);
        let reports = mentioning(question, &shared.snapshot);
        let reports = (!reports.is_empty()).then(|| {
            (
                "in reports".to_owned(),
                phrase::list(reports.iter().take(5)),
            )
        });
        let destination = question
            .is_open()
            .then(|| ("an answer goes to".to_owned(), question.destination.clone()));
        parts.blank();
        for (name, value) in destination.iter().chain(&reports).chain(&context(question)) {
            parts.line(vec![
                Span::styled(format!("{name}: "), theme::QUIET),
                value.clone().into(),
            ]);
        }
        parts
    }
}

/// A task's `session:` is often a command, which would pass for the one that is copied or run.
fn context(question: &Question) -> Vec<(String, String)> {
    let mut context = question.context.clone();
    if let Some(asker) = resume::asker(question)
        && let Some((_, value)) = context.iter_mut().find(|(name, _)| name == "session")
    {
        *value = tracking::describe(&asker);
    }
    context
}

fn branch(work: &BranchWork, parts: &mut Parts) {
    let (added, removed) = work.size();
    let name = work.branch.clone().unwrap_or("no branch".into());
    parts.line(lines::join(
        [
            Line::styled(name, theme::ACCENT.bold()),
            work.summary().into(),
            lines::size_of_change(added, removed),
        ],
        " · ",
    ));
    for warning in &work.warnings {
        parts.warning(warning);
    }
}

fn contents(work: &BranchWork, parts: &mut Parts) {
    parts.blank();
    for commit in &work.commits {
        parts.item(
            Span::styled(format!("{} ", git::short(&commit.id)), theme::QUIET),
            commit.subject.clone().into(),
        );
    }
    if work.listings.len() > 1 {
        parts.blank();
        for listing in &work.listings {
            parts.item(Span::raw("  "), code::title(listing));
        }
    }
    parts.code(work.listings.clone());
}

/// Posted, recorded and resumed are three things.
fn progress(question: &Question, parts: &mut Parts) {
    if let Some(answer) = &question.answer {
        let steps = [
            (QuestionState::Posted, question.thread.is_some()),
            (
                QuestionState::Answered,
                question.source != SourceKind::ParkedTask,
            ),
            (QuestionState::Resumed, question.source.shows_resumption()),
        ];
        let step = |(state, _): (QuestionState, bool)| {
            if question.state >= state && question.state != QuestionState::Dropped {
                Span::styled(format!("✓ {}", state.word()), theme::GOOD)
            } else {
                Span::styled(format!("○ not {}", state.word()), theme::WARNING)
            }
        };
        parts.line(lines::join(
            steps.into_iter().filter(|(_, applies)| *applies).map(step),
            " → ",
        ));
        parts.line(vec![
            Span::styled("Your answer: ", theme::QUIET),
            answer.clone().into(),
        ]);
    }

    if let Some(outlook) = &question.outlook {
        parts.line(Line::styled(outlook.clone(), theme::ACCENT));
    }
    if let Some(line) = &question.relaunch {
        parts.line(vec![
            Span::styled("For your agent: ", theme::QUIET),
            line.clone().into(),
        ]);
    }
}

fn thread(question: &Question, fetch: Option<&Fetch>, parts: &mut Parts, shared: &Shared) {
    let Some(address) = &question.thread else {
        return;
    };
    let thread = fetch.and_then(|fetch| fetch.thread.as_ref());
    let remark = match (fetch.and_then(|fetch| fetch.problem.as_ref()), thread) {
        (Some(problem), None) => Some(format!("▲ The thread cannot be shown: {problem}")),
        (Some(problem), Some(thread)) => Some(format!(
            "▲ As of {} ago: {}",
            phrase::age(thread.fetched_at, shared.now.wall),
            problem.message
        )),
        (None, None) => Some(format!("Fetching {}…", address.short())),
        (None, Some(thread)) if thread.is_locked => Some(format!(
            "▲ {} is locked, so a comment may be refused.",
            address.short()
        )),
        (None, Some(thread)) => address
            .comment
            .filter(|id| thread.comments.iter().all(|comment| comment.id != *id))
            .map(|_| "▲ The comment that it points at is not there.".into()),
    };

    if let Some(remark) = remark {
        parts.blank();
        parts.line(Line::styled(remark, theme::WARNING));
    }
    // A local question's own comment only repeats it.
    for comment in thread
        .iter()
        .flat_map(|thread| thread.since_question(address))
        .skip(usize::from(question.source == SourceKind::Local))
    {
        let when = comment
            .created_at
            .map(|at| {
                shared
                    .cx
                    .zone
                    .to_datetime(at)
                    .strftime(", %Y-%m-%d %H:%M")
                    .to_string()
            })
            .unwrap_or_default();
        parts.heading(format!(
            "{}{when}",
            comment.author.as_deref().unwrap_or("someone")
        ));
        parts.markdown(&*pattern!("<!-- ca-tui.*-->").replace(&comment.body, ""));
    }
}

pub fn of_blocker(blocker: &Blocker) -> Parts {
    let mut parts = Parts::default();
    parts.line(Line::styled(blocker.task.clone(), theme::STRONG));
    parts.line(blocker.reason.clone());
    parts.blank();
    parts.line("Nothing was asked: something has to be fixed, and a reply would not clear it.");
    if let Some(id) = &blocker.id {
        parts.line(format!(
            "Once it is fixed, `ca-tui question drop {id}` takes it off this list."
        ));
    }
    parts
}
