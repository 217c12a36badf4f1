//! What the keys of the Reports tab do.

use ratatui::text::Line;

use super::facet::Facet;
use super::message::ReportsMessage;
use super::{ReportsTab, Subject, pages, rows};
use crate::core::Mark;
use crate::core::Preview;
use crate::error::{Code, Error};
use crate::report::details::ReportDetails;
use crate::report::export::markdown;
use crate::report::marks;
use crate::report::{self, Disposition, Finding, ReportFile, Severity, harvest};
use crate::text;
use crate::tui::dialogs::{Checklist, Compose, Menu, Picker, PickerItem, Prompt};
use crate::tui::keys::Action;
use crate::tui::marking::{self, MarkPlans};
use crate::tui::message::AppMessage;
use crate::tui::message::Effect;
use crate::tui::message::Message;
use crate::tui::message::Prepared;
use crate::tui::sending::{self, Picked};
use crate::tui::shared::Shared;
use crate::tui::theme;
use crate::tui::widgets::lines::Needle;
use crate::tui::widgets::split::Side;
use crate::workflow::inbox::Target;
use crate::workflow::project::Project;
use crate::workflow::{read_report, sweep};

const MAX_SEARCH_RESULTS: usize = 500;

impl ReportsTab {
    pub(super) fn perform(&mut self, action: Action, shared: &mut Shared) {
        let Some(project) = self.project.clone() else {
            return;
        };
        if let Some(mark) = marking::mark_of(action) {
            return self.mark(mark, shared);
        }
        match action {
            Action::Open if self.reader.is_none() => self.open(),
            Action::UndoMark => self.undo_mark(shared),
            Action::Export => {
                if let Some(opened) = self.opened() {
                    shared.copy(markdown::markdown(opened));
                }
            }
            Action::Document => self.open_document(),
            Action::NextUnread => self.open_next_doubt(),
            Action::AgentReading => self.open_agent_reading(shared),
            Action::Compare => self.compare(&project, shared),
            Action::History => self.reader = Some(pages::history(&project.reports)),
            Action::Overrides => self.reader = Some(pages::overrides(&project.overrides)),
            Action::Search if self.reader.is_some() || self.is_reading_page => {
                shared.open(Prompt::new(" Search this text: ", |text| {
                    Message::Reports(ReportsMessage::Search(text))
                }))
            }
            Action::Search => shared.open(Prompt::new(" Search these findings: ", |text| {
                Message::Reports(ReportsMessage::Search(text))
            })),
            Action::SearchAll => shared.open(Prompt::new(" Search every report: ", |text| {
                Message::Reports(ReportsMessage::SearchAll(text))
            })),
            Action::Filter => {
                if let Some(picker) = self.facet_picker() {
                    shared.open(picker);
                }
            }
            Action::Tick => self.tick(shared),
            Action::SendFeedback => sending::send(project.dir.clone(), self.picked(), shared),
            Action::Copy => self.copy(shared),
            Action::Edit => self.edit(shared),
            Action::Mark => {
                if let Some((opened, finding)) = self.finding() {
                    shared.open(mark_menu(opened, finding));
                }
            }
            Action::Harvest => {
                if let Some(opened) = self.opened() {
                    choose_harvest(opened, shared);
                }
            }
            Action::LinkedQuestion => {
                if let Some(opened) = self.opened() {
                    shared.open(mentioned_questions(&project, opened));
                }
            }
            Action::Rerun => {
                if let Some(entry) = self.entry().cloned() {
                    shared.propose(move |cx| sweep::plan_detached_rerun(cx, &project.dir, &entry));
                }
            }
            Action::CancelSweep => {
                if let Some(live) = project.sweep.clone() {
                    shared.propose(move |_| Ok(sweep::plan_cancel(&live)));
                }
            }
            _ => self.act_on_tribunal(action, project, shared),
        }
    }

    /// One step further in: from the list to the findings, and from there to the one selected.
    fn open(&mut self) {
        match self.row() {
            Some(_) if self.focus == Side::List => self.focus = Side::Detail,
            Some(_) => self.is_reading_page = true,
            None => self.open_document(),
        }
    }

    /// The selection moves on, so that a list is judged with one key for each finding.
    fn mark(&mut self, mark: Mark, shared: &mut Shared) {
        let place = self
            .reports
            .key()
            .cloned()
            .zip(self.findings.key().cloned());
        let Some(((details, finding), place)) = self.finding_in_sight().zip(place) else {
            return;
        };
        let planner = MarkPlans::of_report_finding(details, finding, mark);
        self.marks.mark(place, shared, planner);
        self.move_among_findings(Action::Down);
    }

