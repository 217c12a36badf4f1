//! The Inbox's preview of a session: its live pane, and what it has said, planned and edited.

use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::text::{Line, Span};

use crate::agent::live::{Task, TaskState};
use crate::text::phrase;
use crate::tui::canvas::Canvas;
use crate::tui::dialogs::Prompt;
use crate::tui::input::Handled;
use crate::tui::keys::{Action, Scope};
use crate::tui::log_pages::{LogNews, LogOwner};
use crate::tui::message::{AppMessage, Effect, Message};
use crate::tui::shared::Shared;
use crate::tui::theme;
use crate::tui::widgets::list::Place;
use crate::tui::widgets::log_view::LogView;
use crate::tui::widgets::pager::{Pager, Parts};
use crate::tui::widgets::run_pane::RunPane;
use crate::tui::widgets::split::{self, Side};
use crate::workflow::sessions::LiveSession;
use crate::workflow::tmux;

const SIDE_BY_SIDE_FROM: u16 = 96;
/// The number by which a click knows the log from the summary.
pub const LOG_PANE: usize = Side::Detail as usize + 1;

pub struct SessionPane {
    session: LiveSession,
    log: LogView,
    summary: Pager,
    /// It has the whole screen, and the keys that the list had.
    pub is_open: bool,
    pub is_log_focused: bool,
}

impl SessionPane {
    /// Keeps the pane, and the place in it, for as long as the same session is selected.
    pub fn sync(pane: &mut Option<Self>, selected: Option<&LiveSession>, shared: &mut Shared) {
        let source = selected.map(|session| &session.log);
        if pane.as_ref().map(|pane| &pane.log.source) != source {
            let sources = Vec::from_iter(source.cloned());
            shared
                .effects
                .push(Effect::Follow(LogOwner::Session, sources));
            *pane = selected.map(|session| Self {
                session: session.clone(),
                log: LogView::new(LogOwner::Session, session.log.clone()),
                summary: Pager::default(),
                is_open: false,
                is_log_focused: true,
            });
        }
        if let (Some(pane), Some(session)) = (pane, selected) {
            pane.session = session.clone();
            pane.summary.update(summary(session));
        }
    }

    pub fn take_log(&mut self, news: LogNews, shared: &mut Shared) {
        if news.source == self.log.source {
            self.log.receive(news.lines, shared);
        }
    }

    pub fn search(&mut self, text: &str, shared: &mut Shared) {
        self.log.search(text, shared);
    }

    pub fn scopes(&self) -> Vec<Scope> {
        Scope::among([
            (Scope::Session, true),
            (Scope::Reading, self.is_open),
            (Scope::Panes, self.is_open),
        ])
    }

    pub fn act(&mut self, action: Action, shared: &mut Shared) -> Handled {
        match action {
            Action::GoToPane => {
                let process = self.session.open.process;
                shared.work(move |cx| match tmux::go_to(cx, process) {
                    Ok(()) => AppMessage::Redraw.into(),
                    Err(error) => AppMessage::Failed(error).into(),
                });
            }
            Action::Open => self.is_open = true,
            Action::Right if !self.is_open => self.is_open = true,
            Action::Copy => match &self.session.progress.last_message {
                Some(message) => shared.copy(message.clone()),
                None => shared.remark("It has said nothing yet."),
            },
            Action::ScrollDown | Action::ScrollUp => self.scroll(action, shared),
            _ if !self.is_open => return Handled::No,
            Action::Close if !self.log.is_following() => self.log.follow(),
            Action::Close | Action::Zoom => (self.is_open, self.is_log_focused) = (false, true),
            Action::Left | Action::Right => self.is_log_focused = !self.is_log_focused,
            Action::Search => shared.open(Prompt::new(
                " Search the transcript: ",
                Message::SearchSession,
            )),
            Action::Raw | Action::Follow | Action::NextMatch | Action::PreviousMatch => {
                self.log.act(action, shared)
            }
            _ => self.scroll(action, shared),
        }
        Handled::Yes
    }

    fn scroll(&mut self, action: Action, shared: &mut Shared) {
        if self.is_log_focused {
            self.log.act(action, shared);
        } else {
            self.summary.act(action);
        }
    }

    pub fn draw(&mut self, canvas: &mut Canvas<'_>, area: Rect) {
        let mut status = self.session.status();
        if let Some(since) = self.session.since {
            status.outcome += &format!(" {}", phrase::age(since, canvas.now));
        }
        let is_wide = area.width >= SIDE_BY_SIDE_FROM;
        let [left, right] =
            Layout::horizontal([Constraint::Fill(3), Constraint::Fill(2)]).areas(area);
        if is_wide {
            let is_focused = self.is_open && !self.is_log_focused;
            let title = canvas.cx.abbreviate(&self.session.open.cwd);
            split::stacked_pane(canvas, right, is_focused, title, &mut self.summary);
        }
        let place = Place {
            area: if is_wide { left } else { area },
            pane: LOG_PANE,
            is_focused: self.is_open && (self.is_log_focused || !is_wide),
        };
        let pane = RunPane {
            status: &status,
            tally: Line::default(),
            log: &mut self.log,
        };
        pane.draw(canvas, place, |canvas, place, border| {
            let inside = place.area;
            if is_wide || inside.height < 5 {
                return inside;
            }
            let wanted = u16::try_from(self.summary.height_at(inside.width)).unwrap_or(u16::MAX);
            let height = wanted.min(inside.height - inside.height / 3 - 1);
            let [above, below] =
                Layout::vertical([Constraint::Length(height), Constraint::Fill(1)]).areas(inside);
            let position = self.summary.draw(canvas, above, border);
            let rest = canvas.divider(below, border, Line::default());
            canvas.divider_caption(below, Line::default(), position);
            rest
        });
    }
}

/// The message comes last, since it can be of any length.
fn summary(session: &LiveSession) -> Parts {
    let mut parts = Parts::default();
    let progress = &session.progress;
    if session.state.is_waiting() {
        let what = session
            .activity
            .as_deref()
            .unwrap_or("It does not say what for.");
        parts.warning(format!("Waiting in its own window: {what}"));
    }
    let edited: Vec<_> = session.edited().collect();
    let label = if progress.is_partial {
        "Edited lately: "
    } else {
        "Edited: "
    };
    let files = if edited.is_empty() {
        "nothing with its editing tools".into()
    } else {
        edited.join(", ")
    };
    parts.item(Span::styled(label, theme::ACCENT.bold()), files.into());
    if progress.has_delegated {
        let words = "Its subagents' edits and tokens are not counted.";
        parts.line(Line::styled(words, theme::QUIET));
    }
    if !session.tasks.is_empty() {
        parts.heading("Its own task list");
        session.tasks.iter().for_each(|task| list(task, &mut parts));
    }
    if let Some(message) = &progress.last_message {
        parts.heading("Its last message");
        parts.markdown(message.as_str());
    }
    parts
}

/// A tick or green would say that the work was checked.
fn list(task: &Task, parts: &mut Parts) {
    let (state, style) = match task.state {
        TaskState::SaysDone => ("says done  ", theme::QUIET),
        TaskState::InProgress => ("at work    ", theme::ACCENT),
        TaskState::Pending => ("to do      ", theme::QUIET),
    };
    parts.item(Span::styled(state, style), task.text.clone().into());
}
