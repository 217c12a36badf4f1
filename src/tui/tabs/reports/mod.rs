//! The Reports tab. A report opens on how far it can be trusted, then on what has changed, and only then on its findings.

mod actions;
mod draw;
pub(super) mod evidence;
mod facet;
pub mod message;
mod navigate;
mod opened;
mod pages;
pub(super) mod rows;
mod tribunal;
mod trust;

use std::mem::discriminant;
use std::path::PathBuf;
use std::sync::Arc;

use ratatui::layout::Rect;

use self::facet::Facet;
use self::message::ReportsMessage;
use self::opened::{Listed, Opened};
use super::reviewer_panes::ReviewerPanes;
use super::tab::Tab;
use crate::file::Stamp;
use crate::report::details::ReportDetails;
use crate::report::{self, Finding, ReportFile};
use crate::tui::canvas::{Canvas, ClickTarget};
use crate::tui::keys::{Action, Scope};
use crate::tui::latest::Latest;
use crate::tui::log_pages::{LogNews, LogOwner};
use crate::tui::marking::MarkHistory;
use crate::tui::message::{Effect, Message};
use crate::tui::shared::Shared;
use crate::tui::widgets::lines::Needle;
use crate::tui::widgets::list::Selection;
use crate::tui::widgets::pager::Pager;
use crate::tui::widgets::split::Side;
use crate::workflow::inbox::Attention;
use crate::workflow::interest::Wanted;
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
    Document,
    /// The document, opened at one of the report's doubts.
    Doubt(usize),
    /// The agent's reading, the history or the overrides.
    Several,
}

/// A sweep that was seen running while the tab was shown.
struct WatchedSweep {
    newest_report: Option<String>,
}

/// A report is read again when any of this changes.
#[derive(PartialEq)]
struct Request {
    path: PathBuf,
    stamp: Option<Stamp>,
    revision: u64,
    compared_with: Option<String>,
    is_preview: bool,
}

#[derive(Default)]
pub struct ReportsTab {
    project: Option<Arc<Project>>,
    /// By file name.
    reports: Selection<String>,
    /// Where each of those is among the project's.
    order: Vec<usize>,
    opened: Option<Opened>,
    opening: Latest<Request>,
    /// The file name of the report to compare with.
    compared_with: Option<String>,
    /// Those that pass the filters.
    rows: Vec<Listed>,
    findings: Selection<String>,
    /// The evidence for the selected row, and whose it is.
    page: Pager,
    page_key: Option<(PathBuf, String)>,
    /// The evidence takes the whole tab.
    is_reading_page: bool,
    /// Each with its report's file name and its row's key.
    marks: MarkHistory<(String, String)>,
    facets: Vec<Facet>,
    needle: Option<Needle>,

    focus: Side,
    reader: Option<ReportReader>,
    /// Words to open the document at, once it has been read.
    wanted_text: Option<String>,
    sweep: ReviewerPanes,
    watched_sweep: Option<WatchedSweep>,
    /// The person has asked for a tribunal, which has yet to appear.
    awaits_tribunal: bool,
    /// It is drawn in the Inbox.
    is_preview: bool,
}

