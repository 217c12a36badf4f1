//! What the latest review of a change found, followed to today's lines.

use super::saved::{ReviewFolder, ReviewState, ReviewedFile};
use crate::changes::FileChange;
use crate::code::{Content, Source};
use crate::core::Context;
use crate::error::{Code, Error, Result};
use crate::report::ReportFile;
use crate::report::check::ReportCheck;
use crate::report::details::ReportDetails;
use crate::run::Usage;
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

    pub fn check(&self) -> Result<ReportCheck> {
        Ok(ReportCheck::of_report(&self.report()?.report, &self.units))
    }
}
