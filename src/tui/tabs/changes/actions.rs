//! What the keys of the Changes tab do.

use ratatui::text::Line;

use super::message::ChangesMessage;
use super::{ChangesTab, rows};
use crate::changes::viewed::{self, Viewed};
use crate::changes::{FileChange, Since};
use crate::core::projects;
use crate::file;
use crate::git::Repo;
use crate::report::export::markdown;
use crate::tui::dialogs::{Picker, PickerItem, Prompt};
use crate::tui::keys::Action;
use crate::tui::message::{AppMessage, Effect, Message, Prepared};
use crate::tui::shared::Shared;
use crate::tui::widgets::split::Side;
use crate::tui::{marking, sending};

impl ChangesTab {
    pub(super) fn perform(&mut self, action: Action, shared: &mut Shared) {
        if let Some(mark) = marking::mark_of(action) {
            return self.mark(mark, shared);
        }
        match (action, self.focus) {
            (Action::SwitchBase, _) => self.switch_base(shared),
            (Action::PickCheckout, _) => pick_checkout(shared),
            (Action::Comment, _) => self.comment(shared),
            (Action::ChooseRange, _) => self.page.code.toggle_range(),
            (Action::Recheck | Action::CloseFeedback, _) => self.settle(action, shared),
            (Action::SendFeedback, _) => {
                let picked = self.picked();
                let followed = self.followed.as_ref().map(|followed| &followed.dir);
                if let Some(checkout) = picked.as_ref().map(|picked| &picked.checkout).or(followed)
                {
                    sending::send(checkout.clone(), picked, shared);
                }
            }
            (Action::ReviewChange, _) => self.start_review(shared),
            (Action::RefuseReviewer, _) => self.refuse_reviewers(shared),
            (Action::Tick, _) => {
                if let Some(picked) = self.picked() {
                    shared.ticks.toggle(picked);
                    self.next_finding();
                }
            }
            (Action::UndoMark, _) => {
                if let Some(row) = self.marks.undo(shared) {
                    self.select(|rows| rows.want(row));
                }
            }
            (Action::MarkViewed, _) => self.mark_viewed(shared),
            (Action::WholeChange, _) => self.is_whole = !self.is_whole,
            (Action::NextChange, _) => self.go_to_change(Action::Down),
            (Action::PreviousChange, _) => self.go_to_change(Action::Up),
            (Action::Edit, _) => self.edit(shared),
            (Action::Copy, _) => self.copy(shared),
            (Action::Search, Side::List) => shared.open(self.file_picker()),
            (Action::Search, Side::Detail) => shared
                .open(Prompt::new(" Search this file: ", |text| {
                    Message::Changes(ChangesMessage::Search(text))
                })),
            (Action::Open, Side::Detail) => self.is_zoomed = !self.is_zoomed,
            (Action::Back, _) if self.page.code.has_range() => self.page.code.toggle_range(),
            (Action::Back, _) if self.is_zoomed => self.is_zoomed = false,
            (Action::Back, _) => self.focus = Side::List,
            (Action::Left | Action::Right | Action::Open, side) => {
                (self.focus, self.is_zoomed) = (side.other(), false)
            }
            (Action::Up | Action::Down | Action::Top | Action::Bottom, Side::List) => {
                self.select(|rows| _ = rows.act(action));
            }
            _ => self.page.act(action),
        }
    }

    fn switch_base(&mut self, shared: &mut Shared) {
        self.since = match self.since {
            Since::Head => self.base.clone().unwrap_or(Since::Trunk),
            _ => Since::Head,
        };
        self.follow(shared);
    }

    /// From this row on, and then from the top. Returns whether there is one.
    pub(super) fn select_unviewed(&mut self, from: usize) -> bool {
        let files = self.files();
        let mut in_turn = (from..files.len()).chain(0..from.saturating_sub(1));
        let next = in_turn.find(|&index| files[index].viewed != Viewed::Yes);
        if let Some(index) = next {
            self.select(|rows| rows.choose(index));
        }
        next.is_some()
    }

    fn mark_viewed(&mut self, shared: &mut Shared) {
        // What has not been shown yet cannot have been viewed.
        let (Some(reading), Some(index)) = (self.reading().cloned(), self.rows.index()) else {
            return;
        };
        let Some(Ok(set)) = &mut self.changes else {
            return;
        };
        let is_viewed = set.files[index].viewed != Viewed::Yes;
        set.files[index].viewed = if is_viewed { Viewed::Yes } else { Viewed::No };
        let checkout = set.checkout.clone();
        shared.effects.push(Effect::write(move |cx| {
            viewed::set(cx, &checkout, &reading, is_viewed)
        }));
        // The list is then read again, in case that failed or the file has moved on.
        shared.effects.push(Effect::Queue(Box::new(|_| {
            Message::Changes(ChangesMessage::LookAgain)
        })));
        if is_viewed && !self.select_unviewed(index + 1) {
            shared.remark("You have viewed every file.");
        }
    }

    fn go_to_change(&mut self, direction: Action) {
        self.focus = Side::Detail;
        if !self.page.code.go_to_change(direction == Action::Down) {
            self.select(|rows| _ = rows.act(direction));
        }
    }

    fn edit(&self, shared: &mut Shared) {
        if let Some((path, line)) = self
            .selected_finding()
            .and_then(|(details, finding)| details.place(finding))
        {
            return shared.effects.push(Effect::OpenEditor { path, line });
        }
        let Some((set, reading)) = self.set().zip(self.reading()) else {
            return;
        };
        let path = set.checkout.join(&reading.path);
        let first_change = reading
            .listing
            .diff
            .as_ref()
            .and_then(|diff| diff.hunks.first());
        let line = self.page.code.chosen().map(|chosen| chosen.lines.start);
        let line = line
            .or(first_change.map(|hunk| hunk.new.start))
            .map(|line| line + 1);
        let checkout = set.checkout.clone();
        shared.work(move |_| match file::require_inside(&checkout, &path) {
            Ok(()) => Message::effect(Effect::OpenEditor { path, line }),
            Err(error) => AppMessage::Failed(error).into(),
        });
    }

    fn copy(&self, shared: &mut Shared) {
        if let Some((details, finding)) = self.selected_finding() {
            return shared.copy(markdown::for_pasting(details, &[finding]));
        }
        match (self.page.code.chosen(), self.file()) {
            (Some(chosen), _) => shared.copy(format!("{chosen}\n{}\n", chosen.quote.join("\n"))),
            (None, Some(file)) => shared.copy(file.path().into()),
            (None, None) => {}
        }
    }

    fn file_picker(&self) -> Picker {
        let choice = |file: &FileChange| PickerItem {
            text: file.path().to_owned().into(),
            aside: rows::size(file),
            message: Message::Changes(ChangesMessage::SelectFile(file.path().into())),
        };
        Picker::new("Changed files", self.files().iter().map(choice))
    }
}

fn pick_checkout(shared: &mut Shared) {
    let Some(project) = shared.project_or_say() else {
        return;
    };
    shared.prepare(move |cx| {
        let choices = projects::checkouts(&project.dir)
            .into_iter()
            .map(|dir| PickerItem {
                text: cx.abbreviate(&dir).into(),
                aside: Line::raw(
                    Repo::open(&dir)
                        .and_then(|repo| repo.branch())
                        .unwrap_or_default(),
                ),
                message: Message::Changes(ChangesMessage::ChooseCheckout(dir)),
            });
        Ok(Prepared::Dialog(Box::new(Picker::new(
            "Checkouts",
            choices,
        ))))
    });
}
