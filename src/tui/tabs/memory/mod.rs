//! The Memory tab: what the agent will load next time and why, and the proposals that would change that.

mod view;

use std::path::PathBuf;

use ratatui::layout::Rect;
use ratatui::text::Line;

use self::view::Entry;
pub use self::view::View;
use super::Tab;
use crate::memory::mindstone::Indexer;
use crate::memory::proposal::{Item, Proposal};
use crate::memory::{self, Recalled, Store, apply};
use crate::system::{Context, Plan, Result, words};
use crate::tui::canvas::{Canvas, Hit};
use crate::tui::desk::Desk;
use crate::tui::dialog::{Menu, Prompt};
use crate::tui::event::{Effect, Event, Prepared};
use crate::tui::keys::{Action, Scope};
use crate::tui::theme;
use crate::tui::widgets::list::{Place, Row, Selection};
use crate::tui::widgets::pager::{Pager, Parts};
use crate::tui::widgets::split::{self, DETAIL, LIST};
use crate::workflow::memory::{self as cycle, Indexing};
use crate::workflow::world::World;

const RECALLED: usize = 12;

#[derive(Default)]
pub struct MemoryTab {
    view: Option<View>,
    requested: Option<(PathBuf, u64)>,
    is_loading: bool,
    keys: Vec<String>,
    selection: Selection<String>,
    focus: usize,
    pager: Pager,
    /// A query and what it brought back, shown in place of the selected page.
    recalled: Option<(String, Pager)>,
}

impl MemoryTab {
    pub fn select_proposal(&mut self, id: &str) {
        self.selection.want(view::item_key(id, 0));
        (self.focus, self.recalled) = (LIST, None);
    }

    fn entry(&self) -> Option<&Entry> {
        self.view
            .as_ref()?
            .entries
            .get(self.selection.index()?)
            .filter(|entry| Some(&entry.key) == self.selection.key())
    }

    fn show_selected(&mut self) {
        (self.pager, self.recalled) =
            (Pager::new(self.entry().map(|entry| entry.page.clone()).unwrap_or_default()), None);
    }

    /// Changes the items here at once, so that the next key sees them, and on disk in the background.
    fn revise(
        &mut self,
        is_chosen: impl Fn(bool, &Item) -> bool,
        change: impl Fn(&mut Item) + Send + 'static,
        desk: &mut Desk,
    ) -> Option<()> {
        let (position, selected) = self.entry()?.item?;
        let View { store, proposals, .. } = self.view.as_mut()?;
        let Proposal { id, items, .. } = proposals.get_mut(position)?;
        let chosen: Vec<_> =
            (0..items.len()).filter(|&index| is_chosen(index == selected, &items[index])).collect();
        chosen.iter().for_each(|&index| change(&mut items[index]));
        let (store, id) = (store.clone(), id.clone());
        desk.effects.push(Effect::quietly(move |cx| {
            chosen.into_iter().try_for_each(|index| Proposal::revise(cx, &store, &id, index, &change))
        }));
        Some(())
    }

    fn decide(&mut self, action: Action, desk: &mut Desk) -> Option<()> {
        let (view, (position, index)) = (self.view.as_ref()?, self.entry()?.item?);
        let (store, mut proposal) = (view.store.clone(), view.proposals.get(position)?.clone());
        let undecided = proposal.items.iter().filter(|item| item.is_accepted.is_none()).count();
        match action {
            Action::AcceptItem | Action::RejectItem => {
                self.revise(
                    |is_selected, _| is_selected,
                    move |item| item.is_accepted = Some(action == Action::AcceptItem),
                    desk,
                );
                self.selection.act(
                    if index + 1 < proposal.items.len() { Action::Down } else { Action::Back },
                    &self.keys,
                );
                self.show_selected();
            }
            Action::AcceptRest => {
                self.revise(|_, item| item.is_accepted.is_none(), |item| item.is_accepted = Some(true), desk)?
            }
            Action::Edit => {
                desk.effects.push(Effect::EditText(proposal.items[index].change.words_mut().clone()))
            }
            Action::ApplyProposal if undecided > 0 => {
                desk.remark(format!("Decide {} first.", words::count(undecided, "more item")))
            }
            Action::ApplyProposal => with_indexing(store, desk, move |cx, store, indexing| {
                // The saved copy knows which version of each file was accepted.
                let saved = memory::proposal::pending(cx, &store.project)?
                    .into_iter()
                    .find(|saved| saved.id == proposal.id);
                let is_current = |saved: &Proposal| {
                    saved
                        .items
                        .iter()
                        .map(|item| item.is_accepted)
                        .eq(proposal.items.iter().map(|item| item.is_accepted))
                };
                cycle::apply(
                    cx,
                    &store.project,
                    saved.filter(is_current).unwrap_or_else(|| proposal.clone()),
                    indexing,
                )
            }),
            Action::Discard => desk.propose(move |_| Ok(apply::plan_discard(store, proposal))),
            _ => return None,
        }
        Some(())
    }

