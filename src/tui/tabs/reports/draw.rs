//! Sharing the Reports tab's room: the lists take what they need, and the evidence takes the rest.

use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::text::{Line, Span};

use super::{ReportsTab, evidence, rows, trust};
use crate::report::Report;
use crate::tui::canvas::Canvas;
use crate::tui::keys::Action;
use crate::tui::shared::NO_PROJECT;
use crate::tui::tabs::reviewer_panes::ReviewerPanes;
use crate::tui::theme;
use crate::tui::widgets::lines;
use crate::tui::widgets::list::Place;
use crate::tui::widgets::split::{self, Side};
use crate::workflow::project::Project;

const SIDE_BY_SIDE_FROM: u16 = 96;
/// A border, and the rule above the findings.
const REPORT_TRIMMINGS: usize = 3;
const LOWEST_WITH_PANES: u16 = 24;
const FEWEST_FINDINGS: usize = 3;

impl ReportsTab {
    pub(super) fn draw_all(&mut self, canvas: &mut Canvas<'_>, mut area: Rect) {
        if let Some(reader) = &mut self.reader {
            return split::text_pane(canvas, area, true, &*reader.title, &mut reader.pager);
        }
        if self.is_reading_page {
            return self.draw_page(canvas, area);
        }
        let Some(project) = self.project.clone() else {
            return canvas.empty(area, "No reports", &[NO_PROJECT.into()], &[]);
        };
        area = self.draw_tribunal_bar(canvas, area);
        if let Some(live) = project.reviewers_at_work() {
            let needs_room = area.height < LOWEST_WITH_PANES
                && self.shows_live_tribunal()
                && !self.rows.is_empty();
            area = if needs_room {
                ReviewerPanes::draw_summary(canvas, area, live)
            } else {
                self.sweep.draw(canvas, area, live)
            };
        }
        if project.reports.is_empty() {
            let looked = format!(
                "Watching {}/.codearbiter/checkpoints.",
                canvas.cx.abbreviate(&project.dir)
            );
            return canvas.empty(
                area,
                "No reports yet",
                &[looked],
                &[Action::Sweep, Action::HoldTribunal],
            );
        }
        if area.width >= SIDE_BY_SIDE_FROM {
            return self.draw_with_evidence(canvas, area, Some(&project));
        }
        let rows = u16::try_from(project.reports.len()).unwrap_or(u16::MAX);
        let height = rows.min(area.height / 14).max(1) + 2;
        let [list, rest] =
            Layout::vertical([Constraint::Length(height), Constraint::Fill(1)]).areas(area);
        self.draw_list(canvas, list, &project);
        self.draw_with_evidence(canvas, rest, None);
    }

    /// The report above its evidence, with the list of `listed`'s reports beside it.
    pub(super) fn draw_with_evidence(
        &mut self,
        canvas: &mut Canvas<'_>,
        area: Rect,
        listed: Option<&Project>,
    ) {
        let list_width = listed.map_or(0, |_| (area.width / 4).clamp(32, 40));
        let head = self.head(area.width.saturating_sub(list_width + 4), area.height / 4);
        let room = usize::from(area.height);
        let least = head.len() + REPORT_TRIMMINGS + self.rows.len().min(FEWEST_FINDINGS);
        let reports = listed.map_or(0, |project| project.reports.len().min(8) + 2);
        let wanted = (head.len() + REPORT_TRIMMINGS + self.rows.len()).max(reports);
        let height = u16::try_from(wanted.min(room * 9 / 20).max(least)).unwrap_or(area.height);
        let [top, page] =
            Layout::vertical([Constraint::Length(height), Constraint::Fill(1)]).areas(area);
        let [list, report] =
            Layout::horizontal([Constraint::Length(list_width), Constraint::Fill(1)]).areas(top);
        if let Some(project) = listed {
            self.draw_list(canvas, list, project);
        }
        self.draw_report(canvas, report, head);
        self.draw_page(canvas, page);
    }

    fn draw_page(&mut self, canvas: &mut Canvas<'_>, area: Rect) {
        let title = self
            .current()
            .map(|opened| evidence::title(opened, self.row()));
        split::text_pane(
            canvas,
            area,
            self.is_reading_page,
            title.unwrap_or_default(),
            &mut self.page,
        );
    }

    fn draw_list(&mut self, canvas: &mut Canvas<'_>, area: Rect, project: &Project) {
        let place = Side::List.frame(canvas, area, self.focus == Side::List, "Reports");
        let order = &self.order;
        self.reports.draw_items(canvas, place, |row| {
            rows::of_report(&project.reports[order[row]], place.area.width >= 36)
        });
        let overrides = &project.overrides;
        let is_quiet = overrides.since_checkpoint == Some(0) && overrides.warnings.is_empty();
        let style = if is_quiet {
            theme::QUIET
        } else {
            theme::WARNING
        };
        canvas.footnote(
            area,
            Line::styled(overrides.words(), style),
            self.reports.below(),
        );
    }

    fn report(&self) -> Option<&Report> {
        let opened = self.opened().map(|opened| &opened.report);
        opened.or(self.entry()?.report.as_deref())
    }

    /// `most` bounds the lines about its reviewers.
    fn head(&self, width: u16, most: u16) -> Vec<Line<'static>> {
        match self.report() {
            Some(_) if self.shows_live_tribunal() => vec![Line::styled(
                "● Under way, so not yet complete",
                theme::WARNING,
            )],
            Some(report) => trust::lines(report, self.current(), width, most.into()),
            None => vec!["Reading…".into()],
        }
    }

    fn draw_report(&mut self, canvas: &mut Canvas<'_>, area: Rect, head: Vec<Line<'static>>) {
        let title = self
            .entry()
            .map(|entry| entry.name().to_owned())
            .unwrap_or_default();
        let is_focused = self.focus == Side::Detail;
        let place = Side::Detail.frame(canvas, area, is_focused, title);
        let rest = canvas.take_lines(place.area, head);
        let caption = self
            .report()
            .map(|report| self.caption(report))
            .unwrap_or_default();
        let rest = canvas.divider(rest, split::border(is_focused), caption);
        if let Some(opened) = &self.opened {
            let (listed, ticks) = (&self.rows, canvas.ticks);
            self.findings.draw_items(
                canvas,
                Place {
                    area: rest,
                    ..place
                },
                |index| {
                    let row = &listed[index];
                    rows::of_listed(opened, row, ticks, rest.width)
                },
            );
        }
        canvas.footnote(area, Line::default(), self.findings.below());
    }

    /// How many findings there are, and which filters hide some.
    fn caption(&self, report: &Report) -> Line<'static> {
        let is_sure = report.trust().is_complete();
        let tally = Span::styled(
            report.tally(),
            if is_sure {
                theme::STRONG
            } else {
                theme::WARNING
            },
        );
        let resolved = (!report.resolved.is_empty())
            .then(|| Span::styled(format!("{} resolved", report.resolved.len()), theme::QUIET));
        let facets = self.facets.iter().map(|facet| facet.word().to_owned());
        let filters = facets.chain(self.needle.iter().map(|needle| format!("/{}", needle.text)));
        let filters = filters.map(|filter| Span::styled(format!("only {filter}"), theme::WARNING));
        lines::join([tally].into_iter().chain(resolved).chain(filters), " · ")
    }
}
