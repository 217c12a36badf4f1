//! The Review tab: one review at a time, with a live pane for each dimension, and below them the evidence for
//! whatever is selected.

mod actions;
mod apply;
mod banner;
mod conflicts;
mod decisions;
mod draw;
mod finding;
pub mod message;
mod navigate;
mod overview;
mod page;
mod pane;
mod picker;
mod result;
pub mod start;

use std::sync::Arc;

use ratatui::layout::Rect;

use self::message::ReviewMessage;
use self::page::{EvidenceKey, Subject};
use self::pane::DimensionPane;
use super::tab::Tab;
use crate::review::edits::ReviewEvidence;
use crate::review::finding::DesignFinding;
use crate::review::overlap::{self, Member};
use crate::review::{Dimension, Review, Stage};
use crate::run::LogSource;
use crate::tui::canvas::{Canvas, ClickTarget};
use crate::tui::keys::{Action, Scope};
use crate::tui::latest::Latest;
use crate::tui::log_pages::{LogNews, LogOwner};
use crate::tui::marking::MarkHistory;
use crate::tui::message::Effect;
use crate::tui::shared::Shared;
use crate::tui::widgets::pager::Pager;
use crate::workflow::inbox::Target;
use crate::workflow::interest::Wanted;
use crate::workflow::snapshot::Snapshot;

/// Clicks number the dimensions' panes from here, after the two sides of any split.
const FIRST_PANE: usize = 2;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum View {
    #[default]
    Panes,
    /// The focused pane alone.
    Zoomed,
    /// The evidence alone.
    Reading,
    Result,
}

#[derive(Default)]
pub struct ReviewTab {
    /// The project and title of an old review that was chosen, and is being read.
    awaited: Option<(Option<String>, String)>,
    review: Option<Arc<Review>>,
    /// The person picked or has touched this review, so a newer one does not replace it.
    is_chosen: bool,
    /// One for each dimension, in order.
    panes: Vec<DimensionPane>,
    overlaps: Vec<Vec<Member>>,
    focus: usize,
    /// The focused dimension itself is selected, and not the finding at its cursor.
    is_on_dimension: bool,
    view: View,
    evidence: ReviewEvidence,
    loading: Latest<EvidenceKey>,
    subject: Option<Subject>,
    page: Pager,
    /// Each with its dimension's index and its finding's id.
    marks: MarkHistory<(usize, String)>,
}

impl ReviewTab {
    pub fn receive(&mut self, message: ReviewMessage, shared: &mut Shared) {
        match message {
            ReviewMessage::Search(text) if self.is_reading() => {
                shared.remark = self.page.search(&text)
            }
            ReviewMessage::Search(text) => {
                if let Some(pane) = self.panes.get_mut(self.focus) {
                    pane.log.search(&text, shared);
                }
            }
            ReviewMessage::ShowOlder(project, title) => {
                shared
                    .effects
                    .push(Effect::Want(Wanted::Reviews(title.clone())));
                self.awaited = Some((project, title));
                self.sync(shared);
            }
            ReviewMessage::Evidence(id, evidence) => {
                self.loading.arrived();
                if self.review.as_ref().is_some_and(|review| review.id == id) {
                    self.evidence = *evidence;
                }
                self.load_evidence(shared);
                self.refresh_page();
            }
        }
    }

    pub fn take_log(&mut self, news: LogNews, shared: &mut Shared) {
        if let Some(pane) = self
            .panes
            .iter_mut()
            .find(|pane| pane.log.source == news.source)
        {
            pane.log.receive(news.lines, shared);
        }
    }

    /// Any action has ended, which may have written to the spec.
    pub fn after_action(&mut self) {
        self.loading.expire();
    }

    pub fn is_live(&self) -> bool {
        self.review.as_ref().is_some_and(|review| review.is_live())
    }

    pub fn project(&self) -> Option<&str> {
        self.review.as_ref()?.project.as_deref()
    }

    pub fn show(&mut self, id: &str, dimension: Option<&str>, shared: &mut Shared) {
        let mut reviews = shared.snapshot.reviews.iter();
        let Some(review) = reviews.find(|review| review.id == id).cloned() else {
            return;
        };
        self.set(Some(review.clone()), shared);
        self.is_chosen |= !shared.is_previewing;
        self.view = first_view(&review);
        if let Some(index) = review
            .dimensions
            .iter()
            .position(|d| Some(d.name.as_str()) == dimension)
        {
            self.focus = index;
            self.view = View::Panes;
        }
        self.refresh_page();
    }

