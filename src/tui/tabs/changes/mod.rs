//! The Changes tab: a checkout's changed files, live, and the selected one's code.

mod actions;
mod draw;
pub mod message;
mod rows;

use std::path::PathBuf;

use ratatui::layout::Rect;

use self::message::{ChangesMessage, Followed};
use super::tab::Tab;
use crate::changes::viewed::Viewed;
use crate::changes::{ChangeSet, FileChange, Reading, Since};
use crate::error::Result;
use crate::tui::canvas::{Canvas, ClickTarget};
use crate::tui::keys::{Action, Scope};
use crate::tui::latest::Latest;
use crate::tui::message::{Effect, Message};
use crate::tui::shared::Shared;
use crate::tui::widgets::list::Selection;
use crate::tui::widgets::pager::{Pager, Parts};
use crate::tui::widgets::split::Side;
use crate::workflow::snapshot::Snapshot;

#[derive(Default)]
pub struct ChangesTab {
    since: Since,
    /// What the key that shows the branch compares it with.
    base: Option<Since>,
    /// A worktree that the person chose, after the project that it belongs to.
    worktree: Option<(PathBuf, PathBuf)>,
    followed: Option<Followed>,
    is_following: bool,
    /// `None` until the first look.
    changes: Option<Result<ChangeSet>>,
    /// By path.
    rows: Selection<String>,
    focus: Side,
    /// The code takes the whole tab.
    is_zoomed: bool,
    /// The selected file shows its whole change, although some of that has been viewed.
    is_whole: bool,
    reading: Option<Reading>,
    loading: Latest<(PathBuf, FileChange, bool)>,
    page: Pager,
}

impl ChangesTab {
    pub fn new(since: Since) -> Self {
        Self {
            base: Some(since.clone()).filter(|since| *since != Since::Head),
            since,
            ..Self::default()
        }
    }

    pub fn receive(&mut self, message: ChangesMessage, shared: &mut Shared) {
        match message {
            ChangesMessage::Changes(followed, changes)
                if self.followed.as_ref() == Some(&followed) =>
            {
                self.changes = Some(*changes);
            }
            ChangesMessage::LookAgain if self.is_following => shared
                .effects
                .push(Effect::FollowChanges(self.followed.clone())),
            ChangesMessage::Changes(..) | ChangesMessage::LookAgain => {}
            ChangesMessage::Read(reading) => {
                self.loading.arrived();
                self.reading = Some(*reading);
            }
            ChangesMessage::ChooseCheckout(dir) => {
                self.worktree = shared.project().map(|project| (project.dir.clone(), dir));
                self.follow(shared);
            }
            ChangesMessage::SelectFile(path) => self.select(|rows| rows.want(path)),
            ChangesMessage::Search(text) => shared.remark = self.page.search(&text),
        }
        self.refresh(shared);
    }

    /// Git is not run for a tab that nobody sees.
    pub fn leave(&mut self, shared: &mut Shared) {
        if std::mem::take(&mut self.is_following) {
            shared.effects.push(Effect::FollowChanges(None));
        }
    }

    fn follow(&mut self, shared: &mut Shared) {
        let project = shared
            .project()
            .map(|project| &project.dir)
            .or(shared.cx.projects.first());
        let worktree = self.worktree.as_ref().filter(|(of, _)| Some(of) == project);
        let dir = worktree.map(|(_, dir)| dir).or(project).cloned();
        let followed = dir.map(|dir| Followed {
            dir,
            since: self.since.clone(),
        });
        if followed != self.followed {
            self.followed = followed;
            self.is_following = false;
            self.changes = None;
            self.reading = None;
            self.loading.expire();
        }
        if !std::mem::replace(&mut self.is_following, true) {
            shared
                .effects
                .push(Effect::FollowChanges(self.followed.clone()));
        }
    }

    fn set(&self) -> Option<&ChangeSet> {
        self.changes.as_ref()?.as_ref().ok()
    }

    fn files(&self) -> &[FileChange] {
        self.set().map_or(&[], |set| &set.files)
    }

    fn file(&self) -> Option<&FileChange> {
        self.files().get(self.rows.index()?)
    }

    /// What has been read, unless the selection has moved on from it.
    fn reading(&self) -> Option<&Reading> {
        let path = self.file()?.path();
        self.reading.as_ref().filter(|reading| reading.path == path)
    }

    fn select(&mut self, change: impl FnOnce(&mut Selection<String>)) {
        let before = self.rows.key().cloned();
        change(&mut self.rows);
        if self.rows.key() != before.as_ref() {
            self.is_whole = false;
            self.page = Pager::default();
        }
    }

    fn refresh(&mut self, shared: &mut Shared) {
        // While the first look is awaited, the selection waits for its file.
        if self.changes.is_some() {
            let paths = Vec::from_iter(self.files().iter().map(|file| file.path().to_owned()));
            self.select(|rows| rows.sync(paths));
        }
        if let Some((set, file)) = self.set().zip(self.file()) {
            let (checkout, file, is_whole) = (set.checkout.clone(), file.clone(), self.is_whole);
            if self
                .loading
                .is_due((checkout.clone(), file.clone(), is_whole))
            {
                shared.work(move |cx| {
                    Message::Changes(ChangesMessage::Read(Box::new(
                        file.read(cx, &checkout, is_whole),
                    )))
                });
            }
        }
        let mut parts = Parts::default();
        parts.code(self.reading().map(|reading| reading.listing.clone()));
        self.page.update(parts);
        self.page.code.show_cursor(self.focus == Side::Detail);
    }
}

impl Tab for ChangesTab {
    fn sync(&mut self, shared: &mut Shared) {
        self.follow(shared);
        self.refresh(shared);
    }

    fn on_tab_key(&mut self, is_again: bool, shared: &mut Shared) {
        if is_again {
            (self.focus, self.is_zoomed) = (Side::List, false);
            self.select_unviewed(0);
            self.refresh(shared);
        }
    }

    fn scopes(&self, _: &Snapshot) -> Vec<Scope> {
        let was_viewed = self
            .file()
            .is_some_and(|file| matches!(file.viewed, Viewed::Earlier(_)));
        Scope::among([
            (Scope::ChangedFile, self.file().is_some()),
            (Scope::ViewedEarlier, was_viewed),
            (Scope::Changes, self.followed.is_some()),
        ])
    }

    fn common_hints(&self) -> &'static [Action] {
        match self.focus {
            _ if self.file().is_none() => &[],
            Side::List => &[Action::Right],
            Side::Detail => &[Action::Edit],
        }
    }

    fn act(&mut self, action: Action, shared: &mut Shared) {
        self.perform(action, shared);
        self.refresh(shared);
    }

    fn click(&mut self, hit: ClickTarget, shared: &mut Shared) {
        self.focus = Side::of(hit).unwrap_or(self.focus);
        if let ClickTarget::Row { row, .. } = hit {
            self.select(|rows| rows.choose(row));
        }
        self.refresh(shared);
    }

    fn draw(&mut self, canvas: &mut Canvas<'_>, area: Rect) {
        self.draw_all(canvas, area);
    }
}
