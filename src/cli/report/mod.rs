//! `ca-tui report`.

mod pages;
mod tribunal;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::{Args, Subcommand, ValueEnum};
use serde::Serialize;

use super::output::{BAD, Output, PLAIN, WARNING};
use crate::cancel;
use crate::core::Context;
use crate::core::Mark;
use crate::error::{Code, Error, Result};
use crate::report::check::ReportCheck;
use crate::report::compare::Comparison;
use crate::report::details::ReportDetails;
use crate::report::export::{markdown, sarif};
use crate::report::json::{ReportDetailsJson, ReportListJson};
use crate::report::marks;
use crate::report::unit::{self, STANDARD, Unit, UnitStatus};
use crate::report::{
    Extent, Finding, ReportCatalog, ReportFile, Trust, harvest, latest, predecessor,
};
use crate::run::RunEvent;
use crate::text;
use crate::workflow::change_review::ReviewedChange;
use crate::workflow::read_report;
use crate::workflow::sweep::saved::StartFrom;
use crate::workflow::sweep::{self, SweepRequest};

#[derive(Debug, Args)]
pub struct ReportArg {
    /// A report's file name, with or without .md, or the path of any report [default: the newest]
    name: Option<String>,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
pub enum Format {
    Markdown,
    Sarif,
}

#[derive(Debug, Subcommand)]
pub enum ReportCommand {
    /// List reports, newest first
    List,
    /// Show a report's coverage and findings
    Show(ReportArg),
    /// Have the agent read an unsure report, in a paid call; `check` ignores its reading
    Read(ReportArg),
    /// Compare two reports by finding [default: the newest two]
    #[command(override_usage = "ca-tui report diff [OPTIONS] [<OLD> <NEW>]")]
    Diff {
        /// The earlier report; give both or neither
        #[arg(requires = "new")]
        old: Option<String>,
        /// The later report
        new: Option<String>,
    },
    /// Exit 5 if a report cannot be relied on, or else 4 if it has blocking findings
    Check {
        #[command(flatten)]
        which: ReportArg,
        /// Fail if the report is more than this many commits behind HEAD
        #[arg(long, value_name = "COMMITS")]
        max_behind: Option<usize>,
        /// The reviewers that must be complete [default: for a checkpoint, the standard six]
        #[arg(long, value_delimiter = ',', value_name = "UNIT")]
        units: Vec<String>,
    },
    /// Print a report as a hand-off or as SARIF
    Export {
        #[command(flatten)]
        which: ReportArg,
        /// A hand-off for a person, or SARIF for code scanning
        #[arg(long)]
        format: Format,
    },
    /// Mark a finding; the mark follows it into later reports
    Mark {
        /// Its id, or its label or number in the newest report; or REPORT#FINDING
        finding: String,
        /// What you make of it; `check` ignores marks
        mark: Mark,
        /// Why, to be shown with the mark
        #[arg(long, value_name = "TEXT")]
        reason: Option<String>,
    },
    /// Add DEFERRABLE and [NEEDS-TRIAGE] findings to open-tasks.md
    Harvest {
        #[command(flatten)]
        which: ReportArg,
        /// Only this finding; may repeat
        #[arg(long, value_name = "FINDING")]
        only: Vec<String>,
    },
    /// Review the whole repository and write a new report
    Sweep {
        /// Only these reviewers; last-checkpoint is then left alone
        #[arg(long, value_delimiter = ',', value_name = "UNIT", value_parser = standard_unit)]
        units: Vec<&'static str>,
        /// Dollars for the whole run; each of the four calls in flight can overshoot by one turn
        #[arg(long, value_name = "DOLLARS", value_parser = super::dollars)]
        budget: Option<f64>,
        /// Stop at the verdict
        #[arg(long)]
        no_write: bool,
        /// Discard the results of an interrupted sweep
        #[arg(long)]
        fresh: bool,
        /// Rerun only the reviewers that did not finish in this report [default: the newest]
        #[arg(long, value_name = "NAME", num_args = 0..=1, default_missing_value = "", conflicts_with_all = ["units", "fresh"])]
        unfinished: Option<String>,
    },
    /// Review the whole repository in depth, by lenses in waves, and follow the run to its end
    Tribunal(tribunal::TribunalArgs),
    /// File a tribunal's findings as GitHub issues, each once
    File(tribunal::FileArgs),
}

impl ReportCommand {
    fn folder_of_named_file(&self) -> Option<PathBuf> {
        let name = match self {
            Self::Show(which)
            | Self::Read(which)
            | Self::Check { which, .. }
            | Self::Export { which, .. } => which.name.as_ref()?,
            Self::Diff { new, .. } => new.as_ref()?,
            _ => return None,
        };
        let path = Path::new(name).canonicalize().ok()?;
        path.parent().map(Path::to_owned)
    }
}

fn standard_unit(name: &str) -> std::result::Result<&'static str, String> {
    unit::standard(name)
        .ok_or_else(|| format!("expected one of {}", STANDARD.map(unit::short).join(", ")))
}

