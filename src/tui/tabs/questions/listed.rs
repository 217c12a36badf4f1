//! The Questions tab's list: what waits, then what is blocked, then what is over.

use jiff::Timestamp;
use ratatui::text::{Line, Span};

use crate::question::{Blocker, Question, QuestionState};
use crate::text::phrase;
use crate::tui::theme;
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
            Self::Blocker(blocker) => {
                format!(
                    "{} {} {:?}",
                    blocker.project.display(),
                    blocker.task,
                    blocker.id
                )
            }
        }
    }

    fn group(&self) -> &'static str {
        match self.question() {
            Some(question) if question.needs_person() => "Waiting",
            Some(question) if question.state == QuestionState::Deferred => "Deferred",
            Some(question) if question.state <= QuestionState::Answered => "Answered",
            Some(_) => "Resumed or dropped",
            None => "Blocked, nothing asked",
        }
    }

    fn row(&self, now: Timestamp) -> Row<'_> {
        let (question, has_draft) = match self {
            Self::Question {
                question,
                has_draft,
            } => (question, *has_draft),
            Self::Blocker(blocker) => {
                return Row::Item(blocker.task.as_str().into(), Line::default());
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
        let words = vec![
            Span::styled(&question.reference, theme::STRONG),
            " ".into(),
            Span::raw(&question.title),
        ];
        let style = if question.needs_person() {
            theme::ATTENTION
        } else {
            theme::QUIET
        };
        Row::Item(words.into(), Line::styled(aside, style))
    }
}

pub fn rows(all: &[Listed], now: Timestamp) -> Vec<Row<'_>> {
    let mut rows = Vec::new();
    for group in all.chunk_by(|a, b| a.group() == b.group()) {
        rows.push(Row::Heading(Line::styled(group[0].group(), theme::QUIET)));
        rows.extend(group.iter().map(|listed| listed.row(now)));
    }
    rows
}
