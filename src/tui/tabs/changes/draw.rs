//! Drawing the Changes tab. Its panes keep their sizes however many files there are, so that the code never jumps.

use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::text::{Line, Span};

use super::{ChangesTab, RowKey, feedback, rows};
use crate::changes::viewed::Viewed;
use crate::changes::{ChangeSet, Since};
use crate::report::unit;
use crate::text::phrase;
use crate::tui::canvas::Canvas;
use crate::tui::keys::Action;
use crate::tui::sending::Ticks;
use crate::tui::shared::NO_PROJECT;
use crate::tui::tabs::reports;
use crate::tui::theme;
use crate::tui::widgets::lines;
use crate::tui::widgets::split::{self, Side};

const SIDE_BY_SIDE_FROM: u16 = 96;

impl ChangesTab {
    pub(super) fn draw_all(&mut self, canvas: &mut Canvas<'_>, area: Rect) {
        let warnings = match &self.changes {
            _ if self.followed.is_none() => {
                return canvas.empty(area, "No changes", &[NO_PROJECT.into()], &[]);
            }
            None => return canvas.empty(area, "Looking…", &[], &[]),
            Some(Err(error)) if self.feedback.is_empty() => {
                let offers =
                    Vec::from_iter((self.since != Since::Head).then_some(Action::SwitchBase));
                return canvas.empty(
                    area,
                    "The changes cannot be shown",
                    &[error.to_string()],
                    &offers,
                );
            }
            Some(Err(error)) => &vec![error.to_string()],
            Some(Ok(set)) => &set.warnings,
        };
        let warnings = warnings
            .iter()
            .map(|warning| Line::styled(format!(" ▲ {warning}"), theme::WARNING));
        let standing = self.review_line().filter(|_| !self.rows.keys().is_empty());
        let standing = standing.map(|line| lines::join([Line::raw(" "), line], ""));
        let mut area = canvas.take_lines(area, warnings.chain(standing).collect());
        if let Some(live) = self.live_review().cloned().filter(|_| !self.is_zoomed) {
            area = self.reviewers.draw(canvas, area, &live);
        }
        if let Some(set) = self.set().filter(|_| self.rows.keys().is_empty()) {
            return draw_empty(canvas, area, set);
        }
        let [list, page] = if self.is_zoomed {
            [Rect::ZERO, area]
        } else if area.width >= SIDE_BY_SIDE_FROM {
            let width = (area.width * 3 / 10).clamp(34, 46);
            Layout::horizontal([Constraint::Length(width), Constraint::Fill(1)]).areas(area)
        } else {
            let height = (area.height / 5).max(1) + 2;
            Layout::vertical([Constraint::Length(height), Constraint::Fill(1)]).areas(area)
        };
        if !list.is_empty() {
            self.draw_list(canvas, list);
        }
        self.draw_page(canvas, page);
    }

    pub(super) fn draw_page(&mut self, canvas: &mut Canvas<'_>, area: Rect) {
        let title = if let Some(one) = self.selected_feedback() {
            lines::join([Span::raw(one.place()), feedback::state(one)], " · ")
        } else if let Some((_, finding)) = self.selected_finding() {
            phrase::list(finding.units.iter().map(|name| unit::short(name))).into()
        } else {
            self.file()
                .map(|file| file.path().to_owned())
                .unwrap_or_default()
                .into()
        };
        split::text_pane(
            canvas,
            area,
            self.focus == Side::Detail,
            title,
            &mut self.page,
        );
    }

    fn row(
        &self,
        index: usize,
        key: &RowKey,
        ticks: &Ticks,
        width: u16,
    ) -> Option<(Line<'static>, Line<'static>)> {
        Some(match key {
            RowKey::File(_) => {
                let file = self.files().get(index)?;
                rows::of_file(
                    file,
                    self.feedback_on(file).next().is_some(),
                    self.was_reviewed(file),
                    width,
                )
            }
            RowKey::Finding(id) => {
                let (details, finding) = self.finding_called(id)?;
                reports::rows::of_finding(details, finding, None, ticks, width)
            }
            RowKey::Feedback(id) => {
                rows::of_feedback(self.feedback.iter().find(|one| one.id == *id)?)
            }
        })
    }

    fn draw_list(&mut self, canvas: &mut Canvas<'_>, area: Rect) {
        let title = self.set().map_or("Feedback".into(), ChangeSet::title);
        let place = Side::List.frame(canvas, area, self.focus == Side::List, title);
        let mut selection = std::mem::take(&mut self.rows);
        let (keys, ticks) = (selection.keys().to_vec(), canvas.ticks);
        selection.draw_items(canvas, place, |index| {
            self.row(index, &keys[index], ticks, place.area.width)
                .unwrap_or_default()
        });
        self.rows = selection;
        let Some(set) = self.set() else { return };
        let (added, removed) = set.size();
        let viewed = set
            .files
            .iter()
            .filter(|file| file.viewed == Viewed::Yes)
            .count();
        let viewed = if viewed > 0 {
            format!("{viewed} viewed")
        } else {
            String::new()
        };
        let totals = [
            lines::size_of_change(added, removed),
            Line::styled(viewed, theme::QUIET),
        ];
        canvas.footnote(area, lines::join(totals, " · "), self.rows.below());
    }
}

fn draw_empty(canvas: &mut Canvas<'_>, area: Rect, set: &ChangeSet) {
    let headline = match &set.base {
        _ if set.unread > 0 => "Looking…".into(),
        Some(base) => format!("Nothing has changed since {}", base.trunk),
        None => "Nothing is uncommitted".into(),
    };
    let looked = format!(
        "Watching {}. Each edit appears here as it is made.",
        canvas.cx.abbreviate(&set.checkout)
    );
    canvas.empty(
        area,
        &headline,
        &[looked],
        &[Action::SwitchBase, Action::PickCheckout],
    );
}
