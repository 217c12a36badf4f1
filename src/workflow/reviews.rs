//! The review actions that need to know the agent, or its questions.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::answers;
use crate::agent::{Agent, Call, Caller, prompt};
use crate::core::{Context, LockKey, Plan, Preview, Receipt};
use crate::error::{Code, Error, Result};
use crate::file;
use crate::review::actions::{self, FoundReview, ReviewRequest, Start};
use crate::review::history::{Consultation, Decision};
use crate::review::native::write;
use crate::state::journal::{self, Intent};
use crate::text;

/// `review` is an id or a title.
pub fn plan(cx: &Context, review: &str, request: ReviewRequest) -> Result<Plan> {
    plan_found(cx, FoundReview::find(cx, review)?, request)
}

pub fn plan_found(cx: &Context, found: FoundReview, request: ReviewRequest) -> Result<Plan> {
    let review = &found.review;
    if let ReviewRequest::Resume(name) = &request
        && let Ok(dimension) = review.dimension(name)
        && review.can_reopen(dimension)
        && answers::has_unheard_answer(cx, dimension)
    {
        return Ok(actions::reopen(found, name)?.into_any());
    }
    let questions = match request {
        ReviewRequest::RunPass | ReviewRequest::SkipPass => answers::left_at_gate(cx, review),
        _ => Vec::new(),
    };
    let mut plan = actions::plan(cx, found, request, &|| {
        Agent::configured(cx).map(|agent| agent.describe())
    })?;
    plan.preview.warnings.extend(questions);
    Ok(plan)
}

pub fn start(cx: &Context, start: Start) -> Result<Plan> {
    let agent = Agent::configured(cx)?;
    agent.require_costs_for(start.budget)?;
    Ok(actions::start(cx, start, &agent.describe())?.into_any())
}

#[derive(Deserialize, JsonSchema)]
struct Opinion {
    /// Your answer, in Markdown.
    answer: String,
}

#[derive(Serialize)]
pub struct Consulted {
    answer: String,
    cost_usd: Option<f64>,
}

/// Asks the agent about one finding. The review's own agents hear nothing of it.
pub fn consult(
    cx: &Context,
    review: &str,
    name: &str,
    id: &str,
    question: &str,
) -> Result<Plan<Consulted>> {
    let mut found = FoundReview::find(cx, review)?;
    let dimension = found.review.dimension(name)?.clone();
    let finding = dimension.finding(id)?.clone();
    let agent = Agent::configured(cx)?;
    let question = text::typed(question, "question")?;
    let spec = file::read_text(&dimension.info.dir.join("spec.md"))?.unwrap_or_default();
    let values = [
        ("spec", spec.as_str()),
        ("finding", &write::digest([&finding], "")),
        ("question", &question),
    ];
    let prompt = prompt::render(cx, "consult", &values)?;
    let about = format!("{}/{}", dimension.name, finding.id);
    let preview = Preview::new(format!("Ask the agent about {about}"))
        .step(format!("Call {} with the spec, the finding and:", agent.describe()))
        .step(format!("\"{}\"", text::shorten(&text::one_line(&question), 300)))
        .step("Its reply appears with the finding. The review's own agents are not told, and nothing is decided.")
        .warning("This is a paid call.");
    Ok(preview.then(move |cx| {
        let workspace = dimension.info.dir.clone();
        let key = LockKey::Consultation {
            workspace: &workspace,
            finding: &finding.id,
        };
        let _lock = cx.lock(key)?;
        let caller = Caller::new(cx, &agent, &key.to_string());
        found.look_again(cx)?;
        let earlier = &found
            .review
            .dimension(&dimension.name)?
            .history
            .consultations;
        if earlier
            .iter()
            .any(|old| old.finding == finding.id && old.question == question)
        {
            let message = "the agent has already answered that";
            return Err(Error::new(
                Code::AlreadyDone,
                message,
                "Open the finding to read its reply.",
            ));
        }
        let intent = Intent::new(
            "review ask",
            &found.review.id,
            format!("{about}: {question}"),
        );
        journal::record(cx, intent, |entry| {
            let call = Call {
                role: "consultant",
                prompt,
                cwd: &dimension.info.source_dir(),
                budget: None,
                environment: Vec::new(),
            };
            let (usage, reply) = caller.call_in_full::<Opinion>(call);
            let hint = "Your question is kept. Try again.";
            let opinion = reply
                .map_err(|failure| Error::new(Code::AgentFailed, failure.to_string(), hint))?;
            let answer = text::clean(&opinion.answer).into_owned();
            let consultation = Consultation {
                finding: finding.id,
                question,
                answer: answer.clone(),
                cost: usage.to_string(),
            };
            entry.set_data(Decision::Consult {
                workspace,
                consultation,
            });
            Ok(
                Receipt::new(format!("The agent replied about {about} ({usage})."))
                    .note(text::shorten(&text::one_line(&answer), 400))
                    .with(Consulted {
                        answer,
                        cost_usd: usage.dollars,
                    }),
            )
        })
    }))
}
