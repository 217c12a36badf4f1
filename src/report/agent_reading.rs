//! What an agent made of a report that the parser was unsure of. It is shown beside the report, and never changes its trust.

use std::path::PathBuf;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::finding::Severity;
use super::unit;
use crate::core::Context;
use crate::error::Result;
use crate::file::record;
use crate::text::{self, phrase};

const FOLDER: &str = "readings";
/// A shorter passage could be found in any report.
const SHORTEST_QUOTE: usize = 8;

/// The agent's reply. Each entry begins with its evidence, since a model writes fields in the order of the schema.
#[derive(Deserialize, JsonSchema)]
pub struct ReadingReply {
    findings: Vec<QuotedFinding>,
    #[serde(default)]
    reviewers: Vec<QuotedReviewer>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct QuotedFinding {
    /// The passage that lists it, copied exactly.
    pub quote: String,
    pub title: String,
    pub severity: Severity,
    /// True if the report calls it fixed, accepted or a false positive.
    #[serde(default)]
    pub closed: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct QuotedReviewer {
    /// The passage that says how it ended, or else that names it, copied exactly.
    pub quote: String,
    pub name: String,
    pub state: ReviewerState,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
pub enum ReviewerState {
    #[strum(to_string = "finished")]
    Finished,
    #[strum(to_string = "did not finish")]
    Failed,
    #[strum(to_string = "skipped")]
    Skipped,
    #[strum(to_string = "completion not stated")]
    NotStated,
}

impl QuotedReviewer {
    /// Its quote names some reviewer in full, and not this one.
    fn quotes_another(&self) -> bool {
        let quote = self.quote.to_lowercase();
        let own = self.name.to_lowercase();
        let mut words = quote.split(|c: char| !c.is_alphanumeric() && c != '-');
        let first_word = own.split([' ', '-']).next().unwrap_or_default();
        words.any(unit::is_full_name) && !quote.contains(first_word)
    }
}

/// An entry whose quote begins on this line of the report.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Located<T> {
    pub line: usize,
    #[serde(flatten)]
    pub entry: T,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct AgentReading {
    #[schemars(with = "String")]
    pub read_at: Timestamp,
    /// Severe first.
    pub findings: Vec<Located<QuotedFinding>>,
    pub reviewers: Vec<Located<QuotedReviewer>>,
    /// The entries that were thrown away, because their quotes are not in the report.
    pub unquoted: Vec<String>,
}

/// A finding or a reviewer, as it is shown.
pub struct ReadingEntry<'a> {
    pub line: usize,
    pub words: String,
    pub quote: &'a str,
}

impl AgentReading {
    pub fn checked(reply: ReadingReply, report: &str, read_at: Timestamp) -> Self {
        let report = Searchable::new(report);
        let mut reading = Self {
            read_at,
            findings: Vec::new(),
            reviewers: Vec::new(),
            unquoted: Vec::new(),
        };
        for mut entry in reply.findings {
            (entry.quote, entry.title) =
                (text::one_line(&entry.quote), text::one_line(&entry.title));
            match report.line_of(&entry.quote) {
                Some(line) => reading.findings.push(Located { line, entry }),
                None => reading.unquoted.push(format!(
                    "{} finding \"{}\"",
                    entry.severity.word(),
                    entry.title
                )),
            }
        }
        for mut entry in reply.reviewers {
            (entry.quote, entry.name) = (text::one_line(&entry.quote), text::one_line(&entry.name));
            match report
                .line_of(&entry.quote)
                .filter(|_| !entry.quotes_another())
            {
                Some(line) => reading.reviewers.push(Located { line, entry }),
                None => reading
                    .unquoted
                    .push(format!("{}: {}", entry.name, entry.state)),
            }
        }
        reading
            .findings
            .sort_by_key(|found| (found.entry.closed, found.entry.severity, found.line));
        reading
    }

    pub fn dir(cx: &Context) -> PathBuf {
        cx.state_dir.join(FOLDER)
    }

    /// By the report's content, so a copy has it too and an edited report does not.
    fn path(cx: &Context, report: &str) -> PathBuf {
        cx.state_for(FOLDER, report).with_extension("json")
    }

    pub fn load(cx: &Context, report: &str) -> Result<Option<Self>> {
        record::load(&Self::path(cx, report))
    }

    pub fn save(&self, cx: &Context, report: &str) -> Result<()> {
        record::save(&Self::path(cx, report), self)
    }

    /// Says whose it is, wherever it is shown.
    pub fn summary(&self) -> String {
        let open: Vec<_> = self
            .findings
            .iter()
            .filter(|found| !found.entry.closed)
            .collect();
        let severe = open
            .iter()
            .filter(|found| found.entry.severity.is_severe())
            .count();
        let failed = self
            .reviewers
            .iter()
            .filter(|found| found.entry.state == ReviewerState::Failed)
            .count();
        let mut summary = format!(
            "The agent's reading: {}, {severe} critical or high",
            phrase::count(open.len(), "open finding")
        );
        if failed > 0 {
            summary += &format!(
                "; {failed} of {} did not finish",
                phrase::count(self.reviewers.len(), "reviewer")
            );
        }
        if !self.unquoted.is_empty() {
            summary += &format!(
                "; {} more thrown away for a false quote",
                self.unquoted.len()
            );
        }
        summary
    }

    /// The reviewers, and then the findings.
    pub fn entries(&self) -> Vec<ReadingEntry<'_>> {
        let mut entries = Vec::new();
        for Located { line, entry } in &self.reviewers {
            let words = format!("{}: {}", entry.name, entry.state);
            entries.push(ReadingEntry {
                line: *line,
                words,
                quote: &entry.quote,
            });
        }
        for Located { line, entry } in &self.findings {
            let closed = if entry.closed { " (closed)" } else { "" };
            let words = format!("{}{closed}: {}", entry.severity.word(), entry.title);
            entries.push(ReadingEntry {
                line: *line,
                words,
                quote: &entry.quote,
            });
        }
        entries
    }

    pub fn lines(&self) -> Vec<String> {
        let mut lines: Vec<_> = self
            .entries()
            .iter()
            .map(|entry| format!("line {}: {}", entry.line, entry.words))
            .collect();
        lines.extend(
            self.unquoted
                .iter()
                .map(|entry| format!("thrown away, since its quote is not in the report: {entry}")),
        );
        lines
    }
}

/// A report on one line, since a quote need not keep its wrapping.
struct Searchable {
    text: String,
    /// Where each of the report's lines begins in `text`.
    line_starts: Vec<usize>,
}

impl Searchable {
    fn new(report: &str) -> Self {
        let mut searchable = Self {
            text: String::new(),
            line_starts: Vec::new(),
        };
        for line in report.lines() {
            searchable.line_starts.push(searchable.text.len());
            for word in line.split_whitespace() {
                searchable.text.extend([word, " "]);
            }
        }
        searchable
    }

