//! `ca-tui review`.

use clap::{ArgGroup, Args, Subcommand};
use serde_json::json;

use super::output::{BAD, Cell, GOOD, Output, PLAIN, Page, STRONG, WARNING, cell};
use super::text_or_stdin;
use crate::review::decide::{self, Request};
use crate::review::history::Verdict;
use crate::review::json::{self, Detail};
use crate::review::{Board, Dimension, Estimate, Review, State};
use crate::system::{Context, Result, words};

#[derive(Debug, Args)]
pub struct Which {
    /// A review's id, or a title for its newest review
    review: String,
}

#[derive(Clone, Debug)]
pub struct FindingRef {
    dimension: String,
    finding: String,
}

fn finding_ref(text: &str) -> std::result::Result<FindingRef, &'static str> {
    let (dimension, finding) =
        text.split_once('/').ok_or("expected DIMENSION/FINDING, such as coherence/R1-02")?;
    Ok(FindingRef { dimension: dimension.into(), finding: finding.into() })
}

#[derive(Debug, Subcommand)]
pub enum Command {
    /// List reviews, newest first
    List,
    /// Show one review and its findings
    Show(Which),
    /// Accept round 1 of every dimension
    Accept(Which),
    /// Stop dimensions, with the agents they started
    #[command(group(ArgGroup::new("whom").required(true)))]
    Refuse {
        #[command(flatten)]
        which: Which,
        /// Every dimension
        #[arg(long, group = "whom")]
        all: bool,
        #[arg(value_name = "DIMENSION", group = "whom")]
        dimensions: Vec<String>,
    },
    /// Write a note on a finding, for the agents' next call
    Discuss {
        #[command(flatten)]
        which: Which,
        #[arg(value_name = "DIMENSION/FINDING", value_parser = finding_ref)]
        finding: FindingRef,
        /// The note, or - to read it from standard input
        text: String,
    },
    /// Run or skip the cross-cutting pass
    #[command(group(ArgGroup::new("choice").required(true)))]
    Gate {
        #[command(flatten)]
        which: Which,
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
        which: Which,
        #[arg(value_name = "DIMENSION/FINDING", value_parser = finding_ref)]
        finding: FindingRef,
        verdict: Verdict,
    },
    /// Start a failed or paused dimension again
    Resume {
        #[command(flatten)]
        which: Which,
        dimension: String,
    },
    /// Answer a soft timeout
    #[command(group(ArgGroup::new("choice").required(true)))]
    Timeout {
        #[command(flatten)]
        which: Which,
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
        which: Which,
        /// Start the next dimension
        #[arg(long = "continue", group = "choice")]
        proceed: bool,
        /// Finish here
        #[arg(long, group = "choice")]
        stop: bool,
    },
}

pub fn run(cx: &Context, out: &Output, command: &Command) -> Result<()> {
    let (which, request) = match command {
        Command::List => return list(cx, out),
        Command::Show(which) => {
            let board = Board::survey_and_keep(cx)?;
            let review = board.find(&which.review)?;
            return out.show(|| json::review(review, Detail::EveryFinding), |page| show(page, review));
        }
        Command::Accept(which) => (which, Request::Accept),
        Command::Refuse { which, dimensions, .. } => (which, Request::Refuse(dimensions.clone())),
        Command::Discuss { which, finding, text } => {
            let FindingRef { dimension, finding } = finding.clone();
            (which, Request::Discuss { dimension, finding, text: text_or_stdin(text)? })
        }
        Command::Gate { which, run, .. } => (which, if *run { Request::RunPass } else { Request::SkipPass }),
        Command::Triage { which, finding, verdict } => {
            let FindingRef { dimension, finding } = finding.clone();
            (which, Request::Triage { dimension, finding, verdict: *verdict })
        }
        Command::Resume { which, dimension } => (which, Request::Resume(dimension.clone())),
        Command::Timeout { which, dimension, extend, .. } => {
            (which, Request::Timeout { dimension: dimension.clone(), extend: *extend })
        }
        Command::Next { which, proceed, .. } => {
            (which, if *proceed { Request::Continue } else { Request::Stop })
        }
    };
    if !out.dry_run {
        Board::survey_and_keep(cx)?;
    }
    out.act(cx, decide::plan(cx, &which.review, request)?)
}

fn list(cx: &Context, out: &Output) -> Result<()> {
    let board = Board::survey_and_keep(cx)?;
    let reviews = board.reviews();
    out.show(
        || json!({"reviews": reviews.iter().map(|review| json::review(review, Detail::Counts)).collect::<Vec<_>>()}),
        |page| {
            for review in reviews {
                headline(page, review);
                page.table(2, review.dimensions.iter().map(dimension_row));
            }
            if reviews.is_empty() {
                page.line(format!("No reviews in {}.", words::list(cx.review_roots.iter().map(|root| cx.abbreviate(root)))));
            }
        },
    )
}

fn headline(page: &mut Page, review: &Review) {
    let degree = review.degree.map_or("degree unknown", |degree| degree.name());
    page.heading(format!(
        "{}  {degree}, {}, {}",
        review.id,
        review.standing(),
        words::dollars(review.cost())
    ));
}

fn dimension_row(dimension: &Dimension) -> Vec<Cell> {
    let style = match dimension.state {
        State::Done => GOOD,
        state if state.is_broken() => BAD,
        _ => PLAIN,
    };
    let unseen = (dimension.is_live() && dimension.process.is_none()).then_some("process not visible");
    vec![
        cell(&dimension.name),
        (style, dimension.outcome()),
        cell(words::count(dimension.counts().total, "finding")),
        cell(dimension.cost_words()),
        cell(dimension.reason().or(unseen).unwrap_or_default()),
    ]
}

fn show(page: &mut Page, review: &Review) {
    headline(page, review);
    review.decided_elsewhere.iter().for_each(|why| page.styled(WARNING, why));
    review
        .needs
        .iter()
        .for_each(|need| page.styled(WARNING, format!("Waiting for you: {}.", need.words(review))));
    if review.can_run_pass() {
        page.line(format!("Estimate for cross-cutting: {}.", Estimate::words(review.estimate.as_ref())));
    }
    for dimension in &review.dimensions {
        page.heading(format!("{}  {}, {}", dimension.name, dimension.outcome(), dimension.cost_words()));
        dimension.remarks().iter().for_each(|remark| page.styled(WARNING, format!("  {remark}")));
        let rows = dimension.findings.list.iter().map(|finding| {
            vec![
                cell(&finding.id),
                (STRONG, finding.label().into()),
                cell(dimension.standing_of(finding)),
                cell(&finding.title),
            ]
        });
        page.table(2, rows);
    }
}
