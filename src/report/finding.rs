//! A report's finding: how severe it is, where it is, and what is to be done about it.

use std::ops::Range;

use serde::{Deserialize, Serialize};

pub use crate::code::Location;
use crate::text::{self, pattern};

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    clap::ValueEnum,
    strum::IntoStaticStr,
    schemars::JsonSchema,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "lowercase")]
pub enum Severity {
    Critical,
    High,
    Medium,
    Low,
    Unrated,
}

impl Severity {
    pub const ALL: [Self; 5] = [
        Self::Critical,
        Self::High,
        Self::Medium,
        Self::Low,
        Self::Unrated,
    ];

    pub fn is_severe(self) -> bool {
        self <= Self::High
    }

    /// From the first word, as in "HIGH, as reported".
    pub fn of(text: &str) -> Self {
        let word = text
            .split(|c: char| !c.is_alphanumeric())
            .find(|word| !word.is_empty())
            .unwrap_or_default();
        Self::ALL
            .into_iter()
            .find(|severity| word.eq_ignore_ascii_case(severity.word()))
            .unwrap_or(Self::Unrated)
    }

    pub fn word(self) -> &'static str {
        self.into()
    }
}

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Serialize,
    clap::ValueEnum,
    strum::IntoStaticStr,
    schemars::JsonSchema,
)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
#[strum(serialize_all = "SCREAMING_SNAKE_CASE")]
pub enum Disposition {
    Blocks,
    Deferrable,
    NonBlocking,
}

impl Disposition {
    pub const ALL: [Self; 3] = [Self::Blocks, Self::Deferrable, Self::NonBlocking];

    /// From the first word, including the forms of the first version.
    pub fn of(text: &str) -> Option<Self> {
        let found = pattern!(r"(?i)^[^a-z]*(?:(blocks)|(deferrable|deferred_s)|non[_ -]blocking)")
            .captures(text)?;
        Some(if found.get(1).is_some() {
            Self::Blocks
        } else if found.get(2).is_some() {
            Self::Deferrable
        } else {
            Self::NonBlocking
        })
    }

    pub fn word(self) -> &'static str {
        self.into()
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, schemars::JsonSchema)]
pub struct Finding {
    /// From its title and file, so the same wherever those are.
    pub id: String,
    /// The report's own name for it, such as `SEC-01`.
    pub label: Option<String>,
    pub title: String,
    pub severity: Severity,
    pub disposition: Option<Disposition>,
    pub units: Vec<String>,
    pub location: Option<Location>,
    pub needs_triage: bool,
    /// A tribunal wants it verified, and it has not been.
    #[serde(rename = "unverified")]
    pub is_unverified: bool,
    /// Where a tribunal's finding was filed.
    pub issue: Option<String>,
    /// Where the document lists it.
    #[serde(skip)]
    pub offset: usize,
    /// Where the document describes it.
    #[serde(skip)]
    pub detail: Option<Range<usize>>,
}

impl Finding {
    pub fn new(text: &str, severity: Severity, offset: usize) -> Self {
        let needs_triage = text.contains("[NEEDS-TRIAGE]");
        let title = text::one_line(&text.replace("[NEEDS-TRIAGE]", ""));
        let label = label_of(&title).map(String::from);
        Self {
            id: String::new(),
            label,
            title,
            severity,
            disposition: None,
            units: Vec::new(),
            location: None,
            needs_triage,
            is_unverified: false,
            issue: None,
            offset,
            detail: None,
        }
    }

    /// The title without the report's own numbering, which differs from one report to the next.
    pub fn gist(&self) -> &str {
        let unlabelled = self
            .label
            .as_ref()
            .and_then(|label| self.title.strip_prefix(label));
        unlabelled.map_or(&self.title, |rest| {
            rest.trim_start_matches([' ', '—', '–', '-', ':', '|'])
        })
    }

    /// With no disposition to go by, a severe finding is taken to block.
    pub fn blocks(&self) -> bool {
        self.disposition
            .map_or(self.severity.is_severe(), |disposition| {
                disposition == Disposition::Blocks
            })
    }
}

/// A leading id such as `SEC-M1`, `A3` or `F-001`, when a separator follows it.
pub fn label_of(text: &str) -> Option<&str> {
    let (label, rest) = text.split_once([' ', ':']).unwrap_or((text, "|"));
    let is_id = label.starts_with(|c: char| c.is_ascii_uppercase())
        && label
            .bytes()
            .all(|b| b.is_ascii_uppercase() || b.is_ascii_digit() || b == b'-')
        && label.contains(|c: char| c == '-' || c.is_ascii_digit());
    (is_id && (rest.starts_with(['—', '–', '-', '|', '+']) || text[label.len()..].starts_with(':')))
        .then_some(label)
}
