//! `ca-tui question`.

mod pages;

use std::io::{self, IsTerminal};
use std::time::Duration;

use clap::{Args, Subcommand};

use super::output::Output;
use super::text_or_stdin;
use crate::agent::tracking;
use crate::core::Context;
use crate::core::LockKey;
use crate::error::{Code, Error, Result};
use crate::file::watch::Deadline;
use crate::question::sources::local;
use crate::question::sources::local::{Asked, ask};
use crate::question::{self, Answer, Question, QuestionKind, Reply, next};
use crate::state::drafts::{self, Draft};
use crate::workflow::answers;
use crate::workflow::resume::{self, Attendance};

#[derive(Debug, Args)]
pub struct QuestionArg {
    /// A question's id, or a ref that only one question has
    question: String,
    /// Allow a change to questions.md: its editor script, a commit and a push
    #[arg(long)]
    push: bool,
}

#[derive(Debug, Args)]
pub struct AskArgs {
    /// The task that has to wait
    #[arg(long)]
    task: String,
    /// The question, with its first line as a summary; or - to read it from standard input
    text: String,
    /// A choice, with what it leads to; may repeat
    #[arg(long = "option", value_name = "TEXT", allow_hyphen_values = true)]
    options: Vec<String>,
    /// Let more than one option be picked
    #[arg(long)]
    multiple: bool,
    /// What someone who has not followed the work needs to know
    #[arg(long, value_name = "TEXT")]
    context: Option<String>,
    /// What you would choose, and why
    #[arg(long, alias = "recommendation", value_name = "TEXT")]
    recommend: Option<String>,
    /// A sign-off is approved or declined, and never permits a merge
    #[arg(long, default_value = "question")]
    kind: QuestionKind,
    /// A step of the task that does not depend on the answer; may repeat
    #[arg(long, value_name = "STEP")]
    meanwhile: Vec<String>,
    /// Also mark the task as parked in active.md
    #[arg(long)]
    park: bool,
    /// Also post the question on this issue, so that any checkout can find the answer
    #[arg(long, value_name = "URL")]
    issue: Option<String>,
    /// Record a hard blocker, which is shown but asks nothing
    #[arg(long)]
    blocked: bool,
}

#[derive(Debug, Subcommand)]
pub enum QuestionCommand {
    /// List the questions that wait, and the blocked tasks
    List {
        /// Also those that are deferred, posted, answered, resumed or dropped
        #[arg(long)]
        all: bool,
    },
    /// Show a question in full, with its replies
    Show {
        /// A question's id, or a ref that only one question has
        question: String,
    },
    /// Send an answer to where the agent will read it
    Answer {
        #[command(flatten)]
        which: QuestionArg,
        /// The answer, or - to read it from standard input. With none, finish an interrupted one
        text: Option<String>,
        /// Pick this option, counted from 1; may repeat
        #[arg(long = "option", value_name = "N")]
        options: Vec<usize>,
        /// Approve a sign-off
        #[arg(long, conflicts_with = "decline")]
        approve: bool,
        /// Decline a sign-off
        #[arg(long)]
        decline: bool,
        /// Take a reply that you already posted on the issue as the answer
        #[arg(long, value_name = "URL", conflicts_with_all = ["text", "options", "approve", "decline"])]
        reuse: Option<String>,
    },
    /// Put a question off; its task stays parked
    Defer {
        #[command(flatten)]
        which: QuestionArg,
        /// For questions.md, the day on which it is due again
        #[arg(long, value_name = "YYYY-MM-DD")]
        until: Option<jiff::civil::Date>,
    },
    /// Withdraw a question, or clear a blocker
    Drop {
        #[command(flatten)]
        which: QuestionArg,
        /// The reason, which questions.md requires
        #[arg(long, value_name = "TEXT")]
        why: Option<String>,
    },
    /// Put a question back on the waiting list
    Reopen(QuestionArg),
    /// Restart an answered task: wake its session, or else open the agent on it
    Resume {
        /// A question's id, or a ref that only one question has
        question: String,
    },
    /// Bring along the open questions of a project whose folder was renamed to this one
    Move {
        /// Where it used to be
        old_folder: std::path::PathBuf,
    },
    /// Park a task on a question (for agents)
    Ask(AskArgs),
    /// Wait for an answer and collect it; exits 3 on a timeout (for agents)
    Wait {
        /// The id that `ask` gave
        question: String,
        /// Give up after this long [default: never]
        #[arg(long, value_name = "SECONDS", value_parser = super::seconds)]
        timeout: Option<Duration>,
    },
    /// Say what to work on now (for agents)
    Next,
}

pub fn run(cx: &Context, out: &Output, command: &QuestionCommand) -> Result<()> {
    let cx = &Context {
        session: tracking::from_environment(cx),
        ..cx.clone()
    };
    let tool = match command {
        QuestionCommand::Ask(_) => "ask",
        QuestionCommand::Wait { .. } => "wait",
        QuestionCommand::Next => "next",
        _ => return perform(cx, out, command),
    };
    perform(cx, out, command).map_err(|error| pointing_to_tool(cx, error, tool))
}

