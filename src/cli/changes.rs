//! `ca-tui changes`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::{Args, Subcommand};

use super::output::{Output, Page, WARNING, cell};
use super::report::{self, Format};
use crate::changes::viewed::Viewed;
use crate::changes::{self, ChangeReader, ChangeSet, ChangeSetJson, FileChange, Since};
use crate::core::Context;
use crate::error::{Code, Error, Result};
use crate::workflow::change_review::{self, ReviewFolder, ReviewRequest, ReviewedChange, Subject};
use crate::{cancel, file};

#[derive(Debug, Args)]
pub struct ChangesArgs {
    /// Compare with where the branch left REF [default: show what is uncommitted]
    #[arg(long, global = true, value_name = "REF")]
    base: Option<String>,
    #[command(subcommand)]
    pub command: Option<ChangesCommand>,
}

#[derive(Debug, Subcommand)]
pub enum ChangesCommand {
    /// List the changed files, new ones included
    List,
    /// Have the change reviewed, in paid calls; exit 5 if that is incomplete, or else 4 if a finding blocks
    Review {
        /// Only the changed files at or under these
        #[arg(value_name = "PATH")]
        paths: Vec<PathBuf>,
        #[command(flatten)]
        which: WhichChange,
        /// Dollars for the whole run; each of the four calls in flight can overshoot by one turn
        #[arg(long, value_name = "DOLLARS", value_parser = super::dollars)]
        budget: Option<f64>,
        /// Only what is committed since --base, which is what a push sends
        #[arg(long, conflicts_with = "pr")]
        committed: bool,
        /// Pay again for the files that have not changed since they were reviewed
        #[arg(long)]
        fresh: bool,
    },
    /// Stop some of a review's reviewers [default: all]
    Refuse {
        /// Such as correctness or security
        #[arg(value_name = "REVIEWER")]
        reviewers: Vec<String>,
        #[command(flatten)]
        which: WhichChange,
    },
    /// Print the latest review as a hand-off or as SARIF
    Export {
        /// A hand-off for a person, or SARIF for code scanning
        #[arg(long)]
        format: Format,
        #[command(flatten)]
        which: WhichChange,
    },
}

#[derive(Debug, Args)]
pub struct WhichChange {
    /// A pull request of this repository, in place of the checkout's work
    #[arg(long, value_name = "NUMBER")]
    pr: Option<u64>,
}

impl ChangesArgs {
    pub fn since(&self) -> Since {
        self.base.clone().map_or(Since::Head, Since::Revision)
    }

    fn subject(&self, which: &WhichChange) -> Result<Subject> {
        match (which.pr, &self.base) {
            (None, _) => Ok(Subject::Checkout(self.since())),
            (Some(number), None) => Ok(Subject::PullRequest(number)),
            (Some(_), Some(_)) => Err(Error::new(
                Code::Usage,
                "a pull request has a base of its own",
                "Give --pr or --base, not both.",
            )),
        }
    }
}

pub fn run(cx: &Context, out: &Output, arguments: &ChangesArgs) -> Result<ExitCode> {
    let dir = &cx.project_or_here()?;
    let folder = |which: &WhichChange| {
        let top = changes::top(dir)?;
        Ok::<_, Error>(match arguments.subject(which)? {
            Subject::Checkout(Since::Head) => ReviewFolder::latest(cx, top),
            subject => ReviewFolder::of(cx, top, &subject),
        })
    };
    match &arguments.command {
        None | Some(ChangesCommand::List) => {
            let set = ChangeReader::survey(cx, dir, arguments.since())?;
            out.show(|| ChangeSetJson::from(&set), |page| show(page, &set))?;
        }
        Some(ChangesCommand::Review {
            paths,
            which,
            budget,
            committed,
            fresh,
        }) => {
            let request = ReviewRequest {
                subject: if *committed {
                    Subject::Commits(arguments.since())
                } else {
                    arguments.subject(which)?
                },
                paths: paths.iter().map(|path| absolute(dir, path)).collect(),
                budget: *budget,
                is_fresh: *fresh,
            };
            return review(cx, out, dir, &request);
        }
        Some(ChangesCommand::Refuse { reviewers, which }) => {
            out.act(cx, change_review::plan_refuse(&folder(which)?, reviewers)?)?
        }
        Some(ChangesCommand::Export { format, which }) => {
            let review = ReviewedChange::finished(cx, &folder(which)?)?;
            match format {
                Format::Markdown => out.document("markdown", &review.to_markdown(cx)?)?,
                Format::Sarif => report::export(out, review.report()?, *format)?,
            }
        }
    }
    Ok(ExitCode::SUCCESS)
}

/// From the working folder if that is in the repository, and otherwise from the project.
fn absolute(project: &Path, path: &Path) -> PathBuf {
    let is_inside = |here: &PathBuf| changes::top(here).ok() == changes::top(project).ok();
    let here = std::env::current_dir().ok().filter(is_inside);
    file::resolve(&here.as_deref().unwrap_or(project).join(path))
}

fn review(cx: &Context, out: &Output, dir: &Path, request: &ReviewRequest) -> Result<ExitCode> {
    cancel::on_signals();
    let plan = change_review::plan(cx, dir, request, report::print_progress)?;
    if out.dry_run {
        return out.act(cx, plan).map(|()| ExitCode::SUCCESS);
    }
    for note in plan.preview.steps.iter().chain(&plan.preview.warnings) {
        report::print_aside("note", note);
    }
    let receipt = plan.apply(cx)?;
    out.show(|| &receipt, |page| page.receipt(&receipt))?;
    Ok(receipt.data.exit_code.into())
}

fn show(page: &mut Page, set: &ChangeSet) {
    let (added, removed) = set.size();
    page.heading(format!("{}, +{added} -{removed}", set.title()));
    for warning in &set.warnings {
        page.styled(WARNING, warning);
    }
    let row = |file: &FileChange| {
        let size = file
            .size
            .map(|(added, removed)| format!("+{added} -{removed}"));
        let remarks = [
            file.old_path().map(|old| format!("was {old}")),
            file.kind_word().map(String::from),
            file.is_generated.then(|| "generated".into()),
            match file.viewed {
                Viewed::No => None,
                Viewed::Yes => Some("viewed".into()),
                Viewed::Earlier(_) => Some("changed since viewed".into()),
            },
        ];
        vec![
            cell(<&str>::from(file.status())),
            cell(file.path()),
            cell(size.unwrap_or_default()),
            cell(Vec::from_iter(remarks.into_iter().flatten()).join(", ")),
        ]
    };
    page.table(2, set.files.iter().map(row));
}
