//! The person's own marks on findings. They are kept outside the project, and follow a finding into later reports.

use std::cell::LazyCell;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::catalog::ReportCatalog;
use super::compare::{Likeness, NEARBY};
use super::model::{Finding, Location, Severity};
use crate::core::LockKey;
use crate::core::{Context, Mark, Plan, Preview, Receipt};
use crate::error::Result;
use crate::file::record;
use crate::state::journal::{self, Intent};
use crate::text;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Marking {
    pub mark: Mark,
    pub reason: Option<String>,
    /// The report in which it was made.
    pub report: String,
    id: String,
    gist: String,
    location: Option<Location>,
    units: Vec<String>,
    /// Older marks do not have it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    severity: Option<Severity>,
}

impl Marking {
    /// How severe the finding was when it was marked, if that can still be told.
    fn severity(
        &self,
        catalog: &LazyCell<ReportCatalog, impl FnOnce() -> ReportCatalog>,
    ) -> Option<Severity> {
        if self.severity.is_some() {
            return self.severity;
        }
        let report = catalog.find(Some(&self.report)).ok()?.report();
        let items = Vec::from_iter(report.items());
        self.made_on(&items).map(|index| items[index].severity)
    }

    /// Among its own report's findings. An id changes with the place, which ca-tui 0.1 read less well.
    fn made_on(&self, findings: &[&Finding]) -> Option<usize> {
        let by_id = findings.iter().position(|finding| finding.id == self.id);
        let mut namesakes =
            (0..findings.len()).filter(|&index| findings[index].gist() == self.gist);
        by_id.or_else(|| namesakes.next().filter(|_| namesakes.next().is_none()))
    }

