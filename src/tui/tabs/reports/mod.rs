//! The Reports tab. A report opens on how far it can be trusted, then on what has changed, and only then on its findings.

mod actions;
mod draw;
mod facet;
pub mod message;
mod pages;
mod sweep;
mod trust;

use std::collections::HashSet;
use std::mem::discriminant;
use std::path::PathBuf;
use std::sync::Arc;

use ratatui::layout::Rect;

use self::facet::Facet;
use self::message::ReportsMessage;
use self::sweep::SweepPanes;
use super::tab::Tab;
use crate::file::Stamp;
use crate::report::details::ReportDetails;
use crate::report::{self, Finding, ReportFile};
use crate::tui::canvas::{Canvas, ClickTarget};
use crate::tui::input::Handled;
use crate::tui::log_pages::LogNews;
use crate::tui::message::Message;

use crate::tui::keys::{Action, Scope};
use crate::tui::latest::Latest;
use crate::tui::shared::Shared;
use crate::tui::widgets::lines::Needle;
use crate::tui::widgets::list::Selection;
use crate::tui::widgets::pager::Pager;
use crate::tui::widgets::split::Side;
use crate::workflow::inbox::Attention;
use crate::workflow::project::Project;
use crate::workflow::snapshot::Snapshot;

/// A page that takes the whole tab.
struct ReportReader {
    title: String,
    pager: Pager,
    subject: Subject,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Subject {
    Finding,
    Document,
    /// The document, opened at one of the report's doubts.
    Doubt(usize),
    /// A comparison, the history or the overrides.
    Several,
}

/// A sweep that was seen running while the tab was shown.
struct WatchedSweep {
    newest_report: Option<String>,
}

#[derive(Default)]
pub struct ReportsTab {
    project: Option<Arc<Project>>,
    /// By file name.
    reports: Selection<String>,
    opened: Option<ReportDetails>,
    /// A report as it was stamped, at one of its project's revisions.
    opening: Latest<(PathBuf, Option<Stamp>, u64)>,
    /// By id, those that pass the filters.
    findings: Selection<String>,
    facets: Vec<Facet>,
    needle: Option<Needle>,
    ticked: HashSet<String>,
    focus: Side,
    reader: Option<ReportReader>,
    /// Words to open the document at, once it has been read.
    wanted_text: Option<String>,
    sweep: SweepPanes,
    watched_sweep: Option<WatchedSweep>,
}

impl ReportsTab {
    pub fn receive(&mut self, message: ReportsMessage, shared: &mut Shared) {
        match message {
            ReportsMessage::Opened(opened) => self.take_opened(*opened, shared),
            ReportsMessage::Search(text) => match &mut self.reader {
                Some(reader) => shared.remark = reader.pager.search(&text),
                None => {
                    self.needle = Needle::new(&text);
                    self.focus = Side::Detail;
                }
            },
            ReportsMessage::SearchAll(text) => self.search_all(text, shared),
            ReportsMessage::Toggle(facet) => self.toggle(facet),
        }
        self.filter();
    }

    pub fn take_log(&mut self, news: LogNews, shared: &mut Shared) {
        self.sweep.take_log(news, shared);
    }

    pub fn select(&mut self, file: &str, search: Option<String>, shared: &mut Shared) {
        self.start_over();
        self.reports.want(file.into());
        self.wanted_text = search;
        self.opening.expire();
        self.report_changed(shared);
    }

    /// Back to the newest report, with nothing opened or filtered.
    fn start_over(&mut self) {
        let Self {
            project,
            mut reports,
            opened,
            opening,
            sweep,
            ..
        } = std::mem::take(self);
        reports.choose(0);
        *self = Self {
            project,
            reports,
            opened,
            opening,
            sweep,
            ..Self::default()
        };
    }

    fn entry(&self) -> Option<&ReportFile> {
        self.project.as_ref()?.reports.get(self.reports.index()?)
    }

