//! The Review tab: one review at a time, with a live pane for each dimension.

mod banner;
mod conflicts;
mod decisions;
mod finding;
pub mod message;
mod overview;
mod pane;
pub mod start;

use std::sync::Arc;

use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use self::message::ReviewMessage;
use self::pane::DimensionPane;
use super::tab::Tab;
use crate::review::finding::DesignFinding;
use crate::review::overlap::{self, Member};
use crate::review::{Dimension, Review, Stage};
use crate::run::LogSource;
use crate::text::phrase;
use crate::tui::canvas::{Canvas, ClickTarget};
use crate::tui::dialogs::{Picker, PickerItem, Prompt};
use crate::tui::input::Handled;
use crate::tui::log_pages::{LogNews, LogOwner};
use crate::tui::message::Effect;
use crate::tui::message::Message;
use crate::tui::widgets::run_pane;
use crate::workflow::inbox::Target;

use crate::tui::keys::{Action, Scope};
use crate::tui::shared::Shared;
use crate::tui::theme;
use crate::tui::widgets::list::Place;
use crate::tui::widgets::pager::Pager;
use crate::tui::widgets::split;
use crate::workflow::snapshot::Snapshot;

#[derive(Default)]
pub struct ReviewTab {
    review: Option<Arc<Review>>,
    /// The person picked or has touched this review, so a newer one does not replace it.
    is_chosen: bool,
    /// One for each dimension, in order.
    panes: Vec<DimensionPane>,
    overlaps: Vec<Vec<Member>>,
    focus: usize,
    is_zoomed: bool,
    /// The selected finding, opened.
    reader: Option<Pager>,
}

