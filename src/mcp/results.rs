//! What the tools return, and the schemas that say so.

use std::sync::Arc;

use jiff::Timestamp;
use rmcp::model::{CallToolResult, JsonObject};
use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema};
use serde::Serialize;

use crate::error::{Code, Error};
use crate::report::json::{ReportDetailsJson, ReportListJson};
use crate::review::json::ReviewJson;

/// Some clients hold even a failure to the tool's schema, so every schema allows all three.
#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
enum ToolOutput<T> {
    Done(T),
    Pending {
        state: WaitState,
        approved: (),
        message: String,
    },
    Failed {
        error: Error,
    },
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum WaitState {
    Pending,
}

fn structured<T: Serialize>(output: &ToolOutput<T>) -> CallToolResult {
    let value = serde_json::to_value(output).unwrap_or_default();
    match output {
        ToolOutput::Failed { .. } => CallToolResult::structured_error(value),
        _ => CallToolResult::structured(value),
    }
}

pub fn done(data: impl Serialize) -> CallToolResult {
    structured(&ToolOutput::Done(data))
}

/// A wait that has timed out is no failure: the agent is to wait again.
pub fn failed(error: Error) -> CallToolResult {
    structured::<()>(&if error.code == Code::TimedOut {
        let message = format!(
            "{}. Nothing is approved or decided. Wait again, or call `next`.",
            error.message
        );
        ToolOutput::Pending {
            state: WaitState::Pending,
            approved: (),
            message,
        }
    } else {
        ToolOutput::Failed { error }
    })
}

pub fn schema<T: JsonSchema>() -> Arc<JsonObject> {
    // Our doc comments are for us, and clients warn of formats such as `uint32`.
    let trim = RecursiveTransform(|schema: &mut Schema| {
        for keyword in ["title", "description", "format"] {
            schema.remove(keyword);
        }
    });
    let settings = SchemaSettings::draft2020_12()
        .for_serialize()
        .with_transform(trim);
    let mut schema = settings
        .into_generator()
        .into_root_schema_for::<ToolOutput<T>>();
    schema.insert("type".into(), "object".into());
    Arc::new(schema.ensure_object().clone())
}

#[derive(Serialize, JsonSchema)]
pub struct ExplainedStep<T> {
    #[serde(flatten)]
    pub step: T,
    pub summary: String,
}

#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
pub enum ReviewsResult<'a> {
    List {
        reviews: Vec<ReviewJson<'a>>,
        total: usize,
    },
    One {
        #[serde(flatten)]
        review: Box<ReviewJson<'a>>,
        decisions: Vec<DecisionMade<'a>>,
    },
}

#[derive(Serialize, JsonSchema)]
pub struct DecisionMade<'a> {
    pub action: &'a str,
    #[schemars(with = "String")]
    pub at: Timestamp,
    pub outcome: Option<&'a str>,
}

#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
pub enum ReportsResult {
    List(ReportListJson),
    One(Box<ReportDetailsJson>),
}
