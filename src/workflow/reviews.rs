//! The review actions that need to know the agent.

use crate::agent::{Agent, Call, Caller, prompt};
use crate::core::LockKey;
use crate::core::{Context, Plan, Preview, Receipt};
use crate::error::{Code, Error, Result};
use crate::file;
use crate::review::actions::{self, ReviewRequest, Start};
use crate::review::history::{Consultation, Decision};
use crate::review::native::write;
use crate::review::{Dimension, ReviewIndex};
use crate::state::journal::JournalEntry;
use crate::text;

pub fn plan(cx: &Context, review: &str, request: ReviewRequest) -> Result<Plan> {
    actions::plan(cx, review, request, &|| {
        Agent::configured(cx).map(|agent| agent.describe())
    })
}

pub fn start(cx: &Context, start: Start) -> Result<Plan> {
    let agent = Agent::configured(cx)?;
    agent.require_costs_for(start.budget)?;
    actions::start(cx, start, &agent.describe())
}

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Opinion {
    /// Your answer, in Markdown.
    answer: String,
}

/// Asks the agent about one finding. The review's own agents hear nothing of it.
pub fn consult(cx: &Context, review: &str, name: &str, id: &str, question: &str) -> Result<Plan> {
    let review = ReviewIndex::survey_for(cx, review)?.find(review)?.clone();
    let dimension = review.dimension(name)?.clone();
    let finding = dimension.finding(id)?.clone();
    let agent = Agent::configured(cx)?;
    let question = text::typed(question, "question")?;
    let spec = file::read_text(&dimension.info.dir.join("spec.md"))?.unwrap_or_default();
    let prompt = prompt::render(
        cx,
        "consult",
        &[
            ("spec", spec.as_str()),
            ("finding", &write::digest([&finding], "")),
            ("question", &question),
        ],
    )?;
    let preview = Preview::new(format!("Ask the agent about {}/{}", dimension.name, finding.id))
        .step(format!("Call {} with the spec, the finding and:", agent.describe()))
        .step(format!("\"{}\"", text::shorten(&text::one_line(&question), 300)))
        .step("Its reply appears with the finding. The review's own agents are not told, and nothing is decided.")
        .warnings(["This is a paid call."]);
    Ok(preview.then(move |cx| {
        let workspace = dimension.info.dir.clone();
        let owner = format!("consult {} {}", workspace.display(), finding.id);
        let _lock = cx.lock(LockKey::Consultation {
            workspace: &workspace,
            finding: &finding.id,
        })?;
        let asked_before = |d: &Dimension| {
            d.history
                .consultations
                .iter()
                .any(|old| old.finding == finding.id && old.question == question)
        };
        if asked_before(
            ReviewIndex::survey_for(cx, &review.id)?
                .find(&review.id)?
                .dimension(&dimension.name)?,
        ) {
            let hint = "Open the finding to read its reply.";
            let message = "the agent has already answered that";
            return Err(Error::new(Code::AlreadyDone, message, hint));
        }
        let entry = JournalEntry::begin(
            cx,
            "review ask",
            &review.id,
            format!("{}/{}: {question}", dimension.name, finding.id),
            (),
        )?;
        let call = Call {
            role: "consultant",
            prompt,
            cwd: &dimension.info.source_dir(),
            budget: None,
            environment: Vec::new(),
        };
        let (total, reply) = Caller::new(cx, &agent, &owner).call_in_full(call);
        let answer = match reply {
            Ok(Opinion { answer }) => text::clean(&answer).into_owned(),
            Err(failure) => {
                return entry.finish(
                    cx,
                    Err(Error::new(
                        Code::AgentFailed,
                        failure.to_string(),
                        "Your question is kept. Try again.",
                    )),
                );
            }
        };

        let receipt = Receipt::new(format!(
            "The agent replied about {}/{} ({}).",
            dimension.name,
            finding.id,
            total.words()
        ));
        let receipt = receipt
            .notes([text::shorten(&text::one_line(&answer), 400)])
            .fact("answer", &answer)
            .fact("cost_usd", total.dollars);
        let consultation = Consultation {
            finding: finding.id,
            question,
            answer,
            cost: total.words(),
        };
        entry
            .with_data(Decision::Consult {
                workspace,
                consultation,
            })
            .finish(cx, Ok(receipt))
    }))
}
