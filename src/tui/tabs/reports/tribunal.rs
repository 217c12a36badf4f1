//! A tribunal in the Reports tab: starting it, its checkpoint, and what to file.

use std::sync::Arc;

use ratatui::layout::Rect;

use super::ReportsTab;
use crate::core::Preview;
use crate::report::{Report, ReportFile};
use crate::text::phrase;
use crate::tui::canvas::Canvas;
use crate::tui::dialogs::Checklist;
use crate::tui::keys::{Action, Scope};
use crate::tui::message::{Message, Prepared};
use crate::tui::shared::Shared;
use crate::tui::theme;
use crate::workflow::project::Project;
use crate::workflow::tribunal::{self, OpenTribunal, TribunalRequest, filing};

impl ReportsTab {
    /// A preview of another report must not decide it.
    fn open_tribunal(&self) -> Option<&OpenTribunal> {
        let open = self.project.as_ref()?.tribunal.as_ref()?;
        (!self.is_preview || self.reports.key() == Some(&open.id)).then_some(open)
    }

    pub(super) fn shows_live_tribunal(&self) -> bool {
        self.open_tribunal()
            .is_some_and(|open| open.live.is_some() && self.reports.key() == Some(&open.id))
    }

    fn fileable_report(&self) -> Option<&Report> {
        self.entry()?
            .report
            .as_deref()
            .filter(|report| report.to_file > 0 || report.awaits_filing)
    }

    pub(super) fn tribunal_scopes(&self) -> Vec<Scope> {
        let (open, report) = (self.open_tribunal(), self.fileable_report());
        Scope::among([
            (
                Scope::TribunalCheckpoint,
                open.is_some_and(|open| open.is_at_checkpoint),
            ),
            (
                Scope::InterruptedTribunal,
                open.is_some_and(|open| open.live.is_none()),
            ),
            (Scope::Tribunal, open.is_some()),
            (
                Scope::Fileable,
                report.is_some_and(|report| report.to_file > 0),
            ),
            (
                Scope::Filing,
                report.is_some_and(|report| report.awaits_filing),
            ),
        ])
    }

    /// The one that the person has just started is selected as it appears. No other takes the selection.
    pub(super) fn follow_tribunal(&mut self, shared: &mut Shared) {
        let open = self
            .project
            .as_ref()
            .and_then(|project| project.tribunal.as_ref());
        if let Some(id) = open
            .map(|open| open.id.clone())
            .filter(|id| self.awaits_tribunal && self.reports.keys().contains(id))
        {
            self.select(&id, None, shared);
        }
    }

    pub(super) fn act_on_tribunal(
        &mut self,
        action: Action,
        project: Arc<Project>,
        shared: &mut Shared,
    ) {
        let entry = self.entry().cloned();
        match (action, entry) {
            (Action::HoldTribunal | Action::ResumeTribunal, _) => {
                self.awaits_tribunal = true;
                let request = TribunalRequest {
                    resumes: action == Action::ResumeTribunal,
                    ..TribunalRequest::default()
                };
                shared.propose(move |cx| tribunal::plan_detached(cx, &project.dir, request));
            }
            (Action::GoOn, _) => shared.propose(move |cx| tribunal::plan_go_on(cx, &project.dir)),
            (Action::StopTribunal, _) => {
                shared.propose(move |cx| tribunal::plan_stop(cx, &project.dir))
            }
            (Action::DropLenses, _) => choose_lenses(project, shared),
            (Action::FileIssues, Some(entry)) => choose_findings(project, entry, shared),
            (Action::FileNone, Some(entry)) => {
                shared.propose(move |_| filing::plan_none(&project.dir, &entry))
            }
            _ => self.navigate(action, shared),
        }
    }

    /// Draws what a tribunal asks, if anything, and returns the room above it.
    pub(super) fn draw_tribunal_bar(&self, canvas: &mut Canvas<'_>, area: Rect) -> Rect {
        let (style, title, words, keys): (_, _, _, &[_]) =
            match (self.open_tribunal(), self.fileable_report()) {
                (Some(open), _) if open.live.is_none() => (
                    theme::WARNING,
                    "Tribunal interrupted",
                    open.words(),
                    &[Action::ResumeTribunal, Action::StopTribunal],
                ),
                (Some(open), _) if open.is_at_checkpoint => (
                    theme::ATTENTION,
                    "Checkpoint",
                    format!("{}, still spending", open.words()),
                    &[Action::GoOn, Action::DropLenses, Action::StopTribunal],
                ),
                (Some(open), _) => (
                    theme::PLAIN,
                    "Tribunal",
                    open.words(),
                    &[Action::StopTribunal],
                ),
                (None, Some(report)) if report.awaits_filing => (
                    theme::ATTENTION,
                    "File issues?",
                    format!(
                        "{} to choose from",
                        phrase::count(report.to_file, "finding")
                    ),
                    &[Action::FileIssues, Action::FileNone],
                ),
                (None, _) => return area,
            };
        canvas.bar(area, style, title, &[words.into()], keys)
    }
}

fn choose_lenses(project: Arc<Project>, shared: &mut Shared) {
    let pending = project
        .tribunal
        .iter()
        .flat_map(|open| open.pending.clone())
        .collect::<Vec<_>>();
    let preview = Preview::new("Drop which lenses?").steps(&pending);
    shared.open(Checklist::new(preview, shared.now.instant, move |ticked| {
        let chosen = ticked
            .into_iter()
            .map(|index| pending[index].clone())
            .collect();
        Message::propose(move |cx| tribunal::plan_drop(cx, &project.dir, chosen))
    }));
}

fn choose_findings(project: Arc<Project>, entry: ReportFile, shared: &mut Shared) {
    let opened_at = shared.now.instant;
    shared.prepare(move |_| {
        let (ids, lines): (Vec<_>, Vec<_>) = filing::candidates(&entry)?.into_iter().unzip();
        let preview = Preview::new("File which findings? You see each issue next").steps(lines);
        Ok(Prepared::Dialog(Box::new(Checklist::new(
            preview,
            opened_at,
            move |ticked| {
                let chosen = Vec::from_iter(ticked.into_iter().map(|index| ids[index].clone()));
                Message::propose(move |cx| filing::plan(cx, &project.dir, &entry, &chosen, None))
            },
        ))))
    });
}
