//! Memories as scripts see them. Fields are added here, never renamed.

use jiff::Timestamp;
use serde::Serialize;

use super::folders::MemoryFolders;
use super::note::Memory;

#[derive(Serialize)]
pub struct MemoryJson<'a> {
    file: &'a str,
    description: Option<String>,
    #[serde(rename = "type")]
    kind: Option<String>,
    hits: Counter,
    prevented: Counter,
    pinned: bool,
    weight: Option<f64>,
    warnings: &'a [String],
}

/// MindStone takes any number for a counter, and a whole one should print as one.
#[derive(Serialize)]
#[serde(untagged)]
enum Counter {
    Whole(u64),
    Fraction(f64),
}

impl From<f64> for Counter {
    fn from(number: f64) -> Self {
        if number.fract() == 0.0 && number < 1e15 {
            Self::Whole(number as u64)
        } else {
            Self::Fraction(number)
        }
    }
}

impl<'a> MemoryJson<'a> {
    pub fn new(folders: &MemoryFolders, memory: &'a Memory, now: Timestamp) -> Self {
        let is_weighed = memory.is_weighed_in(folders);
        Self {
            file: &memory.file,
            description: memory.fields.text("description"),
            kind: memory.fields.text("type"),
            hits: memory.fields.counter("hits").into(),
            prevented: memory.fields.counter("prevented").into(),
            pinned: is_weighed && memory.is_pinned(),
            weight: memory
                .weight(now)
                .filter(|_| is_weighed)
                .map(|weight| weight.value()),
            warnings: memory.warnings(folders),
        }
    }
}