pub fn run(cx: &Context, out: &Output, command: &ReportCommand) -> Result<ExitCode> {
    // A report that is named by its path needs no project around it.
    let project = &cx
        .project()
        .or_else(|error| command.folder_of_named_file().ok_or(error))?;
    let catalog = ReportCatalog::of(
        cx,
        project,
        if matches!(command, ReportCommand::List) {
            usize::MAX
        } else {
            0
        },
    );
    // These two have no use for what has changed, which takes reading a second report.
    let compares = !matches!(
        command,
        ReportCommand::Read(_) | ReportCommand::Check { .. }
    );
    let open = |name: Option<&str>| {
        catalog.find_or_open(name).map(|entry| {
            let previous = predecessor(catalog.entries(), &entry).filter(|_| compares);
            ReportDetails::new(cx, project, &entry, previous)
        })
    };
    match command {
        ReportCommand::List => {
            catalog.require_whole()?;
            out.show(
                || ReportListJson::new(project, catalog.entries()),
                |page| pages::list(page, project, &catalog),
            )?;
        }
        ReportCommand::Show(which) => {
            let opened = open(which.name.as_deref())?.readable()?;
            out.show(
                || ReportDetailsJson::new(&opened),
                |page| pages::show(page, &opened),
            )?;
        }
        ReportCommand::Read(which) => {
            let opened = open(which.name.as_deref())?.readable()?;
            cancel::on_signals();
            out.act(cx, read_report::plan(cx, opened)?)?;
        }
        ReportCommand::Diff { old, new } => {
            diff(cx, out, project, &catalog, old.as_deref(), new.as_deref())?
        }
        ReportCommand::Check {
            which,
            max_behind,
            units,
        } => {
            // A report that is asked for by name answers for itself alone.
            let others = if which.name.is_none() {
                catalog.entries()
            } else {
                &[][..]
            };
            return check(out, open(which.name.as_deref()), others, units, *max_behind);
        }
        ReportCommand::Export { which, format } => {
            export(out, &open(which.name.as_deref())?.readable()?, *format)?;
        }
        ReportCommand::Mark {
            finding,
            mark,
            reason,
        } => {
            let (name, wanted) = match finding.split_once('#') {
                Some((name, wanted)) => (Some(name), wanted),
                None => (holder_of(&catalog, finding), finding.as_str()),
            };
            let of_change = name
                .is_none()
                .then(|| ReviewedChange::holding(cx, project, wanted));
            let opened = of_change.flatten().map_or_else(|| open(name), Ok)?;
            let finding = named(&opened, wanted)?;
            out.act(
                cx,
                marks::plan(
                    project,
                    opened.entry.name(),
                    finding,
                    *mark,
                    reason.as_deref(),
                ),
            )?;
        }
        ReportCommand::Harvest { which, only } => {
            let opened = open(which.name.as_deref())?.readable()?;
            out.act(cx, harvest::plan(cx, project, to_harvest(&opened, only)?)?)?;
        }
        ReportCommand::Sweep {
            units,
            budget,
            no_write,
            fresh,
            unfinished,
        } => {
            let mut request = match unfinished.as_deref() {
                Some("") => SweepRequest::rerun(cx, catalog.find(None)?)?,
                Some(name) => SweepRequest::rerun(cx, catalog.find(Some(name))?)?,
                None => SweepRequest::default(),
            };
            request
                .units
                .retain(|unit| units.is_empty() || units.contains(&unit.as_str()));
            request.budget = *budget;
            request.writes = !no_write;
            if *fresh {
                request.start = StartFrom::Nothing;
            }
            sweep(cx, out, project, request)?;
        }
        ReportCommand::Tribunal(arguments) => tribunal::hold(cx, out, project, arguments)?,
        ReportCommand::File(arguments) => tribunal::file(
            cx,
            out,
            &open(Some(&arguments.name))?.readable()?,
            arguments,
        )?,
    }
    Ok(ExitCode::SUCCESS)
}

