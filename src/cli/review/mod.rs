//! `ca-tui review`.

mod pages;

use std::path::PathBuf;

use clap::{ArgGroup, Args, Subcommand};

use super::output::Output;
use super::text_or_stdin;
use crate::cancel;
use crate::core::Context;
use crate::error::Result;
use crate::file::watch::Deadline;
use crate::review::actions::{FoundReview, ReviewRequest, Start, TimeoutAnswer};
use crate::review::export;
use crate::review::history::TriageVerdict;
use crate::review::json::{Detail, ReviewJson};
use crate::review::native::merge::{self, Resolution};
use crate::review::workspace_info::Degree;
use crate::workflow::{reviews, runner};

#[derive(Debug, Args)]
pub struct ReviewArg {
    /// A review's id, or a title for its newest review
    review: String,
}

#[derive(Clone, Debug)]
pub struct FindingRef {
    dimension: String,
    finding: String,
}

fn finding_ref(text: &str) -> std::result::Result<FindingRef, &'static str> {
    let (dimension, finding) = text
        .split_once('/')
        .ok_or("expected DIMENSION/FINDING, such as coherence/R1-02")?;
    Ok(FindingRef {
        dimension: dimension.into(),
        finding: finding.into(),
    })
}

#[derive(Debug, Subcommand)]
pub enum ReviewCommand {
    /// List reviews, newest first
    List,
    /// Show one review and its findings
    Show(ReviewArg),
    /// Wait for the person's next decision and print it; exits 3 on a timeout (for agents)
    Wait {
        #[command(flatten)]
        which: ReviewArg,
        /// Give up after this long [default: never]
        #[arg(long, value_name = "SECONDS", value_parser = super::seconds)]
        timeout: Option<std::time::Duration>,
    },
    /// Review a spec with ca-tui's own runner
    Start {
        /// The design document, in Markdown
        spec: PathBuf,
        /// How many rounds to allow: 1, 3, 6 or 10
        #[arg(long, default_value = "standard")]
        degree: Degree,
        /// The review's name [default: the spec's]
        #[arg(long)]
        title: Option<String>,
        /// Dollars for the whole run; each of the three calls in flight can overshoot by one turn
        #[arg(long, value_name = "DOLLARS", value_parser = super::dollars)]
        budget: Option<f64>,
    },
    /// List the conflicts between the dimensions' edits, or settle them
    Merge {
        #[command(flatten)]
        which: ReviewArg,
        /// Take this side, or `both`, for every open conflict
        #[arg(long, value_name = "SIDE", conflicts_with = "text")]
        take: Option<String>,
        /// Put this text, or standard input for -, in place of one conflict
        #[arg(long, requires = "hunk")]
        text: Option<String>,
        /// Only the conflict with this number
        #[arg(long, value_name = "N")]
        hunk: Option<usize>,
        /// Forget the choices made so far
        #[arg(long, conflicts_with_all = ["take", "text"])]
        reset: bool,
    },
    /// Write a finished review's changes to the real spec
    Apply {
        #[command(flatten)]
        which: ReviewArg,
        /// Only the hunk with this number, as --dry-run shows it; may repeat
        #[arg(long = "hunk", value_name = "N")]
        hunks: Vec<usize>,
    },
    /// Take a refused dimension's edits out of the spec that review.py edited
    Revert {
        #[command(flatten)]
        which: ReviewArg,
        /// Such as robustness
        dimension: String,
    },
    /// Print a review as Markdown: its outcomes, its debates and its change to the spec
    Export(ReviewArg),
    /// Ask the agent about a finding (a paid call)
    Ask {
        #[command(flatten)]
        which: ReviewArg,
        /// Such as coherence/R1-02
        #[arg(value_name = "DIMENSION/FINDING", value_parser = finding_ref)]
        finding: FindingRef,
        /// The question, or - to read it from standard input
        text: String,
    },
    /// Work in one workspace until it is done; `start` and `resume` run this
    #[command(hide = true)]
    Run {
        #[arg(long)]
        workspace: PathBuf,
    },
    /// Accept round 1 of every dimension
    Accept(ReviewArg),
    /// Stop dimensions, with the agents they started
    #[command(group(ArgGroup::new("whom").required(true)))]
    #[command(override_usage = "ca-tui review refuse [OPTIONS] <REVIEW> <--all|DIMENSION...>")]
    Refuse {
        #[command(flatten)]
        which: ReviewArg,
        /// Every dimension
        #[arg(long, group = "whom")]
        all: bool,
        /// Each dimension to stop
        #[arg(value_name = "DIMENSION", group = "whom")]
        dimensions: Vec<String>,
    },
    /// Write a note on a finding, for the agents' next call
    Discuss {
        #[command(flatten)]
        which: ReviewArg,
        /// Such as coherence/R1-02
        #[arg(value_name = "DIMENSION/FINDING", value_parser = finding_ref)]
        finding: FindingRef,
        /// The note, or - to read it from standard input
        text: String,
    },
    /// Pause the dimensions before their next call
    Hold {
        #[command(flatten)]
        which: ReviewArg,
        /// Let them run on
        #[arg(long)]
        release: bool,
    },
    /// Run or skip the cross-cutting pass
    #[command(group(ArgGroup::new("choice").required(true)))]
    Gate {
        #[command(flatten)]
        which: ReviewArg,
        /// Start the pass, detached, once
        #[arg(long, group = "choice")]
        run: bool,
        /// Finish without it
        #[arg(long, group = "choice")]
        skip: bool,
    },
    /// Record your verdict on a finding that remains at the end
    Triage {
        #[command(flatten)]
        which: ReviewArg,
        /// Such as coherence/R1-02
        #[arg(value_name = "DIMENSION/FINDING", value_parser = finding_ref)]
        finding: FindingRef,
        /// What you make of it
        verdict: TriageVerdict,
    },
    /// Start a failed or paused dimension again
    Resume {
        #[command(flatten)]
        which: ReviewArg,
        /// Such as robustness
        dimension: String,
    },
    /// Answer a soft timeout
    #[command(group(ArgGroup::new("choice").required(true)))]
    Timeout {
        #[command(flatten)]
        which: ReviewArg,
        /// Such as robustness
        dimension: String,
        /// Give the call its full time again
        #[arg(long, group = "choice")]
        extend: bool,
        /// End the call; the review goes on
        #[arg(long, group = "choice")]
        kill: bool,
    },
    /// Continue or stop an ordered review between dimensions
    #[command(group(ArgGroup::new("choice").required(true)))]
    Next {
        #[command(flatten)]
        which: ReviewArg,
        /// Start the next dimension
        #[arg(long = "continue", group = "choice")]
        proceed: bool,
        /// Finish here
        #[arg(long, group = "choice")]
        stop: bool,
    },
}

