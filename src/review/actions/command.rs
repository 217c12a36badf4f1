//! Building the review script's command line, and seeing it start.

use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::core::{Context, Preview};
use crate::error::{Code, Error, Result};
use crate::file;
use crate::process::{child, stop};
use crate::review::history::Observation;
use crate::review::script::log::{LogLine, LogMessage};
use crate::review::script::processes::Invocation;
use crate::review::workspace_info::WorkspaceInfo;
use crate::review::{Dimension, Review};
use crate::state::launch::{DetachedProcess, Slot};
use crate::text::phrase;

const USUAL_SCRIPT: &str = ".claude/skills/design-review/review.py";
/// How long a start is watched before it is left to itself.
const START_TIME_LIMIT: Duration = Duration::from_secs(10);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LaunchCommand {
    pub argv: Vec<String>,
    cwd: PathBuf,
    /// For the outside script: how it is run, and how that is known.
    script: Option<(Invocation, &'static str)>,
    caveat: Option<&'static str>,
}

impl LaunchCommand {
    /// A new dimension, given the trackers of those that finished.
    pub fn fresh(cx: &Context, review: &Review, mode: &str) -> Result<Self> {
        let mut infos = review
            .survivors()
            .chain(review.primaries())
            .map(|dimension| &dimension.info);
        let Some((info, spec)) = infos.find_map(|info| Some((info, info.spec.as_deref()?))) else {
            let message = format!(
                "no workspace of {} records its spec in .spec-path",
                review.title
            );
            return Err(Error::new(
                Code::NotFound,
                message,
                "Start the pass where the review was launched.",
            ));
        };
        let mut command = Self::base(cx, review, info)?;
        command.option("--spec", [spec.display()])?;
        command.option("--title", [format!("{}-{mode}", review.title)])?;
        command.shared_options(review, info, mode)?;
        command.option(
            "--arch-files",
            review
                .survivors()
                .map(|survivor| survivor.info.tracker().display().to_string()),
        )?;
        Ok(command)
    }

    /// Our own runner, which starts or resumes whatever is in the workspace.
    pub fn own(workspace: &Path) -> Result<Self> {
        let argv = [
            &crate::process::detach::own_program()?,
            "review",
            "run",
            "--workspace",
            &workspace.to_string_lossy(),
        ]
        .map(String::from)
        .into();
        Ok(Self {
            argv,
            cwd: workspace.into(),
            script: None,
            caveat: None,
        })
    }

    pub fn script_is_known(cx: &Context, review: &Review) -> bool {
        invocation(cx, review).is_some()
    }

    pub fn resume(cx: &Context, review: &Review, dimension: &Dimension) -> Result<Self> {
        if dimension.info.is_native {
            return Self::own(&dimension.info.dir);
        }
        let mut command = Self::base(cx, review, &dimension.info)?;
        command.option("--workspace", [dimension.info.dir.display()])?;
        // Without --type, a resumed run calls itself "structure".
        command.shared_options(review, &dimension.info, &dimension.info.mode)?;
        // The workspace keeps none of these, and without its cap the run would spend more than was meant.
        if let Some(seen) = &dimension.history.invocation {
            command.option("--max-rounds", seen.max_rounds)?;
            command.option("--min-rounds", seen.min_rounds)?;
            command.argv.extend_from_slice(&seen.switches);
            if let Some((ours, _)) = &mut command.script {
                (ours.max_rounds, ours.min_rounds) = (seen.max_rounds, seen.min_rounds);
                ours.switches.clone_from(&seen.switches);
            }
        } else {
            command.caveat = Some(
                "It was never seen running, so a cap that it had, such as --max-rounds, is not known and does not hold.",
            );
        }
        Ok(command)
    }

    fn base(cx: &Context, review: &Review, info: &WorkspaceInfo) -> Result<Self> {
        let (invocation, origin) = invocation(cx, review).ok_or_else(|| {
            let message =
                format!("the review script was never seen running and is not at ~/{USUAL_SCRIPT}");
            let hint = format!(
                "Set `review.command` in {}.",
                cx.abbreviate(&cx.config_path)
            );
            Error::new(Code::NotFound, message, hint)
        })?;
        // Source folders are stored as they were typed, so relative ones need the launcher's folder.
        let beside_spec = || {
            let folders = || info.spec.iter().flat_map(|spec| spec.ancestors().skip(1));
            folders()
                .find(|dir| dir.join(".git").exists())
                .or_else(|| folders().find(|dir| dir.is_dir()))
                .map(Path::to_owned)
        };
        let cwd = invocation
            .cwd
            .clone()
            .filter(|cwd| cwd.is_dir())
            .or_else(beside_spec)
            .unwrap_or_else(|| cx.home.clone());
        Ok(Self {
            argv: invocation.command.clone(),
            cwd,
            script: Some((invocation, origin)),
            caveat: None,
        })
    }

    fn shared_options(&mut self, review: &Review, info: &WorkspaceInfo, mode: &str) -> Result<()> {
        self.option("--type", [mode])?;
        self.option(
            "--degree",
            info.degree.or(review.degree).map(|degree| degree.name()),
        )?;
        let invocation = self.script.clone().map(|(invocation, _)| invocation);
        self.option(
            "--stage",
            invocation
                .iter()
                .filter_map(|invocation| invocation.stage.as_ref()),
        )?;
        self.option(
            "--model",
            invocation
                .iter()
                .filter_map(|invocation| invocation.model.as_ref()),
        )?;
        self.option("--source-dirs", &info.source_dirs)
    }

    /// Values come from files that an agent can write, so none may pass for an option.
    fn option(
        &mut self,
        name: &str,
        values: impl IntoIterator<Item = impl ToString>,
    ) -> Result<()> {
        let values: Vec<_> = values.into_iter().map(|value| value.to_string()).collect();
        if let Some(value) = values.iter().find(|value| value.starts_with('-')) {
            let message = format!("the value {value} for {name} would be read as an option");
            return Err(Error::new(
                Code::Damaged,
                message,
                "Correct it in the workspace's dot files.",
            ));
        }
        if !values.is_empty() {
            self.argv.push(name.into());
            self.argv.extend(values);
        }
        Ok(())
    }

    pub fn describe(&self, cx: &Context, preview: Preview) -> Preview {
        let origin = match &self.script {
            Some((_, origin)) => format!(" (the script is {origin})"),
            None => String::new(),
        };
        preview
            .step(format!(
                "Run, detached, in {}{origin}:",
                cx.abbreviate(&self.cwd)
            ))
            .step(phrase::command_line(&self.argv))
            .warnings(self.caveat)
    }

    /// Starts the script and waits until it names its workspace. A failure before that shows only in its output.
    pub fn start(
        &self,
        cx: &Context,
        slot: Slot,
        resumed: Option<&Dimension>,
    ) -> Result<(DetachedProcess, Option<PathBuf>)> {
        let hint = "Check that both exist, or set `review.command` in the config.".into();
        let mut run = slot
            .start(cx, &self.argv, &self.cwd)
            .map_err(|error| Error { hint, ..error })?;
        let (mut workspace, mut status) = (None, None);
        stop::wait_until(START_TIME_LIMIT, || {
            status = run.exit_status();
            workspace =
                run.first_lines(64)
                    .iter()
                    .find_map(|line| match LogLine::parse(line).message() {
                        LogMessage::Opened { workspace, .. } => {
                            Some(file::resolve(&self.cwd.join(&*workspace)))
                        }
                        LogMessage::Reopened { .. } => {
                            resumed.map(|dimension| dimension.info.dir.clone())
                        }
                        _ => None,
                    });
            workspace.is_some() || status.is_some()
        });

        if let Some(status) = status.filter(|status| !status.success() && workspace.is_none()) {
            let said = run
                .last_words()
                .unwrap_or_else(|| "it printed nothing".into());
            let message = format!("the review process ended at once ({status}): {said}");
            let hint = format!("See {}, then try again.", cx.abbreviate(&run.output));
            return Err(Error::new(Code::LaunchFailed, message, hint));
        }

        // Our own runner records itself.
        if let Some((invocation, _)) = self.script.clone()
            && let Some(workspace) = workspace.clone()
            && let Some(process) = run.id
        {
            let resumes = resumed.map_or(0, |dimension| dimension.progress.resumes + 1);
            // The run is real whether or not this is written, and the process table will still show it.
            let _ = Observation::Process {
                workspace,
                process,
                resumes,
                invocation: Some(invocation),
            }
            .record(cx);
        }
        Ok((run, workspace))
    }
}

/// How to run the script, and where that knowledge came from.
fn invocation(cx: &Context, review: &Review) -> Option<(Invocation, &'static str)> {
    let config = &cx.config.review;
    let seen = || {
        review
            .dimensions
            .iter()
            .filter_map(|dimension| dimension.history.invocation.as_ref())
    };
    let still_there = seen().find(|seen| {
        let exists = |word: &String| Path::new(word).is_file();
        let can_run = |interpreter: &String| {
            exists(interpreter) || child::find_program(interpreter).is_some()
        };
        seen.command.first().is_some_and(can_run) && seen.command.last().is_some_and(exists)
    });
    let usual = cx.home.join(USUAL_SCRIPT);
    let (command, origin) = if let Some(seen) = still_there {
        (seen.command.clone(), "the one this review ran")
    } else if !config.command.is_empty() {
        (cx.expand_command(&config.command), "the one in your config")
    } else if usual.is_file() {
        (
            vec!["python3".into(), usual.display().to_string()],
            "the usual install",
        )
    } else {
        return None;
    };

    // A run that was seen without an option did not want the configured one.
    let (stage, model) = match seen().next() {
        Some(_) => (
            seen().find_map(|seen| seen.stage.clone()),
            seen().find_map(|seen| seen.model.clone()),
        ),
        None => (config.stage.clone(), config.model.clone()),
    };
    let cwd = seen().find_map(|seen| seen.cwd.clone());
    let invocation = Invocation {
        command,
        cwd,
        stage,
        model,
        max_rounds: None,
        min_rounds: None,
        switches: Vec::new(),
    };
    Some((invocation, origin))
}
