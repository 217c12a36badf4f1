//! Comments in the Changes tab: writing one, and seeing it through.

use std::path::PathBuf;

use ratatui::text::{Line, Span};

use super::message::Shown;
use super::{ChangesTab, RowKey};
use crate::changes::FileChange;
use crate::code::{Excerpt, Source};
use crate::feedback::{self, Feedback, NewFeedback};
use crate::text;
use crate::tui::dialogs::Compose;
use crate::tui::keys::Action;
use crate::tui::shared::Shared;
use crate::tui::theme;
use crate::tui::widgets::code::style_of;
use crate::tui::widgets::lines;
use crate::tui::widgets::pager::Parts;
use crate::tui::widgets::split::Side;
use crate::workflow;

const QUOTED_LINES: usize = 4;

impl ChangesTab {
    pub fn select_feedback(&mut self, id: &str, shared: &mut Shared) {
        self.worktree = shared.project().and_then(|project| {
            let feedback = project.feedback.iter().find(|one| one.id == id)?;
            Some((project.dir.clone(), feedback.checkout.clone()))
        });
        (self.focus, self.is_zoomed) = (Side::List, false);
        self.follow(shared);
        self.select(|rows| rows.want(RowKey::Feedback(id.into())));
        self.refresh(shared);
    }

    pub(super) fn selected_feedback(&self) -> Option<&Feedback> {
        let RowKey::Feedback(id) = self.rows.key()? else {
            return None;
        };
        self.feedback.iter().find(|one| one.id == *id)
    }

    /// The selected row's, or else one on the cursor's line.
    pub(super) fn feedback_in_hand(&self) -> Option<&Feedback> {
        let (Some(Shown::File(_, placed)), Some(chosen)) = (&self.shown, self.page.code.chosen())
        else {
            return self.selected_feedback();
        };
        let line = chosen.lines.start;
        let here = placed
            .iter()
            .find(|one| one.lines.start == line || one.lines.contains(&line))?;
        self.feedback.iter().find(|one| one.id == here.id)
    }

    /// Git names a file from the top of the repository, and feedback from the project, which may be a folder of it.
    fn path_in_project(&self, path: &str) -> Option<String> {
        let whole = self.set()?.checkout.join(path);
        Some(
            whole
                .strip_prefix(&self.followed.as_ref()?.dir)
                .ok()?
                .to_str()?
                .into(),
        )
    }

    pub(super) fn feedback_on(&self, file: &FileChange) -> impl Iterator<Item = &Feedback> {
        let path = self.path_in_project(file.path());
        self.feedback
            .iter()
            .filter(move |one| path.is_some() && one.path == path && one.can_close())
    }

    pub(super) fn comment(&mut self, shared: &mut Shared) {
        let (Some(reading), Some(followed)) = (self.reading(), &self.followed) else {
            return;
        };
        let Some(path) = self.path_in_project(&reading.path) else {
            return shared
                .remark("That file is outside this project. Open the repository's top with -C.");
        };
        let excerpt = self.page.code.chosen().map(|chosen| Excerpt {
            path: path.clone(),
            ..chosen
        });
        let comment = NewFeedback {
            excerpt,
            shown: reading
                .source
                .as_ref()
                .map(|source| Source::new(&path, source.text())),
            path: Some(path),
            ..NewFeedback::default()
        };
        shared.open(compose(followed.dir.clone(), comment));
        if self.page.code.has_range() {
            self.page.code.toggle_range();
        }
    }

    pub(super) fn settle(&self, action: Action, shared: &mut Shared) {
        let Some(feedback) = self.feedback_in_hand().cloned() else {
            return;
        };
        if action == Action::Recheck {
            shared.propose(move |cx| workflow::feedback::recheck(cx, &feedback));
        } else {
            shared.propose(move |cx| feedback::close(cx, &feedback));
        }
    }
}

fn compose(checkout: PathBuf, comment: NewFeedback) -> Compose {
    let path = comment.path.clone().unwrap_or_default();
    let place = comment
        .excerpt
        .as_ref()
        .map_or(path.clone(), Excerpt::to_string);
    let quote = comment.excerpt.as_ref().map(quoted).unwrap_or_default();
    // A draft goes by its file, since its lines may have moved by the time it is taken up.
    let draft_key = format!("comment {} {path}", checkout.display());
    let about = "It is kept until you send it.".into();
    let compose = Compose::new(
        format!("Comment on {place}"),
        about,
        draft_key,
        move |cx, text| {
            feedback::add(
                cx,
                &checkout,
                vec![NewFeedback {
                    text,
                    ..comment.clone()
                }],
            )
        },
    );
    quote
        .into_iter()
        .fold(compose, Compose::foreword)
        .at(place)
        .without_confirmation()
}

fn quoted(excerpt: &Excerpt) -> Vec<Line<'static>> {
    let bar = if excerpt.was_removed() { "- " } else { "┃ " };
    let line = |text: &String| Line::styled(format!("{bar}{}", text::one_line(text)), theme::QUIET);
    let mut rows = Vec::from_iter(excerpt.quote.iter().take(QUOTED_LINES).map(line));
    if excerpt.quote.len() > QUOTED_LINES {
        rows.push(Line::styled(format!("{bar}…"), theme::QUIET));
    }
    rows
}

pub fn state(feedback: &Feedback) -> Span<'static> {
    let style = if feedback.can_close() {
        style_of(feedback.state.tone())
    } else {
        theme::QUIET
    };
    Span::styled(feedback.state.words(), style)
}

/// All that has been said about it, in order.
pub fn thread(feedback: &Feedback) -> Parts {
    let mut parts = Parts::default();
    for line in feedback.excerpt.iter().flat_map(quoted) {
        parts.line(line);
    }
    if let Some(finding) = &feedback.finding {
        parts.heading(format!("{} from {}", feedback.author(), finding.origin));
        parts.line(lines::with_code_spans(&finding.title));
    }
    let writer = if feedback.written_by.is_some() {
        "An agent wrote"
    } else {
        "You wrote"
    };
    let said = [
        (writer, feedback.comment()),
        ("The agent replied", feedback.reply.as_deref()),
        ("A fresh call found", feedback.recheck.as_deref()),
    ];
    for (who, words) in said {
        if let Some(words) = words {
            parts.heading(who);
            parts.markdown(words);
        }
    }
    parts
}
