//! What the keys of the Memory tab do.

use super::MemoryTab;
use super::message::MemoryMessage;
use crate::core::{Context, Plan, PreviewDetail};
use crate::error::Result;
use crate::memory::mindstone::indexer::Indexer;
use crate::memory::proposal::{self, Proposal, ProposalItem};
use crate::memory::{MemoryFolders, apply, mend, misplaced};
use crate::text::phrase;
use crate::tui::dialogs::{Menu, Prompt};
use crate::tui::input::Handled;
use crate::tui::keys::Action;
use crate::tui::message::Effect;
use crate::tui::message::Message;
use crate::tui::message::Prepared;
use crate::tui::shared::Shared;
use crate::workflow::memory as cycle;
use crate::workflow::memory::{CheckpointDepth, IndexScope, Indexing};

impl MemoryTab {
    /// The keys for the selected item of a proposal.
    pub(super) fn decide(&mut self, action: Action, shared: &mut Shared) -> Handled {
        let (Some(view), Some((position, index))) =
            (&self.view, self.entry().and_then(|entry| entry.item))
        else {
            return Handled::No;
        };
        let folders = view.folders.clone();
        let mut proposal = view.proposals[position].clone();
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
                    shared,
                );
                if index + 1 < proposal.items.len()
                    && let Some(row) = self.browser.selection.index()
                {
                    self.browser.choose(row + 1);
                    self.show_selected();
                }
            }
            Action::AcceptRest => {
                self.revise(
                    position,
                    undecided,
                    |item| item.is_accepted = Some(true),
                    shared,
                );
            }
            Action::Edit => {
                shared.effects.push(Effect::EditText {
                    text: proposal.items[index].change.words_mut().clone(),
                    reply: |text| Message::Memory(MemoryMessage::Reworded(text.into_text())),
                });
            }
            Action::ApplyProposal if !undecided.is_empty() => {
                shared.remark(format!(
                    "Decide {} first.",
                    phrase::count(undecided.len(), "more item")
                ));
            }
            Action::ApplyProposal => {
                with_indexing(folders, shared, move |cx, folders, indexing| {
                    plan_apply(cx, folders, &proposal.id, indexing)
                })
            }
            Action::Discard => shared.propose(move |_| Ok(apply::plan_discard(folders, proposal))),
            _ => return Handled::No,
        }
        Handled::Yes
    }

    /// The keys for the memory as a whole.
    pub(super) fn maintain(&mut self, action: Action, shared: &mut Shared) -> Handled {
        let Some(view) = &self.view else {
            return Handled::No;
        };
        let path = self.entry().and_then(|entry| entry.path.clone());
        let folders = view.folders.clone();
        match action {
            Action::DraftCheckpoint => {
                shared.propose(move |cx| {
                    cycle::checkpoint(cx, &folders.project, CheckpointDepth::Full, Indexing::OWN)
                });
            }
            Action::Index => {
                with_indexing(folders, shared, |cx, folders, indexing| {
                    cycle::index(cx, &folders.project, indexing, IndexScope::WhatIsNew)
                });
            }
            Action::MoveMemories => shared.propose(move |cx| misplaced::plan_move(cx, folders)),
            Action::MendIndex => shared.propose(move |cx| mend::plan(cx, folders)),
            Action::UndoProposal => shared.propose(move |cx| apply::plan_undo(cx, folders)),
            Action::Search => shared
                .open(Prompt::new(" Search memories and transcripts: ", |text| {
                    Message::Memory(MemoryMessage::Search(text))
                })),
            Action::Edit => {
                if let Some(path) = path {
                    shared.effects.push(Effect::OpenEditor { path, line: None });
                }
            }
            Action::Copy => {
                if let Some(path) = path {
                    shared.copy(path.display().to_string());
                }
            }
            Action::MarkSeen => {
                let seen = view.seen.clone();
                shared
                    .effects
                    .push(Effect::write(move |_| seen.mark_seen(&folders)));
            }
            _ => return Handled::No,
        }
        Handled::Yes
    }

    /// Takes what the person wrote in their editor for the selected item.
    pub(super) fn reword(&mut self, words: String, shared: &mut Shared) {
        if let Some((position, index)) = self.entry().and_then(|entry| entry.item) {
            self.revise(
                position,
                vec![index],
                move |item| item.change.words_mut().clone_from(&words),
                shared,
            );
        }
    }

    /// Changes some items here at once, so that the next key sees them, and on disk in the background.
    fn revise(
        &mut self,
        position: usize,
        indices: Vec<usize>,
        change: impl Fn(&mut ProposalItem) + Send + 'static,
        shared: &mut Shared,
    ) {
        let Some(view) = &mut self.view else { return };
        let proposal = &mut view.proposals[position];
        for &index in &indices {
            change(&mut proposal.items[index]);
        }
        let folders = view.folders.clone();
        let id = proposal.id.clone();
        shared.effects.push(Effect::write(move |cx| {
            indices
                .into_iter()
                .try_for_each(|index| Proposal::revise(cx, &folders, &id, index, &change))
        }));
    }
}

/// Each item's diff was on the screen as it was decided, so none is shown again, before or after.
fn plan_apply(cx: &Context, folders: &MemoryFolders, id: &str, indexing: Indexing) -> Result<Plan> {
    // The saved copy knows which version of each file was accepted.
    let saved = proposal::find(cx, &folders.project, id)?;
    let plan = cycle::apply(
        cx,
        &folders.project,
        saved,
        indexing,
        PreviewDetail::Summary,
    )?;
    let (folders, id) = (folders.clone(), id.to_owned());
    // If this fails, the changes are only listed once more.
    Ok(plan.afterwards(move |_| _ = apply::mark_seen(&folders, &id)))
}

/// Where MindStone's indexer is installed, asks first whether to run it.
fn with_indexing(
    folders: MemoryFolders,
    shared: &mut Shared,
    plan: impl Fn(&Context, &MemoryFolders, Indexing) -> Result<Plan> + Clone + Send + 'static,
) {
    shared.prepare_after_writes(move |cx| {
        if Indexer::installed(&folders).is_none() {
            return plan(cx, &folders, Indexing::OWN).map(Prepared::Plan);
        }
        let propose = |runs_script| {
            let (plan, folders) = (plan.clone(), folders.clone());
            Message::propose(move |cx| {
                plan(
                    cx,
                    &folders,
                    Indexing {
                        runs_script,
                        ..Indexing::OWN
                    },
                )
            })
        };
        let menu = Menu::new("Which index?")
            .item('1', "ca-tui's own", propose(false))
            .item('2', "MindStone's too, by running its script", propose(true));
        Ok(Prepared::Dialog(Box::new(menu)))
    });
}