    fn undo_mark(&mut self, shared: &mut Shared) {
        if let Some((report, row)) = self.marks.undo(shared)
            && self.reports.key() == Some(&report)
        {
            self.findings.want(row);
            self.filter();
        }
    }

    /// With the report before, or if that is shown already or there is none, with one that the person chooses.
    fn compare(&mut self, project: &Project, shared: &mut Shared) {
        let Some(entry) = self.entry() else { return };
        if let Some(previous) =
            report::predecessor(&project.reports, entry).filter(|_| self.compared_with.is_none())
        {
            return self.compare_with(Some(previous.file.clone()), shared);
        }
        if project.reports.len() < 2 {
            return shared.remark("There is no other report to compare it with.");
        }
        let others = self.order.iter().map(|&index| &project.reports[index]);
        let choice = |other: &ReportFile| {
            let (name, aside) = rows::of_report(other, true);
            PickerItem {
                text: name,
                aside,
                message: Message::Reports(ReportsMessage::Compare(other.file.clone())),
            }
        };
        let choices = others.filter(|other| other.path != entry.path).map(choice);
        shared.open(Picker::new(
            format!("Compare {} with", entry.name()),
            choices,
        ));
    }

    fn open_document(&mut self) {
        let Some(details) = self.finding().map(|(details, _)| details).or(self.opened()) else {
            return;
        };
        let offset = match self.finding() {
            Some((_, finding)) if self.focus == Side::Detail => finding
                .detail
                .as_ref()
                .map_or(finding.offset, |span| span.start),
            _ => 0,
        };
        self.reader = Some(pages::document(details, offset, self.needle.clone()));
    }

    fn open_next_doubt(&mut self) {
        let next = match self.reader.as_ref().map(|reader| reader.subject) {
            Some(Subject::Doubt(shown)) => shown + 1,
            _ => 0,
        };
        self.reader = self.opened().and_then(|opened| pages::doubt(opened, next));
    }

    fn open_agent_reading(&mut self, shared: &mut Shared) {
        let Some(opened) = self.opened().cloned() else {
            return;
        };
        match &opened.agent_reading {
            Some(reading) => self.reader = Some(pages::agent_reading(&opened, reading)),
            None => shared.propose(move |cx| read_report::plan(cx, opened)),
        }
    }

    fn picked(&self) -> Option<Picked> {
        let (details, finding) = self.finding_in_sight()?;
        Some(Picked::of_report_finding(details, finding))
    }

    fn tick(&mut self, shared: &mut Shared) {
        if let Some(picked) = self.picked() {
            shared.ticks.toggle(picked);
            self.move_among_findings(Action::Down);
        }
    }

    fn copy(&self, shared: &mut Shared) {
        let Some((opened, selected)) = self.finding_in_sight() else {
            return;
        };
        let mut chosen: Vec<_> = opened
            .report
            .items()
            .filter(|finding| shared.ticks.has(&sending::tick_key(opened, finding)))
            .collect();
        if chosen.is_empty() {
            chosen.push(selected);
        }
        shared.copy(markdown::for_pasting(opened, &chosen));
    }

    /// A finding opens at its own file if that is in the project, and anything else in the report.
    fn edit(&self, shared: &mut Shared) {
        let holder = self.finding_in_sight().map(|(details, _)| details);
        let Some(opened) = holder.or(self.opened()).cloned() else {
            return;
        };
        let finding = self.finding_in_sight().map(|(_, finding)| finding.clone());
        let document = self
            .reader
            .as_ref()
            .filter(|reader| matches!(reader.subject, Subject::Document | Subject::Doubt(_)));
        let offset = document.map_or(0, |reader| reader.pager.prose.offset());
        shared.work(move |_| {
            let edit = |(path, line)| Effect::OpenEditor { path, line };
            let Some(finding) = finding else {
                return Message::effect(edit(opened.place_in_report(offset)));
            };
            match opened.place(&finding) {
                Some(place) => Message::effect(edit(place)),
                None => AppMessage::Instead(
                    edit(opened.place_in_report(finding.offset)),
                    "That was the report: the finding names no file that is in this project.",
                )
                .into(),
            }
        });
    }

