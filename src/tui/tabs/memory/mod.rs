//! The Memory tab: what the agent will load next time and why, and the proposals that would change that.

mod actions;
pub mod message;
mod view;

use std::path::PathBuf;

use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use self::message::MemoryMessage;
use self::view::MemoryRow;
use self::view::MemoryView;
use super::tab::Tab;
use crate::memory::{self, Recalled};
use crate::text::phrase;
use crate::tui::canvas::{Canvas, ClickTarget};
use crate::tui::input::Handled;
use crate::tui::keys::{Action, Scope};
use crate::tui::latest::Latest;
use crate::tui::message::Message;
use crate::tui::shared::{NO_PROJECT, Shared};
use crate::tui::theme;
use crate::tui::widgets::browser::{Browser, Cursor};
use crate::tui::widgets::list::Row;
use crate::tui::widgets::pager::{Pager, Parts};
use crate::tui::widgets::split::{self, Side};
use crate::workflow::snapshot::Snapshot;

const RECALLED: usize = 12;

#[derive(Default)]
pub struct MemoryTab {
    view: Option<MemoryView>,
    /// A project, at one of its revisions.
    loading: Latest<(PathBuf, u64)>,
    browser: Browser,
    /// The query whose results are shown in place of the selected page.
    recalled: Option<String>,
}

impl MemoryTab {
    pub fn receive(&mut self, message: MemoryMessage, shared: &mut Shared) {
        match message {
            MemoryMessage::Loaded(view) => {
                self.loading.arrived();
                self.browser
                    .selection
                    .sync(view.entries.iter().map(|entry| entry.key.clone()));
                self.view = Some(*view);
                if self.recalled.is_none() {
                    self.show_selected();
                }
                self.sync(shared);
            }
            MemoryMessage::Search(query) => {
                let Some(project) = self.view.as_ref().map(|view| view.folders.project.clone())
                else {
                    return;
                };
                shared.work(move |cx| {
                    let found = memory::recall(cx, &project, &query, RECALLED);
                    Message::Memory(MemoryMessage::Recalled { query, found })
                });
            }
            MemoryMessage::Recalled {
                query,
                found: Ok(recalled),
            } => {
                self.recalled = Some(query);
                self.browser.pager = Pager::new(results(&recalled));
                self.browser.focus = Side::Detail;
            }
            MemoryMessage::Recalled {
                found: Err(error), ..
            } => shared.report(Err(error)),
            MemoryMessage::Reworded(words) => self.reword(words, shared),
        }
    }

    pub fn select_proposal(&mut self, id: &str) {
        self.browser.want(view::item_key(id, 0));
        self.show_selected();
    }

    fn entry(&self) -> Option<&MemoryRow> {
        self.view
            .as_ref()?
            .entries
            .get(self.browser.selection.index()?)
    }

    fn is_on_proposal(&self) -> bool {
        self.entry().is_some_and(|entry| entry.item.is_some())
    }

    fn show_selected(&mut self) {
        self.recalled = None;
        self.browser.pager.update(
            self.entry()
                .map(|entry| entry.page.clone())
                .unwrap_or_default(),
        );
    }
}

fn results(recalled: &Recalled) -> Parts {
    let mut page = Parts::default();
    let count = phrase::count(recalled.results.len(), "result");
    page.line(Line::styled(
        format!("{count} by {} search.", recalled.method),
        theme::QUIET,
    ));
    if let Some(warning) = &recalled.warning {
        page.warning(warning);
    }
    for hit in &recalled.results {
        page.heading(format!("{}:{}", hit.file, hit.line));
        page.text(hit.text.clone());
    }
    page
}

impl Tab for MemoryTab {
    fn sync(&mut self, shared: &mut Shared) {
        let Some(project) = shared.project().cloned() else {
            return;
        };
        // No key may act on the project that was shown before.
        if self
            .view
            .take_if(|view| view.folders.project != project.dir)
            .is_some()
        {
            self.browser = Browser::default();
            self.recalled = None;
        }
        if self.loading.is_due((project.dir.clone(), project.revision)) {
            shared.work(move |cx| {
                Message::Memory(MemoryMessage::Loaded(Box::new(MemoryView::load(
                    cx, &project,
                ))))
            });
        }
    }

    /// A memory that is rewritten in place does not change its folder, which is all that is watched.
    fn enter(&mut self, shared: &mut Shared) {
        self.loading.expire();
        self.sync(shared);
    }

    fn on_tab_key(&mut self, is_again: bool, _: &mut Shared) {
        if is_again {
            self.browser.choose(0);
            self.show_selected();
        }
    }

    fn scopes(&self, _: &Snapshot) -> Vec<Scope> {
        Scope::among([
            (Scope::Proposal, self.is_on_proposal()),
            (
                Scope::Misplaced,
                self.view.as_ref().is_some_and(|view| view.has_misplaced),
            ),
            (
                Scope::Mendable,
                self.view.as_ref().is_some_and(|view| view.can_be_mended),
            ),
            (Scope::Memory, self.view.is_some()),
        ])
    }

    fn common_hints(&self) -> &'static [Action] {
        match self.view {
            None => &[],
            Some(_) if self.is_on_proposal() => &[Action::Edit],
            Some(_) => &[Action::Edit, Action::Search],
        }
    }

    fn act(&mut self, action: Action, shared: &mut Shared) {
        if self.decide(action, shared) == Handled::Yes
            || self.maintain(action, shared) == Handled::Yes
        {
            return;
        }
        if self.browser.act(action) == Cursor::Moved || action == Action::Back {
            self.show_selected();
        }
    }

    fn click(&mut self, hit: ClickTarget, _: &mut Shared) {
        if self.browser.click(hit) == Cursor::Moved {
            self.show_selected();
        }
    }

    fn draw(&mut self, canvas: &mut Canvas<'_>, area: Rect) {
        let Some(view) = &self.view else {
            if self.loading.is_awaited() {
                return canvas.empty(area, "Reading…", &[], &[]);
            }
            return canvas.empty(area, "No memories", &[NO_PROJECT.into()], &[]);
        };
        if view.entries.is_empty() && self.recalled.is_none() {
            let folder = canvas.cx.abbreviate(&view.folders.memories);
            let looked = format!("Looked for orchestrator/ in the project, and in {folder}.");
            return canvas.empty(
                area,
                "No memories yet",
                &[looked],
                &[Action::DraftCheckpoint],
            );
        }

        let mut rows = Vec::new();
        for group in view.entries.chunk_by(|a, b| a.group == b.group) {
            let style = if group[0].item.is_some() {
                theme::ATTENTION
            } else {
                theme::QUIET
            };
            rows.push(Row::Plain(Span::styled(&group[0].group, style).into()));
            rows.extend(
                group
                    .iter()
                    .map(|entry| Row::Item(entry.label.clone(), entry.aside.clone())),
            );
        }
        let [list, detail] = split::split(area, rows.len());
        let owner = if view.folders.mindstone.is_some() {
            "MindStone"
        } else {
            "Claude Code memory"
        };
        self.browser.draw_list(canvas, list, owner, rows);

        let title = match &self.recalled {
            Some(query) => format!("Recall: {query}"),
            None => self.entry().map(MemoryRow::title).unwrap_or_default(),
        };
        self.browser.draw_text(canvas, detail, &title);
    }
}
