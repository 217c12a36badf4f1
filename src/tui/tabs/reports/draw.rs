//! Drawing the Reports tab.

use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::{ReportsTab, pages, trust};
use crate::report::details::ReportDetails;
use crate::report::{Extent, Finding, Report, ReportFile, ReportKind, Trust};
use crate::tui::canvas::Canvas;
use crate::tui::keys::Action;
use crate::tui::shared::NO_PROJECT;
use crate::tui::theme;
use crate::tui::widgets::list::Place;
use crate::tui::widgets::pager::{Pager, mark_open_items};
use crate::tui::widgets::split::{self, Side};
use crate::tui::widgets::{badge, lines};
use crate::workflow::project::Project;

impl ReportsTab {
    pub(super) fn draw_all(&mut self, canvas: &mut Canvas<'_>, mut area: Rect) {
        if let Some(reader) = &mut self.reader {
            return split::text_pane(canvas, area, true, &reader.title, &mut reader.pager);
        }
        let Some(project) = self.project.clone() else {
            return canvas.empty(area, "No reports", &[NO_PROJECT.into()], &[]);
        };
        if let Some(live) = &project.sweep {
            area = self.sweep.draw(canvas, area, live);
        }
        if project.reports.is_empty() {
            let looked = format!(
                "Watching {}/.codearbiter/checkpoints.",
                canvas.cx.abbreviate(&project.dir)
            );
            return canvas.empty(area, "No reports yet", &[looked], &[Action::Sweep]);
        }
        let [list, detail] = split::split(area, project.reports.len());
        self.draw_list(canvas, list, &project);
        self.draw_report(canvas, detail);
    }

    fn draw_list(&mut self, canvas: &mut Canvas<'_>, area: Rect, project: &Project) {
        let place = Side::List.frame(canvas, area, self.focus == Side::List, "Checkpoint reports");
        self.reports
            .draw_items(canvas, place, |row| list_row(&project.reports[row]));
        let overrides = &project.overrides;
        let is_quiet = overrides.since_checkpoint == Some(0) && overrides.warnings.is_empty();
        let words = format!("{} since the last", overrides.words());
        canvas.footnote(
            area,
            Line::styled(
                words,
                if is_quiet {
                    theme::QUIET
                } else {
                    theme::WARNING
                },
            ),
            self.reports.below(),
        );
    }

    fn draw_report(&mut self, canvas: &mut Canvas<'_>, area: Rect) {
        let Some(entry) = self.entry() else { return };
        let place = Side::Detail.frame(canvas, area, self.focus == Side::Detail, entry.name());
        let Some(report) = self
            .opened()
            .map(|opened| &opened.report)
            .or(entry.report.as_deref())
        else {
            return canvas.line(place.area, "Reading…");
        };
        let rest = canvas.take_lines(place.area, trust::lines(report, self.opened(), place.area));
        let rest = canvas.divider(rest, theme::QUIET, self.caption(report));
        self.draw_findings(
            canvas,
            Place {
                area: rest,
                ..place
            },
        );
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

    fn draw_findings(&mut self, canvas: &mut Canvas<'_>, place: Place) {
        let area = place.area;
        if self
            .opened()
            .is_some_and(|opened| !opened.report.recognised && opened.report.error.is_none())
        {
            return canvas.lines(
                area,
                [
                    Line::raw("The document can still be read."),
                    canvas.hint(Action::Document),
                ],
            );
        }
        let about = self
            .finding()
            .map(|(opened, finding)| pages::about(opened, finding));
        let Some(opened) = &self.opened else { return };

        let ids = self.findings.keys().to_vec();
        let room = if area.height < 12 {
            area.height
        } else {
            area.height / 2
        };
        let height = u16::try_from(ids.len()).unwrap_or(u16::MAX).min(room);
        self.findings.draw_items(
            canvas,
            Place {
                area: Rect { height, ..area },
                ..place
            },
            |row| {
                let Some(finding) = opened.finding(&ids[row]) else {
                    return Default::default();
                };
                (
                    finding_words(opened, finding, self.ticked.contains(&finding.id)),
                    finding_aside(opened, finding, area.width),
                )
            },
        );

        let rest = Rect {
            y: area.y + height,
            height: area.height - height,
            ..area
        };
        if let Some(about) = about.filter(|_| rest.height > 3) {
            let rest = canvas.divider(rest, theme::QUIET, Line::default());
            Pager::new(about).draw(canvas, rest);
        }
    }
}

fn list_row(entry: &ReportFile) -> (Line<'_>, Line<'_>) {
    let status = match &entry.report {
        None => Line::styled("…", theme::QUIET),
        Some(report) => standing(report),
    };
    let kind = if entry.kind == ReportKind::Tribunal {
        "tribunal "
    } else {
        ""
    };
    (format!("{kind}{}", entry.name()).into(), status)
}

fn standing(report: &Report) -> Line<'static> {
    let headline = report.headline();
    let style = if report.blocking() > 0 {
        theme::BAD
    } else {
        theme::WARNING
    };
    match report.trust() {
        Trust::Unsure(_) if report.error.is_none() => Line::styled(format!("? {headline}"), style),
        Trust::Unsure(_) | Trust::Incomplete(_) => {
            Line::styled(format!("▲ {headline}"), theme::BAD.bold())
        }
        Trust::Complete(Extent::Whole) if report.blocking() == 0 => Line::raw(headline),
        Trust::Complete(_) => Line::styled(headline, style),
    }
}

fn finding_words<'a>(opened: &ReportDetails, finding: &'a Finding, is_ticked: bool) -> Line<'a> {
    if opened.is_resolved(finding) {
        return Line::styled(format!("resolved {}", finding.title), theme::QUIET);
    }
    let mut words = vec![badge::of_severity(finding.severity)];
    if is_ticked {
        words.push(Span::styled("●", theme::KEY));
    }
    if opened.is_new(finding) {
        words.push(Span::styled(
            if opened.may_have_been_missed(finding) {
                "new?"
            } else {
                "new"
            },
            theme::ACCENT,
        ));
    }
    if finding.needs_triage {
        words.push("[NEEDS-TRIAGE]".into());
    }
    words.push(Span::raw(&finding.title));
    mark_open_items(lines::join(words, " "))
}

fn finding_aside(opened: &ReportDetails, finding: &Finding, width: u16) -> Line<'static> {
    let mut asides = Vec::new();
    if let Some(marking) = opened.mark(finding) {
        asides.push(Span::styled(marking.mark.word(), theme::ACCENT));
    }
    if opened.has_changed(finding) == Some(true) {
        asides.push(Span::styled("changed since", theme::WARNING));
    }
    if let Some(location) = finding.location.as_ref().filter(|_| width >= 90) {
        let place = location.to_string();
        asides.push(Span::styled(
            place.rsplit('/').next().unwrap_or_default().to_owned(),
            theme::QUIET,
        ));
    }
    lines::join(asides, "  ")
}