    fn facet_picker(&self) -> Option<Picker> {
        let report = &self.opened()?.report;
        let units: std::collections::BTreeSet<_> =
            report.items().flat_map(|finding| &finding.units).collect();
        let facets = Severity::ALL
            .map(Facet::Severity)
            .into_iter()
            .chain(Disposition::ALL.map(Facet::Disposition))
            .chain(units.into_iter().cloned().map(Facet::Unit));
        let choice = |facet: Facet| {
            let count = report.items().filter(|finding| facet.fits(finding)).count();
            let is_set = self.facets.contains(&facet);
            let aside = Line::styled(
                if is_set {
                    "on; choose it to lift it".into()
                } else {
                    count.to_string()
                },
                theme::QUIET,
            );
            (count > 0 || is_set).then(|| PickerItem {
                text: facet.word().to_owned().into(),
                aside,
                message: Message::Reports(ReportsMessage::Toggle(facet)),
            })
        };
        Some(Picker::new("Show only", facets.filter_map(choice)))
    }

    pub(super) fn search_all(&self, words: String, shared: &mut Shared) {
        let Some((project, needle)) = self.project.clone().zip(Needle::new(&words)) else {
            return;
        };
        shared.prepare(move |_| {
            let matches = project.reports.iter().flat_map(|entry| {
                let choice = |line: &str| PickerItem {
                    text: text::shorten(line.trim_matches(['#', '|', '-', ' ']), 300)
                        .into_owned()
                        .into(),
                    aside: Line::styled(entry.name().to_owned(), theme::QUIET),
                    message: Message::go(Target::Report {
                        project: project.dir.clone(),
                        file: entry.file.clone(),
                        search: Some(text::shorten(line, 200).trim_end_matches('…').into()),
                    }),
                };
                entry
                    .text()
                    .lines()
                    .filter(|line| needle.is_in(line))
                    .map(choice)
                    .collect::<Vec<_>>()
            });
            Ok(Prepared::Dialog(Box::new(Picker::new(
                format!("\"{words}\" in every report"),
                matches.take(MAX_SEARCH_RESULTS),
            ))))
        });
    }
}

fn mentioned_questions(project: &Project, opened: &ReportDetails) -> Picker {
    let ids = &opened.report.confirm_ids;
    let mentioned = project
        .questions
        .questions
        .iter()
        .filter(|question| ids.contains(&question.reference));
    Picker::new(
        "Questions that this report mentions (ids get reused)",
        mentioned.map(PickerItem::of_question),
    )
}

fn mark_menu(opened: &ReportDetails, finding: &Finding) -> Menu {
    [
        ('c', Mark::Confirmed),
        ('x', Mark::Dismissed),
        ('d', Mark::Deferred),
        ('f', Mark::Fixed),
    ]
    .into_iter()
    .fold(Menu::new(&finding.title), |menu, (key, mark)| {
        let project = opened.project.clone();
        let name = opened.entry.name().to_owned();
        let finding = finding.clone();
        let (title, about, draft) = (
            format!("Why is it {}?", mark.word()),
            finding.title.clone(),
            format!("mark {} {}", project.display(), finding.id),
        );
        let reason = Compose::new(title, about, draft, move |_, reason| {
            Ok(marks::plan(&project, &name, &finding, mark, Some(&reason)))
        });
        menu.item(key, mark.word(), Message::open(reason))
    })
}

fn choose_harvest(opened: &ReportDetails, shared: &mut Shared) {
    let project = opened.project.clone();
    let candidates = harvest::candidates(opened);
    let opened_at = shared.now.instant;
    let why_none = if candidates.is_empty() {
        "Only DEFERRABLE and [NEEDS-TRIAGE] findings are offered."
    } else {
        "Every finding that can wait is in open-tasks.md already."
    };
    shared.prepare(move |cx| {
        let candidates = harvest::unharvested(cx, &project, candidates)?;
        if candidates.is_empty() {
            return Err(Error::new(
                Code::Empty,
                "this report has nothing new for open-tasks.md",
                why_none,
            ));
        }
        let preview = Preview::new("Add which findings to open-tasks.md?")
            .steps(candidates.iter().map(|candidate| &candidate.title));
        Ok(Prepared::Dialog(Box::new(Checklist::new(
            preview,
            opened_at,
            move |ticked| {
                let chosen = ticked
                    .into_iter()
                    .map(|index| candidates[index].clone())
                    .collect();
                Message::propose(move |cx| harvest::plan(cx, &project, chosen))
            },
        ))))
    });
}
