//! What the keys of the Memory tab do. `None` means that a key is not one of these, or has nothing to work on.

use super::MemoryTab;
use crate::memory::mindstone::Indexer;
use crate::memory::misplaced;
use crate::memory::proposal::{Item, Proposal};
use crate::memory::{Store, apply, proposal};
use crate::system::{Context, Plan, Result, words};
use crate::tui::desk::Desk;
use crate::tui::dialog::{Menu, Prompt};
use crate::tui::event::{Effect, Event, Prepared};
use crate::tui::keys::Action;
use crate::workflow::memory::{self as cycle, Indexing};

impl MemoryTab {
    /// The keys for the selected item of a proposal.
    pub(super) fn decide(&mut self, action: Action, desk: &mut Desk) -> Option<()> {
        let (position, index) = self.entry()?.item?;
        let view = self.view.as_ref()?;
        let store = view.store.clone();
        let mut proposal = view.proposals.get(position)?.clone();
        let undecided: Vec<_> = (0..proposal.items.len())
            .filter(|&index| proposal.items[index].is_accepted.is_none())
            .collect();
        match action {
            Action::AcceptItem | Action::RejectItem => {
                let is_accepted = action == Action::AcceptItem;
                self.revise(
                    position,
                    vec![index],
                    move |item| item.is_accepted = Some(is_accepted),
                    desk,
                );
                if index + 1 < proposal.items.len() {
                    self.browser.choose(self.browser.selection.index()? + 1);
                    self.show_selected();
                }
            }
            Action::AcceptRest => {
                self.revise(
                    position,
                    undecided,
                    |item| item.is_accepted = Some(true),
                    desk,
                );
            }
            Action::Edit => {
                desk.effects.push(Effect::EditText(
                    proposal.items[index].change.words_mut().clone(),
                ));
            }
            Action::ApplyProposal if !undecided.is_empty() => {
                desk.remark(format!(
                    "Decide {} first.",
                    words::count(undecided.len(), "more item")
                ));
            }
            Action::ApplyProposal => with_indexing(store, desk, move |cx, store, indexing| {
                cycle::apply(
                    cx,
                    &store.project,
                    as_saved(cx, store, &proposal)?,
                    indexing,
                )
            }),
            Action::Discard => desk.propose(move |_| Ok(apply::plan_discard(store, proposal))),
            _ => return None,
        }
        Some(())
    }

    /// The keys for the memory as a whole.
    pub(super) fn maintain(&mut self, action: Action, desk: &mut Desk) -> Option<()> {
        let view = self.view.as_ref()?;
        let store = view.store.clone();
        match action {
            Action::DraftCheckpoint => {
                desk.propose(move |cx| cycle::checkpoint(cx, &store.project, false, Indexing::OWN));
            }
            Action::Index => {
                with_indexing(store, desk, |cx, store, indexing| {
                    cycle::index(cx, &store.project, indexing, false)
                });
            }
            Action::MoveMemories => desk.propose(move |cx| misplaced::plan_move(cx, store)),
            Action::UndoProposal => desk.propose(move |cx| apply::plan_undo(cx, store)),
            Action::Search => desk.open(Prompt::search(" Search memories and transcripts: ")),
            Action::Edit => {
                desk.effects.push(Effect::OpenEditor {
                    path: self.entry()?.path.clone()?,
                    line: None,
                });
            }
            Action::Copy => desk.copy(self.entry()?.path.as_ref()?.display().to_string()),
            Action::MarkSeen => {
                let snapshot = view.snapshot.clone();
                desk.effects
                    .push(Effect::quietly(move |_| snapshot.mark_seen(&store)));
            }
            _ => return None,
        }
        Some(())
    }

    /// Takes what the person wrote in their editor for the selected item.
    pub(super) fn reword(&mut self, words: String, desk: &mut Desk) {
        if let Some((position, index)) = self.entry().and_then(|entry| entry.item) {
            self.revise(
                position,
                vec![index],
                move |item| item.change.words_mut().clone_from(&words),
                desk,
            );
        }
    }

    /// Changes some items here at once, so that the next key sees them, and on disk in the background.
    fn revise(
        &mut self,
        position: usize,
        indices: Vec<usize>,
        change: impl Fn(&mut Item) + Send + 'static,
        desk: &mut Desk,
    ) {
        let Some(view) = &mut self.view else { return };
        let proposal = &mut view.proposals[position];
        for &index in &indices {
            change(&mut proposal.items[index]);
        }
        let store = view.store.clone();
        let id = proposal.id.clone();
        desk.effects.push(Effect::quietly(move |cx| {
            indices
                .into_iter()
                .try_for_each(|index| Proposal::revise(cx, &store, &id, index, &change))
        }));
    }
}

/// The saved copy knows which version of each file was accepted, so it is preferred once it has caught up.
fn as_saved(cx: &Context, store: &Store, shown: &Proposal) -> Result<Proposal> {
    let decisions = |proposal: &Proposal| {
        proposal
            .items
            .iter()
            .map(|item| item.is_accepted)
            .collect::<Vec<_>>()
    };
    let mut pending = proposal::pending(cx, &store.project)?.into_iter();
    let saved = pending.find(|saved| saved.id == shown.id && decisions(saved) == decisions(shown));
    Ok(saved.unwrap_or_else(|| shown.clone()))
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
            Event::Propose(Box::new(move |cx| {
                plan(
                    cx,
                    &store,
                    Indexing {
                        runs_script,
                        ..Indexing::OWN
                    },
                )
            }))
        };
        let menu = Menu::new("Which index?")
            .item('1', "ca-tui's own", propose(false))
            .item('2', "MindStone's too, by running its script", propose(true));
        Ok(Prepared::Dialog(Box::new(menu)))
    });
}
