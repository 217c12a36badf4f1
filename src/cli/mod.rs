//! The command line: one definition, from which help, completions and the manual also come.

mod about;
mod changes;
mod feedback;
mod journal;
mod memory;
mod output;
mod overview;
mod question;
mod report;
mod review;
mod sessions;

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::builder::{NonEmptyStringValueParser, PossibleValuesParser};
use clap::{Arg, ArgAction, ArgMatches, CommandFactory, FromArgMatches, Parser, Subcommand};

use self::changes::ChangesArgs;
use self::output::Output;
use crate::agent::adapters::{self, HOSTS};
use crate::agent::running;
use crate::changes::Since;
use crate::core::context::Options;
use crate::core::{Context, PreviewDetail};
use crate::error::{Code, Error, Result};
use crate::file;
use crate::text;
use crate::workflow::setup::{self, Direction};

const GLOBAL: &str = "Global options";
const EXAMPLES: &str = "\
Examples:
  ca-tui                                       open the cockpit
  ca-tui demo                                  try it on a scratch project
  ca-tui review refuse job-queue robustness    stop one dimension of a review
  ca-tui review gate job-queue --run --dry-run show the command that would start cross-cutting

Exit status:
  0 done, 1 failed or refused, 2 usage, 3 a wait timed out, 4 a finding blocks, 5 a report cannot be relied on";

/// A cockpit for the reviews, reports and questions that coding agents leave for you.
///
/// With no command it opens in the terminal. Nearly all that it does is also a command.
#[derive(Debug, Parser)]
#[command(name = "ca-tui", version, after_help = EXAMPLES)]
pub struct Cli {
    #[arg(skip)]
    places: Places,
    #[command(subcommand)]
    command: Option<Top>,
    /// Print one JSON object
    #[arg(long, global = true, help_heading = GLOBAL)]
    json: bool,
    /// Use neither gh nor git fetch
    #[arg(long, global = true, help_heading = GLOBAL)]
    offline: bool,
    /// Show what would happen, and change nothing
    #[arg(long, global = true, help_heading = GLOBAL)]
    dry_run: bool,
}

/// The options that may repeat, before and after a subcommand.
#[derive(Debug, Default)]
struct Places {
    projects: Vec<PathBuf>,
    review_roots: Vec<PathBuf>,
}

#[derive(Debug, Subcommand)]
enum Top {
    /// Open the cockpit on a scratch project, with a scripted agent
    Demo,
    /// Follow given workspaces, logs or JSONL files
    Watch {
        /// A workspace, a log, a folder of either, or - for standard input; a file may be yet to come
        #[arg(required = true, value_name = "PATH")]
        paths: Vec<PathBuf>,
        /// Give each value of this field a pane; a dot leads into an object
        #[arg(long, value_name = "FIELD", value_parser = NonEmptyStringValueParser::new())]
        by: Option<String>,
        /// Show only the lines that match, such as 'level>=warn service=api -health'
        #[arg(long, value_name = "TERMS", allow_hyphen_values = true)]
        filter: Option<String>,
    },
    #[command(flatten)]
    Command(Command),
    /// Serve the agent's side over MCP, on standard input and output
    Mcp {
        /// Refuse a question that is to be posted on an issue; `setup` installs the server with this
        #[arg(long)]
        refuse_issue: bool,
    },
    /// Handle one hook event from Claude Code or Codex
    Hook {
        /// At Stop, wait in the background for an answer, and wake the agent to fetch it
        #[arg(long)]
        rewake: bool,
        /// Wait for as long as the session lasts, since feedback may come unasked
        #[arg(long, requires = "rewake")]
        stay: bool,
    },
}

#[derive(Debug, Subcommand)]
pub enum Command {
    /// Show what is waiting for you
    Status {
        /// One short line, for tmux or a prompt; empty if nothing waits
        #[arg(long)]
        line: bool,
    },
    /// List the Claude Code and Codex sessions that are open in the projects
    Sessions,
    /// Follow and decide design reviews
    #[command(subcommand)]
    Review(review::ReviewCommand),
    /// Read, compare, check and make checkpoint reports
    #[command(subcommand)]
    Report(report::ReportCommand),
    /// List and answer parked questions, or ask one
    #[command(subcommand)]
    Question(question::QuestionCommand),
    /// Comment on an agent's work, send that to it, and see what came of it
    #[command(subcommand)]
    Feedback(feedback::FeedbackCommand),
    /// See, checkpoint and search what the agent remembers
    #[command(subcommand)]
    Memory(memory::MemoryCommand),
    /// Open the cockpit on what has changed in a checkout, or list or review it
    Changes(ChangesArgs),
    /// Connect an agent to ca-tui, in this project only
    Setup {
        /// Whose settings to add the hooks and the MCP server to
        #[arg(value_parser = PossibleValuesParser::new(HOSTS.map(|host| host.name())))]
        agent: String,
        /// Take out what setup put in
        #[arg(long)]
        remove: bool,
    },
    /// Say what was found on this machine, and how to mend what was not
    Doctor,
    /// Show who decided what, when, on which evidence, and the outcome
    Journal,
    #[command(flatten)]
    About(about::AboutCommand),
    /// End the agent of a call whose ca-tui has died, once it has run for so many seconds
    #[command(hide = true)]
    Watchdog {
        record: PathBuf,
        #[arg(value_parser = seconds)]
        allowance: std::time::Duration,
    },
    /// The demo's agent
    #[command(hide = true)]
    ScriptedAgent {
        #[arg(allow_hyphen_values = true, trailing_var_arg = true)]
        ignored: Vec<String>,
    },
}

