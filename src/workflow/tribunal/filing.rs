//! Filing a tribunal's findings as issues, each once.

use std::path::Path;

use serde::Serialize;
use serde_json::json;

use super::folder::{self, RunFolder};
use super::issue::Issue;
use crate::core::{Context, LockKey, Plan, Preview, Receipt};
use crate::error::{Code, Error, Result};
use crate::question::github::{Repository, Tracker};
use crate::report::formats::tribunal::{RUN_LOG, Record, Run, TRIAGE_LOG};
use crate::report::{ReportFile, ReportKind};
use crate::state::journal::{self, Intent};
use crate::text::{self, phrase};

const ACTION: &str = "report file";

#[derive(Serialize)]
pub struct Filed {
    issues: Vec<FiledIssue>,
}

#[derive(Serialize)]
struct FiledIssue {
    finding: String,
    url: String,
    /// False if it was there already.
    created: bool,
}

fn read(entry: &ReportFile) -> Result<Run> {
    if entry.kind != ReportKind::Tribunal {
        let hint = "Only a tribunal's findings are filed. `ca-tui report harvest` adds a report's to the tasks.";
        return Err(Error::new(
            Code::NotNow,
            format!("{} is not a tribunal", entry.file),
            hint,
        ));
    }
    let run = Run::read(&entry.path)?;
    if !run.is_finished() {
        return Err(Error::new(
            Code::NotNow,
            format!("tribunal {} has not finished", entry.file),
            "Resume it or stop it first.",
        ));
    }
    Ok(run)
}

/// The findings that can be filed, each as its id and a line to choose it by.
pub fn candidates(entry: &ReportFile) -> Result<Vec<(String, String)>> {
    let describe = |finding: &Record| {
        let (severity, title) = (
            finding.severity().word().to_uppercase(),
            text::one_line(&finding.words("title")),
        );
        let caveat = if finding.is_design_question() {
            " (a design question)"
        } else {
            ""
        };
        (finding.words("id"), format!("{severity} {title}{caveat}"))
    };
    let mut run = read(entry)?;
    run.findings.sort_by_key(Record::severity);
    Ok(run.fileable().map(describe).collect())
}

/// `ids` are the tribunal's own, such as `appsec-001`. The issues go to `origin`'s repository unless one is `named`.
pub fn plan(
    cx: &Context,
    project: &Path,
    entry: &ReportFile,
    ids: &[String],
    named: Option<&str>,
) -> Result<Plan<Filed>> {
    let run = read(entry)?;
    let mut issues: Vec<Issue> = Vec::new();
    for finding in run
        .findings
        .iter()
        .filter(|finding| ids.contains(&finding.words("id")))
    {
        if !finding.stands() {
            let message = format!(
                "{} is {}",
                text::one_line(&finding.words("id")),
                finding.decision_words()
            );
            return Err(Error::new(
                Code::NotNow,
                message,
                "Only a finding that was kept can be filed. Nothing was.",
            ));
        }
        issues.push(Issue::of(&run, finding));
    }
    let repository = Repository::of(cx, project, named)?;
    let mut preview = Preview::new(format!(
        "File {} in {}",
        phrase::count(issues.len(), "issue"),
        repository.name
    ));
    for issue in &issues {
        preview = preview.step(format!(
            "{}\nLabel: {}\n\n{}\n",
            issue.title, issue.label, issue.body
        ));
    }
    let preview = preview.warning("Whoever can read the repository will see them. One that you have filed already is not filed again.");
    let folder = RunFolder {
        project: project.into(),
        path: entry.path.clone(),
    };
    Ok(preview.then(move |cx| {
        let evidence = format!(
            "{} in {}",
            phrase::list(issues.iter().map(|issue| &issue.id)),
            repository.name
        );
        let intent = Intent::new(ACTION, folder.path.to_string_lossy(), evidence);
        journal::record(cx, intent, |_| file_each(cx, &folder, &repository, &issues))
    }))
}