    /// The opened report, unless the selection has moved on from it.
    fn opened(&self) -> Option<&ReportDetails> {
        let entry = self.entry()?;
        self.opened
            .as_ref()
            .filter(|opened| opened.entry.path == entry.path)
    }

    fn finding(&self) -> Option<(&ReportDetails, &Finding)> {
        let opened = self.opened()?;
        Some((opened, opened.finding(self.findings.key()?)?))
    }

    /// The selected finding, unless a page about something else hides it.
    fn finding_in_sight(&self) -> Option<(&ReportDetails, &Finding)> {
        self.finding().filter(|_| {
            self.reader
                .as_ref()
                .is_none_or(|reader| reader.subject == Subject::Finding)
        })
    }

    fn load(&mut self, shared: &mut Shared) {
        let Some((project, entry)) = self.project.clone().zip(self.entry().cloned()) else {
            return;
        };
        if !self
            .opening
            .is_due((entry.path.clone(), entry.stamp, project.revision))
        {
            return;
        }
        shared.work(move |cx| {
            if report::latest(&project.reports).contains(&&entry) {
                // If this cannot be noted, the report merely stays in the Inbox.
                let _ = Attention::open_report(cx, &project.dir, &entry);
            }
            let previous = report::predecessor(&project.reports, &entry);
            let details = ReportDetails::new(cx, &project.dir, &entry, previous);
            Message::Reports(ReportsMessage::Opened(Box::new(details)))
        });
    }

    fn passes(&self, opened: &ReportDetails, finding: &Finding) -> bool {
        let path = finding
            .location
            .as_ref()
            .map_or("", |location| &location.path);
        let texts = [&finding.title, opened.detail(finding), path];
        self.facets.iter().all(|facet| facet.fits(finding))
            && self
                .needle
                .as_ref()
                .is_none_or(|needle| texts.iter().any(|text| needle.is_in(text)))
    }

    fn filter(&mut self) {
        let mut ids = Vec::new();
        if let Some(opened) = self.opened() {
            let passing = opened
                .report
                .items()
                .chain(&opened.report.resolved)
                .filter(|finding| self.passes(opened, finding));
            ids.extend(passing.map(|finding| finding.id.clone()));
        }
        self.findings.sync(ids);
    }

    fn report_changed(&mut self, shared: &mut Shared) {
        self.findings = Selection::default();
        self.ticked.clear();
        self.filter();
        self.load(shared);
    }

    /// Someone who has been watching a sweep, and is doing nothing else here, is shown its report.
    fn follow_sweep(&mut self, shared: &mut Shared) {
        let newest = self.reports.keys().first().cloned();
        if let Some(watched) = self
            .watched_sweep
            .take_if(|watched| watched.newest_report != newest)
            && self.reports.key() == watched.newest_report.as_ref()
            && self.reader.is_none()
            && shared.dialogs.is_empty()
        {
            self.start_over();
            shared.outcome.take_if(|(outcome, _)| outcome.is_ok());
        } else if self.is_sweeping() {
            self.watched_sweep = Some(WatchedSweep {
                newest_report: newest,
            });
        }
    }

    fn is_sweeping(&self) -> bool {
        self.project
            .as_ref()
            .is_some_and(|project| project.sweep.is_some())
    }

    fn navigate(&mut self, action: Action, shared: &mut Shared) {
        match (&mut self.reader, action) {
            (Some(_), Action::Close) => self.reader = None,
            (Some(reader), _) => reader.pager.act(action),
            (None, Action::Left | Action::Right) => self.focus = self.focus.other(),
            (None, Action::Back) if self.facets.is_empty() && self.needle.is_none() => {
                self.focus = Side::List;
            }
            (None, Action::Back) => {
                self.facets.clear();
                self.needle = None;
                self.filter();
            }
            (None, Action::ScrollDown | Action::NextMatch) => _ = self.findings.act(Action::Down),
            (None, Action::ScrollUp | Action::PreviousMatch) => _ = self.findings.act(Action::Up),
            (None, _) if self.focus == Side::Detail => _ = self.findings.act(action),
            (None, _) if self.reports.act(action) == Handled::Yes => self.report_changed(shared),
            (None, _) => {}
        }
    }

