//! The Changes tab: a checkout's changed files, live, the selected one's code, and the feedback on them.

mod actions;
mod draw;
mod feedback;
pub mod message;
mod review;
mod rows;

use std::path::PathBuf;
use std::sync::Arc;

use ratatui::layout::Rect;

use self::message::{ChangesMessage, Followed, Shown};
use super::reports::evidence;
use super::reviewer_panes::ReviewerPanes;
use super::tab::Tab;
use crate::changes::viewed::Viewed;
use crate::changes::{ChangeSet, FileChange, Reading, Since};
use crate::core::Context;
use crate::error::Result;
use crate::feedback::{Feedback, cards};
use crate::file;
use crate::tui::canvas::{Canvas, ClickTarget};
use crate::tui::keys::{Action, Scope};
use crate::tui::latest::Latest;
use crate::tui::log_pages::{LogNews, LogOwner};
use crate::tui::marking::MarkHistory;
use crate::tui::message::{Effect, Message};
use crate::tui::shared::Shared;
use crate::tui::widgets::list::Selection;
use crate::tui::widgets::pager::{Pager, Parts};
use crate::tui::widgets::split::Side;
use crate::workflow::change_review::ReviewedChange;
use crate::workflow::snapshot::Snapshot;

#[derive(Clone, Debug, PartialEq, Eq)]
enum RowKey {
    /// By its path.
    File(String),
    /// By its id.
    Finding(String),
    /// By its id.
    Feedback(String),
}

/// The selected row is read again when any of this changes.
#[derive(Clone, PartialEq)]
enum Request {
    File {
        checkout: PathBuf,
        file: Box<FileChange>,
        is_whole: bool,
        feedback: Vec<Feedback>,
    },
    Feedback(Box<Feedback>),
}