fn file_each(
    cx: &Context,
    folder: &RunFolder,
    repository: &Repository,
    issues: &[Issue],
) -> Result<Receipt<Filed>> {
    let _lock = cx.lock(LockKey::File(&folder.path))?;
    let mut tracker = Tracker::open(cx, repository)?;
    let run = Run::read(&folder.path)?;
    let mut filed = Vec::new();
    for issue in issues {
        let finding = run
            .findings
            .iter()
            .find(|finding| finding.words("id") == issue.id);
        if let Some(url) = finding.and_then(Record::issue) {
            filed.push(FiledIssue {
                finding: issue.id.clone(),
                url,
                created: false,
            });
            continue;
        }
        let posted = tracker.create_once(&issue.title, &issue.body, issue.label, |body| {
            issue.is_marked_in(body)
        });
        let (url, created) = posted.map_err(|error| Error {
            message: format!(
                "{} of {} filed, and then {}",
                filed.len(),
                issues.len(),
                error.message
            ),
            ..error
        })?;
        // Another tool's run is bound to its source, and only that tool may add to it.
        if run.is_ours() {
            folder.write(
                format!("bodies/{}.md", issue.id.replace('/', "_")),
                &format!("{}\n", issue.body),
            )?;
            let mut row = run.ruling_on(&issue.id);
            row.0.insert("issue_ref".into(), url.clone().into());
            folder.append(TRIAGE_LOG, &[json!(row).to_string()])?;
        }
        filed.push(FiledIssue {
            finding: issue.id.clone(),
            url,
            created,
        });
    }
    let urls = Vec::from_iter(filed.iter().map(|issue| &issue.url));
    settle(
        cx,
        folder,
        &run,
        "issues-filed",
        json!({"detail": {"issue_refs": urls}}),
    )?;
    let created = filed.iter().filter(|issue| issue.created).count();
    let line = |issue: &FiledIssue| {
        format!(
            "{}: {}{}",
            issue.finding,
            issue.url,
            if issue.created { "" } else { ", filed already" }
        )
    };
    let receipt = Receipt::new(format!(
        "Filed {} in {}.",
        phrase::count(created, "new issue"),
        repository.name
    ));
    Ok(receipt
        .notes(filed.iter().map(line))
        .with(Filed { issues: filed }))
}

/// The question is settled once, and nothing may follow it in the log. Later issues show in the triage alone.
fn settle(
    cx: &Context,
    folder: &RunFolder,
    run: &Run,
    event: &str,
    fields: serde_json::Value,
) -> Result<()> {
    if !run.awaits_filing() {
        return Ok(());
    }
    folder.append(
        RUN_LOG,
        &[
            folder::event(cx, event, fields),
            folder::event(cx, "run-completed", json!({})),
        ],
    )
}

pub fn plan_none(project: &Path, entry: &ReportFile) -> Result<Plan> {
    if !read(entry)?.awaits_filing() {
        return Err(Error::new(
            Code::AlreadyDone,
            format!("tribunal {} is not asking what to file", entry.file),
            "Nothing was changed.",
        ));
    }
    let preview = Preview::new(format!("File nothing from tribunal {}", entry.file)).step(
        "Note that in its log, and take the question out of the Inbox. You can still file later.",
    );
    let folder = RunFolder {
        project: project.into(),
        path: entry.path.clone(),
    };
    Ok(preview.then(move |cx| {
        let _lock = cx.lock(LockKey::File(&folder.path))?;
        journal::record(
            cx,
            Intent::new("report file --none", folder.path.to_string_lossy(), ""),
            |_| {
                settle(
                    cx,
                    &folder,
                    &Run::read(&folder.path)?,
                    "filing-skipped",
                    json!({}),
                )?;
                Ok(Receipt::new("Nothing was filed."))
            },
        )
    }))
}
