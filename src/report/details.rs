//! One report with all that is known around it: its text, the repository since, its marks, and the report before.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::agent_reading::AgentReading;
use super::catalog::ReportFile;
use super::compare::Comparison;
use super::export::checkpoint;
use super::marks::{self, Marking};
use super::model::{Finding, Report};
use super::reviewed_code::ReviewedCode;
use crate::code::Content;
use crate::core::Context;
use crate::error::{Code, Error, Result};
use crate::file;
use crate::git::{self, Distance, Repo};
use crate::text::phrase;

#[derive(Clone, Debug, PartialEq)]
pub struct ReportDetails {
    pub project: PathBuf,
    pub entry: ReportFile,
    pub report: Report,
    pub text: String,
    /// `None` without a commit or a repository.
    pub distance: Option<Distance>,
    /// The previous report's name, and what has changed since.
    pub since: Option<(String, Comparison)>,
    pub agent_reading: Option<AgentReading>,
    pub code: ReviewedCode,
    changed: HashMap<String, Option<bool>>,
    marks: HashMap<String, Marking>,
}

impl ReportDetails {
    pub fn new(
        cx: &Context,
        project: &Path,
        entry: &ReportFile,
        previous: Option<&ReportFile>,
    ) -> Self {
        let (mut report, text) = entry.read();
        let anchored = report
            .anchors
            .source_commit
            .clone()
            .and_then(|commit| Some((Repo::open(project)?, commit)));
        let distance = anchored
            .as_ref()
            .and_then(|(repo, commit)| repo.distance(commit));
        let mut changed = HashMap::new();
        if let Some((repo, commit)) =
            anchored.filter(|_| distance.is_some_and(|distance| distance != Distance::Missing))
        {
            for location in report
                .items()
                .filter_map(|finding| finding.location.as_ref())
                .filter(|location| location.is_within_project())
            {
                changed
                    .entry(location.path.clone())
                    .or_insert_with(|| has_changed(&repo, &commit, project, &location.path));
            }
        }

        let markings = marks::on(cx, project, entry.name(), report.items());
        report
            .warnings
            .extend(markings.as_ref().err().map(|error| error.message.clone()));
        let marks = report
            .items()
            .zip(markings.unwrap_or_default())
            .filter_map(|(finding, mark)| Some((finding.id.clone(), mark?)))
            .collect();
        let agent_reading = AgentReading::load(cx, &text).unwrap_or_else(|error| {
            report.warnings.push(error.message);
            None
        });
        let since = previous.map(|previous| {
            (
                previous.name().to_owned(),
                Comparison::of(&previous.report(), &report),
            )
        });
        Self {
            code: ReviewedCode::of(project, &entry.path, &report),
            project: project.into(),
            entry: entry.clone(),
            report,
            text,
            distance,
            since,
            agent_reading,
            changed,
            marks,
        }
    }

    /// For a review of work that no commit holds. `copy` gives a changed file as it was reviewed.
    pub fn of_snapshot(
        cx: &Context,
        project: &Path,
        entry: &ReportFile,
        copy: &dyn Fn(&str) -> Option<Content>,
    ) -> Self {
        let mut details = Self::new(cx, project, entry, None);
        details.code = ReviewedCode::with_copies(project, &entry.path, &details.report, copy);
        for (path, has_changed) in &mut details.changed {
            if let Some(then) = copy(path) {
                let now = Content::in_project(project, path);
                *has_changed = Some(
                    then.source().map(|then| then.text()) != now.source().map(|now| now.text()),
                );
            }
        }
        details
    }

    pub fn readable(self) -> Result<Self> {
        let Some(why) = &self.report.error else {
            return Ok(self);
        };
        let message = format!("{} cannot be read: {why}", self.entry.file);
        Err(Error::new(
            Code::Damaged,
            message,
            "The other reports are not affected.",
        ))
    }

    /// Whether the finding's file differs from the one that was reviewed, if that can be told.
    pub fn has_changed(&self, finding: &Finding) -> Option<bool> {
        *self.changed.get(&finding.location.as_ref()?.path)?
    }

    /// The report says that it was fixed, accepted or withdrawn.
    pub fn is_resolved(&self, finding: &Finding) -> bool {
        self.report
            .resolved
            .iter()
            .any(|resolved| resolved.id == finding.id)
    }

    pub fn mark(&self, finding: &Finding) -> Option<&Marking> {
        self.marks.get(&finding.id)
    }

    pub fn is_settled(&self, finding: &Finding) -> bool {
        self.is_resolved(finding)
            || self
                .mark(finding)
                .is_some_and(|marking| marking.mark.settles())
    }

