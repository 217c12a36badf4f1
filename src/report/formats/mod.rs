//! Reading reports. A new format is a module here that implements [`ReportFormat`], and a line in [`FORMATS`].

pub mod markdown;
pub mod tribunal;

use std::path::Path;

use super::model::{Report, ReportKind};
use crate::error::Result;
use crate::file::Stamp;

const FORMATS: [&dyn ReportFormat; 2] = [&markdown::MarkdownReport, &tribunal::TribunalRun];

pub trait ReportFormat {
    /// Whether this file or folder is a report in this format. It is asked of every entry in a list, so must be quick.
    fn detects(&self, path: &Path) -> bool;

    /// The report, and the Markdown to show for it, into which its findings' offsets point.
    fn read(&self, path: &Path, kind: ReportKind) -> Result<(Report, String)>;

    /// The Markdown alone.
    fn text(&self, path: &Path) -> Result<String> {
        Ok(self.read(path, ReportKind::Other)?.1)
    }

    /// The kind of every report in this format, if it has one of its own.
    fn kind(&self) -> Option<ReportKind> {
        None
    }

    /// It changes whenever the report does.
    fn stamp(&self, path: &Path) -> Option<Stamp> {
        Stamp::of(path)
    }
}

pub fn detect(path: &Path) -> Option<&'static dyn ReportFormat> {
    FORMATS.into_iter().find(|format| format.detects(path))
}
