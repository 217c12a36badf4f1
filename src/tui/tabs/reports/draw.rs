//! Drawing the Reports tab.

use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::text::{Line, Span};

use super::{ReportsTab, pages};
use crate::report::opened::Opened;
use crate::report::unit::{self, Status};
use crate::report::write::Ending;
use crate::report::{Entry, Kind, Report};
use crate::system::words;
use crate::tui::canvas::Canvas;
use crate::tui::keys::Action;
use crate::tui::theme;
use crate::tui::widgets::lines;
use crate::tui::widgets::list::Place;
use crate::tui::widgets::pager::{Pager, mark_open_items};
use crate::tui::widgets::split::{self, DETAIL, LIST};
use crate::workflow::sweep::run::Live;

impl ReportsTab {
    pub(super) fn draw_all(&mut self, canvas: &mut Canvas<'_>, mut area: Rect) {
        if let Some(reader) = &mut self.reader {
            return split::text_pane(canvas, area, true, &reader.title, &mut reader.pager);
        }
        if let Some(live) = self.project.as_ref().and_then(|project| project.sweep.as_ref()) {
            area = sweep_panes(canvas, area, live);
        }
        let Some(project) = self.project.clone().filter(|project| !project.reports.is_empty()) else {
            let looked = self.project.as_ref().map_or(
                "No project is open. Start ca-tui in one, or with -C.".into(),
                |project| {
                    format!("Watching {}/.codearbiter/checkpoints.", canvas.cx.abbreviate(&project.dir))
                },
            );
            return canvas.empty(area, "No reports yet", &[looked], &[Action::Sweep]);
        };
        let [list, detail] = split::split(area, project.reports.len());
        let inside = split::pane(canvas, list, LIST, self.focus == LIST, "Checkpoints");
        let place = Place { area: inside, pane: LIST, is_focused: self.focus == LIST };
        self.reports.draw_items(canvas, place, project.reports.len(), |row| list_row(&project.reports[row]));
        let has_overrides =
            project.overrides.since_checkpoint != Some(0) || !project.overrides.warnings.is_empty();
        canvas.footnote(
            list,
            Line::styled(
                format!("{} last", project.overrides.words()),
                if has_overrides { theme::WARNING } else { theme::QUIET },
            ),
            Line::default(),
        );

        let Some(entry) = self.entry().cloned() else { return };
        let inside = split::pane(canvas, detail, DETAIL, self.focus == DETAIL, entry.name());
        let Some(report) = self.opened().map(|opened| &opened.report).or(entry.report.as_deref()) else {
            return canvas.line(inside, "Reading…");
        };
        let rest = canvas.take_lines(inside, trust(report, self.opened(), inside));
        let filters = self
            .facets
            .iter()
            .map(|facet| facet.word().to_owned())
            .chain(self.needle.iter().map(|needle| format!("/{}", needle.text)));
        let tally = Span::styled(
            report.tally(),
            if report.recognised && !report.is_incomplete() { theme::STRONG } else { theme::WARNING },
        );
        let caption = lines::join(
            [tally]
                .into_iter()
                .chain(filters.map(|filter| Span::styled(format!("only {filter}"), theme::WARNING))),
            " · ",
        );
        let rest = canvas.divider(rest, theme::QUIET, caption);
        self.draw_findings(canvas, rest);
    }

    fn draw_findings(&mut self, canvas: &mut Canvas<'_>, area: Rect) {
        let about = self.finding().map(|(opened, finding)| pages::about(opened, finding));
        let Some(opened) =
            self.opened.as_ref().filter(|opened| self.reports.key() == Some(&opened.entry.file))
        else {
            return;
        };
        if !opened.report.recognised && opened.report.error.is_none() {
            return canvas
                .lines(area, [Line::raw("The document can still be read."), canvas.hint(Action::Document)]);
        }
        let rows = u16::try_from(self.ids.len()).unwrap_or(u16::MAX).min(if area.height < 12 {
            area.height
        } else {
            area.height / 2
        });
        let place =
            Place { area: Rect { height: rows, ..area }, pane: DETAIL, is_focused: self.focus == DETAIL };
        self.findings.draw_items(canvas, place, self.ids.len(), |row| {
            let Some(finding) = opened.finding(&self.ids[row]) else { return Default::default() };
            let flags = [
                (self.ticked.contains(&finding.id), "● ", theme::KEY),
                (opened.is_new(finding), "new ", theme::ACCENT),
                (finding.needs_triage, "[NEEDS-TRIAGE] ", theme::PLAIN),
            ];
            let flags = flags
                .into_iter()
                .filter(|(is_so, ..)| *is_so)
                .map(|(_, flag, style)| Span::styled(flag, style));
            let words = [pages::badge(finding.severity), " ".into()]
                .into_iter()
                .chain(flags)
                .chain([Span::raw(&finding.title)]);
            let asides = [
                opened.mark(finding).map(|marking| Span::styled(marking.mark.word(), theme::ACCENT)),
                (opened.has_changed(finding) == Some(true))
                    .then(|| Span::styled("changed since", theme::WARNING)),
                finding.location.as_ref().filter(|_| area.width >= 90).map(|location| {
                    Span::styled(
                        location.to_string().rsplit('/').next().unwrap_or_default().to_owned(),
                        theme::QUIET,
                    )
                }),
            ];
            (mark_open_items(words.collect()), lines::join(asides.into_iter().flatten(), "  "))
        });
        if let Some(about) = about.filter(|_| area.height - rows > 3) {
            let rest = canvas.divider(
                Rect { y: area.y + rows, height: area.height - rows, ..area },
                theme::QUIET,
                Line::default(),
            );
            Pager::new(about).draw(canvas, rest);
        }
    }
}