pub fn export(out: &Output, opened: &ReportDetails, format: Format) -> Result<()> {
    match format {
        Format::Markdown => out.document("markdown", &markdown::markdown(opened)),
        Format::Sarif => Output::new(true, false).show(|| sarif::of(opened), |_| {}),
    }
}

fn sweep(cx: &Context, out: &Output, project: &Path, request: SweepRequest) -> Result<()> {
    cancel::on_signals();
    let plan = sweep::plan(cx, project, request, print_progress)?;
    if !out.dry_run {
        for warning in &plan.preview.warnings {
            print_aside("note", warning);
        }
    }
    out.act(cx, plan)
}

pub fn print_progress(unit: &str, event: &RunEvent<'_>) {
    match event {
        RunEvent::Activity { seconds, text } => {
            print_aside(unit::short(unit), &format!("[{seconds}s] {text}"))
        }
        _ => print_aside(unit::short(unit), &event.describe()),
    }
}

pub fn print_aside(label: &str, news: &str) {
    let _ = writeln!(std::io::stderr(), "{label:<12} {}", text::one_line(news));
}

/// The name of the newest report that has a finding with this id.
fn holder_of<'a>(catalog: &'a ReportCatalog, id: &str) -> Option<&'a str> {
    let mut entries = catalog.entries().iter();
    entries
        .find(|entry| entry.report().items().any(|item| item.id == id))
        .map(|entry| entry.name())
}

fn named<'a>(opened: &'a ReportDetails, wanted: &str) -> Result<&'a Finding> {
    let missing = || {
        let message = format!("{} has no finding {wanted}", opened.entry.file);
        let hint = "`ca-tui report show` lists their ids.";
        Error::new(Code::NotFound, message, hint)
    };
    opened.finding(wanted).ok_or_else(missing)
}

fn to_harvest(opened: &ReportDetails, only: &[String]) -> Result<Vec<harvest::HarvestItem>> {
    let mut candidates = harvest::candidates(opened);
    let id_of = |wanted: &String| {
        let id = &named(opened, wanted)?.id;
        candidates
            .iter()
            .any(|candidate| candidate.id == *id)
            .then_some(id)
            .ok_or_else(|| {
                let message = format!("{wanted} is neither DEFERRABLE nor [NEEDS-TRIAGE]");
                Error::new(
                    Code::NotNow,
                    message,
                    "Only those can be added to the tasks. Nothing was written.",
                )
            })
    };
    let ids = only.iter().map(id_of).collect::<Result<Vec<_>>>()?;
    candidates.retain(|candidate| ids.is_empty() || ids.contains(&&candidate.id));
    Ok(candidates)
}

