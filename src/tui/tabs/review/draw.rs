//! Sharing the Review tab's room: the panes take what they need, and the evidence takes the rest.

use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::text::Line;

use super::{FIRST_PANE, ReviewTab, View, banner, finding, overview};
use crate::review::Review;
use crate::text::phrase;
use crate::tui::canvas::Canvas;
use crate::tui::keys::Action;
use crate::tui::widgets::list::Place;
use crate::tui::widgets::{run_pane, split};

/// A pane's border, its counts, and the rule above its log.
const PANE_TRIMMINGS: usize = 4;
const LOG_ROWS: usize = 4;
/// Enough for three findings and a line of log.
const LOWEST_PANE: usize = 6;

impl ReviewTab {
    pub(super) fn draw_review(&mut self, canvas: &mut Canvas<'_>, area: Rect, review: &Review) {
        let mut header = overview::header(canvas, review, area.width);
        // The banner of a decision says where the review stands.
        if area.height < 26 && !review.needs.is_empty() {
            header.truncate(1);
        }
        let area = canvas.take_lines(area, header);
        let area = banner::draw(canvas, area, review, &self.overlaps, &self.evidence);
        let panes = match self.view {
            View::Reading | View::Result => 0,
            View::Panes if !self.page.is_empty() => self.height_for_panes(area, review),
            View::Panes | View::Zoomed => area.height,
        };
        let [panes, page] =
            Layout::vertical([Constraint::Length(panes), Constraint::Fill(1)]).areas(area);
        if !panes.is_empty() {
            self.draw_panes(canvas, panes, review);
        }
        if !page.is_empty() {
            let title = match self.selected() {
                Some((dimension, finding)) => finding::title(dimension, finding),
                None => Line::raw("Result"),
            };
            split::text_pane(canvas, page, self.is_reading(), title, &mut self.page);
        }
    }

    fn height_for_panes(&self, area: Rect, review: &Review) -> u16 {
        let room = usize::from(area.height);
        let count = self.panes.len().max(1);
        let (width, folded) = if run_pane::fit_side_by_side(area.width, count) {
            (area.width / u16::try_from(count).unwrap_or(1), 0)
        } else {
            (area.width, count - 1)
        };
        let most = if room < 16 {
            room / 3
        } else {
            (room * 9 / 20).max(LOWEST_PANE + folded)
        };
        let for_findings = most.saturating_sub(PANE_TRIMMINGS + LOG_ROWS + folded);
        let panes = self.panes.iter().zip(&review.dimensions);
        let wanted =
            panes.map(|(pane, dimension)| pane.rows_wanted(dimension, width, for_findings));
        let height = match wanted.max() {
            // Until something is found, the logs are what there is to see.
            Some(0) | None => most.max(room * 3 / 5),
            Some(rows) => {
                let warnings = review
                    .dimensions
                    .iter()
                    .map(|dimension| dimension.warnings().len());
                most.min(PANE_TRIMMINGS + warnings.max().unwrap_or(0) + rows + LOG_ROWS + folded)
            }
        };
        u16::try_from(height.max(4)).unwrap_or(area.height)
    }

    fn draw_panes(&mut self, canvas: &mut Canvas<'_>, area: Rect, review: &Review) {
        let areas = run_pane::lay_out(
            area,
            self.panes.len(),
            self.focus,
            self.view == View::Zoomed,
        );
        for (index, (pane, area)) in self.panes.iter_mut().zip(areas).enumerate() {
            let place = Place {
                area,
                pane: FIRST_PANE + index,
                is_focused: index == self.focus,
            };
            let has_selection = place.is_focused && !self.is_on_dimension;
            pane.draw(
                canvas,
                place,
                has_selection,
                review,
                &review.dimensions[index],
            );
        }
    }
}

pub fn empty(canvas: &mut Canvas<'_>, area: Rect) {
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
    let looked = format!("Watching {roots}. One that starts there will appear here.");
    let offers: &[Action] = if canvas.snapshot.projects.is_empty() {
        &[]
    } else {
        &[Action::StartReview]
    };
    canvas.empty(area, headline, &[looked], offers);
}