    fn maintain(&mut self, action: Action, desk: &mut Desk) -> Option<()> {
        let view = self.view.as_ref()?;
        let store = view.store.clone();
        match action {
            Action::DraftCheckpoint => {
                desk.propose(move |cx| cycle::checkpoint(cx, &store.project, false, Indexing::OWN))
            }
            Action::Index => with_indexing(store, desk, |cx, store, indexing| {
                cycle::index(cx, &store.project, indexing, false)
            }),
            Action::UndoProposal => desk.propose(move |cx| apply::plan_undo(cx, store)),
            Action::Search => desk.open(Prompt::new(" Recall: ", Event::Search)),
            Action::Edit => {
                desk.effects.push(Effect::OpenEditor { path: self.entry()?.path.clone()?, line: None })
            }
            Action::Copy => desk.copy(self.entry()?.path.as_ref()?.display().to_string()),
            Action::MarkSeen => {
                let snapshot = view.snapshot.clone();
                desk.effects.push(Effect::quietly(move |_| snapshot.mark_seen(&store)));
            }
            _ => return None,
        }
        Some(())
    }
}

/// Where MindStone's indexer is installed, asks first whether to run it.
fn with_indexing(
    store: Store,
    desk: &mut Desk,
    plan: impl Fn(&Context, &Store, Indexing) -> Result<Plan> + Clone + Send + 'static,
) {
    desk.prepare(move |cx| {
        if Indexer::installed(&store).is_none() {
            return plan(cx, &store, Indexing::OWN).map(Prepared::Plan);
        }
        let propose = |runs_script| {
            let (plan, store) = (plan.clone(), store.clone());
            Event::Propose(Box::new(move |cx| plan(cx, &store, Indexing { runs_script, ..Indexing::OWN })))
        };
        let menu = Menu::new("Which index?").item('1', "ca-tui's own", propose(false)).item(
            '2',
            "MindStone's too, by running its script",
            propose(true),
        );
        Ok(Prepared::Dialog(Box::new(menu)))
    });
}

fn results(recalled: &Recalled) -> Parts {
    let mut page = Parts::default();
    page.line(Line::styled(
        format!("{} by {} search.", words::count(recalled.results.len(), "result"), recalled.method),
        theme::QUIET,
    ));
    recalled
        .warning
        .iter()
        .for_each(|warning| page.line(Line::styled(format!("▲ {warning}"), theme::WARNING)));
    for hit in &recalled.results {
        page.heading(format!("{}:{}", hit.file, hit.line));
        page.line(hit.text.clone());
    }
    page
}

impl Tab for MemoryTab {
    fn sync(&mut self, desk: &mut Desk) {
        let Some(project) = desk.project().cloned().filter(|_| !self.is_loading) else { return };
        let wanted = Some((project.dir.clone(), project.revision));
        if std::mem::replace(&mut self.requested, wanted.clone()) != wanted {
            self.is_loading = true;
            desk.work(move |cx| Event::Memory(Box::new(View::load(cx, &project))));
        }
    }

    /// A memory that is rewritten in place does not change its folder, which is all that is watched.
    fn enter(&mut self, desk: &mut Desk) {
        self.requested = None;
        self.sync(desk);
    }

    fn scopes(&self, _: &World) -> Vec<Scope> {
        self.entry()
            .and_then(|entry| entry.item)
            .map(|_| Scope::Proposal)
            .into_iter()
            .chain([Scope::Memory])
            .collect()
    }