#[derive(Serialize)]
struct DiffJson<'a> {
    #[serde(flatten)]
    comparison: &'a Comparison,
    old_file: &'a str,
    new_file: &'a str,
    recognised: bool,
}

fn diff(
    cx: &Context,
    out: &Output,
    project: &Path,
    catalog: &ReportCatalog,
    old: Option<&str>,
    new: Option<&str>,
) -> Result<()> {
    let new = &catalog.find_or_open(new)?;
    let alone = || {
        Error::new(
            Code::NotFound,
            format!("no report comes before {}", new.file),
            "Comparing takes two.",
        )
    };
    let old = &match old {
        Some(_) => catalog.find_or_open(old)?,
        None => predecessor(catalog.entries(), new)
            .ok_or_else(alone)?
            .clone(),
    };
    let [before, after] =
        [old, new].map(|entry| ReportDetails::new(cx, project, entry, None).readable());
    let (before, after) = (before?.report, after?.report);
    let comparison = Comparison::of(&before, &after);
    let value = DiffJson {
        comparison: &comparison,
        old_file: &old.file,
        new_file: &new.file,
        recognised: before.recognised && after.recognised,
    };
    out.show(
        || value,
        |page| {
            page.heading(format!(
                "{} to {}: {}",
                old.name(),
                new.name(),
                comparison.words()
            ));
            page.styled(
                if after.trust() == Trust::Complete(Extent::Whole) {
                    PLAIN
                } else {
                    WARNING
                },
                format!(
                    "In {}: {}; {}.",
                    new.name(),
                    after.coverage_words(),
                    after.tally()
                ),
            );
            for caveat in &comparison.caveats {
                page.styled(WARNING, format!("Take care: {caveat}."));
            }
            for (name, findings) in comparison
                .lists()
                .into_iter()
                .filter(|(_, findings)| !findings.is_empty())
            {
                page.heading(name);
                page.table(2, findings.iter().map(pages::finding_row));
            }
        },
    )
}

#[derive(Serialize)]
struct CheckJson<'a> {
    file: Option<&'a str>,
    ok: bool,
    untrusted: &'a [String],
    blocking: &'a [String],
}

fn check(
    out: &Output,
    opened: Result<ReportDetails>,
    all: &[ReportFile],
    units: &[String],
    max_behind: Option<usize>,
) -> Result<ExitCode> {
    let full_name = |name: &String| unit::name_in(name).unwrap_or_else(|| name.clone());
    let required: Vec<_> = units.iter().map(full_name).collect();
    let file = opened.as_ref().ok().map(|opened| opened.entry.file.clone());
    let is_unstated = |unit: &Unit| unit.status == UnitStatus::Complete && !unit.stated;
    let standing = match &opened {
        Ok(opened) if opened.report.units.iter().any(is_unstated) => {
            "answered, though not all say that they finished"
        }
        _ => "are complete",
    };
    let mut check = opened.map_or_else(
        |error| ReportCheck {
            untrusted: vec![error.message],
            ..ReportCheck::default()
        },
        |opened| ReportCheck::of(&opened, &required, max_behind),
    );
    check.mind_newer(latest(all).get(1..).unwrap_or_default());
    check.mind_skipped_lenses(all);
    let ReportCheck {
        untrusted,
        blocking,
    } = &check;
    let is_ok = check.exit_code() == 0;
    let as_json = || CheckJson {
        file: file.as_deref(),
        ok: is_ok,
        untrusted,
        blocking,
    };
    out.show(as_json, |page| {
        for why in untrusted {
            page.styled(BAD, format!("Cannot be relied on: {why}"));
        }
        for title in blocking {
            page.styled(WARNING, format!("Blocking: {title}"));
        }
        if let Some(file) = file.as_ref().filter(|_| is_ok) {
            page.line(format!(
                "{file}: the required reviewers {standing}, and no finding blocks."
            ));
        }
    })?;
    Ok(check.exit_code().into())
}
