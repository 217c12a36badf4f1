//! Who decided what, when, on which evidence, and how it ended.
//!
//! An action writes its intent before it acts and its outcome afterwards, so a crash leaves a visible gap.

use std::collections::HashSet;
use std::path::PathBuf;

use jiff::Timestamp;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::core::{Context, Receipt};
use crate::error::{Error, Result};
use crate::failpoint;
use crate::file::append_log::{self, AppendLog};
use crate::text;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Phase {
    Intent,
    Done,
    Failed,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct JournalEntry {
    /// Shared by an intent and its outcome.
    pub id: String,
    pub at: Timestamp,
    pub who: String,
    pub via: String,
    pub action: String,
    pub subject: String,
    pub phase: Phase,
    pub evidence: String,
    pub outcome: Option<String>,
    /// What the action's own domain needs to read back.
    pub data: Value,
}

/// An action that is about to be taken.
pub struct Intent {
    action: String,
    subject: String,
    evidence: String,
    data: Value,
}

impl Intent {
    pub fn new(
        action: impl Into<String>,
        subject: impl Into<String>,
        evidence: impl Into<String>,
    ) -> Self {
        Self {
            action: action.into(),
            subject: subject.into(),
            evidence: evidence.into(),
            data: Value::Null,
        }
    }

    /// Adds what the action's own domain needs to read back.
    pub fn with_data(self, data: impl Serialize) -> Self {
        Self {
            data: serde_json::to_value(data).unwrap_or_default(),
            ..self
        }
    }
}

/// Journals the intent, acts, and journals the outcome. The act may correct the entry with `set_data`.
pub fn record<T>(
    cx: &Context,
    intent: Intent,
    act: impl FnOnce(&mut JournalEntry) -> Result<Receipt<T>>,
) -> Result<Receipt<T>> {
    let mut entry = JournalEntry::begin(cx, intent)?;
    let result = act(&mut entry);
    failpoint::point("acted");
    let recorded = entry.record_outcome(cx, &result);
    let receipt = result?;
    match recorded {
        Ok(()) => Ok(receipt),
        Err(error) => Err(not_journalled(&receipt.outcome, error)),
    }
}

/// As `record`, for an act that ends some spending. A full disk is no reason to go on spending, so it acts regardless.
pub fn record_stop(
    cx: &Context,
    intent: Intent,
    stop: impl Fn() -> Result<Receipt>,
) -> Result<Receipt> {
    let mut has_acted = false;
    let recorded = record(cx, intent, |_| {
        has_acted = true;
        stop()
    });
    match recorded {
        Err(error) if !has_acted => Err(not_journalled(&stop()?.outcome, error)),
        outcome => outcome,
    }
}

pub fn not_journalled(outcome: &str, error: Error) -> Error {
    let message = format!("{outcome} That could not be journalled: {}", error.message);
    Error { message, ..error }
}

impl JournalEntry {
    /// Replaces the data with what acting has shown.
    pub fn set_data(&mut self, data: impl Serialize) {
        self.data = serde_json::to_value(data).unwrap_or_default();
    }

    pub fn data<T: DeserializeOwned>(&self) -> Option<T> {
        T::deserialize(&self.data).ok()
    }

    pub fn outcome_in_words(&self) -> String {
        let outcome = self.outcome.as_deref().unwrap_or_default();
        match self.phase {
            Phase::Done => outcome.into(),
            Phase::Failed => format!("failed: {outcome}"),
            Phase::Intent => "unknown: it is under way, or was interrupted".into(),
        }
    }

    fn begin(cx: &Context, intent: Intent) -> Result<Self> {
        let Intent {
            action,
            subject,
            evidence,
            data,
        } = intent;
        let unique = format!(
            "{} {:?} {}",
            std::process::id(),
            std::thread::current().id(),
            Timestamp::now()
        );
        let entry = Self {
            id: text::fingerprint(&[&unique, &action, &subject]),
            at: cx.now(),
            who: cx.user.clone(),
            via: cx.front_end.to_string(),
            action,
            subject,
            phase: Phase::Intent,
            evidence,
            outcome: None,
            data,
        };
        append_log::append(&path(cx), &entry)?;
        failpoint::point("intent journalled");
        Ok(entry)
    }

    /// Fails only if the journal cannot be written.
    pub fn record_outcome<T>(self, cx: &Context, result: &Result<Receipt<T>>) -> Result<()> {
        let (phase, outcome) = match result {
            Ok(receipt) => (Phase::Done, receipt.outcome.clone()),
            Err(error) => (Phase::Failed, error.message.clone()),
        };
        append_log::append(
            &path(cx),
            &Self {
                at: cx.now(),
                phase,
                outcome: Some(outcome),
                ..self
            },
        )
    }
}

pub fn path(cx: &Context) -> PathBuf {
    cx.state_dir.join("journal.jsonl")
}

pub fn open(cx: &Context) -> AppendLog<JournalEntry> {
    AppendLog::new(path(cx))
}

/// One entry for each action, oldest first: its outcome, or its intent if it has none.
pub fn latest(entries: &[JournalEntry]) -> Vec<&JournalEntry> {
    let mut seen = HashSet::new();
    let mut latest: Vec<_> = entries
        .iter()
        .rev()
        .filter(|entry| seen.insert(&entry.id))
        .collect();
    latest.reverse();
    latest
}

#[cfg(test)]
mod tests {
    #[test]
    fn version_1_opens_whole() {
        crate::testing::assert_opens_whole::<super::JournalEntry>("version-1/journal.json");
    }
}
