//! What the keys of the Reports tab do.

use ratatui::text::Line;

use super::{Facet, ReportsTab, Subject, pages};
use crate::core::Preview;
use crate::error::{Code, Error};
use crate::report::details::ReportDetails;
use crate::report::export::markdown;
use crate::report::marks::{self, Mark};
use crate::report::{Disposition, Finding, Severity, harvest};
use crate::text;
use crate::tui::dialogs::{Checklist, Compose, Menu, Picker, PickerItem, Prompt};
use crate::tui::event::{Effect, Event, Prepared, Target};
use crate::tui::keys::Action;
use crate::tui::shared::Shared;
use crate::tui::theme;
use crate::tui::widgets::lines::Needle;
use crate::tui::widgets::split::Side;
use crate::workflow::sweep;

const MAX_SEARCH_RESULTS: usize = 500;

impl ReportsTab {
    /// `None` if the action is not one of these, or has nothing to work on.
    pub(super) fn perform(&mut self, action: Action, shared: &mut Shared) -> Option<()> {
        let project = self.project.clone()?;
        match action {
            Action::Open if self.reader.is_some() => return None,
            Action::Open if self.focus == Side::List && self.finding().is_some() => {
                self.focus = Side::Detail
            }
            Action::Open if self.finding().is_some() => {
                self.reader = self
                    .finding()
                    .map(|(opened, finding)| pages::finding(opened, finding));
            }
            Action::Open | Action::Document => {
                let offset =
                    self.finding()
                        .filter(|_| self.focus == Side::Detail)
                        .map(|(_, finding)| {
                            finding
                                .detail
                                .as_ref()
                                .map_or(finding.offset, |span| span.start)
                        });
                self.reader = Some(pages::document(
                    self.opened()?,
                    offset.unwrap_or(0),
                    self.needle.clone(),
                ));
            }
            Action::Compare => self.reader = Some(pages::comparison(self.opened()?)),
            Action::History => self.reader = Some(pages::history(&project.reports)),
            Action::Overrides => self.reader = Some(pages::overrides(&project.overrides)),
            Action::Search if self.reader.is_some() => {
                shared.open(Prompt::search(" Search this text: "))
            }
            Action::Search => shared.open(Prompt::search(" Search these findings: ")),
            Action::SearchAll => {
                shared.open(Prompt::new(" Search every report: ", Event::SearchAll))
            }
            Action::Filter => shared.open(self.facet_picker()?),
            Action::Tick => {
                let id = self.findings.key()?.clone();
                if !self.ticked.remove(&id) {
                    self.ticked.insert(id);
                }
                self.findings.act(Action::Down);
                self.focus = Side::Detail;
            }
            Action::Copy => {
                let (opened, selected) = self.finding_in_sight()?;
                let ticked: Vec<_> = opened
                    .report
                    .items()
                    .filter(|finding| self.ticked.contains(&finding.id))
                    .collect();
                shared.copy(markdown::for_pasting(
                    opened,
                    &if ticked.is_empty() {
                        vec![selected]
                    } else {
                        ticked
                    },
                ));
            }
            Action::Edit => self.edit(shared)?,
            Action::Mark => shared.open(
                self.finding()
                    .map(|(opened, finding)| mark_menu(opened, finding))?,
            ),
            Action::Harvest => choose_harvest(self.opened()?, shared),
            Action::LinkedQuestion => {
                let ids = &self.opened()?.report.confirm_ids;
                let mentioned = project
                    .questions
                    .questions
                    .iter()
                    .filter(|question| ids.contains(&question.reference));
                let choice = |question: &crate::question::Question| PickerItem {
                    text: format!("{} {}", question.reference, question.title).into(),
                    aside: question.state.word().into(),
                    event: Event::Go(Target::Question(question.id.clone())),
                };
                shared.open(Picker::new(
                    "Questions that this report mentions (ids get reused)",
                    mentioned.map(choice),
                ));
            }
            Action::CancelSweep => {
                let live = project.sweep.clone()?;
                shared.propose(move |_| Ok(sweep::plan_cancel(&live)));
            }
            _ => return None,
        }
        Some(())
    }

    /// A finding opens at its own file if that is in the project, and anything else in the report.
    fn edit(&self, shared: &mut Shared) -> Option<()> {
        let opened = self.opened()?.clone();
        let finding = self.finding_in_sight().map(|(_, finding)| finding.clone());
        let document = self
            .reader
            .as_ref()
            .filter(|reader| reader.subject == Subject::Document);
        let offset = document.map_or(0, |reader| reader.pager.offset());
        shared.work(move |_| {
            let edit = |(path, line)| Effect::OpenEditor { path, line };
            let Some(finding) = finding else {
                return Event::Effect(edit(opened.place_in_report(offset)));
            };
            match opened.place(&finding) {
                Some(place) => Event::Effect(edit(place)),
                None => Event::Instead(
                    edit(opened.place_in_report(finding.offset)),
                    "That was the report: the finding names no file that is in this project.",
                ),
            }
        });
        Some(())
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
                event: Event::Facet(facet),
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
                    event: Event::Go(Target::Report {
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

fn mark_menu(opened: &ReportDetails, finding: &Finding) -> Menu {
    [
        ('c', Mark::Confirmed),
        ('x', Mark::Dismissed),
        ('d', Mark::Deferred),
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
        menu.item(key, mark.word(), Event::Open(Box::new(reason)))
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
    shared.prepare(move |_| {
        let candidates = harvest::unharvested(&project, candidates)?;
        if candidates.is_empty() {
            return Err(Error::new(
                Code::Empty,
                "this report has nothing new to harvest",
                why_none,
            ));
        }
        let preview = Preview::new("Harvest which findings?")
            .steps(candidates.iter().map(|candidate| &candidate.title));
        Ok(Prepared::Dialog(Box::new(Checklist::new(
            preview,
            opened_at,
            move |ticked| {
                let project = project.clone();
                let chosen = ticked
                    .into_iter()
                    .map(|index| candidates[index].clone())
                    .collect();
                Event::Propose(Box::new(move |_| harvest::plan(&project, chosen)))
            },
        ))))
    });
}