pub enum Startup<'a> {
    Cockpit,
    Changes(Since),
    Demo,
    Mcp {
        may_post: bool,
    },
    Hook {
        rewakes: bool,
        stays: bool,
    },
    Watch {
        paths: &'a [PathBuf],
        by: Option<&'a str>,
        filter: Option<&'a str>,
    },
    Command(&'a Command),
}

impl Cli {
    /// On `Err`, help or a usage error has been printed.
    pub fn from_arguments() -> std::result::Result<Self, ExitCode> {
        let arguments: Vec<_> = std::env::args_os().collect();
        Self::read(&arguments).map_err(|error| explain(&error, &arguments))
    }

    fn definition() -> clap::Command {
        Places::declare(Self::command())
    }

    fn read(arguments: &[OsString]) -> clap::error::Result<Self> {
        let matches = Self::definition().try_get_matches_from(arguments)?;
        Ok(Self {
            places: Places::gather(&matches),
            ..Self::from_arg_matches(&matches)?
        })
    }

    pub fn options(&self) -> Options {
        Options {
            projects: self.places.projects.clone(),
            review_roots: self.places.review_roots.clone(),
            offline: self.offline,
            here: None,
        }
    }

    pub fn startup(&self) -> Result<Startup<'_>> {
        Ok(match &self.command {
            None
            | Some(
                Top::Demo
                | Top::Watch { .. }
                | Top::Mcp { .. }
                | Top::Command(Command::Changes(ChangesArgs { command: None, .. })),
            ) if self.dry_run => {
                let hint =
                    "Leave it out. The cockpit shows what will happen before it does anything.";
                return Err(Error::new(
                    Code::Usage,
                    "--dry-run is for a single command",
                    hint,
                ));
            }
            None => Startup::Cockpit,
            Some(Top::Mcp { refuse_issue }) => Startup::Mcp {
                may_post: !refuse_issue,
            },
            Some(Top::Hook { rewake, stay }) => Startup::Hook {
                rewakes: *rewake,
                stays: *stay,
            },
            Some(Top::Demo) => Startup::Demo,
            Some(Top::Watch { paths, by, filter }) => Startup::Watch {
                paths,
                by: by.as_deref(),
                filter: filter.as_deref(),
            },
            Some(Top::Command(Command::Changes(arguments))) if arguments.command.is_none() => {
                Startup::Changes(arguments.since())
            }
            Some(Top::Command(command)) => Startup::Command(command),
        })
    }

    /// Only the cockpit knows which keys the config may name, hence `check_keys`.
    pub fn run(
        &self,
        command: &Command,
        check_keys: fn(&Context) -> Result<()>,
    ) -> Result<ExitCode> {
        let out = &self.output();
        let cx = || {
            Ok::<_, Error>(Context {
                only_looks: self.dry_run,
                ..Context::from_environment(self.options())?
            })
        };
        match command {
            Command::Review(command) => review::run(&cx()?, out, command)?,
            Command::Report(command) => return report::run(&cx()?, out, command),
            Command::Question(command) => question::run(&cx()?, out, command)?,
            Command::Feedback(command) => feedback::run(&cx()?, out, command)?,
            Command::Memory(command) => memory::run(&cx()?, out, command)?,
            Command::Status { line } => overview::status(&cx()?, out, *line)?,
            Command::Sessions => sessions::run(&cx()?, out)?,
            Command::Doctor => return overview::doctor(&cx()?, out, check_keys),
            Command::Setup { agent, remove } => {
                let cx = cx()?;
                let host = adapters::host(agent).unwrap_or(HOSTS[0]);
                let direction = if *remove {
                    Direction::Remove
                } else {
                    Direction::Add
                };
                let detail = if self.dry_run {
                    PreviewDetail::Diffs
                } else {
                    PreviewDetail::Summary
                };
                let plan = setup::plan(&cx.project_or_here()?, host, direction, detail)?;
                out.show_and_act(&cx, plan)?;
            }
            Command::Changes(arguments) => return changes::run(&cx()?, out, arguments),
            Command::Journal => journal::run(&cx()?, out)?,
            Command::Watchdog { record, allowance } => running::watchdog(record, *allowance),
            Command::ScriptedAgent { .. } => crate::workflow::demo::play_agent()?,
            Command::About(command) => about::run(out, command)?,
        }
        Ok(ExitCode::SUCCESS)
    }

    pub fn fail(&self, error: &Error) -> ExitCode {
        self.output().fail(error);
        ExitCode::from(match error.code {
            Code::Usage => 2,
            Code::TimedOut => 3,
            _ => 1,
        })
    }

    fn output(&self) -> Output {
        Output::new(self.json, self.dry_run)
    }
}

