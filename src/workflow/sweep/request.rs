//! What a sweep is asked to do.

use super::saved::{self, StartFrom};
use crate::core::Context;
use crate::error::{Code, Error, Result};
use crate::report::ReportFile;
use crate::report::unit::STANDARD;

#[derive(Clone, Debug, PartialEq)]
pub struct SweepRequest {
    /// Full names, in the standard order.
    pub units: Vec<String>,
    pub budget: Option<f64>,
    pub writes: bool,
    pub start: StartFrom,
}

impl Default for SweepRequest {
    fn default() -> Self {
        Self {
            units: STANDARD.map(String::from).into(),
            budget: None,
            writes: true,
            start: StartFrom::Interrupted,
        }
    }
}

impl SweepRequest {
    /// Only the reviewers that did not finish in this report. The others' results come along if we wrote it.
    pub fn rerun(cx: &Context, entry: &ReportFile) -> Result<Self> {
        let (report, text) = entry.read();
        if let Some(earlier) = saved::to_carry_over(cx, &entry.path, &text)? {
            return Ok(Self {
                units: earlier.units.clone(),
                start: StartFrom::Earlier(Box::new(earlier)),
                ..Self::default()
            });
        }
        let units = report.unfinished_standard_units();
        if units.is_empty() {
            let message = format!(
                "{} names no standard reviewer that did not finish",
                entry.file
            );
            return Err(Error::new(
                Code::NotNow,
                message,
                "Run a whole sweep instead.",
            ));
        }
        Ok(Self {
            units: units.into_iter().map(String::from).collect(),
            ..Self::default()
        })
    }
}