    fn line_of(&self, quote: &str) -> Option<usize> {
        if quote.chars().filter(|c| c.is_alphanumeric()).count() < SHORTEST_QUOTE {
            return None;
        }
        let offset = self.text.find(quote)?;
        Some(self.line_starts.partition_point(|&start| start <= offset))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_what_the_report_says_is_kept_and_the_rest_is_named() {
        let report =
            "# Audit\n\n\nThe   signing key is\nin the repository.\n\nThe second pass timed out.\n";
        let finding = |quote| json!({"quote": quote, "title": "Key", "severity": "critical"});
        let reply = json!({
            "findings": [finding("The signing key is in the repository"), finding("The admin password is empty"), finding("key"), finding("")],
            "reviewers": [{"quote": "second pass timed out", "name": "second", "state": "failed"}],
        });
        let reading = AgentReading::checked(
            serde_json::from_value(reply).unwrap(),
            report,
            Timestamp::UNIX_EPOCH,
        );
        assert_eq!(
            reading.lines()[..2],
            ["line 7: second: did not finish", "line 4: critical: Key"]
        );
        assert_eq!(
            reading.summary(),
            "The agent's reading: 1 open finding, 1 critical or high; 1 of 1 reviewer did not finish; 3 more thrown away for a false quote"
        );
    }
}