    fn set(&mut self, review: Option<Arc<Review>>, shared: &mut Shared) {
        let findings = |review: &Option<Arc<Review>>| {
            let dimensions = review.iter().flat_map(|review| &review.dimensions);
            Vec::from_iter(dimensions.map(|dimension| Arc::as_ptr(&dimension.findings)))
        };
        if findings(&review) != findings(&self.review) {
            self.overlaps = review.as_deref().map(overlap::find).unwrap_or_default();
            self.loading.expire();
        }
        let before = std::mem::replace(&mut self.review, review);
        self.sync_panes(shared);
        let Some(review) = self.review.clone() else {
            return self.refresh_page();
        };
        match before.filter(|before| before.anchor == review.anchor) {
            None => {
                self.view = first_view(&review);
                self.is_on_dimension = false;
                self.evidence = ReviewEvidence::default();
                self.subject = None;
                self.marks = MarkHistory::default();
            }
            Some(before)
                if first_view(&before) != first_view(&review)
                    && matches!(self.view, View::Panes | View::Result) =>
            {
                self.view = first_view(&review);
            }
            Some(_) => {}
        }
        self.load_evidence(shared);
        self.refresh_page();
    }

    /// A pane keeps its place and the focus for as long as its log is the same file.
    fn sync_panes(&mut self, shared: &mut Shared) {
        let focused = self
            .panes
            .get(self.focus)
            .map(|pane| pane.log.source.clone());
        let mut old = std::mem::take(&mut self.panes);
        let followed = sources(&old);
        if let Some(review) = &self.review {
            for dimension in &review.dimensions {
                let mut pane = old
                    .extract_if(.., |pane| pane.log.source == dimension.log())
                    .next()
                    .unwrap_or_else(|| DimensionPane::new(dimension.log()));
                pane.sync(dimension, &self.overlaps);
                self.panes.push(pane);
            }
        }
        if sources(&self.panes) != followed {
            shared
                .effects
                .push(Effect::Follow(LogOwner::Review, sources(&self.panes)));
        }
        let was_focused = |pane: &DimensionPane| {
            let LogSource { path, lane, .. } = &pane.log.source;
            focused
                .as_ref()
                .is_some_and(|old| old.path == *path && old.lane == *lane)
        };
        self.focus = self.panes.iter().position(was_focused).unwrap_or(0);
    }

    fn is_reading(&self) -> bool {
        matches!(self.view, View::Reading | View::Result)
    }

    fn dimension(&self) -> Option<&Dimension> {
        self.review.as_ref()?.dimensions.get(self.focus)
    }

    fn at_cursor(&self) -> Option<(&Dimension, &DesignFinding)> {
        let dimension = self.dimension().filter(|_| self.view != View::Result)?;
        let id = self.panes.get(self.focus)?.findings.selection.key()?;
        Some((dimension, dimension.finding(id).ok()?))
    }

    fn selected(&self) -> Option<(&Dimension, &DesignFinding)> {
        self.at_cursor().filter(|_| !self.is_on_dimension)
    }

    fn select(&mut self, dimension: usize, id: String) {
        if let Some(pane) = self.panes.get_mut(dimension) {
            pane.findings.selection.want(id);
            self.focus = dimension;
            self.is_on_dimension = false;
            if self.view == View::Result {
                self.view = View::Panes;
            }
        }
    }
}

fn first_view(review: &Review) -> View {
    if review.stage == Stage::Finished && !review.watch_only {
        View::Result
    } else {
        View::Panes
    }
}

fn sources(panes: &[DimensionPane]) -> Vec<LogSource> {
    panes.iter().map(|pane| pane.log.source.clone()).collect()
}

impl Tab for ReviewTab {
    fn sync(&mut self, shared: &mut Shared) {
        let is_awaited = |review: &&Arc<Review>| {
            self.awaited.as_ref().is_some_and(|(project, title)| {
                review.project == *project && review.title == *title
            })
        };
        if let Some(id) = shared
            .snapshot
            .reviews
            .iter()
            .find(is_awaited)
            .map(|review| review.id.clone())
        {
            self.awaited = None;
            self.show(&id, None, shared);
        }
        let reviews = &shared.snapshot.reviews;
        let shown = self.review.as_ref().and_then(|shown| {
            reviews.iter().find(|review| {
                review.dimensions.iter().any(|d| {
                    shown
                        .dimensions
                        .iter()
                        .any(|old| old.log_path == d.log_path)
                })
            })
        });
        let is_active = |review: &&Arc<Review>| review.stage != Stage::Finished;
        // A new review takes the place of nothing but old history that the person never touched.
        let kept = shown
            .filter(|review| self.is_chosen || is_active(review) || !shared.dialogs.is_empty());
        let review = kept
            .or_else(|| reviews.iter().find(|review| review.is_live()))
            .or_else(|| reviews.iter().find(is_active));
        self.set(review.or(shown).or(reviews.first()).cloned(), shared);
    }

