//! `ca-tui mcp`: the agent's side of ca-tui for any MCP client.
//!
//! No tool answers, approves or decides for the person, and none runs a script from the repository.

mod arguments;
mod results;

use std::sync::Arc;
use std::time::Duration;

use rmcp::handler::server::wrapper::Parameters;
use rmcp::model::{
    CallToolResult, Implementation, RequestMetaObject, ServerCapabilities, ServerConfig,
};
use rmcp::transport::async_rw::AsyncRwTransport;
use rmcp::{ServerHandler, ServiceExt, tool, tool_handler, tool_router};
use tokio_util::sync::CancellationToken;

use self::arguments::{
    Ask, FeedbackReply, Recall, WaitForAnswer, WaitForDecision, WhichChange, WhichReport,
    WhichReview,
};
use self::results::{DecisionMade, ExplainedStep, ReportsResult, ReviewsResult};
use crate::agent::tracking;
use crate::changes;
use crate::core::Delivered;
use crate::core::Receipt;
use crate::core::{AgentMessage, Context};
use crate::error::{Code, Error};
use crate::feedback::delivery::{self, Addressee};
use crate::feedback::json::{FeedbackListJson, Progress};
use crate::file::watch::Deadline;
use crate::memory::proposal::form::ProposalForm;
use crate::memory::propose;
use crate::memory::{self, Recalled};
use crate::question::json::NextStep;
use crate::question::next;
use crate::question::sources::local::ask;
use crate::report::ReportCatalog;
use crate::report::details::ReportDetails;
use crate::report::json::{ReportDetailsJson, ReportListJson};
use crate::review::ReviewIndex;
use crate::review::json::{Detail, ReviewJson};
use crate::review::wait::{self, ReviewNews};
use crate::state::journal::{self, Phase};
use crate::workflow::change_review::{ChangeReviewJson, ReviewFolder, ReviewedChange, Subject};
use crate::workflow::inbox::InboxJson;
use crate::workflow::next::Step;
use crate::workflow::setup;
use crate::workflow::snapshot::Snapshot;

const MAX_MESSAGE_BYTES: usize = 4 << 20;
/// Some clients give up on a call after 60 s.
const LONGEST_WAIT: f64 = 45.0;
/// A client's limit on one result is about this many rows.
const MAX_LISTED: usize = 20;