    /// Among another report's findings. Of several that could be it, only one at nearly its line is.
    fn followed_to(&self, findings: &[Likeness<'_>]) -> Option<usize> {
        let own = Likeness::new(&self.gist, self.location.as_ref(), &self.units);
        let fitting = Vec::from_iter(
            (0..findings.len()).filter(|&index| own.certainly(&findings[index]).is_some()),
        );
        if let [only] = fitting[..] {
            return Some(only);
        }
        let distances = fitting
            .into_iter()
            .filter_map(|index| Some((own.distance_to(&findings[index])?, index)));
        distances
            .min()
            .filter(|(lines, _)| *lines <= NEARBY)
            .map(|(_, index)| index)
    }

    /// Namesakes in one file can have one id in two reports.
    fn is_replaced_by(&self, newer: &Self) -> bool {
        let line = |marking: &Self| marking.location.as_ref()?.line;
        let is_apart = line(self)
            .zip(line(newer))
            .is_some_and(|(a, b)| a.abs_diff(b) > NEARBY);
        self.id == newer.id && !is_apart
    }
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct Marks {
    marks: Vec<Marking>,
}

pub fn path(cx: &Context, project: &Path) -> PathBuf {
    cx.state_dir.join(format!(
        "marks-{}.json",
        text::fingerprint(&[&project.to_string_lossy()])
    ))
}

/// A line for each finding that the person has dismissed, with their reason.
pub fn dismissals(cx: &Context, project: &Path) -> Result<String> {
    let Marks { marks } = record::load(&path(cx, project))?.unwrap_or_default();
    let mut lines = String::new();
    for marking in marks
        .iter()
        .filter(|marking| marking.mark == Mark::Dismissed)
    {
        let place = marking
            .location
            .as_ref()
            .map_or("no place".into(), Location::to_string);
        let reason = marking.reason.as_deref().unwrap_or("none was given");
        lines += &format!("- {} ({place}). Reason: {reason}\n", marking.gist);
    }
    Ok(lines)
}

/// The mark on each of `findings`. A mark goes to one finding at most: one that is certainly the same, and no more severe.
pub fn on<'a>(
    cx: &Context,
    project: &Path,
    report: &str,
    findings: impl Iterator<Item = &'a Finding>,
) -> Result<Vec<Option<Marking>>> {
    let Marks { marks } = record::load(&path(cx, project))?.unwrap_or_default();
    let findings: Vec<_> = findings.collect();
    let likenesses: Vec<_> = findings
        .iter()
        .filter(|_| !marks.is_empty())
        .map(|finding| Likeness::of(finding))
        .collect();
    let mut found = vec![None; findings.len()];
    let catalog = LazyCell::new(|| ReportCatalog::of(cx, project, 0));
    for marking in &marks {
        let made_on = (marking.report == report).then(|| marking.made_on(&findings));
        if let Some(index) = made_on
            .flatten()
            .or_else(|| marking.followed_to(&likenesses))
        {
            let (now, is_same_id) = (findings[index].severity, findings[index].id == marking.id);
            let is_graver = match marking.severity(&catalog) {
                Some(then) => now < then && (then != Severity::Unrated || now.is_severe()),
                None => now.is_severe() && !is_same_id,
            };
            // A mark made on this very finding outranks one that has followed another here.
            let is_taken = found[index]
                .as_ref()
                .is_some_and(|held: &Marking| held.id == findings[index].id && !is_same_id);
            // A later report that raises it again shows that it was not fixed.
            let is_outdated = marking.mark == Mark::Fixed && marking.report != report;
            if !is_taken && !is_outdated && (!is_graver || marking.mark == Mark::Confirmed) {
                found[index] = Some(marking.clone());
            }
        }
    }
    Ok(found)
}

pub fn plan(
    project: &Path,
    report: &str,
    finding: &Finding,
    mark: Mark,
    reason: Option<&str>,
) -> Plan {
    let reason = reason
        .map(text::one_line)
        .filter(|reason| !reason.is_empty());
    let preview = Preview::new(format!("Mark a finding {}", mark.word()))
        .step(format!("\"{}\"", finding.title))
        .steps(reason.iter().map(|reason| format!("Reason: {reason}")))
        .step(if mark == Mark::Fixed {
            "The mark is ca-tui's own, and holds for this report alone. The report does not change."
        } else {
            "The mark is ca-tui's own, and follows the finding into later reports. The report does not change."
        });
    let Finding {
        id,
        location,
        units,
        title,
        ..
    } = finding.clone();
    let project = project.to_owned();
    let marking = Marking {
        mark,
        reason,
        report: report.into(),
        id,
        gist: finding.gist().into(),
        location,
        units,
        severity: Some(finding.severity),
    };
    preview.then(move |cx| {
        let path = path(cx, &project);
        let intent = Intent::new(
            "report mark",
            format!("{} {}", marking.report, marking.id),
            title,
        )
        .with_data(&marking);
        journal::record(cx, intent, |_| {
            let receipt = Receipt::new(format!("Marked {} as {}.", marking.id, mark.word()))
                .note(&marking.gist);
            cx.update_record(LockKey::File(&path), &path, |Marks { marks }| {
                marks.retain(|old| !old.is_replaced_by(&marking));
                marks.push(marking);
            })?;
            Ok(receipt)
        })
    })
}

/// Puts a finding's mark back as it is now, whatever has been done to it in between.
pub fn restoring(cx: &Context, project: &Path, finding: &Finding) -> Result<Plan> {
    let path = path(cx, project);
    let Marks { marks } = record::load(&path)?.unwrap_or_default();
    let Finding { id, title, .. } = finding.clone();
    let earlier = Vec::from_iter(marks.into_iter().filter(|marking| marking.id == id));
    Ok(Preview::new("Take back a mark").then(move |cx| {
        journal::record(cx, Intent::new("report unmark", &id, &title), |_| {
            cx.update_record(LockKey::File(&path), &path, |Marks { marks }| {
                marks.retain(|marking| marking.id != id);
                marks.extend(earlier);
            })?;
            Ok(Receipt::new(format!("Took back the mark on \"{title}\".")))
        })
    }))
}

#[cfg(test)]
mod tests {
    #[test]
    fn version_1_opens_whole() {
        crate::testing::assert_opens_whole::<super::Marks>("version-1/marks.json");
    }
}
