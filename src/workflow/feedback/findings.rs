//! Turning a report's or a review's finding into feedback.

use std::path::{Path, PathBuf};

use crate::code::follow::CodeState;
use crate::code::{Content, Excerpt};
use crate::core::{Context, projects};
use crate::error::{Code, Error, Result};
use crate::feedback::{NewFeedback, PickedFinding};
use crate::report::details::ReportDetails;
use crate::report::{Finding, ReportCatalog};
use crate::review::edits::{SpecFile, section};
use crate::review::finding::DesignFinding;
use crate::review::{Dimension, ReviewIndex};
use crate::text::{self, phrase};
use crate::workflow::change_review::ReviewedChange;

/// It is placed on today's line. Where that is gone or only guessed, it names the file alone.
pub fn of_report_finding(details: &ReportDetails, finding: &Finding) -> NewFeedback {
    let now = details.code.now(finding);
    let location = finding.location.as_ref();
    let location = location.filter(|location| location.is_within_project());
    let path = location.map(|location| now.path_now.as_ref().unwrap_or(&location.path));
    let content = path.map(|path| Content::in_project(&details.project, path));
    let shown = content.as_ref().and_then(Content::source);
    let is_unfollowed = now.state == CodeState::Unknown;
    let as_reported = location.and_then(|location| location.line);
    let line = now.line_now.or(as_reported.filter(|_| is_unfollowed));
    let mut detail = details.detail(finding).to_owned();
    if let Some(location) = &finding.location {
        detail = format!("Reported at {location}.\n{detail}");
    }
    NewFeedback {
        excerpt: shown
            .zip(line)
            .and_then(|(source, line)| Excerpt::of_lines(source, line.checked_sub(1)?..line)),
        shown: shown.cloned(),
        path: path.cloned(),
        text: String::new(),
        finding: Some(PickedFinding {
            key: format!("report {}", finding.id),
            origin: format!("report {}", details.entry.name()),
            severity: finding.severity.word().into(),
            title: finding.gist().into(),
            detail: detail.trim().into(),
        }),
    }
}

/// It is placed on its section of the spec, by the spec's path in its own checkout.
pub fn of_design_finding(dimension: &Dimension, finding: &DesignFinding) -> NewFeedback {
    let spec = SpecFile::of(dimension).map(from_top_of_checkout);
    let shown = spec
        .as_ref()
        .and_then(|spec| spec.content().source().cloned());
    let excerpt = shown
        .as_ref()
        .and_then(|spec| Excerpt::of_lines(spec, section::find(spec, finding.location.as_ref()?)?));
    let workspace = dimension.info.dir.to_string_lossy();
    NewFeedback {
        excerpt,
        shown,
        path: spec.map(|spec| spec.name),
        text: String::new(),
        finding: Some(PickedFinding {
            key: format!("review {}", text::fingerprint(&[&workspace, &finding.id])),
            origin: format!(
                "review {}, {} {}",
                dimension.info.title, dimension.name, finding.id
            ),
            severity: finding.label().into(),
            title: finding.title.clone(),
            detail: finding.body.clone(),
        }),
    }
}

fn from_top_of_checkout(spec: SpecFile) -> SpecFile {
    let path = spec.root.join(&spec.name);
    let within = |root: PathBuf| {
        let name = path.strip_prefix(&root).ok()?.to_str()?.into();
        Some(SpecFile { root, name })
    };
    projects::enclosing(&spec.root)
        .and_then(within)
        .unwrap_or(spec)
}

/// `REVIEW/DIMENSION/ID` for a design finding. A report's is `REPORT/FINDING`, or `FINDING` in the newest that has it.
pub fn of_named_finding(cx: &Context, project: &Path, wanted: &str) -> Result<NewFeedback> {
    let catalog = ReportCatalog::of(cx, project, 0);
    let in_report = |entry, name| {
        let details = ReportDetails::new(cx, project, entry, None);
        Some(of_report_finding(&details, details.finding(name)?))
    };
    let found = match wanted.split('/').collect::<Vec<_>>()[..] {
        [review, dimension, id] => {
            let index = ReviewIndex::survey_for(cx, review)?;
            let dimension = index.find(review)?.dimension(dimension)?;
            let mut findings = dimension.findings.list.iter();
            let finding = findings.find(|finding| finding.id.eq_ignore_ascii_case(id));
            finding.map(|finding| of_design_finding(dimension, finding))
        }
        [report, name] => in_report(catalog.find(Some(report))?, name),
        // A number means a place in the newest report's list, and in no other.
        _ if wanted.parse::<usize>().is_ok() => in_report(catalog.find(None)?, wanted),
        _ => catalog.entries().iter().find_map(|entry| {
            let report = entry.report();
            let is_named = |finding: &Finding| {
                finding.id == wanted || finding.label.as_deref() == Some(wanted)
            };
            let has_it = report.items().any(is_named);
            has_it.then(|| in_report(entry, wanted))?
        }),
    };
    let found = found.or_else(|| {
        let details = ReviewedChange::holding(cx, project, wanted)?;
        Some(of_report_finding(&details, details.finding(wanted)?))
    });
    found.ok_or_else(|| {
        let forms = [
            "a report's id or label",
            "REPORT/FINDING",
            "REVIEW/DIMENSION/ID",
        ];
        let hint = format!("It takes {}.", phrase::list(forms));
        Error::new(
            Code::NotFound,
            format!("there is no finding {wanted}"),
            hint,
        )
    })
}
