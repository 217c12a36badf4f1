//! The Reports tab. A report opens on how far it can be trusted, then on what has changed, and only then on its findings.

mod actions;
mod draw;
mod pages;

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Arc;

use ratatui::layout::Rect;

use super::Tab;
use crate::report::opened::Opened;
use crate::report::{self, Disposition, Entry, Finding, Severity};
use crate::system::file::Stamp;
use crate::tui::canvas::{Canvas, Hit};
use crate::tui::desk::Desk;
use crate::tui::event::Event;
use crate::tui::keys::{Action, Scope};
use crate::tui::widgets::lines::Needle;
use crate::tui::widgets::list::Selection;
use crate::tui::widgets::pager::Pager;
use crate::tui::widgets::split::{DETAIL, LIST};
use crate::workflow::inbox::Attention;
use crate::workflow::project::Project;
use crate::workflow::world::World;

/// What the person can narrow the findings by. Choosing one again lifts it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Facet {
    Severity(Severity),
    Unit(String),
    Disposition(Disposition),
}

impl Facet {
    fn word(&self) -> &str {
        match self {
            Self::Severity(severity) => severity.word(),
            Self::Unit(name) => report::unit::short(name),
            Self::Disposition(disposition) => disposition.word(),
        }
    }

    fn fits(&self, finding: &Finding) -> bool {
        match self {
            Self::Severity(severity) => finding.severity == *severity,
            Self::Unit(name) => finding.units.contains(name),
            Self::Disposition(disposition) => finding.disposition == Some(*disposition),
        }
    }
}

/// A page that takes the whole tab.
struct Reader {
    title: String,
    pager: Pager,
    is_document: bool,
}

#[derive(Default)]
pub struct ReportsTab {
    project: Option<Arc<Project>>,
    reports: Selection<String>,
    files: Vec<String>,
    opened: Option<Opened>,
    /// What `opened` was last asked for, and whether the reply has still to come.
    requested: Option<(PathBuf, Option<Stamp>, u64)>,
    is_loading: bool,
    findings: Selection<String>,
    /// The ids of the findings that pass the filters.
    ids: Vec<String>,
    facets: Vec<Facet>,
    needle: Option<Needle>,
    ticked: HashSet<String>,
    focus: usize,
    reader: Option<Reader>,
    /// Words to open the document at, once it has been read.
    wanted_text: Option<String>,
}

impl ReportsTab {
    pub fn select(&mut self, file: &str, search: Option<String>) {
        self.reports.want(file.into());
        (self.wanted_text, self.reader) = (search, None);
    }

    fn entry(&self) -> Option<&Entry> {
        self.project.as_ref()?.reports.get(self.reports.index()?)
    }

    /// The opened report, unless the selection has moved on from it.
    fn opened(&self) -> Option<&Opened> {
        self.opened
            .as_ref()
            .filter(|opened| self.entry().is_some_and(|entry| entry.path == opened.entry.path))
    }

    fn finding(&self) -> Option<(&Opened, &Finding)> {
        let opened = self.opened()?;
        Some((opened, opened.finding(self.findings.key()?)?))
    }

    /// One request at a time, so that holding a key builds no backlog.
    fn load(&mut self, desk: &mut Desk) {
        let Some((project, entry)) =
            self.project.clone().zip(self.entry().cloned()).filter(|_| !self.is_loading)
        else {
            return;
        };
        let wanted = Some((entry.path.clone(), entry.stamp, project.revision));
        if std::mem::replace(&mut self.requested, wanted.clone()) == wanted {
            return;
        }
        self.is_loading = true;
        desk.work(move |cx| {
            if project.reports.first() == Some(&entry) {
                // If this cannot be noted, the report merely stays in the Inbox.
                let _ = Attention::open_report(cx, project.dir.clone(), entry.file.clone());
            }
            Event::Opened(Box::new(Opened::new(
                cx,
                &project.dir,
                &entry,
                report::predecessor(&project.reports, &entry),
            )))
        });
    }

    fn filter(&mut self) {
        let passes = |opened: &Opened, finding: &Finding| {
            let texts = [
                finding.title.as_str(),
                opened.detail(finding),
                finding.location.as_ref().map_or("", |location| &location.path),
            ];
            self.facets.iter().all(|facet| facet.fits(finding))
                && self.needle.as_ref().is_none_or(|needle| texts.iter().any(|text| needle.is_in(text)))
        };
        self.ids = self
            .opened()
            .iter()
            .flat_map(|opened| opened.report.items().filter(|finding| passes(opened, finding)))
            .map(|finding| finding.id.clone())
            .collect();
        self.findings.sync(&self.ids);
    }

