//! What the latest review of a change found, followed to today's lines.

use std::path::Path;

use super::frozen::Subject;
use super::saved::{ReviewFolder, ReviewState, ReviewedFile};
use crate::changes::{self, ChangeReader, FileChange, Since};
use crate::code::{Content, Source};
use crate::core::Context;
use crate::error::{Code, Error, Result};
use crate::report::check::ReportCheck;
use crate::report::details::ReportDetails;
use crate::report::{ReportFile, export};
use crate::run::Usage;
use crate::text::markdown::escape;
use crate::workflow::sweep::saved::LiveSweep;

#[derive(Clone, Debug, PartialEq)]
pub struct ReviewedChange {
    pub folder: ReviewFolder,
    pub title: String,
    pub files: Vec<ReviewedFile>,
    pub usage: Usage,
    pub live: Option<LiveSweep>,
    /// `None` while it runs, and if it was interrupted.
    pub details: Option<ReportDetails>,
    units: Vec<String>,
    base: Option<String>,
}

impl ReviewedChange {
    pub fn load(cx: &Context, folder: &ReviewFolder) -> Result<Option<Self>> {
        folder
            .state()?
            .map(|state| Self::new(cx, folder, state))
            .transpose()
    }

    /// For a caller that has no use for one that has not ended.
    pub fn finished(cx: &Context, folder: &ReviewFolder) -> Result<Self> {
        let never = || {
            Error::new(
                Code::NotFound,
                "no review of this change is kept",
                "Run `ca-tui changes review`.",
            )
        };
        let review = Self::load(cx, folder)?.ok_or_else(never)?;
        review.report()?;
        Ok(review)
    }

    pub(super) fn new(cx: &Context, folder: &ReviewFolder, state: ReviewState) -> Result<Self> {
        let copy = |path: &str| Some(Content::Text(Source::new(path, state.sources.get(path)?)));
        let details = match &state.report {
            Some(name) => Some(ReportDetails::of_snapshot(
                cx,
                &folder.checkout,
                &ReportFile::at(folder.dir.join(name))?,
                &copy,
            )),
            None => None,
        };
        Ok(Self {
            live: state
                .running()
                .map(|process| LiveSweep::new(process, &folder.dir, &state.units, &state.results)),
            folder: folder.clone(),
            title: state.title,
            files: state.files,
            usage: state.usage,
            units: state.units,
            base: state.base,
            details,
        })
    }

    pub fn report(&self) -> Result<&ReportDetails> {
        self.details.as_ref().ok_or_else(|| {
            let (state, hint) = match self.live {
                Some(_) => ("is still running", "Try again when it has ended."),
                None => (
                    "was interrupted",
                    "Run it again. What it had finished is not paid for twice.",
                ),
            };
            Error::new(
                Code::NotNow,
                format!("the review of {} {state}", self.title),
                hint,
            )
        })
    }

    /// Whether a reviewer saw this file's change as it is now.
    pub fn has_seen(&self, file: &FileChange) -> bool {
        let is_it = |one: &&ReviewedFile| one.path == file.path();
        self.files
            .iter()
            .find(is_it)
            .is_some_and(|one| !one.seen_by.is_empty() && one.identity == file.identity())
    }

    pub fn unseen(&self) -> impl Iterator<Item = &ReviewedFile> {
        self.files.iter().filter(|file| file.seen_by.is_empty())
    }

    /// The checkout's changed files that no reviewer has seen as they are now. `None` for a pull request, which is
    /// not fetched again, and where git cannot tell.
    pub fn unreviewed_now(&self, cx: &Context) -> Option<Vec<String>> {
        let since = self.base.clone().map_or(Since::Head, Since::Revision);
        let top = &self.folder.checkout;
        if ReviewFolder::of(cx, top, &Subject::Checkout(since.clone())) != self.folder {
            return None;
        }
        let files = ChangeReader::survey(cx, top, since).ok()?.files;
        let unreviewed = files.iter().filter(|file| !self.has_seen(file));
        Some(unreviewed.map(|file| file.path().into()).collect())
    }

    /// A report's hand-off, and what this one is of.
    pub fn to_markdown(&self, cx: &Context) -> Result<String> {
        let mut page = export::markdown::markdown(self.report()?);
        page += &format!(
            "\n## What was reviewed\n\nThis is of {}.\n\n",
            escape(&self.title)
        );
        for file in self.files.iter().filter(|file| !file.seen_by.is_empty()) {
            page += &format!("- {}\n", escape(&file.path));
        }
        let unseen = || self.unseen().map(|file| file.path.clone()).collect();
        let unreviewed = self.unreviewed_now(cx).unwrap_or_else(unseen);
        if !unreviewed.is_empty() {
            page += "\n**No reviewer has seen these as they are now:**\n\n";
            page.extend(
                unreviewed
                    .iter()
                    .map(|path| format!("- {}\n", escape(path))),
            );
        }
        Ok(page)
    }

    /// The finished review of this checkout's work that has a finding with this id.
    pub fn holding(cx: &Context, project: &Path, id: &str) -> Option<ReportDetails> {
        let top = changes::top(project).ok()?;
        [Since::Head, Since::Trunk].into_iter().find_map(|since| {
            let folder = ReviewFolder::of(cx, top, &Subject::Checkout(since));
            let details = Self::load(cx, &folder).ok()??.details?;
            let has_it = details.report.items().any(|finding| finding.id == id);
            has_it.then_some(details)
        })
    }

    pub fn check(&self) -> Result<ReportCheck> {
        Ok(ReportCheck::of_report(&self.report()?.report, &self.units))
    }
}