    fn take_opened(&mut self, opened: ReportDetails, shared: &mut Shared) {
        self.opening.arrived();
        self.opened = Some(opened);
        if let Some((opened, text)) = self.opened().zip(self.wanted_text.as_ref()) {
            let needle = Needle::new(text);
            let offset = needle
                .as_ref()
                .and_then(|needle| needle.offset_in(&opened.text));
            self.reader = Some(pages::document(opened, offset.unwrap_or(0), needle));
            self.wanted_text = None;
        }
        self.load(shared);
    }

    fn toggle(&mut self, facet: Facet) {
        let was_set = self.facets.contains(&facet);
        self.facets
            .retain(|other| discriminant(other) != discriminant(&facet));
        if !was_set {
            self.facets.push(facet);
        }
    }
}

impl Tab for ReportsTab {
    fn sync(&mut self, shared: &mut Shared) {
        let dir_of = |project: &Arc<Project>| project.dir.clone();
        let is_other_project = self.project.as_ref().map(dir_of) != shared.project().map(dir_of);
        self.project = shared.project().cloned();
        let entries = self
            .project
            .iter()
            .flat_map(|project| project.reports.iter());
        self.reports.sync(entries.map(|entry| entry.file.clone()));
        if is_other_project {
            self.start_over();
        }
        self.sweep.sync(
            self.project
                .as_ref()
                .and_then(|project| project.sweep.as_ref()),
            shared,
        );
        self.follow_sweep(shared);
        self.filter();
        self.load(shared);
    }

    /// Source files are not watched, and whether they have changed is part of what is shown.
    fn enter(&mut self, shared: &mut Shared) {
        self.opening.expire();
        self.sync(shared);
    }

    fn on_tab_key(&mut self, is_again: bool, shared: &mut Shared) {
        if is_again {
            self.start_over();
            self.report_changed(shared);
        }
    }

    fn scopes(&self, _: &Snapshot) -> Vec<Scope> {
        Scope::among([
            (Scope::Reading, self.reader.is_some()),
            (Scope::Sweep, self.is_sweeping()),
            (
                Scope::Unfinished,
                !self.is_sweeping()
                    && self.opened().is_some_and(|opened| {
                        !opened.report.unfinished_standard_units().is_empty()
                    }),
            ),
            (
                Scope::UnsureReport,
                self.opened().is_some_and(|opened| {
                    !opened.report.unsure.is_empty() && opened.report.error.is_none()
                }),
            ),
            (Scope::Reports, self.entry().is_some()),
            (Scope::ReportFinding, self.finding_in_sight().is_some()),
            (
                Scope::Sweeping,
                self.project.is_some() && !self.is_sweeping(),
            ),
        ])
    }

    fn common_hints(&self) -> &'static [Action] {
        match self.reader {
            Some(_) => &[Action::Search, Action::Edit],
            None if self.entry().is_none() => &[],
            None => &[Action::Right, Action::Open, Action::Edit],
        }
    }

    fn act(&mut self, action: Action, shared: &mut Shared) {
        self.perform(action, shared);
    }

    fn click(&mut self, hit: ClickTarget, shared: &mut Shared) {
        self.focus = Side::of(hit).unwrap_or(self.focus);
        match (hit, self.focus) {
            (ClickTarget::Row { row, .. }, Side::List) => {
                self.reports.choose(row);
                self.report_changed(shared);
            }
            (ClickTarget::Row { row, .. }, Side::Detail) => self.findings.choose(row),
            _ => {}
        }
    }

    fn draw(&mut self, canvas: &mut Canvas<'_>, area: Rect) {
        self.draw_all(canvas, area);
    }
}
