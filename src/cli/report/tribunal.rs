//! `ca-tui report tribunal` and `ca-tui report file`.

use std::io::{self, IsTerminal};
use std::path::Path;

use clap::Args;

use super::{named, print_aside, print_progress};
use crate::cancel;
use crate::cli::output::Output;
use crate::core::Context;
use crate::error::{Code, Error, Result};
use crate::report::details::ReportDetails;
use crate::workflow::tribunal::{self, LENSES, Lens, TribunalRequest, filing};

#[derive(Debug, Args)]
pub struct TribunalArgs {
    /// Only these lenses [default: those that the repository's files call for]
    #[arg(long, value_delimiter = ',', value_name = "LENS", value_parser = lens, group = "what")]
    lenses: Vec<String>,
    /// Dollars for the whole run; each of the four calls in flight can overshoot by one turn
    #[arg(long, value_name = "DOLLARS", value_parser = crate::cli::dollars, conflicts_with = "decision")]
    budget: Option<f64>,
    /// Go on with the one that was interrupted, or follow the one under way
    #[arg(long, group = "what")]
    resume: bool,
    /// Run in this process, and not in one that outlives it
    #[arg(long, conflicts_with = "decision")]
    foreground: bool,
    /// Answer the checkpoint after the first wave by letting it go on
    #[arg(long = "continue", groups = ["what", "decision"])]
    go_on: bool,
    /// End these lenses of the one under way, or keep them from starting
    #[arg(long, value_delimiter = ',', value_name = "LENS", value_parser = lens, groups = ["what", "decision"])]
    drop: Vec<String>,
    /// End it, and write the report with what there is
    #[arg(long, groups = ["what", "decision"])]
    stop: bool,
}

#[derive(Debug, Args)]
pub struct FileArgs {
    /// The tribunal, as `report list` names it
    pub name: String,
    /// Its id, or the tribunal's own, such as appsec-001
    #[arg(value_name = "FINDING", required_unless_present = "none")]
    findings: Vec<String>,
    /// File nothing, and take the question out of the Inbox
    #[arg(long, conflicts_with_all = ["findings", "repo"])]
    none: bool,
    /// Where to file them [default: the remote called origin]
    #[arg(long, value_name = "[HOST/]OWNER/NAME")]
    repo: Option<String>,
}

fn lens(name: &str) -> std::result::Result<String, String> {
    let known = || {
        format!(
            "expected one of {}",
            Vec::from_iter(LENSES.iter().map(|lens| lens.name)).join(", ")
        )
    };
    Lens::named(name)
        .map(|lens| lens.name.into())
        .ok_or_else(known)
}

pub fn hold(cx: &Context, out: &Output, project: &Path, arguments: &TribunalArgs) -> Result<()> {
    if arguments.go_on {
        return out.act(cx, tribunal::plan_go_on(cx, project)?);
    } else if !arguments.drop.is_empty() {
        return out.act(
            cx,
            tribunal::plan_drop(cx, project, arguments.drop.clone())?,
        );
    } else if arguments.stop {
        return out.act(cx, tribunal::plan_stop(cx, project)?);
    }
    let request = TribunalRequest {
        lenses: arguments.lenses.clone(),
        budget: arguments.budget,
        resumes: arguments.resume,
    };
    let planner = if arguments.foreground {
        tribunal::plan_here
    } else {
        tribunal::plan_followed
    };
    let plan = planner(cx, project, request, print_progress)?;
    if !out.dry_run {
        for note in plan.preview.steps.iter().chain(&plan.preview.warnings) {
            print_aside("note", note);
        }
        if !arguments.resume {
            require_consent()?;
        }
    }
    cancel::on_signals();
    out.act(cx, plan)
}

/// A tribunal costs many times what a sweep does. A script has its estimate from `--dry-run`, and is not asked.
fn require_consent() -> Result<()> {
    if !io::stdin().is_terminal() || !io::stderr().is_terminal() {
        return Ok(());
    }
    eprint!("Hold the tribunal? [y/N] ");
    match io::stdin().lines().next() {
        Some(Ok(answer)) if ["y", "yes"].contains(&answer.trim().to_lowercase().as_str()) => Ok(()),
        _ => Err(Error::new(
            Code::NotNow,
            "the estimate was not accepted",
            "Nothing was spent. --lenses or --budget makes it smaller.",
        )),
    }
}

pub fn file(
    cx: &Context,
    out: &Output,
    opened: &ReportDetails,
    arguments: &FileArgs,
) -> Result<()> {
    let ReportDetails { project, entry, .. } = opened;
    if arguments.none {
        return out.act(cx, filing::plan_none(project, entry)?);
    }
    let own_id = |wanted: &String| Ok(named(opened, wanted)?.label.clone().unwrap_or_default());
    let ids = arguments
        .findings
        .iter()
        .map(own_id)
        .collect::<Result<Vec<_>>>()?;
    out.act(
        cx,
        filing::plan(cx, project, entry, &ids, arguments.repo.as_deref())?,
    )
}