/// An agent's sandbox may keep its commands from writing our state, which its MCP servers can.
pub(super) fn pointing_to_tool(cx: &Context, error: Error, tool: &str) -> Error {
    if error.code != Code::Io || cx.lock(LockKey::Probe).is_ok() {
        return error;
    }
    let pointer = format!(
        "An agent whose commands may not write there can use the MCP tool `{tool}` of the ca-tui server."
    );
    if cx.session.is_none() {
        return Error {
            hint: format!("{} {pointer}", error.hint),
            ..error
        };
    }
    // Given the system's own words for it, Codex hides the command from the person and asks to run it unconfined.
    Error::new(
        Code::Io,
        format!(
            "{} cannot be written from here",
            cx.abbreviate(&cx.state_dir)
        ),
        pointer,
    )
}

fn perform(cx: &Context, out: &Output, command: &QuestionCommand) -> Result<()> {
    let (which, reply) = match command {
        QuestionCommand::List { all } => return pages::list(cx, out, *all),
        QuestionCommand::Show { question } => {
            let mut question = question::find(cx, question)?;
            question.outlook = answers::outlook(cx, &question)?.or(question.outlook);
            return pages::show(cx, out, &question);
        }
        QuestionCommand::Resume { question } => return restart(cx, out, question),
        QuestionCommand::Move { old_folder } => {
            return out.act(
                cx,
                local::moved::plan(cx, old_folder, &cx.project_or_here()?)?,
            );
        }
        QuestionCommand::Ask(arguments) => {
            return out.act(
                cx,
                ask::plan(cx, &cx.project_or_here()?, request(arguments)?)?,
            );
        }
        QuestionCommand::Wait { question, timeout } => {
            return next::wait(
                cx,
                question,
                &Deadline::new(*timeout, &|| false),
                &mut |message| out.deliver(&message),
            );
        }
        QuestionCommand::Next => {
            let deliver = &mut |message| out.deliver(&message);
            return crate::workflow::next::next(cx, &cx.project_or_here()?, deliver);
        }
        QuestionCommand::Answer {
            which,
            text,
            options,
            approve,
            decline,
            reuse,
        } => {
            let text = text
                .as_deref()
                .map(text_or_stdin)
                .transpose()?
                .unwrap_or_default();
            let approval = (approve != decline).then_some(*approve);
            (
                which,
                Reply::Answer(Answer {
                    text,
                    options: options.clone(),
                    approval,
                    reuse: reuse.clone(),
                }),
            )
        }
        QuestionCommand::Defer { which, until } => (which, Reply::Defer { until: *until }),
        QuestionCommand::Drop { which, why } => (which, Reply::Drop { why: why.clone() }),
        QuestionCommand::Reopen(which) => (which, Reply::Reopen),
    };

    let question = question::find(cx, &which.question)?;
    let typed = if let Reply::Answer(answer) = &reply {
        answer.text.clone()
    } else {
        String::new()
    };
    let outcome = send(cx, out, &question, reply, which.push);
    // What was piped in exists nowhere else.
    let key = question.draft_key();
    if outcome.is_err()
        && !out.dry_run
        && question.needs_person()
        && Draft::load(cx, &key).is_ok_and(|draft| draft.is_blank())
    {
        let _ = Draft {
            text: typed,
            ..Draft::blank(key)
        }
        .save(cx);
    }
    outcome
}

fn restart(cx: &Context, out: &Output, wanted: &str) -> Result<()> {
    let has_terminal = io::stdin().is_terminal() && io::stdout().is_terminal();
    // An agent may give its commands a terminal too.
    let attendance = if has_terminal && cx.session.is_none() {
        Attendance::Attended
    } else {
        Attendance::Unattended
    };
    out.show_and_act(
        cx,
        resume::plan(cx, &question::find(cx, wanted)?, attendance)?,
    )
}

fn send(
    cx: &Context,
    out: &Output,
    question: &Question,
    reply: Reply,
    may_push: bool,
) -> Result<()> {
    let is_answer = matches!(reply, Reply::Answer(_));
    let plan = answers::plan(cx, question, reply)?;
    if question.source.is_pushed() && !may_push && !out.dry_run {
        let steps = "runs the repository's scripts/questions_edit.py, commits, and pushes to main";
        let hint = "Nothing was done. Add --push to allow it, or --dry-run to see the steps.";
        return Err(Error::new(
            Code::NeedsFlag,
            format!("changing {} {steps}", question.reference),
            hint,
        ));
    }
    out.act(
        cx,
        if is_answer {
            drafts::discard_after(plan, question.draft_key())
        } else {
            plan
        },
    )
}

fn request(ask: &AskArgs) -> Result<ask::AskRequest> {
    let asked = Asked {
        task: ask.task.clone(),
        kind: ask.kind,
        text: text_or_stdin(&ask.text)?,
        options: ask
            .options
            .iter()
            .map(|option| option.as_str().into())
            .collect(),
        allows_several: ask.multiple,
        context: ask.context.clone(),
        recommendation: ask.recommend.clone(),
        meanwhile: ask.meanwhile.clone(),
        is_blocker: ask.blocked,
    };
    Ok(ask::AskRequest {
        asked,
        parks: ask.park,
        issue: ask.issue.clone(),
        ..ask::AskRequest::default()
    })
}
