//! A change's review as scripts and agents see it. Fields are added here, never renamed.

use schemars::JsonSchema;
use serde::Serialize;

use super::reviewed::ReviewedChange;
use super::saved::ReviewedFile;
use crate::core::Context;
use crate::error::Result;
use crate::report::json::ReportDetailsJson;

#[derive(Serialize, JsonSchema)]
pub struct ChangeReviewJson {
    subject: String,
    #[serde(flatten)]
    report: ReportDetailsJson,
    files: Vec<ReviewedFile>,
    /// The changed files that no reviewer saw. With any, the review is incomplete.
    unseen: Vec<String>,
    /// The changed files that no reviewer has seen as they are now, for which the verdict does not speak.
    /// Null for a pull request.
    unreviewed_now: Option<Vec<String>>,
    cost_usd: Option<f64>,
    cost_is_lower_bound: bool,
    #[serde(skip)]
    pub exit_code: u8,
}

impl ChangeReviewJson {
    pub fn new(cx: &Context, review: &ReviewedChange) -> Result<Self> {
        Ok(Self {
            subject: review.title.clone(),
            report: ReportDetailsJson::new(review.report()?),
            files: review.files.clone(),
            unseen: review.unseen().map(|file| file.path.clone()).collect(),
            unreviewed_now: review.unreviewed_now(cx),
            cost_usd: review.usage.dollars,
            cost_is_lower_bound: review.usage.is_lower_bound,
            exit_code: review.check()?.exit_code(),
        })
    }
}