    fn common_hints(&self) -> &'static [Action] {
        if self.entry().is_some_and(|entry| entry.item.is_some()) {
            &[Action::Edit]
        } else {
            &[Action::Edit, Action::Search]
        }
    }

    fn act(&mut self, action: Action, desk: &mut Desk) {
        if self.decide(action, desk).or_else(|| self.maintain(action, desk)).is_some() {
            return;
        }
        match action {
            Action::Left | Action::Right | Action::Open => {
                self.focus = if self.focus == LIST { DETAIL } else { LIST }
            }
            Action::Back => (self.focus, self.recalled) = (LIST, None),
            Action::Up | Action::Down | Action::Top | Action::Bottom if self.focus == LIST => {
                self.selection.act(action, &self.keys);
                self.show_selected();
            }
            _ => drop(self.recalled.as_mut().map_or(&mut self.pager, |(_, pager)| pager).act(action)),
        }
    }

    fn click(&mut self, hit: Hit, _: &mut Desk) {
        if let Hit::Row { row, .. } = hit {
            self.selection.choose(row, &self.keys);
            self.show_selected();
        }
        if let Hit::Pane(pane) | Hit::Row { pane, .. } = hit {
            self.focus = pane;
        }
    }

    fn receive(&mut self, event: Event, desk: &mut Desk) {
        match event {
            Event::Memory(view) => {
                self.keys = view.entries.iter().map(|entry| entry.key.clone()).collect();
                (self.view, self.is_loading) = (Some(*view), false);
                self.selection.sync(&self.keys);
                self.pager.update(self.entry().map(|entry| entry.page.clone()).unwrap_or_default());
                self.sync(desk);
            }
            Event::Search(query) => {
                let project = self.view.as_ref().map(|view| view.store.project.clone()).unwrap_or_default();
                desk.work(move |cx| Event::Recalled(memory::recall(cx, &project, &query, RECALLED), query));
            }
            Event::Recalled(Ok(recalled), query) => {
                (self.recalled, self.focus) = (Some((query, Pager::new(results(&recalled)))), DETAIL)
            }
            Event::Recalled(Err(error), _) => desk.report(Err(error)),
            Event::Text(words) => drop(self.revise(
                |is_selected, _| is_selected,
                move |item| item.change.words_mut().clone_from(&words),
                desk,
            )),
            _ => {}
        }
    }

    fn draw(&mut self, canvas: &mut Canvas<'_>, area: Rect) {
        let Some(view) = &self.view else {
            return canvas.empty(
                area,
                if self.is_loading { "Reading…" } else { "No project is open" },
                &[],
                &[],
            );
        };
        if view.entries.is_empty() && self.recalled.is_none() {
            let looked = format!(
                "Looked for orchestrator/ in the project, and in {}.",
                canvas.cx.abbreviate(&view.store.memories)
            );
            return canvas.empty(area, "No memories yet", &[looked], &[Action::DraftCheckpoint]);
        }
        let mut rows = Vec::new();
        for group in view.entries.chunk_by(|a, b| a.group == b.group) {
            rows.push(Row::Heading(Line::styled(
                &group[0].group,
                if group[0].item.is_some() { theme::ATTENTION } else { theme::QUIET },
            )));
            rows.extend(group.iter().map(|entry| Row::Item(entry.label.clone(), entry.aside.clone())));
        }
        let [list, detail] = split::split(area, rows.len());
        let inside = split::pane(
            canvas,
            list,
            LIST,
            self.focus == LIST,
            if view.store.mindstone.is_some() { "MindStone" } else { "Claude Code memory" },
        );
        self.selection.draw_rows(
            canvas,
            Place { area: inside, pane: LIST, is_focused: self.focus == LIST },
            rows,
        );
        let title = self.entry().map(|entry| entry.label.to_string()).unwrap_or_default();
        match &mut self.recalled {
            Some((query, pager)) => {
                split::text_pane(canvas, detail, self.focus == DETAIL, format!("Recall: {query}"), pager)
            }
            None => split::text_pane(canvas, detail, self.focus == DETAIL, title, &mut self.pager),
        }
    }
}