pub fn run(cx: Context, may_post: bool) -> crate::error::Result<()> {
    let failed = |cause: String| {
        Error::new(
            Code::Io,
            format!("the MCP session failed: {cause}"),
            "Start it from an MCP client.",
        )
    };
    let executor = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .map_err(|cause| failed(cause.to_string()))?;
    let served = executor.block_on(async {
        let transport = AsyncRwTransport::new_server(tokio::io::stdin(), tokio::io::stdout())
            .with_max_line_length(MAX_MESSAGE_BYTES);
        match (Server {
            cx: Arc::new(cx),
            may_post,
        })
        .serve(transport)
        .await
        {
            Ok(session) => session
                .waiting()
                .await
                .map(drop)
                .map_err(|cause| failed(cause.to_string())),
            Err(rmcp::service::ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(cause) => Err(failed(cause.to_string())),
        }
    });

    // A wait that is still blocked has no one left to tell.
    executor.shutdown_background();
    served
}

#[derive(Clone)]
struct Server {
    cx: Arc<Context>,
    /// Whether `ask` takes an `issue`.
    may_post: bool,
}

impl Server {
    /// For a tool that is marked read-only.
    async fn look(
        &self,
        operation: impl FnOnce(&Context) -> crate::error::Result<CallToolResult> + Send + 'static,
    ) -> CallToolResult {
        self.call(|cx| {
            operation(&Context {
                only_looks: true,
                ..cx.clone()
            })
        })
        .await
    }

    /// For a tool that has to know which session is calling.
    async fn call_from(
        &self,
        meta: RequestMetaObject,
        operation: impl FnOnce(&Context) -> crate::error::Result<CallToolResult> + Send + 'static,
    ) -> CallToolResult {
        self.call(move |cx| {
            operation(&Context {
                session: tracking::from_tool_call(cx, &meta.0.0),
                ..cx.clone()
            })
        })
        .await
    }

    /// Runs a blocking operation while stdin goes on being read, so that a cancellation is heard.
    async fn call(
        &self,
        operation: impl FnOnce(&Context) -> crate::error::Result<CallToolResult> + Send + 'static,
    ) -> CallToolResult {
        let cx = self.cx.clone();
        match tokio::task::spawn_blocking(move || operation(&cx)).await {
            Ok(outcome) => outcome.unwrap_or_else(results::failed),
            Err(panic) => results::failed(Error::new(
                Code::Io,
                panic.to_string(),
                "This is a fault in ca-tui. Try the command instead.",
            )),
        }
    }
}

fn limit(seconds: Option<f64>) -> Option<Duration> {
    Duration::try_from_secs_f64(seconds.unwrap_or(LONGEST_WAIT).clamp(0.0, LONGEST_WAIT))
        .ok()
        .or(Some(Duration::ZERO))
}

/// A message that the caller no longer waits for stays uncollected.
fn delivered_unless(cancelled: &CancellationToken) -> Delivered {
    if cancelled.is_cancelled() {
        Delivered::No
    } else {
        Delivered::Yes
    }
}

fn explained(message: AgentMessage<impl serde::Serialize>) -> CallToolResult {
    results::done(ExplainedStep {
        step: message.data,
        summary: message.text,
    })
}

// Each doc comment is the description that a client's model reads.
#[tool_router]
impl Server {
    /// Park a task on one question for the user, or record a sign-off request or a blocker. Returns an id
    /// at once; nothing is approved by asking. Then call `next`.
    #[tool(annotations(destructive_hint = false), output_schema = results::schema::<Receipt<ask::AskOutcome>>())]
    async fn ask(
        &self,
        Parameters(ask): Parameters<Ask>,
        meta: RequestMetaObject,
    ) -> CallToolResult {
        let request = ask::AskRequest::from(ask);
        let may_post = self.may_post;
        self.call_from(meta, move |cx| {
            if request.issue.is_some() && !may_post {
                let message = "this server does not post to GitHub, so nothing was asked";
                let hint = "Ask without `issue`, or run `ca-tui question ask --issue URL`, which the user can permit.";
                return Err(Error::new(Code::NeedsFlag, message, hint));
            }
            Ok(results::done(ask::plan(cx, &cx.project_or_here()?, request)?.apply(cx)?))
        })
        .await
    }

    /// Wait up to 45 seconds for the answer to a question, and collect it. `pending` means that nothing is
    /// approved.
    #[tool(annotations(destructive_hint = false), output_schema = results::schema::<ExplainedStep<NextStep>>())]
    async fn wait(
        &self,
        Parameters(wait): Parameters<WaitForAnswer>,
        meta: RequestMetaObject,
        cancelled: CancellationToken,
    ) -> CallToolResult {
        self.call_from(meta, move |cx| {
            let mut reply = CallToolResult::default();
            next::wait(
                cx,
                &wait.id,
                &Deadline::new(limit(wait.timeout_seconds), &|| cancelled.is_cancelled()),
                &mut |message| {
                    reply = explained(message);
                    delivered_unless(&cancelled)
                },
            )?;
            Ok(reply)
        })
        .await
    }

    /// Say what to work on now: the user's feedback, an answered task to resume, a step that needs no answer,
    /// another task, or a clean end.
    #[tool(annotations(destructive_hint = false), output_schema = results::schema::<ExplainedStep<Step>>())]
    async fn next(&self, meta: RequestMetaObject, cancelled: CancellationToken) -> CallToolResult {
        self.call_from(meta, move |cx| {
            let mut reply = CallToolResult::default();
            crate::workflow::next::next(cx, &cx.project_or_here()?, &mut |message| {
                reply = explained(message);
                delivered_unless(&cancelled)
            })?;
            Ok(reply)
        })
        .await
    }

    /// The feedback that has been sent to you and is not settled, with its place, quoted lines and state.
    #[tool(annotations(read_only_hint = true), output_schema = results::schema::<FeedbackListJson>())]
    async fn feedback_list(&self, meta: RequestMetaObject) -> CallToolResult {
        self.call_from(meta, |cx| {
            let addressees = [Addressee::Caller, Addressee::Gone];
            let sent = delivery::sent_to(cx, &cx.project_or_here()?, &addressees);
            Ok(results::done(FeedbackListJson::new(cx, sent)))
        })
        .await
    }

    /// Say that you have fixed one piece of feedback, or decline it. Make the change first: the user is shown
    /// what changed up to this reply. It stays open until the user has checked it.
    #[tool(annotations(destructive_hint = false, open_world_hint = false), output_schema = results::schema::<Receipt<Progress>>())]
    async fn feedback_reply(
        &self,
        Parameters(reply): Parameters<FeedbackReply>,
        meta: RequestMetaObject,
    ) -> CallToolResult {
        self.call_from(meta, move |cx| {
            let here = cx.project_or_here()?;
            let plan = crate::feedback::reply(cx, &here, &reply.id, reply.outcome, &reply.text)?;
            Ok(results::done(plan.apply(cx)?))
        })
        .await
    }

    /// The newest design reviews; or one review with its findings and the decisions that the user has made.
    #[tool(annotations(read_only_hint = true), output_schema = results::schema::<ReviewsResult<'_>>())]
    async fn review_state(&self, Parameters(which): Parameters<WhichReview>) -> CallToolResult {
        self.look(move |cx| {
            let index = ReviewIndex::survey(cx)?;
            let Some(wanted) = which.review else {
                let newest = index.reviews().iter().take(MAX_LISTED);
                let reviews = newest
                    .map(|review| ReviewJson::new(review, Detail::Counts))
                    .collect();
                return Ok(results::done(ReviewsResult::List {
                    reviews,
                    total: index.reviews().len(),
                }));
            };
            let review = index.find(&wanted)?;
            let mut journal = journal::open(cx);
            journal.refresh()?;

            let made = journal
                .records()
                .iter()
                .filter(|entry| entry.subject == review.id && entry.phase == Phase::Done);
            let decisions = made.map(|entry| DecisionMade {
                action: &entry.action,
                at: entry.at,
                outcome: entry.outcome.as_deref(),
            });
            Ok(results::done(ReviewsResult::One {
                review: Box::new(ReviewJson::new(review, Detail::EveryFinding)),
                decisions: decisions.collect(),
            }))
        })
        .await
    }

    /// Wait up to 45 seconds for the user's next decision on a design review. What it reports has already
    /// been done. `pending` means that nothing is decided.
    #[tool(annotations(destructive_hint = false, open_world_hint = false), output_schema = results::schema::<ReviewNews<'_>>())]
    async fn review_wait(
        &self,
        Parameters(wait): Parameters<WaitForDecision>,
        cancelled: CancellationToken,
    ) -> CallToolResult {
        self.call(move |cx| {
            let mut reply = CallToolResult::default();
            wait::wait(
                cx,
                &wait.review,
                &Deadline::new(limit(wait.timeout_seconds), &|| cancelled.is_cancelled()),
                |message| {
                    reply = results::done(message.data);
                    delivered_unless(&cancelled)
                },
            )?;
            Ok(reply)
        })
        .await
    }

    /// The newest checkpoint reports with their coverage; or one report with its findings. A report with an
    /// incomplete reviewer is not clean, whatever its counts.
    #[tool(annotations(read_only_hint = true), output_schema = results::schema::<ReportsResult>())]
    async fn reports(&self, Parameters(which): Parameters<WhichReport>) -> CallToolResult {
        self.look(move |cx| {
            let project = cx.project_or_here()?;
            let catalog = ReportCatalog::of(cx, &project, 0);
            let Some(name) = which.name else {
                catalog.require_whole()?;
                let newest = &catalog.entries()[..catalog.entries().len().min(MAX_LISTED)];
                return Ok(results::done(ReportsResult::List(ReportListJson::new(
                    &project, newest,
                ))));
            };
            let details =
                ReportDetails::new(cx, &project, catalog.find(Some(&name))?, None).readable()?;
            Ok(results::done(ReportsResult::One(Box::new(
                ReportDetailsJson::new(&details),
            ))))
        })
        .await
    }

    /// The latest review of this checkout's change, or of a pull request: its findings at today's lines, and
    /// the files that no reviewer has seen as they are now. It starts no review.
    #[tool(annotations(read_only_hint = true), output_schema = results::schema::<ChangeReviewJson>())]
    async fn change_review(&self, Parameters(which): Parameters<WhichChange>) -> CallToolResult {
        self.look(move |cx| {
            let here = cx.project_or_here()?;
            let top = changes::top(&here)?;
            let folder = match which.pull_request {
                Some(number) => ReviewFolder::of(cx, top, &Subject::PullRequest(number)),
                None => ReviewFolder::latest(cx, top),
            };
            let review = ReviewedChange::finished(cx, &folder)?;
            Ok(results::done(ChangeReviewJson::new(cx, &review)?))
        })
        .await
    }

    /// Everything that is waiting for the user.
    #[tool(annotations(read_only_hint = true), output_schema = results::schema::<InboxJson<'_>>())]
    async fn status(&self) -> CallToolResult {
        self.look(|cx| {
            let snapshot = Snapshot::survey(cx, 0)?;
            Ok(results::done(InboxJson::new(
                &snapshot.inbox,
                &snapshot.problems,
            )))
        })
        .await
    }

    /// Propose a memory checkpoint. It waits for the user, who accepts, edits or rejects each item; nothing
    /// is remembered until then.
    #[tool(annotations(destructive_hint = false, open_world_hint = false), output_schema = results::schema::<Receipt<propose::Proposed>>())]
    async fn memory_propose(&self, Parameters(draft): Parameters<ProposalForm>) -> CallToolResult {
        self.call(move |cx| {
            Ok(results::done(
                propose::plan(cx, &cx.project_or_here()?, draft, None)?.apply(cx)?,
            ))
        })
        .await
    }

    /// Search this project's memories and past transcripts.
    #[tool(annotations(read_only_hint = true), output_schema = results::schema::<Recalled>())]
    async fn memory_recall(&self, Parameters(recall): Parameters<Recall>) -> CallToolResult {
        self.look(move |cx| {
            Ok(results::done(memory::recall(
                cx,
                &cx.project_or_here()?,
                &recall.query,
                recall.limit.unwrap_or(8).min(MAX_LISTED),
            )?))
        })
        .await
    }
}

#[tool_handler]
impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("ca-tui", env!("CARGO_PKG_VERSION")))
            .with_instructions(setup::INSTRUCTIONS)
    }
}