impl ReviewTab {
    pub fn receive(&mut self, message: ReviewMessage, shared: &mut Shared) {
        let ReviewMessage::Search(text) = message;
        if let Some(reader) = &mut self.reader {
            shared.remark = reader.search(&text);
        } else if let Some(pane) = self.panes.get_mut(self.focus) {
            pane.log.search(&text, shared);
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

    pub fn is_live(&self) -> bool {
        self.review.as_ref().is_some_and(|review| review.is_live())
    }

    pub fn project(&self) -> Option<&str> {
        self.review.as_ref()?.project.as_deref()
    }

    pub fn show(&mut self, id: &str, dimension: Option<&str>, shared: &mut Shared) {
        let Some(review) = shared
            .snapshot
            .reviews
            .iter()
            .find(|review| review.id == id)
            .cloned()
        else {
            return;
        };
        self.set(Some(review.clone()), shared);
        self.is_chosen = true;
        self.reader = None;
        self.focus = review
            .dimensions
            .iter()
            .position(|d| Some(d.name.as_str()) == dimension)
            .unwrap_or(self.focus);
    }

    fn set(&mut self, review: Option<Arc<Review>>, shared: &mut Shared) {
        let findings = |review: &Option<Arc<Review>>| {
            review
                .iter()
                .flat_map(|r| &r.dimensions)
                .map(|d| Arc::as_ptr(&d.findings))
                .collect::<Vec<_>>()
        };
        if findings(&review) != findings(&self.review) {
            self.overlaps = review.as_deref().map(overlap::find).unwrap_or_default();
        }
        let focused = self
            .panes
            .get(self.focus)
            .map(|pane| pane.log.source.clone());
        let mut old = std::mem::take(&mut self.panes);
        let followed = sources(&old);
        for (review, dimension) in review
            .iter()
            .flat_map(|review| review.dimensions.iter().map(move |d| (review, d)))
        {
            let mut pane = old
                .extract_if(.., |pane| pane.log.source == dimension.log())
                .next()
                .unwrap_or_else(|| DimensionPane::new(dimension.log()));
            pane.sync(review, dimension, &self.overlaps);
            self.panes.push(pane);
        }

        if sources(&self.panes) != followed {
            shared
                .effects
                .push(Effect::Follow(LogOwner::Review, sources(&self.panes)));
        }
        self.focus = self
            .panes
            .iter()
            .position(|pane| Some(&pane.log.source) == focused.as_ref())
            .unwrap_or(0);
        self.review = review;
        let text = self
            .selected()
            .map(|(dimension, finding)| finding::document(dimension, finding));
        match (&mut self.reader, text) {
            (Some(reader), Some(text)) => reader.update(text),
            _ => self.reader = None,
        }
    }

    fn dimension(&self) -> Option<&Dimension> {
        self.review.as_ref()?.dimensions.get(self.focus)
    }

    fn selected(&self) -> Option<(&Dimension, &DesignFinding)> {
        let dimension = self.dimension()?;
        Some((
            dimension,
            dimension
                .finding(self.panes.get(self.focus)?.findings.selection.key()?)
                .ok()?,
        ))
    }

    /// Moves to the first finding that is left to triage, unless the selected one can be.
    fn select_for_triage(&mut self) {
        let Some(review) = self.review.clone() else {
            return;
        };
        if self
            .selected()
            .is_some_and(|(dimension, finding)| !dimension.is_live() && finding.remains())
        {
            return;
        }
        if let Some((index, finding)) = review.untriaged().next() {
            self.focus = index;
            self.reader = None;
            self.panes[index]
                .findings
                .selection
                .want(finding.id.clone());
        }
    }

    fn open_picker(shared: &mut Shared) {
        let choice = |review: &Arc<Review>| {
            let when = review.started.map(|at| {
                shared
                    .cx
                    .zone
                    .to_datetime(at)
                    .strftime("%Y-%m-%d %H:%M  ")
                    .to_string()
            });
            let name = review
                .project
                .iter()
                .chain([&review.title])
                .cloned()
                .collect::<Vec<_>>()
                .join("/");
            PickerItem {
                text: Line::from(vec![
                    Span::styled(when.unwrap_or_default(), theme::QUIET),
                    Span::raw(name),
                ]),
                aside: Line::styled(
                    review.standing(),
                    if review.needs.is_empty() {
                        theme::PLAIN
                    } else {
                        theme::ATTENTION
                    },
                ),
                message: Message::go(Target::Review {
                    id: review.id.clone(),
                    dimension: None,
                }),
            }
        };
        let picker = Picker::new("Reviews", shared.snapshot.reviews.iter().map(choice));
        shared.open(picker);
    }

    fn navigate(&mut self, action: Action, shared: &mut Shared) {
        let count = self.panes.len().max(1);
        match action {
            Action::Left | Action::Right if self.reader.is_none() => {
                self.focus =
                    (self.focus + if action == Action::Left { count - 1 } else { 1 }) % count;
            }
            Action::Open => {
                self.reader = self
                    .selected()
                    .map(|(dimension, finding)| Pager::new(finding::document(dimension, finding)));
            }
            Action::Close => self.reader = None,
            Action::Zoom => self.is_zoomed = !self.is_zoomed,
            Action::Search if self.reader.is_some() => shared
                .open(Prompt::new(" Search this text: ", |text| {
                    Message::Review(ReviewMessage::Search(text))
                })),
            Action::Search => shared.open(Prompt::new(" Search this log: ", |text| {
                Message::Review(ReviewMessage::Search(text))
            })),
            Action::Copy => {
                if let Some((dimension, finding)) = self.selected() {
                    shared.copy(finding::for_pasting(dimension, finding));
                }
            }
            Action::Edit => {
                let finding = self.selected().map(|(_, finding)| finding.clone());
                if let Some(dimension) = self
                    .dimension()
                    .cloned()
                    .filter(|dimension| dimension.info.spec.is_some())
                {
                    shared.work(move |_| {
                        let (path, line) = dimension.place_in_spec(finding.as_ref());
                        Message::effect(Effect::OpenEditor { path, line })
                    });
                }
            }
            _ => match (&mut self.reader, self.panes.get_mut(self.focus)) {
                (Some(reader), _) => reader.act(action),
                (None, Some(pane)) if action == Action::Back => {
                    if pane.log.is_following() {
                        self.is_zoomed = false;
                    }
                    pane.log.follow();
                }
                (None, Some(pane)) => pane.act(action, shared),
                (None, None) => {}
            },
        }
    }
}

fn sources(panes: &[DimensionPane]) -> Vec<LogSource> {
    panes.iter().map(|pane| pane.log.source.clone()).collect()
}

impl Tab for ReviewTab {
    fn sync(&mut self, shared: &mut Shared) {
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

    fn scopes(&self, _: &Snapshot) -> Vec<Scope> {
        let mut scopes = Vec::new();
        if let Some(review) = self.review.as_ref().filter(|review| !review.watch_only) {
            scopes = decisions::scopes(
                review,
                self.dimension(),
                self.selected().map(|(_, finding)| finding),
            );
        }
        scopes.extend(self.review.as_ref().map(|_| {
            if self.reader.is_some() {
                Scope::Reading
            } else {
                Scope::Panes
            }
        }));
        scopes.push(Scope::Review);
        scopes
    }

    fn common_hints(&self) -> &'static [Action] {
        match (&self.review, &self.reader) {
            (None, _) => &[],
            (_, None) => &[Action::Right, Action::Open, Action::Search],
            (_, Some(_)) => &[Action::Edit, Action::Copy],
        }
    }

    fn act(&mut self, action: Action, shared: &mut Shared) {
        if action == Action::PickReview {
            return Self::open_picker(shared);
        }
        self.is_chosen = self
            .review
            .as_ref()
            .is_some_and(|review| self.is_chosen || review.stage == Stage::Finished);
        if action == Action::Triage {
            self.select_for_triage();
        }
        let finding = self.selected().map(|(_, finding)| finding);
        let handled = match &self.review {
            Some(review) => decisions::act(action, review, self.dimension(), finding, shared),
            None => Handled::No,
        };
        if handled == Handled::No {
            self.navigate(action, shared);
        }
    }

    fn click(&mut self, hit: ClickTarget, _: &mut Shared) {
        if let (ClickTarget::Pane(pane) | ClickTarget::Row { pane, .. }, None) = (hit, &self.reader)
        {
            self.focus = pane.min(self.panes.len().saturating_sub(1));
        }
        if let (ClickTarget::Row { row, .. }, Some(pane)) = (hit, self.panes.get_mut(self.focus)) {
            pane.findings.selection.choose(row);
        }
    }

    fn draw(&mut self, canvas: &mut Canvas<'_>, area: Rect) {
        let Some(review) = self.review.clone() else {
            let roots = phrase::list(
                canvas
                    .cx
                    .review_roots
                    .iter()
                    .map(|root| canvas.cx.abbreviate(root)),
            );
            let headline = if canvas.snapshot.is_complete {
                "No reviews yet"
            } else {
                "Looking for reviews…"
            };
            return canvas.empty(
                area,
                headline,
                &[format!(
                    "Watching {roots}. One that starts there will appear here."
                )],
                if canvas.snapshot.projects.is_empty() {
                    &[]
                } else {
                    &[Action::StartReview]
                },
            );
        };

        let area = canvas.take_lines(area, overview::header(canvas, &review, area.width));
        let area = banner::draw(canvas, area, &review, &self.overlaps);
        let title = self
            .selected()
            .map(|(dimension, finding)| format!("{}/{}", dimension.name, finding.id));
        if let Some((reader, title)) = self.reader.as_mut().zip(title) {
            return split::text_pane(canvas, area, true, &title, reader);
        }
        let areas = run_pane::lay_out(area, self.panes.len(), self.focus, self.is_zoomed);
        for (index, ((pane, dimension), area)) in self
            .panes
            .iter_mut()
            .zip(&review.dimensions)
            .zip(areas)
            .enumerate()
        {
            pane.draw(
                canvas,
                Place {
                    area,
                    pane: index,
                    is_focused: index == self.focus,
                },
                &review,
                dimension,
            );
        }
    }
}