pub fn run(cx: &Context, out: &Output, command: &ReviewCommand) -> Result<()> {
    let (which, request) = match command {
        ReviewCommand::List => return pages::list(cx, out),
        ReviewCommand::Show(which) => {
            let review = &FoundReview::find(cx, &which.review)?.review;
            return out.show(
                || ReviewJson::new(review, Detail::EveryFinding),
                |page| pages::show(page, review),
            );
        }
        ReviewCommand::Start {
            spec,
            degree,
            title,
            budget,
        } => {
            let start = Start {
                spec: spec.clone(),
                source: None,
                degree: *degree,
                title: title.clone(),
                budget: *budget,
            };
            return out.act(cx, reviews::start(cx, start)?);
        }
        ReviewCommand::Merge {
            which,
            take,
            text,
            hunk,
            reset,
        } => {
            let review = FoundReview::find(cx, &which.review)?.review;
            let choice = match (take, text) {
                (Some(side), _) => Resolution::Side(side.clone()),
                (_, Some(text)) => Resolution::Text(text_or_stdin(text)?),
                _ if *reset => Resolution::Reset,
                _ => return pages::conflicts(cx, out, &review),
            };
            return out.act(cx, merge::plan(cx, review, choice, *hunk)?);
        }
        ReviewCommand::Ask {
            which,
            finding,
            text,
        } => {
            cancel::on_signals();
            let FindingRef { dimension, finding } = finding;
            return out.act(
                cx,
                reviews::consult(cx, &which.review, dimension, finding, &text_or_stdin(text)?)?,
            );
        }
        ReviewCommand::Wait { which, timeout } => {
            return crate::review::wait::wait(
                cx,
                &which.review,
                &Deadline::new(*timeout, &|| false),
                |message| out.deliver(&message),
            );
        }
        ReviewCommand::Run { workspace } => return runner::run(cx, workspace),
        ReviewCommand::Export(which) => {
            let review = FoundReview::find(cx, &which.review)?.review;
            return out.document("markdown", &export::markdown(cx, &review));
        }
        ReviewCommand::Apply { which, hunks } if hunks.is_empty() => (which, ReviewRequest::Apply),
        ReviewCommand::Apply { which, hunks } => (which, ReviewRequest::ApplyHunks(hunks.clone())),
        ReviewCommand::Revert { which, dimension } => {
            (which, ReviewRequest::Revert(dimension.clone()))
        }
        ReviewCommand::Accept(which) => (which, ReviewRequest::Accept),
        ReviewCommand::Refuse {
            which, dimensions, ..
        } => (which, ReviewRequest::Refuse(dimensions.clone())),
        ReviewCommand::Discuss {
            which,
            finding,
            text,
        } => {
            let FindingRef { dimension, finding } = finding.clone();
            (
                which,
                ReviewRequest::Discuss {
                    dimension,
                    finding,
                    text: text_or_stdin(text)?,
                },
            )
        }
        ReviewCommand::Hold { which, release } if *release => (which, ReviewRequest::Release),
        ReviewCommand::Hold { which, .. } => (which, ReviewRequest::Hold),
        ReviewCommand::Gate { which, run, .. } => (
            which,
            if *run {
                ReviewRequest::RunPass
            } else {
                ReviewRequest::SkipPass
            },
        ),
        ReviewCommand::Triage {
            which,
            finding,
            verdict,
        } => {
            let FindingRef { dimension, finding } = finding.clone();
            (
                which,
                ReviewRequest::Triage {
                    dimension,
                    finding,
                    verdict: *verdict,
                },
            )
        }
        ReviewCommand::Resume { which, dimension } => {
            (which, ReviewRequest::Resume(dimension.clone()))
        }
        ReviewCommand::Timeout {
            which,
            dimension,
            extend,
            ..
        } => (
            which,
            ReviewRequest::Timeout {
                dimension: dimension.clone(),
                answer: if *extend {
                    TimeoutAnswer::Extend
                } else {
                    TimeoutAnswer::Kill
                },
            },
        ),
        ReviewCommand::Next { which, proceed, .. } => (
            which,
            if *proceed {
                ReviewRequest::Continue
            } else {
                ReviewRequest::Stop
            },
        ),
    };

    out.act(cx, reviews::plan(cx, &which.review, request)?)
}