fn list_row(entry: &Entry) -> (Line<'_>, Line<'_>) {
    let status = match &entry.report {
        None => Line::styled("…", theme::QUIET),
        Some(report) if report.is_incomplete() || report.error.is_some() => {
            Line::styled(format!("▲ {}", report.headline()), theme::BAD.bold())
        }
        Some(report) if report.blocking() > 0 => Line::styled(report.headline(), theme::BAD),
        Some(report) => {
            Line::styled(report.headline(), if report.is_whole() { theme::PLAIN } else { theme::WARNING })
        }
    };
    (
        format!("{}{}", if entry.kind == Kind::Tribunal { "tribunal " } else { "" }, entry.name()).into(),
        status,
    )
}

/// Coverage first, with whatever did not finish the most prominent thing on the screen.
fn trust(report: &Report, opened: Option<&Opened>, area: Rect) -> Vec<Line<'static>> {
    let alarm = |word: &str, why: String| {
        lines::join(
            [Span::styled(format!(" ▲ {word} "), theme::ALARM), Span::styled(why, theme::BAD.bold())],
            " ",
        )
    };
    let mut text = vec![match &report.error {
        Some(why) => return lines::wrap(&alarm("UNREADABLE", why.clone()), area.width.into()),
        None if report.is_incomplete() => alarm("INCOMPLETE", report.coverage()),
        None if report.kind == Kind::Other && report.units.is_empty() => {
            Line::styled("This is not a sweep report, and names no units.", theme::WARNING)
        }
        None => Line::styled(
            report.coverage(),
            if report.is_whole() { theme::GOOD } else { theme::WARNING.bold() },
        ),
    }];
    let failures = report
        .units_with(Status::Incomplete)
        .map(|unit| format!("{}: {}", unit.name, unit.reason.as_deref().unwrap_or("no reason is given")));
    text.extend(
        failures
            .chain(report.doubts.iter().cloned())
            .map(|why| mark_open_items(Line::styled(format!("▲ {why}"), theme::BAD))),
    );

    // Units that ended alike share a line.
    let others = report
        .units
        .iter()
        .filter(|unit| unit.status != Status::Incomplete)
        .map(|unit| (pages::unit_mark(Some(unit)), unit.words(), unit.name.as_str()));
    let mut groups: Vec<(_, String, Vec<&str>)> = Vec::new();
    for (mark, words, name) in others
        .chain(report.absent_units().into_iter().map(|name| (pages::unit_mark(None), "absent".into(), name)))
    {
        match groups.iter_mut().find(|(_, same, _)| *same == words) {
            Some((.., names)) => names.push(unit::short(name)),
            None => groups.push((mark, words, vec![unit::short(name)])),
        }
    }
    text.extend(groups.iter().map(|((glyph, style), words, names)| {
        Line::from(vec![
            Span::styled(format!("{glyph} {}", names.join(", ")), *style),
            Span::raw(format!(": {words}")),
        ])
    }));
    let mut text = lines::wrap_all(&text, area.width);
    text.truncate(usize::from(area.height / 2).max(2));

    let anchors = opened.map(|opened| lines::join(opened.anchors(), " · "));
    let since = opened
        .and_then(|opened| opened.since.as_ref())
        .filter(|_| report.recognised)
        .map(|(previous, comparison)| Line::raw(format!("Since {previous}: {}", comparison.words())));
    let questions = (!report.confirm_ids.is_empty())
        .then(|| mark_open_items(format!("Mentions {}", words::list(&report.confirm_ids)).into()));
    let warnings =
        report.warnings.iter().take(3).map(|warning| Line::styled(format!("▲ {warning}"), theme::WARNING));
    text.extend(lines::wrap_all(
        &anchors.into_iter().chain(since).chain(questions).chain(warnings).collect::<Vec<_>>(),
        area.width,
    ));
    text
}

/// A pane for each unit of a sweep under way. Returns the room below them.
fn sweep_panes(canvas: &mut Canvas<'_>, area: Rect, live: &Live) -> Rect {
    let columns = if area.width >= 96 { 3 } else { 2 };
    let rows = live.state.units.len().div_ceil(columns);
    let height = u16::try_from(rows).unwrap_or(0) * (area.height / 7).clamp(3, 7);
    let [grid, rest] = Layout::vertical([Constraint::Length(height), Constraint::Fill(1)]).areas(area);
    let cells = Layout::vertical(vec![Constraint::Fill(1); rows]).split(grid);
    let cells = cells
        .iter()
        .flat_map(|row| Layout::horizontal(vec![Constraint::Fill(1); columns]).split(*row).to_vec());
    for (cell, (name, activity)) in cells.zip(live.state.units.iter().zip(&live.activity)) {
        let state = match live
            .state
            .results
            .iter()
            .find(|result| result.unit == *name)
            .map(|result| &result.ending)
        {
            Some(Ending::Done) => Span::styled("✓ done", theme::GOOD),
            Some(_) => Span::styled("▲ incomplete", theme::BAD.bold()),
            None if activity.is_empty() => Span::styled("○ queued", theme::QUIET),
            None => Span::styled("● running", theme::ACCENT),
        };
        let inside = canvas.frame(
            cell,
            theme::QUIET,
            lines::join([Span::styled(unit::short(name), theme::STRONG), state], " "),
            Line::default(),
        );
        canvas.lines(
            inside,
            activity[activity.len().saturating_sub(inside.height.into())..].iter().map(Line::raw),
        );
    }
    rest
}