/// Prints help or a usage error.
fn explain(error: &clap::Error, arguments: &[OsString]) -> ExitCode {
    if error.use_stderr() && arguments.iter().any(|word| word == "--json") {
        let rendered = error.render().to_string();
        let message = rendered
            .split("\n\n")
            .next()
            .unwrap_or_default()
            .trim_start_matches("error: ");
        Output::new(true, false).fail(&Error::new(Code::Usage, message, "Run it with --help."));
    } else {
        let _ = error.print();
    }
    // To an agent, 2 from a hook means "block", so a mistake in its flags must not give that.
    let root = Cli::command();
    let command = arguments
        .iter()
        .skip(1)
        .find_map(|word| root.find_subcommand(word));
    let is_hook = command.is_some_and(|command| command.get_name() == "hook");
    ExitCode::from(if error.use_stderr() && !is_hook { 2 } else { 0 })
}

impl Places {
    const PROJECTS: &str = "projects";
    const REVIEW_ROOTS: &str = "review_roots";

    /// As global options, their uses after a subcommand would replace those before it. So each level has its own.
    fn declare(command: clap::Command) -> clap::Command {
        let folder = |id, order| {
            Arg::new(id)
                .value_name("DIR")
                .action(ArgAction::Append)
                .value_parser(clap::value_parser!(PathBuf))
                .help_heading(GLOBAL)
                .display_order(order)
        };
        let projects = "A project; may repeat [default: the one around here, those in the config, and those an agent asked from]";
        let reviews = "A folder of review workspaces; may repeat [default: ~/reviews and ~/adr]";
        command
            .arg(folder(Self::PROJECTS, 0).short('C').help(projects))
            .arg(folder(Self::REVIEW_ROOTS, 0).long("reviews").help(reviews))
            .mut_subcommands(Self::declare)
    }

    fn gather(matches: &ArgMatches) -> Self {
        let mut places = Self::default();
        for level in std::iter::successors(Some(matches), |level| Some(level.subcommand()?.1)) {
            places.projects.extend(
                level
                    .get_many(Self::PROJECTS)
                    .into_iter()
                    .flatten()
                    .cloned(),
            );
            places.review_roots.extend(
                level
                    .get_many(Self::REVIEW_ROOTS)
                    .into_iter()
                    .flatten()
                    .cloned(),
            );
        }
        places
    }
}

fn seconds(text: &str) -> std::result::Result<std::time::Duration, &'static str> {
    text.parse()
        .ok()
        .and_then(|seconds| std::time::Duration::try_from_secs_f64(seconds).ok())
        .ok_or("expected a number of seconds")
}

fn dollars(text: &str) -> std::result::Result<f64, &'static str> {
    text.trim_start_matches('$')
        .parse()
        .ok()
        .filter(|amount: &f64| amount.is_finite() && *amount > 0.0)
        .ok_or("expected an amount above 0")
}

/// The text given, or standard input for `-`.
fn text_or_stdin(given: &str) -> Result<String> {
    use std::io::Read;
    if given != "-" {
        return Ok(given.into());
    }
    let mut bytes = Vec::new();
    let read = std::io::stdin()
        .take(file::MAX_DOCUMENT_BYTES)
        .read_to_end(&mut bytes);
    read.map_err(|cause| Error::io("read", "standard input".as_ref(), cause))?;
    Ok(text::decode_typed(&bytes))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_definition_is_consistent() {
        Cli::definition().debug_assert();
    }

    #[test]
    fn repeats_on_both_sides_of_a_subcommand_all_count() {
        let arguments = [
            "ca-tui",
            "-C",
            "a",
            "question",
            "-Cb",
            "ask",
            "--reviews=r",
            "--task=t",
            "--option",
            "-Cheaper",
            "Which?",
        ];
        let places = Cli::read(&arguments.map(Into::into)).unwrap().places;
        assert_eq!(
            (places.projects, places.review_roots),
            (vec!["a".into(), "b".into()], vec!["r".into()])
        );
    }
}
