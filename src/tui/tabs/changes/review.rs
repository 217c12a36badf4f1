//! The review of a change in the Changes tab: where it stands, its findings, and what is done with them.

use ratatui::text::{Line, Span};

use super::{ChangesTab, RowKey};
use crate::changes::FileChange;
use crate::code::Listing;
use crate::core::Mark;
use crate::report::details::ReportDetails;
use crate::report::{Finding, reviewed_code, unit};
use crate::run::RunState;
use crate::text::phrase;
use crate::tui::dialogs::{Picker, PickerItem};
use crate::tui::marking::MarkPlans;
use crate::tui::message::Message;
use crate::tui::sending::Picked;
use crate::tui::shared::Shared;
use crate::tui::theme;
use crate::tui::widgets::lines;
use crate::workflow::change_review::{self, ReviewedChange};
use crate::workflow::sweep::saved::LiveSweep;

impl ChangesTab {
    pub(super) fn reviewed(&self) -> Option<&ReviewedChange> {
        self.review.as_ref()?.as_deref().ok()
    }

    pub(super) fn live_review(&self) -> Option<&LiveSweep> {
        self.reviewed()?.live.as_ref()
    }

    pub(super) fn report(&self) -> Option<&ReportDetails> {
        self.reviewed()?.details.as_ref()
    }

    pub(super) fn findings(&self) -> impl Iterator<Item = &Finding> {
        self.report()
            .into_iter()
            .flat_map(|details| details.report.items())
    }

    pub(super) fn finding_called(&self, id: &str) -> Option<(&ReportDetails, &Finding)> {
        self.report()
            .zip(self.findings().find(|finding| finding.id == id))
    }

    pub(super) fn selected_finding(&self) -> Option<(&ReportDetails, &Finding)> {
        match self.rows.key()? {
            RowKey::Finding(id) => self.finding_called(id),
            _ => None,
        }
    }

    /// `None` where there is no review to have seen it.
    pub(super) fn was_reviewed(&self, file: &FileChange) -> Option<bool> {
        Some(self.reviewed()?.has_seen(file))
    }

    /// Puts each of the file's findings that is not settled under its line of today.
    pub(super) fn with_findings(&self, mut listing: Listing, path: &str) -> Listing {
        let Some(details) = self.report() else {
            return listing;
        };
        for finding in self
            .findings()
            .filter(|finding| !details.is_settled(finding))
        {
            let now = details.code.now(finding);
            let named = finding.location.as_ref().map(|place| &place.path);
            if now
                .path_now
                .as_ref()
                .or(named)
                .is_none_or(|its| its != path)
            {
                continue;
            }
            let row = listing
                .diff
                .as_ref()
                .zip(now.line_now)
                .and_then(|(diff, line)| diff.row_of_new(line - 1));
            listing = match row {
                Some(row) => listing.card(reviewed_code::card(finding, row)),
                None => listing.warning(format!(
                    "A finding has no line here now: \"{}\"",
                    finding.gist()
                )),
            };
        }
        listing
    }

    /// It reads as clean only while every file on the screen has been seen as it is.
    pub(super) fn review_line(&self) -> Option<Line<'static>> {
        let review = match self.review.as_ref()? {
            Ok(review) => review,
            Err(error) => {
                return Some(lines::warning(format!(
                    "Its review cannot be read: {error}"
                )));
            }
        };
        if review.live.is_some() {
            return Some(Line::styled(
                format!("Reviewing {}", review.title),
                theme::ACCENT,
            ));
        }
        let Some(details) = &review.details else {
            return Some(lines::warning(
                "The review was interrupted. Another pays only for the rest.",
            ));
        };
        let unseen = self
            .files()
            .iter()
            .filter(|file| !review.has_seen(file))
            .count();
        let report = &details.report;
        let is_whole = report.trust().is_complete();
        let unfinished = report
            .units
            .iter()
            .filter(|unit| !unit.has_surely_finished());
        let gaps = [
            (!is_whole).then(
                || match phrase::list(unfinished.map(|one| unit::short(&one.name))) {
                    nobody if nobody.is_empty() => "unsure".into(),
                    names => format!("{names} incomplete"),
                },
            ),
            (unseen > 0).then(|| format!("{} unreviewed", phrase::count(unseen, "file"))),
        ];
        let gaps = gaps
            .into_iter()
            .flatten()
            .map(|gap| Span::styled(format!("▲ {gap}"), theme::WARNING));
        let style = if report.blocking() > 0 {
            theme::BAD
        } else {
            theme::PLAIN
        };
        let found = [
            Span::styled(report.tally(), style),
            Span::styled(review.usage.to_string(), theme::QUIET),
        ];
        Some(lines::join(
            [Span::styled("Review", theme::STRONG)]
                .into_iter()
                .chain(gaps)
                .chain(found),
            " · ",
        ))
    }

    pub(super) fn start_review(&self, shared: &mut Shared) {
        if let Some(followed) = self.followed.clone() {
            shared
                .propose(move |cx| change_review::plan_detached(cx, &followed.dir, followed.since));
        }
    }

    pub(super) fn refuse_reviewers(&self, shared: &mut Shared) {
        let Some((review, live)) = self.reviewed().zip(self.live_review()) else {
            return;
        };
        let choice = |text: &str, names: Vec<String>| {
            let folder = review.folder.clone();
            PickerItem {
                text: text.to_owned().into(),
                aside: Line::default(),
                message: Message::propose(move |_| change_review::plan_refuse(&folder, &names)),
            }
        };
        let statuses = live.units.iter().map(|unit| &unit.status);
        let at_work =
            statuses.filter(|status| matches!(status.state, RunState::Running | RunState::Queued));
        let each = at_work.map(|status| choice(&status.name, vec![status.name.clone()]));
        shared.open(Picker::new(
            "Refuse which reviewer?",
            each.chain([choice("all of them", Vec::new())]),
        ));
    }

    pub(super) fn picked(&self) -> Option<Picked> {
        self.selected_finding()
            .map(|(details, finding)| Picked::of_report_finding(details, finding))
    }

    pub(super) fn mark(&mut self, mark: Mark, shared: &mut Shared) {
        let Some((details, finding)) = self.selected_finding() else {
            return;
        };
        let (place, planner) = (
            RowKey::Finding(finding.id.clone()),
            MarkPlans::of_report_finding(details, finding, mark),
        );
        self.marks.mark(place, shared, planner);
        self.next_finding();
    }

    /// The selection moves on, so that a list is judged with one key for each finding.
    pub(super) fn next_finding(&mut self) {
        let next = self
            .rows
            .index()
            .and_then(|index| self.rows.keys().get(index + 1));
        if let Some(next @ RowKey::Finding(_)) = next.cloned() {
            self.select(|rows| rows.want(next));
        }
    }
}