    pub fn is_new(&self, finding: &Finding) -> bool {
        self.since
            .as_ref()
            .is_some_and(|(_, comparison)| comparison.new.iter().any(|new| new.id == finding.id))
    }

    /// It is new only beside a report that did not finish looking for it.
    pub fn may_have_been_missed(&self, finding: &Finding) -> bool {
        self.since
            .as_ref()
            .is_some_and(|(_, comparison)| comparison.perhaps_not_new.contains(&finding.id))
    }

    /// The passage about a finding, without its heading.
    pub fn detail(&self, finding: &Finding) -> &str {
        let passage = finding
            .detail
            .clone()
            .and_then(|span| self.text.get(span))
            .unwrap_or_default()
            .trim();
        let body = if passage.starts_with('#') {
            passage.split_once('\n').map_or("", |(_, body)| body)
        } else {
            passage
        };
        body.trim_end_matches("---").trim()
    }

    /// The finding's own file and its line today, if that file is in the project.
    pub fn place(&self, finding: &Finding) -> Option<(PathBuf, Option<usize>)> {
        let now = self.code.now(finding);
        let location = finding.location.as_ref();
        let location =
            location.filter(|location| location.is_within_project() || now.path_now.is_some())?;
        let path = self
            .project
            .join(now.path_now.as_ref().unwrap_or(&location.path));
        (path.is_file() && file::resolve(&path).starts_with(&self.project))
            .then_some((path, now.nearest_line.or(location.line)))
    }

    /// The files that a reviewer opened, where the report is one of ours and records them.
    pub fn files_opened_by(&self, unit: &str) -> Option<Vec<&str>> {
        checkpoint::files_opened(&self.text, unit)
    }

    pub fn place_in_report(&self, offset: usize) -> (PathBuf, Option<usize>) {
        if self.entry.kind == super::ReportKind::Tribunal {
            return (self.entry.path.join("run.jsonl"), None);
        }
        (
            self.entry.path.clone(),
            Some(
                self.text
                    .bytes()
                    .take(offset)
                    .filter(|&byte| byte == b'\n')
                    .count()
                    + 1,
            ),
        )
    }

    /// Commit, time, tree and distance, with "unknown" for whatever the report does not say.
    pub fn anchors(&self) -> Vec<String> {
        let anchors = &self.report.anchors;
        let tree = |is_dirty| if is_dirty { "dirty tree" } else { "clean tree" };
        let distance =
            self.distance
                .or(self.code.inferred_distance)
                .map(|distance| match distance {
                    Distance::Behind(0) => "at HEAD".into(),
                    Distance::Behind(count) => {
                        format!("{} behind HEAD", phrase::count(count, "commit"))
                    }
                    Distance::NotAncestor => "not an ancestor of HEAD".into(),
                    Distance::Missing => "commit missing from this repository".into(),
                });
        let inferred = self.code.inferred.as_ref();
        let commit = match (&anchors.source_commit, inferred) {
            (Some(commit), _) => git::short(commit).into(),
            (None, Some(commit)) => format!("{} (inferred)", git::short(&commit.id)),
            (None, None) => "commit unknown".into(),
        };
        let time = match (anchors.recorded_at, inferred) {
            (Some(at), _) => at.strftime("%Y-%m-%d %H:%M UTC").to_string(),
            (None, Some(commit)) => commit.at.strftime("added %Y-%m-%d").to_string(),
            (None, None) => "time unknown".into(),
        };
        let known = [
            commit,
            time,
            anchors
                .worktree_dirty
                .map_or("tree state unknown", tree)
                .into(),
        ];
        known.into_iter().chain(distance).collect()
    }

    /// By id, by the report's own label, or by its number in the list.
    pub fn finding(&self, wanted: &str) -> Option<&Finding> {
        let is_named = |finding: &&Finding| {
            finding.id == wanted
                || finding.label.as_deref() == Some(wanted)
                || finding.title == wanted
        };
        self.report
            .items()
            .chain(&self.report.resolved)
            .find(is_named)
            .or_else(|| {
                self.report
                    .items()
                    .nth(wanted.parse::<usize>().ok()?.checked_sub(1)?)
            })
    }
}

fn has_changed(repo: &Repo, commit: &str, project: &Path, path: &str) -> Option<bool> {
    // Git may have converted line endings on checkout.
    let content = |bytes: Vec<u8>| {
        bytes
            .into_iter()
            .filter(|&byte| byte != b'\r')
            .collect::<Vec<_>>()
    };
    let then = repo.file_at(commit, path).map(content);
    let now = file::read(&project.join(path)).ok()?.map(content);
    (then.is_some() || now.is_some()).then(|| then != now)
}