impl Request {
    fn read(self, cx: &Context) -> Shown {
        match self {
            Self::File {
                checkout,
                file,
                is_whole,
                feedback,
            } => {
                let reading = file.read(cx, &checkout, is_whole);
                let (listing, placed) = cards::with_cards(cx, reading.listing, &feedback);
                Shown::File(Box::new(Reading { listing, ..reading }), placed)
            }
            Self::Feedback(feedback) => Shown::Feedback(feedback.id.clone(), feedback.evidence(cx)),
        }
    }
}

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
    /// The checkout's latest, if it has had one.
    review: Option<Result<Arc<ReviewedChange>>>,
    reviewers: ReviewerPanes,
    marks: MarkHistory<RowKey>,
    /// The checkout's own.
    feedback: Vec<Feedback>,
    rows: Selection<RowKey>,
    focus: Side,
    /// The code takes the whole tab.
    is_zoomed: bool,
    /// The selected file shows its whole change, although some of that has been viewed.
    is_whole: bool,
    shown: Option<Shown>,
    loading: Latest<Request>,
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
            ChangesMessage::Review(followed, review)
                if self.followed.as_ref() == Some(&followed) =>
            {
                self.review = review
            }
            ChangesMessage::LookAgain if self.is_following => shared
                .effects
                .push(Effect::FollowChanges(self.followed.clone())),
            ChangesMessage::Changes(..)
            | ChangesMessage::Review(..)
            | ChangesMessage::LookAgain => {}
            ChangesMessage::Read(shown) => {
                self.loading.arrived();
                self.shown = Some(shown);
            }
            ChangesMessage::ChooseCheckout(dir) => {
                self.worktree = shared.project().map(|project| (project.dir.clone(), dir));
                self.follow(shared);
            }
            ChangesMessage::SelectFile(path) => self.select(|rows| rows.want(RowKey::File(path))),
            ChangesMessage::Search(text) => shared.remark = self.page.search(&text),
        }
        self.refresh(shared);
    }

    pub fn take_log(&mut self, news: LogNews, shared: &mut Shared) {
        self.reviewers.take_log(news, shared);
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
            self.review = None;
            self.shown = None;
            self.loading.expire();
        }
        if !shared.is_previewing && !std::mem::replace(&mut self.is_following, true) {
            shared
                .effects
                .push(Effect::FollowChanges(self.followed.clone()));
        }
    }

    /// The name and branch of a worktree that is shown in place of the project's own checkout.
    pub fn other_checkout(&self) -> Option<(String, Option<&str>)> {
        let (project, worktree) = self.worktree.as_ref()?;
        let is_shown = self.followed.as_ref()?.dir == *worktree && project != worktree;
        let branch = self.set().and_then(|set| set.branch.as_deref());
        is_shown.then(|| (file::name(worktree), branch))
    }

    fn set(&self) -> Option<&ChangeSet> {
        self.changes.as_ref()?.as_ref().ok()
    }

    fn files(&self) -> &[FileChange] {
        self.set().map_or(&[], |set| &set.files)
    }

    fn file(&self) -> Option<&FileChange> {
        let file = self.files().get(self.rows.index()?);
        file.filter(|_| matches!(self.rows.key(), Some(RowKey::File(_))))
    }

    /// What has been read, unless the selection has moved on from it.
    fn reading(&self) -> Option<&Reading> {
        let path = self.file()?.path();
        match &self.shown {
            Some(Shown::File(reading, _)) if reading.path == path => Some(reading),
            _ => None,
        }
    }

    fn select(&mut self, change: impl FnOnce(&mut Selection<RowKey>)) {
        let before = self.rows.key().cloned();
        change(&mut self.rows);
        if self.rows.key() != before.as_ref() {
            self.is_whole = false;
            self.page = Pager::default();
        }
    }

    fn request(&self) -> Option<Request> {
        if let Some(feedback) = self.selected_feedback() {
            return Some(Request::Feedback(Box::new(feedback.clone())));
        }
        let (set, file) = self.set().zip(self.file())?;
        Some(Request::File {
            checkout: set.checkout.clone(),
            file: Box::new(file.clone()),
            is_whole: self.is_whole,
            feedback: self.feedback_on(file).cloned().collect(),
        })
    }

    fn refresh(&mut self, shared: &mut Shared) {
        let dir = self.followed.as_ref().map(|followed| &followed.dir);
        let all = shared
            .project()
            .into_iter()
            .flat_map(|project| &project.feedback);
        self.feedback = all
            .filter(|one| Some(&one.checkout) == dir)
            .cloned()
            .collect();
        // While the first look is awaited, the selection waits for its file.
        if self.changes.is_some() && !shared.is_previewing {
            let files = self
                .files()
                .iter()
                .map(|file| RowKey::File(file.path().into()));
            let feedback = self
                .feedback
                .iter()
                .map(|one| RowKey::Feedback(one.id.clone()));
            let findings = self
                .findings()
                .map(|finding| RowKey::Finding(finding.id.clone()));
            let keys = Vec::from_iter(files.chain(findings).chain(feedback));
            let was_read = self
                .rows
                .key()
                .filter(|_| self.focus == Side::Detail)
                .cloned();
            self.select(|rows| rows.sync(keys));
            if let Some(RowKey::File(path)) = was_read.filter(|key| self.rows.key() != Some(key)) {
                (self.focus, self.is_zoomed) = (Side::List, false);
                shared.remark(format!("{path} is no longer part of the change."));
            }
        }
        // A viewed file that is being read again must not turn into "what is new" under the cursor.
        self.is_whole |= self.focus == Side::Detail
            && self.file().is_some_and(|file| file.viewed == Viewed::Yes);
        if let Some(request) = self
            .request()
            .filter(|request| self.loading.is_due(request.clone()))
        {
            shared.work(|cx| Message::Changes(ChangesMessage::Read(request.read(cx))));
        }
        let live = self.live_review().cloned();
        self.reviewers
            .sync(LogOwner::Changes, live.as_ref(), shared);
        self.page.update(self.parts());
        let has_cursor = self.focus == Side::Detail && self.file().is_some();
        self.page.code.show_cursor(has_cursor);
    }

    fn parts(&self) -> Parts {
        if let Some((details, finding)) = self.selected_finding() {
            return evidence::of_finding(details, finding, Vec::new());
        }
        let mut parts = self
            .selected_feedback()
            .map(feedback::thread)
            .unwrap_or_default();
        match (&self.shown, self.rows.key()) {
            (Some(Shown::Feedback(id, listings)), Some(RowKey::Feedback(selected)))
                if id == selected =>
            {
                parts.code(listings.clone())
            }
            _ => parts.code(
                self.reading()
                    .map(|reading| self.with_findings(reading.listing.clone(), &reading.path)),
            ),
        }
        parts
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
        let has_unsent = self.feedback.iter().any(Feedback::is_unsent);
        let in_hand = self.feedback_in_hand();
        let is_on_finding = self.selected_finding().is_some();
        Scope::among([
            (Scope::ChangeReview, self.live_review().is_some()),
            (Scope::Sendable, has_unsent || is_on_finding),
            (Scope::Marking, is_on_finding),
            (Scope::Undoable, self.marks.can_undo()),
            (
                Scope::Recheckable,
                in_hand.is_some_and(Feedback::can_recheck),
            ),
            (Scope::ChangedFile, self.file().is_some()),
            (Scope::Feedback, in_hand.is_some_and(Feedback::can_close)),
            (
                Scope::ChangedLine,
                self.file().is_some() && self.focus == Side::Detail,
            ),
            (Scope::ViewedEarlier, was_viewed),
            (
                Scope::Reviewable,
                !self.files().is_empty() && self.live_review().is_none(),
            ),
            (Scope::Changes, self.followed.is_some()),
            // There may still be ticked findings, or feedback whose session has gone.
            (
                Scope::Sendable,
                !has_unsent && !is_on_finding && self.followed.is_some(),
            ),
        ])
    }

    fn common_hints(&self) -> &'static [Action] {
        if self.file().is_some() && self.focus == Side::List {
            &[Action::Right]
        } else {
            &[]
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

    fn draw_preview(&mut self, canvas: &mut Canvas<'_>, area: Rect) {
        self.draw_page(canvas, area);
    }
}