impl ReportsTab {
    pub fn receive(&mut self, message: ReportsMessage, shared: &mut Shared) {
        match message {
            ReportsMessage::Opened(opened) => self.take_opened(*opened, shared),
            ReportsMessage::Compare(file) => self.compare_with(Some(file), shared),
            ReportsMessage::Search(text) => match self.text_being_read() {
                Some(pager) => shared.remark = pager.search(&text),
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

    /// A mark has been written.
    pub fn read_again(&mut self, shared: &mut Shared) {
        self.opening.expire();
        self.load(shared);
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
            order,
            opened,
            opening,
            sweep,
            is_preview,
            ..
        } = std::mem::take(self);
        reports.choose(0);
        *self = Self {
            project,
            reports,
            order,
            opened,
            opening,
            sweep,
            is_preview,
            ..Self::default()
        };
    }

    fn entry(&self) -> Option<&ReportFile> {
        self.project
            .as_ref()?
            .reports
            .get(*self.order.get(self.reports.index()?)?)
    }

    /// What has been read, unless the selection has moved on from it.
    fn current(&self) -> Option<&Opened> {
        let entry = self.entry()?;
        self.opened
            .as_ref()
            .filter(|opened| opened.details.entry.path == entry.path)
    }

    fn opened(&self) -> Option<&ReportDetails> {
        Some(&self.current()?.details)
    }

    fn row(&self) -> Option<&Listed> {
        self.rows.get(self.findings.index()?)
    }

    /// With the report that it is from, which in a comparison may be the other one.
    fn finding(&self) -> Option<(&ReportDetails, &Finding)> {
        match self.row()? {
            Listed::Finding(listed) => Some((self.current()?.holder(listed), &listed.finding)),
            Listed::Reviewer(_) => None,
        }
    }

    /// The selected finding, unless a page about something else hides it.
    fn finding_in_sight(&self) -> Option<(&ReportDetails, &Finding)> {
        self.finding().filter(|_| self.reader.is_none())
    }

    fn text_being_read(&mut self) -> Option<&mut Pager> {
        match &mut self.reader {
            Some(reader) => Some(&mut reader.pager),
            None => self.is_reading_page.then_some(&mut self.page),
        }
    }

    fn load(&mut self, shared: &mut Shared) {
        let Some((project, entry)) = self.project.clone().zip(self.entry().cloned()) else {
            return;
        };
        let (compared_with, is_preview) = (self.compared_with.clone(), shared.is_previewing);
        let request = Request {
            path: entry.path.clone(),
            stamp: entry.stamp,
            revision: project.revision,
            compared_with: compared_with.clone(),
            is_preview,
        };
        if !self.opening.is_due(request) {
            return;
        }
        shared.work(move |cx| {
            // A preview must not take its own row out of the Inbox.
            if !is_preview && report::latest(&project.reports).contains(&&entry) {
                // If this cannot be noted, the report merely stays in the Inbox.
                let _ = Attention::open_report(cx, &project.dir, &entry);
            }
            let other = project
                .reports
                .iter()
                .find(|other| Some(&other.file) == compared_with.as_ref());
            let opened = Opened::read(cx, &project, &entry, other);
            Message::Reports(ReportsMessage::Opened(Box::new(opened)))
        });
    }

    fn compare_with(&mut self, file: Option<String>, shared: &mut Shared) {
        self.compared_with = file;
        self.reader = None;
        self.is_reading_page = false;
        self.focus = Side::Detail;
        self.load(shared);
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
        let is_filtered = !self.facets.is_empty() || self.needle.is_some();
        let mut rows = Vec::new();
        if let Some(opened) = self.current() {
            rows = opened.rows();
            rows.retain(|row| match row {
                Listed::Finding(listed) => self.passes(opened.holder(listed), &listed.finding),
                Listed::Reviewer(_) => !is_filtered,
            });
        }
        self.findings.sync(rows.iter().map(Listed::key));
        self.rows = rows;
        self.refresh_page();
    }

    fn refresh_page(&mut self) {
        let key = self.opened().zip(self.findings.key());
        let key = key.map(|(opened, row)| (opened.entry.path.clone(), row.clone()));
        let parts = self
            .current()
            .map(|opened| evidence::page(opened, self.row()))
            .unwrap_or_default();
        if key != self.page_key {
            self.page_key = key;
            self.page = Pager::default();
        }
        self.page.update(parts);
    }

    fn report_changed(&mut self, shared: &mut Shared) {
        self.findings = Selection::default();

        self.compared_with = None;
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
            shared.outcome.hide_good_news();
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

    fn take_opened(&mut self, opened: Opened, shared: &mut Shared) {
        self.opening.arrived();
        let other = |opened: &Opened| Some(opened.compared.as_ref()?.other.entry.path.clone());
        if self.opened.as_ref().and_then(other) != other(&opened) {
            self.findings = Selection::default();
        }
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
        let entries = shared.project().map_or(&[][..], |project| &project.reports);
        let is_short = !shared.is_previewing && entries.iter().any(|entry| entry.report.is_none());
        let wanted = self
            .project
            .as_ref()
            .filter(|_| is_short)
            .map(|project| Effect::Want(Wanted::Reports(project.dir.clone())));
        self.order = opened::by_date(entries);
        self.reports
            .sync(self.order.iter().map(|&index| entries[index].file.clone()));
        shared.effects.extend(wanted);
        if is_other_project {
            self.start_over();
        }
        self.sweep.sync(
            LogOwner::Reports,
            self.project.as_deref().and_then(Project::reviewers_at_work),
            shared,
        );
        self.is_preview = shared.is_previewing;
        self.follow_sweep(shared);
        self.follow_tribunal(shared);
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
        let mut scopes = Scope::among([
            (
                Scope::Reading,
                self.reader.is_some() || self.is_reading_page,
            ),
            (Scope::Undoable, self.marks.can_undo()),
            (
                Scope::Findings,
                self.reader.is_none() && !self.rows.is_empty(),
            ),
            (Scope::Sweep, self.is_sweeping()),
        ]);
        scopes.extend(self.tribunal_scopes());
        scopes.extend(Scope::among([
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
            (Scope::Marking, self.finding_in_sight().is_some()),
            (Scope::Sendable, self.finding_in_sight().is_some()),
            (Scope::Reports, self.entry().is_some()),
            (Scope::Exportable, self.opened().is_some()),
            (Scope::ReportFinding, self.finding_in_sight().is_some()),
            (
                Scope::Sweeping,
                self.project.is_some() && !self.is_sweeping(),
            ),
            (
                Scope::NoTribunal,
                self.project
                    .as_ref()
                    .is_some_and(|project| project.tribunal.is_none()),
            ),
        ]));
        scopes
    }

    fn common_hints(&self) -> &'static [Action] {
        match self.reader {
            Some(_) => &[Action::Search, Action::Edit],
            None if self.is_reading_page => &[Action::Search, Action::Edit],
            None if self.entry().is_none() => &[],
            None => &[Action::NextFinding, Action::Open, Action::Edit],
        }
    }

    fn act(&mut self, action: Action, shared: &mut Shared) {
        self.perform(action, shared);
        self.refresh_page();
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
        self.refresh_page();
    }

    fn draw(&mut self, canvas: &mut Canvas<'_>, area: Rect) {
        self.draw_all(canvas, area);
    }

    fn draw_preview(&mut self, canvas: &mut Canvas<'_>, area: Rect) {
        let area = self.draw_tribunal_bar(canvas, area);
        self.draw_with_evidence(canvas, area, None);
    }
}
