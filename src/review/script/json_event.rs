//! The JSON events that `review.py` logs, and that other tools write as plain JSONL.

use serde_json::Value;

use crate::review::finding::Priority;
use crate::text;

/// An event of the log, or a line of a plain JSONL file. A field of the wrong type counts as absent.
#[derive(Clone, Debug, PartialEq)]
pub struct JsonEvent(pub Value);

impl JsonEvent {
    pub fn parse(json: &str) -> Option<Self> {
        serde_json::from_str(json)
            .ok()
            .filter(Value::is_object)
            .map(Self)
    }

    pub fn kind(&self) -> &str {
        self.text("type")
            .or_else(|| self.text("event"))
            .unwrap_or("event")
    }

    /// One of those that give findings, cost and rounds. Games have rounds too, so the kind alone is not enough.
    pub fn is_of_review(&self) -> bool {
        match self.kind() {
            "dimension_start" | "dimension_done" | "round_findings" => true,
            "round_end" => self.number("round_number").is_some() || self.lane().is_some(),
            _ => false,
        }
    }

    pub fn text(&self, field: &str) -> Option<&str> {
        self.0[field].as_str()
    }

    pub fn number(&self, field: &str) -> Option<u32> {
        self.0[field].as_u64()?.try_into().ok()
    }

    pub fn dollars(&self) -> Option<f64> {
        self.0["cost"]
            .as_f64()
            .filter(|&cost| cost > 0.0 && cost < 1e9)
    }

    /// The new findings of a `round_findings` event.
    pub fn findings(&self) -> impl Iterator<Item = (Priority, u32)> {
        let counts = self.0["issues"].as_object().into_iter().flatten();
        counts.filter_map(|(name, count)| {
            Some((Priority::parse(name), count.as_u64()?.try_into().ok()?))
        })
    }

    /// The dimension that it is about.
    pub fn lane(&self) -> Option<String> {
        Some(text::shorten(&text::one_line(self.text("dimension")?), 40).into_owned())
    }

    pub fn fields(&self) -> impl Iterator<Item = (&String, &Value)> {
        self.0.as_object().into_iter().flatten()
    }
}