    /// The most urgent decision takes the place of a review that waits for none.
    fn on_tab_key(&mut self, is_again: bool, shared: &mut Shared) {
        let snapshot = shared.snapshot.clone();
        let decisions = snapshot.waiting().filter_map(|item| match &item.target {
            Some(Target::Review {
                id,
                dimension: None,
            }) => Some(id),
            _ => None,
        });
        let decisions: Vec<_> = decisions.collect();
        let shows_one = self
            .review
            .as_ref()
            .is_some_and(|shown| decisions.contains(&&shown.id));
        if let Some(id) = decisions.first().filter(|_| is_again || !shows_one) {
            self.show(id, None, shared);
        }
    }

    /// The spec is not watched, and the person may have edited it.
    fn enter(&mut self, shared: &mut Shared) {
        self.loading.expire();
        self.sync(shared);
    }

    fn scopes(&self, _: &Snapshot) -> Vec<Scope> {
        let Some(review) = &self.review else {
            return vec![Scope::Review];
        };
        let mut scopes = Vec::new();
        if !review.watch_only {
            scopes.extend(self.marks.can_undo().then_some(Scope::Undoable));
            let finding = self.at_cursor().map(|(_, finding)| finding);
            scopes.extend(decisions::scopes(
                review,
                self.dimension(),
                finding,
                &self.evidence,
            ));
            if self.selected().is_some() {
                scopes.extend([Scope::Marking, Scope::Sendable]);
            }
            scopes.push(Scope::Exportable);
        }
        let is_following = self
            .panes
            .get(self.focus)
            .is_some_and(|pane| pane.log.is_following());
        scopes.extend(Scope::among([
            (Scope::Findings, true),
            (
                Scope::Finished,
                self.view == View::Panes && is_following && first_view(review) == View::Result,
            ),
            (Scope::Reading, self.is_reading()),
            (Scope::Panes, !self.is_reading()),
            (Scope::Review, true),
        ]));
        scopes
    }

    fn common_hints(&self) -> &'static [Action] {
        match self.view {
            _ if self.review.is_none() => &[],
            View::Panes | View::Zoomed => &[Action::NextFinding, Action::Open],
            View::Reading => &[Action::Edit, Action::Copy],
            View::Result => &[Action::Edit, Action::Search],
        }
    }

    fn act(&mut self, action: Action, shared: &mut Shared) {
        if action == Action::PickReview {
            return picker::open(shared);
        }
        if let Some(review) = self.review.clone() {
            self.is_chosen |= review.stage == Stage::Finished;
            self.act_on(&review, action, shared);
            self.refresh_page();
        }
    }

    fn click(&mut self, hit: ClickTarget, _: &mut Shared) {
        let (ClickTarget::Pane(pane) | ClickTarget::Row { pane, .. }) = hit else {
            return;
        };
        let Some(index) = pane
            .checked_sub(FIRST_PANE)
            .filter(|&index| index < self.panes.len())
        else {
            return;
        };
        self.focus = index;
        self.is_on_dimension = true;
        if let ClickTarget::Row { row, .. } = hit {
            self.panes[index].findings.selection.choose(row);
            self.is_on_dimension = false;
        }
        self.refresh_page();
    }

    fn wheel(&mut self, pane: usize, action: Action, shared: &mut Shared) {
        match pane
            .checked_sub(FIRST_PANE)
            .and_then(|index| self.panes.get_mut(index))
        {
            Some(pane) if matches!(action, Action::ScrollDown | Action::ScrollUp) => {
                pane.log.act(action, shared)
            }
            _ => self.act(action, shared),
        }
    }

    fn draw(&mut self, canvas: &mut Canvas<'_>, area: Rect) {
        match self.review.clone() {
            Some(review) => self.draw_review(canvas, area, &review),
            None => draw::empty(canvas, area),
        }
    }
}