    fn report_changed(&mut self, desk: &mut Desk) {
        self.findings = Selection::default();
        self.ticked.clear();
        self.filter();
        self.load(desk);
    }

    fn navigate(&mut self, action: Action, desk: &mut Desk) {
        match (&mut self.reader, action) {
            (Some(_), Action::Close) => self.reader = None,
            (Some(reader), _) => drop(reader.pager.act(action)),
            (None, Action::Left | Action::Right) => {
                self.focus = if self.focus == LIST { DETAIL } else { LIST }
            }
            (None, Action::Back) if self.facets.is_empty() && self.needle.is_none() => self.focus = LIST,
            (None, Action::Back) => {
                (self.facets, self.needle) = (Vec::new(), None);
                self.filter();
            }
            (None, Action::ScrollDown | Action::NextMatch) => _ = self.findings.act(Action::Down, &self.ids),
            (None, Action::ScrollUp | Action::PreviousMatch) => _ = self.findings.act(Action::Up, &self.ids),
            (None, _) if self.focus == DETAIL => _ = self.findings.act(action, &self.ids),
            (None, _) => {
                if self.reports.act(action, &self.files) {
                    self.report_changed(desk);
                }
            }
        }
    }
}

impl Tab for ReportsTab {
    fn sync(&mut self, desk: &mut Desk) {
        self.project = desk.project().cloned();
        self.files = self
            .project
            .iter()
            .flat_map(|project| project.reports.iter())
            .map(|entry| entry.file.clone())
            .collect();
        self.reports.sync(&self.files);
        self.filter();
        self.load(desk);
    }

    /// Source files are not watched, and whether they have changed is part of what is shown.
    fn enter(&mut self, desk: &mut Desk) {
        self.requested = None;
        self.sync(desk);
    }

    fn scopes(&self, _: &World) -> Vec<Scope> {
        let is_sweeping = self.project.as_ref().is_some_and(|project| project.sweep.is_some());
        let scopes = [
            (Scope::Reading, self.reader.is_some()),
            (Scope::Sweep, is_sweeping),
            (Scope::Reports, self.entry().is_some()),
            (Scope::ReportFinding, self.finding().is_some()),
            (Scope::Sweeping, !is_sweeping),
        ];
        scopes.into_iter().filter_map(|(scope, applies)| applies.then_some(scope)).collect()
    }

    fn common_hints(&self) -> &'static [Action] {
        match self.reader {
            Some(_) => &[Action::Search, Action::Edit],
            None if self.files.is_empty() => &[],
            None => &[Action::Right, Action::Open, Action::Edit],
        }
    }

    fn act(&mut self, action: Action, desk: &mut Desk) {
        if self.perform(action, desk).is_none() {
            self.navigate(action, desk);
        }
    }

    fn click(&mut self, hit: Hit, desk: &mut Desk) {
        match hit {
            Hit::Row { pane: LIST, row } => {
                self.reports.choose(row, &self.files);
                self.report_changed(desk);
            }
            Hit::Row { row, .. } => self.findings.choose(row, &self.ids),
            _ => {}
        }
        if let Hit::Pane(pane) | Hit::Row { pane, .. } = hit {
            self.focus = pane;
        }
    }

    fn receive(&mut self, event: Event, desk: &mut Desk) {
        match (event, &mut self.reader) {
            (Event::Opened(opened), _) => {
                (self.opened, self.is_loading) = (Some(*opened), false);
                if let Some((opened, text)) = self.opened().zip(self.wanted_text.as_ref()) {
                    let offset = Needle::new(text).and_then(|needle| needle.offset_in(&opened.text));
                    (self.reader, self.wanted_text) =
                        (Some(pages::document(opened, offset.unwrap_or(0), Needle::new(text))), None);
                }
                self.load(desk);
            }
            (Event::Search(text), Some(reader)) => reader.pager.search_or_say(&text, desk),
            (Event::Search(text), None) => (self.needle, self.focus) = (Needle::new(&text), DETAIL),
            (Event::SearchAll(text), _) => self.search_all(text, desk),
            (Event::Facet(facet), _) => {
                let was_set = self.facets.contains(&facet);
                self.facets.retain(|other| std::mem::discriminant(other) != std::mem::discriminant(&facet));
                self.facets.extend((!was_set).then_some(facet));
            }
            _ => {}
        }
        self.filter();
    }

    fn draw(&mut self, canvas: &mut Canvas<'_>, area: Rect) {
        self.draw_all(canvas, area);
    }
}
