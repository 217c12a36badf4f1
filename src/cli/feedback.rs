//! `ca-tui feedback`.

use clap::builder::NonEmptyStringValueParser;
use clap::{ArgGroup, Subcommand};

use super::output::{BAD, Output, PLAIN, Page, STRONG, WARNING, cell};
use super::{question, text_or_stdin};
use crate::agent::tracking;
use crate::core::Context;
use crate::error::{Code, Error, Result};
use crate::feedback::json::{FeedbackJson, FeedbackListJson};
use crate::feedback::{self, Claim, FeedbackState, NewFeedback, store};
use crate::text;
use crate::workflow::feedback::{close, of_named_finding, recheck, send};

#[derive(Debug, Subcommand)]
pub enum FeedbackCommand {
    /// List the feedback on this repository's checkouts, and how far each has got
    List,
    /// Comment on some lines, or pick a finding; nothing is sent yet
    #[command(
        override_usage = "ca-tui feedback add PATH:LINE TEXT\n       ca-tui feedback add --finding FINDING [TEXT]"
    )]
    Add {
        /// A report's finding by id or label, REPORT/FINDING, or REVIEW/DIMENSION/ID
        #[arg(long, conflicts_with = "text")]
        finding: Option<String>,
        /// A line, a range such as src/a.rs:12-14, or a whole file
        #[arg(value_name = "PATH:LINE", required_unless_present = "finding")]
        place: Option<String>,
        /// The comment, or - for standard input
        #[arg(required_unless_present = "finding")]
        text: Option<String>,
    },
    /// Send all of this checkout's unsent feedback to a session
    Send {
        /// Its id, or the start of it [default: the only one here, or else the next]
        #[arg(long, value_name = "ID", value_parser = NonEmptyStringValueParser::new())]
        session: Option<String>,
    },
    /// As the agent, say what you did about one piece
    #[command(group = ArgGroup::new("claim").required(true))]
    Reply {
        /// The feedback's id
        id: String,
        /// You have dealt with it
        #[arg(long, group = "claim")]
        fixed: bool,
        /// You have left it as it is
        #[arg(long, group = "claim")]
        declined: bool,
        /// What you changed or why not, or - for standard input
        text: String,
    },
    /// Have a fresh, read-only, paid call judge whether it has been dealt with
    Recheck {
        /// The feedback's id
        id: String,
    },
    /// Close one piece, which an agent's session cannot do
    Close {
        /// The feedback's id
        id: String,
    },
}

pub fn run(cx: &Context, out: &Output, command: &FeedbackCommand) -> Result<()> {
    let cx = &Context {
        session: tracking::from_environment(cx),
        ..cx.clone()
    };
    let here = cx.project_or_here()?;
    let find = |id| {
        store::find(
            cx,
            &[std::slice::from_ref(&here), &cx.projects].concat(),
            id,
        )
    };
    match command {
        FeedbackCommand::List => {
            let mut stored = store::all(cx, &here);
            stored.feedback.retain(|feedback| !feedback.is_hidden(cx));
            let list = FeedbackListJson::new(cx, stored);
            out.show(|| &list, |page| show(page, &list))
        }
        FeedbackCommand::Add {
            finding,
            place,
            text,
        } => {
            let new = match (finding, place, text) {
                // With a finding, the one word that is left is the text.
                (Some(finding), text, _) => NewFeedback {
                    text: text_or_stdin(text.as_deref().unwrap_or_default())?,
                    ..of_named_finding(cx, &here, finding)?
                },
                (None, Some(place), Some(text)) => {
                    let start = std::env::current_dir().unwrap_or_else(|_| here.clone());
                    NewFeedback::at(&here, &start, place, text_or_stdin(text)?)?
                }
                _ => {
                    return Err(Error::new(
                        Code::Usage,
                        "it needs a place and a text",
                        "Run it with --help.",
                    ));
                }
            };
            out.act(cx, feedback::add(cx, &here, vec![new])?)
        }
        FeedbackCommand::Send { session } => {
            out.act(cx, send(cx, &here, session.as_deref(), Vec::new())?)
        }
        FeedbackCommand::Reply {
            id, fixed, text, ..
        } => {
            let claim = if *fixed {
                Claim::Fixed
            } else {
                Claim::Declined
            };
            let plan = feedback::reply(cx, &here, id, claim, &text_or_stdin(text)?)?;
            out.act(cx, plan)
                .map_err(|error| question::pointing_to_tool(cx, error, "feedback_reply"))
        }
        FeedbackCommand::Recheck { id } => out.act(cx, recheck(cx, &find(id)?)?),
        FeedbackCommand::Close { id } => out.act(cx, close(cx, &find(id)?)?),
    }
}

fn show(page: &mut Page, list: &FeedbackListJson) {
    if list.feedback.is_empty() && list.problems.is_empty() {
        page.line("There is no feedback here. `ca-tui feedback add PATH:LINE TEXT` adds some.");
    }
    let has_several_checkouts = list
        .feedback
        .windows(2)
        .any(|pair| pair[0].checkout != pair[1].checkout);
    for feedback in &list.feedback {
        let needs_person = !matches!(
            feedback.state,
            FeedbackState::Sent
                | FeedbackState::Delivered
                | FeedbackState::Checked
                | FeedbackState::Closed
        );
        let heading = vec![
            cell(&feedback.id),
            (STRONG, place(feedback)),
            (
                if needs_person { WARNING } else { PLAIN },
                feedback.state.words().into(),
            ),
            cell(if has_several_checkouts {
                &feedback.checkout
            } else {
                ""
            }),
        ];
        page.table(0, [heading]);
        let said = [
            ("", Some(&feedback.text)),
            ("agent: ", feedback.reply.as_ref()),
            ("re-check: ", feedback.recheck.as_ref()),
        ];
        for (who, words) in said {
            if let Some(words) = words {
                page.line(format!("  {who}{}", text::one_line(words)));
            }
        }
    }
    for problem in &list.problems {
        page.styled(BAD, problem.to_string());
    }
}

fn place(feedback: &FeedbackJson) -> String {
    let mut place = feedback.path.clone().unwrap_or_default();
    if let Some(line) = feedback.line {
        place += &format!(":{line}");
    }
    if let Some(last) = feedback
        .last_line
        .filter(|_| feedback.last_line != feedback.line)
    {
        place += &format!("-{last}");
    }
    if feedback.drifted {
        place += " (drifted)";
    }
    place
}
