//! The Questions tab's list: what waits, then what is blocked, then what is closed.

use std::path::Path;

use jiff::Timestamp;
use ratatui::text::{Line, Span};

use crate::file;
use crate::question::{Blocker, Question, QuestionState};
use crate::text::phrase;
use crate::tui::canvas::Canvas;
use crate::tui::theme;
use crate::tui::widgets::lines;
use crate::tui::widgets::list::Row;
use crate::workflow::snapshot::Snapshot;

const SETTLED_SHOWN: usize = 30;

pub enum Listed {
    Question {
        question: Box<Question>,
        has_draft: bool,
    },
    Blocker(Blocker),
}

impl Listed {
    pub fn all_in(snapshot: &Snapshot) -> Vec<Self> {
        let mut questions: Vec<_> = snapshot.questions().collect();
        questions.sort_by_key(|asked| {
            (
                !asked.needs_person(),
                asked.state,
                !asked.is_awaited,
                asked.asked_at,
                &asked.reference,
            )
        });
        let (current, over): (Vec<_>, Vec<_>) = questions
            .into_iter()
            .partition(|asked| asked.state <= QuestionState::Deferred);
        let listed = |question: &Question| Self::Question {
            has_draft: question.is_open() && snapshot.drafts.rank(&question.draft_key()).is_some(),
            question: Box::new(question.clone()),
        };
        let blockers = snapshot
            .projects
            .iter()
            .flat_map(|project| &project.questions.blocked);

        let mut all: Vec<_> = current.into_iter().map(listed).collect();
        all.extend(blockers.cloned().map(Self::Blocker));
        all.extend(over.into_iter().rev().take(SETTLED_SHOWN).map(listed));
        all
    }

    pub fn question(&self) -> Option<&Question> {
        match self {
            Self::Question { question, .. } => Some(question),
            Self::Blocker(_) => None,
        }
    }

    pub fn key(&self) -> String {
        match self {
            Self::Question { question, .. } => question.id.clone(),
            Self::Blocker(blocker) => blocker.key(),
        }
    }

    pub fn group(&self) -> &'static str {
        match self.question() {
            Some(question) if question.needs_person() => "Waiting",
            Some(question) if question.state == QuestionState::Deferred => "Deferred",
            Some(question) if question.state <= QuestionState::Answered => "Answered",
            Some(_) => "Resumed or dropped",
            None => "Blocked, nothing asked",
        }
    }

    fn row(&self, now: Timestamp, names_project: bool) -> Row<'_> {
        let project = |dir: &Path| {
            let name = if names_project {
                file::name(dir)
            } else {
                String::new()
            };
            Span::styled(name, theme::QUIET)
        };
        let (question, has_draft) = match self {
            Self::Question {
                question,
                has_draft,
            } => (question, *has_draft),
            Self::Blocker(blocker) => {
                let words = [
                    project(&blocker.project),
                    Span::styled(&blocker.task, theme::STRONG),
                    Span::raw(&blocker.reason),
                ];
                return Row::Item(lines::join(words, " "), Line::default());
            }
        };
        let aside = match question.state {
            _ if has_draft => "draft".into(),
            QuestionState::Waiting if !question.is_certain => "possibly".into(),
            QuestionState::Waiting => question
                .asked_at
                .map(|at| phrase::age(at, now))
                .unwrap_or_default(),
            state => state.word().into(),
        };
        let words = [
            project(&question.project),
            Span::styled(&question.reference, theme::STRONG),
            Span::raw(&question.title),
        ];
        let style = if question.needs_person() {
            theme::ATTENTION
        } else {
            theme::QUIET
        };
        Row::Item(lines::join(words, " "), Line::styled(aside, style))
    }
}

fn groups(all: &[Listed]) -> impl Iterator<Item = &[Listed]> {
    all.chunk_by(|a, b| a.group() == b.group())
}

pub fn height(all: &[Listed]) -> usize {
    all.len() + groups(all).skip(1).count()
}

/// The first group has no heading, since its name is the frame's title.
pub fn rows<'a>(all: &'a [Listed], canvas: &Canvas<'_>, width: u16) -> Vec<Row<'a>> {
    let names_project = canvas.snapshot.projects.len() > 1;
    let mut rows = Vec::new();
    for group in groups(all) {
        if !rows.is_empty() {
            rows.push(Row::heading(group[0].group(), width));
        }
        rows.extend(
            group
                .iter()
                .map(|listed| listed.row(canvas.now, names_project)),
        );
    }
    rows
}
